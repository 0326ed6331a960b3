"""How far from separable some data is, once the boundary may leave the origin."""

import warnings

import numpy as np

from theory._directions import floats, interior
from theory._directions.rows import Vector

_SAMPLE_ROWS_A_COLUMN = 20


def rows_in_the_way(features: np.ndarray, signs: Vector) -> np.ndarray:
    """Rows without which the data is separable with an intercept; none only if it is so already.

    They are those that a logistic regression misclassifies.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import maxabs_scale, scale

    with warnings.catch_warnings(action="ignore"):  # any boundary serves, converged or not
        standard = scale(maxabs_scale(features), copy=False)
        model = LogisticRegression(C=1e4, tol=1e-8, max_iter=50).fit(standard, signs)
    margins = signs * model.decision_function(standard)
    # The hardest rows alone are seldom separable, and are much quicker to try.
    hardest = np.argsort(margins)[
        : (margins <= 0).sum() + _SAMPLE_ROWS_A_COLUMN * features.shape[1]
    ]
    if _separable(standard[hardest], signs[hardest]) and _separable(standard, signs):
        return hardest[:0]
    return np.flatnonzero(margins <= 0)


def _separable(features: np.ndarray, signs: Vector) -> bool:
    ones = np.ones(len(signs))
    try:
        with np.errstate(all="ignore"):
            interior.separate(floats.scale(np.column_stack([features, ones]), signs, ones, 1).rows)
    except interior.NoConvergence:
        return False
    return True
