"""Counterexamples and examples for claims of whole proofs, and the kernel's check of them."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from theory import InputError
from verify._algebra import Rejected
from verify._claims.loading import load_claims
from verify._logic.statements import meaning_of
from verify._logic.theorems import Certificate, check, meeting
from verify._logic.witnesses import Witness, require_true
from verify._search.instances import (
    described,
    failing_sides,
    find_counterexample,
    find_example,
    find_undefined,
)

DATA = Path(__file__).parents[2] / "benchmarks" / "data"
ROWS = {
    row["id"]: row
    for path in (DATA / "steps.jsonl", DATA / "textbook-false-steps.jsonl")
    for row in map(json.loads, path.read_text().splitlines())
}
PATIENCE = 30  # seconds; each search here succeeds in a fraction of one
SEQUENCE = ["n: integer", "a: integer -> real"]
PERCEPTRON = {
    "declare": ["T: integer", "u: vector", "w, z: integer -> vector"],
    "given": [
        *("T >= 1", "gamma > 0", "norm(u) == 1", "w(0) == 0"),
        "all(w(t + 1) == w(t) + z(t) for t in 0..T - 1)",
        "all(dot(w(t), z(t)) <= 0 for t in 0..T - 1)",
        "all(dot(u, z(t)) >= gamma and norm(z(t)) <= R for t in 0..T - 1)",
    ],
    "claim": "T <= (R/gamma)^2",
}


def statement(claim, declare=(), given=()):
    return {"claim": claim, "declare": list(declare), "given": list(given)}


def refutation(row):
    witness = find_counterexample(meaning_of(row), PATIENCE)
    assert witness and check(row, Certificate(witness=witness)).refutes
    return witness


def shown(row):
    return described(meaning_of(row), refutation(row))


@pytest.mark.parametrize(
    "key",
    [
        *("sum/summation-by-parts", "recurrence/expansive-stability", "random/variances-add"),
        *("vector-sum/leave-one-out", "function/subgradient-step-descends", "sum/minimax-reversed"),
        *("function/one-step-rate", "function/decreasing-positive-loss-is-convex"),
        *("algorithm/frank-wolfe-without-curvature", "algorithm/self-bounding-loss"),
        *("random/pairwise-independent-triple", "limit/decreasing-tends-to-zero"),
        *("sum/adam-with-a-looser-constant", "series/exponential-remainder"),
    ],
)
def test_false_steps_are_refuted(key):
    refutation(ROWS[key])


@pytest.mark.parametrize(
    ("key", "size", "value"),
    [
        ("sum/adam-lemma-10.3", "T", "31"),
        ("integer/half-to-the-n", "n", "6"),
        ("series/harmonic-is-bounded", "n", "227"),
        ("sum/log-sum-exp-within-two", "n", "8"),
    ],
)
def test_the_witness_has_the_first_size_that_fails(key, size, value):
    assert shown(ROWS[key])[size] == value


def test_unit_vectors_get_rational_coordinates_in_the_least_dimension():
    witness = refutation(ROWS["vector/alignment-is-transitive"])
    assert witness.dimension == 2 and "sqrt" not in str(witness.values)


def test_a_function_that_no_hypothesis_covers_may_be_a_table():
    row = statement(
        "f(0)*f(1)*f(2)*f(3) == 0", ["f: real -> real"], ["f(0) == -f(1) == f(2) == -f(3)"]
    )
    assert shown(row)["f"] in ("{0: 1, 1: -1, 2: 1, 3: -1}", "{0: -1, 1: 1, 2: -1, 3: 1}")


def test_a_slope_is_tied_exactly_to_its_gradient():
    declare = ["u: vector", "g: integer -> vector", "f: integer, vector -> real"]
    given = ["all(f(t, y) >= f(t, u) + dot(g(t), y - u) for t in 1..2 for y in vector)"]
    assert refutation(statement("g(1) == g(2)", declare, given)).proofs


@pytest.mark.parametrize(
    "key",
    [
        *("sum/holder-one-infinity", "vector/young", "vector/square-of-a-mixture", "random/markov"),
        *("function/descent-step", "function/small-risk-separates", "integer/bernoulli"),
    ],
)
def test_true_steps_are_not(key):
    assert find_counterexample(meaning_of(ROWS[key]), 0.2) is None


def test_a_claim_without_names_is_evaluated():
    assert refutation(statement("Sum(1/k, (k, 1, 4)) < 25/12")) == Witness({})
    assert find_counterexample(meaning_of(statement("Sum(1/k, (k, 1, 4)) <= 25/12")), 1) is None


@pytest.mark.parametrize(
    ("claim", "size"),
    [
        ("mean(a(i)^2 for i in 1..n) >= 0", "0"),
        ("max(a(i) for i in 2..n + 1) >= a(2)", "0"),
        ("Sum(1, (k, 2, n)) >= -1", "0"),
        ("sum(1/(i - 2)^2 for i in 1..n) >= 0", "2"),
    ],
)
def test_where_a_claim_is_undefined_is_found_and_refutes_nothing(claim, size):
    row = statement(claim, SEQUENCE, ["n >= 0"])
    hole = find_undefined(meaning_of(row), PATIENCE)
    assert hole.values["n"] == size
    with pytest.raises(Rejected):
        check(row, Certificate(witness=hole))


def test_a_guarded_term_is_defined():
    row = statement("sum(1/a(i)^2 for i in 1..n if a(i) != 0) >= 0", SEQUENCE)
    assert find_undefined(meaning_of(row), 0.2) is None


def test_the_sides_are_those_at_the_index_that_fails():
    row = statement("all(k^2 < 10 for k in 1..n)", ["n: integer"])
    sides = failing_sides(meaning_of(row), refutation(row))
    assert (sides.at, sides.left, sides.right) == ({"k": "4"}, "16", "10")


@pytest.mark.parametrize("path", sorted(DATA.glob("proofs/*.toml")), ids=lambda path: path.stem)
def test_the_hypotheses_of_each_theorem_have_an_example(path):
    meaning = meaning_of(load_claims([path])["theorem"].statement)
    require_true(meeting(meaning), meaning.scope, find_example(meaning, PATIENCE))


def example(row, hint):
    meaning = meaning_of(row)
    return described(meaning, find_example(meaning, PATIENCE, hint))


def test_a_hint_is_followed_and_completed():
    found = example(PERCEPTRON, {"T": "1", "w(t)": "t*u", "u": "[1, 0]"})
    assert (found["T"], found["u"], found["z(t)"]) == ("1", "[1, 0]", "[1, 0]")


def test_a_hint_reaches_what_the_search_would_not():
    row = statement("n > 0", ["n: integer"], ["n^2 - 1234567*n + 2469130 == 0", "n > 2"])
    assert example(row, {"n": "1234565"}) == {"n": "1234565"}


def test_a_hint_that_breaks_a_hypothesis_is_passed_over():
    meaning = meaning_of(PERCEPTRON)
    assert find_example(meaning, 3, {"T": "0"}).values["T"] != "0"


@pytest.mark.parametrize(
    "key",
    [
        *("sum/summation-by-parts", "random/mean-of-a-maximum", "sum/values-of-any-function"),
        *("random/normalised-sgd-points-downhill", "function/subgradient-step-descends"),
        *("sum/minimax-reversed", "vector-sum/leave-one-out"),
    ],
)
def test_a_witness_as_shown_serves_as_a_hint(key):
    values = shown(ROWS[key])
    assert example(ROWS[key], values) == values


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ({"q": "1"}, "the claim has no q"),
        ({"T": "1/2"}, "is not an integer"),
        ({"u": "1"}, "is not a vector"),
        ({"w": "u"}, "takes 1 argument"),
        ({"R": "gamma", "gamma": "R"}, "circular"),
        ({"w": "{1 [1]}"}, "write a table"),
        ({"probabilities": "[1/2, 1/3]"}, "add up to 1"),
    ],
)
def test_a_bad_hint_is_named(hint, message):
    with pytest.raises(InputError, match=message):
        find_example(meaning_of(PERCEPTRON), 1, hint)


X = ["X: random"]
MONOTONE = ["all(f(x) <= f(y) for x, y in real if x <= y)"]


@pytest.mark.parametrize(
    ("row", "witness"),
    [
        (statement("n^2 >= n", ["n: integer"]), Witness({"n": "1/2"})),
        (statement("k(1)^2 >= k(1)", ["k: integer -> integer"]), Witness({"k(t)": "t/2"})),
        (statement("x == x"), Witness({})),
        (statement("1/x != 0"), Witness({"x": "0"})),
        (statement("x > 0", given=["1/x >= 0"]), Witness({"x": "0"})),
        (statement("Var(X) >= 0", X), Witness({"X(o)": "o"}, probabilities=("2", "-1"))),
        (statement("Mean(X - X + 1) == 1", X), Witness({"X(o)": "o"}, probabilities=("1", "1"))),
        (statement("X > 0", X, ["P(X > 0) == 1"]), Witness({"X(o)": "o - 1"}, 1, ("0", "1"))),
        (statement("any(norm(v) == 1 for v in vector)"), Witness({}, dimension=0)),
        (statement("norm(u) > 0", ["u: vector"], ["u != 0"]), Witness({"u": "axis(2)"})),
        (statement("f(0) <= f(1)", ["f: real -> real"], MONOTONE), Witness({"f(x)": "-x"})),
        (statement("all(k^2 >= k for k in integer)"), Witness({}, choices=("1/2",))),
        (statement("all(any(y == x for y in real) for x in real)"), Witness({}, choices=("0",))),
        (statement("all(k > 0 for k in 1..n)", ["n: integer"]), Witness({"n": "0"})),
        (statement("sum(1 for k in 1..n) >= 0", ["n: integer"]), Witness({"n": "-3"})),
    ],
)
def test_a_forged_witness_is_rejected(row, witness):
    with pytest.raises((Rejected, InputError)):
        check(row, Certificate(witness=witness))


def test_the_proof_of_a_hypothesis_serves_no_other_function():
    row = statement("f(0) < f(1)", ["f: real -> real"], MONOTONE)
    honest = refutation(row)
    with pytest.raises(Rejected):
        check(row, Certificate(witness=replace(honest, values={"f(x)": "-x"})))


def test_a_choice_cannot_depend_on_a_later_index():
    row = statement("all(any(y != x for y in real) for x in real)")
    with pytest.raises(InputError, match="any_1"):
        check(row, Certificate(witness=Witness({}, choices=("any_1",), proofs=((),))))


def test_a_vast_instance_is_refused():
    row = statement("sum(1 for k in 1..n) < 0", ["n: integer"])
    with pytest.raises(Rejected, match="too large"):
        check(row, Certificate(witness=Witness({"n": "10^12"})))
