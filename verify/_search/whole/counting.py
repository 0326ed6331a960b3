"""Goals about indices alone, such as 1 <= t + 1 <= T. The search meets thousands of them."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product

from theory._formula import Node
from verify._logic.normal import polynomial
from verify._search.whole.combining import Product, combination, follows, is_usable
from verify._search.whole.contexts import Context
from verify._search.whole.drafts import Draft
from verify._search.whole.terms import is_about_indices

Pair = tuple[Node | None, Node | None]  # two variables; None stands for 0


def by_counting(context: Context, goal: Node) -> Draft | None:
    if context.memo.get("index facts at") != context.size:
        found = [f for f in context.facts if is_about_indices(f.formula) and is_usable(f.formula)]
        context.memo["index facts at"] = context.size
        context.memo["index facts"] = found, _closure(tuple(fact.formula for fact in found))
    facts, bounds = context.memo["index facts"]
    products, wanted = [Product((fact,)) for fact in facts], _differences(goal)
    if bounds is None or wanted is None:
        return combination(context, goal, products)
    is_implied = all(pair in bounds and bounds[pair] <= most for pair, most in wanted)
    return follows(context, goal, products) if is_implied else None


@lru_cache(maxsize=100_000)
def _differences(formula: Node) -> list[tuple[Pair, Fraction]] | None:
    """The formula as bounds y - x <= c, each as ((x, y), c), if it has that form."""
    parts = dict(polynomial(formula.args[0]).parts)
    most = parts.pop((), Fraction(0))
    sides = {c: monomial[0][0] for monomial, c in parts.items()}
    if len(sides) < len(parts) or not sides.keys() <= {1, -1}:
        return None
    x, y = sides.get(Fraction(1)), sides.get(Fraction(-1))
    return [((x, y), most), *[((y, x), -most)] * (formula.op == "==")]


@lru_cache(maxsize=2000)
def _closure(formulas: Sequence[Node]) -> dict[Pair, Fraction] | None:
    """The best bound on each difference. None if a fact has another form, or they contradict."""
    bounds: dict[Pair, Fraction] = {}
    for formula in formulas:
        if (found := _differences(formula)) is None:
            return None
        for pair, most in found:
            bounds[pair] = min(most, bounds.get(pair, most))
    variables = list(dict.fromkeys(variable for pair in bounds for variable in pair))
    for middle, x, y in product(variables, repeat=3):
        if (x, middle) in bounds and (middle, y) in bounds:
            most = bounds[x, middle] + bounds[middle, y]
            bounds[x, y] = min(most, bounds.get((x, y), most))
    return None if any(bounds.get((x, x), 0) < 0 for x in variables) else bounds
