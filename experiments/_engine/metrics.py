"""Accuracy by group."""

import numpy as np

from experiments._data.dataset import Split


def answers(split: Split, logits: np.ndarray) -> np.ndarray:
    """Whether each example is classified rightly."""
    return (logits.argmax(1) == split.labels) & np.isfinite(logits).all(1)


def group_accuracies(split: Split, right: np.ndarray) -> np.ndarray:
    """For each group that occurs in the split."""
    sizes = np.bincount(split.groups)
    return np.bincount(split.groups, right)[sizes > 0] / sizes[sizes > 0]


def balanced_accuracy(split: Split, right: np.ndarray) -> float:
    """The accuracy under unbiased importance weights: every group counts the same."""
    return float(group_accuracies(split, right).mean())
