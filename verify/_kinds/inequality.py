"""A condition that holds for all values of the variables and functions that meet the hypotheses."""

from theory._errors import InputError
from theory._formula import parse_tree, parse_value, variables, walk
from theory._formula.declarations import WHOLE_PROOFS, Declarations, type_text
from theory._formula.definitions import formula_text, head_names
from theory._formula.expansion import Scope
from theory._formula.tree import INTEGER
from verify._findings import Finding
from verify._kinds import probability
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement
from verify._theories.sizes import require_readable
from verify._theories.statements import is_plain, stated

PRELOAD = ("verify._prove",)


def read(fields: ClaimFields) -> Statement:
    declared = fields.declared
    fields.vocabulary = {**WHOLE_PROOFS, **declared}
    fields.scope = Scope(reserved={k + end: "declared" for k in declared for end in ("", "()")})
    if "outcomes" in fields or "samples" in fields:
        typed, declared, notation = probability.read_with_samples(fields, read_formulas)
    else:
        typed, notation = read_formulas(fields), {}
    try:
        statement = stated(**typed, declared=declared)
    except InputError as error:
        raise fields.error(str(error)) from None
    if not is_plain(statement):
        _check_types(fields, statement)
    fields.shown += [("integer", v) for v in statement["integer"] if v not in typed["integer"]]
    hints = _hints(fields, statement, declared)
    if "by" in fields or not is_plain(statement):
        hints["notation"] = notation | fields.notation()
    hints = {key: hint for key, hint in hints.items() if hint}
    return statement | ({"hints": hints} if hints else {})


def read_formulas(fields: ClaimFields) -> Statement:
    claim, (integer, ties) = fields.condition("claim"), fields.integers()
    given = fields.given() + ties
    fields.check_occur("integer", integer, [claim, *given])
    fields.shown += [("integer", variable) for variable in integer]
    return {"claim": claim, "given": given, "integer": integer}


def _check_types(fields: ClaimFields, statement: Statement) -> None:
    for key, texts in (("claim", [statement["claim"]]), ("given", statement["given"])):
        try:
            require_readable(statement, texts)
        except InputError as error:
            raise fields.error(f"in '{key}': {error}") from None


def _hints(fields: ClaimFields, statement: Statement, declared: Declarations) -> dict[str, object]:
    induction = fields.names("induction")
    if induction[1:] or (induction and induction[0] not in _integers(statement, declared)):
        raise fields.error(
            "'induction' names one integer variable of the claim, or the index of an outer `all`"
        )
    at = {key: _values(fields, key, table) for key, table in fields.table("at").as_typed.items()}
    example = {head: formula_text(v) for head, v in fields.table("example").as_typed.items()}
    if None in example.values():
        raise fields.error('\'example\' gives values in quotes, as in { T = "1", u = "[1, 0]" }')
    return {"induction": "".join(induction), "at": at, "example": example}


def _integers(statement: Statement, declared: Declarations) -> set[str]:
    functions = {**WHOLE_PROOFS, **declared}
    trees = [parse_tree(t, functions=functions) for t in (statement["claim"], *statement["given"])]
    whole = {key for key, entry in declared.items() if type_text(entry) == "integer"}
    indices = {p.text for p in walk(trees[0]) if p.op == "index" and p.sort == INTEGER}
    return indices | {*statement["integer"], *whole.intersection(variables(*trees))}


def _values(fields: ClaimFields, lemma: str, table: object) -> dict[str, str]:
    if lemma not in fields.texts("by"):
        raise fields.error(f"'at' names {lemma!r}, which is not in 'by'")
    if not isinstance(table, dict):
        raise fields.error('write \'at\' like { "lemma-1" = { s = "4*eps" } }')
    values = {}
    for head, value in table.items():
        try:
            parameters = head_names(head)[1:]
        except InputError:
            raise fields.error(f"in 'at': {head!r} is not a name, or a call such as f(x)") from None
        values[head] = fields.filled(f"at: {head}", value, parse_value, None, parameters=parameters)
    return values


def decide(statement: Statement, seconds: float) -> Finding:
    from verify import _prove

    return _prove.decide(statement, seconds)


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify import _prove

    return _prove.explain(statement, proof)
