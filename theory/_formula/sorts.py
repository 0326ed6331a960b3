"""What can be read off a well-typed tree whose names carry their sorts."""

from fractions import Fraction
from functools import lru_cache

from theory._formula.tree import INTEGER, OUTCOME, VECTOR, Node, number, walk

_ROUNDINGS = ("floor", "ceil", "sign")


def _deciding_parts(node: Node) -> tuple[Node, ...]:
    """The parts that give a node its sort, if it takes it from its parts."""
    if node.op == "Piecewise":
        return node.args[::2]
    if node.op in ("apply", "where"):
        return node.args[:1]
    return node.args[-1:] if node.index else node.args


@lru_cache(maxsize=100_000)
def is_vector(node: Node) -> bool:
    """Not so for the literal 0, which serves as a number and as a vector."""
    if node.op == "name":
        return node.sort == VECTOR
    carries = ("+", "-", "*", "/", "neg", "Piecewise", "apply", "where", "sum", "Mean")
    return node.op in carries and any(map(is_vector, _deciding_parts(node)))


@lru_cache(maxsize=100_000)
def is_integer(node: Node) -> bool:
    """True only if every value of the term is a whole number."""
    if isinstance(node.value, Fraction):
        return node.value.denominator == 1
    if node.op == "name":
        return node.sort == INTEGER
    if node.op == "**":
        base, exponent = node.args
        is_count = isinstance(exponent.value, Fraction) and exponent.value >= 0
        return is_count and is_integer(exponent) and is_integer(base)
    keeps = ("+", "-", "*", "neg", "Abs", "Min", "Max", "Piecewise", "apply", "where")
    if node.op in keeps or (node.index and node.op in ("sum", "prod", "max", "min")):
        return all(map(is_integer, _deciding_parts(node)))
    return node.op in _ROUNDINGS


def is_declared_whole(exponent: Node) -> bool:
    """Whether a base may be negative under it: it is whole through a declaration or an index."""
    return any(part.sort == INTEGER for part in walk(exponent)) and is_integer(exponent)


def has_sort(term: Node, sort: str) -> bool:
    """Whether the term can stand for a variable of this sort."""
    if OUTCOME in (sort, term.sort):
        return sort == term.sort
    if sort == VECTOR:
        return is_vector(term) or term == number(0)
    return is_integer(term) if sort == INTEGER else not is_vector(term)
