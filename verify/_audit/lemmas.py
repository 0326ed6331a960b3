"""Put the audit's inequalities to the refuter and the prover, each only once."""

import time

from theory._formula import parse_condition
from verify._kernel import Proof, Statement
from verify._kernel.side_conditions import SideConditions
from verify._search.prover import find_proof
from verify._search.refuter import Point, PointSearch

_EVALUATIONS = 250


class Library:
    """What has been found so far, and the time that one more search may take."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.patience = 1.0
        self._proofs: dict[str, Proof] = {}
        self._tried_for: dict[str, float] = {}
        self._witnesses: dict[str, Point | None] = {}

    def soon(self) -> float:
        return min(self.deadline, time.monotonic() + self.patience)

    def witness(self, statement: Statement) -> Point | None:
        """A quick look for a point where the inequality fails."""
        key = _key(statement)
        if key not in self._witnesses:
            given = [parse_condition(text) for text in statement["given"]]
            search = PointSearch(given, against=parse_condition(statement["claim"]))
            self._witnesses[key] = search.run(self.soon(), rounds=1, evaluations=_EVALUATIONS)
        return self._witnesses[key]

    def witnesses(self) -> list[Point]:
        return [point for point in self._witnesses.values() if point]

    def proof(self, statement: Statement) -> Proof | None:
        key = _key(statement)
        is_open = key not in self._proofs and self._tried_for.get(key, 0) < self.patience
        if is_open and self.witness(statement) is None:
            self._tried_for[key] = self.patience
            if (found := find_proof(statement, self.soon())) is not None:
                self._proofs[key] = found
        return self._proofs.get(key)


def _key(statement: Statement) -> str:
    return "; ".join([statement["claim"], *sorted(statement["given"])])


class Lemmas(SideConditions):
    """Keeps in `proofs` the lemmas that one certificate uses."""

    def __init__(self, library: Library) -> None:
        super().__init__({})
        self.library = library

    def proof_of(self, key: str, statement: Statement) -> Proof | None:
        if (proof := self.library.proof(statement)) is not None:
            self.proofs[key] = proof
        return proof
