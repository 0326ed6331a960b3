"""An order of growth, or an inequality that holds once some parameters are large or small."""

from theory._errors import InputError
from theory._formula import parse_tree, variables
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement

PRELOAD = ("verify._search.rate.decision", "verify._search.prover")

_MAX_VARYING = 8


def read(fields: ClaimFields) -> Statement:
    import msgspec

    from verify._theories.rate import regime as typed
    from verify._theories.rate.regime import VOCABULARY

    statement: Statement = {
        "claim": fields.condition("claim", functions=VOCABULARY),
        "given": fields.given(),
        "scaling": fields.assignments("scaling"),
        "large": fields.formulas("large"),
        "small": fields.formulas("small"),
        "varies": fields.names("varies"),
        "hides": fields.names("hides"),
    }
    statement["integer"], ties = fields.integers()
    try:
        regime = typed.Regime(msgspec.convert(statement, typed.Statement))
    except InputError as error:
        raise fields.error(str(error)) from None
    for tie in ties:
        if not regime.is_constant(regime.scaled(tie)):
            raise fields.error(
                f"'integer' cannot keep {tie} whole as it varies; "
                "make the integer the parameter, and define the others from it"
            )
    statement["given"] += ties
    if len(regime.varying) > _MAX_VARYING:
        raise fields.error(f"at most {_MAX_VARYING} parameters may vary")
    texts = [statement["claim"], *statement["given"], *statement["scaling"].values()]
    mentioned = variables(*(parse_tree(text, functions=VOCABULARY) for text in texts))
    if absent := [variable for variable in regime.varying if variable not in mentioned]:
        raise fields.error(f"{absent[0]} is said to vary, but the claim does not mention it")
    for key in ("varies", "hides", "integer"):
        fields.shown += [(key, variable) for variable in statement[key]]
    return statement


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search.rate import decision

    return decision.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._search.rate import decision

    return decision.explain(statement, proof)
