import math
import time
from fractions import Fraction
from itertools import cycle

import pytest
from flint import fmpq

from theory._errors import InputError
from theory._formula import parse_tree, unparse
from verify._algebra import Rejected, balls
from verify._search.lemmas import FoundLemmas
from verify._theories import check, decoded
from verify._theories.descent.goals import goals
from verify._theories.descent.records import (
    Argument,
    Certificate,
    Induction,
    Proof,
    Statement,
    Summand,
)
from verify._theories.descent.rules import check_proof
from verify._theories.descent.run import Run
from verify._theories.descent.setting import Setting

LOSS = {"function": ["convex", "nonnegative"], "points": ["u"], "start": "0"}
REFERENCE = ["eta <= 1/beta", "eps > 0", "f(u) <= eps"]
SMOOTH = {"function": ["nonnegative"], "smooth": "upper", "points": ["x", "y"]}
CONVEX = {"function": ["convex"], "minimiser": "u", "horizons": []}

LEMMAS = {
    1: LOSS | {"claim": "norm(w(T)) <= 2*norm(u) + 2*sqrt(eta*eps*T)", "given": REFERENCE},
    # With eps on the left the table shows the slack in the first term, as the reference does.
    2: LOSS | {"claim": "f(w(T)) - 2*eps <= norm(u)^2/(eta*T)", "given": REFERENCE},
    5: LOSS
    | {
        "method": "sgd",
        "claim": "norm(mean(w(t))) <= 2*norm(u) + 2*sqrt(eta*eps*T)",
        "given": REFERENCE,
    },
    6: LOSS
    | {
        "method": "sgd",
        "claim": "mean(f(w(t))) - 2*mean(f(u)) <= norm(u)^2/(2*eta*T)",
        "given": ["eta <= 1/(2*beta)"],
    },
    9: SMOOTH | {"claim": "norm(grad(x))^2 <= 2*beta*f(x)"},
    10: SMOOTH | {"claim": "f(x) <= 2*f(y) + beta*norm(x - y)^2"},
}
TEXTBOOK = CONVEX | {
    "claim": "f(w(T)) - f(u) <= norm(w(1) - u)^2/(2*eta*(T - 1))",
    "given": ["eta <= 1/beta", "T >= 2"],
}


def setting(statement):
    return Setting(decoded(statement, Statement))


def ratios(finding):
    [table] = finding.evidence.tables
    return [row[-1] for row in table.rows]


@pytest.mark.parametrize(
    ("lemma", "worst"),
    [
        (1, [0, 0.5, 0.579, 0.611]),
        (2, [1, 0.4, 0.294, 0.270]),
        (5, [0, 0.25, 0.447, 0.566]),
        (6, [1, 1, 1, 1]),
        (9, [1]),
        (10, [1]),
    ],
)
def test_lemmas_are_proved_with_the_reference_tightness(decide, lemma, worst):
    finding = decide("descent", **LEMMAS[lemma])
    assert finding.verdict == "proved"
    assert ratios(finding) == pytest.approx(worst, abs=1e-3)


def test_tightness_agrees_with_pepit(decide):
    pepit = pytest.importorskip("PEPit")
    from PEPit.functions import SmoothConvexFunction

    def worst_case(iterates):
        problem = pepit.PEP()
        f = problem.declare_function(SmoothConvexFunction, L=1)
        best = f.stationary_point()
        w = problem.set_initial_point()
        problem.set_initial_condition((w - best) ** 2 <= 1)
        for _ in range(iterates - 1):
            w = w - 0.75 * f.gradient(w)
        problem.set_performance_metric(f(w) - f(best))
        return problem.solve(verbose=0, solver="CLARABEL") * 2 * 0.75 * (iterates - 1)

    shorter = {"given": ["eta <= 3/(4*beta)", "T >= 2"], "horizons": [2, 4, 7]}
    finding = decide("descent", **TEXTBOOK | shorter)
    assert ratios(finding) == pytest.approx([worst_case(T) for T in (2, 4, 7)], abs=1e-3)


@pytest.mark.parametrize(
    "table",
    [
        TEXTBOOK,
        CONVEX | {"claim": "f(w(T)) <= f(w(1))", "given": ["eta <= 2/beta", "T >= 1000"]},
        CONVEX
        | {
            "method": "sgd",
            "claim": "norm(w(T) - u) <= R",
            "given": ["norm(w(1) - u) <= R", "eta <= 2/beta"],
        },
        CONVEX | {"claim": "norm(w(T) - u) <= norm(w(1) - u)", "given": ["eta <= 2/beta"]},
        CONVEX
        | {"claim": "norm(grad(w(T))) <= L*norm(w(1) - u)/T", "smoothness": "L", "step": "1/L"},
        CONVEX
        | {
            "claim": "f(mean(w(t + 1))) - f(u) <= R^2/(2*eta*T)",
            "given": ["eta <= 1/beta", "norm(w(1) - u) <= R"],
        },
        CONVEX
        | {
            "function": [],
            "claim": "mean(norm(grad(w(t)))^2) <= 2*(f(w(1)) - f(u))/(eta*T)",
            "given": ["eta <= 1/beta"],
        },
        CONVEX | {"claim": "f(w(3)) - f(u) <= norm(w(1) - u)^2/10", "smoothness": 1, "step": 1},
        CONVEX
        | {
            "claim": "f(w(T)) - f(u) <= beta*norm(w(1) - u)^2/(4*T - 2)",
            "step": "1/beta",
            "given": ["T <= 3"],
        },
        SMOOTH | {"claim": "norm(grad(x)) <= sqrt(2*beta*f(x))"},
        SMOOTH | {"claim": "dot(x, y) <= norm(x)^2/(2*c) + c*norm(y)^2/2", "given": ["c > 0"]},
        SMOOTH | {"claim": "norm(x + y) <= norm(x) + norm(y)", "horizons": []},
    ],
    ids=lambda table: table["claim"],
)
def test_statements_from_neither_paper_are_proved(decide, table):
    finding = decide("descent", **table)
    assert finding.verdict == "proved", finding.summary


MUTANTS = [
    (1, {"claim": "norm(w(T)) <= norm(u) + 2*sqrt(eta*eps*T)"}),
    (2, {"claim": "f(w(T)) - 2*eps <= 0.9999*norm(u)^2/(eta*T)"}),
    (2, {"claim": "f(w(T)) - 1.999*eps <= norm(u)^2/(eta*T)"}),
    (2, {"given": ["eta <= 1.001/beta", *REFERENCE[1:]]}),
    (2, {"function": ["convex"]}),
    (2, {"function": ["nonnegative"]}),
    (2, {"start": None}),
    (5, {"claim": "norm(mean(w(t))) <= 2*norm(u) - 2*sqrt(eta*eps*T)"}),
    (6, {"claim": "mean(f(w(t))) - 2*mean(f(u)) <= norm(u)^2/(2.001*eta*T)"}),
    (6, {"given": ["eta <= 1/beta"]}),
    (9, {"claim": "norm(grad(x))^2 <= (2 - 1e-15)*beta*f(x)"}),
    (9, {"claim": "norm(grad(x))^2 < 2*beta*f(x)"}),
    (9, {"function": ["convex"]}),
    (10, {"claim": "f(x) <= 1.999*f(y) + beta*norm(x - y)^2"}),
]


@pytest.mark.parametrize(("lemma", "change"), MUTANTS, ids=str)
def test_mutants_are_refuted_and_cannot_borrow_the_certificate(decide, rejects, lemma, change):
    table = {key: value for key, value in (LEMMAS[lemma] | change).items() if value is not None}
    refutation = decide("descent", **table)
    assert refutation.verdict == "refuted", refutation.summary
    original = decide("descent", **LEMMAS[lemma])
    assert rejects(refutation, **original.certificate.statement)
    # Under the mutant's own goals and with every lemma that can be proved, the sums still fail.
    mutant = setting(refutation.certificate.statement)
    proof = decoded(original.certificate.proof, Certificate).proof
    with pytest.raises(Rejected):
        pairs = zip(goals(mutant.claim, proof.splits_square), cycle(proof.arguments.values()))
        borrowed = Proof({unparse(goal): used for goal, used in pairs}, proof.splits_square)
        check_proof(mutant, borrowed, FoundLemmas(time.monotonic() + 60))


def test_a_negative_power_of_the_horizon_stays_exact(read):
    run = Run(setting(read("descent", **LEMMAS[9])), {}, fmpq(1), 3)
    assert run.constant(parse_tree("T^(-1)"), run.end) == fmpq(1, 3)


def test_a_step_that_is_not_rational_is_undecided_with_advice(decide):
    finding = decide("descent", **TEXTBOOK, step="1/(beta*sqrt(T))")
    assert finding.verdict == "undecided"
    assert "rational" in finding.summary


def test_a_claim_about_gd_does_not_pass_for_sgd(decide, rejects):
    assert rejects(decide("descent", **LEMMAS[2]), method="sgd")


def _argument(proof):
    return next(iter(proof["proof"]["arguments"].values()))


def _induction(proof):
    return _argument(proof)["induction"]


def _step(proof):
    return _induction(proof)["step"]


def _cancel_a_negative_weight(proof):
    term = _step(proof)[0]
    _step(proof).extend([term | {"weight": "1"}, term | {"weight": "-1"}])


def _cancel_a_negative_factor(proof):
    term = _step(proof)[0]
    _step(proof).extend([term, term | {"factors": [*term.get("factors", []), "-1"]}])


def _scale_by_nothing(proof):
    _argument(proof).update(scale="0")
    _induction(proof).update(potential="0", base=[], step=[], end=[])


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda p: _step(p)[0].update(weight=str(Fraction(_step(p)[0]["weight"]) + 1)), "identity"),
        (lambda p: _step(p).pop(), "identity"),
        (lambda p: _induction(p).update(potential="0"), "identity"),
        (lambda p: _argument(p).update(least=2), "T >= 2"),
        (lambda p: _induction(p).update(start=5), "too late"),
        (lambda p: _argument(p).pop("induction"), "T <= "),
        (_scale_by_nothing, "0 > 0"),
        (lambda p: p["proof"]["arguments"].clear(), "no argument"),
        (lambda p: p.pop("proof"), "data"),
        (lambda p: p.pop("relies_on"), "not shown to follow"),
        (lambda p: p["instance"]["parameters"].update(eta="2"), "break a hypothesis"),
        (_cancel_a_negative_weight, "negative"),
        (_cancel_a_negative_factor, "-1 >= 0"),
        (lambda p: _step(p).append({"weight": "0", "hypothesis": "-f(u)"}), "no hypothesis"),
        (lambda p: _step(p).append({"weight": "0", "fact": "minimality"}), "this class"),
        (lambda p: _step(p).append({"weight": "0", "fact": "square"}), "more points"),
    ],
)
def test_an_altered_proof_is_rejected(decide, rejects, alter, reason):
    finding = decide("descent", **LEMMAS[2])
    assert not rejects(finding)
    assert reason in rejects(finding, alter)


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda p: p["instance"]["functions"][0][0].update(f="1000"), "no function of the class"),
        (lambda p: p["instance"]["functions"][0].pop(), "do not give the function"),
        (lambda p: p["instance"]["parameters"].update(T="3/2"), "whole number"),
        (lambda p: p["instance"]["parameters"].update(beta="1/1000"), "no function of the class"),
    ],
)
def test_altered_data_are_rejected(decide, rejects, alter, reason):
    assert reason in rejects(decide("descent", **LEMMAS[6] | {"given": ["eta <= 1/beta"]}), alter)


@pytest.mark.parametrize(
    ("table", "axioms"),
    [
        (LEMMAS[9], {"upper bound", "nonnegativity", "inner products"}),
        (
            LEMMAS[9] | {"function": ["convex"]},
            {"smooth interpolation"},
        ),
        (
            LEMMAS[9] | {"claim": "norm(grad(x))^2 < 2*beta*f(x)"},
            {"smooth interpolation", "least value of the interpolant"},
        ),
        (
            SMOOTH | {"claim": "norm(x + y) <= norm(x) + norm(y)", "horizons": []},
            {"square", "inner products", "squaring both sides", "splitting a square"},
        ),
        (CONVEX | {"claim": "norm(grad(u))^2 == 0"}, {"gradient at a minimiser", "inner products"}),
    ],
)
def test_a_theorem_lists_just_the_axioms_that_it_used(decide, table, axioms):
    assert set(decide("descent", **table).axioms) == axioms


def test_a_theorem_states_what_the_kind_implies(decide):
    stored = decide("descent", **LEMMAS[6]).certificate
    theorem = check(stored.kind, stored.statement, stored.proof)
    assert {
        "beta > 0",
        "T >= 1",
        "w(1) == 0",
        "for every step(t, w(t + 1) == w(t) - eta*grad(w(t), t))",
        "for every step(t, for every vector(X, f(X, t) >= 0))",
    } <= set(map(unparse, theorem.hypotheses))
    assert unparse(theorem.conclusion.args[0]) == (
        "mean(f(w(t), t) for t in 1..T) - 2*mean(f(u, t) for t in 1..T)"
    )
    assert theorem.integers == {"T"}


def test_new_functions_serve_in_hypotheses_and_counterexamples(decide):
    table = SMOOTH | {"claim": "norm(grad(x))^2 <= c*beta*f(x)"}
    assert decide("descent", **table, given=["c >= 2", "sin(c) > 0"]).verdict == "proved"
    assert decide("descent", **table, given=["c == 1", "floor(c) == 1"]).verdict == "refuted"


def test_an_explicit_counterexample_is_the_function_named(decide):
    claim = "f(w(T)) - f(u) <= beta*norm(w(1) - u)^2/(4*T - 2)*Min(1, 1/log(T + 1/2))"
    finding = decide("descent", **CONVEX, claim=claim, step="1/beta")
    assert finding.verdict == "refuted"
    function = parse_tree(finding.witness["f(x)"])
    for sample in finding.certificate.proof["instance"]["functions"][0]:
        value = balls.enclose(function, {"x": Fraction(sample["at"][0])}, 64)
        assert math.isclose(value, Fraction(sample["f"]), abs_tol=1e-12)


def test_a_convex_class_is_not_refuted_by_a_concave_function(decide):
    finding = decide("descent", **LEMMAS[9] | {"function": ["convex"]})
    assert "-x**2" not in finding.witness["f(x)"]


def test_contradictory_hypotheses_are_undecided(decide):
    finding = decide("descent", **LOSS, claim="f(u) <= -1", given=["f(u) < 0"])
    assert finding.verdict == "undecided"
    assert "hypotheses" in finding.summary


def test_a_bound_that_is_undefined_for_one_step_is_undecided(decide):
    finding = decide("descent", **TEXTBOOK | {"given": ["eta <= 1/beta"]})
    assert finding.verdict == "undecided"
    assert "T - 1" in finding.summary


@pytest.mark.parametrize("factor", ["sqrt(a)", "log(a)"])
def test_a_mean_of_vectors_must_be_defined(read, factor):
    point = f"mean({factor}*w(t))"
    square = Summand("1", fact="square", points=(point,), at="T")
    argument = Argument(1, "1", induction=Induction("0", 1, (), (), (square,)))

    def attempt(*given):
        stated = setting(read("descent", claim=f"norm({point})^2 >= 0", given=list(given)))
        proof = Proof({f"norm({point})**2 - 0": argument})
        check_proof(stated, proof, FoundLemmas(time.monotonic() + 900))

    attempt("a > 0")
    with pytest.raises(Rejected, match=r"`a >=? 0`"):
        attempt()


def test_a_smoothness_under_another_name_gets_a_hint(decide):
    finding = decide("descent", **SMOOTH, claim="norm(grad(x))^2 <= 2*L*f(x)", given=["L > 0"])
    assert finding.verdict == "refuted"
    assert "'smoothness'" in finding.summary


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"claim": "f(x) >= 0"}, "list free vectors in 'points'"),
        ({"claim": "w(T) <= 1"}, "cannot take a vector and a number"),
        ({"claim": "norm(f(w(1))*w(1)) >= 0"}, "scaled by parameters only"),
        ({"claim": "diff(eta*f(w(T)), eta) == f(w(T))"}, "diff"),
        ({"claim": "diff(g, eta) >= 0", "definitions": {"g": "eta*f(w(T))"}}, "diff"),
        ({"claim": "Integral(f(s*w(1)), (s, 0, 1)) >= 0"}, "Integral"),
        ({"claim": "f(w(t)) >= 0"}, "t belongs inside sum"),
        ({"claim": "f(w(T - 1)) >= 0"}, "an iterate is"),
        ({"claim": "f(w(0)) >= 0"}, "an iterate is"),
        ({"claim": "f(w(1)) >= 0", "given": ["f(w(T)) >= 0"]}, "not of the run"),
        ({"claim": "f(w(1)) >= 0", "function": ["concave"]}, "convex and nonnegative"),
        ({"claim": "f(w(1)) >= 0", "step": "1/t"}, "t belongs inside sum"),
        ({"claim": "f(w(1)) >= 0", "horizons": [1000]}, "'horizons'"),
    ],
)
def test_mistakes_are_named(read, table, message):
    with pytest.raises(InputError, match=message):
        read("descent", **table)


def test_a_slightly_indefinite_answer_of_the_solver_is_rounded(decide):
    table = {"claim": "norm(grad(w(2))) <= norm(grad(w(1)))", "given": ["eta <= 2/beta"]}
    assert decide("descent", function=["convex"], horizons=[], **table).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        ("f(w(2)) <= f(w(1))", ["eta <= 1/beta", "beta >= 1e400"], "proved"),
        ("f(w(2)) <= f(w(1)) - 1e400*eta*norm(grad(w(1)))^2", ["eta <= 1/beta"], "refuted"),
    ],
)
def test_numbers_beyond_floats_do_not_stop_the_search(decide, claim, given, verdict):
    assert decide("descent", claim=claim, given=given, horizons=[1]).verdict == verdict
