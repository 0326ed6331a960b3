"""What is known in one case of a proof, and the signs that follow from it at a glance."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from verify._kernel import Rejected
from verify._kernel.real.enclosures import constant_ball
from verify._kernel.real.factors import factor, primitive
from verify._kernel.real.terms import ZERO, Exponent, Monomial, Term, base_of

# A set of possible signs is a union of these bits.
NEGATIVE, NULL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7
SIGNS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}
RELATION = {signs: relation for relation, signs in SIGNS.items()}


class Fact(NamedTuple):
    """The term is defined and has one of these signs."""

    term: Term
    signs: int

    def negation(self) -> "Fact":
        return Fact(self.term, ANY & ~self.signs)

    def __str__(self) -> str:
        return f"{self.term} {RELATION[self.signs]} 0"


class Undetermined(Rejected):
    """A step needs to know which of these cases the term's sign falls in."""

    def __init__(self, term: Term, cases: tuple[int, ...]) -> None:
        super().__init__(term, cases)
        self.term, self.cases = term, cases

    def __str__(self) -> str:
        return f"the sign of {self.term} is not established"


def sign_of(number: fmpq) -> int:
    return POSITIVE if number > 0 else NEGATIVE if number < 0 else NULL


def opposite(signs: int) -> int:
    return times(signs, NEGATIVE)


@lru_cache(maxsize=64)
def times(left: int, right: int) -> int:
    pairs = [(a, b) for a in (1, 2, 4) for b in (1, 2, 4) if a & left and b & right]
    return sum({NULL if NULL in (a, b) else POSITIVE if a == b else NEGATIVE for a, b in pairs})


def plus(left: int, right: int) -> int:
    if NULL in (left, right):
        return left if right == NULL else right
    signs = (left | right) & NONZERO
    return ANY if signs == NONZERO else signs | (left & right & NULL)


class Context:
    """The points at which all the facts hold and the `integers` are whole numbers."""

    def __init__(self, facts: Iterable[Fact] = (), integers: tuple[str, ...] = ()) -> None:
        self.facts: tuple[Fact, ...] = ()
        self.integers = integers
        self.absurd = False
        self._offsets: dict[Term, tuple[tuple[fmpq, int], ...]] = {}
        self._signs: dict[Term, int] = {}
        for fact in facts:
            self._add(fact)

    def assume(self, *facts: Fact) -> "Context":
        extended = Context((), self.integers)
        extended.facts, extended.absurd = self.facts, self.absurd
        extended._offsets = dict(self._offsets)
        for fact in facts:
            extended._add(fact)
        return extended

    def without(self, name: str) -> "Context":
        """Forget everything about one variable."""
        facts = (fact for fact in self.facts if name not in fact.term.variables)
        return Context(facts, tuple(n for n in self.integers if n != name))

    def knows(self, fact: Fact) -> bool:
        return self.absurd or not self.signs(fact.term) & ~fact.signs

    def decide(self, term: Term, *cases: int) -> int:
        """The first of the cases that the term's sign is known to fall in."""
        for case in cases:
            if not self.signs(term) & ~case:
                return case
        raise Undetermined(term, cases)

    def signs(self, term: Term) -> int:
        """Includes the term's sign at each point of the context where the term is defined."""
        if (number := term.rational) is not None:
            return sign_of(number)
        if term not in self._signs:
            signs = ANY
            for source in (self._recorded, self._by_parts, self._by_value, self._by_factors):
                signs &= source(term)
                if signs in (NEGATIVE, NULL, POSITIVE):
                    break
            self._signs[term] = signs
        return self._signs[term]

    def cancel(self, fact: Fact) -> tuple[list[tuple[Term, int]], int]:
        """The factors that can matter to the fact, and the signs that it allows their product.

        A factor of known strict sign goes. The others keep only the parity of their exponent.
        """
        scale, factors = factor(fact.term)
        if not scale:
            return [(fact.term * 0, 1)], fact.signs
        known, kept = sign_of(scale), []
        for base, exponent in factors:
            signs = self._power_signs(base, exponent)
            if signs in (NEGATIVE, POSITIVE):
                known = times(known, signs)
            else:
                kept.append((base, 2 if exponent % 2 == 0 else 1))
        return kept, times(fact.signs, known)

    def _add(self, fact: Fact) -> None:
        self.absurd |= not self.signs(fact.term) & fact.signs
        if fact in self.facts or fact.term.rational is not None:
            return
        self.facts += (fact,)
        factors, signs = self.cancel(fact)
        self._record(fact.term, fact.signs)
        if len(factors) == 1 and factors[0][1] == 1:
            self._record(factors[0][0], signs)
        elif not fact.signs & NULL:
            for base, _ in factors:
                self._record(base, NONZERO)
        self._signs = {}

    def _record(self, term: Term, signs: int) -> None:
        if term.rational is None:
            scale, shape, offset = _shape(term)
            entry = (offset, times(signs, sign_of(scale)))
            self._offsets[shape] = (*self._offsets.get(shape, ()), entry)

    def _recorded(self, term: Term) -> int:
        """From facts on the same shape: if shape + a >= 0 and b > a, then shape + b > 0.

        That erfc is below 2 counts as such a fact.
        """
        scale, shape, offset = _shape(term)
        signs, records = ANY, self._offsets.get(shape, ())
        if len(shape.parts) == 1 and _argument(next(iter(shape.parts)), "erfc") is not None:
            records += ((fmpq(-2), NEGATIVE),)
        for known_offset, known in records:
            signs &= plus(known, sign_of(offset - known_offset))
        return times(signs, sign_of(scale))

    def _by_parts(self, term: Term) -> int:
        """From the summands' signs; and as exp and log rise, f(u) - f(v) has the sign of u - v."""
        signs = self._by_summands(term)
        if signs == ANY and len(term.parts) == 2 and sum(term.parts.values()) == 0:
            for kind, trend in (("exp", POSITIVE), ("log", POSITIVE), ("erfc", NEGATIVE)):
                u, v = (_argument(monomial, kind) for monomial in term.parts)
                if u is not None and v is not None:
                    first = sign_of(next(iter(term.parts.values())))
                    return times(self.signs(u - v), times(trend, first))
        return signs

    def _by_summands(self, term: Term) -> int:
        found = NULL
        for monomial, c in term.parts.items():
            signs = sign_of(c)
            for atom, exponent in monomial:
                if atom.kind in ("pi", "exp", "erfc"):
                    continue
                if (base := base_of(atom)) != term:
                    signs = times(signs, self._power_signs(base, exponent))
                else:
                    signs = self.signs(atom.argument - 1) if atom.kind == "log" else ANY
            if (found := plus(found, signs)) == ANY:
                break
        return found

    def _by_value(self, term: Term) -> int:
        for precision in () if term.variables else (64, 512, 4096):
            ball = constant_ball(term, precision)
            if ball > 0 or ball < 0:
                return POSITIVE if ball > 0 else NEGATIVE
        return ANY

    def _by_factors(self, term: Term) -> int:
        if len(term.parts) == 1:
            return ANY
        scale, factors = factor(term)
        signs = sign_of(scale)
        for base, exponent in factors:
            signs = times(signs, self._power_signs(base, exponent, factored=len(base.parts) > 1))
        return signs

    def _power_signs(self, base: Term, exponent: Exponent, *, factored: bool = False) -> int:
        if factored:
            signs = self._recorded(base) & self._by_parts(base) & self._by_value(base)
        else:
            signs = self.signs(base)
        if exponent < 0:
            signs &= NONZERO
        if exponent.denominator != 1:
            return signs & NONNEGATIVE
        return signs if exponent % 2 else (signs & NULL) | (POSITIVE if signs & NONZERO else 0)


def _argument(monomial: Monomial, kind: str) -> Term | None:
    """The u for which the monomial is exp(u), log(u) or erfc(u), as `kind` says."""
    if not monomial:
        return None if kind == "log" else ZERO
    (atom, exponent), *others = monomial
    return atom.argument if atom.kind == kind and exponent == 1 and not others else None


@lru_cache(maxsize=20_000)
def _shape(term: Term) -> tuple[fmpq, Term, fmpq]:
    """A term that is not a number, as scale * (shape + offset)."""
    scale, shape = primitive(Term({m: c for m, c in term.parts.items() if m}))
    return scale, shape, term.parts.get((), 0) / scale
