"""Bring a stored certificate up to date, for the kernel to check."""

from contextlib import suppress

from verify._algebra import Rejected
from verify._formats.store import FORMAT
from verify._theories import KINDS, Proof, Statement


def up_to_date(kind: str, statement: Statement, proof: Proof, version: int) -> Proof:
    """Raises `Rejected` if an earlier format's certificate cannot be made into one that passes."""
    if version == FORMAT or kind not in KINDS:
        return proof
    try:
        return _converted(kind, statement, proof, searching=False)
    except Rejected:
        with suppress(Rejected):  # the first reason is the one that speaks of the certificate
            return _converted(kind, statement, proof, searching=True)
        raise


def _converted(kind: str, statement: Statement, proof: Proof, *, searching: bool) -> Proof:
    from verify._formats.format1 import converted

    try:
        return converted(kind, statement, proof, searching=searching)
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise Rejected(
            f"a formula or a step is refused: {getattr(error, 'problem', error)}"
        ) from None
