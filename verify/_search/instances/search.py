"""Go through shapes of instances, small ones first, until the kernel accepts an instance."""

import math
import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count

import numpy as np
from msgspec.structs import replace

from theory._errors import InputError
from theory._formula import Node, number, parse_tree, variables, walk
from theory._formula.declarations import Declarations
from verify._algebra import Rejected
from verify._kernel.proofs import Rule, goal_of, proved
from verify._logic.witnesses import Witness, open_conditions, require_true
from verify._runtime.isolation import LimitExceeded, run_limited
from verify._search.instances.drafts import Draft, OutOfTime
from verify._search.instances.entries import Entries
from verify._search.instances.floats import Floats
from verify._search.instances.hints import Hint
from verify._search.instances.quadratics import closed
from verify._search.instances.shapes import Setting, Shape, Shapes, early
from verify._search.instances.systems import System
from verify._search.points import PointSearch
from verify._search.points.algebraic import solve
from verify._search.points.evaluation import normal_form
from verify._search.prover import find_steps

# In seconds.
_HEAD_START = 0.1  # in which only small shapes are tried
_ONE_ATTEMPT = 0.08  # that any attempt may take
_ONE_QUESTION = 0.25  # for z3
_POLISHING = 0.15

_POLISHES = 4  # attempts at each shape
_FEW_UNKNOWNS, _SOLVER_UNKNOWNS = 6, 60
_MOST_REFUSALS = 2
_MISLEADING = -1.0  # the gap of a shape on which floats found what the kernel refused
_DISCRETE = ("Piecewise", "or", "any", "!=", "Abs", "floor", "ceil", "sign", "max", "min")
_DEAD_ENDS = (Rejected, RecursionError, OutOfTime, LimitExceeded)


class _Found(Exception):
    def __init__(self, setting: Setting, witness: Witness) -> None:
        self.setting, self.witness = setting, witness
        text = " ".join([*witness.values.values(), *witness.probabilities])
        numbers = re.findall(r"\d+|sqrt|/", re.sub(r"axis\(\d+\)|== \d+|\*\*\d", "", text))
        self.digits = sum(len(part) for part in numbers if part not in ("0", "1"))


class InstanceSearch:
    """Look for an instance that meets the conditions. The last is the one to optimise.

    Four streams of attempts share the time. An attempt that succeeds raises `_Found`.
    """

    def __init__(
        self,
        scope: Declarations,
        conditions: Sequence[Node],
        deadline: float,
        hint: Hint | None = None,
    ) -> None:
        self.scope, self.conditions, self.deadline = scope, conditions, deadline
        self._started, hint = time.monotonic(), hint or Hint()
        self._wanted, self._weights = [*hint.equations, *conditions] or [Node("true")], hint.weights
        self._shapes = Shapes(scope, self._wanted, hint)
        self._gaps: dict[Setting, float] = {}
        self._visits = Counter[Setting]()
        self._refusals = Counter[Setting]()  # by the options of the functions
        self._small_systems: list[tuple[Setting, Draft, PointSearch]] = []
        self._proofs: dict[Node, tuple[Rule, ...] | None] = {}

    def first(self) -> Witness | None:
        return found.witness if (found := self._search()) else None

    def simplest(self, grace: float) -> Witness | None:
        if not (found := self._search()):
            return None
        self.deadline += grace
        with np.errstate(all="ignore"):
            return self._polished(self._shrunk(found))

    def _search(self) -> _Found | None:
        try:
            with np.errstate(all="ignore"), suppress(Rejected):
                if self._shapes.is_fixed:
                    require_true(self.conditions, self.scope, Witness({}))
                    return _Found(next(self._shapes.in_order()), Witness({}))
                self._share_time()
        except _Found as found:
            return found
        return None

    def _share_time(self) -> None:
        """Each stream makes one attempt at a time. The one that has used least goes next."""
        streams = [self._in_order(), self._growing(), self._at_random(), self._exactly()]
        used, prices = [-_HEAD_START, 0.0, 0.0, 0.3], [1, 1, 1.5, 1.5]
        while min(used) < math.inf and all(self._shapes.axes):
            turn, started = used.index(min(used)), time.monotonic()
            if started > self.deadline:
                return
            is_over = next(streams[turn], True)
            used[turn] += (
                math.inf if is_over else prices[turn] * (time.monotonic() - started + 1e-4)
            )

    def _in_order(self) -> Iterator[None]:
        for setting in self._shapes.in_order():
            self._attempt(setting, share=0.3)
            yield None

    def _promising(self) -> list[Setting]:
        return sorted(self._gaps, key=lambda setting: -round(self._gaps[setting], 3))

    def _growing(self) -> Iterator[None]:
        """Double the sizes of the most promising shape, while the gap closes or it costs little."""
        ways, tried = self._shapes.ways_to_grow(), set[tuple[Setting, tuple[int, ...]]]()
        for _ in count() if ways else ():
            pairs = ((setting, way) for setting in self._promising() for way in ways)
            # Of shapes that differ only in the sizes that are to grow, one is enough.
            fresh = ((s, way) for s, way in pairs if (_scaled(s, way, 0), way) not in tried)
            setting, way = next(fresh, ((), ()))
            tried.add((_scaled(setting, way, 0), way))
            gaps, cost = [-math.inf], 0.0
            while way and len(gaps) < 24:
                is_closing = len(gaps) < 5 or gaps[-1] > gaps[-2] + 1e-4 * -gaps[-2]
                started = time.monotonic()
                if not (is_closing or cost < 0.03) or 6 * cost > self.deadline - started:
                    break
                setting = _scaled(setting, way, 2)
                if setting not in self._gaps:
                    self._attempt(setting)
                gaps.append(self._gaps.get(setting, -math.inf))
                cost = time.monotonic() - started
                yield None
            yield None

    def _at_random(self) -> Iterator[None]:
        """Fresh starts on promising shapes, and on their neighbours, and shapes of any kind."""
        chance = random.Random(0)
        while True:
            ranked = self._promising()
            base = ranked[early(chance, len(ranked), 6)] if ranked else None
            self._attempt(self._shapes.near(base, chance), share=0.05)
            yield None

    def _exactly(self) -> Iterator[None]:
        """What floats do badly: ties, tiny gaps, vast scales, and choices among many cases."""
        has_cases = any(part.op in _DISCRETE for c in self._wanted for part in walk(c))
        unasked = self._shapes.in_order() if has_cases else iter(())
        if shape := self._shapes.with_unknown_integers():
            with suppress(*_DEAD_ENDS):
                self._offer(next(self._shapes.in_order()), *self._drafted(shape, 0, math.inf, ()))
                self._small_systems.insert(0, self._small_systems.pop())
        for turn in count():
            if turn % 8 and (setting := next(unasked, None)):
                self._ask_solver(setting)
            elif self._small_systems:
                place = (turn & -turn).bit_length() + turn % 3 - 1
                setting, draft, search = self._small_systems[place % len(self._small_systems)]
                soon = min(self.deadline, time.monotonic() + 0.3)
                if point := search.run(soon, rounds=1, evaluations=1500):
                    self._confirm(setting, draft, {k: parse_tree(v) for k, v in point.items()})
            else:
                time.sleep(0.002)
            yield None

    def _drafted(
        self, shape: Shape, seed: int, deadline: float, weights: Sequence[Node]
    ) -> tuple[Draft, list[Node]]:
        draft = Draft(self.scope, shape, seed, deadline, weights)
        written = [draft.condition(condition, draft.values) for condition in self._wanted]
        return draft, [*draft.needs, *written]

    def _attempt(self, setting: Setting, share: float = math.inf) -> None:
        """Optimise over the entries. It may take this share of the time that has been used."""
        now = time.monotonic()
        deadline = min(self.deadline, now + _ONE_ATTEMPT + share * (now - self._started + 1e-9))
        options, seed = setting[self._shapes.sizes + 1 :], self._visits[setting]
        self._visits[setting] += 1
        with suppress(*_DEAD_ENDS):
            shape = self._shapes.at(setting)
            # Formulas that only seem to meet the conditions are not worth more dimensions.
            if not shape or self._refusals[options] * (shape.dimension - 1) > _MOST_REFUSALS:
                return
            draft, written = self._drafted(shape, seed, deadline, self._weights)
            system = System(written, draft.unknowns, spheres=seed % 3 != 1)
            if system.is_impossible:
                return
            floats = Floats(system, draft.integers, shape.dimension)
            entries = Entries(floats, deadline)
            for exact in entries.solutions(hash((seed, *setting)) % 2**32, is_tame=not seed % 2):
                self._confirm(setting, draft, exact)
                self._refusals[options] += floats.is_sampled
                entries.gap = _MISLEADING
            self._gaps[setting] = max(entries.gap, self._gaps.get(setting, -math.inf))
            is_small = 0 < len(draft.unknowns) <= _FEW_UNKNOWNS and not floats.is_sampled
            if is_small and not seed and not system.is_hopeless:
                self._offer(setting, draft, written)

    def _offer(self, setting: Setting, draft: Draft, written: Sequence[Node]) -> None:
        """Leave a system to the search for points, which takes it up when it has the time."""
        if draft.unknowns.keys() >= set(variables(*written)):
            *given, last = written
            against = last.args[0] if last.op == "not" else None
            given += [] if against else [last]
            search = PointSearch(
                given, against=against, integer=draft.whole_unknowns, names=draft.unknowns
            )
            self._small_systems.append((setting, draft, search))

    def _ask_solver(self, setting: Setting) -> None:
        """The outcomes are equally likely, which keeps a mean linear."""
        seconds = min(_ONE_QUESTION, (self.deadline - time.monotonic()) / 2)
        with suppress(*_DEAD_ENDS):
            if not (shape := self._shapes.at(setting)):
                return
            weights = self._weights or [number(Fraction(1, shape.outcomes))] * shape.outcomes
            draft, written = self._drafted(shape, 0, time.monotonic() + seconds, weights)
            conditions = [closed(normal_form(c), draft.unknowns) for c in written]
            names = list(draft.unknowns)
            if 0 < len(names) <= _SOLVER_UNKNOWNS and set(variables(*conditions)) <= set(names):
                question = partial(solve, conditions, names, draft.whole_unknowns, seconds)
                point = run_limited(question, seconds=2 * seconds)  # z3 may overrun its own limit
                if isinstance(point, dict) and all(isinstance(x, str) for x in point.values()):
                    self._confirm(setting, draft, {k: parse_tree(str(x)) for k, x in point.items()})

    def _confirm(self, setting: Setting, draft: Draft, exact: Mapping[str, Node]) -> None:
        """The kernel's own check, with a proof of each condition that has infinitely many cases."""
        with suppress(Rejected, InputError, ArithmeticError, RecursionError):
            witness = draft.witness(exact)
            general, integers = open_conditions(self.conditions, self.scope, witness)
            proofs = []
            for claim in general:
                if (steps := self._proof(claim, integers)) is None:
                    return
                proved([], claim, integers, steps)
                proofs.append(steps)
            raise _Found(setting, replace(witness, proofs=tuple(proofs)))

    def _proof(self, claim: Node, integers: Sequence[str]) -> tuple[Rule, ...] | None:
        if claim not in self._proofs:
            left = self.deadline - time.monotonic()
            soon = time.monotonic() + min(left, max(0.3, left / 8))
            self._proofs[claim] = find_steps(goal_of([], claim, integers), soon)
        return self._proofs[claim]

    def _shrunk(self, found: _Found) -> _Found:
        """Halve the distance to a size that is too small, for each size in turn."""
        self.deadline = (self.deadline + time.monotonic()) / 2
        for place in range(self._shapes.sizes):
            low = max(0, self._shapes.axes[place][0] - 1)
            while (high := found.setting[place]) - low > 1 and time.monotonic() < self.deadline:
                middle = (low + high) // 2
                smaller = (*found.setting[:place], middle, *found.setting[place + 1 :])
                try:
                    if smaller not in self._gaps:
                        self._attempt(smaller, share=2)
                    low = middle
                except _Found as better:
                    found = better
        return found

    def _polished(self, found: _Found) -> Witness:
        """Rounding is greedy, so other starts may give plainer numbers, or a smaller size."""
        self.deadline, sizes = min(self.deadline, time.monotonic() + _POLISHING), self._shapes.sizes
        for place in [*range(sizes + 1)] * _POLISHES:
            setting = list(found.setting)
            if place < sizes:
                setting[place] -= 1
                if setting[place] < max(self._shapes.axes[place][0], 1):
                    continue
            elif not found.digits:
                continue
            if time.monotonic() > self.deadline:
                break
            try:
                self._attempt(tuple(setting))
            except _Found as other:
                found = min(found, other, key=lambda f: (sum(f.setting[:sizes]), f.digits))
        return found.witness


def _scaled(setting: Setting, places: Sequence[int], factor: int) -> Setting:
    return tuple((k or 1) * factor if p in places else k for p, k in enumerate(setting))
