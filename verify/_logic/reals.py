"""The leaves of a whole proof: claims about real numbers, with unknowns in place of other terms."""

from collections.abc import Iterable, Mapping

from theory._formula import Node, name, number, variables, walk
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import INTEGER, RELATIONS, with_arguments
from verify._algebra import Rejected
from verify._kernel.goals import Goal
from verify._kernel.proofs import goal_of
from verify._logic.normal import negation, polynomial, square

NOT_REAL = ("apply", "dot", "norm", "sum", "prod", "max", "min", "Mean", "all", "any")


def real_goal(facts: Iterable[Node], goal: Node, unknowns: Mapping[str, Node]) -> Goal:
    """A goal that implies this one. Each unknown is a new name for a term or a quantified formula.

    The formulas are in normal form. A quantified one is true just where its unknown is positive.
    """
    formulas = [*facts, goal]
    if clash := set(unknowns).intersection(variables(*formulas, *unknowns.values())):
        raise Rejected(f"{min(clash)} is not a new name")
    names = {
        term: name(key, INTEGER if not term.is_condition and is_integer(term) else "")
        for key, term in unknowns.items()
    }

    def abstracted(node: Node) -> Node:
        if node.op == "any":
            return Node("not", (abstracted(negation(node)),))
        if node in names and node.op == "all":
            return Node(">", (names[node], number(0)))
        if node in names and not node.is_condition and not is_vector(node):
            return names[node]
        if node.op in NOT_REAL or (node.op == "name" and node.sort not in ("", INTEGER)):
            raise Rejected(f"`{node.text}` needs an unknown to stand for it")
        return with_arguments(node, tuple(map(abstracted, about_numbers(node).args)))

    *given, claim = reals = [abstracted(formula) for formula in formulas]
    parts = (part for formula in reals for part in walk(formula))
    integers = sorted({str(part.value) for part in parts if part.sort == INTEGER})
    return goal_of(given, claim, integers, is_total=True)


def about_numbers(node: Node) -> Node:
    """A vector is 0 just where its inner product with itself is."""
    if node.op in RELATIONS and is_vector(node.args[0]):
        return Node(node.op, (square(polynomial(node.args[0])).tree, number(0)))
    return node
