"""Work out what holds at one index of a range, and add it up: facts about the sums at hand."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import combinations

from theory._formula import Node
from verify._logic.normal import compared, polynomial, times
from verify._logic.polynomials import Monomial, Polynomial, of_monomial
from verify._search.whole.combining import Product, follows, is_usable
from verify._search.whole.contexts import Context
from verify._search.whole.denominators import cancelled
from verify._search.whole.drafts import Fact
from verify._search.whole.lemmas import applied, over_range
from verify._search.whole.rewriting import current_facts, rewritten_goal
from verify._search.whole.signs import scaled, sign_of_monomial
from verify._search.whole.summing import summed, sums_in, term_of
from verify._search.whole.terms import (
    at_index,
    is_about_indices,
    length,
    monomial_quotient,
    moving_part,
)

Enricher = Callable[[Context, Sequence[Node], int], None]

_MOST_LIFTED, _MOST_PAIRED = 40, 14
_SAME = {"prod": "equal products", "max": "equal maxima", "min": "equal minima"}


def lift(
    context: Context, atoms: Sequence[Node], binder: Node, level: int, enrich: Enricher
) -> None:
    """The atoms are binders over one range, or inner products with such binders."""
    inner, index = context.at_one_index(binder)
    binders = [atom for atom in atoms if atom.index]
    terms = [at_index(atom, index) for atom in binders]
    terms += [
        term_of(atom, own, index)
        for atom in atoms
        for own in sums_in(atom)
        if atom.op == "dot" and own.args[1:-1] == binder.args[1:-1]
    ]
    enrich(inner, [term.tree for term in terms], level)
    for atom in binders:
        _rewrite_terms(context, atom, inner, index)
        if atom.op == "prod":
            _bound_factors(context, atom, inner, index)
    if not any(sums_in(atom) for atom in atoms):
        return
    current = (polynomial(rewritten_goal(inner, term.tree)[0]) for term in terms)
    wanted = {moving_part(m, index): None for term in (*terms, *current) for m in term.parts}
    wanted.pop((), None)
    found = list(_facts_to_add(inner, index, wanted))[: _MOST_LIFTED * level]
    for value, relation, products in found:
        if (
            relation == ">"
            and binder.op != "Mean"
            and not context.prove(compared(length(binder), ">"))
        ):
            relation = ">="
        formula = compared(value, relation)
        if (
            is_usable(formula)
            and context.can_name(formula)
            and context.is_first_time(("lifted", formula))
        ):
            inner.have(formula, follows(inner, formula, products))
            context.learn(summed(context, binder, index, value, relation), is_for_rewriting=False)


def _rewrite_terms(context: Context, atom: Node, inner: Context, index: Node) -> None:
    term = at_index(atom, index)
    simpler = cancelled(inner, polynomial(rewritten_goal(inner, term.tree)[0]))
    if (
        simpler == term
        or not context.can_name(simpler.tree)
        or not inner.establish(compared(term - simpler, "=="))
    ):
        return
    if atom.op in _SAME:
        fact = applied(context, _SAME[atom.op], **over_range(atom, index, f=term, g=simpler))
    else:
        fact = summed(context, atom, index, term - simpler, "==")
    context.learn(fact, solves_for=atom)


def _bound_factors(context: Context, atom: Node, inner: Context, index: Node) -> None:
    """Multiply the bounds that are known of each factor."""
    term = at_index(atom, index)
    for fact in current_facts(inner):
        if fact.is_routine or fact.formula.op not in (">", ">="):
            continue
        scale = fact.gap.parts.get(next(iter(term.parts), ()))
        if not scale or not any(term.parts):
            continue
        bound = term - fact.gap * (next(iter(term.parts.values())) / scale)
        if (
            bound
            and context.can_name(bound.tree)
            and set(bound.atoms).isdisjoint(a for a in term.atoms if index.value in a.free)
        ):
            for low, high in ((term, bound), (bound, term)):
                values = over_range(atom, index, f=low, g=high)
                context.learn(applied(context, "compare products", **values))


def _facts_to_add(
    inner: Context, index: Node, wanted: Collection[Monomial]
) -> Iterator[tuple[Polynomial, str, list[Product]]]:
    """Facts, their multiples and their products, that have a wanted monomial or lead to one."""
    facts = [fact for fact in current_facts(inner) if index.value in fact.formula.free]
    has_bare_index = any(atom == index for monomial in wanted for atom, _ in monomial)
    facts = [
        f
        for f in facts
        if is_usable(f.formula) and (has_bare_index or not is_about_indices(f.formula))
    ]
    moving = {fact: {moving_part(m, index) for m in fact.gap.parts} - {()} for fact in facts}
    reached, done = dict.fromkeys(wanted), set[tuple[Fact, Monomial]]()
    for turn in range(3):
        for target in list(reached):
            for fact in facts:
                for monomial in sorted(moving[fact], key=str):
                    scale = monomial_quotient(target, monomial)
                    is_late = turn > 1 or (turn and fact.is_routine)
                    if scale is None or (fact, scale) in done or (scale and is_late):
                        continue
                    done.add((fact, scale))
                    if len(fact.gap.parts) == 1 and fact.formula.op != "==":
                        continue  # the sign of a sum is found with the sum
                    if products := scaled(inner, fact, scale) if scale else [Product((fact,))]:
                        is_equation = fact.formula.op == "=="
                        side = 1 if is_equation else sign_of_monomial(inner, scale)
                        value = times(fact.gap, of_monomial(scale)) * side
                        is_strict = fact.formula.op == ">" and not scale
                        yield value, "==" if is_equation else ">" if is_strict else ">=", products
                        if not fact.is_routine:
                            reached.update({moving_part(m, index): None for m in value.parts})
        reached.pop((), None)
    yield from _pairs(facts, moving, wanted, index)


def _pairs(
    facts: list[Fact], moving: dict[Fact, set[Monomial]], wanted: Collection[Monomial], index: Node
) -> Iterator[tuple[Polynomial, str, list[Product]]]:
    """Products of two bounds on single terms, such as (X - a)*(b - X), or with an indicator."""
    simple = [f for f in facts if len(moving[f]) == 1 and f.formula.op != "=="][:_MOST_PAIRED]
    for first, second in combinations(simple, 2):
        product, [one], [other] = Product((first, second)), moving[first], moving[second]
        has_indicator = [atom.op for atom, _ in one + other].count("Piecewise") == 1
        is_split = has_indicator and (one in wanted or other in wanted) and len(one + other) == 2
        is_hit = any(
            moving_part(m, index) in wanted
            for m in product.value.parts
            if moving_part(m, index) not in (one, other)
        )
        if is_split or is_hit:
            yield product.value, ">=", [product]
