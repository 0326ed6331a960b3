"""A relation between formulas, for all values of the variables that meet the hypotheses."""

from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement

PRELOAD = ("verify._prove",)


def read(fields: ClaimFields) -> Statement:
    claim, (integer, ties) = fields.condition("claim"), fields.integers()
    given = fields.given() + ties
    fields.check_occur("integer", integer, [claim, *given])
    fields.shown += [("integer", variable) for variable in integer]
    return {"claim": claim, "given": given, "integer": integer}


def decide(statement: Statement, seconds: float) -> Finding:
    from verify import _prove

    return _prove.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify import _prove

    return _prove.explain(statement, proof)
