"""`--best` encloses known best constants, with a certificate for each end."""

from fractions import Fraction

import pytest

from verify._prove import read_statement
from verify._prove.best_report import report_best


def best(claim, *given, integer=()):
    return report_best(read_statement(claim, given, integer), "c", 120)


@pytest.mark.parametrize(
    ("claim", "given", "direction", "value", "number"),
    [
        ("cosh(x) <= exp(c*x**2)", [], "least", "0.5", "1/2"),
        ("x*(1 - x) <= 1/c", [], "greatest", "4", "4"),
        ("erf(x) <= c*x", ["x >= 0"], "least", "2/sqrt(pi)", "1.128379167095512574"),
        ("x*log(x) >= c", ["x > 0"], "greatest", "-exp(-1)", "-0.367879441171442322"),
        ("x**2 + c >= 0", [], "least", "0", "0"),
        ("x**2 + 1 > c*x", ["x > 0"], "greatest", "1.999999", "2"),
        ("x**3 + x >= 1", ["x >= c"], "least", "0.6823279", "0.682327803828019327"),
        ("x*(1 - x) <= c", ["0.2 < c < 0.3"], "least", "0.25", "1/4"),
    ],
)
def test_the_best_constant_is_enclosed(claim, given, direction, value, number):
    finding, parts, details = best(claim, *given)
    [edge] = details["best"]
    assert (finding.verdict, edge["direction"], edge["value"]) == ("proved", direction, value)
    low, high = Fraction(edge["low"]), Fraction(edge["high"])
    assert low <= Fraction(number) <= high <= low + Fraction(2, 10**6)
    assert {part.verdict for part in parts.values()} == {"proved", "refuted"}


def test_a_constant_with_one_good_value_is_enclosed_from_both_sides():
    _, _, details = best("x**2 + 9/4 >= c*x + (c - 3)**2")
    assert [edge["direction"] for edge in details["best"]] == ["least", "greatest"]
    assert [edge["value"] for edge in details["best"]] == ["1.8", "3"]


@pytest.mark.parametrize(
    ("limit", "value", "high"),
    [
        ("c <= 1 or c >= 3", "1", "3"),
        ("c < 1.5 or c > 3", "1.499999", "3.000001"),
        ("c^2 <= 2 or c >= 3", "sqrt(2)", "3"),
        ("c <= 1 or c == 1.75 or c >= 2.5", "1.75", "2.5"),
        ("c != 2", "1.999999", "2.00000001"),
    ],
)
def test_both_ends_meet_the_constants_hypotheses(limit, value, high):
    edge = best("x**2 + c*x + 1 >= 0", limit)[2]["best"][-1]
    assert (edge["direction"], edge["value"], edge["high"]) == ("greatest", value, high)


def test_the_best_value_is_exact_where_the_hypotheses_leave_no_other():
    finding, parts, _ = best("x**2 + c*x + 1 >= 0", "c <= 1 or c >= 3")
    assert finding.summary.startswith("The greatest `c` is `1`")
    assert parts["c between 1 and 3"].verdict == "proved"
    assert "lies in [2, " in best("x**2 + c*x + 1 >= 0", "c > 0")[0].summary


def test_an_integer_constant_stays_whole():
    [edge] = best("n**2 >= 5*n + 1", "n >= c", integer=["n", "c"])[2]["best"]
    assert (edge["low"], edge["high"], edge["fails_beyond"]) == ("5", "6", True)


@pytest.mark.parametrize(
    ("claim", "says"), [("x <= c", "fails at each"), ("x**2 + c**2 >= 0", "not be refuted")]
)
def test_there_may_be_no_best_constant(claim, says):
    finding, parts, details = best(claim)
    assert (finding.verdict, parts, details) == ("undecided", {}, {"best": []})
    assert says in finding.summary


def test_the_constant_must_occur():
    with pytest.raises(ValueError, match="does not occur"):
        best("x**2 >= 0")
