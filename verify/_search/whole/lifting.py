"""Work out what holds at one index of a range, and add it up: facts about the sums at hand."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from theory._formula import Node
from verify._logic.normal import compared, polynomial, times
from verify._logic.polynomials import Monomial, Polynomial, of_monomial
from verify._search.whole.combining import Product, follows, is_usable
from verify._search.whole.contexts import Context
from verify._search.whole.denominators import cancelled
from verify._search.whole.drafts import Fact
from verify._search.whole.lemmas import applied, over_range
from verify._search.whole.rewriting import current_facts, rewritten_goal
from verify._search.whole.signs import scaled, sign_of_monomial, signed
from verify._search.whole.summing import summed, sums_in, term_of
from verify._search.whole.terms import (
    at_index,
    is_about_indices,
    length,
    monomial_quotient,
    moving_part,
)

Enricher = Callable[[Context, Sequence[Node], int], None]

_MOST_LIFTED, _MOST_PAIRED, _MOST_LINKS = 40, 14, 3
_SAME = {"prod": "equal products", "max": "equal maxima", "min": "equal minima"}


def lift(
    context: Context,
    atoms: Sequence[Node],
    binder: Node,
    level: int,
    enrich: Enricher,
    *,
    is_late: bool,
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
    found = _facts_to_add(inner, index, wanted, is_late)[: _MOST_LIFTED * level]
    for value, relation, products, _ in found:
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
    simpler, _ = cancelled(inner, polynomial(rewritten_goal(inner, term.tree)[0]))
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


class _Addend(NamedTuple):
    """The value has this relation to 0, since the products add up to it."""

    value: Polynomial
    relation: str
    products: list[Product]
    is_direct: bool = False  # a fact of the user's, scaled to meet a wanted monomial


def _facts_to_add(
    inner: Context, index: Node, wanted: Collection[Monomial], is_late: bool
) -> list[_Addend]:
    """Facts that have a wanted monomial or lead to one, then their multiples and their products."""
    has_bare_index = any(atom == index for monomial in wanted for atom, _ in monomial)
    facts = [
        fact
        for fact in current_facts(inner)
        if index.value in fact.formula.free and is_usable(fact.formula)
        if has_bare_index or not is_about_indices(fact.formula)
    ]
    moving = {fact: _moving(fact.gap, index) for fact in facts}
    reached, alone = dict.fromkeys(wanted), dict[Fact, _Addend]()
    for _ in range(_MOST_LINKS):
        for fact in [f for f in facts if not reached.keys().isdisjoint(moving[f])]:
            alone[fact] = _Addend(fact.gap, fact.formula.op, [Product((fact,))])
            reached.update(dict.fromkeys(() if fact.is_routine else moving[fact]))
    others = list(_multiples(inner, index, moving, wanted, 1 if is_late else 2))
    others += [] if is_late else _pairs(moving, wanted, index)
    return [*alone.values(), *_without_dead_ends(others, alone.values(), wanted, index)]


def _moving(value: Polynomial, index: Node) -> list[Monomial]:
    return list(dict.fromkeys(filter(None, (moving_part(m, index) for m, _ in value.ordered))))


def _multiples(
    inner: Context,
    index: Node,
    moving: dict[Fact, list[Monomial]],
    wanted: Collection[Monomial],
    turns: int,
) -> Iterator[_Addend]:
    reached, done = dict.fromkeys(wanted), set[tuple[Fact, Monomial]]()
    for turn in range(turns):
        for target, fact in product(list(reached), moving):
            if len(fact.gap.parts) < 2 or (fact.is_routine and (turn or turns == 1)):
                continue
            for scale in filter(None, (monomial_quotient(target, m) for m in moving[fact])):
                if (fact, scale) not in done and (products := scaled(inner, fact, scale)):
                    is_equation = fact.formula.op == "=="
                    side = 1 if is_equation else sign_of_monomial(inner, scale)
                    value = times(fact.gap, of_monomial(scale)) * side
                    is_direct = not (turn or fact.is_routine or turns == 1) and fact.generation < 2
                    yield _Addend(value, "==" if is_equation else ">=", products, is_direct)
                    reached.update(dict.fromkeys(_moving(value, index)))
                done.add((fact, scale))
    for monomial in reached:
        if sum(count for _, count in monomial) > 1 and (products := signed(inner, monomial)):
            yield _Addend(of_monomial(monomial) * sign_of_monomial(inner, monomial), ">=", products)


def _pairs(
    moving: dict[Fact, list[Monomial]], wanted: Collection[Monomial], index: Node
) -> Iterator[_Addend]:
    """Products of two bounds on single terms, such as (X - a)*(b - X), or with an indicator."""
    simple = [f for f in moving if len(moving[f]) == 1 and f.formula.op != "=="][:_MOST_PAIRED]
    for first, second in combinations(simple, 2):
        both, [one], [other] = Product((first, second)), moving[first], moving[second]
        has_indicator = [atom.op for atom, _ in one + other].count("Piecewise") == 1
        is_split = has_indicator and one in wanted and other in wanted and len(one + other) == 2
        if is_split or any(
            m in wanted for m in _moving(both.value, index) if m not in (one, other)
        ):
            yield _Addend(both.value, ">=", [both])


def _without_dead_ends(
    addends: list[_Addend], sure: Collection[_Addend], wanted: Collection[Monomial], index: Node
) -> list[_Addend]:
    """Drop each that would bring a sum of which nothing else speaks."""
    while True:
        counts = Counter(m for addend in (*sure, *addends) for m in _moving(addend.value, index))
        kept = [
            a
            for a in addends
            if a.is_direct or all(m in wanted or counts[m] > 1 for m in _moving(a.value, index))
        ]
        if len(kept) == len(addends):
            return kept
        addends = kept
