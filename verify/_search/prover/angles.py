"""Expand periodic functions of sums and multiples, by the table's axioms in two variables."""

from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from verify._algebra import Rejected
from verify._algebra.factors import collect
from verify._algebra.signs import NULL, Context
from verify._algebra.terms import ZERO, Atom, Monomial, Term, base_of
from verify._kernel.algebra import Multiple, Squares
from verify._kernel.goals import Goal
from verify._search.prover import axioms
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.axioms import Instance
from verify._search.prover.engine import Plan, Search
from verify._search.prover.vocabulary import atoms_of, is_periodic, related_facts, step_of

MAX_MULTIPLE = 16
MAX_SUMS = 24
MAX_PARTS = 400

Units = dict[Monomial, fmpq]


def by_sums(search: Search, goal: Goal) -> Iterator[Plan]:
    """Tell z3 how the atoms of the goal and its facts depend on those of the simplest angles."""
    terms = [goal.fact.term, *(fact.term for fact in related_facts(goal))]
    sums = list(_expansions(goal.context, atoms_of(terms, is_periodic)).values())
    if sums:
        known = axioms.instances(search, goal.context, [*terms, *(s.fact.term for s in sums)])
        last = atoms_of([s.fact.term for s in sums], is_periodic)
        composite = set(_expansions(goal.context, last))
        needed = [
            own
            for own in known
            if own.fact.signs != NULL or composite.isdisjoint(a for a, _ in own.fact.term.powers)
        ]
        yield from axioms.closing(search, goal, [*needed, *sums])


def by_expanding(search: Search, goal: Goal) -> Iterator[Plan]:
    """Rewrite the goal in the simplest angles, and lower its degree by the other identities."""
    term = core_of(goal).term
    sums = _expansions(goal.context, atoms_of([term], is_periodic))
    zeros: list[tuple[Term, Instance]] = []
    for atom, own in sums.items():
        term = _remainder(term, atom, own, zeros)
    for own in axioms.instances(search, goal.context, [term]) if sums else ():
        if own.fact.signs == NULL and not own.given:
            term = _remainder(term, atoms_of([own.fact.term], is_periodic)[-1], own, zeros)
    if zeros and len(term.parts) <= MAX_PARTS:
        multiples = tuple(Multiple(str(weight), str(own.fact.term)) for weight, own in zeros)
        side_proofs = {own.fact: [own.step] for _, own in zeros}
        yield Plan([CANCEL, Squares(zeros=multiples)], int(bool(term)), hints=side_proofs)


def _remainder(term: Term, atom: Atom, own: Instance, zeros: list[tuple[Term, Instance]]) -> Term:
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
                at = dict(zip(axioms.parameters(name), values, strict=True))
                own = axioms.instance(context, name, **at)
                if own.fact.signs == NULL and ((atom, 1),) in own.fact.term.parts:
                    return own
    return None
