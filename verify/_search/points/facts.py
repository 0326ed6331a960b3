"""Guess where a term vanishes, and read bounds on a variable off the facts."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from theory._functions import FUNCTIONS
from verify._algebra import Rejected, reading
from verify._algebra.factors import collect, factor, reduced
from verify._algebra.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NULL,
    POSITIVE,
    Context,
    Fact,
    times,
)
from verify._algebra.templates import template
from verify._algebra.terms import ONE, ZERO, Atom, Term, base_of, exp, variable


class Bound(NamedTuple):
    value: Term
    side: int  # -1 for a lower bound, 1 for an upper one
    strict: bool

    def gap(self, name: str) -> Fact:
        term = (self.value - variable(name)) * self.side
        return Fact(term, POSITIVE if self.strict else NONNEGATIVE)


def transcendental_atoms(term: Term) -> list[Atom]:
    found = (atom for atom, _ in term.powers if atom.kind not in ("name", "pi", "base"))
    return list(dict.fromkeys(atom for atom in found if atom.variables))


def by_variable(term: Term, name: str) -> dict[Term, Term]:
    return collect(term, lambda atom: name in atom.variables)


def roots(context: Context, term: Term, name: str) -> list[Term]:
    """Values of the variable at which a factor of the term vanishes, where they have a formula."""
    found: list[Term] = []
    for base, exponent in factor(term)[1]:
        if exponent > 0 and name in base.variables:
            with suppress(Rejected):
                found += _solutions(context, base, name, 0)
    return list(dict.fromkeys(root for root in found if name not in root.variables))


def _solutions(context: Context, term: Term, name: str, depth: int) -> Iterator[Term]:
    groups, x = by_variable(term, name), variable(name)
    if depth > 4 or name not in term.variables:
        return
    if groups.keys() <= {ONE, x}:
        yield reduced(-groups.get(ONE, ZERO) * reading.power(context, groups[x], -1))
    elif groups.keys() == {ONE, x, x * x}:
        a, b, c = groups[x * x] * 2, groups[x], groups[ONE]
        root = reading.power(context, b * b - a * c * 2, Fraction(1, 2))
        yield from ((root * sign - b) * reading.power(context, a, -1) for sign in (1, -1))
    elif len(groups) == 1 or (len(groups) == 2 and ONE in groups):
        unknown = next(part for part in groups if part != ONE)
        value = -groups.get(ONE, ZERO) * reading.power(context, groups[unknown], -1)
        for simpler in _inverted(context, unknown, value):
            yield from _solutions(context, simpler, name, depth + 1)
    elif len(groups) == 2:
        (first, a), (second, b) = groups.items()
        ratio = first * reading.power(context, second, -1)
        yield from _solutions(context, ratio * a + b, name, depth + 1)


def _inverted(context: Context, unknown: Term, value: Term) -> Iterator[Term]:
    """Terms that vanish where the monomial `unknown` takes the value."""
    [monomial] = unknown.parts
    atom, exponent = monomial[0]
    if len(monomial) > 1 or atom.kind == "exp":
        yield reading.log(context, unknown) - reading.log(context, value)
    elif exponent != 1:
        odd = exponent % 2 == 1
        size = reading.absolute(context, value) if odd else value
        root = reading.power(context, size, 1 / Fraction(exponent))
        signs = (1, -1) if exponent % 2 == 0 else (1,) if size == value else (-1,)
        yield from (base_of(atom) - root * sign for sign in signs)
    elif atom.kind == "log":
        yield atom.argument - exp(value)
    elif atom.kind in FUNCTIONS:
        for place, known in FUNCTIONS[atom.kind].values.items():
            if template(known) == value:
                yield atom.argument - template(place)


@lru_cache(maxsize=1024)
def stated_bounds(context: Context, name: str) -> list[Bound]:
    """The bounds from facts that are linear in the variable, with a slope of evident sign."""
    found = []
    for fact in context.facts:
        if name in fact.term.variables and (bound := _linear_bound(context, fact, name)):
            found.append(bound)
    return list(dict.fromkeys(found))


def _linear_bound(context: Context, fact: Fact, name: str) -> Bound | None:
    factors, signs = context.cancel(fact)
    for term, allowed in [fact, *((base, signs) for base, n in factors if len(factors) * n == 1)]:
        groups = by_variable(term, name)
        if groups.keys() <= {ONE, variable(name)} and (slope := groups.get(variable(name))):
            rising = times(allowed, context.signs(slope))
            if context.signs(slope) & NULL or not (side := _SIDES.get(rising)):
                continue
            [value] = _solutions(context, term, name, 0)
            return Bound(value, side, not rising & NULL)
    return None


_SIDES = {POSITIVE: -1, NONNEGATIVE: -1, NEGATIVE: 1, NONPOSITIVE: 1}


def equations(context: Context) -> Iterator[Term]:
    return (term for term, _ in context.facts if term.variables and context.signs(term) == NULL)


def eliminable(context: Context) -> Iterator[tuple[str, Term]]:
    """Variables that an equation among the facts determines, with their values, simplest first."""
    for term in equations(context):
        found = []
        for name in sorted(term.variables):
            values = [v for v in roots(context, term, name) if _is_possible(context, name, v)]
            found += [(name, value) for value in values if len(values) == 1]
        yield from sorted(
            found,
            key=lambda pair: (
                pair[0] in context.integers,
                not _is_linear(term, pair[0]),
                sum(pair[0] in fact.term.variables for fact in context.facts),
                len(pair[1].text),
            ),
        )


def _is_linear(term: Term, name: str) -> bool:
    """Whether it is a number times the variable, plus something without it."""
    groups, x = by_variable(term, name), variable(name)
    return groups.keys() <= {ONE, x} and groups[x].rational is not None


def _is_possible(context: Context, name: str, value: Term) -> bool:
    return bool(context.signs(variable(name) - value) & NULL)
