"""A folder of images, with a folder for each class and perhaps a table of groups."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from experiments._data.arrays import PART_NAMES
from experiments._data.dataset import TRAIN, Source, pixel_scaling
from experiments._data.images import image_reader, images_under, is_deep
from experiments._data.labels import numbered, numbered_groups
from theory._errors import InputError
from theory._io.tables import read_table

GROUP_TABLES = ("groups.csv", "groups.tsv")


def image_folder(root: Path, table: Path | None, side: int) -> Source:
    try:
        found = [
            (part, folder.name, path)
            for part, folder in _class_folders(root)
            for path in images_under(folder)
        ]
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    if not found:
        raise InputError(f"{root} has no images in folders named after their classes")
    parts, names, paths = map(list, zip(*found, strict=True))
    labels, classes = numbered(np.array(names), "label")
    table = table or next(
        (p for p in sorted(root.iterdir()) if p.name.lower() in GROUP_TABLES), None
    )
    attributes, kinds = numbered_groups(_groups(table, root, paths, parts) if table else None)
    deep = sum(map(is_deep, paths))
    mixed = (
        f"{deep} of {len(paths)} images have more than 8 bits a channel. "
        "The levels of the others are stretched to 16 bits."
    )
    return Source(
        labels=labels,
        classes=classes,
        attributes=attributes,
        attribute_names=kinds,
        parts=np.array(parts),
        read=image_reader(paths, side, deep=deep > 0),
        # Deep images seldom fill their range: 12 bits are usually saved as 16.
        scaling=None if deep else pixel_scaling(),
        identifiers=np.array([path.relative_to(root).as_posix() for path in paths]),
        from_files=True,
        notes=(mixed,) if 0 < deep < len(paths) else (),
    )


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


def _groups(path: Path, root: Path, images: list[Path], parts: list[int]) -> np.ndarray:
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
    unlisted = [image for position, image in enumerate(images) if position not in groups]
    training = [image for image, part in zip(images, parts, strict=True) if part == TRAIN]
    if unlisted and (unlisted != training or not groups):
        raise InputError(
            f"{path} gives no group for {len(unlisted)} images, such as {unlisted[0]}. "
            "List every image, or every one outside the folder train"
        )
    return np.array([groups.get(position) for position in range(len(images))], object)
