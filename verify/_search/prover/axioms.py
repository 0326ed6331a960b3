"""Find the instances of the table's axioms that speak of a goal's atoms, and hand them to z3."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from theory._formula import parse_condition
from theory._functions import AXIOMS, FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.polynomials import contradictory
from verify._algebra.reading import read_fact, substitute
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import Atom, Term, base_of
from verify._kernel.algebra import Arithmetic
from verify._kernel.goals import Goal
from verify._kernel.logic import Axiom, Lemma
from verify._kernel.proofs import Rule
from verify._search.points.facts import stated_bounds, transcendental_atoms
from verify._search.points.samples import Hopeful, Point, sign_at, value_at
from verify._search.prover.engine import Plan, Search, cases, have
from verify._search.prover.vocabulary import (
    atoms_of,
    family,
    is_special,
    number_of,
    related_facts,
    step_of,
)

BITS = 80
EFFORT = 60_000
MAX_ATOMS = 12


class Instance(NamedTuple):
    """A step, the fact that it adds, and what must be shown first."""

    step: Rule
    fact: Fact
    given: tuple[Fact, ...] = ()


def instance(context: Context, name: str, **values: Term) -> Instance:
    """The axiom at these values. Raises `Rejected` if it is not evidently defined there."""
    facts = []
    for text in (*AXIOMS[name].given, AXIOMS[name].claim):
        facts.append(read_fact(context, parse_condition(text), values))
        context = context.assume(facts[-1]) if len(facts) <= len(AXIOMS[name].given) else context
    step = Axiom(name, {key: str(value) for key, value in values.items()})
    return Instance(step, facts[-1], tuple(facts[:-1]))


def parameters(name: str) -> list[str]:
    return sorted(parse_condition(AXIOMS[name].claim).free)


def axioms_about(atom: Atom, arity: int) -> list[str]:
    names = (name for function in family(atom.kind) for name in function.axioms)
    return [name for name in names if len(parameters(name)) == arity]


def instances(search: Search, context: Context, terms: Sequence[Term]) -> list[Instance]:
    """Those in one variable that mention an atom of the terms, and whose hypotheses seem to hold.

    Equations come last, since there are no samples of a context that has one.
    """
    found: dict[Fact, Instance] = {}
    atoms = atoms_of(terms, is_special)
    for atom in atoms[:MAX_ATOMS]:
        points = search.samples.points(simple_part(context), atom.variables)
        points = search.samples.points(context, atom.variables) or points
        for name in axioms_about(atom, 1):
            [key] = parameters(name)
            for value in _values(atom, points) if AXIOMS[name].given else [atom.argument]:
                with suppress(Rejected):
                    if _seems_to_apply(name, {key: value}, points):
                        own = instance(context, name, **{key: value})
                        mentioned = atoms_of([own.fact.term], is_special)
                        if atom in mentioned and (not own.given or set(mentioned) <= set(atoms)):
                            found.setdefault(own.fact, own)
    return sorted(found.values(), key=lambda own: (own.fact.signs == NULL, not own.given))


def simple_part(context: Context) -> Context:
    facts = (fact for fact in context.facts if not transcendental_atoms(fact.term))
    return Context(facts, context.integers)


def _values(atom: Atom, points: Sequence[Point]) -> Iterator[Term]:
    """The arguments of the atom and of those within it, reflected, or shifted close to 0."""
    for inner in [atom, *atoms_of([atom.argument], is_special)]:
        step, counts = step_of(inner), range(1)
        if step and points:
            middle = float(value_at(inner.argument, points[len(points) // 2])) / number_of(step)
            if abs(middle) < 1e6:
                counts = range(-math.floor(middle) - 1, -math.floor(middle) + 3)
        yield from (inner.argument + step * count for count in counts)
        if not step and FUNCTIONS[inner.kind].reflection:
            yield -inner.argument


def _seems_to_apply(name: str, values: dict[str, Term], points: Sequence[Point]) -> bool:
    for text in AXIOMS[name].given:
        term, signs = read_fact(Context(), parse_condition(text), values)
        if not points or any(sign_at(term, point) & ~signs for point in points):
            return False
    return True


def comparisons(search: Search, context: Context, terms: Sequence[Term]) -> list[Instance]:
    """Lemmas that seem true, and compare an atom with its value at a bound of its variable."""
    simple, found = simple_part(context), []
    for atom in atoms_of(terms, lambda f: is_special(f) and not f.is_whole)[:MAX_ATOMS]:
        term = base_of(atom)
        for name in atom.variables if len(atom.variables) == 1 else ():
            given = tuple(fact for fact in simple.facts if fact.term.variables == {name})
            for bound in stated_bounds(Context(given), name):
                with suppress(Rejected):
                    hopeful = Hopeful(simple, search.samples)
                    gap = term - substitute(hopeful, term, {name: bound.value})
                    seen = search.samples.signs(Context(given), gap) & ~NULL
                    if seen in (POSITIVE, NEGATIVE):
                        fact = Fact(gap, seen if bound.strict else seen | NULL)
                        step = Lemma(tuple(map(str, given)), str(fact), {})
                        found += [Instance(step, fact, given)] * (not context.knows(fact))
    return found


def closing(search: Search, goal: Goal, helpers: Sequence[Instance]) -> Iterator[Plan]:
    """A plan with as few of the helpers as z3 needs to finish, if it can."""
    related = related_facts(goal)

    def facts_with(chosen: Sequence[Instance]) -> list[Fact]:
        added = (own.fact for own in chosen if own.fact.term.rational is None)
        return list(dict.fromkeys([*related, *added]))

    def suffice(chosen: Sequence[Instance]) -> bool:
        facts, seconds = facts_with(chosen), min(0.5, search.seconds_left())
        with suppress(Rejected):
            context, denied = goal.context.assume(*facts), [*facts, goal.fact.negation()]
            return bool(contradictory(context, denied, bits=BITS, effort=EFFORT, seconds=seconds))
        return False

    if helpers and suffice(helpers):
        for helper in list(helpers):
            if suffice(fewer := [own for own in helpers if own is not helper]):
                helpers = fewer
        last = Arithmetic(tuple(map(str, facts_with(helpers))), BITS)
        yield Plan([*(own.step for own in helpers), last], 0)


def by_axioms(search: Search, goal: Goal, *, comparing: bool = False) -> Iterator[Plan]:
    terms = [goal.fact.term, *(fact.term for fact in related_facts(goal))]
    if atoms_of(terms, is_special):
        lemmas = comparisons(search, goal.context, terms) if comparing else []
        if lemmas or not comparing:
            yield from closing(search, goal, lemmas + instances(search, goal.context, terms))


def by_ordering(search: Search, goal: Goal) -> Iterator[Plan]:
    """Tell z3 that a monotone function keeps the order of three or more variables, or turns it."""
    calls = [
        atom
        for atom in atoms_of([goal.fact.term], lambda function: function.trend)
        if atom.argument.text in atom.variables
    ]
    orders = [
        Fact((base_of(f) - base_of(g)) * (f.argument - g.argument) * trend, NONNEGATIVE)
        for f, g in combinations(calls[:MAX_ATOMS], 2)
        if f.kind == g.kind and (trend := FUNCTIONS[f.kind].trend)
    ]
    if len(orders) > 2 and set(calls) == set(transcendental_atoms(goal.fact.term)):
        yield from closing(search, goal, [Instance(have(fact), fact) for fact in orders])


def by_denial(search: Search, goal: Goal) -> Iterator[Plan]:
    """If a bound on a variable failed, the special functions in its facts would be out of range."""
    term, signs = denial = goal.fact.negation()
    is_bound = len(term.variables) == 1 and not transcendental_atoms(term)
    if is_bound and atoms_of((fact.term for fact in related_facts(goal)), is_special):
        for plan in by_axioms(search, goal.assuming(denial), comparing=True):
            yield Plan([cases(goal.context, term, signs), *plan.steps], 0)
