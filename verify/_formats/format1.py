"""Turn a certificate of format 1 into one of today's. Nothing here is trusted.

Format 1 cites facts by position, and leaves out every sign that was evident and how each limit is
taken. Those are worked out again. Where a stored step no longer fits its goal, the prover is asked.
"""

import time
from contextlib import suppress
from typing import Any

import msgspec

from theory._formula import FormulaError, unparse
from verify._algebra import Rejected
from verify._formats import format1_kinds
from verify._formats.asymptotics1 import with_choices
from verify._kernel.algebra import Arithmetic, Enlarge, Ratio
from verify._kernel.calculus import Boxes, Minimum, Side
from verify._kernel.goals import Goal
from verify._kernel.logic import Assume, Contrapose, Either, Known, Unfold
from verify._kernel.proofs import Rule
from verify._kernel.step import term_of
from verify._search.choices import completed, substitution
from verify._search.lemmas import FoundLemmas, lemma_key, with_support
from verify._search.prover import find_steps, goal_in
from verify._search.prover.engine import is_evident
from verify._theories import Proof, Statement

_SECONDS_EACH = 20
_DOES_NOT_FIT = (Rejected, FormulaError, LookupError, TypeError, msgspec.ValidationError)


def converted(kind: str, statement: Statement, proof: Proof, *, searching: bool) -> Proof:
    """Without `searching`, only the certificate's own steps are used."""
    reader = _Reader(searching)
    if kind == "inequality":
        return reader.inequality(statement, proof)
    if kind == "constant":
        return msgspec.to_builtins(format1_kinds.of_constant(statement, proof, reader.inequality))
    if kind == "invariant":
        return msgspec.to_builtins(format1_kinds.of_invariant(statement, proof, reader.inequality))
    lemmas = _StoredLemmas(proof.get("side_conditions") or proof.get("lemmas") or {}, reader)
    own = {key: value for key, value in proof.items() if key not in ("side_conditions", "lemmas")}
    if kind == "descent":
        own = msgspec.to_builtins(format1_kinds.of_descent(statement, proof))
    if kind == "probability":
        own = msgspec.to_builtins(format1_kinds.of_probability(statement, proof, lemmas))
    return with_support(kind, statement, with_choices(kind, statement, own, lemmas), lemmas)


class _Reader:
    def __init__(self, searching: bool) -> None:
        self.searching = searching

    def inequality(self, statement: Statement, proof: Proof) -> Proof:
        if "witness" in proof:
            return {"witness": proof["witness"]}
        steps = self.steps(goal_in(statement), proof["steps"])
        return {"point": proof["point"], "steps": msgspec.to_builtins(steps)}

    def steps(self, goal: Goal, old: Proof) -> list[Rule]:
        if is_evident(goal):
            return [Known()]
        try:
            step, goals = completed(_rule(goal, old), goal)
            # The goals that may have come or gone are those on smoothness, which come first.
            proofs = [{"rule": "known"}] * len(goals) + old.get("from", [])
            pairs = zip(goals, proofs[len(proofs) - len(goals) :], strict=True)
            return [step, *(later for pair in pairs for later in self.steps(*pair))]
        except _DOES_NOT_FIT as obstacle:
            if found := self.searched(goal):
                return list(found)
            if isinstance(obstacle, Rejected):
                raise
            raise Rejected(f"malformed certificate: {obstacle}") from None

    def searched(self, goal: Goal) -> tuple[Rule, ...] | None:
        return find_steps(goal, time.monotonic() + _SECONDS_EACH) if self.searching else None


def _rule(goal: Goal, old: Proof) -> Rule:
    def fact(position: int) -> str:
        return str(goal.context.facts[position])

    def hypothesis(position: int) -> str:
        return unparse(goal.claim.hypotheses[position])

    match old["rule"]:
        case "assume":
            return Assume(tuple(map(hypothesis, old["hypotheses"])))
        case "either":
            return Either(hypothesis(old["hypothesis"]))
        case "unfold" if goal.claim.conclusion.op == "or":
            return Unfold(unparse(goal.claim.conclusion.args[old["part"]]))
        case "unfold":
            return Unfold()
        case "substitute":
            return substitution(goal.context, old["variable"], term_of(goal.context, old["value"]))
        case "contrapose":
            return Contrapose(fact(old["fact"]))
        case "enlarge":
            return Enlarge(old["part"], tuple(Ratio(*ratio) for ratio in old["ratios"]))
        case "arithmetic":
            return Arithmetic(tuple(map(fact, old["facts"])), old["bits"])
        case "minimum":
            return Minimum(old["variable"], old["low"], old["high"])
        case "boxes":
            walls = sorted({cut for cut in old["cuts"] if cut < -1})
            cuts = tuple(-2 - walls.index(cut) if cut < -1 else cut for cut in old["cuts"])
            box = tuple(Side(*side) for side in old["box"])
            return Boxes(box, old["precision"], cuts, tuple(fact(-2 - cut) for cut in walls))
    unchanged: Any = Rule
    return msgspec.convert({key: value for key, value in old.items() if key != "from"}, unchanged)


class _StoredLemmas(FoundLemmas):
    """Format 1 files each lemma under its text, which may be in sympy's spelling."""

    def __init__(self, stored: dict[str, Proof], reader: _Reader) -> None:
        super().__init__(time.monotonic() + 6 * _SECONDS_EACH)
        self._stored, self._reader = stored, reader

    def steps_for(self, statement: Statement) -> tuple[Rule, ...] | None:
        if proof := self._stored.get(lemma_key(statement)):
            with suppress(Rejected):
                return tuple(self._reader.steps(goal_in(statement), proof["steps"]))
        return super().steps_for(statement) if self._reader.searching else None
