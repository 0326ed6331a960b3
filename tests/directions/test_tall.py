"""Very many rows are certified in blocks. The digits must be those of the general method."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from theory import InputError, limit_direction
from theory._directions import NotSeparableError, certified, rows, tall
from theory._directions.balls import as_balls
from theory._directions.decimals import common_places
from theory._directions.inputs import Given
from theory._directions.interior import NoConvergence

any_floats = st.floats(allow_nan=False, allow_infinity=False)
short_floats = st.decimals(-1000, 1000, places=6).map(float)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(tall, "_BLOCK_ENTRIES", 900)


@given(arrays(float, 4, elements=any_floats) | arrays(float, 4, elements=short_floats))
def test_floats_become_the_decimals_that_they_print_as(values):
    integers, places = common_places(values)
    assert [Fraction(k, 10**places) for k in integers] == [Fraction(str(x)) for x in values]


@pytest.mark.parametrize("alpha", [0.3, 1, 40, math.inf])
@pytest.mark.parametrize("kind", ["floats", "short", "text", "integers"])
def test_agrees_with_the_general_method(separable, monkeypatch, alpha, kind):
    X, y, weights = separable(0, 3100, 3)
    if kind != "floats":
        X = X.round(8) * (1 if kind != "integers" else 1e8)
        X = X.astype({"short": float, "text": str, "integers": int}[kind])
    weights = None if kind == "short" else weights
    with monkeypatch.context() as patch:
        patch.setattr(certified, "_LONG_PRECISIONS", ())
        found = limit_direction(X, y, weights=weights, alpha=alpha, digits=30)
    monkeypatch.setattr(rows, "_TALL_RATIO", math.inf)
    truth = limit_direction(X, y, weights=weights, alpha=alpha, digits=36)
    pairs = zip(found.decimals, truth.decimals, strict=True)
    distance = math.hypot(*(Fraction(a) - Fraction(b) for a, b in pairs))
    assert distance <= found.radius + truth.radius < 1e-30
    assert found.margin == pytest.approx(truth.margin)


def test_the_pull_encloses_the_exact_sum_and_needs_positive_margins(separable):
    X, y, weights = separable(1, 700, 2)
    t = limit_direction(X, y).direction
    exact = np.vectorize(lambda x: fmpq(*Fraction(x).as_integer_ratio()), otypes=[object])
    signed = exact((X * y[:, None]).astype(str))
    margins = signed @ exact(t)
    rows = tall.TallRows(Given(X, y.astype(float), weights))
    with ctx.workprec(80):
        pull, least = rows.pull(as_balls(t), fmpq(2))
        with pytest.raises(NoConvergence):
            rows.pull(as_balls(-t), fmpq(2))
    with ctx.workprec(400):
        truth = as_balls(exact(weights.astype(str)) / margins**2) @ signed
        assert all(
            ball.contains(arb(x)) and ball.rel_accuracy_bits() > 50
            for ball, x in zip(pull, truth, strict=True)
        )
    assert least == min(margins)


def test_max_margin_when_thousands_of_rows_tie():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    X[:, 0] = y = np.sign(X[:, 0])
    found = limit_direction(X, y, alpha=math.inf, digits=20)
    assert list(map(Fraction, found.decimals)) == [1, 0, 0]


def test_max_margin_is_not_certified_from_the_wrong_rows(separable, monkeypatch):
    def all_but_the_nearest(scaled, t, c):
        others = np.argsort(-c)[1:20]
        return others, scaled.take(others).solve()[1]

    monkeypatch.setattr(certified, "carrying_rows", all_but_the_nearest)
    monkeypatch.setattr(certified, "_LONG_PRECISIONS", (128,))
    with pytest.raises(InputError, match="no radius could be certified"):
        limit_direction(*separable(0, 3000, 3)[:2], alpha=math.inf, digits=15)


def test_a_point_with_both_labels_is_found_among_many(separable):
    X, y, _ = separable(0, 3000, 3)
    X[2001] = X[10]
    with pytest.raises(NotSeparableError, match="rows 10 and 2001"):
        limit_direction(X, y, digits=15)


@pytest.mark.parametrize("digits", [None, 15])
def test_rows_blamed_on_a_sample_are_numbered_in_the_whole(digits):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 3)), rng.choice([-1, 1], 2000)
    with pytest.raises(InputError, match="not linearly separable") as caught:
        limit_direction(X, y, digits=digits)
    blamed = (X * y[:, None])[list(caught.value.rows)]
    shares = np.linalg.svd(blamed.T)[2][-1]
    assert len(blamed) == 4 and (shares * shares[0] > 0).all()
