"""No kind rounds a tiny number to 0, or lets a witness leave the domain that was typed."""

import time

import pytest

from verify._algebra import Rejected
from verify._search.lemmas import FoundLemmas, with_support
from verify._theories import check

TINY = "log(1 + exp(-30))"  # 9.4e-14, which sympy takes for 0
COIN = {"outcomes": {"a": "1/2", "b": "1/2"}, "samples": {"S": 1}}
LOSS = "log(1 + exp(-30*count(S, a)))"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (f"Mean(Max({LOSS}, exp(-40))) < Mean({LOSS})", "refuted"),
        (f"Mean(Min({LOSS}, exp(-40))) == exp(-40)", "proved"),
        (f"Mean(Piecewise((1, {LOSS} > 0), (0, True))) == 1", "proved"),
        (f"Mean(Abs(-{TINY}*count(S, a))) > 0", "proved"),
        (f"Mean(exp({TINY}*count(S, a))) == 1", "refuted"),
        (f"Mean(sqrt(({TINY} - exp(-40))^2)*count(S, a)) > 0", "proved"),
        ("P(0 < count(S, a) == 1) == 1", "refuted"),
    ],
)
def test_probability(decide, claim, verdict):
    assert decide("probability", claim=claim, **COIN).verdict == verdict


@pytest.mark.parametrize("outcomes", [COIN["outcomes"], {"a": "1"}])
def test_a_chain_may_say_that_an_outcome_fills_the_sample(decide, outcomes):
    table = {"outcomes": outcomes, "samples": {"S": "n"}}
    finding = decide("probability", claim="P(0 < count(S, a) == n) == 1", **table)
    assert finding.verdict == "refuted"
    assert "count(S, a) == n" in finding.summary


def test_a_function_of_a_count_is_not_a_constant(decide):
    table = COIN | {"samples": {"S": "n"}, "given": "n >= 4000"}
    assert (
        decide("probability", claim="Var(Abs(count(S, a) - 1)) == 0", **table).verdict != "proved"
    )


@pytest.mark.parametrize(
    ("exponent", "verdict"),
    [
        (f"Piecewise((2, {TINY} > 0), (1, True))", "refuted"),
        (f"(1 - Abs({TINY}))", "proved"),
    ],
)
def test_rate(decide, exponent, verdict):
    finding = decide("rate", claim=f"m*n^{exponent} == O(m*n)", large=["n", "m"])
    assert finding.verdict == verdict


@pytest.mark.parametrize(
    ("kind", "table", "proof"),
    [
        (
            "rate",
            {"claim": "a*n == Omega(n)", "large": "n", "given": ["a^k > 1", "k >= 2"]},
            {"family": {"a": "-2", "k": "2", "n": "s"}, "fails": 0},
        ),
        (
            "loss",
            {"loss": "z^k", "given": "k >= 2", "properties": "nonnegative"},
            {"parameters": {"k": "3"}, "failure": {"rule": "sign", "point": {"z": "-1"}}},
        ),
        (
            "probability",
            COIN | {"claim": "x^k >= P(count(S, a) == 2)"},
            {"witness": {"x": "-1", "k": "1"}},
        ),
        (
            "descent",
            {"claim": "a > 0", "given": ["a^k > 1", "k >= 2"]},
            {
                "instance": {
                    "parameters": {"a": "-2", "k": "2", "T": "1", "beta": "1", "eta": "1"},
                    "first": ["0"],
                    "points": {},
                    "functions": [[]],
                }
            },
        ),
    ],
)
def test_a_base_stays_nonnegative_when_its_exponent_becomes_whole(read, kind, table, proof):
    def checked(statement):
        lemmas = FoundLemmas(time.monotonic() + 60)
        return check(kind, statement, with_support(kind, statement, proof, lemmas))

    with pytest.raises(Rejected) as reason:
        checked(read(kind, **table))
    assert "malformed" not in str(reason.value)
    written = read(kind, definitions={"k": "2" if kind in ("rate", "descent") else "3"}, **table)
    assert checked(written).refutes


def test_no_hint_gives_the_other_verdict(decide):
    table = {"exists": "c", "claim": "c*x > 0", "given": ["x^k > 1", "k >= 2"]}
    assert decide("constant", **table).verdict == "proved"
    assert decide("constant", family={"x": "-2", "k": "2"}, **table).verdict == "undecided"
