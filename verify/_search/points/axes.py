"""One variable's coordinate: on an anchor, or at a logarithmic distance from it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

from flint import arb, ctx

from theory._formula import Node, number, rational_value
from verify._search.points.evaluation import (
    UNKNOWN,
    Function,
    Score,
    Test,
    Values,
    compile_score,
    compile_test,
    compile_value,
)
from verify._search.points.trees import ZERO
from verify._search.points.zeros import Bracket, Curve, brackets, zero_between

T = TypeVar("T")

NEAREST, _FURTHEST = -700.0, 7.0
_MOST_ZEROS = 4
_SIZES = (1e-6, 1e-3, 0.03, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 10, 30, 100, 1e3, 1e6, 1e12)
_AROUND_BOUND = (0.5, 0.9, 0.98, 0.999, 1.001, 1.02, 1.1, 2)


@dataclass(frozen=True, eq=False)
class Anchor:
    """A formula in earlier variables; or, if `is_zero`, a place where the formula vanishes."""

    node: Node
    value: Function
    is_zero: bool = False


def anchor_at(node: Node) -> Anchor:
    value = None if node.free else rational_value(node)
    node = node if value is None else number(value)
    return Anchor(node, compile_value(node))


ORIGIN = anchor_at(ZERO)


class Place(NamedTuple):
    """On the anchor if `side` is 0. Otherwise the log of the (relative) distance is `reach`."""

    anchor: Anchor
    side: int = 0
    reach: float = 0.0


Position = tuple[Place, ...]


def moved(position: Position, index: int, place: Place) -> Position:
    return (*position[:index], place, *position[index + 1 :])


@dataclass
class Axis:
    """It answers for the constraints whose last variable it is. If solved, it stays on anchors."""

    name: str
    is_integer: bool
    is_solved: bool
    anchors: list[Anchor] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    unsolved_landmarks: list[Node] = field(default_factory=list)

    def value(self, place: Place, earlier: Values) -> arb:
        anchor, side, reach = place
        value = anchor.value(earlier)
        if side:
            sign = (value > 0) - (value < 0)
            if sign:
                value *= arb(sign * side * math.exp(max(NEAREST, min(reach, _FURTHEST)))).exp()
            else:
                value = side * arb(reach).exp()
        if not self.is_integer:
            return value
        middle = value.mid()
        return middle.ceil() if side > 0 else middle.floor() if side else (middle + 0.5).floor()

    def constrain(self, condition: Node) -> None:
        self.scores.append(compile_score(condition))
        self.tests.append(compile_test(condition))

    def shortfall(self, values: Values) -> float:
        """Zero if its constraints hold."""
        if not values[self.name].is_finite():
            return UNKNOWN
        total = 0.0
        for score in self.scores:
            if (missing := score(values)) > 0:
                total += missing
        return total

    def is_met(self, values: Values, *, may_tie: bool = True) -> bool:
        for test in self.tests:
            if not (truth := test(values)) and (truth is False or not may_tie):
                return False
        return values[self.name].is_finite()

    def allows(self, value: arb, earlier: Values) -> bool:
        return self.is_met({**earlier, self.name: value})

    def curve(self, formula: Node, earlier: Values) -> Curve:
        """The formula along this axis."""
        function, others = compile_value(formula), formula.free - {self.name}
        fixed = {name: earlier[name] for name in others}
        return lambda value: function({**fixed, self.name: value})

    def zero_anchor(self, formula: Node, bracket: Bracket) -> Anchor:
        def value(earlier: Values) -> arb:
            return zero_between(self.curve(formula, earlier), *bracket)

        return Anchor(formula, _remembering(value, formula.free - {self.name}), is_zero=True)

    def solve_numerically(self, formula: Node) -> None:
        """Confine the variable to the zeros of a formula. The anchors so far guide the search."""
        guides = self.anchors
        inputs = formula.free.union(*(guide.node.free for guide in guides)) - {self.name}
        zeros = _remembering(partial(self._zeros, formula, guides), inputs)

        def nth(count: int, earlier: Values) -> arb:
            allowed = [zero for zero in zeros(earlier) if self.allows(zero, earlier)]
            found = allowed or zeros(earlier) or [arb.nan()]
            return found[count % len(found)]

        self.anchors = [Anchor(formula, partial(nth, k), is_zero=True) for k in range(_MOST_ZEROS)]

    def _zeros(self, formula: Node, guides: Sequence[Anchor], earlier: Values) -> list[arb]:
        def unlikeliness(bracket: Bracket) -> tuple[bool, float]:
            return not any(self.allows(end, earlier) for end in bracket), float(abs(bracket[0]))

        curve, grid = self.curve(formula, earlier), _grid([g.value(earlier) for g in guides])
        likely = sorted(brackets(curve, sorted(grid)), key=unlikeliness)
        found = (zero_between(curve, *bracket) for bracket in likely[: 2 * _MOST_ZEROS])
        return list(islice(filter(arb.is_finite, found), _MOST_ZEROS))


def _grid(bounds: Sequence[arb]) -> Iterator[arb]:
    marks = sorted(bound.mid() for bound in bounds if bound.is_finite())
    yield from marks
    yield from (arb(side * size) for size in _SIZES for side in (-1, 1))
    yield from ((mark * ratio).mid() for mark in marks if mark != 0 for ratio in _AROUND_BOUND)
    yield from ((a + (b - a) * k / 8).mid() for a, b in pairwise(marks) for k in range(1, 8))


def _remembering(function: Callable[[Values], T], names: frozenset[str]) -> Callable[[Values], T]:
    """Keep the last result, for as long as these variables and the precision stay the same."""
    last: dict[object, T] = {}

    def remembered(values: Values) -> T:
        key = ctx.prec, *(values[n].is_finite() and values[n].mid().man_exp() for n in names)
        if key not in last:
            last.clear()
            last[key] = function(values)
        return last[key]

    return remembered
