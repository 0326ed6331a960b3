import copy
import time

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from theory._errors import InputError
from theory._formula import parse_tree
from verify._algebra import Rejected
from verify._kernel.lemmas import Lemmas, Support
from verify._search.choices import Recorder
from verify._search.lemmas import FoundLemmas, with_support
from verify._search.rate.comparing import method_for
from verify._search.rate.decision import regime_of
from verify._theories import check
from verify._theories.rate.rules import Sizes, holds_along, require

ONE = {"large": ["n"]}
TWO = {"large": ["n", "m"]}
SCALING = {"large": ["d"], "scaling": {"M": "d^(21/40)", "n": "d^(1/5)", "tau": "d^(3/20)"}}
SET_SMALL = ONE | {"small": ["h"], "scaling": {"h": "c^2/n"}, "given": ["c != 0"]}
MARGIN = {
    "large": ["gamma^2*T", "n"],
    "given": ["gamma <= 1", "alpha > 0"],
    "integer": ["T", "n"],
}
POWER = "(gamma^2*T)^(2/(alpha + 2))/(gamma^2*n) == Theta(T^(2/(alpha + 2))/(gamma^({})*n))"
RIGHT_POWER = MARGIN | {"claim": POWER.format("2*alpha/(alpha + 2)")}
WRONG_POWER = MARGIN | {"claim": POWER.format("alpha/(alpha + 2)")}
ROOT_OF_N = {"level": "[X0]", "power": "1", "means": {"[X0]": {"[X1]": "1"}}}
LOGS = "log(gamma^2*T)^(2/alpha)*log(n)^3 == softTheta(log(T)^(2/alpha))"


@pytest.mark.parametrize(
    ("verdict", "claim", "table"),
    [
        ("proved", "M >= C*n^2*log(n/delta)", SCALING | {"given": ["C > 0", "delta > 0"]}),
        ("refuted", "M >= C*n^3", SCALING | {"given": ["C > 0"]}),
        ("proved", "exp(-c*M^2/d) == o(1)", SCALING | {"given": ["c > 0"]}),
        ("refuted", "exp(-c*M^2/d) == o(1)", SCALING | {"given": ["c >= 0"]}),
        ("proved", "Phi(-sqrt(n)*M/(tau*sqrt(d)))/2 >= 0.2499", SCALING),
        ("refuted", "Phi(-sqrt(n)*M/(tau*sqrt(d)))/2 >= 1/4", SCALING),
        ("proved", "h == O(1/n)", SET_SMALL),
        ("refuted", "c*n + h > 0", SET_SMALL),
        ("proved", "n*log(n)^50 == softO(n)", ONE),
        ("refuted", "n^1.001 == softO(n)", ONE),
        ("refuted", "exp(sqrt(log(n))) == softO(1)", ONE),
        ("refuted", "n*log(log(n)) == O(n)", ONE),
        ("refuted", "n == o(2*n)", ONE),
        ("refuted", "-n == Omega(n)", ONE),
        ("proved", "sqrt(n + 1) - sqrt(n) == Theta(1/sqrt(n))", ONE),
        ("proved", "2^n == omega(n^k)", ONE),
        ("proved", "n^a == O(n)", ONE | {"given": ["a <= 1"]}),
        ("refuted", "n^a == O(n)", ONE | {"given": ["a <= 1.01"]}),
        ("proved", "1 - exp(-x) == Theta(x)", {"small": ["x"]}),
        ("proved", "n^a*m^(1 - a) == O(n + m)", TWO | {"given": ["0 < a < 1"]}),
        ("refuted", "sqrt(n*m) == Omega(n + m)", TWO),
        ("proved", "log(n + m) == Theta(log(n*m))", TWO),
        ("proved", "Min(n, m) == Theta(n*m/(n + m))", TWO),
        ("proved", "n*m > n + 1000*log(m)", TWO),
        ("refuted", "n > log(m)", TWO),
        ("refuted", "n - m == Omega(1)", TWO),
        ("proved", "d/n == O(sqrt(d/n))", ONE | {"varies": ["d"], "given": ["1 <= d <= n"]}),
        ("refuted", "d/n == O(sqrt(d/n))", ONE | {"varies": ["d"], "given": ["1 <= d"]}),
        ("proved", "d/n == o(1)", ONE),
        ("refuted", "n*log(d) == Omega(n)", ONE | {"varies": ["d"], "given": ["d >= 1"]}),
        ("proved", "n*log(d) == Omega(n)", ONE | {"varies": ["d"], "given": ["d >= 2"]}),
        ("proved", "exp(-n*e^2) == o(1)", {"large": ["n*e^2"], "given": ["e < 1"]}),
        ("proved", RIGHT_POWER["claim"], MARGIN),
        ("refuted", WRONG_POWER["claim"], MARGIN),
        ("proved", LOGS, MARGIN | {"hides": ["n", "gamma"]}),
        ("refuted", LOGS, MARGIN | {"hides": ["n"]}),
        ("proved", "log(n/m) == softO(1)", {"large": ["n/m", "m^2/n"]}),
        ("proved", "m*n^Min(a, 1) == O(m*n)", TWO | {"given": ["a > 0"]}),
        ("proved", "m == O(n)", TWO | {"given": ["c > 0", "n >= c*m"]}),
        ("proved", "sigmoid(-n)*m == o(m/n)", TWO),
        ("proved", "loggamma(n) == Theta(n*log(n))", ONE),
        ("refuted", "factorial(n) == O(2^n)", ONE),
        ("proved", "pi/2 - atan(n) == Theta(1/n)", ONE),
        ("proved", "n + sin(n) == Theta(n)", ONE),
        ("proved", "ceil(log(1/x)) == Theta(log(1/x))", {"small": ["x"]}),
        ("refuted", "floor(sqrt(n)) == O(log(n))", ONE),
        ("undecided", "n - floor(n) == o(1)", ONE),
        ("proved", "ceil(n)*(floor(m) + sin(n)) == Theta(n*m)", TWO),
        ("undecided", "ceil(n/m) == Theta(n/m)", TWO),
        ("undecided", "sin(n) == o(1)", ONE),
        ("undecided", "n == O(1)", ONE | {"given": ["n < 5"]}),
        ("undecided", "log(5 - n) == O(n)", ONE),
        ("undecided", "n/(a - 1) == O(n)", ONE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_verdicts(decide, verdict, claim, table):
    finding = decide("rate", **table | {"claim": claim})
    assert finding.verdict == verdict, finding.summary


def test_a_proof_does_not_carry_over_to_a_mutant(decide, rejects):
    finding = decide("rate", **RIGHT_POWER)
    assert not rejects(finding)
    for power in ("alpha/(alpha + 2)", "2*alpha/(alpha + 2) + 1e-15", "2"):
        assert rejects(finding, claim=POWER.format(power))
    assert rejects(finding, given=["alpha > 0"])
    assert rejects(finding, large=["T", "n"])


def basis(proof):
    return proof["parts"][0]["basis"]


def one_mean(proof):
    return next(iter(proof["parts"][0]["means"].values()))


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda p: p["relies_on"].pop("lemmas"), "not shown"),
        (lambda p: p.update(parts=p["parts"][:1]), "shorter"),
        (lambda p: basis(p)["scales"].update({"1/gamma": None}), "not said to be large"),
        (lambda p: basis(p)["scales"].update({"1/gamma": "0"}), "positive constant"),
        (lambda p: basis(p)["scales"].update({"1/gamma": "1/gamma"}), "positive constant"),
        (lambda p: basis(p)["parameters"].update(T="gamma^2*T"), "T is not shown to be"),
        (lambda p: one_mean(p).update(dict.fromkeys(one_mean(p), "2")), "add up to 1"),
        (lambda p: one_mean(p).update(dict.fromkeys(one_mean(p), "-1")), "-1 >= 0"),
        (lambda p: p.update(parts=[{"by": "limit"}] * 2), "does not fit"),
        (lambda p: p.update(parts=[{"by": "lemma"}] * 2), "does not fit"),
    ],
)
def test_an_altered_proof_is_rejected(decide, alter, reason):
    stored = decide("rate", **RIGHT_POWER).certificate
    proof = copy.deepcopy(stored.proof)
    alter(proof)
    with pytest.raises(Rejected, match=reason):
        check("rate", stored.statement, proof)


@pytest.mark.parametrize(
    ("claim", "choices", "more", "reason"),
    [
        (
            "n - m > 0",
            {"sums": {"n - m": {"term": 0, "means": {"[X1]": {"[X0]": "1"}}}}},
            {},
            "sizes",
        ),
        (
            "2*m - m*2 > 0",
            {"sums": {"2*m - m*2": {"term": 0, "means": {"[X1]": {"[X1]": "1"}}}}},
            {},
            "sizes",
        ),
        ("exp(m) == O(1)", {"bounded_exponentials": {"exp(m)": {"[X1]": {"0": "1"}}}}, {}, "sizes"),
        ("log(m) > 0", {"logs": {"log(m)": {"sign": 1, "roots": []}}}, {}, "away from 1"),
        ("log(m) > 0", {"logs": {"log(m)": {"sign": 1, "roots": [ROOT_OF_N]}}}, {}, "sizes"),
        (
            "log(m) > 0",
            {"logs": {"log(m)": {"sign": 1, "roots": [ROOT_OF_N | {"power": "0"}]}}},
            {},
            "0 > 0",
        ),
        ("log(n) == softO(1)", {}, {"hidden": [ROOT_OF_N]}, "sizes"),
    ],
)
def test_a_false_choice_is_rejected(read, claim, choices, more, reason):
    """Each claim is false, with n large and m >= 1, and only the logs of m hidden."""
    table = ONE | {"varies": ["m"], "given": ["m >= 1"], "hides": ["m"]}
    regime = regime_of(read("rate", **table, claim=f"{claim} and n*m > 0"))
    stated = {"scales": {"n": None, "m": "1"}, "parameters": {}, **choices}
    method = msgspec.convert({"basis": stated, **more}, Sizes)
    with pytest.raises(Rejected, match=reason):
        require(regime, regime.parts[0], method, Lemmas(Support()))


def test_the_theorem_is_not_the_claim_at_every_point(decide):
    stored = decide("rate", claim="n*m > a", given=["a > 0"], **TWO).certificate
    theorem = check("rate", stored.statement, stored.proof)
    assert theorem.conclusion.free == {"a"}
    assert theorem.hypotheses == (parse_tree("a > 0"),)
    assert theorem.axioms == {"sizes in several parameters"}


@pytest.mark.parametrize(
    ("table", "change", "fails", "reason"),
    [
        (WRONG_POWER, {"gamma": "1/2"}, 0, "holds along the family"),
        (WRONG_POWER, {"gamma": "s"}, 0, "breaks a hypothesis"),
        (WRONG_POWER, {"alpha": "0"}, 0, "breaks a hypothesis"),
        (WRONG_POWER, {"alpha": "s"}, 0, "wrong kind of value"),
        (WRONG_POWER, {"T": "s**3 + 1/2"}, 0, "whole number"),
        (RIGHT_POWER, {"n": "7"}, None, "does not go"),
        (RIGHT_POWER, {}, 0, "holds along the family"),
    ],
)
def test_an_altered_family_is_rejected(decide, table, change, fails, reason):
    stored = decide("rate", **table).certificate
    proof = stored.proof | {"family": stored.proof["family"] | change, "fails": fails}
    with pytest.raises(Rejected, match=reason):  # although it is given every expansion
        with_support("rate", stored.statement, proof, FoundLemmas(time.monotonic() + 300))


FORMULAS = st.recursive(
    st.sampled_from(["n", "m", "2", "log(n)", "log(m)", "(1/n)", "(m/n)"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("++-**/"), inner)
        | st.builds("({})^({})".format, inner, st.sampled_from(["2", "1/2", "-1", "-3/2"]))
        | st.builds("{}({})".format, st.sampled_from(["log", "log", "Abs", "exp", "-"]), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["Min", "Max"]), inner, inner)
    ),
    max_leaves=4,
)
CURVES = [("s", "s"), ("s", "2"), ("s", "1"), ("s**2", "s"), ("s", "s**3"), ("log(s)", "s")]


@settings(max_examples=80)
@given(FORMULAS, FORMULAS, st.sampled_from(["O", "Omega", "o", "omega", "softO", "softOmega"]))
def test_what_sizes_prove_holds_along_every_curve(read, left, right, order):
    """The rules for several parameters, against the limits in one, which share no code."""
    table = ONE | {
        "varies": ["m"],
        "given": ["m >= 1", "n >= 1"],
        "claim": f"{left} == {order}({right})",
    }
    regime = regime_of(read("rate", **table))
    [part] = regime.parts
    try:
        method = method_for(regime, part, {"n": None, "m": "1"}, Lemmas(Support()))
    except Rejected:
        return
    require(regime, part, method, Lemmas(Support()))
    for n, m in CURVES:
        curve = {"n": parse_tree(n), "m": parse_tree(m)}
        try:
            holds = holds_along(regime, part, curve, "s", [], Recorder())
        except Rejected:
            continue
        assert holds, (n, m)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"claim": "n == O(n)"}, "'large'"),
        (ONE | {"claim": "n <= O(n)"}, "right of =="),
        (ONE | {"claim": "n == 1 + O(n)"}, "right of =="),
        (ONE | {"claim": "a == O(n)", "scaling": {"a": "b", "b": "a"}}, "in terms of itself"),
        (ONE | {"claim": "n == softO(n)", "hides": ["k"]}, "'hides'"),
        (ONE | {"claim": "n == O(m)", "scaling": {"n": "c*m"}}, "name what varies"),
        (ONE | {"claim": "d == o(n)", "scaling": {"d": "m"}, "varies": ["d"]}, "name what varies"),
        ({"claim": "n == O(1)", "large": ["n", "N"]}, "N is said to vary"),
    ],
)
def test_mistakes_are_named(read, table, message):
    with pytest.raises(InputError, match=message):
        read("rate", **table)
