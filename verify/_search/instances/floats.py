"""The margins of a system in floats, at many points at once.

A margin is the gap of a comparison as a share of its terms. A condition over a whole sort has one
margin for each of some sample values. Values have the axes (start, trial, sample).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from theory._formula import Node, number, variables
from theory._functions import FUNCTIONS
from verify._search.instances.systems import System
from verify._search.operations import ON_FLOATS
from verify._search.optimiser import Array
from verify._search.points.evaluation import normal_form
from verify._search.points.trees import at_call

SAMPLES = 600
_FIRST_SAMPLES = 40
_STRICT = 1e-6  # the margin that a strict comparison must have
_UNDEFINED = -2.0
_TINY = 1e-100

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **ON_FLOATS,
    "sign": np.sign,
    "ceil": np.ceil,
    # The domain is among the conditions, and a value outside it lets a step find its way back.
    "sqrt": lambda x: np.sqrt(np.abs(x)),
    "log": lambda x: np.log(np.abs(x)),
    "exp": lambda x: np.maximum(np.exp(x), _TINY),
}
# What is undefined fails, but a sample at which floats overflow says nothing.
_JOINS: dict[tuple[str, bool], Callable[..., Any]] = {
    ("and", False): np.minimum,
    ("or", False): np.fmax,
    ("and", True): np.fmin,
    ("or", True): np.maximum,
}
_TESTS: dict[str, Callable[..., Any]] = {
    "<": lambda gap, size: gap > 1e-13 * size,
    "<=": lambda gap, size: gap >= -1e-13 * size,
    "==": lambda gap, size: np.abs(gap) <= 1e-13 * size,
    "!=": lambda gap, size: np.abs(gap) > 1e-13 * size,
}


@dataclass(frozen=True)
class Outlook:
    """What stays fixed for each start, so that its margins are smooth functions.

    That is the goal that it is after, the least size that a gap is compared with, and the branch
    that each Piecewise takes. Without `branches`, each point takes its own. Under a floor
    below 1 the goal has next to none, or a claim that scales would be drawn to its tie at 0.
    """

    goals: Array
    floors: Array
    branches: Sequence[Array] | None = None

    def of(self, starts: Array) -> "Outlook":
        branches = None if self.branches is None else [taken[starts] for taken in self.branches]
        return Outlook(self.goals[starts], self.floors[starts], branches)


class Floats:
    """A straight-line program. Each slot holds an input, a constant, or the result of a step."""

    def __init__(self, system: System, integers: set[str], dimension: int) -> None:
        self.system = system
        conditions = (*system.goals, *system.constraints)
        self._open = [key for key in variables(*conditions) if key not in system.unknowns]
        self._samples = [
            _samples(int(key.split("_")[1]), key in integers, dimension) for key in self._open
        ]
        self.columns = np.arange(_FIRST_SAMPLES)  # the samples that are in use
        self._named = {key: slot for slot, key in enumerate((*system.free, *self._open))}
        self._floor = len(self._named)
        self._slots: list[Any] = [None] * (self._floor + 1)
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        self._values: dict[Node, int] = {}
        self._sizes: dict[Node, int] = {}
        self._branches: dict[Node, int] = {}
        self._rows: list[tuple[int, bool]] = []  # with whether it has a margin for each sample
        for key in system.defined_in_order():
            self._named[key] = self._value(system.definitions[key])
        self._goals = [self._margin(goal, is_goal=True) for goal in system.goals]
        for condition in system.constraints:
            if condition.op == "==":
                share = self._share(condition)
                rows = [share, self._step(np.negative, share)]
            else:
                rows = [self._margin(condition)]
            self._rows += [(row, self._is_open(condition)) for row in rows]

    @property
    def is_sampled(self) -> bool:
        return bool(self._open)

    def margins(self, outlook: Outlook, points: Array) -> Array:
        slots, width = self._run(outlook, points), len(self.columns)
        count = len(self._goals)
        rows = np.empty((*points.shape[:2], count + sum(width if o else 1 for _, o in self._rows)))
        for place, goal in enumerate(self._goals):
            rows[..., place : place + 1] = slots[goal]
        if count > 1:
            rows[..., count - 1] = rows[np.arange(len(rows)), :, outlook.goals]
        place = count
        for row, is_open in self._rows:
            if is_open:  # where floats overflow, a sample says nothing
                rows[..., place : place + width] = np.fmin(slots[row], 1)
            else:
                rows[..., place : place + 1] = slots[row]
            place += width if is_open else 1
        return np.fmax(rows[..., count - 1 :], _UNDEFINED)

    def outlook_at(self, outlook: Outlook, points: Array) -> Outlook:
        """The outlook that keeps to the branches that these points take."""
        slots = self._run(Outlook(outlook.goals, outlook.floors), points[:, None])
        shape = (len(points), 1, 1)
        taken = [np.broadcast_to(slots[slot], shape) for slot in self._branches.values()]
        return Outlook(outlook.goals, outlook.floors, taken)

    def learns_from(self, outlook: Outlook, point: Array) -> bool:
        """Try all the samples at this point, and go on to use those at which it fails worst."""
        if not self._open:
            return False
        used, self.columns = self.columns, np.arange(SAMPLES)
        slots = self._run(outlook, point[None, None])
        failing = set()
        for row, is_open in self._rows:
            if is_open and (margins := np.fmin(slots[row], 1).ravel()).min() < -1e-9:
                failing |= set(np.argsort(margins)[:3])
        self.columns = np.array(sorted({*used, *failing}))
        return len(self.columns) > len(used)

    def _run(self, outlook: Outlook, points: Array) -> list[Any]:
        slots, count = self._slots.copy(), points.shape[2]
        slots[:count] = np.ascontiguousarray(points.transpose(2, 0, 1))[..., None]
        slots[count : self._floor] = [samples[self.columns] for samples in self._samples]
        slots[self._floor] = outlook.floors[:, None, None]
        for slot, taken in zip(self._branches.values(), outlook.branches or (), strict=False):
            slots[slot] = taken
        for slot, operation, arguments in self._steps:
            if slots[slot] is None:
                slots[slot] = operation(*[slots[argument] for argument in arguments])
        return slots

    def _step(self, operation: Callable[..., Any], *arguments: int) -> int:
        constants = [self._slots[argument] for argument in arguments]
        is_constant = all(constant is not None for constant in constants)
        self._slots.append(operation(*constants) if is_constant else None)
        if not is_constant:
            self._steps.append((len(self._slots) - 1, operation, arguments))
        return len(self._slots) - 1

    def _is_open(self, node: Node) -> bool:
        return not node.free <= self.system.unknowns.keys()

    def _value(self, node: Node) -> int:
        if node.op == "name":
            return self._named[node.text]
        if node not in self._values:
            self._values[node] = self._new_value(node)
        return self._values[node]

    def _new_value(self, node: Node) -> int:
        if isinstance(node.value, Fraction):
            is_huge = abs(node.value) > 1e300
            return self._step(partial(np.float64, math.nan if is_huge else node.value))
        if node.op == "Piecewise":
            rest = self._step(lambda: math.nan)
            for value, when in zip(node.args[-2::-2], node.args[::-2], strict=True):
                branch = self._value(value)
                is_last = when.op == "true"
                rest = branch if is_last else self._step(np.where, self._branch(when), branch, rest)
            return rest
        operation = _OPERATIONS.get(node.op) or FUNCTIONS[node.op].numpy
        if operation is None:
            return self._value(at_call(FUNCTIONS[node.op].definition, node))
        if node.op == "**" and node.args[1].op != "number":
            operation = _power
        return self._step(operation, *map(self._value, node.args))

    def _branch(self, when: Node) -> int:
        """Where a start keeps to a branch, the condition of that branch is a further constraint."""
        if self._is_open(when) or not when.free:
            return self._test(normal_form(when))
        if when not in self._branches:
            slot = self._step(np.asarray, self._test(normal_form(when)))
            self._branches[when] = slot
            sides = [self._margin(normal_form(when, negated=flip)) for flip in (False, True)]
            self._rows.append((self._step(np.where, slot, *sides), False))
        return self._branches[when]

    def _size(self, node: Node) -> int:
        if node not in self._sizes:
            if node.op in ("+", "-"):
                self._sizes[node] = self._step(np.add, *map(self._size, node.args))
            else:
                self._sizes[node] = self._step(np.abs, self._value(node))
        return self._sizes[node]

    def _test(self, condition: Node) -> int:
        if condition.op in ("and", "or"):
            join = np.logical_and if condition.op == "and" else np.logical_or
            tests = map(self._test, condition.args)
            return self._step(lambda *parts: reduce(join, parts, condition.op == "and"), *tests)
        gap = Node("-", condition.args[::-1])
        return self._step(_TESTS[condition.op], self._value(gap), self._size(gap))

    def _share(self, relation: Node, *, is_goal: bool = False) -> int:
        gap = Node("-", relation.args[::-1])
        sides = [side for side in relation.args if side.value != 0]
        is_one_term = len(sides) < 2 and all(side.op not in ("+", "-") for side in sides)
        floor = self._value(number(1)) if is_one_term else self._floor
        if is_goal and not is_one_term:
            floor = self._step(lambda least: np.where(least < 1, least**6, 1), floor)
        return self._step(np.divide, self._value(gap), self._step(np.add, self._size(gap), floor))

    def _margin(self, condition: Node, *, is_goal: bool = False, is_guard: bool = False) -> int:
        if condition.op in ("and", "or"):
            join = _JOINS[condition.op, self._is_open(condition)]
            start = 1.0 if condition.op == "and" else _UNDEFINED
            guards = condition.args[:-1] if condition.op == "or" else ()
            margins = [self._margin(c, is_guard=is_guard or c in guards) for c in condition.args]
            return self._step(lambda *parts: reduce(join, parts, start), *margins)
        if condition.free.isdisjoint(self.system.unknowns) and not is_goal:
            return self._step(lambda holds: np.where(holds, 1, _UNDEFINED), self._test(condition))
        margin = self._share(condition, is_goal=is_goal)
        if condition.op in ("==", "!="):
            margin = self._step(np.abs if condition.op == "!=" else lambda x: -np.abs(x), margin)
        if condition.op in ("<=", "=="):
            return margin
        if self._is_open(condition) and not is_guard:  # its gap may be as small as it likes
            return self._step(lambda x: x - 1e-3 * (x == 0), margin)
        return self._step(lambda x: x - _STRICT, margin)


def _power(base: Any, exponent: Any) -> Any:
    return np.where(base > 0, np.maximum(np.power(base, exponent), _TINY), np.power(base, exponent))


@cache
def _samples(serial: int, is_whole: bool, dimension: int) -> Array:
    """Simple, typical, tiny and huge values. Some share a value or a scale with other variables."""
    chance, place = np.random.default_rng(serial), np.arange(SAMPLES)
    if is_whole:
        large = np.round(10 ** chance.uniform(1, 9, SAMPLES) ** (1 - place % 2 / 2))
        small = np.where(place < 16, (place // 2 + serial) % 8, chance.integers(-3, 13, SAMPLES))
        return np.where(place % 2, np.abs(large), small) * np.where(place % 10 == 9, -1.0, 1.0)
    simple = chance.choice([0, 0, 1, 1, -1, 2, -2, 0.5, -0.5, 3], SAMPLES)
    typical = chance.normal(size=SAMPLES)
    extreme = typical * 10 ** chance.uniform(-3, 3, SAMPLES)
    shared = np.random.default_rng([serial % dimension, 0]).normal(size=SAMPLES)
    near = shared * 3.0 ** (place % 3) + 0.02 * typical
    scaled = typical * (place % 4 > chance.integers(-2, 3, SAMPLES)) * 10.0 ** (place % 23 - 8)
    kinds = np.where((place >= _FIRST_SAMPLES) & (place % 5 == 4), 5, place % 5)
    return np.choose(kinds, [simple, typical, extreme, near, extreme, scaled])
