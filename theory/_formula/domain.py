"""Where a formula is defined, read off the tree before anything is simplified."""

from collections.abc import Mapping

from theory._formula.parser import parse_tree, rational_value
from theory._formula.sorts import is_declared_whole
from theory._formula.tree import (
    GENERATORS,
    IMPLICATION,
    Node,
    binding,
    bound_variable,
    conjunction,
    number,
    substitute,
)
from theory._functions import FUNCTIONS

_ZERO = number(0)


def domain_conditions(node: Node) -> tuple[Node, ...]:
    """Conditions that all hold exactly where the node is defined.

    Inner ones come first, so each is itself defined wherever those before it hold. Only the
    chosen branch of a Piecewise counts. A power is real: its base may be negative only under a
    constant integer exponent or one in declared integers, and 0**0 is 1.
    """
    if node.op == "Piecewise":
        found = _piecewise_conditions(node)
    elif node.value == IMPLICATION:
        unless, then = node.args
        guarded = [Node("or", (unless, c)) for c in domain_conditions(then)]
        found = [*domain_conditions(unless), *guarded]
    elif node.op == "Integral":  # no comparison says that it exists, but one that holds it does
        found = [Node("==", (Node("*", (_ZERO, node)), _ZERO))]
    elif node.index and node.op in GENERATORS:
        found = _generator_conditions(node)
    elif node.op == "where":
        value, condition = node.args
        found = [*domain_conditions(value), *domain_conditions(condition), condition]
    else:
        found = [c for arg in node.args for c in domain_conditions(arg)] + _own_conditions(node)
    return tuple(dict.fromkeys(found))


def at_values(node: Node, values: Mapping[str, Node]) -> Node:
    """The node at these values of its variables, defined just where it was: see `rebuilt`."""
    return substitute(node, values, rebuilt)


def rebuilt(node: Node, args: tuple[Node, ...]) -> Node:
    """The node's operation on new arguments, with the domain that it had as typed.

    x**k needs x >= 0 even where k is 2, but x**2 does not. So an exponent that has only now become
    a whole number is written with Abs, which keeps it from being read as one.
    """
    if node.op == "**" and rational_value(node.args[1]) is None:
        base, exponent = map(rational_value, args)
        if exponent is not None and exponent.denominator == 1 and (base is None or base < 0):
            size = Node("Abs", args[1:])
            args = args[0], size if exponent >= 0 else Node("neg", (size,))
    return Node(node.op, args, node.value)


def _own_conditions(node: Node) -> list[Node]:
    def sign(relation: str, index: int = 0) -> Node:
        return Node(relation, (node.args[index], _ZERO))

    if node.op == "/":
        return [] if rational_value(node.args[1]) else [sign("!=", 1)]
    if node.op in ("log", "sqrt", "**") and (rational_value(node.args[0]) or 0) > 0:
        return []
    if function := FUNCTIONS.get(node.op):
        values = dict(zip(function.parameters, node.args, strict=True))
        return [substitute(parse_tree(text), values) for text in function.domain]
    if node.op != "**":
        return []
    exponent = rational_value(node.args[1])
    if exponent is None and is_declared_whole(node.args[1]):
        return [Node("or", (sign("!="), sign(">=", 1)))]
    if exponent is None:
        return [sign(">="), Node("or", (sign(">"), sign(">=", 1)))]
    if exponent.denominator == 1:
        return [] if exponent >= 0 else [sign("!=")]
    return [sign(">=" if exponent > 0 else ">")]


def _generator_conditions(node: Node) -> list[Node]:
    """The body is defined at every index, or for `eventually`, at every large one."""
    _, *ends, body = node.args
    found = [c for end in ends for c in domain_conditions(end)]
    if inside := domain_conditions(body):
        quantifier = "eventually" if node.op == "eventually" else "all"
        found.append(binding(quantifier, bound_variable(node), *ends, conjunction(inside)))
    return [*found, Node("<=", tuple(ends))] if node.op in ("max", "min") else found


def _piecewise_conditions(node: Node) -> list[Node]:
    def either(*conditions: Node) -> Node:
        return conditions[0] if len(conditions) == 1 else Node("or", conditions)

    found: list[Node] = []
    earlier: list[Node] = []
    for value, when in zip(node.args[::2], node.args[1::2], strict=True):
        if when.op == "true":
            return found + [either(*earlier, c) for c in domain_conditions(value)]
        found += [either(*earlier, c) for c in domain_conditions(when)]
        found += [either(*earlier, Node("not", (when,)), c) for c in domain_conditions(value)]
        earlier.append(when)
    return [*found, either(*earlier)]
