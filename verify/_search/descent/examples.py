"""Runs on functions of one variable. Most worst cases are parabolas or Huber functions."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

from sympy import QQ

from theory._formula import Node, name, walk
from verify._search.points.simplest import Point
from verify._theories.descent.records import RunData, Sample
from verify._theories.descent.run import Form, Run, Time
from verify._theories.descent.setting import Setting

_AXIS: tuple[str, ...] = ("0",)


@dataclass(frozen=True)
class Huber:
    """floor + curvature*(x - centre)**2/2, continued by its tangents beyond `width`."""

    curvature: Any
    centre: Any
    width: Any
    floor: Any

    def slope(self, x: Any) -> Any:
        gap = x - self.centre
        return self.curvature * (
            gap if self.width is None else max(-self.width, min(self.width, gap))
        )

    def value(self, x: Any) -> Any:
        slope = self.slope(x)
        return self.floor + slope * (x - self.centre - slope / (2 * self.curvature))

    def __str__(self) -> str:
        gap = f"x - {self.centre}".replace("- -", "+ ") if self.centre else "x"
        shape = f"({gap})**2/2" if self.centre else "x**2/2"
        if self.width is not None:
            tangent = f"{self.width}*Abs({gap}) - {self.width**2 / 2}"
            shape = f"Piecewise(({shape}, Abs({gap}) <= {self.width}), ({tangent}, True))"
        shape = {"1": "", "-1": "-"}.get(str(self.curvature), f"{self.curvature}*") + shape
        return f"{self.floor} + {shape}" if self.floor else shape


class _LineRun(Run):
    def __init__(self, setting: Setting, point: Point, function: Huber, places: Any) -> None:
        values = {key: QQ(x.numerator, x.denominator) for key, x in point.items()}
        super().__init__(setting, values, QQ.one, int(point["T"]))
        self.function = function
        self.asked: dict[Any, None] = {}
        self.first, *rest = ({_AXIS: QQ(x)} if x else {} for x in places)
        self.vectors = dict(zip(setting.points, rest, strict=True))

    def unknown(self, meaning: Any) -> Form:
        return self.first

    def query(self, what: str, point: Node, now: Time) -> Form:
        x = self.evaluate(point, now).get(_AXIS, QQ.zero)
        self.asked[x] = None
        slope = self.function.slope(x)
        return {(): self.function.value(x)} if what == "f" else {_AXIS: slope} if slope else {}


def explicit_instances(
    setting: Setting, point: Point, *, with_run: bool
) -> Iterator[tuple[Huber, RunData]]:
    """Candidates, simplest first; the kernel decides whether they meet the hypotheses.

    Without the run, they hold only what the hypotheses ask about.
    """
    constants = _LineRun(setting, point, Huber(1, 0, None, 0), [0] * (len(setting.points) + 1))
    smoothness = constants.constant(setting.smoothness, constants.end)
    reach = smoothness * constants.constant(setting.step, constants.end)
    steps = (constants.end[1] - 1) * with_run
    shapes = [(smoothness, None), (smoothness, 1 / (2 * steps * reach + 1))]
    shapes += [(smoothness / 2, None), (smoothness / 16, None)]
    if not setting.properties & {"convex", "nonnegative", "minimum"}:
        shapes.append((-smoothness, None))
    floors = [QQ(0), QQ(1)] + [QQ(-1)] * ("nonnegative" not in setting.properties)
    centre = QQ(1) if setting.start else QQ(0)
    firsts = [0] if setting.start else [1, 0]
    spots = [
        [centre] if p == setting.minimiser else [centre, 1 - centre, 2] for p in setting.points
    ]
    formulas = [*setting.about_f, *[setting.claim] * with_run]
    asked = [n for f in formulas for n in walk(f) if n.op in ("f", "grad", "norm", "dot")]
    asked += [Node("f", (name(setting.minimiser),))] if setting.minimiser else []
    for floor, (curvature, width), places in product(floors, shapes, product(firsts, *spots[:3])):
        function = Huber(curvature, centre, width, floor)
        run = _LineRun(setting, point, function, [*places, *[centre] * len(spots[3:])])
        for argument, step in product(asked, range(1, steps + 2)):
            run.evaluate(_asking(argument), ("", step))
        samples = tuple(
            Sample((str(x),), str(function.value(x)), (str(function.slope(x)),)) for x in run.asked
        )
        data = RunData(
            parameters={key: str(Fraction(x)) for key, x in point.items()},
            first=(str(run.iterate(("", 1)).get(_AXIS, 0)),),
            points={p: (str(run.vectors[p].get(_AXIS, 0)),) for p in setting.points},
            functions=(samples,) * (steps + 2 if setting.stochastic else 1),
        )
        yield function, data


def function_behind(setting: Setting, data: RunData) -> Huber | None:
    """The function whose run the data are, if it is one of the candidates."""
    if len(data.first) != 1:
        return None
    point = {key: Fraction(text) for key, text in data.parameters.items()}
    candidates = explicit_instances(setting, point, with_run=True)
    return next((function for function, run in candidates if run == data), None)


def _asking(node: Node) -> Node:
    return Node("dot", node.args * 2) if node.op == "norm" else node
