"""Search for a whole proof: one with sums, vectors, functions, means, induction or other claims.

`strategy` takes a goal apart. For a comparison, `enriching` draws out the facts about its terms,
and `arithmetic` tries to add them up; failing that come `termwise`, `resolving` and `induction`.
Nothing here is trusted.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product

from theory._formula import Node, links
from theory._formula.declarations import read_declarations
from theory._formula.tree import OUTCOME
from verify._algebra.terms import TooLarge
from verify._logic.normal import FALSE
from verify._logic.rules import Rule
from verify._logic.statements import meaning_of
from verify._logic.theorems import Statement
from verify._search.prover.engine import OutOfTime
from verify._search.whole import stated, strategy
from verify._search.whole.claims import Claim
from verify._search.whole.contexts import Context, Effort, Search
from verify._search.whole.drafts import Draft, Fact, written
from verify._search.whole.induction import by_induction
from verify._search.whole.instantiating import pattern_of
from verify._search.whole.lemmas import Source

__all__ = ["Attempt", "Hints", "contradictory", "find_proof"]

_EFFORTS = [Effort(1, 0), Effort(1, 1), Effort(1, 2), Effort(2, 1), Effort(2, 2), Effort(3, 3)]
_SHARE = 0.45
_SECONDS_TO_WRITE = 5


@dataclass(frozen=True)
class Hints:
    induction: str | None = None
    at: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Attempt:
    """The steps of a proof, or else the parts of the conclusion that are `left`."""

    steps: tuple[Rule, ...] | None
    left: tuple[Node, ...] = ()


def find_proof(
    statement: Statement, seconds: float, hints: Hints | None = None, source: Source = "by"
) -> Attempt:
    """`source` says where the kernel will look for the claims in `by`."""
    root = _first_context(statement, seconds, hints or Hints(), source)
    goal = meaning_of(statement).conclusion
    parts = links(goal)
    with suppress(OutOfTime):
        for part in parts:
            if (fact := _established(root, statement, part)) is None:
                break
            root.learn(fact, generation=1)
        else:
            whole = root.known(*filter(None, map(root.find, parts)))
            root.search.deadline += _SECONDS_TO_WRITE
            return Attempt(tuple(written(whole)))
        if len(parts) > 1 and (proof := _together(root, statement, goal)):
            root.search.deadline += _SECONDS_TO_WRITE
            return Attempt(tuple(written(proof)))
    return Attempt(None, tuple(part for part in parts if not root.find(part)))


def contradictory(statement: Statement, seconds: float) -> bool:
    """Whether the search finds that the hypotheses cannot hold together."""
    context = _views(_first_context(statement, seconds, Hints(), "by"), statement)[-1]
    with suppress(OutOfTime, TooLarge):
        return any(context.prove(FALSE, Effort(level, 0)) for level in (1, 2))
    return False


def _first_context(statement: Statement, seconds: float, hints: Hints, source: Source) -> Context:
    meaning, declared = meaning_of(statement), read_declarations(statement.get("declare", []))
    deadline = time.monotonic() + seconds
    search = Search(dict(meaning.scope), deadline, strategy.prove, meaning.scope)
    search.induction, context = hints.induction or "", Context(search)
    for place, hypothesis in enumerate(meaning.hypotheses, 1):
        for part in context.register(Fact(f"given {place}", hypothesis, context.depth)):
            if not _quantifies(part.formula):
                context.learn(part)
    claims, terms = [], []
    for key, text in statement.get("by", {}).items():
        lemma = meaning_of(text)
        values, others = stated.hinted_values(hints.at.get(key, {}), lemma, meaning, declared)
        claims.append(Claim(key, source, lemma, values))
        terms += others
    context.search.memo |= {"claims": claims, "hinted": terms}
    same = (c.meaning.claim for c in claims if c.meaning.scope.items() <= meaning.scope.items())
    stated.learn_squares(context, [meaning.claim, *meaning.given, *same])
    return context


def _views(root: Context, statement: Statement) -> list[Context]:
    """A step that names other claims often needs few hypotheses, and the rest only slow it down.

    So the quantified ones are first left out, and then the recursions among them.
    """
    given = (part for hypothesis in meaning_of(statement).hypotheses for part in links(hypothesis))
    quantified = [part for part in given if _quantifies(part)]
    bounds = [part for part in quantified if not _has_equation(part)]
    choices = [[], bounds, quantified] if statement.get("by") else [quantified]
    views = []
    for chosen in dict.fromkeys(map(tuple, choices)):
        views.append(root.aside(chosen))
        for formula in chosen:
            views[-1].learn(root.find(formula))
    return views


def _quantifies(formula: Node) -> bool:
    """Over more than the outcomes."""
    unknowns = pattern_of(formula).unknowns.values() if formula.op == "all" else ()
    return any(variable.sort != OUTCOME for variable in unknowns)


def _has_equation(formula: Node) -> bool:
    return formula.op == "all" and any(c.op == "==" for c in pattern_of(formula).conclusions)


def _established(root: Context, statement: Statement, goal: Node) -> Fact | None:
    """Each attempt but the last has a share of the time that is left."""
    search, end = root.search, root.search.deadline
    attempts = list(product(_EFFORTS[bool(search.induction) :], _views(root, statement)))
    for place, (effort, view) in enumerate(attempts, 1):
        share = 1 if place == len(attempts) else _SHARE
        search.deadline = time.monotonic() + share * search.seconds_left()
        try:
            proof = view.prove(goal, effort)
        except (OutOfTime, TooLarge):
            proof = None
        search.deadline = end
        if proof:
            return root.have(goal, root.draft(proof))
    return None


def _together(root: Context, statement: Statement, goal: Node) -> Draft | None:
    """The parts of a goal may each need the others, in an induction."""
    with suppress(TooLarge):
        proof = by_induction(_views(root, statement)[-1], goal, Effort(1, 1))
        return proof and root.draft(proof)
    return None
