"""Draw random points on a chart, one variable after another. The same seed gives the same ones."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from flint import arb, ctx

from theory._formula import name, number
from verify._search.points.axes import ORIGIN, Axis, Place, Position, anchor_at
from verify._search.points.chart import Chart
from verify._search.points.evaluation import Values
from verify._search.points.numbers import SMALL_VALUES

SMALL_PLACES = tuple(Place(anchor_at(number(value))) for value in SMALL_VALUES)

_TRIES = 12
_PRECISION = 192
_NEAREST_DRAWN = -60


class Drawn(NamedTuple):
    position: Position
    values: dict[str, arb]
    is_inside: bool


class Style(NamedTuple):
    """How to draw: the spread of the reaches, where 0 draws plain values; and two chances."""

    spread: float
    on_anchor: float = 0.0
    on_neighbour: float = 0.0


class Sampler:
    """With `as_floats`, values are rounded to floats, so that ties between them are exact."""

    def __init__(self, chart: Chart, chance: random.Random, *, as_floats: bool = False) -> None:
        self.chart, self.chance, self.as_floats = chart, chance, as_floats
        self._inward: list[list[Place]] = [[] for _ in chart.axes]
        self._neighbours = [Place(anchor_at(name(axis.name))) for axis in chart.axes]
        self._stride = 1.0

    def draw(
        self, style: Style, preferred: Mapping[int, Place] | None = None, *, persist: bool = True
    ) -> Drawn:
        """Each variable is redrawn until it meets its constraints, starting from `preferred`.

        Without `persist`, the draw stops at the first variable for which that fails.
        """
        places: list[Place] = []
        values: dict[str, arb] = {}
        is_inside = True
        saved, ctx.prec = ctx.prec, _PRECISION
        try:
            for index, axis in enumerate(self.chart.axes):
                first = [preferred[index]] if preferred and index in preferred else []
                tries = _TRIES if persist else _TRIES // 2
                options = chain(first, self._places(index, style, values, tries))
                is_met, place = self._settle(axis, options, values, persist=persist)
                places.append(place)
                if is_met and place.side:
                    self._inward[index].append(place)
                is_inside &= is_met
                if not (is_inside or persist):
                    break
        finally:
            ctx.prec = saved
        return Drawn(tuple(places), values, is_inside)

    def step_from(self, position: Position, style: Style) -> Drawn:
        """One step of a walk, for a domain that fresh draws miss. Its stride adapts."""
        preferred = dict(enumerate(position))
        free = self.chart.free
        for index in self.chance.sample(free, min(len(free), self.chance.choice((1, 2, 5)))):
            anchor, side, reach = position[index]
            preferred[index] = Place(anchor, side, reach + self.chance.gauss(0, self._stride))
            if not side or self.chance.random() < self._stride / 4:
                del preferred[index]
        drawn = self.draw(style, preferred, persist=False)
        self._stride = min(2.0, self._stride * (1.5 if drawn.is_inside else 0.5))
        return drawn

    def _settle(
        self, axis: Axis, options: Iterator[Place], values: dict[str, arb], *, persist: bool
    ) -> tuple[bool, Place]:
        """Set the variable at the first place that will do; failing that, at the best."""
        tried, bounds = [], axis.anchors if axis.is_solved else axis.anchors[1:]  # not zero
        for place in options:
            value = axis.value(place, values)
            values[axis.name] = arb(float(value)) if self.as_floats and place.side else value
            # Away from a bound, a tie is more likely a gap too small to see.
            is_on_bound = not place.side and place.anchor in bounds
            if axis.is_met(values, may_tie=is_on_bound or axis.is_integer):
                return True, place
            tried.append((place, values[axis.name]))
        if persist:
            tried.sort(key=lambda entry: axis.shortfall(values | {axis.name: entry[1]}))
        place, values[axis.name] = tried[0]
        return False, place

    def _places(self, index: int, style: Style, earlier: Values, tries: int) -> Iterator[Place]:
        axis, inward, chance = self.chart.axes[index], self._inward[index], self.chance
        if axis.is_solved:
            yield Place(chance.choice(axis.anchors))
            return
        if index and chance.random() < style.on_neighbour:
            yield self._neighbours[chance.randrange(index)]
        marks: list[arb] = []
        for attempt in range(tries):
            if attempt < tries // 2 and chance.random() < style.on_anchor:
                yield Place(chance.choice(axis.anchors))
            elif not style.spread and attempt < _TRIES // 3:
                yield SMALL_PLACES[int(chance.expovariate(0.3)) % len(SMALL_PLACES)]
            else:
                is_guided = inward and (attempt or self.as_floats) and chance.random() < 0.8
                ray = Place(chance.choice(axis.anchors), chance.choice((-1, 1)))
                ray = chance.choice(inward) if is_guided else ray
                if attempt and not marks:
                    marks = [anchor.value(earlier) for anchor in axis.anchors]
                reach = chance.gauss(0, (style.spread or 1) * (1 + attempt // 8 * 5))
                yield _along(ray, reach, marks, earlier)


def _along(ray: Place, reach: float, marks: Sequence[arb], earlier: Values) -> Place:
    """A place on the ray that stops short of the next of the marks, however close that is."""
    anchor, side, _ = ray
    start = anchor.value(earlier) if marks else arb(0)
    ahead = [mark for mark in marks if (mark - start) * side > 0]
    stop = min(ahead, key=lambda mark: abs(mark - start).mid(), default=arb(0))
    room = abs(stop if start.is_zero() else (stop / start).log())
    if 0 < room < 1e250:
        log_share = min(reach, 0) - math.log1p(math.exp(-abs(reach)))
        return Place(anchor, side, float(room.log()) + max(_NEAREST_DRAWN, log_share))
    if anchor is not ORIGIN:
        reach = math.log(reach) if reach > 0 else max(_NEAREST_DRAWN, reach)
    return Place(anchor, side, reach)
