"""Exact arithmetic on formulas, as quotients of FLINT's polynomials.

Each part of a formula that is not a rational function, such as exp(x), is an unknown of its own.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node, fold, name, number, rational_value, unparse, variables
from theory._formula.parser import MAX_POWER
from theory._formula.tree import with_arguments
from verify._algebra import Rejected, balls

MAX_UNKNOWNS = 256
_MAX_FACTORED = 12  # with more unknowns than this, factoring is too slow to pay
_MAX_IN_A_ROW = 32  # a longer sum is halved, so that its formula does not nest too deeply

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
        return _fraction(self.top.leading_coefficient())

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
        return hash((str(self.top), str(self.bottom)))


Operand = Quotient | Fraction | int
Factors = list[tuple[fmpq_mpoly, int]]


class Field:
    """The quotients in some unknowns, each of which stands for a formula."""

    def __init__(self, size: int = MAX_UNKNOWNS) -> None:
        self._ring = fmpq_mpoly_ctx.get(("x", size))
        self._meanings: list[Node] = []
        self._places: dict[str, int] = {}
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

    def unknowns(self, value: Quotient) -> list[Node]:
        """The meanings of the unknowns that occur in it, in the order of their texts."""
        degrees = list(map(max, value.top.degrees(), value.bottom.degrees()))
        return [self._meanings[i] for _, i in sorted(self._places.items()) if degrees[i] > 0]

    def variables(self, value: Quotient) -> set[str]:
        return set(variables(*self.unknowns(value)))

    def read(self, node: Node, rational_in: Collection[str] = ()) -> Quotient:
        """Equal to the node wherever that is defined. No unknown may hide a listed variable."""
        if node.op == "name":
            return self.unknown(node)
        if (value := _exact(node)) is not None:
            return self.one * value
        if node.op in _ARITHMETIC:
            return _ARITHMETIC[node.op](*(self.read(arg, rational_in) for arg in node.args))
        if node.op == "**":
            count = _exact(node.args[1])
            if count is not None and count.denominator == 1 and abs(count) <= MAX_POWER:
                return self.read(node.args[0], rational_in) ** count.numerator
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
        """The quotient in factors. It is defined where its unknowns and its denominator allow."""
        is_factored = len(self.unknowns(value)) <= _MAX_FACTORED
        scale, above = self._factors(value.top, is_factored)
        divisor, below = self._factors(value.bottom, is_factored)
        scale /= divisor
        for factors in (above, below):
            for place, (base, count) in enumerate(factors):
                if scale < 0 and count % 2 and min(base.coeffs()) < 0:  # 1 - p, and not -(p - 1)
                    scale, factors[place] = -scale, (-base, count)
        return _scaled(scale, self._powers(above), self._powers(below))

    def _factors(self, polynomial: fmpq_mpoly, is_factored: bool) -> tuple[Fraction, Factors]:
        """A number and some powers, whose product is the polynomial."""
        if polynomial.is_constant():
            return _fraction(polynomial.leading_coefficient()), []
        content, found = polynomial.factor() if is_factored else (fmpq(1), [(polynomial, 1)])
        scale, factors = _fraction(content), []
        for base, count in found:
            # FLINT's sign follows the order in which the unknowns came up, which is an accident.
            sign = 1 if self._summands(base)[0][0] > 0 else -1
            scale *= sign ** int(count)
            factors.append((base * sign, int(count)))
        return scale, sorted(factors, key=lambda f: (len(f[0]), unparse(self._sum(f[0]))))

    def _powers(self, factors: Factors) -> list[Node]:
        return [_power(self._sum(base), count) for base, count in factors]

    def _sum(self, polynomial: fmpq_mpoly) -> Node:
        return _added(sorted(self._summands(polynomial), key=lambda summand: summand[0] < 0))

    def _summands(self, polynomial: fmpq_mpoly) -> list[tuple[Fraction, list[Node]]]:
        """Each coefficient with its powers, from the highest down."""
        unknowns = self.unknowns(self._whole(polynomial))
        places = [self._place(unknown) for unknown in unknowns]
        terms = [([int(powers[i]) for i in places], c) for powers, c in polynomial.terms()]
        return [
            (_fraction(c), [_power(x, k) for x, k in zip(unknowns, counts, strict=True) if k])
            for counts, c in sorted(terms, reverse=True)
        ]


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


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


def _power(base: Node, count: int) -> Node:
    return base if count == 1 else Node("**", (base, number(count)))


def _product(scale: int, factors: Iterable[Node]) -> Node:
    product = number(scale)
    for factor in factors:
        if product == number(1):
            product = factor
        elif product == number(-1):
            product = Node("neg", (factor,))
        else:
            product = Node("*", (product, factor))
    return product


def _scaled(scale: Fraction, above: Iterable[Node], below: Iterable[Node] = ()) -> Node:
    top, bottom = _product(scale.numerator, above), _product(scale.denominator, below)
    return top if bottom == number(1) else Node("/", (top, bottom))


def _added(summands: Sequence[tuple[Fraction, list[Node]]]) -> Node:
    if len(summands) > _MAX_IN_A_ROW:
        half = len(summands) // 2
        return Node("+", (_added(summands[:half]), _added(summands[half:])))
    total = _scaled(*summands[0])
    for scale, factors in summands[1:]:
        total = Node("+" if scale > 0 else "-", (total, _scaled(abs(scale), factors)))
    return total
