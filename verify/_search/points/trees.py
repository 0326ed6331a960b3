"""Small tools for formula trees: building them, and getting them from terms and from the table."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from theory._formula import Node, name, number, parse_tree, rational_value, substitute
from theory._functions import FUNCTIONS
from verify._algebra.signs import RELATION, Fact
from verify._algebra.terms import Atom, Integral, Monomial, Term

ZERO, ONE, TWO = number(0), number(1), number(2)


def build(op: str, *args: Node) -> Node:
    """A node, with arithmetic on numbers done and neutral elements dropped."""
    node = Node(op, args)
    if op != "**" and all(arg.op == "number" for arg in args):
        value = rational_value(node)
        return node if value is None else number(value)
    if (op in ("+", "-") and args[1] == ZERO) or (op in ("*", "/", "**") and args[1] == ONE):
        return args[0]
    if (op == "+" and args[0] == ZERO) or (op == "*" and args[0] == ONE):
        return args[1]
    if (op in ("*", "/", "**") and args[0] == ZERO) or (op == "*" and args[1] == ZERO):
        return ZERO
    if op == "-" and args[0] == args[1]:
        return ZERO
    if op == "neg" and args[0].op == "neg":
        return args[0].args[0]
    return build("neg", args[1]) if op == "-" and args[0] == ZERO else node


@lru_cache(maxsize=50_000)
def size(node: Node) -> int:
    return 1 + sum(map(size, node.args))


def linear_form(node: Node) -> dict[str, Fraction] | None:
    """The rational coefficient of each variable, and the constant under "". None if not linear."""
    if not node.free:
        value = rational_value(node)
        return None if value is None else {"": value}
    if node.op == "name":
        return {str(node.value): Fraction(1)}
    if node.op not in ("+", "-", "neg", "*", "/"):
        return None
    left, right = map(linear_form, (ZERO, *node.args)[-2:])
    if left is None or right is None:
        return None
    if node.op in ("+", "-", "neg"):
        sign = 1 if node.op == "+" else -1
        return left | {key: left.get(key, 0) + sign * c for key, c in right.items()}
    if node.op == "*" and not node.args[0].free:
        left, right = right, left
    if right.keys() != {""} or (node.op == "/" and not right[""]):
        return None
    return {key: c * right[""] if node.op == "*" else c / right[""] for key, c in left.items()}


def collected(node: Node) -> Node:
    """With like terms collected in each side that is linear."""
    if node.is_condition:
        return Node(node.op, tuple(map(collected, node.args)), node.value)
    if (form := linear_form(node)) is None:
        return node
    return _total([build("*", number(c), name(k) if k else ONE) for k, c in form.items() if c])


def at_call(text: str, call: Node) -> Node:
    """A formula from a function's entry in the table, at the arguments of this call."""
    values = dict(zip(FUNCTIONS[call.op].parameters, call.args, strict=True))
    return substitute(parse_tree(text), values)


@lru_cache(maxsize=4096)
def tree_of(term: Term) -> Node:
    return build("-", *_sides(term))


@lru_cache(maxsize=4096)
def relation_of(fact: Fact) -> Node:
    return Node(RELATION[fact.signs], _sides(fact.term))


def _sides(term: Term) -> tuple[Node, Node]:
    """The term is the first minus the second."""
    parts = [(monomial, Fraction(int(c.p), int(c.q))) for monomial, c in term.parts.items()]
    added = [_summand(monomial, c) for monomial, c in parts if c > 0]
    taken = [_summand(monomial, -c) for monomial, c in parts if c < 0]
    return _total(added), _total(taken)


def _total(summands: Sequence[Node]) -> Node:
    """Balanced, so that a long sum is not a deep tree."""
    if len(summands) < 2:
        return summands[0] if summands else ZERO
    half = len(summands) // 2
    return Node("+", (_total(summands[:half]), _total(summands[half:])))


def _summand(monomial: Monomial, coefficient: Fraction) -> Node:
    result = number(coefficient)
    for atom, exponent in monomial:
        power = build("**", _atom(atom), number(abs(Fraction(exponent))))
        result = build("*" if exponent > 0 else "/", result, power)
    return result


def _atom(atom: Atom) -> Node:
    if isinstance(atom, Integral):
        parts = map(tree_of, (atom.low, atom.argument, atom.integrand))
        return Node("Integral", (Node("index", value=atom.dummy), *parts))
    if atom.kind in ("name", "pi"):
        return name(str(atom)) if atom.kind == "name" else Node("pi")
    inside = tree_of(atom.argument)
    return inside if atom.kind == "base" else Node(atom.kind, (inside,))
