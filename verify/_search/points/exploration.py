"""One round of search on a chart: random samples, scans along each variable, and descent."""

import math
import random
import time
from collections.abc import Iterator, Sequence

from flint import ctx

from theory._formula import number
from verify._search.points.axes import ORIGIN, Place, Position, anchor_at, moved
from verify._search.points.chart import FEW_VARIABLES, OUTSIDE, Chart
from verify._search.points.drawing import SMALL_PLACES, Sampler, Style
from verify._search.points.evaluation import UNKNOWN
from verify._search.points.line import Line
from verify._search.points.minimise import along_line, powell
from verify._search.points.numbers import fraction_of

Scored = tuple[float, Position]

_SPREADS = (1, 1, 2, 3, 3, 8, 20, 60, 300)
_NEIGHBOURLY = (0, 0, 0, 0, 0.3, 1)


class Hit(Exception):
    """The search met a point where everything certainly holds."""

    def __init__(self, position: Position) -> None:
        self.position = position


class Exhausted(Exception):
    """The evaluations or the time ran out."""


class Explorer:
    """Every method raises `Hit` at the first success and `Exhausted` at a limit."""

    def __init__(
        self, chart: Chart, chance: random.Random, evaluations: int, deadline: float
    ) -> None:
        self.chart, self.chance = chart, chance
        self.evaluations, self.deadline = evaluations, deadline
        self.met_constraints = False

    def merit(self, position: Position) -> float:
        self.evaluations -= self.chart.cost
        if self.evaluations < 0 or time.monotonic() > self.deadline:
            raise Exhausted
        merit = self.chart.merit(position)
        self.met_constraints |= merit < OUTSIDE
        if merit < 0:
            raise Hit(position)
        return merit

    def minima(self, level: int) -> Iterator[Scored]:
        """The ties and local minima of one round. Higher levels look closer and further."""
        count = len(self.chart.free)
        few = min(count, FEW_VARIABLES)
        spreads = [0.0] * (2 + 4 * min(count, 3)) + [0, 1.5, 8] * (4 + 4 * few)
        spreads += self.chance.choices(_SPREADS, k=10 * few * (1 + level % 4))
        moderate: list[Scored] = []
        wild: list[Scored] = []
        seen: set[Position] = set()
        sampler = Sampler(self.chart, self.chance)
        for spread in spreads:
            if (position := sampler.draw(self._style(spread)).position) not in seen or not moderate:
                seen.add(position)
                sample = self.merit(position), position
                (moderate if 0 < spread < 3 or not count else wild).append(sample)
                if sample[0] == 0:
                    yield sample
        if count < 2:
            for index in self.chart.free:
                yield from self.scan(moderate[0], index, level)
            return
        yield self._best_corner(_best(moderate))
        starts = [_best(moderate), _best(wild or moderate), self.chance.choice(moderate + wild)]
        for start in starts[level % 3 :] + starts[: level % 3]:
            yield (current := self.descend(start, self.chart.free, 4 + count + 2 * level))
            current = current if self.chance.random() < 0.5 else start
            for index in self.chance.sample(self.chart.free, count):
                found = self.scan(current, index, level // 4, among_many=True)
                yield from found
                current = found[0] if level % 2 == 0 else self.chance.choice(found)
            yield self.descend(current, self.chart.free, 4 + count + 2 * level)

    def _best_corner(self, best: Scored) -> Scored:
        """A step in a paper is usually worst where each variable sits on one of its bounds."""
        for index in [*self.chart.free, *reversed(self.chart.free)]:
            anchors = self.chart.axes[index].anchors
            trials = [moved(best[1], index, Place(anchor)) for anchor in anchors]
            best = _best([best, *((self.merit(trial), trial) for trial in trials)])
        return best

    def _style(self, spread: float) -> Style:
        on_anchor = self.chance.choice((0, 0.1, 0.7) if spread else (0.2, 0.6))
        return Style(spread, on_anchor, self.chance.choice(_NEIGHBOURLY))

    def improve(self, starts: Sequence[Position]) -> None:
        """A short descent from the best of these positions, and from the best corner near it."""
        start = _best([(self.merit(position), position) for position in starts])
        lower = self.descend(start, self.chart.free, 2)
        self.descend(self._best_corner(lower), self.chart.free, 4)

    def descend(self, start: Scored, indices: Sequence[int], sweeps: int) -> Scored:
        """Move the given variables along their rays. Those on a bound stay there."""
        merit, position = start
        for index in indices:
            if position[index] in SMALL_PLACES:
                position = moved(position, index, self.loosened(position, index))
        moving = [index for index in indices if position[index].side]

        def at(reaches: Sequence[float]) -> Position:
            places = list(position)
            for index, reach in zip(moving, reaches, strict=True):
                places[index] = Place(places[index].anchor, places[index].side, reach)
            return tuple(places)

        reaches = [position[index].reach for index in moving]
        found, lowest = powell(lambda r: self.merit(at(r)), reaches, self.merit(position), sweeps)
        return (lowest, at(found)) if lowest <= merit else start

    def loosened(self, position: Position, index: int) -> Place:
        """The variable's present value, measured from zero."""
        with ctx.workprec(128):
            value = self.chart.value(position, index)
            side = (value > 0) - (value < 0)
            return Place(ORIGIN, side, float(abs(value).log()) if side else 0.0)

    def scan(
        self, start: Scored, index: int, level: int, *, among_many: bool = False
    ) -> list[Scored]:
        """The lowest local minima along the whole range of one variable, lowest first."""
        position = start[1]
        line = Line(self.chart, position, index, self.chance, level, coarse=among_many).places()
        scored = [(self.merit(p), p) for p in (moved(position, index, place) for place in line)]
        edge = [(math.inf, position)]
        dips = [
            (max(before[0], after[0]) >= UNKNOWN, here)
            for before, here, after in zip(edge + scored, scored, scored[1:] + edge, strict=False)
            if here[0] <= before[0] and here[0] < after[0] and here[0] != UNKNOWN
        ]
        # Dips at the ends of the range are often only tight limits, so the inner ones go first.
        dips.sort(key=lambda dip: (dip[1][0] > OUTSIDE, dip[0], dip[1][0]))
        found = [self._refine(dip, index) for _, dip in dips[: (2 if among_many else 5) + level]]
        if level:
            found = [self._zoom(dip, index) for dip in found]
        return sorted([*found, *(dip for _, dip in dips[len(found) :]), start], key=_merit)[:8]

    def _refine(self, dip: Scored, index: int) -> Scored:
        merit, position = dip
        anchor, side, reach = position[index]
        if not side:
            return dip

        def at(offset: float) -> Position:
            return moved(position, index, Place(anchor, side, reach + offset))

        step = 0.03 * max(1, abs(reach))
        offset, merit = along_line(lambda offset: self.merit(at(offset)), merit, step)
        return merit, at(offset)

    def _zoom(self, dip: Scored, index: int) -> Scored:
        """Look inside the last bit of a float coordinate, by anchoring the variable at the dip."""
        closer = dip
        for reach in (-36.0, -70.0, -104.0):
            merit, position = closer
            if not 0 < merit < 1e-12 or not position[index].side:
                break
            with ctx.workprec(320):
                value = self.chart.value(position, index)
            if not 1e-100 < abs(value) < 1e100:
                break
            anchor = anchor_at(number(fraction_of(value)))
            sides = [moved(position, index, Place(anchor, side, reach)) for side in (-1, 1)]
            closer = _best([self._refine((self.merit(p), p), index) for p in sides])
            if not closer[0] < merit / 100:
                break
        return dip


def _merit(scored: Scored) -> float:
    return scored[0]


def _best(scored: list[Scored]) -> Scored:
    return min(scored, key=_merit)
