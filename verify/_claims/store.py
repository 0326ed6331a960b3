"""Certificates on disk, and checking them again without any search."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from theory._errors import InputError
from theory._io.atomic import write_atomically
from verify._findings import Finding
from verify._isolation import Job, run_each
from verify._kernel import KINDS, Rejected, Verdict, check, conjunction

FORMAT = 1
MAX_BYTES = 200_000_000
LEDGER_FILE = "certificates.json"
REPORT_FILE = "report.json"

Record = dict[str, Any]

_CERTIFIED = (Verdict.PROVED, Verdict.REFUTED)


def write_certificates(
    folder: Path, findings: Mapping[str, Finding], *, file_name: str | None = None
) -> Path:
    """Store the findings that have a certificate, by id, and return the file.

    The default name is made from the statements, so other claims' files in the folder are kept.
    """
    records = [
        {"id": key, "verdict": finding.verdict, **asdict(finding.certificate)}
        for key, finding in findings.items()
        if finding.certificate is not None
    ]
    digest = hashlib.sha256(json.dumps([r["statement"] for r in records]).encode()).hexdigest()
    path = folder / (file_name or f"certificate-{digest[:10]}.json")
    lines = ",\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    write_atomically(path, f'{{"format": {FORMAT}, "certificates": [\n{lines}\n]}}\n')
    return path


def read_certificates(path: Path) -> list[Record]:
    """The certificates in one file, or in all certificate files of a folder."""
    files = sorted(path.glob("certificate*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(
            f"{path} holds no certificates; check, prove and loss write them with --out"
        )
    return [record for file in files for record in _read_records(file, "certificates")]


def replay_certificates(
    records: list[Record], *, workers: int, seconds: float, advance: Callable[[], None]
) -> list[str]:
    """For each certificate, why it fails, or "" if the kernel reaches the stored verdict again."""
    for kind in KINDS:
        if any(record.get("kind") == kind for record in records):
            import_module(f"verify._kernel.{kind}")
    problems = [""] * len(records)
    jobs = [Job(partial(_replay, record), seconds) for record in records]
    for index, result in run_each(jobs, workers=workers):
        problems[index] = str(result) or (repr(result) if isinstance(result, Exception) else "")
        advance()
    return problems


def unbacked_verdicts(folder: Path, records: list[Record]) -> dict[str, str]:
    """Claims that the folder's report calls proved or refuted, but no certificate is for."""
    if not (folder / REPORT_FILE).is_file():
        return {}
    claims = {claim["id"]: claim for claim in _read_records(folder / REPORT_FILE, "claims")}
    keys = ("id", "verdict", "kind", "statement")
    backed = {json.dumps([record.get(key) for key in keys], sort_keys=True) for record in records}
    problems = {}
    for key, claim in claims.items():
        if claim.get("verdict") not in _CERTIFIED:
            continue
        if claim.get("parts"):
            if not _follows_from_parts(claim, claims):
                problems[key] = "the report's verdict does not follow from those of its parts"
        elif json.dumps([claim.get(key) for key in keys], sort_keys=True) not in backed:
            problems[key] = "no certificate is for the report's statement and verdict"
    return problems


def _follows_from_parts(claim: Record, claims: Mapping[str, Record]) -> bool:
    try:
        verdicts = [Verdict(claims[part]["verdict"]) for part in claim["parts"]]
    except (KeyError, TypeError, ValueError):
        return False
    return conjunction(verdicts) == claim["verdict"]


def _replay(record: Record) -> str:
    if missing := [key for key in ("kind", "statement", "proof", "verdict") if key not in record]:
        return f"the certificate has no {missing[0]!r}"
    try:
        verdict = check(record["kind"], record["statement"], record["proof"])
    except Rejected as reason:
        return f"rejected: {reason}"
    return "" if verdict == record["verdict"] else f"stored as {record['verdict']}, but {verdict}"


def _read_records(path: Path, key: str) -> list[Record]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    match content:
        case {"format": int(version)} if version > FORMAT:
            raise InputError(f"{path} has format {version}; upgrade tailproof to read it")
        case {"format": 1} if isinstance(records := content.get(key), list) and all(
            isinstance(record, dict) and isinstance(record.get("id"), str) for record in records
        ):
            return records
    raise InputError(f"{path} is not a file of {key} that tailproof wrote")
