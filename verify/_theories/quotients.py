"""Exact arithmetic on formulas, as quotients of FLINT's polynomials.

Each part of a formula that is not a rational function, such as exp(x), is an unknown of its own.
"""

import operator
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node, fold, name, number, rational_value, unparse, variables
from theory._formula.parser import MAX_POWER
from theory._formula.tree import with_arguments
from verify._algebra import Rejected, balls
from verify._theories.printing import in_factors

MAX_UNKNOWNS = 256

_ARITHMETIC: dict[str, Callable[..., "Quotient"]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}


class Quotient:
    """In lowest terms and with a monic denominator, so that equal quotients are written alike."""

    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        if bottom.is_zero():
            raise ZeroDivisionError("division by zero")
        if not bottom.is_one():
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        self.top, self.bottom = top, bottom

    @property
    def rational(self) -> Fraction | None:
        """Its value, if it has no unknown."""
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        value = self.top.leading_coefficient()
        return Fraction(int(value.p), int(value.q))

    def _like(self, other: "Operand") -> "Quotient":
        if isinstance(other, Quotient):
            return other
        ring = self.top.context()
        return Quotient(ring.constant(fmpq(other.numerator, other.denominator)), ring.constant(1))

    def __add__(self, other: "Operand") -> "Quotient":
        other = self._like(other)
        top = self.top * other.bottom + other.top * self.bottom
        return Quotient(top, self.bottom * other.bottom)

    def __mul__(self, other: "Operand") -> "Quotient":
        other = self._like(other)
        return Quotient(self.top * other.top, self.bottom * other.bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Quotient":
        return self * -1

    def __sub__(self, other: "Operand") -> "Quotient":
        return self + -other

    def __truediv__(self, other: "Operand") -> "Quotient":
        return self * self._like(other) ** -1

    def __pow__(self, count: int) -> "Quotient":
        if count < 0:
            return Quotient(self.bottom, self.top) ** -count
        return Quotient(self.top**count, self.bottom**count)

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Quotient):
            return self.top == other.top and self.bottom == other.bottom
        return self.rational == other

    def __hash__(self) -> int:
        return hash((len(self.top), len(self.bottom), int(self.top.total_degree())))


Operand = Quotient | Fraction | int


class Field:
    """The quotients in some unknowns, each of which stands for a formula."""

    def __init__(self, size: int = MAX_UNKNOWNS) -> None:
        self._ring = fmpq_mpoly_ctx.get(("x", size))
        self._meanings: list[Node] = []
        self._places: dict[str, int] = {}
        self._formulas: dict[Quotient, Node] = {}
        self.one = self._whole(self._ring.constant(1))
        self.zero = self.one * 0

    def _whole(self, polynomial: fmpq_mpoly) -> Quotient:
        return Quotient(polynomial, self._ring.constant(1))

    def unknown(self, meaning: Node) -> Quotient:
        return self._whole(self._ring.gen(self._place(meaning)))

    def _place(self, meaning: Node) -> int:
        if (text := unparse(meaning)) not in self._places:
            if len(self._meanings) == self._ring.nvars():
                raise Rejected(f"more than {len(self._meanings)} parts are not rational")
            self._places[text] = len(self._meanings)
            self._meanings.append(meaning)
        return self._places[text]

    def _unknowns(self, value: Quotient) -> dict[int, Node]:
        """The meanings of those that occur in it, by place, in the order of their texts."""
        degrees = list(map(max, value.top.degrees(), value.bottom.degrees()))
        return {i: self._meanings[i] for _, i in sorted(self._places.items()) if degrees[i] > 0}

    def variables(self, value: Quotient) -> set[str]:
        return set(variables(*self._unknowns(value).values()))

    def read(self, node: Node, rational_in: Collection[str] = ()) -> Quotient:
        """Equal to the node wherever that is defined. No unknown may hide a listed variable."""
        if node.op == "name":
            return self.unknown(node)
        if node.op in _ARITHMETIC:
            return _ARITHMETIC[node.op](*(self.read(arg, rational_in) for arg in node.args))
        if node.op == "**":
            count = _exact(node.args[1])
            if count is not None and count.denominator == 1 and abs(count) <= MAX_POWER:
                return self.read(node.args[0], rational_in) ** count.numerator
        if (value := _exact(node)) is not None:
            return self.one * value
        if node.op == "Piecewise" and (branch := _settled_branch(node)) is not None:
            return self.read(branch, rational_in)
        if hidden := sorted(node.free.intersection(rational_in)):
            raise Rejected(f"`{unparse(node)}` is not a rational function of `{hidden[0]}`")
        return self.unknown(fold(node, _with_numbers_worked_out))

    def coefficients(
        self, value: Quotient, names: Sequence[str]
    ) -> dict[tuple[int, ...], Quotient] | None:
        """By the powers of these variables, if the quotient is a polynomial in them."""
        places = [self._place(name(text)) for text in names]
        if any(value.bottom.degrees()[place] for place in places):
            return None
        groups: dict[tuple[int, ...], dict[Any, fmpq]] = {}
        for powers, coefficient in value.top.terms():
            others = tuple(0 if place in places else k for place, k in enumerate(powers))
            groups.setdefault(tuple(int(powers[p]) for p in places), {})[others] = coefficient
        return {key: Quotient(self._ring.from_dict(g), value.bottom) for key, g in groups.items()}

    def formula(self, value: Quotient) -> Node:
        """A formula that equals the quotient wherever the formula is defined."""
        if value not in self._formulas:
            written = in_factors(value.top, value.bottom, self._unknowns(value))
            if self.read(written) != value:
                raise Rejected("a quotient could not be written as a formula")
            self._formulas[value] = written
        return self._formulas[value]


def _exact(node: Node) -> Fraction | None:
    if isinstance(node.value, Fraction):
        return node.value
    return None if node.free else balls.exact_value(node)


def _settled_branch(piecewise: Node) -> Node | None:
    """The branch that applies, if comparing constants shows which."""
    for value, when in zip(piecewise.args[::2], piecewise.args[1::2], strict=True):
        applies = None if when.free else balls.holds(when, {})
        if applies is not False:
            return value if applies else None
    return None


def _with_numbers_worked_out(node: Node, args: tuple[Node, ...]) -> Node:
    """So that exp(2*1) and exp(1 + 1) are one unknown."""
    value = rational_value(node)
    return with_arguments(node, args) if value is None else number(value)
