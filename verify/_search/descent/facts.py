"""The points that a formula asks about, and what is known to hold among them."""

from collections.abc import Hashable
from itertools import permutations
from typing import Any

from theory._formula import Node, name, unparse, variables
from verify._theories.descent.goals import consequences
from verify._theories.descent.records import Summand
from verify._theories.descent.run import Form, Run, Time, combine
from verify._theories.descent.setting import read_formula

# A nonnegative quantity, as summands that are still to get their weight.
Fact = list[Summand]


def index_text(time: Time) -> str:
    return " + ".join(str(part) for part in time if part)


class RecordedRun(Run):
    """A run that remembers a formula for each point and for each unknown vector."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.points: dict[Time, dict[Hashable, str]] = {}
        self.unknown_vectors = {point: point for point in self.setting.points}

    def unknown(self, meaning: Any) -> Form:
        form = super().unknown(meaning)
        [[label]] = form
        if meaning[0] == "w":
            self.unknown_vectors[label] = f"w({index_text(meaning[1])})"
        elif meaning[0] == "mean":
            self.unknown_vectors[label] = f"mean({unparse(meaning[1])})"
        return form

    def query(self, what: str, point: Node, now: Time) -> Form:
        text, where = unparse(point), frozenset(self.evaluate(point, now).items())
        if not self.setting.stochastic and point.op == "w":
            text = f"w({index_text(self.time(point.args[0], now))})"
        elif not self.setting.stochastic and "t" in variables(point) and point.op != "mean":
            text = f"at({text}, {index_text(now)})"
        text = self.points.setdefault(self.function_at(now), {}).setdefault(where, text)
        gradient = f"grad({text})"
        if self.setting.stochastic:
            gradient = f"at({gradient}, {index_text(now)})"
        for [label] in super().query("grad", point, now):
            self.unknown_vectors[label] = f"{gradient}/({unparse(self.setting.smoothness)})"
        return super().query(what, point, now)

    def node(self, summand: Summand) -> Node:
        if summand.fact is None:
            return read_formula(str(summand.hypothesis))
        return self.setting.fact(summand.fact, *map(read_formula, summand.points))

    def form(self, fact: Fact) -> Form:
        return combine(
            (1, self.evaluate(self.node(summand), self.time(read_formula(summand.at), ("t", 0))))
            for summand in fact
        )

    def facts(self) -> list[Fact]:
        """The hypotheses, and the class's inequalities among the points asked about so far."""
        setting, found = self.setting, []
        for function in list(self.points) or [self.function_at(self.end)]:
            at = index_text(function) if setting.stochastic else "t"
            for hypothesis in consequences(setting.about_f):
                self.evaluate(hypothesis, function)
                found.append([Summand("1", hypothesis=unparse(hypothesis), at=at)])
            if setting.minimiser:
                self.query("f", name(setting.minimiser), function)
            found += self._class_facts(list(self.points.get(function, {}).values()), at)
        return found

    def _class_facts(self, points: list[str], at: str) -> list[Fact]:
        def term(rule: str, *arguments: str) -> Summand:
            return Summand("1", fact=rule, points=arguments, at=at)

        has = self.setting.properties
        rule = "smoothness" if "lipschitz" in has else "upper bound"
        rule = "co-coercivity" if "convex" in has else rule
        found = [[term(rule, x, y)] for x, y in permutations(points, 2)]
        floors = ["nonnegativity"] * ("nonnegative" in has)
        floors += ["minimality"] * ("minimum" in has and "convex" not in has)
        for x in points:
            # Even after the best step from x, f is above its floor: norm(grad)**2 <= 2*L*f.
            lower = f"{x} - grad({x})/({unparse(self.setting.smoothness)})"
            found += [[term("upper bound", x, lower), term(floor, lower)] for floor in floors]
        return found
