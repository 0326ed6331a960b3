"""Accuracy by group, and the area under the ROC curve."""

import numpy as np
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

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


def auroc(split: Split, logits: np.ndarray) -> float | None:
    """The mean over the split's classes, each against the rest. None if there is no such curve."""
    classes = np.unique(split.labels)
    if len(classes) < 2 or not np.isfinite(logits).all():
        return None
    # Margins rank examples as probabilities do, and are not rounded to ties at 0 and 1.
    wide = logits.astype(np.float64)
    areas = [
        roc_auc_score(split.labels == own, wide[:, own] - logsumexp(np.delete(wide, own, 1), 1))
        for own in classes
    ]
    return float(np.mean(areas))
