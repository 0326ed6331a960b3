"""Where a formula is defined, read off the tree before anything is simplified."""

from theory._formula.parser import rational_value
from theory._formula.tree import Node, number

_ZERO = number(0)


def domain_conditions(node: Node) -> tuple[Node, ...]:
    """Conditions that all hold exactly where the node is defined.

    Inner ones come first, so each is itself defined wherever those before it hold. Only the
    chosen branch of a Piecewise counts. A power is real: its base may be negative only under a
    constant integer exponent, and 0**0 is 1.
    """
    if node.op == "Piecewise":
        found = _piecewise_conditions(node)
    else:
        found = [c for arg in node.args for c in domain_conditions(arg)] + _own_conditions(node)
    return tuple(dict.fromkeys(found))


def _own_conditions(node: Node) -> list[Node]:
    def sign(relation: str, index: int = 0) -> Node:
        return Node(relation, (node.args[index], _ZERO))

    if node.op == "/":
        return [] if rational_value(node.args[1]) else [sign("!=", 1)]
    if node.op not in ("log", "sqrt", "**") or (rational_value(node.args[0]) or 0) > 0:
        return []
    if node.op != "**":
        return [sign(">" if node.op == "log" else ">=")]
    exponent = rational_value(node.args[1])
    if exponent is None:
        return [sign(">="), Node("or", (sign(">"), sign(">=", 1)))]
    if exponent.denominator == 1:
        return [] if exponent >= 0 else [sign("!=")]
    return [sign(">=" if exponent > 0 else ">")]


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
