"""No claim is of this kind. It is that of the certificate which an ordinary claim may get."""

from verify._findings import Finding
from verify._theories import Proof, Statement

PRELOAD = ("verify._prove.whole",)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._prove import whole

    return whole.explain(statement, proof)
