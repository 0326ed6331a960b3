"""Guess, from samples, a bound that keeps a loss from tending to 0."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from flint import arb

from theory._formula import Node, number, parse_value, unparse
from verify._algebra.balls import enclose
from verify._theories.loss.records import Persists

_STARTS = (1, 16)
_SHIFTS = ("0", "pi/2", "1/2", "pi/4")  # a quarter of a period takes a wave off its zero
_OFFSETS = [Fraction(k, 4) for k in range(40)] + [Fraction(k) for k in (30, 100, 300)]
_BOUNDS = [Fraction(1, 4**k) for k in range(6)]
_MARGIN = 2


def persistences(loss: Node) -> Iterator[Persists]:
    """At most one guess for each start: the first shift at which no sample comes near 0."""
    for start in _STARTS:
        for shift in _SHIFTS:
            places = [number(start + offset) for offset in _OFFSETS]
            sizes = [
                _size(loss, z) + _size(loss, Node("+", (z, parse_value(shift)))) for z in places
            ]
            bounds = (b for b in _BOUNDS if all(x * b.denominator > _MARGIN for x in sizes))
            least = next(bounds, None)
            # Samples near the zeros of a wave are small too, unless the shift makes up for them.
            if least is not None and (shift != "0" or not _changes_much(sizes[:-3])):
                yield Persists(str(start), shift, unparse(number(least)))
                break


def _size(loss: Node, z: Node) -> arb:
    return abs(enclose(loss, {"z": z}, 1024))


def _changes_much(sizes: list[arb]) -> bool:
    return any(later * 2 < earlier for earlier, later in pairwise(sizes))
