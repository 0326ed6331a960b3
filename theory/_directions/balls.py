"""The problem with its exact inputs, in Arb's ball arithmetic at the current precision."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpz

from theory._directions.decimals import common_places
from theory._directions.integers import IntegerMatrix, integer_rows
from theory._directions.interior import NoConvergence
from theory._directions.rows import NewtonSolver, Vector, solver_from_inverse

as_balls: Callable[[Vector], Vector] = np.frompyfunc(arb, 1, 1)
upper_bounds = np.frompyfunc(arb.abs_upper, 1, 1)
midpoints = np.frompyfunc(lambda value: arb(value).mid(), 1, 1)


def exact_decimals(values: np.ndarray) -> list[fmpq]:
    integers, places = common_places(values)
    denominator = fmpz(10) ** places
    return [fmpq(integer, denominator) for integer in integers]


class _Multiplier:
    """Products of one matrix with vectors of balls.

    Successive vectors agree in all but their last bits, so only the difference is multiplied.
    """

    def __init__(self, matrix: IntegerMatrix, sizes: Any) -> None:
        self._matrix, self._sizes = matrix, sizes
        self._previous: tuple[int, Vector, Vector] | None = None

    def __call__(self, vector: Vector) -> tuple[Vector, arb]:
        """matrix @ v for a v near the vector, and a ball for +-sum_j sizes_j |v_j - vector_j|."""
        total = (upper_bounds(vector) * self._sizes).sum()
        if not total.is_finite():
            raise NoConvergence
        mantissa, exponent = (total / np.max(self._sizes)).mid().man_exp()
        last_bit = int(exponent) + mantissa.bit_length() - ctx.prec

        def in_units(value: arb) -> int:
            mantissa, exponent = map(int, value.mid().man_exp())
            shift = exponent - last_bit
            return mantissa << shift if shift > 0 else mantissa >> -shift

        integers = np.array(list(map(in_units, vector)), dtype=object)
        if self._previous and 0 <= (finer := self._previous[0] - last_bit) <= ctx.prec:
            _, earlier, earlier_product = self._previous
            change = self._matrix.times((integers - (earlier << finer)).tolist())
            product = (earlier_product << finer) + change
        else:
            product = self._matrix.times(integers.tolist())
        self._previous = last_bit, integers, product
        unit = arb(2) ** last_bit
        errors = (np.frompyfunc(arb.rad, 1, 1)(vector) + unit) * self._sizes
        return product * unit, errors.sum() * arb(0, 1)


@dataclass(frozen=True)
class BallRows:
    """Row i is scales[i] times integers smaller than sizes[i]. Products enclose the true ones."""

    integers: IntegerMatrix
    sizes: Vector
    scales: Vector
    precision: int = 0  # what the interior-point method takes as its accuracy

    @property
    def count(self) -> int:
        return len(self.scales)

    @property
    def epsilon(self) -> arb:
        return arb(2) ** -self.precision

    @cached_property
    def _by_rows(self) -> _Multiplier:
        return _Multiplier(self.integers, 1)

    @cached_property
    def _by_columns(self) -> _Multiplier:
        return _Multiplier(self.integers.transposed(), self.sizes)

    def margins(self, direction: Vector) -> Vector:
        product, error = self._by_rows(direction)
        return (product + self.sizes * error) * self.scales

    def combine(self, coefficients: Vector) -> Vector:
        product, error = self._by_columns(coefficients * self.scales)
        return product + error

    def rounding(self, direction: Vector) -> Vector:
        return np.full(self.count, (self.epsilon * (direction @ direction).sqrt()).mid())

    def rounded(self, values: Vector) -> Vector:
        return midpoints(values)

    def take(self, indices: np.ndarray) -> "BallRows":
        integers = self.integers.take(indices)
        return BallRows(integers, self.sizes[indices], self.scales[indices], self.precision)

    @cached_property
    def _matrix(self) -> np.ndarray:
        return self.integers.entries() * self.scales[:, None]

    def newton_solver(self, diagonal: Vector) -> NewtonSolver:
        wide = self.count <= self.integers.shape[1]
        scaled = self._matrix if wide else self._matrix.T / np.sqrt(diagonal)
        factor = arb_mat(scaled.tolist()).mid()
        system = factor * factor.transpose()
        for i in range(system.nrows()):
            system[i, i] += diagonal[i] if wide else 1

        def inverse(right: Vector) -> Vector:
            column = arb_mat(len(right), 1, right.tolist())
            return np.array(system.solve(column, algorithm="approx").entries())

        solve = solver_from_inverse(self, diagonal, inverse, wide=wide)
        return lambda a, b: tuple(map(midpoints, solve(a, b)))


@dataclass(frozen=True)
class ExactProblem:
    """The problem of `interior`, with rows of length about 1. `power` is 1 + alpha, or None."""

    rows: BallRows
    levels: Vector
    power: fmpq | None

    @property
    def q(self) -> Any:
        return 0 if self.power is None else arb(1 / self.power)

    def take(self, indices: np.ndarray) -> "ExactProblem":
        return ExactProblem(self.rows.take(indices), self.levels[indices], self.power)


def exact_problem(
    features: np.ndarray, divisors: Vector, weights: np.ndarray, alpha: fmpq | None
) -> ExactProblem:
    """Row i is divided by `divisors[i]`, any float with its label's sign; its level makes up."""
    integers, places = integer_rows(features)
    sizes = arb(integers.base) ** integers.row_limbs().astype(object)
    powers = {count: arb(10) ** count for count in set(places)}
    exact_divisors = as_balls(divisors)
    scales = 1 / (exact_divisors * [powers[count] for count in places])
    levels = 1 / np.abs(exact_divisors)
    power = None if alpha is None else 1 + alpha
    if power is not None:
        levels *= (np.abs(exact_divisors) * exact_decimals(weights)) ** arb(1 / power)
    # One factor on all levels only changes the length of the solution.
    return ExactProblem(BallRows(integers, sizes, scales), levels / midpoints(levels).max(), power)
