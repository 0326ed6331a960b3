"""Use one fact to replace a term of the goal by its bound, as in a chain of inequalities."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from theory._formula import Node
from verify._logic.normal import compared, polynomial, times
from verify._logic.polynomials import Polynomial, total
from verify._search.whole.combining import Product, follows, is_usable, multiplied_out
from verify._search.whole.contexts import Context
from verify._search.whole.division import lowest_terms
from verify._search.whole.drafts import Draft, Fact
from verify._search.whole.leaves import numeric_facts
from verify._search.whole.signs import sign
from verify._search.whole.summing import sums_in
from verify._search.whole.terms import coefficient, is_about_indices

_MOST_STEPS = {1: 4, 2: 8, 3: 14}


class Step(NamedTuple):
    """The goal times the scales is the new goal plus the products."""

    goal: Node
    products: list[Product]
    scales: list[Product]


def by_resolving(
    context: Context, goal: Node, level: int, finish: Callable[[Node], Draft | None]
) -> Draft | None:
    if goal.op not in (">", ">="):
        return None
    gap, steps = polynomial(goal.args[0]), dict[Node, Step]()
    used = context.search.memo.setdefault("resolved with", [])
    facts = [f for f in numeric_facts(context) if is_usable(f.formula) and f.formula not in used]
    ranked: list[tuple[int, int, int, Fact, Step]] = []
    for fact in facts:
        if len(fact.gap.parts) > 1 and not is_about_indices(fact.formula) and not fact.is_routine:
            for step in _steps(context, goal, gap, fact):
                if is_usable(step.goal) and steps.setdefault(step.goal, step) is step:
                    ranked.append(
                        (
                            fact.generation,
                            len(polynomial(step.goal.args[0]).atoms),
                            len(ranked),
                            fact,
                            step,
                        )
                    )
    for *_, fact, step in sorted(ranked)[: _MOST_STEPS[level]]:
        used.append(fact.formula)
        try:
            proof = finish(step.goal)
        finally:
            used.pop()
        if proof:
            products = [*step.products, Product((context.have(step.goal, proof),))]
            return follows(context, goal, products, step.scales)
    return None


def _steps(context: Context, goal: Node, gap: Polynomial, fact: Fact) -> Iterator[Step]:
    shared = [atom for atom in gap.atoms if atom in fact.gap.atoms]
    pairs = [(coefficient(gap, atom), coefficient(fact.gap, atom)) for atom in shared]
    if any(map(sums_in, gap.atoms)) and any(map(sums_in, fact.gap.atoms)):
        pairs.append((_outside_sums(gap), _outside_sums(fact.gap)))
    for mine, theirs in pairs:
        if not mine or not theirs:
            continue
        weight, scale = lowest_terms(mine, theirs)
        if not (known := sign(context, scale)) or not known.is_strict:
            continue
        weight, scale = weight * known.side, scale * known.side
        if fact.formula.op == "==":
            products, is_strict = [Product((fact,), weight=weight)], False
        elif (own := sign(context, weight)) and own.side > 0:
            products = multiplied_out(own.products, [Product((fact,))])
            is_strict = own.is_strict and fact.formula.op == ">"
        else:
            continue
        rest = times(scale, gap) - times(weight, fact.gap)
        yield Step(compared(rest, ">=" if is_strict else goal.op), products, list(known.products))


def _outside_sums(value: Polynomial) -> Polynomial:
    parts = value.parts.items()
    return total(Polynomial({m: c}) for m, c in parts if not any(sums_in(atom) for atom, _ in m))
