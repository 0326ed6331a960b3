"""Cancel x/x, and multiply a goal by its denominators."""

from theory._formula import Node
from verify._logic.normal import compared, polynomial, times
from verify._logic.polynomials import ZERO, Polynomial
from verify._search.whole.combining import Product, follows, multiplied_out
from verify._search.whole.contexts import GLANCE, Context, Effort, parts_of
from verify._search.whole.division import cancelling, inverses
from verify._search.whole.drafts import Draft
from verify._search.whole.lemmas import Prover, applied
from verify._search.whole.signs import sign


def cancelled(context: Context, value: Polynomial) -> tuple[Polynomial, list[Product]]:
    """An equal value, with each divisor cancelled that is known not to be 0, and the reason."""
    products = []
    for inverse in inverses(value):
        simpler, taken = cancelling(value, inverse)
        is_simpler = taken and len(simpler.parts) <= len(value.parts)
        if is_simpler and (equation := applied(context, "inverse", x=inverse.args[1])):
            value = times(simpler)
            products.append(Product((parts_of(equation)[-1],), weight=times(taken)))
    return value, products


def by_clearing(
    context: Context, goal: Node, finish: Prover, effort: Effort = GLANCE
) -> Draft | None:
    """Clear every denominator whose sign is known, and `finish` the goal that is left."""
    gap = polynomial(goal.args[0]) if goal.op in (">", ">=", "==") else ZERO
    for inverse in inverses(gap):
        divisor = polynomial(inverse.args[1])
        if not (equation := applied(context, "inverse", effort.for_a_side_goal, x=divisor)):
            continue
        count, (cleared, taken) = 0, cancelling(gap, inverse)
        while inverse in cleared.atoms:
            count += 1
            cleared, taken = cancelling(gap * divisor**count, inverse)
        side, scales = 1, [Product()]
        if count:
            if not (known := sign(context, divisor, effort.for_a_side_goal)) or not known.is_strict:
                continue
            side, scales = known.side**count, multiplied_out(*[known.products] * count)
        simpler = compared(times(cleared) * side, goal.op)
        if (proof := by_clearing(context, simpler, finish, effort)) is None:
            return None
        products = [Product((parts_of(equation)[-1],), weight=times(taken))] if taken else []
        products.append(Product((context.have(simpler, proof),)))
        return follows(context, goal, products, scales)
    return finish(goal)
