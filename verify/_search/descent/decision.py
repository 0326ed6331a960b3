"""Decide a claim about GD or SGD: a certificate for every T, or one exact run that breaks it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import msgspec

from theory._formula import Node, domain_conditions, links, number, unparse, variables, walk
from verify._algebra import Rejected, balls
from verify._findings import Evidence, Finding, Table, certified, undecided
from verify._search.descent import explanation
from verify._search.descent.estimation import WorstCase
from verify._search.descent.examples import explicit_instances, function_behind
from verify._search.descent.parameters import Parameters
from verify._search.descent.potentials import QUICK, THOROUGH, Effort, Search, suits
from verify._search.lemmas import FoundLemmas, with_support
from verify._search.points.simplest import Point, simple_points
from verify._theories import Proof, Statement, decoded
from verify._theories.descent import records
from verify._theories.descent.goals import goals, orderings
from verify._theories.descent.instance import Instance
from verify._theories.descent.records import Argument, Certificate, Induction, RunData, Summand
from verify._theories.descent.setting import MAX_INDEX, Setting

_MAX_ESTIMATED = 30
_TIGHTNESS_SECONDS = 30
# The comparison is not linear, or its coefficients do not fit in floats.
_NOT_ESTIMATED = (Rejected, ValueError, ArithmeticError)


def decide(statement: Statement, seconds: float) -> Finding:
    try:
        return _Decision(statement, time.monotonic() + 0.9 * seconds).finding()
    except Rejected as obstacle:
        return undecided(
            f"The run cannot be written exactly: {obstacle}. Vectors and steps must be rational "
            "in the parameters; a step such as `1/sqrt(T)` is a case of `eta` with a range."
        )


def explain(statement: Statement, proof: Proof) -> Finding:
    return _Decision(statement, time.monotonic() + _TIGHTNESS_SECONDS).explained(proof)


class _Decision:
    def __init__(self, statement: Statement, deadline: float) -> None:
        self.statement, self.deadline = statement, deadline
        self.setting = setting = Setting(decoded(statement, records.Statement))
        self.comparisons = [pair for link in links(setting.claim) for pair in orderings(link)]
        self.timed = any(n.op in ("sum", "mean") or n.value == "T" for n in walk(setting.claim))
        self.sides = FoundLemmas(deadline)
        self.example: RunData | None = None
        self.obstacle = "no potential with polynomial weights was found"

    def finding(self) -> Finding:
        for efforts, horizons, choices in ((QUICK, (1, 2, 3), 2), (THOROUGH, (1, 2, 5, 10, 20), 8)):
            points = list(self._points(horizons, choices))
            if (undefined := self._undefined(points)) is not None:
                return undefined
            self._find_example(points)
            short = [point for point in points if point["T"] <= MAX_INDEX]
            certificate = (
                self._proof(efforts)
                or self._explicit_witness([p for p in short if p["T"] <= 5] or short[:2])
                or self._witness([point for point in short if point["T"] <= _MAX_ESTIMATED])
            )
            if certificate:
                return self.explained(certificate)
        if self.example is None:
            return undecided(
                "No function and parameters were found that meet the hypotheses; check that they "
                "are consistent."
            )
        return undecided(
            f"Not proved: {self.obstacle}. No counterexample was found among short runs. The claim "
            "may need a step of its own, or a narrower range for the step size.",
            evidence=Evidence(tables=self._tightness()),
        )

    def explained(self, proof: Proof) -> Finding:
        finding = certified("descent", self.statement, proof)
        certificate = decoded(proof, Certificate)
        data = certificate.instance
        if certificate.proof:
            summary, outline = explanation.of_proof(
                self.setting, certificate.proof, timed=self.timed
            )
            evidence = Evidence(outline=outline, tables=self._tightness())
            return replace(finding, summary=summary, evidence=evidence)
        instance, function = Instance(self.setting, data), function_behind(self.setting, data)
        summary, witness, evidence = explanation.of_counterexample(instance, data, function)
        return replace(finding, summary=summary, witness=witness, evidence=evidence)

    def _undefined(self, points: list[Point]) -> Finding | None:
        for condition in filter(self.setting.is_plain, domain_conditions(self.setting.claim)):
            for point in points:
                if balls.holds(condition, {**point, "t": Fraction(1)}) is False:
                    return undecided(
                        f"The claim is undefined where `{unparse(condition)}` fails, which the "
                        "hypotheses allow; add a hypothesis that rules this out.",
                        witness={name: str(value) for name, value in point.items()},
                    )
        return None

    def _left(self) -> float:
        return self.deadline - time.monotonic()

    def _points(self, horizons: Sequence[int], count: int) -> Iterator[Point]:
        setting = self.setting
        order = [*variables(setting.smoothness), *variables(setting.step), *setting.parameters]
        names = list(dict.fromkeys(order))
        least = next(simple_points(["T", *names], setting.given, ["T"]), {"T": Fraction(1)})["T"]
        allowed = sorted({least, *map(Fraction, horizons)}) if self.timed else [least]
        for horizon in allowed:
            points = simple_points(names, setting.given, fixed={"T": horizon})
            yield from islice(points, count * (1 if self.timed else 3))

    def _find_example(self, points: list[Point]) -> None:
        """A proof needs one instance of the hypotheses."""
        for point in points:
            for _, data in explicit_instances(self.setting, point, with_run=False):
                with suppress(Rejected):
                    Instance(self.setting, data)
                    self.example = data
                    return

    def _explicit_witness(self, points: list[Point]) -> Proof | None:
        for point in points:
            for _, data in explicit_instances(self.setting, point, with_run=True):
                if self._left() < 0:
                    return None
                if found := self._refutation(data):
                    return found
        return None

    def _witness(self, points: list[Point]) -> Proof | None:
        for point in points:
            for low, high in self.comparisons if self._left() > 0 else ():
                with suppress(*_NOT_ESTIMATED):
                    for data in WorstCase(self.setting, low, high, point).violations():
                        if found := self._refutation(data):
                            return found
        return None

    def _refutation(self, data: RunData) -> Proof | None:
        try:
            instance = Instance(self.setting, data)
            truth = instance.truth(self.setting.claim)
        except (Rejected, ZeroDivisionError):
            return None
        self.example = self.example or data
        return msgspec.to_builtins(Certificate(data)) if truth is False else None

    def _proof(self, efforts: Sequence[Effort]) -> Proof | None:
        if self.example is None:
            return None
        setting = self.setting
        try:
            splits = {tuple(goals(setting.claim, split)): split for split in (True, False)}
            for wanted, split in sorted(splits.items(), key=lambda item: item[1]):
                arguments = {}
                for goal in dict.fromkeys(wanted):
                    if (argument := self._argument(goal, wanted, efforts)) is None:
                        break
                    arguments[unparse(goal)] = argument
                else:
                    certificate = Certificate(self.example, records.Proof(arguments, split))
                    proof = msgspec.to_builtins(certificate)
                    return with_support("descent", self.statement, proof, self.sides)
        except Rejected as obstacle:
            self.obstacle = str(obstacle)
        except OverflowError:
            self.obstacle = "a coefficient is too large for the search, which works in floats"
        return None

    def _argument(
        self, goal: Node, wanted: Sequence[Node], efforts: Sequence[Effort]
    ) -> Argument | None:
        nonnegative = Node(">=", (goal, number(0)))
        if self.setting.is_plain(goal) and self.sides.holds(nonnegative, self.setting.given, ["T"]):
            # Free of f, the goal is its own weight.
            itself = Summand("1", (unparse(goal),), "one")
            return Argument(1, "1", induction=Induction("0", 1, base=(), step=(), end=(itself,)))
        parameters = Parameters(self.setting, wanted)
        for effort in (effort for effort in efforts if suits(effort, goal)):
            if self._left() > 0 and (
                argument := Search(parameters, goal, effort).argument(self._left())
            ):
                return argument
        return None

    def _tightness(self) -> list[Table]:
        """How much of the bound the worst function uses, at the longest step allowed."""
        if len(self.comparisons) != 1 or not self.statement["horizons"]:
            return []
        [(low, high)] = self.comparisons
        rows = []
        for point in islice(self._points(self.statement["horizons"], 1), None if self.timed else 1):
            with suppress(*_NOT_ESTIMATED):
                if (
                    self._left() > 1
                    and point["T"] <= _MAX_ESTIMATED
                    and (worst := WorstCase(self.setting, low, high, point).ratio())
                ):
                    rows.append((point, worst[0]))
        return explanation.of_tightness(self.setting, low, high, rows)
