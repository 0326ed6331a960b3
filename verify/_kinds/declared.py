"""Declarations in the kinds of claim that have a language of their own."""

import re
from collections.abc import Iterable, Iterator

from theory._formula import parse_condition
from theory._formula.declarations import WHOLE_PROOFS, type_text
from theory._formula.spelling import NAME, variable_name
from verify._kinds.fields import ClaimFields, Hypothesis, text_of
from verify._theories import Statement
from verify._theories.statements import is_plain, stated

# For each kind: the names that it types itself, and the key that lists the names of each type.
_OWN = {"descent": ("w", "f", "grad", "t", "T"), "loss": ("z",)}
_KEYS = {
    **{kind: {"integer": "integer"} for kind in ("constant", "rate", "probability")},
    "descent": {"vector": "points"},
    "loss": {},
}
_WITHOUT_FORMULAS = ("method", "function", "smooth", "properties", "minimiser")


def implied_keys(kind: str, statement: Statement, fields: ClaimFields) -> dict[str, list[str]]:
    """The kind's keys with the declared names added, if that changes them.

    A declaration that the kind cannot honour is refused, since the name would be read as a real.
    """
    if kind not in _KEYS or not fields.declared:
        return {}
    formulas = [value for key, value in statement.items() if key not in _WITHOUT_FORMULAS]
    words = {variable_name(word) for text in _texts(formulas) for word in re.findall(NAME, text)}
    labels = [*statement.get("outcomes", ()), *statement.get("samples", ())]
    keys: dict[str, list[str]] = {}
    for word in sorted(words.intersection(fields.declared).difference(_OWN.get(kind, labels))):
        if (declared := type_text(fields.declared[word])) == "real":
            continue
        if (key := _KEYS[kind].get(declared)) is None:
            raise fields.error(
                f"{word} is declared as {declared}, which it cannot be in a claim of kind {kind}"
            )
        if word not in statement[key]:
            keys.setdefault(key, list(fields.texts(key))).append(word)
    return keys


def beyond_kind(
    kind: str, fields: ClaimFields, hypotheses: Iterable[Hypothesis]
) -> list[Hypothesis]:
    """Those that need the language of whole proofs, or an integer that the kind cannot have."""
    functions, found = {**WHOLE_PROOFS, **fields.declared}, []
    for hypothesis in hypotheses:
        text = fields.filled("given", text_of(hypothesis), parse_condition, functions)
        statement = stated(text, (), (), fields.declared)
        integers = set(statement["integer"]).difference(_OWN.get(kind, ()))
        if not is_plain(statement) or (integers and "integer" not in _KEYS[kind]):
            found.append(hypothesis)
    return found


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
