"""The cats and dogs of CIFAR-10 (Krizhevsky, 2009)."""

import os
import pickle
import tarfile
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np

from experiments._data.arrays import Examples, read_examples
from experiments._data.dataset import TEST, TRAIN, Source, pixel_scaling
from experiments._downloads import downloading
from experiments._sweep.spec import DataSpec
from theory._errors import InputError

CAT, DOG = 3, 5
MEAN, SD = (0.4914, 0.4822, 0.4465), (0.247, 0.243, 0.261)
LUMA = (0.299, 0.587, 0.114)
URL = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
FOLDER = "cifar-10-batches-py"
BATCHES = {f"data_batch_{number}": TRAIN for number in range(1, 6)} | {"test_batch": TEST}


def cats_and_dogs(spec: DataSpec) -> Source:
    path = spec.path or _download()
    if path.is_file() and path.name.endswith(".tar.gz"):
        raise InputError(f"unpack {path} and pass the folder {FOLDER} as --data")
    found = _read_batches(path) if path.is_dir() else read_examples(path, spec.columns)
    if found.x.shape[1:] != (32, 32, 3) or found.x.dtype != np.uint8:
        raise InputError(
            f"{path}: CIFAR-10 images are uint8 (count, 32, 32, 3), not {found.x.dtype} "
            f"{found.x.shape}; for other data, run the preset own-arrays or own-images"
        )
    if not np.isin([CAT, DOG], found.y).all():
        raise InputError(f"{path} must use CIFAR-10's own labels: {CAT} for cat and {DOG} for dog")
    kept = np.isin(found.y, [CAT, DOG])
    return Source(
        labels=(found.y[kept] == DOG).astype(int),
        classes=(CAT, DOG),
        class_names=("cat", "dog"),
        parts=found.parts[kept],
        read=found.x[kept].__getitem__,
        scaling=pixel_scaling(MEAN, SD),
        identifiers=found.positions[kept],
    )


def colour_and_gray(spec: DataSpec) -> Source:
    """Every other cat and every other dog loses its colour, which says nothing of the class."""
    colour = cats_and_dogs(spec)
    gray = np.zeros_like(colour.labels)
    for label in (0, 1):
        gray[np.flatnonzero(colour.labels == label)[1::2]] = 1

    def read(positions: np.ndarray) -> np.ndarray:
        assert colour.read
        images, faded = colour.read(positions), gray[positions] == 1
        images[faded] = (images[faded] @ np.array(LUMA)).round()[..., None]
        return images

    return replace(
        colour,
        read=read,
        attributes=gray,
        attribute_names=("colour", "gray"),
        scaling=pixel_scaling(),
    )


def _download() -> Path:
    from torchvision.datasets import CIFAR10

    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tailproof")
    try:
        with downloading():
            CIFAR10(root, download=True)
    except (OSError, RuntimeError, EOFError, HTTPException, tarfile.TarError) as error:
        raise InputError(
            f"cannot download CIFAR-10 ({error}). Fetch {URL} and put it in {root}, "
            f"or pass --data with the unpacked folder {FOLDER} or an .npz"
        ) from None
    return root


class _ArraysOnly(pickle.Unpickler):
    """The official batches are pickles, which could otherwise run any code."""

    def find_class(self, module: str, name: str) -> Any:
        arrays = module in ("numpy", "numpy.core.multiarray", "numpy._core.multiarray")
        if arrays and name in ("ndarray", "dtype"):
            return getattr(np, name)
        if arrays and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def _read_batches(folder: Path) -> Examples:
    folder = folder / FOLDER if (folder / FOLDER).is_dir() else folder
    images, labels, parts = [], [], []
    for name, part in BATCHES.items():
        try:
            with (folder / name).open("rb") as file:
                batch = _ArraysOnly(file, encoding="latin1").load()
            images.append(batch["data"].reshape(len(batch["labels"]), 3, 32, 32))
        except (
            OSError,
            EOFError,
            pickle.UnpicklingError,
            ValueError,
            AttributeError,
            KeyError,
            TypeError,
        ) as error:
            raise InputError(
                f"{folder / name} is missing or damaged ({error}). Unpack {URL} and pass "
                f"its folder {FOLDER} as --data"
            ) from None
        labels += batch["labels"]
        parts += [part] * len(batch["labels"])
    pixels = np.concatenate(images).transpose(0, 2, 3, 1)
    return Examples(pixels, np.array(labels), np.array(parts))
