import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.estimator_data import splits, tasks
from theory import InputError, PolyTailClassifier, limit_direction
from theory._estimator import design, fits
from theory._losses import poly_tail

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def mixture(counts, dimension, signal, seed=0):
    y = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed).normal(size=(len(y), dimension))
    return noise + math.sqrt(signal) * np.eye(len(counts), dimension)[y], y


WIDE, OVERLAPPING = mixture((30, 6), 80, 9), mixture((150, 20), 4, 1)
either_kind = pytest.mark.parametrize(("X", "y"), [WIDE, OVERLAPPING], ids=["wide", "overlapping"])


def scores(X, y, sample_weight=None, **options):
    return PolyTailClassifier(**options).fit(X, y, sample_weight).decision_function(X)


@parametrize_with_checks(
    [PolyTailClassifier(), PolyTailClassifier(1, class_weight=None, use_limit=False)]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("alpha", [0.5, 1, 3, math.inf])
def test_separable_data_gets_the_limit_direction(alpha):
    X, y = WIDE
    weight = 5 ** (alpha + 2) if alpha < math.inf else 1
    expected = limit_direction(X, y, weights=np.where(y, weight, 1), alpha=alpha).direction
    for class_weight in ("law", {1: weight}):
        model = PolyTailClassifier(alpha, class_weight=class_weight, fit_intercept=False).fit(X, y)
        assert model.separable_ and model.intercept_ == [0]
        assert model.coef_[0] == pytest.approx(expected, abs=1e-12)


def test_the_intercept_is_as_free_as_a_hard_margin_svm_has_it():
    X, y = mixture((40, 10), 3, 50)
    model, peer = (
        PolyTailClassifier(math.inf).fit(X, y),
        SVC(kernel="linear", C=1e8, tol=1e-9).fit(X, y),
    )
    expected = peer.decision_function(X) / np.linalg.norm(peer.coef_)
    assert model.decision_function(X) == pytest.approx(expected, abs=0.01)


def test_other_data_gets_the_minimum_of_the_regularised_loss():
    X, y = OVERLAPPING
    model = PolyTailClassifier(2, class_weight={1: 4}, C=0.3, fit_intercept=False).fit(X, y)
    signs, variance = 2 * y - 1, np.mean([np.mean(X[y == k] ** 2) for k in (0, 1)])
    loss = poly_tail(2)
    slopes = loss.derivative(signs * model.decision_function(X)) / (4 * loss.second_derivative(0))
    gradient = variance * model.coef_[0] + 0.3 * (np.where(y, 4, 1) * signs * slopes) @ X
    assert not model.separable_ and np.abs(gradient).max() < 1e-9


def test_the_regularised_fit_tends_to_the_limit_direction():
    options = {"alpha": 1, "class_weight": "balanced"}
    limit = PolyTailClassifier(**options).fit(*WIDE).coef_[0]
    far = PolyTailClassifier(**options, C=1e9, use_limit=False).fit(*WIDE).coef_[0]
    assert far / np.linalg.norm(far) == pytest.approx(limit, abs=1e-6)


def test_the_corrected_law_balances_the_errors_where_the_plain_one_overshoots():
    X, y = mixture((150, 30), 2000, 60)
    imbalance = {}
    for choice in ("balanced", "corrected_law", "law"):
        model = PolyTailClassifier(1, class_weight=choice).fit(X, y)
        at_means = math.sqrt(60) * model.coef_[0, :2] + model.intercept_
        imbalance[choice] = at_means.sum() / np.abs(at_means).sum()
    assert imbalance["balanced"] < -0.15 and imbalance["law"] > 0.3
    assert abs(imbalance["corrected_law"]) < 0.07


def test_oversampling_a_class_does_not_mislead_the_law():
    X, y = WIDE
    assert scores(X, y, np.where(y, 100, 0.01)) == pytest.approx(scores(X, y))


@either_kind
def test_class_weights_are_sample_weights(X, y):
    by_class = scores(X, y, class_weight={0: 2, 1: 30})
    assert by_class == pytest.approx(scores(X, y, np.where(y, 30, 2), class_weight=None))
    assert by_class.mean() > scores(X, y, class_weight=None).mean()


@either_kind
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_origin_and_unit_do_not_change_predictions(X, y, scale):
    moved = scores((X + 1000) * scale, y)
    assert moved / np.abs(moved).max() == pytest.approx(scores(X, y) / np.abs(scores(X, y)).max())


@either_kind
@pytest.mark.parametrize("options", [{}, {"use_limit": False}, {"fit_intercept": False}])
def test_large_sparse_input_is_fitted_alike_without_a_dense_copy(X, y, options, monkeypatch):
    X = np.where(X > 0.3, X, 0)
    expected = scores(X, y, **options)
    monkeypatch.setattr(design, "MAX_DENSE_ENTRIES", 0)
    monkeypatch.delattr(design.Design, "matrix")
    assert scores(sparse.csr_array(X), y, **options) == pytest.approx(expected, abs=1e-6)


def test_data_too_large_for_the_limit_direction_is_still_fitted(monkeypatch):
    monkeypatch.setattr(fits, "MAX_LIMIT_WORK", 10)
    assert scores(*WIDE) == pytest.approx(scores(*WIDE, use_limit=False))


def test_data_frames_and_names_in_a_grid_search():
    X, y = mixture((60, 15, 12), 5, 16)
    frame, names = pd.DataFrame(X, columns=list("abcde")), pd.Series(y).map(dict(enumerate("xyz")))
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), PolyTailClassifier())
    grid = {
        "polytailclassifier__alpha": [0.5, 2],
        "polytailclassifier__class_weight": ["law", {"z": 3}],
    }
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=3, error_score="raise")
    model = search.fit(frame, names).best_estimator_[-1]
    assert search.best_score_ > 0.9 and model.coef_.shape == (3, 5)
    assert model.feature_names_in_.tolist() == list("abcde") and model.classes_.tolist() == list(
        "xyz"
    )


@pytest.mark.filterwarnings("ignore:The features are on very different scales")
@pytest.mark.parametrize("alpha", [1e-3, 1, 100, math.inf])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        load_breast_cancer(return_X_y=True),
        tuple(part[:300] for part in load_digits(return_X_y=True)),
        make_classification(3000, 5, weights=[0.97], random_state=0),
    ],
    ids=["unscaled", "ten classes", "tall"],
)
def test_ordinary_data_never_fails(X, y, alpha):
    predicted = PolyTailClassifier(alpha).fit(X, y).predict(X)
    assert balanced_accuracy_score(y, predicted) > 0.75


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("X", [np.zeros((4, 2)), np.full((4, 2), 0.1), [[1], [1], [2], [2]]])
def test_data_with_no_signal_gives_finite_scores(X, intercept):
    assert np.abs(scores(X, [0, 1, 0, 1], fit_intercept=intercept)).max() < 1e-9


def test_a_class_without_weight_is_left_out():
    X, y = mixture((10, 10, 10), 4, 16)
    assert PolyTailClassifier().fit(X, y, y != 1).classes_.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha must be"),
        ({"C": -1}, "C must be"),
        ({"class_weight": "even"}, "class_weight must be"),
        ({"class_weight": {"cat": 2}}, "names 'cat'"),
        ({"class_weight": {0: -1}}, "not negative"),
        ({"class_weight": {0: 0}}, "one class"),
        ({"sample_weight": -np.ones(36)}, "not be negative"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        scores(*WIDE, **options)


def test_the_benchmark_never_develops_on_its_test_rows(tmp_path):
    for task in tasks(None, tmp_path):
        developed = {row for split in splits(task, 3, final=False) for row in np.concatenate(split)}
        for train, test in splits(task, 3, final=True):
            assert not set(test) & (developed | set(train)) and len(train) == sum(task.counts)
