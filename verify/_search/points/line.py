"""A grid over the whole range of one variable: every magnitude, and finely around each anchor."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import TypeVar

from flint import arb, ctx

from theory._formula import number
from verify._search.points.chart import Anchor, Chart, Place, Position
from verify._search.points.numbers import fraction_of

T = TypeVar("T")

_NEAR_REACHES = (-230, -120, -80, -55, -40, -30, -22, -16, -12, -9, -7, -5, -4, -3, -2, -1, 0, 1, 2)
_MAGNITUDES = (0.25, 0.5, 0.8, 1.1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 14, 20, 30, 45, 70, 110, 200, 500)
_HUGE_MAGNITUDES = (1e3, 3e3, 1e4, 3e4, 1e5, 1e6, 1e8, 1e12, 1e20, 1e50)
_EVEN_PARTS = tuple(step / 12 for step in range(13))
_MOST_CROSSINGS = 4
_BISECTIONS = 110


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
        self.chart, self.axis, self.chance, self.level = chart, chart.axes[index], chance, level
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
            inside = [e for e in valued if not self.axis.shortfall([*self.earlier, e[0]])]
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
        return (Place(self.chart.zero, side, reach) for reach in reaches for side in (-1, 1))

    def _around(self, anchors: list[Anchor]) -> Iterator[Place]:
        zero = self.chart.zero
        marks = _distinct(self._valued([Place(anchor) for anchor in anchors]))
        for _, place in marks:
            yield place
            for reach in () if place.anchor is zero else self._grid(_NEAR_REACHES):
                yield from (Place(place.anchor, side, reach) for side in (-1, 1))
        for (low, place), (high, _) in pairwise(marks):
            for part in self._grid(_EVEN_PARTS)[1:]:
                value = low + (high - low) * part
                if low * value > 0:
                    yield Place(place.anchor, 1, float(abs((value / low).log()).log()))
                elif value != 0:
                    yield Place(zero, 1 if value > 0 else -1, float(abs(value).log()))

    def _crossings(self, line: list[tuple[arb, Place]]) -> Iterator[Anchor]:
        """The landmarks that have no formula, found as changes of sign."""
        values = [value.mid() for value, _ in line if 1e-100 < abs(value) < 1e100]
        for landmark in self.axis.unsolved_landmarks:
            signed = [(value, landmark([*self.earlier, value])) for value in values]
            for (low, before), (high, after) in pairwise(signed):
                if before * after < 0:
                    for _ in range(_BISECTIONS):
                        middle = ((low + high) / 2).mid()
                        is_before = landmark([*self.earlier, middle]) * before > 0
                        low, high = (middle, high) if is_before else (low, middle)
                    if abs(low) > 1e-100:
                        yield self.chart.anchor(number(fraction_of(low)))


def _distinct(entries: list[tuple[arb, T]]) -> list[tuple[arb, T]]:
    """In order of value, with only the first of those that cannot be told apart."""
    ordered = sorted(entries, key=lambda entry: entry[0].mid())
    return ordered[:1] + [after for before, after in pairwise(ordered) if before[0] < after[0]]
