"""Formulas at an exact point: in rationals while they last, then in Arb's balls."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import reduce

from flint import arb, ctx, fmpq

from theory._formula import Node, domain_conditions, parse_tree, rational_value
from theory._functions import FUNCTIONS, Function
from verify._algebra import Rejected
from verify._algebra.enclosures import constant_ball
from verify._algebra.reading import read, read_fact
from verify._algebra.signs import ANY, NEGATIVE, NULL, POSITIVE, SIGNS, Context, sign_of
from verify._algebra.terms import MAX_BITS, Term, constant, rational

# Inside the definition of a function, a parameter may also be a ball.
Point = Mapping[str, Node | Fraction | fmpq | arb]

_DEFINITE = (NEGATIVE, NULL, POSITIVE)
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def enclose(node: Node, point: Point, precision: int) -> arb:
    """A ball around the value. It is NaN if the formula is undefined or could not be shown not."""
    with ctx.workprec(precision):
        try:
            return arb(_value(node, point))
        except ArithmeticError:
            return arb.nan()


def exact_value(constant: Node) -> Fraction | None:
    """The value of a formula without variables, if it comes out as a rational number."""
    with ctx.workprec(128), suppress(ArithmeticError):
        if isinstance(value := _value(constant, {}), fmpq):
            return Fraction(int(value.p), int(value.q))
    return None


def holds(condition: Node, point: Point) -> bool | None:
    """Whether the condition is true at the point; None if it is undefined or too close to call.

    A true part settles an `or`, and a false part an `and`, whatever the other parts are.
    """
    if condition.op in SIGNS:
        signs, allowed = _signs(condition, point), SIGNS[condition.op]
        return None if signs & allowed and signs & ~allowed else bool(signs & allowed)
    parts = [holds(part, point) for part in condition.args]
    if condition.op == "not":
        return None if parts[0] is None else not parts[0]
    settling = condition.op == "or"
    return settling if settling in parts else None if None in parts else not settling


def _signs(relation: Node, point: Point) -> int:
    """The possible signs of left - right. Only exact algebra can show a tie between irrationals."""
    for precision in (128, 1024, 8192):
        with ctx.workprec(precision):
            try:
                gap = _value(Node("-", relation.args), point)
            except ArithmeticError:
                gap = arb.nan()
        if isinstance(gap, fmpq):
            return sign_of(gap)
        if gap > 0 or gap < 0:
            return POSITIVE if gap > 0 else NEGATIVE
        if precision == 128 and (signs := _exact_signs(relation, point)) in _DEFINITE:
            return signs
    return ANY


def _exact_signs(relation: Node, point: Point) -> int:
    context = Context()
    try:
        return context.signs(read_fact(context, relation, _as_terms(relation, point)).term)
    except Rejected:
        return ANY


def _as_terms(node: Node, point: Point) -> dict[str, Term]:
    values = {}
    for name in node.free:
        if isinstance(value := point[name], arb):
            raise Rejected("a value is not exact")
        values[name] = read(Context(), value) if isinstance(value, Node) else constant(value)
    return values


def _value(node: Node, point: Point) -> fmpq | arb:
    if isinstance(node.value, Fraction):
        return rational(node.value)
    if node.op == "name":
        given = point[str(node.value)]
        if isinstance(given, Node):
            return _value(given, {})
        return given if isinstance(given, arb) else rational(given)
    if node.op == "Integral":  # reading it shows that it exists
        with suppress(Rejected):
            term = read(Context(), node, _as_terms(node, point))
            if (ball := constant_ball(term, ctx.prec)).is_finite():
                return ball if term.rational is None else term.rational
        raise ArithmeticError("the integral is not shown to exist")
    if node.op == "Piecewise":
        return _value(_branch(node, point), point)
    return operate(node, [_value(arg, point) for arg in node.args])


def operate(node: Node, args: list[fmpq | arb]) -> fmpq | arb:
    """The node's operation on these values. Raises ArithmeticError unless it is surely defined."""
    value = _apply(node, args)
    if isinstance(value, fmpq):
        return value if value.height_bits() < MAX_BITS else arb(value)
    if not value.is_finite():
        raise ArithmeticError("not shown to be defined")
    return value.fmpq() if value.is_integer() and abs(value) < 2**64 else value


def _branch(piecewise: Node, point: Point) -> Node:
    for value, when in zip(piecewise.args[::2], piecewise.args[1::2], strict=True):
        chosen = holds(when, point)
        if chosen is None or not all(holds(c, point) for c in domain_conditions(when)):
            break
        if chosen:
            return value
    raise ArithmeticError("no branch is shown to apply")


def _apply(node: Node, args: list[fmpq | arb]) -> fmpq | arb:
    exact = all(isinstance(arg, fmpq) for arg in args)
    if node.op in FUNCTIONS:
        return _call(FUNCTIONS[node.op], args)
    match node.op, args:
        case "E", []:
            return arb.const_e()
        case "pi", []:
            return arb.pi()
        case "neg", [a]:
            return -a
        case "Abs", [a]:
            return abs(a)  # type: ignore[return-value]
        case "Min" | "Max", _:
            if exact:
                return min(args) if node.op == "Min" else max(args)
            return reduce(arb.min if node.op == "Min" else arb.max, map(arb, args))
        case "**", [a, b]:
            written = rational_value(node.args[1])
            if (written is None or written.denominator != 1) and not a >= 0:
                raise ArithmeticError("the base is not shown to be nonnegative")
            return _power(a, b)
    return _ARITHMETIC[node.op](*args)


def _call(function: Function, args: list[fmpq | arb]) -> fmpq | arb:
    numbers = [Fraction(int(arg.p), int(arg.q)) for arg in args if isinstance(arg, fmpq)]
    is_rational = len(numbers) == len(args)
    if function.exact and is_rational and (value := function.exact(*numbers)) is not None:
        return rational(value)
    if function.arb:
        return function.arb(*map(arb, args))
    point = dict(zip(function.parameters, args, strict=True))
    return _value(parse_tree(function.definition), point)


def _power(base: fmpq | arb, exponent: fmpq | arb) -> fmpq | arb:
    if isinstance(exponent, fmpq) and exponent.q == 1:
        count = int(exponent.p)
        if isinstance(base, fmpq) and base.height_bits() * abs(count) < MAX_BITS:
            return base**count if count >= 0 else (1 / base) ** -count
        if count > 0 and arb(base).contains(0):  # Arb's own power of such a ball is NaN
            return arb(0, (arb(base).abs_upper() ** count).upper())
    if base == 0 and exponent > 0:
        return fmpq(0)
    if not (base > 0 or base < 0):
        raise ArithmeticError("the base is not shown to be nonzero")
    return arb(base) ** arb(exponent)
