"""Have the kernel check stored certificates again. Only those of format 1 may take a search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module

from verify._algebra import Rejected
from verify._findings import verdict_of
from verify._formats.store import Record
from verify._formats.upgrading import up_to_date
from verify._kinds import load_kind
from verify._runtime.isolation import Job, LimitExceeded, run_each
from verify._theories import KINDS, RULES, check


def replay_certificates(
    records: Sequence[Record],
    witnesses: Mapping[int, object],
    *,
    workers: int,
    seconds: float,
    advance: Callable[[], None],
) -> list[str]:
    """For each certificate, why it fails, or "" if the kernel reaches the stored verdict again.

    `witnesses` holds, by the certificate's position, the witness that a report shows for it.
    """
    # Wording a witness loads more libraries, and a small process forks faster.
    order = sorted(range(len(records)), key=witnesses.__contains__)

    def jobs() -> Iterator[Job[str]]:
        for index in order:
            if (kind := records[index].get("kind")) in KINDS:
                import_module(RULES[kind])
                if records[index]["format"] == 1:
                    import_module("verify._formats.format1")
                for module in load_kind(kind).PRELOAD if index in witnesses else ():
                    import_module(module)
            shown = [witnesses[index]] if index in witnesses else []
            yield Job(partial(_replay, records[index], shown), seconds)

    problems = [""] * len(records)
    for place, result in run_each(jobs(), workers=workers):
        if isinstance(result, Exception) and not isinstance(result, LimitExceeded):
            raise result
        problems[order[place]] = str(result)
        advance()
    return problems


def _replay(record: Record, shown: list[object]) -> str:
    if missing := [key for key in ("kind", "statement", "proof", "verdict") if key not in record]:
        return f"the certificate has no {missing[0]!r}"
    kind, statement = record["kind"], record["statement"]
    try:
        proof = up_to_date(kind, statement, record["proof"], record["format"])
        verdict = verdict_of(check(kind, statement, proof))
    except Rejected as reason:
        return f"rejected: {reason}"
    if verdict != record["verdict"]:
        return f"stored as {record['verdict']}, but {verdict}"
    if any(witness != load_kind(kind).explain(statement, proof).witness for witness in shown):
        return "the report's witness is not the one in the certificate"
    return ""
