"""Turn a numerical success, or a near miss that may be an exact tie, into a simple exact point."""

import math
import random
import time
from contextlib import suppress
from fractions import Fraction

from flint import ctx

from theory._formula import Node, name, substitute
from verify._algebra.balls import enclose
from verify._kernel.points import Zero
from verify._search.points.axes import ORIGIN, Anchor, Place, Position, anchor_at, moved
from verify._search.points.chart import FEW_VARIABLES, OUTSIDE, Chart
from verify._search.points.confirming import ExactPoint
from verify._search.points.exploration import Exhausted, Explorer, Hit
from verify._search.points.numbers import closed_forms, complexity, exact_text, is_whole, stand_ins
from verify._search.points.zeros import exact_zero

NEAR_TIE = 1e-9

_REPAIRS = 4
_REPAIR_EVALUATIONS = 3000
_FORMULA_COMPLEXITY = 24
_FINAL_PRECISION = 4096


def pin_down(
    chart: Chart, position: Position, deadline: float, *, touching: bool
) -> ExactPoint | None:
    """Fix the variables one by one, each at the simplest value that keeps the success."""
    pinner = _Pinner(chart, deadline, touching)
    found: Position | None = position if touching else _moderated(chart, position)
    for index in chart.free:
        found = found and pinner.pin(found, index, chart.free[index + 1 :])
    if found is None or chart.merit(found, _FINAL_PRECISION) > 0:
        return None
    if touching:
        found = pinner.rational_instead(found)
    elif 1 < len(chart.free) <= FEW_VARIABLES:
        for index in chart.free:
            if time.monotonic() < deadline:
                found = pinner.pin(found, index, range(0)) or found
    return _exact_point(chart, found)


def _exact_point(chart: Chart, position: Position) -> ExactPoint | None:
    formulas: dict[str, Node] = {}
    zeros: dict[str, Zero] = {}
    for index, (axis, (anchor, _, _)) in enumerate(zip(chart.axes, position, strict=True)):
        formula = substitute(anchor.node, formulas)
        value: Node | Zero | None = formula
        if anchor.is_zero:
            with ctx.workprec(256):
                value = exact_zero(formula, axis.name, chart.value(position, index))
        if value is None:
            return None
        if isinstance(value, Zero):
            zeros[axis.name], value = value, name(axis.name)
        formulas[axis.name] = value
    return {key: zeros.get(key) or exact_text(formulas[key]) for key in sorted(formulas)}


def _moderated(chart: Chart, position: Position) -> Position:
    """Bring extreme distances in while variables still follow their anchors, and each other."""
    singles = [[index] for index in reversed(chart.free)]
    for group in [chart.free, *singles] * (2 if len(singles) <= FEW_VARIABLES else 1):
        extreme = [index for index in group if abs(position[index].reach) > 2]
        for shrink in (0, 0.03, 0.1, 0.2, 0.4, 0.7) if extreme else ():
            trial = tuple(
                place._replace(reach=place.reach * shrink) if index in extreme else place
                for index, place in enumerate(position)
            )
            if chart.merit(trial) < 0:
                position = trial
                break
    return position


class _Pinner:
    def __init__(self, chart: Chart, deadline: float, touching: bool) -> None:
        self.chart, self.deadline, self.touching = chart, deadline, touching
        self.is_hasty = len(chart.free) > FEW_VARIABLES and not touching
        self.spare = 0 if self.is_hasty else _REPAIR_EVALUATIONS

    def pin(self, position: Position, index: int, later: range) -> Position | None:
        candidates = self._candidates(position, index)
        is_late = time.monotonic() > self.deadline
        if is_late and self.touching:
            return None
        # Past the deadline a success is still worth having, though not a simple one.
        for rank, option in enumerate(reversed(candidates) if is_late else candidates):
            anchor = option if isinstance(option, Anchor) else anchor_at(option)
            trial = moved(position, index, Place(anchor))
            merit = self.chart.merit(trial, 256)
            if self._succeeds(merit, is_last=not later):
                return trial
            worth_repair = rank < _REPAIRS or (self.touching and merit < 1e-2)
            if (
                later
                and worth_repair
                and not is_late
                and (repaired := self._repair(merit, trial, later))
            ):
                return repaired
        return None

    def rational_instead(self, position: Position) -> Position:
        """On a curve of ties, an irrational coordinate can often be traded for a rational one."""
        free = self.chart.free
        irrational = [index for index in free if position[index].anchor.node.op != "number"]
        if len(irrational) != 1:
            return position
        [index], self.spare = irrational, _REPAIR_EVALUATIONS
        explorer = Explorer(self.chart, random.Random(0), 0, self.deadline)
        with ctx.workprec(128):
            value = self.chart.value(position, index)
            nearby = [
                o for o in stand_ins(value, 2) if abs(enclose(o[1], {}, 64) / value - 1) < 0.6
            ]
        nearby.sort(key=lambda option: option[0])
        starts = [moved(position, index, Place(anchor_at(node))) for _, node in nearby]
        for start in [start for start in starts if self.chart.merit(start) < OUTSIDE][:4]:
            for other in (other for other in free if other != index):
                trial = moved(start, other, explorer.loosened(start, other))
                tie = self._repair(self.chart.merit(trial), trial, range(other, other + 1))
                tie = tie and self.pin(tie, other, range(0))
                if tie and tie[other].anchor.node.op == "number":
                    return tie
        return position

    def _succeeds(self, merit: float, *, is_last: bool) -> bool:
        return merit < 0 or (self.touching and merit <= (0 if is_last else 1e-22))

    def _candidates(self, position: Position, index: int) -> list[Node | Anchor]:
        anchor, side, reach = position[index]
        precision = self.chart.precision(position)
        with ctx.workprec(2 * precision):
            value = self.chart.value(position, index)
            is_near_anchor = side and anchor is not ORIGIN
            digits = 19 + (int(-max(-700, min(0, reach)) / math.log(10)) if is_near_anchor else 0)
            options = stand_ins(value, 6 if self.touching else digits)
        if self.touching and 1e-100 < abs(value) < 1e100:
            options += closed_forms(float(value))
        if self.chart.axes[index].is_integer:
            options = [option for option in options if is_whole(option[1])]
        ranked: list[tuple[float, Node | Anchor]] = [*options]
        if self.is_hasty:
            options.sort(key=lambda option: option[0])
            ranked = [*options[:_REPAIRS], *options[::-8]]
        if not (side or self.chart.axes[index].is_integer):
            ranked.append((self._cost_of(anchor, index), anchor))
        return [option for _, option in sorted(ranked, key=lambda option: option[0])]

    def _cost_of(self, anchor: Anchor, index: int) -> float:
        if anchor.is_zero and not self.touching:
            return math.inf
        if isinstance(typed := anchor.node.value, Fraction):
            # A bound as it was typed beats a shorter fraction that only happens to be near it.
            return complexity(typed) / (2 if anchor in self.chart.axes[index].anchors else 1)
        return _FORMULA_COMPLEXITY

    def _repair(self, merit: float, position: Position, later: range) -> Position | None:
        """Let the variables that are still free make up for the one just fixed."""
        allowed = min(self.spare // 3, (200 if self.touching else 40) * len(later))
        explorer = Explorer(self.chart, random.Random(0), allowed, self.deadline)
        try:
            with suppress(Exhausted):
                merit, position = explorer.descend((merit, position), later, 12)
        except Hit as hit:
            return hit.position
        finally:
            self.spare -= allowed - explorer.evaluations
        return position if self._succeeds(merit, is_last=False) else None
