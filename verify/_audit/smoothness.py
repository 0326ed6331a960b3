"""The best Lipschitz constant of the derivative, which is the supremum of |loss''|."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from theory._formula import number, parse_tree, rational_value, to_sympy, unparse
from verify._algebra import Rejected
from verify._algebra.terms import ZERO, Term, constant
from verify._audit import scan
from verify._audit.decision import Investigation, interval_of
from verify._audit.wording import factored
from verify._findings import Finding
from verify._search.loss import claim_of
from verify._theories import Statement
from verify._theories.loss.pieces import Crossing, Piece, Shape
from verify._theories.loss.records import Reached, Side

_SLACK = Fraction(1, 10**7)  # relative for a constant below 1, or if an absolute slack is too tight
_SIDES: tuple[Side, ...] = (-1, 1)


class Peak(NamedTuple):
    """The second derivative at a point of a piece, or towards its end 1 or -1."""

    value: Term
    piece: int
    point: str | Side

    def reached(self, sign: Side) -> Reached:
        return Reached(self.piece, self.point, sign)


Guess = tuple[str, str, Reached]  # a lower and an upper bound, and where the lower one is reached


def enclose_smoothness(investigation: Investigation, statement: Statement) -> Finding | None:
    """A proof of the statement with a "smoothness" and an "at_least" within 1e-6 of each other."""
    sample = investigation.sample(statement) or {}
    witnesses = investigation.library.witnesses()
    # Where an earlier bound failed, there is a peak that the samples missed.
    failures = (rational_value(parse_tree(p["z"])) for p in witnesses if "z" in p)
    hints = [z for z in failures if z is not None]
    with suppress(Rejected):
        shape = investigation.shape(claim_of(statement), sample)
        for low, high, reached in _formulas(shape) if sample else _numbers(shape, hints):
            with suppress(Rejected):
                bounds = {**statement, "smoothness": high, "at_least": low}
                return investigation.prove(bounds, sample, reached)
    return None


def _exact_pieces(shape: Shape) -> Iterator[tuple[int, Piece]]:
    for index, piece in enumerate(shape.pieces):
        if not isinstance(piece.low, Crossing) and not isinstance(piece.high, Crossing):
            yield index, piece


def _landmarks(shape: Shape) -> Iterator[Peak]:
    """The ends of the pieces, and 0 if there is only one piece."""
    for index, piece in _exact_pieces(shape):
        if not shape.joins:
            yield Peak(shape.at(piece.orders[2], ZERO), index, "0")
        for end in _SIDES:
            with suppress(Rejected):
                if isinstance(value := shape.end(piece, 2, end), Term):
                    yield Peak(value, index, end)


def _formulas(shape: Shape) -> Iterator[Guess]:
    """With parameters nothing can be sampled, but the supremum is usually at a landmark."""
    for peak in _landmarks(shape):
        for sign in reversed(_SIDES):
            size = peak.value * sign
            text = min(str(size), str(factored(to_sympy(parse_tree(str(size))))), key=len)
            yield text, text, peak.reached(sign)


def _numbers(shape: Shape, hints: Sequence[Fraction]) -> Iterator[Guess]:
    peaks = [*_landmarks(shape), *_sampled(shape, hints)]
    sizes = [abs(scan.approximate(peak.value)) for peak in peaks]
    top = max(sizes, default=None)
    if top is None:
        return
    magnitude = Fraction(10) ** math.floor(math.log10(top or 1))
    for unit in dict.fromkeys([min(_SLACK * magnitude, _SLACK), _SLACK * magnitude]):
        fine = unit / 100
        # A landmark is exact, so it is preferred to a sample that is only near it.
        size, peak = next(pair for pair in zip(sizes, peaks, strict=True) if pair[0] >= top - fine)
        low = max(Fraction(0), (math.ceil(size / fine) - 1) * fine)
        reached = peak.reached(1 if scan.approximate(peak.value) >= 0 else -1)
        simple = top.limit_denominator(1000)
        if abs(simple - top) < fine:
            is_reached = constant(simple) in (peak.value, -peak.value)
            yield _text(simple if is_reached else low), _text(simple), reached
        yield _text(low), _text((math.ceil(top / unit) + 1) * unit), reached


def _sampled(shape: Shape, hints: Sequence[Fraction]) -> Iterator[Peak]:
    for index, piece in _exact_pieces(shape):
        for sign in (1, -1):
            z = scan.simplest_peak(piece.orders[2] * sign, interval_of(piece), hints)
            if z is not None:
                with suppress(Rejected):
                    yield Peak(shape.at(piece.orders[2], constant(z)), index, _text(z))


def _text(value: Fraction) -> str:
    return unparse(number(value))
