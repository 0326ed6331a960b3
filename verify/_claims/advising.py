"""For a step that fails or stays open unexpectedly, look for what would make it go through."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from theory._errors import InputError
from verify._claims.chains import ACCEPTED
from verify._claims.dependencies import reachable
from verify._claims.model import Claim, Outcome
from verify._findings.verdicts import Verdict
from verify._runtime.isolation import Job, run_each
from verify._theories import Statement
from verify._theories.lemmas import as_lemma
from verify._theories.statements import is_plain

SECONDS = 9.0
_MOST_STEPS, _MOST_EARLIER = 20, 12


def with_advice(
    outcomes: Mapping[str, Outcome], *, workers: int, timeout: float | None
) -> dict[str, Outcome]:
    """The advice follows the summary, and changes no verdict."""
    stuck = [o for o in outcomes.values() if _is_stuck(o, outcomes)][:_MOST_STEPS]

    def jobs() -> Iterator[Job[str]]:
        for outcome in stuck:
            seconds = min(SECONDS, outcome.claim.timeout or timeout or SECONDS)
            yield Job(partial(_advice, outcome, outcomes, seconds), seconds + 1)

    advised = dict(outcomes)
    for place, advice in run_each(jobs(), workers=workers):
        if advice and isinstance(advice, str):
            outcome = stuck[place]
            finding = replace(outcome.finding, summary=f"{outcome.finding.summary} {advice}")
            advised[outcome.claim.id] = replace(outcome, finding=finding)
    return advised


def _is_stuck(outcome: Outcome, outcomes: Mapping[str, Outcome]) -> bool:
    """After a false lemma, that is the place to look."""
    claim = outcome.claim
    if claim.kind != "inequality" or not claim.statement or claim.mistake or outcome.failure:
        return False
    is_a_step = bool(claim.by) or not is_plain(claim.statement)
    is_open = outcome.verdict not in ACCEPTED and not outcome.finding.by
    is_first = all(outcomes[key].verdict != Verdict.REFUTED for key in claim.by)
    return is_a_step and is_open and is_first and not outcome.as_expected


def _advice(outcome: Outcome, outcomes: Mapping[str, Outcome], seconds: float) -> str:
    from verify._prove.advice import missing_hypothesis, missing_lemmas, open_parts

    claim, finding = outcome.claim, outcome.finding
    statement = claim.statement or {}
    named = {k: v for k, v in statement.get("by", {}).items() if outcomes[k].verdict in ACCEPTED}
    statement, earlier = statement | {"by": named}, _earlier(claim, outcomes)
    end, said = time.monotonic() + seconds, []
    if finding.verdict == Verdict.UNDECIDED and not finding.witness:
        if earlier and (advice := missing_lemmas(statement, earlier, seconds / 3)):
            return advice
        with suppress(InputError):  # it has an integral
            said.append(open_parts(statement, seconds / 3))
    borrowed = []
    for lemma in (named | earlier).values():
        unmet = [text for text in lemma["given"] if text not in statement["given"]]
        borrowed += [*unmet, *[" and ".join(f"({text})" for text in unmet)] * (len(unmet) > 1)]
    said.append(missing_hypothesis(statement, finding, borrowed, end - time.monotonic()))
    return " ".join(filter(None, said))


def _earlier(claim: Claim, outcomes: Mapping[str, Outcome]) -> dict[str, Statement]:
    """The latest claims before it that stand, and that it could name without making a circle."""
    keys, found = list(outcomes), dict[str, Statement]()
    for key in reversed(keys[: keys.index(claim.id)]):
        other = outcomes[key].claim
        is_usable = outcomes[key].verdict in ACCEPTED and other.document == claim.document
        if is_usable and other.statement and key not in claim.by and len(found) < _MOST_EARLIER:
            behind = reachable([key], lambda k: (*outcomes[k].claim.uses, *outcomes[k].claim.by))
            with suppress(InputError):
                if claim.id not in behind:
                    found[key] = as_lemma(str(other.kind), other.statement)
    return found
