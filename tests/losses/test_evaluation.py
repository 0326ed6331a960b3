"""One formula gives the right values and derivatives in NumPy and mpmath, however it is typed."""

import math
import pickle

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from theory._errors import InputError
from theory._formula import symbol
from theory._losses import Loss, as_loss, named_loss

FORMULAS = [
    "log(1 + exp(-z))",
    "log(1 + exp(z)) - z",
    "-log(exp(z)/(1 + exp(z)))",
    "(1 - 1/(1 + exp(-z)))^2*log(1 + exp(-z))",
    "1/(1 + exp(2*z))^2",
    "1 - tanh(z)",
    "log(cosh(z)) - z",
    "-log(Phi(z))",
    "-log(1/2 + erf(z)/2)",
    "1 - Phi(z)",
    "(sqrt(1 + z^2) - z)/2",
    "sqrt(z^2 - 2*z + 5) - z",
    "1 - z/sqrt(1 + z^2)",
    "1/(1 + z^4)^(1/8)",
    "2^-z",
    "exp(-z) - 1 + z",
    "Piecewise((1 - 2*z/E, z < 0), (exp(1 - log(E + z)^2), True))",
]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("order", [0, 1, 2])
def test_agrees_with_the_formula_as_typed_at_high_precision(formula, order):
    loss, z = Loss(formula), symbol("z")
    typed = sp.lambdify(z, loss.formula.expr.diff(z, order), "mpmath")
    points = [-25, -3.5, -1e-7, 1e-12, 0.3, 1, 6, 25]
    floats = (loss, loss.derivative, loss.second_derivative)[order](points)
    for point, value in zip(points, floats, strict=True):
        with mp.workdps(400):
            expected = typed(mp.mpf(point))
        with mp.workdps(50):
            assert mp.almosteq(loss.precise(point, order=order), expected, 1e-45, 1e-350)
        assert value == pytest.approx(float(expected), rel=1e-11, abs=1e-300)


@pytest.mark.parametrize("formula", FORMULAS)
def test_floats_agree_with_mpmath_over_the_whole_range(formula):
    loss = Loss(formula)
    sizes = np.array([0, 1e-300, 40, 700, 800, 1e10, 1e38, 1e100, 1e160, 1e300, 1.7e308])
    points = np.concatenate([sizes, -sizes])
    for order, function in enumerate((loss, loss.derivative, loss.second_derivative)):
        expected = [float(loss.precise(point, order=order)) for point in points]
        assert not np.isnan(expected).any()
        np.testing.assert_allclose(function(points), expected, rtol=1e-10, atol=1e-305)


@pytest.mark.parametrize(
    ("formula", "point", "value", "slope"),
    [
        ("logistic", -1e308, 1e308, -1),
        ("logistic", 700, math.exp(-700), -math.exp(-700)),
        ("probit", -1e150, 5e299, -1e150),
        ("(sqrt(1 + z^2) - z)/2", 1e150, 2.5e-151, -2.5e-301),
        ("(sqrt(1 + z^2) - z)/2", -1.7e308, 1.7e308, -1),
        ("poly", 1e150, 1e-150, -1e-300),
        ("Max(0, -z) + log(1 + exp(-Abs(z)))", 0, math.log(2), -0.5),
        ("Min(1, Max(0, 1 - z))", 0, 1, -1),
        ("Piecewise((1, -1 <= z <= 1 or not z < 5), (2*z, True))", 3, 6, 2),
    ],
)
def test_known_values(formula, point, value, slope):
    loss = as_loss(formula)
    assert loss(point) == pytest.approx(value, rel=1e-12, abs=0)
    assert loss.derivative(point) == pytest.approx(slope, rel=1e-12, abs=0)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_the_default_loss_is_finite_decreasing_and_convex_at_every_float(z):
    loss = named_loss("poly")
    steepest = 1 + math.exp(1.14455444092)  # the slope far to the left
    assert 0 < loss(z / 5) < math.inf
    assert -steepest < loss.derivative(z) <= 0 <= loss.second_derivative(z) <= 2


def test_nested_kinks_do_not_multiply_the_work():
    formula = "z"
    for _ in range(20):
        formula = f"Abs({formula} - 1)"
    assert Loss(formula).derivative([0.25, 1.25, 30]).tolist() == [1, -1, 1]


def test_shapes_nan_and_undefined_points():
    assert Loss("3").derivative(np.zeros((2, 3))).shape == (2, 3)
    assert Loss("z")(np.zeros(0)).shape == (0,)
    assert np.isnan(named_loss("squared-hinge").second_derivative(math.nan))
    assert np.isnan(Loss("log(z)")(-1)) and np.isnan(Loss("1/z")(0))
    assert named_loss("logistic")([math.inf, -math.inf]).tolist() == [0, math.inf]


def test_a_loss_survives_pickling():
    assert pickle.loads(pickle.dumps(named_loss("paper")))(4) == 0.25


def test_other_variables_and_unknown_names_are_refused():
    with pytest.raises(InputError, match="also has alpha"):
        Loss("exp(-alpha*z)")
    with pytest.raises(InputError, match="squared-hinge"):
        named_loss("hing")
    assert named_loss("Squared_Hinge").formula.text == "Max(0, 1 - z)**2"
