"""Values computed apart from the project, and Theorems 3.2 and 3.3 over random settings."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import log_ndtr

from theory._mixture.mean_gram import balancing_weight, best_weight, predicted_errors
from theory._mixture.setting import LabelShift, scaling_example, smallest_setting
from theory._mixture.simulation import MAX_MARGIN, Classifier, Estimate, compare, simulate
from verify._simulations.wang.balance import derive_balancing_weight
from verify._simulations.wang.theorems import FIGURE_2, imbalance_score

DELTA = 0.1


@pytest.mark.parametrize(
    ("setting", "options", "mean", "sd"),
    [
        (FIGURE_2, {"alpha": math.inf}, 0.0849, 0.0039),
        (FIGURE_2, {}, 0.0878, 0.0040),
        (FIGURE_2, {"weight": 91 / 9}, 0.0204, 0.0014),
        (FIGURE_2, {"weight": (91 / 9) ** 3}, 0.00221, 0.00015),
        (scaling_example(1e10), {"weight": (97 / 3) ** 3}, 1.215e-3, 1.1e-5),
        (scaling_example(1e12), {"alpha": math.inf}, 0.1536, 0.0003),
    ],
)
def test_errors_match_the_reference(setting, options, mean, sd):
    estimate = Estimate.of(simulate(setting, draws=200, **options).balanced)
    assert estimate.mean == pytest.approx(mean, abs=0.4 * sd)
    assert estimate.sd == pytest.approx(sd, rel=0.25)


def test_the_scaling_example_rounds_the_minority_to_nearest():
    sizes = [(s.majority, s.minority) for s in map(scaling_example, (1e10, 1e12, 1e15))]
    assert sizes == [(97, 3), (247, 4), (994, 6)]


def test_predicted_weights_match_the_reference():
    found = [balancing_weight(FIGURE_2, alpha=alpha) for alpha in (0.5, 1, 2)]
    assert [f"{weight:.4g}" for weight in found] == ["288.2", "880.5", "8216"]
    assert best_weight(FIGURE_2) == pytest.approx(480, rel=0.01)


def test_figure_2_breaks_only_the_second_assumption():
    assert [assumption.holds for assumption in FIGURE_2.assumptions()] == [True, False, True]


def test_tiny_errors_keep_their_spread():
    assert Estimate.of([1e-200, 3e-200]).sd == pytest.approx(math.sqrt(2) * 1e-200, abs=0)


@st.composite
def settings_inside(draw):
    """Settings that meet Appendix B with C = 5, on its boundary or far inside."""
    minority = draw(st.integers(1, 6))
    majority = draw(st.integers(12, 60))
    least = smallest_setting(majority=majority, minority=minority, constant=5, delta=DELTA)
    louder, wider = 10 ** draw(st.integers(0, 8)), 10 ** draw(st.integers(0, 8))
    return replace(least, signal=least.signal * louder, dim=float(least.dim * louder * wider))


@given(settings_inside())
def test_the_largest_constant_is_where_an_assumption_becomes_tight(setting):
    assert setting.largest_constant(DELTA) >= 5 - 1e-9
    n, constant = setting.n, setting.largest_constant()
    slacks = [
        n / (constant * math.log(constant)),
        setting.signal / (constant * n**2 * math.log(n * constant)),
        setting.dim / (constant * n * setting.signal),
    ]
    assert min(slacks) == pytest.approx(1)


@given(settings_inside(), st.floats(0.5, 2), st.integers(0, 99))
def test_theorem_3_2(setting, factor, seed):
    errors = simulate(setting, weight=factor * setting.tau**3, draws=5, seed=seed)
    assert (errors.log_balanced <= -0.2 * setting.signal**2 / setting.dim).all()


@given(settings_inside(), st.integers(0, 99))
def test_theorem_3_3(setting, seed):
    errors = simulate(setting, alpha=math.inf, draws=5, seed=seed)
    assert (errors.log_balanced >= log_ndtr(-1.3 / imbalance_score(setting)) - math.log(2)).all()


@given(settings_inside(), st.floats(1.6, 100), st.integers(0, 99))
def test_theorem_3_3_gives_one_eighth_under_enough_imbalance(setting, score, seed):
    setting = replace(setting, dim=round(setting.dim * (score / imbalance_score(setting)) ** 2, 0))
    assume(setting.largest_constant(DELTA) >= 5)
    assert (simulate(setting, alpha=math.inf, draws=5, seed=seed).balanced >= 1 / 8).all()


@given(settings_inside(), st.floats(0.2, 5))
def test_the_balancing_weight_balances_and_the_best_weight_is_best(setting, alpha):
    def errors(weight):
        return predicted_errors(setting, Classifier(alpha=alpha, weight=weight))

    balanced = errors(balancing_weight(setting, alpha=alpha))
    assert balanced.log_majority == pytest.approx(balanced.log_minority)
    best = best_weight(setting, alpha=alpha)
    assert all(errors(best).log_balanced <= errors(best * f).log_balanced for f in (0.9, 1.1))


def test_the_mean_gram_matrix_predicts_a_huge_dimension():
    setting = LabelShift(dim=1e30, signal=2e15, majority=30, minority=3)
    classifiers = [MAX_MARGIN, Classifier(alpha=0.5, weight=40)]
    for classifier, errors in zip(
        classifiers, compare(setting, classifiers, draws=2, seed=0), strict=True
    ):
        np.testing.assert_allclose(
            errors.balanced, predicted_errors(setting, classifier).balanced[0], rtol=1e-5
        )


def test_sympy_derives_the_stated_formula():
    formula = derive_balancing_weight()
    point = {"alpha": 3, "d": 7, "M": 2, "P": 5, "N": 1}
    assert formula.subs({s: point[s.name] for s in formula.free_symbols}) * 17**4 == 5**5 * 9**4
