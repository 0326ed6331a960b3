"""What is known in one case of a proof, and the signs that follow from it at a glance."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cache, lru_cache
from typing import NamedTuple

from flint import fmpq

from theory._formula import parse_tree
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.choices import Choices
from verify._algebra.enclosures import constant_ball
from verify._algebra.factors import factor, primitive
from verify._algebra.templates import template
from verify._algebra.terms import Atom, Exponent, Term, base_of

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
    """The points at which all the facts hold and the `integers` are whole numbers.

    `knows` says what is evident. `shows` is what a rule may use: with `choices`, only what the
    certificate states. `place` tells a step's several contexts apart in those statements.
    """

    def __init__(self, facts: Iterable[Fact] = (), integers: tuple[str, ...] = ()) -> None:
        self.facts: tuple[Fact, ...] = ()
        self.integers = integers
        self.absurd = False
        self.choices: Choices | None = None
        self.place = ""
        self._offsets: dict[Term, tuple[tuple[fmpq, int], ...]] = {}
        self._signs: dict[Term, int] = {}
        for fact in facts:
            self._add(fact)

    def assume(self, *facts: Fact) -> "Context":
        extended = Context((), self.integers)
        extended.facts, extended.absurd = self.facts, self.absurd
        extended.choices, extended.place = self.choices, self.place
        extended._offsets = dict(self._offsets)
        for fact in facts:
            extended._add(fact)
        return extended

    def without(self, name: str) -> "Context":
        """Forget everything about one variable."""
        facts = (fact for fact in self.facts if name not in fact.term.variables)
        rest = Context(facts, tuple(n for n in self.integers if n != name))
        return rest.stating(self.choices, self.place)

    def stating(self, choices: Choices | None, place: str = "") -> "Context":
        if (choices, place) == (self.choices, self.place):
            return self
        same = copy(self)
        same.choices, same.place = choices, place
        return same

    def at(self, place: str) -> "Context":
        return self.stating(self.choices, f"{place}: ")

    def named(self, text: str) -> Fact:
        for fact in self.facts:
            if str(fact) == text:
                return fact
        raise Rejected(f"`{text}` is not among the facts")

    def knows(self, fact: Fact) -> bool:
        return self.absurd or self._is_evident(fact)

    def shows(self, fact: Fact) -> bool:
        """True only if the fact holds wherever its term is defined. False says nothing."""
        if (signs := self._by_value(fact.term)) != ANY:
            return not signs & ~fact.signs
        if self.choices is None:
            return self.knows(fact)
        return self.choices.states(f"{self.place}{fact}", lambda: self.knows(fact))

    def shown_signs(self, term: Term) -> int:
        cases = (POSITIVE, NEGATIVE, NULL, NONNEGATIVE, NONPOSITIVE, NONZERO)
        return next((case for case in cases if self.shows(Fact(term, case))), ANY)

    def decide(self, term: Term, *cases: int) -> int:
        """The first of the cases that the term's sign is shown to fall in."""
        for case in cases:
            if self.shows(Fact(term, case)):
                return case
        raise Undetermined(term, cases)

    def _is_evident(self, fact: Fact) -> bool:
        return not self.signs(fact.term) & ~fact.signs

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
        """The factors that can matter to the fact, and the signs that it allows their product."""
        return _cancelled(fact, self.shows)

    def _add(self, fact: Fact) -> None:
        self.absurd |= not self.signs(fact.term) & fact.signs
        if fact in self.facts or fact.term.rational is not None:
            return
        self.facts += (fact,)
        factors, signs = _cancelled(fact, self._is_evident)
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

        A function's bounds count as such facts.
        """
        scale, shape, offset = _shape(term)
        signs, records = ANY, self._offsets.get(shape, ())
        if atom := shape.atom:
            records += bounds(atom.kind)
        for known_offset, known in records:
            signs &= plus(known, sign_of(offset - known_offset))
        return times(signs, sign_of(scale))

    def _by_parts(self, term: Term) -> int:
        """From the summands' signs; and if f rises, f(u) - f(v) has the sign of u - v."""
        signs = self._by_summands(term)
        if signs & NONZERO == NONZERO and len(term.parts) < 3 and (same := _of_arguments(term)):
            return signs & self.signs(same)
        return signs

    def _by_summands(self, term: Term) -> int:
        found, seen = NULL, dict[tuple[Atom, Exponent], int]()
        for monomial, c in term.parts.items():
            signs = sign_of(c)
            for power in monomial:
                atom, exponent = power
                if atom.kind not in ("pi", "exp"):
                    if power not in seen:
                        base = base_of(atom)
                        seen[power] = ANY if base == term else self._power_signs(base, exponent)
                    signs = times(signs, seen[power])
            if (found := plus(found, signs)) == ANY:
                break
        return found

    def _by_value(self, term: Term) -> int:
        if (number := term.rational) is not None:
            return sign_of(number)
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


def _cancelled(fact: Fact, holds: Callable[[Fact], bool]) -> tuple[list[tuple[Term, int]], int]:
    """A factor of known strict sign goes. The others keep only the parity of their exponent."""
    scale, factors = factor(fact.term)
    if not scale:
        return [(fact.term * 0, 1)], fact.signs
    known, kept = sign_of(scale), []
    for base, exponent in factors:
        never = NULL if exponent < 0 else 0  # where the term is defined
        if exponent % 2 != 1:
            if not (never or holds(Fact(base, NONZERO))):
                kept.append((base, 2 if exponent % 2 == 0 else 1))
        elif holds(Fact(base, POSITIVE | never)):
            continue
        elif holds(Fact(base, NEGATIVE | never)):
            known = opposite(known)
        else:
            kept.append((base, 1))
    return kept, times(fact.signs, known)


@cache
def bounds(kind: str) -> tuple[tuple[fmpq, int], ...]:
    """Pairs (a, signs) such that any atom of this kind, plus a, has one of those signs."""
    texts = FUNCTIONS[kind].bounds if kind in FUNCTIONS else ()
    return tuple((template(t).parts.get((), fmpq(0)), SIGNS[parse_tree(t).op]) for t in texts)


@lru_cache(maxsize=20_000)
def _of_arguments(term: Term) -> Term | None:
    """For a multiple of f(u) - f(v), with f strictly monotone, a multiple of u - v of that sign."""
    for summand in term.summands():
        [c] = summand.parts.values()
        atom = (summand * (1 / c)).atom
        if atom and atom.kind in FUNCTIONS and (function := FUNCTIONS[atom.kind]).trend:
            rest = (summand - term) * (1 / c)
            places = [template(x) for x, y in function.values.items() if template(y) == rest]
            places += [rest.atom.argument] if rest.atom and rest.atom.kind == atom.kind else []
            for place in places:
                return (atom.argument - place) * (function.trend if c > 0 else -function.trend)
    return None


@lru_cache(maxsize=20_000)
def _shape(term: Term) -> tuple[fmpq, Term, fmpq]:
    """A term that is not a number, as scale * (shape + offset)."""
    scale, shape = primitive(Term({m: c for m, c in term.parts.items() if m}))
    return scale, shape, term.parts.get((), 0) / scale
