from collections import Counter

from theory._functions import AXIOMS
from verify._report.page import render_page
from verify._report.records import report_record
from verify._theories import KINDS
from verify._theories.axioms import declared_by

CLAIMS = """
[[claim]]
id = "markov"
kind = "probability"
outcomes = { a = "p", b = "1 - p" }
samples = { S = "n" }
given = ["n >= 1", "0 < p < 1"]
claim = "P(count(S, a)/n <= 2*p) >= 1/2"

[[claim]]
id = "plain"
claim = "x^2 >= 0"

[[claim]]
id = "borrowed"
cite = "a book"
"""


def test_both_reports_give_the_axioms_with_their_statements(check_text):
    outcomes = check_text(CLAIMS)
    record, page = report_record(outcomes), render_page(outcomes)
    markov, plain, borrowed = (claim["axioms"] for claim in record["claims"])
    assert ("Markov's inequality" in markov, plain, borrowed) == (True, [], None)
    assert list(record["axioms"]) == markov
    assert "P(X >= b) <= Mean(X)/b" in record["axioms"]["Markov's inequality"]
    assert page.count("<summary>Axioms: ") == 1
    assert "<dt>cells of a statistic</dt><dd>A comparison that is affine" in page
    assert "Chebyshev" not in page


def test_no_two_theories_give_one_name_to_an_axiom():
    names = Counter(name for kind in KINDS for name in declared_by(kind) if name not in AXIOMS)
    assert [name for name, count in names.items() if count > 1] == []
