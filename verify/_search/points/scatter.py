"""Many points of one domain, spread over its inside, its faces and its corners."""

import math
import random
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice

from flint import arb, ctx

from theory._formula import Node
from verify._search.points.axes import Position
from verify._search.points.chart import Chart, Problem
from verify._search.points.drawing import Drawn, Sampler, Style
from verify._search.points.evaluation import normal_form
from verify._search.points.exploration import Exhausted, Explorer, Hit

_STYLES = (
    Style(0.7),
    Style(1.5),
    Style(1.5, on_anchor=0.7),
    Style(3),
    Style(0.7, on_neighbour=0.6),
    Style(1.5, on_anchor=0.15),
    Style(7),
    Style(0.7),
    Style(3, on_anchor=0.5, on_neighbour=0.2),
)
_MOST_BRANCHES = 4
_FIRST_DRAWS = 9
_DRAWS_A_POINT = 3
_EVALUATIONS = 30, 15  # for a descent: a fixed part, and a part for each variable
_PRECISION = 192


class Scatter:
    """Each branch of the equations' roots has a chart of its own."""

    def __init__(
        self, conditions: Sequence[Node], names: Sequence[str], integer: Collection[str]
    ) -> None:
        self._problem = Problem(tuple(map(normal_form, conditions)), None, tuple(names), integer)

        branches = self._on_charts(0)
        if not any(branch.inside for branch in branches) and len(names) > 2:
            branches += self._on_charts(1)  # another order of the variables may suit the domain
        for branch in branches:
            if not any(branch.inside for branch in branches):
                branch.enter()
        self._branches = [branch for branch in branches if branch.inside]

    def _on_charts(self, seed: int) -> list["_Branch"]:
        def chart(branch: int) -> Chart:
            return Chart(self._problem, random.Random(seed), branch=branch, numerically=True)

        first = chart(0)
        charts = [first, *map(chart, range(1, min(first.branches, _MOST_BRANCHES)))]
        return [_Branch(chart) for chart in charts]

    def points(self, count: int) -> list[dict[str, arb]]:
        """About so many. None at all if the domain seems empty."""
        share = math.ceil(count / max(1, len(self._branches)))
        return [point for branch in self._branches for point in branch.points(share)]

    def hunt(self, goal: Node) -> dict[str, arb] | None:
        """A point of the domain at which the goal holds too, if a short descent finds one."""
        for branch in self._branches:
            chart = branch.chart.aimed_at(normal_form(goal))
            if position := _descent(chart, [drawn.position for drawn in branch.inside[:12]]):
                with ctx.workprec(_PRECISION):
                    return chart.values(position)
        return None


class _Branch:
    """Fresh draws while they land inside; steps from the points already found when they do not."""

    def __init__(self, chart: Chart) -> None:
        self.chart, self.chance = chart, random.Random(0)
        self.sampler = Sampler(chart, self.chance, as_floats=True)
        self.styles: Iterator[Style] = cycle(_STYLES)
        self.inside: list[Drawn] = []
        self._misses: list[Position] = []
        self._seen: set[tuple[float, ...]] = set()
        for style in islice(self.styles, _FIRST_DRAWS if chart.free else 1):
            drawn = self.sampler.draw(style, persist=not self.inside and len(self._misses) < 3)
            if not self._keep(drawn) and len(drawn.position) == len(chart.axes):
                self._misses.append(drawn.position)
        self._is_thin = 2 * len(self.inside) < _FIRST_DRAWS

    def enter(self) -> None:
        if self.chart.free and self._misses and (position := _descent(self.chart, self._misses)):
            self._keep(self.sampler.draw(_STYLES[0], dict(enumerate(position))))

    def points(self, count: int) -> list[dict[str, arb]]:
        for attempt, style in zip(range(_DRAWS_A_POINT * count), self.styles, strict=False):
            if len(self.inside) >= count:
                break
            if self._is_thin and attempt % 5:
                start = self.chance.choice(self.inside[-3:]).position
                self._keep(self.sampler.step_from(start, style))
            else:
                self._keep(self.sampler.draw(style, persist=False))
        return [dict(drawn.values) for drawn in self.inside]

    def _keep(self, drawn: Drawn) -> bool:
        """Whether the point is inside. It is kept if it is new, and within the range of floats."""
        chart = self.chart
        if not drawn.is_inside or not (
            chart.follows_all_constraints or chart.merit(drawn.position) <= 0
        ):
            return False
        floats = tuple(map(float, drawn.values.values()))
        if floats not in self._seen and all(abs(value) < 1e250 for value in floats):
            self._seen.add(floats)
            self.inside.append(drawn)
        return True


def _descent(chart: Chart, starts: Sequence[Position]) -> Position | None:
    fixed, each = _EVALUATIONS
    explorer = Explorer(chart, random.Random(0), fixed + each * len(chart.free), math.inf)
    try:
        with suppress(Exhausted):
            explorer.improve(starts)
    except Hit as hit:
        return hit.position
    return None
