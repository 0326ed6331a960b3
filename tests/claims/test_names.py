"""A name has one meaning in a claim, however it is defined, bound or spelled."""

import pytest

from theory import InputError
from verify._kinds import load_kind
from verify._kinds.fields import ClaimFields

RUN = {
    "loss": "exp(-z)",
    "x": "e(1)",
    "step": "1",
    "draw": {"P": "integer(1, 2)", "N": "integer(0, 1)", "T": "integer(1, 2)", "b": "ball(2)"},
}
COIN = {"outcomes": {"a": "1/2", "b": "1/2"}, "samples": {"S": "n"}}


def read(kind, definitions, **table):
    fields = ClaimFields({"definitions": definitions, **table}, "test")
    statement = load_kind(kind).read(fields)
    fields.check_spellings()
    return statement


def verdict(kind, definitions, **table):
    return load_kind(kind).decide(read(kind, definitions, **table), 120).verdict


@pytest.mark.parametrize(
    ("definitions", "claim", "filled"),
    [
        (
            {"g(a)": "sum_over(k, examples, a*k)"},
            "sum_over(k, examples, g(k)) > 0",
            "sum_over(k, examples, sum_over(k_1, examples, k*k_1)) > 0",
        ),
        (
            {"g(a)": "sum_over(k, examples, a*k)"},
            "sum_over(k, examples, sum_over(k_1, examples, g(k + k_1))) > 0",
            "sum_over(k, examples, sum_over(k_1, examples, sum_over(k_2, examples, "
            "(k + k_1)*k_2))) > 0",
        ),
        (
            {"g(a)": "sum_over(i, examples, a)"},
            "g(margin(i, t)) > 0",
            "sum_over(i_1, examples, margin(i, t)) > 0",
        ),
        (
            {"g(k)": "sum_over(k, between(1, k), k)"},
            "g(3) == 6",
            "sum_over(k, between(1, 3), k) == 6",
        ),
        ({"k": "5"}, "sum_over(k, between(1, k), k) > 0", "sum_over(k, between(1, 5), k) > 0"),
        (
            {"size": "norm(b)"},
            "sum_over(b, examples, b*size) > 0",
            "sum_over(b_1, examples, b_1*norm(b)) > 0",
        ),
        ({"term": "2*k"}, "sum_over(k, examples, term) > 0", "sum_over(k, examples, 2*k) > 0"),
    ],
)
def test_an_index_captures_nothing(definitions, claim, filled):
    assert read("invariant", definitions, claim=claim, **RUN)["claims"] == [filled]


def test_a_parameter_hides_a_definition():
    statement = read("invariant", {"a": "2"}, claim="sq(a) == 4", let={"sq(a)": "a^2"}, **RUN)
    assert (statement["let"][-1], statement["claims"]) == (["sq(a)", "a^2"], ["sq(2) == 4"])


def test_a_definition_may_be_the_loss():
    table = RUN | {"loss": "loss(z)", "claim": "loss(1) > 0"}
    assert read("invariant", {"loss(z)": "exp(-z)"}, **table)["loss"] == "exp(-z)"


@pytest.mark.parametrize(
    ("kind", "definitions", "table", "says"),
    [
        ("descent", {"s(x)": "sum(norm(w(t) - x)^2)"}, {"claim": "sum(s(w(t))) <= 0"}, "another"),
        ("descent", {"s(x)": "mean(x*t)", "r": "t"}, {"claim": "sum(s(r)) <= 0"}, "another"),
        ("descent", {"s(t)": "sum(f(w(t)))"}, {"claim": "s(2) <= 0"}, "another"),
        ("descent", {"s(x)": "sum(x)"}, {"claim": "s(f(w(1))) <= 0", "method": "sgd"}, "another"),
        ("descent", {"t": "1"}, {"claim": "sum(f(w(t))) <= 0"}, "index of a sum"),
        ("descent", {"f(x)": "norm(x)^2"}, {"claim": "f(w(2)) <= f(w(1))"}, "defined too"),
        ("descent", {"u": "0"}, {"claim": "f(u) <= f(w(1))", "minimiser": "u"}, "u is defined"),
        ("invariant", {"T": "3"}, RUN | {"claim": "T == 3"}, "defined too"),
        ("invariant", {"n": "3"}, RUN | {"claim": "n*weight(1) == 1"}, "defined too"),
        ("invariant", {"c": "norm(b)"}, RUN | {"claim": "g(1) > 0", "let": {"g(b)": "c"}}, "hides"),
        ("loss", {"z": "2"}, {"loss": "-z", "properties": "nonnegative"}, "argument of the loss"),
        ("rate", {"d": "2"},
         {"claim": "d == O(1)", "large": "n", "scaling": {"d": "n"}}, "defined"),
        ("rate", {"k": "n/2"},
         {"claim": "k == O(n)", "large": "n", "integer": "k"}, "as it varies"),
        ("rate", {},
         {"claim": "n == O(1)", "large": "n", "scaling": {"η": "1", "eta": "n"}}, "twice"),
        ("inequality", {"m": "xᵢ"}, {"claim": "m == ξ"}, "both be read"),
    ],
)  # fmt: skip
def test_two_meanings_are_refused(kind, definitions, table, says):
    with pytest.raises(InputError, match=says):
        read(kind, definitions, **table)


@pytest.mark.parametrize("function", ["neg", "name", "number", "chain"])
def test_a_function_may_have_any_name(function):
    statement = read(
        "inequality", {f"{function}(x)": "Min(x, 0)"}, claim=f"0 <= -{function}(y) < 1"
    )
    assert statement["claim"] == "0 <= -Min(y, 0) < 1"


def test_labels_are_not_variables():
    claim = "Mean(count(S, a)) <= a*Mean(count(S, bad))"
    statement = read("probability", {"a": "2", "bad": "b"}, claim=claim, **COIN)
    assert statement["claim"] == "Mean(count(S, a)) <= 2*Mean(count(S, b))"


@pytest.mark.parametrize(
    ("definitions", "table"),
    [
        ({"beta": "1/4"}, {"given": "eta <= 1/beta", "claim": "f(w(T + 1)) <= f(w(T))"}),
        ({"eta": "1/L"},
         {"smoothness": "L", "claim": "f(w(2)) <= f(w(1)) - eta/2*norm(grad(w(1)))^2"}),
        ({"T": "3"}, {"claim": "sum(1) == 3"}),
        ({"u": "v"}, {"minimiser": "u", "claim": "f(u) <= f(w(1))"}),
    ],
)  # fmt: skip
def test_a_definition_reaches_the_uses_that_are_not_written(definitions, table):
    assert verdict("descent", definitions, horizons=[], **table) == "proved"


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("probability", COIN | {"given": "1 <= n <= 6", "claim": "P(count(S, a) == k) > 0"}),
        ("inequality", {"given": "n > 0", "claim": "n >= 2"}),
        ("rate", {"given": "k > 0", "large": "m", "claim": "m^k == Omega(m)"}),
    ],
)
def test_a_defined_name_can_be_an_integer(kind, table):
    assert verdict(kind, {"k": "n/2"}, integer="k", **table) == "proved"
    assert verdict(kind, {"k": "n/2"}, **table) == "refuted"


def test_a_plainly_whole_definition_needs_no_hypothesis():
    statement = read("inequality", {"k": "n + 1"}, claim="k > n", integer=["k", "n"])
    assert statement == {"claim": "n + 1 > n", "given": [], "integer": ["n"]}
