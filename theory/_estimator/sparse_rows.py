"""Sparse rows for the interior-point method. No n x n or d x d matrix is formed."""

import numpy as np

from theory._directions.interior import NoConvergence
from theory._directions.rows import NewtonSolver, Vector
from theory._estimator.conjugate import conjugate_gradients
from theory._estimator.design import Design


class SparseRows:
    """The signed rows at length 1. Solving raises NoConvergence once `passes_left` are spent."""

    precision = 30
    epsilon = 2.0**-precision

    def __init__(self, design: Design, signs: Vector, passes: int) -> None:
        self.count, self.passes_left = design.count, passes
        self.lengths = np.sqrt(np.maximum(design.squared_lengths(), 1e-300))
        self._design, self._scales = design, signs / self.lengths

    def margins(self, direction: Vector) -> Vector:
        self.passes_left -= 1
        if self.passes_left < 0:
            raise NoConvergence
        return self._design.times(direction) * self._scales

    def combine(self, coefficients: Vector) -> Vector:
        return self._design.combine(coefficients * self._scales)

    def rounding(self, direction: Vector) -> Vector:
        return np.full(self.count, 2.0**-44 * np.linalg.norm(direction))

    def rounded(self, values: Vector) -> Vector:
        return np.asarray(values, dtype=float)

    def newton_solver(self, diagonal: Vector) -> NewtonSolver:
        """Conjugate gradients on Z Z' + D, preconditioned as if only the intercept linked rows."""
        intercept = self._scales * self._design.constant
        inverse = 1 / (diagonal + np.maximum(1 - intercept**2, self.epsilon))
        shared = inverse * intercept / np.sqrt(1 + inverse @ intercept**2)

        def solve(a: Vector, b: Vector) -> tuple[Vector, Vector]:
            dc = conjugate_gradients(
                lambda v: self.margins(self.combine(v)) + diagonal * v,
                b - self.margins(a),
                lambda v: inverse * v - shared * (shared @ v),
                accuracy=0.05,
            )
            return a + self.combine(dc), dc

        return solve
