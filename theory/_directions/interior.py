"""A primal-dual interior-point method for every alpha, in any arithmetic.

With q = 1/(1 + alpha), the limit direction is that of t = sum c_i z_i, where each margin z_i.t
equals its target a_i / c_i^q and the levels a_i are the weights to the power q. Max-margin is
q = 0, with margins above their targets where c_i = 0. The method follows the path on which each
margin exceeds its target by mu / c_i. Nothing in it grows with alpha.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from theory._directions.rows import SolvableRows, Vector

# Backward errors, in units of rounding error: stop at the first, settle for the second.
_CONVERGED = 32
_ACCEPTABLE = 1e7


@dataclass(frozen=True)
class Problem:
    rows: SolvableRows
    levels: Vector
    q: Any

    def targets(self, coefficients: Vector) -> Vector:
        return self.levels if self.q == 0 else self.levels / coefficients**self.q


class Point(NamedTuple):
    """In the end direction = Z' coefficients, aims = targets, and margins = aims + slacks."""

    direction: Vector
    coefficients: Vector
    aims: Vector
    slacks: Vector


class NoConvergence(ArithmeticError):
    """This arithmetic is too coarse for the problem."""


class NoSeparation(NoConvergence):
    """Nothing separates the rows, to within rounding. Those to blame have large coefficients."""

    def __init__(self, coefficients: Vector) -> None:
        super().__init__()
        self.coefficients = coefficients


def solve(problem: Problem, separated: tuple[Vector, Vector, Vector] | None = None) -> Point:
    """The solution, to within rounding. `separated` is what `separate` gave, if it has run."""
    rows, point = problem.rows, _start(problem, *(separated or separate(problem.rows)))
    best, least, steps_since = point, np.inf, 0
    while steps_since <= (4 if least < _ACCEPTABLE else 2 * rows.precision):
        t, c = point.direction, point.coefficients
        margins, targets = rows.margins(t), problem.targets(c)
        noise = rows.rounding(t) + targets * rows.epsilon
        drift = rows.combine(c) - t
        # A row is settled when it meets its target, or exceeds it and adds nothing to t.
        excess = rows.rounded((margins - targets) / noise)
        share = c * (rows.count**0.5 / (rows.epsilon * (t @ t) ** 0.5))
        error = max(
            np.maximum(-excess, np.minimum(excess, share)).max(),
            np.abs(rows.rounded(drift)).max() / (rows.epsilon * c.sum()),
        )
        if error <= _CONVERGED:
            return point
        steps_since += 1
        if error < least / 2:
            best, least, steps_since = point, error, 0
        point = _step(problem, point, margins, targets, noise, drift)
    if not least < _ACCEPTABLE:
        raise NoConvergence
    return best


def separate(rows: SolvableRows) -> tuple[Vector, Vector, Vector]:
    """Some t with positive margins, coefficients near their reciprocals, and those margins.

    It heads for alpha = 0 with equal weights, where c_i z_i.t = 1 and so |t|^2 = n. If nothing
    separates the rows, the coefficients of those to blame diverge.
    """
    c = s = rows.rounded(np.ones(rows.count))
    t = rows.combine(c)
    for _ in range(6 * rows.precision):
        margins, noise = rows.margins(t), rows.rounding(t)
        if (margins > 4 * noise).all():
            return t, c, margins
        if (s < noise).any() or c.max() * rows.epsilon > 1:
            raise NoSeparation(c)
        dt, dc = rows.newton_solver(s / c)(rows.combine(c) - t, 1 / c - margins)
        ds = (1 - s * dc) / c - s
        length = longest_step((c, dc), (s, ds), spare=0.02)
        t, c, s = (rows.rounded(x + dx * length) for x, dx in ((t, dt), (c, dc), (s, ds)))
    raise NoConvergence


def _start(problem: Problem, t: Vector, c: Vector, margins: Vector) -> Point:
    """A separating point, scaled until every margin is at least twice its target."""
    scale = (2 * problem.targets(c) / margins).max() ** (1 / (1 + problem.q))
    targets = problem.targets(c * scale)
    return Point(t * scale, c * scale, targets, margins * scale - targets)


def longest_step(*moves: tuple[Vector, Vector], spare: Any) -> Any:
    """The longest part of a step that leaves about `spare` of each positive value."""
    return 1 / max(1, *((-change / value).max() * (1 + spare) for value, change in moves))


def _step(
    problem: Problem, point: Point, margins: Vector, targets: Vector, noise: Vector, drift: Vector
) -> Point:
    """Mehrotra's predictor and corrector, for the equations c s = mu and c^q v = a."""
    q, rows = problem.q, problem.rows
    _, c, v, s = point
    # A slack below the rounding error means nothing, and would make the system singular.
    newton = rows.newton_solver((s + v * q + 8 * noise) / c)

    def towards(aims: Vector, slacks: Any, spare: Any) -> tuple[Point, Any]:
        dt, dc = newton(drift, aims + slacks - margins)
        change = dc / c
        dv, ds = aims - v - v * change * q, slacks - s - s * change
        return Point(dt, dc, dv, ds), longest_step((c, dc), (v, dv), (s, ds), spare=spare)

    (_, dc, dv, ds), length = towards(targets, 0, 0)
    gap = c @ s
    remaining = min(1, abs((c + dc * length) @ (s + ds * length)) / gap)
    mu = remaining * remaining * remaining * gap / rows.count
    bend = dc / c * length
    spare = min(0.01, max(remaining, 1e-6))
    step, length = towards(targets - bend * dv * q, mu / c - bend * ds, spare)
    return Point(*(rows.rounded(x + dx * length) for x, dx in zip(point, step, strict=True)))
