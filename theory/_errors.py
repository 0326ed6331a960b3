"""Errors that are the user's to fix, and ours. The commands print them without a traceback."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the cause."""


class MissingExtraError(ImportError):
    """An optional dependency is absent. The message gives the command that installs it."""


def describe_internal_error(error: Exception) -> str:
    """One line on a fault of ours. If TAILPROOF_TRACEBACK is set, the traceback is printed too."""
    if os.environ.get("TAILPROOF_TRACEBACK"):
        traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice to install the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. In a tailproof checkout, run: pip install '.[{extra}]'"
        ) from None
