"""Two classes from a column of labels."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from unicodedata import normalize

import numpy as np

from theory._directions.inputs import check_two_classes
from theory._errors import InputError
from theory._io.examples.choices import Advice, Classes, quoted

_NEVER_LABELS = frozenset({"", "nan", "n/a", "#n/a", "null"})
GAP_MARKS = _NEVER_LABELS | {"na", "<na>", "?", ".", "-", "--"}
_MOST_SHOWN = 8


def unlabelled(labels: Sequence[str]) -> np.ndarray:
    """Which rows have no label. "NA" or "-" is a label unless there are two others."""
    distinct = set(labels)
    real = {_key(text) for text in distinct if text.casefold() not in GAP_MARKS}
    marks = GAP_MARKS if len(real) >= 2 else _NEVER_LABELS
    gaps = {text for text in distinct if text.casefold() in marks}
    return np.fromiter(map(gaps.__contains__, labels), bool, len(labels))


def advise_on_classes(labels: Sequence[str], positive: str | None, advice: Advice) -> None:
    names = list(_spellings(labels).values())
    if positive is None and len(names) > 2:
        advice.add(
            f"there are {len(names)} labels ({_shown(names)}), so one must go against the rest",
            f"--positive {quoted(names[0])}",
            otherwise="another of them",
        )


def two_classes(labels: Sequence[str], positive: str | None) -> Classes:
    """The chosen label against the rest; by default the greater number, or the later name.

    "1", "+1" and "1.0" are one label, and so are "Cat" and "cat".
    """
    spellings = _spellings(labels)
    keys = sorted(spellings)
    names = [spellings[key] for key in keys]
    if positive is None or len(names) == 1:
        check_two_classes(names)
    chosen = keys[-1] if positive is None else _key(positive)
    if chosen not in spellings:
        raise InputError(f"--positive is {positive!r}, but the labels are {_shown(names)}")
    sign_of = {text: 1 if _key(text) == chosen else -1 for text in set(labels)}
    signs = np.fromiter(map(sign_of.__getitem__, labels), int, len(labels))
    return Classes(signs, spellings[chosen], [spellings[key] for key in keys if key != chosen])


def _spellings(labels: Sequence[str]) -> dict[tuple[int, Decimal | str], str]:
    spellings: dict[tuple[int, Decimal | str], str] = {}
    for text in dict.fromkeys(labels):
        spellings.setdefault(_key(text), text)
    return spellings


def _key(text: str) -> tuple[int, Decimal | str]:
    with suppress(InvalidOperation):
        number = Decimal(text.replace(",", ".").replace("−", "-"))
        if number.is_finite():
            return 0, number
    return 1, normalize("NFKC", text).strip().casefold()


def _shown(names: list[str]) -> str:
    shown = [repr(name[:40]) for name in names[:_MOST_SHOWN]]
    last = shown.pop() if len(names) <= _MOST_SHOWN else f"{len(names) - _MOST_SHOWN} more"
    return f"{', '.join(shown)} and {last}"
