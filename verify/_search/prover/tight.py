"""Goals in one variable that hold with equality at a point: Taylor's argument near that point."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain

from flint import arb

from verify._algebra import Rejected
from verify._algebra.derivatives import derivative
from verify._algebra.signs import NULL, POSITIVE
from verify._algebra.terms import Term, constant
from verify._kernel.calculus import Monotone
from verify._kernel.goals import Goal
from verify._search.points.facts import stated_bounds
from verify._search.points.samples import sign_at, value_at
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.calculus import cut_at, simplest_between
from verify._search.prover.engine import Plan, Search
from verify._search.prover.vocabulary import has_special_atoms, number_of, special_places

MAX_ORDER = 12
GRID = 12
SIMPLE_NUMBERS = [constant(Fraction(k, 2)) for k in (0, 2, -2, 1, -1, 4, -4)]


def by_tight_points(search: Search, goal: Goal) -> Iterator[Plan]:
    """Cut at such a point, and again where the first derivative that is not 0 there loses its sign.

    Between the cuts, each lower derivative is monotone and starts from 0.
    """
    if len(goal.fact.term.variables) != 1 or not has_special_atoms(goal.fact.term):
        return
    [name], term = goal.fact.term.variables, core_of(goal).term
    ends = constant_ends(goal, name)
    low, high = (side * math.inf if side not in ends else number_of(ends[side]) for side in (-1, 1))
    if not (low < high and search.samples.signs(goal.context, goal.fact.term) & POSITIVE):
        return
    for place in chain(SIMPLE_NUMBERS, special_places(term, name)):
        if low < number_of(place) < high and _vanishes(term, name, place):
            yield cut_at(name, place)
            return
    for side, end in ends.items():
        if _vanishes(term, name, end):
            with suppress(Rejected):
                yield from _from_end(goal, name, ends, side, high - low)


def constant_ends(goal: Goal, name: str) -> dict[int, Term]:
    """The tightest bound without variables on each side that has one: low at -1, high at 1."""
    bounds = [b for b in stated_bounds(goal.context, name) if not b.value.variables]
    return {b.side: b.value for b in sorted(bounds, key=lambda b: -b.side * number_of(b.value))}


def _vanishes(term: Term, name: str, place: Term) -> bool:
    value = value_at(term, {name: value_at(place, {})})
    return bool(value.contains(0) and abs(value) < 1e-30)


def _from_end(
    goal: Goal, name: str, ends: dict[int, Term], side: int, length: float
) -> Iterator[Plan]:
    term, end, order = core_of(goal).term, ends[side], 0
    while _vanishes(term, name, end):
        term, order = derivative(term, name) * -side, order + 1
        if order > MAX_ORDER or not term:
            return

    def stays_positive(reach: float) -> bool:
        start = value_at(end, {})
        far = value_at(ends[-side], {}) if reach == length else start - arb(reach) * side
        places = (start + (far - start) * k / GRID for k in range(GRID + 1))
        return all(sign_at(term, {name: place}) == POSITIVE for place in places)

    if length < math.inf and stays_positive(length):
        interval = name, str(ends[-1]), str(ends[1])
        step = Monotone(*interval, "low" if side < 0 else "high", not goal.fact.signs & NULL)
        yield Plan([CANCEL, *[step] * order], 0)
        return
    reaches = (min(length * 0.75, 2) * 0.7**k for k in range(30))
    if reach := next(filter(stays_positive, reaches), 0):
        near, far = (number_of(end) - side * reach * share for share in (0.6, 0.95))
        yield cut_at(name, simplest_between(*sorted((near, far))))
