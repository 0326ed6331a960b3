"""A statement about counts in independent samples from a finite distribution."""

from collections.abc import Callable
from dataclasses import replace

from theory._errors import InputError
from theory._formula import parse_tree, variables
from theory._formula.declarations import Declarations, read_declarations
from theory._formula.spelling import variable_name
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement, decoded
from verify._theories.language import DERIVATIVES

PRELOAD = ("verify._search.probability.decision", "verify._search.prover")


def read(fields: ClaimFields) -> Statement:
    from verify._theories.probability import records
    from verify._theories.probability.model import VOCABULARY, Model

    _keep_labels(fields)
    statement: Statement = {
        "claim": fields.condition("claim", functions=VOCABULARY),
        "given": fields.given(),
        **_distribution(fields),
    }
    in_sizes = variables(*map(parse_tree, statement["samples"].values()))
    statement["integer"], ties = fields.integers(implied=in_sizes)
    statement["given"] += ties
    fields.refuse_calls(DERIVATIVES, "probability")
    try:
        Model(decoded(statement, records.Statement))
    except InputError as error:
        raise fields.error(str(error)) from None
    return statement


def read_with_samples(
    fields: ClaimFields, read_formulas: Callable[[ClaimFields], Statement]
) -> tuple[Statement, Declarations, dict[str, str]]:
    """For an ordinary claim with `outcomes` and `samples`: formulas, declarations and notation."""
    from verify._theories.lemmas.probability import Samples
    from verify._theories.probability.model import VOCABULARY

    _keep_labels(fields)
    fields.vocabulary = functions = {**VOCABULARY, **(fields.vocabulary or {})}
    typed, distribution = read_formulas(fields), _distribution(fields)
    try:
        samples = Samples(distribution["outcomes"], distribution["samples"])
        claim, *given = (
            samples.with_counts(parse_tree(text, functions=functions)).text
            for text in (typed["claim"], *typed["given"])
        )
    except InputError as error:
        raise fields.error(str(error)) from None
    given += [condition.text for condition in (*samples.law, *samples.at_each_outcome)]
    integer = sorted({*typed["integer"], *samples.integers})
    declared = {**fields.declared, **read_declarations(samples.declare)}
    return {"claim": claim, "given": given, "integer": integer}, declared, samples.notation


def _keep_labels(fields: ClaimFields) -> None:
    labels = [*fields.table("samples").as_typed, *fields.table("outcomes").as_typed]
    names = [variable_name(label.strip()) for label in labels]
    fields.scope = replace(fields.scope, labels={"count": names})


def _distribution(fields: ClaimFields) -> dict[str, dict[str, str]]:
    found = {key: fields.assignments(key, of_labels=True) for key in ("outcomes", "samples")}
    if not found["outcomes"]:
        raise fields.error(
            '\'outcomes\' gives each outcome\'s probability, as in { a = "p", b = "1 - p" }'
        )
    if not found["samples"]:
        raise fields.error("'samples' gives each sample's size, as in { S = \"n\" }")
    return found


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search.probability import decision

    return decision.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._search.probability import explanation

    return explanation.explain(statement, proof)
