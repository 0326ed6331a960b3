"""A term as a product of powers, to see which terms are multiples of which."""

from collections.abc import Mapping
from fractions import Fraction

from theory._formula import Node, number
from verify._logic.normal import polynomial, square
from verify._logic.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    constant,
    total,
)


def exponents(value: Polynomial) -> dict[Node, Polynomial]:
    """The value's size as a product of powers, with no thought for where that is valid."""
    scale, found = value.content, list[tuple[Node, Polynomial]]()
    found += [(number(scale), ONE)] * (scale != 1)
    if len(value.parts) != 1:
        return dict([*found, ((value * (1 / scale)).tree, ONE)])
    for atom, count in next(iter(value.parts)):
        found += [(base, power * count) for base, power in _exponents_of_atom(atom).items()]
    return multiplied(*({base: power} for base, power in found))


def _exponents_of_atom(atom: Node) -> dict[Node, Polynomial]:
    if atom.op == "exp":
        return {Node("E"): polynomial(atom.args[0])}
    if atom.op == "norm":
        return raised(exponents(square(polynomial(atom.args[0]))), constant(Fraction(1, 2)))
    if atom.op == "**":
        return raised(exponents(polynomial(atom.args[0])), polynomial(atom.args[1]))
    if power := {"sqrt": Fraction(1, 2), "/": Fraction(-1), "Abs": Fraction(1)}.get(atom.op):
        return raised(exponents(polynomial(atom.args[-1])), constant(power))
    return {atom: ONE}


def raised(powers: Mapping[Node, Polynomial], exponent: Polynomial) -> dict[Node, Polynomial]:
    return {base: power * exponent for base, power in powers.items()}


def multiplied(*factors: Mapping[Node, Polynomial]) -> dict[Node, Polynomial]:
    bases = dict.fromkeys(base for factor in factors for base in factor)
    powers = {base: total(factor.get(base, ZERO) for factor in factors) for base in bases}
    return {base: power for base, power in powers.items() if power}
