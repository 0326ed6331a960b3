"""Refuse a claim whose normal form would be too long, before any of it is multiplied out."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from math import comb
from typing import NamedTuple

from theory._errors import InputError
from theory._formula import Node, rational_value
from theory._formula.declarations import read_declarations
from theory._formula.explicit import explicit
from verify._algebra.terms import MAX_EXPANDED
from verify._theories import Statement

MAX_TERMS = 20_000


class _Size(NamedTuple):
    """Upper bounds, for a polynomial in these atoms."""

    terms: int
    degree: int
    atoms: frozenset[Hashable]


def require_readable(statement: Statement, texts: Iterable[str]) -> None:
    """Raises `InputError` if the types in these parts of it do not fit, or they are too large."""
    declared = read_declarations(statement["declare"])
    for text in texts:
        _size(explicit(text, declared, statement["integer"]))


@lru_cache(maxsize=10_000)
def _size(node: Node) -> _Size:
    sizes = [_size(arg) for arg in node.args]
    exponent = rational_value(node.args[1]) if node.op == "**" else None
    if node.op == "number":
        return _Size(1, 0, frozenset())
    if node.op in ("neg", "where"):
        return sizes[0]
    if node.op in ("sum", "Mean"):  # each monomial of the body gives an atom
        terms = sizes[-1].terms
        return _Size(terms, 1, frozenset((node, place) for place in range(terms)))
    if node.op in ("+", "-"):
        terms, degree = sum(size.terms for size in sizes), max(size.degree for size in sizes)
    elif node.op in ("*", "/", "dot"):
        left, right = sizes[0], _atom(node.args[1]) if node.op == "/" else sizes[1]
        terms, degree, sizes = left.terms * right.terms, left.degree + right.degree, [left, right]
    elif exponent is not None and exponent in range(MAX_EXPANDED + 1):
        count = int(exponent)
        terms, degree = comb(sizes[0].terms + count - 1, count), sizes[0].degree * count
    else:
        return _atom(node)
    atoms = frozenset().union(*(size.atoms for size in sizes))
    if (terms := min(terms, comb(len(atoms) + degree, degree))) > MAX_TERMS:
        shown = node.text if len(node.text) < 60 else f"{node.text[:57]}..."
        raise InputError(
            f"{shown} is too large: multiplied out, a term may have at most {MAX_TERMS:,} summands"
        )
    return _Size(terms, degree, atoms)


def _atom(node: Node) -> _Size:
    return _Size(1, 1, frozenset([node]))
