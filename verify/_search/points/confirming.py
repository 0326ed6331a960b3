"""Confirm a candidate as the kernel will: by evaluation or, failing that, by a proof."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from theory._errors import InputError
from theory._formula import Node, at_values, domain_conditions, name, parse_tree, variables
from verify._algebra import Rejected
from verify._algebra.balls import holds
from verify._kernel.goals import Goal
from verify._kernel.points import Zero, evaluated_at, proved_at
from verify._kernel.proofs import Rule, goal_of
from verify._search.points.trees import ZERO

# Each value is a formula, which may mention the variables that are zeros; or it is a zero.
ExactPoint = dict[str, str | Zero]
Prover = Callable[[Goal, float], tuple[Rule, ...] | None]


class Located(NamedTuple):
    """Where evaluation cannot show that the conditions hold at the point, the `steps` prove it."""

    point: ExactPoint
    steps: tuple[Rule, ...] = ()

    def as_text(self) -> dict[str, str]:
        """For a point without zeros."""
        return {key: str(value) for key, value in self.point.items()}


def evaluation(
    point: ExactPoint, conditions: Sequence[Node], integer: Collection[str]
) -> bool | None:
    """Whether the conditions hold at the point. None if only a proof could show that they do."""
    if any(isinstance(value, Zero) for value in point.values()):
        return None
    try:
        values = evaluated_at(point, point.keys(), integer)
    except (InputError, Rejected):
        return False
    doubtful = []
    for condition in conditions:
        if (truth := holds(condition, values)) is False:
            return False
        doubtful += [condition] * (truth is None)
    if any(holds(c, values) is False for d in doubtful for c in domain_conditions(d)):
        return False
    return None if doubtful else True


def proved_point(
    point: ExactPoint,
    conditions: Sequence[Node],
    integer: Collection[str],
    prover: Prover,
    deadline: float,
) -> Located | None:
    with suppress(InputError, Rejected):
        if steps := prover(_goal_at(point, conditions), deadline):
            proved_at(point, conditions, integer, steps)
            return Located(point, steps)
    return None


def _goal_at(point: Mapping[str, str | Zero], conditions: Sequence[Node]) -> Goal:
    """The goal that the kernel's `proved_at` sets."""
    texts = ((key, point[key]) for key in variables(*conditions))
    values = {key: parse_tree(text) for key, text in texts if isinstance(text, str)}
    given = []
    for key, zero in point.items():
        if isinstance(zero, Zero):
            formula, low, high = map(parse_tree, (zero.of, zero.low, zero.high))
            given += [Node("<", (low, name(key))), Node("<", (name(key), high))]
            given.append(Node("==", (formula, ZERO)))
    defined = [Node("==", (value, value)) for value in values.values()]
    return goal_of(given, Node("and", (*defined, *(at_values(c, values) for c in conditions))), ())
