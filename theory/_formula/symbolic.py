"""Trees as sympy expressions, built node by node and never through `sympify`."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy

from theory._formula.domain import domain_conditions
from theory._formula.parser import parse_value
from theory._formula.tree import Node, fold, substitute, variables
from theory._functions import FUNCTIONS

_BUILDERS: dict[str, Callable[..., Any]] = {
    "E": lambda: sympy.E,
    "pi": lambda: sympy.pi,
    "true": lambda: sympy.true,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    "oo": lambda: sympy.oo,
    "Integral": lambda index, low, high, body: sympy.Integral(body, (index, low, high)),
    "Abs": sympy.Abs,
    "Min": sympy.Min,
    "Max": sympy.Max,
    "Piecewise": lambda *parts: sympy.Piecewise(*zip(parts[::2], parts[1::2], strict=True)),
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "==": sympy.Eq,
    "!=": sympy.Ne,
    "chain": sympy.And,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
}


def symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, real=True)


def to_sympy(node: Node) -> Any:
    """Equal to the node wherever `domain_conditions` hold; sympy simplifies as it builds."""
    return fold(node, _built)


def _built(node: Node, args: tuple[Any, ...]) -> Any:
    if isinstance(node.value, Fraction):
        return sympy.Rational(node.value.numerator, node.value.denominator)
    if node.op in ("name", "index"):
        return symbol(str(node.value))
    if node.op not in FUNCTIONS:
        return _BUILDERS[node.op](*args)
    function = FUNCTIONS[node.op]
    if function.sympy:
        return function.sympy(*args)
    values = dict(zip(function.parameters, node.args, strict=True))
    return to_sympy(substitute(parse_value(function.definition), values))


@dataclass(frozen=True)
class Formula:
    """A real-valued formula: its text, its tree, its sympy form and its domain."""

    text: str
    tree: Node

    @cached_property
    def expr(self) -> sympy.Expr:
        return to_sympy(self.tree)

    @cached_property
    def domain(self) -> tuple[Node, ...]:
        return domain_conditions(self.tree)

    @property
    def variables(self) -> tuple[str, ...]:
        return variables(self.tree)


def parse_formula(text: str) -> Formula:
    return Formula(text, parse_value(text))
