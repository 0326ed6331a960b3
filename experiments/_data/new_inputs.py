"""Examples to predict, brought to the form in which the training examples were stored."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from experiments._data.arrays import as_array, as_inputs
from experiments._data.encoding import Encoding
from experiments._data.images import Picture, image_reader, images_under, is_deep
from experiments._data.table import encoded
from theory._errors import InputError

_PICTURES = (str, os.PathLike, Image.Image)


def stored_form(x: Any, inputs: dict[str, Any]) -> np.ndarray:
    """`inputs` describes the training examples, as the index of kept weights has it."""
    shape, in_bytes = tuple(inputs["shape"]), inputs["dtype"] == "uint8"
    if inputs["encoding"]:
        return _rows(x, Encoding(**inputs["encoding"]), shape)
    if pictures := _pictures(x):
        if len(shape) != 3 or shape[0] != shape[1] or not (in_bytes or inputs["from_files"]):
            raise InputError(f"this model was trained on arrays of shape {shape}, not on files")
        return _decoded(pictures, shape[0], in_bytes)
    array = as_array(x, "x")
    images = as_inputs(array, "x")
    if images.ndim == 4 and in_bytes and array.dtype != np.uint8:
        raise InputError(f"this model was trained on uint8 images, and these are {array.dtype}")
    if images.ndim == 4 and inputs["from_files"] and array.dtype == np.uint8:
        return _decoded(list(map(Image.fromarray, images)), shape[0], in_bytes)
    if images.shape[1:] != shape:
        raise InputError(
            f"this model takes several examples at once, each of shape {shape}, "
            f"but x has shape {array.shape}"
        )
    return images


def _rows(x: Any, encoding: Encoding, shape: tuple[int, ...]) -> np.ndarray:
    if isinstance(x, str | os.PathLike):
        return encoded(Path(x).expanduser(), encoding)
    if isinstance(x, dict | pd.Series):
        is_one_row = all(map(pd.api.types.is_scalar, dict(x).values()))
        x = pd.DataFrame([dict(x)] if is_one_row else dict(x))
    elif isinstance(x, list) and x and isinstance(x[0], dict):
        x = pd.DataFrame(x)
    if not isinstance(x, pd.DataFrame):
        names = ", ".join(map(repr, [*encoding.numeric, *encoding.categories][:20]))
        raise InputError(
            "this model was trained on a table: pass a DataFrame, a list of dicts or a CSV's "
            f"path, with the columns {names}"
        )
    return encoded(x, encoding) if len(x) else np.zeros((0, *shape), np.float32)


def _pictures(x: Any) -> list[Picture]:
    """Empty unless x is images or their paths. A folder's are taken in sorted order."""
    if isinstance(x, np.ndarray | pd.Series) and x.ndim == 1:
        x = x.tolist()
    items = x if isinstance(x, Sequence) and not isinstance(x, str) else [x]
    if not all(isinstance(item, _PICTURES) for item in items):
        return []
    pictures: list[Picture] = []
    for item in items:
        picture = item if isinstance(item, Image.Image) else Path(item).expanduser()
        if isinstance(picture, Path) and picture.is_dir():
            if not (found := images_under(picture)):
                raise InputError(f"{picture} has no images")
            pictures += found
        else:
            pictures.append(picture)
    return pictures


def _decoded(pictures: list[Picture], side: int, in_bytes: bool) -> np.ndarray:
    if in_bytes and (deep := next(filter(is_deep, pictures), None)):
        raise InputError(f"this model was trained on 8-bit images, and {deep} has more")
    return image_reader(pictures, side, deep=not in_bytes)(np.arange(len(pictures)))
