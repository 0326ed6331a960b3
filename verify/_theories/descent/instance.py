"""One run on one function, given by exact values and gradients at the points that matter.

Such data come from a smooth (convex) function exactly when every pair satisfies the smoothness
(co-coercivity) inequality: Taylor, Hendrickx and Glineur, 2017. That function can be chosen with
minimum min(f - norm(grad)**2/(2*L)) over the data: Drori, 2017; Drori and Shamir, 2020.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations
from typing import Any

from sympy import QQ

from theory._formula import Node, domain_conditions, name, number, substitute, unparse
from theory._formula.domain import rebuilt
from verify._algebra import Rejected, balls
from verify._theories import Proof
from verify._theories.descent.run import Form, Run, Time, combine
from verify._theories.descent.setting import FACTS, Setting, read_formula


def _exact(text: str) -> Any:
    value = Fraction(text)
    return QQ(value.numerator, value.denominator)


def _vector(coordinates: Sequence[str]) -> Form:
    return combine((_exact(x), {(str(axis),): QQ.one}) for axis, x in enumerate(coordinates))


class Instance(Run):
    """Raises `Rejected` unless the data belong to a function that meets every hypothesis."""

    def __init__(self, setting: Setting, data: Proof) -> None:
        values = {key: _exact(data["parameters"][key]) for key in setting.parameters}
        if values["T"].denominator != 1 or not data["functions"]:
            raise Rejected("an instance needs a whole number T and a function")
        super().__init__(setting, values, QQ.one, int(values["T"]))
        self.vectors = {point: _vector(data["points"][point]) for point in setting.points}
        self._first = _vector(data["first"])
        self._samples: dict[Any, dict[str, Form]] = {}
        if not all(map(self.truth, setting.given)):
            raise Rejected("the parameters break a hypothesis")
        # A step that has no function of its own is never asked about, and may reuse the first.
        for step, samples in enumerate(data["functions"], 1):
            self._add_function(("", step), samples)

    def _add_function(self, now: Time, samples: Sequence[Any]) -> None:
        setting, labels = self.setting, [name(f"#{i}") for i in range(len(samples))]
        if self.function_at(now) != now:
            raise Rejected("GD has one function")
        for label, sample in zip(labels, samples, strict=True):
            where = self.vectors[str(label.value)] = _vector(sample["at"])
            self._samples[now, frozenset(where.items())] = {
                "f": self._number(_exact(sample["f"])),
                "grad": _vector(sample["grad"]),
            }
        rule = "co-coercivity" if "convex" in setting.properties else "smoothness"
        facts = [
            substitute(read_formula(FACTS[rule][1]), {"X": x, "Y": y, "L": setting.smoothness})
            for x, y in permutations(labels, 2)
        ]
        floors = [number(0)] * ("nonnegative" in setting.properties)
        floors += [Node("f", (name(setting.minimiser),))] if setting.minimiser else []
        above = read_formula("f(X) - norm(grad(X))**2/(2*L) - B")
        facts += [
            substitute(above, {"X": label, "L": setting.smoothness, "B": floor})
            for label in labels
            for floor in floors
        ]
        if any(self.constant(fact, now) < 0 for fact in facts):
            raise Rejected("no function of the class has these values and gradients")
        if not all(self.truth(hypothesis, now) for hypothesis in setting.about_f):
            raise Rejected("the data break a hypothesis")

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
        if node.op == "norm":
            return Node("sqrt", (self.ground(Node("dot", node.args * 2), now),))
        if node.op == "**" and node.args[0].op == "norm" and node.args[1] == number(2):
            return self.ground(Node("dot", node.args[0].args * 2), now)
        if node.op in ("name", "f", "dot"):
            value = self.constant(node, now)
            return number(Fraction(int(value.numerator), int(value.denominator)))
        if node.op in ("sum", "mean"):
            total = number(0)
            for step in range(1, self.end[1] + 1):
                total = Node("+", (total, self.ground(node.args[0], ("", step))))
            return Node("/", (total, number(self.end[1] if node.op == "mean" else 1)))
        return rebuilt(node, tuple(self.ground(arg, now) for arg in node.args))
