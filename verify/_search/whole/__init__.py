"""Search for a whole proof: one with sums, vectors, functions, means, induction or other claims.

`strategy` takes a goal apart. For a comparison, `enriching` draws out the facts about its terms,
and `arithmetic` tries to add them up; failing that come `termwise`, `resolving` and `induction`.
Nothing here is trusted.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from theory._formula import Node, links
from theory._formula.declarations import read_declarations
from verify._algebra.terms import TooLarge
from verify._logic.normal import FALSE
from verify._logic.rules import Rule
from verify._logic.statements import meaning_of
from verify._logic.theorems import Statement
from verify._search.prover.engine import OutOfTime
from verify._search.whole import stated, strategy
from verify._search.whole.claims import Claim
from verify._search.whole.contexts import Context, Effort, Search
from verify._search.whole.drafts import Fact, written
from verify._search.whole.lemmas import Source

__all__ = ["Attempt", "Hints", "contradictory", "find_proof"]

_EFFORTS = [Effort(1, 0), Effort(1, 1), Effort(1, 2), Effort(2, 1), Effort(2, 2), Effort(3, 3)]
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
    context = _first_context(statement, seconds, hints or Hints(), source)
    goal = meaning_of(statement).conclusion
    steps = _search(context, goal, _EFFORTS)
    return Attempt(steps, () if steps else tuple(p for p in links(goal) if not context.find(p)))


def contradictory(statement: Statement, seconds: float) -> bool:
    """Whether the search finds that the hypotheses cannot hold together."""
    context = _first_context(statement, seconds, Hints(), "by")
    return _search(context, FALSE, [Effort(1, 0), Effort(2, 0)]) is not None


def _first_context(statement: Statement, seconds: float, hints: Hints, source: Source) -> Context:
    meaning, declared = meaning_of(statement), read_declarations(statement.get("declare", []))
    deadline = time.monotonic() + seconds
    search = Search(dict(meaning.scope), deadline, strategy.prove, meaning.scope)
    search.induction, context = hints.induction or "", Context(search)
    for place, hypothesis in enumerate(meaning.hypotheses, 1):
        context.learn(Fact(f"given {place}", hypothesis, context.depth))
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


def _search(context: Context, goal: Node, efforts: list[Effort]) -> tuple[Rule, ...] | None:
    try:
        for effort in efforts:
            if proof := context.prove(goal, effort):
                context.search.deadline += _SECONDS_TO_WRITE
                return tuple(written(proof))
    except (OutOfTime, TooLarge):
        pass
    return None
