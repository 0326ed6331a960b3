"""Whether a stored report says what the certificates beside it say."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from verify._findings.verdicts import Verdict, conjunction
from verify._formats.store import LEDGER_FILE, REPORT_FILE, Record, StoredFile

Problems = Iterator[tuple[str, str]]  # an id or a file's name, and what is wrong with it

_NUMERICAL_KINDS = ("simulation", "invariant")


def repeats(file: StoredFile) -> Problems:
    """Two readers could take different meanings from what is stated twice."""
    for key in file.repeated_keys:
        yield file.path.name, f"the key {key!r} occurs twice in one object"
    for key, count in Counter(record["id"] for record in file.records).items():
        if count > 1:
            yield key, f"the id occurs {count} times in {file.path.name}"


def disagreements(report: StoredFile, certificates: Sequence[StoredFile]) -> Problems:
    claims = {claim["id"]: claim for claim in report.records}
    backed = {_gist(record) for file in certificates for record in file.records}
    grounded = _grounded(claims)
    for key, claim in claims.items():
        if claim.get("verdict") not in list(Verdict):
            yield key, "the report gives it no verdict"
        elif problem := (
            _of_a_whole(claim, claims, grounded) if claim.get("parts") else _of_one(claim, backed)
        ):
            yield key, problem
        elif _overstates(claim):
            yield key, "its standing says more than its verdict"
    stated = set(map(_gist, report.records))
    for file in (file for file in certificates if file.path.name == LEDGER_FILE):
        for record in file.records:
            if _gist(record) not in stated:
                yield record["id"], "the report leaves out this certificate's statement or verdict"
    tally = Counter(str(claim.get("verdict")) for claim in report.records)
    if report.content.get("counts") != {verdict: tally[verdict] for verdict in Verdict}:
        yield REPORT_FILE, "the counts are not those of its claims"


def witnesses_shown(report: StoredFile, records: Sequence[Record]) -> dict[int, object]:
    """The report's witness for each refutation, by the position of its certificate."""
    refuted = {_gist(c): c for c in report.records if c.get("verdict") == Verdict.REFUTED}
    found = {index: refuted.get(_gist(record)) for index, record in enumerate(records)}
    return {index: claim.get("witness") for index, claim in found.items() if claim is not None}


def _overstates(claim: Record) -> bool:
    standing, is_proved = str(claim.get("standing")), claim["verdict"] == Verdict.PROVED
    if standing.startswith("proved"):
        return not is_proved or bool(claim.get("granted"))
    return standing.startswith("last step proved") and not is_proved


def _gist(record: Record) -> str:
    keys = ("id", "verdict", "kind", "statement")
    return json.dumps([record.get(key) for key in keys], sort_keys=True)


def _grounded(claims: Mapping[str, Record]) -> set[str]:
    """The ids whose parts, and their parts in turn, are known claims and form no cycle."""
    parts = {key: claim.get("parts") or [] for key, claim in claims.items()}
    order = TopologicalSorter[str]()
    for key, listed in parts.items():
        are_known = isinstance(listed, list) and all(
            isinstance(part, str) and part in claims for part in listed
        )
        order.add(key, *(listed if are_known else [key]))
    with suppress(CycleError):  # what no cycle holds up can still be taken in order
        order.prepare()
    grounded: set[str] = set()
    while ready := order.get_ready():
        grounded.update(ready)
        order.done(*ready)
    return grounded


def _of_a_whole(claim: Record, claims: Mapping[str, Record], grounded: set[str]) -> str:
    if claim.get("kind") or claim.get("statement"):
        return "a claim with a statement of its own cannot follow from parts"
    if claim["id"] not in grounded:
        return "its parts are not in the report, or lead round in a circle"
    parts = [claims[part] for part in claim["parts"]]
    verdicts = [part["verdict"] for part in parts if part.get("verdict") in list(Verdict)]
    if len(verdicts) < len(parts) or conjunction(verdicts) != claim["verdict"]:
        return "the report's verdict does not follow from those of its parts"
    deciding = [part.get("witness") for part in parts if part["verdict"] == claim["verdict"]]
    return "" if claim.get("witness") in deciding else "its witness is not that of a part"


def _of_one(claim: Record, backed: set[str]) -> str:
    match claim["verdict"]:
        case Verdict.PROVED | Verdict.REFUTED if _gist(claim) not in backed:
            return "no certificate is for the report's statement and verdict"
        case Verdict.PROVED if claim.get("witness"):
            return "a proved claim has no witness"
        case Verdict.SUPPORTED if claim.get("kind") not in _NUMERICAL_KINDS:
            return "only a simulation or an invariant can be supported"
        case Verdict.CITED if not claim.get("cite"):
            return "it is called cited, but has no citation"
    return ""
