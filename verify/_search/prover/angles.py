"""Expand periodic functions of sums and multiples, by the table's axioms in two variables."""

from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from verify._algebra import Rejected
from verify._algebra.factors import collect
from verify._algebra.signs import NULL, Context, Fact
from verify._algebra.terms import ONE, ZERO, Atom, Monomial, Term, base_of
from verify._kernel.algebra import Multiple, Squares
from verify._kernel.goals import Goal
from verify._kernel.proofs import Rule
from verify._search.prover import axioms
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.axioms import Instance
from verify._search.prover.engine import Plan, Search, have
from verify._search.prover.vocabulary import atoms_of, is_periodic, related_facts, step_of

MAX_MULTIPLE = 16
MAX_SUMS = 24
MAX_PARTS = 400

Units = dict[Monomial, fmpq]
Zeros = list[tuple[Term, Instance]]


def by_sums(search: Search, goal: Goal) -> Iterator[Plan]:
    """Tell z3 how the atoms of the goal and its facts depend on those of the simplest angles."""
    terms = [goal.fact.term, *(fact.term for fact in related_facts(goal))]
    if sums := _expansions(goal.context, atoms_of(terms, is_periodic)):
        terms += [own.fact.term for own in sums.values()]
        needed = [
            own
            for own in axioms.instances(search, goal.context, terms)
            if own.fact.signs != NULL or sums.keys().isdisjoint(a for a, _ in own.fact.term.powers)
        ]
        yield from axioms.closing(search, goal, [*needed, *sums.values()])


def by_expanding(search: Search, goal: Goal) -> Iterator[Plan]:
    """Rewrite the goal in the simplest angles, and lower its degree by the other identities."""
    if not atoms_of([goal.fact.term], is_periodic):
        return
    term = core_of(goal).term
    ties = _ties(goal.context, term)
    atoms = atoms_of([term, *(tie.fact.term for tie in ties)], is_periodic)
    if not (sums := _expansions(goal.context, atoms)):
        return
    steps: list[Rule] = []
    hints: dict[Fact, list[Rule]] = {}

    def taking_off(zeros: Zeros) -> Rule:
        hints.update({own.fact: [own.step] for _, own in zeros})
        return Squares(zeros=tuple(Multiple(str(by), str(own.fact.term)) for by, own in zeros))

    for tie in ties:
        equation, zeros = _reduced(search, goal.context, tie.fact.term, sums)
        steps.append(have(Fact(equation, NULL)))
        hints[Fact(equation, NULL)] = [taking_off([(ONE, tie), *((-by, z) for by, z in zeros)])]
    rest, zeros = _reduced(search, goal.context, term, sums)
    if (zeros or ties) and len(rest.parts) <= MAX_PARTS:
        yield Plan([CANCEL, *steps, taking_off(zeros)], int(bool(rest)), hints=hints)


def _ties(context: Context, term: Term) -> list[Instance]:
    """What ties down an angle such as pi/7: it and its complement add up to a known angle."""
    for atom in () if term.variables else atoms_of([term], is_periodic):
        step = step_of(atom)
        if atom.argument.parts.keys() == step.parts.keys():
            at = atom.argument + step, step - atom.argument
            return [_at(context, name, at) for name in axioms.axioms_about(atom, 2)]
    return []


def _at(context: Context, name: str, values: tuple[Term, Term]) -> Instance:
    return axioms.instance(context, name, **dict(zip(axioms.parameters(name), values, strict=True)))


def _reduced(
    search: Search, context: Context, term: Term, sums: dict[Atom, Instance]
) -> tuple[Term, Zeros]:
    """The term is what is returned, plus these multiples of identities."""
    zeros: Zeros = []
    for atom, own in sums.items():
        term = _remainder(term, atom, own, zeros)
    for own in axioms.instances(search, context, [term]):
        if own.fact.signs == NULL and not own.given:
            term = _remainder(term, atoms_of([own.fact.term], is_periodic)[-1], own, zeros)
    return term, zeros


def _remainder(term: Term, atom: Atom, own: Instance, zeros: Zeros) -> Term:
    """Divide by the identity, as polynomials in the atom. The quotient joins the `zeros`."""

    def leading(polynomial: Term) -> tuple[int, Term]:
        groups = collect(polynomial, atom.__eq__)
        degrees = {dict(next(iter(part.parts))).get(atom, 0): groups[part] for part in groups}
        whole = [int(degree) for degree in degrees if degree.denominator == 1]
        return max(whole, default=0), degrees.get(max(whole, default=0), ZERO)

    (degree, scale), quotient = leading(own.fact.term), ZERO
    while scale.rational and 0 < degree <= leading(term)[0] and len(term.parts) <= MAX_PARTS:
        top, multiple = leading(term)
        share = multiple * base_of(atom) ** (top - degree) * (1 / scale.rational)
        term, quotient = term - share * own.fact.term, quotient + share
    if quotient:
        zeros.append((quotient, own))
    return term


def _expansions(context: Context, atoms: list[Atom]) -> dict[Atom, Instance]:
    """For each atom of a sum or a multiple, an identity in simpler ones. The largest come first."""
    units: Units = {}
    for atom in atoms:
        for monomial, c in atom.argument.parts.items():
            units[monomial] = c.gcd(units.get(monomial, 0))
    found: dict[Atom, Instance] = {}
    pending = list(atoms)
    for atom in pending:
        is_new = atom not in found and 1 < _size(atom.argument, units) <= MAX_MULTIPLE
        if is_new and (own := _split(context, atom, units)):
            found[atom] = own
            pending += atoms_of([own.fact.term], is_periodic)
        if len(found) > MAX_SUMS:
            return {}
    return dict(sorted(found.items(), key=lambda pair: -_size(pair[0].argument, units)))


def _size(angle: Term, units: Units) -> int:
    return sum(int(abs(c / units.get(monomial, c))) for monomial, c in angle.parts.items())


def _split(context: Context, atom: Atom, units: Units) -> Instance | None:
    """One summand of the angle and the rest; or, if there is only one, its two halves."""
    first, *others = atom.argument.summands()
    if not others:
        [monomial] = first.parts
        first = Term({monomial: units[monomial] * (_size(first, units) // 2)})
    for name in axioms.axioms_about(atom, 2):
        for shift in (ZERO, step_of(atom)):
            values = first + shift, atom.argument - first
            with suppress(Rejected):
                own = _at(context, name, values)
                if own.fact.signs == NULL and ((atom, 1),) in own.fact.term.parts:
                    return own
    return None
