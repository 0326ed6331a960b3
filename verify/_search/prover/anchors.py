"""Formulas for the places where a term or its slope changes sign, guessed and tried on samples."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, pairwise, product

from flint import arb

from verify._algebra import Rejected
from verify._algebra.derivatives import derivative
from verify._algebra.reading import HALF, log, power
from verify._algebra.signs import NEGATIVE, NONZERO, POSITIVE, Context, Fact, opposite
from verify._algebra.terms import ONE, ZERO, Term, constant, exp, variable
from verify._search.points.facts import roots, transcendental_atoms
from verify._search.points.samples import Hopeful, Point, Samples, sign_at, value_at
from verify._search.prover.vocabulary import special_places


def same_sign(samples: Samples, context: Context, term: Term) -> Term:
    """A term free of function calls that seems to have the same sign; else the term itself.

    Cases on it leave facts that later steps can read as bounds.
    """
    factors = context.cancel(Fact(term, POSITIVE))[0]
    if not any(transcendental_atoms(base) for base, _ in factors):
        return term
    points, hopeful = samples.points(context, term.variables), Hopeful(context, samples)
    for name in sorted(term.variables):
        for place in chain(_plain_guesses(term, name), roots(hopeful, term, name)):
            if not transcendental_atoms(place) and vanishes(points, term, name, place):
                gap = variable(name) - place
                pairs = {(sign_at(term, p), sign_at(gap, p)) for p in points}
                pairs = {(a, b) for a, b in pairs if a and b}
                if all(a == b for a, b in pairs):
                    return gap
                if all(a == opposite(b) for a, b in pairs):
                    return -gap
    return term


def anchors(context: Hopeful, term: Term, name: str, bounds: Sequence[Term]) -> Iterator[Term]:
    """Places where the term vanishes, then places where its slope does."""
    points, slope = context.samples.points(context, term.variables), derivative(term, name)
    solved = roots(context, slope, name)
    guesses = chain(solved, _plain_guesses(term, name))
    yield from (guess for guess in guesses if vanishes(points, term, name, guess))
    yield from solved
    further = _further_guesses(context, term, name, bounds)
    yield from (guess for guess in further if vanishes(points, slope, name, guess))


def _plain_guesses(term: Term, name: str) -> list[Term]:
    others = [variable(other) for other in sorted(term.variables - {name})]
    return [ZERO, *others, ONE, -ONE, *(-other for other in others)]


def _further_guesses(
    context: Hopeful, term: Term, name: str, bounds: Sequence[Term]
) -> Iterator[Term]:
    others = [variable(other) for other in sorted(term.variables - {name})]
    slope = derivative(term, name)
    yield from (*_plain_guesses(term, name), constant(HALF), *(ONE - y for y in others))
    yield from special_places(term, name)
    with suppress(Rejected):
        if not others:
            yield from _recognised_minima(context, slope, name)
        if len(slope.parts) <= 12:
            bend = derivative(slope, name)
            for higher in (bend, derivative(bend, name)):
                for root in roots(context, higher, name):
                    yield from (root, root * 2)
        yield from (bound * 2 for bound in bounds)
        for first, second in product(others[:3], repeat=2):
            yield from (first * second, first + second, (first + second) * HALF)
        yield from (power(context, y, -1) for y in others)


def _recognised_minima(context: Hopeful, slope: Term, name: str) -> Iterator[Term]:
    """Simple numbers, their logs, exponentials and roots, close to where the slope turns up."""
    points = sorted(context.samples.points(context, [name]), key=lambda point: float(point[name]))
    for left, right in pairwise(p for p in points if sign_at(slope, p) & NONZERO):
        if (sign_at(slope, left), sign_at(slope, right)) == (NEGATIVE, POSITIVE):
            low, high = float(left[name]), float(right[name])
            for _ in range(50):
                middle = (low + high) / 2
                rising = sign_at(slope, {name: arb(middle)}) == POSITIVE
                low, high = (low, middle) if rising else (middle, high)
            yield _simple(low)
            yield power(context, _simple(low * low), HALF) * (1 if low > 0 else -1)
            if low > 0:
                yield exp(_simple(math.log(low)))
            if abs(low) < 8:
                yield log(context, _simple(math.exp(low)))


def _simple(value: float) -> Term:
    return constant(Fraction(value).limit_denominator(10_000))


def vanishes(points: Sequence[Point], term: Term, name: str, place: Term) -> bool:
    defined = False
    for point in points[:: max(1, len(points) // 5)]:
        moved: Point = {other: point[other] for other in term.variables}
        moved[name] = value_at(place, point)
        if (value := value_at(term, moved)).is_finite():
            if not value.contains(0):
                return False
            defined = True
    return defined
