"""Checks on the rows, labels, weights and alpha. Messages count rows from 0."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from theory._errors import InputError

MAX_ALPHA = 1e300  # its reciprocal is still a float


class Given(NamedTuple):
    """The problem with every digit that the caller passed."""

    features: np.ndarray
    signs: np.ndarray
    weights: np.ndarray

    def take(self, indices: np.ndarray) -> "Given":
        return Given(*(part[indices] for part in self))


def as_given(values: Any) -> np.ndarray:
    """An array that has lost no digit of what the caller passed."""
    if issparse(values):
        return values.toarray()
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def _finite(values: np.ndarray, name: str) -> np.ndarray:
    if values.dtype.kind not in "biufOUT":
        raise InputError(f"{name} must hold real numbers, not {values.dtype}")
    try:
        floats = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        floats = np.vectorize(_float_or_nan, otypes=[float])(values)
    if not np.isfinite(floats).all():
        place = tuple(np.argwhere(~np.isfinite(floats))[0])
        where = ", column ".join(map(str, place))
        shown = str(values[place])[:40].replace("nan", "NaN")
        raise InputError(f"{name} must be finite numbers, but row {where} (from 0) is {shown!r}")
    return floats


def _float_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def checked_features(features: np.ndarray) -> np.ndarray:
    if features.ndim != 2 or features.size == 0:
        raise InputError(
            f"X must have a row for each example, all of one length; its shape is {features.shape}"
        )
    return _finite(features, "the entries of X")


def _one_per_row(values: np.ndarray, count: int, name: str) -> np.ndarray:
    if values.shape not in ((count,), (count, 1)):
        raise InputError(f"there are {count} rows, but the {name} have shape {values.shape}")
    return values.ravel()


def checked_signs(labels: ArrayLike, count: int) -> tuple[np.ndarray, Any]:
    """+1 for the greater of the two labels and -1 for the other; and the greater label."""
    values = _one_per_row(as_given(labels), count, "labels")
    try:
        missing = np.flatnonzero(values != values)
        classes = np.unique(values).tolist()
    except TypeError:
        raise InputError("the labels must be all numbers or all names, with none missing") from None
    if missing.size:
        raise InputError(f"the label of row {missing[0]} (from 0) is NaN")
    check_two_classes(classes)
    if _float_or_nan(classes[0]) > _float_or_nan(classes[1]):  # as text, "+1" comes before "-1"
        classes.reverse()
    return np.where(values == classes[1], 1.0, -1.0), classes[1]


def check_two_classes(classes: list[Any]) -> None:
    if len(classes) == 1:
        raise InputError(f"there is a single class: every label is {classes[0]!r}; two are needed")
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:5])) + (", ..." if len(classes) > 5 else "")
        raise InputError(f"two classes are needed, but there are {len(classes)} labels: {shown}")


def checked_weights(weights: ArrayLike | None, count: int) -> np.ndarray:
    if weights is None:
        return np.ones(count)
    values = _finite(_one_per_row(as_given(weights), count, "weights"), "weights")
    if values.min() <= 0:
        row = int(np.argmax(values <= 0))
        raise InputError(
            f"weights must be positive, but that of row {row} (from 0) is {values[row]:g}; "
            "to ignore a row, leave it out"
        )
    return values


def checked_alpha(alpha: Any) -> float:
    value = _float_or_nan(alpha)
    spelt_infinite = value == math.inf and "inf" in str(alpha).lower()
    if not (spelt_infinite or 1 / MAX_ALPHA <= value <= MAX_ALPHA):
        raise InputError(
            f"alpha must be a positive number, from {1 / MAX_ALPHA:g} to {MAX_ALPHA:g}, or inf for "
            f"max-margin; it is {str(alpha)[:40]!r}"
        )
    return value
