"""Looking into terms in normal form, and arithmetic on polynomials that the kernel has no need of."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node, number
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import INTEGER, RELATIONS
from verify._logic.normal import polynomial, square
from verify._logic.polynomials import (
    ONE,
    ZERO,
    Monomial,
    Polynomial,
    constant,
    of_atom,
    product,
    total,
)
from verify._logic.reals import NOT_REAL
from verify._logic.sequents import opened


@lru_cache(maxsize=100_000)
def atoms_in(node: Node) -> tuple[Node, ...]:
    """Every atom at any depth that mentions no index bound within the node, inner ones first."""
    if node.is_condition and not node.index:
        return _merged(map(atoms_in, node.args))
    if node.is_condition:
        return _inside(node)
    return _merged((*_inside(atom), atom) for atom in polynomial(node).atoms)


def _inside(atom: Node) -> tuple[Node, ...]:
    if atom.index:
        closed = (a for a in atoms_in(atom.args[-1]) if atom.index not in a.free)
        return _merged([*map(atoms_in, atom.args[1:-1]), closed])
    return _merged(map(atoms_in, atom.args[atom.op == "apply" :]))


def _merged(groups: Iterable[Iterable[Node]]) -> tuple[Node, ...]:
    return tuple(dict.fromkeys(atom for group in groups for atom in group))


@lru_cache(maxsize=100_000)
def is_plain(node: Node) -> bool:
    """Whether it is a formula in real and integer variables alone."""
    if node.op in NOT_REAL or node.sort in ("vector", "outcome"):
        return False
    return all(map(is_plain, node.args))


@lru_cache(maxsize=100_000)
def real_variables(node: Node) -> frozenset[Node]:
    """The variables, and the largest terms that the rules for real numbers do not know."""
    if node.op == "name" or node.op in NOT_REAL:
        return frozenset([node])
    return frozenset().union(*map(real_variables, node.args))


def by_powers(value: Polynomial, atom: Node) -> dict[int, Polynomial]:
    """The coefficient of each power of the atom."""
    groups: dict[int, dict[Monomial, Fraction]] = {}
    for monomial, c in value.parts.items():
        rest = tuple(power for power in monomial if power[0] != atom)
        groups.setdefault(dict(monomial).get(atom, 0), {})[rest] = c
    return {count: Polynomial(parts) for count, parts in groups.items()}


def monomial_quotient(top: Monomial, bottom: Monomial) -> Monomial | None:
    powers = dict(top)
    for atom, count in bottom:
        powers[atom] = powers.get(atom, 0) - count
        if powers[atom] < 0:
            return None
    return tuple((atom, count) for atom, count in powers.items() if count)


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


def coordinates(vector: Polynomial) -> dict[Node, Polynomial]:
    """The coefficient of each vector atom."""
    return {atom: by_powers(vector, atom)[1] for atom in vector.atoms if is_vector(atom)}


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


@lru_cache(maxsize=100_000)
def is_about_indices(formula: Node) -> bool:
    """Whether it is a comparison that is linear in integer variables."""
    return formula.op in RELATIONS and is_linear_in_integers(polynomial(formula.args[0]))


@lru_cache(maxsize=100_000)
def is_linear_in_integers(value: Polynomial) -> bool:
    is_linear = all(sum(count for _, count in monomial) < 2 for monomial in value.parts)
    return is_linear and all((atom.op, atom.sort) == ("name", INTEGER) for atom in value.atoms)


def coefficient(value: Polynomial, atom: Node) -> Polynomial | None:
    """If the polynomial is linear in the atom, and does not hold it inside another atom."""
    powers = by_powers(value, atom)
    is_nested = any(atom in atoms_in(other)[:-1] for other in value.atoms)
    return powers.get(1) if powers.keys() <= {0, 1} and not is_nested else None


def moving_part(monomial: Monomial, index: Node) -> Monomial:
    return tuple(power for power in monomial if index.value in power[0].free)


def at_index(binder: Node, index: Node | Polynomial) -> Polynomial:
    return polynomial(opened(binder, index.tree if isinstance(index, Polynomial) else index))


def ends(binder: Node) -> tuple[Polynomial, Polynomial]:
    low, high = map(polynomial, binder.args[1:-1])
    return low, high


def length(binder: Node) -> Polynomial:
    low, high = ends(binder)
    return high - low + 1


def family(binder: Node) -> tuple[Node, ...]:
    """What binders over one range share. That of a mean is empty."""
    return binder.args[1:-1]


def has_binder(node: Node) -> bool:
    return any(atom.index for atom in atoms_in(node))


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


def common_factor(first: Polynomial, second: Polynomial) -> Polynomial:
    return divided(first, lowest_terms(first, second)[0])[0]


def bound_on(formula: Node, index: Node, side: int) -> Polynomial | None:
    """What the formula says that the index is at least (side 1), or at most (side -1)."""
    gap = polynomial(formula.args[0]) if formula.op == ">=" else ZERO
    if is_integer(gap.tree) and coefficient(gap, index) == constant(side):
        return of_atom(index) - gap * side
    return None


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
