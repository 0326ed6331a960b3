"""Limits and eventual signs, at infinity or at one side of a point, for each value of the rest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from theory._formula import Node, links, parse_tree
from verify._algebra import Rejected
from verify._algebra.choices import Choices, Expansion
from verify._algebra.derivatives import require_continuous
from verify._algebra.factors import factor
from verify._algebra.polynomials import contradictory
from verify._algebra.reading import read, read_fact, substitute, truth
from verify._algebra.series import (
    GROWING,
    SHRINKING,
    UNIT,
    Expander,
    Scale,
    Series,
    as_scale,
)
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import ONE, ZERO, Term, Undefined, constant, variable

Result = TypeVar("Result")


@dataclass(frozen=True)
class Approach:
    """A variable rises (direction 1) or falls (-1) to a point, or without bound if that is None."""

    name: str
    point: Term | None
    direction: int

    def __str__(self) -> str:
        way = "rises" if self.direction > 0 else "falls"
        return f"{self.name} {way}" + ("" if self.point is None else f" to {self.point}")


class Lead(NamedTuple):
    """The term over coefficient * scale tends to 1. At infinity the scale's t is shifted."""

    scale: Scale
    coefficient: Term
    sign: int
    shift: Term = ZERO


def limit(context: Context, term: Term, approach: Approach) -> Term | int:
    """The limit of a term that is defined along the approach, or 1 or -1 if it is infinite.

    The term is continuous wherever it is defined, so a value at the point itself is the limit.
    """
    require_continuous(term, approach.name)
    if approach.point is not None:
        with suppress(Undefined):
            return substitute(context, term, {approach.name: approach.point})

    def finish(expander: Expander, series: Series, _: Term) -> Term | int:
        large = [entry for entry in series if expander.compare(entry[0], UNIT) > 0]
        lead = expander.leading(large)
        return lead[2] if lead else expander.split(series)[1]

    return _expanded(context, "the limit", term, approach, finish)


def leading_term(context: Context, term: Term, approach: Approach) -> Lead:
    def finish(expander: Expander, series: Series, shift: Term) -> Lead:
        return Lead(*expander.leading(series) or (UNIT, ZERO, 0), shift)

    if not factor(term)[0]:
        return Lead(UNIT, ZERO, 0)
    return _expanded(context, "the leading term", term, approach, finish)


def _expanded(
    context: Context,
    wanted: str,
    term: Term,
    approach: Approach,
    finish: Callable[[Expander, Series, Term], Result],
) -> Result:
    """Expand the term as the certificate says, and finish with the series and the shift."""

    def attempt(expansion: Expansion) -> Result:
        shift = read(context, parse_tree(expansion.shift))
        if approach.name in shift.variables:
            raise Rejected(f"the shift mentions {approach.name}")
        start: Series = [(GROWING, constant(approach.direction)), (UNIT, shift)]
        if approach.point is not None:
            start = [(UNIT, approach.point), (SHRINKING, constant(-approach.direction))]
        expander = Expander(context, approach.name, start, expansion.order)
        expand = expander.expand_factors if expansion.by_factors else expander.expand
        return finish(expander, expand(term), shift)

    question = f"{context.place}{wanted} of {term} as {approach}"
    if context.choices is None:
        raise Rejected(f"nothing says how to find {question}")
    return context.choices.expanded(question, (context, term, approach), attempt)


class _Parameters(Context):
    """A context in which z3 helps to show a sign."""

    def knows(self, fact: Fact) -> bool:
        if super().knows(fact) or not self.signs(fact.term) & fact.signs:
            return super().knows(fact)
        facts, plain = [*self.facts, fact.negation()], self.assume().stating(None)
        return bool(contradictory(plain, facts, bits=64, effort=200_000))


class _Eventually(Context):
    """The signs that terms have from some stage of the approach on."""

    def __init__(self, parameters: Context, approach: Approach) -> None:
        super().__init__()
        self.parameters, self.approach = parameters, approach
        self._eventual: dict[Term, int] = {}

    def shows(self, fact: Fact) -> bool:
        if self.approach.name not in fact.term.variables:
            return self.parameters.shows(fact)
        if fact.term not in self._eventual:
            always = self.parameters.assume()  # sin(x) + 2 has a sign, and no leading term
            if always.shows(Fact(fact.term, POSITIVE)):
                sign = 1
            else:
                sign = leading_term(self.parameters, fact.term, self.approach).sign
            self._eventual[fact.term] = (NEGATIVE, NULL, POSITIVE)[sign + 1]
        return not self._eventual[fact.term] & ~fact.signs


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
    choices: Choices,
    *,
    given: Sequence[Node] = (),
    to: Node | None = None,
    rising: bool = True,
) -> Asymptote:
    """How the formula behaves as the variable rises or falls to `to`, or without bound.

    The answer holds, and the formula is eventually defined, for all values of the other variables
    that satisfy the relations `given`. Raises `Rejected` if no one answer could be established.
    """
    context = _eventually(name, choices, given, to, rising)
    parameters, term = context.parameters, read(context, formula)
    approach = context.approach
    scale, coefficient, sign, shift = leading_term(parameters, term, approach)
    compare = Expander(parameters, name, [], 1).compare
    powers = [a for g, a in scale if not compare(as_scale(g), as_scale(1))]
    size = str((variable(name) - shift) * approach.direction)
    size = size if size == name else f"({size})"
    if approach.point is not None:
        size = f"(1/Abs({name} - ({approach.point})))"
    growth = compare(scale, UNIT) if sign else -1
    exponent = str(powers[0] if powers else ZERO)
    return Asymptote(sign, growth, str(coefficient), _scale_text(scale, size), exponent)


def eventually(
    condition: Node,
    name: str,
    choices: Choices,
    *,
    given: Sequence[Node] = (),
    to: Node | None = None,
    rising: bool = True,
) -> bool:
    """Whether the condition is true, or else false, from some stage on. See `asymptote`."""
    return truth(_eventually(name, choices, given, to, rising), condition)


def _eventually(
    name: str, choices: Choices, given: Sequence[Node], to: Node | None, rising: bool
) -> _Eventually:
    name = variable(name).text
    parameters = _Parameters().stating(choices)
    for relation in (relation for condition in given for relation in links(condition)):
        fact = read_fact(parameters, relation)
        if name in fact.term.variables:
            raise Rejected(f"a condition on the parameters mentions {name}")
        place = f"{parameters.place.replace(': ', ', ') or 'if '}{fact}"
        parameters = _Parameters([*parameters.facts, fact]).stating(choices).at(place)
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
