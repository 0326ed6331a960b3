"""Zeros that have no formula: found as changes of sign, and stated as the kernel's `Zero`."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from flint import arb, ctx

from theory._formula import FormulaError, Node, number, parse_tree, unparse
from verify._algebra import Rejected
from verify._algebra.balls import holds
from verify._algebra.factors import factor
from verify._algebra.reading import read
from verify._algebra.signs import Context
from verify._algebra.terms import Term
from verify._kernel.points import Zero
from verify._search.points.evaluation import compile_value
from verify._search.points.numbers import closed_forms, fraction_of
from verify._search.points.trees import ZERO

Curve = Callable[[arb], arb]
Bracket = tuple[arb, arb]

_MOST_STEPS = 120
_SPARE_BITS = 20
_BRACKET_DIGITS = 12


def brackets(curve: Curve, grid: Sequence[arb]) -> Iterator[Bracket]:
    """The neighbours in an increasing grid between which the curve changes sign."""
    signed = [(x, curve(x)) for x in grid]
    yield from ((x, x) for x, y in signed if y.is_zero())
    yield from ((a, b) for (a, before), (b, after) in pairwise(signed) if before * after < 0)


def zero_between(curve: Curve, low: arb, high: arb) -> arb:
    """Ridders' method, to the working precision. NaN if the change of sign is a pole or a jump."""
    at_low, at_high = curve(low), curve(high)
    if at_low.is_zero() or not at_low * at_high < 0:
        return low if at_low.is_zero() else arb.nan()
    small, previous = abs(at_low).max(abs(at_high)) * 2.0**-40, low
    for _ in range(_MOST_STEPS):
        at_middle = curve(middle := ((low + high) / 2).mid())
        spread = (at_middle * at_middle - at_low * at_high).sqrt()
        x = (middle + (middle - low) * at_middle / (spread if at_low > 0 else -spread)).mid()
        at_x, error = curve(x), abs(x) / arb(2) ** (ctx.prec - _SPARE_BITS)
        if not at_x.is_finite():
            break
        if at_x.contains(0) or abs(x - previous) <= error:
            return x + arb(0, error.upper()) if abs(at_x) < small else arb.nan()
        if at_x * at_middle < 0:
            low, at_low = middle, at_middle
        elif at_x * at_high < 0:
            low, at_low = high, at_high
        high, at_high, previous = x, at_x, x
    return arb.nan()


def exact_zero(formula: Node, name: str, value: arb) -> Node | Zero | None:
    """The zero at this value of a formula in one variable, in closed form if it has one."""
    if formula.free != {name} or not (value.is_zero() or 1e-100 < abs(value) < 1e100):
        return None
    forms = [ZERO] if value.is_zero() else [form for _, form in closed_forms(float(value))]
    for form in forms[:2]:
        if holds(Node("==", (formula, ZERO)), {name: form}):
            return form
    unit = Fraction(10) ** (math.floor(math.log10(abs(float(value)) or 1)) + 1 - _BRACKET_DIGITS)
    low = math.floor(fraction_of(value) / unit) * unit
    for piece in (*_factors(formula), formula):
        with ctx.workprec(256):
            ends = [arb(end.numerator) / end.denominator for end in (low, low + unit)]
            before, after = (compile_value(piece)({name: end}) for end in ends)
            if before * after < 0:
                return Zero(unparse(piece), unparse(number(low)), unparse(number(low + unit)))
    return None


def _factors(formula: Node) -> list[Node]:
    with suppress(Rejected, FormulaError):
        bases = [base for base, count in factor(read(Context(), formula))[1] if count > 0]
        return [_as_usual(base) for base in bases if base.variables]
    return []


def _as_usual(term: Term) -> Node:
    """Plus or minus the term, with its highest power first and added: x**5 - x - 1."""

    def degree(summand: Term) -> Fraction:
        [monomial] = summand.parts
        return Fraction(sum(e for atom, e in monomial if atom.variables))

    first, *rest = sorted(term.summands(), key=degree, reverse=True)
    sign = -1 if first.text.startswith("-") else 1
    return parse_tree(" + ".join(str(part * sign) for part in (first, *rest)).replace("+ -", "- "))
