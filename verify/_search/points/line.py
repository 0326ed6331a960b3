"""A grid over the whole range of one variable: every magnitude, and finely around each anchor."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import TypeVar

from flint import arb, ctx

from verify._search.points.axes import ORIGIN, Anchor, Place, Position
from verify._search.points.chart import Chart
from verify._search.points.zeros import brackets

T = TypeVar("T")

_NEAR_REACHES = (-230, -120, -80, -55, -40, -30, -22, -16, -12, -9, -7, -5, -4, -3, -2, -1, 0, 1, 2)
_MAGNITUDES = (0.25, 0.5, 0.8, 1.1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 14, 20, 30, 45, 70, 110, 200, 500)
_HUGE_MAGNITUDES = (1e3, 3e3, 1e4, 3e4, 1e5, 1e6, 1e8, 1e12, 1e20, 1e50)
_EVEN_PARTS = tuple(step / 12 for step in range(13))
_MOST_CROSSINGS = 4


class Line:
    """Above level 0 the grid is denser and shifted at random, and it also finds its own anchors."""

    def __init__(
        self,
        chart: Chart,
        position: Position,
        index: int,
        chance: random.Random,
        level: int,
        *,
        coarse: bool,
    ) -> None:
        self.axis, self.chance, self.level = chart.axes[index], chance, level
        self.stride = 2 if coarse and not level else 1
        with ctx.workprec(512):
            self.earlier = chart.values(position[:index])

    def places(self) -> list[Place]:
        """Those that meet the variable's constraints (if any do), in order of value."""
        with ctx.workprec(512):
            valued = self._valued([*self._from_zero(), *self._around(self.axis.anchors)])
            if self.level:
                found = list(islice(self._crossings(_distinct(valued)), _MOST_CROSSINGS))
                valued += self._valued(list(self._around(found)))
            inside = [e for e in valued if self.axis.allows(e[0], self.earlier)]
            return [place for _, place in _distinct(inside or valued)]

    def _valued(self, places: list[Place]) -> list[tuple[arb, Place]]:
        valued = [(self.axis.value(place, self.earlier), place) for place in places]
        return [(value, place) for value, place in valued if value.is_finite()]

    def _grid(self, marks: Sequence[float]) -> list[float]:
        density = 1 + min(self.level, 3)
        shift = self.chance.random() if self.level else 0
        steps = [(step + shift) / density for step in range(density)]
        return [a + (b - a) * step for a, b in pairwise(marks[:: self.stride]) for step in steps]

    def _from_zero(self) -> Iterator[Place]:
        sizes = self._grid((0, *_MAGNITUDES, *(_HUGE_MAGNITUDES if self.level % 2 else ())))
        reaches = [*sizes, *(-size for size in sizes)]
        if self.axis.is_integer:
            # A place is rounded away from its anchor, so n - 1/2 becomes n.
            reaches += [math.log(n - 0.5) for n in range(1, 40 * (1 + self.level) ** 2)]
        return (Place(ORIGIN, side, reach) for reach in reaches for side in (-1, 1))

    def _around(self, anchors: list[Anchor]) -> Iterator[Place]:
        marks = _distinct(self._valued([Place(anchor) for anchor in anchors]))
        for _, place in marks:
            yield place
            for reach in () if place.anchor is ORIGIN else self._grid(_NEAR_REACHES):
                yield from (Place(place.anchor, side, reach) for side in (-1, 1))
        for (low, place), (high, _) in pairwise(marks):
            for part in self._grid(_EVEN_PARTS)[1:]:
                value = low + (high - low) * part
                if low * value > 0:
                    yield Place(place.anchor, 1, float(abs((value / low).log()).log()))
                elif value != 0:
                    yield Place(ORIGIN, 1 if value > 0 else -1, float(abs(value).log()))

    def _crossings(self, line: list[tuple[arb, Place]]) -> Iterator[Anchor]:
        """The landmarks that have no formula, found as changes of sign."""
        values = [value.mid() for value, _ in line if 1e-100 < abs(value) < 1e100]
        for landmark in self.axis.unsolved_landmarks:
            for bracket in brackets(self.axis.curve(landmark, self.earlier), values):
                yield self.axis.zero_anchor(landmark, bracket)


def plain_grid(low: float, high: float) -> list[float]:
    """A short grid of floats between bounds that may be infinite, finer towards them."""
    small = [1e-12, 1e-6, 1e-4, 1e-3, 0.004, 0.01, 0.02]
    if high - low < math.inf:
        shares = [*small, *(k / 27.3 for k in range(1, 27)), *(1 - s for s in small)]
        values = [low, high, *(low + (high - low) * share for share in shares)]
    else:
        sizes = [0, *small, *(0.037 * 1.27**k for k in range(26)), 30, 100, 1e3, 1e5, 1e9, 1e20]
        values = [size * side for size in sizes for side in (-1, 1)]
        for end, side in ((low, 1), (high, -1)):
            if math.isfinite(end):
                values += [end + side * size * max(1, abs(end)) for size in sizes]
    return [value for value in values if low <= value <= high]


def _distinct(entries: list[tuple[arb, T]]) -> list[tuple[arb, T]]:
    """In order of value, with only the first of those that cannot be told apart."""
    ordered = sorted(entries, key=lambda entry: entry[0].mid())
    return ordered[:1] + [after for before, after in pairwise(ordered) if before[0] < after[0]]
