"""Derivatives of terms, and the conditions under which a term is analytic."""

from functools import lru_cache

from theory._formula import parse_tree
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.signs import NONZERO, POSITIVE, SIGNS, Fact
from verify._algebra.templates import compose, template
from verify._algebra.terms import (
    ONE,
    Atom,
    Integral,
    Term,
    base_of,
    monomial_of,
    rational,
    total,
)


@lru_cache(maxsize=20_000)
def derivative(term: Term, name: str) -> Term:
    """Valid wherever `smoothness` holds."""
    summands = []
    for monomial, c in term.parts.items():
        for atom, exponent in monomial:
            if name in atom.variables:
                outer = monomial_of((*monomial, (atom, -1))) * (c * rational(exponent))
                summands.append(outer * _atom_derivative(atom, name))
    return total(summands)


@lru_cache(maxsize=20_000)
def _atom_derivative(atom: Atom, name: str) -> Term:
    if atom.kind == "name":
        return ONE
    if isinstance(atom, Integral):  # the fundamental theorem of calculus
        return total(
            compose(atom.integrand, {atom.dummy: end}) * derivative(end, name) * sign
            for end, sign in _moving_ends(atom, name)
        )
    inner = derivative(atom.argument, name)
    if atom.kind == "base":
        return inner
    if not (slope := FUNCTIONS[atom.kind].derivative):
        raise Rejected(f"the derivative of {atom} is of too high an order")
    return inner * compose(template(slope), {"x": atom.argument})


def _moving_ends(integral: Integral, name: str) -> list[tuple[Term, int]]:
    if name in integral.integrand.variables - {integral.dummy}:
        raise Rejected(f"the integrand of {integral} depends on {name}")
    ends = ((integral.argument, 1), (integral.low, -1))
    return [(end, sign) for end, sign in ends if name in end.variables]


def smoothness(term: Term, name: str) -> list[Fact]:
    """Where these hold, each given those before it, the term is analytic in the variable.

    For an integral, that is on an interval which reaches a point where the integral is defined.
    """
    require_continuous(term, name)
    facts = []
    for atom, exponent in term.powers:
        if name not in atom.variables:
            continue
        if isinstance(atom, Integral):
            for end, _ in _moving_ends(atom, name):
                inside = smoothness(atom.integrand, atom.dummy)
                facts += [Fact(compose(t, {atom.dummy: end}), signs) for t, signs in inside]
        elif atom.kind in FUNCTIONS:
            for text in FUNCTIONS[atom.kind].smooth_where:
                gap = compose(template(text), {"x": atom.argument})
                facts.append(Fact(gap, SIGNS[parse_tree(text).op]))
        if exponent < 0 or exponent.denominator != 1:
            facts.append(Fact(base_of(atom), NONZERO if exponent % 1 == 0 else POSITIVE))
    return list(dict.fromkeys(facts))


def require_continuous(term: Term, name: str) -> None:
    """A term is continuous in a variable, wherever it is defined, unless this raises."""
    for atom, _ in term.powers:
        if isinstance(atom, Integral) and name != atom.dummy:
            require_continuous(atom.integrand, name)
        if name in atom.variables and atom.kind in FUNCTIONS and FUNCTIONS[atom.kind].is_whole:
            raise Rejected(f"{atom} jumps as {name} moves")
