"""Hand a goal to z3, with each call of a function as an unknown."""

from collections.abc import Iterator
from fractions import Fraction

from flint import arb

from verify._algebra import Rejected
from verify._algebra.factors import unit_powers
from verify._algebra.polynomials import contradictory
from verify._algebra.signs import NEGATIVE, POSITIVE, Fact, bounds
from verify._algebra.terms import Term, base_of
from verify._kernel.algebra import Arithmetic
from verify._kernel.goals import Goal
from verify._search.points.facts import transcendental_atoms
from verify._search.points.samples import connected, sign_at, value_at
from verify._search.prover.engine import Plan, Search

BITS = 80  # to which z3 is told constants such as pi


class Hopeless(Exception):
    """The goal is false."""


def by_z3(search: Search, goal: Goal, *, patient: bool = False) -> Iterator[Plan]:
    """Raises `Hopeless` if the goal is algebraic and z3 finds it false."""
    context, term = goal.context, goal.fact.term
    related = connected(context, term.variables)[0]
    if not (term.variables and search.samples.points(context, term.variables)):
        related = context.facts
    elif _needs_more_than_algebra(search, goal, related):
        return
    atoms = [atom for fact in (goal.fact, *related) for atom, _ in fact.term.powers]
    exact = all(a.kind in ("name", "base") and a not in context.integers for a in atoms)
    near = tuple(fact for fact in related if fact.term.variables <= term.variables)
    effort, seconds = (3_000_000, 1.5) if patient else (100_000, 0.3)
    for facts in dict.fromkeys([related, near]):
        limit = min(seconds, search.seconds_left())
        try:
            negated = [*facts, goal.fact.negation()]
            answer = contradictory(context, negated, bits=BITS, effort=effort, seconds=limit)
        except Rejected:
            continue
        if answer:
            yield Plan([Arithmetic(tuple(map(str, facts)), BITS)], 0)
        if answer is False and exact and facts is related:
            raise Hopeless
        if answer is not None:
            return


def _needs_more_than_algebra(search: Search, goal: Goal, facts: tuple[Fact, ...]) -> bool:
    """Whether the goal fails at a sample when some call of a function takes a wrong value."""
    term, signs = goal.fact
    units = [u for m in term.parts for u in unit_powers(m)]
    if not transcendental_atoms(term):
        return False
    every = [a for t in (term, *(f.term for f in facts)) for a in transcendental_atoms(t)]
    for index, point in enumerate(search.samples.points(goal.context, term.variables)):
        scale = (Fraction(1, 4), Fraction(3), Fraction(9, 10), Fraction(11, 10))[index % 4]
        unit = units[index // 4 % len(units)]
        wrong = {name: value for name, value in point.items() if type(name) is str}
        for atom in every:
            true = value_at(base_of(atom), point)
            if atom.kind == "exp" and unit in atom.argument.parts:
                share = value_at(Term({unit: atom.argument.parts[unit]}), point)
                true *= (share * float(scale - 1)).exp()
            elif atom == unit and _is_in_range(true * float(scale), atom.kind):
                true *= float(scale)
            wrong[atom] = true
        if sign_at(term, wrong) & ~signs and all(sign_at(t, wrong) & s for t, s in facts):
            return True
    return False


def _is_in_range(value: arb, kind: str) -> bool:
    """z3 is told the table's bounds on a call, so no value outside them can mislead it."""
    return all(
        signs & (POSITIVE if value + offset > 0 else NEGATIVE) for offset, signs in bounds(kind)
    )
