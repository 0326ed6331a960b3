from xml.etree import ElementTree

import pytest

from verify._report.mathml import typeset


def read_aloud(text):
    return "".join(ElementTree.fromstring(typeset(text)).itertext()).replace("\u00a0", " ")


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
        ("not (a < 1 or a > 2)", " not (a<1 or a>2)"),
    ],
)
def test_formulas_are_shown_as_typed_with_their_grouping(text, shown):
    assert read_aloud(text) == shown


def test_structure():
    root = ElementTree.fromstring(typeset("sqrt(c1)/eta^2"))
    assert root.find("mfrac/msqrt/msub") is not None
    assert root.find("mfrac/msup/mi").text == "η"


def test_what_is_no_formula_stays_text():
    assert typeset("<b>x") == "<code>&lt;b&gt;x</code>"
