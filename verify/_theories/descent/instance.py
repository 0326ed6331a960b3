"""One run on one function, given by exact values and gradients at the points that matter."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations, product
from typing import Any

from flint import fmpq

from theory._formula import Node, domain_conditions, name, number, substitute, unparse
from theory._formula.domain import rebuilt
from verify._algebra import Rejected, balls
from verify._algebra.terms import rational
from verify._theories.descent.facts import FACTS
from verify._theories.descent.records import RunData, Sample, Vector
from verify._theories.descent.run import Form, Run, Time, combine
from verify._theories.descent.setting import Setting, read_formula


def _exact(text: str) -> fmpq:
    return rational(Fraction(text))


def _vector(coordinates: Vector) -> Form:
    return combine((_exact(x), {(str(axis),): fmpq(1)}) for axis, x in enumerate(coordinates))


class Instance(Run):
    """Raises `Rejected` unless the data belong to a function that meets every hypothesis."""

    def __init__(self, setting: Setting, data: RunData) -> None:
        values = {key: _exact(data.parameters[key]) for key in setting.parameters}
        if values["T"].denominator != 1 or not data.functions:
            raise Rejected("an instance needs a whole number T and a function")
        super().__init__(setting, values, fmpq(1), int(values["T"]))
        self.vectors = {point: _vector(data.points[point]) for point in setting.points}
        self._first = _vector(data.first)
        self._samples: dict[Any, dict[str, Form]] = {}
        if not all(map(self.truth, setting.given)):
            raise Rejected("the parameters break a hypothesis")
        # A step that has no function of its own is never asked about, and may reuse the first.
        for step, samples in enumerate(data.functions, 1):
            self._add_function(("", step), samples)

    def _add_function(self, now: Time, samples: Sequence[Sample]) -> None:
        if self.function_at(now) != now:
            raise Rejected("GD has one function")
        labels = [name(f"#{i}") for i in range(len(samples))]
        for label, sample in zip(labels, samples, strict=True):
            where = self.vectors[str(label.value)] = _vector(sample.at)
            self._samples[now, frozenset(where.items())] = {
                "f": self._number(_exact(sample.f)),
                "grad": _vector(sample.grad),
            }
        if any(self.constant(quantity, now) < 0 for quantity in self._to_interpolate(labels)):
            raise Rejected("no function of the class has these values and gradients")
        if not all(self.truth(hypothesis, now) for hypothesis in self.setting.about_f):
            raise Rejected("the data break a hypothesis")

    def _to_interpolate(self, points: Sequence[Node]) -> list[Node]:
        """If these are nonnegative, a function of the class has the data at these points."""
        setting = self.setting
        self.axioms.add("smooth interpolation")
        between = FACTS["co-coercivity" if "convex" in setting.properties else "smoothness"]
        quantities = [
            substitute(read_formula(between.quantity), {"X": x, "Y": y, "L": setting.smoothness})
            for x, y in permutations(points, 2)
        ]
        floors = []
        if "nonnegative" in setting.properties:
            floors.append(number(0))
        if setting.minimiser:
            floors.append(Node("f", (name(setting.minimiser),)))
        if floors:
            self.axioms.add("least value of the interpolant")
        above = read_formula("f(X) - norm(grad(X))**2/(2*L) - B")
        for point, floor in product(points, floors):
            quantities.append(substitute(above, {"X": point, "L": setting.smoothness, "B": floor}))
        return quantities

    def unknown(self, meaning: Any) -> Form:
        """In an unrolled run the only unknown left is the first iterate."""
        return self._first

    def query(self, what: str, point: Node, now: Time) -> Form:
        where = frozenset(self.evaluate(point, now).items())
        if (sample := self._samples.get((self.function_at(now), where))) is None:
            raise Rejected(f"the data do not give the function at `{unparse(point)}`")
        return sample[what]

    def dot(self, left: Form, right: Form) -> Form:
        return self._number(sum(x * right.get(axis, 0) for axis, x in left.items()))

    def truth(self, condition: Node, now: Time | None = None) -> bool | None:
        """None where the condition is undefined or too close to call."""
        ground = self.ground(condition, now or self.end)
        if not all(balls.holds(defined, {}) for defined in domain_conditions(ground)):
            return None
        return balls.holds(ground, {})

    def ground(self, node: Node, now: Time) -> Node:
        """The formula with numbers in place of all that refers to the run."""
        match node.op, node.args:
            case "norm", [vector]:
                return Node("sqrt", (self.ground(Node("dot", (vector, vector)), now),))
            case "**", [Node("norm", [vector]), Node("number", (), 2)]:
                return self.ground(Node("dot", (vector, vector)), now)
            case "name" | "f" | "dot", _:
                value = self.constant(node, now)
                return number(Fraction(int(value.p), int(value.q)))
            case "sum" | "mean", [term]:
                total, steps = number(0), self.end[1]
                for step in range(1, steps + 1):
                    total = Node("+", (total, self.ground(term, ("", step))))
                return Node("/", (total, number(steps))) if node.op == "mean" else total
        return rebuilt(node, tuple(self.ground(arg, now) for arg in node.args))
