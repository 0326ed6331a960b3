import json
import os
import time
from xml.etree import ElementTree

import pytest

from verify._findings import undecided
from verify._kinds import inequality


def claim(key, text, extra=""):
    return f'[[claim]]\nid = "{key}"\nclaim = "{text}"\n{extra}\n'


TRUE, FALSE = claim("true", "exp(x) >= 1 + x"), claim("false", "exp(x) >= 1 + 2*x")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (TRUE, 0),
        (TRUE + FALSE, 1),
        (TRUE + FALSE + 'expect = "refuted"', 0),
        (TRUE + 'expect = "refuted"', 1),
        (TRUE + claim("undefined", "sqrt(x) >= 0"), 3),
        (TRUE + claim("bad", "2x > 0") + FALSE, 2),
    ],
)
def test_exit_status_and_reports(tailproof, tmp_path, text, status):
    (tmp_path / "c.toml").write_text(text)
    done = tailproof("check", "c.toml", "--out", "o", "--junit", "j.xml", "--json", cwd=tmp_path)
    assert done.returncode == status
    report = json.loads((tmp_path / "o/report.json").read_text())
    assert json.loads(done.stdout) == report
    assert report["claims"][0]["verdict"] == "proved"
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert int(suite.get("tests")) == len(report["claims"])
    assert (suite.get("failures") == "0") == (status == 0)
    assert suite.get("errors") == str(int(status == 2))


def test_the_starter_file_passes_and_is_never_overwritten(tailproof, tmp_path):
    assert tailproof("init", cwd=tmp_path).returncode == 0
    assert tailproof("check", "claims.toml", cwd=tmp_path).returncode == 0
    (tmp_path / "claims.toml").write_text("mine")
    assert tailproof("init", cwd=tmp_path).returncode == 2
    assert (tmp_path / "claims.toml").read_text() == "mine"


def test_a_missing_file_is_one_json_error(tailproof, tmp_path):
    done = tailproof("check", "absent.toml", "--json", cwd=tmp_path)
    assert done.returncode == 2
    assert "absent.toml" in json.loads(done.stdout)["error"]


def test_a_stuck_crashed_or_greedy_claim_costs_the_others_nothing(check_text, monkeypatch):
    faults = {
        "a > 0": lambda: time.sleep(600),
        "b > 0": lambda: os._exit(1),
        "c > 0": lambda: 1 / 0,
        "d > 0": lambda: bytearray(2**46),
        "f > 0": lambda: undecided("fine"),
    }
    monkeypatch.setattr(inequality, "decide", lambda statement, _: faults[statement["claim"]]())
    outcomes = check_text("".join(claim(t[0], t, "timeout = 0.1" * (t[0] == "a")) for t in faults))
    summaries = [outcome.finding.summary for outcome in outcomes.values()]
    for summary, word in zip(summaries, ["stopped", "died", "Zero", "memory", "fine"], strict=True):
        assert word in summary
    assert {outcome.verdict for outcome in outcomes.values()} == {"undecided"}


def test_the_broken_link_of_a_chain_is_named(check_text):
    [outcome] = check_text(claim("chain", "0 <= x^2 <= x <= 3", 'given = "0 <= x <= 2"')).values()
    assert outcome.verdict == "refuted"
    assert "x**2 <= x" in outcome.finding.summary.replace("^", "**")


def test_parts_take_the_weakest_verdict(check_text):
    def whole(key, *parts):
        return f'[[claim]]\nid = "{key}"\nparts = {json.dumps(parts)}\n'

    outcomes = check_text(
        TRUE
        + FALSE
        + '[[claim]]\nid = "book"\ncite = "a book"\n[[claim]]\nid = "open"\nunchecked = "prose"\n'
        + whole("nested", "a", "true")
        + whole("a", "true")
        + whole("b", "true", "book")
        + whole("c", "book", "open")
        + whole("d", "open", "false")
    )
    verdicts = [outcomes[key].verdict for key in ("nested", "a", "b", "c", "d")]
    assert verdicts == ["proved", "proved", "cited", "undecided", "refuted"]
    assert outcomes["d"].finding.witness == outcomes["false"].finding.witness


def test_a_citation_does_not_shield_a_false_claim(check_text):
    assert check_text(FALSE + 'cite = "a book"')["false"].verdict == "refuted"
