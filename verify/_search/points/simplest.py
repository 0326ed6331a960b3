"""Simple values that satisfy a claim's hypotheses."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from theory._formula import Node, number, substitute, variables
from verify._algebra import balls
from verify._search.points.solving import roots

Point = dict[str, Fraction]

_SIMPLE = [Fraction(x) for x in ("1", "2", "1/2", "3", "10", "1/10", "100", "1/100", "0", "-1")]


def boundary(condition: Node, unknown: str, point: Mapping[str, Fraction]) -> Fraction | None:
    """Where a comparison changes truth, if that is one rational value of `unknown`."""
    if len(condition.args) != 2 or condition.args[0].is_condition:
        return None
    gap = substitute(Node("-", condition.args), {k: number(v) for k, v in point.items()})
    if variables(gap) != (unknown,):
        return None
    values = map(balls.exact_value, roots(gap, number(0), unknown))
    is_tie = Node("==", (gap, number(0)))
    edges = {v for v in values if v is not None and balls.holds(is_tie, {unknown: v}) is not False}
    return edges.pop() if len(edges) == 1 else None


def simple_points(
    names: Sequence[str],
    given: Sequence[Node],
    integer: Collection[str] = (),
    fixed: Mapping[str, Fraction] | None = None,
) -> Iterator[Point]:
    """Points that satisfy `given`, the simplest first; the edges of each range come early."""
    choices: dict[tuple[Fraction, ...], list[Fraction]] = {}

    def values(point: Point, name: str) -> list[Fraction]:
        key = tuple(point.values())
        if key not in choices:
            known = {*point, name}
            ready = [g for g in given if name in variables(g) and known.issuperset(variables(g))]
            edges = sorted({e for g in ready if (e := boundary(g, name, point)) is not None})
            middles = [(a + b) / 2 for a, b in pairwise(edges)]
            near = [e + s * (abs(e) or Fraction(1)) / 64 for e in edges for s in (1, -1)]
            steps = [e // 1 + Fraction(k) for e in edges for k in (1, -1, 2)]
            tried = [*reversed(list(filter(None, edges))), *middles, *_SIMPLE, *steps, *near]
            choices[key] = [
                value
                for value in dict.fromkeys(tried)
                if (name not in integer or value.denominator == 1)
                and all(balls.holds(g, {**point, name: value}) for g in ready)
            ]
        return choices[key]

    def extend(point: Point, left: Sequence[str], rank: int) -> Iterator[Point]:
        if not left:
            yield from [point] * (rank == 0)
            return
        for spent, value in enumerate(values(point, left[0])[: rank + 1]):
            yield from extend({**point, left[0]: value}, left[1:], rank - spent)

    start = dict(fixed or {})
    if all(balls.holds(g, start) for g in given if set(variables(g)) <= set(start)):
        for rank in range(12):
            yield from extend(start, [n for n in dict.fromkeys(names) if n not in start], rank)
