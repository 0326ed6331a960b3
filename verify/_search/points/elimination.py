"""Use the equations among the constraints to give some variables in terms of the others."""

import random
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from theory._formula import Node, parse_tree, substitute, variables, walk
from theory._functions import FUNCTIONS
from verify._search.points.solving import roots
from verify._search.points.trees import collected, size

_LARGEST_SUBSTITUTED = 2500
_LARGEST_UNCOLLECTED = 60
_MOST_OPTIONS = 8
_FEW_EQUATIONS = 4


class Solution(NamedTuple):
    root: Node
    equation: Node


class Elimination:
    """A root may use the variables that are solved after it, and those that stay free.

    `branch` chooses among the roots; `branches` counts the choices. If `numerically`, each equation
    that has no formula, or more roots than formulas could give, gets a variable in `implicit`.
    """

    def __init__(
        self,
        constraints: Sequence[Node],
        integer: Collection[str],
        chance: random.Random,
        *,
        branch: int,
        numerically: bool,
    ) -> None:
        self.left = list(constraints)
        self.solved: dict[str, Solution] = {}
        self.implicit: dict[str, Node] = {}
        self.branches = 1
        self._integer, self._chance, self._numerically = integer, chance, numerically
        while options := self._options():
            _, variable, equation = min(options, key=lambda option: option[0])
            found = roots(*equation.args, variable)
            root = found[branch // self.branches % len(found)]
            rest = [replaced(c, variable, root) for c in self.left if c is not equation]
            if any(variable in c.free for c in rest):
                break
            self.solved[variable], self.left = Solution(root, equation), rest
            self.branches *= len(found)
        if numerically:
            self._assign_variables()

    def _equations(self) -> list[Node]:
        return sorted((c for c in self.left if c.op == "==" and c.free), key=size)

    def _options(self) -> list[tuple[tuple[bool, float], str, Node]]:
        options, equations = [], self._equations()
        # An equation is best read as a definition. A small system can afford to try other ways.
        discount = 0.05 if len(equations) + len(self.solved) > _FEW_EQUATIONS else 0.3
        for equation in equations:
            names = self._chance.sample(variables(equation), len(equation.free))
            for name in sorted(
                names, key=lambda n: (n in self._integer, not _defines(equation, n))
            ):
                found = roots(*equation.args, name)
                if found and not (self._numerically and _repeats(equation, name)):
                    cost = sum(map(size, found)) * self._chance.lognormvariate(0, 1)
                    cost *= discount if _defines(equation, name) else 1
                    options.append(((name in self._integer, cost), name, equation))
                if len(options) >= _MOST_OPTIONS:
                    return options
        return options

    def _assign_variables(self) -> None:
        """Each equation gets a variable that no earlier one mentions."""
        taken = set(self._integer)
        for equation in sorted(self._equations(), key=lambda equation: len(equation.free)):
            if names := sorted(equation.free - taken):
                self.implicit[self._chance.choice(names)] = Node("-", equation.args)
                self.left.remove(equation)
                taken |= equation.free


def _defines(equation: Node, name: str) -> bool:
    return any(side.op == "name" and side.value == name for side in equation.args)


def _repeats(equation: Node, name: str) -> bool:
    """Whether the variable is inside a function that may take a value again and again."""
    return any(name in node.free and _may_repeat(node.op) for node in walk(equation))


@cache
def _may_repeat(op: str) -> bool:
    if op not in FUNCTIONS:
        return False
    if definition := FUNCTIONS[op].definition:
        return any(_may_repeat(node.op) for node in walk(parse_tree(definition)))
    return FUNCTIONS[op].shift is not None


def replaced(condition: Node, variable: str, root: Node) -> Node:
    """The condition with the root in place of the variable, unless that is too large."""
    if variable not in condition.free:
        return condition
    result = substitute(condition, {variable: root})
    if size(result) > _LARGEST_UNCOLLECTED:  # or a linear system's size would multiply
        result = collected(result)
    return result if size(result) <= _LARGEST_SUBSTITUTED else condition
