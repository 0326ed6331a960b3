"""Prove a goal for any values of some calls, given only what the table says of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from verify._algebra.signs import NONPOSITIVE, NULL, Fact, bounds
from verify._algebra.terms import Atom, base_of, constant
from verify._kernel.goals import Goal
from verify._kernel.logic import Lemma
from verify._search.points.samples import all_variables
from verify._search.prover import axioms
from verify._search.prover.engine import Plan, Search
from verify._search.prover.vocabulary import atoms_of, is_special, related_facts


def generalised(
    search: Search, goal: Goal, atoms: Sequence[Atom], also: Sequence[Fact] = ()
) -> Iterator[Plan]:
    """A lemma with a new variable for each atom. It assumes the facts `also` too."""
    taken = all_variables(goal.context) | goal.fact.term.variables
    fresh = (name for name in map("v{}".format, count(1)) if name not in taken)
    names = dict(zip(sorted(atoms, key=len, reverse=True), fresh, strict=False))
    facts = [*related_facts(goal), *also]
    for atom in atoms:
        facts += [Fact(base_of(atom) + constant(gap), signs) for gap, signs in bounds(atom.kind)]
    for _, fact, hypotheses in axioms.instances(search, goal.context, list(map(base_of, atoms))):
        if not hypotheses and all(
            a in atoms for a in atoms_of([fact.term], is_special) if _owns(a, atoms)
        ):
            # Half of an equation leaves a region that samples and boxes can work in.
            facts.append(Fact(fact.term, NONPOSITIVE) if fact.signs == NULL else fact)

    def renamed(fact: Fact) -> str:
        text = str(fact)
        for atom, name in names.items():  # an atom is its own text
            text = re.sub(rf"\b{re.escape(atom)}", name, text)
        return text

    given = tuple(dict.fromkeys(map(renamed, facts)))
    yield Plan([Lemma(given, renamed(goal.fact), {name: str(a) for a, name in names.items()})], 1)


def _owns(atom: Atom, atoms: Sequence[Atom]) -> bool:
    """Whether it has the same argument as one of the atoms."""
    return any(atom.argument == other.argument for other in atoms)
