"""Compile trees to closures over balls, and conditions to scores that a minimiser can follow.

Balls cost only a few times as much as Python's floats. They never overflow, and they know when
cancellation has eaten their digits, so rounding noise is never mistaken for a violation.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Literal

from flint import arb, ctx

from theory._formula import Node, parse_tree, rational_value, substitute
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.factors import reduced
from verify._algebra.reading import read
from verify._algebra.signs import Context
from verify._kernel.goals import without_negation
from verify._search.points.quadrature import quadrature
from verify._search.points.trees import ONE, ZERO, at_call, tree_of

Values = Mapping[str, arb]
Function = Callable[[Values], arb]
Score = Callable[[Values], float]
Test = Callable[[Values], bool | None]
Measure = Literal["sides", "terms", "absolute"]

# A score is negative where its condition holds, 0 where it holds with equality, and else positive.
UNKNOWN = 1e6
TOP_PRECISION = 500
_APART = 1e4
_SMALLEST = 1e-300
_SHARP_BITS = 50


class Blurred(Exception):
    """The working precision is too low to tell."""


@lru_cache(maxsize=4096)
def normal_form(condition: Node, *, negated: bool = False) -> Node:
    """The condition, or its negation, with only `and` and `or` above <, <=, == and !=."""
    condition = without_negation(condition, negate=negated)
    op, args = condition.op, condition.args
    if op not in ("and", "or"):
        return Node(op.replace(">", "<"), args[::-1] if ">" in op else args)
    parts = [part for arg in args for part in split(normal_form(arg), op)]
    return parts[0] if len(parts) == 1 else Node(op, tuple(parts))


def split(condition: Node, connective: str) -> tuple[Node, ...]:
    return condition.args if condition.op == connective else (condition,)


def _sqrt(x: arb) -> arb:
    return x.sqrt() if x >= 0 or x < 0 else x.nonnegative_part().sqrt()


def _power(base: arb, exponent: arb) -> arb:
    if base > 0 or base.is_zero():
        return base**exponent
    if base < 0 or not exponent > 0:
        return arb.nan()
    return arb(0, base.abs_upper() ** exponent)


def _at_jumps(form: Callable[[arb], arb]) -> Callable[[arb], arb]:
    """A ball that is a whole number but for rounding, such as 3*(1/3), is taken for that number."""

    def snapped(x: arb) -> arb:
        is_whole = x.contains_integer() and x.rad() < 2.0**-80 and abs(x) < 2.0**60
        return form(arb(x.unique_fmpz()) if is_whole else x)

    return snapped


_OPERATIONS: dict[str, Callable[..., arb]] = {
    **{f.name: _at_jumps(f.arb) if f.is_whole else f.arb for f in FUNCTIONS.values() if f.arb},
    "E": arb.const_e,
    "pi": arb.pi,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": _power,
    "neg": operator.neg,
    "sqrt": _sqrt,
    "log1p": arb.log1p,
    "Abs": abs,
    "Min": lambda *parts: reduce(arb.min, parts),
    "Max": lambda *parts: reduce(arb.max, parts),
}


@lru_cache(maxsize=20_000)
def compile_value(node: Node) -> Function:
    """A function of the variables' values. It gives NaN where the node is undefined."""
    if node.op == "name":
        return operator.itemgetter(str(node.value))
    function = _compile_operation(node)
    if node.free:
        return function
    by_precision: dict[int, arb] = {}

    def constant(values: Values) -> arb:
        if (precision := ctx.prec) not in by_precision:
            by_precision[precision] = function(values)
        return by_precision[precision]

    return constant


def _compile_operation(node: Node) -> Function:
    if isinstance(fraction := node.value, Fraction):
        return lambda _: arb(fraction.numerator) / fraction.denominator
    if node.op == "Piecewise":
        return _compile_piecewise(node)
    if node.op == "Integral":
        return _compile_integral(node)
    if (steadier := _without_cancellation(node)) is not None:
        return compile_value(steadier)
    if node.op not in _OPERATIONS:
        return compile_value(at_call(FUNCTIONS[node.op].definition, node))
    operation = _OPERATIONS[node.op]
    parts = [compile_value(arg) for arg in node.args]
    if len(parts) == 1:
        [only] = parts
        return lambda values: operation(only(values))
    if len(parts) != 2:
        return lambda values: operation(*[part(values) for part in parts])
    left, right = parts
    exponent = rational_value(node.args[1]) if node.op == "**" else None
    if exponent is not None and exponent.denominator == 1:
        whole = exponent.numerator

        def integer_power(values: Values) -> arb:
            base = left(values)
            if (power := base**whole).is_finite() or whole < 0:
                return power
            return arb(0, base.abs_upper() ** whole) if base.is_finite() else base

        return integer_power
    return lambda values: operation(left(values), right(values))


def _without_cancellation(node: Node) -> Node | None:
    """Tails such as 1 - Phi(x) are far smaller than any precision could resolve as written."""
    match node:
        case Node("-", (left, Node(op, (x,)))) if left == ONE and (tail := _complement(op)):
            return substitute(tail, {"x": x})
        case Node("log", (Node("+", (left, right)),)) if ONE in (left, right):
            return Node("log1p", (right if left == ONE else left,))
    return None


@cache
def _complement(op: str) -> Node | None:
    """1 - f(x), if the algebra can write it with no subtraction."""
    if op in FUNCTIONS and FUNCTIONS[op].definition:
        with suppress(Rejected):
            term = reduced(read(Context(), parse_tree(f"1 - {op}(x)")))
            return tree_of(term) if len(term.parts) == 1 else None
    return None


def _compile_integral(node: Node) -> Function:
    integrand, dummy = compile_value(node.args[-1]), node.index
    low, high = (_compile_end(end) for end in node.args[1:3])

    def integral(values: Values) -> arb:
        inside = {name: values[name] for name in node.args[-1].free - {dummy}}
        return quadrature(lambda t: integrand(inside | {dummy: t}), low(values), high(values))

    return integral


def _compile_end(end: Node) -> Function:
    infinite = {Node("oo"): arb.pos_inf(), Node("neg", (Node("oo"),)): arb.neg_inf()}
    return (lambda _: infinite[end]) if end in infinite else compile_value(end)


def _compile_piecewise(node: Node) -> Function:
    branches = [
        (compile_value(value), compile_score(normal_form(when)))
        for value, when in zip(node.args[::2], node.args[1::2], strict=True)
    ]

    def piecewise(values: Values) -> arb:
        return next((value(values) for value, when in branches if when(values) <= 0), arb.nan())

    return piecewise


@lru_cache(maxsize=4096)
def compile_score(condition: Node, measure: Measure | None = None) -> Score:
    """How far a condition in normal form is from holding.

    With a `measure` the score is accurate on both sides of zero, and raises `Blurred` where more
    precision would help. Without one, it is accurate only where the condition fails.
    """
    if condition.op in ("and", "or"):
        parts = [compile_score(part, measure) for part in condition.args]
        combine = _all_of if condition.op == "and" else _any_of
        return lambda values: combine([part(values) for part in parts])
    return _compile_relation(condition, measure)


@lru_cache(maxsize=4096)
def compile_test(condition: Node) -> Test:
    """Whether a condition in normal form holds; None for a tie that may be only rounding.

    Where the condition fails, this is quicker than its score.
    """
    score = compile_score(condition)

    def by_score(values: Values) -> bool | None:
        return missing < 0 if (missing := score(values)) else None

    if "<" not in condition.op:
        return by_score
    smaller, larger = map(compile_value, condition.args)
    is_strict = condition.op == "<"

    def by_sides(values: Values) -> bool | None:
        low, high = smaller(values), larger(values)
        if is_strict:
            return low < high
        return low <= high or (not low > high and by_score(values))

    return by_sides


def _all_of(scores: list[float]) -> float:
    return min(UNKNOWN, sum(score for score in scores if score > 0)) or max(scores, default=-1.0)


def _any_of(scores: list[float]) -> float:
    return min(scores, default=UNKNOWN)


def _compile_relation(relation: Node, measure: Measure | None) -> Score:
    op, (left, right) = relation.op, relation.args
    signed = [(1, left), (-1, right)]
    if measure == "terms" or ZERO in relation.args:
        signed = [*signed_terms(left, 1), *signed_terms(right, -1)]
    added = [compile_value(term) for sign, term in signed if sign > 0]
    taken = [compile_value(term) for sign, term in signed if sign < 0]
    tie = 0.0 if op in ("<=", "==") else UNKNOWN
    is_bound = "<" in op and not measure
    smaller, larger = compile_value(left), compile_value(right)

    def score(values: Values) -> float:
        if is_bound and smaller(values) < larger(values):
            return -1.0
        terms = [term(values) for term in added] + [-term(values) for term in taken]
        gap = sum(terms[1:], terms[0])
        if measure and gap.rel_accuracy_bits() < _SHARP_BITS and ctx.prec < TOP_PRECISION:
            raise Blurred
        if gap < 0:
            holds = op != "=="
        elif gap > 0:
            holds = op == "!="
        else:
            return tie if _is_tie(gap, terms) else UNKNOWN
        if holds and not measure:
            return -1.0
        size = _logarithm(abs(gap)) if measure == "absolute" else _relative_size(abs(gap), terms)
        return -size if holds else size

    return score


def signed_terms(node: Node, sign: int) -> Iterator[tuple[int, Node]]:
    if node.op in ("+", "-") and _without_cancellation(node) is None:
        yield from signed_terms(node.args[0], sign)
        yield from signed_terms(node.args[1], sign if node.op == "+" else -sign)
    elif node.op == "neg":
        yield from signed_terms(node.args[0], -sign)
    else:
        yield sign, node


def _is_tie(gap: arb, terms: list[arb]) -> bool:
    scale = sum((term.abs_lower() for term in terms), arb(0))
    return bool(gap.is_finite() and gap.rad() * 2**80 <= (scale if scale > 0 else 1))


def _relative_size(gap: arb, terms: list[arb]) -> float:
    """The log of the ratio of positive to negative terms; past all those if one sort is absent."""
    above = below = arb(0)
    for term in terms:
        if term > 0:
            above += term
        elif term < 0:
            below -= term
    if above > 0 and below > 0:
        return _logarithm(gap / above.min(below))
    return _APART + math.asinh(max(-1e300, min(1e300, float(gap.log()))))


def _logarithm(size: arb) -> float:
    """Increasing, close to its argument near 0, and always a positive float."""
    return max(_SMALLEST, math.log1p(min(1e300, float(size.log1p()))))
