"""Points that satisfy a context's facts. They steer the search, and never prove anything."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from flint import arb, ctx

from verify._algebra import Rejected
from verify._algebra.enclosures import evaluate
from verify._algebra.factors import factor
from verify._algebra.signs import NEGATIVE, NONZERO, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import Term
from verify._search.points.facts import numeric_range
from verify._search.points.line import plain_grid
from verify._search.points.scatter import Scatter
from verify._search.points.trees import relation_of

PRECISION = 256
COUNT = 32

Point = dict[Any, arb]  # the variables, and whatever has been worked out from them


def value_at(term: Term, point: Point) -> arb:
    key = (term.text,)  # an atom is its own text, so a bare text would be taken for one
    if (value := point.get(key)) is None:
        outer, ctx.prec = ctx.prec, PRECISION  # several times quicker than `ctx.workprec`
        try:
            value = point[key] = evaluate(term, point)
        finally:
            ctx.prec = outer
    return value


def sign_at(term: Term, point: Point) -> int:
    """The sign if it is certain, otherwise 0."""
    value = value_at(term, point)
    if value > 0 or value < 0:
        return POSITIVE if value > 0 else NEGATIVE
    if not value.is_finite():
        return 0
    if value.is_zero() or not factor(term)[0]:
        return NULL
    return NULL * any(value_at(base, point).is_zero() for base, e in factor(term)[1] if e > 0)


def strict_signs(term: Term, points: Iterable[Point]) -> int:
    """Which of positive and negative the term is at these points."""
    signs = 0
    for point in points:
        value = value_at(term, point)
        signs |= POSITIVE if value > 0 else NEGATIVE if value < 0 else 0
        if signs == POSITIVE | NEGATIVE:
            break
    return signs


def all_variables(context: Context) -> frozenset[str]:
    return frozenset().union(*(fact.term.variables for fact in context.facts))


def connected(context: Context, names: Iterable[str]) -> tuple[tuple[Fact, ...], frozenset[str]]:
    """The facts that bear on these variables, even indirectly, and all their variables."""
    reached = frozenset(names)
    while True:
        facts = tuple(f for f in context.facts if not reached.isdisjoint(f.term.variables))
        wider = reached.union(*(fact.term.variables for fact in facts))
        if wider == reached:
            return facts, reached
        reached = wider


class Region(NamedTuple):
    facts: tuple[Fact, ...]
    names: frozenset[str]
    integers: tuple[str, ...]


def _region(context: Context, names: Iterable[str]) -> Region:
    return Region(*connected(context, frozenset(names) or all_variables(context)), context.integers)


def _satisfies(point: Point, facts: Sequence[Fact]) -> bool:
    return all(sign_at(term, point) & signs for term, signs in facts)


class Samples:
    """Draws points once for each set of facts, the same ones on every run."""

    def __init__(self) -> None:
        self._points: dict[Region, list[Point]] = {}
        self._scatters: dict[Region, Scatter] = {}

    def points(self, context: Context, names: Iterable[str]) -> list[Point]:
        """Empty if none were found. With one variable in all, they are in increasing order."""
        region = _region(context, names)
        if region not in self._points:
            self._points[region] = self._draw(region)
        return self._points[region]

    def signs(self, context: Context, term: Term, *, hunt: int = 0) -> int:
        """The signs that the term is seen to take, after a search for those in `hunt` too."""
        seen = 0
        points = self.points(context, term.variables)
        for point in points if term.variables else points[:1]:
            seen |= sign_at(term, point)
        if not (hunt & NONZERO & ~seen and points and term.variables):
            return seen
        region = _region(context, term.variables)
        if any(len(fact.term.variables) > 1 for fact in region.facts):
            for sign in (s for s in (NEGATIVE, POSITIVE) if s & hunt & ~seen):
                found = self._scatter(region).hunt(relation_of(Fact(term, sign)))
                if found and sign_at(term, found) == sign:
                    points.append(found)
                    seen |= sign
        return seen

    def _scatter(self, region: Region) -> Scatter:
        if region not in self._scatters:
            conditions = [relation_of(fact) for fact in region.facts]
            self._scatters[region] = Scatter(conditions, sorted(region.names), region.integers)
        return self._scatters[region]

    def _draw(self, region: Region) -> list[Point]:
        if not region.names:
            return [{}]
        if len(region.names) == 1:
            [name] = region.names
            return _along_line(region) or sorted(
                self._scatter(region).points(COUNT), key=lambda point: point[name].mid()
            )
        inherited = self._inherited(region)
        if len(inherited) >= COUNT:
            return inherited
        return inherited + self._scatter(region).points(COUNT + len(region.names) - len(inherited))

    def _inherited(self, region: Region) -> list[Point]:
        """Points drawn for an earlier stage of the same context that still serve."""
        facts = region.facts
        for count in reversed(range(max(0, len(facts) - 8), len(facts))):
            if points := self._points.get(region._replace(facts=facts[:count])):
                return [point for point in points if _satisfies(point, facts[count:])]
        return []


def _along_line(region: Region) -> list[Point]:
    [name] = region.names
    values = plain_grid(*numeric_range(region.facts, name))
    if name in region.integers:
        values = [float(round(value)) for value in values]
    points: list[Point] = [{name: arb(value)} for value in sorted(set(values))]
    return [point for point in points if _satisfies(point, region.facts)]


class Hopeful(Context):
    """A context that takes the samples' word for the signs that it cannot see."""

    def __init__(self, context: Context, samples: Samples) -> None:
        vars(self).update(vars(context))
        self.strict, self.samples = context, samples

    def decide(self, term: Term, *cases: int) -> int:
        with suppress(Rejected):
            return super().decide(term, *cases)
        seen = self.samples.signs(self.strict, term)
        likely = [case for case in cases if seen and not seen & ~case]
        return likely[0] if likely else super().decide(term, *cases)
