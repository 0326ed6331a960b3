"""Tangent lines: bound each f(x) in a sum by a multiple of its part g(x) of the constraint.

The multiple is the one with which the two touch where all the variables are equal. What is left is
one lemma in one variable, so f and g may be any functions.
"""

from collections.abc import Iterator
from contextlib import suppress

from verify._algebra import Rejected
from verify._algebra.derivatives import derivative
from verify._algebra.reading import log, power, substitute
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import Term, total, variable
from verify._kernel.algebra import Add, Apply
from verify._kernel.goals import Goal
from verify._kernel.logic import Lemma
from verify._search.points.facts import roots, stated_bounds
from verify._search.points.samples import Hopeful
from verify._search.prover.engine import Plan, Search, Steps, have

X = "x"  # the variable of each lemma, so that equal lemmas are searched for once


def by_tangents(search: Search, goal: Goal) -> Iterator[Plan]:
    names = goal.fact.term.variables
    if not _is_separable(goal.fact.term):
        return
    for fact in goal.context.facts:
        if fact.term.variables == names and fact.signs != NONZERO:
            with suppress(Rejected):
                if _is_separable(fact.term):
                    yield from (Plan(steps) for steps in _tangents(search, goal, fact, fact))
                else:
                    yield from _in_logarithms(search, goal, fact)


def _in_logarithms(search: Search, goal: Goal, fact: Fact) -> Iterator[Plan]:
    """A constraint on a product is one on a sum of logs."""
    if len(fact.term.parts) == 2:
        left, right = sorted(fact.term.summands(), key=lambda part: -min(part.parts.values()))
        gain = log(goal.context, left)
        logs = Fact(gain - log(goal.context, -right), fact.signs)
        for steps in _tangents(search, goal, logs, fact) if _is_separable(logs.term) else ():
            yield Plan([have(logs), *steps], hints={logs: [Apply("exp", str(gain))]})


def _is_separable(term: Term) -> bool:
    return all(len(summand.variables) < 2 for summand in term.summands())


def _own_part(term: Term, name: str) -> Term:
    return total(summand for summand in term.summands() if name in summand.variables)


def _tangents(search: Search, goal: Goal, constraint: Fact, stated: Fact) -> Iterator[Steps]:
    context, names = Hopeful(goal.context, search.samples), sorted(constraint.term.variables)
    diagonal = substitute(context, stated.term, dict.fromkeys(names, variable(names[0])))
    for point in roots(goal.context, diagonal, names[0]):
        with suppress(Rejected):
            parts = {name: _above_tangent(goal, constraint, name, point) for name in names}
            rest = goal.fact.term - total(parts.values())
            if goal.context.assume(constraint).knows(Fact(rest, goal.fact.signs)):
                steps: Steps = []
                for name, part in parts.items():
                    ranges = _ranges(goal.context, constraint, name)
                    steps += [_lemma(search, ranges, part, name), Add(f"{part} >= 0")]
                yield steps


def _above_tangent(goal: Goal, constraint: Fact, name: str, point: Term) -> Term:
    def at_point(term: Term) -> Term:
        return substitute(Context(), term, {name: point})

    f, g = _own_part(goal.fact.term, name), _own_part(constraint.term, name)
    slope = at_point(derivative(f, name)) * power(Context(), at_point(derivative(g, name)), -1)
    return f - at_point(f) - slope * (g - at_point(g))


def _ranges(context: Context, constraint: Fact, name: str) -> list[Fact]:
    """The facts about the variable alone, and what is left for it when the others are least."""
    found = [fact for fact in context.facts if fact.term.variables == {name}]
    least, is_strict = {}, False
    for other in sorted(constraint.term.variables - {name}):
        for bound in stated_bounds(context, other):
            if bound.side < 0 and not bound.value.variables:
                least[other], is_strict = bound.value, is_strict or bound.strict
    with suppress(Rejected):
        room = substitute(context, constraint.term, least)
        slope = context.signs(derivative(room, name))
        way = -1 if slope | NULL == NONNEGATIVE else 1
        is_limit = not constraint.signs & (POSITIVE if way < 0 else NEGATIVE)
        if room.variables == {name} and is_limit:
            found.append(Fact(room * way, POSITIVE if is_strict else NONNEGATIVE))
    return found


def _lemma(search: Search, ranges: list[Fact], part: Term, name: str) -> Lemma:
    context, renaming = Context(), {name: variable(X)}
    for term, signs in ranges:
        general = substitute(Hopeful(context, search.samples), term, renaming)
        context = context.assume(Fact(general, signs))
    claim = Fact(substitute(Hopeful(context, search.samples), part, renaming), NONNEGATIVE)
    if not search.is_plausible(Goal(context, claim)):
        raise Rejected("the function dips below its tangent")
    return Lemma(tuple(map(str, context.facts)), str(claim), {X: name})
