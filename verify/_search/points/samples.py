"""Points that satisfy a context's facts. They steer the search, and never prove anything."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from flint import arb, ctx

from verify._algebra import Rejected
from verify._algebra.enclosures import evaluate
from verify._algebra.factors import factor
from verify._algebra.reading import substitute
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import Term
from verify._search.points.facts import eliminable, equations
from verify._search.points.walking import Walk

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


def _satisfies(point: Point, facts: Sequence[Fact]) -> bool:
    return all(sign_at(term, point) & signs for term, signs in facts)


def _confirmed(candidates: Iterable[dict[str, float]], facts: Sequence[Fact]) -> list[Point]:
    points = ({name: arb(value) for name, value in values.items()} for values in candidates)
    return [point for point in points if _satisfies(point, facts)]


class Samples:
    """Draws points once for each set of facts, the same ones on every run."""

    def __init__(self) -> None:
        self._points: dict[object, list[Point]] = {}

    def points(self, context: Context, names: Iterable[str]) -> list[Point]:
        """Empty if none were found. With one variable in all, they are in increasing order."""
        facts, reached = connected(context, frozenset(names) or all_variables(context))
        key = (facts, reached, context.integers)
        if key not in self._points:
            self._points[key] = self._draw(context, facts, sorted(reached))
        return self._points[key]

    def signs(self, context: Context, term: Term, *, hunt: int = 0) -> int:
        """The signs that the term is seen to take, after a search for those in `hunt` too."""
        seen = 0
        points = self.points(context, term.variables)
        for point in points if term.variables else points[:1]:
            seen |= sign_at(term, point)
        facts, names = connected(context, term.variables)
        entangled = hunt and any(len(fact.term.variables) > 1 for fact in facts)
        if entangled and points and not any(equations(context)):
            for sign in (s for s in (NEGATIVE, POSITIVE) if s & hunt & ~seen):
                walk = Walk((*facts, Fact(term, sign)), sorted(names), context.integers)
                starts = [{n: float(p[n]) for n in names} for p in points[:: len(points) // 2 + 1]]
                found = _confirmed(filter(None, map(walk.repaired, starts)), walk.facts)
                points += found
                seen |= sign if found else 0
        return seen

    def _draw(self, context: Context, facts: Sequence[Fact], names: list[str]) -> list[Point]:
        if not names:
            return [{}]
        if any(term.variables <= set(names) for term in equations(context)):
            return self._on_equation(Context(facts, context.integers), names)
        walk = Walk(facts, names, context.integers)
        if len(names) == 1 and (points := _confirmed(walk.along_line(), facts)):
            return points
        inherited = self._inherited(facts, frozenset(names), context.integers)
        if len(inherited) >= COUNT:
            return inherited
        starts = [{name: float(point[name]) for name in names} for point in inherited]
        return inherited + _confirmed(
            walk.wander(COUNT + len(names) - len(inherited), starts), facts
        )

    def _inherited(
        self, facts: Sequence[Fact], names: frozenset[str], integers: tuple[str, ...]
    ) -> list[Point]:
        """Points drawn for an earlier stage of the same context that still serve."""
        for count in reversed(range(max(0, len(facts) - 8), len(facts))):
            if points := self._points.get((tuple(facts[:count]), names, integers)):
                return [point for point in points if _satisfies(point, facts[count:])]
        return []

    def _on_equation(self, context: Context, names: list[str]) -> list[Point]:
        for name, value in eliminable(context):
            with suppress(Rejected):
                rest = context.without(name)
                for term, signs in context.facts:
                    if name in term.variables:
                        rest = rest.assume(Fact(substitute(rest, term, {name: value}), signs))
                points = [] if rest.absurd else self.points(rest, set(names) - {name})
                solved = [{**point, name: value_at(value, point)} for point in points]
                whole = name in context.integers
                return [p for p in solved if not whole or p[name].contains_integer()]
        return []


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
