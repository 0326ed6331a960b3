"""Properties of a loss, for all values of its parameters that meet the hypotheses."""

from theory._formula import name, parse_tree, substitute, unparse, variables
from theory._formula.expansion import Scope
from verify._audit.properties import PROPERTIES
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement

PRELOAD = ("verify._audit",)
_CLAIMABLE = (*PROPERTIES, "decreasing", "smooth")


def read(fields: ClaimFields) -> Statement:
    variable, *others = fields.names_as_typed("variable") or ["z"]
    if others:
        raise fields.error("'variable' names the one argument of the loss")
    fields.scope = Scope(reserved={variable: "the argument of the loss"})
    statement: Statement = {"loss": _in_z(fields, "loss", variable)}
    properties = [_property(fields, typed) for typed in fields.texts("properties")]
    if fields.flag("tail_function", False):
        properties.append("tail_function")
    if "in_class_of" in fields:
        if "tail_function" in properties:
            raise fields.error("state 'tail_function' and 'in_class_of' as two claims")
        statement["tail"] = _in_z(fields, "in_class_of", variable)
        properties.append("in_class")
    if "smoothness" in fields:
        statement["smoothness"] = fields.formula("smoothness")
        if not {"tail_function", "in_class"} & set(properties):
            properties.append("smooth")
    if not properties:
        raise fields.error("state 'properties', 'smoothness', 'tail_function' or 'in_class_of'")
    given = fields.given()
    constants = [*given, *filter(None, [statement.get("smoothness")])]
    if clash := {"z", variable} & set(variables(*map(parse_tree, constants))):
        raise fields.error(f"'given' and 'smoothness' are about parameters, not about {min(clash)}")
    return {**statement, "given": given, "properties": list(dict.fromkeys(properties))}


def _property(fields: ClaimFields, typed: str) -> str:
    key = "_".join(typed.lower().replace("-", " ").split())
    if key not in _CLAIMABLE:
        raise fields.error(f"{typed!r} is not one of the properties {', '.join(_CLAIMABLE)}")
    return key


def _in_z(fields: ClaimFields, key: str, variable: str) -> str:
    text = fields.formula(key)
    tree = parse_tree(text)
    names = variables(tree)
    if names and variable not in names:
        raise fields.error(f"'{key}' has no {variable}; name its argument with 'variable'")
    if variable != "z" and "z" in names:
        raise fields.error(f"'{key}' may not have a parameter called z")
    return text if variable == "z" else unparse(substitute(tree, {variable: name("z")}))


def decide(statement: Statement, seconds: float) -> Finding:
    from verify._audit import decision

    return decision.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._audit import decision

    return decision.explain(statement, proof)
