"""Bound the parts of a goal one by one, after cutting off the stretch where that is too crude."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from flint import arb

from theory._functions import FUNCTIONS
from verify._algebra.factors import collect
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NONZERO, Fact
from verify._algebra.terms import Atom, Term, constant, total
from verify._kernel.algebra import Add
from verify._kernel.goals import Goal
from verify._kernel.proofs import Rule
from verify._search.points.facts import transcendental_atoms
from verify._search.points.samples import Point, sign_at, strict_signs, value_at
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.calculus import cut_at, simplest_between
from verify._search.prover.engine import Plan, Search
from verify._search.prover.generalising import generalised
from verify._search.prover.tight import constant_ends
from verify._search.prover.vocabulary import atoms_of, has_special_atoms, is_periodic

TRIALS = 300
FAR = 1e12
FINENESS = 16  # a wave's bounds are multiples of 1/16

# Parts of a term that seem nonnegative at these points, and leave a rest that seems positive.
Splitter = Callable[[Sequence[Point]], list[Term] | None]


def by_waves(search: Search, goal: Goal) -> Iterator[Plan]:
    """Replace each factor that only oscillates by its least or greatest value."""
    if not any(atom.variables for atom in atoms_of([goal.fact.term], is_periodic)):
        return
    for term, before in {goal.fact.term: [], core_of(goal).term: [CANCEL]}.items():
        groups = collect(term, lambda atom: bool(atom.variables) and not _is_wave(atom))
        ranges = {part: _range(wave) for part, wave in groups.items() if wave.variables}
        is_bounded = all(ranges.values()) and not atoms_of(groups, is_periodic)
        if not (ranges and is_bounded) or len(groups) == 1:
            continue

        def parts_at(points: Sequence[Point]) -> list[Term] | None:
            parts = []
            for part, (least, greatest) in ranges.items():  # noqa: B023
                if (seen := strict_signs(part, points)) == NONZERO:
                    return None
                parts.append(part * (groups[part] - (greatest if seen == NEGATIVE else least)))  # noqa: B023
            return parts

        yield from _split_or_cut(search, goal, term, before, parts_at)


def by_wave_values(search: Search, goal: Goal) -> Iterator[Plan]:
    """For a variable that occurs only in periodic calls, let those take any values they can."""
    term = goal.fact.term
    waves = [a for a in atoms_of([term], is_periodic) if not transcendental_atoms(a.argument)]
    waves = [atom for atom in waves if atom.variables]
    is_nested = len(waves) < len(transcendental_atoms(term))
    if (
        waves
        and is_nested
        and all(_is_wave(a) or not a.variables for m in term.parts for a, _ in m)
    ):
        yield from generalised(search, goal, waves)


def _is_wave(atom: Atom) -> bool:
    """Whether it depends on its variables through periodic calls alone."""
    if atom.kind in FUNCTIONS and is_periodic(FUNCTIONS[atom.kind]):
        return True
    inner = [a for monomial in atom.argument.parts for a, _ in monomial if a.variables]
    return (atom.kind == "base" or atom.kind in FUNCTIONS) and all(map(_is_wave, inner))


def _range(wave: Term) -> tuple[Term, ...]:
    """Its least and greatest value at many points, rounded outwards. Empty if it has none."""
    draw, names = random.Random(0).uniform, sorted(wave.variables)
    with suppress(ArithmeticError, ValueError):
        points = ({n: arb(draw(-50, 50)) for n in names} for _ in range(TRIALS))
        values = [float(value_at(wave, point)) * FINENESS for point in points]
        if all(map(math.isfinite, values)) and all(
            e > 0 or len(atom.argument.parts) > 1 for atom, e in wave.powers
        ):
            ends = math.floor(min(values) + 1e-9), math.ceil(max(values) - 1e-9)
            return tuple(constant(Fraction(end, FINENESS)) for end in ends)
    return ()


def by_separate_bounds(search: Search, goal: Goal) -> Iterator[Plan]:
    """Where a sum of special functions is monotone part by part, bound each by a number."""
    term = goal.fact.term
    if len(term.variables) != 1 or not has_special_atoms(term) or atoms_of([term], is_periodic):
        return
    [name] = term.variables
    summands = [summand for summand in term.summands() if summand.variables]
    if not 1 < len(summands) <= 4:
        return

    def parts_at(points: Sequence[Point]) -> list[Term] | None:
        rows = [[float(value_at(summand, p)) for p in points] for summand in summands]
        for row in rows:
            changes = {a < b for a, b in pairwise(row) if a != b}
            # A part that still falls at the furthest sample may fall without bound.
            first, second = sorted(row)[:2] if len(row) > 1 else (-math.inf, 0)
            is_outermost = abs(float(points[row.index(min(row))][name])) > FAR
            if len(changes) > 1 or not first > -1e6 or (is_outermost and second - first > 1e-3):
                return None
        slack = float(value_at(term - total(summands), {})) + sum(map(min, rows))
        if not 1e-6 < slack < 1e6:
            return None
        share = slack / (len(summands) + 1)
        floors = [simplest_between(min(row) - share, min(row) - share / 4) for row in rows]
        return [summand - floor for summand, floor in zip(summands, floors, strict=True)]

    yield from _split_or_cut(search, goal, term, [], parts_at)


def _split_or_cut(
    search: Search, goal: Goal, term: Term, before: Sequence[Rule], parts_at: Splitter
) -> Iterator[Plan]:
    def split(points: Sequence[Point]) -> list[Term] | None:
        parts = parts_at(points)
        rest = term - total(parts or ())
        is_fine = not any(sign_at(rest, point) & ~goal.fact.signs for point in points)
        return parts if is_fine else None

    points = search.samples.points(goal.context, term.variables)
    if points and (parts := split(points)):
        yield Plan([*before, *(Add(str(Fact(part, NONNEGATIVE))) for part in parts)], 1)
    elif len(term.variables) == 1:
        [name] = term.variables
        ordered = sorted(points, key=lambda point: float(point[name]))
        for side in (side for side in (1, -1) if _is_open(goal, name, side)):
            inwards, count = ordered[::-side], 6
            while count <= len(inwards) and split(inwards[:count]):
                count += 1
            if 6 < count <= len(inwards):
                places = sorted(float(inwards[count - k][name]) for k in (2, 4))
                yield cut_at(name, simplest_between(*places))
                return


def _is_open(goal: Goal, name: str, side: int) -> bool:
    """Whether boxes cannot reach this end: it is infinite, or the goal has no value there."""
    end = constant_ends(goal, name).get(side)
    return end is None or not value_at(core_of(goal).term, {name: value_at(end, {})}).is_finite()
