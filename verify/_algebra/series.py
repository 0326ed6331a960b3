"""Asymptotic expansions of terms as a quantity t grows without bound, with their error terms.

A scale is exp(a1*g1 + a2*g2 + ...), stored as its pairs (g, a) with the fastest g first. Each g
grows without bound: it is a scale itself, or an integer k that stands for log applied k times to
t. A series is a list of pairs (scale, coefficient), largest scale first. A last coefficient of None
stands for O(scale); without one, the series is exact. Coefficients and the a's do not depend on t.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cmp_to_key
from math import factorial, prod
from typing import Any

from theory._functions import FUNCTIONS, Function
from verify._algebra import Rejected, reading, terms
from verify._algebra.derivatives import derivative, smoothness
from verify._algebra.factors import factor
from verify._algebra.signs import ANY, NEGATIVE, NULL, POSITIVE, Context, Fact
from verify._algebra.templates import template
from verify._algebra.terms import (
    ONE,
    Atom,
    Exponent,
    Integral,
    Term,
    base_of,
    call,
    constant,
    variable,
)

Scale = tuple[tuple["int | Scale", Term], ...]
Series = list[tuple[Scale, Term | None]]

UNIT: Scale = ()
GROWING: Scale = ((1, ONE),)
SHRINKING: Scale = ((1, -ONE),)


class Imprecise(Rejected):
    """The leading terms cancelled, so more of them are needed."""


class Expander:
    """Expands terms in one variable, given as a series in t, keeping `order` terms of each."""

    def __init__(self, context: Context, name: str, series: Series, order: int) -> None:
        self.context, self.name, self.order = context, name, order
        self._orders: dict[tuple[Scale, Scale], int] = {}
        self._atoms: dict[str, Series] = {name: self._sum(series)}

    def expand(self, term: Term) -> Series:
        entries: Series = []
        for monomial, c in term.parts.items():
            fixed = tuple(power for power in monomial if self.name not in power[0].variables)
            series: Series = [(UNIT, Term({fixed: c}))]
            for atom, exponent in monomial:
                if self.name in atom.variables:
                    series = self._product(series, self._power(self._atom(atom), exponent))
            entries += series
        return self._sum(entries)

    def expand_factors(self, term: Term) -> Series:
        """The same, factor by factor, so that a small factor is not lost in a large sum."""
        scale, factors = factor(term)
        series: Series = [(UNIT, constant(scale))]
        for base, exponent in factors:
            series = self._product(series, self._power(self.expand(base), exponent))
        return series

    def leading(self, series: Series) -> tuple[Scale, Term, int] | None:
        """The first scale with a nonzero coefficient, that coefficient and its sign."""
        for scale, coefficient in series:
            if coefficient is None:
                raise Imprecise("the leading term of an expansion could not be found")
            if sign := self._sign(coefficient):
                return scale, coefficient, sign
        return None

    def compare(self, left: Scale, right: Scale) -> int:
        """1 if left/right grows without bound, -1 if it vanishes, 0 if the two are equal."""
        if left == right:
            return 0
        if (left, right) not in self._orders:
            ratio = self._scale([*left, *((g, -a) for g, a in right)])
            signs = (self._sign(a) for _, a in ratio)
            self._orders[left, right] = next(filter(None, signs), 0)
        return self._orders[left, right]

    def _sign(self, term: Term) -> int:
        signs = self.context.decide(term, NEGATIVE, NULL, POSITIVE)
        return (signs == POSITIVE) - (signs == NEGATIVE)

    def _faster(self, left: int | Scale, right: int | Scale) -> int:
        if isinstance(left, int) and isinstance(right, int):
            return right - left
        return self.compare(as_scale(left), as_scale(right))

    def _scale(self, pairs: Iterable[tuple[int | Scale, Term]]) -> Scale:
        merged: list[tuple[int | Scale, Term]] = []
        for g, a in _descending(pairs, self._faster):
            if merged and not self._faster(merged[-1][0], g):
                a += merged.pop()[1]
            merged.append((g, a))
        return tuple((g, a) for g, a in merged if not self.context.shows(Fact(a, NULL)))

    def _sum(self, entries: Series) -> Series:
        merged: Series = []
        for scale, c in _descending(entries, self.compare):
            if merged and not self.compare(merged[-1][0], scale):
                other = merged.pop()[1]
                c = None if c is None or other is None else c + other
            merged.append((scale, c))
        series: Series = []
        for scale, c in merged:
            if c is None or len(series) == self.order:
                return [*series, (scale, None)]
            if not self.context.shows(Fact(c, NULL)):
                series.append((scale, c))
        return series

    def _product(self, left: Series, right: Series) -> Series:
        return self._sum(
            [
                (self._scale(m + n), None if a is None or b is None else a * b)
                for m, a in left
                for n, b in right
            ]
        )

    def _compose(self, coefficients: Sequence[Term], small: Series) -> Series:
        """c0 + c1*s + c2*s**2 + ... for s that vanishes, with an error of the next power's size."""
        series: Series = [(UNIT, None)]
        for coefficient in reversed(coefficients):
            series = self._sum([(UNIT, coefficient), *self._product(series, small)])
        return series

    def _normalised(self, series: Series) -> tuple[Scale, Term, Series]:
        """The series as coefficient * scale * (1 + small)."""
        if (lead := self.leading(series)) is None:
            raise terms.Undefined("the term is zero")
        scale, coefficient, _ = lead
        inverse = tuple((g, -a) for g, a in scale), reading.power(self.context, coefficient, -1)
        rest = series[series.index((scale, coefficient)) + 1 :]
        return scale, coefficient, self._product(rest, [inverse])

    def _power(self, series: Series, exponent: Exponent) -> Series:
        if exponent == 1 or (not series and exponent > 0):
            return series
        if exponent.denominator == 1 and 1 < exponent <= terms.MAX_EXPANDED:
            return self._product(series, self._power(series, exponent - 1))
        scale, coefficient, small = self._normalised(series)
        lead = reading.power(self.context, coefficient, exponent)
        binomials = [
            constant(prod(Fraction(exponent - j, j + 1) for j in range(k)))
            for k in range(self.order)
        ]
        outer = tuple((g, a * exponent) for g, a in scale)
        return self._product([(outer, lead)], self._compose(binomials, small))

    def _atom(self, atom: Atom) -> Series:
        if atom not in self._atoms:
            inner = self.expand(atom.argument)
            if isinstance(atom, Integral):
                self._atoms[atom] = self._integral(atom, inner)
            elif atom.kind in ("log", "exp"):
                self._atoms[atom] = self._log(inner) if atom.kind == "log" else self._exp(inner)
            else:
                is_base = atom.kind == "base"
                self._atoms[atom] = inner if is_base else self._call(FUNCTIONS[atom.kind], inner)
        return self._atoms[atom]

    def _log(self, series: Series) -> Series:
        scale, coefficient, small = self._normalised(series)
        taylor = [reading.log(self.context, coefficient)]
        taylor += [constant(Fraction((-1) ** (k + 1), k)) for k in range(1, self.order + 1)]
        return self._sum([*((as_scale(g), a) for g, a in scale), *self._compose(taylor, small)])

    def split(self, series: Series) -> tuple[Scale, Term, Series]:
        """The part that grows, the constant, and the part that vanishes."""
        large, middle, small = [], terms.ZERO, []
        for scale, c in series:
            size = self.compare(scale, UNIT)
            if size < 0:
                small.append((scale, c))
            elif c is None:
                raise Imprecise("the constant term of an expansion could not be found")
            elif size > 0:
                large.append((scale, c))
            else:
                middle = c
        return tuple(large), middle, small

    def _exp(self, series: Series) -> Series:
        large, middle, small = self.split(series)
        taylor = [constant(Fraction(1, factorial(k))) for k in range(self.order)]
        return self._product([(large, terms.exp(middle))], self._compose(taylor, small))

    def _call(self, function: Function, series: Series) -> Series:
        """By Taylor's theorem at an ordinary point, and otherwise as the table says."""

        def at(text: str, x: Series) -> Series:
            return Expander(self.context, "x", x, self.order).expand(template(text))

        large, middle, small = self.split(series)
        lead = self.leading([(as_scale(g), a) for g, a in large])
        if lead is None and str(middle) in function.near:
            return at(function.near[str(middle)], series)
        if lead is None:
            return self._taylor(call(function.name, variable(self.name)), middle, small)
        if function.name == "floor":  # within 1 of its argument, at both ends of the line
            return self._sum([*series, (UNIT, None)])
        if lead[2] < 0 and function.reflection:
            return at(function.reflection, self._product([(UNIT, -ONE)], series))
        if lead[2] < 0 or function.far is None:
            raise Rejected(f"{function.name} has no series far out")
        first_terms, error = function.far(self.order)
        size = self.leading(at(error, series))
        return self._sum([*at(first_terms, series), (size[0] if size else UNIT, None)])

    def _integral(self, integral: Integral, high: Series) -> Series:
        large, middle, small = self.split(high)
        inside = integral.integrand.variables | {integral.dummy} | integral.low.variables
        if large or self.name in inside:
            raise Rejected("an integral has a series only as its upper end nears a point")
        moving = Integral(integral.integrand, integral.dummy, integral.low, variable(self.name))
        return self._taylor(base_of(moving), middle, small)

    def _taylor(self, term: Term, middle: Term, small: Series) -> Series:
        """The term at middle + small."""

        def at_middle(part: Term) -> Term:
            return reading.substitute(self.context, part, {self.name: middle})

        for gap, signs in smoothness(term, self.name):
            if self.context.decide(at_middle(gap), signs, ANY & ~signs) != signs:
                raise Rejected(f"{term} has no series at {middle}")
        coefficients = []
        for k in range(self.order):
            coefficients.append(at_middle(term) * Fraction(1, factorial(k)))
            term = derivative(term, self.name)
        return self._compose(coefficients, small)


def _descending(pairs: Iterable[Any], compare: Callable[[Any, Any], int]) -> list[Any]:
    key = cmp_to_key(compare)
    return sorted(pairs, key=lambda pair: key(pair[0]), reverse=True)


def as_scale(growth: int | Scale) -> Scale:
    return ((growth + 1, ONE),) if isinstance(growth, int) else growth
