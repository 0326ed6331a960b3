"""Sparse data too large to be made dense."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import EfficiencyWarning

from benchmarks.sparse_fits import categories, documents
from theory import PolyTailClassifier
from theory._estimator import design, fits, stopwatch

pytestmark = pytest.mark.filterwarnings("error")
TEXT = documents(200, 3000, length=30)


@pytest.fixture(autouse=True)
def readings(monkeypatch):
    """The clock stands still, and is read about once a pass. Nothing is made dense."""
    readings = []
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: readings.append(0) or 0)
    monkeypatch.setattr(design, "MAX_DENSE_ENTRIES", 0)
    return readings


def assert_fitted_as_dense(X, y, *, separable, **options):
    own, dense = (PolyTailClassifier(**options).fit(given, y) for given in (X, X.toarray()))
    assert own.separable_ == dense.separable_ == separable
    expected = dense.decision_function(X)
    assert own.decision_function(X) == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("alpha", [0.01, 0.25, 3, math.inf])
@pytest.mark.parametrize("class_weight", ["corrected_law", "law", None])
def test_the_limit_direction_is_that_of_the_dense_copy(alpha, class_weight):
    assert_fitted_as_dense(*TEXT, separable=True, alpha=alpha, class_weight=class_weight)


def test_several_classes():
    assert_fitted_as_dense(*documents(200, 3000, classes=4), separable=True)


@pytest.mark.parametrize("intercept", [True, False])
def test_empty_and_repeated_rows(intercept):
    X, y = TEXT
    X = sparse.vstack([X, X[:5], sparse.csr_array((1, X.shape[1]))], format="csr")
    assert_fitted_as_dense(X, np.r_[y, y[:5], 0], separable=intercept, fit_intercept=intercept)


def test_a_column_far_from_zero_keeps_its_digits():
    X, y = TEXT
    dates = 1e9 + np.random.default_rng(0).random((len(y), 1))
    assert_fitted_as_dense(sparse.hstack([X, dates], format="csr"), y, separable=True)


def test_overlapping_classes():
    assert_fitted_as_dense(*categories(500, [9, 16, 7, 15]), separable=False)
    assert_fitted_as_dense(*documents(600, 100, noise=0.3), separable=False)


def test_a_matrix_with_repeated_places_is_read_as_their_sums_and_left_alone():
    X, y = TEXT
    halves = sparse.csr_array((np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr))
    before = halves.data.copy()
    assert_fitted_as_dense(halves, y, separable=True)
    assert np.array_equal(halves.data, before)


def test_four_thousand_documents_need_few_passes_and_no_square_matrix(readings):
    X, y = documents(4000, 30_000)
    tracemalloc.start()
    model = PolyTailClassifier().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.separable_ and model.score(X, y) == 1
    assert len(readings) < 200 and peak < 4000**2 * 8 / 5


def test_the_search_for_a_boundary_is_cut_short(readings, monkeypatch):
    monkeypatch.setattr(fits, "_SEARCH_NUMBERS", 0)
    X, y = documents(1500, 300, noise=0.3)
    regularised = PolyTailClassifier(use_limit=False).fit(X, y)
    passes = len(readings)
    assert np.array_equal(PolyTailClassifier().fit(X, y).coef_, regularised.coef_)
    assert len(readings) - 2 * passes == 150


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (TEXT, {}, "limit direction.*use_limit=False"),
        (TEXT, {"use_limit": False}, "regularised fit.*smaller C"),
        (documents(200, 3000, classes=4), {}, "each of 4 classes"),
    ],
)
def test_a_slow_fit_says_why_once_and_gives_the_same_result(data, options, reason, monkeypatch):
    quick = PolyTailClassifier(**options).fit(*data)
    monkeypatch.setattr(stopwatch, "perf_counter", itertools.count().__next__)
    with pytest.warns(EfficiencyWarning, match=reason) as caught:
        slow = PolyTailClassifier(**options).fit(*data)
    assert len(caught) == 1 and np.array_equal(slow.coef_, quick.coef_)
