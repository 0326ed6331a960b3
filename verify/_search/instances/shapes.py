"""The shapes that an instance may have, as points of a grid."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice

from theory._formula import Node, links, name, number, walk
from theory._formula.declarations import Declarations
from theory._formula.tree import INTEGER, OUTCOME, VECTOR
from verify._algebra.balls import holds
from verify._logic.instances import Writer
from verify._search.instances.families import Family, GradientOf, options_for, resolved
from verify._search.instances.hints import Hint

STYLES = 4  # of choosing a value that depends on the indices around it

# The value of each integer; the dimension, outcomes and style; and each function's option.
Setting = tuple[int, ...]

_SMALL = (1, 0, 2, 3, -1, 4, 5, 6, -2, 7, 8, -3)
_LARGE = (*range(9, 301), *(k * 10**e for e in range(3, 7) for k in (1, 2, 5)), -10, -100, -1000)
_VALUES = 40  # of each integer, unless it is the claim's only name
_MOST_DIMENSIONS = _MOST_OUTCOMES = 32


@dataclass(frozen=True)
class Shape:
    """All that is settled before any entry is."""

    integers: Mapping[str, int]
    families: Mapping[str, Family]
    dimension: int = 1
    outcomes: int = 1
    style: int = 0


class Shapes:
    """Each axis lists its values, simplest first. The first `sizes` axes can grow."""

    def __init__(self, scope: Declarations, conditions: Sequence[Node], hint: Hint) -> None:
        self.integers = [key for key, entry in scope.items() if entry[:2] == ((), INTEGER)]
        others = {key: entry for key, entry in scope.items() if key not in self.integers}
        self._options = options_for(others, conditions) | {k: [f] for k, f in hint.formulas.items()}
        self._on_integers = [
            link
            for condition in conditions
            for link in links(condition)
            if link.free.issubset(self.integers)
            and not any(part.index for part in walk(link))
            and link is not conditions[-1]
        ]
        parts = [part for condition in conditions for part in walk(condition)]
        numbers = {int(p.value) for p in parts if isinstance(p.value, Fraction) and p.value > 8}
        sorts, most = {part.sort for part in parts}, _VALUES if len(scope) > 1 else None
        has_choices = any(_is_open_ended(part) and part.op != "all" for part in parts) or any(
            map(_is_open_ended, walk(conditions[-1]))
        )
        dimensions = max(_MOST_DIMENSIONS if VECTOR in sorts else 1, hint.dimension)
        outcomes = hint.outcomes or (_MOST_OUTCOMES if OUTCOME in sorts else 1)
        self.axes: list[Sequence[int]] = [
            *(self._values_of(key, sorted(numbers), most) for key in self.integers),
            range(hint.dimension, dimensions + 1),
            range(hint.outcomes or 1, outcomes + 1),
            range(STYLES if has_choices else 1),
            *(range(len(options)) for options in self._options.values()),
        ]
        self.sizes = len(self.integers) + 2
        self._is_scalar = not any(part.index or part.op == "apply" for part in parts)
        self.is_fixed = not scope and not any(map(_is_open_ended, parts))

    def _values_of(self, key: str, numbers: Sequence[int], most: int | None) -> list[int]:
        """Small values, and those next to a number in the claim, that its own conditions allow."""
        own = [link for link in self._on_integers if link.free == {key}]
        beside = [k + step for k in numbers for step in (0, 1, -1)]
        values = dict.fromkeys(chain(_SMALL, beside, _LARGE))
        allowed = islice((k for k in values if _allows(own, {key: k})), most)
        return sorted(allowed, key=lambda k: (k not in _SMALL, k not in _SMALL and abs(k)))

    def at(self, setting: Setting) -> Shape | None:
        """None if no instance can have this shape."""
        integers = dict(zip(self.integers, setting, strict=False))
        dimension, outcomes, style, *ranks = setting[len(integers) :]
        pairs = zip(self._options.items(), ranks, strict=True)
        families = resolved({key: options[rank] for (key, options), rank in pairs})
        if families is None or max(dimension, outcomes) > 4 * _MOST_OUTCOMES:
            return None
        if not _allows(self._on_integers, integers):
            return None
        return Shape(integers, families, dimension, outcomes, style)

    def with_unknown_integers(self) -> Shape | None:
        """Where no integer is a size or an index, each may be one more unknown."""
        if not self._is_scalar or not self.integers:
            return None
        whole = {key: Family(name("$a", INTEGER), (), key) for key in self.integers}
        families = resolved({key: options[0] for key, options in self._options.items()})
        return Shape({}, whole | (families or {}))

    def in_order(self) -> Iterator[Setting]:
        """By the sum of the ranks on all axes. Some ranks count double, to try formulas sooner."""
        has_formulas = any(len(options) > 1 for options in self._options.values())
        steps = [1 + has_formulas] * self.sizes + [1]
        steps += [1 + isinstance(first, GradientOf) for first, *_ in self._options.values()]
        most = [step * (len(axis) - 1) for step, axis in zip(steps, self.axes, strict=True)]

        def with_cost(cost: int, count: int) -> Iterator[Setting]:
            if not count:
                yield ()
                return
            place = count - 1
            for own in range(0, min(cost, most[place]) + 1, steps[place]):
                if cost - own <= sum(most[:place]):
                    value = self.axes[place][own // steps[place]]
                    yield from ((*rest, value) for rest in with_cost(cost - own, place))

        for cost in range(sum(most) + 1):
            yield from with_cost(cost, len(steps))

    def near(self, base: Setting | None, chance: random.Random) -> Setting:
        """The same setting, one with a few values changed, or any setting, small ones likelier."""
        changes = chance.choice([0, 0.3, 0.3, 1])
        return tuple(
            base[k]
            if base and chance.random() >= changes
            else axis[early(chance, len(axis), 2 if k < self.sizes else 5)]
            for k, axis in enumerate(self.axes)
        )

    def ways_to_grow(self) -> list[tuple[int, ...]]:
        """Sets of axes: all integers or one of them, with or without the dimension or outcomes."""
        integers = list(range(len(self.integers)))
        spaces = [k for k in range(len(integers), self.sizes) if len(self.axes[k]) > 1]
        groups = [integers, *([k] for k in integers), *([*integers, k] for k in spaces)]
        return [way for way in dict.fromkeys(map(tuple, (*groups, *([k] for k in spaces)))) if way]


def early(chance: random.Random, length: int, mean: float) -> int:
    """A place in a list, most often near its start."""
    return int(chance.expovariate(1 / mean)) % length


def _is_open_ended(node: Node) -> bool:
    return bool(node.index) and len(node.args) == 2 and node.args[0].sort != OUTCOME


def _allows(conditions: Sequence[Node], values: Mapping[str, int]) -> bool:
    writer, numbers = Writer(1, ()), {key: number(k) for key, k in values.items()}
    return all(holds(writer.condition(c, numbers), {}) for c in conditions)
