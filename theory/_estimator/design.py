"""The training rows as the solvers see them: centred, scaled, with a column for the intercept."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

MAX_DENSE_ENTRIES = 30_000_000  # sparse input up to this size is solved as dense input is


class Design:
    """Row i is (x_i - centre) / unit, followed by `constant`. Large sparse data stays sparse.

    `unit` makes the features' mean variance 1, and `constant` is ten times a typical row's length.
    So the fit does not depend on the data's origin or overall scale, and the intercept is nearly
    free. Means are taken with `shares`, which add up to 1.
    """

    def __init__(self, X: Any, shares: np.ndarray, *, intercept: bool) -> None:
        self.count, features = X.shape
        if issparse(X) and self.count * features <= MAX_DENSE_ENTRIES:
            X = X.toarray()
        largest = max(X.max(), -X.min()) or 1.0  # squares of the raw values could overflow
        X = X / largest
        centre = shares @ X if intercept else np.zeros(features)
        self.is_sparse = issparse(X)
        self._offset = centre if self.is_sparse else np.zeros(features)
        if not self.is_sparse:
            X -= centre
        spread = shares @ row_norms(X, squared=True) - self._offset @ self._offset
        unit = np.sqrt(spread / features) if spread > 1e-30 else 1.0
        X /= unit
        self._X, self._offset = X, self._offset / unit
        self._centre, self._unit = centre * largest, unit * largest
        self._constant = 10 * np.sqrt(features) if intercept else 0.0
        self.dimension = features + 1

    def times(self, theta: np.ndarray) -> np.ndarray:
        return self._X @ theta[:-1] + (self._constant * theta[-1] - self._offset @ theta[:-1])

    def combine(self, coefficients: np.ndarray) -> np.ndarray:
        total = coefficients.sum()
        return np.append(coefficients @ self._X - total * self._offset, total * self._constant)

    def squared_lengths(self) -> np.ndarray:
        shift = self._offset @ self._offset + self._constant**2
        return row_norms(self._X, squared=True) - 2 * (self._X @ self._offset) + shift

    @cached_property
    def distinct(self) -> np.ndarray:
        """A number for each row, from 0, that equal rows share."""
        if self.is_sparse:
            keys = self._X.sorted_indices() @ np.random.default_rng(0).random(self.dimension - 1)
        else:
            keys = [hash(row.tobytes()) for row in self._X]
        return np.unique(keys, return_inverse=True)[1]

    @cached_property
    def matrix(self) -> np.ndarray:
        """For dense data only."""
        return np.column_stack([self._X, np.full(self.count, self._constant)])

    @cached_property
    def gram(self) -> np.ndarray:
        along = self._X @ self._offset
        gram = safe_sparse_dot(self._X, self._X.T, dense_output=True)
        return gram - along - along[:, None] + (self._offset @ self._offset + self._constant**2)

    def original(self, theta: np.ndarray) -> tuple[np.ndarray, float]:
        """The coefficients and intercept that give the same scores on the caller's features."""
        coefficients = theta[:-1] / self._unit
        return coefficients, self._constant * theta[-1] - self._centre @ coefficients
