from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from theory._formula import name, parse_tree, unparse
from verify._algebra import Rejected, balls
from verify._theories.quotients import Field

FORMULAS = st.recursive(
    st.sampled_from(["x", "y", "1", "2/3", "-5", "exp(x)", "sqrt(y)"]),
    lambda inner: (
        st.builds("({}) {} ({})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("({})^({})".format, inner, st.integers(-2, 3))
    ),
    max_leaves=8,
)
POINT = {"x": Fraction(3, 7), "y": Fraction(11, 5)}


@given(FORMULAS)
def test_a_formula_keeps_its_value_and_reads_back(text):
    field, node = Field(), parse_tree(text)
    expected = balls.enclose(node, POINT, 256)
    assume(expected.is_finite())
    value = field.read(node)
    written = parse_tree(unparse(field.formula(value)))
    assert balls.enclose(written, POINT, 256).overlaps(expected)
    assert balls.enclose(written, POINT, 256).is_finite()
    assert field.read(written) == value


@pytest.mark.parametrize("first", ["n", "p"])
def test_the_spelling_does_not_depend_on_the_order_of_the_unknowns(first):
    field = Field()
    field.unknown(name(first))
    value = field.read(parse_tree("(p*n - p^2*n)/(2*p - 2*n)"))
    assert unparse(field.formula(value)) == "n*p*(p - 1)/(2*(n - p))"


def test_a_long_sum_can_be_read_again():
    field = Field()
    value = (field.unknown(name("p")) + 1) ** 250 + 1 + field.unknown(name("q"))
    assert field.read(parse_tree(unparse(field.formula(value)))) == value


def test_too_many_unknowns_are_refused():
    with pytest.raises(Rejected, match="not rational"):
        Field(2).read(parse_tree("exp(x) + exp(y) + z"))


def test_a_wrong_spelling_is_refused(monkeypatch):
    monkeypatch.setattr("verify._theories.quotients.in_factors", lambda *_: parse_tree("1 + x"))
    field = Field()
    with pytest.raises(Rejected, match="could not be written"):
        field.formula(field.read(parse_tree("1 - x")))
