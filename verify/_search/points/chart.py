"""Coordinates that follow the hypotheses.

Variables are placed one after another. Each sits on, or at a logarithmic distance from, an anchor:
zero, a bound that a hypothesis gives in terms of earlier variables, or a landmark of the claim.
So a point stays inside its bounds when earlier variables move, and a violation 1e-30 from a bound
is as easy to reach as one at 1e30.
"""

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import arb, ctx

from theory._formula import Node, number, rational_value, substitute, variables, walk
from verify._search.points.evaluation import (
    UNKNOWN,
    Blurred,
    Function,
    Measure,
    Score,
    Values,
    compile_score,
    compile_value,
)
from verify._search.points.solving import ZERO, landmarks, roots, size, stands_alone

# Merits above OUTSIDE belong to points that miss the hypotheses; they lead back towards them.
OUTSIDE = 1e20
_SHORTFALL_WEIGHT = 1e100
_MOST_ANCHORS = 10
_LARGEST_SUBSTITUTED = 1500
_NEAREST, _FURTHEST = -700.0, 7.0


@dataclass(frozen=True)
class Problem:
    """Find a point where every constraint and the goal hold. All are in normal form."""

    constraints: tuple[Node, ...]
    goal: Node | None
    names: tuple[str, ...]
    integer: Collection[str]


@dataclass(frozen=True, eq=False)
class Anchor:
    node: Node
    value: Function


class Place(NamedTuple):
    """On the anchor if `side` is 0. Otherwise the log of the (relative) distance is `reach`."""

    anchor: Anchor
    side: int = 0
    reach: float = 0.0


Position = tuple[Place, ...]


@dataclass
class Axis:
    name: str
    is_integer: bool
    is_solved: bool
    anchors: list[Anchor] = field(default_factory=list)
    checks: list[Score] = field(default_factory=list)
    unsolved_landmarks: list[Function] = field(default_factory=list)

    def value(self, place: Place, earlier: Values) -> arb:
        anchor, side, reach = place
        value = anchor.value(earlier)
        if side:
            sign = (value > 0) - (value < 0)
            if sign:
                value *= arb(sign * side * math.exp(max(_NEAREST, min(reach, _FURTHEST)))).exp()
            else:
                value = side * arb(reach).exp()
        if not self.is_integer:
            return value
        middle = value.mid()
        return middle.ceil() if side > 0 else middle.floor() if side else (middle + 0.5).floor()

    def shortfall(self, values: Values) -> float:
        """Zero if the constraints that end at this variable hold."""
        total = 0.0
        for check in self.checks:
            if (score := check(values)) > 0:
                total += score
        return total


class Chart:
    def __init__(
        self, problem: Problem, measure: Measure, precision: int, chance: random.Random
    ) -> None:
        self._least_precision = precision
        solved, constraints = _eliminate(problem, chance)
        unsolved = [c for c in constraints if c.op == "=="]
        constraints = [c for c in constraints if c.op != "=="]
        free = _order([n for n in problem.names if n not in solved], constraints, chance)
        self.axes = [Axis(n, n in problem.integer, n in solved) for n in [*free, *reversed(solved)]]
        self.free = range(len(free))
        self.slots = {axis.name: index for index, axis in enumerate(self.axes)}
        self.zero = self.anchor(ZERO)

        goals = [*unsolved, *(c for c in constraints if not variables(c))]
        self.follows_all_constraints = not goals
        goals += [problem.goal] if problem.goal else []
        goal = Node("and", tuple(goals))
        self.may_touch = any(node.op in ("<=", "==") for node in walk(goal))
        self._goal = compile_score(goals[0] if len(goals) == 1 else goal, self.slots, measure)
        for variable, (root, equation) in solved.items():
            self.axes[self.slots[variable]].anchors.append(self.anchor(root))
            constraints.append(equation)
            goal = _replaced(goal, variable, root)
        for constraint in constraints:
            if variables(constraint):
                self._last(constraint).checks.append(compile_score(constraint, self.slots))
        self._add_anchors([*constraints, goal])

    def anchor(self, node: Node) -> Anchor:
        value = rational_value(node)
        node = node if value is None else number(value)
        return Anchor(node, compile_value(node, self.slots))

    def _last(self, *nodes: Node) -> Axis:
        return self.axes[max(self.slots[name] for name in variables(*nodes))]

    def _add_anchors(self, conditions: list[Node]) -> None:
        for index in self.free:
            self.axes[index].anchors.append(self.zero)
        for equation in dict.fromkeys(pair for c in conditions for pair in landmarks(c)):
            axis = self._last(*equation) if variables(*equation) else None
            if axis is None or axis.is_solved or len(axis.anchors) >= _MOST_ANCHORS:
                continue
            solutions = roots(*equation, axis.name)
            if not solutions:
                axis.unsolved_landmarks.append(compile_value(Node("-", equation), self.slots))
            for root in solutions:
                new = self.anchor(root)
                if all(new.node != anchor.node for anchor in axis.anchors):
                    axis.anchors.append(new)

    def precision(self, position: Position) -> int:
        """Enough bits to tell each place from its anchor."""
        nearest = min(
            (place.reach for place in position if place.side and place.anchor is not self.zero),
            default=0.0,
        )
        extra = 128 * int(-max(_NEAREST, min(nearest, 0)) / 40 + 0.6)
        return self._least_precision + extra

    def values(self, position: Position) -> list[arb]:
        values: list[arb] = []
        for axis, place in zip(self.axes, position, strict=False):
            values.append(axis.value(place, values))
        return values

    def merit(self, position: Position, precision: int = 0) -> float:
        """The goal's score where the constraints hold, and more than OUTSIDE elsewhere."""
        saved, ctx.prec = ctx.prec, max(precision, self.precision(position))
        try:
            while True:
                values: list[arb] = []
                shortfall = 0.0
                for axis, place in zip(self.axes, position, strict=True):
                    values.append(axis.value(place, values))
                    shortfall += axis.shortfall(values)
                if shortfall:
                    return max(10 * OUTSIDE, _SHORTFALL_WEIGHT * shortfall)
                try:
                    return min(UNKNOWN, self._goal(values))
                except Blurred:
                    ctx.prec *= 4
        finally:
            ctx.prec = saved


def _replaced(node: Node, variable: str, root: Node) -> Node:
    result = substitute(node, {variable: root})
    return result if size(result) <= _LARGEST_SUBSTITUTED else node


def _eliminate(
    problem: Problem, chance: random.Random
) -> tuple[dict[str, tuple[Node, Node]], list[Node]]:
    """For each variable that an equation gives, its root and equation; and what is left."""
    solved: dict[str, tuple[Node, Node]] = {}
    left = list(problem.constraints)
    for _ in problem.constraints:
        options = [
            ((name in problem.integer, size(root) * chance.lognormvariate(0, 1)), name, root, c)
            for c in left
            if c.op == "=="
            for name in variables(c)
            for root in roots(c.args[0], c.args[1], name)
        ]
        if not options:
            break
        _, variable, root, equation = min(options, key=lambda option: option[0])
        rest = [substitute(c, {variable: root}) for c in left if c is not equation]
        if any(size(c) > _LARGEST_SUBSTITUTED for c in rest):
            break
        solved[variable], left = (root, equation), rest
    return solved, left


def _order(names: Sequence[str], constraints: list[Node], chance: random.Random) -> list[str]:
    """Last come the variables that the hypotheses bound in terms of the others."""
    linking = [(c, used) for c in constraints if len(used := variables(c)) > 1]
    awkwardness = {
        (index, name): 0 if stands_alone(c, name) else 1 if _is_solvable(c, name) else 4
        for index, (c, used) in enumerate(linking)
        for name in used
    }
    waiting, order = list(names), []
    open_links = set(range(len(linking)))
    while waiting:
        costs = [
            sum(awkwardness.get((index, name), 0) for index in open_links) + chance.gauss(0, 0.4)
            for name in waiting
        ]
        order.append(waiting.pop(costs.index(min(costs))))
        open_links = {index for index in open_links if (index, order[-1]) not in awkwardness}
    return order[::-1]


def _is_solvable(condition: Node, variable: str) -> bool:
    return condition.op != "or" and bool(roots(condition.args[0], condition.args[1], variable))
