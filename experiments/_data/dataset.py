"""Examples in groups: all that there are, and the subset of them that a run sees."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from experiments._data.encoding import Encoding

TRAIN, VALIDATION, TEST = range(3)
UNKNOWN = -1
MAX_BYTES = 16 * 2**30
IMAGENET_MEAN, IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Label = str | int | float | bool
Reader = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Source:
    """Every example there is to draw from. Only those that are drawn are read."""

    labels: np.ndarray
    classes: Sequence[Label]
    """The labels as the data has them."""
    class_names: Sequence[str] = ()
    """For the report, if not the labels themselves."""
    parts: np.ndarray
    """TRAIN, VALIDATION or TEST for each example. A part that is absent is taken from TRAIN."""
    read: Reader | None = None
    """Rows of features, or images as (count, height, width, 3), for the given positions."""
    fit: "Callable[[np.ndarray], tuple[Encoding, Reader]] | None" = None
    """For a table, whose reader depends on the positions of the training examples."""
    attributes: np.ndarray | None = None
    """They may be UNKNOWN in the part TRAIN."""
    attribute_names: Sequence[str] = ()
    scaling: tuple[np.ndarray, np.ndarray] | None = None
    """What to subtract and divide by. None standardises by the training part."""
    image_size: int | None = None
    identifiers: np.ndarray | None = None
    """What the user knows each example by, if not by its position."""
    from_files: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Split:
    inputs: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A group is a class, or a class together with an attribute."""

    splits: dict[str, Split]
    group_names: tuple[str, ...]
    group_classes: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    image_size: int | None = None
    """Images are stored small and brought to this size on the device."""
    notes: tuple[str, ...] = ()
    trains_on_classes: bool = False
    """Whether attributes are known for validation and test only."""
    labels: tuple[Label, ...] = ()
    identifiers: dict[str, np.ndarray] = field(default_factory=dict)
    encoding: "Encoding | None" = None
    from_files: bool = False

    @property
    def classes(self) -> int:
        return int(self.group_classes.max()) + 1

    @property
    def input_shape(self) -> tuple[int, ...]:
        """One example as the network sees it."""
        return network_shape(self.splits["train"].inputs.shape[1:], self.image_size)

    def group_sizes(self, part: str) -> np.ndarray:
        return np.bincount(self.splits[part].groups, minlength=len(self.group_names))

    @cached_property
    def digest(self) -> str:
        arrays = [array for split in self.splits.values() for array in vars(split).values()]
        return digest_of([*arrays, self.mean, self.sd, np.array(self.input_shape)])


def network_shape(stored: Sequence[int], image_size: int | None) -> tuple[int, ...]:
    if len(stored) == 1:
        return tuple(stored)
    return (stored[2], image_size or stored[0], image_size or stored[1])


def digest_of(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def pixel_scaling(
    mean: Sequence[float] = IMAGENET_MEAN, sd: Sequence[float] = IMAGENET_SD
) -> tuple[np.ndarray, np.ndarray]:
    """A mean and deviation that are quoted for pixels in [0, 1], for pixels in [0, 255]."""
    return 255 * np.array(mean), 255 * np.array(sd)
