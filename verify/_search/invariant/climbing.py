"""Move the numbers of a drawn instance towards a failure that chance would never meet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from theory._errors import InputError
from theory._formula import Node, number, rational_value
from theory._formula.tree import RELATIONS
from verify._search.invariant.floats import ROUNDING, FloatRun
from verify._search.invariant.instances import Instance
from verify._search.invariant.trial import Trial
from verify._search.optimiser import Array, Box, climb
from verify._theories.invariant.program import Program

# Work is counted, not timed, so that a seed fixes the verdict. A run costs its steps and a few.
_WORK, _PER_RUN = 30_000, 8
_STEPS = 14
_DIGITS = (2, 3, 5, 8)
_MOST_SLACK, _UNDEFINED = 10.0, -20.0


class Climber:
    def __init__(self, program: Program, deadline: float) -> None:
        self.program, self.deadline = program, deadline
        self.climbs, self._work = 0, 0
        self._moving: list[str] = []
        for name, draw in program.draws.items():
            # A Gaussian vector stays as typical as it was drawn, and so does its dimension.
            if draw.body.op == "gaussian" and rational_value(draw.body.args[0]) is None:
                self._moving.clear()
            elif draw.body.op in ("uniform", "log_uniform", "ball"):
                self._moving.append(name)

    def failures(self, trials: Sequence[Trial]) -> Iterator[Instance]:
        """Instances that seem to fail, from the tightest trial of each size and the largest."""
        sized = [(len(self._entries(t.instance)), t) for t in trials if t.slack < np.inf]
        tightest = sorted(sized, key=lambda pair: -pair[1].slack)
        by_size = {count.bit_length(): (count, trial) for count, trial in tightest if count}
        starts = [by_size[size] for size in sorted(by_size)]
        if starts and max(count for count, _ in sized) > starts[-1][0]:
            starts.append(max(sized, key=lambda pair: (pair[0], -pair[1].slack)))
        # A slack is a share of the largest term, so it is flat where one side dwarfs the other.
        padded = [_with_a_unit_term(claim) for claim in self.program.claims]
        plans = [*product([self.program.claims], starts), *product([padded], starts[:1])]
        for claims, (count, trial) in plans:
            per_step = (count + 3) * (_PER_RUN + trial.sizes[1])
            if steps := min(_STEPS, (_WORK - self._work) // per_step):
                self.climbs += 1
                with suppress(InputError):  # a size may follow a number past its limit
                    yield from self._from(trial.instance, claims, steps)

    def _entries(self, instance: Instance) -> Array:
        found = [instance.values[name] for name in self._moving]
        return np.array([*_flattened(found)], dtype=float)

    def _from(self, start: Instance, claims: Sequence[Node], steps: int) -> Iterator[Instance]:
        """A number's unknown is its share of the way through its range."""
        shares, least = [], []
        for name, entries, low, high in self._ranges(start, start.values):
            is_ball = self.program.draws[name].body.op == "ball"
            shares += [*entries] if is_ball else [(entries[0] - low) / (high - low or 1)]
            least += [-is_ball] * len(entries)
        never = np.zeros(len(least), dtype=bool)
        box = Box(np.array(least, dtype=float), np.ones(len(least)), never, never)

        def margins(points: Array) -> Array:
            return np.array([[self._margins(self._at(start, at), claims) for at in points[0]]])

        found = climb(margins, np.array([shares]), box, self.deadline, steps=steps)
        if found.met[0] and found.gaps[0] > ROUNDING:
            yield from (self._at(start, found.points[0], digits) for digits in _DIGITS)

    def _ranges(
        self, start: Instance, values: dict[str, Any]
    ) -> Iterator[tuple[str, Array, float, float]]:
        """Each draw that moves: its entries at the start, and its range given the values so far.

        For log_uniform, all are logarithms.
        """
        for name in self._moving:
            draw, run = self.program.draws[name], FloatRun(self.program, values, start.axes)
            each = start.values[name] if draw.parameters else [start.values[name]]
            warp = np.log if draw.body.op == "log_uniform" else np.asarray
            ends = None
            for example, value in enumerate(each, 1):
                if ends is None or draw.body.free.intersection(draw.parameters):
                    scope = dict.fromkeys(draw.parameters, example)
                    ends = warp([run.scalar(end, scope) for end in draw.body.args])
                yield name, warp(np.atleast_1d(value)), ends[0], ends[-1]

    def _at(self, start: Instance, point: Array, digits: int = 0) -> Instance:
        values, moved, place = dict(start.values), dict[str, list[Any]](), 0
        for name, entries, low, high in self._ranges(start, values):
            own, place = point[place : place + len(entries)], place + len(entries)
            draw = self.program.draws[name]
            if draw.body.op == "ball":
                own = own / max(1, np.linalg.norm(own))
                value = (np.trunc(own * 10**digits) / 10**digits if digits else own).tolist()
            else:
                value = float(low + own[0] * (high - low))
                value = float(np.exp(value)) if draw.body.op == "log_uniform" else value
                value = float(f"{value:.{digits}g}") if digits else value
            moved.setdefault(name, []).append(value)
            values[name] = moved[name] if draw.parameters else value
        return replace(start, values=values)

    def _margins(self, instance: Instance, claims: Sequence[Node]) -> list[float]:
        run = instance.run(self.program)
        self._work += _PER_RUN + run.steps

        def least_slack(conditions: Sequence[Node], beyond: float = -1) -> float:
            slacks = np.concatenate([run.everywhere(c).slack.ravel() for c in conditions])
            return float(slacks.min(where=~(np.abs(slacks) <= beyond), initial=_MOST_SLACK))

        # A tie, as at the first step, would hide how the rest of the claim fares.
        margins = [-least_slack(claims, ROUNDING)]
        margins += [least_slack([hypothesis]) for hypothesis in self.program.given]
        return [margin if np.isfinite(margin) else _UNDEFINED for margin in margins]


def _with_a_unit_term(claim: Node) -> Node:
    if claim.op not in RELATIONS:
        return claim
    return Node(claim.op, tuple(Node("+", (side, number(1))) for side in claim.args))


def _flattened(value: Any) -> Iterator[float]:
    if isinstance(value, list):
        for entry in value:
            yield from _flattened(entry)
    else:
        yield value
