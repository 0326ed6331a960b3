"""Bound each part of a formula in several parameters from both sides, up to constant factors.

All bounds hold once the large scales are large enough. Each sign comes from a lemma.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import Literal, NamedTuple

from theory._formula import (
    Node,
    domain_conditions,
    number,
    parse_tree,
    parse_value,
    rational_value,
    substitute,
    unparse,
)
from theory._functions import FUNCTIONS, Function
from verify._algebra import Rejected
from verify._algebra.terms import ZERO, Term, constant
from verify._kernel.lemmas import Lemmas
from verify._kernel.step import Record
from verify._theories.rate import sizes
from verify._theories.rate.regime import Regime
from verify._theories.rate.sizes import UNIT, Means, Root, Size, inverse, plus, raised, times

# Away from 1, a log outweighs the constant factors that sizes ignore.
AWAY_FROM_ONE = {1: (">=", Fraction(101, 100)), -1: ("<=", Fraction(99, 100))}


class Larger(Record, frozen=True):
    """The first (0) or second (1) term of a sum outgrows the other."""

    term: Literal[0, 1]
    means: Means


class Log(Record, frozen=True):
    """The log's sign. Its argument, or for -1 the reciprocal, is above these roots."""

    sign: Literal[-1, 1]
    roots: tuple[Root, ...]


class Basis(Record, frozen=True):
    """The scales, and every choice that an estimate needs, under the formula that it is for."""

    scales: dict[str, str | None]  # each with a constant below it, or None if it is large
    parameters: dict[str, str]  # each as a formula in the scales
    sums: dict[str, Larger] = {}  # noqa: RUF012 (msgspec copies it)
    logs: dict[str, Log] = {}  # noqa: RUF012
    bounded_exponentials: dict[str, Means] = {}  # noqa: RUF012
    exponentials_outgrow: int = 1  # exp(x) is at least a constant times 1 + x to this power


class Estimate(NamedTuple):
    """Bounds on a defined value's absolute value. `sign` is 1 for >= 0, -1 for <= 0, else 0."""

    sign: int
    lower: Size | None
    upper: Size | None


_BOUNDED = Estimate(0, None, UNIT)


class Estimator:
    def __init__(self, regime: Regime, basis: Basis, lemmas: Lemmas) -> None:
        self.regime, self.basis, self.lemmas = regime, basis, lemmas
        self.scales = sizes.Scales([x is None for x in basis.scales.values()], self._of_constants)
        self._known: dict[Node, Estimate] = {}
        for (text, floor), (level, *_) in zip(
            basis.scales.items(), self.scales.levels, strict=True
        ):
            scale = parse_value(text)
            if floor is None and scale not in regime.growing:
                raise Rejected(f"{text} is not said to be large")
            if floor is not None and not (
                self._of_constants(f"({floor}) > 0")
                and self.holds(Node(">=", (scale, parse_value(floor))))
            ):
                raise Rejected(f"{text} is not shown to stay above the positive constant {floor}")
            self._known[scale] = Estimate(1, Size((level,)), Size((level,)))

    def holds(self, claim: Node) -> bool:
        regime = self.regime
        given = regime.fixed_given if regime.is_constant(claim) else regime.given
        return self.lemmas.holds(claim, given, regime.integer)

    def _of_constants(self, claim: Node | str) -> bool:
        claim = parse_tree(claim) if isinstance(claim, str) else claim
        return self.regime.is_constant(claim) and self.holds(claim)

    def compares(self, node: Node, relation: str, bound: Fraction | int = 0) -> bool:
        return self.holds(Node(relation, (node, number(bound))))

    def estimate(self, node: Node) -> Estimate:
        """Raises `Rejected` unless the formula is eventually defined."""
        if node not in self._known:
            is_constant = self.regime.is_constant(node)
            self._known[node] = self._constant(node) if is_constant else self._varying(node)
        return self._known[node]

    def _constant(self, node: Node) -> Estimate:
        if not all(map(self.holds, domain_conditions(node))):
            raise Rejected(f"`{unparse(node)}` may be undefined")
        for sign, relation, lower in ((1, ">", UNIT), (-1, "<", UNIT), (1, ">=", None)):
            if self.compares(node, relation):
                return Estimate(sign, lower, UNIT)
        return _BOUNDED

    def _varying(self, node: Node) -> Estimate:
        if node.op == "name":
            in_scales = parse_value(self.basis.parameters[str(node.value)])
            if not self.holds(Node("==", (node, in_scales))):
                raise Rejected(f"{node.value} is not shown to be `{unparse(in_scales)}`")
            return self.estimate(in_scales)
        if node.op == "**" and not self.regime.is_constant(node.args[1]):
            parts = dict(zip("ab", node.args, strict=True))
            return self.estimate(substitute(parse_tree("exp(b*log(a))"), parts))
        if (function := FUNCTIONS.get(node.op)) and function.definition:
            parts = dict(zip(function.parameters, node.args, strict=True))
            return self.estimate(substitute(parse_tree(function.definition), parts))
        if node.op == "Piecewise" or node.index:
            raise Rejected(f"{node.op} has no rule in several parameters")
        match node.op, [self.estimate(arg) for arg in node.args]:
            case "neg", [a]:
                return a._replace(sign=-a.sign)
            case "Abs", [a]:
                return a._replace(sign=1)
            case "+", [a, b]:
                return self.of_sum(node, a, b)
            case "-", [a, b]:
                return self.of_sum(node, a, b._replace(sign=-b.sign))
            case "*", [a, b]:
                return _product(a, b)
            case "/", [a, b] if b.lower:
                return _product(a, _reciprocal(b))
            case "**", [a, _]:
                return self._of_power(node, a)
            case "log", [a] if a.sign == 1 and a.lower:
                return self.of_log(node, a)
            case "exp", [a]:
                return self.of_exp(node, a)
            case "floor", [a]:
                return self.of_sum(node, a, _BOUNDED)
            case _, [_] if function and _is_bounded_everywhere(function):
                return _BOUNDED
            case "Max", args if all(a.sign == 1 for a in args):
                return reduce(_sum_of_like_signs, args)
            case "Min", args if all(a.sign == 1 for a in args):
                return _reciprocal(reduce(_sum_of_like_signs, map(_reciprocal, args)))
        raise Rejected(f"`{unparse(node)}` may be undefined, or its size is not a power or a log")

    def of_sum(self, node: Node, a: Estimate, b: Estimate) -> Estimate:
        if choice := self.basis.sums.get(unparse(node)):
            larger, smaller = (b, a) if choice.term else (a, b)
            self.scales.require_below(smaller.upper, larger.lower, choice.means, vanishing=True)
            return larger
        if a.sign == b.sign != 0:
            return _sum_of_like_signs(a, b)
        return Estimate(0, None, plus(a.upper, b.upper))

    def _of_power(self, node: Node, base: Estimate) -> Estimate:
        typed, power = node.args[1], sizes.exponent(node.args[1])
        written = rational_value(typed)
        is_whole = written is not None and written.denominator == 1
        sign = base.sign if written is not None and written % 2 == 1 else 1
        if is_whole or base.sign == 1:
            if self.compares(typed, ">" if base.lower is None else ">="):
                return Estimate(sign, raised(base.lower, power), raised(base.upper, power))
            if base.lower and self.compares(typed, "<="):
                lower, upper = raised(base.lower, -power), raised(base.upper, -power)
                return _reciprocal(Estimate(sign, lower, upper))
            if base.lower and base.lower == base.upper and [*map(len, base.lower)] == [1, 1]:
                return Estimate(sign, raised(base.lower, power), raised(base.lower, power))
        raise Rejected(f"`{unparse(node)}` may be undefined, or its exponent has no one sign")

    def of_log(self, node: Node, a: Estimate) -> Estimate:
        argument, upper = node.args[0], None
        if a.lower and a.upper:
            levels = [x for part in (*a.lower, *a.upper) for m in part for x in sizes.powers(m)]
            if not self.scales.log_of.keys() >= set(levels):
                raise Rejected("logs nest too deeply")
            upper = _one_plus(self.scales.log_of[level] for level in levels)
        if choice := self.basis.logs.get(unparse(node)):
            size = a.lower if choice.sign == 1 else inverse(a.upper)
            logs = self.scales.logs_below(size, choice.roots)
            if self.scales.large.isdisjoint(logs) and not self.compares(
                argument, *AWAY_FROM_ONE[choice.sign]
            ):
                raise Rejected(f"`{unparse(argument)}` is not shown to stay away from 1")
            return Estimate(choice.sign, _one_plus(logs), upper)
        if self.compares(argument, ">=", 1):
            return Estimate(1, None, upper)
        return Estimate(-1 if self.compares(argument, "<=", 1) else 0, None, upper)

    def of_exp(self, node: Node, a: Estimate) -> Estimate:
        if (means := self.basis.bounded_exponentials.get(unparse(node))) is not None:
            self.scales.require_below(a.upper, UNIT, means)
            return Estimate(1, UNIT, UNIT)
        power = constant(abs(self.basis.exponentials_outgrow))
        size = plus(UNIT, raised(a.lower, power)) or UNIT
        return Estimate(1, size if a.sign > 0 else None, inverse(size) if a.sign < 0 else None)

    def hidden_size(self) -> Size | None:
        """Of 1 and each hidden parameter and its reciprocal: a soft form hides this sum's log."""
        named = [self.estimate(node) for node in self.regime.hidden if node.op == "name"]
        return reduce(plus, [UNIT, *(x for a in named for x in (a.lower, inverse(a.upper)))])


def _is_bounded_everywhere(function: Function) -> bool:
    sides = {parse_tree(bound).op[0] for bound in function.bounds}
    return sides == {"<", ">"} and not function.domain


def _product(a: Estimate, b: Estimate) -> Estimate:
    return Estimate(a.sign * b.sign, times(a.lower, b.lower), times(a.upper, b.upper))


def _reciprocal(a: Estimate) -> Estimate:
    return Estimate(a.sign, inverse(a.upper), inverse(a.lower))


def _sum_of_like_signs(a: Estimate, b: Estimate) -> Estimate:
    return Estimate(a.sign, plus(a.lower, b.lower) or a.lower or b.lower, plus(a.upper, b.upper))


def _one_plus(levels: Iterable[Term]) -> Size:
    return Size(tuple(dict.fromkeys([ZERO, *levels])))
