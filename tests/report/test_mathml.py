from xml.etree import ElementTree

import pytest

from verify._report.mathml import typeset
from verify._report.page import render_page


def read_aloud(text):
    shown = "".join(ElementTree.fromstring(typeset(text)).itertext())
    return shown.replace("\u00a0", " ").replace("\u2009", "")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a - (b - c)", "a−(b−c)"),
        ("(a - b) - c", "a−b−c"),
        ("(-x)^2", "(−x)2"),
        ("a*-b", "a(−b)"),
        ("2*3^k*x", "2·3kx"),
        ("-(a + b)*c", "−(a+b)c"),
        ("(x^2)^3", "(x2)3"),
        ("0 <= lambda < Gamma", "0≤λ<Γ"),
        ("x/x >= 0.50", "xx≥0.5"),
        ("norm(w(T))^2 + Abs(dot(u, v))", "‖w(T)‖2+|⟨u,v⟩|"),
        ("sum_over(i, all, z(i) + 1)", "(∑i∈all(z(i)+1))"),
        ("Piecewise((1, z < 0), (2, True))", "{1 if z<02 otherwise "),
        ("Integral(exp(-t) + 1, (t, -oo, x_0))^2", "(∫−∞x0(exp(−t)+1)dt)2"),
        ("2*Integral(t*u, (tau, 0, oo)) - oo", "2∫0∞tudτ−oo"),
        ("Implies(x > 0 or y > 0, x + y != 0)", "x>0 or y>0⇒x+y≠0"),
        ("Implies(Implies(a < 1, b < 1), c < 1) and d < 1", "((a<1⇒b<1)⇒c<1) and d<1"),
        ("not Implies(not a < 1, b < 1)", " not ( not a<1⇒b<1)"),
        ("diff(x*exp(x), x, 2) + diff(f(x), x)*x", "d2dx2(xexp(x))+(ddxf(x))x"),
        ("factorial(n + 1)*factorial(2*n)*factorial(n)^2", "(n+1)!(2n)!(n!)2"),
        ("factorial(factorial(n)) + factorial(n^2)", "(n!)!+(n2)!"),
        ("floor(x) + ceiling(x + 1)", "⌊x⌋+⌈x+1⌉"),
        ("gamma*gamma(x) + Phi(Phi_inv(p))", "γΓ(x)+Φ(Φ⁻¹(p))"),
        ("not (a < 1 or a > 2)", " not (a<1 or a>2)"),
        ("sum(a(i) + 1 for i in 1..n)^2", "(∑i=1n(a(i)+1))2"),
        ("sum(a(i) for i in 1..n)*b", "(∑i=1na(i))b"),
        ("max(c(i, j) for i in 1..n for j in 1..i if j != k)", "max1≤i≤nmax1≤j≤i,j≠kc(i,j)"),
        ("all(f(x) > 0 for x in real if x > 1) or a < 1", "(∀x∈ℝ with x>1:f(x)>0) or a<1"),
        ("Mean(X^2) + P(X > 1)", "𝔼[X2]+ℙ(X>1)"),
        ("limit(a(t) for t in integer) == 0", "limt→∞a(t)=0"),
    ],
)
def test_formulas_are_shown_as_typed_with_their_grouping(text, shown):
    assert read_aloud(text) == shown


def test_structure():
    root = ElementTree.fromstring(typeset("sqrt(c1)/eta^2"))
    assert root.find("mfrac/msqrt/msub") is not None
    assert root.find("mfrac/msup/mi").text == "η"
    integral = ElementTree.fromstring(typeset("Integral(t, (t, a + 1, b))")).find("mrow/msubsup")
    assert ["".join(part.itertext()) for part in integral] == ["∫", "a+1", "b"]
    stacked = ElementTree.fromstring(typeset("binomial(n + 1, k)")).find("mrow/mfrac")
    assert stacked.get("linethickness") == "0" and len(stacked) == 2


def test_what_is_no_formula_stays_text():
    assert typeset("<b>x") == "<code>&lt;b&gt;x</code>"


OWN_FUNCTIONS = """
[definitions]
"gamma(t)" = "1/t"
"ceil(x, y)" = "x + y"

[[claim]]
id = "own"
says = "The step `gamma(t)` is positive."
claim = "ceil(gamma(t), γ(t)) > 0"
given = ["t > 0"]
"""


def test_a_users_own_function_is_not_drawn_as_the_one_built_in(check_text):
    page = render_page(check_text(OWN_FUNCTIONS))
    assert "Γ" not in page and "⌈" not in page
    assert page.count("<mi>γ</mi>") == 3
    assert "The step <code>gamma(t)</code> is positive." in page
    assert "Γ" in render_page(check_text('[[claim]]\nid = "built-in"\nclaim = "gamma(2) > 0"'))
