"""Whatever goes wrong, the exit status is never one that means a verdict."""

import io
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import NoReturn, ParamSpec

import typer

from theory._errors import InputError, MissingExtraError, describe_internal_error
from verify._cli.output import BAD_INPUT, INTERNAL_ERROR, console, emit

Options = ParamSpec("Options")


def prepare_streams() -> None:
    """Escape what the terminal's encoding lacks, and end quietly if a pipe's reader is gone."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def reporting_failures(command: Callable[Options, None]) -> Callable[Options, None]:
    """This goes around each command, since typer itself gives some exceptions the status 1."""

    @wraps(command)
    def run(*arguments: Options.args, **options: Options.kwargs) -> None:
        as_json = bool(options.get("as_json"))
        try:
            try:
                command(*arguments, **options)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except typer.Exit:
            raise
        except (InputError, MissingExtraError) as error:
            _stop(f"Error: {error}", {"error": str(error)} if as_json else None, BAD_INPUT)
        except Exception as error:
            cause = describe_internal_error(error)
            record = {"error": cause, "internal_error": cause} if as_json else None
            _stop(internal_error_message(cause), record, INTERNAL_ERROR)

    return run


def internal_error_message(cause: str) -> str:
    return (
        f"Internal error, which is no verdict: {cause}\n"
        "Please report it; TAILPROOF_TRACEBACK=1 shows where it arose."
    )


def _stop(message: str, record: dict[str, str] | None, status: int) -> NoReturn:
    with suppress(OSError):  # the failure may be that nothing can be written
        console(stderr=True).print(message, soft_wrap=True)
        if record:
            emit(record)
    raise typer.Exit(status)
