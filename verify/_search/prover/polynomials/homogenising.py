"""Use up a hypothesis such as a + b + c == 1 or a*b*c >= 1 by making the goal homogeneous.

With a = x/t, b = y/t and so on, the hypothesis says what t is. Putting that for t leaves a goal
that does not change when x, y, ... are scaled, and that needs the hypothesis no more.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from verify._algebra import Rejected
from verify._algebra.reading import power, substitute
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE, Fact, opposite
from verify._algebra.terms import ONE, Term, product, variable
from verify._kernel.algebra import Apply
from verify._kernel.goals import Goal
from verify._search.prover.engine import Steps
from verify._search.prover.polynomials.chain import Chain, by_arithmetic
from verify._search.prover.polynomials.forms import by_degree, generic_points, is_algebraic, values
from verify._search.prover.polynomials.substitutions import by_putting, named, replacing


class Constraint(NamedTuple):
    """`high - low` has one of these signs. Both are homogeneous, and `high` is `gap` degrees up."""

    high: Term
    low: Term
    gap: Fraction
    signs: int


def constraints(goal: Goal) -> Iterator[Constraint]:
    """The facts that tie all the goal's variables to a scale, equations first."""
    names = goal.fact.term.variables
    for term, signs in sorted(goal.context.facts, key=lambda fact: fact.signs != NULL):
        if term.variables == names and signs != NONZERO and is_algebraic(term):
            parts = by_degree(term, names)
            degrees = sorted(degree for degree in parts if degree is not None)
            if len(parts) == len(degrees) == 2:
                high, low = parts[degrees[1]], -parts[degrees[0]]
                if values(high, generic_points(sorted(names)))[0] < 0:
                    high, low, signs = -high, -low, opposite(signs)
                yield Constraint(high, low, degrees[1] - degrees[0], signs)


def scaled(chain: Chain) -> tuple[Chain, Term, dict[str, Term]]:
    """The goal in x/t, y/t, ... for a, b, ...; then t, and the new name for each old one."""
    names = sorted(chain.term.variables)
    chain, scale = named(chain, "t", ONE)
    inverse, renaming = power(chain.goal.context, scale, -1), {}
    for name in names:
        chain, renaming[name] = named(chain, f"{name}_", variable(name) * scale)
        chain = replacing(chain, name, renaming[name] * inverse)
    return chain, scale, renaming


def homogenised(chain: Chain) -> Iterator[Chain]:
    """The goal under each constraint in turn. An inequality leaves its slack as a variable."""
    for constraint in constraints(chain.goal):
        with suppress(Rejected):
            yield _under(chain, constraint)


def _under(chain: Chain, constraint: Constraint) -> Chain:
    for side in (constraint.high, constraint.low):
        chain = chain.having(Fact(side, POSITIVE))
    chain, scale, renaming = scaled(chain)
    context, gap = chain.goal.context, constraint.gap
    high, low = (substitute(context, side, renaming) for side in constraint[:2])
    chain = chain.having(Fact(high, POSITIVE)).having(Fact(low, POSITIVE))
    ratio, size = high * power(chain.goal.context, low, -1), power(context, scale, gap)
    if constraint.signs != NULL:
        way = -1 if constraint.signs & NEGATIVE else 1
        excess = power(chain.goal.context, ratio * power(context, size, -1), way) - 1
        chain, slack = named(chain.having(Fact(excess, NONNEGATIVE)), "s", excess)
        ratio *= power(chain.goal.context, slack + 1, -way)
        chain = chain.having(Fact(size - ratio, NULL), by_putting(slack.text, excess))

    def by_raising(side: Chain) -> Steps:
        return side.then(Apply(str(gap), scale.text)).finish(by_arithmetic)

    return replacing(chain, scale.text, power(chain.goal.context, ratio, 1 / gap), by_raising)


def in_quotients(chain: Chain) -> Iterator[Chain]:
    """If a*b*c == k**3, put a = k*x/y, b = k*y/z and c = k*z/x, in each direction of the cycle."""
    names, context = sorted(chain.term.variables), chain.goal.context
    whole = product(map(variable, names))
    for high, low, _, signs in constraints(chain.goal):
        if signs == NULL and high.parts.keys() == whole.parts.keys() and low.rational:
            for order in (names, names[::-1]):
                with suppress(Rejected):
                    value = low * whole * power(context, high, -1)
                    yield _around(chain, order, power(context, value, Fraction(1, len(names))))


def _around(chain: Chain, names: list[str], mean: Term) -> Chain:
    chain, first = named(chain, "x", ONE)
    top = first
    for name in names[:-1]:
        inverse = power(chain.goal.context, variable(name), -1)
        chain, bottom = named(chain, "x", mean * top * inverse)
        chain = replacing(chain, name, mean * top * power(chain.goal.context, bottom, -1))
        top = bottom
    return replacing(chain, names[-1], mean * top * power(chain.goal.context, first, -1))
