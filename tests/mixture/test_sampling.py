import math

import numpy as np
import pytest
from scipy import stats

from theory._errors import InputError
from theory._mixture.noise import NOISES
from theory._mixture.sampling import explicit_rows, reduced_rows
from theory._mixture.setting import LabelShift
from theory._mixture.simulation import MAX_MARGIN, Classifier, compare, simulate, train

SMALL = LabelShift(dim=60, signal=12, majority=7, minority=2)


@pytest.mark.parametrize("setting", [SMALL, LabelShift(dim=4, signal=3, majority=5, minority=2)])
def test_the_reduced_rows_have_the_inner_products_of_explicit_ones(setting):
    generator = np.random.default_rng(0)

    def features(rows):
        gram = rows @ rows.T
        return [
            *gram[[0, -1, 0, 0, -1], [0, -1, 1, -1, -2]],
            *rows[-1, :2],
            np.linalg.norm(gram, 2),
        ]

    noise = NOISES["gaussian"]
    reduced = [features(reduced_rows(setting, generator)) for _ in range(2000)]
    explicit = [features(explicit_rows(setting, generator, noise)) for _ in range(2000)]
    assert stats.ks_2samp(reduced, explicit).pvalue.min() > 1e-3


def test_both_samplers_give_the_same_errors_and_a_wrong_dimension_does_not():
    classifiers = [MAX_MARGIN, Classifier(alpha=2, weight=50)]
    explicit = compare(SMALL, classifiers, draws=300, seed=1, explicit=True)
    wider = LabelShift(dim=90, signal=12, majority=7, minority=2)
    for setting, same in ((SMALL, True), (wider, False)):
        for a, b in zip(explicit, compare(setting, classifiers, draws=300, seed=2), strict=True):
            assert (stats.ks_2samp(a.balanced, b.balanced).pvalue > 1e-3) == same


@pytest.mark.parametrize("name", NOISES)
def test_the_test_error_is_the_share_of_fresh_points_misclassified(name):
    noise = NOISES[name]
    errors = simulate(SMALL, weight=4, draws=1, seed=3, noise=name, explicit=True)
    rows = explicit_rows(SMALL, np.random.default_rng(3), noise)
    (direction,) = train(SMALL, rows, [Classifier(weight=4)])
    scores = noise.sample(np.random.default_rng(4), (100_000, 60)) @ direction
    length = math.sqrt(SMALL.signal)
    counted = [
        (scores + length * direction[0] < 0).mean(),
        (scores + length * direction[1] > 0).mean(),
    ]
    np.testing.assert_allclose([errors.majority[0], errors.minority[0]], counted, atol=0.004)


@pytest.mark.parametrize("margin", [0.5, 2, 4, -2])
def test_the_saddlepoint_follows_exact_tails_where_the_gaussian_does_not(margin):
    sizes = np.random.default_rng(0).uniform(0.5, 1.5, 40)
    direction = sizes / np.linalg.norm(sizes)
    signs = 2 * ((np.arange(2**20)[:, None] >> np.arange(20)) & 1).astype(np.int8) - 1
    first, second = signs @ direction[:20], np.sort(signs @ direction[20:])
    exact = np.searchsorted(second, -margin - np.sort(first)).sum() / 2**40
    assert math.exp(NOISES["rademacher"].log_error(direction, margin)) == pytest.approx(
        exact, rel=0.02
    )

    level = 10 - margin * math.sqrt(20 / 12)
    exact = stats.irwinhall(20).cdf(level)
    found = NOISES["uniform"].log_error(np.full(20, 20**-0.5), margin)
    assert math.exp(found) == pytest.approx(exact, rel=0.02)
    assert margin != 4 or stats.norm.cdf(-margin) > 1.5 * exact


def test_bounded_noise_cannot_cross_a_wide_margin():
    assert NOISES["rademacher"].log_error(np.array([0.6, 0.8]), 1.5) == -math.inf


@pytest.mark.parametrize("name", NOISES)
def test_every_noise_has_mean_0_and_variance_1(name):
    sample = NOISES[name].sample(np.random.default_rng(0), (400, 500))
    assert abs(sample.mean()) < 0.01
    assert sample.var() == pytest.approx(1, abs=0.01)


def test_the_rows_do_not_grow_with_the_dimension():
    setting = LabelShift(dim=1e30, signal=1e16, majority=7, minority=2)
    rows = reduced_rows(setting, np.random.default_rng(0))
    assert rows.shape == (9, 11)
    np.testing.assert_allclose((rows**2).sum(axis=1), 1e30, rtol=1e-12)


def test_data_that_cannot_be_separated_is_reported():
    with pytest.raises(InputError, match="not linearly separable"):
        simulate(LabelShift(dim=2, signal=0.1, majority=40, minority=40), draws=1)
