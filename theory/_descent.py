"""Gradient descent and SGD on a linear model, with recorded trajectories.

The objective is L(theta) = sum_i w_i loss(z_i . theta), where the signed row z_i is y_i x_i. The
weights default to 1/n. Leading axes of `weights` and `start` are independent runs, done together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory._errors import InputError
from theory._losses import as_loss

Array = NDArray[np.float64]

MAX_STEPS = 10**8
MAX_RECORDED_NUMBERS = 10**8


class MarginLoss(Protocol):
    """What descent needs of a loss; a name or a formula is turned into one."""

    def __call__(self, z: Array, /) -> Array: ...

    def derivative(self, z: Array, /) -> Array: ...


@dataclass(frozen=True)
class Trajectory:
    """The recorded part of a run. The first axis of every array follows `times`."""

    times: Array  # steps taken, so time 0 is the start
    iterates: Array
    risks: Array  # the objective at each iterate
    averages: Array | None = None  # SGD only: the mean of all iterates up to and including each

    @property
    def directions(self) -> Array:
        """The iterates at unit length; an iterate at the origin stays zero."""
        norms = np.linalg.norm(self.iterates, axis=-1, keepdims=True)
        return self.iterates / np.where(norms > 0, norms, 1)


@dataclass(frozen=True)
class Objective:
    """A checked problem: the loss, the signed rows, their weights and the first iterate."""

    loss: MarginLoss
    rows: Array
    weights: Array
    start: Array

    @classmethod
    def of(
        cls,
        loss: MarginLoss | str,
        rows: ArrayLike,
        weights: ArrayLike | None,
        start: ArrayLike | None,
    ) -> "Objective":
        rows = _finite("rows", rows)
        if rows.ndim != 2 or rows.size == 0:
            raise InputError(f"rows must be a non-empty n x d matrix, not of shape {rows.shape}")
        n, d = rows.shape
        weights = np.full(n, 1 / n) if weights is None else _finite("weights", weights)
        start = np.zeros(d) if start is None else _finite("start", start)
        if weights.shape[-1:] != (n,) or (weights < 0).any():
            raise InputError(f"weights must be {n} nonnegative numbers, one for each row")
        if start.shape[-1:] != (d,):
            raise InputError(f"start must have {d} coordinates, as the rows do")
        try:
            runs = np.broadcast_shapes(weights.shape[:-1], start.shape[:-1])
        except ValueError:
            raise InputError("weights and start describe different numbers of runs") from None
        return cls(
            as_loss(loss) if isinstance(loss, str) else loss,
            rows,
            weights,
            np.broadcast_to(start, (*runs, d)),
        )

    def gradient(self, theta: Array) -> Array:
        return (self.weights * self.loss.derivative(theta @ self.rows.T)) @ self.rows

    def trajectory(
        self, times: Array, iterates: Array, averages: Array | None = None
    ) -> Trajectory:
        risks = [(self.weights * self.loss(theta @ self.rows.T)).sum(axis=-1) for theta in iterates]
        return Trajectory(times.astype(float), iterates, np.array(risks), averages)


def gradient_descent(
    loss: MarginLoss | str,
    rows: ArrayLike,
    *,
    step: float,
    steps: int,
    weights: ArrayLike | None = None,
    start: ArrayLike | None = None,
    record: Sequence[int] | None = None,
) -> Trajectory:
    """Take `steps` steps theta <- theta - step * grad L(theta), from `start` or the origin.

    `loss` is a name or a formula in z, and `rows` holds y_i x_i. `record` lists the times to keep;
    by default every iterate is kept.
    """
    objective = Objective.of(loss, rows, weights, start)
    times, iterates, _ = _iterate(objective.gradient, objective.start, step, steps, record)
    return objective.trajectory(times, iterates)


def stochastic_gradient_descent(
    loss: MarginLoss | str,
    rows: ArrayLike,
    *,
    step: float,
    steps: int,
    weights: ArrayLike | None = None,
    start: ArrayLike | None = None,
    record: Sequence[int] | None = None,
    seed: int = 0,
) -> Trajectory:
    """As `gradient_descent`, but each step follows one row drawn uniformly with replacement.

    The row's gradient is scaled by n w_i, so its mean is the full gradient. For many independent
    runs, give `start` the shape (runs, d).
    """
    objective = Objective.of(loss, rows, weights, start)
    n, runs = len(objective.rows), objective.start.shape[:-1]
    scales = np.broadcast_to(n * objective.weights, (*runs, n))
    generator = np.random.default_rng(seed)

    def sampled_gradient(theta: Array) -> Array:
        picks = generator.integers(n, size=(*runs, 1))
        picked = objective.rows[picks[..., 0]]
        slopes = objective.loss.derivative((picked * theta).sum(axis=-1, keepdims=True))
        return np.take_along_axis(scales, picks, axis=-1) * slopes * picked

    return objective.trajectory(*_iterate(sampled_gradient, objective.start, step, steps, record))


def _iterate(
    gradient: Callable[[Array], Array],
    theta: Array,
    step: float,
    steps: int,
    record: Sequence[int] | None,
) -> tuple[Array, Array, Array]:
    """The recorded times, and the iterate and the running mean of the iterates at each."""
    if not 0 < step < np.inf:
        raise InputError(f"step must be a positive number, not {step}")
    if not 0 <= steps <= MAX_STEPS or steps != int(steps):
        raise InputError(
            f"steps must be a whole number from 0 to {MAX_STEPS:,}, not {steps}; "
            "long_descent reaches later times"
        )
    if (steps + 1 if record is None else len(record)) * theta.size > MAX_RECORDED_NUMBERS:
        raise InputError(
            f"the trajectory would hold over {MAX_RECORDED_NUMBERS:,} numbers; "
            "list fewer times in record"
        )
    times = np.arange(steps + 1.0) if record is None else np.unique(_finite("record", record))
    if times.size == 0 or times[0] < 0 or times[-1] > steps or (times % 1).any():
        raise InputError(f"record must list whole numbers from 0 to {steps}")

    iterates = np.empty((len(times), *theta.shape))
    averages = np.empty_like(iterates)
    total, taken = theta.copy(), 0
    with np.errstate(over="ignore", invalid="ignore"):
        for slot, time in enumerate(times):
            while taken < time:
                theta = theta - step * gradient(theta)
                total += theta
                taken += 1
            if not np.isfinite(theta).all():
                raise InputError(
                    f"the iterates are no longer finite after {taken} steps: the step {step:g} is "
                    "too large, or a margin left the loss's domain"
                )
            iterates[slot], averages[slot] = theta, total / (taken + 1)
    return times, iterates, averages


def _finite(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds NaN or infinity")
    return array
