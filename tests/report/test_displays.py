"""The terminal, errata.md, the page and report.json say the same, in the same order."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from verify._claims.model import Severity
from verify._findings import Finding
from verify._findings.verdicts import Verdict
from verify._report.graph import box_lines
from verify._report.overview import Overview
from verify._report.records import report_record

RELEASED = Path(__file__).parents[1] / "stored/release-146b95b/report.json.gz"


@pytest.fixture
def paper(decided):
    def false(severity, **keys):
        return {"severity": severity, "expect": Verdict.REFUTED, **keys}

    formulas = (("claim", "slope > 0"), ("given", "depth > 0"))
    return decided(
        ("typo", "refuted", false(Severity.SLIP, document_note="From OCR text.")),
        ("lemma", "refuted", false(Severity.BREAKS, shown=formulas, doubt="A lost sign.")),
        ("mended", "proved", {"repairs": "lemma", "title": "Swap the sides"}),
        ("theorem-1", "proved", {"granted": ("the union bound",), "uses": ("lemma",)}),
        ("theorem-1/step", "refuted", false(None, same_as="lemma")),
        ("theorem-2", "refuted", false(Severity.CORNER, holds_for="two examples")),
        ("theorem-2/repaired", "proved", {"repairs": "theorem-2"}),
    )


def is_in_order(text, *pieces):
    for piece in pieces:
        _, found, text = text.partition(piece)
        assert found, piece
    return True


def test_what_stands_comes_before_the_errors_that_matter(paper, displays):
    for text in displays(paper):
        assert is_in_order(
            text,
            *("From OCR text.", "What stands", "theorem-1", "last step proved", "the union bound"),
            *("theorem-2", "holds for two examples", "Errors that matter", "breaks"),
            *("A lost sign.", "Hypotheses", "depth", "The finding on lemma.", "Swap the sides"),
        )


def test_slips_and_corners_are_folded(paper, displays):
    terminal, errata, page = displays(paper)
    assert "The finding on typo." not in terminal
    assert "1 break, 1 slip, 1 corner" in terminal
    assert is_in_order(errata, "The finding on lemma.", "<details>", "The finding on typo.")
    assert is_in_order(page, '<details class="fold">', "The finding on typo.", 'id="claims"')


def test_on_a_screen_many_errors_take_a_line_each(decided, displays, monkeypatch):
    outcomes = decided(*((f"c{k}", "refuted", {"expect": Verdict.REFUTED}) for k in range(20)))
    assert displays(outcomes)[0].count("Witness") == 20
    monkeypatch.setenv("FORCE_COLOR", "1")
    terminal = displays(outcomes)[0]
    assert "Witness" not in terminal and "errata.md has every error in full" in terminal


def test_a_condition_with_no_repair_is_only_said_to_hold(decided, displays):
    keys = {"severity": Severity.CORNER, "holds_for": "two examples"}
    _, errata, _ = displays(decided(("theorem", "refuted", keys)))
    assert "`theorem`: **refuted**" in errata and "- Said to hold for: two examples" in errata


def test_repeats_are_one_entry(paper, displays):
    _, errata, _ = displays(paper)
    assert "- Also at: `theorem-1/step`" in errata
    assert errata.count("- Witness:") == 3


def test_a_witness_is_printed_once(decided, displays):
    [outcome] = decided(("lemma", "refuted", {})).values()
    finding = Finding(Verdict.REFUTED, "It fails at `x = 7919`.", {"x": "7919", "y": "6133"})
    terminal, errata, page = displays({"lemma": replace(outcome, finding=finding)})
    for value in finding.witness.values():
        assert terminal.count(value) == errata.count(value) == page.count(f">{value}<") == 1


def test_unchecked_claims_are_not_all_as_expected(decided, displays):
    outcomes = decided(("a", "proved", {}), ("b", "undecided", {"unchecked": "an induction"}))
    for text in displays(outcomes):
        assert "all as expected" not in text.lower()
        assert "1 unchecked" in text and "1 of 2 claims not checked" in text


def test_the_graph_shows_refuted_steps(paper):
    assert box_lines(Overview(paper), "theorem-1")["faults"] == "1 break"


def test_the_files_bear_the_marks_that_let_them_be_replaced(paper, displays):
    _, errata, page = displays(paper)
    assert "Written by `tailproof check`" in errata[:200]
    assert "Written by tailproof" in page[-5000:]
    assert list(report_record(paper))[:2] == ["format", "tailproof"]


def test_the_record_keeps_every_released_key(paper):
    released, record = json.loads(gzip.decompress(RELEASED.read_bytes())), report_record(paper)
    assert released.keys() <= record.keys()
    assert released["counts"].keys() == record["counts"].keys()
    assert released["claims"][0].keys() <= record["claims"][0].keys()


def test_the_record_gives_the_standing_beside_the_verdict(paper):
    paper["mended"] = replace(paper["mended"], reused=True, rests_on_more=True)
    paper["typo"] = replace(paper["typo"], failure="IndexError")
    claims = {claim["id"]: claim for claim in report_record(paper)["claims"]}
    expected = {
        "theorem-1": {"standing": "last step proved", "granted": ["the union bound"]},
        "theorem-2": {"verdict": "refuted", "severity": "corner", "holds_for": "two examples"},
        "theorem-1/step": {"severity": "breaks", "same_as": "lemma"},
        "lemma": {"doubt": "A lost sign.", "internal_error": None, "reused": False},
        "mended": {"reused": True, "rests_on_more": True, "severity": None},
        "typo": {"internal_error": "IndexError"},
    }
    for key, values in expected.items():
        assert {name: claims[key][name] for name in values} == values


def test_a_chain_makes_a_page_about_as_long_as_independent_claims_do(decided, displays):
    size = 1000
    apart = decided(*((f"c{k}", "cited", {}) for k in range(size)))
    chain = decided(*((f"c{k}", "cited", {"uses": (f"c{k - 1}",) * (k > 0)}) for k in range(size)))
    keys = tuple(chain)
    chain = {key: replace(chain[key], rests_on=keys[:k][::-1]) for k, key in enumerate(keys)}
    for long, short in zip(displays(chain), displays(apart), strict=True):
        assert len(long) < 1.5 * len(short)
