"""Bound each root in a homogeneous goal by a rational function that touches it on the diagonal.

A guess k at a root r of order q is a bound itself, or gives one by a step of Newton's method:

    q*r**q*k/((q - 1)*r**q + k**q)  <=  r  <=  ((q - 1)*k + r**q/k**(q - 1))/q.

Floats choose the simplest bounds under which the goal still holds.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from theory._formula import parse_value
from verify._algebra import Rejected
from verify._algebra.derivatives import derivative
from verify._algebra.factors import factor
from verify._algebra.reading import power, read, substitute
from verify._algebra.signs import NONNEGATIVE, POSITIVE, Context, Fact
from verify._algebra.terms import ONE, Monomial, Term, base_of, monomial_of, total, variable
from verify._kernel.algebra import Add, Cancel
from verify._kernel.logic import Assume, Lemma, Unfold
from verify._search.prover.engine import Steps
from verify._search.prover.polynomials.chain import Chain, Method, by_arithmetic, text_of_fact
from verify._search.prover.polynomials.forms import degree_of, positive_points, renamings, values
from verify._search.prover.polynomials.radicals import MAX_ORDER, by_radical, order_of, seen_sign
from verify._search.prover.polynomials.weights import off_the_faces

MAX_FAMILIES = 3
MAX_TRIED = 2

_GIVEN = ("0 < r", "0 < k")
_NEWTON = {
    1: "{q}*r**{q}*k/(({q} - 1)*r**{q} + k**{q})",
    -1: "(({q} - 1)*k + r**{q}/k**({q} - 1))/{q}",
}


class Part(NamedTuple):
    """A summand of the goal, `sign*multiple*root`, where neither factor is negative."""

    sign: int
    multiple: Term
    root: Term
    order: int


class Bound(NamedTuple):
    part: Part
    value: Term
    guess: Term | None  # if the value comes from it by Newton's step

    @property
    def gap(self) -> Term:
        return (self.part.root - self.value) * self.part.sign


def by_approximants(chain: Chain, settle: Method) -> Steps:
    if degree_of(chain.term, chain.term.variables) is None:
        raise Rejected("the goal is not homogeneous")
    for bounds in _choices(chain)[:MAX_TRIED]:
        with suppress(Rejected):
            return off_the_faces(chain, partial(_by_bounds, bounds, settle), settle)
    raise Rejected("no bounds on the roots were found")


def _choices(chain: Chain) -> list[list[Bound]]:
    """Roots that are images of one another are bounded in the same way. A lone one may stay."""
    names = sorted(chain.term.variables)
    context = Context(Fact(variable(name), POSITIVE) for name in names)
    points, options = positive_points(names), list[list[list[Bound]]]()
    for family in _families(chain.term):
        chain.search.seconds_left()
        ways = zip(*(_bounds(context, part, names) for part in family), strict=False)
        options.append([[]] * (len(family) == 1) + [list(way) for way in ways if all(way)])

    def loss(way: list[Bound]) -> np.ndarray:
        return sum((values(b.gap * b.part.multiple, points) for b in way), np.zeros(1))

    slack = 1e-11 * sum(np.abs(values(summand, points)) for summand in chain.term.summands())
    room, found = values(chain.term, points) + slack, []
    for choice in product(*([(way, loss(way)) for way in ways] for ways in options)):
        taken, lost = [way for way, _ in choice], sum(lost for _, lost in choice)
        if any(taken) and taken.count([]) < 2 and (lost <= room).all():
            found.append([bound for way in taken for bound in way])
    return sorted(found, key=partial(_degree_left, chain.term))


def _families(term: Term) -> list[list[Part]]:
    names, families = sorted(term.variables), dict[Term, list[Part]]()
    for radical, group in by_radical(term).items():
        own = tuple(root for root in radical if root[0].variables)
        gains = Term({monomial: c for monomial, c in group.parts.items() if c > 0})
        is_mixed = not seen_sign(group, positive_points(names))
        for summand in ([gains, group - gains] if is_mixed else [group]) if own else ():
            first = next((f for f in families if any(renamings(f, summand, names))), summand)
            families.setdefault(first, []).append(_part(summand, own, names))
    if len(families) > MAX_FAMILIES:
        raise Rejected("the roots are too many")
    return list(families.values())


def _part(summand: Term, radical: Monomial, names: list[str]) -> Part:
    sign, order = seen_sign(summand, positive_points(names)), order_of(radical)
    if not sign or order > MAX_ORDER:
        raise Rejected("a root has no one sign, or too high an order")
    inverse = tuple((atom, -exponent) for atom, exponent in radical)
    multiple = total(monomial_of(m + inverse) * c for m, c in summand.parts.items())
    return Part(sign, multiple * sign, monomial_of(radical), order)


def _bounds(context: Context, part: Part, names: list[str]) -> Iterator[Bound | None]:
    """None stands for one that fails, so that the roots of a family keep in step."""
    points, newton = positive_points(names), parse_value(_NEWTON[part.sign].format(q=part.order))
    for guess in _guesses(context, part.root, names):
        is_positive = context.knows(Fact(guess, POSITIVE))
        plain = Bound(part, guess, None)
        yield plain if is_positive and seen_sign(plain.gap, points) == 1 else None
        try:
            yield Bound(part, read(context, newton, {"r": part.root, "k": guess}), guess)
        except Rejected:
            yield None


def _guesses(context: Context, root: Term, names: list[str]) -> Iterator[Term]:
    """Terms of the root's degree that equal it on the diagonal. The mean makes up the degree."""
    degree = degree_of(root, frozenset(names)) or Fraction(0)
    mean = total(map(variable, names)) * Fraction(1, len(names))

    def at_ones(term: Term) -> Term:
        return substitute(context, term, dict.fromkeys(names, ONE))

    def guess(shape: Term) -> Term:
        spare = degree - (degree_of(shape, frozenset(names)) or 0)
        size = at_ones(root) * power(context, at_ones(shape), -1)
        return size * shape * power(context, mean, spare)

    slopes = [at_ones(derivative(root, name)) * power(context, at_ones(root), -1) for name in names]
    tangent = total(slope * variable(name) for slope, name in zip(slopes, names, strict=True))
    yield guess(ONE)
    yield guess(tangent + mean * (1 - degree))
    if degree >= 2:
        whole = int(degree)
        yield guess((tangent + mean * (whole - degree)) ** whole)
    [monomial] = root.parts
    for base in sorted((base_of(atom) for atom, _ in monomial), key=lambda base: len(base.parts)):
        yield guess(base)


def _degree_left(term: Term, bounds: list[Bound]) -> Fraction:
    """Of the common denominator once the roots are replaced; double that if a root stays."""
    summands = [bound.value * bound.part.multiple for bound in bounds]
    below: dict[Term, Fraction] = {}
    for base, exponent in (pair for summand in summands for pair in factor(summand)[1]):
        size = -exponent * (degree_of(base, term.variables) or 0)
        below[base] = max(Fraction(size), below.get(base, Fraction(0)))
    stays = len([key for key in by_radical(term) if key]) > len(bounds)
    return (sum(below.values(), Fraction(0)) + 1) * (1 + stays)


def _by_bounds(bounds: list[Bound], settle: Method, chain: Chain) -> Steps:
    def by_lemma_or_settling(side: Chain) -> Steps:
        if isinstance(side.goal.target, Fact):
            return side.finish(by_arithmetic, settle)
        return side.then(Assume(_GIVEN)).then(Unfold()).finish(by_arithmetic)

    for bound in bounds:
        sign, multiple, root, order = bound.part
        if bound.guess is None:
            chain = chain.having(Fact(bound.gap, NONNEGATIVE), settle)
        else:
            claim = f"{sign}*(r - {_NEWTON[sign].format(q=order)}) >= 0"
            lemma = Lemma(_GIVEN, claim, {"r": str(root), "k": str(bound.guess)})
            chain = chain.then(lemma, by_lemma_or_settling)
        taken = text_of_fact(Fact(bound.gap * multiple, NONNEGATIVE))
        chain = chain.then(Add(taken), by_lemma_or_settling)
    return chain.then(Cancel()).finish(settle)
