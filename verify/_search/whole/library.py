"""Prove the lemmas of the library, in order: `python -m verify._search.whole.library`."""

import json
import sys
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from verify._logic.theorems import Certificate, Statement, library, library_theorem
from verify._search.whole import Hints, find_proof

FILES = ("numbers", "vectors", "sums", "products", "means")
_SECONDS = 60


def lemmas() -> Iterator[dict[str, Any]]:
    """Each claim of the library's files."""
    for stem in FILES:
        text = files("verify._library").joinpath(f"{stem}.toml").read_text(encoding="utf-8")
        yield from tomllib.loads(text)["claim"]


def statement_of(lemma: dict[str, Any]) -> Statement:
    return {key: lemma[key] for key in ("claim", "given", "declare") if key in lemma}  # type: ignore[return-value]


def main() -> int:
    """A proof that is stored for the same statement is kept. Each may use those before it."""
    stored, proved = dict(library()), library()
    proved.clear()
    for lemma in lemmas():
        key, statement = lemma["id"], statement_of(lemma)
        if stored.get(key, {}).get("statement") == statement:
            proved[key] = stored[key]
            continue
        by = {other: proved[other]["statement"] for other in lemma.get("by", []) if other in proved}
        hints = Hints(lemma.get("induction"), lemma.get("at", {}))
        attempt = find_proof({**statement, "by": by}, _SECONDS, hints, "library")
        if attempt.steps is None:
            print(f"no proof of {key!r} was found", file=sys.stderr)
            continue
        proof = msgspec.to_builtins(Certificate(attempt.steps))
        proved[key] = {"statement": statement, "proof": proof}
        library_theorem(key)
    lines = (f"{json.dumps(key)}: {json.dumps(entry)}" for key, entry in proved.items())
    text = '{"format": 2, "lemmas": {\n' + ",\n".join(lines) + "\n}}\n"
    Path(str(files("verify._library") / "certificates.json")).write_text(text, encoding="utf-8")
    return int(len(proved) < len(list(lemmas())))


if __name__ == "__main__":
    sys.exit(main())
