"""A whole proof as a person would write it. Formulas are in backticks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from theory._formula import Node, links, name
from theory._formula.sorts import is_vector
from theory._formula.tree import INTEGER, OUTCOME
from verify._logic import rules
from verify._logic.normal import FALSE, TRUE, as_implication
from verify._prove.folding import Folding
from verify._prove.notation import range_of, with_range
from verify._prove.outline import MAX_FORMULA
from verify._prove.passages import (
    INDUCTION,
    INSTANCE,
    SHOWN,
    SQUARE,
    Move,
    Passage,
    Source,
    passage_of,
)
from verify._theories import Statement

MAX_LINES = 80

# How a lemma is announced, by a part of its name. The first that fits counts.
_PHRASES = {
    "Cauchy-Schwarz": "By Cauchy-Schwarz",
    "triangle inequality": "By the triangle inequality",
    "tangent": "By a tangent",
    "telescoping": "Telescoping",
    "swap": "Changing the order",
    "last ": "Splitting off the last term",
    "first ": "Splitting off the first term",
    "split": "Splitting the sum",
    "shift": "Shifting the index",
    "reverse": "Reversing the index",
    "one term": "Dropping the other terms",
    "but one": "Dropping the other terms",
    "mean": "Taking means",
    " sum": "Summing",
    "product": "Multiplying",
    "imum": "By the definition of the extreme",
    "ima": "Term by term",
}


def narrated(statement: Statement, steps: Iterable[rules.Rule]) -> list[str]:
    """Indented by two spaces for each level."""
    passage = passage_of(statement, steps)  # type: ignore[arg-type]
    narrator = _Narrator(Folding(statement), passage)
    return _merged(islice(narrator.concluded(passage, _Place()), MAX_LINES + 1))


def _merged(lines: Iterable[str]) -> list[str]:
    """Two short facts with one reason make one sentence."""
    found: list[str] = []
    for count, line in enumerate(lines):
        reason, comma, fact = line.partition(", `")
        if count == MAX_LINES:
            found.append("The certificate holds the remaining steps.")
        elif (
            comma and found and found[-1].startswith(reason + comma) and len(found[-1] + fact) < 90
        ):
            found[-1] = f"{found[-1].removesuffix('.')} and `{fact}"
        else:
            found.append(line)
    return found


@dataclass
class _Place:
    """What the proof's own variables are called here, and the formulas that have been stated."""

    names: dict[str, Node] = field(default_factory=dict)
    said: list[Node] = field(default_factory=list)

    def inner(self) -> "_Place":
        return _Place(dict(self.names), list(self.said))


class _Narrator:
    def __init__(self, folding: Folding, whole: Passage) -> None:
        self.folding, self.whole, self.needed = folding, whole, set[Source | Passage]()
        pending: list[Source | Passage] = [whole]
        while pending:
            if (part := pending.pop()) in self.needed:
                continue
            self.needed.add(part)
            is_routine = isinstance(part, Source) and part.proofs and part.is_a_sign
            if part.is_worth_telling or not is_routine:
                pending += part.parts

    def show(self, formula: Node, place: _Place) -> str:
        text = self.folding.text(formula, place.names)
        return f"`{text}`" if len(text) <= MAX_FORMULA else "a long formula"

    def concluded(self, passage: Passage, place: _Place) -> Iterator[str]:
        """With its goal as its last line, unless that has just been said."""
        has_reasons = bool(place.said) and not (passage.moves or passage.assumption)
        for line in self._lines(passage, place):
            has_reasons |= not line.startswith(("Take", "Suppose", "Induct"))
            yield line
        framing = [move for move in passage.moves if not isinstance(move.step, rules.Obtain)]
        goal = framing[-1].after if framing else passage.goal
        if passage.branches or (has_reasons and place.said[-1:] == [goal]):
            return
        if goal in (TRUE, FALSE):
            yield (
                "That is a contradiction."
                if goal == FALSE
                else "Multiplied out, it is an identity."
            )
        else:
            yield f"{'So' if has_reasons else 'By arithmetic,'} {self.show(goal, place)}."
        place.said.append(goal)

    def _lines(self, passage: Passage, place: _Place) -> Iterator[str]:
        for entry in passage.entries:
            if isinstance(entry, Move):
                yield from self._move(entry, place)
            elif entry in self.needed and entry.formula not in place.said:
                yield from self._fact(entry, place)

    def _fact(self, source: Source, place: _Place) -> Iterator[str]:
        is_the_claim = source.kind == SHOWN and source.formula in links(self.whole.goal)
        for proof in source.proofs:
            if is_the_claim and source.formula == self.whole.goal:
                yield from self.concluded(proof, place)
                place.said.append(source.formula)
            elif proof not in self.needed or proof.goal == TRUE:
                continue
            elif not proof.moves or proof.is_worth_telling or is_the_claim or source.is_stated:
                yield from self._aside(proof, place, is_stated=is_the_claim or source.is_stated)
        for behind in source.behind:
            if behind.kind == SQUARE:
                yield from self._fact(behind, place)
        if source.is_stated and source.formula not in place.said:
            yield self._statement(source, place)
            place.said.append(source.formula)

    def _statement(self, source: Source, place: _Place) -> str:
        if source.kind == SQUARE:
            squared = "norm({})**2" if is_vector(source.formula) else "({})**2"
            text = squared.format(self.folding.text(source.formula, place.names))
            return f"Use that `{text} >= 0`." if len(text) <= MAX_FORMULA else "Complete a square."
        openings = {INSTANCE: "By hypothesis", INDUCTION: "By induction"}
        opening = openings.get(source.kind, f"By `{source.lemma}`")
        if source.kind in ("library", "axiom"):
            fitting = (phrase for part, phrase in _PHRASES.items() if part in source.lemma)
            opening = next(fitting, f"By the lemma “{source.lemma}”")
        return f"{opening}, {self.show(source.formula, place)}."

    def _aside(self, proof: Passage, place: _Place, *, is_stated: bool) -> Iterator[str]:
        """The proof of a step on the way. It is set apart only if it has a frame of its own."""
        if proof.goal in place.said:
            return
        if not proof.moves:
            is_a_link = is_stated and proof.goal in links(self.whole.goal)
            yield from self.concluded(proof, place) if is_a_link else self._lines(proof, place)
            return
        if all(isinstance(move.step, rules.Fix | rules.Suppose) for move in proof.moves):
            heading, *rest = self.concluded(proof, place.inner())
            heading = heading.replace("Take any outcome", "At each outcome").replace("Take", "For")
            heading = heading.removesuffix(".") + ":"
        else:
            heading = f"To show {self.show(proof.goal, place)}:"
            rest = list(self.concluded(proof, place.inner()))
        yield from (heading, *("  " + line for line in rest))
        place.said.append(proof.goal)

    def _move(self, move: Move, place: _Place) -> Iterator[str]:
        step, supposed = move.step, as_implication(move.after)
        if isinstance(step, rules.Fix | rules.Induct | rules.Obtain):
            taken = [value.text for value in place.names.values()]
            index = self.folding.index_for(with_range(move.before), taken)
            place.names[step.variable] = index
            named = "outcome" if index.sort == OUTCOME else f"`{index.text}`"
            condition = move.added if isinstance(step, rules.Obtain) else supposed and supposed[0]
            if condition:
                named += (
                    f" with {self._conditions(name(step.variable, index.sort), condition, place)}"
                )
                place.said.append(condition)
            verbs = {rules.Fix: "Take any", rules.Induct: "Induct on", rules.Obtain: "Choose"}
            yield f"{verbs[type(step)]} {named}."
        elif move.added and move.added not in place.said:
            yield f"Suppose that {self.show(move.added, place)}."
        for branch in sorted(move.branches, key=lambda b: bool(b.assumption) and b.leans):
            if len(move.branches) == 1:
                yield from self.concluded(branch, place)
            elif branch.assumption:
                yield f"Case {self.show(branch.assumption, place)}:"
                yield from ("  " + line for line in self.concluded(branch, place.inner()))
            else:
                yield from self._aside(branch, place, is_stated=True)

    def _conditions(self, variable: Node, condition: Node, place: _Place) -> str:
        if variable.sort != INTEGER or (found := range_of(variable, links(condition))) is None:
            return self.show(condition, place)
        low, middle, high = (
            self.folding.text(t, place.names) for t in (found[0], variable, found[1])
        )
        others = [self.show(other, place) for other in found[2]]
        return " and ".join([f"`{low} <= {middle} <= {high}`", *others])
