"""Certificates written for false claims, each aimed at one thing that the kernel must check."""

import msgspec
import pytest

from theory._formula import unparse
from verify._algebra import Rejected
from verify._kernel.proofs import Rule
from verify._search.choices import completed
from verify._search.prover import goal_in
from verify._theories import check


def step(rule, **keys):
    return {"rule": rule, **keys}


KNOWN = step("known")
ASSUME = step("assume")  # every hypothesis
UNFOLD = step("unfold")


def opened(*steps):
    return [ASSUME, UNFOLD, *steps]


def along(rule, low, high, *, variable="x", start="low", strict=False):
    keys = {"monotone": {"start": start, "strict": strict}, "concave": {"strict": strict}}
    return step(rule, variable=variable, low=low, high=high, **keys.get(rule, {}))


def over(low, high, cuts):
    return step("boxes", box=[{"variable": "x", "low": low, "high": high}], cuts=cuts, precision=64)


def integrated(integral, antiderivative):
    first = step("integrate", integral=integral, antiderivative=antiderivative)
    return [ASSUME, first, KNOWN, UNFOLD]


def forged(statement, steps):
    """The steps, each with the best choices, and `known` for every goal that they leave."""
    pending, written, steps = [goal_in(statement)], [], list(steps)
    while pending:
        goal, chosen = pending.pop(), steps.pop(0) if steps else KNOWN
        if chosen == ASSUME:
            chosen = step("assume", hypotheses=list(map(unparse, goal.claim.hypotheses)))
        chosen, goals = completed(msgspec.convert(chosen, Rule), goal)
        written.append(msgspec.to_builtins(chosen))
        pending += reversed(goals)
    return written


def is_proved(claim, given, point, steps, integer=()):
    statement = {"claim": claim, "given": given, "integer": list(integer)}
    proof = {"point": point, "steps": forged(statement, steps)}
    return not check("inequality", statement, proof).refutes


def is_refuted(claim, given, witness, integer=(), **more):
    statement = {"claim": claim, "given": given, "integer": list(integer)}
    return check("inequality", statement, {"witness": witness, **more}).refutes


@pytest.mark.parametrize(
    ("claim", "given", "point", "steps"),
    [
        ("1/x <= 1", ["x >= 1"], "1", opened(along("monotone", "1", None))),
        ("x*(1 - x) >= 0", ["x >= 0", "x <= 1"], "1", opened(along("concave", "0", "1"))),
        ("exp(x) > 0.9", ["x >= 0", "x <= 1"], "1", opened(over("0", "1", [-1]))),
        (
            "Integral(1/t**2, (t, 1, oo)) == 1",
            [],
            "1",
            integrated("Integral(1/t**2, (t, 1, oo))", "-1/t"),
        ),
        (
            "Integral(exp(t**2), (t, 0, x)) >= 0",
            ["x >= 0"],
            "1",
            opened(along("monotone", "0", None)),
        ),
    ],
)
def test_the_forger_can_write_a_true_certificate(claim, given, point, steps):
    assert is_proved(claim, given, {"x": point}, steps)


FORGERIES = {
    "a pole inside the interval": (
        "1/x <= -1", ["x >= -1", "x != 0"], "1",
        [opened(along("monotone", "-1", None))],
    ),
    "a pole that cancels in the derivative": (
        "log(x**2) - log(x**2 + 1) < -1/10", ["x != 0"], "1",
        [opened(along("minimum", None, None))],
    ),
    "a domain in two pieces": (
        "x >= 1", ["x**2 >= 1"], "1", [opened(along("monotone", "1", None))],
    ),
    "an end that moves with the variable": (
        "x >= 1", ["x >= 0"], "1", [opened(along("monotone", "x", None))],
    ),
    "strictness at an end that is reached": (
        "exp(x) > 1", ["x >= 0"], "1", [opened(along("monotone", "0", None, strict=True))],
    ),
    "strictness from a flat slope": (
        "0*x > 0", ["x > 0"], "1",
        [opened(along("monotone", "0", None, strict=s)) for s in (True, False)],
    ),
    "strictness of a concave term at its ends": (
        "x*(1 - x) > 0", ["x >= 0", "x <= 1"], "1/2",
        [opened(along("concave", "0", "1", strict=True))],
    ),
    "a variable that is a subterm": (
        "log(x) > 0", ["x > 0", "log(x) == 0"], "1",
        [opened(along("monotone", "0", None, variable="log(x)", start="high", strict=True))],
    ),
    "a variable that is a power": (
        "x**2 > 0", ["x**2 == 0"], "0",
        [opened(along("monotone", "0", None, variable="x**2", start="high", strict=True))],
    ),
    "the sign of a cleared denominator": (
        "1/x > 0", ["x != 0"], "1",
        [opened(step("cancel")), opened(step("divide", by="1/x"))],
    ),
    "a divisor that may be zero": (
        "x**2 > 0", [], "1", [opened(step("divide", by="x**2"))],
    ),
    "squaring a negative side": (
        "x >= 1", ["x**2 >= 1"], "1", [opened(step("apply", left="x", function="2"))],
    ),
    "zero to the power zero": (
        "0**x == 0", ["x >= 0"], "1",
        [opened(), [step("cases", on="x", signs=[">", "<="]), *opened(KNOWN), *opened()]],
    ),
    "a domain that simplifying forgets": ("x/x == 1", [], "1", [opened()]),
    "exp of log": ("exp(log(x)) == x", [], "1", [opened()]),
    "the root of a square": ("sqrt(x**2) == x", [], "1", [opened()]),
    "a power of a power": ("(x**2)**(3/2) == x**3", [], "1", [opened()]),
    "a missing case": (
        "x**2 > 0", [], "1", [opened(step("cases", on="x", signs=["<", ">"]))],
    ),
    "a real variable taken as whole": (
        "x*(x - 1) >= 0", [], "1", [opened(step("whole", on="x"))],
    ),
    "a ball that is NaN": (
        "1/x**2 > 2", ["x >= -1", "x <= 1", "x != 0"], "1/2",
        [opened(over("-1", "1", cuts)) for cuts in ([-1], [0, -1, -1], [])],
    ),
    "a box smaller than the domain": (
        "exp(x) > 0.9", ["x >= -1", "x <= 1"], "1", [opened(over("0", "1", [-1]))],
    ),
    "hypotheses that nothing satisfies": (
        "x == 7", ["x > 1", "x < 0"], "1", [opened()],
    ),
    "an integral through a pole": (
        "Integral(1/t**2, (t, -1, 1)) == -2", [], "1",
        [integrated("Integral(1/t**2, (t, -1, 1))", "-1/t"), opened()],
    ),
    "an antiderivative that jumps": (
        "Integral(1/(1 + t**2), (t, -1, 1)) < 0", [], "1",
        [integrated("Integral(1/(1 + t**2), (t, -1, 1))", "-atan(1/t)")],
    ),
    "a wrong antiderivative": (
        "Integral(t, (t, 0, 1)) == 1", [], "1", [integrated("Integral(t, (t, 0, 1))", "t**2")],
    ),
    "an integral that diverges": (
        "Integral(1/t, (t, 1, oo)) > 0", [], "1",
        [integrated("Integral(1/t, (t, 1, oo))", "log(t)")],
    ),
    "an integral that never settles": (
        "Integral(cos(t), (t, 0, oo)) <= 1", [], "1",
        [integrated("Integral(cos(t), (t, 0, oo))", "sin(t)")],
    ),
    "a fact about a variable with the index's name": (
        "Integral(Abs(x), (x, -1, 1)) == 0", ["x > 0"], "1",
        [integrated("Integral(Abs(x), (x, -1, 1))", "x**2/2")],
    ),
    "an integrand that moves with the end": (
        "Integral(t - x, (t, 0, x)) >= 0", ["x >= 0"], "1", [opened(along("monotone", "0", None))],
    ),
    "a lemma about whole numbers": (
        "x*(x - 1) >= 0", [], "1",
        [opened(step("lemma", given=[], claim="n*(n - 1) >= 0", at={"n": "x"}), UNFOLD,
                step("whole", on="n"))],
    ),
    "the converse of an implication": (
        "Implies(x > 0, x > 1)", [], "1", [[step("unfold", part="x > 1"), *opened()]],
    ),
}  # fmt: skip


@pytest.mark.parametrize("trick", FORGERIES)
def test_a_forged_proof_is_rejected(trick):
    claim, given, point, attempts = FORGERIES[trick]
    for steps in attempts:
        with pytest.raises(Rejected) as refusal:
            is_proved(claim, given, {"x": point}, steps)
        assert "malformed" not in str(refusal.value)


def test_a_constant_cannot_be_declared_whole():
    with pytest.raises(Rejected):
        is_proved("pi < 3", [], {}, [step("whole", on="pi - 3"), UNFOLD, KNOWN, UNFOLD], ["pi"])


def test_proofs_and_witnesses_agree_on_where_a_hypothesis_is_defined():
    given = ["Piecewise((0, x > 0 and log(x) > 1), (1, True)) == 1"]
    steps = [step("cases", on="x", signs=[">", "<="]), UNFOLD, KNOWN, ASSUME]
    assert is_proved("x > 0", given, {"x": "1"}, steps)
    with pytest.raises(Rejected):
        is_refuted("x > 0", given, {"x": "-1"})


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
        ("tan(x) == 0", [], "pi/2", []),
        ("gamma(x) > 0", [], "-1", []),
        ("floor(x) >= 1", [], "sqrt(2)**2/2", []),
        ("Integral(1/t**2, (t, -1, x)) > 0", [], "1", []),
        ("Implies(x > 0, log(x) < x)", [], "-1", []),
    ],
)
def test_a_forged_witness_is_rejected(claim, given, value, integer):
    with pytest.raises(Rejected):
        is_refuted(claim, given, {"x": value}, integer)


@pytest.mark.parametrize(
    ("formula", "low", "high", "is_zero"),
    [
        ("x**5 - x - 1", "1", "2", True),
        ("x**5 - x - 1", "2", "3", False),
        ("x**5 - x - 1", "2", "1", False),
        ("1/(2*x - 3)", "1", "2", False),
        ("floor(x) - 3/2", "1", "2", False),
        ("tan(x)", "1", "2", False),
        ("Piecewise((-1, x < 3/2), (1, True))", "1", "2", False),
    ],
)
def test_a_zero_needs_a_continuous_change_of_sign(formula, low, high, is_zero):
    about = {"claim": "x >= 1", "given": [f"{low} < x", f"x < {high}"]}
    at_point = [UNFOLD, *forged(about, opened())]
    witness = {"x": {"of": formula, "low": low, "high": high}}
    if is_zero:
        assert is_refuted("x < 1", [], witness, at_point=at_point)
    else:
        with pytest.raises(Rejected):
            is_refuted("x < 1", [], witness, at_point=at_point)
