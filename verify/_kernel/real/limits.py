"""Limits and eventual signs, at infinity or at one side of a point, for each value of the rest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from theory._formula import Node
from verify._kernel import Rejected
from verify._kernel.real.arithmetic import contradictory
from verify._kernel.real.context import ANY, NEGATIVE, NULL, POSITIVE, Context, Fact
from verify._kernel.real.expansions import (
    GROWING,
    SHRINKING,
    UNIT,
    Expander,
    Imprecise,
    Scale,
    Series,
    as_scale,
)
from verify._kernel.real.factors import factor
from verify._kernel.real.reading import power, read, read_fact, substitute, truth
from verify._kernel.real.terms import ONE, ZERO, Term, Undefined, constant, derivative, variable

ORDERS = (1, 2, 4, 8)  # an expansion is lengthened until its leading terms survive cancellation

Result = TypeVar("Result")


@dataclass(frozen=True)
class Approach:
    """A variable rises (direction 1) or falls (-1) to a point, or without bound if that is None."""

    name: str
    point: Term | None
    direction: int
    shift: Term = ZERO  # without bound, the variable is direction * t + shift

    def series(self) -> Series:
        if self.point is None:
            return [(GROWING, constant(self.direction)), (UNIT, self.shift)]
        return [(UNIT, self.point), (SHRINKING, constant(-self.direction))]

    def suited_to(self, context: Context, term: Term) -> "Approach":
        """Any shift will do. In exp(-(z + b)**a), the shift -b spares an endless expansion."""
        inner = [atom for atom, _ in term.powers if atom.kind == "exp"]
        for kind in ("exp", "log"):
            inner = [a for outer in inner for a, _ in outer.argument.powers if a.kind == kind]
        for base in (atom.argument for atom in inner):
            slope = derivative(base, self.name)
            if self.name not in slope.variables and not context.signs(slope) & NULL:
                shift = variable(self.name) - base * power(context, slope, -1)
                return self if self.name in shift.variables else replace(self, shift=shift)
        return self


def limit(context: Context, term: Term, approach: Approach) -> Term | int:
    """The limit of a term that is defined along the approach, or 1 or -1 if it is infinite.

    A term is continuous wherever it is defined, so a value at the point itself is the limit.
    """
    if approach.point is not None:
        with suppress(Undefined):
            return substitute(context, term, {approach.name: approach.point})

    def attempt(expander: Expander, series: Series) -> Term | int:
        large = [entry for entry in series if expander.compare(entry[0], UNIT) > 0]
        lead = expander.leading(large)
        return lead[2] if lead else expander.split(series)[1]

    return _lengthened(context, term, approach.suited_to(context, term), attempt)


def leading_term(context: Context, term: Term, approach: Approach) -> tuple[Scale, Term, int]:
    """A scale, a coefficient and its sign, such that term / (coefficient * scale) tends to 1."""

    def attempt(expander: Expander, series: Series) -> tuple[Scale, Term, int]:
        return expander.leading(series) or (UNIT, ZERO, 0)

    return _lengthened(context, term, approach, attempt) if factor(term)[0] else (UNIT, ZERO, 0)


def _lengthened(
    context: Context, term: Term, approach: Approach, attempt: Callable[[Expander, Series], Result]
) -> Result:
    for order in ORDERS:
        expander = Expander(context, approach.name, approach.series(), order)
        for expand in (expander.expand, expander.expand_factors)[: 1 + (order > 2)]:
            with suppress(Imprecise):
                return attempt(expander, expand(term))
    raise Rejected("too many terms of the expansion cancel")


class _Parameters(Context):
    """A context that asks z3 for the signs that it cannot see."""

    def decide(self, term: Term, *cases: int) -> int:
        if not any(self.knows(Fact(term, case)) for case in cases):
            plain = self.assume()
            for case in cases:
                facts = [*self.facts, Fact(term, ANY & ~case)]
                if contradictory(plain, facts, bits=64, effort=200_000):
                    return case
        return super().decide(term, *cases)


class _Eventually(Context):
    """The signs that terms have from some stage of the approach on."""

    def __init__(self, parameters: Context, approach: Approach) -> None:
        super().__init__()
        self.parameters, self.approach = parameters, approach

    def signs(self, term: Term) -> int:
        if self.approach.name not in term.variables:
            return self.parameters.signs(term)
        if term not in self._signs:
            sign = leading_term(
                self.parameters, term, self.approach.suited_to(self.parameters, term)
            )[2]
            self._signs[term] = (NEGATIVE, NULL, POSITIVE)[sign + 1]
        return self._signs[term]

    def decide(self, term: Term, *cases: int) -> int:
        if self.approach.name not in term.variables:
            return self.parameters.decide(term, *cases)
        return super().decide(term, *cases)


@dataclass(frozen=True)
class Asymptote:
    """A formula divided by `coefficient * scale` tends to 1, or else both are eventually zero.

    The scale is t**power * exp(other terms); all texts are formulas. t is the variable's size at
    infinity, and the reciprocal of its distance from a finite point.
    """

    sign: int  # the formula's eventual sign
    growth: int  # 1 if its size grows without bound, -1 if it tends to 0, 0 if to `coefficient`
    coefficient: str
    scale: str
    power: str


def asymptote(
    formula: Node,
    name: str,
    *,
    given: Sequence[Node] = (),
    to: Node | None = None,
    rising: bool = True,
) -> Asymptote:
    """How the formula behaves as the variable rises or falls to `to`, or without bound.

    The answer holds, and the formula is eventually defined, for all values of the other variables
    that satisfy the relations `given`. Raises `Rejected` if no one answer could be established.
    """
    context = _eventually(name, given, to, rising)
    parameters, term = context.parameters, read(context, formula)
    approach = context.approach.suited_to(parameters, term)
    scale, coefficient, sign = leading_term(parameters, term, approach)
    compare = Expander(parameters, name, [], 1).compare
    powers = [a for g, a in scale if not compare(as_scale(g), as_scale(1))]
    size = str((variable(name) - approach.shift) * approach.direction)
    size = size if size == name else f"({size})"
    if approach.point is not None:
        size = f"(1/Abs({name} - ({approach.point})))"
    growth = compare(scale, UNIT) if sign else -1
    exponent = str(powers[0] if powers else ZERO)
    return Asymptote(sign, growth, str(coefficient), _scale_text(scale, size), exponent)


def eventually(
    condition: Node,
    name: str,
    *,
    given: Sequence[Node] = (),
    to: Node | None = None,
    rising: bool = True,
) -> bool:
    """Whether the condition is true, or else false, from some stage on. See `asymptote`."""
    return truth(_eventually(name, given, to, rising), condition)


def _eventually(name: str, given: Sequence[Node], to: Node | None, rising: bool) -> _Eventually:
    parameters, name = _Parameters(), variable(name).text
    for condition in given:
        for relation in condition.args if condition.op in ("chain", "and") else [condition]:
            fact = read_fact(parameters, relation)
            if name in fact.term.variables:
                raise Rejected(f"a condition on the parameters mentions {name}")
            parameters = _Parameters([*parameters.facts, fact])
    point = None if to is None else read(parameters, to)
    if parameters.absurd or (point is not None and name in point.variables):
        raise Rejected("the conditions or the point make no sense")
    return _Eventually(parameters, Approach(name, point, 1 if rising else -1))


def _scale_text(scale: Scale, size: str) -> str:
    factors = []
    for growth, a in scale:
        if not isinstance(growth, int) and len(growth) == 1 and growth[0][1] == ONE:
            inner = growth[0][0]
            growth = inner - 1 if isinstance(inner, int) and inner > 1 else growth
        if isinstance(growth, int):
            base = "log(" * (growth - 1) + size + ")" * (growth - 1)
            factors.append(base if a == ONE else f"{base}**({a})")
        else:
            factors.append(f"exp(({a})*{_scale_text(growth, size)})")
    return "*".join(factors) or "1"
