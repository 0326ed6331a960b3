"""Add digits to a solution on very many rows, in at most a few exact passes over all of them."""

from contextlib import suppress

import numpy as np
from flint import arb, ctx, fmpq
from scipy.optimize import nnls

from theory._directions import radius
from theory._directions.balls import as_balls, midpoints
from theory._directions.floats import Scaled
from theory._directions.inputs import Given
from theory._directions.interior import NoConvergence
from theory._directions.refine import Pace, bits_below_one
from theory._directions.rows import Vector
from theory._directions.tall import TallRows

_STIFF_SHARE = 100  # one row in this many
_MOST_TIES = 1000


def refine_tall(
    given: Given, power: fmpq, scaled: Scaled, t: Vector, c: Vector, *, bits: int
) -> tuple[Vector, fmpq, arb]:
    """For a polynomial tail: a better t, its least margin, and its certified distance."""
    rows = scaled.rows
    margins = np.abs(rows.margins(t))
    least = arb(max(margins.min() / (t @ t) ** 0.5, rows.epsilon))
    diagonal = margins / (float(power) * c + 1e-200)
    newton = rows.newton_solver(diagonal)
    tolerance = arb(2) ** -bits * (t @ t) ** 0.5

    def converge(
        exact: TallRows, t: Vector, rest: Vector, tolerance: arb
    ) -> tuple[Vector, fmpq, arb]:
        pace = Pace(0)
        while True:
            gradient, least_margin = radius.tall_gradient(exact, t, power, rest)
            distance = radius.length(gradient)
            if distance < tolerance:
                return t, least_margin, distance
            pace.record(distance)
            step, _ = newton(rows.rounded(-gradient / distance), np.zeros(rows.count))
            t = midpoints(t + as_balls(step) * distance)

    # The gradient magnifies an error of t by alpha over the square of the least margin.
    with ctx.workprec(bits + 24 + 2 * bits_below_one(least) + 2 * bits_below_one(arb(1 / power))):
        t = midpoints(t)
        # The stiffest rows cause most of that, and are few enough to settle first.
        stiff = np.argsort(diagonal)[: rows.count // _STIFF_SHARE]
        with np.errstate(all="ignore"):  # c overstates the least coefficients
            others = np.minimum((scaled.levels / margins) ** float(power), 2 * c)
        others[stiff] = 0
        with suppress(NoConvergence):
            t, _, _ = converge(TallRows(given.take(stiff)), t, rows.combine(others), tolerance)
        return converge(TallRows(given), t, np.zeros(len(t)), tolerance)


def carrying_rows(scaled: Scaled, t: Vector, c: Vector) -> tuple[np.ndarray, Vector]:
    """For max-margin: a few rows that have the same solution, and their coefficients."""
    near = np.flatnonzero(scaled.rows.margins(t) < 1.01 * scaled.levels)
    if len(near) <= _MOST_TIES:
        return near, c[near]
    near = near[np.argsort(-c[near])]
    tied = near[c[near] > (t @ t) ** 0.5 * scaled.rows.epsilon**0.75]
    if len(tied) <= _MOST_TIES:
        return near[:_MOST_TIES], c[near[:_MOST_TIES]]
    shares, _ = nnls(scaled.rows.matrix[tied].T, t)  # at most d are positive
    return tied[shares > 0], shares[shares > 0]
