"""A statement about counts in independent samples from a finite distribution."""

from theory._errors import InputError
from verify._claims.fields import ClaimFields
from verify._findings import Finding
from verify._kernel import Statement

PRELOAD = ("verify._search.probability", "verify._search.prover")


def read(fields: ClaimFields) -> Statement:
    from verify._kernel.probability_model import VOCABULARY, Model

    statement: Statement = {
        "claim": fields.condition("claim", functions=VOCABULARY),
        "given": fields.given(),
        "outcomes": fields.assignments("outcomes"),
        "samples": fields.assignments("samples"),
        "integer": fields.names("integer"),
    }
    if not statement["outcomes"]:
        raise fields.error(
            '\'outcomes\' gives each outcome\'s probability, as in { a = "p", b = "1 - p" }'
        )
    if not statement["samples"]:
        raise fields.error("'samples' gives each sample's size, as in { S = \"n\" }")
    try:
        Model(statement)
    except InputError as error:
        raise fields.error(str(error)) from None
    return statement


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search import probability

    return probability.decide(statement, seconds)
