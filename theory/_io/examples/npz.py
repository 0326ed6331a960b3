"""Examples from an .npz file."""

import zipfile
import zlib
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from theory._errors import InputError
from theory._io.examples.choices import Advice, Choices, Examples, split_names
from theory._io.examples.labels import advise_on_classes, two_classes, unlabelled
from theory._io.tables import MAX_BYTES, plain_name


def read_npz_examples(path: Path, choices: Choices) -> Examples:
    """The features are the matrix X, or the only matrix, or else the other arrays as columns."""
    if choices.categorical or not choices.header:
        raise InputError("--categorical and --no-header are for tables, not for .npz files")
    arrays = _read_arrays(path)

    def take(name: str, option: str) -> np.ndarray:
        for own in sorted(arrays, key=lambda own: own != name):
            if plain_name(own) == plain_name(name):
                return arrays.pop(own)
        raise InputError(
            f"{path} has no array named {name!r} for {option}; it has {', '.join(arrays) or 'none'}"
        )

    labels = take(choices.label or "y", "--label")
    if labels.shape[1:] not in ((), (1,)) or labels.ndim == 0:
        raise InputError(f"{path}: the labels must be a list, not of shape {labels.shape}")
    weights = None if choices.weight is None else take(choices.weight, "--weight")
    matrices = [name for name, array in arrays.items() if array.ndim > 1]
    if matrices:
        features = take("X" if len(matrices) > 1 else matrices[0], "the features")
        names = [f"x{column + 1}" for column in range(features.shape[1])]
        if "feature_names" in arrays:
            names = arrays.pop("feature_names").astype(str).ravel().tolist()
        if len(names) != features.shape[1]:
            raise InputError(
                f"{path} has {len(names)} feature_names for {features.shape[1]} columns"
            )
    else:
        names = [name for name, array in arrays.items() if array.shape == (len(labels),)]
        if not names:
            raise InputError(f"{path} has no matrix X of features")
        features = np.column_stack([arrays.pop(name) for name in names])
    wanted = _wanted(path, names, choices)
    features = features if wanted.all() else features[:, wanted]
    for name, array in (("labels", labels), ("weights", weights)):
        if array is not None and array.shape[:1] != (len(features),):
            raise InputError(
                f"{path} has {len(features)} rows, but the {name} have shape {array.shape}"
            )
    texts = labels.ravel().astype(str).astype(object)
    gaps = unlabelled(texts.tolist())
    for array in (features, weights):
        if array is not None and array.dtype.kind == "f":
            gaps |= np.isnan(array).any(axis=tuple(range(1, array.ndim)))
    rows = np.flatnonzero(~gaps)
    advice = Advice(path)
    if not rows.size:
        raise InputError(f"{path} has no row without a NaN or a missing label")
    if gaps.any() and not choices.drop_incomplete:
        advice.add(f"row {gaps.argmax()} (from 0) has a NaN or no label", "--drop-incomplete")
    advise_on_classes(texts[rows].tolist(), choices.positive, advice)
    advice.raise_if_any()
    return Examples(
        names=list(compress(names, wanted)),
        features=features[rows] if gaps.any() else features,
        classes=two_classes(texts[rows].tolist(), choices.positive),
        weights=None if weights is None else weights[rows],
        ignored=[*compress(names, ~wanted), *arrays],
        dropped=int(gaps.sum()),
        rows=rows,
    )


def _wanted(path: Path, names: list[str], choices: Choices) -> np.ndarray:
    plain = list(map(plain_name, names))

    def named(given: Sequence[str], option: str) -> np.ndarray:
        own = set(map(plain_name, split_names(given, names)))
        if unknown := own - set(plain):
            raise InputError(f"{path} has no feature named {min(unknown)!r} for {option}")
        return np.array([name in own for name in plain], dtype=bool)

    chosen = named(choices.feature, "--feature") | (not choices.feature)
    return chosen & ~named(choices.ignore, "--ignore")


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_BYTES:
            with np.load(path, allow_pickle=False) as archive:
                return {name: np.asarray(array) for name, array in archive.items()}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not an .npz file of numbers and text: {error}") from None
    raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")
