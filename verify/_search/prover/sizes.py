"""Compare products of powers, by a linear programme in their logs.

From d >= C*n*M, M >= C*n**2*L and C >= 100, say, it finds that n*sqrt(L*d) is at most d/100.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from verify._algebra import Rejected
from verify._algebra.factors import collect, factor, unit_power, unit_powers
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE, Fact
from verify._algebra.terms import ONE, Term, constant, rational, total
from verify._kernel.algebra import Enlarge, Ratio
from verify._kernel.goals import Goal
from verify._kernel.proofs import Rule
from verify._search.points.samples import connected, strict_signs, value_at
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.engine import Plan, Search

MAX_PAIRS = 100
GUESS = 1e-11  # the penalty on a ratio that has yet to be proved
SLACK = 1e-9  # for rounding in the logs; the kernel compares the constants exactly


@dataclass(frozen=True)
class Size:
    """exp(log) times a product of powers of positive terms."""

    log: float
    powers: dict[Term, fmpq]

    def __truediv__(self, other: "Size") -> "Size":
        bases = self.powers | other.powers
        powers = {b: self.powers.get(b, fmpq(0)) - other.powers.get(b, 0) for b in bases}
        return Size(self.log - other.log, {b: e for b, e in powers.items() if e})


@dataclass(frozen=True)
class Quotient:
    """big/small is at least 1."""

    big: Term
    small: Term
    size: Size
    penalty: float  # breaks ties in favour of facts, and strict ones first


def by_sizes(search: Search, goal: Goal, *, guessing: bool) -> Iterator[Plan]:
    """Bound each subtracted product by a share of an added one."""
    if goal.fact.term.variables and search.samples.points(goal.context, goal.fact.term.variables):
        core = Goal(goal.context, core_of(goal))
        sums_below = any(atom.kind == "base" and e < 0 for atom, e in goal.fact.term.powers)
        for form, before in [(core, [CANCEL]), (goal, [])][: 1 + sums_below]:
            with suppress(Rejected):
                if steps := _Comparison(search, form).steps(guessing):
                    yield Plan([*before, *steps], int(guessing))


class _Comparison:
    def __init__(self, search: Search, goal: Goal) -> None:
        self.search, self.goal, self.context = search, goal, goal.context
        self.points = search.samples.points(goal.context, goal.fact.term.variables)

    def steps(self, guessing: bool) -> list[Rule]:
        gains, losses = self._sides(self.goal.fact.term)
        if not 0 < len(gains) * len(losses) <= MAX_PAIRS:
            return []
        ratios = list(self._stated())
        sizes = [*map(self._size, gains + losses), *(ratio.size for ratio in ratios)]
        bases = list(dict.fromkeys(base for size in sizes for base in size.powers))
        ratios += self._evident(bases)
        for bold in (False, True) if guessing else (False,):
            guessed = list(self._guessed(bases, bold=bold)) if guessing else []
            if (guessed or not guessing) and (
                steps := self._cover(gains, losses, ratios + guessed)
            ):
                return steps
        return []

    def _cover(self, gains: list[Term], losses: list[Term], ratios: list[Quotient]) -> list[Rule]:
        options = []
        for loss in losses:
            found = [_share(self._size(gain) / self._size(loss), ratios) for gain in gains]
            options.append([(*share, i) for i, share in enumerate(found) if share])
            if not options[-1]:
                return []
        left, steps = [1 + SLACK] * len(gains), list[Rule]()
        for loss, shares in sorted(zip(losses, options, strict=True), key=lambda o: len(o[1])):
            share, weights, index = min(shares, key=lambda s: s[0] - left[s[2]])
            left[index] -= share
            if left[index] < 0:
                return []
            for ratio in (
                r for r, w in zip(ratios, weights, strict=True) if w and r.penalty == GUESS
            ):
                bound = Goal(self.context, Fact(ratio.big - ratio.small, POSITIVE | NULL))
                if not self.search.is_plausible(bound, hunt=True):
                    return self._cover(gains, losses, [r for r in ratios if r is not ratio])
            used = [
                Ratio(f"({r.big})/({r.small})", str(w))
                for r, w in zip(ratios, weights, strict=True)
                if w
            ]
            steps += [Enlarge(str(loss), tuple(used))] * bool(used)
        return steps

    def _seen(self, term: Term) -> int:
        return strict_signs(term, self.points[:: 4 if len(term.parts) == 1 else 1])

    def _sides(self, term: Term) -> tuple[list[Term], list[Term]]:
        """The added and the subtracted products. A sum of logs counts as one factor."""
        groups = collect(term, lambda atom: atom.kind != "log" and bool(atom.variables))
        parts = [part * multiple for part, multiple in groups.items()]
        seen = {part: self._seen(part) for part in parts}
        if len(parts) == 1 or any(s not in (POSITIVE, NEGATIVE) for s in seen.values()):
            seen = {part: self._seen(part) for part in term.summands()}
        if any(signs not in (POSITIVE, NEGATIVE) for signs in seen.values()):
            return [], []
        return [p for p in seen if seen[p] == POSITIVE], [-p for p in seen if seen[p] == NEGATIVE]

    def _size(self, term: Term) -> Size:
        scale, factors = factor(term)
        log, powers = _log(constant(scale)), dict[Term, fmpq]()
        for base, exponent in factors:
            [monomial, *others] = base.parts
            split = (
                {base: fmpq(1)}
                if others
                else {unit_power(u, fmpq(1)): e for u, e in unit_powers(monomial).items()}
            )
            for unit, e in split.items():
                if not unit.variables:
                    log += _log(unit) * float(e * rational(exponent))
                else:
                    unit = -unit if self._seen(unit) == NEGATIVE else unit
                    powers[unit] = powers.get(unit, 0) + e * rational(exponent)
        return Size(log, powers)

    def _ratio(self, big: Term, small: Term, penalty: float) -> Quotient:
        return Quotient(big, small, self._size(big) / self._size(small), penalty)

    def _stated(self) -> Iterator[Quotient]:
        for term, signs in connected(self.context, self.goal.fact.term.variables)[0]:
            for sign, wrong in ((1, NEGATIVE), (-1, POSITIVE)):
                if not signs & wrong and len(term.parts) > 1:
                    gains, losses = self._sides(term * sign)
                    smalls = dict.fromkeys([total(losses), *losses]) if gains and losses else ()
                    penalty = 1e-13 if signs & NULL else -1e-13
                    yield from (self._ratio(total(gains), small, penalty) for small in smalls)

    def _evident(self, bases: Sequence[Term]) -> Iterator[Quotient]:
        """A sum of positive parts is at least each of them, and the context may compare with 1."""
        for base in bases:
            parts = [ONE, *base.summands()] if len(base.parts) > 1 else [ONE]
            for part in parts:
                if self.context.knows(Fact(part, POSITIVE)):
                    if self.context.knows(Fact(base - part, POSITIVE | NULL)):
                        yield self._ratio(base, part, 1e-12)
                    elif self.context.knows(Fact(base - part, NEGATIVE | NULL)):
                        yield self._ratio(part, base, 1e-12)

    def _guessed(self, bases: Sequence[Term], *, bold: bool) -> Iterator[Quotient]:
        """Bounds on sums, logs and exponentials that the samples suggest, to be proved in turn."""
        compound = [base for base in bases if base.text not in base.variables]
        for base in compound:
            summands = [s for s in base.summands() if s != base and self._seen(s) == POSITIVE]
            for other in dict.fromkeys([ONE, *summands, *(b for b in bases if b != base and bold)]):
                values = [float(value_at(base, p) / value_at(other, p)) for p in self.points]
                low, high = min(values), max(values)
                if 0.01 < low < math.inf:
                    k = math.floor(math.log2(low) + SLACK)
                    yield self._ratio(base, other * Fraction(2) ** min(k, 2 * bold), GUESS)
                if 0 < high < 100:
                    k = math.ceil(math.log2(high) - SLACK)
                    yield self._ratio(other * Fraction(2) ** max(k, -2 * bold), base, GUESS)


def _log(number: Term) -> float:
    return float(abs(value_at(number, {})).log())


def _share(wanted: Size, ratios: Sequence[Quotient]) -> tuple[float, list[fmpq]] | None:
    """The least c, and weights, such that c times `wanted` is a product of powers of the ratios."""
    bases = list(
        dict.fromkeys(b for size in (wanted, *(r.size for r in ratios)) for b in size.powers)
    )
    rows = [
        [size.powers.get(b, fmpq(0)) for size in (*(r.size for r in ratios), wanted)] for b in bases
    ]
    weights = _cheapest(rows, [ratio.size.log + ratio.penalty for ratio in ratios])
    if weights is None:
        return None
    log = sum(float(w) * ratio.size.log for w, ratio in zip(weights, ratios, strict=True))
    return math.exp(min(log - wanted.log, 1)), weights


def _cheapest(rows: list[list[fmpq]], costs: list[float]) -> list[fmpq] | None:
    """The cheapest x >= 0 with A x = b, for rows [A | b]: the simplex method, with exact pivots."""
    dear = 1e7  # the cost of leaving a unit of some row unmet
    table = [row if row[-1] >= 0 else [-entry for entry in row] for row in rows]
    basis: list[int | None] = [None] * len(table)
    for _ in range(20 + 4 * len(costs)):
        unmet = [row for row, column in zip(table, basis, strict=True) if column is None]
        met = [(row, costs[c]) for row, c in zip(table, basis, strict=True) if c is not None]
        gains = [
            dear * float(sum((row[j] for row in unmet), fmpq(0)))
            + (math.fsum(float(row[j]) * price for row, price in met if row[j]) - cost)
            for j, cost in enumerate(costs)
        ]
        entering = max(range(len(costs)), key=gains.__getitem__, default=None)
        if entering is None or gains[entering] < 5e-14:
            break
        limits = [
            (row[-1] / row[entering], basis[i] is not None, i)
            for i, row in enumerate(table)
            if row[entering] > 0
        ]
        if not limits:
            break
        leaving = min(limits)[2]
        pivot = [entry / table[leaving][entering] for entry in table[leaving]]
        table = [
            [a - row[entering] * b for a, b in zip(row, pivot, strict=True)]
            if row[entering]
            else row
            for row in table
        ]
        table[leaving], basis[leaving] = pivot, entering
    if any(row[-1] for row, column in zip(table, basis, strict=True) if column is None):
        return None
    values = {column: row[-1] for row, column in zip(table, basis, strict=True)}
    return [values.get(j, fmpq(0)) for j in range(len(costs))]
