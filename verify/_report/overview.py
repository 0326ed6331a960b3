"""What a referee asks first: which results stand, and what is wrong."""

import re
from collections import Counter
from collections.abc import Mapping

from verify._claims.dependencies import parent
from verify._claims.model import Outcome
from verify._kernel import Verdict

Outcomes = Mapping[str, Outcome]

_MAIN_RESULT = re.compile(r"(^|/)(theorem|thm|proposition|prop|corollary)[^/]*$", re.IGNORECASE)


def counts(outcomes: Outcomes) -> dict[Verdict, int]:
    tally = Counter(outcome.verdict for outcome in outcomes.values())
    return {verdict: tally[verdict] for verdict in Verdict}


def statement_of(key: str, outcomes: Outcomes) -> str:
    """The topmost claim above this id: the numbered statement that a step belongs to."""
    while above := parent(key, outcomes):
        key = above
    return key


def statements(outcomes: Outcomes) -> dict[str, list[Outcome]]:
    """Each claim that is below no other, with the claims below it."""
    below: dict[str, list[Outcome]] = {key: [] for key in outcomes if not parent(key, outcomes)}
    for key, outcome in outcomes.items():
        if key not in below:
            below[statement_of(key, outcomes)].append(outcome)
    return below


def main_results(outcomes: Outcomes) -> list[Outcome]:
    """Theorems, propositions and corollaries; failing those, the claims that nothing uses."""
    tops = [outcomes[key] for key in statements(outcomes) if outcomes[key].claim.repairs is None]
    used = {key for outcome in outcomes.values() for key in outcome.claim.uses}
    named = [outcome for outcome in tops if _MAIN_RESULT.search(outcome.claim.id)]
    return named or [outcome for outcome in tops if outcome.claim.id not in used]


def errata(outcomes: Outcomes) -> list[Outcome]:
    """A claim that is false only through one of its parts is not counted again."""
    return [o for o in outcomes.values() if o.verdict == Verdict.REFUTED and not o.claim.parts]


def repairs(outcome: Outcome, outcomes: Outcomes) -> list[Outcome]:
    """Its own repairs, or else those of its false parts."""
    parts = [outcomes[key] for key in outcome.claim.parts]
    keys = outcome.repaired_by or [key for part in parts for key in part.repaired_by]
    return [outcomes[key] for key in keys]


def split_quoted(text: str) -> list[tuple[str, bool]]:
    """The pieces of a sentence, each with whether it stood in backticks."""
    return [(piece, i % 2 == 1) for i, piece in enumerate(re.split(r"`([^`]+)`", text))]
