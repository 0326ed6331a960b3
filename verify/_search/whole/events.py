"""Compare events: one that implies another, and the union bound."""

from theory._formula import Node
from theory._formula.tree import INTEGER, binding
from verify._logic.normal import compared, indicator, joined, negation, normal, polynomial
from verify._logic.polynomials import ONE, Polynomial, of_atom, total
from verify._logic.sequents import opened
from verify._search.whole.contexts import Context, Effort
from verify._search.whole.ranges import INDEX
from verify._search.whole.summing import summed
from verify._search.whole.terms import at_index, bound_on, coefficient, family


def implied(context: Context, first: Node, second: Node, _: int) -> bool:
    """Of two probabilities, if the event of one implies the other, or its negation."""
    inner, outcome = context.at_one_index(first)
    one, other = at_index(first, outcome), at_index(second, outcome)
    for gap in (one - other, other - one, one + other - 1, ONE - one - other):
        goal = compared(gap, ">=")
        aside = inner.aside(("events", goal))
        aside.memo["comparing events"] = True
        if proof := aside.prove(goal, Effort(1, 0)):
            inner.have(goal, inner.draft(proof))
            context.learn(summed(context, first, outcome, gap, ">="))
    return True


def union_bound(context: Context, atom: Node, _: int) -> bool:
    event = atom.args[1]
    for value, union in ((of_atom(atom), event), (ONE - of_atom(atom), negation(event))):
        if (count := _how_many(union)) is not None:
            goal = compared(count - value, ">=")
            inner = context.aside(("union bound", goal))
            inner.memo["comparing events"] = True
            if proof := inner.prove(goal, Effort(1, 0)):
                context.learn(context.have(goal, context.draft(proof)))
    return True


def _how_many(event: Node) -> Polynomial | None:
    """If the event is a union, the number of its parts that happen."""
    if event.op == "or" and not event.value:
        return total(map(indicator, event.args))
    if event.op == "any" and event.args[0].sort == INTEGER:
        body = normal(opened(event, INDEX))
        parts = list(body.args) if body.op == "and" else []
        ends = [
            next(((p, b) for p in parts if (b := bound_on(p, INDEX, side)) is not None), None)
            for side in (1, -1)
        ]
        if ends[0] and ends[1]:
            rest = joined("and", (p for p in parts if p not in (ends[0][0], ends[1][0])))
            return _count((ends[0][1].tree, ends[1][1].tree), rest)
    for extreme in polynomial(event.args[0]).atoms if event.op in (">", ">=") else ():
        gap = polynomial(event.args[0])
        scale = coefficient(gap, extreme) if extreme.op in ("max", "min") else None
        if scale and scale.rational and (scale.rational > 0) == (extreme.op == "max"):
            part = gap + (at_index(extreme, INDEX) - of_atom(extreme)) * scale
            return _count(family(extreme), compared(part, event.op))
    return None


def _count(ends: tuple[Node, ...], event: Node) -> Polynomial:
    return polynomial(binding("sum", INDEX, *ends, indicator(event).tree))
