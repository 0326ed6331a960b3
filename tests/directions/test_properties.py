"""What must hold over random datasets, weights and alpha."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from theory import limit_direction
from theory._directions import NotSeparableError, dual_coefficients

seeds = st.integers(0, 2**32)
shapes = st.tuples(seeds, st.integers(2, 30), st.integers(1, 40))
moderate_alphas = st.floats(-3, 1.5).map(lambda exponent: 10**exponent)
alphas = st.floats(-9, 9).map(lambda exponent: 10**exponent) | moderate_alphas | st.just(math.inf)


def direction(X, y, weights, alpha):
    return limit_direction(X, y, weights=weights, alpha=alpha).direction


def assert_close(first, second, tolerance=1e-10):
    assert np.linalg.norm(first - second) < tolerance


@given(shapes, moderate_alphas)
def test_the_gradient_is_parallel_to_the_direction(separable, shape, alpha):
    X, y, weights = separable(*shape)
    theta = direction(X, y, weights, alpha)
    margins = y * (X @ theta)
    assert margins.min() > 0
    pull = (weights * y * (margins / margins.min()) ** -(alpha + 1)) @ X
    assert_close(pull / np.linalg.norm(pull), theta, 1e-7)


@given(shapes)
def test_max_margin_is_a_positive_combination_of_the_nearest_rows(separable, shape):
    X, y, weights = separable(*shape)
    found = limit_direction(X, y, weights=weights, alpha=math.inf)
    signed = X * y[:, None]
    margins = signed @ found.direction
    assert math.isclose(found.margin, margins.min(), rel_tol=1e-9)
    assert nnls(signed[margins < margins.min() * (1 + 1e-8)].T, found.direction)[1] < 1e-9


@given(shapes, alphas)
def test_rotating_the_data_rotates_the_direction(separable, shape, alpha):
    X, y, weights = separable(*shape)
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(shape[2], shape[2])))
    rotated = direction(X @ rotation, y, weights, alpha)
    assert_close(rotated, direction(X, y, weights, alpha) @ rotation)


@given(shapes, alphas)
def test_row_order_does_not_matter(separable, shape, alpha):
    X, y, weights = separable(*shape, decades=12)
    order = np.random.default_rng(0).permutation(len(y))
    shuffled = direction(X[order], y[order], weights[order], alpha)
    assert_close(shuffled, direction(X, y, weights, alpha))


@given(shapes, alphas, st.integers(-250, 250), st.integers(-250, 250))
def test_the_scales_of_weights_and_data_do_not_matter(separable, shape, alpha, heavy, large):
    X, y, weights = separable(*shape)
    scaled = direction(X * 10.0**large, y, weights * 10.0**heavy, alpha)
    assert_close(scaled, direction(X, y, weights, alpha))


@given(shapes, alphas)
def test_a_duplicated_row_is_a_doubled_weight(separable, shape, alpha):
    X, y, weights = separable(*shape)
    twice = np.r_[np.arange(len(y)), 0]
    duplicated = direction(X[twice], y[twice], weights[twice], alpha)
    assert_close(duplicated, direction(X, y, weights * np.bincount(twice), alpha))


@given(shapes, alphas, st.integers(1, 40))
def test_the_certified_ball_contains_a_more_precise_answer(separable, shape, alpha, digits):
    X, y, weights = separable(*shape, decades=12)
    rough, fine = (
        limit_direction(X, y, weights=weights, alpha=alpha, digits=count)
        for count in (digits, digits + 30)
    )
    pairs = zip(rough.decimals, fine.decimals, strict=True)
    squared_distance = sum((Fraction(a) - Fraction(b)) ** 2 for a, b in pairs)
    assert squared_distance <= (Fraction(rough.radius) + Fraction(fine.radius)) ** 2
    assert rough.radius < Decimal(10) ** -digits
    assert_close(fine.direction, direction(X, y, weights, alpha))


@given(shapes)
def test_the_direction_tends_to_max_margin_as_alpha_grows(separable, shape):
    X, y, weights = separable(*shape)
    hard = limit_direction(X, y, alpha=math.inf)
    for alpha in (1e1, 1e3, 1e6, 1e9, 1e300):
        soft = limit_direction(X, y, weights=weights, alpha=alpha)
        # Its loss is at most max-margin's, which bounds its margin and so its angle.
        kept = (weights.min() / weights.sum()) ** (1 / alpha)
        assert soft.margin >= hard.margin * kept * (1 - 1e-10)
        assert_close(soft.direction, hard.direction, math.sqrt(2 * (1 - kept)) + 1e-10)


@given(shapes, alphas)
def test_the_gram_matrix_gives_the_same_direction(separable, shape, alpha):
    X, y, weights = separable(*shape)
    signed = X * y[:, None]
    coefficients = dual_coefficients(signed @ signed.T, weights, alpha)
    assert coefficients.min() >= 0
    assert_close(coefficients @ signed, direction(X, y, weights, alpha), 1e-7)


@given(seeds, st.integers(2, 40), st.integers(1, 6), st.booleans())
def test_any_labels_give_a_direction_or_rows_that_cancel(seed, rows, columns, on_a_grid):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    X, y = X.round() if on_a_grid else X, (-1) ** np.arange(rows)
    try:
        assert (y * (X @ limit_direction(X, y).direction)).min() > 0
    except NotSeparableError as error:
        blamed = (X * y[:, None])[list(error.rows)]
        system = np.vstack([blamed.T, np.ones(len(blamed))])
        shares, distance = nnls(system, np.r_[np.zeros(columns), 1])
        assert distance < 1e-12 and shares.min() > 0 and len(blamed) <= columns + 1
