"""Labelled examples from a table or an .npz file, for `tailproof direction`."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from unicodedata import normalize

import numpy as np

from theory._directions.inputs import check_two_classes
from theory._errors import InputError
from theory._io.tables import MAX_BYTES, NotTextError, Table, counts_up, plain_name, read_table

_INDEX_NAME = re.compile(r"(.*[\s_.-])?(id|idx|index)|row[\s_.-]*(id|n.*)?|n[or]\.?|#", re.I)
_NO_NAME = re.compile(r"unnamed: \d+(\.\d+)?", re.I)
_LEAST_TELLING_COUNT = 8  # fewer rows may count 1, 2, 3 by chance


@dataclass(frozen=True)
class Examples:
    """Numbers are as the file gave them, so that text keeps every digit."""

    names: list[str]
    features: np.ndarray
    labels: list[str]
    weights: np.ndarray | None
    ignored: list[str]
    lines: Sequence[int] | None = None


def read_table_examples(
    path: Path,
    *,
    label: str,
    weight: str | None,
    ignore: Sequence[str],
    keep: Sequence[str],
    decimal: str | None,
    encoding: str,
) -> Examples:
    """Every column is a feature but the label, the weight, those to ignore and a row index."""
    try:
        table = read_table(path, expect=[label], decimal=decimal, encoding=encoding)
    except NotTextError as error:
        raise InputError(f"{error}, or pass --encoding (such as utf-16 or cp1252)") from None
    try:
        used = {table.position(label)}
    except InputError as error:
        raise InputError(f"{error}. Pass --label with one of the names in the header") from None
    weights = None
    if weight is not None:
        if table.position(weight) in used:
            raise InputError(f"the column {weight!r} cannot be both the labels and the weights")
        used.add(table.position(weight))
        weights = _positive_weights(table, table.position(weight))
    ignored = set(map(table.position, ignore))
    settled = used | ignored | set(map(table.position, keep))
    ignored |= {i for i in range(len(table.names)) if i not in settled and _is_index(table, i)}
    columns = sorted(set(range(len(table.names))) - used - ignored)
    if not columns:
        raise InputError(f"{path} has no column left for the features")
    return Examples(
        names=[table.names[column] for column in columns],
        features=_feature_decimals(table, columns),
        labels=table.column(label),
        weights=weights,
        ignored=[table.names[column] for column in sorted(ignored)],
        lines=table.lines,
    )


def _feature_decimals(table: Table, columns: list[int]) -> np.ndarray:
    for column in columns:
        name, cells = table.names[column], table.cells[:, column]
        if all(_as_number(cell) is None for cell in cells):
            try:
                table.decimals([column])
            except InputError as error:
                raise InputError(
                    f"{error}. If it is not a feature, pass --ignore {name!r}"
                ) from None
    return table.decimals(columns)


def _positive_weights(table: Table, column: int) -> np.ndarray:
    weights = table.decimals([column]).ravel()
    for row, weight in enumerate(weights):
        if Decimal(weight) <= 0:
            raise table.error(row, column, f"weights must be positive, not {weight}")
    return weights


def _is_index(table: Table, column: int) -> bool:
    """True if both its name and its values say so. If only one does, the user must choose."""
    name, cells = table.names[column], table.cells[:, column]
    unnamed = bool(_NO_NAME.fullmatch(name))
    counts = counts_up(cells)
    if unnamed or _INDEX_NAME.fullmatch(name):
        distinct = len(set(cells)) == len(cells)
        if any(re.fullmatch(r"[-+]?\d*[.,]\d+", cell) for cell in cells):
            return False
        if counts or (unnamed and distinct and column == 0):
            return True
    elif not (counts and len(cells) >= _LEAST_TELLING_COUNT):
        return False
    raise InputError(
        f"{table.path}: the column {name!r} looks like a row index; pass --ignore {name!r} if it "
        f"is one, or --keep {name!r} if it is a feature"
    )


def read_npz_examples(
    path: Path, *, label: str, weight: str | None, ignore: Sequence[str]
) -> Examples:
    """The features are the matrix X, or the only matrix, or else the other arrays as columns."""
    arrays = _read_arrays(path)

    def take(name: str, option: str) -> np.ndarray:
        for own in sorted(arrays, key=lambda own: own != name):
            if plain_name(own) == plain_name(name):
                return arrays.pop(own)
        raise InputError(
            f"{path} has no array named {name!r} for {option}; it has {', '.join(arrays) or 'none'}"
        )

    labels = take(label, "--label")
    if labels.shape[1:] not in ((), (1,)) or labels.ndim == 0:
        raise InputError(f"{path}: the labels must be a list, not of shape {labels.shape}")
    weights = None if weight is None else take(weight, "--weight")
    matrices = [name for name, array in arrays.items() if array.ndim > 1]
    if matrices:
        features = take("X" if len(matrices) > 1 else matrices[0], "the features")
        names = [f"x{column + 1}" for column in range(features.shape[1])]
        if "feature_names" in arrays:
            names = arrays.pop("feature_names").astype(str).ravel().tolist()
        if len(names) != features.shape[1]:
            raise InputError(
                f"{path} has {len(names)} feature_names for {features.shape[1]} columns"
            )
    else:
        names = [name for name, array in arrays.items() if array.shape == (len(labels),)]
        if not names:
            raise InputError(f"{path} has no matrix X of features")
        features = np.column_stack([arrays.pop(name) for name in names])
    unwanted = set(map(plain_name, ignore))
    if unknown := unwanted - set(map(plain_name, names)):
        raise InputError(f"{path} has no feature named {min(unknown)!r} to ignore")
    wanted = np.array([plain_name(name) not in unwanted for name in names], dtype=bool)
    return Examples(
        names=[name for name, kept in zip(names, wanted, strict=True) if kept],
        features=features if wanted.all() else features[:, wanted],
        labels=labels.ravel().astype(str).tolist(),
        weights=weights,
        ignored=[*ignore, *arrays],
    )


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_BYTES:
            with np.load(path, allow_pickle=False) as archive:
                return {name: np.asarray(array) for name, array in archive.items()}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not an .npz file of numbers and text: {error}") from None
    raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")


def _as_number(text: str) -> Decimal | None:
    try:
        number = Decimal(text.replace(",", ".").replace("−", "-"))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def two_classes(labels: Sequence[str], positive: str | None) -> tuple[np.ndarray, str, str]:
    """Each row's sign, and the negative and the positive label as first written.

    Unless one is chosen, the positive label is the greater number, or the later name.
    "1", "+1" and "1.0" are one label, and so are "Cat" and "cat".
    """

    def key(text: str) -> tuple[int, Decimal | str]:
        number = _as_number(text)
        return (1, normalize("NFKC", text).strip().casefold()) if number is None else (0, number)

    keys = {text: key(text) for text in dict.fromkeys(labels)}
    spelling = {value: text for text, value in reversed(keys.items())}
    for text in keys:
        if text.casefold() in ("", "nan", "n/a", "#n/a", "null"):
            raise InputError(f"row {labels.index(text) + 1} has no label: it is {text!r}")
    classes = sorted(spelling)
    check_two_classes([spelling[value] for value in classes])
    if positive is not None:
        if key(positive) not in classes:
            both = " and ".join(repr(spelling[value]) for value in classes)
            raise InputError(f"--positive is {positive!r}, but the labels are {both}")
        classes.sort(key=key(positive).__eq__)
    signs = np.array([1 if keys[text] == classes[1] else -1 for text in labels])
    return signs, spelling[classes[0]], spelling[classes[1]]
