"""What the facts of a proof say about one variable: its bounds, or its value."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from verify._algebra import Rejected
from verify._algebra.enclosures import constant_ball
from verify._algebra.factors import collect, factor, reduced
from verify._algebra.reading import power, read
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
from verify._algebra.terms import ONE, ZERO, Atom, Term, variable
from verify._search.points import solving, trees
from verify._search.points.trees import tree_of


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
            solutions = solving.roots(tree_of(base), trees.ZERO, name)
            for solution in solutions:
                with suppress(Rejected):
                    root = read(context, solution)
                    found.append(reduced(root) if len(solutions) == 1 else root)
    return list(dict.fromkeys(found))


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
            value = reduced(-groups.get(ONE, ZERO) * power(context, slope, -1))
            return Bound(value, side, not rising & NULL)
    return None


_SIDES = {POSITIVE: -1, NONNEGATIVE: -1, NEGATIVE: 1, NONPOSITIVE: 1}


def numeric_range(facts: Iterable[Fact], name: str) -> tuple[float, float]:
    """The variable's range, as far as facts linear in it alone say."""
    low, high = -math.inf, math.inf
    for term, signs in facts:
        groups = by_variable(term, name) if term.variables == {name} else {}
        if groups and groups.keys() <= {ONE, variable(name)}:
            offset, slope = (constant_ball(groups.get(k, ZERO), 128) for k in (ONE, variable(name)))
            if math.isfinite(root := float(-offset / slope)):
                if not signs & (NEGATIVE if slope > 0 else POSITIVE):
                    low = max(low, root)
                if not signs & (POSITIVE if slope > 0 else NEGATIVE):
                    high = min(high, root)
    return low, high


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
