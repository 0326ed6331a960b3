"""Any number of digits: refine the float solution and certify it.

Where float64 cannot start this off, the interior-point method runs again in longer arithmetic.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpz_mat

from theory._directions import interior, radius
from theory._directions.balls import (
    ExactProblem,
    as_balls,
    exact_decimals,
    exact_problem,
    midpoints,
)
from theory._directions.floats import Scaled
from theory._directions.inputs import Given
from theory._directions.integers import integer_rows
from theory._directions.interior import NoConvergence, NoSeparation
from theory._directions.memory import reserve
from theory._directions.refine import refine
from theory._directions.refine_tall import carrying_rows, refine_tall
from theory._directions.rows import Rows, Vector
from theory._directions.separation import NotSeparableError, explain
from theory._directions.tall import TallRows
from theory._errors import InputError

Certified = tuple[tuple[str, ...], Decimal, float]

_LONG_PRECISIONS = (128, 256, 512, 1024, 2048)
_MAX_LONG_WORK = 5e7  # in one interior-point step, counted in operations on the shortest numbers
_MAX_ROWS_CHECKED_EXACTLY = 200
_BALLS_A_ROW = 24  # alive at once, and as many for a column


def certified_direction(given: Given, alpha: Any, scaled: Scaled, digits: int) -> Certified:
    """The direction's decimals, a radius below 10^-digits, and the least margin."""
    # Rounding d entries moves the vector by up to sqrt(d)/2 in the last place.
    places = digits + math.ceil(math.log10(scaled.rows.dimension) / 2)
    bits = math.ceil((places + 2) * math.log2(10))
    exact_alpha = exact_decimals(np.array([alpha], dtype=object))[0] if scaled.q else None
    # The gradient multiplies the error of a margin by alpha.
    alpha_bits = round(-math.log2(scaled.q or 1))
    shrinkage = None

    def working(precision: int) -> Any:
        # The duality gap of max-margin is the square of the distance that it bounds.
        return ctx.workprec((1 if scaled.q else 2) * bits + 8 * precision + alpha_bits)

    def exact(*, more_balls: int = 0) -> ExactProblem:
        problem_balls = _BALLS_A_ROW * sum(given.features.shape)
        reserve((problem_balls + more_balls) * (100 + ctx.prec / 8) + 24 * given.features.size)
        divisors = given.signs * scaled.lengths
        return exact_problem(given.features, divisors, given.weights, exact_alpha)

    def printed(t: Vector, least_margin: Any, distance: arb) -> Certified:
        decimals, bound = radius.printed(t, distance, places)
        if not bound < Decimal(f"1e-{digits}"):
            raise NoConvergence
        return decimals, bound, float(least_margin / radius.length(t))

    def finish(problem: ExactProblem, rows: Rows, t: Vector, c: Vector) -> Certified:
        t, margins, distance = refine(problem, rows, t, c, bits=bits, shrinkage=shrinkage)
        return printed(t, midpoints(margins * as_balls(scaled.lengths)).min(), distance)

    error = InputError(
        "no radius could be certified: this problem needs more than float64 to start from, and is "
        "too large for longer arithmetic. Rescale the features, narrow the range of the weights "
        "or, if alpha is huge, ask for max-margin"
    )
    kept = np.arange(scaled.rows.count)
    try:
        t, c = scaled.solve()
    except NoConvergence as failure:
        explained = explain(failure, scaled.rows.matrix)
        if isinstance(explained, NotSeparableError):
            error = explained
            if _stands(explained, given):
                raise error from None
    else:
        with suppress(NoConvergence), working(scaled.rows.precision):
            if scaled.rows.tall and exact_alpha is not None:
                return printed(*refine_tall(given, 1 + exact_alpha, scaled, t, c, bits=bits))
            if scaled.rows.tall:  # from here on, the other rows are only checked
                carrying, c = carrying_rows(scaled, t, c)
                shrinkage = _shrinkage(given, carrying)
                given, scaled = given.take(carrying), scaled.take(carrying)
            return finish(exact(), scaled.rows, t, c)
        if not scaled.q:  # max-margin depends only on the rows near the margin
            kept = np.flatnonzero(scaled.rows.margins(t) < 1.01 * scaled.levels)

    shape = len(kept), scaled.rows.dimension
    work = shape[0] * (shape[1] * min(shape) + 1000)
    for precision in _LONG_PRECISIONS:
        if work * (precision / _LONG_PRECISIONS[0]) ** 2 > _MAX_LONG_WORK:
            break
        if precision < alpha_bits + 32:
            continue
        try:
            with working(precision):
                problem = exact(more_balls=4 * math.prod(shape))
                rows = replace(problem.rows, precision=precision)
                return finish(problem, rows, *_solve_long(problem, rows, kept))
        except NoSeparation as failure:
            if precision > _LONG_PRECISIONS[0]:
                raise explain(failure, scaled.rows.matrix) from None
        except NoConvergence:
            continue
    raise error


def _shrinkage(given: Given, some: np.ndarray) -> Callable[[Vector], fmpq]:
    """For a direction, the least margin of all rows divided by the least of some."""
    whole, part = TallRows(given), TallRows(given.take(some))
    return lambda t: whole.least_margin(t) / part.least_margin(t)


def _solve_long(problem: ExactProblem, rows: Rows, kept: np.ndarray) -> tuple[Vector, Vector]:
    with ctx.workprec(3 * rows.precision):
        levels = midpoints(problem.levels[kept])
        point = interior.solve(interior.Problem(rows.take(kept), levels, problem.q))
    coefficients = as_balls(np.zeros(rows.count))
    coefficients[kept] = point.coefficients
    return point.direction, coefficients


def _stands(error: NotSeparableError, given: Given) -> bool:
    """Whether the rows blamed in float64 cancel exactly, or are too many to check."""
    rows = list(error.rows)
    if len(rows) > _MAX_ROWS_CHECKED_EXACTLY:
        return True
    integers, _ = integer_rows(given.features[rows])
    basis, nullity = fmpz_mat(integers.entries().T.tolist()).nullspace()
    shares = [basis[i, 0] * int(given.signs[row]) for i, row in enumerate(rows)]
    return nullity > 0 and (min(shares) >= 0 or max(shares) <= 0)
