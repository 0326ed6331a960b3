"""Read a claim's `example`: values for some of its names, written as a witness is shown."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from theory._errors import InputError
from theory._formula import Node, name, number, rational_value, substitute, walk
from theory._formula.declarations import Declarations
from theory._formula.definitions import head_names
from theory._formula.explicit import read_explicit
from theory._formula.parser import Declared
from theory._formula.sorts import has_sort
from theory._formula.tree import INTEGER, OUTCOME, VECTOR, conjunction, fresh_name
from verify._logic.witnesses import MAX_DIMENSION
from verify._search.instances.families import AXIS, Family, parameter

PROBABILITIES = "probabilities"

_KINDS = {"": "a number", INTEGER: "an integer", VECTOR: "a vector"}


@dataclass
class Hint:
    """A name's value is one more equation, and a function's is its only family."""

    equations: list[Node] = field(default_factory=list)
    formulas: dict[str, Family] = field(default_factory=dict)
    weights: list[Node] = field(default_factory=list)
    dimension: int = 1
    outcomes: int = 0  # if it is not fixed


def read_hint(table: Mapping[str, str], scope: Declarations) -> Hint:
    reader = _Reader(scope)
    for head, text in table.items():
        try:
            reader.read(head, str(text))
        except InputError as error:
            raise InputError(f"in the example, {head}: {error}") from None
    try:
        TopologicalSorter(reader.needs).prepare()
    except CycleError as error:
        raise InputError(f"the example is circular: {' -> '.join(error.args[1])}") from None
    return reader.hint


class _Reader:
    def __init__(self, scope: Declarations) -> None:
        self.scope, self.hint = scope, Hint()
        self.needs: dict[str, frozenset[str]] = {}
        self.axis = fresh_name("axis", scope)

    def read(self, head: str, text: str) -> None:
        try:
            key, *names = head_names(head)
        except InputError:
            raise InputError('write a name, or one with its parameters as in "w(t)"') from None
        if key in (PROBABILITIES, "prob") and key not in self.scope:
            return self._probabilities(text)
        if key not in self.scope:
            raise InputError(f"the claim has no {key}; its names are {', '.join(self.scope)}")
        if key in self.needs:
            raise InputError(f"{key} is given twice")
        parameters, result, _ = self.scope[key]
        sorts = [sort for sort in parameters if sort != OUTCOME]
        entries = _items(text, "{}") if sorts else None
        if len(names) != len(sorts) and (names or entries is None):
            raise InputError(f"{key} takes {len(sorts)} argument(s), not {len(names)}")
        places = {text: parameter(k, sorts[k]) for k, text in enumerate(names)}

        def value(text: str) -> Node:
            if len(sorts) == len(parameters):
                return self._formula(text, places, result)
            return self._random(text, places, result, parameter(len(sorts), OUTCOME))

        if entries is None:
            formula = value(text)
        else:
            branches = []
            for place, _, entry in (item.partition(":") for item in entries):
                at = _items(place, "()") or [place]
                if len(at) != len(sorts) or not entry.strip():
                    raise InputError("write a table like {1: 3, 2: 4}, or {(1, 1): 3, (1, 2): 4}")
                tests = (
                    Node("==", (parameter(k, sort), self._formula(at[k], {}, sort)))
                    for k, sort in enumerate(sorts)
                )
                branches += [value(entry), conjunction(tests)]
            formula = Node("Piecewise", (*branches, number(0), Node("true")))
        self.needs[key] = formula.free.intersection(self.scope)
        if parameters:
            self.hint.formulas[key] = Family(formula, (), key)
        else:
            self.hint.equations.append(Node("==", (name(key, result), formula)))
        return None

    def _probabilities(self, text: str) -> None:
        weights = [self._formula(item, {}, "") for item in _items(text, "[]") or []]
        values = [rational_value(weight) or 0 for weight in weights]
        if sum(values) != 1 or min(values) <= 0:
            raise InputError("write positive fractions that add up to 1, as in [1/3, 2/3]")
        self._count_outcomes(len(weights))
        self.hint.weights = weights

    def _count_outcomes(self, count: int) -> None:
        if self.hint.outcomes not in (0, count):
            raise InputError(f"this has {count} outcome(s), and another {self.hint.outcomes}")
        self.hint.outcomes = count

    def _random(self, text: str, places: Mapping[str, Node], result: str, outcome: Node) -> Node:
        """A list has a value for each outcome, unless it is the coordinates of a vector."""
        items = _items(text, "[]")
        if items is None or (result == VECTOR and "[" not in "".join(items)):
            return self._formula(text, places, result)
        self._count_outcomes(len(items))
        branches = [
            part
            for k, item in enumerate(items, 1)
            for part in (self._formula(item, places, result), Node("==", (outcome, number(k))))
        ]
        return Node("Piecewise", (*branches[:-1], Node("true")))

    def _formula(self, text: str, places: Mapping[str, Node], result: str) -> Node:
        def spelled(found: re.Match[str]) -> str:
            items = enumerate(_items(found[0], "[]") or [], 1)
            return f"({' + '.join(f'({item})*{self.axis}({k})' for k, item in items)})"

        known = {key: e for key, e in self.scope.items() if OUTCOME not in e.parameters}
        known |= {key: Declared((), place.sort) for key, place in places.items()}
        known[self.axis] = Declared((INTEGER,), VECTOR)
        formula = read_explicit(re.sub(r"\[[^\[\]]*\]", spelled, text), known)
        if formula.is_condition or not has_sort(formula, result):
            raise InputError(f"`{text.strip()}` is not {_KINDS[result]}")
        for part in walk(formula):
            if part.op == "apply" and part.args[0].value == self.axis:
                needed = int(rational_value(part.args[1]) or 1)
                self.hint.dimension = max(self.hint.dimension, needed)
        if self.hint.dimension > MAX_DIMENSION:
            raise InputError(f"a vector may have at most {MAX_DIMENSION} coordinates")
        return substitute(formula, {**places, self.axis: name(AXIS, VECTOR)})


def _items(text: str, brackets: str) -> list[str] | None:
    """The parts between the commas, if the text is one list in these brackets."""
    text = text.strip()
    if text[:1] + text[-1:] != brackets:
        return None
    items, depth = [""], 0
    for letter in text[1:-1]:
        depth += (letter in "([{") - (letter in ")]}")
        if depth < 0:
            return None
        if letter == "," and not depth:
            items.append("")
        else:
            items[-1] += letter
    if not all(map(str.strip, items)):
        raise InputError(f"`{text}` has an empty entry")
    return items
