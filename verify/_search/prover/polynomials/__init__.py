"""Plans for polynomial and algebraic goals in several variables, which z3 may not settle."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from verify._algebra import Rejected
from verify._algebra.signs import NONNEGATIVE, NULL, POSITIVE
from verify._kernel.algebra import Cancel
from verify._kernel.goals import Goal
from verify._search.points.facts import eliminable
from verify._search.prover.engine import Plan, Search, Steps
from verify._search.prover.polynomials.chain import Chain, Method, by_arithmetic
from verify._search.prover.polynomials.forms import is_algebraic, is_cyclic
from verify._search.prover.polynomials.homogenising import constraints
from verify._search.prover.polynomials.radicals import by_raising_equation
from verify._search.prover.polynomials.settling import settle
from verify._search.prover.polynomials.squares import by_squares
from verify._search.prover.polynomials.substitutions import corner, replacing
from verify._search.prover.polynomials.tangents import by_tangents

FEWEST_VARIABLES, MOST_VARIABLES = 3, 6  # z3 copes with fewer


def plans_before_substituting(search: Search, goal: Goal) -> Iterator[Plan]:
    """Solving an equation for one variable would destroy the symmetry that these methods use."""
    if _has_several_variables(goal):
        yield from by_tangents(search, goal)
        if _suits(goal) and _has_equation(goal):
            is_patient = is_cyclic(goal.fact.term)
            yield from _whole_proof(search, goal, _with_equation, is_patient=is_patient)
        yield from by_raising_equation(goal)


def quick_plans(search: Search, goal: Goal) -> Iterator[Plan]:
    """A goal with a cyclic symmetry is most likely one for these methods, so it gets their best."""
    if _suits(goal) and not _has_equation(goal):
        yield from _whole_proof(search, goal, settle, is_patient=is_cyclic(goal.fact.term))


def patient_plans(search: Search, goal: Goal) -> Iterator[Plan]:
    if _suits(goal) and not is_cyclic(goal.fact.term):
        yield from _whole_proof(search, goal, settle, is_patient=True)
    if _has_several_variables(goal) and is_algebraic(goal.fact.term):
        yield from _whole_proof(search, goal, _by_squares, is_patient=True)


def _with_equation(chain: Chain) -> Steps:
    """Where z3 settles the goal at once with one variable solved for, that is the shorter proof."""
    for name, value in islice(eliminable(chain.goal.context), 1):
        with suppress(Rejected):
            if all(exponent.denominator == 1 for _, exponent in chain.term.powers + value.powers):
                return replacing(chain, name, value).finish(by_arithmetic)
    is_signed = corner(chain.goal.context, chain.term.variables)
    return chain.finish(settle, *[_by_squares] * (chain.is_patient and not is_signed))


def _by_squares(chain: Chain) -> Steps:
    return chain.then(Cancel()).finish(by_squares)


def _has_several_variables(goal: Goal) -> bool:
    term, signs = goal.fact
    return signs in (POSITIVE, NONNEGATIVE) and len(term.variables) >= FEWEST_VARIABLES


def _suits(goal: Goal) -> bool:
    term = goal.fact.term
    is_few = len(term.variables) <= MOST_VARIABLES
    return _has_several_variables(goal) and is_few and is_algebraic(term)


def _has_equation(goal: Goal) -> bool:
    return any(constraint.signs == NULL for constraint in constraints(goal))


def _whole_proof(search: Search, goal: Goal, method: Method, *, is_patient: bool) -> Iterator[Plan]:
    with suppress(Rejected):
        yield Plan(method(Chain(search, goal, is_patient)), 0, is_applied=True)
