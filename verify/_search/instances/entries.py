"""Find exact values for the unknowns of a system: draw, climb, then round one at a time."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice, product

import numpy as np

from theory._formula import Node, number, substitute
from verify._search.instances.floats import Floats, Outlook
from verify._search.instances.tidying import tidy
from verify._search.optimiser import Array, Box, Climb, climb, standing
from verify._search.points.numbers import closed_forms, complexity, convergents
from verify._search.points.trees import size

_DRAWS = 160
_STARTS = 8
_SIMPLE = np.array([0, 0, 1, 1, 1, 1, -1, -1, 2, 2, -2, 0.5, 0.5, -0.5, 3, 4, 0.25, 10, 0.1])
_PLAINEST = tuple(map(Fraction, ["0", "1", "-1", "2", "1/2", "-2", "3", "3/5", "4/5"]))
_GRIDS = (1, 2, 4, 10, 20, 100, 1000)
_TAME = 0.05  # the distance from a strict bound
_MANY = 16  # unknowns; more are first rounded all at once
_LARGEST_FORMULA = 4000


@dataclass
class Entries:
    floats: Floats
    deadline: float
    gap: float = -math.inf  # the best margin of the goal at a point that all but meets the rest

    def __post_init__(self) -> None:
        self.system = system = self.floats.system
        sides = [[side[key] for key in system.free] for side in (system.low, system.high)]
        ends = [np.array([end for end, _ in side], dtype=float) for side in sides]
        self.box = Box(*ends, *(np.array([s for _, s in side], dtype=bool) for side in sides))
        self.whole = np.array([system.unknowns[key] for key in system.free], dtype=bool)

    def solutions(self, seed: int, *, is_tame: bool) -> Iterator[dict[str, Node]]:
        """Values that meet the system as far as floats can tell.

        Near a strict bound many terms vanish, and every condition all but holds. A tame search
        keeps away from there.
        """
        points, outlook = self._starts(np.random.default_rng(seed))
        box = self.box.narrowed(_TAME) if is_tame else self.box
        for _ in range(3):
            found = climb(partial(self.floats.margins, outlook), points, box, self.deadline)
            bare = Outlook(outlook.goals, np.zeros(len(points)), outlook.branches)
            gaps = self.floats.margins(bare, found.points[:, None])[:, 0, 0]
            near, gaps = found.shortfalls < 0.02, np.minimum(gaps, 0) - 10 * found.shortfalls
            self.gap = max(self.gap, gaps.max(where=near, initial=-math.inf))
            if not found.met.any() or self.system.is_hopeless:
                return
            best = np.flatnonzero(found.met)[:1]
            rounded = self._rounded(found.points[best][0], outlook.of(best))
            point, exact = rounded or (found.points[best][0], None)
            if not self.floats.learns_from(outlook.of(best), point):
                if exact is not None and (values := self._with_definitions(exact)) is not None:
                    yield values
                found.points[best] = found.points[best - 1]
            points = found.points

    def _starts(self, chance: np.random.Generator) -> tuple[Array, Outlook]:
        """The most promising of many draws, and a few others. Simple ones that succeed lead."""
        count = len(self.system.free)
        draws = _DRAWS if count else len(self.system.goals)
        kind, shape = np.arange(draws)[:, None] % 8, (draws, count)
        simple = chance.choice(_SIMPLE, shape)
        few = np.take_along_axis(simple, chance.integers(0, min(count, 2) or 1, shape), axis=1)
        typical = chance.normal(size=shape)
        wide = typical * np.exp(2 * chance.normal(size=shape))
        kinds = [simple, simple, few, np.abs(few), np.abs(simple), typical, np.abs(typical), wide]
        points = np.choose(kind, kinds)
        points[:1], points[1:2] = 1, 0
        points = self._inside(np.where(self.whole, np.round(points), points), chance)
        goals = chance.permutation(draws) % len(self.system.goals)
        outlook = Outlook(goals, chance.choice([1, 0.01], draws))
        drawn = standing(points, self.floats.margins(outlook, points[:, None])[:, 0])
        merit = 3 * drawn.shortfalls - np.minimum(drawn.gaps, 0) + 0.1 * (np.abs(drawn.gaps) < 1e-5)
        digits = np.abs(np.log2(np.abs(points) + (points == 0))) + 9 * (points * 20 % 1 != 0)
        order = np.argsort(np.where(drawn.met, digits.sum(axis=1) - 1e6, merit), kind="stable")
        wanted = _STARTS if count < 40 else _STARTS // 2
        others = order[: 3 * draws // 4][np.isin(order[: 3 * draws // 4] % 8, (5, 6))]
        chosen = np.concatenate([order[: wanted // 2], chance.permutation(others)[: wanted // 2]])
        return points[chosen], self.floats.outlook_at(outlook.of(chosen), points[chosen])

    def _inside(self, points: Array, chance: np.random.Generator) -> Array:
        low, high = self.box[:2]
        share = chance.choice([0.5, 0.5, 0.25, 0.75, 0.1, 0.9], points.shape)
        beyond = np.abs(points) + (points == 0)
        one_sided = np.where(np.isfinite(low), low + beyond, high - beyond)
        moved = np.where(np.isfinite(high - low), low + share * (high - low), one_sided)
        clipped = np.clip(points, low, high)
        return np.where(
            self._allows(points),
            points,
            np.where(self._allows(clipped) & (share == 0.5), clipped, moved),
        )

    def _allows(self, values: Array, place: int | slice = slice(None)) -> Array:
        low, high, strict_low, strict_high = (side[place] for side in self.box)
        above = np.where(strict_low, values > low, values >= low)
        return above & np.where(strict_high, values < high, values <= high)

    def _rounded(self, point: Array, outlook: Outlook) -> tuple[Array, dict[str, Node]] | None:
        """Give each unknown the simplest value from which the later ones can still succeed."""
        free = self.system.free
        if len(free) > _MANY and (on_grid := self._on_a_grid(point, outlook)):
            return on_grid
        order, exact = np.argsort(~self.whole, kind="stable"), {}
        for done, place in enumerate(order, 1):
            options = self._options(float(point[place]), place)
            if not options:
                return None
            chosen = 0
            if options[0][0] != point[place]:
                starts = np.repeat(point[None], len(options), axis=0)
                starts[:, place] = [value for value, _ in options]
                found = self._repaired(starts, outlook, order[done:])
                if not found.met.any():
                    return None
                point = found.points[chosen := int(found.met.argmax())]
            exact[free[place]] = options[chosen][1]
        return point, exact

    def _repaired(self, starts: Array, outlook: Outlook, moving: Array) -> Climb:
        margins = partial(self.floats.margins, outlook.of(np.zeros(len(starts), dtype=int)))
        return climb(
            margins, starts, self.box, self.deadline, steps=12, moving=moving, in_order=True
        )

    def _on_a_grid(self, point: Array, outlook: Outlook) -> tuple[Array, dict[str, Node]] | None:
        for grid, signed in product(_GRIDS, (np.abs(point), point)):
            values = [
                Fraction(x).limit_denominator(1 if is_whole else grid)
                for x, is_whole in zip(signed, self.whole, strict=True)
            ]
            rounded = np.array([values], dtype=float)
            if (
                self._allows(rounded).all()
                and self._repaired(rounded, outlook, np.arange(0)).met[0]
            ):
                return rounded[0], dict(zip(self.system.free, map(number, values), strict=True))
        return None

    def _options(self, value: float, place: int) -> list[tuple[float, Node]]:
        """Exact numbers to try in place of this one, simplest first."""
        if not abs(value) < 1e15:
            return []
        here = Fraction(value)
        unit = Fraction(10) ** math.floor(math.log10(abs(value) or 1))
        near = [way(here / u) * u for u in (10 * unit, unit, 1) for way in (math.floor, math.ceil)]
        near += [c for c in islice(convergents(here), 9) if c.denominator < 1e9]
        near += [*_PLAINEST, round(here * 10**6 / unit) * unit / 10**6]
        near += [round(here) + k for k in (-2, -1, 1, 2) if self.whole[place]]
        allowed = {Fraction(x) for x in near if x % 1 == 0 or not self.whole[place]}
        ranked = sorted(allowed, key=lambda x: (x != 0, complexity(x), abs(x - here), x))
        options = [(float(x), number(x)) for x in ranked if self._allows(np.array(float(x)), place)]
        for position, (known, _) in enumerate(options):
            if abs(known - value) <= 1e-10 * abs(value) + 1e-13:
                return options[: position + 1]
        if self.whole[place] or time.monotonic() > self.deadline:
            return options
        is_forced = any(c.op == "==" for c in self.system.constraints)
        forms = closed_forms(value, tolerance=1e-10)[:1] if is_forced and value else []
        return options + [(value, form) for _, form in forms]

    def _with_definitions(self, exact: dict[str, Node]) -> dict[str, Node] | None:
        for key in self.system.defined_in_order():
            exact[key] = tidy(substitute(self.system.definitions[key], exact))
            if size(exact[key]) > _LARGEST_FORMULA:
                return None
        return exact
