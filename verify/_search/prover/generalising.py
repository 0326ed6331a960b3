"""Prove a goal for any values of some calls, given only what the table says of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product

from theory._formula import parse_condition, parse_value, substitute, unparse
from theory._functions import FUNCTIONS
from verify._algebra.derivatives import derivative
from verify._algebra.signs import ANY, NONPOSITIVE, NULL, Fact, bounds
from verify._algebra.terms import Atom, base_of, call, constant, variable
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
    names = dict(zip(sorted(atoms, key=len, reverse=True), _fresh_names(goal), strict=False))
    facts = [*related_facts(goal), *also]
    for atom in atoms:
        facts += [Fact(base_of(atom) + constant(gap), signs) for gap, signs in bounds(atom.kind)]
    for _, fact, hypotheses in axioms.instances(search, goal.context, list(map(base_of, atoms))):
        if not hypotheses and all(
            a in atoms for a in atoms_of([fact.term], is_special) if _owns(a, atoms)
        ):
            # Half of an equation leaves a region that samples and boxes can work in.
            facts.append(Fact(fact.term, NONPOSITIVE) if fact.signs == NULL else fact)

    given = tuple(dict.fromkeys(_renamed(fact, names) for fact in facts))
    at = {name: str(atom) for atom, name in names.items()}
    yield Plan([Lemma(given, _renamed(goal.fact, names), at)], 1)


def by_inverting(search: Search, goal: Goal) -> Iterator[Plan]:
    """An inverse function with no series at the ends of its domain becomes the variable."""
    for atom in atoms_of([goal.fact.term], lambda f: f.domain and not (f.near or f.far)):
        undoing = [name for name, f in FUNCTIONS.items() if f.after.get(atom.kind) == "x"]
        for name, inverse in product(sorted(atom.variables), undoing):
            slope = derivative(atom.argument, name).rational
            if slope:
                label, x = next(_fresh_names(goal)), variable(name)
                old = x + (call(inverse, variable(label)) - atom.argument) * (1 / slope)
                known = Fact(base_of(atom), goal.context.signs(base_of(atom)))
                facts = [*[known] * (known.signs != ANY), *related_facts(goal), goal.fact]
                trees = (parse_condition(_renamed(fact, {atom: label})) for fact in facts)
                *given, claim = (
                    unparse(substitute(t, {name: parse_value(str(old))})) for t in trees
                )
                yield Plan([Lemma(tuple(given), claim, {label: str(atom)})], 1)
                return


def _fresh_names(goal: Goal) -> Iterator[str]:
    taken = all_variables(goal.context) | goal.fact.term.variables
    return (name for name in map("v{}".format, count(1)) if name not in taken)


def _renamed(fact: Fact, names: Mapping[Atom, str]) -> str:
    text = str(fact)
    for atom, name in names.items():  # an atom is its own text
        text = re.sub(rf"\b{re.escape(atom)}", name, text)
    return text


def _owns(atom: Atom, atoms: Sequence[Atom]) -> bool:
    """Whether it has the same argument as one of the atoms."""
    return any(atom.argument == other.argument for other in atoms)
