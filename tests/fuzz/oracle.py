"""An evaluator in rationals and mpmath that shares no arithmetic with the kernel or the search."""

import operator
from fractions import Fraction

import mpmath

from theory._formula import parse_tree

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


class Undefined(Exception):
    pass


class Unclear(Exception):
    """Too large to evaluate, or too close to the edge of a function's domain to tell."""


def truth(text, point, digits=120):
    """True, False, or None where irrational sides agree to nearly all digits."""
    with mpmath.workdps(digits):
        values = {name: _value(parse_tree(str(value)), {}) for name, value in point.items()}
        return _truth(parse_tree(text), values)


def _real(x):
    return mpmath.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def _sign(a, b=Fraction(0)):
    if not (isinstance(a, Fraction) and isinstance(b, Fraction)):
        a, b = _real(a), _real(b)
        if abs(a - b) < max(1, abs(a), abs(b)) * mpmath.mpf(10) ** (-mpmath.mp.dps // 2):
            return None
    return (a > b) - (a < b)


def _truth(node, values):
    if node.op in _SIGNS:
        sign = _sign(*(_value(side, values) for side in node.args))
        return None if sign is None else sign in _SIGNS[node.op]
    parts = [_truth(part, values) for part in node.args]
    if node.op == "not":
        return None if parts[0] is None else not parts[0]
    decisive = node.op == "or"
    return decisive if decisive in parts else None if None in parts else not decisive


def _require(x, *signs):
    if (sign := _sign(x)) not in signs:
        raise Unclear if sign is None else Undefined
    return sign


def _is_literal(node):
    arithmetic = ("number", "neg", "**", *_ARITHMETIC)
    return node.op in arithmetic and all(map(_is_literal, node.args))


def _power(base, exponent, is_literal):
    if abs(exponent) > 10**12:
        raise Unclear
    if is_literal and isinstance(exponent, Fraction) and exponent.denominator == 1:
        if exponent < 0:
            _require(base, -1, 1)
        return base ** int(exponent)
    if _require(base, 0, 1) == 0:
        return Fraction(_require(exponent, 0, 1) == 0)
    return _real(base) ** _real(exponent)


def _value(node, values):
    op = node.op
    if op in ("number", "name"):
        return node.value if op == "number" else values[node.value]
    if op == "Piecewise":
        for branch, when in zip(node.args[::2], node.args[1::2], strict=True):
            if (chosen := _truth(when, values)) is None:
                raise Unclear
            if chosen:
                return _value(branch, values)
        raise Undefined
    args = [_value(arg, values) for arg in node.args]
    if op == "**":
        return _power(*args, _is_literal(node.args[1]))
    if not all(isinstance(arg, Fraction) for arg in args):
        args = [_real(arg) for arg in args]
    if op == "/":
        _require(args[1], -1, 1)
    exact = {**_ARITHMETIC, "neg": operator.neg, "Abs": abs, "Min": min, "Max": max}
    if op in exact:
        return exact[op](*args)
    if op in ("E", "pi"):
        return +(mpmath.e if op == "E" else mpmath.pi)
    [x] = args
    if op == "sqrt":
        return _power(x, Fraction(1, 2), True)
    if op == "log":
        _require(x, 1)
    elif abs(x) > 10**15:
        raise Unclear
    return (mpmath.ncdf if op == "Phi" else getattr(mpmath, op))(_real(x))
