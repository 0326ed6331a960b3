"""Text as people type it reads as the plain spelling does, or is refused at the right place."""

import pickle
from fractions import Fraction

import pytest
import sympy

from theory._errors import InputError
from theory._formula import (
    FormulaError,
    check_spellings,
    domain_conditions,
    number,
    parse_condition,
    parse_formula,
    parse_tree,
    rational_value,
    substitute,
    symbol,
    unparse,
    variables,
)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("x^2", "x**2"),
        ("-x^2", "-(x**2)"),
        ("2^3^x", "2**(3**x)"),
        ("x² + y⁻¹", "x**2 + y**-1"),
        ("xⁿ + Eˣ + yⁿ⁺¹ + z⁻ᵅ", "x**n + E**x + y**(n + 1) + z**-alpha"),
        ("x²^3 + 2^x² - log(x)² + |x|³", "(x**2)**3 + 2**(x**2) - log(x)**2 + Abs(x)**3"),
        ("||a|*|b|| + 𝑥*𝜋*𝐸", "Abs(Abs(a)*Abs(b)) + x*pi*E"),
        ("x^{a+1}", "x**(a+1)"),
        ("ln(x) + abs(x) + min(x, 1) + max(x, 1)", "log(x) + Abs(x) + Min(x, 1) + Max(x, 1)"),
        ("log2(x) + log(x, 3)", "log(x)/log(2) + log(x)/log(3)"),
        ("|a - |b|| * |c|", "Abs(a - Abs(b))*Abs(c)"),
        ("||a| - |b||", "Abs(Abs(a) - Abs(b))"),
        ("√(2·π) − [x × y]", "sqrt(2*pi) - x*y"),
        ("η*λ + Φ(ε) + Δ + x₁ + µ", "eta*lambda + Phi(epsilon) + Delta + x1 + mu"),
        ("ϵ + ϕ + ϑ", "epsilon + phi + theta"),
        ("0 ≤ x ≤ 8", "0 <= x <= 8"),
        ("x = 1 ∨ x ≠ y ∧ ¬ y ≥ 0", "x == 1 or x != y and not y >= 0"),
        ("(x > 0) & (y > 0)", "x > 0 and y > 0"),
        ("1e-3 + 2.5E+2 + .5 + 1e−2", "0.001 + 250 + 0.5 + 0.01"),
        (" x\u00a0+\n1\t", "x + 1"),
    ],
)
def test_other_spellings_read_the_same(typed, plain):
    assert parse_tree(typed) == parse_tree(plain)


@pytest.mark.parametrize("word", ["lambda", "beta", "gamma", "N", "S", "I", "e", "if", "None"])
def test_any_other_word_is_a_variable(word):
    assert parse_formula(f"{word}**2").expr == symbol(word) ** 2


@pytest.mark.parametrize("word", ["pᵢ", "𝔼", "ℰ", "ϖ"])
def test_only_its_own_spellings_give_a_constant(word):
    assert variables(parse_tree(word)) == (word,)


@pytest.mark.parametrize("text", ["xᵢ + ξ", "ℓ + l", "𝐱 + x", "ℒ + 𝓛", "ε + ϵ", "φ + 𝜙"])
def test_names_that_look_different_are_not_one_variable(text):
    with pytest.raises(InputError, match="both be read"):
        check_spellings(text)
    check_spellings("η + eta + 𝜂 + x₁ + x1 + ℓ + ϵ + epsilon + aₙ + an + µ + μ")


def test_decimals_are_exact():
    assert rational_value(parse_tree("0.1 + 0.2 - 0.3")) == 0
    assert parse_formula("0.1").expr == sympy.Rational(1, 10)


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ("2", "x", "operator is missing"),
        ("2", "(x + 1)", "operator is missing"),
        ("(a)", "(b)", "operator is missing"),
        ("log ", "x", "operator is missing"),
        ("1.2", ".3", "operator is missing"),
        ("1 + ", "lgo(x)", "did you mean log"),
        ("1 + ", "Exp(x)", "did you mean exp"),
        ("1 + ", "besselj(x)", "The functions are"),
        ("1 + ", "zeta(x)", "not available"),
        ("1 + ", "sum(a for i in 1..n)", "no sums"),
        ("1 + ", "norm(x)", "coordinates"),
        ("1 + ", "cot(x)", "with sin and cos"),
        ("1 + ", "E[X]", "not random"),
        ("", "And(a > 0, b > 0)", "a and b"),
        ("1 + ", "phi(x)", "phi*(...)"),
        ("1 + ", "Ln(x)", "did you mean log"),
        ("1 + ", "||x - y||^2", "norm"),
        ("1 + ", "|| |x| - |y| ||", "norm"),
        ("1 + ", "‖x‖", "norm"),
        ("w", "ᵀ*x", "plain power"),
        ("w", "⁽ᵗ⁾", "plain power"),
        ("x", "ᵃᵇ", "plain power"),
        ("x² ", "³", "must follow"),
        ("", "x(y + 1)", "x*(...)"),
        ("1 + ", "exp", "is a function"),
        ("", "exp(x, y)", "takes 1"),
        ("", "Max(x)", "too few"),
        ("Piecewise(", "1, x > 0)", "pair"),
        ("Piecewise((1, ", "x))", "expected a comparison"),
        ("1 + (", "x > 0)", "expected a value"),
        ("x + ", "", "missing"),
        ("x + ", "* y", "missing"),
        ("x <= ", "<= y", "missing"),
        ("1 + ", "(x", "never closed"),
        ("x", ")", "closes nothing"),
        ("[x + 1", ")", "expected ]"),
        ("2", "|x|", "a*|x|"),
        ("(x < 0) ", "| (x > 1)", "'or'"),
        ("0 < a", ", b < 1", "comma"),
        ("(0 < a)", ", b < 1", "comma"),
        ("x <= 0", ",5", "comma"),
        ("Max(1,", "000, x)", "separator"),
        ("x ", "in [0, 1]", "0 <= x <= 1"),
        ("x ", "∈ [0, 1]", "0 <= x <= 1"),
        ("x > 0 ", "for x > 1", "hypotheses"),
        ("x ", "=< 1", "write <="),
        ("n", "!", "factorial"),
        ("x <= ", "\\frac{1}{2}", "LaTeX"),
        ("np", ".exp(x)", "prefix"),
        ("1 + ", "exp⑴", "unexpected"),
        ("1 + ", "½", "unexpected"),
        ("1 + ", "ａnd", "unexpected"),
        ("__import__(", "'os')", "unexpected"),
        ("x**", "10001", "at most 10000"),
        ("9**", "9**9", "at most 10000"),
        ("(x**", "200)**200", "at most 10000"),
        ("2**", "sqrt(10**100)", "at most 10000"),
        ("2**", "Abs(-10**400)", "at most 10000"),
        ("1 + ", "1e999999999999", "digits"),
        ("99999**9999*", "999999**9999", "digits"),
        ("(" * 60, "(" * 900 + "x" + ")" * 960, "nest at most"),
    ],
)
def test_malformed_text_is_refused_at_its_place(before, after, says):
    with pytest.raises(FormulaError) as refusal:
        parse_tree(before + after)
    assert refusal.value.position == len(before)
    assert says in str(refusal.value)


def test_the_caret_stands_under_the_place():
    with pytest.raises(FormulaError) as refusal:
        parse_tree("a + " * 30 + "2x")
    _, excerpt, caret = str(refusal.value).splitlines()
    assert excerpt[caret.index("^") - 1 :] == "2x"


@pytest.mark.parametrize(
    "text", ["", "  ", "-" * 5000 + "x", "x" + "+x" * 5000, "x" + "**x" * 3000, "x" * 30_000]
)
def test_empty_or_oversized_text_is_refused(text):
    with pytest.raises(InputError):
        parse_tree(text)


def test_a_value_is_not_a_condition():
    with pytest.raises(FormulaError, match="expected a comparison"):
        parse_condition("x + 1")
    with pytest.raises(FormulaError, match="not a comparison"):
        parse_formula("x > 1")


@pytest.mark.parametrize(
    "text", ["1e-1990", "a - (b - c)", "(-2)**2", "(a**b)**c", "a/(b*c)", "not (a < b or b < c)"]
)
def test_text_reads_back(text):
    assert parse_tree(unparse(parse_tree(text))) == parse_tree(text)


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("x/x", ["x != 0"]),
        ("exp(log(x))", ["x > 0"]),
        ("sqrt(x)**2", ["x >= 0"]),
        ("x**-2 + y**(1/3) + z**2", ["x != 0", "y >= 0"]),
        ("x**y", ["x >= 0", "x > 0 or y >= 0"]),
        ("Piecewise((0, x <= 0), (log(x), True))", ["x <= 0 or x > 0"]),
    ],
)
def test_the_domain_is_read_before_anything_cancels(text, needs):
    assert [unparse(c) for c in domain_conditions(parse_tree(text))] == needs


def test_a_substituted_tower_is_not_worked_out():
    power = parse_tree("x**n")
    assert rational_value(substitute(power, {"x": number(3), "n": number(10**30)})) is None
    assert rational_value(substitute(power, {"x": number(-1), "n": number(10**30)})) == 1
    assert rational_value(parse_tree("0.5**10000")) == Fraction(1, 2**10000)


def test_a_stored_hash_is_not_pickled():
    tree = parse_tree("b + a")
    hash(tree)
    assert b"_hash" not in pickle.dumps(tree)
    assert variables(pickle.loads(pickle.dumps(tree))) == ("a", "b")
