"""Certificates written for false claims, each aimed at one thing that the kernel must check."""

import pytest

from verify._algebra import Rejected
from verify._theories import check


def step(rule, *proofs, **keys):
    return {"rule": rule, **keys, "from": list(proofs)}


KNOWN = step("known")


def opened(proof, hypotheses=0):
    unfolded = step("unfold", proof)
    return step("assume", unfolded, hypotheses=list(range(hypotheses))) if hypotheses else unfolded


def along(rule, goals, low, high, *, variable="x", start="low", strict=False):
    keys = {"variable": variable, "low": low, "high": high, "start": start, "strict": strict}
    return step(rule, *[KNOWN] * goals, **keys)


def over(box, cuts):
    return step("boxes", *[KNOWN] * (2 * len(box)), box=box, cuts=cuts, precision=64)


def verdict(claim, given, proof, integer=()):
    return check("inequality", {"claim": claim, "given": given, "integer": list(integer)}, proof)


@pytest.mark.parametrize(
    ("claim", "given", "point", "steps"),
    [
        ("1/x <= 1", ["x >= 1"], "1", opened(along("monotone", 2, "1", None), 1)),
        ("x*(1 - x) >= 0", ["x >= 0", "x <= 1"], "1", opened(along("concave", 3, "0", "1"), 2)),
        ("exp(x) > 0.9", ["x >= 0", "x <= 1"], "1", opened(over([["x", "0", "1"]], [-1]), 2)),
    ],
)
def test_the_forger_can_write_a_true_certificate(claim, given, point, steps):
    assert verdict(claim, given, {"point": {"x": point}, "steps": steps}) == "proved"


FORGERIES = {
    "a pole inside the interval": (
        "1/x <= -1", ["x >= -1", "x != 0"], "1",
        [opened(along("monotone", goals, "-1", None), 2) for goals in (2, 3)],
    ),
    "a pole that cancels in the derivative": (
        "log(x**2) - log(x**2 + 1) < -1/10", ["x != 0"], "1",
        [opened(along("minimum", goals, None, None), 1) for goals in (3, 4)],
    ),
    "a domain in two pieces": (
        "x >= 1", ["x**2 >= 1"], "1", [opened(along("monotone", 2, "1", None), 1)],
    ),
    "an end that moves with the variable": (
        "x >= 1", ["x >= 0"], "1", [opened(along("monotone", 2, "x", None), 1)],
    ),
    "strictness at an end that is reached": (
        "exp(x) > 1", ["x >= 0"], "1", [opened(along("monotone", 2, "0", None, strict=True), 1)],
    ),
    "strictness from a flat slope": (
        "0*x > 0", ["x > 0"], "1",
        [opened(along("monotone", 2, "0", None, strict=s), 1) for s in (True, False)],
    ),
    "strictness of a concave term at its ends": (
        "x*(1 - x) > 0", ["x >= 0", "x <= 1"], "1/2",
        [opened(along("concave", 3, "0", "1", strict=True), 2)],
    ),
    "a variable that is a subterm": (
        "log(x) > 0", ["x > 0", "log(x) == 0"], "1",
        [opened(along("monotone", 2, "0", None, variable="log(x)", start="high", strict=True), 2)],
    ),
    "a variable that is a power": (
        "x**2 > 0", ["x**2 == 0"], "0",
        [opened(along("monotone", 2, "0", None, variable="x**2", start="high", strict=True), 1)],
    ),
    "the sign of a cleared denominator": (
        "1/x > 0", ["x != 0"], "1",
        [opened(step("cancel", KNOWN), 1), opened(step("divide", KNOWN, by="1/x"), 1)],
    ),
    "a divisor that may be zero": (
        "x**2 > 0", [], "1", [opened(step("divide", KNOWN, by="x**2"))],
    ),
    "squaring a negative side": (
        "x >= 1", ["x**2 >= 1"], "1", [opened(step("apply", KNOWN, left="x", function="2"), 1)],
    ),
    "zero to the power zero": (
        "0**x == 0", ["x >= 0"], "1",
        [opened(KNOWN, 1), step("cases", *[opened(KNOWN, 1)] * 2, on="x", signs=[">", "<="])],
    ),
    "a domain that simplifying forgets": ("x/x == 1", [], "1", [opened(KNOWN)]),
    "exp of log": ("exp(log(x)) == x", [], "1", [opened(KNOWN)]),
    "the root of a square": ("sqrt(x**2) == x", [], "1", [opened(KNOWN)]),
    "a power of a power": ("(x**2)**(3/2) == x**3", [], "1", [opened(KNOWN)]),
    "a missing case": (
        "x**2 > 0", [], "1", [opened(step("cases", KNOWN, KNOWN, on="x", signs=["<", ">"]))],
    ),
    "a real variable taken as whole": (
        "x*(x - 1) >= 0", [], "1", [opened(step("whole", KNOWN, KNOWN, on="x"))],
    ),
    "a ball that is NaN": (
        "1/x**2 > 2", ["x >= -1", "x <= 1", "x != 0"], "1/2",
        [opened(over([["x", "-1", "1"]], cuts), 3) for cuts in ([-1], [0, -1, -1], [])],
    ),
    "a box smaller than the domain": (
        "exp(x) > 0.9", ["x >= -1", "x <= 1"], "1", [opened(over([["x", "0", "1"]], [-1]), 2)],
    ),
    "hypotheses that nothing satisfies": (
        "x == 7", ["x > 1", "x < 0"], "1", [opened(KNOWN, 2)],
    ),
}  # fmt: skip


@pytest.mark.parametrize("trick", FORGERIES)
def test_a_forged_proof_is_rejected(trick):
    claim, given, point, attempts = FORGERIES[trick]
    for steps in attempts:
        with pytest.raises(Rejected):
            verdict(claim, given, {"point": {"x": point}, "steps": steps})


def test_a_constant_cannot_be_declared_whole():
    proof = {"point": {}, "steps": step("whole", KNOWN, KNOWN, on="pi - 3")}
    with pytest.raises(Rejected):
        verdict("pi < 3", [], proof, integer=["pi"])


def test_proofs_and_witnesses_agree_on_where_a_hypothesis_is_defined():
    given = ["Piecewise((0, x > 0 and log(x) > 1), (1, True)) == 1"]
    steps = step("cases", opened(KNOWN), step("assume", hypotheses=[0]), on="x", signs=[">", "<="])
    with pytest.raises(Rejected):
        verdict("x > 0", given, {"point": {"x": "1"}, "steps": steps})
        verdict("x > 0", given, {"witness": {"x": "-1"}})


@pytest.mark.parametrize(
    ("claim", "given", "value", "integer"),
    [
        ("exp(x) >= 1 + x", [], "0", []),
        ("exp(x) >= 2", ["x >= log(2)"], "log(4)/2", []),
        ("x >= 0", ["x > 0"], "-1", []),
        ("x > 0", ["log(x) < 1"], "0", []),
        ("x*(x - 1) >= 0", [], "1/2", ["x"]),
        ("x*(x - 1) >= 0", [], "1 - exp(-10**6)", ["x"]),
        ("x**2 >= 0", [], "sqrt(-1)", []),
        ("x == x", [], "0/0", []),
        ("x == x", [], "x", []),
        ("x**x > 0", ["x >= 0"], "0", []),
        ("sqrt(x) >= 0", [], "-1", []),
        ("1/x != 0", [], "0", []),
        ("log(1 + exp(-x)) > 0", [], "10**9", []),
        ("tanh(x) < 1", [], "exp(exp(100))", []),
    ],
)
def test_a_forged_witness_is_rejected(claim, given, value, integer):
    with pytest.raises(Rejected):
        verdict(claim, given, {"witness": {"x": value}}, integer)
