"""An ordinary claim as a statement for the kernel, in the simplest language that says the same.

A plain statement is about a few real numbers, and has no `declare`. Both the rules for real numbers
and those for whole proofs can check one. Any other statement is for the latter alone.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from theory._errors import InputError
from theory._formula import Node, name, parse_condition, rational_value, substitute, walk
from theory._formula.declarations import WHOLE_PROOFS, Declarations, type_text
from theory._formula.parser import parse_with_derivatives
from theory._formula.sorts import is_integer
from theory._formula.tree import INTEGER
from verify._theories import Statement

_FOR_CHAINS = ("by", "hints")


def stated(
    claim: str, given: Sequence[str], integer: Sequence[str], declared: Declarations
) -> Statement:
    """Only the declarations that it needs are kept, so no other one affects its certificate."""
    texts = [claim, *given]
    trees = [parse_condition(text, functions={**WHOLE_PROOFS, **declared}) for text in texts]
    typed = (parse_with_derivatives(text, {**WHOLE_PROOFS, **declared}) for text in texts)
    words = {str(part.value) for tree in typed for part in walk(tree)}
    needed = {key: declared[key] for key in sorted(words & declared.keys())}
    for key in integer:
        if key in needed and type_text(needed[key]) != "integer":
            raise InputError(f"{key} is in 'integer', but is declared as {type_text(needed[key])}")
    statement = {"claim": claim, "given": list(given), "integer": list(integer)}
    whole = [key for key, entry in needed.items() if type_text(entry) == "integer"]
    if (
        {type_text(entry) for entry in needed.values()} <= {"real", "integer"}
        and all(map(_reads_alike, texts, trees))
        and not any(_has_whole_power(tree, whole, integer) for tree in trees)
    ):
        return statement | {"integer": list(dict.fromkeys([*integer, *whole]))}
    return statement | {"declare": [f"{key}: {type_text(entry)}" for key, entry in needed.items()]}


def is_plain(statement: Statement) -> bool:
    return "declare" not in statement


def alone(statement: Statement) -> Statement:
    """What the statement says, without what is offered for its proof."""
    return {key: value for key, value in statement.items() if key not in _FOR_CHAINS}


def _reads_alike(text: str, tree: Node) -> bool:
    with suppress(InputError):
        return parse_condition(text) == tree
    return False


def _has_whole_power(tree: Node, declared: Collection[str], others: Collection[str]) -> bool:
    """Whether a declaration may be what lets a base be negative."""
    integers = {key: name(key, INTEGER) for key in (*declared, *others)}
    powers = (part.args for part in walk(tree) if part.op == "**")
    return any(
        not exponent.free.isdisjoint(declared)
        and is_integer(substitute(exponent, integers))
        and (rational_value(base) or 0) <= 0
        for base, exponent in powers
    )
