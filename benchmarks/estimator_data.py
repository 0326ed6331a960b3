"""The data on which `benchmarks.estimator` compares classifiers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits

from theory._errors import needs_extra

RESNET = "timm/resnet18.a1_in1k"
RESOLUTION = 96
IMAGES_A_CLASS = 1500


@dataclass(frozen=True)
class Task:
    """`counts` is how many of each class, in the order of the labels, a split trains on."""

    name: str
    X: np.ndarray
    y: np.ndarray
    counts: tuple[int, ...]


def tasks(cats_and_dogs: Path | None, cache: Path) -> Iterator[Task]:
    if cats_and_dogs is not None:
        with np.load(cats_and_dogs) as archive:
            images, labels = archive["x_train"], archive["y_train"].ravel()
        chosen = np.concatenate([np.flatnonzero(labels == k)[:IMAGES_A_CLASS] for k in (3, 5)])
        images, labels = images[chosen], labels[chosen]
        yield Task(
            "cats and dogs, pixels", images.reshape(len(images), -1) / 255, labels, (200, 20)
        )
        features = _resnet_features(images, cache / f"resnet18-{RESOLUTION}-{len(images)}.npy")
        yield Task("cats and dogs, ResNet", features, labels, (200, 20))
    X, y = load_digits(return_X_y=True)
    yield Task("digits, ten classes", X, y, (50, 10) * 5)
    yield Task("digits, 0-4 against 5-9", X, y > 4, (300, 30))
    yield Task("the same, more rows", X, y > 4, (400, 100))
    X, y = load_breast_cancer(return_X_y=True)
    yield Task("breast cancer", X, y, (12, 120))
    yield Task("the same, 5 features", X[:, :5], y, (40, 120))
    yield _mixture(dimension=2000, signal=60, counts=(150, 30))


def _mixture(*, dimension: int, signal: float, counts: tuple[int, int]) -> Task:
    """Wang et al.'s model: unit Gaussian noise about orthogonal means, |mean|^2 = signal."""
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    # Spread over all coordinates, the means survive the standardising of each feature.
    means = np.linalg.qr(rng.normal(size=(dimension, 2)))[0].T * np.sqrt(signal)
    return Task("Gaussian mixture", rng.normal(size=(len(y), dimension)) + means[y], y, counts)


def _resnet_features(images: np.ndarray, cached: Path) -> np.ndarray:
    """The 512 pooled features of a ResNet-18 trained on ImageNet."""
    if not cached.exists():
        with needs_extra("experiments"):
            import torch
            import torchvision
            from huggingface_hub import hf_hub_download
            from safetensors.torch import load_file

        network = torchvision.models.resnet18().eval()
        network.load_state_dict(load_file(hf_hub_download(RESNET, "model.safetensors")))
        network.fc = torch.nn.Identity()
        normalise = torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        with torch.inference_mode():
            batches = (torch.from_numpy(images).permute(0, 3, 1, 2) / 255).split(100)
            enlarged = (
                torch.nn.functional.interpolate(b, RESOLUTION, mode="bilinear") for b in batches
            )
            features = torch.cat([network(normalise(batch)) for batch in enlarged])
        cached.parent.mkdir(parents=True, exist_ok=True)
        np.save(cached, features.numpy())
    return np.load(cached).astype(float)


def splits(task: Task, count: int, *, final: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Training and test rows. Development never sees the half from which the final tests come."""
    halves = np.random.default_rng(0)
    members = [halves.permutation(np.flatnonzero(task.y == label)) for label in np.unique(task.y)]
    reserved = np.concatenate([rows[::2] for rows in members])
    pools = members if final else [rows[1::2] for rows in members]
    for seed in range(count):
        rng = np.random.default_rng([final, seed])
        drawn = [rng.choice(*pair, replace=False) for pair in zip(pools, task.counts, strict=True)]
        train = rng.permutation(np.concatenate(drawn))
        yield train, np.setdiff1d(reserved if final else np.concatenate(pools), train)
