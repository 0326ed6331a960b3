"""CSV and TSV files as people save them. What could be read in two ways is refused."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np

from theory._errors import InputError

MAX_BYTES = 1_000_000_000
SEPARATORS = "\t;|,"  # the first wins a tie, as commas also occur within cells
_SAMPLE_LINES = 100
_BLOCK_CELLS = 100_000
_FLOAT_DIGITS = 15  # a float prints as any decimal this short that it was read from
_GROUPING = " \u00a0\u202f\u2009'’"  # of thousands, besides the mark that is not the decimal one


def _number(mark: str, other_mark: str) -> str:
    groups = rf"(?:[{other_mark}][0-9]{{3}})+|(?:[{_GROUPING}][0-9]{{3}})+"
    whole = rf"(?:[0-9]++|[1-9][0-9]{{0,2}}(?:{groups}))"
    return rf"[-+−]?(?:{whole}(?:[{mark}][0-9]*+)?|[{mark}][0-9]++)(?:[eE][-+−]?[0-9]{{1,4}})?"


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_ARCHIVES = (".gz", ".bz2", ".xz", ".zip", ".zst")
_OTHER_MARK = {".": ",", ",": "."}


class NotTextError(InputError):
    """The file is not text in the encoding that was tried."""


class HeaderError(InputError):
    """The row that was taken for the header cannot be one."""


class AmbiguousMarkError(InputError):
    """No number shows which mark is the decimal one."""


def plain_name(name: str) -> str:
    """A name without regard to letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", normalize("NFKC", name).casefold())


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


class Table:
    """Named columns of text. Errors give the file, the row and the column."""

    def __init__(
        self,
        path: Path,
        names: Sequence[str],
        cells: np.ndarray,
        lines: Sequence[int],
        *,
        separator: str,
        decimal: str | None,
    ) -> None:
        self.path = path
        self.names = list(names)
        self.cells = cells
        self.lines = lines
        self._separator = separator
        self._decimal = decimal

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: object) -> bool:
        return plain_name(str(name)) in map(plain_name, self.names)

    def position(self, name: str) -> int:
        if name in self.names:
            return self.names.index(name)
        found = [i for i, own in enumerate(self.names) if plain_name(own) == plain_name(name)]
        if len(found) == 1:
            return found[0]
        raise self.no_column(name)

    def no_column(self, name: str) -> InputError:
        shown = ", ".join(repr(own[:40]) for own in self.names[:20])
        return InputError(
            f"{self.path} has {'more than one' if name in self else 'no'} column named {name!r}; "
            f"its columns are {shown}{', ...' if len(self.names) > 20 else ''}"
        )

    def error(self, row: int, column: int, problem: str) -> InputError:
        place = f"row {row + 1} (line {self.lines[row]}), column {self.names[column]!r}"
        return InputError(f"{self.path}, {place}: {problem}")

    def column(self, name: str) -> list[str]:
        """The column's text. No cell may be empty."""
        position = self.position(name)
        cells = self.cells[:, position].tolist()
        if "" in cells:
            raise self.error(cells.index(""), position, "the cell is empty")
        return cells

    def numbers(self, name: str) -> np.ndarray:
        return self.decimals([self.position(name)]).ravel().astype(float)

    def decimals(self, columns: Sequence[int]) -> np.ndarray:
        """These columns' numbers with every digit kept, as strings that `Decimal` reads."""
        numbers = "".join(self._plain_blocks(self.cells[:, columns], columns)).split()
        return np.array(numbers, dtype=object).reshape(len(self), len(columns))

    def exact_numbers(self, column: int, absent: np.ndarray | None = None) -> np.ndarray:
        """Floats if they print as the numbers written, and otherwise text. `absent` rows give 0."""
        cells = self.cells[:, column : column + 1]
        if absent is not None:
            cells = np.where(absent[:, None], "0", cells)
        text = "".join(self._plain_blocks(cells, [column]))
        ends = np.flatnonzero(np.frombuffer(text.encode(), np.uint8) == ord(" "))
        if np.diff(ends, prepend=-1).max() - 1 <= _FLOAT_DIGITS and not _has_long_exponent(text):
            return np.fromstring(text, sep=" ")
        return np.array(text.split(), dtype=np.dtypes.StringDType())

    def _plain_blocks(self, cells: np.ndarray, columns: Sequence[int]) -> Iterator[str]:
        """The numbers of some rows at a time, as Python writes them, each followed by a space."""
        mark = self._decimal_mark
        commonest = rf"-?[0-9]++(?:[{mark}][0-9]++)?+"  # tried first, for speed
        numbers = re.compile(rf"(?:{commonest}\0|{_NUMBER[mark]}\0)*+")
        step = max(1, _BLOCK_CELLS // len(columns))
        for start in range(0, len(cells), step):
            text = "\0".join(cells[start : start + step].ravel().tolist()) + "\0"
            match = numbers.match(text)
            if match and match.end() < len(text):
                row, column = divmod(text.count("\0", 0, match.end()), len(columns))
                raise self._not_a_number(start + row, columns[column])
            for grouping in _OTHER_MARK[mark] + _GROUPING:
                text = text.replace(grouping, "")
            text = text.replace(",", ".").replace("−", "-").replace("\0", " ")
            if _has_long_exponent(text):  # converting is slow, and few blocks could overflow
                for place in np.flatnonzero(np.isinf(np.array(text.split(), dtype=float))):
                    row, column = divmod(int(place), len(columns))
                    raise self.error(start + row, columns[column], "the number is too large")
            yield text

    def _not_a_number(self, row: int, column: int) -> InputError:
        cell, mark = self.cells[row, column], self._decimal_mark
        if not cell:
            return self.error(row, column, "the cell is empty")
        if re.fullmatch(_NUMBER[_OTHER_MARK[mark]], cell):
            return self.error(
                row, column, f"{cell!r} is not a number with {mark!r} as the decimal mark"
            )
        return self.error(row, column, f"{cell[:40]!r} is not a number")

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark of the first number that reads in only one way, such as 0,5 or 1.25."""
        if self._decimal:
            return self._decimal
        # Points are in doubt only where semicolons suggest a locale that groups digits with them.
        doubtful = ",." if self._separator == ";" else ","
        flat = self.cells.ravel("K")
        starts = range(0, flat.size, _BLOCK_CELLS)
        texts = ("".join(flat[start : start + _BLOCK_CELLS].tolist()) for start in starts)
        if not any(mark in text for text in texts for mark in doubtful):
            return "."
        ambiguous = None
        for (row, column), cell in np.ndenumerate(self.cells):
            if "," in cell or "." in cell:
                marks = [mark for mark in _NUMBER if re.fullmatch(_NUMBER[mark], cell)]
                if len(marks) == 1:
                    return marks[0]
                if marks and not ambiguous and any(mark in cell for mark in doubtful):
                    ambiguous = row, column
        if ambiguous:
            error = self.error(
                *ambiguous,
                f"the mark in {self.cells[ambiguous]!r} may be a decimal mark or group thousands; "
                "pass --decimal , or --decimal .",
            )
            raise AmbiguousMarkError(str(error))
        return "."


def read_table(
    path: Path,
    *,
    expect: Iterable[str] = (),
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    header: bool = True,
) -> Table:
    """Read the table, leaving out blank rows and columns and any title above the header.

    `expect` names columns that the header should have, which tells it from a title of any shape.
    A column with no name is called "Unnamed: N", as in pandas. Without a `header` the columns are
    called "1", "2" and so on.
    """
    import pandas as pd

    if decimal not in (None, *_NUMBER):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    content = _read_as_utf8(path, encoding)
    separator, width = _layout(path, content)
    try:
        cells = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).to_numpy()
    except pd.errors.ParserError as error:
        cause = str(error).strip().rpartition("error: ")[2]
        raise InputError(
            f"{path} has a row with too many cells or an open quote: {cause}"
        ) from None
    if not _is_bare(content):
        cells = np.frompyfunc(str.strip, 1, 1)(cells)
    # Unless it is quoted, a separator is in no cell. Looking through the cells takes much longer.
    if decimal is None and separator == "," and b'"' not in content:
        decimal = "."
    filled = cells.astype(bool)
    several = filled.sum(axis=1) > 1
    if not several.any():
        raise InputError(f"{path} needs at least two columns")
    if header:
        names, body, lines = _under_header(path, cells, filled, expect, separator)
    else:
        first = several.argmax()  # after any title
        rows = first + np.flatnonzero(filled[first:].any(axis=1))
        columns = np.flatnonzero(filled[rows].any(axis=0))
        names = [str(column + 1) for column in columns]
        body, lines = _part(cells, rows, columns), (rows + 1).tolist()
    return Table(path, names, body, lines, separator=separator, decimal=decimal)


def _is_bare(content: bytes) -> bool:
    """Whether no cell can have white space in it. A line end in a cell would be quoted."""
    return content.isascii() and not any(code in content for code in b' \t\v\f\x1c\x1d\x1e\x1f"')


def _under_header(
    path: Path, cells: np.ndarray, filled: np.ndarray, expect: Iterable[str], separator: str
) -> tuple[list[str], np.ndarray, list[int]]:
    """The names, and the cells below them with their line numbers."""
    header = _header_row(cells, filled, {plain_name(name) for name in expect})
    rows = header + 1 + np.flatnonzero(filled[header + 1 :].any(axis=1))
    if not rows.size:
        raise InputError(f"{path} has a header but no rows")
    columns = np.flatnonzero(filled[header] | filled[rows].any(axis=0))
    body, lines = _part(cells, rows, columns), (rows + 1).tolist()
    names = cells[header, columns].tolist()
    if not names[-1]:
        overlong = body[:, -1].astype(bool)
        if not (overlong.all() and all(names[:-1]) and _are_row_names(body[:, 0])):
            raise InputError(
                f"{path}, line {lines[overlong.argmax()]}: there are more cells than the header "
                f"on line {header + 1} has names; is there a {separator!r} within a cell?"
            )
        names = ["", *names[:-1]]  # R gives its row names no cell in the header
    return _checked_names(names, f"{path}, line {header + 1}"), body, lines


def _part(cells: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """With no copy if nothing in between is left out, as is usual."""
    span = cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return span if span.shape == (len(rows), len(columns)) else cells[np.ix_(rows, columns)]


def _checked_names(names: list[str], where: str) -> list[str]:
    if all(map(is_number, names)) and not counts_up(names):
        raise HeaderError(f"{where}: these are numbers; add a header row that names the columns")
    named = [name or f"Unnamed: {position}" for position, name in enumerate(names)]
    name, count = Counter(named).most_common(1)[0]
    if count > 1:
        raise HeaderError(f"{where}: {count} columns are named {name!r}")
    return named


def _read_as_utf8(path: Path, encoding: str) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        text = path.read_text(encoding=encoding)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except LookupError:
        raise InputError(f"there is no encoding named {encoding!r}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        if path.suffix.lower() in _ARCHIVES:
            raise InputError(f"{path} is compressed; unpack it first")
        name = encoding.removesuffix("-sig").upper()
        raise NotTextError(f"{path} is not {name} text; save it as CSV in UTF-8")
    return text.encode()


def _layout(path: Path, content: bytes) -> tuple[str, int]:
    """The separator that splits most of the first lines alike, and the most cells that it gives."""
    sample = [
        line.decode() for line in islice(filter(bytes.strip, io.BytesIO(content)), _SAMPLE_LINES)
    ]
    # Quoted text is dropped, as the separators within it do not count.
    lines = re.sub(r'"[^"]*"', "", "".join(sample)).split("\n")

    def alike(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    separator = max(SEPARATORS, key=alike)
    if not alike(separator):
        cause = "has no commas, semicolons or tabs between its columns" if sample else "is empty"
        raise InputError(f"{path} {cause}")
    return separator, 1 + max(line.count(separator) for line in sample + lines)


def _header_row(cells: np.ndarray, filled: np.ndarray, expected: set[str]) -> int:
    """The first row with the expected names, or else the first that is as full as most are."""
    counts = filled.sum(axis=1)
    rows = np.flatnonzero(counts > 1)[:_SAMPLE_LINES].tolist()
    usual = Counter(counts[rows].tolist()).most_common(1)[0][0]
    full = [row for row in rows if counts[row] >= usual - 1]
    for row in full:
        if expected and expected <= set(map(plain_name, cells[row])):
            return row
        if 2 * sum(map(is_number, cells[row])) > counts[row]:
            break  # the data has begun
        if not expected and (counts[row] >= usual or not cells[row, 0]):
            return row
    return full[0]


def _has_long_exponent(text: str) -> bool:
    return bool(re.search(r"e[-+]?[0-9]{3}", text.lower()))


def is_number(cell: str) -> bool:
    return any(re.fullmatch(pattern, cell) for pattern in _NUMBER.values())


def _are_row_names(cells: np.ndarray) -> bool:
    return counts_up(cells) or (len(set(cells)) == len(cells) and not any(map(is_number, cells)))


def counts_up(cells: Sequence[str] | np.ndarray) -> bool:
    """Whether the cells are 0, 1, 2 ... or 1, 2, 3 ..."""
    return cells[0] in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(cells, int(cells[0]))
    )
