import mpmath as mp
import pytest
import sympy as sp

from theory._risk.tail import Tail
from verify._bounds.rate import MARGIN, SAMPLES, STEPS, asymptotic_rate

LOG = sp.log(MARGIN**2 * STEPS)


@pytest.mark.parametrize(
    ("tail", "squared_radius"),
    [
        ("exp(-u)", LOG**2),
        ("exp(1 - sqrt(1 + 2*u))", LOG**4),
        ("exp(-u^2)", LOG),
        ("(1 + u/2)^-2", MARGIN * sp.sqrt(STEPS)),
        ("u^-1", (MARGIN**2 * STEPS) ** sp.Rational(2, 3)),
    ],
)
def test_table_2(tail, squared_radius):
    rate = asymptotic_rate(Tail(tail))
    assert sp.expand(rate.risk - squared_radius / MARGIN**2 * (1 / STEPS + 1 / SAMPLES)) == 0
    assert rate.tight


@pytest.mark.parametrize(
    "tail",
    [
        "log(1 + exp(-u))",
        "1 - Phi(u)",
        "1 - tanh(u)",
        "sqrt(1 + u^2) - u",
        "log(E + u)^3/(1 + u)^2",
        "1/log(E + u)",
        "exp(-log(1 + u)^2)",
        "exp(-u*log(E + u))",
        "exp(1 - exp(u))",
        "Max(exp(-u), 1/(10 + u))",
        "Piecewise((1 - u/2, u < 1), (1/(2*u), True))",
        "Max(1 - u, 0)^2",
        "softplus(-u)",
        "pi/2 - atan(u)",
        "1/factorial(1 + u)",
        "relu(1 - u)^2",
        "1/(1 + floor(u))",
    ],
)
def test_the_symbolic_radius_has_the_order_of_the_numerical_one(tail):
    tail = Tail(tail)
    radius = asymptotic_rate(tail).radius

    def ratio(scale):
        return float(tail.radius(mp.mpf(scale))) / float(radius.subs({MARGIN: 1, STEPS: scale}))

    # Between these scales a stray power of log T would change the ratio by a factor of 10 to it.
    assert ratio(10**400) / ratio(10**40) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("tail", ["1/log(E + u)", "Max(1 - u, 0)^2"])
def test_the_lower_bound_does_not_match_every_tail(tail):
    assert not asymptotic_rate(Tail(tail)).tight


@pytest.mark.parametrize("tail", ["1 - u", "1/4 + exp(-u)", "1/log(log(20 + u))", "2 + sin(u)"])
def test_no_rate_is_guessed(tail):
    assert asymptotic_rate(Tail(tail)) is None
