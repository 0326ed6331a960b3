"""Points that satisfy a context's facts. They steer the search, and never prove anything."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from flint import arb, ctx

from verify._kernel import Rejected
from verify._kernel.real.context import NEGATIVE, NULL, POSITIVE, Context, Fact
from verify._kernel.real.enclosures import evaluate
from verify._kernel.real.reading import substitute
from verify._kernel.real.terms import Term
from verify._search.prover.solving import eliminable, equations, stated_bounds

PRECISION = 256
COUNT = 32

Point = dict[Any, arb]  # the variables, and whatever has been worked out from them
Range = tuple[float, float]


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
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else NULL if value.is_zero() else 0


def all_variables(context: Context) -> frozenset[str]:
    return frozenset().union(*(fact.term.variables for fact in context.facts))


def connected(context: Context, names: Iterable[str]) -> tuple[tuple[Fact, ...], frozenset[str]]:
    """The facts that bear on these variables, directly or through others, and all their variables."""
    reached = frozenset(names)
    while True:
        facts = tuple(f for f in context.facts if not reached.isdisjoint(f.term.variables))
        wider = reached.union(*(fact.term.variables for fact in facts))
        if wider == reached:
            return facts, reached
        reached = wider


def numeric_range(context: Context, name: str) -> Range:
    bounds = [b for b in stated_bounds(context, name) if not b.value.variables]
    ends = [(float(value_at(bound.value, {})), bound.side) for bound in bounds]
    low = max((end for end, side in ends if side < 0), default=-math.inf)
    return low, min((end for end, side in ends if side > 0), default=math.inf)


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

    def signs(self, context: Context, term: Term, *, thorough: bool = False) -> int:
        """The signs that the term is seen to take. A `thorough` look also hunts for the others."""
        seen = 0
        points = self.points(context, term.variables)
        for point in points if term.variables else points[:1]:
            seen |= sign_at(term, point)
        for sign in (NEGATIVE, POSITIVE) if thorough and points and term.variables else ():
            if sign & context.signs(term) & ~seen and not any(equations(context)):
                facts, names = connected(context, term.variables)
                walk = _Walk(context, (*facts, Fact(term, sign)), sorted(names))
                seen |= sign if walk.start(attempts=1) else 0
        return seen

    def _draw(self, context: Context, facts: Sequence[Fact], names: list[str]) -> list[Point]:
        if not names:
            return [{}]
        if any(term.variables <= set(names) for term in equations(context)):
            return self._on_equation(Context(facts, context.integers), names)
        walk = _Walk(context, facts, names)
        return (walk.along_line() if len(names) == 1 else None) or walk.wander()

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


class _Walk:
    """A random walk among the points that satisfy some facts, often close to their boundary."""

    def __init__(self, context: Context, facts: Sequence[Fact], names: list[str]) -> None:
        self.facts, self.names, self.integers = facts, names, context.integers
        self.ranges = {name: numeric_range(context, name) for name in names}
        self.about = {name: [f for f in facts if name in f.term.variables] for name in names}
        self.random = random.Random(0)

    def along_line(self) -> list[Point]:
        [(name, (low, high))] = self.ranges.items()
        small = [1e-12, 1e-6, 1e-4, 1e-3, 0.004, 0.01, 0.02]
        if high - low < math.inf:
            shares = [0, *small, *(k / 27.3 for k in range(1, 27)), *(1 - s for s in small), 1]
            values = [low + (high - low) * share for share in shares]
        else:
            sizes = [0, *small, *(0.037 * 1.27**k for k in range(26)), 30, 100, 1e3, 1e5, 1e9, 1e20]
            start = min(max(low, 0), high)
            values = [start + size * side for size in sizes for side in (-1, 1)]
            for end, side in ((low, 1), (high, -1)):
                if math.isfinite(end):
                    values += [end + side * size * max(1, abs(end)) for size in sizes]
        points = (self._point({name: v}) for v in sorted({self._rounded(name, v) for v in values}))
        return [point for point in points if not self._broken(point, self.facts)]

    def wander(self) -> list[Point]:
        values = self.start(attempts=6)
        if values is None:
            return []
        points = []
        for _ in range(COUNT + 2 * len(self.names)):
            fresh = {name: self._value(name) for name in self.names}
            if not self._broken(self._point(fresh), self.facts):
                values = fresh
            else:
                for name in self.random.sample(self.names, min(len(self.names), 3)):
                    values = self._moved(values, name)
            points.append(self._point(values))
            if len(points) % 3 == 0 and (special := self._special(values)) != values:
                points.append(self._point(special))
        return points

    def _special(self, values: dict[str, float]) -> dict[str, float]:
        """Move some variables to an end of their range, to 0 or 1, or onto another variable."""
        count = self.random.choice((1, 2, len(self.names)))
        for name in self.random.sample(self.names, min(count, len(self.names))):
            ends = [end for end in self.ranges[name] if math.isfinite(end)]
            other = values[self.random.choice(self.names)]
            place = self.random.choice([*ends, *ends, *ends, *([] if ends else [0.0]), other])
            trial = {**values, name: self._rounded(name, place)}
            if not self._broken(self._point(trial), self.about[name]):
                values = trial
        return values

    def start(self, *, attempts: int) -> dict[str, float] | None:
        """Mend the first broken fact by moving one of its variables, until none is broken."""
        for _ in range(attempts):
            values = {name: self._value(name) for name in self.names}
            for _ in range(4 + 2 * len(self.facts)):
                if (fact := self._broken(self._point(values), self.facts)) is None:
                    return values
                if not fact.term.variables:
                    return None
                values = self._mended(values, fact)
        return None

    def _mended(self, values: dict[str, float], fact: Fact) -> dict[str, float]:
        """Of the moves of one variable that make the fact hold, one that breaks fewest others."""
        names = self.random.sample(sorted(fact.term.variables), len(fact.term.variables))
        best, fewest = {**values, names[0]: self._value(names[0])}, math.inf
        for name in names:
            for value in self._trials(values, name):
                point = self._point(trial := {**values, name: value})
                if not self._broken(point, [fact]):
                    broken = sum(bool(self._broken(point, [f])) for f in self.about[name])
                    if not broken:
                        return trial
                    if broken < fewest:
                        best, fewest = trial, broken
                    break
        return best

    def _trials(self, values: dict[str, float], name: str) -> Iterator[float]:
        """Values ever further from the present one, then some close to the other variables."""
        low, high = self.ranges[name]
        now, jitter = values[name], self.random.uniform(1.02, 1.3)
        factors = [jitter ** (3**k) for k in range(6)]
        trials = [now * f**side for f in factors for side in (1, -1)]
        trials += [end + (now - end) / f for end in (low, high) for f in factors[2:5]]
        trials += [self._value(name), self._value(name, 3), -now]
        trials += [other * jitter**side for other in values.values() for side in (1, -1)]
        return (self._rounded(name, t) for t in trials if low <= t <= high and abs(t) < 1e250)

    def _moved(self, values: dict[str, float], name: str) -> dict[str, float]:
        """Go towards a fresh value of one variable, as far as the facts allow."""
        good, bad = values[name], self._value(name, self.random.choice((1, 1, 3)))
        trial = bad
        for _ in range(self.random.choice((3, 6, 12))):
            if self._broken(self._point({**values, name: trial}), self.about[name]):
                bad = trial
            elif (good := trial) == bad:
                break
            middle = (
                math.copysign(math.sqrt(good * bad), good) if good * bad > 0 else (good + bad) / 2
            )
            trial = self._rounded(name, middle)
        return {**values, name: good}

    def _value(self, name: str, reach: int = 1) -> float:
        low, high = self.ranges[name]
        spread = self.random.choice((0.7, 0.7, 1.5, 1.5, 3, 7)) * reach
        size = math.exp(max(-200, min(200, self.random.gauss(0, spread))))
        if high - low < math.inf:
            value = low + (high - low) * size / (1 + size)
        elif math.isfinite(low) or math.isfinite(high):
            end, side = (low, 1) if math.isfinite(low) else (high, -1)
            value = end + side * size * max(1, abs(end))
        else:
            value = size * self.random.choice((-1, 1))
        return self._rounded(name, value)

    def _rounded(self, name: str, value: float) -> float:
        return float(round(value)) if name in self.integers and math.isfinite(value) else value

    @staticmethod
    def _point(values: dict[str, float]) -> Point:
        return {name: arb(value) for name, value in values.items()}

    @staticmethod
    def _broken(point: Point, facts: Iterable[Fact]) -> Fact | None:
        return next((fact for fact in facts if not sign_at(fact.term, point) & fact.signs), None)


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
