"""The two ways to fit one side against the other: the limit direction, and a regularised fit."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from theory._directions import floats, interior
from theory._directions.rows import FloatRows
from theory._errors import InputError
from theory._estimator.conjugate import conjugate_gradients
from theory._estimator.design import Design
from theory._estimator.sparse_rows import SparseRows
from theory._losses import Loss

MAX_LIMIT_WORK = 5000**3  # n min(n, d)^2, the cost of one dense step towards the limit direction
_MAX_NEWTON_SIDE = 1000  # above it, conjugate gradients are quicker than a factorisation
_MAX_STEPS = 200
# The search for a boundary that separates sparse rows may make this many passes over them, or
# more while it has read fewer than this many numbers.
_SEARCH_PASSES = 150
_SEARCH_NUMBERS = 100_000_000
_MAX_LIMIT_PASSES = 20_000


def limit_fit(
    design: Design, signs: np.ndarray, weights: np.ndarray, alpha: float
) -> np.ndarray | None:
    """The limit direction, or None if the rows are too many or were not found to separate."""
    design.stopwatch.task = (
        "It is looking for the limit direction, which takes hundreds of passes over the data, and "
        "more if the classes barely separate. Pass use_limit=False for the quicker regularised fit."
    )
    if design.count * min(design.count, design.dimension) ** 2 > MAX_LIMIT_WORK:
        return None
    if np.intersect1d(design.distinct[signs > 0], design.distinct[signs < 0]).size:
        return None
    try:
        if design.is_sparse:
            return _sparse_limit(design, signs, weights, alpha)
        return floats.scale(design.matrix, signs, weights, alpha).solve()[0]
    except (interior.NoConvergence, InputError, FloatingPointError):
        return None


@np.errstate(all="raise", under="ignore")
def _sparse_limit(
    design: Design, signs: np.ndarray, weights: np.ndarray, alpha: float
) -> np.ndarray:
    """Proving that nothing separates the rows would cost many fits, so the search is cut short."""
    numbers_a_pass = design.values.nnz + 5 * (design.count + design.dimension) + 20_000
    rows = SparseRows(design, signs, max(_SEARCH_PASSES, _SEARCH_NUMBERS // numbers_a_pass))
    separated = interior.separate(rows)
    rows.passes_left, q = _MAX_LIMIT_PASSES, 1 / (1 + alpha)
    problem = interior.Problem(rows, floats.row_levels(weights, rows.lengths, q), q)
    return interior.solve(problem, separated).direction


def regularised_fit(design: Design, signs: np.ndarray, costs: np.ndarray, loss: Loss) -> np.ndarray:
    """Minimise |theta|^2 / 2 + sum_i costs_i loss(margin_i) by Newton's method."""
    design.stopwatch.task = (
        "The regularised fit is solved to many more digits, and on sparse data its penalty is "
        "weaker for the same C. A smaller C makes it quicker."
    )
    direct = not design.is_sparse and min(design.count, design.dimension) <= _MAX_NEWTON_SIDE
    rows = FloatRows(design.matrix) if direct else None
    theta, margins = np.zeros(design.dimension), np.zeros(design.count)
    value = costs @ loss(margins)
    for _ in range(_MAX_STEPS):
        gradient = theta + design.combine(signs * costs * loss.derivative(margins))
        curvatures = costs * loss.second_derivative(margins)
        if rows is None:
            step = _conjugate_step(design, curvatures, gradient)
        else:
            solve = rows.newton_solver(1 / (curvatures + 1e-100))
            step, _ = solve(-gradient, np.zeros(design.count))
        promised = -gradient @ step
        if promised <= 1e-13 * value:
            return theta + step
        change, length = signs * design.times(step), 1.0
        for _ in range(_MAX_STEPS):
            trial, trial_margins = theta + length * step, margins + length * change
            trial_value = trial @ trial / 2 + costs @ loss(trial_margins)
            if trial_value <= value - 1e-4 * length * promised:
                break
            length /= 4
        theta, margins, value = trial, trial_margins, trial_value
    warnings.warn(
        f"The fit did not converge in {_MAX_STEPS} steps; scale the features or lower C.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return theta


def _conjugate_step(design: Design, curvatures: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    diagonal = 1 + design.column_squares(curvatures)
    return conjugate_gradients(
        lambda vector: vector + design.combine(curvatures * design.times(vector)),
        -gradient,
        lambda vector: vector / diagonal,
        accuracy=0.2,
    )
