"""Exact arithmetic on very many rows, a block at a time, so that no ball is kept for each row."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, fmpq, fmpz, fmpz_mat

from theory._directions.decimals import common_places
from theory._directions.inputs import Given
from theory._directions.integers import MAX_LIMBS
from theory._directions.interior import NoConvergence
from theory._directions.memory import reserve
from theory._directions.rows import Vector
from theory._errors import InputError

_BLOCK_ENTRIES = 1 << 13


@dataclass(frozen=True)
class _Block:
    """The matrix `integers` times `unit`."""

    integers: fmpz_mat
    unit: fmpq


class TallRows:
    """The signed rows z_i = y_i x_i and their weights w_i, exactly as given."""

    def __init__(self, given: Given) -> None:
        features, signs, weights = given
        height = max(1, _BLOCK_ENTRIES // features.shape[1])
        self._rows = list(_blocks(features, signs, height))
        self._weights = None
        if (weights != weights[0]).any():
            self._weights = list(_blocks(weights[:, None], np.ones(len(signs)), height))

    def least_margin(self, direction: Vector) -> fmpq:
        """min z_i.t, for a t of exact balls."""
        return min(min(margins) * unit for margins, unit in self._margins(direction))

    def pull(self, direction: Vector, power: fmpq) -> tuple[Vector, fmpq]:
        """Balls around sum w_i z_i / (z_i.t)^power, up to one positive factor; and min z_i.t."""
        exponent = -arb(power)
        total, least = arb_mat(1, len(direction)), []
        for index, (margins, unit) in enumerate(self._margins(direction)):
            least.append(min(margins) * unit)
            if not least[-1] > 0:
                raise NoConvergence
            block = self._rows[index]
            shares, factor = map(exponent.__rpow__, margins), arb(unit) ** exponent * block.unit
            if self._weights is not None:
                weights = self._weights[index]
                shares = map(operator.mul, shares, weights.integers.entries())
                factor *= weights.unit
            total += arb_mat(1, len(margins), list(shares)) * block.integers * factor
        return np.array(total.entries()), min(least)

    def _margins(self, direction: Vector) -> Iterator[tuple[list[fmpz], fmpq]]:
        """For each block, its margins as integers and their unit."""
        mantissas, exponents = zip(*(value.man_exp() for value in direction), strict=True)
        last_bit = int(min(exponents))
        shifted = [m << int(e - last_bit) for m, e in zip(mantissas, exponents, strict=True)]
        column = fmpz_mat(len(shifted), 1, shifted)
        for block in self._rows:
            yield (block.integers * column).entries(), block.unit * fmpq(2) ** last_bit


def _blocks(values: np.ndarray, signs: Vector, height: int) -> Iterator[_Block]:
    bits_in_all = 0
    for start in range(0, len(values), height):
        block = values[start : start + height]
        integers, places = _signed_integers(block, signs[start : start + height, None])
        bits = sum(map(int.bit_length, integers))
        bits_in_all += bits
        if bits_in_all > 24 * MAX_LIMBS:
            raise InputError("the data has too many digits, in all, to be read exactly")
        reserve(bits)
        yield _Block(fmpz_mat(len(block), values.shape[1], integers), fmpq(1, fmpz(10) ** places))


def _signed_integers(block: np.ndarray, signs: np.ndarray) -> tuple[list[int], int]:
    if block.dtype.kind in "bf" and block.dtype.itemsize <= 8:
        return common_places((block * signs).ravel())
    integers, places = common_places(block.ravel())
    factors = np.broadcast_to(signs.astype(int), block.shape).ravel().tolist()
    return list(map(operator.mul, integers, factors)), places
