"""The kernel's algebra against mpmath, which evaluates each formula just as it is written."""

from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from theory._formula import Node, name, number, parse_tree
from verify._algebra import Rejected
from verify._algebra.balls import enclose
from verify._algebra.derivatives import derivative
from verify._algebra.enclosures import evaluate, positive_on
from verify._algebra.factors import factor, reduced
from verify._algebra.reading import read, read_fact
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE, Context, Fact, Undetermined
from verify._algebra.terms import TooLarge, raised

OPERATIONS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "**": lambda a, b: a**b,
    "Min": min,
    "Max": max,
    "Abs": abs,
    "Phi": mpmath.ncdf,
    "sigmoid": lambda a: 1 / (1 + mpmath.exp(-a)),
    "softplus": lambda a: mpmath.log(1 + mpmath.exp(a)),
    "Phi_inv": lambda a: mpmath.sqrt(2) * mpmath.erfinv(2 * a - 1),
    **{op: getattr(mpmath, op) for op in ("exp", "log", "sqrt", "tanh", "cosh", "sinh", "erf")},
    **{op: getattr(mpmath, op) for op in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{op: getattr(mpmath, op) for op in ("gamma", "loggamma", "digamma")},
}
BINARY = ("+", "-", "*", "/", "**", "Min", "Max")
POWERS = [number(Fraction(text)) for text in ("2", "3", "-1", "-2", "1/2", "3/2", "-1/3")]

formulas = st.recursive(
    st.sampled_from([name("x"), name("y"), name("x"), *map(number, (1, 2, Fraction(3, 4), -1))]),
    lambda inner: st.one_of(
        st.builds(Node, st.sampled_from(BINARY), st.tuples(inner, inner)),
        st.builds(Node, st.sampled_from(BINARY[:4]), st.tuples(inner, inner)),
        st.builds(Node, st.just("**"), st.tuples(inner, st.sampled_from(POWERS))),
        st.builds(Node, st.sampled_from(sorted({*OPERATIONS} - {*BINARY})), st.tuples(inner)),
    ),
    max_leaves=7,
)
values = st.sampled_from([Fraction(n, 64) for n in (-151, -77, -21, 13, 45, 83, 171)])
points = st.fixed_dictionaries({"x": values, "y": values.map(lambda v: v + Fraction(1, 256))})


def reference(node, point):
    if node.op in ("name", "number"):
        value = point.get(node.value, node.value)
        return mpmath.mpmathify(value)
    return OPERATIONS[node.op](*(reference(arg, point) for arg in node.args))


def ball(term, point):
    with ctx.workprec(400):
        return evaluate(term, {k: arb(fmpq(v.numerator, v.denominator)) for k, v in point.items()})


def sign_at(term, point):
    value = ball(term, point)
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else NULL


def read_near(node, point):
    """The term for the formula, in the case of each sign that holds at the point."""
    assume(abs(enclose(node, point, 100)) < 1e6)
    context = Context()
    for _ in range(40):
        try:
            return context, read(context, node)
        except Undetermined as need:
            assume(sign_at(need.term, point) != NULL)
            context = context.assume(Fact(need.term, sign_at(need.term, point)))
        except TooLarge:
            assume(False)
    raise AssertionError("the same signs are asked for again and again")


def agree(value, expected, tolerance=1e-30):
    return abs(mpmath.mpf(value.mid().str(60, radius=False)) - expected) <= tolerance


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(80):
        yield


@settings(max_examples=250)
@given(formulas, points)
def test_a_term_keeps_its_value_when_read_reduced_printed_or_factored(node, point):
    context, term = read_near(node, point)
    expected = reference(node, point)
    assert agree(ball(term, point), expected)
    assert agree(ball(reduced(term), point), expected)
    assert agree(enclose(parse_tree(str(term)), point, 400), expected)
    scale, factors = factor(term)
    with ctx.workprec(400):
        product = arb(scale)
        for base, exponent in factors:
            product *= ball(raised(base, exponent), point)
    assert agree(product, expected)
    assert sign_at(term, point) & context.signs(term) or abs(expected) < 1e-30


@settings(max_examples=100)
@given(formulas, points)
def test_a_derivative_matches_differences(node, point):
    _, term = read_near(node, point)
    step = Fraction(1, 2**70)
    ahead, behind = (reference(node, {**point, "x": point["x"] + h}) for h in (step, -step))
    assert agree(ball(derivative(term, "x"), point), (ahead - behind) * 2**69, 1e-15)


@settings(max_examples=100)
@given(formulas, points, st.sampled_from([fmpq(1, 2), fmpq(1, 64)]))
def test_no_box_is_positive_around_a_point_that_is_not(node, point, width):
    _, term = read_near(node, point)
    below = term - read(Context(), number(Fraction(str(ball(term, point).upper().fmpq()))))
    corner = {k: fmpq(v.numerator, v.denominator) for k, v in point.items() if k in term.variables}
    assert not positive_on(below, {k: (v, v + width) for k, v in corner.items()}, 100)


@pytest.mark.parametrize(
    ("left", "right", "conditions"),
    [
        ("log(4*x*y)", "2*log(2) + log(-x) + log(-y)", ["x < 0", "y < 0"]),
        ("sqrt(x**2)", "-x", ["x <= 0"]),
        ("(x**2)**(3/2)", "-x**3", ["x <= 0"]),
        ("b*b**(1/(p - 1))", "b**(p/(p - 1))", ["b > 0", "p > 1"]),
        ("tanh(x/2)", "2/(1 + exp(-x)) - 1", []),
        ("Phi(x) + Phi(-x)", "1", []),
        ("sqrt(12)/sqrt(3)", "8**(1/3)", []),
        ("x**y", "1", ["x == 0", "y == 0"]),
    ],
)
def test_equal_formulas_cancel(left, right, conditions):
    context = Context(read_fact(Context(), parse_tree(text)) for text in conditions)
    assert context.signs(read(context, parse_tree(f"{left} - ({right})"))) == NULL


@pytest.mark.parametrize(
    "text", ["x/x", "exp(log(x))", "sqrt(x)**2", "0*log(x)", "x**y", "1/(x - x)", "(x**(1/3))**3"]
)
def test_simplifying_does_not_hide_a_domain(text):
    with pytest.raises(Rejected):
        read(Context(), parse_tree(text))


def test_a_term_too_large_to_expand_is_refused():
    with pytest.raises(TooLarge):
        read(Context(), parse_tree("(a + b + c + d + e + f + g + 1)**30"))
