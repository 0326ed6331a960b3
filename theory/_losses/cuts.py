"""Where to cut an integral so that quadrature can be trusted on each piece."""

from itertools import combinations

import sympy as sp

from theory._errors import InputError
from theory._losses.calls import INDEX, MARGIN, Call

# On a long piece, no node might fall where the integrand is large.
_SCALES = [0, *(sign * 2**power for sign in (1, -1) for power in (0, 2, 4, 6, 8, 10, 16, 32, 64))]


def cuts(integrand: sp.Expr) -> tuple[sp.Expr, ...]:
    """Constants, in order, between which the integrand has no kink or jump."""
    gaps = [part.lhs - part.rhs for part in integrand.atoms(sp.Rel)]
    gaps += [part.args[0] for part in integrand.atoms(sp.Abs)]
    for part in integrand.atoms(sp.Min, sp.Max):
        gaps += [a - b for a, b in combinations(part.args, 2)]
    gaps += [part for part in integrand.atoms(Call) if part.function.is_whole]
    kinks = [root for gap in gaps if gap.has(INDEX) for root in _roots(gap)]
    return tuple(sorted({*map(sp.Integer, _SCALES), *kinks}, key=float))


def _roots(gap: sp.Expr) -> list[sp.Expr]:
    if gap.is_polynomial(INDEX) and not gap.has(MARGIN):
        polynomial = sp.Poly(gap, INDEX)
        if polynomial.degree() == 1:
            return [-polynomial.TC() / polynomial.LC()]
        if all(coefficient.is_Rational for coefficient in polynomial.coeffs()):
            return polynomial.real_roots()
    raise InputError(
        "To evaluate a loss, the kinks and jumps of an integrand must be at fixed roots of "
        f"polynomials, but one is set by {gap}. Split the integral there, and write each piece out."
    )
