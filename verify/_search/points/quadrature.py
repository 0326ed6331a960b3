"""A quick estimate of an integral, to steer the search. The kernel encloses it rigorously."""

from collections.abc import Callable
from functools import cache

from flint import arb, ctx

Integrand = Callable[[arb], arb]

_ORDERS = (10, 20)
_MOST_PIECES = 12
_WANTED_BITS = 44
_LEAST_BITS = 8
_PRECISION = 128


def quadrature(integrand: Integrand, low: arb, high: arb) -> arb:
    """Adaptive Gauss-Legendre. The radius is an estimate, and the result is NaN if it is poor."""
    if low.is_nan() or high.is_nan():
        return arb.nan()
    if (high - low).is_zero():
        return arb(0)
    if not low.is_finite():
        start = high if high.is_finite() else arb(0)
        return quadrature(integrand, start, high) - quadrature(integrand, start, low)
    if not high.is_finite():
        way = 1 if high > 0 else -1
        return way * quadrature(lambda u: integrand(low + way * (1 / u - 1)) / u**2, arb(0), arb(1))
    pieces = [(low, high, _piece(integrand, low, high))]
    while True:
        total = sum((value for *_, value in pieces), arb(0))
        bits = total.rel_accuracy_bits()
        if bits > _WANTED_BITS or len(pieces) == _MOST_PIECES or not total.is_finite():
            return total if bits > _LEAST_BITS or total.rad() < 1e-25 else arb.nan()
        pieces.sort(key=lambda piece: float(piece[2].rad()))
        start, stop, _ = pieces.pop()
        middle = (start + stop) / 2
        pieces += [(a, b, _piece(integrand, a, b)) for a, b in ((start, middle), (middle, stop))]


def _piece(integrand: Integrand, low: arb, high: arb) -> arb:
    centre, radius = (low + high) / 2, (high - low) / 2
    coarse, fine = (
        radius * sum((weight * integrand(centre + radius * x) for x, weight in _rule(n)), arb(0))
        for n in _ORDERS
    )
    error = (fine - coarse).abs_upper()
    if error * 2**_WANTED_BITS < abs(fine):  # twice the order gives twice the digits
        error = (error * error / fine).abs_upper()
    return fine + arb(0, error)


@cache
def _rule(order: int) -> list[tuple[arb, arb]]:
    with ctx.workprec(_PRECISION):
        return [arb.legendre_p_root(order, k, weight=True) for k in range(order)]
