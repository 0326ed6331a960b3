"""Enclose the best value of one constant: refuted on one side of it, proved on the other.

Bisection with the refuter only guesses the threshold. Each end that is reported has a certificate.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from theory._errors import InputError
from theory._formula import (
    Node,
    at_values,
    name,
    number,
    parse_condition,
    parse_tree,
    rational_value,
    unparse,
    variables,
)
from verify._findings import Finding
from verify._findings.verdicts import Verdict
from verify._prove import decide, refutation
from verify._prove.best_limits import Limits, approximate, rounded
from verify._search.points import Point, PointSearch
from verify._search.points.confirming import Located
from verify._search.points.numbers import closed_forms, exact_text
from verify._theories import Statement

_PROBES = tuple(Fraction(10) ** power for power in (0, 1, -1, 3, -3, 9, -9, 30, -30))
_RESOLUTION = Fraction(1, 10**13)
_NEGLIGIBLE = Fraction(1, 10**40)
_GUESSES = 12
_REFUTED_DIGITS = 9
_PROVED_DIGITS = (7, 4, 2)


@dataclass(frozen=True)
class Threshold:
    """The claim is refuted at `fails_at`, and proved at `holds_at` if there is a `proof`."""

    is_least: bool
    fails_at: str
    refutation: Finding
    fails_beyond: Finding | None
    holds_at: str
    holds_at_decimal: str
    proof: Finding | None
    nothing_between: Finding | None


@dataclass(frozen=True)
class Best:
    """No threshold: the claim failed at every value tried, or at none. Two: it holds in between."""

    constant: str
    thresholds: tuple[Threshold, ...]
    failures: int


def best_constant(statement: Statement, constant: str, seconds: float) -> Best:
    return _BestSearch(statement, constant, seconds).run()


def check_constant(statement: Statement, typed: str) -> str:
    """The constant's name as the formulas spell it."""
    names = variables(*map(parse_condition, [statement["claim"], *statement["given"]]))
    node = parse_tree(typed)
    if node.op != "name" or node.value not in names:
        raise InputError(f"{typed} does not occur in the claim; write it in place of the constant")
    return str(node.value)


class _BestSearch:
    def __init__(self, statement: Statement, constant: str, seconds: float) -> None:
        self.constant, self.end = constant, time.monotonic() + seconds
        self.claim = parse_condition(statement["claim"])
        given = [parse_condition(text) for text in statement["given"]]
        limits = [g for g in given if variables(g) == (constant,)]
        self.given = [g for g in given if g not in limits]
        self.is_integer = constant in statement["integer"]
        self.limits = Limits(constant, limits, self.is_integer, lambda: self._share(0.1))
        self.integer = [name for name in statement["integer"] if name != constant]
        self.failures: dict[Fraction, Point] = {}

    def run(self) -> Best:
        found = []
        inside = self._value_that_survives()
        if inside is not None:
            ways = [way for way in (-1, 1) if self._nearest_failure(inside, way) is not None]
            for count, way in enumerate(ways):
                found.append(self._threshold(inside, way, self._share(1 / (len(ways) - count))))
        return Best(self.constant, tuple(filter(None, found)), len(self.failures))

    def _share(self, part: float, end: float | None = None) -> float:
        now = time.monotonic()
        return now + part * ((end or self.end) - now)

    def _at(self, value: Node) -> Statement:
        claim, *given = (
            unparse(at_values(node, {self.constant: value})) for node in (self.claim, *self.given)
        )
        return {"claim": claim, "given": given, "integer": self.integer}

    def _survives(self, value: Fraction) -> bool | None:
        """Whether a short search fails to refute the claim; None if it met no point to try."""
        values = {self.constant: number(value)}
        search = PointSearch(
            [at_values(g, values) for g in self.given],
            against=at_values(self.claim, values),
            integer=self.integer,
        )
        witness = search.run(self._share(0.1), rounds=2, evaluations=1000)
        if witness is not None:
            self.failures[value] = witness
            return False
        return search.met_conditions or None

    def _value_that_survives(self) -> Fraction | None:
        """Positive values come first: constants usually are, and 1/c has a pole at zero."""
        survivors: list[Fraction] = []
        for probes in (_PROBES, (Fraction(0),), tuple(-probe for probe in _PROBES)):
            survivors += [p for p in probes if self.limits.allow(p) and self._survives(p)]
            if not survivors and probes is _PROBES:
                survivors += self._guesses()
            if survivors and self.failures:
                break
        if not self.failures and survivors:
            self._probe_limits(survivors[0])
        return survivors[0] if survivors else None

    def _guesses(self) -> Iterator[Fraction]:
        """A narrow range of good values: try one that every counterexample so far allows."""
        for _ in range(_GUESSES):
            lessons = [Node("not", (self._failure_at(w),)) for w in self.failures.values()]
            guess = self.limits.solve([*self.limits.conditions, *lessons])
            if guess is None or guess in self.failures:
                return
            if self._survives(guess):
                yield guess
                return

    def _probe_limits(self, inside: Fraction) -> None:
        """The hypotheses may confine the constant to a range that the probes mostly miss."""
        for limit in self.limits.conditions:
            for link in limit.args if limit.op == "chain" else (limit,):
                edge = (
                    self.limits.solve([Node("==", link.args)])
                    if "<" in link.op or ">" in link.op
                    else None
                )
                if edge is not None and self.limits.allow(near := edge + (inside - edge) / 10**6):
                    self._survives(near)

    def _failure_at(self, witness: Point) -> Node:
        """The condition on the constant under which this point is a counterexample."""
        values = {name: parse_tree(text) for name, text in witness.items()}
        given = [g for g in self.given if self.constant in variables(g)]
        parts = (*given, Node("not", (self.claim,)))
        return at_values(Node("and", parts) if given else parts[0], values)

    def _nearest_failure(self, inside: Fraction, way: int) -> Fraction | None:
        beyond = [value for value in self.failures if (value - inside) * way > 0]
        return min(beyond, key=lambda value: abs(value - inside), default=None)

    def _threshold(self, inside: Fraction, way: int, end: float) -> Threshold | None:
        """The edge of the good values that lies from `inside` in the direction `way`."""
        good, bad = inside, self._nearest_failure(inside, way) or Fraction(0)
        allowed_failure, patience = bad, self._share(0.4, end)
        # The bisection passes through gaps in the constant's range, but both ends are allowed.
        while time.monotonic() < patience and (middle := self._between(good, bad)) is not None:
            for probe in self._around_closed_form(good, bad) or [middle]:
                if min(good, bad) < probe < max(good, bad):
                    good, bad = (good, probe) if self._survives(probe) is False else (probe, bad)

        proof, holds_at = None, None
        candidates = self._candidates(good, bad, inside, way)
        if not all(map(self.limits.allow, candidates)):
            candidates = [*filter(self.limits.allow, candidates)]
            candidates += self.limits.nearest(bad, start=inside)
            candidates = sorted(dict.fromkeys(candidates), key=lambda v: abs(approximate(v) - bad))
        for index, value in enumerate(candidates):
            share = 0.5 if index + 1 < len(candidates) else 0.8
            finding = decide(self._at(value), self._share(share, end) - time.monotonic())
            if finding.verdict == Verdict.PROVED:
                proof, holds_at = finding, value
                break
            if finding.verdict != Verdict.REFUTED:
                holds_at = holds_at or value
            elif (
                isinstance(value.value, Fraction)
                and finding.witness is not None
                and _is_plain(finding)
            ):
                bad, holds_at = value.value, None
                self.failures[bad] = dict(finding.witness)

        bad = self._failure_to_report(bad, allowed_failure, way)
        refuted = refutation(self._at(number(bad)), Located({**self.failures[bad]}))
        if refuted is None or holds_at is None:
            return None
        beyond = self._fails_beyond(bad, way, end)
        decimal = number(rounded(approximate(holds_at), 15, -way))
        texts = _text(holds_at), _text(holds_at if holds_at.op == "number" else decimal)
        gap = self._nothing_between(holds_at, bad, way, end) if proof is not None else None
        return Threshold(way < 0, _text(number(bad)), refuted, beyond, *texts, proof, gap)

    def _failure_to_report(self, bad: Fraction, allowed_failure: Fraction, way: int) -> Fraction:
        """A short, allowed value that fails, as little beyond `bad` as may be."""
        is_zero = abs(bad) < _NEGLIGIBLE * 10 and bad != 0
        shorter = (
            Fraction(way, 10**_REFUTED_DIGITS) if is_zero else rounded(bad, _REFUTED_DIGITS, way)
        )
        values = [value for value in (shorter, bad) if self.limits.allow(value)]
        if not values:
            edges = map(rational_value, self.limits.nearest(bad, start=allowed_failure))
            values = [edge for edge in edges if edge is not None]
        failing = (v for v in values if v in self.failures or self._survives(v) is False)
        return next(failing, allowed_failure)

    def _between(self, a: Fraction, b: Fraction) -> Fraction | None:
        """A short number near the middle (in ratio, if they are far apart); None if too close."""
        small, large = sorted((a, b), key=abs)
        if abs(a - b) <= (1 if self.is_integer else max(_RESOLUTION * abs(large), _NEGLIGIBLE)):
            return None
        middle = (a + b) / 2
        if a * b < 0:
            middle = Fraction(0)
        elif abs(large) > 100 * abs(small) and not self.is_integer:
            middle = large * Fraction(math.sqrt(small / large) or 1e-8)
        if self.is_integer:
            return Fraction(round(middle))
        digits = 2 + max(0, -math.floor(math.log10(abs(a - b) / abs(large))))
        return rounded(middle, digits, 1)

    def _around_closed_form(self, good: Fraction, bad: Fraction) -> list[Fraction]:
        """Most best constants are simple: two probes that hug one can end the bisection early."""
        middle, width = (good + bad) / 2, abs(good - bad) / 2
        if self.is_integer or not width * 100 < abs(middle):
            return []
        forms = closed_forms(float(middle), tolerance=1.01 * float(width / abs(middle)))
        guesses = [approximate(node) for _, node in forms[:1]]
        around = [guess * (1 + side * _RESOLUTION / 3) for guess in guesses for side in (-1, 1)]
        return [value for value in around if min(good, bad) < value < max(good, bad)]

    def _candidates(self, good: Fraction, bad: Fraction, inside: Fraction, way: int) -> list[Node]:
        """Values to prove the claim at: an exact form of the threshold, then ever safer ones."""
        if self.is_integer:
            return [number(good)]
        if abs(good) <= _NEGLIGIBLE and self.limits.allow(Fraction(0)):
            good = Fraction(0)
        exact = []
        if good and (width := float(abs((good - bad) / good))) < 1e-4:
            forms = closed_forms(float(good), tolerance=max(2 * width, 1e-11))
            exact = [node for _, node in forms if (bad - approximate(node)) * way >= 0][:1]
        safer = []
        for digits in _PROVED_DIGITS:
            value = rounded(good - way * abs(good) / 10 ** (digits + 1), digits, -way)
            safer.append(value if (value - inside) * way > 0 else inside)
        return list(dict.fromkeys([*exact, *map(number, safer)]))

    def _fails_beyond(self, bad: Fraction, way: int, end: float) -> Finding | None:
        """A proof that the same counterexample serves for every worse value of the same sign."""
        constant = name(self.constant)
        region = [Node("<=" if way < 0 else ">=", (constant, number(bad))), *self.limits.conditions]
        if bad * way < 0:
            region.append(Node(">" if bad > 0 else "<", (constant, number(0))))
        return self._proof_about_constant(self._failure_at(self.failures[bad]), region, end)

    def _nothing_between(self, good: Node, bad: Fraction, way: int, end: float) -> Finding | None:
        """A proof that the hypotheses allow no value between the two, so that `good` is best."""
        if not self.limits.conditions:
            return None
        low, high = (good, number(bad))[::way]
        constant = name(self.constant)
        outside = Node("or", (Node("<=", (constant, low)), Node(">=", (constant, high))))
        return self._proof_about_constant(outside, self.limits.conditions, end)

    def _proof_about_constant(self, claim: Node, region: list[Node], end: float) -> Finding | None:
        statement = {
            "claim": unparse(claim),
            "given": [unparse(condition) for condition in region],
            "integer": [self.constant] * self.is_integer,
        }
        finding = decide(statement, min(2, end - time.monotonic()))
        return finding if finding.verdict == Verdict.PROVED else None


def _is_plain(refuted: Finding) -> bool:
    """Whether its witness needs no proof, so that it can be tried at other values."""
    return refuted.certificate is not None and "at_point" not in refuted.certificate.proof


def _text(value: Node) -> str:
    return unparse(value) if value.op == "number" else exact_text(value)
