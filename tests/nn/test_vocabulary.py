"""Every function of the table in a torch loss."""

import math

import numpy as np
import pytest

from theory._errors import InputError
from theory._functions import FUNCTIONS
from theory._losses import Loss

torch = pytest.importorskip("torch")

from theory._torch import margin_function, margins  # noqa: E402
from theory.nn import FormulaLoss  # noqa: E402

CALLS = [
    f"{f.name}({', '.join(('z/3 + 1/7', '5/2')[: len(f.parameters)])})"
    for f in FUNCTIONS.values()
    if f.is_listed and (f.torch or f.definition)
]
SYNTAX = ["-diff(softplus(-z), z)", "Piecewise((1, Implies(z > 0, log(z) < 0)), (z^2, True))"]


def three_orders(formula, points, dtype):
    z = torch.tensor(points, dtype=dtype, requires_grad=True)
    values = margin_function(formula)(z)
    (slopes,) = torch.autograd.grad(values.sum(), z, create_graph=True)
    (bends,) = torch.autograd.grad(slopes.sum(), z)
    return [found.tolist() for found in (values, slopes, bends)]


@pytest.mark.parametrize("formula", CALLS + SYNTAX)
def test_values_and_two_derivatives_agree_with_numpy(formula):
    loss, points = Loss(formula), [-7.5, -2, -0.25, 0, 1.5, 4, 20]
    expected = [loss(points), loss.derivative(points), loss.second_derivative(points)]
    np.testing.assert_allclose(three_orders(loss, points, torch.float64), expected, rtol=1e-10)


@pytest.mark.parametrize("working", [torch.float64, torch.float32], ids=["cpu", "no float64"])
@pytest.mark.parametrize(
    ("formula", "old_spelling", "left", "slope"),
    [
        ("softplus(-z)", "log(1 + exp(-z))", 1e4, -1),
        ("-log(sigmoid(z))", "log(1 + exp(-z))", 1e4, -1),
        ("-log(1 - sigmoid(-z))", "log(1 + exp(-z))", 1e4, -1),
        ("softplus(z) - z", "log(1 + exp(-z))", 1e4, -1),
        ("sigmoid(-z)", "1/(1 + exp(z))", 1, 0),
        ("relu(1 - z)", "Max(0, 1 - z)", 10_001, -1),
        ("-log(Phi(z))", "-log(erfc(-z/sqrt(2))/2)", 5e7 + math.log(1e4) + 0.919, -1e4),
    ],
)
def test_float32_is_stable_far_out(monkeypatch, working, formula, old_spelling, left, slope):
    monkeypatch.setattr(margins, "widest_float", lambda like: working)
    points = [-1e4, 1e4, -80, -1, 0, 1, 80]
    values, slopes, bends = three_orders(formula, points, torch.float32)
    assert values[:2] == pytest.approx([left, 0], rel=1e-6, abs=0)
    assert slopes[:2] == pytest.approx([slope, 0], rel=1e-6, abs=0)
    assert [values, slopes, bends] == three_orders(old_spelling, points, torch.float32)


def test_binomial_does_not_overflow_and_has_a_slope_at_its_zeros():
    found = three_orders("binomial(z, 2)", [0, 1, 300], torch.float64)
    np.testing.assert_allclose(found, [[0, 0, 44850], [-0.5, 0.5, 299.5], [1, 1, 1]], atol=1e-7)


def test_what_torch_lacks_is_refused_when_the_loss_is_made(monkeypatch):
    with pytest.raises(InputError, match="torch has no Integral"):
        FormulaLoss("Integral(sigmoid(-t), (t, z, oo))")
    monkeypatch.delitem(margins._OPERATIONS, "cos")
    with pytest.raises(InputError, match="torch has no cos"):
        FormulaLoss("sin(z)")
