"""Arrays by name, from a dict or from an .npz file, which is never allowed to run code."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments._data.dataset import MAX_BYTES, TEST, TRAIN, VALIDATION
from experiments._sweep.spec import Columns
from theory._errors import InputError

PART_NAMES = {
    "train": TRAIN,
    "training": TRAIN,
    "val": VALIDATION,
    "valid": VALIDATION,
    "validation": VALIDATION,
    "test": TEST,
}
_ROLES = {
    "x": "x",
    "images": "x",
    "y": "y",
    "labels": "y",
    "g": "groups",
    "group": "groups",
    "groups": "groups",
}


class Examples(NamedTuple):
    """The parts, joined end to end."""

    x: np.ndarray
    y: np.ndarray
    parts: np.ndarray
    groups: np.ndarray | None = None
    """None, or NaN, for an example whose group is not known."""
    notes: tuple[str, ...] = ()

    @property
    def positions(self) -> np.ndarray:
        """Each example's position within its own array."""
        return np.concatenate([np.arange(size) for size in np.bincount(self.parts)])


def read_examples(source: Path | Mapping[str, Any], columns: Columns) -> Examples:
    where = str(source) if isinstance(source, Path) else "the data"
    arrays = _load(source) if isinstance(source, Path) else source
    parts, unused = _by_part(where, arrays, columns)
    if TRAIN not in parts or any(not {"x", "y"} <= part.keys() for part in parts.values()):
        raise InputError(
            f"{where} holds {', '.join(map(str, arrays)) or 'nothing'}. It needs x and y, or "
            "x_train and y_train; x_val, y_val, x_test, y_test and groups are optional"
        )
    for part in parts.values():
        _check_shapes(where, part, parts[TRAIN]["x"])
    order = sorted(parts)
    labels = [parts[part]["y"].ravel() for part in order]
    if len({own.dtype.kind in "buif" for own in labels}) > 1:
        raise InputError(f"{where}: the labels are numbers in one part and names in another")
    groups = None
    if any("groups" in part for part in parts.values()):
        known = [parts[p].get("groups", np.full(len(parts[p]["x"]), None)) for p in order]
        groups = np.concatenate([own.ravel() for own in known])
    elif columns.group:
        raise InputError(f"{where} has no array {columns.group}; it has {', '.join(arrays)}")
    note = (
        f"These arrays are not used: {', '.join(unused)}. Groups come from an array called "
        "groups, or the one named by --group, and weights from the groups' sizes."
    )
    return Examples(
        x=np.concatenate([parts[part]["x"] for part in order]),
        y=np.concatenate(labels),
        parts=np.repeat(order, [len(own) for own in labels]),
        groups=groups,
        notes=(note,) if unused else (),
    )


def as_array(value: Any, what: str) -> np.ndarray:
    """From an array, a tensor, a list, or a Series or DataFrame."""
    if hasattr(value, "toarray"):
        raise InputError(f"{what} is a sparse matrix; pass its .toarray()")
    if isinstance(value, pd.DataFrame) and all(map(pd.api.types.is_numeric_dtype, value.dtypes)):
        return value.to_numpy(float, na_value=np.nan)
    try:
        return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} is not an array: {error}") from None


def as_inputs(x: np.ndarray, where: str) -> np.ndarray:
    """Rows of float32, or images with three channels last."""
    if x.dtype.kind not in "buif" or x.ndim < 2:
        raise InputError(f"{where} must be numbers with an example a row, not {x.dtype} {x.shape}")
    if x.ndim == 2 or x.dtype != np.uint8:
        with np.errstate(over="ignore"):
            x = x.astype(np.float32, copy=False)
        if (unusable := np.flatnonzero(~np.isfinite(x).all(tuple(range(1, x.ndim))))).size:
            raise InputError(
                f"{where}: example {unusable[0]} has a value that is missing or beyond float32. "
                "Only a table or a DataFrame has its missing values filled in"
            )
    if x.ndim == 2:
        return x
    images = x[..., None] if x.ndim == 3 else x
    if images.ndim == 4 and images.shape[3] not in (1, 3) and images.shape[1] in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] not in (1, 3):
        raise InputError(
            f"{where} has shape {x.shape}. Give rows of features, or images with one or three "
            "channels, first or last"
        )
    return np.broadcast_to(images, (*images.shape[:3], 3))


def _by_part(
    where: str, arrays: Mapping[str, Any], columns: Columns
) -> tuple[dict[int, dict[str, np.ndarray]], list[str]]:
    """Each part's arrays by their roles, and the names of those that have none."""
    asked = {"y": columns.label, "groups": columns.group}
    roles = {word: role for word, role in _ROLES.items() if not asked.get(role)}
    roles |= {word.lower(): role for role, word in asked.items() if word}
    parts: dict[int, dict[str, np.ndarray]] = {}
    unused = []
    for name, array in arrays.items():
        words = str(name).lower().split("_")
        named = [PART_NAMES[word] for word in words if word in PART_NAMES]
        if role := roles.get("_".join(word for word in words if word not in PART_NAMES)):
            part = parts.setdefault(named[0] if named else TRAIN, {})
            if role in part:
                raise InputError(f"{where}: {name} repeats another array; keep one of them")
            part[role] = as_array(array, f"{where}: {name}")
        else:
            unused.append(str(name))
    return parts, unused


def _check_shapes(where: str, part: dict[str, np.ndarray], training: np.ndarray) -> None:
    x = part["x"]
    if x.dtype.kind not in "buif" or x.ndim < 2 or not x.size:
        raise InputError(
            f"{where}: x must be numbers with an example a row, not {x.dtype} {x.shape}. "
            "Columns of text go in a table or a DataFrame, with --label"
        )
    if x.shape[1:] != training.shape[1:] or (x.dtype == np.uint8) != (training.dtype == np.uint8):
        raise InputError(
            f"{where}: examples are {training.dtype} {training.shape[1:]} in one part "
            f"and {x.dtype} {x.shape[1:]} in another"
        )
    for role in part.keys() - {"x"}:
        if part[role].shape not in ((len(x),), (len(x), 1)):
            raise InputError(
                f"{where}: {role} needs one value for each of {len(x)} examples, "
                f"but its shape is {part[role].shape}"
            )


def _load(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_BYTES:
            with np.load(path) as file:
                return {name: np.asarray(array) for name, array in file.items()}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{path} is damaged or not an .npz; write it with numpy.savez") from None
    except ValueError as error:
        raise InputError(
            f"cannot read {path}: {error}. Save numbers and text, as labels.astype(str) gives"
        ) from None
    raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 2**30} GiB")
