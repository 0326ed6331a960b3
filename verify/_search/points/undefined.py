"""Look for a point of the domain at which a claim is undefined."""

from collections.abc import Collection, Sequence

from theory._formula import Node, domain_conditions, rational_value, variables, walk
from verify._search.points.evaluation import normal_form, split
from verify._search.points.search import Point, PointSearch
from verify._search.points.solving import ZERO

_POSITIVE, _NONNEGATIVE, _ANY = 2, 1, 0


class UndefinedSearch:
    """One resumable search for each domain condition that the hypotheses do not plainly give."""

    def __init__(self, claim: Node, given: Sequence[Node], integer: Collection[str]) -> None:
        facts = split(normal_form(Node("and", tuple(given))), "and")
        self._searches = [
            (needed, PointSearch(given, against=needed, integer=integer, names=variables(claim)))
            for needed in domain_conditions(claim)
            if not _is_plain(needed, facts) and all(n.op != "Integral" for n in walk(needed))
        ]

    def run(self, deadline: float, *, evaluations: int) -> tuple[Node, Point] | None:
        """One more round: a condition that the claim needs, and a point where it fails."""
        for needed, search in self._searches:
            point = search.run(deadline, rounds=1, evaluations=evaluations)
            if point is not None:
                return needed, point
        return None


def _is_plain(needed: Node, facts: Sequence[Node]) -> bool:
    if needed.op == "or":
        return any(_is_plain(part, facts) for part in needed.args)
    if needed.op not in (">", ">=", "!=") or needed.args[1] != ZERO:
        return False
    return _sign(needed.args[0], facts) >= (_NONNEGATIVE if needed.op == ">=" else _POSITIVE)


def _sign(node: Node, facts: Sequence[Node]) -> int:
    if (value := rational_value(node)) is not None:
        return _POSITIVE if value > 0 else _NONNEGATIVE if value == 0 else _ANY
    if node.op in ("E", "pi", "exp", "cosh", "Phi", "erfc"):
        return _POSITIVE
    known = _ANY
    for fact in facts:
        if fact.op in ("<", "<=") and node in (fact.args[1], Node("-", fact.args[::-1])):
            others = [
                other for other in facts if other is not fact and not variables(other.args[0])
            ]
            lower = _sign(fact.args[0], others) if node == fact.args[1] else _NONNEGATIVE
            known = max(known, _POSITIVE if lower and fact.op == "<" else lower)
    if node.op not in ("+", "*", "/", "sqrt", "Abs", "**") or known == _POSITIVE:
        return known
    signs = [_sign(arg, facts) for arg in node.args]
    if node.op == "+":
        return max(known, *signs) if min(signs) else known
    if node.op == "Abs" or (node.op == "**" and (rational_value(node.args[1]) or 1) % 2 == 0):
        return max(known, signs[0], _NONNEGATIVE)
    return max(known, signs[0] if node.op == "**" else min(signs))
