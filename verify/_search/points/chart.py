"""Coordinates that follow the hypotheses.

Variables are placed one after another. Each sits on, or at a logarithmic distance from, an anchor:
zero, a bound that a hypothesis gives in terms of earlier variables, or a landmark of the claim.
So a point stays inside its bounds when earlier variables move, and a violation 1e-30 from a bound
is as easy to reach as one at 1e30.
"""

import random
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache

from flint import arb, ctx

from theory._formula import Node, name, walk
from verify._search.points.axes import NEAREST, ORIGIN, Axis, Position, anchor_at
from verify._search.points.elimination import Elimination, replaced
from verify._search.points.evaluation import (
    UNKNOWN,
    Blurred,
    Measure,
    compile_score,
    signed_terms,
    split,
)
from verify._search.points.landmarks import landmarks, repeated_factors
from verify._search.points.solving import Equation, roots

# Merits above OUTSIDE belong to points that miss the hypotheses; they lead back towards them.
OUTSIDE = 1e20
# With more variables than this, the search spends no more on each than it must.
FEW_VARIABLES = 12
_SHORTFALL_WEIGHT = 1e100
_MOST_ANCHORS = 10
_SLOW_PART = 5  # how many evaluations an integral, or a numerical solution, counts for


@dataclass(frozen=True)
class Problem:
    """Find a point where every constraint and the goal hold. All are in normal form."""

    constraints: tuple[Node, ...]
    goal: Node | None
    names: tuple[str, ...]
    integer: Collection[str]


class Chart:
    """`branch` and `numerically` say how equations are solved: see `Elimination`.

    An equation that is left unsolved joins the goal.
    """

    def __init__(
        self,
        problem: Problem,
        chance: random.Random,
        *,
        measure: Measure = "sides",
        precision: int = 128,
        branch: int = 0,
        numerically: bool = False,
    ) -> None:
        self._least_precision, self._measure = precision, measure
        equations = Elimination(
            problem.constraints, problem.integer, chance, branch=branch, numerically=numerically
        )
        self.branches = equations.branches
        unsolved = [c for c in equations.left if c.op == "==" or not c.free]
        constraints = [c for c in equations.left if c.op != "==" and c.free]
        solved = [*equations.implicit, *reversed(equations.solved)]
        free = _order([n for n in problem.names if n not in solved], constraints, chance)
        self.axes = [Axis(n, n in problem.integer, n in solved) for n in [*free, *solved]]
        self.free = range(len(free))
        self._slots = {axis.name: index for index, axis in enumerate(self.axes)}

        self._unsolved = unsolved
        self.follows_all_constraints = not unsolved
        goal = self._aim(problem.goal)
        self.may_touch = any(node.op in ("<=", "==") for node in walk(goal))
        for constraint in constraints:
            self._last(constraint).constrain(constraint)
        for variable, (root, equation) in equations.solved.items():
            self._last(name(variable)).anchors.append(anchor_at(root))
            self._last(equation).constrain(equation)
            goal = replaced(goal, variable, root)
        for variable in (*free, *equations.implicit):
            self._last(name(variable)).anchors.append(ORIGIN)
        marks = [mark for condition in (*constraints, goal) for mark in landmarks(condition)]
        marks += repeated_factors(goal) if numerically else ()
        self._add_anchors(marks, equations.solved)
        for variable, formula in equations.implicit.items():
            self._last(name(variable)).solve_numerically(formula)

        integrals = sum(bool(node.index) for c in (*constraints, goal) for node in walk(c))
        self.cost = 1 + _SLOW_PART * (integrals + len(equations.implicit))

    def _aim(self, goal: Node | None) -> Node:
        goals = (*self._unsolved, goal) if goal else tuple(self._unsolved)
        whole = goals[0] if len(goals) == 1 else Node("and", goals)
        self._goal = compile_score(whole, self._measure)
        return whole

    def aimed_at(self, goal: Node) -> "Chart":
        """The same coordinates, with another goal."""
        other = copy(self)
        other._aim(goal)
        return other

    def _last(self, *nodes: Node) -> Axis:
        return self.axes[max(self._slots[name] for node in nodes for name in node.free)]

    def _add_anchors(self, marks: Sequence[Equation], solved: Collection[str]) -> None:
        for mark in dict.fromkeys(marks):
            axis = self._last(*mark) if mark[0].free or mark[1].free else None
            if axis is None or axis.name in solved or len(axis.anchors) >= _MOST_ANCHORS:
                continue
            solutions = roots(*mark, axis.name)
            if not solutions:
                axis.unsolved_landmarks.append(Node("-", mark))
            for new in map(anchor_at, solutions):
                if all(new.node != anchor.node for anchor in axis.anchors):
                    axis.anchors.append(new)

    def precision(self, position: Position) -> int:
        """Enough bits to tell each place from its anchor."""
        nearest = min(
            (place.reach for place in position if place.side and place.anchor is not ORIGIN),
            default=0.0,
        )
        extra = 128 * int(-max(NEAREST, min(nearest, 0)) / 40 + 0.6)
        return self._least_precision + extra

    def values(self, position: Position) -> dict[str, arb]:
        values: dict[str, arb] = {}
        for axis, place in zip(self.axes, position, strict=False):
            values[axis.name] = axis.value(place, values)
        return values

    def value(self, position: Position, index: int) -> arb:
        return self.values(position[: index + 1])[self.axes[index].name]

    def merit(self, position: Position, precision: int = 0) -> float:
        """The goal's score where the constraints hold, and more than OUTSIDE elsewhere."""
        saved, ctx.prec = ctx.prec, max(precision, self.precision(position))
        try:
            while True:
                values: dict[str, arb] = {}
                shortfall = 0.0
                for axis, place in zip(self.axes, position, strict=True):
                    values[axis.name] = axis.value(place, values)
                    shortfall += axis.shortfall(values)
                if shortfall:
                    return max(10 * OUTSIDE, _SHORTFALL_WEIGHT * shortfall)
                try:
                    return min(UNKNOWN, self._goal(values))
                except Blurred:
                    ctx.prec *= 4
        finally:
            ctx.prec = saved


def _order(names: Sequence[str], constraints: list[Node], chance: random.Random) -> list[str]:
    """Last come the variables that the hypotheses bound in terms of the others."""
    links = [dict(_awkwardness(c)) for c in constraints if len(c.free) > 1]
    costs = dict.fromkeys(names, 0.0)
    for constraint in constraints:
        for variable in constraint.free & costs.keys():
            costs[variable] += _awkwardness(constraint)[variable]
    order = []
    while costs:
        order.append(last := min(costs, key=lambda n: costs[n] + chance.gauss(0, 0.25)))
        for link in (link for link in links if last in link):
            for variable in link.keys() & costs.keys():
                costs[variable] -= link[variable]
            link.clear()
        del costs[last]
    return order[::-1]


@lru_cache(maxsize=4096)
def _awkwardness(condition: Node) -> dict[str, float]:
    """How hard it is to meet the condition by the choice of each variable, given the others."""
    if len(condition.free) == 1:
        return dict.fromkeys(condition.free, 0.2)
    if condition.op == "or":
        return dict.fromkeys(condition.free, 5)
    summands = [term for _, term in signed_terms(Node("-", condition.args), 1)]

    def cost(variable: str) -> float:
        holders = [term for term in summands if variable in term.free]
        factors = [part for term in holders for part in split(term, "*") if part.free]
        if factors == [name(variable)]:
            return 0.1 if name(variable) in condition.args else 0.7
        is_wide = len(condition.free) > FEW_VARIABLES
        return 1.7 if is_wide or roots(condition.args[0], condition.args[1], variable) else 5

    return {variable: cost(variable) for variable in condition.free}
