"""Square the sides of a bound on a length, and complete squares of vectors."""

from collections.abc import Iterator
from fractions import Fraction

from theory._formula import Node
from verify._logic.normal import compared, polynomial, square, times
from verify._logic.polynomials import ZERO, Polynomial, of_atom, total
from verify._search.whole.combining import Product, follows
from verify._search.whole.contexts import Context, Effort
from verify._search.whole.division import quotient
from verify._search.whole.drafts import Draft
from verify._search.whole.leaves import is_plausible, numeric_facts
from verify._search.whole.lemmas import applied
from verify._search.whole.signs import positive
from verify._search.whole.terms import by_powers, coefficient

_MOST_PIVOTS = 2


def by_squaring(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """Bound the length of a combination of vectors by way of its square."""
    gap = polynomial(goal.args[0]) if goal.op == ">=" else ZERO
    lengths = [a for a in gap.atoms if a.op == "norm" and len(polynomial(a.args[0]).parts) > 1]
    effort = effort.for_a_side_goal
    for atom in sorted(lengths, key=lambda length: -len(length.text))[:1]:
        scale = coefficient(gap, atom)
        if not scale or not positive(context, -scale):
            continue
        size = times(-scale, of_atom(atom))
        larger = gap + size
        for key, other in (("compare squares", larger), ("cancel a factor", size)):
            stronger = compared(times(larger, other) - square(size), ">=")
            if positive(context, larger, effort) and context.establish(stronger, effort):
                fact = applied(context, key, effort, x=size, y=larger)
                return fact and context.known(fact)
    return None


def by_completing(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """Take away the square that holds every term with one of the vectors."""
    if goal.op not in (">", ">="):
        return None
    gap, effort = polynomial(goal.args[0]), effort.for_a_side_goal
    if any(atom.op == "apply" and _is_foreign(atom, gap) for atom in gap.atoms):
        return None
    for vector, scale, cross in list(_pivots(context, gap))[:_MOST_PIVOTS]:
        if not (known := positive(context, scale, effort)):
            continue
        parts = {other: quotient(c, scale) for other, c in cross.items()}
        if None not in parts.values():
            root = vector + total(c * other for other, c in parts.items() if c)
            rest, scales = gap - times(scale, square(root)), [Product()]
            squares = [product.times(Product(squared=root)) for product in known.products]
        elif known.is_strict:
            root = times(scale, vector) + total(times(c, other) for other, c in cross.items())
            rest, scales = times(scale, gap) - square(root), list(known.products)
            squares = [Product(squared=root)]
        else:
            context.memo["doubtful", goal] = compared(scale, ">")
            continue
        simpler = compared(rest, goal.op)
        # Without this, a false goal would be tried with its vectors in every order.
        if simpler.op in (">", ">=") and not is_plausible(context, numeric_facts(context), simpler):
            continue
        if fact := context.establish(simpler, effort):
            return follows(context, goal, [*squares, Product((fact,))], scales)
    return None


def _is_foreign(atom: Node, gap: Polynomial) -> bool:
    """Whether it never multiplies an inner product, and so must first be bounded by a fact."""
    beside = (other for m in gap.parts if any(a == atom for a, _ in m) for other, _ in m)
    return all(other.op != "dot" for other in beside)


def _pivots(
    context: Context, gap: Polynomial
) -> Iterator[tuple[Polynomial, Polynomial, dict[Polynomial, Polynomial]]]:
    """A vector, the coefficient of its square, and half that of its product with each other one."""
    powers = {atom: by_powers(gap, atom) for atom in gap.atoms if atom.op == "dot"}
    if any(max(p) > 1 or any(a.op == "dot" for a in p[1].atoms) for p in powers.values()):
        return
    facts = [fact for fact in numeric_facts(context) if not fact.is_routine]
    squares = [atom for atom in powers if atom.args[0] == atom.args[1]]

    def mentions(atom: Node) -> int:
        dots = (a for fact in facts for a in fact.gap.atoms if a.op in ("dot", "norm"))
        return sum(atom.args[0].text in dot.text for dot in dots)

    for atom in sorted(squares, key=lambda a: (mentions(a), len(powers[a][1].tree.text))):
        vector = atom.args[0]
        cross = {
            of_atom(other.args[other.args[0] == vector]): powers[other][1] * Fraction(1, 2)
            for other in powers
            if other != atom and vector in other.args
        }
        if cross and (powers[atom][1].rational or 1) > 0:
            yield of_atom(vector), powers[atom][1], cross
