"""The oracle's numbers: fractions while they last, then intervals with ends in mpmath."""

import math
from fractions import Fraction
from functools import lru_cache

import mpmath

_EXACT_BITS = 40_000


class Undefined(Exception):
    pass


class Unclear(Exception):
    """Too large to evaluate, or too close to the edge of a function's domain to tell."""


class Interval:
    """Holds the values given, and is wider by far more than mpmath's rounding."""

    def __init__(self, *values):
        low, high, shift = min(values), max(values), 12 - mpmath.mp.prec
        self.low = low - mpmath.ldexp(abs(low), shift)
        self.high = high + mpmath.ldexp(abs(high), shift)

    def __neg__(self):
        return Interval(-self.low, -self.high)

    def __add__(self, other):
        low, high = ends(other)
        return Interval(self.low + low, self.high + high)

    def __mul__(self, other):
        if not isinstance(other, Interval | Fraction | int):
            return NotImplemented
        if other == 0:
            return Fraction(0)
        return Interval(*(a * b for a in ends(other) for b in (self.low, self.high)))

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def ends(x):
    if not isinstance(x, Interval):
        x = Interval(mpmath.mpf(x.numerator) / x.denominator)
    return x.low, x.high


def signs(x):
    """Those of -1, 0 and 1 that the number may have."""
    low, high = (x.low, x.high) if isinstance(x, Interval) else (x, x)
    return set(range((low > 0) - (low < 0), (high > 0) - (high < 0) + 1))


def require(x, *allowed):
    if not (possible := signs(x)) <= set(allowed):
        raise Unclear if possible & set(allowed) else Undefined


def _monotone(function, x):
    return Interval(*map(function, ends(x)))


def divide(a, b):
    require(b, -1, 1)
    return a * (_monotone(lambda x: 1 / x, b) if isinstance(b, Interval) else 1 / Fraction(b))


def greatest(*values):
    best, *others = values
    for other in others:
        gap = signs(other - best)
        if gap >= {-1, 1}:
            best = Interval(*map(max, ends(best), ends(other)))
        elif 1 in gap:
            best = other
    return best


def least(*values):
    return -greatest(*(-value for value in values))


def absolute(x):
    return greatest(x, -x, Fraction(0))


def whole_power(base, count):
    if count <= 0:
        return divide(Fraction(1), whole_power(base, -count)) if count else Fraction(1)
    if isinstance(base, Fraction):
        bits = max(abs(base.numerator), base.denominator).bit_length() - 1
        if bits * count < _EXACT_BITS:
            return base**count
    return _monotone(lambda x: x**count, base if count % 2 else absolute(base))


def real_power(base, exponent):
    require(base, 0, 1)
    if base == 0:
        require(exponent, 0, 1)
        if exponent != 0:
            require(exponent, 1)
        return Fraction(exponent == 0)
    if isinstance(exponent, Fraction) and exponent.denominator == 1 and abs(exponent) < 10**6:
        return whole_power(base, int(exponent))
    return function("exp", exponent * function("log", base))


def function(called, x):
    if called == "sqrt":
        require(x, 0, 1)
        if isinstance(x, Fraction):
            root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
            if root**2 == x:
                return root
    elif called == "log":
        require(x, 1)
        if x == 1:
            return Fraction(0)
    elif x == 0:
        return {"exp": 1, "cosh": 1, "erfc": 1, "Phi": Fraction(1, 2)}.get(called, 0) + Fraction(0)
    elif max(map(abs, ends(x))) > (1e15 if called in ("erf", "erfc", "Phi") else 1e70):
        raise Unclear
    if called == "Phi":
        return function("erfc", -x * function("sqrt", Fraction(1, 2))) * Fraction(1, 2)
    bounds = ends(absolute(x) if called == "cosh" else x)
    return Interval(*(_value(called, end, mpmath.mp.prec) for end in bounds))


@lru_cache(maxsize=512)
def _value(called, x, precision):
    """A formula's constants come up again at each point. `precision` is part of the cache's key."""
    return getattr(mpmath, called)(x)


class Vector:
    """Coordinates, continued by zeros. The number 0 serves as the zero vector."""

    def __init__(self, entries):
        self.entries = tuple(entries)

    def __add__(self, other):
        longer, shorter = sorted((self.entries, coordinates(other)), key=len, reverse=True)
        return Vector(
            [*(a + b for a, b in zip(longer, shorter, strict=False)), *longer[len(shorter) :]]
        )

    def __mul__(self, factor):
        return Vector(entry * factor for entry in self.entries)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def coordinates(vector):
    return () if vector == 0 else vector.entries


def dot(u, v):
    return sum((a * b for a, b in zip(coordinates(u), coordinates(v), strict=False)), Fraction(0))


def norm(v):
    return function("sqrt", absolute(dot(v, v)))
