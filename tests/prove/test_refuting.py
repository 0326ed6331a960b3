"""False claims get an exact, simple witness, however well the failure hides."""

import json
import time
from pathlib import Path

import pytest

from tests.fuzz.oracle import truth
from theory._formula import parse_condition
from verify import prove
from verify._search.points import PointSearch, find_point, find_witness
from verify._theories import check

DATA = Path(__file__).parents[2] / "benchmarks" / "data"
ROWS = [
    json.loads(line)
    for path in sorted(DATA.glob("*inequalities.jsonl"))
    for line in path.read_text().splitlines()
]


def statement(claim, given="", integer=""):
    hypotheses = [text for text in given.split(";") if text]
    return {"claim": claim, "given": hypotheses, "integer": integer.split()}


def witness_for(stated):
    proof = find_witness(stated, time.monotonic() + 60)
    assert check("inequality", stated, proof).refutes
    return proof["witness"]


@pytest.mark.parametrize("row", [r for r in ROWS if not r["truth"]], ids=lambda row: row["id"])
def test_each_false_benchmark_row_is_refuted(row):
    witness_for({"integer": [], **row})


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("exp(x) + x**2 >= 0.8271840261275243238", ""),
        ("a*b + 1e-20 <= a**p/p + (1 - 1/p)*b**(p/(p-1))", "a > 2; b > 3; p > 1"),
        ("(x - 1.23456789)**2 + (y - 0.987654321*x)**2 + (z - x*y)**2 >= 1e-18", ""),
        ("Max(0, 1 - 1e9*Abs(x*log(x) - 7)) <= 1/2", "x > 0"),
        ("Piecewise((1, 2.000000001 < x*x < 2.000000002), (0, True)) <= 0", ""),
        ("x**0.001*log(1/x) <= 367", "0 < x < 1"),
        ("x*y*z <= 1e9", "x + y + z <= 3000.001; x*y + y*z + z*x >= 2999999; x > 0; y > 0"),
        ("x <= 1.3", "x + y + z == 3; x*y + y*z + z*x == 2.9"),
        ("w >= 1/2", "w == 1/(1 + exp(-m)); m == a*x + b; a >= 100; x >= 0.01; b >= -1.001"),
        (
            "a/eta + b*eta + c/(m*B) + d*m + f*B >= 2.0000001*sqrt(a*b) + 3*(c*d*f)**(1/3)",
            "a >= 1e6; 0 < b <= 1e-3; a*b <= 1e5; 5 <= c <= 1e4; 300 <= d <= 1e5; 0 < f < 1e-4;"
            "eta > 0; m > 0; B > 0",
        ),
        (
            " + ".join(f"x{k}" for k in range(30)) + " <= 29.9",
            ";".join(f"0 <= x{k} <= 1" for k in range(30)),
        ),
        (
            "x14 <= 0.99*2**14*x0",
            ";".join(["x0 >= 1e7", *(f"1.5*x{k} <= x{k + 1} <= 2*x{k}" for k in range(14))]),
        ),
    ],
)
def test_hidden_failures_are_found(claim, given):
    stated = statement(claim, given)
    witness = witness_for(stated)
    assert truth(claim, witness) is False
    assert all(truth(text, witness) is not False for text in stated["given"])


@pytest.mark.parametrize(
    ("stated", "witness"),
    [
        (statement("log(x) <= x/3.7 + log(3.7) - 1 - 1e-20", "x > 0"), {"x": "37/10"}),
        (statement("log(1 + x) >= x - x**2", "x >= -0.69"), {"x": "-69/100"}),
        (statement("log(a + b) <= log(a) + log(b)", "a >= 1; b >= 1"), {"a": "1", "b": "1"}),
        (statement("x*(1 - x)**7 < 7**7/8**8", "0 < x < 1"), {"x": "1/8"}),
        (statement("x**(1/x) < exp(1/E)", "x > 0"), {"x": "E"}),
        (statement("exp(x) > 3*x + 3 - 3*log(3)"), {"x": "log(3)"}),
        (statement("x/(1 + x**2)**2 < 3*sqrt(3)/16"), {"x": "sqrt(3)/3"}),
        (statement("x > 1", "x**3 + x == 2"), {"x": "1"}),
        (statement("x*y*z < 1/27", "x + y + z == 1; x > 0; y > 0"), dict.fromkeys("xyz", "1/3")),
        (statement("(n - 1234567.4)**2 >= 0.17", "", "n"), {"n": "1234567"}),
        (statement("Abs(p/q - pi) >= 1e-6", "1 <= q <= 200", "p q"), {"p": "355", "q": "113"}),
        (statement("22/7 < pi"), {}),
    ],
)
def test_the_witness_is_the_simple_one(stated, witness):
    assert witness_for(stated) == witness


def test_a_tie_along_a_curve_gets_rational_values():
    given = "D > 3; G > 7; T > 100; eta > 0"
    witness = witness_for(statement("D**2/(2*eta) + eta*G**2*T/2 > D*G*sqrt(T)", given))
    assert all(value.replace("/", "").isdigit() for value in witness.values())


def test_a_failure_past_every_float_is_written_as_an_exponential():
    assert witness_for(statement("log(log(T)) <= 50", "T >= 3"))["T"].startswith("exp(")


@pytest.mark.parametrize(
    ("claim", "given", "integer"),
    [
        ("log(1 + exp(-z)) < exp(-z)", [], []),
        ("(1 - 1/n)**(n - 1) > 1/E", ["n > 1"], []),
        ("tanh(x/2) == 2/(1 + exp(-x)) - 1", [], []),
        ("n*(n - 1) >= 0", [], ["n"]),
    ],
)
def test_tight_true_claims_get_no_witness(claim, given, integer):
    hypotheses = [parse_condition(text) for text in given]
    search = PointSearch(hypotheses, against=parse_condition(claim), integer=integer)
    assert search.run(time.monotonic() + 60, rounds=4) is None


def test_a_point_is_found_under_a_tower_of_hypotheses():
    given = ["C >= 100", "0 < delta < 1/C", "n >= C*log(1/delta)", "n == P + N", "1 <= N <= P"]
    given += ["M >= C*n**2*log(n/delta)", "d >= C*n*M"]
    conditions = [parse_condition(text) for text in given]
    point = find_point(conditions, time.monotonic() + 60, integer=["P", "N"], names=["unused"])
    assert all(truth(text, point) for text in given)
    assert point["P"].isdigit() and point["N"].isdigit() and "unused" in point


def test_contradictory_conditions_have_no_point():
    assert find_point([parse_condition("x**2 + 1 <= x")], time.monotonic() + 60) is None


def test_a_search_that_outgrows_the_parser_is_not_bad_input():
    claim = "log(log(1 + exp(x))) <= log(1 + exp(x)) - 1 + 1e-15"
    assert prove(claim, given=["x > 0"], timeout=5).verdict != "refuted"
