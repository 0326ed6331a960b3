"""The only code that makes a `proved` or a `refuted`. It checks and never searches.

docs/soundness.md names what each rule trusts.
"""

from collections.abc import Collection
from enum import StrEnum
from importlib import import_module
from typing import Any

from theory._errors import InputError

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
    """Whether the proof proves or refutes the statement. Raises `Rejected` if it does neither.

    This is for a certificate from outside, which may have any shape.
    """
    try:
        return check_well_formed(kind, statement, proof)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Rejected(f"malformed certificate: {type(error).__name__}: {error}") from error


def check_well_formed(kind: str, statement: Statement, proof: Proof) -> Verdict:
    """The same, for a certificate that the search made. Any other exception is a fault of ours."""
    from theory._formula import check_spellings  # not for --help, which imports this module

    if kind not in KINDS:
        raise Rejected(f"no kernel rules for the kind {kind!r}")
    try:
        check_spellings(str(statement))
        return import_module(f"verify._kernel.{kind}").check(statement, proof)
    except InputError as error:
        raise Rejected(f"a formula is refused: {getattr(error, 'problem', error)}") from error
    except ArithmeticError as error:
        raise Rejected(f"a value is not shown to be defined: {error}") from error
    except RecursionError as error:
        raise Rejected("a formula nests too deeply") from error


def conjunction(verdicts: Collection[Verdict]) -> Verdict:
    """The verdict on "all of these hold": one false part refutes it, else the weakest decides."""
    order = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.SUPPORTED, Verdict.CITED, Verdict.PROVED)
    return min(verdicts, key=order.index, default=Verdict.UNDECIDED)
