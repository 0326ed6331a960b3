"""Draw instances with hypothesis. Every number drawn is a short decimal, so it is exact as text.

All choices are integers below 100. In wider ranges hypothesis mixes in constants from the source
of whatever modules are loaded, and a seed would no longer fix the instances.
"""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from itertools import product
from operator import getitem
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from theory._errors import InputError
from verify._search.invariant.floats import FloatRun, named_axes
from verify._theories.invariant.program import Program

RUNS = 32  # of SGD on one instance; all sequences of picks are run if there are no more
MAX_BALL_DIMENSION = 100
_GRID = 99

Place = tuple[str, tuple[int, ...]]  # a drawn name, and the indices into its value


@dataclass(frozen=True)
class Instance:
    values: dict[str, Any]
    axes: int
    picks: list[list[int]] | None = None

    def run(self, program: Program) -> FloatRun:
        picks = None if self.picks is None else np.array(self.picks)
        return FloatRun(program, self.values, self.axes, picks)

    def places(self) -> list[Place]:
        """Where each drawn number is: the plain numbers first, then the coordinates."""
        found = [(name, path) for name, value in self.values.items() for path in _paths(value)]
        return sorted(found, key=lambda place: len(place[1]))

    def plainer(self, place: Place) -> Iterator["Instance"]:
        """The instance with that number written with fewer digits, the plainest first."""
        name, path = place
        holder = [deepcopy(self.values[name])]
        *outer, last = (0, *path)
        container = reduce(getitem, outer, holder)
        entry = container[last]
        for shorter in _rounder(entry):
            if shorter == entry:
                return
            container[last] = shorter
            yield replace(self, values={**self.values, name: deepcopy(holder[0])})


def _paths(value: Any) -> list[tuple[int, ...]]:
    if not isinstance(value, list):
        return [()]
    return [(index, *path) for index, entry in enumerate(value) for path in _paths(entry)]


def _rounder(value: float) -> Iterator[float]:
    yield 0.0
    leading = math.floor(math.log10(abs(value)))
    for exponent in (leading + 1, leading, leading - 1):
        below = math.floor(Decimal(repr(value)).scaleb(-exponent))
        yield from (float(f"{digits}e{exponent}") for digits in (below, below + 1) if digits)


def instances(program: Program) -> st.SearchStrategy[Instance]:
    named = named_axes(program)

    @st.composite
    def instance(draw: st.DrawFn) -> Instance:
        def choose(most: int) -> int:
            return draw(st.integers(0, most))

        values: dict[str, Any] = {}
        axes = named
        for name, definition in program.draws.items():
            earlier = FloatRun(program, values, axes)
            source = definition.body.op
            scopes = (
                [{}]
                if not definition.parameters
                else [{definition.parameters[0]: i} for i in range(1, earlier.n + 1)]
            )
            seed = [choose(_GRID), choose(_GRID)] if source in ("gaussian", "ball") else None
            drawn: list[Any] = []
            for scope in scopes:
                limits = [earlier.scalar(limit, scope) for limit in definition.body.args]
                assume(all(map(math.isfinite, limits)))
                if seed is None:
                    drawn.append(_number(name, source, limits[0], limits[1], choose))
                    continue
                # Each vector has its own stream, so it survives the shrinking of other draws.
                generator = np.random.default_rng([*seed, len(values), len(drawn)])
                drawn.append(_vector(name, source, limits[0], axes, generator))
                axes = max(axes, len(drawn[-1]))
            values[name] = drawn if definition.parameters else drawn[0]
        if not program.stochastic:
            return Instance(values, axes)
        sizes = FloatRun(program, values, axes)
        if sizes.n**sizes.steps <= RUNS:
            picks = product(range(1, sizes.n + 1), repeat=sizes.steps)
            return Instance(values, axes, [list(run) for run in picks])
        generator = np.random.default_rng([choose(_GRID), choose(_GRID)])
        sampled = generator.integers(1, sizes.n + 1, (sizes.steps, RUNS)).T
        return Instance(values, axes, sampled.tolist())

    return instance()


def _number(name: str, source: str, low: float, high: float, choose: Any) -> float:
    """A number in the range. Both ends come up often, and shrinking moves it towards `low`."""
    if source == "log_uniform" and low <= 0:
        raise InputError(f"log_uniform needs a positive lower end, but {name} starts at {low:g}")
    if source == "integer":
        low, high = math.ceil(low), math.floor(high)
    assume(low <= high)
    if source == "integer" and high - low <= _GRID:
        return float(low + choose(int(high - low)))
    share = min(1, max(0, (choose(_GRID) - 6) / (_GRID - 18)))
    if source == "log_uniform":
        value = low ** (1 - share) * high**share
    else:
        value = low * (1 - share) + high * share
    # The shortest decimal nearby in the range; an irrational end is approached from within.
    inwards = (high - low) * 1e-7 * (1 if share < 0.5 else -1)
    for digits, nudge in product(range(3, 16), (0, inwards)):
        rounded = float(f"{value + nudge:.{digits}g}")
        if source == "integer":
            rounded = float(round(rounded))
        if low <= rounded <= high:
            return rounded
    return low


def _vector(
    name: str, source: str, dim: float, axes: int, generator: np.random.Generator
) -> list[float]:
    if dim < 1 or (source == "ball" and dim > MAX_BALL_DIMENSION):
        raise InputError(
            f"{name} has dimension {dim:g}; it must be at least 1, and for ball at most "
            f"{MAX_BALL_DIMENSION}"
        )
    if source == "gaussian":
        # Rotate the axes that nothing has used yet, so that the vector needs only one of them.
        entries = list(generator.standard_normal(int(min(dim, axes))))
        if dim >= axes + 1:
            entries.append(math.sqrt(generator.chisquare(math.floor(dim) - float(axes))))
        return [round(float(entry), 2) + 0.0 for entry in entries]
    direction = generator.standard_normal(int(dim))
    place = generator.integers(4)
    if place == 0:
        direction[np.abs(direction) < np.abs(direction).max()] = 0  # the tip of an axis
    radius = generator.random() ** (1 / dim) if place > 1 else 1
    point = radius * direction / np.linalg.norm(direction)
    return [math.trunc(entry * 1000) / 1000 for entry in point]  # towards zero, so it stays inside
