"""Generated claims, many of them tight, with each verdict checked against the oracle.

FUZZ_EXAMPLES sets the number of claims; run with -s to see how many got each verdict.
"""

import itertools
import os
import random
import time
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.fuzz.oracle import Unclear, Undefined, truth
from theory._errors import InputError
from theory._formula import parse_condition, variables
from verify import prove
from verify._isolation import LimitExceeded, run_limited
from verify._kernel import Rejected, check
from verify._search.refuter import PointSearch, find_point

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "25"))
SECONDS = 1.5

NUMBERS = ("0", "1", "1", "2", "3", "(1/2)", "(-1)", "(-2)", "(1/10)", "E")
UNARY = (
    *("exp({})", "exp(-{})", "log({})", "log(1 + {})", "log(1 + exp({}))", "log(1 + {}**2)"),
    *("sqrt({})", "sqrt(1 + {}**2)", "sqrt({}**2)", "tanh({})", "cosh({})", "sinh({})"),
    *("erf({})", "erfc({})", "Phi({})", "Abs({})", "(-{})", "({}**2)", "({}**3)", "(1/{})"),
    *("({}**(1/3))", "({}**(3/2))", "({}**-2)", "({}**0)", "(2**{})"),
)
BINARY = (
    *("({} + {})", "({} - {})", "({}*{})") * 3,
    *("({}/{})", "({}**{})", "Min({}, {})", "Max({}, {})"),
    *("Piecewise(({}, X < 1), ({}, True))", "Piecewise(({}, X == 0), ({}, True))"),
)
RANGES = (
    *("", "X > 0", "X > 0", "X >= 0", "X >= 0", "X >= 1", "X > 1", "0 < X < 1", "0 <= X <= 1"),
    *("-1 <= X <= 1", "X > -1", "X < 0", "X != 0", "X != 1", "X**2 >= 1", "X < -1 or X > 2"),
    "1/2 <= X <= 3",
)
LINKS = (
    "x <= y",
    "x < y",
    "x + y == 1",
    "x*y >= 1",
    "y <= x**2",
    "y >= exp(x)",
    "x**2 + y**2 <= 4",
)
# F and G are formulas in X, and # is a relation. Most shapes are tight somewhere.
SHAPES = (
    *("F(x) # G(x)", "F(x) # C", "F(x) # F(C)", "F(x) # F(C)", "F(x) # G(x) + F(C) - G(C)"),
    *("F(x) # F(y)", "F((x + y)/2) # (F(x) + F(y))/2", "F(x + y) # F(x) + F(y)"),
    *("(F(x) - F(y))*(x - y) # 0", "F(x) + G(y) # F(C) + G(C)", "Abs(F(x) - F(y)) # Abs(x - y)"),
    *("exp(F(x)) # 1 + F(x)", "log(F(x)) # F(x) - 1", "F(x)**2 + G(y)**2 # 2*F(x)*G(y)"),
    *("x*F(x) # x*G(x)", "F(x) # F(x + 1)", "F(2*x) # 2*F(x)", "F(x) # F(-x)", "F(x*y) # y*F(x)"),
    *("F(x)**y # 1 + y*(F(x) - 1)", "F(x)/G(x) # 0", "F(C) # F(x) # G(x)"),
)
PROBES = [Fraction(n, 2) for n in range(-6, 9)] + [
    centre + side * Fraction(10) ** power
    for centre in (0, 1, -1)
    for side in (-1, 1)
    for power in (-12, -3, -1, 1, 4)
]


def formula(chance, depth):
    if depth == 0:
        return "X" if chance.random() < 0.75 else chance.choice(NUMBERS)
    if chance.random() < 0.55:
        return chance.choice(UNARY).format(formula(chance, depth - 1))
    parts = (formula(chance, chance.randrange(depth)) for _ in range(2))
    return chance.choice(BINARY).format(*parts)


def apply(shape, letter, body):
    """Write out each call of F or G."""
    while (start := shape.find(f"{letter}(")) >= 0:
        depths = itertools.accumulate((c == "(") - (c == ")") for c in shape[start + 1 :])
        end = start + 2 + list(depths).index(0)
        shape = f"{shape[:start]}({body.replace('X', shape[start + 1 : end])}){shape[end:]}"
    return shape


def generate(chance):
    """A claim with # for its relation, its hypotheses, and its integer variables."""
    shape = chance.choice(SHAPES).replace("C", chance.choice(NUMBERS))
    for letter in "FG":
        shape = apply(shape, letter, formula(chance, chance.choice((1, 1, 2, 2, 3))))
    if chance.random() < 0.1:
        shape += chance.choice((" + 1e-15", " - 1e-15", " + 1/100", " - 1/100"))
    names = variables(parse_condition(shape.replace("#", "<")))
    shared = chance.choice(RANGES)
    ranges = [shared if chance.random() < 0.7 else chance.choice(RANGES) for _ in names]
    hypotheses = [text.replace("X", name) for name, text in zip(names, ranges, strict=True) if text]
    if len(names) == 2 and chance.random() < 0.5:
        hypotheses.append(chance.choice(LINKS))
    return shape, hypotheses, [name for name in names if chance.random() < 0.08]


def is_admitted(hypotheses, point, *, ties=(True,)):
    with suppress(Undefined):
        return all(truth(text, point) in ties for text in hypotheses)
    return False


def check_proved(claim, hypotheses, integer, chance):
    conditions = [parse_condition(text) for text in hypotheses]
    names = variables(parse_condition(claim), *conditions)
    points = list(itertools.product(PROBES, repeat=len(names)))
    for values in chance.sample(points, min(len(points), 150)):
        point = dict(zip(names, values, strict=True))
        with suppress(Unclear):
            if all(point[n].denominator == 1 for n in integer) and is_admitted(hypotheses, point):
                assert truth(claim, point) is not False, point
    search = PointSearch(conditions, against=parse_condition(claim), integer=integer)
    assert search.run(time.monotonic() + SECONDS, rounds=2, evaluations=1500) is None


def is_accepted(statement, proof):
    with suppress(Rejected):
        return check("inequality", statement, proof) == "proved"
    return False


def check_reuse(certificate, chance):
    """The prover never offers steps for a false claim, so try its steps on altered claims.

    The kernel may accept them, but then the altered claim must be true as well.
    """
    stated = certificate.statement
    for _ in range(6):
        claim, hypotheses = stated["claim"], list(stated["given"])
        names = variables(parse_condition(claim))
        if hypotheses and names and chance.random() < 0.6:
            wider = chance.choice(RANGES[1:]).replace("X", chance.choice(names))
            hypotheses[chance.randrange(len(hypotheses))] = wider
        else:
            claim = chance.choice([claim.replace("=", ""), claim + " + 1e-15", claim + " - 1e-15"])
        with suppress(InputError, LimitExceeded):
            conditions = [parse_condition(text) for text in hypotheses]
            point = find_point(conditions, time.monotonic() + 0.2, names=names)
            altered = {"claim": claim, "given": hypotheses, "integer": []}
            # z3 can spend minutes on a step that was not made for this claim.
            proof = {**certificate.proof, "point": point}
            if run_limited(partial(is_accepted, altered, proof), seconds=SECONDS):
                check_proved(claim, hypotheses, [], chance)


def check_refuted(claim, hypotheses, integer, witness):
    assert is_admitted(hypotheses, witness, ties=(True, None))
    assert all("/" not in witness[name] for name in integer)
    outcome = truth(claim, witness)
    if outcome is None:
        outcome = truth(claim, witness, digits=1500)
    assert outcome is not True


def checked_verdict(claim, hypotheses, integer, chance):
    finding = prove(claim, given=hypotheses, integer=integer, timeout=SECONDS)
    with suppress(Unclear):
        if finding.verdict == "proved":
            check_proved(claim, hypotheses, integer, chance)
            check_reuse(finding.certificate, chance)
            negation = prove(f"not ({claim})", given=hypotheses, integer=integer, timeout=SECONDS)
            assert negation.verdict != "proved"
        elif finding.verdict == "refuted":
            check_refuted(claim, hypotheses, integer, finding.witness)
        elif "is undefined" in finding.summary:
            with pytest.raises(Undefined):
                truth(claim, finding.witness or {})
            return "undefined"
        return str(finding.verdict)
    return "beyond the oracle"


def test_verdicts_agree_with_the_oracle():
    tally = Counter()

    # Each formula is tried both ways round, and strictly if it holds, since one way is often true.
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.integers(0, 2**48))
    def try_one(seed):
        chance = random.Random(seed)
        shape, hypotheses, integer = generate(chance)
        pending = ["<=", ">="]
        for relation in pending:
            claim = shape.replace("#", relation)
            try:
                verdict = checked_verdict(claim, hypotheses, integer, chance)
            except Exception as error:
                error.add_note(f"claim {claim!r}, given {hypotheses}, integer {integer}")
                raise
            tally[verdict] += 1
            if verdict == "undefined":
                break
            if verdict == "proved" and relation in ("<=", ">="):
                pending.append(relation[0] if relation == "<=" or seed % 2 else "==")

    try_one()
    print(f"\n{tally.total()} claims: {dict(tally.most_common())}")
    assert tally["proved"] and tally["refuted"]
