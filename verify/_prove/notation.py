"""The kernel's formulas in the notation that users type."""

import re

from theory._formula import Node, links, name, number, substitute
from theory._formula.sorts import is_integer
from theory._formula.tree import (
    IMPLICATION,
    INTEGER,
    OUTCOME,
    binding,
    bound_variable,
    conjunction,
    fresh_name,
    with_arguments,
)
from verify._logic.normal import TRUE, polynomial
from verify._logic.polynomials import of_atom

_ZERO, _ONE = number(0), number(1)


def spoken(node: Node) -> Node:
    """An explicit formula without its outcomes and `where`, and with P, mean, limit and so on."""
    op, args = node.op, node.args
    if op == "where":
        return _average(*args) or spoken(args[0])
    if op == "apply" and args[-1].sort == OUTCOME:
        return spoken(Node(op, args[:-1]) if args[2:] else args[0])
    if op == "Mean":
        return _moment(spoken(args[-1]))
    if op == "all" and args[0].sort == OUTCOME:
        return spoken(args[-1])
    node = with_arguments(node, tuple(map(spoken, args)))
    if limit := _limit(node):
        return limit
    return _as_generator(node) if op in ("sum", "prod", "all", "any") else node


def _limit(node: Node) -> Node | None:
    match node:
        case Node("all", (index, Node("or", (premise, Node("eventually", (time, is_near)))))):
            margin = bound_variable(node)
        case _:
            return None
    match is_near:
        case Node("<", (Node("Abs" | "norm", (Node("-", (term, value)),)), bound)):
            is_a_margin = premise == Node("not", (Node(">", (margin, _ZERO)),)) and bound == margin
            is_apart = index.value not in term.free | value.free and time.value not in value.free
            if is_a_margin and is_apart and not index.sort:
                # The explicit form gave the index a new name, with a number at its end.
                typed = name(fresh_name(re.sub(r"_\d+$", "", time.text), node.free), INTEGER)
                limit = binding("limit", typed, substitute(term, {time.text: typed}))
                return Node("==", (limit, value))
    return None


def _average(value: Node, condition: Node) -> Node | None:
    is_quotient = value.op == "/" and value.args[0].op == "sum"
    if is_quotient and condition == Node("<=", value.args[0].args[1:3]):
        return Node("mean", tuple(map(spoken, value.args[0].args)))
    return None


def _moment(body: Node) -> Node:
    match body:
        case Node("Piecewise", (one, event, zero, _)) if (one, zero) == (_ONE, _ZERO):
            return Node("P", (event,))
        case Node("**", (Node("-", (value, Node("Mean", (same,)))), two)) if value == same:
            return Node("Var", (value,)) if two == number(2) else Node("Mean", (body,))
    return Node("Mean", (body,))


def _as_generator(binder: Node) -> Node:
    """With the conditions and the further indices of its body as clauses of its own."""
    *head, body = binder.args
    neutral = {"sum": _ZERO, "prod": _ONE}.get(binder.op)
    if binder.op == "all" and body.value == IMPLICATION:
        body = Node("if", (body.args[0].args[0], _as_clause(body.args[1], "all")))
    elif body.op == "Piecewise" and body.args[2:] == (neutral, TRUE):
        body = Node("if", (body.args[1], _as_clause(body.args[0], binder.op)))
    return Node(binder.op, (*head, _as_clause(body, binder.op)))


def _as_clause(body: Node, op: str) -> Node:
    return Node("for", body.args) if body.op == op and body.index else body


def chained(node: Node) -> Node:
    """With `x >= a and x <= b` as `a <= x <= b`."""
    if node.op != "and" or len(node.args) != 2:
        return node
    turned = {">=": "<=", ">": "<"}
    parts = [Node(turned[c.op], c.args[::-1]) if c.op in turned else c for c in node.args]
    for first, second in (parts, parts[::-1]):
        if {first.op, second.op} <= {"<", "<="} and first.args[1] == second.args[0]:
            return Node("chain", (first, second))
    return node


def with_range(quantifier: Node) -> Node:
    """A quantifier in normal form has its ends among its conditions. This puts them back."""
    index, body = bound_variable(quantifier), quantifier.args[-1]
    if index.sort != INTEGER or quantifier.args[2:]:
        return quantifier
    is_guarded = quantifier.op == "all" and body.value == IMPLICATION
    if not is_guarded and quantifier.op != "any":
        return quantifier
    if (found := range_of(index, links(body.args[0].args[0] if is_guarded else body))) is None:
        return quantifier
    low, high, rest = found
    if is_guarded:
        body = (
            Node("or", (Node("not", (conjunction(rest),)), body.args[1]), IMPLICATION)
            if rest
            else body.args[1]
        )
    return binding(quantifier.op, index, low, high, body if is_guarded else conjunction(rest))


def range_of(index: Node, conditions: list[Node]) -> tuple[Node, Node, list[Node]] | None:
    """A lower and an upper end that the conditions give the index, and the other conditions."""
    ends: dict[int, tuple[Node, Node]] = {}
    for condition in (c for c in conditions if c.op == ">=" and c.args[1] == _ZERO):
        gap = polynomial(condition.args[0])
        for sign in (1, -1):
            end = of_atom(index) - gap * sign
            if index.value not in end.tree.free and is_integer(end.tree):
                ends.setdefault(sign, (end.tree, condition))
    if len(ends) < 2:
        return None
    (low, first), (high, second) = ends[1], ends[-1]
    return low, high, [c for c in conditions if c not in (first, second)]
