"""What the table of functions says of a goal's atoms. The plans ask this, and name no function."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from theory._functions import FUNCTIONS, Function
from verify._algebra.derivatives import derivative
from verify._algebra.signs import Fact
from verify._algebra.templates import template
from verify._algebra.terms import ZERO, Atom, Integral, Term, variable
from verify._kernel.goals import Goal
from verify._search.points.facts import by_variable
from verify._search.points.samples import connected, value_at

NEARBY_STEPS = 8  # how many steps of a periodic function are looked at, to either side


def atoms_of(terms: Iterable[Term], chosen: Callable[[Function], object]) -> list[Atom]:
    """The calls of the chosen functions, inner ones first."""
    atoms = (atom for term in terms for atom, _ in term.powers if atom.kind in FUNCTIONS)
    return list(dict.fromkeys(atom for atom in atoms if chosen(FUNCTIONS[atom.kind])))


def is_special(function: Function) -> bool:
    """Whether there is more to know of it than its derivative and its limits."""
    return bool(function.axioms or function.shift)


def is_periodic(function: Function) -> bool:
    return bool(function.shift and function.bounds and not function.trend)


def is_whole(function: Function) -> bool:
    return function.is_whole


def has_special_atoms(term: Term) -> bool:
    return any(
        isinstance(atom, Integral) or (atom.kind in FUNCTIONS and is_special(FUNCTIONS[atom.kind]))
        for atom, _ in term.powers
    )


def related_facts(goal: Goal) -> tuple[Fact, ...]:
    names = goal.fact.term.variables
    return connected(goal.context, names)[0] if names else goal.context.facts


def step_of(atom: Atom) -> Term:
    shift = FUNCTIONS[atom.kind].shift
    return template(shift.step) if shift else ZERO


@cache
def family(kind: str) -> tuple[Function, ...]:
    """The function, and those that it turns into when it is shifted."""
    shift = FUNCTIONS[kind].shift
    turned = atoms_of([template(shift.up)], is_special) if shift else []
    return tuple(FUNCTIONS[name] for name in dict.fromkeys([kind, *(a.kind for a in turned)]))


def special_places(term: Term, name: str) -> Iterator[Term]:
    """Values of the variable at which a periodic atom has a listed value, nearest to 0 first."""
    x = variable(name)
    for atom in atoms_of([term], is_periodic):
        slope = by_variable(atom.argument, name).get(x)
        if not slope or len(slope.parts) > 1 or derivative(atom.argument, name).variables:
            continue
        [(monomial, c)] = slope.parts.items()
        inverse = Term({tuple((a, -e) for a, e in monomial): 1 / c})
        for count in sorted(range(-NEARBY_STEPS, NEARBY_STEPS + 1), key=abs):
            for place in FUNCTIONS[atom.kind].values:
                yield x + (template(place) + step_of(atom) * count - atom.argument) * inverse


def number_of(term: Term) -> float:
    """The value of a term without variables, or NaN."""
    return math.nan if term.variables else float(value_at(term, {}))
