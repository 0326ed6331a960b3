"""`verify.prove`: what it says for each outcome, and that its limit is hard."""

import subprocess
import sys
import time

import pytest

from verify import _prove, prove


def test_a_refutation_shows_both_sides_to_enough_digits():
    finding = prove("exp(x) <= 1 + x + 0.71828182845904523535*x**2", given="x <= 1")
    assert (finding.verdict, finding.witness) == ("refuted", {"x": "1"})
    facts = finding.evidence.facts
    assert facts["left"].startswith("2.71828182845904523536")
    assert facts["right"] == "2.71828182845904523535"
    assert facts["left - right"] == "1.029e-20"


def test_a_strict_claim_that_touches_says_so():
    assert "both sides equal 1." in prove("exp(x) > 1 + x").summary


def test_the_broken_link_of_a_chain_is_named():
    finding = prove("x/(1 + x) <= log(1 + x) <= x/2 <= x", given=["x >= 0"])
    assert finding.verdict == "refuted"
    assert finding.summary.startswith("Link 2, `log(1 + x) <= x/2`, fails")


def test_a_chain_is_proved_link_by_link():
    finding = prove("x/(1 + x) <= log(1 + x) <= x", given=["x > -1"])
    assert finding.verdict == "proved"
    assert finding.evidence.outline and finding.certificate and finding.witness is None


def test_the_open_link_of_a_chain_is_named(monkeypatch):
    find_proof = _prove.find_proof
    monkeypatch.setattr(
        _prove, "find_proof", lambda s, end: None if "exp" in s["claim"] else find_proof(s, end)
    )
    monkeypatch.setattr(_prove, "_MOST_ROUNDS", 1)
    finding = prove("x < 1 + x <= exp(x)")
    assert finding.verdict == "undecided"
    assert "Every link is proved except `1 + x <= exp(x)`. Try" in finding.summary


@pytest.mark.parametrize(
    ("claim", "given", "point", "needs"),
    [
        ("x/x == 1", [], {"x": "0"}, "x != 0"),
        ("exp(log(x)) >= x", ["x >= 0"], {"x": "0"}, "x > 0"),
        ("1/(x**2 - 2)**2 > 0", ["x > 0"], {"x": "sqrt(2)"}, "(x**2 - 2)**2 != 0"),
        ("1/(x - 0.37) > 100", [], {"x": "37/100"}, "x - 0.37 != 0"),
        ("1/0 > 1", [], None, "0 != 0"),
    ],
)
def test_an_undefined_side_leaves_the_claim_undecided(claim, given, point, needs):
    finding = prove(claim, given=given)
    assert (finding.verdict, finding.witness) == ("undecided", point)
    assert "undefined" in finding.summary and f"`{needs}`" in finding.summary


def test_a_branch_that_is_not_taken_may_be_undefined():
    assert prove("Piecewise((log(x), x > 1), (0, True)) >= 0").verdict == "proved"


@pytest.mark.parametrize("given", [["x > 1", "x < 0"], ["exp(x) < 0"], ["1 > 2"]])
def test_nothing_is_proved_from_contradictory_hypotheses(given):
    finding = prove("x == 7", given=given)
    assert finding.verdict == "undecided"
    assert "nothing satisfies" in finding.summary.lower()


def test_hypotheses_are_read_together_in_any_order():
    given = ["log(x) >= 1", "x > 0"]
    assert [prove("x > 2", given=g).verdict for g in (given, given[::-1])] == ["proved"] * 2


def test_integer_variables_change_the_verdict():
    assert prove("n*(n - 1) >= 0").witness == {"n": "1/2"}
    assert prove("η*(η - 1) >= 0", integer=["η"]).verdict == "proved"


@pytest.mark.parametrize(
    "options",
    [{"integer": ["m"]}, {"integer": "pi"}, {"given": ["x"]}, {"timeout": 0}, {"timeout": 1e999}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError):
        prove("x < pi", **options)


def never_returns(*_):
    time.sleep(10**6)


def test_a_runaway_search_is_stopped(monkeypatch):
    monkeypatch.setattr(_prove, "decide", never_returns)
    finding = prove("x**2 >= 0", timeout=0.2)
    assert finding.verdict == "undecided" and "stopped after 0.2 s" in finding.summary


def test_a_runaway_prover_does_not_hold_up_the_refuter(monkeypatch):
    monkeypatch.setattr(_prove, "find_proof", never_returns)
    assert prove("Max(0, 1 - 1e9*Abs(x*log(x) - 7)) <= 1/2", given="x > 0").verdict == "refuted"


def test_a_prover_that_fills_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(_prove, "find_proof", lambda *_: bytearray(2**42))
    assert prove("x**2 >= 0").verdict == "undecided"


def test_a_proof_that_the_kernel_rejects_counts_for_nothing(monkeypatch):
    forged = {"point": {"x": "1"}, "steps": [{"rule": "known"}]}
    monkeypatch.setattr(_prove, "find_proof", lambda *_: forged)
    assert prove("x**2 >= 0").verdict == "undecided"


def test_a_formula_at_the_limit_of_nesting_is_decided():
    total = " + ".join(f"{k}*x" for k in range(190))
    assert prove(f"{total} < 1e4", given="x > 0").verdict == "refuted"


def test_a_result_is_true_only_when_proved():
    claims = ["x**2 >= 0", "x**2 > 0", "sqrt(x) >= 0"]
    assert [bool(prove(claim)) for claim in claims] == [True, False, False]


def test_a_proof_is_found_and_checked_without_sympy():
    script = (
        "import sys; sys.modules['sympy'] = None; from verify import prove; "
        "assert prove('log(1 + x) <= x', given='x > -1')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
