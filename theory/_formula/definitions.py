"""Shared abbreviations, as a claim file states them."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from theory._errors import InputError
from theory._formula.parser import Declared, parse_tree
from theory._formula.spelling import variable_name

MAX_PARAMETERS = 12

# The signs |x| and √(x) are read as calls of the first two.
NEVER_HIDDEN = ("Abs", "sqrt", "True", "true")


@dataclass(frozen=True)
class Definition:
    head: str
    parameters: tuple[str, ...]
    body: str


Definitions = Mapping[str, Definition]


def formula_text(value: Any) -> str | None:
    """A formula may be written as a bare TOML number."""
    return str(value) if type(value) in (str, int, Decimal) else None


def read_definitions(table: Mapping[str, Any]) -> Definitions:
    """Entries are `name = "formula"` or `"name(x, y)" = "formula"`."""
    definitions: dict[str, Definition] = {}
    for head, value in table.items():
        called, *parameters = head_names(head)
        body = formula_text(value)
        if body is None:
            raise InputError(f"the definition of {head} must be a formula in quotes")
        if called in NEVER_HIDDEN:
            raise InputError(f"cannot define {head!r}: {called} keeps its built-in meaning")
        if called in definitions:
            raise InputError(f"{called} is defined twice")
        definitions[called] = Definition(head, tuple(parameters), body)
    return definitions


def head_names(head: str) -> list[str]:
    """The name, which may be that of something built in, and then its parameters."""
    called, _, rest = head.strip().removesuffix(")").partition("(")
    try:
        nodes = [parse_tree(called, functions={variable_name(called.strip()): Declared((), "")})]
        nodes += [parse_tree(word) for word in rest.split(",")] if rest else []
    except InputError:
        nodes = []
    names = [str(node.value) for node in nodes if node.op == "name"]
    if not 0 < len(set(names)) == len(nodes) <= MAX_PARAMETERS + 1:
        raise InputError(
            f"cannot define {head!r}: write a new name, or a name with distinct parameters "
            'as in "f(x, y)"'
        )
    return names
