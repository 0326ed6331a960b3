"""Certificates that the search wrote, then altered or offered for another claim."""

import json
import time
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import permutations

import msgspec
import pytest

from theory._formula import parse_tree
from verify._algebra import Rejected
from verify._algebra.signs import Context
from verify._kernel.proofs import Rule
from verify._kernel.theorem import Theorem
from verify._search.prover import find_proof, goal_in
from verify._theories import check

# A true claim, its hypotheses, and a false neighbour.
CLAIMS = {
    "hoeffding": (
        ("log(1 - p + p*exp(t)) - p*t <= t**2/8", "0 <= p <= 1"),
        ("log(1 - p + p*exp(t)) - p*t <= t**2/8.0000001", "0 <= p <= 1"),
    ),
    "limit": (("(1 - 1/n)**(n - 1) > 1/E", "n > 1"), ("(1 - 1/n)**(n - 1) > 1/E + 1e-30", "n > 1")),
    "range": (("log(1 + x) >= x - x**2", "x >= -0.5"), ("log(1 + x) >= x - x**2", "x >= -0.69")),
    "strict": (
        ("1 - Phi(x) <= exp(-x**2/2)/2", "x >= 0"),
        ("1 - Phi(x) < exp(-x**2/2)/2", "x >= 0"),
    ),
    "boxes": (
        ("exp(x - x**2) <= 1 + x + 1/1024", "0 <= x <= 1"),
        ("exp(x - x**2) <= 1 + x - 1/1024", "0 <= x <= 1"),
    ),
    "sizes": (
        ("n*sqrt(M*d) <= d/10", "n >= 1", "M >= 1", "d >= 100*n**2*M"),
        ("n*sqrt(M*d) <= d/10", "n >= 1", "M >= 1", "d >= 99*n**2*M"),
    ),
    "z3": (("x**3 + y**3 <= 1", "x**2 + y**2 <= 1"), ("x**3 + y**3 <= 1", "x**2 + y**2 <= 1.01")),
}


def statement(claim, *given):
    return {"claim": claim, "given": list(given), "integer": []}


@cache
def certificate(key):
    return json.loads(json.dumps(find_proof(statement(*CLAIMS[key][0]), time.monotonic() + 120)))


def altered(proof, change):
    """A copy of the proof for each step that the change applies to."""
    for index in range(len(proof["steps"])):
        copy = deepcopy(proof)
        change(copy["steps"][index])
        copy["steps"] = [step for step in copy["steps"] if step]
        if copy != proof:
            yield copy


def skip_the_work(step):
    step.clear()
    step["rule"] = "known"


def drop_a_goal(step):
    if step["rule"] in ("known", "arithmetic"):
        step.clear()


def rename_the_rule(step):
    step["rule"] = "trust me"


def leave_a_limit_open(step):
    step.pop("expansions", None)


def start_from_the_other_end(step):
    if "start" in step:
        step["start"] = {"low": "high", "high": "low"}[step["start"]]


def drop_a_piece(step):
    step.get("cuts", [None]).pop()


CHANGES = [
    skip_the_work,
    drop_a_goal,
    rename_the_rule,
    leave_a_limit_open,
    start_from_the_other_end,
    drop_a_piece,
]


@pytest.mark.parametrize("key", CLAIMS)
def test_a_certificate_replays_and_no_altered_one_does(key):
    true = statement(*CLAIMS[key][0])
    theorem = check("inequality", true, certificate(key))
    assert not theorem.refutes
    assert theorem.conclusion == parse_tree(true["claim"])
    assert theorem.hypotheses == tuple(map(parse_tree, true["given"]))
    copies = [copy for change in CHANGES for copy in altered(certificate(key), change)]
    assert len(copies) >= 6
    for copy in copies:
        with pytest.raises(Rejected):
            check("inequality", true, copy)


@pytest.mark.parametrize("key", CLAIMS)
def test_a_certificate_does_not_prove_a_false_neighbour(key):
    with pytest.raises(Rejected):
        check("inequality", statement(*CLAIMS[key][1]), certificate(key))


def test_a_certificate_does_not_prove_another_true_claim():
    for key, other in permutations(CLAIMS, 2):
        proof = {**certificate(key), "point": certificate(other)["point"]}
        with pytest.raises(Rejected):
            check("inequality", statement(*CLAIMS[other][0]), proof)


@pytest.mark.parametrize("point", [{}, {"n": "1"}, {"n": "1/0"}, {"n": "n"}, {"n": "2 > 1"}, None])
def test_a_proof_needs_a_point_that_meets_the_hypotheses(point):
    with pytest.raises(Rejected):
        check(
            "inequality", statement(*CLAIMS["limit"][0]), {**certificate("limit"), "point": point}
        )


@pytest.mark.parametrize("junk", [None, -1, "x", [], {"rule": 1}])
def test_junk_in_any_field_is_rejected_and_never_proves_a_false_claim(junk):
    for key, (true, false) in CLAIMS.items():
        for field in sorted({name for step in certificate(key)["steps"] for name in step}):

            def spoil(step, field=field):
                if field in step:
                    step[field] = junk

            for copy in list(altered(certificate(key), spoil))[:2]:
                with suppress(Rejected):
                    check("inequality", statement(*true), copy)
                with pytest.raises(Rejected):
                    check("inequality", statement(*false), copy)


@pytest.mark.parametrize("key", CLAIMS)
def test_better_sign_reasoning_changes_no_step(key, monkeypatch):
    """Even if every sign were evident, each rule would leave just the goals that it left."""
    true, proof = statement(*CLAIMS[key][0]), certificate(key)

    def goals():
        pending, seen = [goal_in(true)], []
        for step in msgspec.convert(proof["steps"], tuple[Rule, ...]):
            seen.append((pending[-1].context.facts, pending[-1].target))
            pending += reversed(step.applied(pending.pop()))
        return seen, pending

    before = goals()
    monkeypatch.setattr(Context, "knows", lambda context, fact: True)
    assert goals() == before


def test_a_step_may_not_rely_on_a_sign_that_it_does_not_state():
    proof = find_proof(statement("log(x) < x", "x > 0"), time.monotonic() + 120)
    proof = json.loads(json.dumps(proof))
    [unfold] = [step for step in proof["steps"] if step["rule"] == "unfold"]
    assert "x > 0" in unfold["needs"]
    with pytest.raises(Rejected, match="`x > 0` is not evident"):
        opened = {**proof, "steps": proof["steps"][1:]}
        check("inequality", statement("log(x) < x"), opened)
    del unfold["needs"]
    with pytest.raises(Rejected, match="sign of x is not established"):
        check("inequality", statement("log(x) < x", "x > 0"), proof)


def test_only_the_kernel_makes_a_theorem():
    theorem = check("inequality", statement(*CLAIMS["z3"][0]), certificate("z3"))
    with pytest.raises(TypeError):
        Theorem((), parse_tree("0 > 1"), frozenset(), False, frozenset(), frozenset(), object())
    with pytest.raises((TypeError, ValueError)):
        replace(theorem, conclusion=parse_tree("0 > 1"))
