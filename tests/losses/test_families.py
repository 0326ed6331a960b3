"""The polynomially tailed family joins smoothly, or says why it cannot."""

import math

import mpmath as mp
import numpy as np
import pytest

from theory._errors import InputError
from theory._losses import paper_loss, poly_tail
from theory._weights import importance_weights


@pytest.mark.parametrize("left", ["logistic", "linear", "exponential"])
@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (0.5, 0), (2, -0.49), (3, 20), (0.01, 1e-3)])
def test_value_and_slope_match_at_the_join(alpha, beta, left):
    loss = poly_tail(alpha, beta, left)
    with mp.workdps(80):
        just_left = mp.mpf(str(beta)) - mp.mpf("1e-60")
        assert mp.almosteq(loss.precise(just_left), 1, 1e-55)
        assert mp.almosteq(loss.precise(just_left, order=1), -mp.mpf(str(alpha)), 1e-55)
    assert loss(beta + 3) == pytest.approx(4.0**-alpha)


def test_the_default_left_part_is_the_logistic_with_its_argument_scaled():
    z, scale = np.linspace(-30, 1, 50), 1.14455444091
    expected = np.logaddexp(0, -scale * z) / np.logaddexp(0, -scale)
    np.testing.assert_allclose(poly_tail()(z), expected, rtol=1e-10)


def test_the_papers_loss_has_a_kink():
    slopes = paper_loss().derivative([1 - 1e-12, 1])
    np.testing.assert_allclose(slopes, [-0.85852, -1], atol=5e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 2, "beta": -0.5}, r"alpha \* beta > -1"),
        ({"alpha": 0}, "positive"),
        ({"alpha": math.inf}, "finite"),
        ({"beta": math.nan}, "finite"),
        ({"beta": 1000}, "overflow"),
        ({"left": "cubic"}, "left must be"),
    ],
)
def test_impossible_members_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        poly_tail(**options)


def test_importance_weights_have_mean_one_and_the_asked_ratio():
    weights = importance_weights(["cat"] * 8 + ["dog"] * 2, exponent=1.5)
    assert weights.mean() == pytest.approx(1)
    assert weights[-1] / weights[0] == pytest.approx(8)
    assert importance_weights([[0, 0], [0, 1], [0, 0]]).tolist() == pytest.approx([0.75, 1.5, 0.75])
    assert importance_weights([0] * 999 + [1], exponent=400)[-1] == pytest.approx(1000)


@pytest.mark.parametrize("groups", [[], [0, math.nan], ["a", None], 3])
def test_importance_weights_refuse_missing_groups(groups):
    with pytest.raises(InputError):
        importance_weights(groups)
