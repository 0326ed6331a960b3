"""The search for an exact point. It is resumable, in rounds, each with its own chart and seed."""

import itertools
import random
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from theory._formula import Node, domain_conditions, variables, walk
from theory._formula.tree import RELATIONS
from verify._runtime.isolation import LimitExceeded, run_limited
from verify._search.points.algebraic import solve
from verify._search.points.axes import Position
from verify._search.points.chart import FEW_VARIABLES, Chart, Problem
from verify._search.points.confirming import (
    ExactPoint,
    Located,
    Prover,
    evaluation,
    proved_point,
)
from verify._search.points.evaluation import Measure, normal_form, split
from verify._search.points.exploration import Exhausted, Explorer, Hit
from verify._search.points.pinning import NEAR_TIE, pin_down
from verify._search.points.trees import linear_form

Point = dict[str, str]

_MEASURES: tuple[Measure, ...] = ("sides", "terms", "sides", "absolute")
_TIES_A_ROUND = 3
_MOST_PROOFS = 4
_SOLVER_SECONDS = {3: 0.3, 16: 3.0}  # by round
_LINEAR_SECONDS = 3.0


class PointSearch:
    """Look for a point where the conditions hold and, if `against` is given, that claim fails."""

    def __init__(
        self,
        conditions: Sequence[Node],
        *,
        against: Node | None = None,
        integer: Collection[str] = (),
        names: Iterable[str] = (),
    ) -> None:
        self.rounds = 0
        self.evaluations = 0
        self.met_conditions = False
        self.is_impossible = False
        self._integer, self._proofs_left = integer, _MOST_PROOFS
        failing = (*domain_conditions(against), Node("not", (against,))) if against else ()
        self._wanted = [*conditions, *failing]
        self._stated = [*conditions, *failing[-1:]]
        self._refused: list[ExactPoint] = []
        self._names = all_names = tuple(sorted({*names, *variables(*self._wanted)}))
        constraints = tuple(dict.fromkeys(split(normal_form(Node("and", (*conditions,))), "and")))
        ways = split(normal_form(against, negated=True), "or") if against else ()
        self._problems = [
            Problem((*constraints, way), None, all_names, integer)
            if way.op == "=="
            else Problem(constraints, way, all_names, integer)
            for way in ways
        ] or [Problem(constraints, None, all_names, integer)] * (against is None)

    def run(
        self, deadline: float, *, rounds: int | None = None, evaluations: int = 20_000
    ) -> Point | None:
        """Go on for so many rounds, of so many evaluations for each way that the claim can fail."""
        found = self.locate(deadline, None, rounds=rounds, evaluations=evaluations)
        return None if found is None else found.as_text()

    def locate(
        self,
        deadline: float,
        prover: Prover | None,
        *,
        rounds: int | None = None,
        evaluations: int = 20_000,
    ) -> Located | None:
        """The same. With a prover, a value may also be a zero that has no closed form."""
        for _ in itertools.count() if rounds is None else range(rounds):
            if time.monotonic() > deadline or self.is_finished():
                break
            self.rounds += 1
            searches = [self._round(problem, evaluations, deadline) for problem in self._problems]
            if self.rounds in _SOLVER_SECONDS:
                searches.append(self._ask_solver(_SOLVER_SECONDS[self.rounds], deadline))
            if self.rounds == 1 and self._is_large_and_linear():
                searches.insert(0, self._ask_solver(_LINEAR_SECONDS, deadline))
            for point in itertools.chain(*searches):
                if point not in self._refused:
                    if found := self._confirmed(point, prover, deadline):
                        return found
                    self._refused.append(point)
        return None

    def is_finished(self) -> bool:
        return self.is_impossible or (self.rounds > 0 and not self._names)

    def _is_large_and_linear(self) -> bool:
        """Then z3's simplex method is surer and quicker than any sampling."""
        relations = (n for c in self._wanted for n in walk(c) if n.op in RELATIONS)
        sides = (side for relation in relations for side in relation.args)
        return len(self._names) > FEW_VARIABLES and all(map(linear_form, sides))

    def _ask_solver(self, seconds: float, deadline: float) -> Iterator[ExactPoint]:
        seconds = min(seconds, (deadline - time.monotonic()) / 2)
        ask = partial(solve, self._wanted, self._names, self._integer, seconds)
        # z3 sometimes overruns its own limit.
        with suppress(LimitExceeded):
            answer = run_limited(ask, seconds=seconds + 0.1) if seconds > 0 else None
            self.is_impossible = answer == "impossible"
            if isinstance(answer, dict):
                yield answer

    def _round(self, problem: Problem, evaluations: int, deadline: float) -> Iterator[ExactPoint]:
        if self.is_impossible:
            return
        level = self.rounds - 1
        chance = random.Random(level)
        chart = Chart(
            problem,
            chance,
            measure=_MEASURES[level % 4],
            precision=2048 if level % 5 == 3 else 128,
            branch=level // 2 if level < 4 else chance.getrandbits(64),
            numerically=level % 2 == 1,
        )
        explorer = Explorer(chart, chance, evaluations, deadline)
        ties: list[Position] = []
        try:
            for merit, position in explorer.minima(level % 12):
                is_new = position not in ties and len(ties) < _TIES_A_ROUND + level % 12
                if chart.may_touch and merit < NEAR_TIE and is_new and _is_tame(position, level):
                    ties.append(position)
                    if (point := pin_down(chart, position, deadline, touching=True)) is not None:
                        yield point
        except Hit as hit:
            point = pin_down(chart, hit.position, deadline, touching=False)
            if point is not None:
                yield point
        except Exhausted:
            pass
        finally:
            self.evaluations += evaluations - explorer.evaluations
            self.met_conditions |= explorer.met_constraints and chart.follows_all_constraints

    def _confirmed(
        self, point: ExactPoint, prover: Prover | None, deadline: float
    ) -> Located | None:
        if truth := evaluation(point, self._wanted, self._integer):
            return Located(point)
        if truth is False or prover is None or self._proofs_left <= 0:
            return None
        self._proofs_left -= 1
        # A point that cannot be proved must leave time for others.
        soon = (3 * time.monotonic() + deadline) / 4
        return proved_point(point, self._stated, self._integer, prover, soon)


def _is_tame(position: Position, level: int) -> bool:
    """Far out or very near a bound, a tiny gap is more often a tight limit than a tie."""
    return all(abs(place.reach) < 8 + 6 * level for place in position if place.side)
