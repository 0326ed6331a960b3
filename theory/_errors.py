"""Errors that are the user's to fix. The commands print them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the cause."""


class MissingExtraError(ImportError):
    """An optional dependency is absent. The message gives the command that installs it."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice to install the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. In a tailproof checkout, run: pip install '.[{extra}]'"
        ) from None
