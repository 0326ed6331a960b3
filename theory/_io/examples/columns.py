"""One column of a table as features, or advice on what to do with it."""

import itertools
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from theory._errors import InputError
from theory._io.examples.choices import Advice, quoted
from theory._io.examples.labels import GAP_MARKS
from theory._io.tables import AmbiguousMarkError, Table, counts_up, is_number

MAX_ENCODED_ENTRIES = 100_000_000
_MOST_CATEGORIES = 50  # text with more values is taken for names, unless the user says otherwise
_INDEX_NAME = re.compile(r"(.*[\s_.-])?(id|idx|index)|row[\s_.-]*(id|n.*)?|n[or]\.?|#", re.I)
_NO_NAME = re.compile(r"unnamed: \d+(\.\d+)?", re.I)
_LEAST_TELLING_COUNT = 8  # fewer rows may count 1, 2, 3 by chance
_TRUTH = {"true": 1.0, "false": 0.0}
# In every letter case, as looking a cell up is much quicker than folding its case.
_GAPS = frozenset(
    "".join(letters)
    for mark in GAP_MARKS
    for letters in itertools.product(*zip(mark, mark.upper(), strict=True))
)


class Numbers(NamedTuple):
    """A column's values, which are 0 in its gaps."""

    values: np.ndarray
    gaps: np.ndarray


def is_index(table: Table, column: int, advice: Advice) -> bool:
    """True if its name or its values say so. Unless both do, the user must choose."""
    name, cells = table.names[column], table.cells[:, column]
    unnamed = bool(_NO_NAME.fullmatch(name))
    counts = counts_up(cells)
    if unnamed or _INDEX_NAME.fullmatch(name):
        if any(re.fullmatch(r"[-+]?\d*[.,]\d+", cell) for cell in cells):
            return False
        if counts or (unnamed and column == 0 and len(set(cells)) == len(cells)):
            return True
    elif not (counts and len(cells) >= _LEAST_TELLING_COUNT):
        return False
    advice.add(
        f"the column {name!r} looks like a row index",
        f"--ignore {quoted(name)}",
        otherwise=f"--keep {quoted(name)} if it is a feature",
    )
    return True


def read_numbers(table: Table, column: int) -> Numbers:
    """True and False are 1 and 0. Raises InputError at a cell that is neither number nor gap."""
    with suppress(InputError):  # looking for gaps takes as long as reading
        return Numbers(table.exact_numbers(column), np.zeros(len(table), dtype=bool))
    cells = table.cells[:, column]
    gaps = find_gaps(cells)
    if cells[gaps.argmin()].casefold() in _TRUTH:
        truths = {text: _TRUTH.get(text.casefold()) for text in set(cells) - _GAPS}
        if None not in truths.values():
            return Numbers(np.array([truths.get(cell, 0.0) for cell in cells]), gaps)
    return Numbers(table.exact_numbers(column, absent=gaps), gaps)


def read_feature(table: Table, column: int, advice: Advice) -> Numbers | None:
    """The column's numbers; if it has other text, None and advice."""
    try:
        return read_numbers(table, column)
    except AmbiguousMarkError:
        raise
    except InputError as error:
        fault = str(error).removeprefix(f"{table.path}, ")
    name, cells = table.names[column], table.cells[:, column]
    filled = cells[~find_gaps(cells)]
    values = dict.fromkeys(filled)
    words = {text for text in values if not is_number(text) and text.casefold() not in _TRUTH}
    word_count = sum(map(words.__contains__, filled))
    ignore = f"--ignore {quoted(name)}"
    if word_count < len(filled) and word_count <= max(1, len(filled) / 20):
        advice.add(fault)  # numbers, with a slip among them
    elif 2 * len(filled) < len(cells):
        advice.add(f"the column {name!r} is mostly gaps", ignore)
    elif len(values) == 1:
        advice.add(f"the column {name!r} has only the text {filled[0][:40]!r}", ignore)
    elif len(values) > min(_MOST_CATEGORIES, max(len(filled) / 2, 3)):
        example = next(text for text in values if text in words)
        problem = f"has {len(values):,} different texts, such as {example[:40]!r}"
        advice.add(f"the column {name!r} {problem}", ignore)
    else:
        shown = ", ".join(repr(text[:40]) for text in itertools.islice(values, 3))
        problem = f"has {len(values)} categories ({shown}{', ...' if len(values) > 3 else ''})"
        if len(filled) < len(cells):
            problem += ", and gaps, which are one more unless --drop-incomplete drops their rows"
        categorical = f"--categorical {quoted(name)}"
        advice.add(f"the column {name!r} {problem}", categorical, otherwise="ignore it")
    return None


def indicators(table: Table, column: int, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
    """A name and a column of zeros and ones for each value that these rows have."""
    name, cells = table.names[column], table.cells[rows, column]
    codes = {text: code for code, text in enumerate(sorted(set(cells)))}
    if len(codes) * len(rows) > MAX_ENCODED_ENTRIES:
        raise InputError(
            f"{table.path}: the {len(codes):,} categories of {name!r} would take more than the "
            f"limit of {MAX_ENCODED_ENTRIES:,} cells; pass --ignore {quoted(name)}"
        )
    matrix = np.array([codes[cell] for cell in cells])[:, None] == np.arange(len(codes))
    return [f"{name}={text}" for text in codes], matrix.astype(np.int8)


def find_gaps(cells: np.ndarray) -> np.ndarray:
    return np.fromiter(map(_GAPS.__contains__, cells), bool, len(cells))
