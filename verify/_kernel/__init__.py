"""The only code that makes a `proved` or a `refuted`. It checks and never searches.

docs/soundness.md names what each rule trusts.
"""

from collections.abc import Collection
from enum import StrEnum
from importlib import import_module
from typing import Any

Statement = dict[str, Any]
Proof = dict[str, Any]

KINDS = ("inequality", "constant", "loss", "descent", "rate", "probability", "invariant")


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    SUPPORTED = "supported"
    CITED = "cited"
    UNDECIDED = "undecided"


class Rejected(Exception):
    """The proof does not establish the statement, nor its negation."""


def check(kind: str, statement: Statement, proof: Proof) -> Verdict:
    """Whether the proof proves or refutes the statement. Raises `Rejected` if it does neither."""
    if kind not in KINDS:
        raise Rejected(f"no kernel rules for the kind {kind!r}")
    rules = import_module(f"verify._kernel.{kind}")
    try:
        return rules.check(statement, proof)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise Rejected(f"malformed certificate: {type(error).__name__}: {error}") from error


def conjunction(verdicts: Collection[Verdict]) -> Verdict:
    """The verdict on "all of these hold": one false part refutes it, else the weakest decides."""
    order = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.SUPPORTED, Verdict.CITED, Verdict.PROVED)
    return min(verdicts, key=order.index, default=Verdict.UNDECIDED)
