import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from verify._prove.outline import outline
from verify._search.prover import find_proof
from verify._theories import check

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "data" / "inequalities.jsonl"
ROWS = [row for row in map(json.loads, BENCHMARK.read_text().splitlines()) if row["truth"]]

TOWER = "C >= 100; 0 < delta < 1/C; n >= 2; M >= C*n**2*log(n/delta); d >= C*n*M"
PEAK = "exp(-10**20*(z - 0.7311)**2)"
ROOTS = "(sqrt(b)*log(n)/sqrt(n) + sqrt(c/(8*T*n) + 4*b*c/n))"

# One claim for each method, with its hypotheses after semicolons; k is an integer.
METHODS = {
    "anchor at another variable": "p*log(p/q) + (1-p)*log((1-p)/(1-q)) >= 2*(p-q)**2; 0<p<1; 0<q<1",
    "anchor from the slope": "x*y <= exp(x) + y*log(y) - y; y > 0",
    "concavity": "exp(t*x) <= (1+x)/2*exp(t) + (1-x)/2*exp(-t); -1 <= x <= 1",
    "tight at an irrational value": "x**x >= exp(-1/E); x > 0",
    "power of a base that may be zero": "(a+b)**p >= a**p + b**p; a >= 0; b >= 0; p >= 1",
    "Gaussian tail": "1 - Phi(x) < 4/(3*x + sqrt(8 + x**2))*exp(-x**2/2)/sqrt(2*pi); x > -1",
    "cases on a root": "Abs(tanh(a) - tanh(b)) <= Abs(a - b)",
    "squaring": "sqrt((a+c)**2 + (b+d)**2) <= sqrt(a**2 + b**2) + sqrt(c**2 + d**2)",
    "identity with cases": "log(cosh(x)) == Abs(x) + log(1 + exp(-2*Abs(x))) - log(2)",
    "equation among the hypotheses": "a*b <= a**p/p + b**q/q; a > 0; b > 0; p > 1; 1/p + 1/q == 1",
    "hypotheses in any order": "n >= 8*log(2/d)/e**2; 2*exp(-n*e**2/8) <= d; 0 < d < 1; e > 0",
    "transcendental hypothesis": "x > 0.56; x*exp(x) >= 1",
    "or in a hypothesis": "x**2 >= 1; x <= -1 or x >= 1",
    "or in the claim": "x <= 0 or x > 1/2 or x**2 < x",
    "chain": "x/(1 + x) <= log(1 + x) <= x; x > -1",
    "unequal": "exp(a) != exp(b); a != b",
    "integers": "2**k >= k + 1; k >= 0",
    "strict facts for z3": "a*b + c*d > a*d + c*b; a > c; b > d; a**3 > c**3",
    "tower of sizes": f"M*n/d + n*sqrt(log(n/delta))/sqrt(d) <= 2/C; {TOWER}",
    "named parts": f"sqrt(3/T)*{ROOTS} <= 3/(2*T) + {ROOTS}**2/2; b > 0; c > 0; n > 1; T > 0",
    "narrow peak": f"exp(z)/(1 + exp(z))**2 + (4*10**20*(z - 0.7311)**2 - 2)*{PEAK} >= -1.7806415",
    "rational peak": "1/(1 + exp(z)) + 2*(z - 0.37)/(1 + 10**20*(z - 0.37)**2)**2 >= 0",
    "logs against a curved exponent": "p*exp(t*(1-p)) + (1-p)*exp(-t*p) <= exp(t**2/8); 0<=p<=1",
    "branch that is not taken": "Piecewise((log(x), x > 1), (0, True)) >= 0",
    "no variables": "pi**E < E**pi",
}


def statement(text):
    claim, *given = text.split("; ")
    return {"claim": claim, "given": given, "integer": ["k"] if "**k" in claim else []}


def prove(stated, seconds=120):
    return json.loads(json.dumps(find_proof(stated, time.monotonic() + seconds)))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_each_true_benchmark_row_is_proved(row):
    stated = {"claim": row["claim"], "given": row["given"], "integer": []}
    assert not check("inequality", stated, prove(stated)).refutes


@pytest.mark.parametrize("method", METHODS)
def test_each_method_gives_a_proof_and_an_outline(method):
    stated = statement(METHODS[method])
    proof = prove(stated)
    assert not check("inequality", stated, proof).refutes
    lines = outline(stated, proof)
    assert lines and all(line.count("`") % 2 == 0 and line[-1] in ".:" for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        "x/x == 1",
        "exp(log(x)) >= x",
        "sqrt(x)**2 >= 0",
        "x*log(x) >= -1; x >= 0",
        "log(x) <= x or x <= 0",
        "x > 1; x > 2; x < 1",
        "x >= 1; x**k >= 1; k >= 1; 2**k > 0",
        "2**x >= x + 1; x >= 0",
        "Min(1, x) <= log(1 + x)/log(2) - 1e-40; x >= 0",
    ],
)
def test_an_undefined_vacuous_or_false_claim_gets_no_proof(text):
    stated = statement(text)
    stated["integer"] = ["k"] if "k" in text else []
    assert prove(stated, seconds=1) is None


def test_a_deadline_in_the_past_gives_no_proof():
    assert prove(statement("exp(x) >= 1 + x"), seconds=-1) is None


def test_the_outline_follows_the_argument():
    stated = statement("log(1 + x) <= x; x >= 0")
    assert outline(stated, prove(stated))[:4] == [
        "To show: `x >= log(1 + x)`.",
        "Follow left minus right as `x` goes from `0` to infinity.",
        "Its limit at `0` is 0.",
        "It rises, as its derivative gives `1 >= 1/(1 + x)`, by the signs of its parts.",
    ]


def test_a_proof_does_not_depend_on_hash_order():
    stated = [statement(METHODS[m]) for m in ("anchor at another variable", "tower of sizes")]
    script = (
        "import time; from verify._search.prover import find_proof;"
        f"print([find_proof(s, time.monotonic() + 120) for s in {stated!r}])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}, text=True
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1 and "None" not in outputs.pop().replace("': None", "")
