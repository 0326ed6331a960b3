"""Gradient descent at times far beyond what can be stepped through.

Late in training a step barely changes the gradient, so descent follows the gradient flow
d theta/dt = -step grad L(theta). In log time that flow is smooth, and each further factor of ten
in t costs about the same.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from theory._descent import Array, MarginLoss, Objective, Trajectory, gradient_descent
from theory._errors import InputError

LATEST_TIME = 1e100


def long_descent(
    loss: MarginLoss | str,
    rows: ArrayLike,
    *,
    step: float,
    times: ArrayLike,
    weights: ArrayLike | None = None,
    start: ArrayLike | None = None,
    exact_steps: int = 10_000,
    tolerance: float = 1e-9,
) -> Trajectory:
    """The iterates of `gradient_descent` after each of `times` steps, up to 1e100.

    The first `exact_steps` steps are really taken, and the gradient flow continues from there, to
    the relative `tolerance`. Times are rounded to whole steps, sorted, and freed of repeats.
    """
    objective = Objective.of(loss, rows, weights, start)
    wanted = np.unique(np.round(np.asarray(times, dtype=float)))
    if wanted.size == 0 or not 0 <= wanted[0] <= wanted[-1] <= LATEST_TIME:
        raise InputError(f"times must list numbers of steps from 0 to {LATEST_TIME:g}")
    if not 1e-13 <= tolerance < 1:
        raise InputError(f"tolerance must be from 1e-13 to below 1, not {tolerance}")
    handover = int(min(exact_steps, wanted[-1]))
    early, late = wanted[wanted <= handover], wanted[wanted > handover]
    stepped = gradient_descent(
        objective.loss,
        objective.rows,
        step=step,
        steps=handover,
        weights=objective.weights,
        start=objective.start,
        record=[*early, handover],
    ).iterates
    iterates = stepped[: len(early)]
    if late.size:
        flowed = _flow(objective, stepped[-1], step, handover, late, tolerance)
        iterates = np.concatenate([iterates, flowed])
    return objective.trajectory(wanted, iterates)


def _flow(
    objective: Objective, theta: Array, step: float, first: int, times: Array, tolerance: float
) -> Array:
    """Integrate from `theta` at time `first`, on the clock log(1 + t)."""
    # Only the part of theta in the span of the rows moves, so wide data costs no more than square.
    basis, triangle = np.linalg.qr(objective.rows.T)
    initial = theta @ basis
    in_span = Objective(objective.loss, triangle.T, objective.weights, initial)

    def velocity(clock: float, state: Array) -> Array:
        return -step * np.exp(clock) * in_span.gradient(state.reshape(initial.shape)).ravel()

    # Runs do not interact, so the Jacobian that a stiff problem needs is banded.
    band = initial.shape[-1] - 1 if initial.ndim > 1 else None
    clocks, slots = np.unique(np.log1p(times), return_inverse=True)
    with np.errstate(over="ignore", invalid="ignore"):
        solution = solve_ivp(
            velocity,
            (np.log1p(first), clocks[-1]),
            initial.ravel(),
            method="LSODA",
            t_eval=clocks,
            rtol=tolerance,
            atol=tolerance / (np.abs(triangle).max() or 1),  # in units of margin
            lband=band,
            uband=band,
        )
    if not solution.success or not np.isfinite(solution.y).all():
        raise InputError(
            f"the gradient flow could not be followed to time {times[-1]:g}; it needs a loss that "
            "is smooth and bounded below"
        )
    return theta + (solution.y.T[slots].reshape(-1, *initial.shape) - initial) @ basis.T
