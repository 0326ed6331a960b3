"""Formulas as sympy's rational functions, on which its arithmetic is exact.

sympy is never shown a function, a root or a comparison. It would settle them in floats, and so take
log(1 + exp(-30)) for 0. Each such part is an unknown, named by its own text.
"""

import operator
from collections.abc import Callable, Collection
from fractions import Fraction
from typing import Any

import sympy

from theory._formula import Node, parse_tree, rational_value, symbol, unparse, variables
from verify._algebra import Rejected, balls

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}


def rational_function(node: Node, *, only_rational_in: Collection[str] = ()) -> Any:
    """Equal to the node wherever that is defined. No unknown hides a variable of those listed."""

    def convert(part: Node) -> Any:
        return rational_function(part, only_rational_in=only_rational_in)

    if node.op == "name":
        return symbol(str(node.value))
    if (value := _exact(node)) is not None:
        return sympy.Rational(value.numerator, value.denominator)
    if node.op in _ARITHMETIC:
        return _ARITHMETIC[node.op](*map(convert, node.args))
    if node.op == "**" and (count := _exact(node.args[1])) is not None and count.denominator == 1:
        return convert(node.args[0]) ** count.numerator
    if (branch := _settled_branch(node)) is not None:
        return convert(branch)
    if hidden := sorted(set(variables(node)).intersection(only_rational_in)):
        raise Rejected(f"`{unparse(node)}` is not a rational function of `{hidden[0]}`")
    text = unparse(_with_numbers_worked_out(node))
    return symbol(f"({text})" if node.op == "**" else text)


def as_formula(value: Any) -> Node:
    """The formula for a rational function, whose variables must have names that can be typed."""
    return parse_tree(str(value))


def _exact(node: Node) -> Fraction | None:
    if isinstance(node.value, Fraction):
        return node.value
    if variables(node):
        return None
    return balls.exact_value(node)


def _settled_branch(node: Node) -> Node | None:
    """The part that Piecewise, Abs, Min or Max chooses, if comparing constants shows which."""
    match node.op:
        case "Piecewise":
            for value, when in zip(node.args[::2], node.args[1::2], strict=True):
                if (chosen := None if variables(when) else balls.holds(when, {})) is not False:
                    return value if chosen else None
        case "Abs":
            return _settled_branch(Node("Max", (node.args[0], Node("neg", node.args))))
        case "Min" | "Max" if not variables(node):
            relation = "<=" if node.op == "Min" else ">="
            for value in node.args:
                others = (other for other in node.args if other != value)
                if all(balls.holds(Node(relation, (value, other)), {}) for other in others):
                    return value
    return None


def _with_numbers_worked_out(node: Node) -> Node:
    """So that exp(2*1) and exp(1 + 1) are one unknown."""
    if (value := rational_value(node)) is not None:
        return Node("number", value=value)
    return Node(node.op, tuple(map(_with_numbers_worked_out, node.args)), node.value)
