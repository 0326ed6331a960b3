"""What is known at one place in a proof, with all that the search has worked out there."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from theory._formula import Node, name
from theory._formula.parser import Declared
from theory._formula.tree import RELATIONS, binding
from verify._logic.normal import TRUE, condition
from verify._logic.rules import Have, Known
from verify._search.prover.engine import OutOfTime
from verify._search.whole.drafts import Draft, Fact, Item, Unfinished

_NEW_NAMES = {"integer": "k", "": "y", "vector": "z", "outcome": "omega"}


@dataclass(frozen=True)
class Effort:
    """`level` says which methods are tried, and for how long; `depth`, how many may be stacked."""

    level: int
    depth: int

    @property
    def deeper(self) -> "Effort":
        return Effort(self.level, self.depth - 1)


GLANCE = Effort(0, 0)


@dataclass
class Session:
    """What all the contexts of one search share."""

    scope: dict[str, Declared]
    deadline: float
    strategy: Callable[["Context", Node, Effort], Draft | None]
    induction: str = ""
    serials: Iterator[int] = field(default_factory=lambda: count(1))
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return left

    def new_label(self) -> str:
        return f"h{next(self.serials)}"

    def new_variable(self, sort: str) -> Node:
        texts = (f"{_NEW_NAMES[sort]}{serial}" for serial in count(1))
        text = next(text for text in texts if text not in self.scope)
        self.scope[text] = Declared((), sort)
        return name(text, sort)


class Context:
    """It sees the facts of the contexts around it, also those that they learn later."""

    def __init__(self, session: Session, parent: "Context | None" = None) -> None:
        self.session = session
        self.chain: list[Context] = [*parent.chain, self] if parent else [self]
        self.depth = len(self.chain)
        self.listed: list[Fact] = []  # the facts that methods look through
        self.memo: dict[Hashable, Any] = {}
        self._by_formula: dict[Node, Fact] = {}
        self._is_listed: set[Node] = set()

    @property
    def facts(self) -> list[Fact]:
        return [fact for context in self.chain for fact in context.listed]

    @property
    def size(self) -> int:
        return sum(len(context.listed) for context in self.chain)

    def find(self, formula: Node) -> Fact | None:
        return next((c._by_formula[formula] for c in self.chain if formula in c._by_formula), None)

    def recall(self, key: Hashable) -> Any:
        """What this context, or one around it, has noted under the key."""
        return next((c.memo[key] for c in reversed(self.chain) if key in c.memo), None)

    def is_first_time(self, key: Hashable) -> bool:
        if self.recall(key):
            return False
        self.memo[key] = True
        return True

    def learn(self, fact: Fact) -> list[Fact]:
        """List the fact, or each part of an `and`. Returns the parts."""
        self._by_formula.setdefault(fact.formula, fact)
        parts = parts_of(fact)
        for part in parts:
            self._by_formula.setdefault(part.formula, part)
            if not any(part.formula in context._is_listed for context in self.chain):
                self._is_listed.add(part.formula)
                self.listed.append(part)
        return parts

    def draft(self, *items: Item) -> Draft:
        return Draft(self.depth, lambda: items)

    def later(self, find: Callable[[], Draft | None]) -> Draft:
        """For a proof that is sure to be found, and may not be needed."""

        def write() -> Sequence[Item]:
            if (found := find()) is None:
                raise Unfinished(find)
            return [found]

        return Draft(self.depth, write)

    def known(self, *facts: Fact) -> Draft:
        return self.draft(*facts, Known())

    def derived(self, formula: Node, steps: Callable[[str], Sequence[Item]]) -> Fact:
        """A fact that these steps add, given its label."""
        label = self.session.new_label()
        return Fact(label, formula, self.depth, Draft(self.depth, lambda: steps(label)))

    def have(self, formula: Node, proof: Draft) -> Fact:
        if (fact := self.find(formula)) is None:
            fact = self.derived(formula, lambda label: [Have(label, formula.text), proof])
            self._by_formula[formula] = fact
        return fact

    def prove(self, goal: Node, effort: Effort = GLANCE) -> Draft | None:
        if fact := self.find(goal):
            return self.known(fact)
        if goal == TRUE:
            return self.known()
        self.session.seconds_left()
        key = "tried", goal, effort
        if self.memo.get(key) in (self.size, "now") or (effort.level and key in self.memo):
            return None
        self.memo[key] = "now"
        proof = self.session.strategy(self, goal, effort)
        self.memo[key] = None if proof else self.size
        if proof:
            self.have(goal, proof)
        return proof

    def establish(self, goal: Node, effort: Effort = GLANCE) -> Fact | None:
        proof = self.prove(goal, effort)
        return proof and self.have(goal, proof)

    def assuming(self, formula: Node) -> tuple["Context", Fact]:
        if ("assuming", formula) not in self.memo:
            inner = Context(self.session, self)
            fact = Fact(self.session.new_label(), formula, inner.depth)
            inner.learn(fact)
            self.memo["assuming", formula] = inner, fact
        return self.memo["assuming", formula]

    def fixing(self, sort: str, purpose: Hashable = None) -> tuple["Context", Node]:
        """A context with one more variable, which is the same each time that it is asked for."""
        if (key := ("fixing", sort, purpose)) not in self.memo:
            self.memo[key] = Context(self.session, self), self.session.new_variable(sort)
        return self.memo[key]

    def at_one_index(self, binder: Node) -> tuple["Context", Node]:
        """A context with an arbitrary member of the binder's range."""
        inner, index = self.fixing(binder.args[0].sort)
        if ends := binder.args[1:-1]:
            within = Node("and", (Node("<=", (ends[0], index)), Node("<=", (index, ends[1]))))
            inner, _ = inner.assuming(condition(within))
        return inner, index


def parts_of(fact: Fact) -> list[Fact]:
    if fact.formula.op != "and":
        return [fact] * (fact.formula != TRUE)
    whole = Draft(fact.depth, lambda: [fact])
    return [
        Fact(
            f"{fact.label}.{place}", part, fact.depth, whole, fact.generation, None, fact.is_routine
        )
        for place, part in enumerate(fact.formula.args, 1)
    ]


def is_comparison(formula: Node) -> bool:
    return formula.op in RELATIONS


def over(binder: Node, index: Node, body: Node, op: str = "") -> Node:
    """A binder with the range of this one."""
    return binding(op or binder.op, index, *binder.args[1:-1], body)
