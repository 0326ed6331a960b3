"""Comparisons as quantities that are to be nonnegative, with their roots and norms squared away."""

from collections.abc import Iterable

from theory._formula import Node, links, name, number
from verify._algebra import Rejected

SHARE = "share_"  # a parameter between 0 and 1, by which a square is split


def orderings(link: Node) -> list[tuple[Node, Node]]:
    """The pairs (low, high) with low <= high that a comparison implies."""
    match link.op, link.args:
        case "<" | "<=", [left, right]:
            return [(left, right)]
        case ">" | ">=", [left, right]:
            return [(right, left)]
        case "==", [left, right]:
            return [(left, right), (right, left)]
    return []


def has_roots(node: Node) -> bool:
    if node.op == "**" and node.args[0].op == "norm":
        return False
    return node.op in ("sqrt", "norm") or any(map(has_roots, node.args))


def squares(node: Node, nonnegative: list[Node]) -> list[Node]:
    """Terms whose roots add up to the node, if all that is added to `nonnegative` is so."""
    if node.op == "sqrt":
        nonnegative.append(node.args[0])
        return [node.args[0]]
    if node.op in ("+", "*", "/") and has_roots(node):
        left, right = (squares(arg, nonnegative) for arg in node.args)
        if node.op == "+":
            return left + right
        if node.op == "*" or len(right) == 1:
            return [Node(node.op, (a, b)) for a in left for b in right]
    if node.op != "norm":
        nonnegative.append(node)
    return [Node("**", (node, number(2)))]


def goals(claim: Node, splits_square: bool) -> list[Node]:
    """Quantities without roots whose nonnegativity implies the claim."""
    found: list[Node] = []
    for link in links(claim):
        if link.op not in ("<=", ">=", "=="):
            raise Rejected("only claims made of <=, >= and == can be proved")
        for low, high in orderings(link):
            if has_roots(link):
                lows, highs = squares(low, found), squares(high, found)
                if len(lows) > 1:
                    raise Rejected("the smaller side adds up several roots or norms")
                low, high = lows[0], _square_of_sum(highs, splits_square)
            found.append(Node("-", (high, low)))
    return found


def _square_of_sum(squared: list[Node], splits_square: bool) -> Node:
    """What is below this for every share is below the square of the sum of the terms' roots."""
    total, *others = squared
    if splits_square and others:
        total = Node("/", (total, name(SHARE)))
        others = [Node("/", (other, Node("-", (number(1), name(SHARE))))) for other in others]
    for other in others:
        total = Node("+", (total, other))
    return total


def consequences(hypotheses: Iterable[Node]) -> list[Node]:
    """Quantities without roots that the hypotheses make nonnegative."""
    found = []
    for low, high in (pair for link in hypotheses for pair in orderings(link)):
        if not has_roots(low) and not has_roots(high):
            found.append(Node("-", (high, low)))
        elif low.op == "norm" and len(bound := squares(high, [])) == 1:
            found.append(Node("-", (bound[0], Node("**", (low, number(2))))))
            if not has_roots(high):
                found.append(high)
    return found
