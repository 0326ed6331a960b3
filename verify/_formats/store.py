"""Certificates and reports on disk."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from theory._errors import InputError
from theory._io.atomic import write_atomically
from verify._findings import Finding

FORMAT = 2
MAX_BYTES = 200_000_000
LEDGER_FILE = "certificates.json"
REPORT_FILE = "report.json"

Record = dict[str, Any]


@dataclass(frozen=True)
class StoredFile:
    path: Path
    content: Record
    records: list[Record]  # its claims, or its certificates, each with the file's "format"
    repeated_keys: list[str]


def write_certificates(
    folder: Path, findings: Mapping[str, Finding], *, file_name: str | None = None
) -> Path:
    """Store the findings that have a certificate, by id, and return the file.

    The default name is made from the statements, so other claims' files in the folder are kept.
    """
    records: list[Record] = [
        {"id": key, "verdict": finding.verdict, **asdict(finding.certificate)}
        for key, finding in findings.items()
        if finding.certificate is not None
    ]
    for record in records:
        if not record["cited"]:
            del record["cited"]
    digest = hashlib.sha256(json.dumps([r["statement"] for r in records]).encode()).hexdigest()
    path = folder / (file_name or f"certificate-{digest[:10]}.json")
    lines = ",\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    write_atomically(path, f'{{"format": {FORMAT}, "certificates": [\n{lines}\n]}}\n')
    return path


def read_certificates(path: Path) -> list[StoredFile]:
    """One file of certificates, or all of those in a folder."""
    files = _certificate_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(
            f"{path} holds no certificates; check, prove and loss write them with --out"
        )
    return [_read(file, "certificates") for file in files]


def earlier_certificates(folder: Path) -> list[Record]:
    """Those that can be read. A run that is offered none only takes longer."""
    records = []
    for file in _certificate_files(folder):
        with suppress(InputError):
            records += _read(file, "certificates").records
    return records


def read_report(folder: Path) -> StoredFile | None:
    return _read(folder / REPORT_FILE, "claims") if (folder / REPORT_FILE).is_file() else None


def _certificate_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("certificate*.json"))


def _read(path: Path, key: str) -> StoredFile:
    repeated: list[str] = []

    def as_object(pairs: list[tuple[str, Any]]) -> Record:
        found = dict(pairs)
        if len(found) < len(pairs):
            repeated.extend(key for key, n in Counter(key for key, _ in pairs).items() if n > 1)
        return found

    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        text = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        content = json.loads(text, object_pairs_hook=as_object)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    match content:
        case {"format": int(version)} if version > FORMAT:
            raise InputError(f"{path} has format {version}; upgrade tailproof to read it")
        case {"format": 1 | 2 as version} if isinstance(records := content.get(key), list) and all(
            isinstance(record, dict) and isinstance(record.get("id"), str) for record in records
        ):
            if key == "certificates":
                records = [record | {"format": version} for record in records]
            return StoredFile(path, content, records, list(dict.fromkeys(repeated)))
    raise InputError(f"{path} is not a file of {key} that tailproof wrote")
