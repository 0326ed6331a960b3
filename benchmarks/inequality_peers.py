"""What sympy, z3 and cvc5 answer on an inequality, taken at their word: True, False or None."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from cvc5 import pythonic as cvc5
from sympy.calculus.util import function_range

from theory._formula import (
    Node,
    number,
    parse_condition,
    parse_tree,
    rational_value,
    symbol,
    to_sympy,
    variables,
    walk,
)
from verify._search.points.algebraic import OPERATORS, solve

Peer = Callable[[Node, Sequence[Node], Sequence[str], float], bool | None]

_TRANSCENDENTAL = ("E", "pi", "exp", "log", "tanh", "cosh", "sinh", "erf", "erfc", "Phi")


def ask_sympy(claim: Node, given: Sequence[Node], integer: Sequence[str], _: float) -> bool | None:
    """In one variable, the failing set or the range of the gap; then assumptions and `simplify`."""
    names, hypotheses = variables(claim, *given), [to_sympy(g) for g in given]
    relation = to_sympy(claim)
    if len(names) == 1 and not integer and relation.is_Relational and relation.rel_op != "==":
        x, gap = symbol(names[0]), relation.lhs - relation.rhs
        domain = sympy.And(*hypotheses).as_set() & sympy.Reals
        with suppress(NotImplementedError, TypeError, ValueError):
            failing = sympy.solveset(~relation, x, domain)
            if failing.is_empty is not None:
                return failing.is_empty
            return function_range(gap, x, domain).is_subset(relation.func(x, 0).as_set())
    assumed = {
        symbol(name): sympy.Symbol(name, real=True, **_assumptions(name, hypotheses, integer))
        for name in names
    }
    relation = relation.subs(assumed)
    if relation.is_Relational:
        gap = (relation.lhs - relation.rhs).rewrite([sympy.tanh, sympy.cosh, sympy.sinh], sympy.exp)
        relation = relation.func(sympy.factor(sympy.simplify(gap)), 0)
    return bool(relation) if relation in (sympy.true, sympy.false) else None


def _assumptions(name: str, hypotheses: list[Any], integer: Sequence[str]) -> dict[str, bool]:
    found = {"integer": True} if name in integer else {}
    for h in hypotheses:
        is_bound = h.is_Relational and h.rel_op in (">", ">=") and h.gts == symbol(name)
        if is_bound and h.lts.is_nonnegative:
            found["positive" if h.lts.is_positive or h.rel_op == ">" else "nonnegative"] = True
    return found


def ask_z3(
    claim: Node, given: Sequence[Node], integer: Sequence[str], seconds: float
) -> bool | None:
    """z3 has no exp or log. They become unknowns, with which it can prove but not refute."""
    answer = solve([*given, Node("not", (claim,))], variables(claim, *given), integer, seconds)
    if answer == "impossible":
        return True
    return False if answer is not None and _is_algebraic(claim, *given) else None


def _is_algebraic(*roots: Node) -> bool:
    return all(
        node.op not in _TRANSCENDENTAL and (node.op != "**" or _is_plain_power(node))
        for root in roots
        for node in walk(root)
    )


def _is_plain_power(node: Node) -> bool:
    exponent = rational_value(node.args[1])
    return exponent is not None and max(abs(exponent.numerator), exponent.denominator) <= 12


def ask_cvc5(
    claim: Node, given: Sequence[Node], integer: Sequence[str], seconds: float
) -> bool | None:
    """cvc5 has exp and pi. Logs, roots and the hyperbolic functions are defined from them."""
    logic = "QF_NIRA" if integer else "QF_NRA"
    solver = cvc5.SolverFor(logic if _is_algebraic(claim, *given) else f"{logic}T")
    solver.setOption("tlimit-per", str(int(1000 * seconds)))
    exp, zero = cvc5.Exponential, cvc5.RealVal(0)
    unknowns: dict[tuple[str, Node], Any] = {}

    def inverse(kind: str, node: Node, definition: Callable[[Any], Any]) -> Any:
        if (kind, node) not in unknowns:
            unknowns[kind, node] = cvc5.FreshReal()
            solver.add(definition(unknowns[kind, node]))
        return unknowns[kind, node]

    def log(node: Node) -> Any:
        return inverse("log", node, lambda y: cvc5.Implies(term(node) > 0, exp(y) == term(node)))

    def power(base: Node, exponent: Node) -> Any:
        if not _is_plain_power(Node("**", (base, exponent))):
            return exp(term(exponent) * log(base))
        top, bottom = (rational_value(exponent) or 0).as_integer_ratio()
        root = term(base)
        if bottom > 1:
            root = inverse(str(bottom), base, lambda y: cvc5.And(y >= 0, y**bottom == term(base)))
        product = reduce(operator.mul, [root] * abs(top), zero + 1)
        return product if top >= 0 else 1 / product

    functions: dict[str, Callable[..., Any]] = {
        **OPERATORS,
        "E": lambda: exp(zero + 1),
        "pi": cvc5.Pi,
        "exp": exp,
        "cosh": lambda x: (exp(x) + exp(-x)) / 2,
        "sinh": lambda x: (exp(x) - exp(-x)) / 2,
        "tanh": lambda x: 1 - 2 / (exp(2 * x) + 1),
        "Abs": lambda x: cvc5.If(x < 0, -x, x),
        "Min": lambda a, b: cvc5.If(a < b, a, b),
        "Max": lambda a, b: cvc5.If(a > b, a, b),
        "Piecewise": lambda a, when, b, _: cvc5.If(when, a, b),
        "true": lambda: cvc5.BoolVal(True),
    }

    def term(node: Node) -> Any:
        if (value := rational_value(node)) is not None:
            return cvc5.RealVal(str(value))
        if node.op == "name":
            return (
                cvc5.ToReal(cvc5.Int(node.value))
                if node.value in integer
                else cvc5.Real(node.value)
            )
        if node.op in ("**", "sqrt"):
            return power(node.args[0], node.args[1] if node.op == "**" else number(Fraction(1, 2)))
        return log(node.args[0]) if node.op == "log" else functions[node.op](*map(term, node.args))

    solver.add(*map(term, given), cvc5.Not(term(claim)))
    answer = solver.check()
    return True if answer == cvc5.unsat else False if answer == cvc5.sat else None


PEERS: dict[str, Peer] = {"sympy": ask_sympy, "z3": ask_z3, "cvc5": ask_cvc5}


def warm_up() -> None:
    """Load what the peers import lazily, so that no problem pays for it."""
    for peer in PEERS.values():
        peer(parse_condition("x**2 >= 2*x - 1"), [parse_condition("x > 0")], (), 1)
    sympy.simplify(to_sympy(parse_tree("exp(x)/(1 + exp(x)) + log(x)")))
