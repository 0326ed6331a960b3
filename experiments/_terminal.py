"""Progress and tables on the terminal. Markup is off, so users' names are printed as they are."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from experiments._dispatch import dispatcher

SECONDS_BETWEEN_LINES = 10
# Figures must never be cut short to fit, so tables get all the width that they ask for.
_UNLIMITED = 10_000

errors = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def show_summary(summary: "pd.DataFrame", *, as_json: bool, **also: Any) -> None:
    from experiments._report.tables import baselines_in_words, comparison_table

    if as_json:
        rows = summary.astype(object).where(summary.notna(), None).to_dict("records")
        print(json.dumps({"table": rows, **also}, indent=2, allow_nan=False))
        return
    text = comparison_table(summary)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for position, column in enumerate(text.columns):
        table.add_column(column, justify="left" if position < text.names else "right")
    for row in text.rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=_UNLIMITED)
    console.print(table)
    if baselines := baselines_in_words(summary):
        console.print(f"\n{baselines} p: one-sided t-test, paired.")
    for name, value in also.items():
        console.print(f"{name.capitalize()}: {value}")


def in_words(progress: "dispatcher.Progress") -> str:
    diverged = f" ({progress.diverged} diverged)" if progress.diverged else ""
    done = f"{progress.ended} of {progress.runs} runs done{diverged}, {progress.share_done:.0%}"
    if progress.ended == progress.runs:
        return done
    if not progress.workers:
        return f"{done}, waiting for the cluster's workers"
    if progress.seconds_left is None:
        return f"{done}, starting"
    return f"{done}, {timedelta(seconds=round(progress.seconds_left))} left"


@contextmanager
def showing_progress() -> Iterator[Callable[["dispatcher.Progress"], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    columns = BarColumn(bar_width=24), TextColumn("{task.description}", markup=False)
    on_terminal = sys.stderr.isatty()
    with Progress(*columns, console=errors, transient=True, disable=not on_terminal) as bar:
        task = bar.add_task("Loading", total=1, visible=False)
        due, paced = 0.0, False

        def update(progress: "dispatcher.Progress") -> None:
            nonlocal due, paced
            line = in_words(progress)
            bar.update(task, description=line, completed=progress.share_done, visible=True)
            first_estimate = not paced and progress.seconds_left is not None
            if not on_terminal and (first_estimate or time.monotonic() >= due):
                errors.print(line)
                due, paced = time.monotonic() + SECONDS_BETWEEN_LINES, paced or first_estimate

        yield update
