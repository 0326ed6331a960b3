"""A witness as a person would write it."""

from collections.abc import Mapping
from dataclasses import dataclass

from theory._formula import Node, links, name, number, substitute
from theory._formula.definitions import head_names
from theory._formula.sorts import is_vector
from theory._formula.tree import (
    OUTCOME,
    RELATIONS,
    VECTOR,
    bound_variable,
    conjunction,
    with_arguments,
)
from verify._algebra.balls import enclose, holds
from verify._logic.instances import Value, Values
from verify._logic.statements import Meaning
from verify._logic.theorems import failing
from verify._logic.witnesses import Given, Witness, read_formula
from verify._search.instances.hints import PROBABILITIES
from verify._search.instances.tidying import text_of, tidy

_SHORT = 24  # characters; a longer exact value of a side is shown rounded


@dataclass(frozen=True)
class Sides:
    """A comparison of the claim that is false, the indices `at` which it is, and its two values.

    A value that is rounded begins with "about".
    """

    comparison: Node
    at: dict[str, str]
    left: str
    right: str


def described(meaning: Meaning, witness: Witness) -> dict[str, str]:
    """A table lists the entries that matter; the others are 0. A random name lists its outcomes."""
    writer, found = Given(witness), {}
    if any(OUTCOME in entry.parameters for entry in meaning.scope.values()):
        found[PROBABILITIES] = f"[{', '.join(witness.probabilities)}]"
    # Sizes first, then numbers and vectors, then functions.
    ranks = {k: (len(e.parameters), e.sort != "integer", e.sort) for k, e in meaning.scope.items()}
    for head in sorted(witness.values, key=lambda head: ranks[head_names(head)[0]]):
        key, *names = head_names(head)
        parameters, result, _ = meaning.scope[key]
        sorts = dict(zip(names, parameters, strict=True))
        body = read_formula(witness.values[head], sorts)
        outcome = names.pop() if OUTCOME in parameters else None

        def shown(formula: Node, outcome: str | None = outcome, result: str = result) -> str:
            if outcome is None:
                return _text(formula, result, writer)
            each = ({outcome: number(k + 1)} for k in range(len(witness.probabilities)))
            return f"[{', '.join(shown(tidy(substitute(formula, at)), None) for at in each)}]"

        table = {
            tuple(_text(at[x], sorts[x], writer) if x in at else x for x in names): (
                shown(tidy(substitute(value, at)))
            )
            for at, value in _entries(body, names)
        }
        if table and not any(text in names for place in table for text in place):
            entries = (f"{_key(place)}: {value}" for place, value in table.items())
            found[key] = f"{{{', '.join(entries)}}}"
        else:
            for place, value in (table or {tuple(names): shown(tidy(body))}).items():
                found[f"{key}({', '.join(place)})" if place else key] = value
    return found


def _key(place: tuple[str, ...]) -> str:
    return place[0] if len(place) == 1 else f"({', '.join(place)})"


def _entries(body: Node, names: list[str]) -> list[tuple[dict[str, Node], Node]]:
    """If the formula is a table: each place, by the values of these parameters, and its entries.

    A random table has several branches for one place, one for each outcome.
    """
    if body.op != "Piecewise" or body.args[-2:] != (number(0), Node("true")):
        return []
    places: dict[tuple[tuple[str, Node], ...], list[Node]] = {}
    for value, when in zip(body.args[:-2:2], body.args[1:-2:2], strict=True):
        tests = links(when)
        if any(t.op != "==" or t.args[0].op != "name" or t.args[1].free - {"axis"} for t in tests):
            return []
        place = tuple((t.args[0].text, tidy(t.args[1])) for t in tests if t.args[0].text in names)
        others = conjunction(test for test in tests if test.args[0].text not in names)
        places.setdefault(place, []).extend([value, others])
    if () in places:
        return []
    return [(dict(at), Node("Piecewise", (*b, *body.args[-2:]))) for at, b in places.items()]


def _text(formula: Node, result: str, writer: Given) -> str:
    def with_coordinates(node: Node, is_needed: bool = False) -> Node:
        if (is_needed or is_vector(node)) and node.free <= {"axis"}:
            return name(_value_text(writer.vector(writer.term(node, {"axis": writer.axis}))))
        return with_arguments(node, tuple(map(with_coordinates, node.args)))

    return text_of(with_coordinates(formula, result == VECTOR))


def _value_text(value: Value) -> str:
    if isinstance(value, Node):
        return text_of(tidy(value))
    return f"[{', '.join(map(_value_text, value))}]"


def failing_sides(meaning: Meaning, witness: Witness) -> Sides | None:
    """Where a counterexample breaks the claim. None if no single comparison of numbers shows it."""
    writer = _Watcher(witness)
    values = writer.values(witness.values, meaning.scope)
    for condition in failing(meaning):
        writer.failures.clear()
        writer.condition(condition, values)
    if not writer.failures:
        return None
    comparison, indices, around = writer.failures[0]
    sides = [writer.term(side, around) for side in comparison.args]
    if not all(isinstance(side, Node) for side in sides):
        sides = [writer.vector(side) for side in sides]
    texts = [_value_text(side) for side in sides]
    for digits in (6, 12, 30, 100):
        left, right = (
            text if len(text) <= _SHORT and "(" not in text else f"about {_rounded(side, digits)}"
            for side, text in zip(sides, texts, strict=True)
        )
        if left != right or texts[0] == texts[1]:
            break
    return Sides(comparison, dict(indices), left, right)


def _rounded(value: Value, digits: int) -> str:
    if isinstance(value, Node):
        return str(enclose(value, {}, 512).mid().str(digits, radius=False))
    return f"[{', '.join(_rounded(part, digits) for part in value)}]"


class _Watcher(Given):
    """Notes the comparisons that are false, within conditions that are false too."""

    def __init__(self, witness: Witness) -> None:
        super().__init__(witness)
        self.failures: list[tuple[Node, Mapping[str, str], Values]] = []
        self._indices: list[Node] = []

    def condition(self, node: Node, values: Values, sign: int = 1) -> Node:
        before = len(self.failures)
        self._indices += [bound_variable(node)] if node.index else []
        written = super().condition(node, values, sign)
        if node.index:
            self._indices.pop()
        if sign < 0 and (written.free or holds(written, {}) is not False):
            del self.failures[before:]
        elif sign < 0 and node.op in RELATIONS:
            at = {
                "outcome" if index.sort == OUTCOME else index.text: _value_text(value)
                for index in self._indices
                if not callable(value := values[index.text])
            }
            self.failures.append((node, at, values))
        return written
