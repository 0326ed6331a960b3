"""The point finder knows every function of the table: where it fails, and where it is undefined."""

import time

import pytest
from flint import arb

from theory._formula import parse_condition, parse_tree
from theory._functions import FUNCTIONS
from verify._algebra.balls import enclose
from verify._kinds.fields import ClaimFields
from verify._prove import decide, decide_within, read_statement
from verify._search.points import PointSearch
from verify._search.points.evaluation import compile_value


def decided(claim, given="", integer=""):
    return decide(read_statement(claim, filter(None, given.split(";")), integer.split()), 120)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_each_function_is_evaluated_as_the_kernel_does(function):
    call = parse_tree(
        f"{function.name}({', '.join(['x + 1/8', 'x/2'][: len(function.parameters)])})"
    )
    ours, kernels = compile_value(call)({"x": arb(0.25)}), enclose(call, {"x": arb(0.25)}, 128)
    assert ours.overlaps(kernels) and ours.rad() < 1e-9 * (1 + abs(ours))


@pytest.mark.parametrize(
    ("claim", "given", "x"),
    [
        ("sin(x) < 1", "0 < x < 3", "pi/2"),
        ("sin(x) < 1", "10 < x < 15", "9*pi/2"),
        ("cos(x) > -1", "0 < x < 4", "pi"),
        ("sin(x)*cos(x) < 1/2", "0 < x < 1", "pi/4"),
        ("tan(x) != 1", "0 < x < 1", "pi/4"),
        ("asin(x) < pi/2", "-1 <= x <= 1", "1"),
        ("acos(x) != pi/3", "-1 <= x <= 1", "1/2"),
        ("atan(x) != pi/3", "", "sqrt(3)"),
        ("gamma(x) != 24", "x > 1", "5"),
        ("gamma(x) > 0", "-1 < x < 0", "-1/2"),
        ("loggamma(x) != 0", "x > 1", "2"),
        ("digamma(x) < digamma(7)", "0 < x <= 7", "7"),
        ("factorial(x) != 720", "x > 0", "6"),
        ("binomial(x, 2) != 10", "x > 2", "5"),
        ("floor(x) < x", "17.5 < x < 18.5", "18"),
        ("floor(3*x) < 3*x", "0.1 < x < 0.5", "1/3"),
        ("ceil(x**2) > x**2", "1.1 < x < 1.5", "sqrt(2)"),
        ("sign(x - 0.37) != 0", "", "37/100"),
        ("sigmoid(x) != 3/4", "", "log(3)"),
        ("softplus(x) > log(2) + x/2", "", "0"),
        ("relu(x - 3) + relu(3 - x) > 0", "", "3"),
        ("Phi_inv(x) != 0", "0 < x < 1", "1/2"),
        ("Implies(x > 0, log(x) < x - 1)", "", "1"),
        ("diff(sin(x), x) > -1", "0 < x < 4", "pi"),
        ("Integral(sin(t), (t, 0, x)) > 0", "0 <= x <= 1", "0"),
        ("Integral(sin(t), (t, 0, x)) < 2", "0 <= x <= 4", "pi"),
    ],
)
def test_a_false_claim_gets_its_simple_witness(claim, given, x):
    finding = decided(claim, given)
    assert (finding.verdict, finding.witness) == ("refuted", {"x": x})


@pytest.mark.parametrize("body", ["x*Abs(x)", "relu(x)**2", "sqrt(x**4)", "Max(x, 0)**(3/2)"])
def test_a_hypothesis_may_not_lose_a_smooth_join(body):
    # Each has slope 0 at 0, so the claim is false there.
    with pytest.raises(ValueError, match="cannot differentiate"):
        decided("x != 0", f"diff({body}, x) <= 1")
    assert decided(f"Implies(diff({body}, x) <= 1, x != 0)").verdict == "undecided"


def test_nor_may_one_in_a_claim_file():
    table = {"given": ["diff(f(x), x) <= 1"], "definitions": {"f(t)": "t*Abs(t)"}}
    with pytest.raises(ValueError, match="cannot differentiate"):
        ClaimFields(table, "here").given()


def test_a_hypothesis_may_differentiate_a_smooth_formula():
    assert decided("x == 1", "diff(log(x) - x + Abs(y), x) == 0").verdict == "proved"


def test_a_higher_derivative_may_vanish():
    assert decided("diff(3*x + 1, x, 3) == diff(diff(x + y, x), y)").verdict == "proved"


def test_an_integral_steers_the_search():
    # The integral tends to sqrt(pi)/2 = 0.88622..., and passes 0.886 near 2.59.
    finding = decided("Integral(exp(-t**2), (t, 0, x)) <= 0.886", "x > 0")
    assert finding.verdict == "refuted" and enclose(parse_tree(finding.witness["x"]), {}, 64) > 2.5


@pytest.mark.parametrize(
    ("claim", "given", "point"),
    [
        ("tan(x) < 5", "0 < x < 2", {"x": "pi/2"}),
        ("tan(x)**2 >= 0", "10 < x < 12", {"x": "7*pi/2"}),
        ("gamma(x)**2 >= 0", "-7.5 < x < -6.5", {"x": "-7"}),
        ("digamma(x) < 100", "-1/2 < x < 1", {"x": "0"}),
        ("factorial(x) != 0", "-1.5 < x < 1", {"x": "-1"}),
        ("loggamma(x) > -1", "x >= 0", {"x": "0"}),
        ("binomial(x, 2) >= -1", "x >= -1", {"x": "-1"}),
        ("Phi_inv(x)**2 >= 0", "0 < x <= 1", {"x": "1"}),
        ("Implies(x >= 0, log(x) <= x)", "", {"x": "0"}),
        ("Integral(1/t, (t, x, 1)) >= 0", "x == -1", {"t": "0", "x": "-1"}),
    ],
)
def test_a_claim_that_is_undefined_somewhere_gets_that_point(claim, given, point):
    finding = decided(claim, given)
    assert (finding.verdict, finding.witness) == ("undecided", point)
    assert "undefined" in finding.summary


@pytest.mark.parametrize(
    "claim", ["sin(x)**2 + cos(x)**2 <= 1", "sigmoid(x) < 1", "floor(x) + 1 > x", "atan(x) < pi/2"]
)
def test_a_tight_true_claim_gets_no_witness(claim):
    search = PointSearch([], against=parse_condition(claim))
    assert search.run(time.monotonic() + 60, rounds=2, evaluations=500) is None


def test_an_integrand_that_is_a_sum_gives_no_landmark_in_its_index():
    assert decided("Integral(t**2 - 1, (t, -2, x)) >= -1", "x < -1").verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("x**2 + sin(cos(exp(-exp(50)))) + cos(exp(-exp(50)))*y**2 >= x*y", ""),
        ("Integral(1/(t**2 - t + 1), (t, exp(-exp(50)), 1)) > 0", ""),
        ("x*exp(x) + y*tanh(x*y) <= 5", "0 <= x <= exp(-exp(50)); 0 <= y <= 1"),
    ],
)
def test_a_constant_with_a_vast_exponent_is_never_made_a_fraction(claim, given):
    statement = read_statement(claim, filter(None, given.split(";")), ())
    assert decide_within(statement, 120).verdict == "proved"
