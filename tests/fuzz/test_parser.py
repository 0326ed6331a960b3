"""Any text is either read, and then reads back the same, or refused with its place."""

import os

from hypothesis import given, settings
from hypothesis import strategies as st

from theory._errors import InputError
from theory._formula import FormulaError, domain_conditions, parse_tree, unparse

EXAMPLES = 10 * int(os.environ.get("FUZZ_EXAMPLES", "25"))

LEAVES = ("x", "lambda", "η", "E", "pi", "0", "2", "0.5", "1e-3", "1e1990", "9999")
FORMS = (
    *("{} + {}", "{} - {}", "{}*{}", "{}/{}", "{}^{}", "({})**({})", "-{}", "({})", "|{}|"),
    *("exp({})", "ln({})", "√({})", "max({}, {})", "log({}, {})", "{}²", "[{}]⁻¹"),
    *("Piecewise(({}, {} < 1), (0, True))", "Piecewise((1, 0 ≤ {} ≤ 1 or not {} = 2))"),
)
DEBRIS = (*"()[]{}|,.*^=<>!'\"\\#;:@~_\n\0", "and", "not", "if", "True", "**", "⑴", "٣", "exp", "")

formulas = st.recursive(
    st.sampled_from(LEAVES),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts),
    max_leaves=12,
)


@st.composite
def damaged(draw):
    text = draw(formulas)
    start = draw(st.integers(0, len(text)))
    debris = draw(st.sampled_from(DEBRIS) | st.text(max_size=2))
    return text[:start] + debris + text[start + draw(st.integers(0, 2)) :]


@settings(max_examples=EXAMPLES)
@given(formulas | damaged() | st.lists(st.sampled_from(LEAVES + DEBRIS)).map(" ".join) | st.text())
def test_text_is_read_or_refused(text):
    try:
        tree = parse_tree(text)
    except FormulaError as refusal:
        assert 0 <= refusal.position <= len(text)
        assert str(refusal).endswith("^")
    except InputError:
        assert not text.strip()
    else:
        assert all(condition.is_condition for condition in domain_conditions(tree))
        if "1e1990" not in text:  # written out in full, it may pass the limit on length
            assert parse_tree(unparse(tree)) == tree
