"""Formulas of a witness, as a person would write them."""

from fractions import Fraction
from math import isqrt

from theory._formula import Node, name, number, substitute
from theory._formula.tree import with_arguments
from verify._algebra import Rejected
from verify._algebra.balls import exact_value, holds
from verify._algebra.reading import read
from verify._algebra.signs import Context
from verify._search.instances.families import AXIS
from verify._search.points.trees import ZERO, build, size, tree_of

_LONGEST_CONSTANT = 40  # parts


def tidy(node: Node) -> Node:
    """The same value, with its arithmetic done and without the terms whose coefficient is 0."""
    if not node.args:
        return node
    args = tuple(map(tidy, node.args))
    if node.op == "Piecewise" and not any(part.free for part in args[1::2]):
        pairs = zip(args[::2], args[1::2], strict=True)
        return next((value for value, when in pairs if holds(when, {})), ZERO)
    if node.is_condition or node.index or node.op in ("apply", "Piecewise", "where"):
        return with_arguments(node, args)
    return plain(node.op, *args)


def shortest(node: Node) -> Node:
    """A constant such as 2/sqrt(2), multiplied out if that is shorter."""
    if node.free or not node.args or size(node) > _LONGEST_CONSTANT:
        return node
    try:
        return min(node, tidy(tree_of(read(Context(), node))), key=lambda form: len(text_of(form)))
    except Rejected:
        return node


def plain(op: str, *args: Node) -> Node:
    first, last = args[0], args[-1]
    if op in ("dot", "norm"):
        return ZERO if ZERO in args else Node(op, args)
    if op == "**" and last.value == Fraction(1, 2):
        return plain("sqrt", first)
    if op == "sqrt" and isinstance(first.value, Fraction) and first.value >= 0:
        root = Fraction(isqrt(first.value.numerator), isqrt(first.value.denominator))
        return number(root) if root**2 == first.value else Node(op, args)
    if all(arg.op == "number" for arg in args):
        return Node(op, args) if (value := exact_value(Node(op, args))) is None else number(value)
    if op == "*" and first.value == -1:
        return build("neg", last)
    if op in ("+", "-") and (opposite := _without_minus(last)) and first != ZERO:
        return Node("-" if op == "+" else "+", (first, opposite))
    if (op, first.op, last.op) == ("/", "*", "number") and first.args[0].op == "number":
        return plain("*", plain("/", first.args[0], last), first.args[1])
    return Node(op, args) if op == "**" else build(op, *args)


def _without_minus(node: Node) -> Node | None:
    if node.op == "neg":
        return node.args[0]
    if node.op in ("*", "/") and (factor := _without_minus(node.args[0])):
        return build(node.op, factor, node.args[1])
    return number(-node.value) if isinstance(node.value, Fraction) and node.value < 0 else None


def text_of(node: Node) -> str:
    """With fractions as fractions, not as decimals."""

    def shown(part: Node) -> Node:
        if isinstance(part.value, Fraction) and part.value.denominator > 1:
            return Node("/", (number(part.value.numerator), number(part.value.denominator)))
        return with_arguments(part, tuple(map(shown, part.args)))

    return shown(substitute(node, {AXIS: name("axis")})).text
