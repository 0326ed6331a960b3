"""Terms: sums of rational multiples of products of powers of atoms.

A term is a partial function of its variables. Every operation here returns a term that is defined,
and has the right value, wherever the operands and the operation itself are defined. A fractional
power is defined only where its base is nonnegative. Nothing here needs to know a sign.
"""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor
from typing import Any

from flint import fmpq

from theory._formula import Node, parse_tree
from verify._algebra import Rejected

MAX_PRODUCT = 40_000  # pairs of monomials in one multiplication
MAX_BITS = 200_000  # of a rational power
MAX_EXPANDED = 32  # higher powers of a sum stay folded

Exponent = int | Fraction


class TooLarge(Rejected):
    """Working this out exactly would take too much time or memory."""


class Undefined(Rejected):
    """The formula has no value anywhere in the present case."""


class Atom(str):
    """A variable, pi, a call of a primitive, or the base of a power. It is its own text."""

    kind: str
    argument: "Term"
    variables: frozenset[str]

    def __new__(cls, kind: str, argument: "Term", name: str = "") -> "Atom":
        text = name or (f"({argument})" if kind == "base" else f"{kind}({argument})")
        atom = super().__new__(cls, text)
        atom.kind, atom.argument = kind, argument
        atom.variables = frozenset([name]) if kind == "name" else argument.variables
        return atom

    def __reduce__(self) -> tuple[type["Atom"], tuple[str, "Term", str]]:
        """So that an error which holds a term can leave the process that raised it."""
        return Atom, (self.kind, self.argument, str(self))


class Integral(Atom):
    """From `low` to `argument`. It is defined where the integrand is, between and at those ends."""

    integrand: "Term"
    dummy: str
    low: "Term"

    def __new__(cls, integrand: "Term", dummy: str, low: "Term", high: "Term") -> "Integral":
        atom = str.__new__(cls, f"Integral({integrand}, ({dummy}, {low}, {high}))")
        atom.kind, atom.argument = "Integral", high
        atom.integrand, atom.dummy, atom.low = integrand, dummy, low
        atom.variables = (integrand.variables - {dummy}) | low.variables | high.variables
        return atom

    def __reduce__(self) -> Any:
        return Integral, (self.integrand, self.dummy, self.low, self.argument)


Monomial = tuple[tuple[Atom, Exponent], ...]


class Term:
    """Immutable. Its text is a formula for it, so terms with equal text are equal."""

    def __init__(self, parts: Mapping[Monomial, fmpq]) -> None:
        self.parts = {monomial: parts[monomial] for monomial in sorted(parts) if parts[monomial]}

    @cached_property
    def text(self) -> str:
        summands = [_text(str(c), monomial) for monomial, c in self.parts.items()]
        text = "".join(sorted(summands, key=lambda summand: summand.startswith(" -")))
        return ("-" if text.startswith(" -") else "") + text[3:] or "0"

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(atom.variables for m in self.parts for atom, _ in m))

    @cached_property
    def powers(self) -> tuple[tuple[Atom, Exponent], ...]:
        """Every power of an atom that occurs at any depth but in integrands, inner ones first."""
        own = [power for monomial in self.parts for power in monomial]
        inside = [atom.argument for atom, _ in own]
        inside += [atom.low for atom, _ in own if isinstance(atom, Integral)]
        return tuple(dict.fromkeys([power for term in inside for power in term.powers] + own))

    @property
    def rational(self) -> fmpq | None:
        return None if any(self.parts) else self.parts.get((), fmpq(0))

    @property
    def atom(self) -> Atom | None:
        """The atom that the term is, if it is one."""
        atoms = [atom for monomial in self.parts for atom, _ in monomial]
        return atoms[0] if len(atoms) == 1 and self.text == atoms[0] else None

    def summands(self) -> Iterator["Term"]:
        return (Term({monomial: c}) for monomial, c in self.parts.items())

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.text == other.text

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __add__(self, other: "Term | int") -> "Term":
        return total([self, other if isinstance(other, Term) else constant(other)])

    def __neg__(self) -> "Term":
        return self * -1

    def __sub__(self, other: "Term | int") -> "Term":
        return self + -other

    def __mul__(self, other: "Term | Exponent | fmpq") -> "Term":
        if not isinstance(other, Term):
            scale = rational(other)
            return Term({monomial: c * scale for monomial, c in self.parts.items()})
        if len(self.parts) * len(other.parts) > MAX_PRODUCT:
            raise TooLarge("a product has too many terms")
        parts: dict[Monomial, fmpq] = {}
        for left, a in self.parts.items():
            for right, b in other.parts.items():
                for monomial, c in monomial_of(left + right).parts.items():
                    parts[monomial] = parts.get(monomial, 0) + a * b * c
        return Term(parts)

    def __pow__(self, count: int) -> "Term":
        """A power with a nonnegative integer exponent, multiplied out."""
        if count * max((c.height_bits() - 1 for c in self.parts.values()), default=0) > MAX_BITS:
            raise TooLarge("a power has too many digits")
        if count < 2:
            return self if count else ONE
        half = self ** (count // 2)
        return half * half * self if count % 2 else half * half


def rational(value: Exponent | fmpq) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def exponent_of(value: fmpq | Exponent) -> Exponent:
    top, bottom = int(value.numerator), int(value.denominator)
    return top if bottom == 1 else Fraction(top, bottom)


def constant(value: Exponent | fmpq) -> Term:
    return Term({(): rational(value)})


def call(kind: str, argument: Term, name: str = "") -> Term:
    return Term({((Atom(kind, argument, name), 1),): fmpq(1)})


@lru_cache(maxsize=1024)
def variable(name: str) -> Term:
    """Only a name will do: under the text "log(x)" a variable would be taken for that atom."""
    if parse_tree(name) != Node("name", value=name):
        raise Rejected(f"{name!r} is not the name of a variable")
    return call("name", ZERO, name)


def total(terms: Iterable[Term]) -> Term:
    parts: dict[Monomial, fmpq] = {}
    for term in terms:
        for monomial, c in term.parts.items():
            parts[monomial] = parts.get(monomial, 0) + c
    return Term(parts)


def product(terms: Iterable[Term]) -> Term:
    result = ONE
    for term in terms:
        result = term if result is ONE else result * term
    return result


def base_of(atom: Atom) -> Term:
    """The atom to the first power."""
    return atom.argument if atom.kind == "base" else Term({((atom, 1),): fmpq(1)})


def raised(base: Term, exponent: Exponent) -> Term:
    """base**exponent, with the base kept whole."""
    if len(base.parts) == 1:
        [(monomial, c)] = base.parts.items()
        if exponent.denominator == 1:
            scale = constant(c if exponent > 0 else 1 / c) ** abs(int(exponent))
            return scale * monomial_of(tuple((atom, e * exponent) for atom, e in monomial))
        if c == 1 and len(monomial) == 1 and monomial[0][1] == 1:
            return monomial_of(((monomial[0][0], exponent),))
    if not base and exponent <= 0:
        raise Undefined("division by zero")
    return monomial_of(((Atom("base", base), exponent),)) if base and base != ONE else base


@lru_cache(maxsize=100_000)
def monomial_of(powers: Monomial) -> Term:
    """The product of the powers: exponentials merged, whole powers of bases multiplied out."""
    exponents: dict[Atom, Exponent] = {}
    for atom, exponent in powers:
        exponents[atom] = exponents.get(atom, 0) + exponent
    kept, outside = [], []
    exponentials = [atom for atom in exponents if atom.kind == "exp"]
    if [exponents[atom] for atom in exponentials] not in ([], [1]):
        outside.append(exp(total([atom.argument * exponents.pop(atom) for atom in exponentials])))
    for atom, exponent in exponents.items():
        if atom.kind == "base" and (whole := floor(exponent)):
            if len(atom.argument.parts) == 1:
                outside.append(raised(atom.argument, whole))
                exponent -= whole
            elif 0 < whole <= MAX_EXPANDED:
                outside.append(atom.argument**whole)
                exponent -= whole
        if exponent:
            kept.append((atom, exponent_of(exponent)))
    return product([Term({tuple(sorted(kept)): fmpq(1)}), *outside])


@lru_cache(maxsize=20_000)
def exp(argument: Term) -> Term:
    """exp(q*log(b) + rest) is b**q * exp(rest): b is positive wherever its log is defined."""
    from verify._algebra.factors import divided_out  # factoring multiplies terms in turn

    rest, powers = {}, []
    for monomial, c in divided_out(argument).parts.items():
        if len(monomial) == 1 and monomial[0][0].kind == "log" and monomial[0][1] == 1:
            powers.append(raised(monomial[0][0].argument, exponent_of(c)))
        else:
            rest[monomial] = c
    return product([call("exp", Term(rest)) if rest else ONE, *powers])


@lru_cache(maxsize=100_000)
def _text(coefficient: str, monomial: Monomial) -> str:
    """One summand, after its " + " or " - "."""
    top, _, bottom = coefficient.removeprefix("-").partition("/")
    above = [_power_text(atom, e) for atom, e in monomial if e > 0]
    below = [_power_text(atom, -e) for atom, e in monomial if e < 0]
    above = [top] * (top != "1" or not above) + above
    below = [bottom] * bool(bottom) + below
    divisor = f"/({'*'.join(below)})" if len(below) > 1 else "".join("/" + one for one in below)
    return (" - " if coefficient.startswith("-") else " + ") + "*".join(above) + divisor


def _power_text(atom: Atom, exponent: Exponent) -> str:
    if exponent == 1:
        return atom
    if exponent * 2 == 1:
        return f"sqrt{atom}" if atom.kind == "base" else f"sqrt({atom})"
    return f"{atom}**{exponent}" if exponent.denominator == 1 else f"{atom}**({exponent})"


ZERO = Term({})
ONE = constant(1)
PI = call("pi", ZERO, "pi")
