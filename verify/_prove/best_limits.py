"""The values that hypotheses on a constant alone allow it. They may have gaps."""

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from theory._formula import Node, name, number, parse_tree, rational_value
from verify._algebra.balls import enclose, holds
from verify._search.points import PointSearch
from verify._search.points.numbers import closed_forms, fraction_of

_HALVINGS = 160
_MOST_GAPS = 8
_EDGE_DIGITS = 7


class Limits:
    """`deadline` says when a search that starts now must end."""

    def __init__(
        self, constant: str, conditions: list[Node], is_integer: bool, deadline: Callable[[], float]
    ) -> None:
        self.constant, self.conditions = constant, conditions
        self.is_integer, self._deadline = is_integer, deadline

    def allow(self, value: Fraction | Node) -> bool:
        exact = rational_value(value) if isinstance(value, Node) else value
        if self.is_integer and (exact is None or exact.denominator != 1):
            return False
        return all(holds(condition, {self.constant: value}) for condition in self.conditions)

    def solve(self, conditions: list[Node]) -> Fraction | None:
        """A value of the constant that meets these conditions, or nearly if that is irrational."""
        integer = [self.constant] * self.is_integer
        search = PointSearch(conditions, integer=integer, names=[self.constant])
        point = search.run(self._deadline(), rounds=3)
        return None if point is None else approximate(parse_tree(point[self.constant]))

    def nearest(self, target: Fraction, *, start: Fraction) -> list[Node]:
        """Allowed values that come nearest to the target from an allowed start, the best first."""
        way, constant = (1 if target > start else -1), name(self.constant)
        for _ in range(_MOST_GAPS):
            edge, past = self._edge(start, target)
            low, high = map(number, sorted((past, target)))
            between = [Node("<", (low, constant)), Node("<", (constant, high))]
            further = self.solve([*self.conditions, *between])
            if further is None or not self.allow(further):
                break
            start = further
        exact = [number(0)] if abs(edge) <= abs(past - edge) * 2 else []
        exact += [node for _, node in closed_forms(float(edge))[:1]] if edge else []
        short = edge if self.is_integer else rounded(edge, _EDGE_DIGITS, -way)
        values = [*exact, number(short if self.allow(short) else edge)]
        return [v for v in values if self.allow(v) and (target - approximate(v)) * way >= 0]

    def _edge(self, inside: Fraction, outside: Fraction) -> tuple[Fraction, Fraction]:
        """An allowed value next to one that is not, by bisection."""
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            middle = Fraction(round(middle)) if self.is_integer else middle
            inside, outside = (middle, outside) if self.allow(middle) else (inside, middle)
        return inside, outside


def approximate(constant: Node) -> Fraction:
    exact = rational_value(constant)
    return rounded(fraction_of(enclose(constant, {}, 128)), 30, 1) if exact is None else exact


def rounded(value: Fraction, digits: int, way: int) -> Fraction:
    rounding = Context(prec=digits, rounding=ROUND_CEILING if way > 0 else ROUND_FLOOR)
    return Fraction(rounding.divide(value.numerator, value.denominator))
