"""What remains to be shown at each point of a whole proof."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from theory._formula import Node, name, parse_tree, substitute
from theory._formula.declarations import Declarations
from theory._formula.definitions import head_names
from theory._formula.explicit import read_explicit
from theory._formula.parser import Declared
from theory._formula.sorts import has_sort
from theory._formula.tree import OUTCOME, binding, with_arguments
from verify._algebra import Rejected
from verify._logic.normal import normal


@dataclass(frozen=True)
class Sequent:
    """At all values of the names in the scope, the facts imply the goal. All are in normal form."""

    scope: Declarations
    facts: Mapping[str, Node]
    goal: Node

    def fact(self, label: str) -> Node:
        if label not in self.facts:
            raise Rejected(f"there is no fact called {label!r}")
        return self.facts[label]

    def knowing(self, label: str, fact: Node) -> "Sequent":
        return replace(self, facts={**self.facts, **labelled(label, normal(fact))})

    def showing(self, goal: Node) -> "Sequent":
        return replace(self, goal=normal(goal))

    def formula(self, text: str) -> Node:
        return normal(read_explicit(text, self.scope))

    def condition(self, text: str) -> Node:
        if not (node := self.formula(text)).is_condition:
            raise Rejected(f"`{text}` is not a condition")
        return node

    def term(self, text: str, sort: str | None = None) -> Node:
        node = read_explicit(text, self.scope)
        if node.is_condition or not (
            has_sort(node, sort) if sort is not None else node.sort != OUTCOME
        ):
            raise Rejected(f"`{text}` is not of the type that is needed")
        return node

    def with_new(self, text: str, sort: str) -> tuple["Sequent", Node]:
        """A name that nothing mentions yet, and so stands for any value of its sort."""
        if text in self.scope or parse_tree(text) != name(text):
            raise Rejected(f"{text!r} is not a new name")
        return replace(self, scope={**self.scope, text: Declared((), sort)}), name(text, sort)

    def values_for(self, types: Declarations, at: Mapping[str, str]) -> dict[str, Node]:
        """A value for each name, from entries such as {"f(i)": "i**2"}, or else the same name."""
        values = {}
        for head, text in at.items():
            key, *parameters = head_names(head)
            if key not in types or len(parameters) != len(types[key].parameters):
                raise Rejected(f"there is nothing called {head} to give a value to")
            inside, variables = self, []
            for parameter, sort in zip(parameters, types[key].parameters, strict=True):
                inside, variable = inside.with_new(parameter, sort)
                variables.append(variable)
            values[key] = function_of(variables, inside.term(text, types[key].sort))
        for key in types.keys() - values.keys():
            here = self.scope.get(key)
            if not here or here.parameters != types[key].parameters:
                raise Rejected(f"{key} needs a value")
            if not has_sort(variable := name(key, here.sort), types[key].sort):
                raise Rejected(f"{key} has another type here")
            values[key] = variable
        return values


def labelled(label: str, fact: Node) -> dict[str, Node]:
    """The parts of an `and` called h are facts too, called h.1, h.2 and so on."""
    parts = enumerate(fact.args if fact.op == "and" else (), 1)
    return {label: fact} | {f"{label}.{place}": part for place, part in parts}


def function_of(parameters: list[Node], body: Node) -> Node:
    for parameter in reversed(parameters):
        body = binding("lambda", parameter, body)
    return body


def instantiated(node: Node, values: Mapping[str, Node]) -> Node:
    """The formula at these values of its variables and functions."""
    return substitute(node, values, _applied)


def opened(binder: Node, value: Node) -> Node:
    """The binder's body, at this value of its index."""
    return substitute(binder.args[-1], {binder.index: value})


def _applied(node: Node, args: tuple[Node, ...]) -> Node:
    if node.op != "apply" or args[0].op != "lambda":
        return with_arguments(node, args)
    function, *arguments = args
    for argument in arguments:
        function = opened(function, argument)
    return function
