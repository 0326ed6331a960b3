"""CelebA (Liu et al., 2015), from the official text files or from Kaggle's CSVs."""

import zipfile
from pathlib import Path

import pandas as pd

from experiments._data.dataset import TEST, TRAIN, VALIDATION, Source, pixel_scaling
from experiments._data.images import image_reader
from experiments._sweep.spec import DataSpec
from theory._errors import InputError
from theory._io.tables import read_table

ATTRIBUTES, PARTITION, IMAGES = "list_attr_celeba", "list_eval_partition", "img_align_celeba"
# The aligned faces are 178 by 218, so their central square is the paper's crop.
CROP = 178
# The authors sort their files into Anno, Eval and Img; torchvision keeps them in celeba.
SUBFOLDERS = ("", "celeba", "Anno", "Eval", "Img")
WHAT_GOES_WHERE = (
    f"CelebA's terms ask you to fetch it yourself. Put the unpacked folder {IMAGES}, with "
    f"{ATTRIBUTES}.txt and {PARTITION}.txt from https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html "
    "(or Kaggle's two .csv files), in one folder, and pass that as --data"
)


def blond_hair(spec: DataSpec) -> Source:
    if spec.path is None:
        raise InputError(f"--data is missing. {WHAT_GOES_WHERE}")
    attributes = _listing(spec.path, ATTRIBUTES, {"Blond_Hair": (-1, 0, 1), "Male": (-1, 0, 1)})
    partition = _listing(spec.path, PARTITION, {"partition": (TRAIN, VALIDATION, TEST)})
    if (unmatched := attributes.index.symmetric_difference(partition.index)).size:
        raise InputError(
            f"{unmatched[0]} is in only one of {ATTRIBUTES} and {PARTITION}; "
            f"one may be cut short. {WHAT_GOES_WHERE}"
        )
    folder = _image_folder(spec.path)
    return Source(
        labels=(attributes["Blond_Hair"] == 1).to_numpy(int),
        classes=("dark", "blond"),
        attributes=(attributes["Male"] == 1).to_numpy(int),
        attribute_names=("female", "male"),
        parts=partition["partition"].to_numpy(int),
        read=image_reader([folder / name for name in attributes.index], CROP),
        scaling=pixel_scaling(),
        identifiers=attributes.index.to_numpy(str),
        from_files=True,
    )


def _find(root: Path, *names: str) -> Path | None:
    places = (root / folder / name for folder in SUBFOLDERS for name in names)
    return next((place for place in places if place.exists()), None)


def _listing(root: Path, stem: str, allowed: dict[str, tuple[int, ...]]) -> pd.DataFrame:
    """The columns that are asked for, by image name in sorted order."""
    path = _find(root, f"{stem}.txt", f"{stem}.csv")
    if path is None:
        raise InputError(f"{root} has no {stem}.txt or {stem}.csv. {WHAT_GOES_WHERE}")
    try:
        frame = _official(path) if path.suffix == ".txt" else _kaggle(path, list(allowed))
        if not frame.index.is_unique:
            raise ValueError("an image is listed twice")
        for column, values in allowed.items():
            if column not in frame or not frame[column].isin(values).all():
                raise ValueError(f"its column {column} is absent or has stray values")
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} is damaged: {error}. A failed download may have saved a web page about "
            f"a quota under that name. {WHAT_GOES_WHERE}"
        ) from None
    return frame[list(allowed)].sort_index()


def _official(path: Path) -> pd.DataFrame:
    if path.stem == PARTITION:
        return pd.read_csv(path, sep=r"\s+", names=["image", "partition"], index_col="image")
    # A count comes first, then a header with no name for the images, which makes them the index.
    return pd.read_csv(path, sep=r"\s+", skiprows=1)


def _kaggle(path: Path, columns: list[str]) -> pd.DataFrame:
    table = read_table(path, expect=["image_id", *columns])
    return pd.DataFrame({name: table.numbers(name) for name in columns}, table.column("image_id"))


def _image_folder(root: Path) -> Path:
    if folder := _find(root, f"{IMAGES}/{IMAGES}", IMAGES):
        return folder
    archive = _find(root, f"{IMAGES}.zip")
    if archive is None:
        problem = f"{root} has no folder {IMAGES}"
    elif zipfile.is_zipfile(archive):
        problem = f"{archive} is not unpacked"
    else:
        problem = f"{archive} is not a zip archive; a failed download saves a quota page instead"
    raise InputError(f"{problem}. {WHAT_GOES_WHERE}")
