"""Simple exact numbers near a given one, and the text that shows them."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

import mpmath
from flint import arb

from theory._errors import InputError
from theory._formula import Node, number, parse_tree, rational_value, substitute, unparse

SMALL_VALUES = tuple(
    map(Fraction, ["1", "0", "2", "1/2", "-1", "3", "4", "-2", "1/4", "10", "1/10", "5", "-1/2"])
)
_PLAIN_DIGITS = 60
_LARGEST_EXPONENT = 4000
_AGREEMENT = 1e-11

# A number is recognised when one of these functions takes it to a simple rational r.
_FORMS: dict[str, Callable[[float], float]] = {
    "r": lambda x: x,
    "sqrt(r)": lambda x: x**2,
    "log(r)": math.exp,
    "exp(r)": math.log,
    "r*E": lambda x: x / math.e,
    "r/E": lambda x: x * math.e,
    "r*log(2)": lambda x: x / math.log(2),
    "r/log(2)": lambda x: x * math.log(2),
    "r*pi": lambda x: x / math.pi,
    "r/pi": lambda x: x * math.pi,
    "sqrt(r*pi)": lambda x: x**2 / math.pi,
    "sqrt(r/pi)": lambda x: x**2 * math.pi,
    "sqrt(r*E)": lambda x: x**2 / math.e,
    "sqrt(r/E)": lambda x: x**2 * math.e,
    "r/E**2": lambda x: x * math.e**2,
    "r/E**3": lambda x: x * math.e**3,
    "r**(1/3)": lambda x: x**3,
    "r**(1/4)": lambda x: x**4,
    "log(r)/2": lambda x: math.exp(2 * x),
    "log(r)/3": lambda x: math.exp(3 * x),
    "2*log(r)": lambda x: math.exp(x / 2),
    "1/log(r)": lambda x: math.exp(1 / x),
    "sqrt(log(r))": lambda x: math.exp(x**2),
    "r + E": lambda x: x - math.e,
    "r - 1/E": lambda x: x + 1 / math.e,
    "r + log(2)": lambda x: x - math.log(2),
    "r - log(2)": lambda x: x + math.log(2),
    "exp(r) - 1": math.log1p,
    "1/(exp(r) - 1)": lambda x: math.log1p(1 / x),
}


def fraction_of(ball: arb) -> Fraction:
    mantissa, exponent = ball.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def is_whole(node: Node) -> bool:
    value = rational_value(node)
    return value is not None and value.denominator == 1


def complexity(value: Fraction) -> float:
    """Roughly the bits that it takes to say the number; trailing zeros come cheap."""
    cost = 0.5 * (value < 0)
    for part in (abs(value.numerator), value.denominator):
        significant, zeros = _without_zeros(part)
        cost += math.log2(max(1, significant)) + 2.5 * math.log2(1 + zeros)
    return cost


def _without_zeros(whole: int) -> tuple[int, int]:
    zeros = 0
    for stride in (256, 16, 1):
        while whole and whole % 10**stride == 0:
            whole, zeros = whole // 10**stride, zeros + stride
    return whole, zeros


def convergents(value: Fraction) -> Iterator[Fraction]:
    p, q, p_before, q_before = 1, 0, 0, 1
    while True:
        whole = math.floor(value)
        p, q, p_before, q_before = whole * p + p_before, whole * q + q_before, p, q
        yield Fraction(p, q)
        if value == whole:
            return
        value = 1 / (value - whole)


def stand_ins(ball: arb, digits: int) -> list[tuple[float, Node]]:
    """Numbers to try in place of this one, with their complexity, down to `digits` digits of it."""
    values = list(SMALL_VALUES)
    vast: list[tuple[float, Node]] = []
    if ball > 0 or ball < 0:
        sign, logarithm = 1 if ball > 0 else -1, abs(ball).log()
        order = float(logarithm) / math.log(10)
        rounds = [m * 10**k for k in range(4) for m in (1, 2, 3, 5, 7)]
        orders = [k for k in rounds if k < min(abs(order) + 3, _LARGEST_EXPONENT)]
        values += [sign * Fraction(10) ** (k if order > 0 else -k) for k in orders]
        if abs(order) < _LARGEST_EXPONENT:
            value = fraction_of(ball)
            values += _roundings(value, math.floor(order), digits)
            if abs(order) < 12:
                values += [c for c, _ in zip(convergents(value), range(24), strict=False)]
        elif abs(order) < 1e300:
            for exponent in _roundings(fraction_of(logarithm), int(math.log10(abs(order))), digits):
                power = Node("exp", (number(exponent),))
                vast.append(
                    (40 + complexity(exponent), power if sign > 0 else Node("neg", (power,)))
                )
    return [(complexity(value), number(value)) for value in dict.fromkeys(values)] + vast


def _roundings(value: Fraction, order: int, digits: int) -> list[Fraction]:
    kept = [*range(min(digits, 24)), *range(24, digits + 4, 4)]
    units = [Fraction(10) ** (order - places) for places in [-1, *kept]]
    return [way(value / unit) * unit for unit in units for way in (math.floor, math.ceil)]


@cache
def _form(text: str) -> Node:
    return parse_tree(text)


def closed_forms(value: float, *, tolerance: float = _AGREEMENT) -> list[tuple[float, Node]]:
    """Short expressions that agree with the value to a relative tolerance, simplest first."""
    found = []
    for rank, (text, inverse) in enumerate(_FORMS.items()):
        try:
            ends = sorted(inverse(abs(value) * (1 + side * tolerance)) for side in (-1, 1))
            low, high = map(Fraction, ends)
        except (ArithmeticError, ValueError):
            continue
        r = next(c for c in convergents((low + high) / 2) if low <= c <= high)
        # A match is no surprise once r has as many bits as the agreement.
        if r and complexity(r) < -0.7 * math.log2(tolerance) - (3 if rank else 0):
            node = substitute(_form(text), {"r": number(r)})
            cost = complexity(r) + (4 + rank / 10 if rank else 0)
            found.append((cost, node if value > 0 else Node("neg", (node,))))
    if not found and 1e-3 < abs(value) < 1e3:
        match mpmath.findpoly(mpmath.mpf(value), 2, maxcoeff=100, tol=tolerance):
            case [a, b, c]:
                sign = "+" if 2 * a * value + b > 0 else "-"
                found.append((12, parse_tree(f"({-b} {sign} sqrt({b * b - 4 * a * c}))/({2 * a})")))
    return sorted(found, key=lambda entry: entry[0])


def exact_text(node: Node) -> str:
    """A value as text: p/q where it is rational, and otherwise tidied."""
    if rational_value(node) is None:
        from theory._formula import to_sympy  # slow to import, and most values are rational

        try:
            tidy = parse_tree(text := str(to_sympy(node)))
        except (InputError, TypeError, ValueError):
            return unparse(node)
        if not tidy.free <= node.free:  # such as sympy's I or zoo
            return unparse(node)
        if rational_value(node := tidy) is None:
            return text
    value = rational_value(node) or Fraction(0)
    top, bottom = _whole_text(abs(value.numerator)), _whole_text(value.denominator)
    bottom = f"({bottom})" if "*10**" in bottom else bottom
    return "-" * (value < 0) + top + (f"/{bottom}" if value.denominator > 1 else "")


def _whole_text(whole: int) -> str:
    significant, zeros = _without_zeros(whole)
    if zeros < _PLAIN_DIGITS:
        return str(whole)
    return f"{significant}*10**{zeros}" if significant > 1 else f"10**{zeros}"
