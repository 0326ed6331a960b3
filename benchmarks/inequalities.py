"""Right answers on the inequality sets at 5 s a problem, beside sympy, z3 and cvc5.

python -m benchmarks.inequalities [--no-peers] [--rows] [FILE.jsonl ...]
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rich.table import Table

from benchmarks.inequality_peers import PEERS, Peer, warm_up
from theory._formula import parse_condition
from verify import prove
from verify._cli.output import progress, say
from verify._runtime.isolation import run_limited

Row = dict[str, Any]

DATA = Path(__file__).parent / "data"
SECONDS = 5
TARGET_RIGHT = {"inequalities": 64}
TARGET_MEDIAN = 0.3


def ask_tailproof(row: Row, seconds: float = SECONDS) -> bool | None:
    integer = row.get("integer", ())
    verdict = prove(row["claim"], given=row["given"], integer=integer, timeout=seconds).verdict
    return {"proved": True, "refuted": False}.get(verdict)


def ask_peer(peer: Peer, row: Row) -> bool | None:
    claim, *given = map(parse_condition, [row["claim"], *row["given"]])
    question = partial(peer, claim, given, row.get("integer", ()), SECONDS)
    try:
        return run_limited(question, seconds=SECONDS)
    except Exception:  # A peer says "unsupported" with an exception of any kind.
        return None


def score(path: Path, solvers: dict[str, Callable[[Row], bool | None]], *, each_row: bool) -> bool:
    """Print the table for one file. True if its targets are met."""
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    answers: dict[str, list[bool | None]] = {name: [] for name in solvers}
    seconds: dict[str, list[float]] = {name: [] for name in solvers}
    with progress(path.stem, len(rows)) as advance:
        for row in rows:
            for name, ask in solvers.items():
                start = time.perf_counter()
                answers[name].append(ask(row))
                seconds[name].append(time.perf_counter() - start)
            if each_row:
                say(f"{row['id']:34} {answers['tailproof'][-1]!s:6} {seconds['tailproof'][-1]:.2f}")
            advance()

    def count(name: str, kind: str | None = None, *, right: bool = True) -> int:
        pairs = zip(rows, answers[name], strict=True)
        return sum(a is (r["truth"] == right) for r, a in pairs if kind in (None, r["kind"]))

    table = Table("kind", "problems", *solvers, title=f"{path.name}: right answers")
    kinds = [row["kind"] for row in rows]
    for kind in dict.fromkeys(kinds):
        table.add_row(kind, str(kinds.count(kind)), *(str(count(name, kind)) for name in solvers))
    table.add_section()
    table.add_row("right", str(len(rows)), *(str(count(name)) for name in solvers))
    table.add_row("wrong", "", *(str(count(name, right=False)) for name in solvers))
    medians = {name: statistics.median(seconds[name]) for name in solvers}
    table.add_row("median seconds", "", *(f"{median:.2f}" for median in medians.values()))

    targets = {
        "no wrong verdict": count("tailproof", right=False) == 0,
        f"median under {TARGET_MEDIAN} s": medians["tailproof"] < TARGET_MEDIAN,
    }
    if needed := TARGET_RIGHT.get(path.stem):
        targets[f"at least {needed} right"] = count("tailproof") >= needed
    missed = [row["id"] for row, a in zip(rows, answers["tailproof"], strict=True) if a is None]
    say(table, f"Undecided by tailproof: {', '.join(missed) or 'none'}")
    say(*(f"Target, {target}: {'met' if met else 'MISSED'}" for target, met in targets.items()))
    return all(targets.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--no-peers", action="store_true", help="run tailproof alone")
    parser.add_argument("--rows", action="store_true", help="print each problem's answer and time")
    options = parser.parse_args()
    solvers: dict[str, Callable[[Row], bool | None]] = {"tailproof": ask_tailproof}
    if not options.no_peers:
        warm_up()
        solvers |= {name: partial(ask_peer, peer) for name, peer in PEERS.items()}
    paths = options.files or sorted(DATA.glob("*inequalities.jsonl"))
    met = [score(path, solvers, each_row=options.rows) for path in paths]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
