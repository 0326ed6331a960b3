"""A condition that is claimed to hold all along gradient descent or SGD (docs/invariants.md)."""

from collections.abc import Mapping

from theory._errors import InputError
from theory._formula import parse_tree, parse_value, variables
from theory._formula.expansion import Scope
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._search.invariant.typecheck import typecheck
from verify._theories import Proof, Statement, decoded
from verify._theories.invariant import records
from verify._theories.invariant.program import (
    INDICES,
    PRIMITIVES,
    SOURCES,
    VOCABULARY,
    head,
    parse_program,
)
from verify._theories.language import DERIVATIVES

PRELOAD = ("verify._search.invariant.verdict",)

MAX_INSTANCES = 100_000

# The keys that set up the run, what each defines, and its default.
_SET_UP = {
    "x": ("x(i)", None),
    "weight": ("weight(i)", "1/n"),
    "start": ("start", "0*e(1)"),
    "step": ("step(t)", None),
}


def read(fields: ClaimFields) -> Statement:
    tables = {key: fields.table(key).as_typed for key in ("draw", "let", "constants")}
    # Each head that the claim itself gives a meaning, with the text of that meaning.
    own = {typed: fields.value(key, None) for key, (typed, _) in _SET_UP.items()}
    own |= {"loss(z)": fields.value("loss")}
    own |= {typed: text for table in tables.values() for typed, text in table.items()}
    try:
        heads = [head(typed) for typed in (*VOCABULARY, *own)]
    except InputError as error:
        raise fields.error(str(error)) from None
    functions = {name: len(parameters) for name, parameters in heads if parameters}
    functions |= {**PRIMITIVES, **SOURCES, "dloss": 1}
    fields.scope = _scope(own)

    def entries(key: str) -> list[list[str]]:
        pairs = []
        for typed, text in tables[key].items():
            label, parameters = f"{key}: {typed}", head(typed)[1]
            body = fields.filled(label, text, parse_value, functions, parameters=parameters)
            pairs.append([typed, body])
            fields.shown[-1] = (key, f"{typed} == {text}")
        return pairs

    def formula(key: str, default: str | None) -> str:
        return fields.formula(key, functions=functions) if key in fields or not default else default

    fields.value("claim")
    statement: Statement = {
        "claims": fields.conditions("claim", functions=functions),
        "probability": formula("probability", "1"),
        "given": fields.given(functions=functions),
        "method": fields.choice("method", ("gd", "sgd"), "gd"),
        "loss": _loss(fields),
        "let": [[typed, formula(key, default)] for key, (typed, default) in _SET_UP.items()],
        "draw": entries("draw"),
        "constants": entries("constants"),
        "control": "control" in fields and fields.condition("control", functions=functions),
        "instances": fields.integer("instances", 100),
        "seed": fields.integer("seed", 0),
    }
    statement["let"] += entries("let")
    if not statement["claims"]:
        raise fields.error("'claim' must hold at least one condition")
    if not 1 <= statement["instances"] <= MAX_INSTANCES:
        raise fields.error(f"'instances' must be from 1 to {MAX_INSTANCES:,}")
    if "probability" in fields and statement["method"] != "sgd":
        raise fields.error("'probability' is over the picks of SGD, so it needs method = \"sgd\"")
    fields.refuse_calls(set(DERIVATIVES) - set(functions), "invariant")
    try:
        typecheck(parse_program(decoded(statement, records.Statement)))
    except InputError as error:
        raise fields.error(str(error)) from None
    return statement


def _scope(own: Mapping[str, object]) -> Scope:
    """The run uses these names without the claim's text, so a definition cannot replace them."""
    reserved = dict.fromkeys(INDICES, "an index")
    reserved |= dict.fromkeys(("n", "y()", "z()", "theta()", "dloss()"), "a part of the run")
    for typed, text in own.items():
        name, parameters = head(typed)
        # `loss = "loss(z)"` takes the definition, so that there is still one meaning.
        if "".join(str(text).split()) != "".join(typed.split()):
            reserved[f"{name}()" if parameters else name] = "given a meaning by this claim"
    in_use = [name for name, parameters in map(head, (*VOCABULARY, *own)) if not parameters]
    return Scope(reserved=reserved, in_use=(*in_use, "max_margin"))


def _loss(fields: ClaimFields) -> str:
    from theory._losses import formula_of

    typed = fields.value("loss")
    if isinstance(typed, str) and (named := formula_of(typed)) != typed:
        fields.shown.append(("loss", named))
        return named
    text = fields.filled("loss", typed, parse_value, None, parameters=("z",))
    if "z" not in variables(parse_tree(text)):
        raise fields.error("'loss' must be a formula in the margin z, or the name of a loss")
    return text


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._search.invariant.verdict import decide_invariant

    return decide_invariant(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._search.invariant import verdict

    return verdict.explain(statement, proof)
