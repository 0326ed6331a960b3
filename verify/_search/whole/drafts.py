"""Facts and proofs as the search holds them. Steps are written only for those that get used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

from theory._formula import Node
from verify._logic.normal import polynomial
from verify._logic.polynomials import Polynomial
from verify._logic.rules import Rule


class Unfinished(Exception):
    """A proof that was put off cannot be completed after all."""


@final
@dataclass(eq=False)
class Fact:
    """`depth` is that of the context in which it holds. An assumption has no `derivation`."""

    label: str
    formula: Node
    depth: int
    derivation: "Draft | None" = None
    generation: int = 0  # how many instances lie between it and the statement
    solves_for: Node | None = None  # of an equation that is meant for rewriting
    is_for_rewriting: bool = True
    is_routine: bool = False  # whether the prover for real numbers knows it anyway

    @cached_property
    def gap(self) -> Polynomial:
        """Of a comparison, what it compares with 0."""
        return polynomial(self.formula.args[0])

    def __repr__(self) -> str:
        return f"{self.label}: {self.formula.text}"


@final
@dataclass(eq=False)
class Draft:
    """Steps, the drafts for their premises, and the facts that they cite, in any order."""

    depth: int
    write: Callable[[], Sequence["Item"]]

    @cached_property
    def items(self) -> Sequence["Item"]:
        return self.write()

    @cached_property
    def needs(self) -> list[Fact]:
        """The facts that it takes from the context in which it starts."""
        found: dict[Fact, None] = {}

        def add(fact: Fact) -> None:
            if fact not in found:
                found[fact] = None
                if fact.derivation and fact.depth > self.depth:
                    for earlier in fact.derivation.needs:
                        add(earlier)

        for item in self.items:
            if isinstance(item, Draft | Fact):
                for fact in item.needs if isinstance(item, Draft) else [item]:
                    add(fact)
        return [fact for fact in found if fact.depth <= self.depth]


Item = Rule | Draft | Fact


def written(draft: Draft) -> list[Rule]:
    """Each fact is derived as early as it can be, so that the cases below share it."""
    steps: list[Rule] = []

    def write(draft: Draft, derived: set[Fact]) -> None:
        for fact in draft.needs:
            if fact.derivation and fact not in derived:
                write(fact.derivation, derived)
                derived.add(fact)
        for item in draft.items:
            if isinstance(item, Draft):
                write(item, set(derived))
            elif not isinstance(item, Fact):
                steps.append(item)

    write(draft, set())
    return steps
