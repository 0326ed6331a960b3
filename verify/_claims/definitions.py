"""Shared abbreviations, filled in before a claim reaches the kernel."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from theory._errors import InputError
from theory._formula import Node, parse_tree, unparse, walk

MAX_EXPANDED_NODES = 5_000
MAX_EXPANSIONS = 20_000
MAX_NESTING = 40
MAX_PARAMETERS = 12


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
        called, *parameters = _head_names(head)
        body = formula_text(value)
        if body is None:
            raise InputError(f"the definition of {head} must be a formula in quotes")
        if called in definitions:
            raise InputError(f"{called} is defined twice")
        definitions[called] = Definition(head, tuple(parameters), body)
    return definitions


def _head_names(head: str) -> list[str]:
    called, _, rest = head.strip().removesuffix(")").partition("(")
    try:
        nodes = [parse_tree(word) for word in [called, *(rest.split(",") if rest else [])]]
    except InputError:
        nodes = []
    names = [str(node.value) for node in nodes if node.op == "name"]
    if not 0 < len(set(names)) == len(nodes) <= MAX_PARAMETERS + 1:
        raise InputError(
            f"cannot define {head!r}: write a new name, or a name with distinct parameters "
            'as in "f(x, y)"'
        )
    return names


class Expansion:
    """Fills definitions into formulas, and remembers which ones it needed."""

    def __init__(self, definitions: Definitions, functions: Mapping[str, int]) -> None:
        self.used: dict[str, Definition] = {}
        self._definitions = definitions
        self._functions = dict(functions) | {
            called: len(d.parameters) for called, d in definitions.items() if d.parameters
        }
        self._bodies: dict[str, Node] = {}
        self._count = 0

    def fill_in(self, text: str) -> str:
        """Text that needs no definition comes back exactly as it was typed."""
        tree = parse_tree(text, functions=self._functions)
        try:
            expanded = self._expand(tree, {}, ())
            return text if expanded == tree else unparse(_within_limit(expanded))
        except RecursionError:
            raise InputError("the definitions nest too deeply") from None

    def _expand(self, node: Node, bound: Mapping[str, Node], within: tuple[str, ...]) -> Node:
        called = str(node.value) if node.op == "name" else node.op
        if node.op == "name" and called in bound:
            return bound[called]
        args = tuple(self._expand(arg, bound, within) for arg in node.args)
        definition = self._definitions.get(called)
        if definition is None or not (node.op == "name" or definition.parameters):
            return Node(node.op, args, node.value)
        if len(args) != len(definition.parameters):
            raise InputError(f"{called} is defined as a function; write {definition.head}")
        if called in within:
            raise InputError(f"the definitions are circular: {' -> '.join((*within, called))}")
        self._count += 1
        if len(within) >= MAX_NESTING or self._count > MAX_EXPANSIONS:
            raise InputError(
                f"definitions may nest {MAX_NESTING} deep and be used {MAX_EXPANSIONS:,} times"
            )
        values = dict(zip(definition.parameters, args, strict=True))
        return _within_limit(self._expand(self._body(called), values, (*within, called)))

    def _body(self, called: str) -> Node:
        if called not in self._bodies:
            definition = self.used[called] = self._definitions[called]
            try:
                self._bodies[called] = parse_tree(definition.body, functions=self._functions)
            except InputError as error:
                raise InputError(f"in the definition of {definition.head}: {error}") from None
        return self._bodies[called]


def _within_limit(node: Node) -> Node:
    if next(islice(walk(node), MAX_EXPANDED_NODES, None), None):
        raise InputError(
            f"with its definitions filled in, it has over {MAX_EXPANDED_NODES:,} terms"
        )
    return node
