"""The kernel accepts a loss's certificate for its own statement and for no false one."""

import pytest

from verify._algebra import Rejected
from verify._kinds.loss import decide
from verify._theories import check

SMOOTH = "Piecewise((1 - z, z < 0), (1/(1 + z), True))"
KINKED = "Piecewise((1 - z/2, z < 0), (1/(1 + z), True))"
CROSSING = "Max(2 - z, exp(-z))"


def statement(loss, *properties, given=(), **more):
    return {"loss": loss, "given": list(given), "properties": list(properties), **more}


def proof_of(claim, verdict):
    finding = decide(claim, 300)
    assert finding.verdict == verdict == check("loss", claim, finding.certificate.proof)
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


@pytest.mark.parametrize(
    "change",
    [
        {"cuts": []},
        {"cuts": ["1"]},
        {"cuts": ["0", "0"]},
        {"cuts": ["1", "0"]},
        {"cuts": ["z"]},
        {"cuts": ["-1", "z", "-2"]},
        {"cuts": ["1", "z", "2"]},
        {"fails": "curvature", "point": {"z": "-1"}},
        {"fails": "no_kink", "point": {}},
        {"fails": "limit", "point": {}},
        {"definition": "curvature", "point": {"z": "0", "y": "1"}},
        {"definition": "slope", "point": {"z": "1", "y": "0"}},
    ],
)
def test_an_altered_proof_is_rejected(change):
    claim = statement(SMOOTH, "convex", "decreasing")
    with pytest.raises(Rejected):
        check("loss", claim, proof_of(claim, "proved") | change)


def test_lemmas_cannot_be_left_out():
    claim = statement("log(1 + exp(-z))", "smooth", smoothness="0.26")
    with pytest.raises(Rejected):
        check("loss", claim, proof_of(claim, "proved") | {"lemmas": {}})


def test_a_refutation_is_for_its_own_property_and_its_own_piece():
    proof = proof_of(statement(KINKED, "convex"), "refuted")
    with pytest.raises(Rejected):
        check("loss", statement(KINKED, "continuous"), proof)
    # The left piece is negative at z = 5, where it is not the loss.
    with pytest.raises(Rejected):
        check(
            "loss", statement(KINKED, "nonnegative"), proof | {"fails": "sign", "point": {"z": "5"}}
        )


def test_a_point_beside_a_crossing_does_not_stand_for_it():
    claim = statement(CROSSING, "continuous")
    proof = proof_of(claim, "proved")
    beside = {"z": f"{proof['cuts'][0]} + 1e-12"}
    with pytest.raises(Rejected):
        check("loss", claim, proof | {"fails": "no_jump", "point": beside})


@pytest.mark.parametrize("rule", ["sign", "no_jump", "no_rise", "start"])
def test_a_missing_value_refutes_nothing(rule):
    proof = {"parameters": {}, "cuts": [], "lemmas": {}, "fails": rule, "point": {}}
    with pytest.raises(Rejected, match="unmet"):
        check("loss", statement("exp(-z)*z/z", "tail_function"), proof)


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
    ("bounds", "attained"),
    [
        ({"smoothness": "1.999999999999"}, [1, -1]),
        ({"at_least": "2.000000000001", "smoothness": "3"}, [1, -1]),
        ({"at_least": "16"}, [1, "-1/2"]),
        ({}, [0, 1]),
    ],
)
def test_both_ends_of_the_smoothness_enclosure_are_checked(bounds, attained):
    claim = statement(SMOOTH, "smooth", smoothness="2")
    proof = proof_of(claim, "proved")
    claim["at_least"] = "2"
    assert check("loss", claim, proof | {"attained": [1, -1]}) == "proved"
    with pytest.raises(Rejected):
        check("loss", claim | bounds, proof | {"attained": attained})
