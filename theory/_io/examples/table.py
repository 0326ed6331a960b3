"""Examples from a CSV or TSV file. Whatever needs a choice is reported in one run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from theory._errors import InputError
from theory._io.examples.choices import Advice, Choices, Examples, quoted, split_names
from theory._io.examples.columns import (
    Numbers,
    find_gaps,
    indicators,
    is_index,
    read_feature,
    read_numbers,
)
from theory._io.examples.labels import advise_on_classes, two_classes, unlabelled
from theory._io.tables import HeaderError, NotTextError, Table, counts_up, is_number, read_table

_MOST_LABELS = 30  # in a column that is offered as the labels
_SAMPLE_ROWS = 1000


def read_table_examples(path: Path, choices: Choices) -> Examples:
    """By default every column is a feature but the label, the weight and a row index."""
    advice = Advice(path)
    table, choices = _labelled_table(path, choices, advice)
    label = table.position(choices.label or "label")
    weight = None if choices.weight is None else table.position(choices.weight)
    if weight == label:
        raise InputError(f"the column {choices.weight!r} cannot be both the labels and the weights")
    columns, categorical = _feature_columns(table, choices, {label, weight}, advice)
    numbers = {
        column: found
        for column in columns
        if column not in categorical and (found := read_feature(table, column, advice))
    }
    gaps = {column: found.gaps for column, found in numbers.items()}
    for column, found in numbers.items():
        if found.gaps.all() or (found.gaps.mean() > 0.5 and not choices.drop_incomplete):
            name = table.names[column]
            advice.add(f"the column {name!r} is mostly gaps", f"--ignore {quoted(name)}")
            del gaps[column]
    gaps[label] = unlabelled(table.cells[:, label].tolist())
    weights = None if weight is None else _positive_weights(table, weight)
    if weight is not None and weights is not None:
        gaps[weight] = weights.gaps
    if choices.drop_incomplete:
        gaps |= {column: find_gaps(table.cells[:, column]) for column in categorical}
    else:
        _advise_on_gaps(table, gaps, label, advice)
    rows = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
    labels = table.cells[rows, label].tolist()
    advise_on_classes(labels, choices.positive, advice)
    advice.raise_if_any()
    if not columns:
        raise InputError(f"{path} has no column left for the features")
    if not rows.size:
        raise InputError(f"{path} has a gap in every row; leave out some columns with --ignore")

    names, parts = [], []
    for column in columns:
        if column in categorical:
            own_names, part = indicators(table, column, rows)
        else:
            own_names, part = [table.names[column]], numbers.pop(column).values[rows]
        names += own_names
        parts.append(part)
    dtype = next((part.dtype for part in parts if part.dtype.kind == "T"), np.dtype(float))
    unused = sorted(set(range(len(table.names))) - {label, weight, *columns})
    return Examples(
        names=names,
        features=np.column_stack([part.astype(dtype, copy=False) for part in parts]),
        classes=two_classes(labels, choices.positive),
        weights=None if weights is None else weights.values[rows],
        ignored=[table.names[column] for column in unused],
        dropped=len(table) - len(rows),
        rows=rows + 1,
        lines=np.array(table.lines)[rows],
    )


def _labelled_table(path: Path, choices: Choices, advice: Advice) -> tuple[Table, Choices]:
    """The table, and choices that name its labels. If it has no header, that is advised."""
    label = choices.label or "label"
    if choices.header:
        try:
            table = _read(path, choices, expect=[label])
        except HeaderError as error:
            table = _read(path, replace(choices, header=False))
            if not _starts_with_data(table, table.cells[0].tolist()):
                raise error from None
        else:
            if not _header_is_data(table, label):
                if label not in table:
                    raise _no_such_label(table, label)
                return table, choices
            table = _read(path, replace(choices, header=False))
        candidates = [label] if label in table else _label_candidates(table) or table.names
        advice.add(
            f"line {table.lines[0]} is data, not a header, so the columns go by numbers from 1",
            f"--no-header --label {candidates[-1]}",
            otherwise="another number if the labels are elsewhere",
        )
        named = [*choices.feature, *choices.ignore, *choices.keep, *choices.categorical]
        if any(name not in table for name in split_names(named, table)):
            advice.raise_if_any()
        return table, replace(choices, label=candidates[-1])
    table = _read(path, choices)
    if label not in table:
        raise _no_such_label(table, label)
    return table, choices


def _read(path: Path, choices: Choices, expect: Sequence[str] = ()) -> Table:
    try:
        return read_table(
            path,
            expect=expect,
            decimal=choices.decimal,
            encoding=choices.encoding,
            header=choices.header,
        )
    except NotTextError as error:
        raise InputError(f"{error}, or pass --encoding (such as utf-16 or cp1252)") from None


def _header_is_data(table: Table, label: str) -> bool:
    """Columns may be named by years or wavelengths, so a label that is no value settles it."""
    if label in table:
        column = table.position(label)
        if table.names[column] not in table.cells[:_SAMPLE_ROWS, column]:
            return False
    return not counts_up(table.names) and _starts_with_data(table, table.names)


def _starts_with_data(table: Table, first: list[str]) -> bool:
    """Whether most cells of the first row are numbers, or recur in their columns."""
    below = table.cells[1:_SAMPLE_ROWS].T
    alike = sum(is_number(cell) or cell in own for cell, own in zip(first, below, strict=True))
    return 2 * alike > len(first)


def _label_candidates(table: Table) -> list[str]:
    """The columns with few values."""
    most = min(_MOST_LABELS, max(2, len(table) // 2))
    columns = zip(table.names, table.cells.T, strict=True)
    return [name for name, cells in columns if 2 <= len(set(cells)) <= most]


def _no_such_label(table: Table, label: str) -> InputError:
    few = ", ".join(repr(name[:40]) for name in _label_candidates(table)[-20:])
    hint = f"; those with few values are {few}" if few else ""
    return InputError(f"{table.no_column(label)}. Pass --label with the column of labels{hint}")


def _feature_columns(
    table: Table, choices: Choices, taken: set[int | None], advice: Advice
) -> tuple[list[int], set[int]]:
    """The columns that give features, and those of them that hold categories."""
    chosen, ignored, kept, categorical = (
        set(map(table.position, split_names(names, table)))
        for names in (choices.feature, choices.ignore, choices.keep, choices.categorical)
    )
    asked = chosen | kept | categorical
    candidates = (asked if chosen else set(range(len(table.names)))) - taken - ignored
    columns = [i for i in sorted(candidates) if i in asked or not is_index(table, i, advice)]
    return columns, categorical & candidates


def _positive_weights(table: Table, column: int) -> Numbers:
    weights = read_numbers(table, column)
    wrong = (weights.values.astype(float) <= 0) & ~weights.gaps
    if wrong.any():
        row = int(wrong.argmax())
        raise table.error(row, column, f"weights must be positive, not {table.cells[row, column]}")
    return weights


def _advise_on_gaps(table: Table, gaps: dict[int, np.ndarray], label: int, advice: Advice) -> None:
    counts = {column: int(own.sum()) for column, own in sorted(gaps.items()) if own.any()}
    if not counts:
        return
    row, column = min((int(gaps[column].argmax()), column) for column in counts)
    cell = table.cells[row, column]
    problem = (
        f"row {row + 1} has no {'label' if column == label else 'value'} (line {table.lines[row]}, "
        f"column {table.names[column]!r}: {repr(cell) if cell else 'the cell is empty'})"
    )
    if sum(counts.values()) > 1:
        each = [f"{count:,} in {table.names[column]!r}" for column, count in counts.items()]
        problem += f", and the gaps number {', '.join(each)}"
    advice.add(problem, "--drop-incomplete")
