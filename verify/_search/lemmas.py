"""The lemmas that a theory's rule asks for, proved on demand and kept for the certificate."""

import time
from collections.abc import Collection, Sequence
from itertools import islice

import msgspec

from theory._formula import Node, links, parse_condition, unparse, variables
from verify._algebra import balls
from verify._kernel.lemmas import Lemmas, ProvedLemma, Support
from verify._kernel.proofs import Rule
from verify._search.choices import Recorder
from verify._search.points.simplest import simple_points
from verify._search.prover import find_steps, goal_in
from verify._theories import Proof, Statement, rehearse

_MOST_REHEARSALS = 4


class FoundLemmas(Lemmas):
    """Asks the prover for each lemma that it lacks."""

    choices: Recorder

    def __init__(self, deadline: float) -> None:
        super().__init__(Support())
        self.deadline, self.seconds_each = deadline, (deadline - time.monotonic()) / 6
        self._found: dict[str, ProvedLemma | None] = {}
        self.start_again()

    def start_again(self) -> None:
        """Forget what has been asked, but not the proofs."""
        self.choices = Recorder()
        self.used: dict[str, ProvedLemma] = {}

    def steps_for(self, statement: Statement) -> tuple[Rule, ...] | None:
        if time.monotonic() > self.deadline or _fails_at_a_simple_point(statement):
            return None
        deadline = min(self.deadline, time.monotonic() + self.seconds_each)
        return find_steps(goal_in(statement), deadline)

    def holds(
        self, claim: Node | str, given: Sequence[Node], integer: Collection[str] = ()
    ) -> bool:
        claim = parse_condition(claim) if isinstance(claim, str) else claim
        if super().holds(claim, given, integer):
            return True
        if not claim.free and balls.holds(claim, {}) is False:
            return False
        # The kernel will use any lemma of the certificate that fits, so this must too.
        text, texts = unparse(claim), set(map(unparse, given))
        for lemma in self.used.values():
            if lemma.claim == text and texts >= set(lemma.given) and {*integer} >= {*lemma.integer}:
                return True
        return any(self._proved(claim, some, integer) for some in _relevant(claim, given))

    def _proved(self, claim: Node, given: Sequence[Node], integer: Collection[str]) -> bool:
        hypotheses = tuple(sorted(set(map(unparse, given))))
        whole = tuple(sorted(set(variables(claim, *given)).intersection(integer)))
        statement = {"claim": unparse(claim), "given": list(hypotheses), "integer": list(whole)}
        if (key := lemma_key(statement)) not in self._found:
            steps = self.steps_for(statement)
            self._found[key] = (
                ProvedLemma(unparse(claim), steps, hypotheses, whole) if steps else None
            )
        if lemma := self._found[key]:
            self.used[key] = lemma
        return lemma is not None

    def support(self) -> Proof:
        lemmas, choices = tuple(self.used.values()), self.choices
        return msgspec.to_builtins(Support(lemmas, tuple(choices.needs), choices.expansions))


def with_support(kind: str, statement: Statement, proof: Proof, lemmas: FoundLemmas) -> Proof:
    """The proof, with just the lemmas and choices that the kernel will ask for."""
    lemmas.start_again()
    for _ in range(_MOST_REHEARSALS):  # a late lemma may answer an early question otherwise
        before = len(lemmas.used)
        rehearse(kind, statement, proof, lemmas)
        if len(lemmas.used) == before:
            break
    return proof | {"relies_on": lemmas.support()}


def stated_lemmas(proof: Proof) -> Lemmas:
    return Lemmas(msgspec.convert(proof.get("relies_on", {}), Support))


def lemma_key(statement: Statement) -> str:
    return "; ".join([statement["claim"], *statement["given"], *statement["integer"]])


def _relevant(claim: Node, given: Sequence[Node]) -> list[list[Node]]:
    """Fewer hypotheses make an easier statement: first those on the claim's own variables."""
    names = set(claim.free)
    own = [g for g in given if g.free and g.free <= names]
    for _ in given:
        names = names.union(*(g.free for g in given if g.free & names))
    return [own, [g for g in given if g.free & names]]


def _fails_at_a_simple_point(statement: Statement) -> bool:
    claim = parse_condition(statement["claim"])
    given = [link for text in statement["given"] for link in links(parse_condition(text))]
    points = simple_points(variables(claim, *given), given, statement["integer"])
    return any(balls.holds(claim, point) is not True for point in islice(points, 12))
