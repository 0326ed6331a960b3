"""The signed rows z_i = y_i x_i in float64, and the linear systems that Newton's method needs."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.linalg import blas, lapack

Vector = np.ndarray  # of float64, or of arb objects when float64 is not enough
NewtonSolver = Callable[[Vector, Vector], tuple[Vector, Vector]]

# A Cholesky pivot this far below its diagonal entry has lost most of its digits.
_LEAST_PIVOT = 1e-11
_BLOCK_ENTRIES = 1 << 16  # a block of rows stays in the cache between its two uses
_TALL_RATIO = 1000  # rows a column, from which the cost of a row outweighs that of its entries


class SolvableRows(Protocol):
    """A matrix Z, with rows of length about 1, in some arithmetic."""

    @property
    def count(self) -> int:
        """The number of rows."""

    @property
    def precision(self) -> int:
        """The bits that a solution should have right."""

    @property
    def epsilon(self) -> Any:
        """2^-precision."""

    def margins(self, direction: Vector) -> Vector:
        """Z t."""

    def combine(self, coefficients: Vector) -> Vector:
        """Z' c."""

    def rounding(self, direction: Vector) -> Vector:
        """How far rounding can move each margin of t."""

    def newton_solver(self, diagonal: Vector) -> NewtonSolver:
        """Maps (a, b) to the (dt, dc) with dt - Z' dc = a and Z dt + diagonal dc = b."""

    def rounded(self, values: Vector) -> Vector:
        """The values as plain numbers of this arithmetic."""


class Rows(SolvableRows, Protocol):
    def take(self, indices: np.ndarray) -> "Rows":
        """The rows at these increasing indices."""


def solver_from_inverse(
    rows: Rows, diagonal: Vector, inverse: Callable[[Vector], Vector], *, wide: bool
) -> NewtonSolver:
    """`inverse` applies that of Z Z' + D if the rows are wide, and else that of I + Z' Z / D."""

    def solve(a: Vector, b: Vector) -> tuple[Vector, Vector]:
        if wide:
            dc = inverse(b - rows.margins(a))
            return a + rows.combine(dc), dc
        dt = inverse(a + rows.combine(b / diagonal))
        return dt, (b - rows.margins(dt)) / diagonal

    return solve


class FloatRows:
    """Only the smaller of the n x n and the d x d matrices is ever formed."""

    precision = 52
    epsilon = 2.0**-precision

    def __init__(self, matrix: np.ndarray) -> None:
        self.count, self.dimension = matrix.shape
        self.wide = self.count <= self.dimension
        self.tall = self.count >= _TALL_RATIO * self.dimension
        self.matrix = np.asarray(matrix, order="F" if self.tall else "C")

    @cached_property
    def gram(self) -> np.ndarray:
        return self.matrix @ self.matrix.T

    @cached_property
    def _magnitudes(self) -> np.ndarray:
        return np.abs(self.matrix)

    def margins(self, direction: Vector) -> Vector:
        return self.matrix @ direction

    def combine(self, coefficients: Vector) -> Vector:
        return coefficients @ self.matrix

    def rounding(self, direction: Vector) -> Vector:
        return self.epsilon * (self._magnitudes @ np.abs(direction))

    def rounded(self, values: Vector) -> Vector:
        return np.asarray(values, dtype=float)

    def take(self, indices: np.ndarray) -> "FloatRows":
        return FloatRows(self.matrix[indices])

    def newton_solver(self, diagonal: Vector) -> NewtonSolver:
        upper = self._cholesky_factor(diagonal)
        well_conditioned = upper is not None
        if not well_conditioned:
            upper = self._qr_factor(diagonal)
        solve = solver_from_inverse(
            self, diagonal, lambda right: lapack.dpotrs(upper, right)[0], wide=self.wide
        )

        def solve_and_correct(a: Vector, b: Vector) -> tuple[Vector, Vector]:
            dt, dc = solve(a, b)
            for _ in range(2):
                more = solve(a - dt + self.combine(dc), b - self.margins(dt) - diagonal * dc)
                dt, dc = dt + more[0], dc + more[1]
            return dt, dc

        return solve if well_conditioned else solve_and_correct

    def _scaled_blocks(self, diagonal: Vector) -> Iterator[np.ndarray]:
        size = max(4 * self.dimension, _BLOCK_ENTRIES // self.dimension)
        scales = 1 / np.sqrt(diagonal)
        for start in range(0, self.count, size):
            yield self.matrix[start : start + size] * scales[start : start + size, None]

    def _cholesky_factor(self, diagonal: Vector) -> np.ndarray | None:
        if self.wide:
            system = self.gram.copy().T  # symmetric, and now in the order that LAPACK works in
            system[np.diag_indices(self.count)] += diagonal
        else:
            system = np.eye(self.dimension, order="F")
            for block in self._scaled_blocks(diagonal):
                system = blas.dsyrk(1.0, block.T, beta=1.0, c=system, overwrite_c=True)
        least = _LEAST_PIVOT * system.diagonal()
        upper, failed = lapack.dpotrf(system, overwrite_a=True, clean=False)
        return None if failed or (upper.diagonal() ** 2 < least).any() else upper

    def _qr_factor(self, diagonal: Vector) -> np.ndarray:
        """The same triangle without squaring the condition number, at several times the cost."""
        upper = np.diag(np.sqrt(diagonal)) if self.wide else np.eye(self.dimension)
        for block in [self.matrix.T] if self.wide else self._scaled_blocks(diagonal):
            upper = lapack.dtpqrt(0, min(16, len(upper)), upper, block)[0]
        return upper
