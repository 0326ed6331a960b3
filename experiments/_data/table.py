"""Examples from a CSV file or a DataFrame. Whatever is guessed about a column is said."""

from pathlib import Path

import numpy as np
import pandas as pd

from experiments._data.arrays import PART_NAMES
from experiments._data.dataset import TRAIN, Reader, Source
from experiments._data.encoding import MAX_CATEGORIES, Encoding
from experiments._data.labels import numbered, numbered_groups
from experiments._data.sheet import GAP, Sheet, category_key
from experiments._sweep.spec import Columns
from theory._errors import InputError
from theory._io.examples.choices import Advice, quoted, split_names
from theory._io.examples.columns import is_index
from theory._io.examples.labels import unlabelled
from theory._io.tables import AmbiguousMarkError, is_number

USUAL_LABEL = "label"
# Text in up to this share of a column's cells is taken for slips among numbers.
SLIPS = 0.05
_INFINITY = ("inf", "infinity")
_TRUTH = {"true": True, "false": False}


def table_source(data: Path | pd.DataFrame, columns: Columns) -> Source:
    sheet = Sheet(data, expect=[columns.label or USUAL_LABEL], decimal=columns.decimal)
    table = sheet.table
    if columns.label is None and USUAL_LABEL not in table:
        raise InputError(f"{table.no_column(USUAL_LABEL)}. Name the column of classes with --label")
    label, group, split = (
        None if name is None else table.position(name)
        for name in (columns.label or USUAL_LABEL, columns.group, columns.split)
    )
    roles = [column for column in (label, group, split) if column is not None]
    if len(set(roles)) < len(roles):
        raise InputError("the label, the group and the split must be different columns")
    notes: list[str] = []
    values = _names(sheet, roles[0], notes)
    rows = np.flatnonzero(~pd.isna(values))
    if len(rows) < len(table):
        notes.append(f"{len(table) - len(rows):,} rows have no label, and are left out.")
    labels, classes = numbered(values[rows], f"label in {table.names[roles[0]]!r}")
    attributes, kinds = numbered_groups(
        None if group is None else _names(sheet, group, notes)[rows]
    )
    features = _features(sheet, columns, roles, notes)

    def fit(training: np.ndarray) -> tuple[Encoding, Reader]:
        def at(positions: np.ndarray) -> dict[str, np.ndarray]:
            return {name: cells[rows[positions]] for name, cells in features.items()}

        encoding = Encoding.fit(at(training), columns.decimal)
        return encoding, lambda positions: encoding.transform(at(positions))

    return Source(
        labels=labels,
        classes=classes,
        attributes=attributes,
        attribute_names=kinds,
        parts=np.full(len(rows), TRAIN) if split is None else _parts(sheet, split, rows),
        fit=fit,
        scaling=(np.zeros(1), np.ones(1)),
        identifiers=rows,
        notes=tuple(notes),
    )


def encoded(data: Path | pd.DataFrame, encoding: Encoding) -> np.ndarray:
    """New rows, as the training rows were encoded. Other columns do not matter."""
    sheet = Sheet(data, expect=[*encoding.numeric, *encoding.categories], decimal=encoding.decimal)
    position = sheet.table.position
    numbers = {name: sheet.numbers(position(name)) for name in encoding.numeric}
    return encoding.transform(
        numbers | {name: sheet.categories(position(name)) for name in encoding.categories}
    )


def _names(sheet: Sheet, column: int, notes: list[str]) -> np.ndarray:
    """Labels or groups, with None for gaps. A file's have the type that pandas would give them."""
    if (typed := sheet.typed(column)) is not None:
        return typed.to_numpy(object, na_value=None)
    texts = sheet.texts(column)
    gaps = unlabelled(texts.tolist())
    keys = {text: category_key(text) for text in dict.fromkeys(texts[~gaps])}
    meanings: dict[str, object] = {key: text for text, key in reversed(keys.items())}
    if all(map(is_number, keys)) and all(map(is_number, meanings)):
        meanings = {key: float(key) if "." in key else int(key) for key in meanings}
    elif meanings.keys() <= _TRUTH.keys():
        meanings = dict(_TRUTH)
    else:
        notes += _merged_spellings(sheet.table.names[column], keys)
    return np.array([meanings.get(keys.get(text, GAP)) for text in texts], object)


def _merged_spellings(name: str, keys: dict[str, str]) -> list[str]:
    first: dict[str, str] = {}
    for text, key in keys.items():
        if key != GAP and first.setdefault(key, text) != text:
            return [f"In {name!r}, spellings such as {first[key]!r} and {text!r} count as one."]
    return []


def _parts(sheet: Sheet, column: int, rows: np.ndarray) -> np.ndarray:
    texts = sheet.texts(column)
    for row in rows:
        if texts[row].lower() not in PART_NAMES:
            problem = f"{texts[row][:40]!r} is not train, validation or test"
            raise sheet.table.error(int(row), column, problem)
    return np.array([PART_NAMES[text.lower()] for text in texts[rows]])


def _features(
    sheet: Sheet, columns: Columns, roles: list[int], notes: list[str]
) -> dict[str, np.ndarray]:
    table = sheet.table
    ignored, categorical = (
        set(map(table.position, split_names(names, table)))
        for names in (columns.ignore, columns.categorical)
    )
    features, unique = {}, []
    for column, name in enumerate(table.names):
        if column in roles or column in ignored:
            continue
        typed = sheet.typed(column)
        if column in categorical or (typed is not None and typed.dtype == "category"):
            features[name] = sheet.categories(column)
        elif (values := _feature(sheet, column)) is not None:
            features[name] = values
        else:
            unique.append(name)
    if quoted_names := ", ".join(map(repr, unique)):
        notes.append(
            f"Left out, as row numbers or text that seldom repeats: {quoted_names}. "
            "To use such a column, save it as plain numbers or pass --categorical."
        )
    if not features:
        raise InputError(" ".join([f"{table.path} has no column left for the features.", *notes]))
    sizes = {name: len(set(cells)) for name, cells in features.items() if cells.dtype == object}
    if sizes:
        listed = ", ".join(f"{name!r} ({size:,})" for name, size in sizes.items())
        capped = f" Only a column's {MAX_CATEGORIES} commonest are told apart."
        notes.append(
            f"Read as categories: {listed}.{capped * (max(sizes.values()) > MAX_CATEGORIES)}"
        )
    for name in sizes:
        keys = dict(zip(sheet.texts(table.position(name)), features[name], strict=True))
        notes += _merged_spellings(name, keys)
    gaps = {name: pd.isna(cells).sum() for name, cells in features.items() if name not in sizes}
    if listed := ", ".join(f"{name!r} ({count:,})" for name, count in gaps.items() if count):
        notes.append(f"Missing numbers are marked, and filled with the training median: {listed}.")
    return features


def _feature(sheet: Sheet, column: int) -> np.ndarray | None:
    """Numbers if it has nothing else, or else categories. None for row numbers, names and so on."""
    try:
        numbers = sheet.numbers(column)
    except AmbiguousMarkError:
        raise
    except InputError as error:
        keys = sheet.categories(column)
        filled = sheet.texts(column)[keys != GAP]
        words = [text for text in filled if not is_number(text)]
        are_slips = len(words) < len(filled) and len(words) <= max(1, SLIPS * len(filled))
        if are_slips or all(text.lstrip("+-").lower() in _INFINITY for text in words):
            name = quoted(sheet.table.names[column])
            raise InputError(
                f"{error}. Correct it, or pass --categorical {name} or --ignore {name}"
            ) from None
        return None if len(set(filled)) > max(len(filled) / 2, 3) else keys
    if (numbers % 1 == 0).all() and len(np.unique(numbers)) == len(numbers):
        sheet.texts(column)
        if is_index(sheet.table, column, Advice(sheet.table.path)):
            return None
    return numbers
