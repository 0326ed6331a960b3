"""A warning for features that tell the classes apart, but in units too small to be heard."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from theory._estimator.design import Design

_SMALL = 0.5  # in the design's unit. A 0/1 column beside standardised ones has a size near 1
_LEAST_GAP = 0.3  # between a class's mean and the rest's, in the feature's standard deviations
_MOST_NAMED = 5


def warn_of_drowned_features(
    design: Design,
    shares: np.ndarray,
    sides: list[np.ndarray],
    names: Sequence[str] | None,
    *,
    heard_from: float,
) -> None:
    """The fit penalises all coefficients alike, so it all but ignores such features.

    Those with a variance of `heard_from` or more, in the design's unit, are left alone.
    """
    squares = design.column_squares(shares)[:-1]
    candidates = np.flatnonzero((squares < min(_SMALL**2, heard_from)) & (squares > 0))
    values, offset = design.values[:, candidates], design.offset[candidates]
    small = _sizes(values, offset, squares[candidates], shares) < _SMALL
    if not small.any():
        return
    candidates, values = candidates[small], values[:, small]
    telling = _telling(values, shares, sides)
    if not telling.any():
        return
    drowned = design.columns[candidates[telling]]
    loudest = design.columns[squares.argmax()]

    def name(column: int) -> str:
        return str(column) if names is None else repr(names[column])

    listed = ", ".join(map(name, drowned[:_MOST_NAMED]))
    if len(drowned) > _MOST_NAMED:
        listed += f" and {len(drowned) - _MOST_NAMED} more"
    ratio = np.sqrt(squares.max() / squares[candidates[telling]].max())
    warnings.warn(
        "The features are on very different scales, so the fit nearly ignores some that tell the "
        f"classes apart: column {name(loudest)} varies at least {ratio:,.0f} times as much as "
        f"column{'s' if len(drowned) > 1 else ''} {listed}. Scale the features first: "
        "make_pipeline(StandardScaler(), PolyTailClassifier()), or MaxAbsScaler for sparse data.",
        UserWarning,
        stacklevel=3,
    )


def _sizes(
    values: np.ndarray | csr_array, offset: np.ndarray, squares: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The step of a two-valued column, however rare a value is; 2.5 deviations of a normal one."""
    if isinstance(values, np.ndarray):
        return 2 * squares / (shares @ np.abs(values))
    beyond_zero, centres = values.copy(), offset[values.indices]
    beyond_zero.data = np.abs(values.data - centres) - np.abs(centres)
    return 2 * squares / (shares @ beyond_zero + np.abs(offset))


def _telling(
    values: np.ndarray | csr_array, shares: np.ndarray, sides: list[np.ndarray]
) -> np.ndarray:
    """Which columns differ between some class and the rest, by much, and by more than chance."""
    squares = shares @ values**2
    # The floor keeps the rounding error of a constant column from counting as a difference.
    deviations = np.sqrt(np.maximum(squares - (shares @ values) ** 2, 1e-12 * squares))
    chance = 1 + np.sqrt(2 * np.log(10 * values.shape[1] * len(sides)))
    telling = np.zeros(values.shape[1], dtype=bool)
    for signs in sides:
        contrast = signs * shares / np.where(signs > 0, shares @ (signs > 0), shares @ (signs < 0))
        least = max(_LEAST_GAP, chance * np.linalg.norm(contrast))
        telling |= np.abs(contrast @ values) > least * deviations
    return telling
