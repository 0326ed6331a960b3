"""A formula exactly as it was typed: nothing is simplified, so no domain is forgotten."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import TypeVar

Result = TypeVar("Result")

RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
QUANTIFIERS = ("all", "any", "eventually")
GENERATORS = ("sum", "prod", "mean", "max", "min", "limit", "Mean", *QUANTIFIERS)
CONDITIONS = (*RELATIONS, "chain", "and", "or", "not", "true")
INTEGER, VECTOR, OUTCOME = "integer", "vector", "outcome"
# The `value` of the `or` that Implies(a, b) is read as: b need be defined only where a holds.
IMPLICATION = "=>"

_NOT_CALLS = (
    *("number", "name", "index", "neg", "chain", "oo", "apply", "for", "if", "lambda"),
    *("E", "pi", "log", "Piecewise"),
)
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

    A binder's first argument is an "index", whose name is bound in its last argument alone. An
    "Integral" has the arguments (index, low, high, integrand), and an end may be "oo". A generator,
    such as a "sum" or an "all", has (index, low, high, body), or (index, body) if the index ranges
    over its whole `sort`. As typed, its body may be a further "for", or an "if" (condition, body).

    An "apply" has a declared function's name and then its arguments. The `sort` of a name is that
    of its values, once its declaration is filled in; "" is a real number.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: Fraction | str | None = None
    sort: str = ""

    @property
    def is_condition(self) -> bool:
        return self.op in CONDITIONS or (self.op in QUANTIFIERS and bool(self.index))

    @property
    def index(self) -> str:
        """The name that this node binds, or "" if it is no binder."""
        return str(self.args[0].value) if self.args and self.args[0].op == "index" else ""

    @cached_property
    def free(self) -> frozenset[str]:
        """The variables that no binder within the node binds."""
        if self.op == "name":
            return frozenset([str(self.value)])
        parts = [arg.free for arg in self.args]
        if self.index:
            parts[-1] -= {self.index}
        return frozenset().union(*parts)

    @cached_property
    def text(self) -> str:
        return _text(self)

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.value, self.sort))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type["Node"], tuple[object, ...]]:
        # Another process hashes strings differently, so the stored hash must not travel.
        return Node, (self.op, self.args, self.value, self.sort)


def number(value: Fraction | int) -> Node:
    return Node("number", value=Fraction(value))


def name(text: str, sort: str = "") -> Node:
    return Node("name", value=text, sort=sort)


def binding(op: str, variable: Node, *parts: Node) -> Node:
    """The binder whose index is this variable."""
    return Node(op, (Node("index", value=variable.value, sort=variable.sort), *parts))


def bound_variable(binder: Node) -> Node:
    return name(binder.index, binder.args[0].sort)


def conjunction(conditions: Iterable[Node]) -> Node:
    parts = tuple(conditions)
    return parts[0] if len(parts) == 1 else Node("and", parts) if parts else Node("true")


def implication(premise: Node, conclusion: Node) -> Node:
    return Node("or", (Node("not", (premise,)), conclusion), IMPLICATION)


def call_op(function: str) -> str:
    """The `op` of a call. A user's function called neg must not be taken for a minus sign."""
    return f"{function} " if function in _NOT_CALLS else function


def walk(node: Node, *, into_binders: bool = True) -> Iterator[Node]:
    """Every node of the tree, parents first."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        is_closed = current.index and not into_binders
        pending.extend(reversed(current.args[1:-1] if is_closed else current.args))


def fold(node: Node, combine: Callable[[Node, tuple[Result, ...]], Result]) -> Result:
    """From the leaves up, combine each node with the results for its arguments."""
    return combine(node, tuple([fold(arg, combine) for arg in node.args]))


def variables(*nodes: Node) -> tuple[str, ...]:
    """The free variables, sorted."""
    return tuple(sorted(frozenset().union(*(node.free for node in nodes))))


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    names = (f"{wanted}_{serial}" if serial else wanted for serial in count())
    return next(text for text in names if text not in taken)


def with_arguments(node: Node, args: tuple[Node, ...]) -> Node:
    return Node(node.op, args, node.value, node.sort)


def substitute(
    node: Node,
    values: Mapping[str, Node],
    rebuild: Callable[[Node, tuple[Node, ...]], Node] = with_arguments,
) -> Node:
    """Replace free variables, all at once. An index that would capture one is renamed."""
    if node.free.isdisjoint(values):
        return node
    if node.op == "name":
        return values[str(node.value)]
    if not node.index:
        return rebuild(node, tuple([substitute(arg, values, rebuild) for arg in node.args]))
    _, *outside, body = node.args
    inside = {key: values[key] for key in body.free - {node.index} if key in values}
    taken = (body.free - {node.index, *inside}).union(*(value.free for value in inside.values()))
    index = name(fresh_name(node.index, taken), node.args[0].sort)
    if index.value != node.index:
        inside[node.index] = index
    outside = [substitute(arg, values, rebuild) for arg in outside]
    return binding(node.op, index, *outside, substitute(body, inside, rebuild))


def links(condition: Node) -> list[Node]:
    """The condition's conjuncts."""
    if condition.op in ("and", "chain"):
        return [link for part in condition.args for link in links(part)]
    return [] if condition.op == "true" else [condition]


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
    return _ATOM if node.value == IMPLICATION else _PRECEDENCE.get(node.op, _ATOM)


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
    return node.text


def _text(node: Node) -> str:
    op, args, own = node.op, node.args, precedence(node)

    def operand(arg: Node, at_least: int) -> str:
        return unparse(arg) if precedence(arg) >= at_least else f"({unparse(arg)})"

    if isinstance(node.value, Fraction):
        return number_text(node.value)
    if op in ("name", "index"):
        return str(node.value)
    if op in ("E", "pi", "oo", "true"):
        return "True" if op == "true" else op
    if node.value == IMPLICATION:
        premise = args[0].args[0] if args[0].op == "not" else Node("not", args[:1])
        return f"Implies({unparse(premise)}, {unparse(args[1])})"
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
    if op in GENERATORS and node.index:
        return f"{op}({_generator_text(node)})"
    parts = [unparse(arg) for arg in args]
    if op == "apply":
        op, *parts = parts
    elif op in ("Integral", "Sum", "Product") and node.index:
        parts = [parts[3], f"({', '.join(parts[:3])})"]
    if op == "Piecewise":
        parts = [f"({value}, {when})" for value, when in zip(parts[::2], parts[1::2], strict=True)]
    return f"{op.rstrip()}({', '.join(parts)})"


def _generator_text(node: Node) -> str:
    clauses: list[str] = []
    while not clauses or node.op in ("for", "if"):
        if node.op == "if":
            clauses.append(f"if {unparse(node.args[0])}")
        else:
            ends = "..".join(map(unparse, node.args[1:-1]))
            clauses.append(f"for {node.index} in {ends or node.args[0].sort or 'real'}")
        node = node.args[-1]
    return " ".join([unparse(node), *clauses])
