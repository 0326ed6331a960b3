"""The explicit and the normal form of a formula keep its value, by the independent evaluator."""

import ast
import random
from fractions import Fraction
from functools import cache

from hypothesis import given, reject, settings
from hypothesis import strategies as st

from tests.fuzz.whole.evaluator import Evaluator, TooLarge, Undefined
from tests.fuzz.whole.instances import Drawn
from tests.fuzz.whole.schemas import TYPES
from tests.fuzz.whole.syntax import read
from theory import InputError
from theory._formula import domain_conditions
from theory._formula.declarations import read_declarations
from theory._formula.explicit import explicit
from verify._logic.normal import negation, normal

DECLARED = read_declarations(f"{key}: {type_}" for key, type_ in TYPES.items() if key != "M")
DECLARED |= read_declarations(["i, i_1: integer"])

# A capital letter in braces is a hole: a Number, an Integer, a Vector, a Condition, or a Key for an
# index. The indices hide variables, and have the names that normal forms give to theirs.
LEAVES = {
    "N": ("x", "y", "o", "0", "2", "1/2", "-1", "X", "Y", "i", "n", "a(i)", "a(n)", "Z(i_1)"),
    "I": ("i", "i_1", "n", "0", "1", "2", "-1"),
    "V": ("u", "v", "G", "w(i)", "w(n)"),
    "C": ("x > 0", "i < n", "X <= Y", "u == 0", "2*i > 1", "a(i) != 0"),
    "K": ("i", "i_1", "n"),
}
RANGE = "for {K} in {I}..{I}"
FORMS = {
    "N": (
        *("{N} + {N}", "{N} - {N}", "{N}*{N}", "{N}/{N}", "1/(1/{N})", "-{N}", "{I}", "a({I})"),
        *("{N}**2", "{N}**3", "{N}**0", "{N}**-2", "{N}**n", "Abs({N})", "Abs({N})**2"),
        *("Max({N}, {N})", "phi({N})", "dot({V}, {V})", "norm({V})**2", "f({V})", "floor({N})"),
        *("Mean({N})", "Var({N})", "P({C})", "Piecewise(({N}, {C}), ({N}, {C}))"),
        *(f"{op}({{N}} {RANGE})" for op in ("sum", "sum", "prod", "mean", "max")),
        *(f"{op}({{N}} {RANGE} if {{C}})" for op in ("sum", "prod", "mean", "max", "min")),
        *(f"{op}({{N}} {RANGE} {RANGE})" for op in ("sum", "mean", "min")),
        "Sum({N}, ({K}, {I}, {I}))",
    ),
    "I": ("{I} + 1", "-{I}", "Abs({I})", "Min({I}, {I})", "N({I})"),
    "V": (
        *("{V} + {V}", "{V} - {V}", "{N}*{V}", "{V}/{N}", "g({V})", "w({I})", "Mean({V})"),
        *(
            f"sum({{V}} {RANGE})",
            f"mean({{V}} {RANGE} if {{C}})",
            "Piecewise(({V}, {C}), (0, True))",
        ),
    ),
    "C": (
        *(f"{{N}} {op} {{N}}" for op in ("<", "<=", "==", "!=", ">", ">=")),
        *("{I} < {I}", "2*{I} > {I}/3", "{N} < {N} <= {N}", "{V} == {V}"),
        *("{C} and {C}", "{C} or {C}", "not {C}"),
        *(f"{op}({{C}} {RANGE}{test})" for op in ("all", "any") for test in ("", " if {C}")),
    ),
}


@cache
def formulas(kind, depth):
    leaves = st.sampled_from(LEAVES[kind])
    if not depth or kind == "K":
        return leaves

    @st.composite
    def filled(draw):
        text, *pieces = draw(st.sampled_from(FORMS[kind])).split("{")
        for piece in pieces:
            part = draw(formulas(piece[0], draw(st.sampled_from((depth - 1, depth - 1, 0)))))
            text += (part if piece[0] == "K" else f"({part})") + piece[2:]
        return text

    return filled()


class Typed(Drawn):
    """Here i and i_1 are integer variables too."""

    def value(self, name, arguments):
        if name in ("i", "i_1"):
            return super().value("N", (Fraction(100 + len(name)),))
        return super().value(name, arguments)


class Total(Evaluator):
    """The same instance, for explicit formulas: outcomes are named, and what is undefined is 0."""

    def __init__(self, typed):
        super().__init__()
        self.typed, self.probabilities = typed, typed.probabilities

    def value(self, name, arguments):
        if "random" in TYPES.get(name, ""):
            *arguments, self.typed.outcome = arguments
        return self.typed.value(name, tuple(arguments))

    def samples(self, sort):
        """No range here goes beyond these integers."""
        return range(len(self.probabilities)) if sort == "outcome" else map(Fraction, range(-7, 8))

    def truth(self, node, indices):
        match node:
            case ast.Call(func=ast.Name(id="Implies"), args=[premise, conclusion]):
                return not self.truth(premise, indices) or self.truth(conclusion, indices)
            case ast.Call(func=ast.Name(id="all" | "any" as word), args=[generator]):
                members = self._members(generator.generators, indices)
                truths = (self.truth(generator.elt, at) for at in members)
                return all(truths) if word == "all" else any(truths)
        return super().truth(node, indices)

    def term(self, node, indices):
        try:
            match node:
                case ast.Call(func=ast.Name(id="where"), args=[value, _]):
                    return self.term(value, indices)
                case ast.Call(func=ast.Name(id="Mean"), args=[generator]):
                    members = self._members(generator.generators, indices)
                    pairs = zip(members, self.probabilities, strict=True)
                    return sum(self.term(generator.elt, at) * chance for at, chance in pairs)
                case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
                    return self._power(self.term(base, indices), self.term(exponent, indices))
            return super().term(node, indices)
        except Undefined:
            return Fraction(0)


def compare(text, seed):
    try:
        node = explicit(text, DECLARED)
    except InputError as error:
        assert "give the indices names" in str(error)
        reject()
    typed = Typed(random.Random(seed))
    total = Total(typed)

    def value(formula):
        evaluate = total.truth if formula.is_condition else total.term
        return evaluate(read(formula.text), {})

    try:
        assert total.are_related([ast.Eq()], [value(normal(node)), value(node)])
        if node.is_condition:
            assert value(negation(node)) != value(node)
        is_defined = all(map(value, domain_conditions(node)))
        try:
            as_typed = (typed.truth if node.is_condition else typed.term)(read(text), {})
        except Undefined:
            assert not is_defined
        else:
            assert is_defined and total.are_related([ast.Eq()], [as_typed, value(node)])
    except TooLarge:
        reject()


@settings(max_examples=300)
@given(formulas("N", 3), st.integers(0, 10**6))
def test_a_term_keeps_its_value_and_its_domain(text, seed):
    compare(f"Mean({text})", seed)


@settings(max_examples=150)
@given(formulas("C", 3), st.integers(0, 10**6))
def test_a_condition_keeps_its_truth_and_its_domain(text, seed):
    compare(f"P({text}) == 1", seed)
