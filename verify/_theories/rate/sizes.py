"""Sizes of formulas in several parameters, up to constant factors.

The scales X_0, X_1, ... are products of powers of the parameters, each bounded away from 0. The
scale (i, 0) is X_i, and (i, k + 1) is log(E + scale (i, k)). A monomial is a product of scales to
constant powers, and a size is one sum of monomials divided by another. All bounds hold once the
large scales are large enough.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import Any

import sympy

from theory._formula import (
    Node,
    domain_conditions,
    name,
    number,
    rational_value,
    unparse,
    variables,
)
from verify._algebra import Rejected
from verify._theories.rational_functions import as_formula, rational_function

Monomial = tuple[tuple[tuple[int, int], Any], ...]  # sorted pairs of a scale and its exponent
Sum = tuple[Monomial, ...]
Size = tuple[Sum, Sum]

MAX_TERMS = 200
_DECAY = 16  # exp(-x) is at most a constant over 1 + x**16


@cache
def _cancel(exponent: Any) -> Any:
    exponent = sympy.S.One * exponent
    return exponent if exponent.is_Rational else sympy.cancel(exponent)


@cache
def _monomial(*weighted: tuple[Any, Monomial]) -> Monomial:
    """The product of monomials, each to a power."""
    total: dict[tuple[int, int], Any] = {}
    for power, monomial in weighted:
        for scale, exponent in monomial:
            total[scale] = total.get(scale, 0) + power * exponent
    tidy = ((scale, _cancel(total[scale])) for scale in sorted(total))
    return tuple((scale, exponent) for scale, exponent in tidy if exponent != 0)


def _expand(left: Sum, right: Sum) -> Sum:
    if len(left) * len(right) > MAX_TERMS:
        raise Rejected("the formula has too many terms")
    return tuple(dict.fromkeys(_monomial((1, a), (1, b)) for a, b in product(left, right)))


def _times(a: Size | None, b: Size | None) -> Size | None:
    return a and b and _size(_expand(a[0], b[0]), _expand(a[1], b[1]))


def _plus(a: Size | None, b: Size | None) -> Size | None:
    return a and b and _size(_expand(a[0], b[1]) + _expand(b[0], a[1]), _expand(a[1], b[1]))


def _inverse(a: Size | None) -> Size | None:
    return a and _size(a[1], a[0])


def _raised(a: Size | None, power: Any) -> Size | None:
    """For a power that is not negative, or a size that is one monomial."""
    return a and _size(*(tuple(_monomial((power, m)) for m in part) for part in a))


def _size(above: Sum, below: Sum) -> Size:
    if len(below) == 1:
        above, below = _expand(above, (_monomial((-1, below[0])),)), ((),)
    return tuple(dict.fromkeys(above)), below


@dataclass(frozen=True)
class Estimate:
    """Bounds on a defined value's absolute value. `sign` is 1 for >= 0, -1 for <= 0, else 0."""

    sign: int
    lower: Size | None
    upper: Size | None


def exponents(node: Node, varying: Sequence[str], constants: list[Node]) -> list[Fraction]:
    """The powers in a product of powers. Its constant factors are added to `constants`."""
    if not set(variables(node)) & set(varying):
        constants.append(node)
        return [Fraction(0)] * len(varying)
    if node.op == "name":
        return [Fraction(v == node.value) for v in varying]
    if node.op in ("*", "/"):
        left, right = (exponents(arg, varying, constants) for arg in node.args)
        return [a + b if node.op == "*" else a - b for a, b in zip(left, right, strict=True)]
    power = rational_value(node.args[1]) if node.op == "**" else Fraction(node.op == "sqrt", 2)
    if not power:
        raise Rejected(f"`{unparse(node)}` is not a product of powers")
    return [power * a for a in exponents(node.args[0], varying, constants)]


class Sizes:
    """`holds` answers True only for a condition that is proved under the hypotheses."""

    one: Size = (((),), ((),))

    def __init__(
        self,
        varying: Sequence[str],
        scales: Sequence[Node],
        large: Collection[int],
        holds: Callable[[Node], bool],
    ) -> None:
        self.varying, self.scales, self.large, self.holds = varying, scales, large, holds
        self._known: dict[tuple[Any, str, Fraction | int], bool] = {}
        self._estimates: dict[Node, Estimate] = {}
        factors: list[Node] = []
        inverse = sympy.Matrix([exponents(scale, varying, factors) for scale in scales]).inv()
        if not all(self._is(factor, ">") for factor in factors):
            raise Rejected("a scale has a factor that may not be positive")
        self.monomials = {
            v: _monomial(*((inverse[row, i], (((i, 0), 1),)) for i in range(len(scales))))
            for row, v in enumerate(varying)
        }

    def _is(self, value: Any, relation: str, bound: Fraction | int = 0) -> bool:
        if (key := (value, relation, bound)) not in self._known:
            node = value if isinstance(value, Node) else as_formula(value)
            self._known[key] = self.holds(Node(relation, (node, number(bound))))
        return self._known[key]

    def hidden_by(self, hidden: Sequence[Node]) -> set[int]:
        """The scales whose logs are at most a constant times those of the parameters named."""
        if all(name(v) in hidden for v in self.varying):
            return set(range(len(self.scales)))
        found = [self.monomials[str(v.value)] for v in hidden if v.op == "name"]
        return {i for m in found if len({bool(x > 0) for _, x in m}) == 1 for (i, _), _ in m}

    def at_most(
        self,
        a: Size | None,
        b: Size | None,
        *,
        strictly: bool = False,
        hidden: Collection[int] = (),
    ) -> bool:
        """Whether a is O(b), or o(b) if `strictly`, but for the logs of the hidden scales."""
        if a is None or b is None:
            return False
        bounds = _expand(b[0], a[1])
        return all(
            any(
                self._bounded(_monomial((1, term), (-1, bound)), strictly, hidden)
                for bound in self._means(term, bounds)
            )
            for term in _expand(a[0], b[1])
        )

    def _means(self, term: Monomial, bounds: Sum) -> Iterable[Monomial]:
        """The terms of a sum, and geometric means of two of them, are each at most the sum."""
        yield from bounds
        for a, b in combinations(bounds, 2):
            gap, wanted = dict(_monomial((1, a), (-1, b))), dict(_monomial((1, term), (-1, b)))
            for share in (_cancel(wanted.get(scale, 0) / x) for scale, x in gap.items()):
                if self._is(share, ">=") and self._is(share, "<=", 1):
                    yield _monomial((share, a), (1 - share, b))

    def _bounded(self, monomial: Monomial, strictly: bool, hidden: Collection[int] = ()) -> bool:
        """Each scale outgrows every power of its log, so the first exponent that counts decides."""
        shrinking: set[int] = set()
        for (i, level), exponent in monomial:
            if i in shrinking or (level and i in hidden):
                continue
            if self._is(exponent, "<"):
                shrinking.add(i)
            elif not self._is(exponent, "<="):
                return False
        return not strictly or bool(shrinking.intersection(self.large))

    def eventually(self, condition: Node) -> bool:
        if condition.op not in ("<", "<=", ">", ">="):
            return False
        gap = self.estimate(Node("-", condition.args))
        return gap.sign == (-1 if "<" in condition.op else 1) and gap.lower is not None

    def estimate(self, node: Node) -> Estimate:
        """Raises `Rejected` unless the formula is eventually defined."""
        if node not in self._estimates:
            self._estimates[node] = self._estimate(node)
        return self._estimates[node]

    def _estimate(self, node: Node) -> Estimate:
        op = node.op
        if not set(variables(node)) & set(self.varying):
            if not all(map(self.holds, domain_conditions(node))):
                raise Rejected(f"`{unparse(node)}` may be undefined")
            for sign, relation in ((1, ">"), (-1, "<"), (1, ">=")):
                if self._is(node, relation):
                    return Estimate(sign, None if "=" in relation else self.one, self.one)
            return Estimate(0, None, self.one)
        if op == "name":
            size = _size((self.monomials[str(node.value)],), ((),))
            return Estimate(1, size, size)
        if op == "**" and set(variables(node.args[1])) & set(self.varying):
            return self.estimate(
                Node("exp", (Node("*", (node.args[1], Node("log", node.args[:1]))),))
            )
        if op == "Piecewise":
            raise Rejected("Piecewise has no rule in several parameters")
        a, *rest = map(self.estimate, node.args)
        match op, rest:
            case "neg" | "Abs", []:
                return Estimate(-a.sign if op == "neg" else 1, a.lower, a.upper)
            case "+" | "-", [b]:
                return self._sum(a, Estimate(b.sign if op == "+" else -b.sign, b.lower, b.upper))
            case "*", [b]:
                return Estimate(a.sign * b.sign, _times(a.lower, b.lower), _times(a.upper, b.upper))
            case "/", [b] if b.lower:
                lower, upper = (
                    _times(a.lower, _inverse(b.upper)),
                    _times(a.upper, _inverse(b.lower)),
                )
                return Estimate(a.sign * b.sign, lower, upper)
            case "**" | "sqrt", _:
                return self._power(node, a, node.args[1] if rest else number(Fraction(1, 2)))
            case "log", [] if a.sign == 1 and a.lower:
                return self._log(node.args[0], a)
            case "exp", []:
                if self.at_most(a.upper, self.one):
                    return Estimate(1, self.one, self.one)
                beyond = _plus(self.one, _raised(a.lower, _DECAY)) or self.one
                return Estimate(
                    1, beyond if a.sign > 0 else None, _inverse(beyond) if a.sign < 0 else None
                )
            case "Max" | "Min", _ if all(x.sign == 1 for x in (a, *rest)):
                turn = _inverse if op == "Min" else lambda size: size
                lower, upper = a.lower, a.upper
                for b in rest:
                    lower = turn(_plus(turn(lower), turn(b.lower)))
                    upper = turn(_plus(turn(upper), turn(b.upper)))
                return Estimate(1, lower, upper)
        raise Rejected(f"`{unparse(node)}` may be undefined, or its size is not a power or a log")

    def _sum(self, a: Estimate, b: Estimate) -> Estimate:
        if a.sign == b.sign != 0:
            lower = _plus(a.lower, b.lower) or a.lower or b.lower
            return Estimate(a.sign, lower, _plus(a.upper, b.upper))
        for larger, smaller in ((a, b), (b, a)):
            if self.at_most(smaller.upper, larger.lower, strictly=True):
                return larger
        return Estimate(0, None, _plus(a.upper, b.upper))

    def _power(self, node: Node, base: Estimate, exponent: Node) -> Estimate:
        written, power = rational_value(exponent), rational_function(exponent)
        whole = written is not None and written.denominator == 1
        sign = base.sign if whole and power % 2 else 1
        if whole or base.sign == 1:
            if self._is(exponent, ">" if base.lower is None else ">="):
                return Estimate(sign, _raised(base.lower, power), _raised(base.upper, power))
            if base.lower and self._is(exponent, "<="):
                lower, upper = (
                    _inverse(_raised(size, -power)) for size in (base.upper, base.lower)
                )
                return Estimate(sign, lower, upper)
            if base.lower and base.lower == base.upper and len(base.lower[0] + base.lower[1]) == 2:
                return Estimate(sign, _raised(base.lower, power), _raised(base.lower, power))
        raise Rejected(f"`{unparse(node)}` may be undefined, or its exponent has no one sign")

    def _log(self, argument: Node, a: Estimate) -> Estimate:
        def logs(scales: Iterable[tuple[int, int]]) -> Size:
            return _size(((), *((((i, level + 1), sympy.S.One),) for i, level in scales)), ((),))

        upper = None
        if a.lower and a.upper:
            upper = logs(scale for part in (*a.lower, *a.upper) for m in part for scale, _ in m)
        for sign, size in ((1, a.lower), (-1, _inverse(a.upper))):
            terms = size[0] if size and size[1] == ((),) else ()
            rising = [m for m in terms if self._bounded(_monomial((-1, m)), strictly=False)]
            scales = [scale for m in rising for scale in self._leading(m)]
            # Away from 1, the log outweighs the constant factors that sizes ignore.
            relation, edge = (">=", Fraction(101, 100)) if sign > 0 else ("<=", Fraction(99, 100))
            if any(i in self.large for i, _ in scales) or self._is(argument, relation, edge):
                return Estimate(sign, logs(scales), upper)
        sign = 1 if self._is(argument, ">=", 1) else -1 if self._is(argument, "<=", 1) else 0
        return Estimate(sign, None, upper)

    def _leading(self, monomial: Monomial) -> list[tuple[int, int]]:
        """For each i, the first scale (i, level) whose exponent is surely positive."""
        found: dict[int, int] = {}
        for (i, level), exponent in monomial:
            if i not in found and self._is(exponent, ">"):
                found[i] = level
        return list(found.items())
