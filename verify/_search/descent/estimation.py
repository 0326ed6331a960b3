"""The worst case at one T and one choice of the parameters: performance estimation.

The unknowns are the Gram matrix of the run's vectors and its function values (Drori and Teboulle,
2014; Taylor, Hendrickx and Glineur, 2017). All here is in floats.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import cvxpy
import numpy as np
import scipy.optimize
import scipy.sparse
from sympy import QQ

from theory._formula import Node
from verify._search.descent.facts import RecordedRun
from verify._search.descent.rounding import solved
from verify._search.points.simplest import Point
from verify._theories.descent.goals import has_roots, squares
from verify._theories.descent.records import RunData, Sample, Vector
from verify._theories.descent.run import Form
from verify._theories.descent.setting import Setting

_SECONDS = 10.0


class WorstCase:
    """The comparison low <= high. Raises `Rejected` if it is not linear, up to roots."""

    def __init__(self, setting: Setting, low: Node, high: Node, point: Point) -> None:
        values = {name: QQ(x.numerator, x.denominator) for name, x in point.items()}
        self.point = point
        self.run = run = RecordedRun(setting, values, QQ.one, int(point["T"]))
        self.rooted = has_roots(low) or has_roots(high)
        lows, highs = (squares(x, []) if self.rooted else [x] for x in (low, high))
        if len(lows) > 1 or len(highs) > 2:
            lows = [low]  # evaluating a root below refuses it
        sides = [run.evaluate(node, run.end) for node in (*lows, *highs)]
        for step in range(1, run.end[1] + 1) if setting.stochastic else ():
            run.points.setdefault(("", step), {})
        facts = run.facts()
        self.asked = {function: list(points) for function, points in run.points.items()}
        self.vectors = list(run.unknown_vectors)
        forms = [form for fact in facts if (form := run.form(fact))]
        self.values = sorted({a for form in (*sides, *forms) for a in form if len(a) == 1})

        size = max(1, len(self.vectors))
        self.gram = cvxpy.Variable((size, size), PSD=True)
        # The last number stands for 1: scaling it with the rest makes the problem a cone.
        self.numbers = cvxpy.Variable(len(self.values) + 1)
        self.facts = self._linear([*forms, {(): 1}])
        self.low, *self.high = (self._linear([side])[0] for side in sides)

    def _linear(self, forms: Sequence[Form]) -> Any:
        size = self.gram.shape[0]
        place = {atom: size * size + i for i, atom in enumerate([*self.values, ()])}
        matrix = scipy.sparse.lil_matrix((len(forms), size * size + len(place)))
        for row, form in enumerate(forms):
            for atom, x in form.items():
                if len(atom) == 2:
                    place[atom] = self.vectors.index(atom[0]) * size + self.vectors.index(atom[1])
                matrix[row, place[atom]] = float(x)
        return matrix.tocsr() @ cvxpy.hstack([cvxpy.vec(self.gram, order="C"), self.numbers])

    def ratio(self) -> tuple[float, float] | None:
        """The greatest low/high, and the share of high that its first root then takes."""
        limits = cvxpy.Parameter(len(self.high))
        constraints = [self.facts >= 0, cvxpy.hstack(self.high) <= limits]
        problem = cvxpy.Problem(cvxpy.Maximize(self.low), constraints)

        def worst(share: float) -> float:
            limits.value = np.array([share**2, (1 - share) ** 2][: len(self.high)])
            if not solved(problem, _SECONDS):
                return math.inf
            value = _number(problem.value)
            return math.sqrt(max(value, 0)) if self.rooted else value

        share, value = 1.0, worst(1.0)
        if len(self.high) == 2 and value < math.inf:
            best = scipy.optimize.minimize_scalar(
                lambda s: -worst(s), bounds=(0, 1), method="bounded", options={"xatol": 0.02}
            )
            value, share = max((value, 1.0), (worst(0.0), 0.0), (-best.fun, best.x))
        return (value, share) if value < math.inf else None

    def violations(self) -> list[RunData]:
        """Roundings of data that break the comparison and keep every fact with room to spare."""
        high = self.high[0]
        if len(self.high) == 2:
            share = min(max((self.ratio() or (0, 0.5))[1], 1e-3), 1 - 1e-3)
            high = self.high[0] / share + self.high[1] / (1 - share)
        room = cvxpy.Variable()
        size = cvxpy.trace(self.gram) + cvxpy.norm1(self.numbers)
        constraints = [self.facts >= room, self.low - high >= room, size <= 1]
        if not solved(cvxpy.Problem(cvxpy.Maximize(room), constraints), _SECONDS):
            return []
        if _number(room.value) < 1e-9:
            return []
        numbers = np.asarray(self.numbers.value)
        values, directions = np.linalg.eigh(np.asarray(self.gram.value) / numbers[-1])
        kept = values > 1e-3 * _number(room.value) / numbers[-1]
        coordinates = directions[:, kept] * np.sqrt(values[kept])
        return [self._data(coordinates, numbers / numbers[-1], 10**k) for k in (1, 2, 3, 5, 8, 12)]

    def _data(self, coordinates: np.ndarray, numbers: np.ndarray, grid: int) -> RunData:
        run, setting = self.run, self.run.setting

        def rounded(x: float) -> Any:
            return QQ(round(x * grid), grid)

        vectors: Form = {
            (v,): [rounded(x) for x in coordinates[i]] for i, v in enumerate(self.vectors)
        }
        values: Form = dict(zip(self.values, map(rounded, numbers), strict=False))

        def vector(form: Form) -> Vector:
            axes = range(coordinates.shape[1])
            return tuple(str(sum(x * vectors[atom][i] for atom, x in form.items())) for i in axes)

        def sample(function: Any, where: Any) -> Sample:
            label = f"#{len(run.vectors)}"
            run.vectors[label] = dict(where)
            value, gradient = (
                run.query(q, Node("name", value=label), function) for q in ("f", "grad")
            )
            total = sum(x * values.get(atom, 0) for atom, x in value.items())
            return Sample(vector(dict(where)), str(total), vector(gradient))

        first = run.iterate(("", 1))
        known = all(atom in vectors for atom in first)
        functions = tuple(
            tuple(sample(function, where) for where in self.asked[function])
            for function in sorted(self.asked)
        )
        return RunData(
            parameters={name: str(Fraction(x)) for name, x in self.point.items()},
            first=vector(first if known else {}),
            points={point: vector({(point,): 1}) for point in setting.points},
            functions=functions or ((),),
        )


def _number(solution: Any) -> float:
    """cvxpy's values have many types, and are None where nothing was solved."""
    return float(solution or 0)
