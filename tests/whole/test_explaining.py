"""What a user is told about a proof, and about a step that fails."""

import json

import pytest

from verify import prove
from verify._prove import read_statement
from verify._prove.folding import Folding
from verify._prove.whole import meaning_in

STEPS = """
declare = ["T: integer", "w: integer -> vector", "u: vector", "r: integer -> real"]
given = ["T >= 1", "all(r(t) <= d(t) - d(t + 1) for t in 1..T)"]

[definitions]
"d(t)" = "norm(w(t) - u)^2"

[[claim]]
id = "summed"
claim = "sum(r(t) for t in 1..T) <= d(1)"

[[claim]]
id = "scaled"
claim = "all(c*r(t) <= c*d(t) for t in 1..T)"
"""
BORROWED = """
declare = ["X: random"]
given = ["0 <= X <= 1"]

[[claim]]
id = "lemma"
cite = "A. Book"
claim = "Mean(exp(X - Mean(X))) <= exp(1/8)"
timeout = 0.5

[[claim]]
id = "step"
claim = "Mean(exp(X - Mean(X))) <= exp(1/7)"
timeout = 4
"""


@pytest.fixture
def report(tailproof, tmp_path):
    def check(text):
        (tmp_path / "claims.toml").write_text(text)
        done = tailproof("check", "claims.toml", "--json", cwd=tmp_path)
        return {claim["id"]: claim for claim in json.loads(done.stdout)["claims"]}

    return check


def test_an_outline_and_advice_are_in_the_files_own_terms(report):
    claims = report(STEPS)
    outline = claims["summed"]["evidence"]["outline"]
    assert any(line.startswith("Telescoping, ") for line in outline)
    assert "So `sum(r(t) for t in 1..T) <= d(1)`." in outline
    assert outline[-1].startswith("The hypotheses can be met: they hold at `T = 1`")
    assert claims["scaled"]["verdict"] == "refuted"
    assert claims["scaled"]["summary"].endswith("with the further hypothesis `c >= 0`.")


def test_an_open_step_is_told_which_claim_it_lacks(report):
    step = report(BORROWED)["step"]
    assert (step["verdict"], step["by"]) == ("undecided", [])
    assert "Left to prove: `Mean(exp(X - Mean(X))) <= exp(1/7)`." in step["summary"]
    assert step["summary"].endswith("It is proved once 'by' names `lemma`.")


def test_an_induction_is_told_base_first():
    found = prove(
        "a(n) <= 2^n",
        declare=["n: integer", "a: integer -> real"],
        given=["n >= 0", "a(0) == 1", "all(a(t + 1) <= 2*a(t) for t in 0..n - 1)"],
    )
    lines = [line.strip() for line in found.evidence.outline]
    cases = [line for line in lines if line.startswith("Case")]
    assert "Induct on `t` with `0 <= t <= n`." in lines
    assert cases == ["Case `t <= 0`:", "Case `t >= 1`:"]


def test_an_undefined_claim_is_told_what_it_needs():
    found = prove("sum(1/a(i) for i in 1..n) >= 0", declare=["n: integer", "a: integer -> real"])
    assert found.verdict == "undecided"
    assert "it needs `all(a(i) != 0 for i in 1..n)`" in found.summary


def test_a_mean_of_nothing_random_is_pointed_out():
    assert "Nothing in `Mean(X**2)` is declared random." in prove("Mean(X^2) == X^2").summary


@pytest.mark.parametrize(
    "text",
    [
        "limit(a(t) for t in integer) == x",
        "mean(a(i) for i in 1..n) <= sum(a(i) for i in 1..n for j in 1..i if a(j) > 0)",
        "P(X > 1) <= Var(X) + Mean(X)",
        "all(a(i) > x for i in 1..n if i != 2)",
    ],
)
def test_a_claim_reads_back_as_it_was_typed(text):
    statement = read_statement(text, (), (), ["n: integer", "a: integer -> real", "X: random"])
    assert Folding(statement).text(meaning_in(statement).claim) == text
