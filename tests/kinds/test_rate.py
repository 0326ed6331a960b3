import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from theory._errors import InputError
from theory._formula import parse_tree
from verify._algebra import Rejected
from verify._kernel.lemmas import Lemmas
from verify._theories.rate.rules import Regime, holds_along, holds_throughout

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


@pytest.mark.parametrize(
    "alter",
    [
        lambda p: p["side_conditions"].clear(),
        lambda p: p["scales"].pop(),
        lambda p: p["scales"][0].update(dict.fromkeys(p["scales"][0])),
        lambda p: p["scales"][0].update({"1/gamma": "0"}),
        lambda p: p["scales"][0].update({"1/gamma": "1/gamma"}),
        lambda p: p["family"].update(n="7"),
        lambda p: p.update(fails=0),
    ],
)
def test_an_altered_proof_is_rejected(decide, rejects, alter):
    assert rejects(decide("rate", **RIGHT_POWER), alter)


@pytest.mark.parametrize(
    "change",
    [{"gamma": "1/2"}, {"gamma": "s"}, {"alpha": "0"}, {"alpha": "s"}, {"T": "s**3 + 1/2"}],
    ids=str,
)
def test_an_altered_family_is_rejected(decide, rejects, change):
    finding = decide("rate", **WRONG_POWER)
    assert not rejects(finding)
    assert rejects(finding, lambda proof: proof["family"].update(change))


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
    regime = Regime(read("rate", **table))
    [part] = regime.parts
    try:
        proved = holds_throughout(regime, part, {"n": None, "m": "1"}, Lemmas({}))
    except Rejected:
        return
    for n, m in CURVES if proved else ():
        try:
            holds = holds_along(regime, part, {"n": parse_tree(n), "m": parse_tree(m)}, "s", [])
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
