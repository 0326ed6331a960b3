"""Common denominators and factors of terms, by FLINT's polynomial arithmetic."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

from verify._algebra.terms import (
    ONE,
    Atom,
    Exponent,
    Monomial,
    Term,
    base_of,
    constant,
    exp,
    exponent_of,
    monomial_of,
    product,
    raised,
    rational,
    total,
)

MAX_DEGREE = 200  # a sum of higher degree is left unfactored

Factors = tuple[tuple[Term, Exponent], ...]
Unit = Atom | Monomial  # an atom, or the exponential of a monomial


def primitive(term: Term) -> tuple[fmpq, Term]:
    """The term as a number times a term with coprime integer coefficients, the first positive."""
    if not term:
        return fmpq(0), ONE
    coefficients = list(term.parts.values())
    scale = reduce(fmpq.gcd, coefficients, fmpq(0)) * (1 if coefficients[0] > 0 else -1)
    return scale, term if scale == 1 else term * (1 / scale)


def unit_powers(monomial: Monomial) -> dict[Unit, fmpq]:
    """The monomial as a product of powers of units: exp(2*x - y) is exp(x)**2 / exp(y)."""
    powers: dict[Unit, fmpq] = {}
    for atom, exponent in monomial:
        if atom.kind == "exp":
            powers.update(atom.argument.parts.items())
        else:
            powers[atom] = rational(exponent)
    return powers


def unit_power(unit: Unit, exponent: fmpq) -> Term:
    if isinstance(unit, Atom):
        return monomial_of(((unit, exponent_of(exponent)),))
    return exp(Term({unit: exponent}))


class Ring:
    """Polynomials in which each generator is a fixed power of a unit of the given terms."""

    def __init__(self, terms: Sequence[Term]) -> None:
        steps: dict[Unit, fmpq] = {}
        highest: dict[Unit, fmpq] = {}
        for powers in (unit_powers(monomial) for term in terms for monomial in term.parts):
            for unit, exponent in powers.items():
                steps[unit] = exponent.gcd(steps.get(unit, 0))
                highest[unit] = max(abs(exponent), highest.get(unit, fmpq(0)))
        for unit, step in steps.items():
            if highest[unit] / step.gcd(1) <= 24:  # so that x**2 - 1 has two factors
                steps[unit] = step.gcd(1)
        self.steps = {unit: steps[unit] for unit in sorted(steps, key=str)}
        self.degree = max((highest[unit] / step for unit, step in steps.items()), default=0)
        self.context = fmpq_mpoly_ctx.get(("x", len(steps)), "lex")

    def degrees(self, monomial: Monomial) -> tuple[int, ...]:
        powers = unit_powers(monomial)
        return tuple(int(powers[u] / step) if u in powers else 0 for u, step in self.steps.items())

    def polynomial(self, term: Term) -> tuple[fmpq_mpoly, Term]:
        """The term as a polynomial times a monomial that takes up its negative powers."""
        rows = [self.degrees(monomial) for monomial in term.parts]
        lowest = [min(0, *column) for column in zip(*rows, strict=True)]
        shifted = [tuple(d - low for d, low in zip(row, lowest, strict=True)) for row in rows]
        parts = dict(zip(shifted, term.parts.values(), strict=True))
        return self.context.from_dict(parts), self._monomial(lowest)

    def term(self, polynomial: fmpq_mpoly) -> Term:
        return total(self._monomial(degrees) * c for degrees, c in polynomial.terms())

    def _monomial(self, degrees: Sequence[int]) -> Term:
        steps = zip(self.steps.items(), degrees, strict=True)
        return product(unit_power(unit, step * d) for (unit, step), d in steps if d)


@lru_cache(maxsize=20_000)
def factor(term: Term) -> tuple[fmpq, Factors]:
    """A number and powers whose product is the term, wherever the term is defined.

    So there each factor is defined, nonzero under a negative exponent, and nonnegative under a
    fractional one.
    """
    if len(term.parts) < 2:
        [(monomial, c)] = term.parts.items() or [((), fmpq(0))]
        return c, tuple((base_of(atom), exponent) for atom, exponent in monomial)
    if common := _common_powers(term):
        inverse = tuple((atom, -exponent) for atom, exponent in common)
        rest = total(monomial_of(m + inverse) * c for m, c in term.parts.items())
        return _collected([(fmpq(1), tuple((base_of(a), e) for a, e in common)), factor(rest)])
    ring = Ring([term])
    if ring.degree > MAX_DEGREE:
        return _whole(term, 1)
    polynomial, shift = ring.polynomial(term)
    scale, found = polynomial.factor()
    pieces = [_whole(ring.term(piece), int(count)) for piece, count in found]
    return _collected([(scale, ()), _whole(shift, 1), *pieces])


def _common_powers(term: Term) -> Monomial:
    """The lowest power of each atom but exp: what a common factor and denominator take out.

    Roots of numbers are taken out of the first summand, so sqrt(2) - x is like 2 - sqrt(2)*x.
    """
    rows = [dict(monomial) for monomial in term.parts]
    keys = [[power for power in monomial if not _is_surd(power[0])] for monomial in term.parts]
    least = min(keys)
    first = [row for row, key in zip(rows, keys, strict=True) if key == least]
    atoms = dict.fromkeys(atom for row in rows for atom in row if atom.kind != "exp")
    lowest = ((a, min(row.get(a, 0) for row in (first if _is_surd(a) else rows))) for a in atoms)
    return tuple((atom, exponent) for atom, exponent in lowest if exponent)


def _is_surd(atom: Atom) -> bool:
    return atom.kind == "base" and atom.argument.rational is not None


def _whole(term: Term, count: int) -> tuple[fmpq, Factors]:
    if len(term.parts) < 2:
        scale, factors = factor(term)
        return scale**count, tuple((base, exponent * count) for base, exponent in factors)
    scale, base = primitive(term)
    return scale**count, ((base, count),)


def _collected(products: Sequence[tuple[fmpq, Factors]]) -> tuple[fmpq, Factors]:
    scale = fmpq(1)
    exponents: dict[Term, Exponent] = {}
    for number, factors in products:
        scale *= number
        for base, exponent in factors:
            exponents[base] = exponents.get(base, 0) + exponent
    return scale, tuple((b, exponent_of(e)) for b, e in exponents.items() if e and scale)


def whole_power(term: Term, count: int) -> Term:
    """An integer power, taken factor by factor. A negative one needs a nonzero term."""
    if count == 0:
        return ONE
    scale, factors = factor(term)
    ordered = sorted(factors, key=lambda power: power[1] * count < 0)
    return product([raised(constant(scale), count), *(raised(b, e * count) for b, e in ordered)])


def reduced(term: Term) -> Term:
    """The term over one denominator, in lowest terms."""
    return whole_power(term, 1)


def collect(term: Term, chosen: Callable[[Atom], bool]) -> dict[Term, Term]:
    """Each product of powers of the chosen atoms that occurs, and what multiplies it."""
    groups: dict[Monomial, dict[Monomial, fmpq]] = {}
    for monomial, c in term.parts.items():
        key = tuple(power for power in monomial if chosen(power[0]))
        groups.setdefault(key, {})[tuple(p for p in monomial if p not in key)] = c
    return {Term({key: fmpq(1)}): Term(parts) for key, parts in groups.items()}


def divided_out(term: Term) -> Term:
    """The multiple of each log as a polynomial plus a proper fraction: p/(p-1) is 1 + 1/(p-1).

    This gives equal exponents the same form, so that b * b**(1/(p-1)) cancels b**(p/(p-1)).
    """
    if not any(atom.kind == "base" and e < 0 for m in term.parts for atom, e in m):
        return term
    groups = collect(term, lambda atom: atom.kind == "log")
    return total(logs * _divided(multiple) for logs, multiple in groups.items())


def _divided(term: Term) -> Term:
    if any(atom.kind == "exp" or e.denominator != 1 for atom, e in term.powers):
        return term
    scale, factors = factor(term)
    above = product([constant(scale), *(raised(b, e) for b, e in factors if e > 0)])
    below = product(raised(b, -e) for b, e in factors if e < 0)
    ring = Ring([above, below])
    (top, top_shift), (bottom, bottom_shift) = ring.polynomial(above), ring.polynomial(below)
    if not ring.steps or top_shift != ONE or bottom_shift != ONE:
        return reduced(term)
    quotient, remainder = divmod(top, bottom)
    inverse = product(raised(b, e) for b, e in factors if e < 0)
    return ring.term(quotient) + ring.term(remainder) * inverse


def prime_powers(number: fmpq) -> Factors:
    """A positive number as powers of integers: primes, but for one that is too hard to split."""
    sides = ((number.p, 1), (number.q, -1))
    return tuple((constant(p), side * e) for n, side in sides for p, e in _smooth(n))


def _smooth(number: fmpz) -> list[tuple[int, int]]:
    return [(int(p), int(e)) for p, e in number.factor(trial_limit=1000)]
