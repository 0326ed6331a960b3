"""A seeded sample of generated whole claims, and the evaluator that judges them."""

import random
from collections import Counter
from functools import cache

import pytest

from tests.fuzz.whole import campaign, claims, oracle
from tests.fuzz.whole.instances import Shown
from tests.fuzz.whole.schemas import SCHEMAS, TRAPS
from verify._logic.theorems import Certificate, check
from verify._search.whole import find_proof

GROUPS = 8


@cache
def sample_of(topic):
    return campaign.run(topic, "sample", GROUPS)


@pytest.mark.parametrize("topic", claims.TOPICS)
def test_no_verdict_is_wrong(topic):
    assert not sample_of(topic).failures, "\n".join(sample_of(topic).failures)


def test_many_claims_are_decided_each_way():
    counts = sum((sample_of(topic).counts for topic in claims.TOPICS), Counter())
    assert min(counts["proved"], counts["refuted"]) > counts["claims"] / 5
    assert counts["caught"] > 0.9 * counts["planted"]


@pytest.mark.parametrize("topic", SCHEMAS)
def test_the_evaluator_finds_every_schema_true_under_other_indices(topic):
    chance = random.Random(0)
    for schema in claims.schemas_of(topic):
        claim = claims.renamed(claims.filled(schema, chance, is_general=True), chance)
        objection, instances = oracle.against_proof(claim, chance)
        assert instances and not objection, f"{claim}: {objection}"


@pytest.mark.parametrize("trap", TRAPS.strip().splitlines())
def test_the_evaluator_would_catch_a_misused_lemma(trap):
    chance = random.Random(0)
    lemma, claim = (claims.filled(text, chance, is_general=True) for text in trap.split(" | "))
    assert not oracle.against_proof(lemma, chance)[0] and oracle.against_proof(claim, chance)[0]


@pytest.mark.parametrize(
    ("shown", "complaint"),
    [
        ({"n": "2", "a": "{1: 1, 2: 3}"}, None),
        ({"n": "2", "a(t)": "2"}, "True at the witness"),
        ({"n": "2", "a": "{1: -1, 2: 3}"}, "breaks"),
        ({"n": "0", "a(t)": "1"}, "undefined"),
    ],
)
def test_the_evaluator_would_catch_a_wrong_witness(shown, complaint):
    jensen = "mean(1/a(i) for i in 1..n) <= 1/mean(a(i) for i in 1..n)"
    claim = claims.Claim(("all(a(i) > 0 for i in 1..n)",), jensen)
    found = oracle.against_witness(claim, Shown(shown, 1))
    assert complaint in found if complaint else found is None


def test_no_proof_rests_on_a_positive_sum_without_terms():
    claim = claims.Claim(("n == 0",), "all(sum(a(i) for i in 1..n) == n*a(i) for i in 1..n)")
    statement = campaign.statement_of(claim)
    assert not check(statement, Certificate(find_proof(statement, 30).steps)).refutes


def test_the_search_survives_an_equation_that_leads_back_to_its_own_term():
    lemma = claims.Claim(("u != 0",), "norm(u/norm(u)) == 1")
    claim = claims.Claim(("v != 0",), "norm(-v/norm(-v)) != 1", lemma)
    assert find_proof(campaign.statement_of(claim), 1).steps is None
