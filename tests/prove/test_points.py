"""The one equation solver and the one sampler, as the prover and the other kinds use them."""

import time
from fractions import Fraction

import pytest

from theory._formula import parse_condition, parse_tree
from verify._algebra.balls import enclose
from verify._algebra.reading import read, read_fact
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE, Context
from verify._search.points import facts, find_witness
from verify._search.points.samples import Samples, sign_at
from verify._search.points.simplest import boundary
from verify._search.points.solving import roots
from verify._theories import check


@pytest.mark.parametrize(
    ("equation", "solutions"),
    [
        ("(2*x + 1)/(x - 3) == 1", ["-4"]),
        ("x**4 - 5*x**2 + 4 == 0", ["1", "-1", "2", "-2"]),
        ("x + sqrt(x) == 6", ["4"]),
        ("x**3 == -8", ["-2"]),
        ("cosh(x) == 5/4", ["log(2)", "-log(2)"]),
        ("tanh(x) == 3/5", ["log(2)"]),
        ("x**pi/x == 2", ["2**(1/(pi - 1))"]),
        ("2**x == 3*exp(x)", ["log(3)/(log(2) - 1)"]),
        ("sin(x) == 1/2", ["pi/6", "5*pi/6", "-7*pi/6"]),
        ("cos(2*x) == 1/2", ["pi/6", "-pi/6"]),
        ("tan(x) == 1", ["pi/4"]),
        ("acos(x) == 1", ["cos(1)"]),
        ("Phi_inv(x) == 2", ["Phi(2)"]),
        ("softplus(x) == log(3)", ["log(2)"]),
        ("relu(x - 1) == 2", ["3"]),
    ],
)
def test_the_solver_finds_these_roots(equation, solutions):
    found = [enclose(root, {}, 128) for root in roots(*parse_tree(equation).args, "x")]
    for solution in solutions:
        assert any(abs(ball - enclose(parse_tree(solution), {}, 128)) < 1e-30 for ball in found)


def context_of(*given):
    context = Context()
    for text in given:
        context = context.assume(read_fact(context, parse_condition(text)))
    return context


def test_the_prover_gets_only_roots_that_are_defined_in_its_context():
    context = context_of("y < 0")
    term = read(context, parse_tree("(x**2 - y)*(exp(x) + y)"))
    assert list(map(str, facts.roots(context, term, "x"))) == ["log(-y)"]


@pytest.mark.parametrize(
    ("condition", "edge"),
    [("n*p >= 3", Fraction(12)), ("2/n < p", Fraction(8)), ("n**2 < p", None), ("n > pi", None)],
)
def test_a_boundary_is_one_rational_value(condition, edge):
    assert boundary(parse_condition(condition), "n", {"p": Fraction(1, 4)}) == edge


@pytest.mark.parametrize(
    "given",
    [
        ["x > 1000", "x < 1000.001", "y > x", "y < x + 1e-6"],
        ["x > 0", "y > 0", "z > 0", "x + y + z == 3", "x*y*z > 0.99"],
        ["x > 0", "y > 0", "x**5 + y**5 + x*y == 4"],
        ["C >= 100", "x > 0", "x < 1/C", "n >= 2", "M >= C*n**2*log(n/x)", "d >= C*n*M"],
    ],
)
def test_samples_fill_a_thin_domain(given):
    context = context_of(*given)
    points = Samples().points(context, ["x"])
    assert len({float(point["x"]) for point in points}) >= 8
    assert not any(sign_at(term, p) & ~signs for term, signs in context.facts for p in points)


def test_samples_reach_each_branch_and_each_face():
    samples, circle, wedge = Samples(), context_of("x**2 + y**2 == 1"), context_of("x <= y")
    for name in "xy":
        assert ~samples.signs(circle, read(circle, parse_tree(name))) & (NEGATIVE | POSITIVE) == 0
    assert samples.signs(wedge, read(wedge, parse_tree("y - x"))) == NULL | POSITIVE


def test_a_gap_too_small_to_see_is_not_a_sample():
    context = context_of("x > 0", "y > 0", "log(1 + exp(-x - y)) >= exp(-x - y)")
    assert Samples().points(context, ["x"]) == []


def test_a_hunt_finds_what_the_samples_miss():
    context = context_of("x > 0", "y > 0", "x + y < 10")
    samples, term = Samples(), read(context, parse_tree("(x - 3.3)**2 + (y - 4.7)**2 - 0.03"))
    assert samples.signs(context, term) == POSITIVE
    assert samples.signs(context, term, hunt=NEGATIVE) == POSITIVE | NEGATIVE


def total(summand, count):
    return " + ".join(summand.format(k) for k in range(count))


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (f"{total('x{}', 40)} <= 6", [f"{total('x{}**2', 40)} <= 1"]),
        ("x99 - x0 <= 50", [f"x{k} <= x{k + 1} <= x{k} + 1" for k in range(99)]),
        (
            "x30 <= x0/2",
            ["0 < h <= 1", "x0 > 0"]
            + [f"x{k + 1} == x{k} - h*g{k}" for k in range(30)]
            + [f"0 <= g{k} <= x{k}" for k in range(30)],
        ),
    ],
    ids=["ball", "chain", "recurrence"],
)
def test_a_witness_is_found_among_many_unknowns(claim, given):
    statement = {"claim": claim, "given": given, "integer": []}
    assert check("inequality", statement, find_witness(statement, time.monotonic() + 60)).refutes
