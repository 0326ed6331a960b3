"""One step for each method of the search, and a near miss of it that must find no proof."""

import msgspec
import pytest

from verify._logic.theorems import Certificate, check
from verify._search.whole import Hints, contradictory, find_proof

DECLARE = [
    "n, k: integer",
    "a, p: integer -> real",
    "u, v, w: vector",
    "z: integer -> vector",
    "f: vector -> real",
    "g: vector -> vector",
    "X: random",
    "Z: integer -> random",
]
WEIGHTS = ["n >= 1", "all(p(i) > 0 for i in 1..n)", "sum(p(i) for i in 1..n) == 1"]
SMOOTH = "all(f(y) <= f(x) + dot(g(x), y - x) + L/2*norm(y - x)^2 for x, y in vector)"

# The method, the claim, its hypotheses, and an edit that makes it false.
STEPS = [
    (
        "term by term",
        "sum(a(i)^2 for i in 1..n) <= 2*sum(a(i) for i in 1..n)",
        ["all(0 <= a(i) <= 2 for i in 1..n)"],
        ("2*sum", "sum"),
    ),
    (
        "telescoping",
        "sum(p(i) for i in 1..n) <= a(1) - a(n + 1)",
        ["n >= 0", "all(p(i) <= a(i) - a(i + 1) for i in 1..n)"],
        ("a(n + 1)", "a(n)"),
    ),
    (
        "reversal",
        "sum(a(n - i) for i in 0..n) == sum(a(i) for i in 0..n)",
        [],
        ("a(n - i)", "a(n - i + 1)"),
    ),
    (
        "swapping",
        "sum(a(j) for i in 1..n for j in 1..i) == sum((n - j + 1)*a(j) for j in 1..n)",
        ["n >= 1"],
        ("n - j + 1", "n - j"),
    ),
    ("geometric", "sum(q^i for i in 0..n) <= 1/(1 - q)", ["n >= 0", "0 < q < 1"], ("1/(", "q/(")),
    ("an integral", "sum(1/i^2 for i in 1..n) <= 2", ["n >= 1"], ("<= 2", "<= 8/5")),
    ("induction", "(1 + x)^n >= 1 + n*x", ["n >= 0", "x >= -1"], ("n*x", "2*n*x")),
    (
        "an invariant",
        "0 <= a(n) <= 1",
        ["n >= 0", "a(0) == 1/3", "all(a(i + 1) == 4*a(i)*(1 - a(i)) for i in 0..n - 1)"],
        ("<= 1", "<= 1/2"),
    ),
    (
        "a tangent",
        "sum(p(i)*a(i) for i in 1..n) <= log(sum(p(i)*exp(a(i)) for i in 1..n))",
        WEIGHTS,
        ("<=", ">="),
    ),
    (
        "Cauchy-Schwarz",
        "sum(sqrt(p(i)) for i in 1..n) <= sqrt(n)",
        WEIGHTS,
        ("sqrt(n)", "sqrt(n)/2"),
    ),
    ("a maximum", "max(a(i) for i in 1..n) >= a(k)", ["1 <= k <= n"], ("a(k)", "a(k + 1)")),
    ("a witness", "any(p(i) >= 1/n for i in 1..n)", WEIGHTS, ("1/n", "2/n")),
    (
        "a square",
        "2*dot(u, v) <= norm(u)^2/c + c*norm(v)^2",
        ["c > 0"],
        ("c*norm(v)", "norm(v)"),
    ),
    (
        "the Gram programme",
        "dot(u, w) >= 1 - 4*c",
        [
            "norm(u) == 1",
            "norm(v) == 1",
            "norm(w) == 1",
            "dot(u, v) >= 1 - c",
            "dot(v, w) >= 1 - c",
        ],
        ("4*c", "3*c"),
    ),
    (
        "the triangle inequality",
        "norm(sum(p(i)*z(i) for i in 1..n)) <= 2",
        [*WEIGHTS, "all(norm(z(i)) <= 2 for i in 1..n)"],
        ("<= 2", "<= 1"),
    ),
    (
        "matching",
        "f(w - g(w)/L) <= f(w) - norm(g(w))^2/(2*L)",
        ["L > 0", SMOOTH],
        ("(2*L)", "L"),
    ),
    (
        "a point of its own",
        "norm(g(w))^2 <= 2*L*f(w)",
        ["L > 0", SMOOTH, "all(f(x) >= 0 for x in vector)"],
        ("2*L", "L"),
    ),
    ("Chebyshev", "P(abs(X - Mean(X)) >= c) <= Var(X)/c^2", ["c > 0"], ("c^2", "c")),
    (
        "the union bound",
        "P(any(Z(i) > 0 for i in 1..n)) <= n*c",
        ["n >= 1", "all(P(Z(i) > 0) <= c for i in 1..n)"],
        ("n*c", "c"),
    ),
    (
        "a limit",
        "eventually(a(t) > 1/2 for t in integer)",
        ["limit(a(t) for t in integer) == 1"],
        ("1/2", "1"),
    ),
]
NAMES = [name for name, *_ in STEPS]


def accepted(statement, hints=None, seconds=60):
    """The theorem, after the certificate has been written out and read again."""
    steps = find_proof(statement, seconds, hints).steps
    assert steps is not None
    return check(statement, msgspec.convert(msgspec.to_builtins(Certificate(steps)), Certificate))


@pytest.mark.parametrize(("claim", "given"), [step[1:3] for step in STEPS], ids=NAMES)
def test_a_true_step_gets_a_proof_that_the_kernel_accepts(claim, given):
    theorem = accepted({"claim": claim, "given": given, "declare": DECLARE})
    assert not theorem.refutes
    assert not theorem.assumes


@pytest.mark.parametrize(("claim", "given", "edit"), [step[1:] for step in STEPS], ids=NAMES)
def test_a_near_miss_is_left_open(claim, given, edit):
    assert edit[0] in claim
    attempt = find_proof({"claim": claim.replace(*edit), "given": given, "declare": DECLARE}, 0.5)
    assert attempt.steps is None
    assert attempt.left


def test_a_claim_is_used_at_values_that_the_search_finds():
    lemma = {"claim": "phi(x) <= x", "given": ["x >= 0"], "declare": ["phi: real -> real"]}
    statement = {
        "claim": "sum(phi(a(i)^2) for i in 1..n) <= sum(a(i)^2 for i in 1..n)",
        "declare": ["n: integer", "a: integer -> real", "phi: real -> real"],
        "by": {"below": lemma},
    }
    assert set(accepted(statement).assumes) == {"below"}


def test_a_hint_gives_a_value_that_no_term_suggests():
    lemma = {"claim": "c <= x^2 - 2*x*y"}
    statement = {"claim": "c <= -y^2", "by": {"bound": lemma}}
    assert set(accepted(statement, Hints(at={"bound": {"x": "y"}})).assumes) == {"bound"}


def test_hypotheses_that_cannot_hold_together_are_found():
    statement = {"claim": "n > 0", "given": WEIGHTS, "declare": DECLARE}
    assert not contradictory(statement, 1)
    negative = [*WEIGHTS, "sum(p(i)^2 for i in 1..n) <= 0"]
    assert contradictory(statement | {"given": negative}, 30)
