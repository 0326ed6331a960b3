"""One claim's table, as the kinds of claim read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from theory._errors import InputError
from theory._formula import Node, parse_condition, parse_tree, parse_value, variables
from theory._io.toml import Fields
from verify._claims.definitions import (
    Definition,
    Definitions,
    Expansion,
    formula_text,
    read_definitions,
)

Vocabulary = Mapping[str, int] | None


@dataclass(frozen=True)
class Shared:
    """What a file gives to all of its claims."""

    definitions: Definitions = field(default_factory=dict)
    hypotheses: Mapping[str, list[str]] = field(default_factory=dict)
    given: tuple[str, ...] = ()


class ClaimFields(Fields):
    """Adds getters for formulas, which fill in definitions and validate the text.

    `functions` is a kind's own vocabulary, by name and arity. What is read through these getters
    is kept in `shown` as it was typed, for the report to typeset.
    """

    def __init__(
        self, table: Mapping[str, object], where: str, shared: Shared | None = None
    ) -> None:
        super().__init__(table, where)
        self.shown: list[tuple[str, str]] = []
        self.definitions_used: dict[str, Definition] = {}
        self._shared = shared or Shared()

    def formula(self, key: str, *, functions: Vocabulary = None) -> str:
        return self.filled(key, self.value(key), parse_value, functions)

    def formulas(self, key: str, *, functions: Vocabulary = None) -> list[str]:
        return [self.filled(key, item, parse_value, functions) for item in self.items(key)]

    def condition(self, key: str, *, functions: Vocabulary = None) -> str:
        return self.filled(key, self.value(key), parse_condition, functions)

    def conditions(self, key: str, *, functions: Vocabulary = None) -> list[str]:
        return [self.filled(key, item, parse_condition, functions) for item in self.items(key)]

    def assignments(self, key: str, *, functions: Vocabulary = None) -> dict[str, str]:
        """A table from variables to formulas, such as `value = { c = "1/2" }`."""
        return {
            self._variable(key, typed): self.filled(f"{key}: {typed}", item, parse_value, functions)
            for typed, item in self.table(key).as_typed.items()
        }

    def names(self, key: str) -> list[str]:
        return [self._variable(key, typed) for typed in self.texts(key)]

    def given(self, *, functions: Vocabulary = None) -> list[str]:
        """The file's hypotheses, then the sets named in `assume`, then the claim's own."""
        typed = list(self._shared.given)
        for group in self.texts("assume"):
            if group not in self._shared.hypotheses:
                known = ", ".join(self._shared.hypotheses) or "none"
                raise self.error(f"'assume' names {group!r}; the file's [hypotheses] are: {known}")
            typed += self._shared.hypotheses[group]
        return [
            self.filled("given", text, parse_condition, functions)
            for text in dict.fromkeys(typed + self.texts("given"))
        ]

    def check_occur(self, key: str, names: list[str], texts: list[str]) -> None:
        """A declared name that occurs nowhere is a slip that would change the claim."""
        if absent := sorted(set(names) - set(variables(*map(parse_tree, texts)))):
            raise self.error(f"'{key}' names {absent[0]}, which is not a variable of the claim")

    def _variable(self, key: str, typed: str) -> str:
        try:
            if (node := parse_tree(typed)).op == "name":
                return str(node.value)
        except InputError:
            pass
        raise self.error(f"'{key}' must name variables, one at a time, not {typed!r}")

    def filled(
        self, label: str, value: object, parse: Callable[..., Node], functions: Vocabulary
    ) -> str:
        text = formula_text(value)
        if text is None:
            raise self.error(f"'{label}' must be a formula in quotes")
        own = self.table("definitions").as_typed
        try:
            definitions = {**self._shared.definitions, **read_definitions(own)}
            expansion = Expansion(definitions, functions or {})
            filled = expansion.fill_in(text)
            parse(filled, functions=functions)
        except InputError as error:
            raise self.error(f"in '{label}': {error}") from None
        if (label, text) not in self.shown:
            self.shown.append((label, text))
        self.definitions_used |= expansion.used
        return filled
