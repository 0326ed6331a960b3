"""Drawing a seeded subset: disjoint parts for training, validation and test, group by group."""

from dataclasses import replace

import numpy as np

from experiments._data.dataset import (
    MAX_BYTES,
    TEST,
    TRAIN,
    UNKNOWN,
    VALIDATION,
    Dataset,
    Source,
    Split,
)
from experiments._data.labels import label_name
from experiments._sweep.spec import PARTS, DataSpec
from theory._errors import InputError

HELD_OUT_SHARE = 0.2
MAX_GROUPS = 2_000


def draw_subset(source: Source, spec: DataSpec, seed: int, *, room: int = MAX_BYTES) -> Dataset:
    random = np.random.default_rng(seed)
    by_class = source.attributes is not None and bool((source.attributes == UNKNOWN).any())
    if by_class:
        source = _without_training_attributes(source, random)
    groups, names, classes = _groups(source)
    chosen, notes = _choose(source.parts, groups, names, spec.sizes, random, by_class=by_class)
    encoding, read = source.fit(chosen["train"]) if source.fit else (None, source.read)
    assert read
    example = read(chosen["train"][:1])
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
            np.ascontiguousarray(read(chosen[part])),
            source.labels[chosen[part]].astype(np.int64),
            groups[chosen[part]].astype(np.int64),
        )
        for part in PARTS
    }
    untrained = set(range(len(source.classes))) - set(splits["train"].labels.tolist())
    if untrained:
        raise InputError(f"class {_class_names(source)[min(untrained)]} has no training example")
    mean, sd = source.scaling or _standardising(splits["train"].inputs)
    known_by = np.arange(len(groups)) if source.identifiers is None else source.identifiers
    return Dataset(
        splits=splits,
        group_names=names,
        group_classes=classes,
        mean=mean.astype(np.float32),
        sd=sd.astype(np.float32),
        image_size=spec.image_size or source.image_size,
        notes=(*source.notes, *notes),
        trains_on_classes=by_class,
        labels=tuple(source.classes),
        identifiers={part: known_by[chosen[part]] for part in PARTS},
        encoding=encoding,
        from_files=source.from_files,
    )


def _without_training_attributes(source: Source, random: np.random.Generator) -> Source:
    """Examples with an attribute fill the parts that the data lacks. The rest train by class."""
    assert source.attributes is not None
    parts, known = source.parts.copy(), source.attributes != UNKNOWN
    if (unknown := np.flatnonzero(~known & (parts != TRAIN))).size:
        raise InputError(
            f"{len(unknown):,} examples of the {PARTS[parts[unknown[0]]]} part have no group. "
            "Groups may be left out for training only"
        )
    lacking = [part for part in (TEST, VALIDATION) if part not in parts]
    spare = known & (parts == TRAIN)
    if lacking and spare.any():
        # As many are held out as if all had a group, so far as they go.
        share = min(HELD_OUT_SHARE / known[parts == TRAIN].mean(), 1 / len(lacking))
        groups = _groups(source)[0]
        for group in np.unique(groups[spare]):
            pool = random.permutation(np.flatnonzero(spare & (groups == group)))
            size = max(int(share * len(pool)), 1)
            for position, part in enumerate(lacking):
                parts[pool[position * size :][:size]] = part
    note = (
        f"{(~known).sum():,} training examples have no group, so weights go by class alone. "
        "Groups count only in validation and test."
    )
    attributes = np.where(parts == TRAIN, UNKNOWN, source.attributes)
    return replace(source, parts=parts, attributes=attributes, notes=(*source.notes, note))


def _class_names(source: Source) -> list[str]:
    return list(source.class_names or map(label_name, source.classes))


def _groups(source: Source) -> tuple[np.ndarray, tuple[str, ...], np.ndarray]:
    """Each example's group, then each group's name and class."""
    class_names = _class_names(source)
    if len(class_names) < 2:
        raise InputError(f"two classes or more are needed; found {class_names}")
    suffixes = ["", *(f"/{name}" for name in source.attribute_names)]
    kinds, attributes = len(suffixes), 0 if source.attributes is None else source.attributes + 1
    pairs, groups = np.unique(source.labels * kinds + attributes, return_inverse=True)
    if len(pairs) > MAX_GROUPS:
        raise InputError(f"{len(pairs):,} groups are more than the limit of {MAX_GROUPS:,}")
    names = tuple(class_names[pair // kinds] + suffixes[pair % kinds] for pair in pairs)
    return groups, names, pairs // kinds


def _choose(
    parts: np.ndarray,
    groups: np.ndarray,
    names: tuple[str, ...],
    sizes: dict[str, tuple[int, ...]],
    random: np.random.Generator,
    *,
    by_class: bool,
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Disjoint positions for each part, and a note for each part that is not as asked."""
    # The test part is drawn first, so that it stays the same when only the other sizes change.
    drawn_from: dict[int, list[str]] = {TEST: [], VALIDATION: [], TRAIN: []}
    for origin in (TEST, VALIDATION, TRAIN):
        drawn_from[origin if (parts == origin).any() else TRAIN].append(PARTS[origin])
    chosen: dict[str, np.ndarray] = {}
    notes: list[str] = []
    for origin, takers in drawn_from.items():
        if not takers:
            continue
        own = np.unique(groups[parts == origin]) if by_class else np.arange(len(names))
        own_names = [names[group] for group in own]
        asked = {p: _size_of_each_group(p, sizes[p], own_names) for p in takers if p in sizes}
        pieces: dict[str, list[np.ndarray]] = {part: [] for part in takers}
        for position, group in enumerate(own):
            pool = random.permutation(np.flatnonzero((parts == origin) & (groups == group)))
            wanted = [asked[part][position] if part in asked else None for part in takers]
            shares = np.split(pool, np.cumsum(_share_out(len(pool), wanted)))
            for part, share in zip(takers, shares, strict=False):
                pieces[part].append(share)
        for part in takers:
            found = [len(piece) for piece in pieces[part]]
            notes = _shortfalls(part, found, asked.get(part, found), own_names) + notes
            chosen[part] = np.sort(np.concatenate(pieces[part]))
    for part in PARTS:
        if part not in chosen or not chosen[part].size:
            raise InputError(f"there are too few examples to form a {part} set")
    return chosen, notes


def _shortfalls(part: str, found: list[int], asked: list[int], names: list[str]) -> list[str]:
    notes = []
    if found != asked:
        notes.append(f"Too few examples: the {part} groups have {found}, not {asked}.")
    if empty := [name for name, count in zip(names, found, strict=True) if not count]:
        notes.append(f"The {part} set has no example of {', '.join(empty)}.")
    return notes


def _size_of_each_group(part: str, size: tuple[int, ...], names: list[str]) -> list[int]:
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
