"""Reading .npz files, which are never allowed to run code."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from experiments._data.dataset import MAX_BYTES, TEST, TRAIN, VALIDATION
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


def read_examples(path: Path) -> dict[str, np.ndarray]:
    """The arrays x, y, parts and perhaps groups, with the file's parts joined end to end."""
    parts: dict[int, dict[str, np.ndarray]] = {}
    arrays = _load(path)
    for name, array in arrays.items():
        words = name.lower().split("_")
        roles = [_ROLES[word] for word in words if word in _ROLES]
        named = [PART_NAMES[word] for word in words if word in PART_NAMES]
        if len(roles) == 1 and len(words) == 1 + len(named):
            part = parts.setdefault(named[0] if named else TRAIN, {})
            if roles[0] in part:
                raise InputError(f"{path}: {name} repeats another array; keep one of them")
            part[roles[0]] = array
    needed = {"x", "y"}.union(*parts.values())
    if TRAIN not in parts or any(part.keys() != needed for part in parts.values()):
        raise InputError(
            f"{path} holds {', '.join(arrays) or 'nothing'}. It needs x and y, or x_train and "
            "y_train; x_val, y_val, x_test and y_test are optional, and groups go with every "
            "part or with none"
        )
    for part in parts.values():
        _check_shapes(path, part, parts[TRAIN]["x"])
    order = sorted(parts)
    joined = {
        role: np.concatenate(
            [parts[p][role] if role == "x" else parts[p][role].ravel() for p in order]
        )
        for role in needed
    }
    return joined | {"parts": np.repeat(order, [len(parts[part]["x"]) for part in order])}


def _check_shapes(path: Path, part: dict[str, np.ndarray], training: np.ndarray) -> None:
    x = part["x"]
    if x.dtype.kind not in "buif" or x.ndim < 2 or not x.size:
        raise InputError(
            f"{path}: x must be numbers with an example a row, not {x.dtype} {x.shape}"
        )
    if x.shape[1:] != training.shape[1:] or (x.dtype == np.uint8) != (training.dtype == np.uint8):
        raise InputError(
            f"{path}: examples are {training.dtype} {training.shape[1:]} in one part "
            f"and {x.dtype} {x.shape[1:]} in another"
        )
    for role in part.keys() - {"x"}:
        if part[role].shape not in ((len(x),), (len(x), 1)):
            raise InputError(
                f"{path}: {role} needs one value for each of {len(x)} examples, "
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
