import pytest

from theory._errors import InputError
from verify._kinds import invariant
from verify._theories import check

DESCENDS = "risk(theta(t + 1)) <= risk(theta(t))"


def test_a_true_invariant_is_supported_and_counts_its_instances(decided, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finding = decided(claim=DESCENDS, given=["eta <= 8"])
    facts = finding.evidence.facts
    assert finding.verdict == "supported"
    assert 0 < facts["met the hypotheses"] < facts["draws"]
    assert {"setting", "seed", "interval", "slack"} <= set(facts)
    assert finding == decided(claim=DESCENDS, given=["eta <= 8"])
    assert finding != decided(claim=DESCENDS, given=["eta <= 8"], seed=1)
    assert not list(tmp_path.iterdir())


def test_a_false_invariant_gets_a_small_witness_that_replays(decided):
    finding = decided(claim=DESCENDS, instances=200)
    assert finding.verdict == "refuted"
    assert float(finding.witness["eta"]) > 8
    assert int(finding.witness["P"]) + int(finding.witness["N"]) <= 4
    assert int(finding.witness["T"]) == int(finding.witness["t"]) + 1
    stored = finding.certificate
    assert check(stored.kind, stored.statement, stored.proof).refutes


def test_the_broken_link_of_a_chain_is_named(decided):
    finding = decided(claim="0 < risk(theta(t)) <= 0.69")
    assert finding.summary.startswith("`risk(theta(t)) <= 0.69` fails at `t = 0`")


def test_a_failure_only_late_and_at_the_end_of_a_range_is_found(decided):
    finding = decided(claim="t < 7 or eta < 50", instances=400)
    assert (finding.verdict, finding.witness["eta"], finding.witness["t"]) == ("refuted", "50", "7")


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"given": ["eta > 100"]}, "stopped at `eta > 100`"),
        ({"draw": {"eta": "uniform(2, 1)"}}, "No instance could be drawn"),
        ({"claim": "dot(theta(t), e(1))/norm(theta(t)) <= 1"}, "undefined"),
        ({"claim": "risk(theta(t + 2)) >= 0"}, "undefined"),
        ({"step": "norm(theta(t + 1))"}, "undefined"),
        ({"control": "risk(theta(t)) >= 0"}, "control"),
        # True, but equal in floats, and closer than any ball that the search tries.
        ({"claim": "exp(eta) < exp(eta) + exp(-2000*(1 + eta))"}, "did not confirm"),
    ],
)
def test_what_shows_nothing_is_undecided(decided, keys, reason):
    finding = decided(**{"claim": "risk(theta(t + 1)) >= 0", **keys})
    assert finding.verdict == "undecided"
    assert reason in finding.summary


def test_no_time_means_undecided(stated):
    assert invariant.decide(stated(claim=DESCENDS), 0).verdict == "undecided"


@pytest.mark.parametrize(
    "claim",
    [
        "1 + 10^(-30) > 1",  # a tie in floats
        "t == 0 or dot(theta(t) - theta(t - 1), gradient(theta(t - 1))) <= 0",
        "norm(theta(t) + eta*sum_over(s, between(0, t - 1), gradient(theta(s)))) <= 10^(-9)",
        "min_over(i, examples, margin(i, t)) <= max_margin*norm(theta(t)) + 10^(-9)",
    ],
)
def test_rounding_guards_and_empty_sums_refute_nothing(decided, claim):
    assert decided(claim=claim, instances=10).verdict == "supported"


@pytest.mark.parametrize(
    "keys",
    [
        {"claim": "norm(theta(t + 1)) <= c*eta*(t + 1)", "constants": {"c": "1/100"}},
        {"claim": DESCENDS, "given": ["eta <= small"], "constants": {"small": 50}},
        {"claim": DESCENDS, "step": "eta*small", "constants": {"small": 1}},
    ],
)
def test_one_bad_value_does_not_refute_that_a_constant_exists(decided, keys):
    finding = decided(**keys, instances=150)
    assert finding.verdict == "undecided"
    assert "does not refute" in finding.summary


def test_an_instance_that_beats_every_constant_refutes(decided):
    claim = "margin(i, t + 1) >= c*max_margin*norm(theta(t + 1))"
    finding = decided(claim=claim, given=["max_margin > 0.01"], constants={"c": 1}, instances=200)
    assert finding.verdict == "refuted"
    assert "whatever the positive value of `c`" in finding.summary


@pytest.mark.parametrize(("probability", "verdict"), [("1/2", "supported"), ("0.51", "refuted")])
def test_a_probability_is_over_the_picks_of_sgd(decided, probability, verdict):
    sizes = {"P": "integer(2, 2)", "N": "integer(0, 0)", "T": "integer(1, 4)"}
    finding = decided(claim="pick(0) == 1", method="sgd", probability=probability, draw=sizes)
    assert finding.verdict == verdict


def test_too_many_failures_over_long_runs_are_not_support(decided):
    sizes = {"P": "integer(2, 2)", "N": "integer(0, 0)", "T": "integer(40, 40)"}
    finding = decided(claim="pick(0) == 1", method="sgd", probability="0.7", draw=sizes)
    assert finding.verdict == "undecided"


def test_a_definition_does_not_capture_the_callers_index(decided):
    let = {"others(i)": "sum_over(j, examples, Piecewise((0, i == j), (1, True)))"}
    assert decided(claim="others(j) == n - 1", let=let, instances=5).verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("floor(eta) <= eta < floor(eta) + 1 and relu(-eta) == 0", "supported"),
        ("Implies(t > 0, 1/t > 0)", "supported"),
        ("sin(eta) > 0", "refuted"),
        ("gamma(n) + binomial(n, 1) < sigmoid(eta)", "refuted"),
    ],
)
def test_the_functions_of_the_table_serve(decided, claim, verdict):
    assert decided(claim=claim, loss="softplus(-z)").verdict == verdict


@pytest.mark.parametrize("called", ["sign", "gamma", "sigmoid", "relu", "cos", "diff", "Integral"])
def test_a_claims_own_function_hides_a_built_in_one(decided, called):
    """Not in the derivative of the loss, though, which has cos and sigmoid of its own."""
    keys = {"loss": "softplus(-z) + sin(z)", "let": {f"{called}(a)": "a + 7"}, "instances": 5}
    holds = [f"{called}(2) == 9", "Abs(dloss(0) - 1/2) < 1/10^6"]
    assert decided(**keys, claim=holds).verdict == "supported"
    assert decided(**keys, claim=f"{called}(2) + dloss(0) != 19/2").verdict == "refuted"


def test_a_drawn_name_hides_a_built_in_function(decided):
    draw = {"binomial(i)": "integer(3, 3)", "gamma": "uniform(1, 2)"}
    finding = decided(claim="binomial(i) + gamma + gamma(3) < 6", draw=draw, instances=5)
    assert finding.verdict == "refuted"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"claim": None}, "'claim' is missing"),
        ({"claim": []}, "at least one"),
        ({"claim": "theta(t) <= 1"}, "use dot"),
        ({"claim": "norm(theta) <= 1"}, r"write theta\(t\)"),
        ({"claim": "norm(x) <= 1"}, r"write x\(i\)"),
        ({"claim": "etta <= 1"}, "did you mean eta"),
        ({"claim": "norm(eta) <= 1"}, "cannot take a number"),
        ({"claim": "sum_over(1, examples, 1) <= 1"}, "the name of a variable to range over"),
        ({"claim": "sum_over(i, 5, 1) <= 1"}, "a range is needed"),
        ({"claim": "max_over(i, examples, x(i)) <= 1"}, "which is a vector"),
        ({"claim": "diff(P*n, P) == n"}, "diff"),
        ({"claim": "diff(g, P) == n", "definitions": {"g": "P*n"}}, "diff"),
        ({"claim": "Integral(s, (s, 0, eta)) > 0"}, "Integral"),
        ({"loss": "-log(sigmoid(z))", "let": {"sigmoid(a)": "a"}}, "which this claim defines"),
        ({"claim": "pick(t) <= n"}, "sgd"),
        ({"claim": "uniform(0, 1) <= 1"}, "uniform"),
        ({"claim": "dot(e(n), start) <= 1"}, "written out"),
        ({"claim": "a <= 1", "let": {"a": "b", "b": "a"}}, "in terms of itself"),
        ({"claim": "a <= 1", "let": {"a": "risk(theta(t))"}}, "take it as a parameter"),
        ({"let": {"n": "3"}}, "already has a meaning"),
        ({"let": {"f(a, a)": "3"}}, "cannot be defined"),
        ({"x": "1"}, "must be a vector"),
        ({"loss": "logistik"}, "formula in the margin z"),
        ({"draw": {"T": None}}, "T must be drawn or defined"),
        ({"draw": {"eta": "2*uniform(0, 1)"}}, "formulas go in let"),
        ({"draw": {"P": "integer(1, T)"}}, "before it is drawn"),
        ({"draw": {"u": "uniform(0, norm(theta(1)))"}}, "cannot depend on the run"),
        ({"constants": {"c": -1}}, "positive number"),
        ({"probability": "0.5"}, "sgd"),
        ({"instances": 0}, "from 1 to"),
        ({"stepp": "1"}, "unknown key"),
    ],
)
def test_mistakes_are_found_before_anything_runs(stated, keys, message):
    with pytest.raises(InputError, match=message):
        stated(**{"claim": DESCENDS, **keys})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"draw": {"P": "integer(10^9, 10^9)"}}, "P must be a whole number from 0 to 200"),
        ({"draw": {"T": "uniform(1.5, 1.7)"}}, "T must be a whole number"),
        ({"draw": {"eta": "log_uniform(0, 1)"}}, "positive lower end"),
        ({"draw": {"point(i)": "ball(10^9)"}}, "at most 100"),
        ({"claim": "sum_over(k, between(1, 10^12), k) > 0"}, "numbers at once"),
    ],
)
def test_sizes_past_the_limits_are_refused(decided, keys, message):
    with pytest.raises(InputError, match=message):
        decided(**{"claim": DESCENDS, **keys})


ADAM = "sum_over(k, examples, Abs(g(k))/sqrt(k)) <= 2*sqrt(sum_over(k, examples, g(k)^2))"


@pytest.mark.parametrize(("most", "verdict"), [(30, "supported"), (40, "refuted")])
def test_the_optimiser_finds_the_failure_of_adams_lemma_that_begins_at_31(decided, most, verdict):
    draw = {"P": f"integer(1, {most})", "N": "integer(0, 0)", "T": "integer(1, 1)"}
    draw |= {"g(i)": "uniform(-1, 1)", "point(i)": None, "eta": None}
    finding = decided(claim=ADAM, x="e(1)", step="1", draw=draw)
    assert finding.verdict == verdict
    assert finding.evidence.facts["then optimised towards a failure"] > 0


def test_the_optimiser_keeps_to_the_ranges_and_the_hypotheses(decided):
    draw = {"a": "uniform(0, 1)", "b": "uniform(0, a)", "c": "uniform(0, 1)"}
    claim = "(a - 0.623)^2 + (b - 0.411)^2 + (c - 0.777)^2 >= 1e-4"
    assert decided(claim=claim, draw=draw).verdict == "refuted"
    assert decided(claim=claim, draw=draw, given=["c <= 0.7"]).verdict == "supported"
    assert decided(claim=claim.replace("0.411", "0.7"), draw=draw).verdict == "supported"
