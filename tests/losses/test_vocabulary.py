"""Every function of the table, `diff`, `Implies` and `Integral`, in a loss."""

import math
import subprocess
import sys
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

from theory._errors import InputError
from theory._formula import parse_tree
from theory._formula.derivative import derivative
from theory._functions import FUNCTIONS
from theory._losses import Loss
from verify._algebra.balls import enclose

LISTED = [function for function in FUNCTIONS.values() if function.is_listed]


def orders(loss):
    return loss, loss.derivative, loss.second_derivative


@pytest.mark.parametrize("function", LISTED, ids=lambda function: function.name)
def test_values_and_two_derivatives_agree_with_arb(function):
    arguments = ("z/3 + 1/7", "5/2")[: len(function.parameters)]
    formula = f"{function.name}({', '.join(arguments)})"
    loss, tree = Loss(formula), parse_tree(formula)
    points = [-40.25, -7.5, -2, -0.25, 0, 1.5, 4, 50]
    for order, evaluate in enumerate(orders(loss)):
        for point, found in zip(points, evaluate(points), strict=True):
            expected = enclose(tree, {"z": Fraction(point)}, 2000 if order else 200)
            if not expected.is_finite():
                assert order > 0 or math.isnan(found), point
                continue
            assert found == pytest.approx(float(expected), rel=1e-11, abs=1e-300), (order, point)
            with mp.workdps(30):
                wanted = mp.mpf(expected.mid().str(35, radius=False))
                assert mp.almosteq(loss.precise(point, order=order), wanted, 1e-28, 1e-400)
        tree = derivative(tree, "z")


@pytest.mark.parametrize(
    ("formula", "point", "value", "slope"),
    [
        ("pi/2 - atan(z)", 1e100, 1e-100, -1e-200),
        ("loggamma(z + 1)", 1e-20, -np.euler_gamma * 1e-20, -np.euler_gamma),
        ("erfinv(z)", 1e-20, math.sqrt(math.pi) / 2e20, math.sqrt(math.pi) / 2),
        ("sin(pi*z)", 1e15 + 1, 0, -math.pi),
        ("tan(z + pi/2)", 1e-20, -1e20, 1e40),
        ("log(gamma(z))", 1e4, math.lgamma(1e4), float(mp.digamma(1e4))),
        ("Phi_inv(sigmoid(z))", -1e100, -math.sqrt(2) * 1e50, math.sqrt(0.5) * 1e-50),
        ("floor(-z) + ceil(z/2) + sign(z)*z", -3.5, 5.5, -1),
        ("z + floor(log(8)/log(2)) + Phi_inv(Phi(2)) + gamma(5) + sin(pi)", 0, 29, 1),
        ("binomial(z, 2)", 0, 0, -0.5),
        ("binomial(z, 2)", 1, 0, 0.5),
        ("binomial(z, 2)", 300, 44850, 299.5),
        ("binomial(2*z, z)", 0, 1, 0),  # the slope cancels at any precision
        ("binomial(3, z)", 4, 0, -0.25),
        ("binomial(3, z)", -1, 0, 0.25),
        ("relu(z) - relu(-z)", 0, 0, 1),
        ("-diff(softplus(-z), z)", 700, math.exp(-700), -math.exp(-700)),
        ("Piecewise((1, Implies(z > 0, log(z) < 0)), (z^2, True))", -1, 1, 0),
        ("Piecewise((1, Implies(z > 0, log(z) < 0)), (z^2, True))", 0.5, 1, 0),
        ("Piecewise((1, Implies(z > 0, log(z) < 0)), (z^2, True))", 3, 9, 6),
    ],
)
def test_known_values(formula, point, value, slope):
    loss = Loss(formula)
    assert loss(point) == pytest.approx(value, rel=1e-12, abs=1e-300)
    assert loss.derivative(point) == pytest.approx(slope, rel=1e-12, abs=0)


def test_a_library_s_values_outside_the_domain_are_not_passed_on():
    assert np.isnan(Loss("loggamma(z)")([-0.5, 0])).all()
    assert np.isnan(Loss("gamma(z)")([-1e300, -3, 0])).all()
    assert np.isnan(Loss("Phi_inv(z)")([0, 1])).all()
    assert np.isnan(Loss("diff(Abs(z), z)")(0))
    assert np.isfinite(Loss("digamma(z)").second_derivative(-1e12 - 0.25))  # and does not hang


@pytest.mark.parametrize(
    ("integral", "closed_form"),
    [
        ("Integral(exp(-t^2), (t, z, oo))", "sqrt(pi)/2*erfc(z)"),
        ("Integral(sigmoid(-t), (t, z, oo))", "softplus(-z)"),
        ("Integral(1/(1 + t^2), (t, -oo, -z))", "pi/2 - atan(z)"),
        ("Integral(relu(0.7 - t), (t, z, oo))", "relu(0.7 - z)^2/2"),
        ("Integral(cos(z), (z, 0, z/1000))", "sin(z/1000)"),
        ("Integral(1/(1 + exp(z)*t)^2, (t, 0, 1))", "sigmoid(-z)"),
        ("z*Integral(Abs(t^2 - 2), (t, 3, 0))", "-z*(3 + 8*sqrt(2)/3)"),
    ],
)
def test_integrals_agree_with_their_closed_forms(integral, closed_form):
    found, expected = Loss(integral), Loss(closed_form)
    points = [-300, -3.5, 0, 1e-9, 0.5, 2, 9]
    for ours, theirs in zip(orders(found), orders(expected), strict=True):
        for value, wanted in zip(ours(points), theirs(points), strict=True):
            assert value == pytest.approx(wanted, rel=1e-11, abs=0 if wanted else 1e-16)
    with mp.workdps(25):
        assert mp.almosteq(found.precise(0.5), expected.precise(0.5), 1e-24)


def test_integrals_far_out_singular_and_divergent():
    assert Loss("Integral(1/t^2, (t, z, oo))")(1e200) == pytest.approx(1e-200, rel=1e-12, abs=0)
    assert Loss("Integral(exp(-t^2), (t, z, oo))")(-1e9) == pytest.approx(math.sqrt(math.pi))
    assert Loss("Integral(1/sqrt(t), (t, 0, z))")(4) == pytest.approx(4, rel=1e-12)
    for formula in ("1/t, (t, 0, z)", "1/(t - 0.7), (t, 0, z)", "log(t - 0.3), (t, 0, z)"):
        assert np.isnan(Loss(f"Integral({formula})")(0.9))
    assert np.isnan(Loss("Integral(1/t, (t, z, oo))")(1e20))
    assert Loss("Integral(t, (t, 0, z))")(np.ones((70, 0, 2))).shape == (70, 0, 2)
    assert Loss("Integral(2, (t, 0, z))")(np.arange(70)) == pytest.approx(2 * np.arange(70))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Integral(floor(t), (t, 0, z))", "Split the integral"),
        ("Integral(Abs(t - z), (t, 0, 1))", "Split the integral"),
        ("Integral(Integral(s, (s, 0, t)), (t, 0, z))", "inside another"),
    ],
)
def test_an_integral_that_quadrature_could_get_wrong_is_refused(formula, message):
    with pytest.raises(InputError, match=message):
        Loss(formula)(1)


def test_a_loss_needs_neither_arb_nor_z3_nor_torch():
    script = (
        "import sys; sys.modules.update(flint=None, z3=None, torch=None)\n"
        "from theory._losses import Loss\n"
        "assert Loss('gamma(z) + floor(z)')(4) == 10"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
