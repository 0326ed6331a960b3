"""Look for a point at which many conditions hold at once, from several starts together.

Each condition has a margin, which is not negative where it holds. The first is the goal: the
failure of a claim. The steps are damped Gauss-Newton steps on the margins that fall short. The goal
is asked for a wide margin at first, and for less whenever progress stalls.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TOLERANCE = 1e-11  # by which a margin may fall short and still count as met

# Points with the axes (start, trial, unknown) give margins with the axes (start, trial, condition).
Margins = Callable[[Array], Array]

_GOAL_WEIGHT = 0.2
_FIRST_TARGET, _LEAST_TARGET = 0.1, 1e-4
_SHARES = np.array([1, 0.3, 0.06])[:, None]  # of a step, all tried at once
_STALL = 0.97
_DIFFERENCE = 1e-7
_PINNED = 1e9


class Box(NamedTuple):
    """The bounds of each unknown. One that is strict is approached, and never reached."""

    low: Array
    high: Array
    strict_low: Array
    strict_high: Array

    def narrowed(self, distance: float) -> "Box":
        """With each strict bound moved inwards, where the range is wide enough for that."""
        room = np.minimum(distance, (self.high - self.low) / 10)
        low, high = self.low + room * self.strict_low, self.high - room * self.strict_high
        return Box(low, high, self.strict_low & False, self.strict_high & False)


class Climb(NamedTuple):
    """For each start: where it ended, the goal's margin there, and the worst other shortfall."""

    points: Array
    gaps: Array
    shortfalls: Array

    @property
    def met(self) -> Array:
        return (self.gaps >= -TOLERANCE) & (self.shortfalls <= TOLERANCE)


def standing(points: Array, margins: Array) -> Climb:
    return Climb(points, margins[:, 0], -margins[:, 1:].min(axis=1, initial=0))


def climb(
    margins: Margins,
    starts: Array,
    box: Box,
    deadline: float,
    *,
    steps: int = 30,
    moving: Array | None = None,
    in_order: bool = False,
) -> Climb:
    """Stops once a start succeeds or, `in_order`, once the first start that still may does so.

    Only the unknowns that are listed as `moving` change. Call it with NumPy's warnings off.
    """
    points, count = starts.copy(), len(starts)
    moving = np.arange(starts.shape[1]) if moving is None else moving
    bounds, every = Box(*(side[moving] for side in box)), np.arange(count)
    current = margins(points[:, None])[:, 0]
    target = np.full(count, _LEAST_TARGET if in_order else _FIRST_TARGET)
    damping, stalls = np.full(count, 1e-3), np.zeros(count)
    for _ in range(steps if len(moving) else 0):
        met = standing(points, current).met
        alive = met | (stalls < 3)
        is_done = met[alive.argmax()] if in_order else met.any()
        if is_done or not alive.any() or time.monotonic() > deadline:
            break
        here = points[:, moving]
        low, high, scale = _surroundings(here, bounds)
        nudge = np.where(here + _DIFFERENCE * scale > high, -_DIFFERENCE, _DIFFERENCE)
        trials = np.repeat(points[:, None], len(moving), axis=1)
        trials[:, np.arange(len(moving)), moving] += nudge * scale
        slopes = (margins(trials) - current[:, None]) / nudge[..., None]
        slopes[np.abs(slopes) > 1e5] = 0  # a jump
        slopes[..., 0] *= _GOAL_WEIGHT
        residuals = _residuals(current[:, None], target)[:, 0]
        step = _step(slopes, residuals, damping, (low - here) / scale, (high - here) / scale)
        trials = np.repeat(points[:, None], len(_SHARES), axis=1)
        moved = here[:, None] + _SHARES * (step * scale)[:, None]
        trials[..., moving] = np.clip(moved, low[:, None], high[:, None])
        tried = margins(trials)
        before, merits = _merit(residuals), _merit(_residuals(tried, target))
        best, after = merits.argmin(axis=1), merits.min(axis=1)
        gains = (after < before) & ~met
        points[gains], current[gains] = trials[every, best][gains], tried[every, best][gains]
        damping *= np.where(gains, np.array([0.1, 2, 10])[best], 100)
        damping = np.clip(damping, 1e-12, 1e3)
        gap, is_stalled = current[:, 0], after > _STALL * before
        # Asking for less helps only where the goal is all but met.
        eases = (after > 0.7 * before) & (gap > 0) | is_stalled & (gap > -3 * target)
        eases &= target > 0
        lower = np.where(gap > 0, np.minimum(gap / 2, target / 3), target / 10)
        target = np.where(eases, np.where(lower < _LEAST_TARGET / 100, 0, lower), target)
        stalls = np.where(eases | ~is_stalled, 0, stalls + 1)
    return standing(points, current)


def _surroundings(here: Array, box: Box) -> tuple[Array, Array, Array]:
    """How far one step may go, and the unit in which it is measured."""
    below = np.where(box.strict_low, here - box.low, np.inf)
    above = np.where(box.strict_high, box.high - here, np.inf)
    scale = np.minimum(np.abs(here) + 0.3, 2 * np.minimum(below, above) + 1e-12)
    return np.fmax(box.low, here - 0.9 * below), np.fmin(box.high, here + 0.9 * above), scale


def _residuals(margins: Array, target: Array) -> Array:
    residuals = margins.copy()
    residuals[..., 0] = _GOAL_WEIGHT * (margins[..., 0] - target[:, None])
    return residuals


def _merit(residuals: Array) -> Array:
    return np.square(np.minimum(residuals, 0)).sum(axis=-1)


def _step(slopes: Array, residuals: Array, damping: Array, low: Array, high: Array) -> Array:
    """Least squares on the linear model. What one trial would break is held in the next."""
    short, step = residuals < 0, np.zeros_like(low)
    pinned, diagonal = np.zeros(low.shape, dtype=bool), np.arange(low.shape[1])
    for _ in range(4):
        active = slopes * short[:, None]
        matrix = active @ active.transpose(0, 2, 1)
        size = matrix[:, diagonal, diagonal].max(axis=1, keepdims=True)
        matrix[:, diagonal, diagonal] += damping[:, None] * (1e-2 + size * 1e-2) + _PINNED * pinned
        pull = _PINNED * pinned * np.clip(step, low, high) - (active @ residuals[..., None])[..., 0]
        step = np.linalg.solve(matrix, pull[..., None])[..., 0]
        outside = ((step < low) | (step > high)) & ~pinned
        broken = (residuals + (np.clip(step, low, high)[:, None] @ slopes)[:, 0] < 0) & ~short
        if not (outside.any() or broken.any()):
            break
        pinned, short = pinned | outside, short | broken
    return np.nan_to_num(step) / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / 4)
