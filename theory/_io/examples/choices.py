"""What the user asks of a file, what the file then gives, and advice on what else to ask."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from theory._errors import InputError

INTERCEPT = "(intercept)"
_MOST_LISTED = 40


@dataclass(frozen=True)
class Choices:
    """The options of `tailproof direction` that turn a file into examples."""

    label: str | None = None
    weight: str | None = None
    positive: str | None = None
    feature: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    drop_incomplete: bool = False
    header: bool = True
    decimal: str | None = None
    encoding: str = "utf-8-sig"


class Classes(NamedTuple):
    """Each row's sign, and the labels as first written."""

    signs: np.ndarray
    positive: str
    negatives: list[str]


@dataclass(frozen=True)
class Examples:
    """Numbers are floats that print as the file gave them, or else text with every digit.

    `rows` and `lines` number the examples as the user does, counting the rows that were dropped.
    """

    names: list[str]
    features: np.ndarray
    classes: Classes
    weights: np.ndarray | None
    ignored: list[str]
    dropped: int
    rows: np.ndarray
    lines: np.ndarray | None = None

    def with_intercept(self) -> "Examples":
        ones = np.ones(len(self.features), dtype=np.int8).astype(self.features.dtype)
        features = np.column_stack([self.features, ones])
        return replace(self, names=[*self.names, INTERCEPT], features=features)


@dataclass
class Advice:
    """Everything that keeps a file from being read, and the options that would settle it."""

    path: Path
    problems: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    needs_editing: bool = False

    def add(self, problem: str, option: str | None = None, *, otherwise: str = "") -> None:
        """A problem with no option is to be corrected in the file."""
        if option is None:
            self.needs_editing = True
        else:
            problem += f"; pass {option}" + (f", or {otherwise}" if otherwise else "")
            self.options.append(option)
        self.problems.append(problem)

    def raise_if_any(self) -> None:
        if len(self.problems) == 1:
            raise InputError(f"{self.path}: {self.problems[0]}")
        if not self.problems:
            return
        lines = [f"{self.path} cannot be used as it is:"]
        lines += [f"  - {problem}" for problem in self.problems[:_MOST_LISTED]]
        if len(self.problems) > _MOST_LISTED:
            lines.append(f"  - and {len(self.problems) - _MOST_LISTED} more")
        if self.options:
            lead = "Correct the file, and add" if self.needs_editing else "To go on, add"
            lines += [f"{lead} these options:", "  " + " ".join(dict.fromkeys(self.options))]
        raise InputError("\n".join(lines))


def quoted(text: str) -> str:
    """As a shell reads it back unchanged."""
    return "'" + text.replace("'", "'\\''") + "'"


def split_names(given: Sequence[str], known: Container[str]) -> list[str]:
    """An option's value is one name, or several with commas between them."""
    return [name for text in given for name in ([text] if text in known else text.split(","))]
