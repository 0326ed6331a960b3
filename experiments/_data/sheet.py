"""The columns of a CSV file or a DataFrame, read alike, so that either can stand for the other."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from theory._errors import InputError
from theory._io.examples.columns import find_gaps, read_numbers
from theory._io.tables import Table, read_table

GAP = ""
_LONGEST_EXPONENT = 30


class Sheet:
    def __init__(
        self, source: Path | pd.DataFrame, *, expect: list[str], decimal: str | None = None
    ) -> None:
        self._frame = source if isinstance(source, pd.DataFrame) else None
        self._filled: set[int] = set()
        self.table = (
            _FrameTable(source)
            if isinstance(source, pd.DataFrame)
            else read_table(source, expect=expect, decimal=decimal)
        )

    def typed(self, column: int) -> pd.Series | None:
        """The column as a DataFrame has it."""
        return None if self._frame is None else self._frame.iloc[:, column]

    def texts(self, column: int) -> np.ndarray:
        typed = self.typed(column)
        if typed is not None and column not in self._filled:
            texts = typed.astype(object).map(str).str.strip().where(typed.notna(), GAP)
            self.table.cells[:, column] = texts.to_numpy(object)
            self._filled.add(column)
        return self.table.cells[:, column]

    def numbers(self, column: int) -> np.ndarray:
        """With NaN for gaps. Raises InputError at a cell that is neither a number nor a gap."""
        typed = self.typed(column)
        if typed is not None and typed.dtype.kind in "buif":
            values = typed.to_numpy(float, na_value=np.nan)
            for row in np.flatnonzero(np.isinf(values)):
                raise self.table.error(int(row), column, "the number is infinite")
            return values
        self._close_gaps(column)
        found = read_numbers(self.table, column)
        return np.where(found.gaps, np.nan, found.values.astype(float))

    def categories(self, column: int) -> np.ndarray:
        """Each cell's `category_key`, or GAP."""
        self._close_gaps(column)
        positions, distinct = pd.factorize(self.texts(column))
        keys = np.array([category_key(text) for text in distinct], object)
        return np.where(find_gaps(distinct), GAP, keys)[positions]

    def _close_gaps(self, column: int) -> None:
        """pandas reads this word as a gap, and a file must mean what its DataFrame does."""
        texts = self.texts(column)
        texts[texts == "None"] = GAP


def category_key(text: str) -> str:
    """One text for "Red" and "red", and for 1, 1.0 and 1,0: programs turn one into another."""
    with suppress(InvalidOperation):
        number = Decimal(text.replace(",", ".").replace("_", "?"))
        if number.is_finite() and abs(number.adjusted()) < _LONGEST_EXPONENT:
            return f"{number.normalize():f}"
    return normalize("NFKC", text).casefold()


class _FrameTable(Table):
    """Its cells are filled in only for the columns that are read as text."""

    def __init__(self, frame: pd.DataFrame) -> None:
        names = list(map(str, frame.columns))
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise InputError(f"the DataFrame has more than one column named {twice!r}")
        if frame.empty:
            raise InputError("the DataFrame is empty")
        cells = np.full(frame.shape, GAP, object)
        super().__init__(Path("the DataFrame"), names, cells, [], separator=",", decimal=".")

    def error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.path}, position {row}, column {self.names[column]!r}: {problem}")
