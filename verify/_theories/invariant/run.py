"""Run descent on an exact instance, and evaluate formulas along it in exact or ball arithmetic.

A number is an exact `fmpq` or an `arb` ball. A vector is a list of numbers, continued by zeros. A
truth value is True, False, or None for unknown; ArithmeticError means that a value is not
certainly defined. The constants that a statement only says to exist
have no value here: what depends on them stays a formula, in which each number becomes a variable
confined to an interval.
"""

import operator
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import zip_longest
from typing import Any

from flint import arb, fmpq

from theory._formula import Node, name, number
from theory._formula.domain import rebuilt
from verify._algebra.balls import operate
from verify._algebra.terms import rational
from verify._theories.invariant.program import PRIMITIVES, REDUCTIONS, Program, own_call

MAX_AXES = 1000
_EXACT_BITS = 400  # a longer fraction in an iterate becomes a ball, or each step would cost more
_INTERVAL_DIGITS = 8

_COMPARISONS = {
    "<": (operator.lt, operator.ge),
    "<=": (operator.le, operator.gt),
    ">": (operator.gt, operator.le),
    ">=": (operator.ge, operator.lt),
    "==": (operator.eq, operator.ne),
    "!=": (operator.ne, operator.eq),
}
_PLUS, _MINUS, _TIMES, _OVER = map(Node, "+-*/")


class Run:
    """One trajectory. `drawn` maps a name, or a name and an example, to its value."""

    def __init__(
        self,
        program: Program,
        drawn: Mapping[tuple[Any, ...], Any],
        picks: Sequence[int],
        support: Sequence[fmpq],
    ) -> None:
        self.program, self.picks, self.support = program, picks, support
        self.intervals: list[Node] = []  # of the variables that stand for numbers
        self.axioms: set[str] = set()
        self._known = dict(drawn)
        self._iterates: list[list[Any]] = []
        self._stepping = False

    def call(self, called: str, *args: Any) -> Any:
        key = (called, *args) if all(isinstance(arg, fmpq) for arg in args) else None
        if key is not None and key in self._known:
            return self._known[key]
        if called in self.program.draws or (
            called in ("x", "y", "weight") and not 1 <= whole(args[0]) <= self.call("n")
        ):
            raise ArithmeticError("there is no such example")
        definition = self.program.definitions[called]
        scope = dict(zip(definition.parameters, args, strict=True))
        result = self.value(self.program.slope if called == "dloss" else definition.body, scope)
        if key is not None:
            self._known[key] = result
        return result

    def value(self, node: Node, scope: Mapping[str, Any]) -> Any:
        if isinstance(node.value, Fraction):
            return rational(node.value)
        if node.op == "name":
            return self._named(str(node.value), scope)
        if node.op == "Piecewise":
            return self.value(self._branch(node, scope), scope)
        if node.op in REDUCTIONS:
            _, indices, term = node.args
            span = self.value(indices, scope)
            if not isinstance(span, range):
                raise TypeError(f"{node.op} needs an index and a range")
            terms = [self.value(term, {**scope, node.index: fmpq(k)}) for k in span]
            return self._reduce(node.op, terms)
        values = [self.value(arg, scope) for arg in node.args]
        if called := own_call(node):
            return self.call(called, *values)
        if node.op in PRIMITIVES:
            return self._primitive(node.op, values)
        return self._apply(node, *values)

    def _named(self, called: str, scope: Mapping[str, Any]) -> Any:
        if called in scope:
            return scope[called]
        if called in self.program.constants:
            return name(f"constant_{called}")
        return self._max_margin() if called == "max_margin" else self.call(called)

    def _branch(self, piecewise: Node, scope: Mapping[str, Any]) -> Node:
        for branch, when in zip(piecewise.args[::2], piecewise.args[1::2], strict=True):
            applies = self.truth(when, scope)
            if applies is True:
                return branch
            if applies is not False:
                break
        raise ArithmeticError("no branch certainly applies")

    def truth(self, node: Node, scope: Mapping[str, Any]) -> bool | Node | None:
        """A comparison that depends on the constants comes back as a comparison."""
        if node.op == "true":
            return True
        if node.op == "not":
            inner = self.truth(node.args[0], scope)
            return not inner if isinstance(inner, bool) else None
        if node.op in ("and", "chain", "or"):
            settles, left_open = node.op == "or", []
            for arg in node.args:
                if (part := self.truth(arg, scope)) is settles:
                    return settles
                if not isinstance(part, bool):
                    left_open.append(part)
            if not left_open:
                return not settles
            return left_open[0] if len(left_open) == 1 else None
        try:
            sides = [self.value(arg, scope) for arg in node.args]
        except ArithmeticError:
            return None
        if any(isinstance(side, Node) for side in sides):
            return Node(node.op, tuple(map(self._formula, sides)))
        holds, fails = _COMPARISONS[node.op]
        gap = sides[0] - sides[1]
        if holds(gap, 0):
            return True
        return False if fails(gap, 0) else None

    def _primitive(self, op: str, values: list[Any]) -> Any:
        if op == "between":
            return range(whole(values[0]), whole(values[1]) + 1)
        if op == "e" and 1 <= whole(values[0]) <= MAX_AXES:
            return [fmpq(0)] * (whole(values[0]) - 1) + [fmpq(1)]
        if op == "theta" and 0 <= whole(values[0]) <= self.call("T"):
            return self._iterate(whole(values[0]))
        if op == "pick" and 0 <= whole(values[0]) < len(self.picks):
            return fmpq(self.picks[whole(values[0])])
        if op != "dot":
            raise ArithmeticError(f"{op}({values[0]}) does not exist")
        u, v = map(_vector, values)
        if Node in map(type, u + v):
            return self._reduce("sum_over", list(map(partial(self._apply, _TIMES), u, v)))
        return sum(map(operator.mul, u, v), fmpq(0))  # most of the work is here

    def _apply(self, node: Node, *values: Any) -> Any:
        """The node's operation, on these values of its arguments."""
        if all(isinstance(value, fmpq | arb) for value in values):
            return operate(node, list(values))
        match node.op, [isinstance(value, list) for value in values]:
            case "+" | "-" | "neg", vectors if any(vectors):
                entries = zip_longest(*map(_vector, values), fillvalue=fmpq(0))
                return [self._apply(node, *entry) for entry in entries]
            case "*" | "/", [True, False]:
                return [self._apply(node, entry, values[1]) for entry in values[0]]
            case "*", [False, True]:
                return [self._apply(node, values[0], entry) for entry in values[1]]
        return rebuilt(node, tuple(map(self._formula, values)))

    def _reduce(self, op: str, terms: list[Any]) -> Any:
        if not terms:
            if op == "sum_over":
                return fmpq(0)
            raise ArithmeticError(f"{op} an empty range")
        combine = {"min_over": Node("Min"), "max_over": Node("Max")}.get(op, _PLUS)
        total = reduce(lambda a, b: self._apply(combine, a, b), terms)
        return self._apply(_OVER, total, fmpq(len(terms))) if op == "mean_over" else total

    def _iterate(self, time: int) -> list[Any]:
        while len(self._iterates) <= time:
            if self._stepping:
                raise ArithmeticError("a step depends on a later iterate")
            self._stepping = True
            try:
                theta = self._next_iterate() if self._iterates else self.call("start")
            finally:
                self._stepping = False
            self._iterates.append([_shortened(entry) for entry in _vector(theta)])
        return self._iterates[time]

    def _next_iterate(self) -> list[Any]:
        t, theta = fmpq(len(self._iterates) - 1), self._iterates[-1]
        if self.program.stochastic:
            i = self._primitive("pick", [t])
            slope = self.call("dloss", self.call("margin", i, t))
            gradient = self._apply(
                _TIMES, self.call("n") * self.call("weight", i) * slope, self.call("z", i)
            )
        else:
            gradient = self.call("gradient", theta)
        return self._apply(_MINUS, theta, self._apply(_TIMES, self.call("step", t), gradient))

    def _max_margin(self) -> arb:
        """The largest least margin over the unit ball, by weak duality.

        No direction gives all rows more margin than the length of a convex combination of them,
        and the best direction does at least as well as that combination's own.
        """
        self.axioms.add("weak duality")
        rows = [self.call("z", fmpq(i)) for i in self.call("examples")]
        if min(self.support) < 0:
            raise ValueError("the support must be nonnegative")
        shares = [share / sum(self.support) for share in self.support]
        terms = [self._apply(_TIMES, *term) for term in zip(shares, rows, strict=True)]
        centre = self._reduce("sum_over", terms)
        length = self.call("norm", centre)
        least = self._reduce("min_over", [self._primitive("dot", [row, centre]) for row in rows])
        return arb(length).union(self._apply(_OVER, least, length) if least > 0 else 0)

    def _formula(self, value: Any) -> Node:
        if isinstance(value, Node):
            return value
        if isinstance(value, fmpq):
            return number(Fraction(int(value.p), int(value.q)))
        if not isinstance(value, arb):
            raise TypeError("a number is needed")
        if not value.is_finite():  # Arb would print such a ball as exactly 0
            raise ArithmeticError("a value is not certainly finite")
        middle, radius, exponent = map(int, value.mid_rad_10exp(_INTERVAL_DIGITS))
        variable = name(f"value_{len(self.intervals)}")
        for relation, end in ((">=", middle - radius), ("<=", middle + radius)):
            self.intervals.append(
                Node(relation, (variable, number(end * Fraction(10) ** exponent)))
            )
        return variable


def whole(value: Any) -> int:
    if not isinstance(value, fmpq) or value.q != 1:
        raise ArithmeticError("an index or a count is not a whole number")
    return int(value.p)


def _vector(value: Any) -> list[Any]:
    """An empty sum is the number 0, which serves as the zero vector too."""
    if isinstance(value, list):
        return value
    if value == 0:
        return []
    raise TypeError("a vector is needed")


def _shortened(entry: Any) -> Any:
    return arb(entry) if isinstance(entry, fmpq) and entry.height_bits() > _EXACT_BITS else entry
