"""The sentences of a report. What stands in backticks is a formula or a claim's id."""

import re
from collections.abc import Sequence

# Control characters can redraw a terminal, and marks of direction can reorder a formula.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def visible(text: str) -> str:
    """The text with each control character spelled out, except for tabs and line ends."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def quoted(text: str) -> str:
    return "`" + text.replace("`", "'") + "`"


def split_quoted(text: str) -> list[tuple[str, bool]]:
    """The pieces of a sentence, each with whether it stood in backticks."""
    return [(piece, i % 2 == 1) for i, piece in enumerate(re.split(r"`([^`]+)`", text))]


def unquoted(text: str) -> str:
    return "".join(piece for piece, _ in split_quoted(text))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some_ids(keys: Sequence[str], most: int) -> str:
    named = ", ".join(map(quoted, keys[:most]))
    return f"{named} and {len(keys) - most:,} more" if len(keys) > most else named
