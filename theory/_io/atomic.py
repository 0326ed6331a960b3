"""Files that are either whole or untouched, whenever the process dies."""

import os
from pathlib import Path

from theory._errors import InputError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Create the folder if need be, and replace the file in one step."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
