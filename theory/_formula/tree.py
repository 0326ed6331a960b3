"""A formula exactly as it was typed: nothing is simplified, so no domain is forgotten."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
CONDITIONS = (*RELATIONS, "chain", "and", "or", "not", "true")

_ATOM = 9
_PRECEDENCE = {
    "or": 1,
    "and": 2,
    "not": 3,
    **dict.fromkeys((*RELATIONS, "chain"), 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "neg": 7,
    "**": 8,
}


@dataclass(frozen=True)
class Node:
    """One operation and its arguments.

    `op` is "number" or "name" (with a `value`), "E", "pi", "true", a binary "+", "-", "*", "/" or
    "**", "neg", a function's name, "Piecewise" (value, condition, value, condition, ...), a binary
    relation, "chain" (its links), "and", "or" or "not".
    """

    op: str
    args: tuple["Node", ...] = ()
    value: Fraction | str | None = None

    @property
    def is_condition(self) -> bool:
        return self.op in CONDITIONS

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.value))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type["Node"], tuple[object, ...]]:
        # Another process hashes strings differently, so the stored hash must not travel.
        return Node, (self.op, self.args, self.value)


def number(value: Fraction | int) -> Node:
    return Node("number", value=Fraction(value))


def name(text: str) -> Node:
    return Node("name", value=text)


def call_op(function: str) -> str:
    """The `op` of a call. A user's function called neg must not be taken for a minus sign."""
    return f"{function} " if function in ("number", "name", "neg", "chain") else function


def walk(node: Node) -> Iterator[Node]:
    """Every node of the tree, parents first."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(current.args))


def variables(*nodes: Node) -> tuple[str, ...]:
    """The names that occur, sorted."""
    return tuple(sorted({str(n.value) for node in nodes for n in walk(node) if n.op == "name"}))


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace variables, all at once."""
    if node.op == "name":
        return values.get(str(node.value), node)
    return Node(node.op, tuple(substitute(arg, values) for arg in node.args), node.value)


def is_whole(node: Node, integers: Collection[str]) -> bool:
    """Whether the formula only adds, subtracts and multiplies whole numbers and these variables."""
    if isinstance(node.value, Fraction):
        return node.value.denominator == 1
    if node.op in ("+", "-", "*", "neg"):
        return all(is_whole(arg, integers) for arg in node.args)
    return node.op == "name" and node.value in integers


def precedence(node: Node) -> int:
    """How tightly the node's text binds; higher is tighter."""
    if isinstance(node.value, Fraction):
        text = number_text(node.value)
        return _PRECEDENCE["/"] if "/" in text else _PRECEDENCE["neg"] if "-" in text else _ATOM
    return _PRECEDENCE.get(node.op, _ATOM)


def number_text(value: Fraction) -> str:
    """An exact decimal where one exists, otherwise a ratio."""
    places = value.denominator.bit_length()
    scaled = abs(value) * 10**places
    if value.denominator == 1 or scaled.denominator != 1:
        return str(value)
    # Decimal is not subject to Python's limit on the digits of an integer's text.
    digits = str(Decimal(scaled.numerator)).rjust(places + 1, "0")
    return f"{'-' if value < 0 else ''}{digits[:-places]}.{digits[-places:]}".rstrip("0")


def unparse(node: Node) -> str:
    """Text that parses back to the same value, with the same grouping."""
    op, args, own = node.op, node.args, precedence(node)

    def operand(arg: Node, at_least: int) -> str:
        return unparse(arg) if precedence(arg) >= at_least else f"({unparse(arg)})"

    if isinstance(node.value, Fraction):
        return number_text(node.value)
    if op == "name":
        return str(node.value)
    if op in ("E", "pi", "true"):
        return "True" if op == "true" else op
    if op in ("neg", "not"):
        return ("-" if op == "neg" else "not ") + operand(args[0], own + 1)
    if op in ("and", "or"):
        return f" {op} ".join(operand(arg, own + 1) for arg in args)
    if op == "chain":
        return unparse(args[0]) + "".join(f" {a.op} {unparse(a.args[1])}" for a in args[1:])
    if op == "**":
        return f"{operand(args[0], _ATOM)}**{operand(args[1], _ATOM)}"
    if op in _PRECEDENCE:
        sign = op if op in ("*", "/") else f" {op} "
        return operand(args[0], own) + sign + operand(args[1], own + 1)
    parts = [unparse(arg) for arg in args]
    if op == "Piecewise":
        parts = [f"({value}, {when})" for value, when in zip(parts[::2], parts[1::2], strict=True)]
    return f"{op.rstrip()}({', '.join(parts)})"
