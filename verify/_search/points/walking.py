"""A random walk, in floats, among the points that satisfy some facts."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter

from flint import arb

from verify._algebra.derivatives import derivative
from verify._algebra.enclosures import evaluate
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE, Fact
from verify._algebra.terms import ONE, Atom, Term, base_of, variable
from verify._search.points.facts import by_variable

Values = dict[str, float]


@lru_cache(maxsize=4096)
def in_floats(term: Term) -> Callable[[Values], float]:
    """The term as a function, which raises where it is undefined or overflows."""

    def atom_in_floats(atom: Atom) -> Callable[[Values], float]:
        if atom.kind == "name":
            return itemgetter(atom)
        outer = float if atom.kind == "base" else getattr(math, atom.kind, None)
        if atom.kind == "pi":
            return lambda _: math.pi
        if outer is None:
            names = atom.variables
            return lambda at: float(evaluate(base_of(atom), {n: arb(at[n]) for n in names}))
        inner = in_floats(atom.argument)
        return lambda values: outer(inner(values))

    parts = [
        (float(arb(c)), [(atom_in_floats(atom), float(e)) for atom, e in monomial])
        for monomial, c in term.parts.items()
    ]

    def value(values: Values) -> float:
        result = 0.0
        for summand, powers in parts:
            for atom, exponent in powers:
                summand *= math.pow(atom(values), exponent)
            result += summand
        return result

    return value


def _checker(fact: Fact) -> Callable[[Values], bool]:
    function = in_floats(fact.term)

    def holds(values: Values) -> bool:
        try:
            v = function(values)
        except (ArithmeticError, ValueError):
            return False
        return bool(fact.signs & (POSITIVE if v > 0 else NEGATIVE if v < 0 else NULL * (v == 0)))

    return holds


def numeric_range(facts: Iterable[Fact], name: str) -> tuple[float, float]:
    """The variable's range, as far as facts linear in it alone say."""
    low, high = -math.inf, math.inf
    for term, signs in facts:
        if term.variables == {name} and by_variable(term, name).keys() <= {ONE, variable(name)}:
            with suppress(ArithmeticError, ValueError):
                slope = in_floats(derivative(term, name))({})
                root = -in_floats(term)({name: 0.0}) / slope
                if not signs & (NEGATIVE if slope > 0 else POSITIVE):
                    low = max(low, root)
                if not signs & (POSITIVE if slope > 0 else NEGATIVE):
                    high = min(high, root)
    return low, high


class Walk:
    """The same on every run. Many of its points lie on the boundary, or close to it."""

    def __init__(self, facts: Sequence[Fact], names: list[str], integers: Sequence[str]) -> None:
        self.facts, self.names, self.integers = facts, names, integers
        self.ranges = {name: numeric_range(facts, name) for name in names}
        self.checks = [(_checker(fact), sorted(fact.term.variables)) for fact in facts]
        self.about = {name: [check for check, on in self.checks if name in on] for name in names}
        self.random = random.Random(0)

    def along_line(self) -> list[Values]:
        """For one variable: a grid in increasing order, finer towards the ends."""
        [(name, (low, high))] = self.ranges.items()
        small = [1e-12, 1e-6, 1e-4, 1e-3, 0.004, 0.01, 0.02]
        if high - low < math.inf:
            shares = [*small, *(k / 27.3 for k in range(1, 27)), *(1 - s for s in small)]
            values = [low, high, *(low + (high - low) * share for share in shares)]
        else:
            sizes = [0, *small, *(0.037 * 1.27**k for k in range(26)), 30, 100, 1e3, 1e5, 1e9, 1e20]
            values = [size * side for size in sizes for side in (-1, 1)]
            for end, side in ((low, 1), (high, -1)):
                if math.isfinite(end):
                    values += [end + side * size * max(1, abs(end)) for size in sizes]
        inside = {self._rounded(name, value) for value in values if low <= value <= high}
        return [{name: value} for value in sorted(inside)]

    def wander(self, count: int, starts: Sequence[Values]) -> list[Values]:
        attempts = (self.repaired(self._fresh()) for _ in range(6))
        values = starts[-1] if starts else next(filter(None, attempts), None)
        points: list[Values] = []
        while values and len(points) < count:
            if self._is_inside(fresh := self._fresh()):
                values = fresh
            else:
                for name in self.random.sample(self.names, min(len(self.names), 5)):
                    values = self._moved(values, name)
            points.append(values)
            if len(points) % 3 == 0 and (special := self._special(values)) != values:
                points.append(special)
        return points

    def repaired(self, values: Values) -> Values | None:
        """Mend the first broken fact by moving one of its variables, until none is broken."""
        for _ in range(4 + len(self.facts)):
            broken = next(((check, on) for check, on in self.checks if not check(values)), None)
            if broken is None:
                return values
            if not broken[1]:
                break
            values = self._mended(values, *broken)
        return None

    def _is_inside(self, values: Values, name: str | None = None) -> bool:
        checks = self.about[name] if name else (check for check, _ in self.checks)
        return all(check(values) for check in checks)

    def _mended(self, values: Values, holds: Callable[[Values], bool], names: list[str]) -> Values:
        """Of the moves of one variable that make the fact hold, one that breaks fewest others."""
        names = self.random.sample(names, len(names))
        best, fewest = {**values, names[0]: self._value(names[0])}, math.inf
        for name in names:
            trials = ({**values, name: value} for value in self._trials(values, name))
            if trial := next(filter(holds, trials), None):
                broken = sum(not check(trial) for check in self.about[name])
                if not broken:
                    return trial
                if broken < fewest:
                    best, fewest = trial, broken
        return best

    def _trials(self, values: Values, name: str) -> Iterator[float]:
        """Values ever further from the present one, then some close to the other variables."""
        low, high = self.ranges[name]
        now, jitter = values[name], self.random.uniform(1.02, 1.3)
        factors = [jitter ** (3**k) for k in range(6)]
        trials = [now * f**side for f in factors for side in (1, -1)]
        trials += [end + (now - end) / f for end in (low, high) for f in factors[2:5]]
        trials += [self._value(name), self._value(name, 3), *(-now * f for f in factors)]
        trials += [other * jitter**side for other in values.values() for side in (1, -1)]
        return (self._rounded(name, t) for t in trials if low <= t <= high and abs(t) < 1e250)

    def _moved(self, values: Values, name: str) -> Values:
        """Go towards a fresh value of one variable, as far as the facts allow."""
        good, bad = values[name], self._value(name, self.random.choice((1, 1, 3)))
        trial = bad
        for _ in range(self.random.choice((3, 6, 12))):
            if not self._is_inside({**values, name: trial}, name):
                bad = trial
            elif (good := trial) == bad:
                break
            geometric = math.copysign(math.sqrt(abs(good)) * math.sqrt(abs(bad)), good)
            trial = self._rounded(name, geometric if good * bad > 0 else (good + bad) / 2)
        return {**values, name: good}

    def _special(self, values: Values) -> Values:
        """Move some variables to an end of their range, to 0 or 1, or onto another variable."""
        count = self.random.choice((1, 2, len(self.names)))
        for name in self.random.sample(self.names, min(count, len(self.names))):
            ends = [end for end in self.ranges[name] if math.isfinite(end)]
            other = values[self.random.choice(self.names)]
            place = self.random.choice([*ends, *ends, *ends, *([] if ends else [0.0]), other])
            trial = {**values, name: self._rounded(name, place)}
            if self._is_inside(trial, name):
                values = trial
        return values

    def _fresh(self) -> Values:
        return {name: self._value(name) for name in self.names}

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
