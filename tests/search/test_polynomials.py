import json
import re
import time
from dataclasses import replace
from functools import partial

import pytest
from flint import fmpq

from theory._formula import unparse
from verify._algebra import Rejected
from verify._algebra.terms import variable
from verify._kernel.algebra import Squares
from verify._kernel.goals import Goal
from verify._kernel.logic import Assume, Lemma, Unfold
from verify._kernel.proofs import proved
from verify._prove.outline import outline
from verify._search.prover import find_proof, goal_in, polynomials
from verify._search.prover.engine import OutOfTime, Search
from verify._search.prover.polynomials.chain import Chain, text_of
from verify._search.prover.polynomials.forms import degree_of, is_cyclic
from verify._search.prover.polynomials.radicals import by_raising_equation
from verify._search.prover.polynomials.settling import settle
from verify._search.prover.polynomials.squares import by_squares
from verify._search.prover.polynomials.substitutions import corner
from verify._search.prover.polynomials.tangents import by_tangents
from verify._search.prover.strategy import plans_for
from verify._theories import check

POSITIVE = "a > 0; b > 0; c > 0"
NONNEGATIVE = "a >= 0; b >= 0; c >= 0"
TRIANGLE = "a + b > c; b + c > a; c + a > b"


def cyclic(summand, letters="abc"):
    def turned(by):
        return re.sub(
            r"\b[a-g]\b", lambda m: letters[(letters.index(m[0]) + by) % len(letters)], summand
        )

    return "(" + " + ".join(map(turned, range(len(letters)))) + ")"


def all_positive(letters):
    return "; ".join(f"{letter} > 0" for letter in letters)


IRAN = f"{cyclic('a*b')}*{cyclic('1/(a + b)**2')}"
ROOTS = cyclic("a/sqrt(a**2 + 8*b*c)")

SETTLED = {
    "one round of differences": f"{IRAN} >= 9/4; {POSITIVE}",
    "a zero off the diagonal": f"{cyclic('a**2*b')} + a*b*c <= 4; {NONNEGATIVE}; a + b + c == 3",
    "four variables": f"{cyclic('a/(b + 2*c + 3*d)', 'abcd')} >= 2/3; {all_positive('abcd')}",
    "ratios": f"{cyclic('(a/(a + b))**2', 'abcd')} >= 1; {all_positive('abcd')}",
    "no homogeneous form": f"a**2 + b**2 + c**2 + 2*a*b*c + 1 >= 2*{cyclic('a*b')}; {POSITIVE}",
    "a root of the constraint": f"{cyclic('a*b/c')} >= 3; {POSITIVE}; {cyclic('a**2')} == 3",
    "a constraint of two degrees": f"{cyclic('1/(2*a + b + c)**2')} <= 3/16; {POSITIVE}; "
    f"{cyclic('1/a')} == a + b + c",
    "slack from below": f"{cyclic('(a**5 - a**2)/(a**5 + b**2 + c**2)')} >= 0; {POSITIVE}; "
    "a*b*c >= 1",
    "slack from above": f"{cyclic('1/(1 + a*b)')} >= 3/2; {POSITIVE}; {cyclic('a**2')} <= 3",
    "quotients": f"(a - 1 + 1/b)*(b - 1 + 1/c)*(c - 1 + 1/a) <= 1; {POSITIVE}; a*b*c == 1",
    "sides of a triangle": f"{cyclic('a/(b + c)')} < 2; {POSITIVE}; {TRIANGLE}",
    "shifted variables": f"{cyclic('a/(a**2 + 1)')} <= 9/10; a >= -3/4; b >= -3/4; c >= -3/4; "
    "a + b + c == 1",
    "roots of variables": f"{cyclic('sqrt(a)')} >= {cyclic('a*b')}; {POSITIVE}; a + b + c == 3",
    "raising to a power": f"((a + b)*(b + c)*(c + a)/8)**(1/3) >= sqrt({cyclic('a*b')}/3); "
    + POSITIVE,
    "weights from below": f"{ROOTS} >= 1; {POSITIVE}",
    "weights from above": f"{cyclic('sqrt(2*a/(a + b))')} <= 3; {POSITIVE}",
    "weights against a root": f"{cyclic('a/sqrt(a + b)')} <= 5/4*sqrt(a + b + c); {POSITIVE}",
    "cube roots": f"{cyclic('(a + 7*b)**(1/3)')} <= 6; {POSITIVE}; a + b + c == 3",
    "weights that may vanish": f"{cyclic('sqrt(a + b**2)')} >= 2; {NONNEGATIVE}; a + b + c == 1",
    "roots on both sides": f"{cyclic('sqrt(a**4 + a**2*b**2 + b**4)')} >= "
    f"{cyclic('a*sqrt(2*a**2 + b*c)')}; {POSITIVE}",
    "one root with both signs": f"{cyclic('sqrt((a + b)/c)')} >= 2*{cyclic('sqrt(c/(a + b))')}; "
    + POSITIVE,
    "an irrational zero": f"{cyclic('a**2')}**2 >= 3*{cyclic('a**3*b')}",
}

SEVEN = "abcdefg"
TANGENTS = {
    "many variables": f"{cyclic('1/(8 - a)', SEVEN)} >= 1; {all_positive(SEVEN)}; "
    f"{cyclic('a', SEVEN)} == 7",
    "a curved constraint": f"{cyclic('1/a + a', 'abcd')} >= 8; {all_positive('abcd')}; "
    f"{cyclic('a**(1/2)', 'abcd')} <= 4",
    "logarithms": f"{cyclic('a*log(a)', 'abcd')} >= -log(4); {all_positive('abcd')}; "
    "a + b + c + d == 1",
    "a product": f"{cyclic('a**2 - a', 'abcde')} >= 0; {all_positive('abcde')}; a*b*c*d*e == 1",
}

SQUARES = {
    "real variables": "a**4 + b**4 + c**4 + d**4 >= 4*a*b*c*d",
    "strict": "a**4 + b**4 + c**4 + 2 > 4*a*b*c",
    "an equation": "a*b + b*c + c*d + d*a <= 1; a**2 + b**2 + c**2 + d**2 == 1",
    "products of hypotheses": "a + b + c - a*b - b*c - c*a <= 1; 0 <= a; a <= 1; 0 <= b; b <= 1; "
    "0 <= c; c <= 1; (1 - a)*(1 - b) >= 0; a*b >= 0",
}

# Each is false, but only just, or only where a hypothesis of the true one is left out.
FALSE = [
    f"{IRAN} >= 9/4 + 1e-20; {POSITIVE}",
    f"{IRAN} > 9/4; {POSITIVE}",
    f"{cyclic('(a/(a + b))**2', 'abcd')} >= 1 + 1e-20; {all_positive('abcd')}",
    f"{ROOTS} >= 1 + 1e-20; {POSITIVE}",
    f"{cyclic('a*b/c')} >= 3; {POSITIVE}; {cyclic('a**2')} <= 3",
    f"{cyclic('a/(b + c)')} < 2; {POSITIVE}",
    f"{cyclic('sqrt((a + b)/c)')} >= (2 + 1e-20)*{cyclic('sqrt(c/(a + b))')}; {POSITIVE}",
]


def statement(text):
    claim, *given = text.split("; ")
    return {"claim": claim, "given": given, "integer": []}


def chain_for(text, seconds=300):
    goal = goal_in(statement(text))
    chain = Chain(Search(plans_for, time.monotonic() + seconds), goal, is_patient=True)
    return chain.then(Assume(tuple(map(unparse, goal.claim.hypotheses)))).then(Unfold())


def accepted(text, steps):
    claim = goal_in(statement(text)).claim
    return proved(claim.hypotheses, claim.conclusion, (), steps)


def searched(text):
    stated = statement(text)
    proof = json.loads(json.dumps(find_proof(stated, time.monotonic() + 300)))
    assert not check("inequality", stated, proof).refutes
    assert outline(stated, proof)
    return proof


@pytest.mark.parametrize("name", SETTLED)
def test_the_kernel_accepts_what_each_method_finds(name):
    assert accepted(SETTLED[name], settle(chain_for(SETTLED[name])))


@pytest.mark.parametrize("name", ["a constraint of two degrees", "weights from below"])
def test_the_search_comes_to_these_methods(name):
    assert len(json.dumps(searched(SETTLED[name]))) < 20_000


@pytest.mark.parametrize("name", TANGENTS)
def test_a_tangent_leaves_one_lemma_in_one_variable(name):
    chain = chain_for(TANGENTS[name])
    [plan] = by_tangents(chain.search, chain.goal)
    assert len({step.claim for step in plan.steps if isinstance(step, Lemma)}) == 1
    searched(TANGENTS[name])


def test_no_tangent_is_offered_that_the_function_dips_below():
    chain = chain_for(f"{cyclic('1/(1 + a**2)')} <= 3/2; {POSITIVE}; a + b + c == 3")
    assert not list(by_tangents(chain.search, chain.goal))


@pytest.mark.parametrize("name", SQUARES)
def test_sums_of_squares_are_exact(name):
    steps = by_squares(chain_for(SQUARES[name]))
    assert any(isinstance(step, Squares) for step in steps)
    assert accepted(SQUARES[name], steps)


def test_equations_in_variables_of_any_sign_lead_to_squares():
    quartic, sum_of = cyclic("4*a**3 - a**4", "abcd"), partial(cyclic, letters="abcd")
    proof = searched(f"{quartic} <= 48; {sum_of('a')} == 6; {sum_of('a**2')} == 12")
    assert "squares" in {step["rule"] for step in proof["steps"]}


def test_a_root_is_cleared_from_an_equation():
    chain = chain_for(f"a*b + b*c > c*a/9; {POSITIVE}; a + b + c == 4*(a*b*c)**(1/3)")
    [plan] = by_raising_equation(chain.goal)
    [lemma], [(raised, steps)] = plan.steps, plan.hints.items()
    assert str(raised) in lemma.given and not any("1/3" in text for text in lemma.given)
    assert replace(chain, goal=Goal(chain.goal.context, raised)).then(*steps).finish()


def test_motzkins_polynomial_is_no_sum_of_squares():
    with pytest.raises(Rejected):
        by_squares(chain_for("a**4*b**2 + a**2*b**4 + c**6 >= 3*a**2*b**2*c**2"))


@pytest.mark.parametrize("text", FALSE)
def test_a_false_claim_is_not_settled(text):
    with pytest.raises(Rejected):
        settle(chain_for(text))


def test_the_methods_stop_at_the_deadline():
    chain = chain_for(SETTLED["four variables"])
    chain.search.deadline = time.monotonic()
    with pytest.raises(OutOfTime):
        settle(chain)


@pytest.mark.parametrize("text", ["exp(a*b) + c**2 >= a*b", "a**2 + b**2 >= 2*a*b"])
def test_a_goal_that_does_not_suit_gets_no_plan(text):
    chain = chain_for(text)
    hooks = polynomials.plans_before_substituting, polynomials.quick_plans
    assert not [plan for hook in hooks for plan in hook(chain.search, chain.goal)]


def test_the_corner_of_a_triangle_is_ravis():
    goal = chain_for(f"a*b*c > 0; {POSITIVE}; {TRIANGLE}").goal
    a, b, c = map(variable, "abc")
    assert set(corner(goal.context, frozenset("abc"))) == {a + b - c, b + c - a, c + a - b}


def test_degrees_and_symmetries_are_seen_through_roots():
    term = chain_for(f"{cyclic('a/sqrt(a + b)')} >= 0; {POSITIVE}").term
    assert degree_of(term, frozenset("abc")) == 0.5 and is_cyclic(term)
    assert degree_of(term + 1, frozenset("abc")) is None and not is_cyclic(term + variable("a"))


def test_a_long_sum_is_written_so_that_it_can_be_read():
    term = (variable("a") + variable("b") * fmpq(-1, 2) + 1) ** 21
    assert chain_for(f"{text_of(term)} >= 0").term == term
