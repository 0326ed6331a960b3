"""Decide statements about one loss: look for an unmet need, then prove that all are met."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from theory._formula import FormulaError, Node, links, number, parse_tree, unparse
from verify._algebra import Rejected
from verify._algebra.signs import NONNEGATIVE, Undetermined
from verify._audit import scan, wording
from verify._audit.cuts import find_cuts
from verify._audit.lemmas import Library, LibraryLemmas
from verify._findings import Evidence, Finding, certified, undecided
from verify._findings.sides import point_text
from verify._findings.verdicts import Verdict
from verify._search.lemmas import stated_lemmas, with_support
from verify._search.points import Point, find_point, find_witness
from verify._search.points.simplest import simple_points
from verify._search.points.undefined import UndefinedSearch
from verify._theories import Proof, Statement, check_well_formed
from verify._theories.loss.needs import Need
from verify._theories.loss.pieces import Piece, Shape
from verify._theories.loss.rules import DEFINITIONS, Claim, is_unmet, on_piece, parameters_of

_PARAMETER_TRIES = 8


def patience_levels(library: Library) -> Iterator[None]:
    """Rounds in which a lemma gets ever more time, so that a hard one cannot starve the rest."""
    for share in (1 / 20, 1 / 4, 1):
        library.patience = max(0.5, share * (library.deadline - time.monotonic()))
        yield


def interval_of(piece: Piece) -> scan.Interval:
    low, high = (None if end is None else wording.location(end) for end in (piece.low, piece.high))
    return low, high


class Investigation:
    """Statements that share a loss and its hypotheses, and so their cuts and lemmas."""

    def __init__(self, deadline: float) -> None:
        self.library = Library(deadline)
        self._cuts: dict[tuple[Node, bool], list[str]] = {}

    def sample(self, statement: Statement) -> Point | None:
        """Simple values of the parameters that meet the hypotheses."""
        given = [parse_tree(text) for text in statement["given"]]
        for point in self._simple(statement):
            return point
        return find_point(given, self.library.soon(), names=parameters_of(statement))

    def _simple(self, statement: Statement) -> Iterator[Point]:
        given = [link for text in statement["given"] for link in links(parse_tree(text))]
        for point in simple_points(parameters_of(statement), given):
            yield {name: str(value) for name, value in point.items()}

    def shape(self, claim: Claim, sample: Point) -> tuple[Shape, Proof]:
        """The pieces, and the start of a proof."""
        key = claim.formulas["loss"], claim.half
        if key not in self._cuts:
            self._cuts[key] = find_cuts(claim, sample, self.library)
        shape = claim.shape(self._cuts[key], LibraryLemmas(self.library))
        return shape, {"parameters": sample, "cuts": self._cuts[key]}

    def _supported(self, statement: Statement, proof: Proof) -> Proof:
        return with_support("loss", statement, proof, LibraryLemmas(self.library))

    def decide(self, statement: Statement) -> Finding:
        try:
            return self._decide(statement)
        except FormulaError as limit:  # in a formula that was derived, not typed
            return undecided(f"Its derivatives are too large to work with: {limit.problem}.")

    def _decide(self, statement: Statement) -> Finding:
        sample = self.sample(statement)
        if sample is None:
            return undecided("No values of the parameters were found that meet the hypotheses.")
        try:
            self.shape(Claim(statement), sample)
        except Rejected:
            if (hole := self._hole(statement, "z > 0")) is not None:
                return hole
        if refutation := self._refute(statement, sample):
            return explain(statement, refutation)
        try:
            return self.prove(statement, sample)
        except Rejected as reason:
            obstacle = reason
        for values in self._other_parameters(statement, sample):
            if refutation := self._refute(statement, values):
                return explain(statement, refutation)
        if refutation := self._refute_definition(statement, sample):
            return explain(statement, refutation)
        hole = self._hole(statement, "z == 0") if Claim(statement).half else None
        return undecided(_advice(obstacle)) if hole is None else hole

    def prove(self, statement: Statement, sample: Point, **extra: object) -> Finding:
        _, proof = self.shape(Claim(statement), sample)
        return explain(statement, self._supported(statement, proof | extra))

    def _refute(self, statement: Statement, values: Point) -> Proof | None:
        claim = Claim(statement, values)
        try:
            shape, proof = self.shape(claim, {})
        except Rejected:
            return None
        for rule in claim.rules:
            with suppress(Rejected):
                for need in claim.needs(shape, rule) if rule != "below" else ():
                    point = self._counterexample(need)
                    if point is not None and is_unmet(need, point):
                        failure = {"fails": rule, "point": point, "parameters": values}
                        return self._supported(statement, proof | failure)
        if "below" in claim.rules:
            return self._refute_definition(statement, values, ["below"], quickly=True)
        return None

    def _counterexample(self, need: Need) -> Point | None:
        """A value of z to try, which is no value at all for a need that is about one place."""
        inequality, fact = on_piece(need), need.fact
        if inequality is None or fact is None or not isinstance(need.where, Piece):
            return {}
        if need.region.context.knows(fact):
            return None
        if witness := self.library.witness(inequality):
            return witness
        excess = -fact.term if fact.signs == NONNEGATIVE else fact.term
        worst = scan.highest(excess, interval_of(need.where))
        if worst is None:
            return None
        z = scan.shortest(worst[0], lambda z: is_unmet(need, {"z": str(z)}))
        return {"z": unparse(number(z))}

    def _other_parameters(self, statement: Statement, sample: Point) -> list[Point]:
        """Those at which a lemma failed, with the sample filling their gaps, then simple ones."""
        failures = [
            {name: point.get(name, value) for name, value in sample.items()}
            for point in reversed(self.library.witnesses())
        ]
        simple = islice(self._simple(statement), _PARAMETER_TRIES)
        points = {tuple(p.items()): p for p in [*failures[:_PARAMETER_TRIES], *simple]}
        return [point for point in points.values() if point != sample]

    def _refute_definition(
        self,
        statement: Statement,
        values: Point,
        rules: list[str] | None = None,
        *,
        quickly: bool = False,
    ) -> Proof | None:
        """This needs no pieces, so it also serves where they could not be found."""
        claim = Claim(statement, values)
        for rule in filter(DEFINITIONS.__contains__, rules or claim.rules):
            definition = claim.definition(rule)
            point = self.library.witness(definition)
            if point is None and not quickly:
                deadline = min(self.library.soon(), time.monotonic() + 1)
                point = (find_witness({**definition, "integer": []}, deadline) or {}).get("witness")
            if point is not None:
                with suppress(Rejected):
                    proof = {"definition": rule, "point": point, "parameters": values}
                    check_well_formed("loss", statement, proof)
                    return proof
        return None

    def _hole(self, statement: Statement, on_half_line: str) -> Finding | None:
        claim = Claim(statement)
        given = [*claim.given, *[parse_tree(on_half_line)] * claim.half]
        search = UndefinedSearch(Node(">=", (claim.formulas["loss"], number(0))), given, ())
        hole = search.run(self.library.soon(), evaluations=400)
        if hole is None:
            return None
        where = f" at {point_text(hole[1])}" if hole[1] else ""
        return undecided(
            f"The loss is undefined{where}: it needs `{unparse(hole[0])}`. Give it a branch there "
            "with Piecewise, or a hypothesis on its parameters.",
            witness=hole[1],
        )


def explain(statement: Statement, proof: Proof) -> Finding:
    finding, values = certified("loss", statement, proof), proof["parameters"]
    if finding.verdict == Verdict.PROVED:
        claim = Claim(statement)
        shape = claim.shape(proof["cuts"], stated_lemmas(proof))
        scope = " for all parameters that meet the hypotheses" if values else ""
        summary = f"The loss is {wording.claimed(statement)}{scope}."
        evidence = wording.proof_evidence(shape, claim.rules)
        return replace(finding, summary=summary, evidence=evidence)
    sentence, witness, facts = _failure(Claim(statement, values), proof)
    summary = sentence + (f", for {point_text(values)}." if values else ".")
    return replace(finding, summary=summary, witness=witness | values, evidence=Evidence(facts))


def _failure(claim: Claim, proof: Proof) -> wording.Failure:
    point = proof["point"]
    if rule := proof.get("definition"):
        return wording.broken_definition(rule, claim.definition(rule), point)
    shape, rule = claim.shape(proof["cuts"], stated_lemmas(proof)), proof["fails"]
    need = next(need for need in claim.needs(shape, rule) if is_unmet(need, point))
    return wording.failure(shape, rule, need, point)


def _advice(obstacle: Rejected) -> str:
    if isinstance(obstacle, Undetermined) and "z" not in obstacle.term.variables:
        return f"It depends on the sign of `{obstacle.term}`. State that sign as a hypothesis."
    reason = str(obstacle) if len(str(obstacle)) < 300 else "a long inequality is not established"
    return f"No counterexample was found, and no proof: {reason}. Try a longer time limit."


def decide(statement: Statement, seconds: float) -> Finding:
    investigation = Investigation(time.monotonic() + seconds)
    for _ in patience_levels(investigation.library):
        finding = investigation.decide(statement)
        if finding.verdict is not Verdict.UNDECIDED:
            break
    return finding
