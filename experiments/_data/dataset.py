"""Examples in groups, and the seeded subset of them that a run sees."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from experiments._sweep.spec import PARTS, DataSpec
from theory._errors import InputError

TRAIN, VALIDATION, TEST = range(3)
HELD_OUT_SHARE = 0.2
MAX_GROUPS = 2_000
MAX_BYTES = 16 * 2**30
IMAGENET_MEAN, IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True, kw_only=True)
class Source:
    """Every example there is to draw from. Only those that are drawn are read."""

    labels: np.ndarray
    class_names: Sequence[str]
    parts: np.ndarray
    """TRAIN, VALIDATION or TEST for each example. A part that is absent is taken from TRAIN."""
    read: Callable[[np.ndarray], np.ndarray]
    """Rows of features, or images as (count, height, width, 3), for the given positions."""
    attributes: np.ndarray | None = None
    attribute_names: Sequence[str] = ()
    scaling: tuple[np.ndarray, np.ndarray] | None = None
    """What to subtract and divide by. None standardises by the training part."""
    image_size: int | None = None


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

    @property
    def classes(self) -> int:
        return int(self.group_classes.max()) + 1

    @property
    def input_shape(self) -> tuple[int, ...]:
        """One example as the network sees it."""
        stored = self.splits["train"].inputs.shape[1:]
        if len(stored) == 1:
            return stored
        return (stored[2], self.image_size or stored[0], self.image_size or stored[1])

    def group_sizes(self, part: str) -> np.ndarray:
        return np.bincount(self.splits[part].groups, minlength=len(self.group_names))

    @cached_property
    def digest(self) -> str:
        arrays = [array for split in self.splits.values() for array in vars(split).values()]
        return digest_of([*arrays, self.mean, self.sd, np.array(self.input_shape)])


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


def draw_subset(source: Source, spec: DataSpec, seed: int, *, room: int = MAX_BYTES) -> Dataset:
    groups, names, classes = _groups(source)
    chosen, notes = _choose(source.parts, groups, names, spec.sizes, np.random.default_rng(seed))
    example = source.read(chosen["train"][:1])
    stored = example.nbytes * sum(map(len, chosen.values()))
    if stored > room:
        raise InputError(
            f"a subset of the data takes {stored / 2**20:,.0f} MiB, and the limit for all subsets "
            f"together is {MAX_BYTES // 2**30} GiB. Use fewer subsets, or set a smaller image_size "
            "or train under [data]"
        )
    if spec.image_size and example.ndim == 2:
        raise InputError("image_size is set under [data], but the examples are not images")
    splits = {
        part: Split(
            np.ascontiguousarray(source.read(chosen[part])),
            source.labels[chosen[part]].astype(np.int64),
            groups[chosen[part]].astype(np.int64),
        )
        for part in PARTS
    }
    untrained = set(range(len(source.class_names))) - set(splits["train"].labels.tolist())
    if untrained:
        raise InputError(f"class {source.class_names[min(untrained)]} has no training example")
    mean, sd = source.scaling or _standardising(splits["train"].inputs)
    return Dataset(
        splits=splits,
        group_names=names,
        group_classes=classes,
        mean=mean.astype(np.float32),
        sd=sd.astype(np.float32),
        image_size=spec.image_size or source.image_size,
        notes=tuple(notes),
    )


def _groups(source: Source) -> tuple[np.ndarray, tuple[str, ...], np.ndarray]:
    """Each example's group, then each group's name and class."""
    if len(source.class_names) < 2:
        raise InputError(f"two classes or more are needed; found {list(source.class_names)}")
    kinds = len(source.attribute_names) or 1
    attributes = 0 if source.attributes is None else source.attributes
    pairs, groups = np.unique(source.labels * kinds + attributes, return_inverse=True)
    if len(pairs) > MAX_GROUPS:
        raise InputError(f"{len(pairs):,} groups are more than the limit of {MAX_GROUPS:,}")
    suffixes = [f"/{name}" for name in source.attribute_names] or [""]
    names = tuple(source.class_names[pair // kinds] + suffixes[pair % kinds] for pair in pairs)
    return groups, names, pairs // kinds


def _choose(
    parts: np.ndarray,
    groups: np.ndarray,
    names: tuple[str, ...],
    sizes: dict[str, tuple[int, ...]],
    random: np.random.Generator,
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Disjoint positions for each part, and a note for each part that is not as asked."""
    asked = {part: _size_of_each_group(part, size, names) for part, size in sizes.items()}
    # The test part is drawn first, so that it stays the same when only the other sizes change.
    drawn_from: dict[int, list[str]] = {TEST: [], VALIDATION: [], TRAIN: []}
    for origin in (TEST, VALIDATION, TRAIN):
        drawn_from[origin if (parts == origin).any() else TRAIN].append(PARTS[origin])
    pieces: dict[str, list[np.ndarray]] = {part: [] for part in PARTS}
    for origin, takers in drawn_from.items():
        for group in range(len(names) if takers else 0):
            pool = random.permutation(np.flatnonzero((parts == origin) & (groups == group)))
            wanted = [asked[part][group] if part in asked else None for part in takers]
            shares = np.split(pool, np.cumsum(_share_out(len(pool), wanted)))
            for part, share in zip(takers, shares, strict=False):
                pieces[part].append(share)
    notes = []
    for part in PARTS:
        found = [len(piece) for piece in pieces[part]]
        if not any(found):
            raise InputError(f"there are too few examples to form a {part} set")
        if found != asked.get(part, found):
            notes.append(f"Too few examples: the {part} groups have {found}, not {asked[part]}.")
        if empty := [name for name, count in zip(names, found, strict=True) if not count]:
            notes.append(f"The {part} set has no example of {', '.join(empty)}.")
    return {part: np.sort(np.concatenate(pieces[part])) for part in PARTS}, notes


def _size_of_each_group(part: str, size: tuple[int, ...], names: tuple[str, ...]) -> list[int]:
    if len(size) not in (1, len(names)):
        raise InputError(
            f"'{part}' under [data] has {len(size)} sizes, but the groups are {', '.join(names)}"
        )
    return list(size * (len(names) // len(size)))


def _share_out(available: int, wanted: list[int | None]) -> list[int]:
    """Sizes for parts that share a pool. Unless sized, the last takes all that the others leave."""
    counts: list[int] = []
    for position, size in enumerate(wanted, 1):
        left = max(available - sum(counts), 1)
        usual = left if position == len(wanted) else max(round(HELD_OUT_SHARE * left), 1)
        counts.append(size or usual)
    if sum(counts) <= available:
        return counts
    # Shrink in proportion. Each part keeps an example while there are any, the last part first.
    spare = max(available - len(counts), 0)
    held_out = [
        (position < available - 1) + spare * count // sum(counts)
        for position, count in enumerate(counts[:-1])
    ]
    return [*held_out, min(available - sum(held_out), counts[-1])]


def _standardising(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By feature, or by channel for images. A constant feature is left unscaled."""
    columns = inputs.reshape(-1, inputs.shape[-1])
    sd = columns.std(axis=0, dtype=np.float64)
    return columns.mean(axis=0, dtype=np.float64), np.where(np.ptp(columns, axis=0) > 0, sd, 1)
