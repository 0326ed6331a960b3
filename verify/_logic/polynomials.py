"""Polynomials with rational coefficients, whose unknowns are whole terms, called atoms.

A vector is a polynomial with exactly one vector among the atoms of each monomial.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from math import gcd, lcm

from theory._formula import Node, number
from verify._algebra.terms import TooLarge

MAX_PRODUCT = 40_000  # pairs of monomials in one multiplication
_LONGEST_CHAIN = 40  # a longer sum is written in halves, to keep its tree shallow

Monomial = tuple[tuple[Node, int], ...]


class Polynomial:
    """Immutable."""

    def __init__(self, parts: Mapping[Monomial, Fraction]) -> None:
        self.parts = {monomial: c for monomial, c in parts.items() if c}

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.tree)

    def __repr__(self) -> str:
        return self.tree.text

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        return total([self, other if isinstance(other, Polynomial) else constant(other)])

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial | Fraction | int") -> "Polynomial":
        if not isinstance(other, Polynomial):
            return Polynomial({monomial: c * other for monomial, c in self.parts.items()})
        if len(self.parts) * len(other.parts) > MAX_PRODUCT:
            raise TooLarge("a product has too many terms")
        parts: dict[Monomial, Fraction] = {}
        for left, a in self.parts.items():
            for right, b in other.parts.items():
                monomial = _merged(left, right)
                parts[monomial] = parts.get(monomial, 0) + a * b
        return Polynomial(parts)

    def __pow__(self, count: int) -> "Polynomial":
        if count < 2:
            return self if count else ONE
        half = self ** (count // 2)
        return half * half * self if count % 2 else half * half

    @property
    def rational(self) -> Fraction | None:
        return None if any(self.parts) else self.parts.get((), Fraction(0))

    @cached_property
    def atoms(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(atom for monomial, _ in self.ordered for atom, _ in monomial))

    @cached_property
    def ordered(self) -> list[tuple[Monomial, Fraction]]:
        """By the text of the atoms, with the constant last."""
        return sorted(self.parts.items(), key=lambda p: (not p[0], [(a.text, k) for a, k in p[0]]))

    @cached_property
    def content(self) -> Fraction:
        """The positive number that leaves whole coefficients with no common factor."""
        values = self.parts.values()
        return Fraction(
            gcd(*(c.numerator for c in values)) or 1, lcm(*(c.denominator for c in values))
        )

    @property
    def signed_content(self) -> Fraction:
        """The same, with the sign that makes the first coefficient positive."""
        return -self.content if self and self.ordered[0][1] < 0 else self.content

    @cached_property
    def tree(self) -> Node:
        return _sum_tree(sorted(self.ordered, key=lambda part: part[1] < 0))


def constant(value: Fraction | int) -> Polynomial:
    return Polynomial({(): Fraction(value)})


@lru_cache(maxsize=200_000)  # equal atoms are then one object, which is quick to compare
def of_atom(atom: Node) -> Polynomial:
    return of_monomial(((atom, 1),))


def of_monomial(monomial: Monomial) -> Polynomial:
    return Polynomial({monomial: Fraction(1)})


def total(polynomials: Iterable[Polynomial]) -> Polynomial:
    parts: dict[Monomial, Fraction] = {}
    for polynomial in polynomials:
        for monomial, c in polynomial.parts.items():
            parts[monomial] = parts[monomial] + c if monomial in parts else c
    return Polynomial(parts)


def product(polynomials: Iterable[Polynomial]) -> Polynomial:
    return reduce(Polynomial.__mul__, polynomials, ONE)


@lru_cache(maxsize=100_000)
def _merged(left: Monomial, right: Monomial) -> Monomial:
    powers = dict(left)
    for atom, count in right:
        powers[atom] = powers.get(atom, 0) + count
    return tuple(sorted(powers.items(), key=lambda power: power[0].text))


def _sum_tree(parts: list[tuple[Monomial, Fraction]]) -> Node:
    if len(parts) > _LONGEST_CHAIN:
        middle = len(parts) // 2
        return Node("+", (_sum_tree(parts[:middle]), _sum_tree(parts[middle:])))
    tree = None
    for monomial, c in parts:
        summand = _product_tree(monomial, abs(c))
        if tree is None:
            tree = summand if c > 0 else Node("neg", (summand,))
        else:
            tree = Node("+" if c > 0 else "-", (tree, summand))
    return tree or number(0)


def _product_tree(monomial: Monomial, size: Fraction) -> Node:
    """An atom 1/x is written as a division."""
    above = [number(size.numerator)] if size.numerator > 1 else []
    below = [number(size.denominator)] if size.denominator > 1 else []
    for atom, count in monomial:
        base = atom.args[1] if atom.op == "/" else atom
        power = base if count == 1 else Node("**", (base, number(count)))
        (below if atom.op == "/" else above).append(power)
    tree = reduce(lambda a, b: Node("*", (a, b)), above or [number(1)])
    return reduce(lambda a, b: Node("/", (a, b)), below, tree)


ZERO, ONE = constant(0), constant(1)
