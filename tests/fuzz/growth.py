"""The leading term of a formula as s tends to infinity.

No point is far enough out to tell s**1e-30 from a constant, so orders are worked out instead. A
term is coefficient*exp(sum of weight*scale). The scale k is the k-th iterated log of s, and any
other scale is the order of a term that grows. Where leading terms cancel, the answer is `Unclear`.
"""

from fractions import Fraction
from functools import cmp_to_key, reduce
from typing import NamedTuple

from tests.fuzz.intervals import Unclear, Undefined, signs
from tests.fuzz.oracle import World, has_sign
from tests.fuzz.trees import Tree, names, read


class Term(NamedTuple):
    """`is_exact` says that nothing smaller was left out."""

    coefficient: object
    order: dict
    is_exact: bool = True

    @property
    def sign(self):
        if len(possible := signs(self.coefficient)) > 1:
            raise Unclear
        return possible.pop()

    @property
    def trend(self):
        """1 if its size tends to infinity, -1 if to 0, and else 0."""
        return _trend(self.order) if self.sign else -1


S = Term(Fraction(1), {1: Fraction(1)})


def _combined(first, second, factor):
    """Weights that agree to all digits are taken to be equal."""
    scales = {*first, *second}
    total = {scale: first.get(scale, 0) + factor * second.get(scale, 0) for scale in scales}
    return {scale: weight for scale, weight in total.items() if 0 not in signs(weight)}


def _order_of(scale):
    return {scale + 1: Fraction(1)} if isinstance(scale, int) else dict(scale)


def _faster(a, b):
    if isinstance(a, int) and isinstance(b, int):
        return b - a
    return _trend(_combined(_order_of(a), _order_of(b), -1))


def _fastest(order):
    return max(order, key=cmp_to_key(_faster))


def _trend(order):
    return max(signs(order[_fastest(order)])) if order else 0


def _sum(a, b):
    if a.coefficient == 0 or b.coefficient == 0:
        return b if a.coefficient == 0 else a
    if gap := _trend(_combined(a.order, b.order, -1)):
        return (a if gap > 0 else b)._replace(is_exact=False)
    total = Term(a.coefficient + b.coefficient, a.order, a.is_exact and b.is_exact)
    if 0 in signs(total.coefficient) and not (total.is_exact and total.coefficient == 0):
        raise Unclear
    return total if total.sign else Term(Fraction(0), {})


def _minus(a):
    return a._replace(coefficient=-a.coefficient)


def _number(op, *args):
    return World().operate(Tree(op), args)


class Limit(World):
    """Each name in `point` is a `Term`, and a comparison is true if it is so for all large s."""

    def value(self, tree, scope=None):
        if not names(tree):
            return Term(World().value(tree), {})
        return super().value(tree, scope)

    def compare(self, left, relation, right):
        return has_sign({_sum(left, _minus(right)).sign}, relation)

    def operate(self, tree, args):
        op, a, b = tree.op, args[0], args[-1]
        is_exact = all(arg.is_exact for arg in args)
        if is_exact and not any(arg.order for arg in args):
            return Term(World().operate(tree, [arg.coefficient for arg in args]), {})
        if op in ("+", "-"):
            return _sum(a, b if op == "+" else _minus(b))
        if op in ("*", "/"):
            order = _combined(a.order, b.order, 1 if op == "*" else -1)
            size = _number(op, a.coefficient, b.coefficient)
            return Term(size, {}) if size == 0 else Term(size, order, is_exact)
        if op in ("neg", "Abs"):
            return _minus(a) if op == "neg" or a.sign < 0 else a
        if op in ("Min", "Max"):
            relation = ">=" if op == "Max" else "<="
            return reduce(lambda x, y: x if self.compare(x, relation, y) else y, args)
        if op == "sqrt":
            return self.value(read("a**(1/2)"), {"a": a})
        if op == "**" and (b.order or not b.is_exact):
            return self.value(read("exp(b*log(a))"), {"a": a, "b": b})
        if op == "**":
            size = World().operate(tree, [a.coefficient, b.coefficient])
            return Term(size, _combined({}, a.order, b.coefficient), is_exact)
        if op == "log":
            return _log(a)
        if op == "exp" and a.trend > 0:
            return _exp(a)
        if op in ("tanh", "erf", "sinh") and a.trend < 0:
            slope = World().value(read("2/sqrt(pi)" if op == "erf" else "1"))
            return Term(a.coefficient * slope, a.order, False)
        if a.trend > 0:
            if op in ("tanh", "erf") or (op == "Phi" and a.sign > 0):
                return Term(Fraction(a.sign), {}, False)
            raise Unclear
        return Term(_number(op, a.coefficient if a.trend == 0 else Fraction(0)), {}, False)


def _log(a):
    if a.sign <= 0:
        raise Undefined
    if not a.order:
        if 0 in signs(a.coefficient - 1):
            raise Unclear
        return Term(_number("log", a.coefficient), {}, False)
    scale = _fastest(a.order)
    is_exact = a.is_exact and a.coefficient == 1 and len(a.order) == 1
    return Term(a.order[scale], _order_of(scale), is_exact)


def _exp(a):
    if not a.is_exact or not all(isinstance(weight, Fraction) for weight in a.order.values()):
        raise Unclear
    (scale, weight), *others = a.order.items()
    is_log = not others and weight == 1 and isinstance(scale, int) and scale > 1
    return Term(Fraction(1), {scale - 1 if is_log else frozenset(a.order.items()): a.coefficient})
