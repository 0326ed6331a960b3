"""Each property of a loss, as comparisons on its pieces and at its joins.

A property is a list of rules, and a rule is a list of conditions. The property holds if they all
do, and fails if one that is necessary does not. A condition that compares an infinite limit fails.
An undefined value alone, as in z/(exp(z) - 1) at 0, decides nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from verify._algebra import Rejected
from verify._algebra.signs import SIGNS, Fact
from verify._algebra.terms import ONE, ZERO, Term, constant
from verify._theories.loss.pieces import Crossing, Join, NoNumber, Piece, Region, Shape, Value

_HALF = constant(Fraction(1, 2))

_DIFFERENTIABLE = ("no_jump", "no_kink")
_CONVEX = ("no_jump", "convex_kinks", "curvature")
_DECREASING = ("slope", "no_rise")
_SMOOTH = (*_DIFFERENTIABLE, "bounded_curvature")
_IN_A_CLASS = ("sign", *_DECREASING, *_CONVEX, *_SMOOTH)

RULES_OF: Mapping[str, tuple[str, ...]] = {
    "nonnegative": ("sign",),
    "continuous": ("no_jump",),
    "differentiable": _DIFFERENTIABLE,
    "convex": _CONVEX,
    "strictly_decreasing": (*_DECREASING, "no_flat"),
    "vanishes": ("limit",),
    "decreasing": _DECREASING,
    "smooth": _SMOOTH,
    # Schliserman and Koren's Definition 1, on z >= 0. A convex decreasing loss is steepest at 0.
    "tail_function": (*_IN_A_CLASS, "no_flat", "limit", "start"),
    # Their Definition 2, for a tail function that the statement names.
    "in_class": (*_IN_A_CLASS, "below"),
    # And for some tail function: loss(s z) + exp(-z)/2 is one above the loss, for small s > 0.
    "in_some_class": (*_IN_A_CLASS, "limit"),
}


@dataclass(frozen=True)
class Condition:
    """The comparison holds throughout the region."""

    left: Value
    relation: str
    right: Value
    region: Region
    where: Piece | Join
    is_necessary: bool = True

    @property
    def fact(self) -> Fact | None:
        if isinstance(self.left, NoNumber) or isinstance(self.right, NoNumber):
            return None
        return Fact(self.left - self.right, SIGNS[self.relation])


Conditions = Iterator[Condition]


def on_pieces(shape: Shape, order: int, relation: str, bound: Term = ZERO) -> Conditions:
    for piece in shape.pieces:
        yield Condition(piece.orders[order], relation, bound, piece.region, piece)


def _values_at_joins(shape: Shape, relation: str) -> Conditions:
    """The limit from the left against the value, and the value against the limit from the right."""
    for join in shape.joins:
        if join.left is not None:
            yield Condition(shape.end(join.left, 0, 1), relation, join.value, join.region, join)
        yield Condition(join.value, relation, shape.end(join.right, 0, -1), join.region, join)


def _slopes_at_joins(shape: Shape, relation: str) -> Conditions:
    """By the mean value theorem, a continuous loss has its slope's limits as one-sided slopes."""
    for join in shape.joins:
        right = shape.end(join.right, 1, -1)
        left = right if join.left is None else shape.end(join.left, 1, 1)
        yield Condition(left, relation, right, join.region, join)


def _sign(shape: Shape) -> Conditions:
    yield from on_pieces(shape, 0, ">=")
    for join in shape.joins:
        yield Condition(join.value, ">=", ZERO, join.region, join)


def inner_points(piece: Piece) -> tuple[Term, Term] | None:
    """Two points of the piece, in order, unless it ends at a crossing."""
    low, high = piece.low, piece.high
    if isinstance(low, Crossing) or isinstance(high, Crossing):
        return None
    if low is not None and high is not None:
        return (low * 2 + high) * Fraction(1, 3), (low + high * 2) * Fraction(1, 3)
    first = low + 1 if low is not None else high - 2 if high is not None else ZERO
    return first, first + 1


def _no_flat(shape: Shape) -> Conditions:
    """An analytic function that is constant on some interval is constant on its whole piece."""
    for piece in shape.pieces:
        if points := inner_points(piece):
            first, second = (shape.at(piece.orders[0], point) for point in points)
            yield Condition(first, ">", second, shape.outside, piece)
        else:
            yield Condition(piece.orders[1], "<", ZERO, piece.region, piece, is_necessary=False)


def _limit(shape: Shape) -> Conditions:
    last = shape.pieces[-1]
    if last.high is not None:
        raise Rejected("a window says nothing of the limit")
    yield Condition(shape.end(last, 0, 1), "==", ZERO, shape.outside, last)


def _start(shape: Shape) -> Conditions:
    if not shape.joins or (start := shape.joins[0]).left is not None:
        raise Rejected("a window says nothing of the start")
    slope = shape.end(start.right, 1, -1)
    yield Condition(start.value, ">=", _HALF, shape.outside, start)
    yield Condition(slope, "<=", -_HALF, shape.outside, start)
    yield Condition(slope, ">=", -ONE, shape.outside, start)


def _finite_curvature(shape: Shape) -> Conditions:
    """A continuous function with finite limits at both ends of an interval is bounded on it."""
    for piece in shape.pieces:
        for side in (-1, 1):
            end = shape.end(piece, 2, side)
            yield Condition(end, "==", end, shape.outside, piece)


def curvature_within(shape: Shape, bound: Term) -> Conditions:
    yield from on_pieces(shape, 2, "<=", bound)
    yield from on_pieces(shape, 2, ">=", -bound)


RULES: Mapping[str, Callable[[Shape], Conditions]] = {
    "sign": _sign,
    "no_jump": lambda shape: _values_at_joins(shape, "=="),
    "no_rise": lambda shape: _values_at_joins(shape, ">="),
    "no_kink": lambda shape: _slopes_at_joins(shape, "=="),
    "convex_kinks": lambda shape: _slopes_at_joins(shape, "<="),
    "slope": lambda shape: on_pieces(shape, 1, "<="),
    "curvature": lambda shape: on_pieces(shape, 2, ">="),
    "no_flat": _no_flat,
    "limit": _limit,
    "start": _start,
    "bounded_curvature": _finite_curvature,
}
