"""A formula as a sympy expression in which sympy knows no more of a function than the table says.

Left to itself, sympy would turn tan into cot, or floor into ceiling, which no back end need have.
"""

from functools import cache

import sympy as sp

from theory._errors import InputError
from theory._formula import Node, fold, name, parse_tree, substitute, symbol, to_sympy, walk
from theory._formula.derivative import derivative
from theory._functions import FUNCTIONS, Function

# What `stabilise` rewrites: sympy's own form of these, or else their definition.
_REWRITTEN = (
    *("exp", "log", "sqrt", "sinh", "cosh", "tanh"),
    *("erf", "erfc", "Phi", "sigmoid", "softplus"),
)
# The table's binomial divides factorials, which overflow, and gives each of its zeros a case of its
# own, whose slope would be taken for 0. Here, gamma is reflected where it has poles.
_DEFINITIONS = {
    "binomial": "Piecewise("
    "(exp(loggamma(n + 1) + loggamma(-k) - loggamma(n - k + 1))*sin(-pi*k)/pi, k <= -1), "
    "(exp(loggamma(n + 1) + loggamma(k - n) - loggamma(k + 1))*sin(pi*(k - n))/pi, n - k <= -1), "
    "(exp(loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)), True))"
}

MARGIN = symbol("z")
INDEX = symbol("t")


class Call(sp.Function):
    """A function of the table, in one argument. Each has a subclass."""

    is_real = True
    function: Function

    @classmethod
    def eval(cls, u: sp.Expr) -> sp.Expr | None:
        if not u.is_number:
            return None
        return to_sympy(Node(cls.function.name, (name("x"),))).xreplace({symbol("x"): u})

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        slope = derivative(Node(self.function.name, (name("x"),)), "x", at_ties=True)
        return self._at_argument(slope)

    def domain(self) -> sp.Basic:
        return sp.And(*(self._at_argument(parse_tree(text)) for text in self.function.domain))

    def _at_argument(self, formula: Node) -> sp.Basic:
        return expression(formula).xreplace({symbol("x"): self.args[0]})


class Quadrature(sp.Function):
    """Quadrature(low, high, z) integrates over t. Each integrand in t and z has a subclass."""

    is_real = True
    integrand: Node

    def _eval_derivative(self, z: sp.Symbol) -> sp.Expr:
        """Leibniz's rule."""
        low, high, _ = self.args
        total = sum(
            sign * expression(self.integrand).xreplace({INDEX: end}) * end.diff(z)
            for sign, end in ((1, high), (-1, low))
            if end.has(z)
        )
        if z.name in self.integrand.free:
            total += _quadrature(derivative(self.integrand, z.name, at_ties=True))(*self.args)
        return sp.S.Zero + total


@cache
def _call(function: str) -> type[Call]:
    return type(function, (Call,), {"function": FUNCTIONS[function]})


@cache
def _quadrature(integrand: Node) -> type[Quadrature]:
    # sympy sorts functions by their names, so each needs its own.
    serial = _quadrature.cache_info().currsize
    return type(f"Quadrature{serial}", (Quadrature,), {"integrand": integrand})


@cache
def expression(formula: Node) -> sp.Basic:
    """Calls and integrals pass through `to_sympy` as variables, and are then put back."""
    names: dict[sp.Expr, Node] = {}

    def restored(node: Node) -> sp.Basic:
        return to_sympy(node).xreplace({to_sympy(key): value for value, key in names.items()})

    def named(value: sp.Expr) -> Node:
        return names.setdefault(value, name(f"#{len(names)}"))

    def hidden(node: Node, args: tuple[Node, ...]) -> Node:
        if node.op == "Integral":
            ends = map(restored, args[1:3])
            return named(_quadrature(_integrand(node))(*ends, MARGIN))
        function = FUNCTIONS.get(node.op)
        if function is None or (node.op in _REWRITTEN and function.sympy):
            return Node(node.op, args, node.value)
        if _has_own_forms(function) and node.op not in _REWRITTEN:
            return named(_call(node.op)(restored(args[0])))
        # The arguments are done already, and are not to be walked once for each of their uses.
        values = zip(function.parameters, [named(restored(arg)) for arg in args], strict=True)
        definition = parse_tree(_DEFINITIONS.get(node.op, function.definition))
        return fold(substitute(definition, dict(values)), hidden)

    return restored(fold(formula, hidden))


def _has_own_forms(function: Function) -> bool:
    has_all = all((function.numpy, function.mpmath, function.torch))
    return not function.definition or (has_all and function.parameters == ("x",))


def _integrand(integral: Node) -> Node:
    body = integral.args[-1]
    if any(part.op == "Integral" for part in walk(body)):
        raise InputError("In a loss, an integral cannot go inside another.")
    return substitute(body, {integral.index: name(INDEX.name)})
