"""Where a term in z is largest, and where it changes sign, by sampling in ball arithmetic.

Samples lie at every scale around the interval's ends and around the points where a polynomial
inside the term vanishes or turns, which is where a narrow feature has to be.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from flint import arb, ctx, fmpq, fmpq_poly

from verify._kernel.real.enclosures import constant_ball, evaluate
from verify._kernel.real.terms import Term, derivative, rational

Interval = tuple[Fraction | None, Fraction | None]

_PRECISIONS = (128, 512, 2048)
_ACCURATE_BITS = 64
_PEAKS = 4
_NEAR = [Fraction(4 + k, 4) * Fraction(2) ** e for e in range(-6, 7) for k in range(4)]
_FAR = [Fraction(2) ** e for e in (*range(-120, -6), *range(7, 40), *range(40, 130, 4))]


def exactly(ball: arb) -> Fraction:
    middle = ball.mid().fmpq()
    return Fraction(int(middle.p), int(middle.q))


def approximate(constant: Term) -> Fraction:
    if (number := constant.rational) is not None:
        return Fraction(int(number.p), int(number.q))
    return exactly(constant_ball(constant, 512))


@lru_cache(maxsize=50_000)
def value_at(term: Term, z: Fraction) -> arb | None:
    """An exact midpoint that is accurate to about 19 digits, or None."""
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            ball = evaluate(term, {"z": arb(rational(z))})
        if ball.is_zero() or (ball.is_finite() and ball.rel_accuracy_bits() >= _ACCURATE_BITS):
            return ball.mid()
    return arb(0) if abs(ball) < 1e-300 else None


def _polynomial(term: Term) -> fmpq_poly | None:
    coefficients: dict[int, fmpq] = {}
    for monomial, c in term.parts.items():
        degree = dict(monomial).get("z", 0)  # type: ignore[call-overload]
        rest = Term({tuple(power for power in monomial if power[0] != "z"): c})
        if rest.variables or degree.denominator != 1 or not 0 <= degree <= 30:
            return None
        coefficients[degree] = coefficients.get(degree, fmpq(0)) + rational(approximate(rest))
    return fmpq_poly([coefficients.get(k, 0) for k in range(max(coefficients, default=0) + 1)])


def _landmarks(term: Term) -> Iterator[Fraction]:
    yield Fraction(0)
    for inner in dict.fromkeys([term, *(atom.argument for atom, _ in term.powers)]):
        for candidate in (inner, derivative(inner, "z")):
            if "z" in candidate.variables and (polynomial := _polynomial(candidate)) is not None:
                with ctx.workprec(256):
                    roots = [root.real for root, _ in polynomial.complex_roots() if root.imag == 0]
                yield from (exactly(root).limit_denominator(10**60) for root in roots)


def samples(term: Term, interval: Interval) -> list[tuple[Fraction, arb]]:
    """Points strictly inside the interval, in order, with the term's values."""
    low, high = interval

    def is_inside(z: Fraction) -> bool:
        return (low is None or z > low) and (high is None or z < high)

    centres = {*filter(is_inside, _landmarks(term)), *(end for end in interval if end is not None)}
    offsets = [0, *(sign * size for size in _NEAR + _FAR for sign in (1, -1))]
    # Each centre looks only as far as the next one, which has its own samples.
    ordered = [None, *sorted(centres), None]
    points = {
        centre + offset
        for before, centre, after in zip(ordered, ordered[1:], ordered[2:], strict=False)
        for offset in offsets
        if centre is not None
        and (before is None or centre + offset > before)
        and (after is None or centre + offset < after)
    }
    values = ((z, value_at(term, z)) for z in sorted(filter(is_inside, points)))
    return [(z, value) for z, value in values if value is not None]


def highest(term: Term, interval: Interval, sign: int = 1) -> tuple[Fraction, arb] | None:
    """Where sign * term is largest, and that value."""
    found = [(z, value * sign) for z, value in samples(term, interval)]
    peaks = [
        (middle[1], before[0], after[0])
        for before, middle, after in zip(found, found[1:], found[2:], strict=False)
        if before[1] < middle[1] >= after[1]
    ]
    for _, low, high in sorted(peaks, key=lambda peak: peak[0], reverse=True)[:_PEAKS]:
        found += _climb(term, sign, low, high)
    return max(found, key=lambda sample: sample[1], default=None)


def _climb(term: Term, sign: int, low: Fraction, high: Fraction) -> list[tuple[Fraction, arb]]:
    top = zero_between(derivative(term, "z") * -sign, low, high)
    value = value_at(term, top)
    return [] if value is None else [(top, value * sign)]


def sign_changes(term: Term) -> Iterator[tuple[Fraction, int]]:
    """The points at which the term changes sign, each with the sign that it changes to."""
    signed = [(z, 1 if value > 0 else -1) for z, value in samples(term, (None, None)) if value != 0]
    for (low, before), (high, after) in pairwise(signed):
        if before != after:
            yield zero_between(term * after, low, high), after


def zero_between(rising: Term, low: Fraction, high: Fraction) -> Fraction:
    for _ in range(60):
        middle, value = (low + high) / 2, value_at(rising, (low + high) / 2)
        low, high = (middle, high) if value is not None and value < 0 else (low, middle)
    return high


def shortest(z: Fraction, is_good: Callable[[Fraction], bool]) -> Fraction:
    """The number with the fewest decimals that rounds z and is still good."""
    roundings = (round(z, places) for places in range(-3, 60))
    return next((rounded for rounded in roundings if is_good(rounded)), z)
