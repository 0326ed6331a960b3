"""The library is checked, not trusted. The axioms are trusted, so they are tried on instances."""

import random
import re

import pytest

from tests.fuzz.whole import claims, oracle
from tests.fuzz.whole.schemas import TYPES
from verify._algebra import Rejected
from verify._logic.axioms import AXIOMS
from verify._logic.theorems import library, library_theorem
from verify._search.whole.library import lemmas, statement_of
from verify._theories import check


def test_the_certificates_are_for_the_lemmas_as_written():
    written = [(lemma["id"], statement_of(lemma)) for lemma in lemmas()]
    assert written == [(key, entry["statement"]) for key, entry in library().items()]


def test_every_lemma_replays_from_the_axioms():
    used = set().union(*(library_theorem(key)[1].axioms for key in library()))
    assert {"last term", "norm", "mean of the nonnegative"} <= used


def test_no_certificate_proves_the_opposite_of_its_lemma():
    for entry in library().values():
        statement = entry["statement"]
        with pytest.raises(Rejected):
            check("logic", statement | {"claim": f"not ({statement['claim']})"}, entry["proof"])


def test_a_certificate_fails_without_a_hypothesis():
    statement, proof = (library()["not zero is positive"][key] for key in ("statement", "proof"))
    assert not check("logic", statement, proof).refutes
    with pytest.raises(Rejected):
        check("logic", statement | {"given": ["x != 0", "x >= -1"]}, proof)


def for_the_evaluator(axiom):
    """There each name has one type."""
    names = {}
    for line in axiom["declare"]:
        keys, type_ = line.split(": ")
        fitting = (key for key in TYPES if TYPES[key] == type_)
        names |= zip(keys.split(", "), fitting, strict=False)
    *given, claim = (
        re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)
        for text in (*axiom["given"], axiom["claim"])
    )
    return claims.Claim(tuple(given), claim)


@pytest.mark.parametrize("key", AXIOMS)
def test_an_axiom_holds_on_small_instances_and_needs_its_hypothesis(key):
    claim, chance = for_the_evaluator(AXIOMS[key]), random.Random(0)
    objection, instances = oracle.against_proof(claim, chance)
    assert instances >= 10 and not objection
    if claim.given:
        assert oracle.against_proof(claims.Claim((), claim.claim), chance)[0]
