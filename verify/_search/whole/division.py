"""Divide, factor and cancel polynomials. The kernel needs none of this."""

from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node
from verify._logic.normal import polynomial
from verify._logic.polynomials import (
    ZERO,
    Polynomial,
    of_atom,
    product,
    total,
)
from verify._search.whole.terms import by_powers


def divided(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    """A quotient and a remainder."""
    if value := bottom.rational:
        return top * (1 / value), ZERO
    if not bottom or set(bottom.atoms).isdisjoint(top.atoms):
        return ZERO, top
    atoms = tuple(dict.fromkeys(top.atoms + bottom.atoms))
    whole, rest = divmod(in_flint(top, atoms), in_flint(bottom, atoms))
    return from_flint(whole, atoms), from_flint(rest, atoms)


def quotient(top: Polynomial, bottom: Polynomial) -> Polynomial | None:
    """If the division is exact."""
    whole, rest = divided(top, bottom)
    return None if rest else whole


@lru_cache(maxsize=20_000)
def factors(value: Polynomial) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    if value.rational is not None:
        return value.rational, []
    if len(value.parts) == 1:
        [(monomial, c)] = value.parts.items()
        return c, [(of_atom(atom), count) for atom, count in monomial]
    scale, found = in_flint(value, value.atoms).factor()
    return _fraction(scale), [(from_flint(base, value.atoms), int(k)) for base, k in found]


def lowest_terms(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    if top.rational is not None or bottom.rational is not None:
        return top, bottom
    atoms = tuple(dict.fromkeys(top.atoms + bottom.atoms))
    a, b = in_flint(top, atoms), in_flint(bottom, atoms)
    common = a.gcd(b)
    return from_flint(a / common, atoms), from_flint(b / common, atoms)


def in_flint(value: Polynomial, atoms: tuple[Node, ...]) -> fmpq_mpoly:
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    rows = ((dict(monomial), c) for monomial, c in value.parts.items())
    return ring.from_dict(
        {tuple(m.get(a, 0) for a in atoms): fmpq(c.numerator, c.denominator) for m, c in rows}
    )


def from_flint(value: fmpq_mpoly, atoms: tuple[Node, ...]) -> Polynomial:
    return total(
        product(of_atom(a) ** int(k) for a, k in zip(atoms, powers, strict=True) if k)
        * _fraction(c)
        for powers, c in value.to_dict().items()
    )


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def common_factor(first: Polynomial, second: Polynomial) -> Polynomial:
    return divided(first, lowest_terms(first, second)[0])[0]


def inverses(value: Polynomial) -> list[Node]:
    """Those with the longest divisors first, since a divisor may hold another inverse."""
    return sorted((a for a in value.atoms if a.op == "/"), key=lambda atom: -len(atom.text))


def cancelling(value: Polynomial, inverse: Node) -> tuple[Polynomial, Polynomial]:
    """The value with p/p cancelled, and the multiple of p/p - 1 that was taken from it."""
    powers, divisor, taken = by_powers(value, inverse), polynomial(inverse.args[1]), ZERO
    for count in range(max(powers, default=0), 0, -1):
        whole, powers[count] = divided(powers.get(count, ZERO), divisor)
        powers[count - 1] = powers.get(count - 1, ZERO) + whole
        taken += whole * of_atom(inverse) ** (count - 1)
    return total(part * of_atom(inverse) ** count for count, part in powers.items()), taken


def plainly_cancelled(value: Polynomial) -> Polynomial:
    """For a guess, which need not be equal to the value where a divisor is 0."""
    for inverse in inverses(value):
        value = cancelling(value, inverse)[0]
    return value
