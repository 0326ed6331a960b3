"""The problem in float64, with its rows scaled to length 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from theory._directions import interior
from theory._directions.inputs import checked_alpha, checked_weights
from theory._directions.rows import FloatRows, Vector
from theory._directions.separation import explain
from theory._directions.shortcut import orthogonal_shortcut
from theory._errors import InputError

_SAMPLE_ROWS_A_COLUMN = 20


@dataclass(frozen=True)
class Scaled:
    """Rows of length 1. A row's length moves into its level, so the direction is unchanged."""

    rows: FloatRows
    lengths: Vector
    levels: Vector
    q: float

    def solve(self) -> tuple[Vector, Vector]:
        """The unnormalised direction and the coefficients of the scaled rows."""
        if self.rows.wide:
            coefficients = orthogonal_shortcut(self.rows.gram, self.levels, self.q)
            if coefficients is not None:
                return self.rows.combine(coefficients), coefficients
        try:
            with np.errstate(all="raise", under="ignore"):
                _refute_on_a_sample(self.rows)
                point = interior.solve(interior.Problem(self.rows, self.levels, self.q))
        except FloatingPointError:
            raise interior.NoConvergence from None
        return point.direction, point.coefficients

    def take(self, indices: np.ndarray) -> "Scaled":
        return Scaled(self.rows.take(indices), self.lengths[indices], self.levels[indices], self.q)


def _refute_on_a_sample(rows: FloatRows) -> None:
    """Tall data is seldom separable, and a few of its rows are often enough to show that."""
    stride = rows.count // (_SAMPLE_ROWS_A_COLUMN * rows.dimension)
    if stride <= 2:
        return
    try:
        interior.separate(FloatRows(rows.matrix[::stride]))
    except interior.NoSeparation as failure:
        coefficients = np.zeros(rows.count)
        coefficients[::stride] = failure.coefficients
        raise interior.NoSeparation(coefficients) from None
    except (interior.NoConvergence, FloatingPointError):
        return  # the whole may still be decided


def scale(features: np.ndarray, signs: Vector, weights: Vector, alpha: float) -> Scaled:
    # Dividing by the largest entry first keeps the squares from overflowing or vanishing.
    largest = np.maximum(features.max(axis=1), -features.min(axis=1))
    largest[largest == 0] = 1
    matrix = features / (largest * signs)[:, None]
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), 1)
    matrix /= lengths[:, None]
    lengths *= largest
    q = 1 / (1 + alpha)
    return Scaled(FloatRows(matrix), lengths, row_levels(weights, lengths, q), q)


def dual_coefficients(gram: ArrayLike, weights: ArrayLike | None, alpha: float) -> Vector:
    """The c >= 0 for which sum c_i z_i is the unit limit direction, from the matrix of z_i.z_j.

    `alpha=math.inf` is max-margin. The cost does not depend on the length of the z_i, but a Gram
    matrix squares the condition number: for margins below 1e-5, give `limit_direction` the rows.
    """
    matrix = np.asarray(gram, dtype=float)
    if matrix.ndim != 2 or not 0 < len(matrix) == matrix.shape[1] or not np.isfinite(matrix).all():
        raise InputError("the Gram matrix must be square and finite")
    q = 1 / (1 + checked_alpha(alpha))
    lengths = np.sqrt(matrix.diagonal())
    lengths[lengths == 0] = 1
    cosines = matrix / lengths
    cosines /= lengths[:, None]
    levels = row_levels(checked_weights(weights, len(matrix)), lengths, q)
    coefficients = orthogonal_shortcut(cosines, levels, q)
    if coefficients is not None:
        return coefficients / (lengths * np.sqrt(coefficients @ cosines @ coefficients))
    factor, order, rank, _ = lapack.dpstrf(cosines, lower=True)
    scaled = Scaled(FloatRows(np.tril(factor)[np.argsort(order), : rank or 1]), lengths, levels, q)
    try:
        direction, coefficients = scaled.solve()
    except interior.NoConvergence as failure:
        raise explain(failure, scaled.rows.matrix) from None
    return coefficients / (lengths * np.linalg.norm(direction))


def row_levels(weights: Vector, lengths: Vector, q: float) -> Vector:
    levels = (weights / weights.max()) ** q * (lengths.min() / lengths) ** (1 - q)
    return np.maximum(levels / (levels.max() or 1), 1e-150)
