"""The formulas of the table of functions as terms, and terms put into terms, with no signs asked.

Each result has the right value wherever the formula that it stands for is defined.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache

from theory._formula import Node, parse_tree, rational_value, substitute
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.terms import (
    PI,
    Atom,
    Integral,
    Term,
    base_of,
    call,
    constant,
    exp,
    exponent_of,
    product,
    raised,
    total,
    variable,
)


@cache
def template(text: str) -> Term:
    """For a comparison, its left side minus its right."""
    return _literal(parse_tree(text))


def _literal(node: Node) -> Term:
    if isinstance(node.value, Fraction):
        return constant(node.value)
    if node.op == "name":
        return variable(str(node.value))
    if (function := FUNCTIONS.get(node.op)) and function.definition:
        return _literal(substitute(parse_tree(function.definition), {"x": node.args[0]}))
    match node.op, [_literal(arg) for arg in node.args]:
        case "pi", []:
            return PI
        case "neg", [a]:
            return -a
        case "+", [a, b]:
            return a + b
        case "-" | "<" | "<=" | ">" | ">=" | "!=", [a, b]:
            return a - b
        case "*", [a, b]:
            return a * b
        case "/", [a, b]:
            return a * raised(b, -1)
        case "**", [a, _] if exponent := rational_value(node.args[1]):
            return raised(a, exponent_of(exponent))
        case kind, [a] if function:
            return _called(kind, a)
    raise Rejected(f"the table of functions may not use {node.op} here")


def _called(kind: str, argument: Term) -> Term:
    return exp(argument) if kind == "exp" else call(kind, argument)


def compose(term: Term, values: Mapping[str, Term]) -> Term:
    """The term at these values of its variables."""

    def value(atom: Atom) -> Term:
        if atom.variables.isdisjoint(values):
            return base_of(atom)
        if atom.kind == "name":
            return values[atom]
        if isinstance(atom, Integral):
            raise Rejected("an integral cannot go inside another")
        inner = compose(atom.argument, values)
        return inner if atom.kind == "base" else _called(atom.kind, inner)

    return total(
        product([constant(c), *(raised(value(atom), exponent) for atom, exponent in monomial)])
        for monomial, c in term.parts.items()
    )
