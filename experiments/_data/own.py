"""A user's own data: arrays, a table, or a folder of images."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments._data.arrays import as_inputs, read_examples
from experiments._data.dataset import Source, pixel_scaling
from experiments._data.labels import numbered, numbered_groups
from experiments._data.photos import image_folder
from experiments._data.table import table_source
from experiments._sweep.spec import Columns, DataSpec
from theory._errors import InputError

USUAL_IMAGE_SIZE = 224
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def own_data(spec: DataSpec) -> Source:
    data, columns = spec.path or spec.given, spec.columns
    if data is None:
        raise InputError("say where your data is: pass --data with a CSV, an .npz or a folder")
    if not isinstance(data, Path | Mapping | pd.DataFrame):
        raise InputError(
            "data must be a path, a DataFrame, or a dict of arrays such as {'x': ..., 'y': ...}, "
            f"not a {type(data).__name__}"
        )
    if isinstance(data, Path) and data.is_dir():
        if columns != Columns():
            raise InputError(f"{data} is a folder of images, which has no columns to name")
        return image_folder(data, spec.groups, spec.image_size or USUAL_IMAGE_SIZE)
    if spec.groups:
        raise InputError("a table of groups goes with an image folder; other data holds its own")
    if isinstance(data, pd.DataFrame) or (isinstance(data, Path) and _is_table(data, columns)):
        return table_source(data, columns)
    return _arrays(data, columns)


def _is_table(path: Path, columns: Columns) -> bool:
    suffix = path.suffix.lower()
    return suffix in TABLE_SUFFIXES or (columns.label is not None and suffix != ".npz")


def _arrays(data: Path | Mapping[str, Any], columns: Columns) -> Source:
    if columns != Columns(label=columns.label, group=columns.group):
        raise InputError("split, ignore, categorical and decimal go with a table, not with arrays")
    found = read_examples(data, columns)
    inputs = as_inputs(found.x, f"{data}: x" if isinstance(data, Path) else "x")
    labels, classes = numbered(found.y, "label")
    attributes, kinds = numbered_groups(found.groups)
    return Source(
        labels=labels,
        classes=classes,
        attributes=attributes,
        attribute_names=kinds,
        parts=found.parts,
        read=inputs.__getitem__,
        scaling=pixel_scaling() if inputs.dtype == np.uint8 else None,
        identifiers=found.positions,
        notes=found.notes,
    )
