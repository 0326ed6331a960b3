"""Go through shapes of instances, small ones first, until the kernel accepts an instance."""

import math
import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, count, islice

import numpy as np
from msgspec.structs import replace

from theory._errors import InputError
from theory._formula import Node, links, number, parse_tree, walk
from theory._formula.declarations import Declarations
from theory._formula.tree import INTEGER, OUTCOME, VECTOR
from verify._algebra import Rejected
from verify._algebra.balls import holds
from verify._kernel.proofs import Rule, goal_of, proved
from verify._logic.instances import Writer
from verify._logic.witnesses import Witness, open_conditions
from verify._search.instances.drafts import STYLES, Draft, OutOfTime, Shape
from verify._search.instances.entries import Entries
from verify._search.instances.families import GradientOf, options_for, resolved
from verify._search.instances.floats import Floats
from verify._search.instances.hints import Hint
from verify._search.instances.systems import System
from verify._search.points import PointSearch

# The value of each integer; the dimension, outcomes and style; and each function's option.
Setting = tuple[int, ...]

_SMALL = (1, 0, 2, 3, -1, 4, 5, 6, -2, 7, 8, -3)
_LARGE = (*range(9, 65), *(k * 10**e for e in range(2, 7) for k in (1, 2, 5)), -10, -100, -1000)
_MOST_DIMENSIONS = _MOST_OUTCOMES = 32
_HEAD_START = 0.1  # seconds in which only small shapes are tried
_ONE_ATTEMPT = 0.08  # seconds that any attempt may take
_POLISHING, _POLISHES = 0.15, 4  # seconds, and attempts at each shape
_FEW_UNKNOWNS = 6
_MOST_REFUSALS = 2
_MISLEADING = -1.0  # the gap of a shape on which floats found what the kernel refused


class _Found(Exception):
    def __init__(self, setting: Setting, witness: Witness) -> None:
        self.setting, self.witness = setting, witness
        text = " ".join([*witness.values.values(), *witness.probabilities])
        numbers = re.findall(r"\d+|sqrt|/", re.sub(r"axis\(\d+\)|== \d+|\*\*\d", "", text))
        self.digits = sum(len(part) for part in numbers if part not in ("0", "1"))


class InstanceSearch:
    """Look for an instance that meets the conditions. The last is the one to optimise."""

    def __init__(
        self,
        scope: Declarations,
        conditions: Sequence[Node],
        deadline: float,
        hint: Hint | None = None,
    ) -> None:
        self.scope, self.conditions, self.deadline = scope, conditions, deadline
        hint = hint or Hint()
        self._wanted, self._weights = [*hint.equations, *conditions] or [Node("true")], hint.weights
        formulas, dimension, outcomes = hint.formulas, hint.dimension, hint.outcomes
        self._integers = [key for key, entry in scope.items() if entry[:2] == ((), INTEGER)]
        others = {key: entry for key, entry in scope.items() if key not in self._integers}
        self._options = options_for(others, conditions) | {k: [f] for k, f in formulas.items()}
        parts = [part for condition in self._wanted for part in walk(condition)]
        self._on_integers = [
            link
            for condition in self._wanted
            for link in links(condition)
            if link.free.issubset(self._integers)
            and not any(part.index for part in walk(link))
            and link is not self._wanted[-1]
        ]
        numbers = {int(p.value) for p in parts if isinstance(p.value, Fraction) and p.value > 8}
        sorts = {part.sort for part in parts}
        open_ended = [
            p for p in parts if p.index and len(p.args) == 2 and p.args[0].sort != OUTCOME
        ]
        has_choices = any(part.op != "all" for part in open_ended) or any(
            part in open_ended for part in walk(self._wanted[-1])
        )
        self._axes: list[Sequence[int]] = [
            *(self._values_of(key, sorted(numbers)) for key in self._integers),
            range(dimension, max(_MOST_DIMENSIONS if VECTOR in sorts else 1, dimension) + 1),
            [outcomes] if outcomes else range(1, (_MOST_OUTCOMES if OUTCOME in sorts else 1) + 1),
            range(STYLES if has_choices else 1),
            *(range(len(options)) for options in self._options.values()),
        ]
        self._sizes = len(self._integers) + 2  # the first axes, which can grow
        self._gaps: dict[Setting, float] = {}
        self._visits: dict[Setting, int] = {}
        self._small_systems: list[tuple[Setting, Draft, PointSearch]] = []
        self._proofs: dict[Node, tuple[Rule, ...] | None] = {}
        self._refusals = Counter[tuple[int, ...]]()
        self._chance, self._started = random.Random(0), time.monotonic()

    def run(self) -> Witness | None:
        with np.errstate(all="ignore"):
            try:
                self._share_time()
            except _Found as found:
                return self._polished(self._shrunk(found))
        return None

    def _share_time(self) -> None:
        """Each stream makes one attempt at a time. The one that has used least goes next."""
        streams = [self._in_order(), self._growing(), self._at_random(), self._by_points()]
        used, prices = [-_HEAD_START, 0.0, 0.0, 0.5], [1, 1, 1.5, 4]
        while min(used) < math.inf and all(self._axes):
            turn, started = used.index(min(used)), time.monotonic()
            if started > self.deadline:
                return
            is_over = next(streams[turn], True)
            used[turn] += (
                math.inf if is_over else prices[turn] * (time.monotonic() - started + 1e-4)
            )

    def _values_of(self, key: str, numbers: Sequence[int]) -> list[int]:
        """Small values, and those next to a number in the claim, that its own conditions allow."""
        own = [link for link in self._on_integers if link.free == {key}]
        beside = [k + step for k in numbers for step in (0, 1, -1)]
        values = dict.fromkeys(chain(_SMALL, beside, _LARGE))
        allowed = list(islice((k for k in values if self._allows(own, {key: k})), 40))
        return sorted(allowed, key=lambda k: (k not in _SMALL, k not in _SMALL and abs(k)))

    def _allows(self, conditions: Sequence[Node], values: Mapping[str, int]) -> bool:
        writer, numbers = Writer(1, ()), {key: number(k) for key, k in values.items()}
        return all(holds(writer.condition(c, numbers), {}) for c in conditions)

    def _in_order(self) -> Iterator[None]:
        """By the sum of the ranks on all axes. Some ranks count double, to try formulas sooner."""
        has_formulas = any(len(options) > 1 for options in self._options.values())
        steps = [1 + has_formulas] * self._sizes + [1]
        steps += [1 + isinstance(first, GradientOf) for first, *_ in self._options.values()]
        most = [step * (len(axis) - 1) for step, axis in zip(steps, self._axes, strict=True)]

        def with_cost(cost: int, count: int) -> Iterator[Setting]:
            if not count:
                yield ()
                return
            place = count - 1
            for own in range(0, min(cost, most[place]) + 1, steps[place]):
                if cost - own <= sum(most[:place]):
                    value = self._axes[place][own // steps[place]]
                    yield from ((*rest, value) for rest in with_cost(cost - own, place))

        for cost in range(sum(most) + 1):
            for setting in with_cost(cost, len(steps)):
                self._attempt(setting, share=0.3)
                yield None

    def _growing(self) -> Iterator[None]:
        """Double the sizes of the most promising shape, for as long as the gap closes."""
        integers = list(range(len(self._integers)))
        spaces = [k for k in range(len(integers), self._sizes) if len(self._axes[k]) > 1]
        groups = [integers, *([k] for k in integers), *([*integers, k] for k in spaces)]
        ways = [way for way in dict.fromkeys(map(tuple, (*groups, *([k] for k in spaces)))) if way]
        tried: set[tuple[Setting, tuple[int, ...]]] = set()
        for _ in count() if ways else ():
            ranked = sorted(self._gaps, key=lambda setting: -round(self._gaps[setting], 3))
            pairs = ((setting, way) for setting in ranked for way in ways)
            # Of shapes that differ only in the sizes that are to grow, one is enough.
            fresh = ((s, way) for s, way in pairs if (_scaled(s, way, 0), way) not in tried)
            setting, way = next(fresh, ((), ()))
            tried.add((_scaled(setting, way, 0), way))
            gaps, cost = [-math.inf], 0.0
            while way and (len(gaps) < 5 or gaps[-1] > gaps[-2] + 1e-4):
                if 10 * cost > self.deadline - (started := time.monotonic()):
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
        while True:
            ranked = sorted(self._gaps, key=lambda setting: -round(self._gaps[setting], 3))
            base = ranked[self._rank(len(ranked), 6)] if ranked else None
            changes = self._chance.choice([0, 0.3, 0.3, 1]) if base else 1
            self._attempt(
                tuple(
                    axis[self._rank(len(axis), 2 if k < self._sizes else 5)]
                    if not base or self._chance.random() < changes
                    else base[k]
                    for k, axis in enumerate(self._axes)
                ),
                share=0.05,
            )
            yield None

    def _rank(self, length: int, mean: float) -> int:
        return int(self._chance.expovariate(1 / mean)) % length

    def _by_points(self) -> Iterator[None]:
        """The search for points sees what floats cannot: ties, tiny gaps and vast scales."""
        for turn in count():
            if self._small_systems:
                place = (turn & -turn).bit_length() + turn % 3 - 1
                setting, draft, search = self._small_systems[place % len(self._small_systems)]
                soon = min(self.deadline, time.monotonic() + 0.3)
                if point := search.run(soon, rounds=1, evaluations=3000):
                    self._confirm(setting, draft, {k: parse_tree(v) for k, v in point.items()})
            else:
                time.sleep(0.002)
            yield None

    def _attempt(self, setting: Setting, share: float = math.inf) -> None:
        """Raises `_Found` on success. It may take this share of the time that has been used."""
        now = time.monotonic()
        deadline = min(self.deadline, now + _ONE_ATTEMPT + share * (now - self._started + 1e-9))
        integers = dict(zip(self._integers, setting, strict=False))
        dimension, outcomes, style, *ranks = setting[len(integers) :]
        pairs = zip(self._options.items(), ranks, strict=True)
        families = resolved({key: options[rank] for (key, options), rank in pairs})
        if families is None or max(dimension, outcomes) > 4 * _MOST_OUTCOMES:
            return
        if self._refusals[tuple(ranks)] * (dimension - 1) > _MOST_REFUSALS:
            return  # these formulas only seem to meet the conditions, and larger samples are dearer
        seed = self._visits[setting] = self._visits.get(setting, -1) + 1
        with suppress(Rejected, RecursionError, OutOfTime):
            if not self._allows(self._on_integers, integers):
                return
            shape = Shape(integers, families, dimension, outcomes, style, seed)
            draft = Draft(self.scope, shape, deadline, self._weights)
            written = [draft.condition(condition, draft.values) for condition in self._wanted]
            system = System([*draft.needs, *written], draft.unknowns, spheres=seed % 3 != 1)
            if system.is_impossible:
                return
            floats = Floats(system, draft.integers, dimension)
            entries = Entries(floats, deadline)
            for exact in entries.solutions(hash((seed, *setting)) % 2**32, is_tame=not seed % 2):
                self._confirm(setting, draft, exact)
                self._refusals[tuple(ranks)] += floats.is_sampled
                entries.gap = _MISLEADING
            self._gaps[setting] = max(entries.gap, self._gaps.get(setting, -math.inf))
            is_small = 0 < len(draft.unknowns) <= _FEW_UNKNOWNS and not floats.is_sampled
            if is_small and not seed and not system.is_hopeless:
                *given, last = (*draft.needs, *written)
                whole = [key for key, is_whole in draft.unknowns.items() if is_whole]
                against = last.args[0] if last.op == "not" else None
                given += [] if against else [last]
                search = PointSearch(given, against=against, integer=whole, names=draft.unknowns)
                self._small_systems.append((setting, draft, search))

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
        from verify._search.prover import find_steps

        if claim not in self._proofs:
            left = self.deadline - time.monotonic()
            soon = time.monotonic() + min(left, max(0.3, left / 8))
            self._proofs[claim] = find_steps(goal_of([], claim, integers), soon)
        return self._proofs[claim]

    def _shrunk(self, found: _Found) -> _Found:
        """Halve the distance to a size that is too small, for each size in turn."""
        for place in range(self._sizes):
            low = max(0, self._axes[place][0] - 1)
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
        self.deadline = min(self.deadline, time.monotonic() + _POLISHING)
        for turn in range(_POLISHES * (self._sizes + 1)):
            setting = list(found.setting)
            if (place := turn % (self._sizes + 1)) < self._sizes:
                setting[place] -= 1
                if setting[place] < max(self._axes[place][0], 1):
                    continue
            elif not found.digits:
                continue
            if time.monotonic() > self.deadline:
                break
            try:
                self._attempt(tuple(setting))
            except _Found as other:
                found = min(found, other, key=lambda f: (sum(f.setting[: self._sizes]), f.digits))
        return found.witness


def _scaled(setting: Setting, places: Sequence[int], factor: int) -> Setting:
    return tuple((k or 1) * factor if p in places else k for p, k in enumerate(setting))
