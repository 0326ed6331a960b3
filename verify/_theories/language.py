"""What the theories share in reading a statement, and in stating a theorem."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from theory._errors import InputError
from theory._formula import Node
from theory._formula.tokens import tokenize
from theory._formula.tree import IMPLICATION

DERIVATIVES = ("diff", "Derivative")
INTEGRALS = ("Integral", "integral")


def refuse_calls(text: str, refused: Collection[str], kind: str) -> None:
    """A kind refuses `diff` because its terms, such as w(T), depend on variables unseen."""
    for called, following in pairwise(tokenize(text)):
        if called.text in refused and following.text == "(":
            raise InputError(
                f"{called.text}(...) cannot be used in a claim of kind {kind}; write its value out"
            )


def quantified(words: str, names: Iterable[str], condition: Node) -> Node:
    """The condition under one binder for each name. `words` are such as "for every real"."""
    for bound in reversed(list(names)):
        condition = Node(words, (Node("index", value=bound), condition))
    return condition


def conjunction(conditions: Sequence[Node]) -> Node:
    if len(conditions) == 1:
        return conditions[0]
    return Node("and", tuple(conditions)) if conditions else Node("true")


def implication(hypotheses: Sequence[Node], conclusion: Node) -> Node:
    if not hypotheses:
        return conclusion
    return Node("or", (Node("not", (conjunction(hypotheses),)), conclusion), IMPLICATION)
