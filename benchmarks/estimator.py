"""PolyTailClassifier beside the usual remedies for class imbalance, by balanced accuracy.

`--development` ranks candidate defaults on rows that the comparison never tests on.
"""

import argparse
import itertools
import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.directions import timed
from benchmarks.estimator_data import Task, splits, tasks
from theory import PolyTailClassifier

PENALTIES = [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1]
DEFAULTS = "PolyTail, defaults"


class Undersampled(LogisticRegression):
    """Fitted on as many rows of each class as the rarest has, drawn at random."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rng = np.random.default_rng(0)
        members = [np.flatnonzero(y == label) for label in np.unique(y)]
        size = min(map(len, members))
        kept = np.concatenate([rng.choice(rows, size, replace=False) for rows in members])
        return super().fit(X[kept], y[kept])


def methods() -> dict[str, tuple[Any, list[dict[str, list[Any]]]]]:
    """Each classifier, with the grid that cross-validation chooses from."""
    penalties: list[dict[str, list[Any]]] = [{"C": PENALTIES}]
    laws: dict[str, list[Any]] = {"class_weight": ["law", "corrected_law"]}
    return {
        DEFAULTS: (PolyTailClassifier(), []),
        "PolyTail, tuned": (
            PolyTailClassifier(),
            [laws, {"use_limit": [False], "C": PENALTIES[:5]}],
        ),
        "PolyTail, w = tau^3": (PolyTailClassifier(1, class_weight="law"), []),
        "Max-margin": (PolyTailClassifier(math.inf), []),
        "LogisticRegression": (
            LogisticRegression(class_weight="balanced", max_iter=1000),
            penalties,
        ),
        "LinearSVC": (LinearSVC(class_weight="balanced", random_state=0), penalties),
        "Undersampling": (Undersampled(max_iter=1000), penalties),
    }


def tuned(classifier: Any, grid: list[dict[str, list[Any]]], X: np.ndarray, y: np.ndarray) -> Any:
    """The pipeline, not yet fitted, with the best options by 3-fold cross-validation on X."""
    pipeline = make_pipeline(StandardScaler(), clone(classifier))
    if not grid:
        return pipeline
    step = pipeline.steps[-1][0]
    named = [{f"{step}__{key}": values for key, values in part.items()} for part in grid]
    search = GridSearchCV(pipeline, named, scoring="balanced_accuracy", cv=3, refit=False)
    return pipeline.set_params(**search.fit(X, y).best_params_)


def measure(
    task: Task, train: np.ndarray, test: np.ndarray, classifier: Any, grid: Any
) -> list[float]:
    """Balanced accuracy in percent, seconds for the last fit and for all, and if it was a limit."""
    X, y = task.X[train], task.y[train]
    tuning, pipeline = timed(lambda: tuned(classifier, grid, X, y))
    fitting, _ = timed(lambda: pipeline.fit(X, y))
    score = 100 * balanced_accuracy_score(task.y[test], pipeline.predict(task.X[test]))
    return [score, fitting, tuning + fitting, getattr(pipeline[-1], "separable_", False)]


def compare(all_tasks: Iterable[Task], count: int) -> Iterator[str]:
    yield "Balanced accuracy (%), its gap to the defaults' with a standard error, and CPU ms"
    for task in all_tasks:
        chosen = list(splits(task, count, final=True))
        runs = {
            name: np.array([measure(task, *split, *method) for split in chosen])
            for name, method in methods().items()
        }
        separable = f"separable in {runs[DEFAULTS][:, 3].sum():.0f} of {count} splits"
        yield f"\n{task.name}: {task.counts} rows of {task.X.shape[1]} features, {separable}"
        for name, run in runs.items():
            gaps = run[:, 0] - runs[DEFAULTS][:, 0]
            error = gaps.std(ddof=1) / math.sqrt(count)
            score, fitting, total, _ = run.mean(axis=0)
            yield (
                f"  {name:<22}{score:6.1f} {gaps.mean():+6.1f} ± {error:.1f}"
                f"   fit {1000 * fitting:5.0f}   with tuning {1000 * total:6.0f}"
            )


def develop(all_tasks: Iterable[Task], count: int) -> Iterator[str]:
    scores = defaultdict(list)
    for task in all_tasks:
        yield f"column {task.name}"
        chosen = list(splits(task, count, final=False))
        for alpha, law in itertools.product(
            (0.1, 0.25, 0.5, 1, 2), ("balanced", "law", "corrected_law")
        ):
            runs: list[list[float]] = [[0, 0, 0, False]] * count
            for C in (0.01, 0.1, 1):
                classifier = PolyTailClassifier(alpha, class_weight=law, C=C)
                # The limit direction does not depend on C.
                runs = [
                    run if run[3] else measure(task, *split, classifier, [])
                    for run, split in zip(runs, chosen, strict=True)
                ]
                scores[f"alpha={alpha} {law} C={C}"].append(np.mean(runs, axis=0)[0])
    for name, row in sorted(scores.items(), key=lambda item: -np.mean(item[1])):
        yield f"{name:<34} mean {np.mean(row):.2f}  " + " ".join(f"{score:5.1f}" for score in row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/cifar10_cats_dogs.npz"))
    parser.add_argument("--cache", type=Path, default=Path("out"), help="for the ResNet features")
    parser.add_argument("--splits", type=int, default=8)
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    if not options.data.exists():
        print(f"Leaving out the cats and dogs: there is no {options.data} (--data)")
    all_tasks = tasks(options.data if options.data.exists() else None, options.cache)
    # LinearSVC does not converge at the grid's weakest penalties; it is scored as it ends.
    warnings.simplefilter("ignore", ConvergenceWarning)
    for line in (develop if options.development else compare)(all_tasks, options.splits):
        print(line, flush=True)


if __name__ == "__main__":
    main()
