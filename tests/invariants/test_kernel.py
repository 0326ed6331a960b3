"""The kernel, on hand-made certificates, and against the floats and the library's descent."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from theory._descent import gradient_descent
from theory._formula import domain_conditions, parse_value, unparse
from theory._losses import Loss
from verify._algebra import Rejected
from verify._search.invariant.instances import instances
from verify._search.invariant.trial import as_text
from verify._theories import check
from verify._theories.invariant.rules import checked_draws
from verify._theories.invariant.run import Run

# One example x = (1, 0), so that a step of size 3 on (1 - z)^2/2 overshoots from 0 to 3.
OVERSHOOT = {"loss": "(1 - z)^2/2", "claim": "risk(theta(t + 1)) <= risk(theta(t))"}
VALUES = {"P": "1", "N": "0", "T": "1", "eta": "3", "point": [["1", "0"]]}


def proof(values=(), failures=None, support=("1",), **failure):
    return {
        "values": {**VALUES, **dict(values)},
        "precision": 128,
        "support": list(support),
        "failures": [{"picks": [], "at": {"t": 0}, **failure}] if failures is None else failures,
    }


@pytest.fixture
def checked(stated, parsed):
    """Check a certificate whose failures are all of the statement's first claim."""

    def checked(certificate, **keys):
        claim = {"claim": unparse(parsed(**keys).claims[0])}
        failures = [claim | failure for failure in certificate["failures"]]
        return check("invariant", stated(**keys), certificate | {"failures": failures})

    return checked


def test_a_real_counterexample_is_accepted(checked):
    theorem = checked(proof(), **OVERSHOOT, given=["i <= n"])
    assert (theorem.refutes, theorem.axioms) == (True, {"one exact run"})
    assert unparse(theorem.conclusion) == f"for every step(t, {OVERSHOOT['claim']})"
    assert {
        "drawn from(eta, log_uniform(0.1, 50))",
        "for every(t, step(t) == eta)",
        "for every step(t, theta(t + 1) == theta(t) - step(t)*gradient(theta(t)))",
        "for every example(i, i <= n)",
    } <= set(map(unparse, theorem.hypotheses))


@pytest.mark.parametrize(
    ("keys", "forged"),
    [
        ({}, proof({"eta": "2"})),  # a tie, and the claim is not strict
        ({}, proof({"eta": "60"})),
        ({}, proof({"point": [["1", "0.1"]]})),
        ({}, proof({"point": [["1", "0", "0"]]})),
        ({}, proof({"P": "2"})),
        ({}, proof({"T": "1.5"})),
        ({}, proof({"eta": "sqrt(10)"})),
        ({}, proof({"T": "2"}, at={"t": 2})),
        ({}, proof(at={})),
        ({}, proof(at={"t": 0, "eta": 1})),
        ({}, proof(failures=[])),
        ({}, proof(claim="eta < 0")),
        ({}, proof({"eta": ["3"]})),
        ({"given": ["eta < 3"]}, proof()),
        ({"given": ["log(eta - 3) < 1"]}, proof()),
        ({"given": ["not log(eta - 3) < 1"]}, proof()),
        ({"given": ["norm(theta(t)) < 1"]}, proof({"T": "2"})),  # fails only after the failure
        ({"given": ["i == j"]}, proof({"P": "2", "point": [["1"], ["1"]]})),
        ({"claim": "1/norm(theta(t)) < 0"}, proof()),
        ({"claim": "norm(x(2)) < 0"}, proof()),
        ({"claim": "max_over(i, negatives, 1) < 0"}, proof()),
        ({"claim": "log(exp(eta)) == 3"}, proof()),
        ({"loss": "Abs(z) + (1 - z)^2/2"}, proof({"eta": "3"})),  # the start is on a kink
        ({"loss": "log(z - 1)", "claim": "norm(theta(1)) < 0"}, proof()),
        ({"claim": "norm(theta(1)) <= c", "constants": {"c": 1}}, proof()),
        ({"given": ["eta <= c"], "constants": {"c": 5}}, proof()),
        ({"step": "c*eta", "constants": {"c": 1}}, proof()),
        ({"method": "sgd"}, proof()),
        ({"method": "sgd"}, proof(picks=[2])),
    ],
)
def test_a_forged_certificate_is_rejected(checked, keys, forged):
    with pytest.raises(Rejected) as reason:
        checked(forged, **{**OVERSHOOT, **keys})
    assert "Expected" not in str(reason.value) and "field" not in str(reason.value)


def test_a_run_listed_twice_counts_once(checked):
    keys = OVERSHOOT | {"method": "sgd", "probability": "1/2"}
    two = {"P": "2", "point": [["1"], ["1"]]}
    runs = [{"picks": [pick], "at": {"t": 0}} for pick in (1, 1, 2)]
    assert checked(proof(two, runs), **keys).axioms == {"one exact run", "equally likely picks"}
    with pytest.raises(Rejected, match="too unlikely"):
        checked(proof(two, runs[:2]), **keys)


@pytest.mark.parametrize("claim", ["max_margin <= 0.71", "max_margin >= 0.7"])
@pytest.mark.parametrize("support", [("1", "0"), ("1", "1"), ("1", "9"), ("2", "-1"), ("0", "0")])
def test_no_support_moves_the_maximum_margin(checked, claim, support):
    axes = {"P": "2", "point": [["1", "0"], ["0", "1"]]}
    with pytest.raises(Rejected):
        checked(proof(axes, support=support), claim=claim)


@pytest.mark.parametrize(
    "loss",
    [
        "exp(-z)/(2 + z^2) - tanh(z)",
        "-log(Phi(z)) + erfc(z) + erf(2*z)",
        "sqrt(1 + z^2) + cosh(z) - sinh(z/2)",
        "(2 + z^2)^(-z) + 2^z + (3 + z)^(-1/2)",
        "Max(0, 1 - z, -3*z)^2 + Min(z, z^2) + Abs(z - 1/10)",
        "softplus(-z) + sigmoid(z) + relu(1 - z)^2 + sin(z)",
        "Piecewise((2 - z, z < 1), (1/z, True))",
    ],
)
@pytest.mark.parametrize("z", ["-1.5", "0.4", "2"])
def test_the_derivative_of_the_loss_is_right(parsed, loss, z):
    run = Run(parsed(loss=loss, claim="n > 0"), {}, [], [])
    slope = run.call("dloss", fmpq(*Fraction(z).as_integer_ratio()))
    assert float(arb(slope)) == pytest.approx(Loss(loss).derivative(float(z)), rel=1e-10)


FORMULAS = [
    "risk(average(T)) + norm(gradient(theta(T)))",
    "sum_over(s, between(1, T), max_over(i, examples, margin(i, s))/s)",
    "mean_over(i, positives, sum_over(j, between(i, n), dot(z(i), z(j))*y(j)))",
    "sum_over(i, negatives, weight(i)) + dot(theta(1), e(2))",
    "max_margin",
    "sin(eta) + atan(eta) + loggamma(eta) + sigmoid(eta)",
    "relu(1 - eta) + factorial(n) + sign(eta) + ceil(eta)",
]


@pytest.mark.parametrize("method", ["gd", "sgd"])
@settings(max_examples=15)
@given(data=st.data())
def test_floats_and_balls_agree(parsed, method, data):
    program = parsed(
        claim=[f"{formula} > 0" for formula in FORMULAS],
        method=method,
        x="point(i) + y(i)*noise(i)/10",
        weight="i/n",
        start="e(1)/2",
        step="1/sqrt(t + 1)",
        draw={"noise(i)": "gaussian(100)"},
    )
    instance = data.draw(instances(program))
    with np.errstate(all="ignore"), ctx.workprec(128):
        floats = instance.run(program)
        drawn = checked_draws(program, {k: as_text(v) for k, v in instance.values.items()})
        support = [fmpq(*share.as_integer_ratio()) for share in floats.support]
        balls = Run(program, drawn, (instance.picks or [[]])[0], support)
        for claim in program.claims:
            exact = float(arb(balls.value(claim.args[0], {})))
            assert floats.scalar(claim.args[0]) == pytest.approx(exact, rel=1e-8, abs=1e-8)


def test_the_kernel_descends_as_the_library_does(parsed):
    program = parsed(loss="exp(-z)", claim="n > 0")
    values = {"P": "1", "N": "1", "T": "8", "eta": "0.5", "point": [["0.6", "0.8"], ["-1"]]}
    run = Run(program, checked_draws(program, values), [], [])
    theta = run.value(parse_value("theta(8)", functions={"theta": 1}), {})
    expected = gradient_descent(Loss("exp(-z)"), [[0.6, 0.8], [1, 0]], step=0.5, steps=8)
    np.testing.assert_allclose([float(entry) for entry in theta], expected.iterates[-1])


@pytest.mark.parametrize("ball", [arb.nan(), arb(0, float("inf"))])
def test_a_ball_that_is_not_finite_gets_no_interval(parsed, ball):
    program = parsed(claim="eta >= c", constants={"c": 1})
    run = Run(program, {("eta",): ball}, [], [])
    with pytest.raises(ArithmeticError, match="finite"):
        run.truth(program.claims[0], {})


def test_a_power_keeps_its_domain_when_a_constant_is_in_its_base(parsed):
    program = parsed(claim="(-c)^P < 0", constants={"c": 1})
    residue = Run(program, {("P",): fmpq(2)}, [], []).truth(program.claims[0], {})
    assert "-constant_c >= 0" in map(unparse, domain_conditions(residue))
