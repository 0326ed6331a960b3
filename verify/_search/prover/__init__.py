"""Search for a proof of an inequality, guided by numerical samples."""

from theory._formula import FormulaError, parse_tree, variables
from verify._kernel import Proof, Statement
from verify._kernel.inequality import goal_of
from verify._search.prover.engine import Search
from verify._search.prover.strategy import plans_for
from verify._search.refuter import find_point

__all__ = ["find_proof"]


def find_proof(statement: Statement, deadline: float) -> Proof | None:
    """A proof for the kernel, or None if none was found by the deadline on `time.monotonic()`."""
    goal = goal_of(statement)
    try:
        steps = Search(plans_for, deadline).run(goal)
    except FormulaError:  # text that the search wrote is never the user's mistake
        return None
    if steps is None:
        return None
    given = [parse_tree(text) for text in statement.get("given", [])]
    names = variables(parse_tree(statement["claim"]))
    point = find_point(given, deadline, integer=statement.get("integer", []), names=names)
    return None if point is None else {"point": point, "steps": steps}
