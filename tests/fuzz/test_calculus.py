"""Random claims about derivatives and integrals of any of the functions.

The oracle is plain mpmath with a tolerance. FUZZ_CLAIMS sets how many claims, FUZZ_SEED which.
"""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import mpmath
from mpmath import mpf

from tests.fuzz.intervals import Unclear, Undefined
from tests.fuzz.oracle import SIGNS
from tests.fuzz.trees import read
from verify import prove

CALLS = (
    *("sin(A)", "cos(A)", "tan(A)", "asin(A)", "acos(A)", "atan(A)", "sin(pi*A)", "exp(A)"),
    *("gamma(A)", "loggamma(A)", "digamma(A)", "factorial(A)", "binomial(3, A)", "Phi_inv(A)"),
    *("floor(A)", "ceil(A)", "sign(A)", "sigmoid(A)", "softplus(A)", "relu(A)", "Abs(A)"),
    *("log(A)", "sqrt(A)", "1/A", "A**2", "-A", "A + 1", "A/2", "A - X", "A*X", "A + pi/2"),
)
# F and G are functions, C is a constant, and # is a relation.
SHAPES = (
    *("diff(F(x), x) # 0", "diff(F(x), x) # G(x)", "diff(F(x), x, 2) # 0", "diff(F(x), x) # C"),
    *("diff(F(x + y), x) # diff(F(y), y)", "diff(Integral(F(t), [t, C, x]), x) # G(x)"),
    *("Integral(F(t), [t, C, x]) # 0", "Integral(F(t), [t, 0, 1]) # C"),
    *("Integral(F(x), [x, 1, x]) # (x - 1)*F(x)", "Integral(F(t) - x, [t, -1, 2]) # 0"),
    "Integral(diff(F(t), t), [t, C, x]) # F(x) - F(C)",
)
RANGES = (
    *("X > 0", "X >= 0", "X >= 1", "0 < X < 1", "0 < X < 1", "0 <= X <= 1", "-1 <= X <= 1"),
    *("0 < X < pi/2", "0 <= X <= pi", "-1 < X < 0", "2 <= X <= 3", "1/4 <= X <= 1/2", "X == X"),
)
CONSTANTS = ("0", "1", "2", "(1/2)", "(-1)", "(1/4)")
PLACES = [k / 8 for k in (0, 8, -8, 4, -4, 16, 24, 2, 3, 1, 7, -1, 12, 21, 45, -20)]
TOLERANCE = 1e-12


def formula(chance, depth):
    if not depth:
        return "X"
    return "(" + re.sub(r"\bA\b", formula(chance, depth - 1), chance.choice(CALLS)) + ")"


def generate(chance):
    bodies = {key: formula(chance, chance.choice((1, 1, 2))) for key in "FG"}
    claim = chance.choice(SHAPES).replace("C", chance.choice(CONSTANTS))
    claim = claim.replace("#", chance.choice(("<=", ">=", "<=", ">=", "<", ">", "==", "!=")))
    call = r"([FG])\((\([^()]*\)|[^()]*)\)"
    claim = re.sub(call, lambda found: bodies[found[1]].replace("X", f"({found[2]})"), claim)
    span = chance.choice(RANGES)
    return claim, [span.replace("X", name) for name in "xy" if re.search(rf"\b{name}\b", claim)]


def sign(x):
    if 0 < abs(x) < TOLERANCE:
        raise Unclear
    return int(mpmath.sign(x))


def floor(x):
    sign(x - mpmath.nint(x))
    return mpmath.floor(x)


def partial(function, *domain):
    """A function that is defined where each formula of its argument has one of the signs."""

    def call(x):
        if not all(sign(gap(x)) in signs for gap, signs in domain):
            raise Undefined
        return function(x)

    return call


OFF_POLES = (lambda x: 1 if x > 1 / 2 else x - mpmath.nint(x), {-1, 1})
WITHIN_ONE = (lambda x: 1 - abs(x), {0, 1})
gamma = partial(mpmath.gamma, OFF_POLES)
OPERATIONS = {
    **{name: getattr(mpmath, name) for name in ("sin", "cos", "atan", "exp", "sigmoid")},
    "+": mpmath.fadd,
    "-": mpmath.fsub,
    "*": mpmath.fmul,
    "**": mpmath.power,
    "Abs": abs,
    "neg": mpmath.fneg,
    "pi": lambda: +mpmath.pi,
    "sign": sign,
    "floor": floor,
    "gamma": gamma,
    "/": lambda a, b: a * partial(lambda x: 1 / mpf(x), (mpf, {-1, 1}))(b),
    "tan": partial(mpmath.tan, (mpmath.cos, {-1, 1})),
    "asin": partial(mpmath.asin, WITHIN_ONE),
    "acos": partial(mpmath.acos, WITHIN_ONE),
    "log": partial(mpmath.log, (mpf, {1})),
    "sqrt": partial(mpmath.sqrt, (mpf, {0, 1})),
    "loggamma": partial(mpmath.loggamma, (mpf, {1})),
    "digamma": partial(mpmath.digamma, OFF_POLES),
    "factorial": lambda x: gamma(x + 1),
    "binomial": mpmath.binomial,
    "Phi_inv": partial(
        lambda p: mpmath.sqrt(2) * mpmath.erfinv(2 * p - 1), (lambda p: p - p * p, {1})
    ),
    "ceil": lambda x: -floor(-x),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "relu": lambda x: max(x, 0),
}


def value(tree, point):
    if tree.op == "number":
        return mpf(tree.value.numerator) / tree.value.denominator
    if tree.op == "name":
        return point[tree.value]
    if tree.op == "diff":
        return slope(point, *tree.args)
    if tree.op == "Integral":
        return integral(point, *tree.args)
    args = [value(arg, point) for arg in tree.args]
    if any(abs(arg) > 1e6 for arg in args):
        raise Unclear
    return OPERATIONS[tree.op](*args)


def slope(point, body, variable, order=None):
    """Difference quotients from both sides must agree, or there is a kink."""
    left, right = (
        mpmath.diff(
            lambda x: value(body, {**point, variable.value: x}),
            point[variable.value],
            int(order.value) if order else 1,
            h=mpf(2) ** -36,
            direction=side,
        )
        for side in (-1, 1)
    )
    if abs(left - right) > 1e-8:
        raise Undefined if abs(left - right) > 0.1 + abs(left) / 2 else Unclear
    return (left + right) / 2


def integral(point, body, variable, *ends):
    low, high = (value(end, point) for end in ends)
    found, error = mpmath.quad(
        lambda x: value(body, {**point, variable.value: x}),
        [low, high],
        method="gauss-legendre",
        maxdegree=4,
        error=True,
    )
    if error > TOLERANCE / 100:
        raise Unclear
    return found


def holds(text, point, *, is_exact=False):
    """A tie may be rounding, unless the sides are known to be exact."""
    tree = read(re.sub(r"[][]", "", text))
    gaps = [a - b for a, b in pairwise(value(side, point) for side in tree.args)]
    if not is_exact and 0 in gaps:
        raise Unclear
    return all(sign(gap) in SIGNS[op] for gap, op in zip(gaps, tree.value, strict=True))


def points(chance, given, finding):
    """A refutation's witness, or points of a proof's domain."""
    if finding.verdict == "refuted":
        if not any("zero" in text for text in finding.witness.values()):
            with suppress(Unclear):
                yield {name: value(read(text), {}) for name, text in finding.witness.items()}
        return
    for x in PLACES:
        point = {"x": mpf(x), "y": mpf(chance.choice(PLACES))}
        if all(holds(hypothesis, point, is_exact=True) for hypothesis in given):
            yield point


def judged(chance):
    """The verdict on a new claim, once the oracle has confirmed it at some point; else None."""
    claim, given = generate(chance)
    try:
        finding = prove(claim.replace("[", "(").replace("]", ")"), given=given, timeout=1)
    except ValueError as error:
        assert "a derivative may have at most" in str(error)
        return None
    confirmed = None
    for point in points(chance, given, finding) if finding.verdict != "undecided" else ():
        try:
            truth = holds(claim, point)
        except Unclear:
            continue
        except Undefined:
            truth = None
        assert truth is (finding.verdict == "proved"), f"{finding.verdict}: {claim} {given} {point}"
        confirmed = finding.verdict
    return confirmed


def test_verdicts_agree_with_mpmath():
    count, seed = int(os.environ.get("FUZZ_CLAIMS", 40)), os.environ.get("FUZZ_SEED", 0)
    with mpmath.workdps(40):
        tally = Counter(judged(random.Random(f"{seed} {serial}")) for serial in range(count))
    assert min(tally["proved"], tally["refuted"]) >= count / 20
