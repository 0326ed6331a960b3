import pytest
from flint import arb

from theory._formula import parse_tree
from verify._algebra.balls import enclose, holds


@pytest.mark.parametrize(
    ("condition", "x", "answer"),
    [
        ("x**3*exp(-x) < 27/E**3", "3", False),
        ("exp(x) == 2", "log(2)", True),
        ("1/(1 + x) == x - 1", "sqrt(2)", True),
        ("Phi(x) == 1/2", "0", True),
        ("x**x == 1", "0", True),
        ("sqrt(x**2 - 2) == 0", "sqrt(2)", True),
        ("(1 + 1/x)**x < E", "10**30", True),
        ("exp(x) > 1 + x", "10**-200", True),
        ("1 - Phi(x) >= exp(-x**2/2)/10**12", "10**12", False),
        ("x <= 0 or log(x) > 1", "-1", True),
        ("1/(x**2 - 2) > 0", "sqrt(2)", None),
        ("not log(x) > 0", "0", None),
        ("0*sqrt(x) == 0", "-1", None),
        ("(-2)**x == 4", "2", None),
        ("Piecewise((1, x > 0)) == 1", "0", None),
    ],
)
def test_truth_at_an_exact_point(condition, x, answer):
    assert holds(parse_tree(condition), {"x": parse_tree(x)}) is answer


def test_a_power_of_a_ball_around_zero_is_enclosed():
    value = enclose(parse_tree("(sqrt(2)**2 - 2)**2"), {}, 64)
    assert value.contains(0) and value < 1e-30


def test_an_enclosure_holds_the_value_where_mpmath_misses_it():
    node = parse_tree("exp(3893924827815215/2**50)")
    assert enclose(node, {}, 53).contains(enclose(node, {}, 500))
    assert enclose(node, {}, 53).rad() < arb(2) ** -40
