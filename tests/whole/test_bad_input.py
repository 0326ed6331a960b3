"""What a user is told about a claim that makes no sense, or is too large."""

import re

import pytest

from theory import InputError
from verify._prove import read_statement

DECLARE = ["u, v: vector", "n: integer", "a: integer -> real", "X: random"]
LONG_PRODUCT = "*".join(f"(a({k}) + x{k})" for k in range(30))
NINE_SUMS = "sum(1 " + " ".join(f"for i{k} in 1..n" for k in range(9)) + ")"


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("u + 1 == v", "u + 1 cannot take a vector and a number"),
        ("u > 0", "u > 0 cannot take a vector and a number: it takes a number and a number"),
        ("norm(p) >= 0", 'it takes a vector; a name is real unless declared, as in "p: vector"'),
        ("diff(x + u, x) == 1", "x + u cannot take a number and a vector"),
        ("P(X) > 0", "P(X) cannot take a number: it takes a condition"),
        ("a(u) > 0", "in a(u), u is a vector, where a number is needed"),
        ("a(x) > 0", 'x is a real number, where an integer is needed; declare "x: integer"'),
        ("sum(a(i) for i in 1..n/2) > 0", "n/2 is a real number, where an integer is needed"),
        ("sum(a(i) for i in 1..oo) > 0", "an end cannot be oo"),
        ("sum(b(i, u) for i in 1..n) > 0", 'declare = ["b: integer, vector -> real"]'),
        ("norm(u - eta*grad(u)) > 0", 'declare = ["grad: vector -> vector"]'),
        ("w(n + 1) == u", '--declare "w: integer -> vector"'),
        ("dot(eta(n)*u, v) > 0", 'declare = ["eta: integer -> real"]'),
        ("limit(t for t in integer) == inf", 'write oo for infinity, or declare "inf: real"'),
        ("Mean(X) < oo", "oo can only be a limit"),
        ("sum(1 for n, m in 1..n) > 0", "give the index n a name that its range does not use"),
        ("diff(Piecewise((x, all(x > i for i in 1..n))), x) > 0", "no rule for the derivative"),
        ("E[X] > 0", "write Mean(X)"),
        (f"{NINE_SUMS} >= 0", "may nest at most 8 deep"),
        (f"{LONG_PRODUCT} >= 0", "at most 20,000 summands"),
    ],
)
def test_the_message_names_the_cause(claim, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_statement(claim, (), (), DECLARE)


def test_a_long_product_in_few_terms_is_not_too_large():
    product = "*".join(f"(a(1) + {k})" for k in range(30))
    assert read_statement(f"{product} >= 0", (), (), DECLARE)["declare"] == ["a: integer -> real"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('declare = ["x: natural"]', "'natural' is not one of real, integer"),
        ('declare = ["n: vector"]', "n is declared twice, as integer and as vector"),
        ('declare = ["Abs: real -> real"]', "Abs keeps its built-in meaning"),
        ('by = ["this"]', "cycle in 'by': this -> this"),
        ('by = ["lema"]', "did you mean 'lemma'"),
        ('by = ["words"]', "'words' has no formula"),
        ('at = { lemma = { y = "1" } }', "'lemma', which is not in 'by'"),
        ('by = ["lemma"]\nat = { lemma = { z = "1" } }', "'lemma' has no z; its names are y"),
        ('induction = "x"', "'induction' names one integer"),
        ('example = { m = "1" }', "the claim has no m"),
        ('given = [{ claim = "x > 0" }]', "cite"),
    ],
)
def test_a_mistake_stays_with_its_claim(check_text, keys, message):
    outcomes = check_text(
        'declare = ["n: integer"]\n'
        '[[claim]]\nid = "lemma"\nclaim = "y^2 >= 0"\n'
        '[[claim]]\nid = "words"\ncite = "a book"\n'
        f'[[claim]]\nid = "this"\nclaim = "sum(x^2 for i in 1..n) >= 0"\n{keys}\n'
    )
    assert message in outcomes["this"].claim.mistake
    assert outcomes["lemma"].verdict == "proved"


@pytest.mark.parametrize(
    ("definitions", "claim"),
    [
        ('{ "Phi(t)" = "t + 5", E = "1" }', "Phi(E) == 6"),
        ('{ "log(t, b)" = "t + b" }', "log(1, 2) == 3 and log2(8) == 3"),
    ],
)
def test_a_definition_hides_only_the_name_that_it_has(check_text, definitions, claim):
    [outcome] = check_text(
        f'[[claim]]\nid = "a"\ndefinitions = {definitions}\nclaim = "{claim}"'
    ).values()
    assert outcome.verdict == "proved"


@pytest.mark.parametrize("term", ["square(n)", "diff(x*n^2, x)"])
def test_an_index_keeps_its_sort_beside_a_definition_or_a_derivative(check_text, term):
    [outcome] = check_text(
        '[[claim]]\nid = "a"\ndefinitions = { "square(k)" = "k^2" }\n'
        f'claim = "all({term} >= n for n in integer)"'
    ).values()
    assert outcome.verdict == "proved"
