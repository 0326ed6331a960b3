"""The oracle's circular, gamma and step functions, on its fractions and intervals."""

import math
from fractions import Fraction

import mpmath

from tests.fuzz.intervals import (
    Interval,
    Unclear,
    Undefined,
    divide,
    ends,
    function,
    greatest,
    require,
    signs,
)

_LARGEST = 1e40
_LARGEST_EXACT_FACTORIAL = 300


def _bounds(x):
    low, high = ends(x)
    if max(-low, high) > _LARGEST:
        raise Unclear
    return low, high


def _wave(called, x):
    """Its slope is at most 1."""
    if x == 0:
        return Fraction(called == "cos")
    low, high = _bounds(x)
    return Interval(getattr(mpmath, called)(low)) + Interval(low - high, high - low)


def asin(x):
    require(1 - x, 0, 1)
    require(1 + x, 0, 1)
    return x if x == 0 else Interval(*(mpmath.asin(max(-1, min(1, end))) for end in ends(x)))


def floor(x):
    if isinstance(x, Fraction):
        return Fraction(math.floor(x))
    low, high = (int(mpmath.floor(end)) for end in _bounds(x))
    if low != high:
        raise Unclear
    return Fraction(low)


def sign(x):
    first, *others = signs(x)
    if others:
        raise Unclear
    return Fraction(first)


def _between_poles(called, x):
    """On so narrow an interval, a turning point is lost in the width that `Interval` adds."""
    if isinstance(x, Fraction) and x <= 0 and x.denominator == 1:
        raise Undefined
    low, high = _bounds(x)
    has_pole = low <= 0 and mpmath.floor(high) >= low
    if has_pole or high - low > abs(low) * mpmath.eps**0.75:
        raise Unclear
    return Interval(*map(getattr(mpmath, called), (low, high)))


def gamma(x):
    if x in range(1, _LARGEST_EXACT_FACTORIAL):
        return Fraction(math.factorial(int(x) - 1))
    return _between_poles("gamma", x)


def loggamma(x):
    require(x, 1)
    return function("log", gamma(x))


FUNCTIONS = {
    "sin": lambda x: _wave("sin", x),
    "cos": lambda x: _wave("cos", x),
    "tan": lambda x: divide(_wave("sin", x), _wave("cos", x)),
    "asin": asin,
    "acos": lambda x: Fraction(0) if x == 1 else Interval(mpmath.pi / 2) - asin(x),
    "atan": lambda x: function("atan", x),
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "sign": sign,
    "relu": lambda x: greatest(x, Fraction(0)),
    "sigmoid": lambda x: divide(Fraction(1), 1 + function("exp", -x)),
    "softplus": lambda x: function("log", 1 + function("exp", x)),
    "gamma": gamma,
    "factorial": lambda x: gamma(x + 1),
    "loggamma": loggamma,
    "digamma": lambda x: _between_poles("digamma", x),
}
