"""Replace only what tailproof wrote, so that an output never costs users a file of their own."""

import re
from collections.abc import Mapping
from pathlib import Path

from theory._errors import InputError

_BYTES_READ = 2**16


def refuse_foreign_files(marks: Mapping[Path, str], *, option: str) -> None:
    """Stop if one of these files exists, is not empty and lacks its mark.

    A mark is a regular expression that is found near the start or the end of that file, as every
    release writes it. `option` is the one that named the place.
    """
    foreign = [str(path) for path, mark in marks.items() if _is_foreign(path, mark)]
    if foreign:
        raise InputError(
            f"{option} would replace {', '.join(foreign)}, which tailproof did not write. "
            f"Nothing was changed; give {option} another place, or move that away"
        )


def _is_foreign(path: Path, mark: str) -> bool:
    try:
        size = path.stat().st_size
        if not path.is_file():
            return True
        with path.open("rb") as file:
            start = file.read(_BYTES_READ)
            file.seek(max(len(start), size - _BYTES_READ))
            return size > 0 and not re.search(mark.encode(), start + file.read(_BYTES_READ))
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
