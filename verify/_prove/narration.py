"""A whole proof as a person would write it. Formulas are in backticks.

Signs, ranges and that the terms are defined go without saying.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice

from theory._formula import Node
from theory._formula.tree import OUTCOME
from verify._logic import rules
from verify._logic.normal import FALSE
from verify._prove.folding import Folding
from verify._prove.notation import with_range
from verify._prove.outline import MAX_FORMULA, MAX_LINES
from verify._prove.passages import (
    ASSUMED,
    GIVEN,
    INDUCTION,
    INSTANCE,
    SHOWN,
    Move,
    Passage,
    Source,
    passage_of,
)
from verify._theories import Statement

Names = Mapping[str, Node]  # what the proof's own variables are called


def narrated(statement: Statement, steps: tuple[rules.Rule, ...]) -> list[str]:
    """Indented by two spaces for each level."""
    passage = passage_of(statement, steps)  # type: ignore[arg-type]
    lines = list(islice(_Narrator(Folding(statement), passage).lines(passage, {}), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = ["The certificate holds the remaining steps."]
    return lines


def _behind(sources: Iterable[Source]) -> Iterator[Source]:
    """The facts that these are forms of, and the equations that made the forms."""
    for source in sources:
        yield from _behind([source.original]) if source.original else [source]
        yield from _behind(source.equations)
        if source.original:
            yield from _behind(cited for proof in source.proofs for cited in proof.cites)


def _branches(passage: Passage) -> list[Passage]:
    moves = (entry for entry in passage.entries if isinstance(entry, Move))
    return [branch for move in moves for branch in move.branches if not branch.is_about_domain]


@cache
def _is_worth_telling(passage: Passage) -> bool:
    has_induction = any(
        isinstance(entry, Move) and isinstance(entry.step, rules.Induct)
        for entry in passage.entries
    )
    return (
        has_induction
        or any(map(_is_notable, _behind(passage.cites)))
        or any(map(_is_worth_telling, _branches(passage)))
    )


def _is_notable(source: Source) -> bool:
    if source.kind == SHOWN:
        return any(map(_is_worth_telling, source.proofs))
    return source.kind not in (GIVEN, ASSUMED)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


class _Narrator:
    def __init__(self, folding: Folding, whole: Passage) -> None:
        self.folding, self.needed = folding, set[Source]()
        self._note_needs(whole)

    def _note_needs(self, passage: Passage) -> None:
        for source in _behind(passage.cites):
            if source not in self.needed:
                self.needed.add(source)
                for proof in source.proofs:
                    self._note_needs(proof)
        for branch in _branches(passage):
            self._note_needs(branch)

    def show(self, formula: Node, names: Names) -> str:
        text = self.folding.text(formula, names)
        return f"`{text}`" if len(text) <= MAX_FORMULA else "a long formula"

    def lines(self, passage: Passage, names: Names) -> Iterator[str]:
        names, goal = dict(names), passage.goal
        for entry in passage.entries:
            if isinstance(entry, Move):
                yield from self._move(entry, names)
                goal = entry.after
            elif entry in self.needed and _is_notable(entry):
                yield from self._fact(entry, names)
        if passage.last is not None:
            yield self._conclusion(passage, goal, names)

    def _conclusion(self, passage: Passage, goal: Node, names: Names) -> str:
        return "That is a contradiction." if goal == FALSE else f"So {self.show(goal, names)}."

    def _fact(self, source: Source, names: Names) -> Iterator[str]:
        formula = self.show(source.formula, names)
        if source.kind == SHOWN:
            yield f"Next, {formula}:"
            yield from _indented(self.lines(source.proofs[0], names))
            return
        reasons = {
            INSTANCE: "By hypothesis",
            INDUCTION: "By induction",
            "by": f"By `{source.lemma}`",
        }
        yield f"{reasons.get(source.kind, f'By {source.lemma}')}, {formula}."
        for proof in filter(_is_worth_telling, source.proofs):
            yield from _indented([f"This needs {self.show(proof.goal, names)}:"])
            yield from _indented(_indented(self.lines(proof, names)))

    def _move(self, move: Move, names: dict[str, Node]) -> Iterator[str]:
        step = move.step
        if isinstance(step, rules.Fix | rules.Induct):
            taken = [value.text for value in names.values()]
            names[step.variable] = index = self.folding.index_for(with_range(move.before), taken)
            if isinstance(step, rules.Induct):
                yield f"Induct on `{index.text}`."
            else:
                yield "Take any outcome." if index.sort == OUTCOME else f"Take any `{index.text}`."
        elif isinstance(step, rules.Suppose) and move.added:
            yield f"Suppose that {self.show(move.added, names)}."
        elif isinstance(step, rules.Obtain) and move.added:
            yield f"There is `{step.variable}` with {self.show(move.added, names)}."
        branches = [branch for branch in move.branches if not branch.is_about_domain]
        for branch in branches:
            if len(branches) == 1:
                yield from self.lines(branch, names)
                continue
            heading = "Case" if branch.assumption else "Part"
            yield f"{heading} {self.show(branch.assumption or branch.goal, names)}:"
            yield from _indented(self.lines(branch, names))
