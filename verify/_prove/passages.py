"""The kernel's many small steps, gathered into the few that a person would state.

A fact keeps its origin while it is instantiated, detached and rewritten, so only its last form
need be shown. `narration` puts the result into words.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from theory._formula import Node, links
from verify._logic import rules
from verify._logic.axioms import AXIOMS
from verify._logic.normal import condition
from verify._logic.sequents import Sequent
from verify._logic.statements import meaning_of
from verify._logic.theorems import Statement, first_sequent, library

GIVEN, INSTANCE, ASSUMED, INDUCTION, SHOWN = "given", "instance", "assumed", "induction", "shown"


@dataclass(eq=False)
class Source:
    """A fact. Its `kind` is one of those above, or else where its `lemma` comes from."""

    formula: Node
    kind: str
    lemma: str = ""
    proofs: tuple["Passage", ...] = ()  # of itself, or of the conditions under which it holds
    equations: tuple["Source", ...] = ()  # with which it was rewritten
    original: "Source | None" = None  # if it is only a rewritten form, or a part, of that


@dataclass(eq=False)
class Move:
    """A step that changes the goal, or makes it branch, with what it introduces."""

    step: rules.Step
    before: Node
    after: Node
    added: Node | None = None
    branches: tuple["Passage", ...] = ()


@dataclass(eq=False)
class Passage:
    """A proof of one goal. Unless it branches, it ends in a step that `cites` some facts."""

    goal: Node
    assumption: Node | None = None
    entries: list[Source | Move] = field(default_factory=list)
    cites: list[Source] = field(default_factory=list)
    last: rules.Step | None = None
    is_about_domain: bool = False


def passage_of(statement: Statement, steps: tuple[rules.Rule, ...]) -> Passage:
    """The kernel has accepted the steps."""
    meaning = meaning_of(statement)
    sequent = first_sequent(meaning)
    facts = {label: Source(formula, GIVEN) for label, formula in sequent.facts.items()}
    conditions = set(links(meaning.conclusion)) - set(links(condition(meaning.claim)))
    return _Reader(statement, iter(steps), conditions).passage(sequent, facts)


class _Reader:
    def __init__(
        self, statement: Statement, steps: Iterator[rules.Rule], domain: set[Node]
    ) -> None:
        self.statement, self.steps, self.domain = statement, steps, domain

    def passage(self, sequent: Sequent, facts: Mapping[str, Source]) -> Passage:
        found, facts = Passage(sequent.goal), dict(facts)
        while True:
            step = next(self.steps)
            if isinstance(step, rules.Known | rules.Combine | rules.Reals):
                found.cites += _cited(step, sequent, facts)
                found.last = step
                return found
            *sides, main = self._premises(step, sequent)
            if isinstance(step, rules.Cases | rules.Either | rules.Split):
                found.cites += [facts[step.fact]] if isinstance(step, rules.Either) else []
                branches = tuple(self._branch(step, sequent, p, facts) for p in (*sides, main))
                found.entries.append(Move(step, sequent.goal, sequent.goal, None, branches))
                return found
            proofs = tuple(self.passage(side, facts) for side in sides)
            added = main.facts.get(getattr(step, "name", ""))
            if isinstance(step, rules.Rewrite) and not step.fact:
                found.cites.append(facts[step.equation])
            elif isinstance(step, rules.Fix | rules.Suppose | rules.Induct | rules.Obtain):
                found.cites += [facts[step.fact]] if isinstance(step, rules.Obtain) else []
                found.entries.append(Move(step, sequent.goal, main.goal, added))
            if added is not None and getattr(step, "fact", True):
                source = _source(step, added, proofs, facts)
                found.entries.append(source)
                facts |= _with_parts(step.name, source)  # type: ignore[union-attr]
            sequent = main

    def _premises(self, step: rules.Rule, sequent: Sequent) -> list[Sequent]:
        if not isinstance(step, rules.Use):
            return step.premises(sequent)
        if step.source == "library":
            return step.premises(sequent, meaning_of(library()[step.lemma]["statement"]))
        lemmas = AXIOMS if step.source == "axiom" else self.statement["by"]
        return step.premises(sequent, meaning_of(lemmas[step.lemma]))

    def _branch(
        self, step: rules.Step, before: Sequent, premise: Sequent, facts: Mapping[str, Source]
    ) -> Passage:
        new = {k: f for k, f in premise.facts.items() if before.facts.get(k) is not f}
        found = self.passage(premise, {**facts, **{k: Source(f, ASSUMED) for k, f in new.items()}})
        if isinstance(step, rules.Cases | rules.Either):
            found.assumption = premise.facts[step.name]
        found.is_about_domain = isinstance(step, rules.Split) and premise.goal in self.domain
        return found


def _source(
    step: rules.Rule, formula: Node, proofs: tuple[Passage, ...], facts: Mapping[str, Source]
) -> Source:
    match step:
        case rules.Use():
            return Source(formula, step.source, step.lemma)
        case rules.Have():
            return Source(formula, SHOWN, proofs=proofs)
        case rules.Unroll():
            return Source(formula, "axiom", "written out")
        case rules.Rewrite(equation=equation, fact=fact):
            return Source(formula, "", equations=(facts[equation],), original=facts[fact])
        case rules.Instance(fact=fact) | rules.Detach(fact=fact):
            return _continued(facts[fact], formula, proofs)
    return Source(formula, INDUCTION if isinstance(step, rules.Induct) else ASSUMED)


def _continued(earlier: Source, formula: Node, proofs: tuple[Passage, ...]) -> Source:
    equations: tuple[Source, ...] = ()
    while earlier.original:
        earlier, equations = earlier.original, equations + earlier.equations
    equations += earlier.equations
    if earlier.kind == SHOWN:  # that stands on its own, and this is a use of it
        return Source(formula, "", proofs=proofs, equations=equations, original=earlier)
    kind = INSTANCE if earlier.kind == GIVEN else earlier.kind
    return replace(
        earlier, formula=formula, kind=kind, proofs=earlier.proofs + proofs, equations=equations
    )


def _with_parts(label: str, source: Source) -> dict[str, Source]:
    parts = enumerate(source.formula.args if source.formula.op == "and" else (), 1)
    return {label: source} | {f"{label}.{k}": Source(p, "", original=source) for k, p in parts}


def _cited(step: rules.Step, sequent: Sequent, facts: Mapping[str, Source]) -> list[Source]:
    if isinstance(step, rules.Combine):
        labels = [label for product in step.products for label in product.facts]
    elif isinstance(step, rules.Reals):
        labels = list(step.facts)
    else:
        wanted = {*links(sequent.goal), rules.FALSE}
        labels = list({f: label for label, f in sequent.facts.items() if f in wanted}.values())
    return [facts[label] for label in dict.fromkeys(labels) if label in facts]
