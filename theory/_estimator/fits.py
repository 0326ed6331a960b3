"""The two ways to fit one side against the other: the limit direction, and a regularised fit."""

import warnings

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from theory._directions import dual_coefficients, floats, interior
from theory._directions.rows import FloatRows
from theory._errors import InputError
from theory._estimator.design import Design
from theory._losses import Loss

MAX_LIMIT_WORK = 5000**3  # n min(n, d)^2, the cost of one step towards the limit direction
_MAX_NEWTON_SIDE = 1000  # above it, conjugate gradients are quicker than a factorisation
_MAX_STEPS = 200


def limit_fit(
    design: Design, signs: np.ndarray, weights: np.ndarray, alpha: float
) -> np.ndarray | None:
    """The limit direction, or None if the rows are too many or not separable in float64."""
    width = design.count if design.is_sparse else min(design.count, design.dimension)
    if design.count * width**2 > MAX_LIMIT_WORK:
        return None
    if np.intersect1d(design.distinct[signs > 0], design.distinct[signs < 0]).size:
        return None
    try:
        if design.is_sparse:
            dual = dual_coefficients(design.gram * signs * signs[:, None], weights, alpha)
            return design.combine(dual * signs)
        scaled = floats.scale(design.matrix, signs, weights, alpha)
        # Tall data is seldom separable, and a few of its rows are enough to show that.
        stride = design.count // (20 * design.dimension)
        if stride > 2:
            interior.separate(FloatRows(scaled.rows.matrix[::stride]))
        return scaled.solve()[0]
    except (interior.NoConvergence, InputError):
        return None


def regularised_fit(design: Design, signs: np.ndarray, costs: np.ndarray, loss: Loss) -> np.ndarray:
    """Minimise |theta|^2 / 2 + sum_i costs_i loss(margin_i) by Newton's method."""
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
    hessian = LinearOperator(
        (design.dimension, design.dimension),
        lambda vector: vector + design.combine(curvatures * design.times(vector)),
        dtype=float,
    )
    return cg(hessian, -gradient, rtol=0.01, maxiter=1000)[0]
