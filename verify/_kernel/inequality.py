"""Claims about real numbers: a proof for every point of the domain, or one point where it fails."""

from theory._formula import Node, domain_conditions, parse_tree, variables
from verify._kernel import Proof, Rejected, Statement, Verdict
from verify._kernel.balls import enclose, holds
from verify._kernel.real.context import Context
from verify._kernel.real.goals import Goal, claim_of
from verify._kernel.real.reading import read
from verify._kernel.real.rules import verify
from verify._kernel.real.terms import variable


def check(statement: Statement, proof: Proof) -> Verdict:
    """A proof is {"point": ..., "steps": ...}, and a refutation is {"witness": ...}."""
    goal, claim = goal_of(statement), parse_tree(statement["claim"])
    if "witness" in proof:
        point = _admitted(statement, proof["witness"])
        if not all(holds(condition, point) for condition in domain_conditions(claim)):
            raise Rejected("the claim is not shown to be defined at the witness")
        if holds(claim, point) is not False:
            raise Rejected("the claim is not shown to fail at the witness")
        return Verdict.REFUTED
    _admitted(statement, proof["point"])
    verify(goal, proof["steps"])
    return Verdict.PROVED


def goal_of(statement: Statement) -> Goal:
    given = [parse_tree(text) for text in statement.get("given", [])]
    integers = tuple(variable(name).text for name in statement.get("integer", []))
    if not all(isinstance(statement.get(key, []), list | tuple) for key in ("given", "integer")):
        raise Rejected("the hypotheses and the integers must be lists")
    return Goal(Context((), integers), claim_of(given, parse_tree(statement["claim"])))


def _admitted(statement: Statement, values: dict[str, str]) -> dict[str, Node]:
    """The point, checked to be real, whole where declared, and to satisfy every hypothesis."""
    point = {name: parse_tree(text) for name, text in values.items()}
    given = [parse_tree(text) for text in statement.get("given", [])]
    for name in variables(parse_tree(statement["claim"]), *given):
        if name not in point or point[name].is_condition or variables(point[name]):
            raise Rejected(f"the point needs a number for {name}")
        if not any(enclose(point[name], {}, bits).is_finite() for bits in (128, 4096)):
            raise Rejected(f"the value of {name} is not shown to be defined")
        if name in statement.get("integer", []):
            number = read(Context(), point[name]).rational
            if number is None or number.q != 1:
                raise Rejected(f"the value of {name} is not an integer")
    for text, condition in zip(statement.get("given", []), given, strict=True):
        if not holds(condition, point):
            raise Rejected(f"the point is not shown to satisfy {text}")
    return point
