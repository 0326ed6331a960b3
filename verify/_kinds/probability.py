"""A statement about counts in independent samples from a finite distribution."""

from theory._errors import InputError
from theory._formula import parse_tree, variables
from theory._formula.expansion import Scope
from theory._formula.spelling import variable_name
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement, decoded
from verify._theories.language import DERIVATIVES

PRELOAD = ("verify._search.probability.decision", "verify._search.prover")


def read(fields: ClaimFields) -> Statement:
    from verify._theories.probability import records
    from verify._theories.probability.model import VOCABULARY, Model

    labels = [*fields.table("samples").as_typed, *fields.table("outcomes").as_typed]
    fields.scope = Scope(labels={"count": [variable_name(label.strip()) for label in labels]})
    statement: Statement = {
        "claim": fields.condition("claim", functions=VOCABULARY),
        "given": fields.given(),
        "outcomes": fields.assignments("outcomes", of_labels=True),
        "samples": fields.assignments("samples", of_labels=True),
    }
    in_sizes = variables(*map(parse_tree, statement["samples"].values()))
    statement["integer"], ties = fields.integers(implied=in_sizes)
    statement["given"] += ties
    if not statement["outcomes"]:
        raise fields.error(
            '\'outcomes\' gives each outcome\'s probability, as in { a = "p", b = "1 - p" }'
        )
    if not statement["samples"]:
        raise fields.error("'samples' gives each sample's size, as in { S = \"n\" }")
    fields.refuse_calls(DERIVATIVES, "probability")
    try:
        Model(decoded(statement, records.Statement))
    except InputError as error:
        raise fields.error(str(error)) from None
    return statement


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search.probability import decision

    return decision.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._search.probability import explanation

    return explanation.explain(statement, proof)
