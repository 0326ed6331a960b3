"""Chains of claims: what `by` gives, what a verdict assumes, and what `replay` accepts."""

import json
import shutil

import pytest

CHAIN = """
declare = ["n: integer", "a: integer -> real", "X: random"]
given = ["n >= 1"]

[[claim]]
id = "square"
claim = "2*x <= x^2 + 1"

[[claim]]
id = "idle"
claim = "exp(x) > 0"

[[claim]]
id = "borrowed"
cite = "A. Book"
given = ["0 <= X <= 1"]
claim = "Mean(exp(s*(X - Mean(X)))) <= exp(s^2/8)"
timeout = 0.5

[[claim]]
id = "step"
given = [{ claim = "0 <= X <= 1", cite = "A. Paper" }]
claim = "Mean(exp(4*(X - Mean(X)))) <= exp(2)"
by = ["idle", "borrowed"]

[[claim]]
id = "theorem"
given = ["0 <= X <= 1"]
claim = "n*Mean(exp(4*(X - Mean(X)))) <= n*exp(2)"
by = ["step"]
"""


def claims_in(folder):
    return {c["id"]: c for c in json.loads((folder / "report.json").read_text())["claims"]}


@pytest.fixture(scope="module")
def checked(tailproof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chain")
    (folder / "claims.toml").write_text(CHAIN)
    done = tailproof("check", "claims.toml", "--out", ".", "--junit", "junit.xml", cwd=folder)
    assert done.returncode == 0, done.stdout
    return folder, done.stdout


@pytest.fixture
def copy(checked, tmp_path):
    return shutil.copytree(checked[0], tmp_path / "copy")


def test_the_report_has_what_the_kernel_used(checked):
    claims = claims_in(checked[0])
    assert (claims["step"]["by"], claims["theorem"]["by"]) == (["borrowed"], ["step"])
    assert claims["step"]["assumes"] == claims["theorem"]["assumes"] == ["borrowed"]
    assert claims["square"]["assumes"] == []
    assert claims["step"]["cited_hypotheses"] == [{"claim": "0 <= X <= 1", "cite": "A. Paper"}]


def test_every_display_names_what_is_assumed(checked, tailproof):
    folder, printed = checked
    assert "theorem proved, assuming borrowed (cited)" in printed
    for name in ("report.html", "errata.md", "junit.xml"):
        assert "assuming borrowed (cited)" in (folder / name).read_text().replace("`", "")
    assert "theorem assumes borrowed, from A. Book" in tailproof("replay", folder).stdout


def test_a_second_run_searches_only_for_what_changed(copy, tailproof):
    (copy / "claims.toml").write_text(CHAIN.replace("<= n*exp(2)", "<= n*exp(3)"))
    assert tailproof("check", "claims.toml", "--out", ".", cwd=copy).returncode == 0
    reused = [key for key, claim in claims_in(copy).items() if claim["reused"]]
    assert reused == ["square", "idle", "step"]


def test_a_stored_proof_does_not_outlive_its_lemma(copy, tailproof):
    (copy / "claims.toml").write_text(CHAIN.replace("exp(s^2/8)", "exp(s^2/800)"))
    tailproof("check", "claims.toml", "--out", ".", "--timeout", 1, cwd=copy)
    verdicts = {key: claim["verdict"] for key, claim in claims_in(copy).items()}
    assert verdicts["borrowed"] == "refuted"
    assert "proved" not in (verdicts["step"], verdicts["theorem"])


def without_step(records):
    del records["step"]


def with_another_step(records):
    records["step"] = records["square"] | {"id": "step"}


def without_the_citation(records):
    del records["step"]["cited"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (without_step, "theorem: its lemma 'step' has no certificate"),
        (with_another_step, "theorem: the certificate of its lemma 'step' is for another"),
        (without_the_citation, "theorem: the certificate of its lemma 'step' fails"),
    ],
)
def test_replay_checks_the_whole_chain(copy, tailproof, damage, message):
    stored = json.loads((copy / "certificates.json").read_text())
    damage(records := {record["id"]: record for record in stored["certificates"]})
    stored["certificates"] = list(records.values())
    (copy / "certificates.json").write_text(json.dumps(stored))
    (copy / "report.json").unlink()
    done = tailproof("replay", copy)
    assert done.returncode == 1 and message in done.stdout


def test_replay_refuses_a_report_that_hides_an_assumption(copy, tailproof):
    report = json.loads((copy / "report.json").read_text())
    report["claims"][-1]["assumes"] = []
    (copy / "report.json").write_text(json.dumps(report))
    done = tailproof("replay", copy)
    assert done.returncode == 1 and "does not list what its proof assumes" in done.stdout


def test_replay_refuses_two_proofs_that_use_each_other(tailproof, tmp_path):
    false = {"claim": "x > 0", "given": [], "integer": []}

    def record(key, other):
        steps = [{"rule": "use", "name": "h", "source": "by", "lemma": other}, {"rule": "known"}]
        statement = false | {"by": {other: false}}
        return {"id": key, "verdict": "proved", "kind": "logic", "statement": statement} | {
            "proof": {"steps": steps}
        }

    stored = {"format": 2, "certificates": [record("a", "b"), record("b", "a")]}
    (tmp_path / "certificates.json").write_text(json.dumps(stored))
    done = tailproof("replay", tmp_path)
    assert done.returncode == 1 and "a: its lemmas lead round in a circle" in done.stdout


def test_what_follows_from_a_false_claim_is_not_proved(check_text):
    outcomes = check_text("""
        declare = ["X: random"]
        given = ["0 <= X <= 1"]
        [[claim]]
        id = "false"
        claim = "Mean(exp(X - Mean(X))) <= 1"
        [[claim]]
        id = "true"
        claim = "Mean(exp(X - Mean(X))) <= exp(1/8)"
        by = ["false"]
        timeout = 2
        [[claim]]
        id = "also-false"
        claim = "Mean(exp(X - Mean(X))) <= 1.01"
        by = ["false"]
    """)
    assert [o.verdict for o in outcomes.values()] == ["refuted", "undecided", "refuted"]
    assert outcomes["true"].finding.summary == "It follows from `false`, which is refuted."
    assert outcomes["true"].assumes == ("false",)
    assert outcomes["true"].finding.certificate is None


def test_contradictory_hypotheses_prove_nothing(check_text):
    [outcome] = check_text("""
        [[claim]]
        id = "a"
        declare = ["n: integer", "a: integer -> real"]
        given = ["n >= 1", "all(a(i) > 1 for i in 1..n)", "a(1) < 0"]
        claim = "a(n) == 7"
    """).values()
    assert outcome.verdict == "undecided" and "contradict" in outcome.finding.summary


def test_an_example_is_checked_and_stored(check_text):
    [outcome] = check_text("""
        [[claim]]
        id = "a"
        declare = ["n: integer", "a: integer -> real"]
        given = ["n >= 1", "all(a(i) > 1 for i in 1..n)"]
        claim = "a(n) > 0"
        example = { n = "7", "a(i)" = "i + 41" }
    """).values()
    assert outcome.finding.certificate.proof["example"]["values"]["n"] == "7"


def test_a_claim_about_numbers_uses_a_lemma_at_other_values(check_text):
    outcomes = check_text("""
        [[claim]]
        id = "powers"
        cite = "A. Book"
        given = ["x > 0", "y > 0"]
        claim = "x^(2*x) + y^(2*y) >= x^(2*y) + y^(2*x)"
        timeout = 0.3
        [[claim]]
        id = "hinted"
        given = ["p > 0"]
        claim = "(p + 1)^(2*p + 2) + p^(2*p) >= (p + 1)^(2*p) + p^(2*p + 2)"
        by = ["powers"]
        at = { powers = { x = "p + 1", y = "p" } }
    """)
    assert (outcomes["hinted"].verdict, outcomes["hinted"].assumes) == ("proved", ("powers",))
