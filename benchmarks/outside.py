"""Verdicts on problems from other people's suites, at 10 s a problem.

python -m benchmarks.outside [--rows] [FILE.jsonl]

The problems are not ours to distribute. Without a file, they are read from ../shared/benchmarks.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from rich.table import Table

from benchmarks.inequalities import Row, ask_tailproof
from theory import InputError
from verify._cli.output import progress, say

PROBLEMS = Path(__file__).parents[2] / "shared" / "benchmarks" / "outside.jsonl"
SECONDS = 10
TARGET_PLAIN, TARGET_ALL = 178, 190
PLAIN, INDEXED = "without sums or induction", "with Sum, Product or induction"
OUTCOMES = ("proved", "refuted", "undecided", "not stated", "wrong")


def outcome(row: Row) -> str:
    try:
        answer = ask_tailproof(row, SECONDS)
    except InputError:
        return "not stated"
    if answer is None:
        return "undecided"
    if answer != row["truth"]:
        return "wrong"
    return "proved" if answer else "refuted"


def score(rows: list[Row], *, each_row: bool) -> bool:
    """Print the table. True if the targets are met."""
    counts: dict[str, Counter[str]] = {PLAIN: Counter(), INDEXED: Counter()}
    ids: dict[str, list[str]] = {"undecided": [], "wrong": []}
    with progress("outside", len(rows)) as advance:
        for row in rows:
            start, found = time.perf_counter(), outcome(row)
            counts[INDEXED if {"sum", "induction"} & set(row["needs"]) else PLAIN][found] += 1
            if found in ids:
                ids[found].append(row["id"])
            if each_row:
                say(f"{row['id']:58} {found:10} {time.perf_counter() - start:.2f}")
            advance()

    table = Table("rows", "problems", *OUTCOMES, title="Other people's problems")
    for label, count in (*counts.items(), ("all", counts[PLAIN] + counts[INDEXED])):
        table.add_row(label, str(count.total()), *(str(count[key]) for key in OUTCOMES))
    right = {label: count["proved"] + count["refuted"] for label, count in counts.items()}
    targets = {
        "no wrong verdict": not ids["wrong"],
        f"at least {TARGET_PLAIN} right {PLAIN}": right[PLAIN] >= TARGET_PLAIN,
        f"at least {TARGET_ALL} right in all": sum(right.values()) >= TARGET_ALL,
    }
    say(table, *(f"{key.capitalize()}: {', '.join(ids[key]) or 'none'}" for key in ids))
    say(*(f"Target, {target}: {'met' if met else 'MISSED'}" for target, met in targets.items()))
    return all(targets.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--rows", action="store_true", help="print each problem's answer and time")
    options = parser.parse_args()
    path = options.file or PROBLEMS
    if not path.is_file():
        if options.file:
            parser.error(f"{path} is not a file")
        say(f"Skipped other people's problems: {path} is not there.")
        return
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    raise SystemExit(0 if score(rows, each_row=options.rows) else 1)


if __name__ == "__main__":
    main()
