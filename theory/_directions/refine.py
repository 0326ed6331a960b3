"""Add digits to a solution: exact residuals, corrected through one cheap factorisation."""

from collections.abc import Callable

import numpy as np
from flint import arb, ctx, fmpq

from theory._directions import radius
from theory._directions.balls import ExactProblem, as_balls, midpoints
from theory._directions.interior import NoConvergence
from theory._directions.radius import length
from theory._directions.rows import NewtonSolver, Rows, Vector

_FRESH_FACTORISATIONS = 2
_PATIENCE = 6  # steps in which the error must fall sixteenfold


def refine(
    problem: ExactProblem,
    rows: Rows,
    t: Vector,
    c: Vector,
    *,
    bits: int,
    shrinkage: Callable[[Vector], fmpq] | None = None,
) -> tuple[Vector, Vector, arb]:
    """From a solution in the arithmetic of `rows`: a better t, its margins, and its distance.

    The distance is certified, and below 2^-bits |t|. For max-margin the problem may be some of the
    rows, if `shrinkage(t)` is the least margin of all rows divided by the least of these.
    """
    tolerance = arb(2) ** -bits
    # Sums carry extra bits: for the next two steps, and for what a small margin or alpha magnifies.
    least = max(rows.margins(t).min() / (t @ t) ** 0.5, rows.epsilon)
    guard = 2 * rows.precision + 16 + 3 * bits_below_one(arb(least))
    if problem.power is not None:
        guard += bits_below_one(problem.q)
        return _polynomial_tail(problem, rows, midpoints(t), tolerance, guard)
    direction, coefficients = _on_support(problem, rows, t, c, tolerance**2 / 64, guard)
    margins = radius.positive_margins(problem, direction)
    if shrinkage is not None:
        margins = margins * shrinkage(direction)
        if not (margins > 0).all():
            raise NoConvergence
    distance = radius.max_margin_distance(problem, direction, margins, coefficients)
    if not distance < tolerance * length(direction):
        raise NoConvergence  # the support was not the true one
    return direction, margins, distance


def _polynomial_tail(
    problem: ExactProblem, rows: Rows, t: Vector, tolerance: arb, guard: int
) -> tuple[Vector, Vector, arb]:
    """Newton's method on the gradient, which is also the certificate."""
    pace, size = Pace(guard), length(t)
    while True:
        with ctx.workprec(pace.precision):
            margins = radius.positive_margins(problem, t)
            gradient, coefficients = radius.gradient(problem, t, margins)
            distance = length(gradient)
            if distance < tolerance * size:
                return t, margins, distance
            if pace.steps < _FRESH_FACTORISATIONS:
                curvatures = midpoints(coefficients * problem.power / margins)
                if not curvatures.max() < 1 / rows.epsilon**4:
                    raise NoConvergence
                newton = rows.newton_solver(rows.rounded(1 / (curvatures + 1e-200)))
            dt, _ = _correction(rows, newton, -gradient, np.full(rows.count, arb(0)), distance)
            t = midpoints(t + dt)
            pace.record(distance / size)


def _on_support(
    problem: ExactProblem, rows: Rows, t: Vector, c: Vector, tolerance: arb, guard: int
) -> tuple[Vector, Vector]:
    """Max-margin: the shortest t that meets the levels of the rows that carry it."""
    scale = (t @ t) ** 0.5
    support = np.flatnonzero(c > scale * rows.epsilon**0.75)
    carried, rows = problem.take(support), rows.take(support)
    # A little damping lets dependent rows share the load, as they do when d + 1 or more tie.
    newton = rows.newton_solver(np.full(len(support), rows.epsilon**0.75 * scale / c.max()))
    t, shares = midpoints(t), midpoints(c[support])
    pace, size = Pace(guard), length(t)
    while True:
        with ctx.workprec(pace.precision):
            drift = carried.rows.combine(shares) - t
            shortfall = carried.levels - carried.rows.margins(t)
            error = length(shortfall / carried.levels) + length(drift) / size
            if error < tolerance:
                break
            dt, dc = _correction(rows, newton, drift, shortfall, error)
            t, shares = midpoints(t + dt), midpoints(shares + dc)
            pace.record(error)
    coefficients = np.full(len(c), arb(0))
    coefficients[support] = shares
    return t, coefficients


def _correction(
    rows: Rows, newton: NewtonSolver, a: Vector, b: Vector, size: arb
) -> tuple[Vector, Vector]:
    """Residuals far below the least float are scaled up for the solve."""
    size = size.mid()
    dt, dc = newton(rows.rounded(a / size), rows.rounded(b / size))
    return as_balls(dt) * size, as_balls(dc) * size


def bits_below_one(value: arb) -> int:
    mantissa, exponent = value.mid().man_exp()
    return max(0, -int(exponent) - mantissa.bit_length())


class Pace:
    """Raises the working precision as the error falls, and gives up if it stops falling."""

    def __init__(self, guard: int) -> None:
        self.steps = 0
        self.precision = self._guard = guard
        self._mark, self._marked_at = arb.pos_inf(), 0

    def record(self, error: arb) -> None:
        self.steps += 1
        if error * 16 < self._mark:
            self._mark, self._marked_at = error.mid(), self.steps
            self.precision = self._guard + bits_below_one(error)
        if self.steps - self._marked_at > _PATIENCE:
            raise NoConvergence
