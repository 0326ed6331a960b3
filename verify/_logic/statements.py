"""What a statement says, as formulas in which every term has a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NotRequired, TypedDict

from theory._formula import Node, domain_conditions, variables
from theory._formula.declarations import Declarations, read_declarations
from theory._formula.explicit import explicit, with_outcome
from theory._formula.parser import Declared
from theory._formula.tree import (
    IMPLICATION,
    INTEGER,
    RELATIONS,
    binding,
    bound_variable,
    conjunction,
    implication,
)
from verify._algebra import Rejected
from verify._logic.normal import FALSE, condition


class Statement(TypedDict):
    claim: str
    given: NotRequired[list[str]]
    declare: NotRequired[list[str]]
    integer: NotRequired[list[str]]


@dataclass(frozen=True)
class Meaning:
    """At all values of the names in the scope, the hypotheses imply the conclusion."""

    scope: Declarations
    given: tuple[Node, ...]  # as typed, but explicit
    claim: Node

    @cached_property
    def hypotheses(self) -> tuple[Node, ...]:
        """Each is true where the typed one is defined and true."""
        return tuple(condition(holding(hypothesis, True)) for hypothesis in self.given)

    @cached_property
    def conclusion(self) -> Node:
        return condition(defined_and_true(self.claim))


def meaning_of(statement: Statement) -> Meaning:
    keys = (statement.get("given", []), statement.get("declare", []), statement.get("integer", []))
    return _meaning(statement["claim"], *map(tuple, keys))


@lru_cache(maxsize=1024)
def _meaning(
    claim: str, given: Sequence[str], declare: Sequence[str], integer: Sequence[str]
) -> Meaning:
    declared = read_declarations(declare)
    *hypotheses, conclusion = formulas = [explicit(t, declared, integer) for t in (*given, claim)]
    if not all(formula.is_condition for formula in formulas):
        raise Rejected("a claim and its hypotheses must be conditions")
    scope = {
        key: with_outcome(declared.get(key, Declared((), INTEGER if key in integer else "")))
        for key in variables(*formulas)
    }
    return Meaning(scope, tuple(hypotheses), conclusion)


def defined_and_true(node: Node) -> Node:
    return conjunction([*domain_conditions(node), node])


def holding(node: Node, truth: bool) -> Node:
    """Where the condition has this truth value. An undefined comparison has neither.

    A true part settles an `or`, and a false part an `and`, whatever the other parts are.
    """
    op, args = node.op, node.args
    if op in RELATIONS or op == "true":
        return defined_and_true(node if truth else Node("not", (node,)))
    if op == "not":
        return holding(args[0], not truth)
    if node.value == IMPLICATION and truth:
        return implication(Node("not", (holding(args[0], True),)), holding(args[1], True))
    if not node.index:
        is_conjunction = (op != "or") == truth
        parts = [holding(part, truth) for part in args]
        return conjunction(parts) if is_conjunction else Node("or", (FALSE, *parts))
    index, ends, body = bound_variable(node), args[1:-1], holding(args[-1], truth)
    if op == "eventually" and not truth:  # it is false again and again
        return Node("not", (binding(op, index, Node("not", (body,))),))
    quantifier = op if truth else {"all": "any", "any": "all"}[op]
    defined = [c for end in ends for c in domain_conditions(end)]
    return conjunction([*defined, binding(quantifier, index, *ends, body)])
