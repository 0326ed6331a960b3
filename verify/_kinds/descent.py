"""A statement about GD or SGD on every smooth function, for every number of steps."""

from theory._errors import InputError
from verify._claims.fields import ClaimFields
from verify._findings import Finding
from verify._kernel import Statement

PRELOAD = ("verify._search.descent.decision", "verify._search.prover")

_PROPERTIES = ("convex", "nonnegative")
_MAX_HORIZON = 30


def read(fields: ClaimFields) -> Statement:
    from verify._kernel.descent_setting import VOCABULARY, Setting

    properties = sorted({word.strip().lower() for word in fields.texts("function")} - {"smooth"})
    if unknown := [word for word in properties if word not in _PROPERTIES]:
        raise fields.error(f"'function' may list convex and nonnegative, not {unknown[0]!r}")
    minimisers = fields.names("minimiser")
    if len(minimisers) > 1:
        raise fields.error("'minimiser' names one point")
    horizons = fields.items("horizons") if "horizons" in fields else [1, 2, 5, 10]
    if not all(type(steps) is int and 1 <= steps <= _MAX_HORIZON for steps in horizons):
        raise fields.error(f"'horizons' lists whole numbers from 1 to {_MAX_HORIZON}")
    statement: Statement = {
        "claim": fields.condition("claim", functions=VOCABULARY),
        "given": fields.given(functions=VOCABULARY),
        "method": fields.choice("method", ("gd", "sgd"), "gd"),
        "function": properties,
        "smooth": fields.choice("smooth", ("lipschitz", "upper"), "lipschitz"),
        "smoothness": fields.formula("smoothness") if "smoothness" in fields else "beta",
        "step": fields.formula("step") if "step" in fields else "eta",
        "start": fields.formula("start") if "start" in fields else None,
        "points": fields.names("points"),
        "minimiser": minimisers[0] if minimisers else None,
        "horizons": horizons,
    }
    try:
        Setting(statement)
    except InputError as error:
        raise fields.error(str(error)) from None
    if statement["minimiser"]:
        fields.shown.append(("minimiser", statement["minimiser"]))
    return statement


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search.descent import decision

    return decision.decide(statement, seconds)
