"""The kernel's many small steps, gathered into the few that a person would state.

A fact keeps its origin while it is instantiated, detached and rewritten, so only its last form
need be shown. Signs, ranges and that the terms are defined go without saying.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from theory._formula import Node, links, walk
from theory._formula.sorts import is_integer
from theory._formula.tree import RELATIONS, conjunction
from verify._logic import rules
from verify._logic.axioms import AXIOMS
from verify._logic.normal import FALSE, TRUE, as_implication, condition, polynomial
from verify._logic.sequents import Sequent
from verify._logic.statements import Meaning, meaning_of
from verify._logic.theorems import Statement, first_sequent, library

# Where a fact comes from. The other kinds are "by", "library" and "axiom", as in `rules.Use`.
GIVEN, INSTANCE, ASSUMED, INDUCTION = "given", "instance", "assumed", "induction"
SHOWN, SQUARE, FORM = "shown", "square", "form"

_HAS_A_NAME = re.compile("[A-Z]|inequality|tangent")


@dataclass(eq=False)
class Source:
    """A fact. Of a `SQUARE`, the `formula` is what is squared."""

    formula: Node
    kind: str
    lemma: str = ""
    proofs: tuple["Passage", ...] = ()  # of itself, or of the conditions under which it holds
    behind: tuple["Source", ...] = ()  # what it is a `FORM` of, and the equations that rewrote it

    @property
    def parts(self) -> list["Source | Passage"]:
        return [*self.proofs, *self.behind]

    @cached_property
    def is_a_sign(self) -> bool:
        return self.kind not in (FORM, SQUARE) and _is_a_sign(self.formula)

    @cached_property
    def is_stated(self) -> bool:
        """Whether it gets a line of its own."""
        if self.kind in (SQUARE, INDUCTION):
            return self.kind == INDUCTION or len(polynomial(self.formula).parts) > 1
        if self.kind in (INSTANCE, "by"):
            return self.formula.op != "!=" and not _is_about_sizes(self.formula)
        if self.kind not in ("library", "axiom") or self.lemma.startswith("empty"):
            return False
        if self.is_a_sign or _HAS_A_NAME.search(self.lemma):
            return not self.is_a_sign
        general = _gathered(_standard(self.lemma, self.kind).claim)
        return bool(general) and any(body.free for body in _gathered(self.formula))

    @cached_property
    def is_worth_telling(self) -> bool:
        """Why a sign holds is told only if it takes another claim, or induction."""
        if self.is_stated:
            return self.kind != SQUARE
        return self.leans if self.is_a_sign else any(part.is_worth_telling for part in self.parts)

    @cached_property
    def leans(self) -> bool:
        return self.kind in ("by", INDUCTION) or any(p.leans for p in self.parts)


@dataclass(eq=False)
class Move:
    """A step that opens the formula `before`, or branches, with the goal and fact that it gives."""

    step: rules.Step
    before: Node
    after: Node
    added: Node | None = None
    branches: tuple["Passage", ...] = ()


@dataclass(eq=False)
class Passage:
    """A proof of one goal. Unless it branches, its `last` step `cites` some facts."""

    goal: Node
    assumption: Node | None = None
    entries: list[Source | Move] = field(default_factory=list)
    cites: list[Source] = field(default_factory=list)
    last: rules.Step | None = None

    @property
    def parts(self) -> list["Source | Passage"]:
        return [*self.cites, *self.branches]

    @property
    def moves(self) -> list[Move]:
        return [entry for entry in self.entries if isinstance(entry, Move)]

    @property
    def branches(self) -> list["Passage"]:
        return [branch for move in self.moves for branch in move.branches]

    @cached_property
    def is_worth_telling(self) -> bool:
        return any(part.is_worth_telling for part in self.parts)

    @cached_property
    def leans(self) -> bool:
        return any(part.leans for part in self.parts)


def passage_of(statement: Statement, steps: Iterable[rules.Rule]) -> Passage:
    """The kernel has accepted the steps."""
    meaning = meaning_of(statement)
    sequent = first_sequent(meaning)
    facts = {label: Source(formula, GIVEN) for label, formula in sequent.facts.items()}
    domain = set(links(meaning.conclusion)) - set(links(condition(meaning.claim)))
    return _Reader(statement, iter(steps), domain).passage(sequent, facts)


class _Reader:
    def __init__(
        self, statement: Statement, steps: Iterator[rules.Rule], domain: set[Node]
    ) -> None:
        self.statement, self.steps, self.domain = statement, steps, domain

    def passage(self, sequent: Sequent, known: Mapping[str, Source]) -> Passage:
        goal = conjunction(link for link in links(sequent.goal) if link not in self.domain)
        found, facts = Passage(goal), dict(known)
        for step in self.steps:
            if isinstance(step, rules.Known | rules.Combine | rules.Reals):
                squares = _squares(step, sequent)
                found.entries += squares
                found.cites += [*self._cited(step, sequent, facts), *squares]
                found.last = step
                break
            *sides, main = self._premises(step, sequent)
            if isinstance(step, rules.Either | rules.Obtain):
                found.cites.append(facts[step.fact])
            if isinstance(step, rules.Cases | rules.Either):
                parts = [self._branch(step, sequent, part, facts) for part in (*sides, main)]
                branches = (p for p in parts if p.assumption or p.goal != TRUE)
                found.entries.append(Move(step, sequent.goal, sequent.goal, None, tuple(branches)))
                break
            proofs = tuple(self.passage(side, facts) for side in sides)
            label = getattr(step, "name", "")
            if isinstance(step, rules.Fix | rules.Suppose | rules.Induct | rules.Obtain):
                before = sequent.fact(step.fact) if isinstance(step, rules.Obtain) else sequent.goal
                found.entries.append(Move(step, before, main.goal, main.facts.get(label)))
            if isinstance(step, rules.Rewrite) and not step.fact:
                found.cites.append(facts[step.equation])
            elif label in main.facts:
                added = _with_parts(label, _source(step, sequent, main.facts[label], proofs, facts))
                found.entries += added.values()
                facts |= added
            sequent = main
        return found

    def _premises(self, step: rules.Rule, sequent: Sequent) -> list[Sequent]:
        if not isinstance(step, rules.Use):
            return step.premises(sequent)
        if step.source == "by":
            return step.premises(sequent, meaning_of(self.statement["by"][step.lemma]))
        return step.premises(sequent, _standard(step.lemma, step.source))

    def _branch(
        self, step: rules.Step, before: Sequent, premise: Sequent, facts: Mapping[str, Source]
    ) -> Passage:
        new = {k: Source(f, ASSUMED) for k, f in premise.facts.items() if before.facts.get(k) != f}
        found = self.passage(premise, {**facts, **new})
        if isinstance(step, rules.Cases | rules.Either):
            found.assumption = premise.facts[step.name]
        return found

    def _cited(
        self, step: rules.Step, sequent: Sequent, facts: Mapping[str, Source]
    ) -> list[Source]:
        if isinstance(step, rules.Combine):
            labels = [label for product in step.products for label in product.facts]
        elif isinstance(step, rules.Reals):
            labels = list(step.facts)
        else:
            wanted = {*links(sequent.goal), FALSE} - self.domain
            labels = list({f: label for label, f in sequent.facts.items() if f in wanted}.values())
        return [facts[label] for label in dict.fromkeys(labels) if label in facts]


def _standard(lemma: str, kind: str) -> Meaning:
    return meaning_of(AXIOMS[lemma] if kind == "axiom" else library()[lemma]["statement"])


def _gathered(formula: Node) -> list[Node]:
    """What its sums, means and the like range over."""
    return [part.args[-1] for part in walk(formula) if part.index and not part.is_condition]


def _is_a_sign(formula: Node) -> bool:
    if formula.op == "all" or as_implication(formula):
        return _is_a_sign(formula.args[-1])
    return formula.op in (">", ">=", "!=") and len(polynomial(formula.args[0]).parts) == 1


def _is_about_sizes(formula: Node) -> bool:
    atoms = polynomial(formula.args[0]).atoms if formula.op in RELATIONS else [formula]
    return all(atom.op == "name" and is_integer(atom) for atom in atoms)


def _squares(step: rules.Step, sequent: Sequent) -> list[Source]:
    products = step.products if isinstance(step, rules.Combine) else ()
    return [Source(sequent.formula(product.square), SQUARE) for product in products]


def _source(
    step: rules.Rule,
    sequent: Sequent,
    formula: Node,
    proofs: tuple[Passage, ...],
    facts: Mapping[str, Source],
) -> Source:
    match step:
        case rules.Use(source="library", lemma="length", at={"u": vector}):
            return Source(formula, FORM, behind=(Source(sequent.formula(vector), SQUARE),))
        case rules.Use():
            return Source(formula, step.source, step.lemma)
        case rules.Have():
            return _restated(formula, proofs[0]) or Source(formula, SHOWN, proofs=proofs)
        case rules.Unroll():
            return Source(formula, FORM)
        case rules.Rewrite(equation=equation, fact=fact):
            return Source(formula, FORM, behind=(facts[fact], facts[equation]))
        case rules.Instance(fact=fact) | rules.Detach(fact=fact):
            return _continued(facts[fact], formula, proofs)
    return Source(formula, INDUCTION if isinstance(step, rules.Induct) else ASSUMED)


def _restated(formula: Node, proof: Passage) -> Source | None:
    """A formula that only says of all values what a hypothesis or a claim says of each."""
    if not (isinstance(proof.last, rules.Known) and proof.moves and len(proof.cites) == 1):
        return None
    [only] = proof.cites
    is_direct = not any(part.is_worth_telling for part in only.parts)
    has_induction = any(isinstance(move.step, rules.Induct) for move in proof.moves)
    if only.kind in (INSTANCE, "by") and is_direct and not has_induction:
        return Source(formula, only.kind, only.lemma)
    return None


def _continued(earlier: Source, formula: Node, proofs: tuple[Passage, ...]) -> Source:
    equations: tuple[Source, ...] = ()
    while earlier.kind == FORM and earlier.behind and not earlier.proofs:
        earlier, equations = earlier.behind[0], equations + earlier.behind[1:]
    if earlier.kind in (SHOWN, FORM, SQUARE):
        return Source(formula, FORM, proofs=proofs, behind=(earlier, *equations))
    kind = INSTANCE if earlier.kind == GIVEN else earlier.kind
    behind = earlier.behind + equations
    return Source(formula, kind, earlier.lemma, earlier.proofs + proofs, behind)


def _with_parts(label: str, source: Source) -> dict[str, Source]:
    """Each part of an `and` is told apart, and only if it is used."""
    if source.formula.op != "and":
        return {label: source}
    numbered = {f"{label}.{k}": part for k, part in enumerate(source.formula.args, 1)}
    if source.kind in (SHOWN, FORM):
        forms = {key: Source(part, FORM, behind=(source,)) for key, part in numbered.items()}
        return {label: source} | forms
    parts = {key: replace(source, formula=part) for key, part in numbered.items()}
    return parts | {label: Source(source.formula, FORM, behind=tuple(parts.values()))}
