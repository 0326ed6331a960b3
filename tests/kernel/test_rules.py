"""Each rule refuses the slip that would make it unsound, and accepts the step next to it."""

import msgspec
import pytest

from theory._formula import parse_tree
from verify._algebra import Rejected
from verify._algebra.reading import read_fact
from verify._algebra.signs import Context
from verify._kernel.goals import Goal, upright
from verify._kernel.proofs import Rule
from verify._search.choices import completed


def evident(claim, given, step):
    """Whether the rule applies, with the best choices, and leaves only goals that are evident."""
    context = Context((), ("n",))
    for text in given:
        context = context.assume(read_fact(context, parse_tree(text)))
    goal = Goal(context, upright(read_fact(context, parse_tree(claim))))
    if step["rule"] == "arithmetic":
        step = {**step, "facts": [str(fact) for fact in context.facts]}
    try:
        goals = completed(msgspec.convert(step, Rule), goal)[0].applied(goal)
    except Rejected:
        return False
    return all(goal.context.knows(goal.fact) for goal in goals)


def along(rule, low, high, **keys):
    strict = {} if rule == "minimum" else {"strict": False}
    return {"rule": rule, "variable": "x", "low": low, "high": high, **strict, **keys}


def squares(*pairs, zeros=()):
    parts = {"squares": pairs, "zeros": zeros}
    return {"rule": "squares"} | {
        key: [{"weight": weight, "of": of} for weight, of in parts[key]] for key in parts
    }


def axiom(name, x):
    return {"rule": "axiom", "name": name, "at": {"x": x}}


RISING = along("monotone", "0", None, start="low")
STRICTLY = {**RISING, "strict": True}
ENLARGE = {"rule": "enlarge", "part": "y", "ratios": [{"ratio": "x", "power": "2"}]}
SQUARE = {"rule": "apply", "function": "2", "left": "x"}
Z3 = {"rule": "arithmetic", "bits": 64}
UNIT = [{"variable": "x", "low": "0", "high": "1"}]
BOX = {"rule": "boxes", "box": UNIT, "precision": 64, "cuts": [0, -1, -1]}
TELESCOPE = {"rule": "telescope", "variable": "x", "low": "0", "strict": True}

# A step; a claim and hypotheses that it settles; a false claim and hypotheses that are close.
PAIRS = {
    "end value": (RISING, ("exp(x) >= 1 + x", "x >= 0"), ("exp(x) >= 1.001 + x", "x >= 0")),
    "strict at a closed end": (STRICTLY, ("exp(x) > 1 + x", "x > 0"), ("exp(x) > 1 + x", "x >= 0")),
    "outside the interval": (RISING, ("x**3 + x >= 0", "x >= 0"), ("x**3 + x >= 0", "x >= -1")),
    "pole on the way": (
        along("monotone", None, None, start="low"),
        ("1/(1 + exp(-x)) >= 0",),
        ("-1/x >= 0", "x != 0"),
    ),
    "limit at infinity": (
        along("monotone", "1", None, start="high"),
        ("log(1 + 1/x) >= 0", "x > 1"),
        ("log(1 + 1/x) >= 10**-30", "x > 1"),
    ),
    "infinite limit": (RISING, ("x*exp(x) >= 0", "x > 0"), ("log(x) >= 0", "x > 0")),
    "convex for concave": (
        along("concave", "0", "1"),
        ("sqrt(x) >= x", "x >= 0", "x <= 1"),
        ("x**2 >= x", "x >= 0", "x <= 1"),
    ),
    "minimum at a closed end": (
        along("minimum", "0", "1"),
        ("x - x**2 > 0", "x > 0", "x < 1"),
        ("x - x**2 > 0", "x >= 0", "x < 1"),
    ),
    "missing case": (
        {"rule": "cases", "on": "x", "signs": ["<", ">"]},
        ("x**2 > 0", "x != 0"),
        ("x**2 > 0",),
    ),
    "not an integer": (
        {"rule": "whole", "on": "n*x"},
        None,
        ("(n*x)**2 >= n*x",),
    ),
    "integer": ({"rule": "whole", "on": "n"}, ("n**2 >= n",), ("n**2 > n",)),
    "divisor of either sign": ({"rule": "divide", "by": "x"}, ("x > 0", "x > 1"), ("x > 0",)),
    "weak parts of a strict sum": (
        {"rule": "add", "part": "x**2 >= 0"},
        ("x**2 + y**2 >= 0",),
        ("x**2 + y**2 > 0",),
    ),
    "negative part enlarged": (
        ENLARGE,
        ("x**2*y >= y", "x >= 1", "y >= 0"),
        ("x**2*y >= y", "x >= 1"),
    ),
    "ratio below one": (
        ENLARGE,
        ("x**2*y > y", "x > 1", "y > 0"),
        ("x**2*y >= y", "x > 0", "y > 0"),
    ),
    "negative side squared": (
        SQUARE,
        ("x >= sqrt(2)", "x >= 0", "x**2 >= 2"),
        ("x >= sqrt(2)", "x**2 >= 2"),
    ),
    "unequal value": (
        {"rule": "substitute", "variable": "x", "value": "1"},
        ("log(x) + x == 1", "x == 1"),
        ("log(x) + x == 1", "x >= 1"),
    ),
    "z3 and strictness": (Z3, ("x**3 > y**3", "x > y"), ("x**3 > y**3", "x >= y")),
    "z3 and constants": (Z3, ("x > 3.14159", "x >= pi"), ("x > 3.1416", "x >= pi")),
    "z3 and roots": (Z3, ("sqrt(x) <= x", "x >= 1"), ("sqrt(x) <= x", "x >= 0.99")),
    "box too small": (
        BOX,
        ("exp(x) < 4", "x >= 0", "x <= 1"),
        ("exp(x) < 4", "x >= 0", "x <= 2"),
    ),
    "piece not positive": (
        BOX,
        ("exp(x) < 3", "x >= 0", "x <= 1"),
        ("exp(x) < 2.718", "x >= 0", "x <= 1"),
    ),
    "piece left out": ({**BOX, "cuts": [0, -1]}, None, ("exp(x) < 2", "x >= 0", "x <= 1")),
    "a jump on the way": (RISING, None, ("x - 2*floor(x) >= 0", "x >= 0")),
    "a weight of either sign": (
        squares(("w", "x - y")),
        ("w*x**2 + w*y**2 >= 2*w*x*y", "w >= 0"),
        ("w*x**2 + w*y**2 >= 2*w*x*y",),
    ),
    "squares for a strict goal": (
        squares(("1", "x - y")),
        ("x**2 + y**2 + 1 > 2*x*y",),
        ("x**2 + y**2 > 2*x*y",),
    ),
    "squares for an equation": (squares(("1", "x")), None, ("x**2 == 0",)),
    "a multiple of what is not zero": (
        squares(zeros=[("x + y", "x - y")]),
        ("x**2 == y**2", "x == y"),
        ("x**2 == y**2", "x >= y"),
    ),
    "an axiom outside its hypotheses": (
        axiom("sin is positive up to pi", "x"),
        ("sin(x) > 0", "x > 0", "x < pi"),
        ("sin(x) > 0", "x > 0", "x <= pi"),
    ),
    "a name in use": ({"rule": "let", "variable": "x", "value": "1"}, None, ("x > 0",)),
    "a whole number's name": ({"rule": "let", "variable": "n", "value": "1/2"}, None, ("x > 0",)),
    "a telescope's limit": (
        TELESCOPE,
        ("1/(x + 1) > 0", "x > 0"),
        ("1/(x + 1) > 10**-30", "x > 0"),
    ),
    "a telescope with no limit": (
        {**TELESCOPE, "strict": False},
        None,
        ("sin(2*pi*x) >= 0", "x > 0"),
    ),
}


@pytest.mark.parametrize("slip", PAIRS)
def test_a_rule_tells_the_true_step_from_the_false_one(slip):
    step, true, false = PAIRS[slip]
    assert true is None or evident(true[0], true[1:], step)
    assert not evident(false[0], false[1:], step)
