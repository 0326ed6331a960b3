"""What every subcommand shares: plain output, progress and the exit status."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer
from rich.console import Console, RenderableType

from verify._findings.verdicts import Verdict

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

BAD_INPUT, INTERNAL_ERROR = 2, 4
EXIT_STATUS = {Verdict.REFUTED: 1, Verdict.UNDECIDED: 3}
STYLES = {
    Verdict.PROVED: "green",
    Verdict.REFUTED: "red",
    Verdict.SUPPORTED: "cyan",
    Verdict.CITED: "blue",
    Verdict.UNDECIDED: "yellow",
}


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so users' text is printed as it is. Piped tables are not squeezed."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream and stream.isatty() else 160
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(*lines: RenderableType) -> None:
    """Print text or rich tables to standard output, one to a line."""
    for line in lines:
        console().print(line, soft_wrap=isinstance(line, str))


def emit(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def finish(verdict: Verdict) -> NoReturn:
    raise typer.Exit(EXIT_STATUS.get(verdict, 0))


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. Off a terminal, it prints occasional lines."""
    from rich.progress import MofNCompleteColumn, Progress

    errors = console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # No refresh thread: a fork must not find another thread holding the console's lock.
    with Progress(
        *columns, console=errors, transient=True, auto_refresh=False, disable=not errors.is_terminal
    ) as bar:
        bar.add_task(description, total=total)
        [task] = bar.tasks
        shown = 0.0

        def advance() -> None:
            nonlocal shown
            bar.advance(task.id)
            elapsed = task.elapsed or 0.0
            if elapsed - shown >= (0.1 if errors.is_terminal else 5):
                shown = elapsed
                bar.refresh()
                if not errors.is_terminal:
                    errors.print(f"{description}: {task.completed:.0f} of {total}")

        yield advance
