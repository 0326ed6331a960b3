"""The fuzzer's only contact with the product: `tailproof check`, `replay` and their files."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.fuzz.trees import name, read, substitute
from tests.fuzz.writing import Written

# The checkout under test. Another one shows what the fuzzer finds in an old release.
PRODUCT = Path(os.environ.get("FUZZ_PRODUCT") or Path(__file__).parents[2])

# sympy imports this on first use, which would be once for each claim's process.
_WITH_SYMPY = "import runpy, sympy.tensor.tensor; runpy.run_module('verify', run_name='__main__')"
# Page faults after each fork are much of a small claim's cost, and huge pages save some.
_ENVIRONMENT = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
# Faults that the report has no key for.
_SIGNS_OF_FAULT = ("checker failed", "malformed certificate", "process died")
_SIGNS_OF_CRASH = ("Traceback", "FLINT exception (General error)")


@dataclass(frozen=True)
class Answer:
    """`verdict` may also be "refused", for a mistake in the file, or "error"."""

    written: Written
    verdict: str
    summary: str
    witness: dict = field(default_factory=dict)
    statement: object = None
    proof: object = None
    proof_format: int = 1

    def restored(self, entries):
        """The table with the case's own names for keys."""
        return {self.written.original.get(key, key): item for key, item in entries.items()}

    def formulas(self, texts):
        back = {new: name(old) for new, old in self.written.original.items()}
        return {key: substitute(read(text), back) for key, text in self.restored(texts).items()}


def _tailproof(*arguments, uses_sympy=False):
    start = ("-c", _WITH_SYMPY) if uses_sympy else ("-m", "verify")
    command = [sys.executable, *start, *map(str, arguments), "--json"]
    done = subprocess.run(command, cwd=PRODUCT, env=_ENVIRONMENT, capture_output=True, text=True)
    assert done.stdout and not any(words in done.stderr for words in _SIGNS_OF_CRASH), done.stderr
    return json.loads(done.stdout)


def check(kind, files, seconds):
    """An answer for each claim file, all from one run."""
    # Time limits are on the clock, so a busy machine needs longer ones.
    seconds *= max(1, os.getloadavg()[0] / os.cpu_count())
    uses_sympy = kind in ("descent", "rate", "probability")
    answers = {}
    with tempfile.TemporaryDirectory() as folder:
        out, paths = Path(folder) / "out", {}
        for key, file in enumerate(files):
            paths[key] = Path(folder) / f"{key}.toml"
            paths[key].write_text(file.text.replace('id = "fuzz"', f"id = {key}"), "utf-8")
        options = ("--out", out, "--jobs", 1, "--timeout", seconds)
        # A mistake outside any claim stops the whole run.
        while "error" in (report := _tailproof("check", folder, *options, uses_sympy=uses_sympy)):
            blamed = [key for key, path in paths.items() if str(path) in report["error"]]
            assert blamed, report["error"]
            paths.pop(key := blamed[0]).unlink()
            answers[key] = Answer(files[key], "refused", report["error"])
        stored = json.loads((out / "certificates.json").read_bytes())
    proofs = {certificate["id"]: certificate["proof"] for certificate in stored["certificates"]}
    for claim in report["claims"]:
        key = int(claim["id"])
        said = (_verdict(claim), claim["summary"], claim["witness"] or {}, claim["statement"])
        answers[key] = Answer(files[key], *said, proofs.get(claim["id"]), stored["format"])
    return [answers[key] for key in range(len(files))]


def _verdict(claim):
    summary = claim["summary"].lower()
    if claim.get("internal_error") or any(words in summary for words in _SIGNS_OF_FAULT):
        return "error"
    return "refused" if claim["mistake"] else claim["verdict"]


def replay(kind, answers):
    """For each answer, whether the kernel reaches its verdict from its statement and proof."""
    records = [
        {
            "id": str(i),
            "kind": kind,
            "verdict": a.verdict,
            "statement": a.statement,
            "proof": a.proof,
        }
        for i, a in enumerate(answers)
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "certificates.json"
        path.write_text(json.dumps({"format": answers[0].proof_format, "certificates": records}))
        failed = {failure["id"] for failure in _tailproof("replay", path)["failed"]}
    return [record["id"] not in failed for record in records]
