"""Check a whole proof, or a refutation."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from itertools import takewhile
from typing import Any, NotRequired

import msgspec

from theory._formula import Node, domain_conditions
from theory._formula.tree import INTEGER
from verify._algebra import Rejected
from verify._kernel.proofs import axioms_in
from verify._kernel.step import Record
from verify._kernel.theorem import Theorem, theorem
from verify._logic import statements
from verify._logic.axioms import AXIOMS
from verify._logic.rules import Reals, Rule, Use
from verify._logic.sequents import Sequent, labelled
from verify._logic.statements import Meaning, defined_and_true, meaning_of
from verify._logic.witnesses import Witness, require_true


class Statement(statements.Statement):
    """The claims in `by` are taken as true. The theorem lists those that it `assumes`."""

    by: NotRequired[dict[str, statements.Statement]]


class Certificate(Record, frozen=True):
    """A proof has `steps`, and perhaps an `example` of the hypotheses. A refutation a `witness`."""

    steps: tuple[Rule, ...] = ()
    example: Witness | None = None
    witness: Witness | None = None


def check(statement: Statement, certificate: Certificate) -> Theorem:
    meaning = meaning_of(statement)
    integers = [key for key, entry in meaning.scope.items() if entry[:2] == ((), INTEGER)]
    if certificate.witness is not None:
        axioms = require_true(failing(meaning), meaning.scope, certificate.witness)
        return theorem(meaning.given, meaning.claim, integers, refutes=True, axioms=axioms)
    if certificate.example is not None:
        require_true(meeting(meaning), meaning.scope, certificate.example)
    axioms, assumes = set[str](), set[str]()

    def lemma(step: Use) -> Meaning:
        if step.source == "library":
            found, proved = library_theorem(step.lemma)
            axioms.update(proved.axioms)
            return found
        offered = AXIOMS if step.source == "axiom" else statement.get("by", {})
        if step.lemma not in offered:
            raise Rejected(f"there is no lemma called {step.lemma!r}")
        (axioms if step.source == "axiom" else assumes).add(step.lemma)
        return meaning_of(offered[step.lemma])

    _close(first_sequent(meaning), certificate.steps, lemma)
    axioms.update(*(axioms_in(step.steps) for step in certificate.steps if isinstance(step, Reals)))
    return theorem(meaning.given, meaning.claim, integers, axioms=axioms, assumes=assumes)


def first_sequent(meaning: Meaning) -> Sequent:
    facts: dict[str, Node] = {}
    for place, hypothesis in enumerate(meaning.hypotheses, 1):
        facts |= labelled(f"given {place}", hypothesis)
    return Sequent(meaning.scope, facts, meaning.conclusion)


def meeting(meaning: Meaning) -> list[Node]:
    """What an example must satisfy: each hypothesis is defined in all its parts, and true."""
    return [defined_and_true(hypothesis) for hypothesis in meaning.given]


def failing(meaning: Meaning) -> list[Node]:
    """What a counterexample must satisfy."""
    return [*meeting(meaning), *domain_conditions(meaning.claim), Node("not", (meaning.claim,))]


def _close(sequent: Sequent, steps: Sequence[Rule], lemma: Callable[[Use], Meaning]) -> None:
    """Each step takes the first sequent that is open, and puts its premises in that one's place."""
    pending = [sequent]
    for step in steps:
        if not pending:
            raise Rejected("the proof goes on after its last goal")
        if isinstance(step, Use):
            pending += step.premises(pending.pop(), lemma(step))
        else:
            pending += reversed(step.premises(pending.pop()))
    if pending:
        raise Rejected("the proof leaves a goal open")


@cache
def library() -> dict[str, dict[str, Any]]:
    """The statement and the proof of each lemma, by name. Nothing in it is trusted."""
    return json.loads(files("verify._library").joinpath("certificates.json").read_bytes())["lemmas"]


@cache
def library_theorem(key: str) -> tuple[Meaning, Theorem]:
    """A lemma of the library is checked when it is first used. It may use only those before it."""
    if key not in library():
        raise Rejected(f"the library has no lemma called {key!r}")
    statement = msgspec.convert(library()[key]["statement"], Statement)
    certificate = msgspec.convert(library()[key]["proof"], Certificate)
    used = {s.lemma for s in certificate.steps if isinstance(s, Use) and s.source == "library"}
    if later := used.difference(takewhile(lambda other: other != key, library())):
        raise Rejected(f"in the library, {key!r} uses {min(later)!r}, which is not before it")
    proved = check(statement, certificate)
    if proved.refutes or proved.assumes:
        raise Rejected(f"the library does not prove {key!r}")
    return meaning_of(statement), proved
