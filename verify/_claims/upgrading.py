"""Offer a stored certificate to the kernel, brought up to date by untrusted code if need be."""

from contextlib import suppress

from verify._kernel import Proof, Rejected, Statement, Verdict, check


def accepted(kind: str, statement: Statement, proof: Proof) -> tuple[Verdict, Proof]:
    """The kernel's verdict, and the proof as the kernel accepted it. Raises `Rejected`."""
    try:
        return check(kind, statement, proof), proof
    except Rejected:
        if kind in ("probability", "rate"):
            from verify._claims.respelling import with_conditions_respelled

            # Whatever goes wrong with a damaged certificate, the first reason stands.
            with suppress(Exception):
                respelled = with_conditions_respelled(kind, statement, proof)
                return check(kind, statement, respelled), respelled
        raise
