"""A matrix of long integers, cut into limbs so short that float64 multiplies them exactly.

A 24-bit limb times a 16-bit one, summed 2^13 times, stays below 2^53, whatever the order of the
sum. So exact products with millions of entries run at the speed of BLAS.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from theory._directions.decimals import common_places, shortest_decimals
from theory._errors import InputError

MAX_SIDE = 1 << 22  # sums of this many terms fit an int64
MAX_LIMBS = 500_000_000  # in the whole matrix, at four bytes each
_EXACT_TERMS = 1 << 13
_TILE_ENTRIES = 1 << 17  # tiles and blocks stay in the cache
_BLOCK_ENTRIES = 1 << 14
_DECIMAL_LIMB = 7  # digits; 10^7 < 2^24


@dataclass(frozen=True)
class IntegerMatrix:
    """The sum of limbs[k] base^k. Limbs have their entry's sign, and are smaller than the base."""

    limbs: list[np.ndarray]
    base: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.limbs[0].shape

    def transposed(self) -> "IntegerMatrix":
        return IntegerMatrix([limb.T for limb in self.limbs], self.base)

    def take(self, rows: np.ndarray | list[int]) -> "IntegerMatrix":
        return IntegerMatrix([limb[rows] for limb in self.limbs], self.base)

    def entries(self) -> np.ndarray:
        """As Python integers."""
        total = np.zeros(self.shape, dtype=object)
        for limb in reversed(self.limbs):
            total = total * self.base + limb.astype(np.int64).astype(object)
        return total

    def row_limbs(self) -> np.ndarray:
        """For each row, a k such that its entries are smaller than base^k."""
        return np.max([k * limb.any(axis=1) for k, limb in enumerate(self.limbs, 1)], axis=0)

    def times(self, vector: Sequence[int]) -> np.ndarray:
        """The exact product, as Python integers."""
        words = max(map(int.bit_length, vector)) // 16 + 1
        pieces = _signed_bytes(vector, 2 * words, "<u2")
        total = np.zeros(self.shape[0], dtype=object)
        width = min(len(vector), _EXACT_TERMS)
        height = _TILE_ENTRIES // width
        for limb in reversed(self.limbs):
            sums = np.zeros((len(limb), words), dtype=np.int64, order="F")
            for top, left in product(range(0, len(limb), height), range(0, len(vector), width)):
                tile = limb[top : top + height, left : left + width].astype(float)
                sums[top : top + height] += (tile @ pieces[left : left + width]).astype(np.int64)
            total = total * self.base + _joined(sums)
        return total


def _signed_bytes(integers: Sequence[int], length: int, piece: str) -> np.ndarray:
    """Each integer's magnitude in little-endian pieces, which take its sign."""
    packed = b"".join([abs(integer).to_bytes(length, "little") for integer in integers])
    signs = np.array([-1.0 if integer < 0 else 1.0 for integer in integers])
    return np.frombuffer(packed, piece).reshape(len(integers), -1) * signs[:, None]


def _joined(sums: np.ndarray) -> np.ndarray:
    """sum_j sums[:, j] 2^(16 j), by carrying into 16-bit digits in two's complement."""
    count, words = sums.shape
    digits = np.empty((count, words + 4), dtype="<u2")
    carry = np.zeros(count, dtype="<i8")
    for j in range(words):
        carry += sums[:, j]
        digits[:, j] = carry & 0xFFFF
        carry >>= 16
    digits[:, words:] = carry.view("<u2").reshape(count, 4)
    packed = digits.view(f"V{2 * (words + 4)}").ravel().tolist()
    return np.array([int.from_bytes(row, "little", signed=True) for row in packed], dtype=object)


def integer_rows(features: np.ndarray) -> tuple[IntegerMatrix, list[int]]:
    """Row i of the matrix is exactly 10^places[i] times that of the features."""
    if max(features.shape) > MAX_SIDE:
        raise InputError(f"certified digits allow at most {MAX_SIDE:,} rows or columns")
    kind = features.dtype.kind
    is_float64 = features.dtype.itemsize <= 8 and (
        kind in "bf" or (kind in "iu" and -(2**53) < features.min() <= features.max() < 2**53)
    )
    split, base = (_float_limbs, 10**_DECIMAL_LIMB) if is_float64 else (_text_limbs, 1 << 24)
    limbs = [np.zeros(features.shape, dtype=np.float32)]
    places: list[int] = []
    step = max(1, _BLOCK_ENTRIES // features.shape[1])
    for start in range(0, len(features), step):
        block_limbs, block_places = split(features[start : start + step])
        if len(block_limbs) * features.size > MAX_LIMBS:
            raise InputError("the data has too many digits, in all, to be read exactly")
        while len(limbs) < len(block_limbs):
            limbs.append(np.zeros(features.shape, dtype=np.float32))
        for limb, block_limb in zip(limbs, block_limbs, strict=False):
            limb[start : start + step] = block_limb
        places += block_places
    return IntegerMatrix(limbs, base), places


def _float_limbs(block: np.ndarray) -> tuple[np.ndarray, list[int]]:
    block = np.ascontiguousarray(block, dtype=float)
    integers, places = shortest_decimals(np.abs(block))
    row_places = places.max(axis=1)
    # Appending zeros moves an integer up by whole limbs, and by some digits within them.
    zeros = row_places[:, None] - places
    moved = zeros // _DECIMAL_LIMB
    factor = (10 ** np.arange(_DECIMAL_LIMB))[zeros - moved * _DECIMAL_LIMB]
    limbs = np.zeros((moved.max() + 4, block.size), dtype=np.float32)
    slots = moved.ravel() * block.size + np.arange(block.size)
    base, carry = 10**_DECIMAL_LIMB, 0
    for k in range(4):
        higher = integers // base
        value = (integers - higher * base) * factor + carry
        integers, carry = higher, value // base
        limbs.ravel()[slots + k * block.size] = (value - carry * base).ravel()
    limbs = limbs[: np.flatnonzero(limbs.any(axis=1)).max(initial=0) + 1]
    signs = np.sign(block).astype(np.float32)
    return limbs.reshape(-1, *block.shape) * signs, row_places.tolist()


def _text_limbs(block: np.ndarray) -> tuple[np.ndarray, list[int]]:
    rows, places = zip(*map(common_places, block), strict=True)
    integers = [integer for row in rows for integer in row]
    count = max(map(int.bit_length, integers)) // 24 + 1
    triples = _signed_bytes(integers, 3 * count, "u1").reshape(*block.shape, count, 3)
    return (triples @ 256.0 ** np.arange(3)).transpose(2, 0, 1), list(places)
