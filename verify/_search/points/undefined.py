"""Look for a point of the domain at which a claim is undefined."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache

from theory._formula import (
    Node,
    domain_conditions,
    name,
    parse_tree,
    rational_value,
    substitute,
    variables,
    walk,
)
from theory._formula.tree import fresh_name
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.reading import read
from verify._algebra.signs import NONNEGATIVE, POSITIVE, Context
from verify._search.points.confirming import Located, Prover
from verify._search.points.evaluation import normal_form, split
from verify._search.points.search import Point, PointSearch
from verify._search.points.trees import ZERO

_POSITIVE, _NONNEGATIVE, _ANY = 2, 1, 0


class UndefinedSearch:
    """One resumable search for each domain condition that the hypotheses do not plainly give."""

    def __init__(self, claim: Node, given: Sequence[Node], integer: Collection[str]) -> None:
        facts = split(normal_form(Node("and", tuple(given))), "and")
        names = variables(claim, *given)
        self._searches = [
            (needed, PointSearch([*given, *where], against=needed, integer=integer, names=names))
            for condition in domain_conditions(claim)
            for needed, where in _requirements(condition, names)
            if not _is_plain(needed, facts)
        ]

    def run(self, deadline: float, *, evaluations: int) -> tuple[Node, Point] | None:
        """One more round: a condition that the claim needs, and a point where it fails."""
        hole = self.locate(deadline, None, evaluations=evaluations)
        return hole and (hole[0], hole[1].as_text())

    def locate(
        self, deadline: float, prover: Prover | None, *, evaluations: int
    ) -> tuple[Node, Located] | None:
        """The same. With a prover, a value may also be a zero that has no closed form."""
        for needed, search in self._searches:
            found = search.locate(deadline, prover, rounds=1, evaluations=evaluations)
            if found is not None:
                return needed, found
        return None


def _requirements(condition: Node, names: Collection[str]) -> Iterator[tuple[Node, list[Node]]]:
    """The condition; or for an integral, what its integrand needs, and where it needs that."""
    integrals = [node for node in walk(condition) if node.index]
    if not integrals:
        yield condition, []
    elif condition.op == "==":  # the integral is in no branch that might not be taken
        _, low, high, integrand = integrals[0].args
        dummy = name(fresh_name(integrals[0].index, names))
        gaps = [Node("-", (dummy, end)) for end in (low, high)]
        between = [Node("<", (Node("*", tuple(gaps)), ZERO))]
        inside = domain_conditions(substitute(integrand, {integrals[0].index: dummy}))
        if all(node.op != "oo" for node in walk(integrals[0])):
            yield from ((needed, []) for end in (low, high) for needed in domain_conditions(end))
            yield from ((needed, between) for needed in inside)


def _is_plain(needed: Node, facts: Sequence[Node]) -> bool:
    if needed.op == "or":
        return any(_is_plain(part, facts) for part in needed.args)
    if needed.op not in (">", ">=", "!=") or needed.args[1] != ZERO:
        return False
    return _sign(needed.args[0], facts) >= (_NONNEGATIVE if needed.op == ">=" else _POSITIVE)


def _sign(node: Node, facts: Sequence[Node]) -> int:
    if (value := rational_value(node)) is not None:
        return _POSITIVE if value > 0 else _NONNEGATIVE if value == 0 else _ANY
    known = _least_sign(node.op)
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


@cache
def _least_sign(op: str) -> int:
    """What the algebra sees of a function's sign at any argument."""
    if op in FUNCTIONS and len(FUNCTIONS[op].parameters) == 1:
        with suppress(Rejected):
            signs = Context().signs(read(Context(), parse_tree(f"{op}(x)")))
            return {POSITIVE: _POSITIVE, NONNEGATIVE: _NONNEGATIVE}.get(signs, _ANY)
    return _POSITIVE if op in ("E", "pi") else _ANY
