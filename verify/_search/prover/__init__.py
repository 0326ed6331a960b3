"""Search for a proof of an inequality, guided by numerical samples."""

import msgspec

from theory._formula import FormulaError, parse_tree, variables
from verify._kernel.goals import Goal
from verify._kernel.inequality import Certificate
from verify._kernel.proofs import Rule, goal_of
from verify._search.points import PointSearch
from verify._search.prover.engine import Search
from verify._search.prover.strategy import plans_for
from verify._theories import Proof, Statement

__all__ = ["find_proof", "find_steps", "goal_in"]


def goal_in(statement: Statement) -> Goal:
    given = [parse_tree(text) for text in statement.get("given", [])]
    return goal_of(given, parse_tree(statement["claim"]), statement.get("integer", []))


def find_steps(goal: Goal, deadline: float) -> tuple[Rule, ...] | None:
    """Steps for the kernel, or None if none were found by the deadline on `time.monotonic()`."""
    try:
        steps = Search(plans_for, deadline).run(goal)
    except FormulaError:  # text that the search wrote is never the user's mistake
        return None
    return None if steps is None else tuple(steps)


def find_proof(statement: Statement, deadline: float) -> Proof | None:
    """Such steps, with a point that meets the hypotheses."""
    if (steps := find_steps(goal_in(statement), deadline)) is None:
        return None
    given = [parse_tree(text) for text in statement.get("given", [])]
    names = variables(parse_tree(statement["claim"]))
    search = PointSearch(given, integer=statement.get("integer", []), names=names)
    if (found := search.locate(deadline, find_steps)) is None:
        return None
    return msgspec.to_builtins(Certificate(found.point, steps, at_point=found.steps))
