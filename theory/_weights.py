"""Importance weights from group sizes."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory._errors import InputError


def importance_weights(groups: ArrayLike, *, exponent: float = 1) -> NDArray[np.float64]:
    """One weight an example, proportional to (1 / size of its group)**exponent, with mean 1.

    `groups` holds each training example's class or group, as any labels; with two dimensions, each
    distinct row is a group. Pass the whole training set: normalising batch by batch would cancel
    the weights. Exponent 1 is unbiased for a balanced test set, and alpha + 2 balances the class
    errors of a linear model under a tail z**-alpha.
    """
    labels = np.asarray(groups)
    if labels.ndim not in (1, 2) or labels.size == 0:
        raise InputError(f"groups must hold one label an example, not shape {labels.shape}.")
    if not math.isfinite(exponent):
        raise InputError(f"exponent must be a finite number, not {exponent}.")
    import pandas as pd  # slow to import, and only needed here

    table = pd.DataFrame(labels)
    if (missing := np.flatnonzero(table.isna().any(axis=1))).size:
        raise InputError(f"The group of example {missing[0]} is missing.")
    group = table.groupby(list(table.columns), sort=False).ngroup().to_numpy()
    log_weights = -exponent * np.log(np.bincount(group)[group])
    weights: NDArray[np.float64] = np.exp(log_weights - log_weights.max())
    return weights / weights.mean()
