"""Reading a table with a row for each seed: our results.csv, or anyone's."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from experiments._report.results import AUROC, GROUP_PREFIX, SCORES, VALIDATION_WORST
from theory._io.tables import Table, read_table

_NAMES = ("dataset", "setting", "loss", "subset", "seed")
_DIVERGED = ("diverged", "nan")
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def read_results(path: Path, *, decimal: str | None = None) -> pd.DataFrame:
    """A run diverged if its status or its accuracy says so. An empty accuracy does not say so."""
    table = read_table(path, expect=["loss", "seed", "accuracy"], decimal=decimal)
    names = [key for key in _NAMES if key in table or key in ("loss", "seed")]
    results = pd.DataFrame({key: _names(table, key) for key in names})
    diverged = np.isin(_lower_case(table, "accuracy"), _DIVERGED)
    if "status" in table:
        diverged |= np.isin(_lower_case(table, "status"), _DIVERGED)
    groups = [name for name in table.names if name.startswith(GROUP_PREFIX)]
    keys = [key for key in (*SCORES, *groups, AUROC, VALIDATION_WORST) if key in table]
    # Further columns may have gaps, as when sweeps with different groups are joined.
    gaps = {
        key: np.isin(_lower_case(table, key), ("", "nan")) & (key != "accuracy") for key in keys
    }
    results[keys] = _numbers(table, keys, np.column_stack([diverged | gaps[key] for key in keys]))
    _check_scale(table, results["accuracy"])
    if "chosen" in table:
        results["chosen"] = _flags(table, "chosen")
    if "candidate" in table:
        results["candidate"] = table.cells[:, table.position("candidate")]
    return results


def _lower_case(table: Table, key: str) -> list[str]:
    return [cell.lower() for cell in table.cells[:, table.position(key)]]


def _names(table: Table, key: str) -> list[str]:
    """Names that differ only in letter case or spacing are one name, and so are 1, 01 and 1.0."""

    def plain(name: str) -> str:
        words = unicodedata.normalize("NFKC", name).casefold().rstrip(".").split()
        return re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", " ".join(words))

    spellings: dict[str, str] = {}
    return [spellings.setdefault(plain(name), name) for name in table.column(key)]


def _numbers(table: Table, keys: list[str], absent: np.ndarray) -> np.ndarray:
    """These columns, with NaN where they are absent and 60% as 0.6."""
    positions = [table.position(key) for key in keys]
    cells = np.where(absent, "0", table.cells[:, positions]).astype(str)
    table.cells[:, positions] = np.strings.rstrip(cells, "% ")
    values = table.decimals(positions).astype(float)
    values /= np.where(np.strings.endswith(cells, "%"), 100, 1)
    for row, column in np.argwhere(np.abs(values) > 1e100):
        raise table.error(row, positions[column], "the number is too large")
    return np.where(absent, np.nan, values)


def _check_scale(table: Table, accuracy: pd.Series) -> None:
    """Fractions and percentages are both fine, but one among the others is a slip."""
    fractions, percentages = accuracy.between(0, 1, "neither"), accuracy > 1
    if fractions.any() and percentages.any():
        odd = min(fractions, percentages, key=sum)
        problem = (
            "the column mixes fractions and percentages; if all are percentages, add % to each"
        )
        raise table.error(int(odd.argmax()), table.position("accuracy"), problem)


def _flags(table: Table, key: str) -> list[bool]:
    cells = _lower_case(table, key)
    for row, cell in enumerate(cells):
        if cell not in _TRUTH:
            raise table.error(row, table.position(key), "it must be true or false")
    return [_TRUTH[cell] for cell in cells]
