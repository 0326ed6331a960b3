"""Features in different units get a warning, and data that is fitted well gets none."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from benchmarks.sparse_fits import documents
from theory import PolyTailClassifier
from theory._estimator import design

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.EfficiencyWarning")


def census(rows=600):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.25
    columns = {
        "weight": rng.lognormal(12, 0.5, rows),
        "age": rng.normal(35 + 15 * y, 10),
        "married": rng.random(rows) < np.where(y, 0.9, 0.2),
        "left-handed": rng.random(rows) < 0.1,
    }
    return pd.DataFrame(columns, dtype=float), y


def test_the_warning_names_the_columns_and_its_advice_works():
    X, y = census()
    with pytest.warns(UserWarning, match="'weight' .* columns 'age', 'married'. .*StandardScaler"):
        unscaled = PolyTailClassifier().fit(X, y)
    scaled = make_pipeline(StandardScaler(), PolyTailClassifier()).fit(X, y)
    assert balanced_accuracy_score(y, unscaled.predict(X)) < 0.6
    assert balanced_accuracy_score(y, scaled.predict(X)) > 0.8


@pytest.mark.parametrize("dense_up_to", [0, 10**6])
def test_sparse_columns_keep_their_numbers(dense_up_to, monkeypatch):
    monkeypatch.setattr(design, "MAX_DENSE_ENTRIES", dense_up_to)
    X, y = census()
    X = sparse.csr_array(np.c_[np.zeros((len(y), 2)), X])
    with pytest.warns(UserWarning, match="column 2 .* columns 3, 4. .*MaxAbsScaler"):
        PolyTailClassifier().fit(X, y)
    assert make_pipeline(MaxAbsScaler(), PolyTailClassifier()).fit(X, y).score(X, y) > 0.75


def test_a_limit_direction_warns_too():
    X, y = census(40)
    with pytest.warns(UserWarning, match="column 'married'|'married'\\."):
        assert PolyTailClassifier().fit(X.assign(married=y), y).separable_


def test_a_penalty_too_weak_to_matter_gives_no_warning():
    X, y = census()
    assert PolyTailClassifier(C=1e12).fit(X, y).score(X, y) > 0.8


def beside_standardised_columns():
    X, y = census()
    return np.c_[StandardScaler().fit_transform(X[["weight", "age"]]), X["married"]], y


def small_noise():
    X, y = beside_standardised_columns()
    return np.c_[X, np.random.default_rng(1).normal(0, 1e-4, (len(y), 50)), np.full(len(y), 0.1)], y


@pytest.mark.parametrize(
    ("X", "y"),
    [
        beside_standardised_columns(),
        small_noise(),
        load_iris(return_X_y=True),
        tuple(part[:300] for part in load_digits(return_X_y=True)),
        make_classification(3000, 5, weights=[0.97], random_state=0),
        documents(500, 5000),
    ],
    ids=["one-hot", "small noise", "iris", "pixels", "generated", "TF-IDF"],
)
def test_unequal_variances_alone_give_no_warning(X, y):
    assert PolyTailClassifier().fit(X, y).score(X, y) > 0.75
