"""Decide every claim, each in a process of its own, so that none can cost another its result."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from importlib import import_module

from threadpoolctl import threadpool_limits

from theory._errors import InputError
from verify._claims.dependencies import repairs_of, rests_on
from verify._claims.model import Claim, Outcome
from verify._findings import Finding, undecided
from verify._isolation import Job, LimitExceeded, run_each
from verify._kernel import Verdict, conjunction
from verify._kinds import DEFAULT_SECONDS, KINDS, load_kind

# A search stops itself at its budget; the hard limit leaves it time to say what it tried.
_GRACE_SECONDS = 1.0


def check_claims(
    claims: Mapping[str, Claim],
    *,
    workers: int,
    timeout: float | None = None,
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Outcome]:
    """`timeout` is for claims that state none. `advance` is called as each claim is decided."""
    claims = dict(claims)
    findings: dict[str, Finding] = {}
    seconds = dict.fromkeys(claims, 0.0)
    stated = sorted(
        (claim for claim in claims.values() if claim.statement is not None),
        key=lambda claim: KINDS.index(str(claim.kind)),
    )
    budgets = [claim.timeout or timeout or DEFAULT_SECONDS[str(claim.kind)] for claim in stated]
    with ExitStack() as cleanup:
        for index, result in run_each(_jobs(stated, budgets, cleanup), workers=workers):
            key = stated[index].id
            if isinstance(result, InputError):
                claims[key] = replace(claims[key], mistake=f"claim {key!r}: {result}")
            elif isinstance(result, LimitExceeded):
                findings[key] = undecided(f"No answer: {result}. Try a larger 'timeout'.")
                seconds[key] = budgets[index]
            elif isinstance(result, Exception):
                findings[key] = undecided(f"The checker failed: {type(result).__name__}: {result}")
            else:
                findings[key], seconds[key] = result
            advance()
    for key in TopologicalSorter({key: c.parts for key, c in claims.items()}).static_order():
        findings[key] = _settle(claims[key], findings)
    resting = rests_on(claims, {key: finding.verdict for key, finding in findings.items()})
    repairs = repairs_of(claims)
    return {
        key: Outcome(claim, findings[key], seconds[key], resting[key], tuple(repairs[key]))
        for key, claim in claims.items()
    }


def _jobs(
    stated: list[Claim], budgets: list[float], cleanup: ExitStack
) -> Iterator[Job[tuple[Finding, float]]]:
    """A kind's libraries load only when its turn comes, since a small process forks faster."""
    kind = None
    for claim, budget in zip(stated, budgets, strict=True):
        if claim.kind != kind:
            kind = str(claim.kind)
            for module in load_kind(kind).PRELOAD:
                import_module(module)
            cleanup.enter_context(threadpool_limits(1))
        yield Job(partial(_decide, claim, budget), budget + _GRACE_SECONDS)


def _decide(claim: Claim, budget: float) -> tuple[Finding, float]:
    started = time.monotonic()
    finding = load_kind(str(claim.kind)).decide(claim.statement, budget)
    return finding, time.monotonic() - started


def _settle(claim: Claim, findings: Mapping[str, Finding]) -> Finding:
    """The finding of a claim that was not decided on its own, or else its own."""
    if claim.mistake:
        return undecided(claim.mistake)
    if claim.unchecked:
        return undecided(f"Not checked: {claim.unchecked}")
    if claim.parts:
        verdict = conjunction([findings[part].verdict for part in claim.parts])
        if verdict == Verdict.PROVED:
            return Finding(verdict, f"Each of its {len(claim.parts)} parts is proved.")
        deciding = next(part for part in claim.parts if findings[part].verdict == verdict)
        summary = f"Its part `{deciding}` is {verdict}. {findings[deciding].summary}"
        return Finding(verdict, summary, findings[deciding].witness)
    own = findings.get(claim.id)
    if own is None or (claim.cite and own.verdict == Verdict.UNDECIDED):
        return Finding(Verdict.CITED, f"Taken from {claim.cite}")
    return own
