"""The best Lipschitz constant of the derivative, which is the supremum of |loss''|."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from theory._formula import number, unparse
from verify._audit import scan
from verify._audit.decision import Investigation, interval_of
from verify._findings import Finding
from verify._kernel import Rejected, Statement
from verify._kernel.loss import Claim
from verify._kernel.loss_pieces import Crossing, Shape
from verify._kernel.real.terms import ZERO, Term, constant

_SLACK = Fraction(1, 10**7)

Guess = tuple[str, str, int, str]  # low, high, and the piece and point at which low is reached


def enclose_smoothness(investigation: Investigation, statement: Statement) -> Finding | None:
    """A proof of the statement with a "smoothness" and an "at_least" within 1e-6 of each other."""
    sample = investigation.sample(statement) or {}
    with suppress(Rejected):
        shape, _ = investigation.shape(Claim(statement), sample)
        for low, high, index, point in _formulas(shape) if sample else _numbers(shape):
            with suppress(Rejected):
                bounds = {**statement, "smoothness": high, "at_least": low}
                return investigation.prove(bounds, sample, attained=[index, point])
    return None


def _at_ends(shape: Shape) -> Iterator[tuple[Term, int, Term]]:
    """The second derivative at each finite end of a piece, and at 0 if there is none."""
    for index, piece in enumerate(shape.pieces):
        for end in (piece.low, piece.high) if shape.joins else (ZERO,):
            if isinstance(end, Term):
                with suppress(Rejected):
                    yield shape.at(piece.orders[2], end), index, end


def _formulas(shape: Shape) -> Iterator[Guess]:
    """With symbolic parameters nothing can be sampled, but the supremum is usually at a join."""
    for value, index, end in _at_ends(shape):
        for size in (value, -value):
            yield str(size), str(size), index, str(end)


def _numbers(shape: Shape) -> Iterator[Guess]:
    peaks = [(abs(scan.approximate(value)), index, end) for value, index, end in _at_ends(shape)]
    inside = [peak for index in range(len(shape.pieces)) for peak in _inside(shape, index)]
    top = max(size for size, _, _ in peaks + inside)
    unit = _SLACK * Fraction(10) ** min(0, math.floor(math.log10(top))) if top else _SLACK
    # An end of a piece is exact, so it is preferred to a point that is only near it.
    size, index, point = next(peak for peak in peaks + inside if peak[0] >= top - unit / 100)
    low = max(Fraction(0), (math.ceil(size / (unit / 100)) - 1) * unit / 100)
    simple = top.limit_denominator(1000)
    if abs(simple - top) < unit / 100:
        exact = shape.at(shape.pieces[index].orders[2], point)
        is_reached = constant(simple) in (exact, -exact)
        yield _text(simple if is_reached else low), _text(simple), index, str(point)
    yield _text(low), _text((math.ceil(top / unit) + 1) * unit), index, str(point)


def _inside(shape: Shape, index: int) -> Iterator[tuple[Fraction, int, Term]]:
    piece = shape.pieces[index]
    if isinstance(piece.low, Crossing) or isinstance(piece.high, Crossing):
        return
    curvature, (low, high) = piece.orders[2], interval_of(piece)
    for sign in (1, -1):
        found = scan.highest(curvature, (low, high), sign)
        if found is None or not found[1] > 1e-300:
            continue
        top = scan.exactly(found[1])

        def is_as_high(z: Fraction, sign: int = sign, top: Fraction = top) -> bool:
            is_inside = (low is None or z > low) and (high is None or z < high)
            value = scan.value_at(curvature, z) if is_inside else None
            return value is not None and value * sign >= float(top - min(top, 1) / 10**11)

        z = scan.shortest(found[0], is_as_high)
        yield abs(scan.exactly(scan.value_at(curvature, z))), index, constant(z)


def _text(value: Fraction) -> str:
    return unparse(number(value))
