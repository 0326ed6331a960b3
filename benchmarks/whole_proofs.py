"""Steps, whole proofs and slipped proofs at 10 s a claim, beside z3 and cvc5.

python -m benchmarks.whole_proofs [--no-peers] [--rows] [--only TEXT] [FILE ...]

A FILE is a .jsonl of steps, a claim file, or a slips.jsonl beside the claim files that it names.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from rich.table import Table

from benchmarks.inequalities import DATA
from benchmarks.whole_proof_peers import PEERS, NotStated, script
from verify._claims.checking import check_claims
from verify._claims.dependencies import select
from verify._claims.loading import load_claims
from verify._claims.model import Outcome
from verify._cli.output import say
from verify._prove import decide_within, read_statement
from verify._runtime.isolation import LimitExceeded, run_limited
from verify._theories import Statement

SECONDS = 10.0
TARGET_RIGHT = {"steps": 76}
TARGET_MEDIAN = 1.0
PROVED, REFUTED, UNDECIDED, NOT_STATED = "proved", "refuted", "undecided", "not stated"


@dataclass
class Result:
    id: str
    group: str
    truth: bool
    seconds: float
    summary: str
    answers: dict[str, str] = field(default_factory=dict)

    def is_(self, right: bool, solver: str = "tailproof") -> bool:
        return self.answers[solver] == (PROVED if self.truth == right else REFUTED)


@dataclass
class Run:
    seconds: float
    only: Sequence[str]
    has_peers: bool
    each_row: bool
    is_true: bool | None

    def wants(self, key: str, truth: bool) -> bool:
        is_named = not self.only or any(text in key for text in self.only)
        return is_named and self.is_true in (None, truth)

    def steps(self, path: Path) -> Iterator[Result]:
        for row in map(json.loads, path.read_text().splitlines()):
            if self.wants(row["id"], row["truth"]):
                start = time.perf_counter()
                statement = read_statement(row["claim"], row["given"], (), row["declare"])
                finding = decide_within(statement, self.seconds)
                spent = time.perf_counter() - start
                result = Result(row["id"], row["kind"], row["truth"], spent, finding.summary)
                yield self._answered(result, finding.verdict, statement)

    def proof(self, path: Path) -> Iterator[Result]:
        """A step counts if the kernel accepts its proof from the claims that it names."""
        claims = load_claims([path])
        for key, claim in claims.items():
            if not claim.cite and self.wants(f"{path.stem}/{key}", True):
                statement, start = claim.statement or {}, time.perf_counter()
                finding = decide_within(statement, self.seconds)
                spent = time.perf_counter() - start
                result = Result(f"{path.stem}/{key}", path.stem, True, spent, finding.summary)
                yield self._answered(result, finding.verdict, statement)

    def slips(self, path: Path) -> Iterator[Result]:
        """Through the whole chain, since a false claim may well follow from an earlier one."""
        for place, row in enumerate(map(json.loads, path.read_text().splitlines()), 1):
            source = path.with_name(row["file"])
            ids = {key: f"slip-{place}/{source.stem}/{key}" for key in row["false"]}
            if wanted := [key for key in ids if self.wants(ids[key], False)]:
                outcomes = self._checked(source.read_text().replace(row["old"], row["new"]), wanted)
                for key in wanted:
                    finding, spent = outcomes[key].finding, outcomes[key].seconds
                    result = Result(ids[key], source.stem, False, spent, finding.summary)
                    yield self._answered(result, finding.verdict, None)

    def _checked(self, text: str, wanted: list[str]) -> dict[str, Outcome]:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "slipped.toml")).write_text(text)
            claims = select(load_claims([path]), wanted)
        return check_claims(claims, workers=1, timeout=self.seconds)

    def _answered(self, result: Result, verdict: str, statement: Statement | None) -> Result:
        result.answers["tailproof"] = str(verdict)
        if self.has_peers and statement:
            result.answers |= {peer: self._ask(peer, statement) for peer in PEERS}
        if self.each_row:
            answers = " ".join(f"{answer:10}" for answer in result.answers.values())
            mark = "" if result.is_(True) else "WRONG" if result.is_(False) else result.summary
            say(f"{result.id:50} {answers} {result.seconds:5.2f} {mark}")
        return result

    def _ask(self, peer: str, statement: Statement) -> str:
        try:
            question = partial(PEERS[peer], script(statement), self.seconds)  # type: ignore[arg-type]
            answer = run_limited(question, seconds=self.seconds)
        except NotStated:
            return NOT_STATED
        except LimitExceeded:
            return UNDECIDED
        return {"unsat": PROVED, "sat": REFUTED}.get(answer, UNDECIDED)


def tabulate(title: str, results: list[Result]) -> None:
    solvers, groups = list(results[0].answers), defaultdict(list)
    for result in results:
        groups[result.group].append(result)

    def counted(rows: list[Result], right: bool = True) -> list[str]:
        return [str(sum(row.is_(right, solver) for row in rows)) for solver in solvers]

    table = Table("", "claims", *solvers, title=f"{title}: right answers")
    for group, rows in groups.items():
        table.add_row(group, str(len(rows)), *counted(rows))
    table.add_section()
    table.add_row("right", str(len(results)), *counted(results))
    table.add_row("wrong", "", *counted(results, right=False))
    unstated = Counter(s for row in results for s in solvers if row.answers[s] == NOT_STATED)
    table.add_row(NOT_STATED, "", *(str(unstated[solver]) for solver in solvers))
    table.add_row("median seconds", "", f"{_median(results):.2f}")
    missed = [row.id for row in results if not row.is_(True)]
    say(table, f"Missed by tailproof: {', '.join(missed) or 'none'}")


def _median(results: list[Result]) -> float:
    return statistics.median(result.seconds for result in results)


def targets(title: str, results: list[Result]) -> dict[str, bool]:
    right = sum(result.is_(True) for result in results)
    if title.endswith("proofs"):
        return {"every step is proved": right == len(results)} if title == "proofs" else {}
    if title == "slips":
        return {"most are refuted": 2 * right > len(results)}
    found = {f"median under {TARGET_MEDIAN:g} s": _median(results) < TARGET_MEDIAN}
    if needed := TARGET_RIGHT.get(title):
        found[f"at least {needed} right"] = right >= needed
    return found


def score(title: str, results: list[Result], *, is_whole: bool) -> bool:
    """Print the table. True if its targets are met."""
    if not results:
        return True
    tabulate(title, results)
    met = {"no wrong verdict": not any(result.is_(False) for result in results)}
    met |= targets(title, results) if is_whole else {}
    say(*(f"Target, {target}: {'met' if is_met else 'MISSED'}" for target, is_met in met.items()))
    return all(met.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--no-peers", action="store_true", help="run tailproof alone")
    parser.add_argument("--rows", action="store_true", help="print each claim's answer and time")
    parser.add_argument("--only", action="append", metavar="TEXT", help="ids that contain this")
    parser.add_argument("--truth", choices=("true", "false"), help="only such claims")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="for each claim")
    options = parser.parse_args()
    paths = options.files or [*sorted(DATA.glob("*steps.jsonl")), *sorted(DATA.glob("*proofs/*"))]
    if missing := [path for path in paths if not path.is_file()]:
        parser.error(f"{missing[0]} is not a file")
    is_true = None if options.truth is None else options.truth == "true"
    run = Run(options.seconds, options.only or (), not options.no_peers, options.rows, is_true)
    slips = [path for path in paths if path.name == "slips.jsonl"]
    sets = {p.stem: run.steps(p) for p in paths if p.suffix == ".jsonl" and p not in slips}
    for path in (path for path in paths if path.suffix == ".toml"):
        folder = path.resolve().parent.name
        sets[folder] = chain(sets.get(folder, ()), run.proof(path))
    sets["slips"] = (result for path in slips for result in run.slips(path))
    is_whole = not options.only and is_true is None
    met = [score(title, list(results), is_whole=is_whole) for title, results in sets.items()]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
