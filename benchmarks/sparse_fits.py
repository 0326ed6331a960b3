"""PolyTailClassifier on sparse data beside LogisticRegression, in CPU seconds on one thread.

The target: a fit takes at most 5 times the peer's time plus a second, or a warning says why not.
"""

import math
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import EfficiencyWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from benchmarks.directions import timed
from theory import PolyTailClassifier

Data = tuple[Any, np.ndarray]


def documents(
    rows: int, words: int, *, length: int = 80, classes: int = 2, noise: float = 0
) -> Data:
    """TF-IDF of words drawn by Zipf's law. A tenth are shifted by the class; class 0 is commonest.

    `noise` is the share of labels that are drawn again at random.
    """
    rng = np.random.default_rng(0)
    y = np.maximum(rng.integers(-3, classes, rows), 0)
    drawn = (words ** rng.random((rows, length))).astype(int) - 1
    drawn = np.where(rng.random(drawn.shape) < 0.1, (drawn + 37 * y[:, None]) % words, drawn)
    places = np.repeat(np.arange(rows), length), drawn.ravel()
    counts = sparse.csr_array((np.ones(drawn.size), places), shape=(rows, words))
    y = np.where(rng.random(rows) < noise, rng.integers(classes, size=rows), y)
    return TfidfTransformer().fit_transform(counts), y


def uniform(rows: int, columns: int, density: float) -> Data:
    """Entries at random places. A hyperplane cuts off a fifth, so some rows lie very near it."""
    rng = np.random.default_rng(0)
    X = sparse.random(rows, columns, density, format="csr", random_state=rng)
    scores = X @ rng.normal(size=columns)
    return X, scores > np.quantile(scores, 0.8)


def categories(rows: int, sizes: list[int]) -> Data:
    """One-hot columns whose values are far from equally common, and labels that overlap."""
    rng = np.random.default_rng(0)
    codes = [((size + 1) ** rng.random(rows)).astype(int) - 1 for size in sizes]
    parts = [sparse.eye(size, format="csr")[own] for size, own in zip(sizes, codes, strict=True)]
    X = sparse.hstack(parts, format="csr")
    scores = X @ rng.normal(size=X.shape[1]) + rng.logistic(size=rows)
    return X, scores > np.quantile(scores, 0.75)


def cases() -> Iterator[tuple[str, Data, dict[str, Any]]]:
    for rows in (300, 1500, 4000, 5500, 100_000):
        yield "TF-IDF", documents(rows, 30_000), {}
    yield "TF-IDF, max-margin", documents(4000, 30_000), {"alpha": math.inf}
    yield "TF-IDF, 10 words a row", documents(4000, 30_000, length=10), {}
    yield "TF-IDF, hashed", documents(4000, 2**20), {}
    yield "TF-IDF, 20 classes", documents(3000, 30_000, classes=20), {}
    for rows, words in ((5000, 4000), (5000, 2000), (20_000, 500)):
        yield "TF-IDF, noisy labels", documents(rows, words, noise=0.2), {}
    for rows, columns, density in ((4000, 20_000, 0.002), (2000, 3000, 0.3), (10_000, 300, 0.05)):
        yield f"uniform, {density:.1%} full", uniform(rows, columns, density), {}
    yield "one-hot", categories(30_000, [9, 16, 7, 15, 6, 5, 2, 42]), {}


def main() -> int:
    missed = False
    for name, (X, y), options in cases():
        peer, _ = timed(partial(LogisticRegression(max_iter=1000).fit, X, y))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", EfficiencyWarning)
            own, model = timed(partial(PolyTailClassifier(**options).fit, X, y))
        warned = any(warning.category is EfficiencyWarning for warning in caught)
        share = own / (5 * peer + 1)
        verdict = "met" if share <= 1 else "slower, and says why" if warned else "MISSED"
        missed |= verdict == "MISSED"
        print(
            f"{name:<23}{X.shape[0]:>8,} x {X.shape[1]:<10,}"
            f"{'limit' if model.separable_ else 'regularised':<12}{own:6.2f} s against {peer:5.2f} "
            f"({own / peer:4.1f}x, {share:4.0%} of the allowance)  {verdict}",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
