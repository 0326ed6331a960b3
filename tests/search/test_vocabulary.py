"""The proof search on periodic functions, gamma's relatives, whole numbers and integrals."""

import json
import time
from fractions import Fraction

import pytest

from theory._formula import parse_value, variables
from theory._formula.parser import parse_condition
from verify import prove
from verify._algebra.balls import enclose
from verify._algebra.terms import rational
from verify._prove.outline import outline
from verify._search.prover import find_proof
from verify._theories import check

# A claim, its hypotheses after semicolons, and a rule that its proof should use.
# The variables k and m are integers.
TRUE = {
    "sign between multiples of pi": ("sin(x) < 0; 5*pi < x < 6*pi", "axiom"),
    "tan is defined": ("tan(x/2) >= 0; 0 <= x < pi", "axiom"),
    "monotone on an interval": ("cos(2*y) < cos(2*x); 0 <= x < y <= pi/2", "monotone"),
    "range of an inverse": ("atan(x)*atan(y) < pi**2/4", "axiom"),
    "inverse on another branch": ("asin(sin(x)) == pi - x; pi/2 <= x <= pi", "axiom"),
    "polynomial in sin and cos": ("sin(x)**4 + cos(x)**4 >= 1/2", "axiom"),
    "multiple angle": ("cos(4*x) == 1 - 8*sin(x)**2*cos(x)**2", "squares"),
    "sum of angles": ("sin(x + y)*sin(x - y) == sin(x)**2 - sin(y)**2", "squares"),
    "sum of angles in a bound": ("cos(x)*cos(y) <= cos((x + y)/2)**2", "axiom"),
    "fixed angles": ("cos(pi/9)*cos(2*pi/9)*cos(4*pi/9) == 1/8", "squares"),
    "fixed angle and roots": ("sin(pi/12) == (sqrt(6) - sqrt(2))/4", "squares"),
    "identity by its derivative": ("atan(x) + atan(1/x) == pi/2; x > 0", "monotone"),
    "angle from its cosine": ("x < pi/3; 0 <= x <= pi; cos(x) > 1/2", "lemma"),
    "tight to the fifth order": ("2*sin(x) + tan(x) > 3*x; 0 < x < pi/2", "boxes"),
    "tight at both ends": ("tan(x)/x > 8/(pi**2 - 4*x**2); 0 < x < pi/2", "monotone"),
    "oscillating tail": ("sin(x)*cos(x) < 1 - exp(-2*x); x > 0", "add"),
    "damped wave": ("exp(-x)*sin(x) <= 0.33; x >= 0", "add"),
    "wave of a wave": ("cos(sin(x)) > sin(cos(x))", "lemma"),
    "recurrence": ("digamma(x + 1/2) > log(x); x > 0", "telescope"),
    "recurrence after logs": ("gamma(x + 1/2) < sqrt(x)*gamma(x); x > 0", "telescope"),
    "recurrence with a parameter": ("gamma(x + s) <= x**s*gamma(x); x > 0; 0 < s < 1", "apply"),
    "central binomial": ("binomial(2*k, k) <= 4**k; k >= 0", "telescope"),
    "pole that cancels": ("gamma(x + 1) >= (x**2 + 1)/(x + 1); 0 < x < 1", "let"),
    "parts bounded one by one": ("1/gamma(x) + 1/gamma(2/x) <= 2.3; x > 0", "add"),
    "quantile": ("Phi_inv(1 - d) <= sqrt(2*log(1/d)); 0 < d < 1", "lemma"),
    "symmetry of the quantile": ("Phi_inv(1 - p) == -Phi_inv(p); 0 < p < 1", "axiom"),
    "floor of a sum": ("ceil(x + y) <= ceil(x) + ceil(y)", "whole"),
    "identity in floors": ("floor(x) + floor(x + 1/2) == floor(2*x)", "whole"),
    "floor of an integer's half": ("floor(k/2) + ceil(k/2) == k", "whole"),
    "floor of an exponential": ("floor(exp(x)) <= 7; x <= 2", "whole"),
    "ceiling in an exponent": ("2**ceil(log(x)/log(2)) >= x; x > 0", "lemma"),
    "no integer solution": ("k**2 + m**2 != 3", "whole"),
    "common divisor": ("3*k + 6*m != 1", "whole"),
    "smallest solution": ("k >= 8; k**2 == m**3; k >= 2", "whole"),
    "few values": ("sin(k) != 0; 1 <= k <= 9", "whole"),
    "order of the variables": (
        "x**x*y**y*z**z >= (x*y*z)**((x + y + z)/3); x > 0; y > 0; z > 0",
        "have",
    ),
    "exact integral": ("Integral(1/(x - 2), (x, 0, 1)) == -log(2)", "integrate"),
    "improper at both ends": ("Integral(1/sqrt(1 - x**2), (x, -1, 1)) == pi", "integrate"),
    "infinite end": ("Integral(t*exp(-a*t), (t, 0, oo)) == 1/a**2; a > 0", "integrate"),
    "parameter that may be zero": ("Integral(exp(-a*t**2), (t, 0, 1)) <= 1; a >= 0", "integrate"),
    "variable end": ("Integral(sin(t**2), (t, 0, x)) <= x**3/3; x >= 0", "monotone"),
    "two variable ends": ("Integral(sqrt(1 + t**4), (t, a, b)) >= b - a; a <= b", "monotone"),
    "enclosure at a tie": ("Abs(Integral(sqrt(x), (x, 0, 1)) - 2/3) <= 1/1000", "cases"),
    "derivative and implication": ("Implies(0 < x < pi, diff(cos(x), x) < 0)", "axiom"),
}

FALSE = [
    "sin(x) > 0; 0 < x <= pi",
    "sin(x) < x; x >= 0",
    "sin(x) + cos(x) <= 1.414",
    "cos(4*x) == 1 - 8*sin(x)**2",
    "cos(pi/9)*cos(2*pi/9)*cos(4*pi/9) == 1/8 + 1/10**40",
    "gamma(x) >= 0.8857; x > 0",
    "digamma(x + 0.499) > log(x); x > 0",
    "floor(x) + floor(y) == floor(x + y)",
    "k**2 + m**2 != 5",
    "Integral(Abs(x - 1/3), (x, 0, 1)) < 0.27",
    "Integral(x**2, (x, 0, 1)) == 1/4",
]

UNDEFINED = [
    "tan(x) >= 0; 0 <= x <= pi/2",
    "Integral(1/x**2, (x, -1, 1)) == -2",
    "Integral(1/x, (x, 1, oo)) >= 0",
    "Integral(sin(x), (x, 0, oo)) <= 2",
]


def statement(text):
    claim, *given = text.split("; ")
    names = variables(*map(parse_condition, [claim, *given]))
    return {"claim": claim, "given": given, "integer": [n for n in names if n in ("k", "m")]}


def search(stated, seconds=120):
    return json.loads(json.dumps(find_proof(stated, time.monotonic() + seconds)))


def explained(text):
    return outline(statement(text), search(statement(text)))


@pytest.mark.parametrize("method", TRUE)
def test_each_method_gives_a_proof_and_an_outline(method):
    text, rule = TRUE[method]
    proof = search(stated := statement(text))
    assert proof and not check("inequality", stated, proof).refutes
    assert rule in {step["rule"] for step in proof["steps"]}
    lines = outline(stated, proof)
    assert lines and all(line.count("`") % 2 == 0 and line[-1] in ".:" for line in lines)


@pytest.mark.parametrize("text", FALSE)
def test_a_false_claim_is_refuted_and_gets_no_proof(text):
    stated = statement(text)
    assert search(stated, seconds=0.5) is None
    finding = prove(stated["claim"], given=stated["given"], integer=stated["integer"], timeout=120)
    assert finding.verdict == "refuted"


@pytest.mark.parametrize("text", UNDEFINED)
def test_a_claim_that_is_undefined_somewhere_gets_no_proof(text):
    assert search(statement(text), seconds=3) is None


@pytest.mark.parametrize(
    ("integral", "value"),
    [
        ("Integral(Abs(x - 1/3), (x, 0, 1))", Fraction(5, 18)),
        ("Integral(Abs(x**2 - 1), (x, -2, 2))", Fraction(4)),
        ("Integral(sqrt(x), (x, 0, 1))", Fraction(2, 3)),
    ],
)
def test_an_integrand_with_a_corner_is_enclosed_closely(integral, value):
    for precision, radius in ((128, 1e-5), (1024, 1e-14)):
        ball = enclose(parse_value(integral), {}, precision)
        assert ball.rad() < radius
        assert abs(ball.mid().fmpq() - rational(value)) <= ball.rad().fmpq()


def test_the_outline_says_what_an_axiom_gives():
    assert explained("cos(x) > 0; -pi/2 < x < pi/2")[:2] == [
        "To show: `cos(x) > 0`.",
        "Use the known fact `sin(x) > 0` at `x = pi/2 + x`: `cos(x) > 0`.",
    ]


def test_the_outline_says_why_there_are_two_cases():
    lines = explained("3*k != 1")
    assert lines[1] == "`k` is a whole number, so it is at most 0 or at least 1."


def test_the_outline_names_the_antiderivative():
    assert explained("Integral(2*x, (x, 0, 3)) == 9") == [
        "Work out `Integral(2*x, (x, 0, 3))` from the antiderivative `x**2`.",
        "The two sides simplify to the same.",
    ]
