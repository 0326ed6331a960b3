"""Class weights, including those that balance the class errors of the limit direction."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from theory._errors import InputError
from theory._estimator.design import Design

LAWS = ("law", "corrected_law")
_MAX_LOG_RATIO = 600  # wider weights would underflow


def class_weights(choice: Any, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """One for each row. The laws start from the balanced weights."""
    if choice is None:
        return np.ones(len(y))
    unique, classes = np.unique(y, return_inverse=True)
    if isinstance(choice, str) and choice in ("balanced", *LAWS):
        sizes = np.bincount(classes, counts)
        return (sizes.sum() / np.count_nonzero(sizes) / np.where(sizes > 0, sizes, 1))[classes]
    if not isinstance(choice, Mapping):
        raise InputError(
            'class_weight must be "law", "corrected_law", "balanced", None or a dict, '
            f"not {choice!r}"
        )
    labels = unique.tolist()
    # A fold may lack a class that the dict names; that is a mistake only if it also omits one.
    if (unknown := [key for key in choice if key not in labels]) and set(labels) - set(choice):
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {labels}")
    weights = [choice.get(label, 1) for label in labels]
    if not all(isinstance(weight, Real) and 0 <= float(weight) < math.inf for weight in weights):
        raise InputError(f"class weights must be finite and not negative: {dict(choice)}")
    return np.array(weights, dtype=float)[classes]


def law_weights(
    design: Design,
    signs: np.ndarray,
    counts: np.ndarray,
    balanced: np.ndarray,
    alpha: float,
    *,
    corrected: bool,
) -> np.ndarray:
    """Each row's weight, in the proportions of `balanced` within its side.

    In the Gaussian mixture the class errors balance when a side of n rows has the weight
    (1/n) (d/n + M)^(alpha + 1). Here d is a row's squared distance from its side's mean, and 2 M
    that between the two means. `corrected` estimates them; otherwise M = 0, as when d >> n M.
    """
    sides = [counts * (signs == sign) / counts[signs == sign].sum() for sign in (-1, 1)]
    # A repeated or heavy row is no new sample, so n is the effective number of distinct rows.
    noise = np.array([np.sum(np.bincount(design.distinct, shares) ** 2) for shares in sides])
    signal = 0.0
    if corrected:
        means, squares = list(map(design.combine, sides)), design.squared_lengths()
        spreads = [side @ squares - mean @ mean for side, mean in zip(sides, means, strict=True)]
        noise = noise * np.maximum(np.average(spreads, weights=1 / noise), 1e-300)
        # Sampling noise adds d/n from each side to the distance between the means.
        signal = max(np.sum((means[1] - means[0]) ** 2) - noise.sum(), 0) / 2
    log_ratio = math.log((noise[1] + signal) / (noise[0] + signal)) * (alpha + 1)
    factors = np.exp(signs * np.clip(log_ratio, -_MAX_LOG_RATIO, _MAX_LOG_RATIO) / 2)
    side = (signs > 0).astype(int)
    return factors * balanced / np.bincount(side, balanced)[side]
