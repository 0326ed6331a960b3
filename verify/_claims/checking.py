"""Decide every claim, each in a process of its own, so that none can cost another its result."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from graphlib import TopologicalSorter
from importlib import import_module

from threadpoolctl import threadpool_limits

from theory._errors import InputError, describe_internal_error
from verify._claims.dependencies import repairs_of
from verify._claims.model import Claim, Outcome
from verify._claims.resting import rests_on
from verify._findings import Finding, undecided
from verify._findings.verdicts import Verdict, conjunction
from verify._formats.store import FORMAT, Record
from verify._formats.upgrading import up_to_date
from verify._kinds import DEFAULT_SECONDS, KINDS, load_kind
from verify._runtime.isolation import Job, LimitExceeded, run_each, run_limited

# A search stops itself at its budget; the hard limit leaves it time to say what it tried.
_GRACE_SECONDS = 1.0


@dataclass(frozen=True)
class _Attempt:
    finding: Finding
    seconds: float = 0.0
    reused: bool = False
    failure: str = ""


def check_claims(
    claims: Mapping[str, Claim],
    *,
    workers: int,
    timeout: float | None = None,
    stored: Sequence[Record] = (),
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Outcome]:
    """`timeout` is for claims that state none. `advance` is called as each claim is decided.

    A `stored` certificate for a claim's very statement is offered to the kernel before any search.
    """
    claims = dict(claims)
    attempts: dict[str, _Attempt] = {}
    stated = sorted(
        (claim for claim in claims.values() if claim.statement is not None),
        key=lambda claim: KINDS.index(str(claim.kind)),
    )
    budgets = [claim.timeout or timeout or DEFAULT_SECONDS[str(claim.kind)] for claim in stated]
    proofs = {_identity(r.get("kind"), r.get("statement")): r for r in stored}
    with ExitStack() as cleanup:
        for index, result in run_each(_jobs(stated, budgets, proofs, cleanup), workers=workers):
            key = stated[index].id
            if isinstance(result, InputError):
                claims[key] = replace(claims[key], mistake=f"claim {key!r}: {result}")
            elif isinstance(result, LimitExceeded):
                finding = undecided(f"No answer: {result}. Try a larger 'timeout'.")
                attempts[key] = _Attempt(finding, budgets[index])
            else:
                attempts[key] = _failed(result) if isinstance(result, Exception) else result
            advance()
    findings = {key: attempt.finding for key, attempt in attempts.items()}
    for key in TopologicalSorter({key: c.parts for key, c in claims.items()}).static_order():
        if not (key in attempts and attempts[key].failure):
            findings[key] = _settle(claims[key], claims, findings)
    resting = rests_on(claims, {key: finding.verdict for key, finding in findings.items()})
    repairs = repairs_of(claims)

    def outcome(key: str) -> Outcome:
        attempt, (listed, more) = attempts.get(key, _Attempt(findings[key])), resting[key]
        return Outcome(
            claims[key],
            findings[key],
            attempt.seconds,
            listed,
            tuple(repairs[key]),
            rests_on_more=more,
            failure=attempt.failure,
            reused=attempt.reused,
        )

    return {key: outcome(key) for key in claims}


def _identity(kind: object, statement: object) -> str:
    return json.dumps([kind, statement], sort_keys=True)


def _jobs(
    stated: list[Claim],
    budgets: list[float],
    proofs: Mapping[str, Record],
    cleanup: ExitStack,
) -> Iterator[Job[_Attempt]]:
    """A kind's libraries load only when its turn comes, since a small process forks faster."""
    kind = None
    for claim, budget in zip(stated, budgets, strict=True):
        if claim.kind != kind:
            kind = str(claim.kind)
            for module in ("sympy", *load_kind(kind).PRELOAD):  # any witness may need sympy
                import_module(module)
            cleanup.enter_context(threadpool_limits(1))
        proof = proofs.get(_identity(claim.kind, claim.statement))
        limit = budget + _GRACE_SECONDS
        yield Job(partial(_decide, claim, budget, proof), limit if proof is None else 2 * limit)


def _decide(claim: Claim, budget: float, stored: Record | None) -> _Attempt:
    started = time.monotonic()
    if stored is not None:
        # A stored certificate may be damaged in any way, and must cost no more than time.
        with suppress(Exception):
            limit = budget + _GRACE_SECONDS
            finding = run_limited(partial(_from_certificate, claim, stored), seconds=limit)
            return _Attempt(finding, time.monotonic() - started, reused=True)
    finding = load_kind(str(claim.kind)).decide(claim.statement or {}, budget)
    return _Attempt(finding, time.monotonic() - started)


def _from_certificate(claim: Claim, record: Record) -> Finding:
    kind, statement = str(claim.kind), claim.statement or {}
    proof = up_to_date(kind, statement, record["proof"], record.get("format", FORMAT))
    return load_kind(kind).explain(statement, proof)


def _failed(error: Exception) -> _Attempt:
    cause = describe_internal_error(error)
    return _Attempt(undecided(f"Internal error, which is no verdict: {cause}"), failure=cause)


def _settle(claim: Claim, claims: Mapping[str, Claim], findings: Mapping[str, Finding]) -> Finding:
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
        summary = findings[deciding].summary
        if not claims[deciding].parts:  # else that names the innermost part already
            summary = f"Its part `{deciding}` is {verdict}. {summary}"
        return Finding(verdict, summary, findings[deciding].witness)
    own = findings.get(claim.id)
    if own is None or (claim.cite and own.verdict == Verdict.UNDECIDED):
        return Finding(Verdict.CITED, f"Taken from {claim.cite}")
    return own
