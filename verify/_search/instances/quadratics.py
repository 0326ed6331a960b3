"""Turn a condition that is quadratic in its open variables into conditions on the unknowns alone.

An open variable stands for every value of a sort. Samples of it never force an exact tie, such as
that of a slope with a gradient, and leave room for a formula that fails only far away.
"""

import operator
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from functools import reduce

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node, number
from verify._search.points.trees import ONE, ZERO, build

_MOST_TERMS = 3000  # in all the polynomials of one condition
_POWERS = range(5)
_RING: dict[str, Callable[..., fmpq_mpoly]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
}


class _NotQuadratic(Exception):
    pass


def closed(condition: Node, unknowns: Collection[str]) -> Node:
    """For one in normal form, a condition that implies it. What cannot be closed stays as it is."""

    def is_open(node: Node) -> bool:
        return not all(key in unknowns for key in node.free)

    if not is_open(condition) or condition.op == "!=":
        return condition
    if condition.op in ("and", "or"):
        if condition.op == "or" and sum(map(is_open, condition.args)) > 1:
            return condition
        return Node(condition.op, tuple(closed(part, unknowns) for part in condition.args))
    left, right = condition.args
    factors = [part for part in _factors(right) if not (is_open(part) and _is_size(part))]
    signs = []
    if condition.op != "==" and _is_size(left) and not any(map(is_open, factors)):
        signs = [Node("<=", (ZERO, reduce(lambda a, b: build("*", a, b), factors, ONE)))]
        left, right = _squared(left), reduce(_times, map(_squared, _factors(right)))
    try:
        ring = _Ring(Node("-", (right, left)), unknowns)
        return Node("and", (*signs, *ring.compared_with_zero(ring.whole, condition.op)))
    except _NotQuadratic:
        return condition


def _is_size(node: Node) -> bool:
    return node.op in ("Abs", "sqrt")


def _times(left: Node, right: Node) -> Node:
    return Node("*", (left, right))


def _factors(node: Node) -> list[Node]:
    return [f for arg in node.args for f in _factors(arg)] if node.op == "*" else [node]


def _squared(node: Node) -> Node:
    return node.args[0] if node.op == "sqrt" else Node("**", (node, number(2)))


def _as_ring_operation(node: Node) -> Node | None:
    """The same value, as a sum, a product or a small power. None if it is no such thing."""
    if node.op in _RING:
        return node
    if node.op == "/" and node.args[0] != ONE:
        return _times(node.args[0], build("/", ONE, node.args[1]))
    if node.op != "**" or node.args[1].value not in _POWERS:
        return None
    base, count = node.args[0], int(str(node.args[1].value))
    if _is_size(base) and not count % 2:
        base, count = base.args[0], count // 2 if base.op == "sqrt" else count
    return reduce(_times, [base] * count, _times(ONE, ONE))


class _Ring:
    """Polynomials in the open variables, and in the parts of a term that have none of them."""

    def __init__(self, term: Node, unknowns: Collection[str]) -> None:
        self.atoms = list(dict.fromkeys(self._atoms(term)))
        self.open = [k for k, a in enumerate(self.atoms) if not all(x in unknowns for x in a.free)]
        if any(self.atoms[k].op != "name" for k in self.open):
            raise _NotQuadratic
        self.context = fmpq_mpoly_ctx.get(("x", len(self.atoms) or 1))
        self._known = dict(zip(self.atoms, self.context.gens(), strict=False))
        self._terms = 0
        self.whole = self._polynomial(term)

    def _atoms(self, term: Node) -> Iterator[Node]:
        pending, seen = [term], set[Node]()
        while pending:
            if (node := pending.pop()) not in seen and node.op != "number":
                seen.add(node)
                if operation := _as_ring_operation(node):
                    pending += operation.args
                else:
                    yield node

    def _polynomial(self, node: Node) -> fmpq_mpoly:
        if isinstance(node.value, Fraction):
            return self.context.constant(fmpq(*node.value.as_integer_ratio()))
        if node not in self._known:
            operation = _as_ring_operation(node)
            assert operation
            self._known[node] = _RING[operation.op](*map(self._polynomial, operation.args))
            if len(self._known[node]) > _MOST_TERMS:
                raise _NotQuadratic
        return self._known[node]

    def compared_with_zero(self, value: fmpq_mpoly, relation: str) -> list[Node]:
        """Conditions under which `0 relation value` at all values of the open variables."""
        self._terms += len(value)
        if self._terms > _MOST_TERMS:
            raise _NotQuadratic
        degrees = value.degrees()
        place = next((k for k in self.open if degrees[k] > 0), None)
        if place is None:
            return [self._condition(value, relation)]
        slope, at_zero = value.derivative(place), value.subs({place: 0})
        if relation == "==" or degrees[place] == 1:
            return self.compared_with_zero(slope, "==") + self.compared_with_zero(at_zero, relation)
        a, b = slope.derivative(place) / 2, slope.subs({place: 0})
        if len(value) ** 2 > 10 * _MOST_TERMS or any(a.degrees()[k] > 0 for k in self.open):
            raise _NotQuadratic
        upward = self._condition(a, "<=")
        quotient, remainder = divmod(b, a)
        if remainder.is_zero():  # complete the square
            return [upward, *self.compared_with_zero(at_zero - b * quotient / 4, relation)]
        discriminant = self.compared_with_zero(4 * a * at_zero - b * b, relation)
        return [upward, *discriminant, *self.compared_with_zero(at_zero, relation)]

    def _condition(self, value: fmpq_mpoly, relation: str) -> Node:
        """With the positive terms on the right, and the first coefficient 1."""
        sides = [ZERO, ZERO]
        for powers, c in value.terms():
            size = abs(c / value.leading_coefficient())
            term = number(Fraction(int(size.p), int(size.q)))
            for atom, count in zip(self.atoms, powers, strict=False):
                term = build("*", term, build("**", atom, number(int(count))) if count else ONE)
            sides[c > 0] = build("+", sides[c > 0], term)
        return Node(relation, tuple(sides))
