"""A run of GD or SGD on an unknown function, in any dimension, as exact linear algebra.

A vector is a combination of unknown vectors. A number is a combination of 1, unknown function
values and inner products of unknown vectors. Coefficients are rational in the parameters.
"""

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from sympy import QQ

from theory._formula import Node, rational_value, unparse
from verify._algebra import Rejected
from verify._theories.descent.setting import Setting, read_formula, split_index

# The keys: () is 1, (a,) an unknown vector or value, (a, b) an inner product.
Form = dict[tuple[str, ...], Any]
# A step: ("", 3) is the third, ("t", 1) is the one after step t.
Time = tuple[str, int]


def combine(terms: Iterable[tuple[Any, Form]]) -> Form:
    total: Form = {}
    for weight, form in terms:
        unit = 1 if weight == 1 else -1 if weight == -1 else 0  # a product costs a gcd
        for atom, coefficient in form.items():
            product = coefficient if unit == 1 else -coefficient if unit else weight * coefficient
            total[atom] = total[atom] + product if atom in total else product
    return {atom: coefficient for atom, coefficient in total.items() if coefficient}


class Run:
    """`values` gives each parameter as an element of one field, whose unit is `one`.

    With a `horizon`, T is that number and the run is unrolled from w(1). Without, w(t) and w(T)
    are unknown vectors.
    """

    def __init__(
        self, setting: Setting, values: Mapping[str, Any], one: Any, horizon: int | None = None
    ) -> None:
        self.setting, self.one = setting, one
        self.values = {**values, "": 0 * one}
        self.end: Time = ("T", 0) if horizon is None else ("", horizon)
        self.vectors: dict[str, Form] = {point: {(point,): one} for point in setting.points}
        self._unknowns: dict[Hashable, str] = {}
        self._iterates: dict[Time, Form] = {}
        self._forms: dict[tuple[Node, Time], Form] = {}

    def unknown(self, meaning: Hashable) -> Form:
        return {(self._unknowns.setdefault(meaning, f"#{len(self._unknowns)}"),): self.one}

    def function_at(self, now: Time) -> Time:
        """GD has one function; SGD has one for each step."""
        return now if self.setting.stochastic else ("", 1)

    def query(self, what: str, point: Node, now: Time) -> Form:
        """f or grad at a point. Both are unknowns times the smoothness, which is positive."""
        where = self.evaluate(point, now)
        if what == "grad" and where == self.vectors.get(self.setting.minimiser or ""):
            return {}
        unknown = self.unknown((what, self.function_at(now), frozenset(where.items())))
        return combine([(self.constant(self.setting.smoothness, now), unknown)])

    def time(self, index: Node, now: Time) -> Time:
        base, offset = split_index(index)
        start = {"": ("", 0), "t": now, "T": self.end}[base]
        return start[0], start[1] + offset

    def iterate(self, time: Time) -> Form:
        if time not in self._iterates:
            if time == ("", 1) and self.setting.start:
                found = self.evaluate(self.setting.start, time)
            elif time == ("", 1) or time[1] == 0:
                found = self.unknown(("w", time))
            else:
                earlier = time[0], time[1] - 1
                step = self.constant(self.setting.step, earlier)
                gradient = self.query("grad", read_formula("w(t)"), earlier)
                found = combine([(1, self.iterate(earlier)), (-step, gradient)])
            self._iterates[time] = found
        return self._iterates[time]

    def total(self, term: Node, until: Time) -> Form:
        """The sum of the term over the steps before `until`."""
        base, offset = until
        if base and self.setting.is_vector(term):
            # Only sum and mean take vectors, so `until` is T + 1.
            return combine([(self.values["T"], self.unknown(("mean", term)))])
        parts = [self.unknown(("before", term, base))] if base else []
        parts += [self.evaluate(term, (base, k)) for k in range(0 if base else 1, offset)]
        return combine((1, part) for part in parts)

    def dot(self, left: Form, right: Form) -> Form:
        return combine(
            (x, {tuple(sorted(a + b)): y for b, y in right.items()}) for a, x in left.items()
        )

    def constant(self, node: Node, now: Time) -> Any:
        form = self.evaluate(node, now)
        if form.keys() - {()}:
            raise Rejected(f"`{unparse(node)}` must depend on the parameters alone")
        return form.get((), 0 * self.one)

    def evaluate(self, node: Node, now: Time) -> Form:
        """The formula with t at `now`. It must have passed `Setting.is_vector`."""
        if (form := self._forms.get((node, now))) is None:
            form = self._forms[node, now] = self._evaluate(node, now)
        return form

    def _evaluate(self, node: Node, now: Time) -> Form:
        op, args = node.op, node.args
        if isinstance(node.value, Fraction):
            return self._number(self.one * QQ(node.value.numerator, node.value.denominator))
        if op == "name":
            if node.value in ("t", "T"):
                return self._number(self._count(self.time(node, now)))
            name = str(node.value)
            return self.vectors[name] if name in self.vectors else self._number(self.values[name])
        if op in ("+", "-", "neg"):
            signs = {"+": (1, 1), "-": (1, -1), "neg": (-1,)}[op]
            return combine(zip(signs, (self.evaluate(arg, now) for arg in args), strict=True))
        if op == "*":
            left, right = (self.evaluate(arg, now) for arg in args)
            for factor, other in ((left, right), (right, left)):
                if factor.keys() <= {()}:
                    return combine([(factor.get((), 0), other)])
        if op == "/":
            return combine([(self.one / self.constant(args[1], now), self.evaluate(args[0], now))])
        if op == "**" and (power := rational_value(args[1])) and power.denominator == 1:
            if args[0].op == "norm" and power == 2:
                vector = self.evaluate(args[0].args[0], now)
                return self.dot(vector, vector)
            return self._number(self.constant(args[0], now) ** power.numerator)
        if op == "dot":
            return self.dot(self.evaluate(args[0], now), self.evaluate(args[1], now))
        if op in ("f", "grad"):
            return self.query(op, args[0], now)
        if op == "w":
            return self.iterate(self.time(args[0], now))
        if op == "at":
            return self.evaluate(args[0], self.time(args[1], now))
        if op == "before":
            return self.total(args[0], now)
        if op in ("sum", "mean"):
            weight = self.one / self._count(self.end) if op == "mean" else 1
            return combine([(weight, self.total(args[0], (self.end[0], self.end[1] + 1)))])
        raise Rejected(f"`{unparse(node)}` is not linear in function values and inner products")

    def _count(self, time: Time) -> Any:
        return self.values[time[0]] + self.one * time[1]

    def _number(self, value: Any) -> Form:
        return {(): value} if value else {}
