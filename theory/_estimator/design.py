"""The training rows as the solvers see them: centred, scaled, with a column for the intercept."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils.extmath import row_norms

from theory._estimator.stopwatch import Stopwatch

# Sparse input within both is solved as dense input is, in a fraction of a second.
MAX_DENSE_ENTRIES = 1_000_000
MAX_DENSE_WORK = 50_000_000  # n d min(n, d), for all the fitted sides


class Design:
    """Row i is (x_i - centre) / unit, followed by `constant`. Sparse data stays sparse.

    `unit` makes the features' mean variance 1, and `constant` is ten times a typical row's length.
    So the fit does not depend on the data's origin or overall scale, and the intercept is nearly
    free. Means are taken with `shares`, which add up to 1. Of a sparse matrix only the `columns`
    that have an entry are kept.
    """

    def __init__(self, X: Any, shares: np.ndarray, *, intercept: bool, sides: int) -> None:
        self.stopwatch = Stopwatch(sides, warn=issparse(X))
        self.count, self._features = X.shape
        self.columns = np.arange(self._features)
        if issparse(X):
            X, self.columns = _used_columns(X)
            entries = self.count * len(self.columns)
            if entries <= MAX_DENSE_ENTRIES and entries * min(X.shape) * sides <= MAX_DENSE_WORK:
                X = X.toarray()
        self.is_sparse = issparse(X)
        largest = max(X.max(), -X.min()) or 1.0  # squares of the raw values could overflow
        X = X / largest
        centre = shares @ X if intercept else np.zeros(X.shape[1])
        if self.is_sparse:
            offset = _centre_full_columns(X, centre)
        else:
            X, offset = np.subtract(X, centre, out=X), np.zeros(X.shape[1])
        spread = shares @ row_norms(X, squared=True) - offset @ offset
        unit = np.sqrt(spread / self._features) if spread > 1e-30 else 1.0
        X /= unit
        self.values, self.offset = X, offset / unit  # a centred row is its values less the offset
        self._transposed = X.T
        self._centre, self._unit = centre * largest, unit * largest
        self.constant = 10 * np.sqrt(self._features) if intercept else 0.0
        self.dimension = X.shape[1] + 1

    def times(self, theta: np.ndarray) -> np.ndarray:
        self.stopwatch.count_pass()
        return self.values @ theta[:-1] + (self.constant * theta[-1] - self.offset @ theta[:-1])

    def combine(self, coefficients: np.ndarray) -> np.ndarray:
        total = coefficients.sum()
        features = self._transposed @ coefficients - total * self.offset
        return np.append(features, total * self.constant)

    def squared_lengths(self) -> np.ndarray:
        shift = self.offset @ self.offset + self.constant**2
        return row_norms(self.values, squared=True) - 2 * (self.values @ self.offset) + shift

    def column_squares(self, weights: np.ndarray) -> np.ndarray:
        """Each column's weighted sum of squares."""
        total = weights.sum()
        if self.is_sparse:
            sums = self._transposed @ weights
            features = self._squares @ weights + self.offset * (total * self.offset - 2 * sums)
        else:
            features = np.einsum("i,ij,ij->j", weights, self.values, self.values)
        return np.append(np.maximum(features, 0), total * self.constant**2)

    @cached_property
    def _squares(self) -> Any:
        return self._transposed.power(2)

    @cached_property
    def distinct(self) -> np.ndarray:
        """A number for each row, from 0, that equal rows share."""
        if self.is_sparse:
            keys = self.values @ np.random.default_rng(0).random(self.dimension - 1)
        else:
            keys = [hash(row.tobytes()) for row in self.values]
        return np.unique(keys, return_inverse=True)[1]

    @cached_property
    def matrix(self) -> np.ndarray:
        """For dense data only."""
        return np.column_stack([self.values, np.full(self.count, self.constant)])

    def original(self, theta: np.ndarray) -> tuple[np.ndarray, float]:
        """The coefficients and intercept that give the same scores on the caller's features."""
        coefficients = np.zeros(self._features)
        coefficients[self.columns] = used = theta[:-1] / self._unit
        return coefficients, self.constant * theta[-1] - self._centre @ used


def _used_columns(X: Any) -> tuple[csr_array, np.ndarray]:
    """A sorted copy without its empty columns, which after hashing are nearly all; and the rest."""
    used = np.zeros(X.shape[1], dtype=bool)
    used[X.indices] = used[0] = True
    numbers = np.cumsum(used, dtype=X.indices.dtype) - 1
    parts = X.data.copy(), numbers[X.indices], X.indptr.copy()
    kept = csr_array(parts, shape=(X.shape[0], int(used.sum())))
    kept.sum_duplicates()
    return kept, np.flatnonzero(used)


def _centre_full_columns(X: csr_array, centre: np.ndarray) -> np.ndarray:
    """Centre in place the columns with no zero, and return the centre of the others.

    Subtracting a mean only after each product would lose the digits of a column such as a date.
    """
    full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
    if full.any():
        X.data -= (centre * full)[X.indices]
    return centre * ~full
