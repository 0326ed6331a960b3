import math
from dataclasses import replace
from fractions import Fraction

import mpmath as mp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from theory._errors import InputError
from theory._risk.bounds import Setting, best_stopping_time, least_steps, lower_bounds, upper_bound
from theory._risk.tail import Tail

EXPONENTIAL = Tail("exp(-u)")


def setting(beta=1, **changes):
    beta = Fraction(beta)
    usual = Setting(n=35, steps=10**7, margin=Fraction(1, 8), beta=beta, eta=1 / (2 * beta))
    return replace(usual, **changes)


def test_upper_bound_is_theorem_1_at_the_lambert_solution():
    scale, confidence = 10**7 / 128, math.log(20)
    r = float(2 * mp.lambertw(math.sqrt(scale) / 2).real)
    sampling = 32 * 64 * (math.log(35) ** 3 + 4 * confidence) / 35
    expected = 1e5 * r**2 * (4 / scale + sampling + 4 * confidence / scale / 35)
    bound = upper_bound(EXPONENTIAL, setting())
    assert float(bound.epsilon) == pytest.approx(math.exp(-r), rel=1e-12)
    assert float(bound.value) == pytest.approx(expected, rel=1e-12)


def test_lower_bounds_have_the_constants_of_their_proofs():
    bounds = lower_bounds(EXPONENTIAL, setting())
    epsilon = float(bounds.epsilon)
    late = math.log(128 * epsilon) ** 2 * 64 / 35
    early = math.log(8 * epsilon) ** 2 * 128 / 10**7
    assert float(bounds.lemma_3) == pytest.approx(late / (1152 * 120 * math.e), rel=1e-12)
    assert float(bounds.lemma_4) == pytest.approx(early / 1152, rel=1e-12)
    assert float(bounds.theorem_2) == pytest.approx((late + early) / (276480 * math.e), rel=1e-12)


@settings(max_examples=15)
@given(alpha=st.integers(1, 6), digits=st.integers(4, 45))
def test_a_pure_power_has_the_epsilon_of_corollary_2(alpha, digits):
    bound = upper_bound(Tail(f"y^-{alpha}"), setting(steps=10**digits))
    expected = (10**digits / 128) ** (-alpha / (alpha + 2))
    assert float(bound.epsilon) == pytest.approx(expected, rel=1e-12)


def test_few_steps_leave_epsilon_at_its_limit():
    assert float(upper_bound(EXPONENTIAL, setting(steps=1)).epsilon) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("tail", "beta", "lemma", "least"),
    [
        ("exp(-u)", 1, "lemma_3", 1_007_583),
        ("(1 + u/2)^-2", "3/2", "lemma_3", 44_236_801),  # a tie, and epsilon's limit is strict
        ("exp(-u)", 1, "lemma_4", 15_744),
        ("(1 + u/2)^-2", "3/2", "lemma_4", 110_592),  # a tie, and it is not
        ("(1 + u)^-1", 2, "lemma_4", 921_600),
    ],
)
def test_a_lemma_applies_from_the_least_admissible_step_on(tail, beta, lemma, least):
    tail = Tail(tail)
    assert least_steps(tail, setting(beta))[lemma] == least
    assert getattr(lower_bounds(tail, setting(beta, steps=least)), lemma) is not None
    assert getattr(lower_bounds(tail, setting(beta, steps=least - 1)), lemma) is None


def test_a_lower_bound_is_zero_where_it_inverts_the_tail_at_its_top():
    tail = Tail("1/(2 + 2*u)")  # reaches 1/16 at 7, and starts at 8/16
    assert lower_bounds(tail, setting(steps=7**2 * 16 * 128)).lemma_4 == 0


@pytest.mark.parametrize("tail", ["exp(-u)", "(1 + u/2)^-2", "Max(1 - u, 0)^2"])
@pytest.mark.parametrize("n", [35, 10**12])
def test_no_other_time_beats_the_best_stopping_time(tail, n):
    tail = Tail(tail)
    steps, best = best_stopping_time(tail, setting(n=n))
    for other in (1, steps // 10 + 1, steps - 1, steps + 1, 10 * steps, 10**30):
        assert upper_bound(tail, setting(n=n, steps=other)).value >= best.value


@pytest.mark.parametrize("variable", ["u", "z", "gamma", "N", "beta"])
def test_the_variable_may_have_any_name(variable):
    assert float(Tail(f"exp(-{variable})").inverse(0.25)) == pytest.approx(math.log(4))


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ("exp(-a*u)", "one variable"),
        ("1/2", "one variable"),
        ("exp(u)", "fall below"),
        ("1 + exp(-u)", "fall below"),
        ("sqrt(1/2 - u)", "undefined at u"),
    ],
)
def test_what_is_no_tail_at_all_is_refused(tail, cause):
    with pytest.raises(InputError, match=cause):
        upper_bound(Tail(tail), setting())
