"""The kernel accepts a loss's certificate for its own statement and for no false one."""

from time import monotonic

import pytest

from verify._algebra import Rejected
from verify._findings import verdict_of
from verify._kinds.loss import decide
from verify._search.lemmas import FoundLemmas, with_support
from verify._theories import check
from verify._theories.axioms import declared_by

SMOOTH = "Piecewise((1 - z, z < 0), (1/(1 + z), True))"
KINKED = "Piecewise((1 - z/2, z < 0), (1/(1 + z), True))"
CROSSING = "Max(2 - z, exp(-z))"


def statement(loss, *properties, given=(), **more):
    return {"loss": loss, "given": list(given), "properties": list(properties), **more}


def proof_of(claim, verdict):
    finding = decide(claim, 300)
    assert finding.verdict == verdict == verdict_of(check("loss", claim, finding.certificate.proof))
    return finding.certificate.proof


@pytest.mark.parametrize(
    ("loss", "key", "other"),
    [
        (SMOOTH, "convex", KINKED),
        (SMOOTH, "differentiable", SMOOTH.replace("1 - z", "1 - 1.000000000000001*z")),
        (SMOOTH, "continuous", "Piecewise((1 - z, z < 0), (2, z == 0), (1/(1 + z), True))"),
        (SMOOTH, "continuous", "Piecewise((1 - z, z < 0), (2, z == 7), (1/(1 + z), True))"),
        (SMOOTH, "nonnegative", f"{SMOOTH} - 1e-40"),
        (SMOOTH, "vanishes", f"{SMOOTH} + 1e-40"),
        (SMOOTH, "strictly_decreasing", "Piecewise((1, z < 0), (1/(1 + z), True))"),
        (SMOOTH, "smooth", "Piecewise((exp(-z), z < 0), (1/(1 + z), True))"),
        ("exp(-z)", "continuous", "exp(-z)*z/z"),
        ("exp(-z)", "differentiable", "sqrt(z^2)"),
        ("exp(-z)", "tail_function", "exp(-1.000001*z)"),
        ("exp(-z)", "tail_function", "exp(-z)*0.499999"),
        (CROSSING, "convex", "Min(2 - z, exp(-z))"),
    ],
)
def test_a_proof_does_not_carry_over_to_a_loss_without_the_property(loss, key, other):
    proof = proof_of(statement(loss, key), "proved")
    with pytest.raises(Rejected):
        check("loss", statement(other, key), proof)


def cut(*cuts, **more):
    return {"cutting": {"cuts": list(cuts), **more}}


def fails(rule, position=None, **point):
    return {"failure": {"rule": rule, "position": position, "point": point}}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (cut(), "sign of z"),
        (cut("1"), "sign of z"),
        (cut("0", "0"), "0 > 0"),
        (cut("1", "0"), "sign of z"),
        (cut("z"), "may not depend on z"),
        (cut({"zero_of": "z"}), "either side"),
        (cut("-1", {"zero_of": "z"}, "-2"), "-1 > 0"),
        (cut("1", {"zero_of": "z"}, "2"), "1 < 0"),
        (cut("0", window=["-1", "1"]), "can only refute"),
        (cut(same_as="1 - z"), "not shown to follow"),
        (cut("0", facts=["z > 0"]), "not a comparison of parameters"),
        (cut("0", facts=["a > 0"]), "not shown to follow"),
        ({"cutting": None}, "takes the loss's pieces"),
        (fails("curvature", 0, z="-1"), "not shown to fail"),
        (fails("curvature", 2, z="-1"), "no condition at that position"),
        (fails("convex_kinks", 0), "0 > 0"),
        (fails("no_kink", 0), "does not ask"),
        (fails("limit", 0), "does not ask"),
        (fails("curvature", z="0", y="1"), "not shown to fail"),
        (fails("slope", z="1", y="0"), "satisfy z < y"),
    ],
)
def test_an_altered_proof_is_rejected(change, reason):
    claim = statement(SMOOTH, "convex", "decreasing")
    with pytest.raises(Rejected, match=reason):
        check("loss", claim, proof_of(claim, "proved") | change)


def test_lemmas_cannot_be_left_out():
    claim = statement("log(1 + exp(-z))", "smooth", smoothness="0.26")
    proof = proof_of(claim, "proved")
    with pytest.raises(Rejected, match="not established"):
        check("loss", claim, proof | {"relies_on": proof["relies_on"] | {"lemmas": []}})


def test_a_refutation_is_for_its_own_property_and_its_own_piece():
    proof = proof_of(statement(KINKED, "convex"), "refuted")
    with pytest.raises(Rejected, match="does not ask"):
        check("loss", statement(KINKED, "continuous"), proof)
    # The left piece is negative at z = 5, where it is not the loss.
    with pytest.raises(Rejected, match="satisfy z < 0"):
        check("loss", statement(KINKED, "nonnegative"), proof | fails("sign", 0, z="5"))


def test_a_point_beside_a_crossing_does_not_stand_for_it():
    claim = statement(CROSSING, "continuous")
    proof = proof_of(claim, "proved")
    beside = f"{proof['cutting']['cuts'][0]} + 1e-12"
    for position in (2, 3):
        with pytest.raises(Rejected, match="!= 0` is not established"):
            check("loss", claim, proof | fails("no_jump", position, z=beside))


def supported(claim, proof):
    """With every true lemma, sign and expansion, so that no lack of one is at fault."""
    return with_support("loss", claim, {"parameters": {}} | proof, FoundLemmas(monotonic() + 300))


@pytest.mark.parametrize(
    ("rule", "position"), [("sign", 1), ("no_jump", 0), ("no_rise", 0), ("start", 0)]
)
def test_a_missing_value_refutes_nothing(rule, position):
    with pytest.raises(Rejected, match="unmet"):
        supported(statement("exp(-z)*z/z", "tail_function"), cut() | fails(rule, position))


@pytest.mark.parametrize(
    ("key", "change", "reason"),
    [
        ("vanishes", cut(window=["1", "2"]) | fails("limit", 0), "nothing of the limit"),
        ("tail_function", cut("2", window=["1", "3"]) | fails("start", 0), "nothing of the start"),
        ("tail_function", cut(window=["-2", "-1"]) | fails("sign", 0, z="-1.5"), "-2 >= 0"),
    ],
)
def test_a_window_speaks_only_of_what_is_inside_it(key, change, reason):
    with pytest.raises(Rejected, match=reason):
        supported(statement("Piecewise((-1, z < 0), (exp(-z), True))", key), change)


def test_a_split_covers_every_sign_and_gives_one_limit():
    claim, question = statement("exp(-a*z)", "vanishes"), "exp(-a*z) as z rises, given nothing"
    for signs, reason in (([">"], "a > 0|a >= 0"), (["<", "==", ">"], "depends on the sign")):
        splits = {question: {"on": "a", "signs": signs}}
        with pytest.raises(Rejected, match=reason):
            supported(claim, {"parameters": {"a": "1"}} | cut(splits=splits))


def test_the_theorem_says_all_that_was_claimed_and_names_its_axioms():
    claim = statement("log(1 + exp(-a*z))", "in_class", given=["a >= 1"], tail="exp(-z)")
    claim["smoothness"] = "a^2"
    theorem = check("loss", claim, proof_of(claim, "proved"))
    assert theorem.conclusion.free == {"a"}
    assert [part.op for part in theorem.conclusion.args] == [
        *("nonnegative", "decreasing", "convex", "smooth"),
        *("all", "smoothness_at_most"),
    ]
    assert theorem.axioms == {"a loss from its pieces", "bounded curvature"}
    assert theorem.axioms <= declared_by("loss").keys()


def test_parameters_must_meet_the_hypotheses():
    claim = statement("exp(-a*z)", "decreasing", given=["a > -1"])
    refutation = proof_of(claim, "refuted")
    with pytest.raises(Rejected):
        check("loss", claim | {"given": ["a > 0"]}, refutation)
    proof = proof_of(claim | {"given": ["a > 0"]}, "proved")
    for given in (["a > -1"], ["a > 0", "a < 0"], ["a > 0", "z > 0"]):
        with pytest.raises(Rejected):
            check("loss", claim | {"given": given}, proof)


@pytest.mark.parametrize(
    ("bounds", "reached", "reason"),
    [
        ({"smoothness": "1.999999999999"}, {}, "<= 0` is not established"),
        ({"at_least": "2.000000000001", "smoothness": "3"}, {}, "-1/1000000000000 >= 0"),
        ({"at_least": "16"}, {"where": "-1/2"}, "-1/2 > 0"),
        ({}, {"piece": 0, "where": 1}, "-2 >= 0"),
        ({}, {"sign": -1}, "-4 >= 0"),
    ],
)
def test_both_ends_of_the_smoothness_enclosure_are_checked(bounds, reached, reason):
    claim = statement(SMOOTH, "smooth", smoothness="2", at_least="2")
    right = {"piece": 1, "where": -1, "sign": 1}
    assert not check("loss", claim, supported(claim, cut("0") | {"reached": right})).refutes
    with pytest.raises(Rejected, match=reason):
        supported(claim | bounds, cut("0") | {"reached": right | reached})
