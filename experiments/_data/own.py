"""A user's own data: an .npz, or a folder of images with an optional table of groups."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image

from experiments._data.arrays import PART_NAMES, read_examples
from experiments._data.dataset import TRAIN, Source, pixel_scaling
from experiments._data.images import image_reader
from experiments._sweep.spec import DataSpec
from theory._errors import InputError
from theory._io.tables import read_table

USUAL_IMAGE_SIZE = 224
GROUP_TABLES = ("groups.csv", "groups.tsv")


def own_data(spec: DataSpec) -> Source:
    if spec.path is None:
        raise InputError("say where your data is: pass --data with an image folder or an .npz")
    if spec.path.is_dir():
        return _image_folder(spec.path, spec.groups, spec.image_size or USUAL_IMAGE_SIZE)
    if spec.groups:
        raise InputError("a table of groups goes with an image folder; an .npz holds its own")
    return _arrays(spec.path)


def _numbered(values: np.ndarray | list[str], what: str) -> tuple[np.ndarray, list[str]]:
    """Each value's position among the distinct values, and their names."""
    if (absent := np.flatnonzero(pd.isna(values))).size:
        raise InputError(f"the {what} of example {absent[0]} is missing")
    names, positions = np.unique(values, return_inverse=True)
    if names.dtype.kind == "f":
        if (names != names.round()).any():
            raise InputError(f"each {what} must be a name or a whole number, not a fraction")
        return positions, [f"{name:.0f}" for name in names]
    return positions, [
        n.decode(errors="replace") if isinstance(n, bytes) else str(n) for n in names
    ]


def _arrays(path: Path) -> Source:
    found = read_examples(path)
    inputs = _as_inputs(path, found["x"])
    labels, classes = _numbered(found["y"], "label")
    attributes, kinds = _numbered(found["groups"], "group") if "groups" in found else (None, [])
    return Source(
        labels=labels,
        class_names=classes,
        attributes=attributes,
        attribute_names=kinds,
        parts=found["parts"],
        read=inputs.__getitem__,
        scaling=pixel_scaling() if inputs.dtype == np.uint8 else None,
    )


def _as_inputs(path: Path, x: np.ndarray) -> np.ndarray:
    """Rows of float32, or images with three channels last."""
    if x.ndim == 2 or x.dtype != np.uint8:
        with np.errstate(over="ignore"):
            x = x.astype(np.float32, copy=False)
        if (unusable := np.flatnonzero(~np.isfinite(x).reshape(len(x), -1).all(1))).size:
            raise InputError(
                f"{path}: example {unusable[0]} has a value that is missing or beyond float32"
            )
    if x.ndim == 2:
        return x
    images = x[..., None] if x.ndim == 3 else x
    if images.ndim == 4 and images.shape[3] not in (1, 3) and images.shape[1] in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] not in (1, 3):
        raise InputError(
            f"{path}: x has shape {x.shape}. Give rows of features, or images with one or three "
            "channels, first or last"
        )
    return np.broadcast_to(images, (*images.shape[:3], 3))


def _visible_folders(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__"))
    )


def _class_folders(root: Path) -> Iterator[tuple[int, Path]]:
    """From root/CLASS or root/PART/CLASS."""
    folders = _visible_folders(root)
    if not any(folder.name.lower() in PART_NAMES for folder in folders):
        yield from ((TRAIN, folder) for folder in folders)
        return
    parts = [PART_NAMES.get(folder.name.lower()) for folder in folders]
    if None in parts or TRAIN not in parts:
        raise InputError(
            f"{root} holds {', '.join(folder.name for folder in folders)}. It needs either a "
            "folder for each class, or only train, and perhaps val and test, with classes inside"
        )
    for folder in folders:
        yield from ((PART_NAMES[folder.name.lower()], inner) for inner in _visible_folders(folder))


def _image_folder(root: Path, table: Path | None, side: int) -> Source:
    formats = Image.registered_extensions()
    # HEIC is listed although Pillow needs a plugin for it: an error is better than a silent gap.
    suffixes = {suffix for suffix, name in formats.items() if name in Image.OPEN} | {".heic"}
    try:
        found = [
            (part, folder.name, path)
            for part, folder in _class_folders(root)
            for path in sorted(folder.rglob("*"))
            if path.suffix.lower() in suffixes
            and not any(name.startswith(".") for name in path.relative_to(folder).parts)
        ]
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    if not found:
        raise InputError(f"{root} has no images in folders named after their classes")
    parts, names, paths = map(list, zip(*found, strict=True))
    labels, classes = _numbered(names, "label")
    table = table or next(
        (p for p in sorted(root.iterdir()) if p.name.lower() in GROUP_TABLES), None
    )
    attributes, kinds = _numbered(_groups(table, root, paths), "group") if table else (None, [])
    return Source(
        labels=labels,
        class_names=classes,
        attributes=attributes,
        attribute_names=kinds,
        parts=np.array(parts),
        read=image_reader(paths, side),
        scaling=pixel_scaling(),
    )


def _groups(path: Path, root: Path, images: list[Path]) -> list[str]:
    """Each image's group. The table may name a file by any end of its path that is unique."""
    table = read_table(path, expect=["file", "group"])
    matches: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for position, image in enumerate(images):
        whole = image.absolute().parts
        for start in range(len(whole)):
            matches[whole[start:]].append(position)
    groups: dict[int, str] = {}
    spellings: dict[str, str] = {}
    for row, (file, group) in enumerate(
        zip(table.column("file"), table.column("group"), strict=True)
    ):
        named = matches.get(PurePosixPath(file.replace("\\", "/")).parts, [])
        group = spellings.setdefault(group.casefold(), group)
        if len(named) > 1:
            problem = f"{len(named)} images are called {file}; give its path from {root}"
            raise table.error(row, table.position("file"), problem)
        if named and groups.setdefault(named[0], group) != group:
            raise table.error(row, table.position("group"), f"{file} already has another group")
    if unlisted := [image for position, image in enumerate(images) if position not in groups]:
        raise InputError(f"{path} gives no group for {len(unlisted)} images, such as {unlisted[0]}")
    return [groups[position] for position in range(len(images))]
