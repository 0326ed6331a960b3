"""Ask z3 for a point. It finds what sampling cannot: isolated solutions, and whole numbers."""

import operator
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from typing import Any, Literal

import z3
from flint import arb, ctx, fmpq

from theory._formula import (
    Node,
    domain_conditions,
    number,
    parse_tree,
    rational_value,
    substitute,
    walk,
)
from theory._functions import FUNCTIONS
from verify._algebra.terms import rational, total, variable
from verify._kernel.points import Zero
from verify._search.points.numbers import exact_text
from verify._search.points.trees import at_call, tree_of
from verify._search.points.zeros import exact_zero

_LARGEST_EXPONENT = 12
OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    "Abs": z3.Abs,
    "Min": lambda *parts: reduce(lambda a, b: z3.If(a < b, a, b), parts),
    "Max": lambda *parts: reduce(lambda a, b: z3.If(a > b, a, b), parts),
    "true": lambda: z3.BoolVal(True),
    "chain": z3.And,
    "and": z3.And,
    "or": z3.Or,
    "not": z3.Not,
}


def solve(
    conditions: Sequence[Node], names: Sequence[str], integer: Collection[str], seconds: float
) -> dict[str, str | Zero] | Literal["impossible"] | None:
    """A candidate point. Transcendental terms are left unknown, so it may not be a true one."""
    solver = z3.Solver()
    solver.set(timeout=max(1, int(1000 * seconds)))
    symbols = {
        name: z3.ToReal(z3.Int(name)) if name in integer else z3.Real(name) for name in names
    }
    known: dict[Node, Any] = {}

    def term(node: Node) -> Any:
        if node not in known:
            known[node] = translate(node)
        return known[node]

    def translate(node: Node) -> Any:
        if (value := rational_value(node)) is not None:
            return z3.RealVal(str(fmpq(value.numerator, value.denominator)))
        if node.op == "name":
            return symbols[str(node.value)]
        if node.index:
            return z3.FreshReal()
        if node.op in FUNCTIONS and FUNCTIONS[node.op].definition:
            return term(at_call(FUNCTIONS[node.op].definition, node))
        args = [term(arg) for arg in node.args]
        if node.op in _OPERATIONS:
            return _OPERATIONS[node.op](*args)
        if node.op == "Piecewise":
            branches = zip(args[-4::-2], args[-3::-2], strict=False) if len(args) > 2 else ()
            return reduce(
                lambda rest, branch: z3.If(branch[1], branch[0], rest), branches, args[-2]
            )
        unknown = z3.FreshReal()
        exponent = rational_value(node.args[1]) if node.op == "**" else None
        if exponent and max(abs(exponent.numerator), exponent.denominator) <= _LARGEST_EXPONENT:
            power = z3.Product([args[0]] * abs(exponent.numerator))
            if exponent.denominator > 1:
                is_root = z3.Product([unknown] * exponent.denominator) == power
                solver.add(unknown >= 0, z3.Implies(args[0] >= 0, is_root))
                power = unknown
            return power if exponent > 0 else 1 / power
        if node.op in FUNCTIONS:
            return call(node, unknown)
        if node.op in ("E", "pi"):
            solver.add(unknown > 0)
        return unknown

    def call(node: Node, unknown: Any) -> Any:
        """A primitive is an unknown, within the bounds that the table gives."""
        function = FUNCTIONS[node.op]
        known[node] = z3.ToReal(z3.FreshInt()) if function.is_whole else unknown
        solver.add(*(term(substitute(parse_tree(text), {"y": node})) for text in function.bounds))
        if function.is_whole:
            claims = (axiom.claim for axiom in function.axioms.values() if not axiom.given)
            solver.add(*(term(at_call(c, node)) for c in claims if _is_about_one_call(c)))
        return known[node]

    for condition in conditions:
        needed = () if condition.op == "or" else domain_conditions(condition)
        solver.add(*map(term, (condition, *needed)))
    answer = solver.check()
    if answer != z3.sat:
        return "impossible" if answer == z3.unsat else None
    model = solver.model()
    return {name: _exact(model.eval(symbols[name], model_completion=True), name) for name in names}


def _is_about_one_call(claim: str) -> bool:
    calls = (node for node in walk(parse_tree(claim)) if node.op in FUNCTIONS)
    return parse_tree(claim).free == {"x"} and all(c.args[0].op == "name" for c in calls)


def _exact(value: Any, name: str) -> str | Zero:
    if z3.is_rational_value(value):
        return exact_text(number(value.as_fraction()))
    near = value.approx(40).as_fraction()
    polynomial = total(variable(name) ** k * c.as_long() for k, c in enumerate(value.poly()))
    with ctx.workprec(192):
        zero = exact_zero(tree_of(polynomial), name, arb(rational(near)))
    return zero if isinstance(zero, Zero) else exact_text(zero or number(near))
