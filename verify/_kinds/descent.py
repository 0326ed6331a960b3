"""A statement about GD or SGD on every smooth function, for every number of steps."""

from theory._errors import InputError
from theory._formula.expansion import Scope
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement, decoded
from verify._theories.language import DERIVATIVES

PRELOAD = ("verify._search.descent.decision", "verify._search.prover")

_PROPERTIES = ("convex", "nonnegative")
_MAX_HORIZON = 30


def read(fields: ClaimFields) -> Statement:
    from verify._theories.descent import records
    from verify._theories.descent.setting import VOCABULARY, Setting

    properties = sorted({word.strip().lower() for word in fields.texts("function")} - {"smooth"})
    if unknown := [word for word in properties if word not in _PROPERTIES]:
        raise fields.error(f"'function' may list convex and nonnegative, not {unknown[0]!r}")
    minimisers = fields.names("minimiser")
    if len(minimisers) > 1:
        raise fields.error("'minimiser' names one point")
    horizons = fields.items("horizons") if "horizons" in fields else [1, 2, 5, 10]
    if not all(type(steps) is int and 1 <= steps <= _MAX_HORIZON for steps in horizons):
        raise fields.error(f"'horizons' lists whole numbers from 1 to {_MAX_HORIZON}")
    method = fields.choice("method", ("gd", "sgd"), "gd")
    fields.scope = _scope(stochastic=method == "sgd")
    statement: Statement = {
        "claim": fields.condition("claim", functions=VOCABULARY),
        "given": fields.given(functions=VOCABULARY),
        "method": method,
        "function": properties,
        "smooth": fields.choice("smooth", ("lipschitz", "upper"), "lipschitz"),
        "smoothness": _formula(fields, "smoothness", default="beta"),
        "step": _formula(fields, "step", default="eta"),
        "start": fields.formula("start") if "start" in fields else None,
        # A point that is defined has been filled in, and is no longer arbitrary.
        "points": [p for p in fields.names_as_typed("points") if not fields.defines(p)],
        "minimiser": minimisers[0] if minimisers else None,
        "horizons": horizons,
    }
    if fields.defines("T"):
        # T also ends every sum, where no text could take its place.
        steps = fields.implicit("T", fields.definitions["T"].body)
        statement["given"].append(f"T == {steps}")
        fields.definitions_used["T"] = fields.definitions["T"]
    fields.refuse_calls(DERIVATIVES, "descent")
    try:
        Setting(decoded(statement, records.Statement))
    except InputError as error:
        raise fields.error(str(error)) from None
    if statement["minimiser"]:
        fields.shown.append(("minimiser", statement["minimiser"]))
    return statement


def _scope(*, stochastic: bool) -> Scope:
    of_the_step = ("t", "f()", "grad()") if stochastic else ("t",)
    return Scope(
        reserved={
            "t": "the index of a sum",
            "w()": "the iterate",
            "f()": "the function that is minimised",
            "grad()": "the gradient that the steps follow",
        },
        kept=("T",),
        fixed_indices=dict.fromkeys(("sum", "mean"), of_the_step),
    )


def _formula(fields: ClaimFields, key: str, *, default: str) -> str:
    return fields.formula(key) if key in fields else fields.implicit(key, default)


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search.descent import decision

    return decision.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._search.descent import decision

    return decision.explain(statement, proof)
