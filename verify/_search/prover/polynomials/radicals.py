"""Remove roots of sums by raising both sides to a power."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from verify._algebra import Rejected
from verify._algebra.signs import NONNEGATIVE, NULL, POSITIVE, Fact
from verify._algebra.terms import Monomial, Term, total
from verify._kernel.algebra import Add, Apply
from verify._kernel.goals import Goal
from verify._kernel.logic import Cases, Lemma
from verify._search.points.samples import connected
from verify._search.prover.engine import Plan, Steps
from verify._search.prover.polynomials.chain import Chain, Method, text_of, text_of_fact
from verify._search.prover.polynomials.forms import Columns, positive_points, values

MAX_ORDER = 6
MAX_TERMS = 400  # of a goal that is raised to a power


def by_radical(term: Term) -> dict[Monomial, Term]:
    """The summands, grouped by the product of roots that each is a rational multiple of."""
    groups: dict[Monomial, dict] = {}
    for monomial, c in term.parts.items():
        key = tuple((atom, Fraction(e) % 1) for atom, e in monomial if e.denominator != 1)
        groups.setdefault(key, {})[monomial] = c
    return {key: Term(parts) for key, parts in groups.items()}


def order_of(*radicals: Monomial) -> int:
    """The least power that clears all these products of roots."""
    return math.lcm(*(e.denominator for radical in radicals for _, e in radical))


def seen_sign(term: Term, points: Columns) -> int:
    """1 or -1 if the term has that sign at all the points, and otherwise 0."""
    found = values(term, points)
    slack = 1e-12 * sum(np.abs(values(summand, points)) for summand in term.summands())
    return 1 if not (found < -slack).any() else -1 if not (found > slack).any() else 0


def by_raising(chain: Chain, settle: Method) -> Steps:
    """For a goal without denominators, where that leaves fewer different roots."""
    groups = by_radical(chain.term)
    order = order_of(*groups)
    if len(groups) > (4 if order == 2 else 2) or order > MAX_ORDER:
        raise Rejected("raising to a power would not remove the roots")
    if len(chain.term.parts) > MAX_TERMS:
        raise Rejected("the goal is too long to raise to a power")
    points = positive_points(sorted(chain.term.variables))
    signs = {part: seen_sign(part, points) for part in groups.values()}
    least = 1 if 1 in signs.values() else 0
    left = total(part for part, sign in signs.items() if sign >= least)
    right = left - chain.term
    if not left or not right:
        return _part_by_part(chain, list(signs), settle)
    larger = left**order - right**order
    if len(by_radical(larger)) >= len(groups) and _nesting(larger) >= _nesting(chain.term):
        raise Rejected("raising to a power would not remove the roots")
    if seen_sign(left, points) != 1:
        raise Rejected("neither side keeps its sign")
    chain = chain.having(Fact(left, chain.goal.fact.signs), settle)

    def raised(case: Chain) -> Steps:
        return case.then(Apply(str(order), text_of(left))).finish(settle)

    def at_once(case: Chain) -> Steps:
        return case.then(Add(text_of_fact(Fact(left, chain.goal.fact.signs)))).finish(settle)

    if seen_sign(right, points) == 1:
        return raised(chain.having(Fact(right, NONNEGATIVE), settle))
    return chain.split(Cases(text_of(right), (">=", "<")), raised, at_once)


def by_raising_equation(goal: Goal) -> Iterator[Plan]:
    """Restate a goal that has no roots as a lemma, with the root cleared from its equation."""
    context, names = goal.context, goal.fact.term.variables
    facts = connected(context, names)[0]
    rooted = [fact for fact in facts if _nesting(fact.term)]
    if _nesting(goal.fact.term) or len(rooted) != 1:
        return
    [(term, signs)] = rooted
    groups = by_radical(term)
    order = order_of(*groups)
    if signs != NULL or term.variables != names or len(groups) != 2 or order > MAX_ORDER:
        return
    first, second = groups.values()
    left, right = (first, -second) if context.signs(first) == POSITIVE else (-first, second)
    raised = Fact(left**order - right**order, NULL)
    given = tuple(str(raised if fact in rooted else fact) for fact in facts)
    hints = {raised: [Apply(f"1/{order}", str(left**order))]}
    yield Plan([Lemma(given, str(goal.fact), {})], 0, hints=hints)


def _nesting(term: Term) -> int:
    """How many different roots there are, at any depth."""
    return len({atom for atom, e in term.powers if e.denominator != 1})


def _part_by_part(chain: Chain, parts: list[Term], settle: Method) -> Steps:
    if len(parts) < 2:
        raise Rejected("there is nothing to split")
    part = Fact(parts[0], POSITIVE | NULL)
    return chain.then(Add(text_of_fact(part)), settle).finish(settle)
