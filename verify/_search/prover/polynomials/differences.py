"""Difference substitution: if x >= y, put x = y + u, until no coefficient is negative.

Each comparison cuts the cone of nonnegative points in two. The cuts are planned in FLINT, and only
a plan that succeeds is turned into steps.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from flint import fmpq_mpoly

from verify._algebra import Rejected
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, POSITIVE, Fact
from verify._algebra.terms import MAX_EXPANDED, variable
from verify._kernel.algebra import Cancel
from verify._kernel.logic import Cases, Let, Substitute
from verify._search.prover.engine import Search, Steps
from verify._search.prover.polynomials.chain import Chain, by_arithmetic
from verify._search.prover.polynomials.forms import degree_of, polynomial_of
from verify._search.prover.polynomials.homogenising import scaled

MAX_DEPTH = 30
# The terms of all the polynomials that the kernel will have to work out.
QUICK_TERMS, PATIENT_TERMS = 1_500, 60_000


class Cut(NamedTuple):
    """Two variables by place, and what follows when each is the larger. None needs no more cuts."""

    pair: tuple[int, int]
    halves: tuple["Cut | None", ...]


def by_differences(chain: Chain) -> Steps:
    """For a polynomial in nonnegative variables."""
    every = chain.term.variables
    # A variable that spoils homogeneity, such as a slack, may be left as a parameter.
    groups = [every, *(every - {name} for name in sorted(every) if len(every) > 2)]
    compared = next((group for group in groups if degree_of(chain.term, group) is not None), None)
    if compared is None:
        return by_differences(scaled(chain)[0].then(Cancel()))
    if (degree_of(chain.term, compared) or 0) > MAX_EXPANDED:
        raise Rejected("the kernel does not multiply out such high powers")
    names = sorted(compared) + sorted(every - compared)
    planner = Planner(chain.search, PATIENT_TERMS if chain.is_patient else QUICK_TERMS)
    cut = planner.cuts(polynomial_of(chain.term, names), [None] * len(compared))
    return _following(cut, names, chain)


class Planner:
    def __init__(self, search: Search, terms: int) -> None:
        self.search, self.terms_left = search, terms

    def cuts(
        self, polynomial: fmpq_mpoly, above: Sequence[int | None], depth: int = MAX_DEPTH
    ) -> Cut | None:
        """`above` says which variable each one is the excess over, so far in this round.

        Only excesses over the same variable are compared. So a round sorts the variables that it
        starts with, and the points where some of them are equal end up on the faces of the cones.
        """
        self.search.seconds_left()
        self.terms_left -= len(polynomial)
        is_negative = [c < 0 for c in polynomial.coeffs()]
        if not any(is_negative):
            return None
        exponents = np.array(polynomial.monoms(), int)[is_negative, : len(above)]
        is_on_edge = (np.count_nonzero(exponents, axis=1) < 2).any()
        if is_on_edge or polynomial(*[1] * polynomial.context().nvars()) < 0:
            raise Rejected("no cut can remove the negative terms")
        if self.terms_left < 0 or not depth:
            raise Rejected("difference substitution does not end")
        if len(set(above)) == len(above):
            above = [None] * len(above)
        pairs = [(i, j) for i, j in combinations(range(len(above)), 2) if above[i] == above[j]]
        pair = max(pairs, key=(exponents.T @ exponents).__getitem__)
        halves = []
        for larger, smaller in (pair, pair[::-1]):
            images = list(polynomial.context().gens())
            images[larger] += images[smaller]
            order = [*above[:larger], smaller, *above[larger + 1 :]]
            halves.append(self.cuts(polynomial.compose(*images), order, depth - 1))
        return Cut(pair, tuple(halves))


def _following(cut: Cut | None, names: list[str], chain: Chain) -> Steps:
    if cut is None:
        return chain.finish(by_arithmetic)
    first, second = (variable(names[place]) for place in cut.pair)
    methods = [
        partial(_half, half, names, *pair)
        for half, pair in zip(cut.halves, (cut.pair, cut.pair[::-1]), strict=True)
    ]
    gap = first - second
    if not chain.goal.context.signs(gap) & NEGATIVE:
        return methods[0](chain)
    if not chain.goal.context.signs(gap) & POSITIVE:
        return methods[1](chain)
    return chain.split(Cases(str(gap), (">=", "<")), *methods)


def _half(cut: Cut | None, names: list[str], larger: int, smaller: int, chain: Chain) -> Steps:
    new = chain.fresh_name("d")
    gap = variable(names[larger]) - variable(names[smaller])
    facts = tuple(str(fact) for fact in chain.goal.context.facts if fact.term in (gap, -gap))
    chain = chain.then(Let(new, str(gap)))
    if not facts:
        chain = chain.having(Fact(variable(new), NONNEGATIVE))
    chain = chain.then(Substitute(names[larger], f"{names[smaller]} + {new}", facts))
    return _following(cut, [*names[:larger], new, *names[larger + 1 :]], chain)
