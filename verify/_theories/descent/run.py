"""A run of GD or SGD on an unknown function, in any dimension, as exact linear algebra.

A vector is a combination of unknown vectors. A number is a combination of 1, unknown function
values and inner products of unknown vectors. Coefficients are rational in the parameters.
"""

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from theory._formula import Node, rational_value, unparse
from verify._algebra import Rejected
from verify._theories.descent.setting import Setting, read_formula, split_index

# The keys: () is 1, (a,) an unknown vector or value, (a, b) an inner product.
Form = dict[tuple[str, ...], Any]
# A step: ("", 3) is the third, ("t", 1) is the one after step t.
Time = tuple[str, int]


def combine(terms: Iterable[tuple[Any, Form]]) -> Form:
    """The sum of the forms, each times its weight."""
    total: Form = {}
    for weight, form in terms:
        for atom, coefficient in _scaled(weight, form).items():
            total[atom] = total[atom] + coefficient if atom in total else coefficient
    return {atom: coefficient for atom, coefficient in total.items() if coefficient}


def _scaled(weight: Any, form: Form) -> Form:
    """A product costs a gcd, which the commonest weights can spare."""
    if weight == 1:
        return form
    if weight == -1:
        return {atom: -coefficient for atom, coefficient in form.items()}
    return {atom: weight * coefficient for atom, coefficient in form.items()}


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
        self.axioms: set[str] = set()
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
        minimiser = self.setting.minimiser
        if what == "grad" and minimiser and where == self.vectors[minimiser]:
            self.axioms.add("gradient at a minimiser")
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
        if base:
            earlier, steps = [self.unknown(("before", term, base))], range(offset)
        else:
            earlier, steps = [], range(1, offset)
        parts = [*earlier, *(self.evaluate(term, (base, k)) for k in steps)]
        return combine((1, part) for part in parts)

    def dot(self, left: Form, right: Form) -> Form:
        self.axioms.add("inner products")
        return combine(
            (x, {tuple(sorted(a + b)): y for b, y in right.items()}) for a, x in left.items()
        )

    def constant(self, node: Node, now: Time) -> Any:
        if not self._is_constant(node, now):
            raise Rejected(f"`{unparse(node)}` must depend on the parameters alone")
        return self.evaluate(node, now).get((), 0 * self.one)

    def evaluate(self, node: Node, now: Time) -> Form:
        """The formula with t at `now`. The setting must have checked its types."""
        if (form := self._forms.get((node, now))) is None:
            form = self._forms[node, now] = self._evaluate(node, now)
        return form

    def _evaluate(self, node: Node, now: Time) -> Form:
        match node.op, node.args:
            case "number", _ if isinstance(node.value, Fraction):
                return self._number(self.one * node.value.numerator / node.value.denominator)
            case "name", _ if node.value in ("t", "T"):
                return self._number(self._count(self.time(node, now)))
            case "name", _ if node.value in self.vectors:
                return self.vectors[str(node.value)]
            case "name", _:
                return self._number(self.values[str(node.value)])
            case "neg", [only]:
                return combine([(-1, self.evaluate(only, now))])
            case "+" | "-", [left, right]:
                sign = 1 if node.op == "+" else -1
                return combine([(1, self.evaluate(left, now)), (sign, self.evaluate(right, now))])
            case "*", [left, right] if self._is_constant(left, now):
                return combine([(self.constant(left, now), self.evaluate(right, now))])
            case "*", [left, right] if self._is_constant(right, now):
                return combine([(self.constant(right, now), self.evaluate(left, now))])
            case "/", [left, right]:
                return combine([(self.one / self.constant(right, now), self.evaluate(left, now))])
            case "**", [Node("norm", [vector]), exponent] if rational_value(exponent) == 2:
                return self.evaluate(Node("dot", (vector, vector)), now)
            case "**", [base, exponent] if (k := rational_value(exponent)) and k.denominator == 1:
                return self._number(self.constant(base, now) ** k.numerator)
            case "dot", [left, right]:
                return self.dot(self.evaluate(left, now), self.evaluate(right, now))
            case "f" | "grad", [point]:
                return self.query(node.op, point, now)
            case "w", [index]:
                return self.iterate(self.time(index, now))
            case "at", [term, index]:
                return self.evaluate(term, self.time(index, now))
            case "before", [term]:
                return self.total(term, now)
            case "sum" | "mean", [term]:
                weight = self.one / self._count(self.end) if node.op == "mean" else 1
                return combine([(weight, self.total(term, (self.end[0], self.end[1] + 1)))])
        raise Rejected(f"`{unparse(node)}` is not linear in function values and inner products")

    def _is_constant(self, node: Node, now: Time) -> bool:
        return self.evaluate(node, now).keys() <= {()}

    def _count(self, time: Time) -> Any:
        return self.values[time[0]] + self.one * time[1]

    def _number(self, value: Any) -> Form:
        return {(): value} if value else {}
