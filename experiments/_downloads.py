"""A time limit for downloads by libraries that set none."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

SILENT_SECONDS = 30.0


@contextmanager
def downloading() -> Iterator[None]:
    """Give up on a server that falls silent, and keep progress off standard output."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(SILENT_SECONDS)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        socket.setdefaulttimeout(before)
