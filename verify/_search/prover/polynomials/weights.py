"""Bound a cyclic sum of roots by tangents, which amounts to Hölder's inequality with weights.

For a root r of order q and any k > 0,

    ((q + 1)*k - k**(q + 1)/r**q)/q  <=  r  <=  ((q - 1)*k + r**q/k**(q - 1))/q,

and both bounds are free of that root. To compare a sum of roots with K, each root takes a share of
K as its k. The shares are in proportion to weights, which are chosen by trial in floats.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from verify._algebra import Rejected
from verify._algebra.factors import factor
from verify._algebra.reading import power, substitute
from verify._algebra.signs import POSITIVE, Fact
from verify._algebra.terms import ONE, ZERO, Monomial, Term, monomial_of, total, variable
from verify._algebra.terms import product as multiplied
from verify._kernel.algebra import Add, Cancel, Divide
from verify._kernel.logic import Assume, Cases, Lemma, Unfold
from verify._search.prover.engine import Steps
from verify._search.prover.polynomials.chain import Chain, Method, by_arithmetic
from verify._search.prover.polynomials.forms import (
    Columns,
    positive_points,
    renamed,
    renamings,
    values,
)
from verify._search.prover.polynomials.radicals import MAX_ORDER, by_radical, order_of, seen_sign
from verify._search.prover.polynomials.substitutions import named, replacing

MAX_FORMS = 1500  # of each degree
MAX_TRIED = 3


class Family(NamedTuple):
    """The goal is `sign*(sum(roots) - bound)`. Each renaming turns the first root into one."""

    roots: list[Term]
    renamings: list[dict[str, str]]
    order: int
    sign: int
    bound: Term


def by_weights(chain: Chain, settle: Method) -> Steps:
    for divisor, family in _families(chain.term):
        for weight in _weights(chain, family)[:MAX_TRIED]:
            inside = partial(_by_bounds, divisor, family, weight, settle)
            with suppress(Rejected):
                return off_the_faces(chain, inside, settle)
    raise Rejected("no weights were found")


def off_the_faces(chain: Chain, inside: Method, on_face: Method) -> Steps:
    """Weights and roots may vanish where a variable does, so that is a case apart."""
    for x in map(variable, sorted(chain.term.variables)):
        if not chain.goal.context.knows(Fact(x, POSITIVE)):
            rest = partial(off_the_faces, inside=inside, on_face=on_face)
            return chain.split(Cases(x.text, (">", "==")), rest, partial(_at_zero, x.text, on_face))
    return inside(chain)


def _at_zero(name: str, settle: Method, chain: Chain) -> Steps:
    return replacing(chain, name, ZERO).finish(settle, partial(by_arithmetic, is_main=True))


def _families(term: Term) -> Iterator[tuple[Term, Family]]:
    """Each with the roots that its members had in common, by which the goal is first divided."""
    names, groups = sorted(term.variables), by_radical(term)
    points, seen = positive_points(names), set[Monomial]()
    for radical, first in groups.items():
        if radical in seen or not radical or not (sign := seen_sign(first, points)):
            continue
        found = {key: next(renamings(first, part, names), None) for key, part in groups.items()}
        members = {key: renaming for key, renaming in found.items() if renaming}
        seen |= members.keys()
        shared = [root for root in radical if all(root in key for key in members)]
        order = order_of(tuple(root for root in radical if root not in shared))
        common = tuple(p for p in next(iter(first.parts)) if p[0] in dict(shared))
        if len(members) > 1 and len(groups) - len(members) <= 2 and order <= MAX_ORDER:
            inverse = monomial_of(tuple((atom, -e) for atom, e in common)) * sign
            roots = [groups[key] * inverse for key in members]
            bound = total(roots) - term * inverse
            yield monomial_of(common), Family(roots, list(members.values()), order, sign, bound)


def _weights(chain: Chain, family: Family) -> list[Term]:
    """Weights for the first root under which the goal still seems to hold, simplest first."""
    names = sorted(chain.term.variables)
    points, q = positive_points(names), family.order
    views = [renamed(points, renaming) for renaming in family.renamings]
    roots = np.array([values(root, points) for root in family.roots])[:, None]
    bound = values(family.bound, points)
    options = []
    for basis, rows in _forms(family):
        forms = np.array([rows @ [values(part, view) for part in basis] for view in views])
        for multiplier in _multipliers(family, points):
            chain.search.seconds_left()
            weights = forms * np.array([values(multiplier, view) for view in views])[:, None]
            with np.errstate(all="ignore"):
                ratios = weights / weights.sum(axis=0) * bound / roots
                excess = (roots * ratios ** (1 + family.sign * q)).sum(axis=0) / bound
            for row in rows[(excess <= 1 + 1e-11).all(axis=1)][:MAX_TRIED]:
                form = total(part * int(c) for part, c in zip(basis, row, strict=True))
                options.append(form * multiplier)
    return sorted(dict.fromkeys(options), key=lambda weight: len(weight.text))


def _forms(family: Family) -> Iterator[tuple[list[Term], np.ndarray]]:
    """Forms of low degree with the first root's symmetries: a basis, and rows of coefficients."""
    first = family.roots[0]
    names = sorted(frozenset().union(*(root.variables for root in family.roots)))
    symmetries = list(renamings(first, first, names))
    for degree in range(3):
        orbits = (
            {multiplied(variable(renaming[name]) for name in chosen) for renaming in symmetries}
            for chosen in combinations_with_replacement(names, degree)
        )
        basis = list(dict.fromkeys(map(total, orbits)))
        if (size := min(10, int(MAX_FORMS ** (1 / len(basis))))) > 1:
            rows = np.array(sorted(product(range(size), repeat=len(basis)), key=sum))
            yield basis, rows[np.gcd.reduce(rows, axis=1) == 1]


def _multipliers(family: Family, points: Columns) -> list[Term]:
    """Products of the factors of the first root, which then cancel in its bound."""
    q, choices = family.order, []
    for base, exponent in factor(family.roots[0] ** q)[1]:
        if exponent > 0 and seen_sign(base, points) == 1:
            counts = {0, 1, -(-int(exponent) // q), int(exponent)}
            choices.append([base**count for count in sorted(counts)])
    return [reduce(Term.__mul__, chosen, ONE) for chosen in product(*choices)][:16]


def _by_bounds(divisor: Term, family: Family, weight: Term, settle: Method, chain: Chain) -> Steps:
    """Replace each root by its bound, and settle what is left."""
    chain = chain if divisor == ONE else chain.then(Divide(str(divisor)))
    context, q = chain.goal.context, family.order
    weights = [
        substitute(context, weight, {old: variable(new) for old, new in renaming.items()})
        for renaming in family.renamings
    ]
    if family.sign > 0:
        given, gap = ("0 < r", "0 < k"), "{r} - ({above}*{k} - {k}**{above}/{r}**{q})/{q} >= 0"
    else:
        given, gap = ("0 <= r", "0 < k"), "({below}*{k} + {r}**{q}/{k}**{below})/{q} - {r} >= 0"
    bound_at = partial(gap.format, q=q, above=q + 1, below=q - 1)

    def by_lemma_or_settling(side: Chain) -> Steps:
        if isinstance(side.goal.target, Fact):
            return side.finish(settle, by_arithmetic)
        return side.then(Assume(given)).then(Unfold()).finish(by_arithmetic)

    chain = chain.having(Fact(family.bound, POSITIVE), by_lemma_or_settling)
    share = family.bound * power(chain.goal.context, total(weights), -1)
    chain, unit = named(chain, "m", share)
    for root, own in zip(family.roots, weights, strict=True):
        lemma = Lemma(given, bound_at(r="r", k="k"), {"r": str(root), "k": str(unit * own)})
        chain = chain.then(lemma, by_lemma_or_settling)
        chain = chain.then(Add(bound_at(r=f"({root})", k=f"({unit * own})")))
    return replacing(chain, unit.text, share).then(Cancel()).finish(settle)
