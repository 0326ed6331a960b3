"""What remains to be shown at each node of a proof."""

from dataclasses import dataclass, replace

from theory._formula import Node, unparse
from theory._formula.tree import IMPLICATION, NEGATED
from verify._algebra import Rejected
from verify._algebra.signs import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    SIGNS,
    Context,
    Fact,
    opposite,
)


@dataclass(frozen=True)
class Claim:
    """Wherever the hypotheses hold, the conclusion is defined in all its parts, and is true.

    A hypothesis does not hold where it is undefined, unless the claim `is_total`: then it may.
    """

    hypotheses: tuple[Node, ...]
    conclusion: Node
    is_total: bool = False

    def given(self, *hypotheses: Node) -> "Claim":
        return replace(self, hypotheses=(*self.hypotheses, *hypotheses))

    def taking(self, text: str) -> tuple[Node, "Claim"]:
        """The hypothesis with this text, and the claim without it."""
        for place, hypothesis in enumerate(self.hypotheses):
            if unparse(hypothesis) == text:
                rest = self.hypotheses[:place] + self.hypotheses[place + 1 :]
                return hypothesis, replace(self, hypotheses=rest)
        raise Rejected(f"`{text}` is not among the hypotheses")


@dataclass(frozen=True)
class Goal:
    """The target holds at each point of the context; a fact, at those where its term is defined."""

    context: Context
    target: Fact | Claim

    @property
    def fact(self) -> Fact:
        if not isinstance(self.target, Fact):
            raise Rejected("this rule is for a single relation")
        return self.target

    @property
    def claim(self) -> Claim:
        if not isinstance(self.target, Claim):
            raise Rejected("this rule is for a claim with hypotheses")
        return self.target

    @property
    def lower_bound(self) -> int:
        """The signs of a target that says `term > 0` or `term >= 0`."""
        if self.fact.signs not in (POSITIVE, NONNEGATIVE):
            raise Rejected("this rule is for > and >=")
        return self.fact.signs

    def assuming(self, *facts: Fact) -> "Goal":
        return Goal(self.context.assume(*facts), self.target)


def upright(fact: Fact) -> Fact:
    """The same fact, with > or >= in place of < or <=."""
    flip = fact.signs in (NEGATIVE, NONPOSITIVE)
    return Fact(-fact.term, opposite(fact.signs)) if flip else fact


def without_negation(condition: Node, *, negate: bool = False) -> Node:
    """The condition, or its negation, in relations, `and` and `or` alone, by De Morgan's laws."""
    if condition.op in SIGNS:
        return Node(NEGATED[condition.op], condition.args) if negate else condition
    if condition.op == "not":
        return without_negation(condition.args[0], negate=not negate)
    if not condition.is_condition:
        raise Rejected("expected a condition")
    parts = tuple(without_negation(part, negate=negate) for part in condition.args)
    if condition.value == IMPLICATION and not negate:
        return Node("or", parts, IMPLICATION)
    return Node("or" if (condition.op == "or") != negate else "and", parts)


def consequences(hypothesis: Node) -> list[Node]:
    """Relations and `or`s that follow from a hypothesis without negation: its separate parts."""
    if hypothesis.op == "and":
        return [found for part in hypothesis.args for found in consequences(part)]
    if hypothesis.op in (">", ">="):
        return consequences(Node(hypothesis.op.replace(">", "<"), hypothesis.args[::-1]))
    if hypothesis.op in ("<", "<="):
        low, high = hypothesis.args
        if low.op in ("Max", "Abs"):
            lows = low.args if low.op == "Max" else (low.args[0], Node("neg", low.args))
            return consequences(Node("and", tuple(Node(hypothesis.op, (x, high)) for x in lows)))
        if high.op == "Min":
            highs = high.args
            return consequences(Node("and", tuple(Node(hypothesis.op, (low, x)) for x in highs)))
    return [hypothesis]


def claim_of(given: list[Node], conclusion: Node, *, is_total: bool = False) -> Claim:
    hypotheses = consequences(without_negation(Node("and", tuple(given))))
    return Claim(tuple(hypotheses), without_negation(conclusion), is_total)
