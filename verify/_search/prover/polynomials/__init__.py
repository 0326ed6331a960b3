"""Plans for polynomial and algebraic goals that z3 does not settle."""

from collections.abc import Iterator

from verify._kernel.goals import Goal
from verify._search.prover.engine import Plan, Search


def plans_before_substituting(search: Search, goal: Goal) -> Iterator[Plan]:
    yield from ()


def quick_plans(search: Search, goal: Goal) -> Iterator[Plan]:
    yield from ()


def patient_plans(search: Search, goal: Goal) -> Iterator[Plan]:
    yield from ()
