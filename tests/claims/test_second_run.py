"""A second run offers the stored certificates to the kernel, and searches for the rest."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from verify._claims.checking import check_claims
from verify._claims.loading import load_claims
from verify._kinds import KINDS, load_kind

LEDGERS = Path(__file__).parents[1] / "stored/release-146b95b/ledgers"
OF_EVERY_KIND = [
    *("schliserman/theorem-1/young", "schliserman/lemma-13/half", "schliserman/definition-1"),
    *("schliserman/table-1/self-bounded", "schliserman/section-4/all-values"),
    *("wang/lemma-E.4/any-weight", "wang/scaling-example/signal", "wang/scaling-example/reason"),
    *("schliserman/lemma-1/expand", "schliserman/lemma-13/rare", "schliserman/lemma-14/complement"),
]
TWO = '[[claim]]\nid = "a"\nclaim = "exp(x) >= 1 + x"\n[[claim]]\nid = "b"\nclaim = "x^2 >= 0"\n'


def test_each_kind_says_the_same_without_a_search(monkeypatch):
    ledgers = load_claims([LEDGERS / "wang", LEDGERS / "schliserman"])
    claims = {key: replace(ledgers[key], uses=()) for key in OF_EVERY_KIND}
    first = check_claims(claims, workers=1)
    certified = {key: o.finding for key, o in first.items() if o.finding.certificate}
    assert {f.certificate.kind for f in certified.values()} == set(KINDS) - {"simulation"}
    for kind in KINDS:
        monkeypatch.setattr(load_kind(kind), "decide", None)
    stored = [asdict(finding.certificate) for finding in certified.values()]
    second = check_claims(claims, workers=1, stored=stored)
    for key, finding in certified.items():
        again = second[key].finding
        assert second[key].reused
        assert again.evidence.facts.items() <= finding.evidence.facts.items()
        assert replace(again, evidence=None) == replace(finding, evidence=None)
        assert again.evidence.outline == finding.evidence.outline


@pytest.fixture
def run(tailproof, tmp_path):
    def run(text, *options):
        (tmp_path / "c.toml").write_text(text)
        done = tailproof("check", "c.toml", "--out", "o", "--json", *options, cwd=tmp_path)
        return [(c["verdict"], c["reused"]) for c in json.loads(done.stdout)["claims"]]

    return run


def test_only_the_edited_claim_is_searched(run):
    assert run(TWO) == [("proved", False), ("proved", False)]
    edited = TWO.replace("x^2 >= 0", "x^2 > 0").replace('"a"', '"renamed"')
    assert run(edited) == [("proved", True), ("refuted", False)]
    assert run(edited, "--fresh") == [("proved", False), ("refuted", False)]


def test_a_stored_verdict_is_never_believed(run, tmp_path):
    run(TWO)
    for path in (tmp_path / "o").glob("*.json"):
        text = path.read_text().replace("x^2 >= 0", "x^2 > 0")
        path.write_text(text.replace('"verdict": "proved"', '"verdict": "refuted"', 1))
    assert run(TWO.replace("x^2 >= 0", "x^2 > 0")) == [("proved", True), ("refuted", False)]
    certificates = tmp_path / "o/certificates.json"
    certificates.write_text(certificates.read_text()[:100])
    assert run(TWO) == [("proved", False), ("proved", False)]
