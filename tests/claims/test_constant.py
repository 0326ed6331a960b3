import pytest

from theory._formula import unparse
from verify._algebra import Rejected
from verify._theories import check, decoded
from verify._theories.constant import Choice, Statement, obligations


@pytest.fixture
def decide(check_text):
    return lambda body: check_text(f'[[claim]]\nid = "a"\nkind = "constant"\nexists = "c"\n{body}')[
        "a"
    ]


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ('claim = "x^2 + 1 >= c*x"', "proved"),
        ('claim = "x <= c"', "refuted"),
        ('claim = "x >= c"\ngiven = "x > 0"', "refuted"),
        ('claim = "n <= c"\ninteger = "n"\nbeyond = { n = "c + 1" }', "refuted"),
        ('claim = "x <= c"\ngiven = "x >= 0"\ndepends_on = "x"\nvalue = { c = "x + 1" }', "proved"),
        # A bad suggestion decides nothing.
        ('claim = "x^2 + 1 >= c*x"\nvalue = { c = 3 }', "undecided"),
        ('claim = "x^2 + 1 >= c*x"\nfamily = { x = 1 }', "undecided"),
        ('claim = "c*x^2 <= 0"\nvalue = { c = -1 }', "undecided"),
        ('claim = "x <= c"\ngiven = "x <= 5"\nfamily = { x = "c + 1" }', "undecided"),
        ('claim = "x <= c"\ngiven = "x <= 5"\nbeyond = { x = "c + 6" }', "undecided"),
        ('claim = "c*x^2 <= 0"\nwhere = "c >= 0"\nfamily = { x = "1/c" }', "undecided"),
    ],
)
def test_verdicts(decide, body, verdict):
    outcome = decide(body)
    assert (outcome.verdict, outcome.claim.mistake) == (verdict, "")
    assert ("suggestion does not settle" in outcome.finding.summary) == (verdict == "undecided")


@pytest.mark.parametrize(
    ("changes", "choice"),
    [
        ({}, {"value": {"c": "x"}}),
        ({}, {"value": {"c": "1", "x": "0"}}),
        ({}, {"family": {}, "beyond": {}}),
        ({}, {"family": {"x": "2", "c": "1"}, "beyond": {}}),
        ({}, {"family": {}, "beyond": {"x": "x + 1"}}),
        ({"depends_on": ["x"]}, {"family": {"x": "c + 1"}, "beyond": {}}),
        ({"depends_on": ["x"]}, {"family": {}, "beyond": {"x": "c + 1"}}),
        ({"integer": ["x"]}, {"family": {"x": "c + 1"}, "beyond": {}}),
        ({"integer": ["c"]}, {"value": {"c": "1/2"}}),
        ({"where": ["c > x"]}, {"value": {"c": "1"}}),
    ],
)
def test_quantifiers_cannot_be_swapped(changes, choice):
    statement = {"claim": "x <= c", "given": [], "integer": [], "exists": ["c"]}
    statement |= {"where": ["c > 0"], "depends_on": [], **changes}
    typed = decoded(statement, Statement), decoded(choice, Choice)
    with pytest.raises(Rejected):
        obligations(*typed)


@pytest.mark.parametrize("key", ["integer", "depends_on"])
def test_a_constant_is_not_also_a_variable(decide, key):
    outcome = decide(f'claim = "x <= c"\n{key} = "c"')
    assert outcome.verdict == "undecided" and f"cannot be in '{key}'" in outcome.claim.mistake


def test_a_certificate_is_for_its_own_claim_and_whole(decide):
    certificate = decide('claim = "x^2 + 1 >= c*x"').finding.certificate
    with pytest.raises(Rejected):
        check("constant", certificate.statement | {"claim": "x^2 >= c*x"}, certificate.proof)
    with pytest.raises(Rejected, match="no proof of"):
        check("constant", certificate.statement, certificate.proof | {"proofs": {}})


def test_the_theorem_has_the_quantifiers_in_order(decide):
    body = 'claim = "n*x <= c"\ngiven = "x > 0"\ninteger = "n"\ndepends_on = "x"\n'
    stored = decide(body + 'family = { x = "1" }\nbeyond = { n = "c + 1" }').finding.certificate
    theorem = check(stored.kind, stored.statement, stored.proof)
    assert (theorem.refutes, theorem.hypotheses) == (True, ())
    assert unparse(theorem.conclusion) == (
        "for some real(c, c > 0 and for every integer(n, Implies(x > 0, n*x <= c)))"
    )
    assert theorem.axioms == {"a counterexample for each constant", "Archimedes"}
