"""The one rule that says how a claim stands."""

from dataclasses import replace

import pytest

from verify._claims.model import Severity
from verify._report.standing import standings

CORNER = {"severity": Severity.CORNER, "holds_for": "n >= 2"}
GRANTED = {"granted": ("Lemma 1",)}


@pytest.mark.parametrize(
    ("verdict", "keys", "words"),
    [
        ("proved", {}, "proved"),
        ("proved", GRANTED, "last step proved"),
        ("proved", {"uses": ("lemma",)}, "last step proved"),
        ("supported", GRANTED, "supported (numerical only)"),
        ("refuted", {}, "refuted"),
        ("refuted", {"severity": Severity.GAP}, "does not follow"),
        ("refuted", CORNER, "refuted"),
        ("undecided", {}, "undecided"),
        ("undecided", {"unchecked": "an induction"}, "unchecked"),
        ("undecided", {"mistake": "no formula"}, "mistake in the file"),
    ],
)
def test_a_theorem(decided, verdict, keys, words):
    outcomes = decided(("lemma", "proved", {}), ("theorem", verdict, keys))
    assert standings(outcomes)["theorem"].words == words


@pytest.mark.parametrize(
    ("verdict", "keys", "words"),
    [
        ("proved", {}, "holds for n >= 2: proved"),
        ("proved", GRANTED, "holds for n >= 2: last step proved"),
        ("supported", {}, "holds for n >= 2: supported (numerical only)"),
        ("undecided", {}, "refuted"),
        ("refuted", {}, "refuted"),
    ],
)
def test_a_corner_stands_only_as_well_as_its_repair(decided, verdict, keys, words):
    repair = ("theorem/repaired", verdict, {"repairs": "theorem", **keys})
    assert standings(decided(("theorem", "refuted", CORNER), repair))["theorem"].words == words


def test_a_repair_does_not_make_a_broken_theorem_stand(decided):
    outcomes = decided(
        ("theorem", "refuted", CORNER | {"severity": Severity.BREAKS}),
        ("mended", "proved", {"repairs": "theorem"}),
    )
    assert standings(outcomes)["theorem"].words == "refuted"


def test_a_whole_assumes_what_its_parts_do(decided):
    outcomes = decided(
        ("a", "proved", GRANTED), ("b", "proved", {}), ("both", "proved", {"parts": ("a", "b")})
    )
    whole = standings(outcomes)["both"]
    assert (whole.words, whole.granted) == ("last step proved", ("Lemma 1",))


@pytest.mark.parametrize(
    ("verdict", "keys", "words"),
    [
        ("proved", {}, "holds for n >= 2: proved"),
        ("undecided", {"unchecked": "an induction"}, "refuted"),
        ("refuted", {}, "refuted"),
    ],
)
def test_a_corner_in_one_part_hides_nothing_in_another(decided, verdict, keys, words):
    outcomes = decided(
        ("a", "refuted", CORNER),
        ("mended", "proved", {"repairs": "a"}),
        ("b", verdict, keys),
        ("theorem", "refuted", {"parts": ("a", "b")}),
    )
    assert standings(outcomes)["theorem"].words == words


def test_an_internal_error_is_no_verdict(decided):
    [outcome] = decided(("lemma", "undecided", {})).values()
    assert standings({"lemma": replace(outcome, failure="IndexError")})["lemma"].words == (
        "internal error"
    )
