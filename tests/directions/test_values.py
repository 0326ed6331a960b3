"""Against reference values, closed forms, mpmath and cvxpy."""

import json
import math
import subprocess
import sys
import tracemalloc
from decimal import Decimal
from pathlib import Path

import cvxpy as cp
import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from theory import limit_direction
from theory._directions import dual_coefficients

REFERENCE = [
    json.loads(line)
    for line in (Path(__file__).parent / "reference.jsonl").read_text().splitlines()
]
each_reference = pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])


@pytest.fixture(autouse=True)
def enough_digits():
    with mp.workdps(1100):
        yield


def distance(found, vector):
    """From the printed decimals to the vector's direction."""
    vector = mp.matrix(list(vector))
    return mp.norm(mp.matrix(found.decimals) - vector / mp.norm(vector))


def assert_encloses(found, vector, digits):
    assert distance(found, vector) <= mp.mpf(str(found.radius)) < mp.mpf(10) ** -digits


def signed_matrix(X, y):
    return mp.diag([int(sign) for sign in y]) * mp.matrix([[str(x) for x in row] for row in X])


def newton_in_mpmath(X, y, weights, alpha, start):
    """The root of t = sum w_i z_i (z_i.t)^-(alpha + 1) near a multiple of `start`."""
    Z, t, power = signed_matrix(X, y), mp.matrix(list(start)), 1 + mp.mpf(str(alpha))
    w = [mp.mpf(str(weight)) for weight in weights]
    t *= mp.fsum(a * m ** (1 - power) for a, m in zip(w, Z * t, strict=True)) ** (1 / (1 + power))
    for _ in range(14):
        margins = Z * t
        c = [a * m**-power for a, m in zip(w, margins, strict=True)]
        curvature = mp.diag([power * a / m for a, m in zip(c, margins, strict=True)])
        t -= mp.lu_solve(mp.eye(len(t)) + Z.T * curvature * Z, t - Z.T * mp.matrix(c))
    assert min(Z * t) > 0
    return t


@each_reference
def test_reference_directions(case):
    arguments = {"weights": case["w"], "alpha": case["alpha"]}
    certified = limit_direction(case["X"], case["y"], **arguments, digits=70)
    assert distance(certified, case["direction"]) < 1e-64
    rounded = limit_direction(case["X"], case["y"], **arguments)
    assert rounded.direction == pytest.approx(certified.direction, abs=1e-9)
    assert rounded.radius is None and rounded.decimals is None


@each_reference
def test_reference_margins(case):
    found = limit_direction(case["X"], case["y"], alpha=math.inf, digits=20)
    assert found.margin == pytest.approx(float(case["hard_margin"]), rel=1e-13)


@each_reference
@pytest.mark.parametrize("alpha", ["1", "0.001", "37.5"])
def test_a_thousand_digits_agree_with_mpmath(case, alpha):
    X, y, weights = case["X"], case["y"], case["w"]
    found = limit_direction(X, y, weights=weights, alpha=alpha, digits=1000)
    assert_encloses(found, newton_in_mpmath(X, y, weights, alpha, found.direction), 1000)


@each_reference
def test_a_thousand_digits_of_max_margin_agree_with_mpmath(case):
    found = limit_direction(case["X"], case["y"], alpha=math.inf, digits=1000)
    Z = signed_matrix(case["X"], case["y"])
    margins = Z * mp.matrix(found.decimals)
    support = mp.matrix([Z.tolist()[i] for i in range(Z.rows) if margins[i] < min(margins) + 1e-50])
    dual = mp.lu_solve(support * support.T, mp.ones(support.rows, 1))
    assert min(dual) > 0
    assert_encloses(found, support.T * dual, 1000)


@pytest.mark.parametrize("shape", [(12, 3), (4, 7)])
@pytest.mark.parametrize("alpha", [1e-6, 1, 1e4])
def test_tiny_margins_with_wide_weights_agree_with_mpmath(separable, shape, alpha):
    X, y, weights = separable(0, *shape, decades=12, margin=1e-6)
    found = limit_direction(X, y, weights=weights, alpha=alpha, digits=60)
    with mp.workdps(120):
        assert_encloses(found, newton_in_mpmath(X, y, weights, alpha, found.decimals), 60)
    rounded = limit_direction(X, y, weights=weights, alpha=alpha)
    assert rounded.direction == pytest.approx(found.direction, abs=1e-8)


@pytest.mark.parametrize("alpha", ["1e-300", "0.5", "1e6", "1e25", "1e300"])
def test_orthogonal_rows_have_a_closed_form_for_every_alpha(alpha):
    weights = ["1e-6", "3", "1e6"]
    found = limit_direction(
        np.diag([1, -1, 1]), [1, 0, 1], weights=weights, alpha=alpha, digits=400
    )
    assert_encloses(found, [mp.mpf(w) ** (1 / (mp.mpf(alpha) + 2)) for w in weights], 400)


@pytest.mark.parametrize(
    ("X", "y", "exact"),
    [
        ([[1, 1], [1, 0], [1, -3], [-1, 2], [-1, 2]], [1, 1, 1, 0, 0], ["1", "0"]),  # ties
        ([[1, 0], [-1, -5]], [1, 0], ["1", "0"]),  # on the margin, with no share in it
        ([["1", "0"], ["-0." + "9" * 30, "-1"]], [1, 0], ["1", "1e-30"]),  # a tie in float64 only
        ([["1", "1e-25"], ["1", "-1e-25"]], [1, 0], ["0", "1"]),
        ([["1." + "0" * 24 + "1", "1"], ["1", "1." + "0" * 24 + "1"]], [1, 0], ["1", "-1"]),
    ],
)
def test_degenerate_max_margin(X, y, exact):
    assert_encloses(limit_direction(X, y, alpha=math.inf, digits=100), exact, 100)


def test_many_ties_among_many_rows():
    X = np.random.default_rng(0).integers(-3, 4, size=(3000, 4))
    X = X[X[:, 0] != X[:, 1]]
    found = limit_direction(X, X[:, 0] > X[:, 1], alpha=math.inf, digits=50)
    assert_encloses(found, [1, -1, 0, 0], 50)


@pytest.mark.parametrize("shape", [(60, 5), (15, 80)])
@pytest.mark.parametrize("alpha", [0.5, 1, 2, math.inf])
def test_cvxpy_agrees(separable, shape, alpha):
    X, y, weights = separable(1, *shape, decades=1)
    theta = cp.Variable(shape[1])
    margins = (X * y[:, None]) @ theta
    loss = -cp.min(margins) if alpha == math.inf else weights @ cp.power(margins, -alpha)
    cp.Problem(cp.Minimize(loss), [cp.norm(theta) <= 1]).solve(solver=cp.CLARABEL)
    found = limit_direction(X, y, weights=weights, alpha=alpha)
    assert found.direction == pytest.approx(theta.value, abs=1e-3)


@pytest.mark.parametrize("shape", [(20_000, 5), (5, 20_000)])
@pytest.mark.parametrize("alpha", [1, math.inf])
def test_no_square_of_the_long_side_is_formed(separable, shape, alpha):
    X, y, weights = separable(2, *shape)
    tracemalloc.start()
    found = limit_direction(X, y, weights=weights, alpha=alpha)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * X.nbytes
    certified = limit_direction(X, y, weights=weights, alpha=alpha, digits=15)
    assert found.direction == pytest.approx(certified.direction, abs=1e-12)


@pytest.mark.parametrize(("d", "M"), [(1e30, 1e16), (1e6, 1e3), (2000, 60), (10, 1000)])
@pytest.mark.parametrize("alpha", [0.5, 2])
def test_the_balancing_weight_balances_the_mean_gram_matrix(d, M, alpha):
    P, N = 270, 30
    minority = np.arange(P + N) < N
    gram = d * np.eye(P + N) + M * (minority[:, None] == minority)
    weight = (P / N) ** (alpha + 2) * ((d + N * M) / (d + P * M)) ** (alpha + 1)
    c = dual_coefficients(gram, np.where(minority, weight, 1), alpha)
    assert c[minority].sum() == pytest.approx(c[~minority].sum(), rel=1e-10)
    assert c @ gram @ c == pytest.approx(1)


def test_every_kind_of_input_is_read_as_the_same_decimals():
    case = REFERENCE[2]
    floats = np.array(case["X"], dtype=float)
    forms = [case["X"], np.array(case["X"]), floats, floats.tolist(), pd.DataFrame(floats)]
    forms += [csr_array(floats), [list(map(Decimal, row)) for row in case["X"]]]
    assert len({limit_direction(X, case["y"], digits=40).decimals for X in forms}) == 1


def test_truth_values_and_long_integers_are_exact():
    mixed = pd.DataFrame({"a": [True, False], "b": [0.0, -1.0]})
    assert_encloses(limit_direction(mixed, [1, 0], digits=30), [1, 1], 30)
    X = np.array([[2**60 + 1, 1], [-(2**60) - 1, -1]])
    assert_encloses(limit_direction(X, [1, 0], digits=60), [2**60 + 1, 1], 60)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), ("cat", "dog"), (False, True), ("-1", "+1")])
def test_the_greater_label_is_positive(labels):
    found = limit_direction([[-1.0], [2.0]], labels)
    assert found.positive == labels[1] and found.direction == [1] and found.margin == 1


def test_floats_need_no_flint():
    script = "import sys, theory; sys.modules['flint'] = None\n"
    script += "theory.limit_direction([[1], [-1]], [1, 0])"
    subprocess.run([sys.executable, "-c", script], check=True)
