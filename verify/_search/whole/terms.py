"""Looking into terms in normal form, and arithmetic on polynomials that the kernel has no need of."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node
from theory._formula.sorts import is_vector
from verify._logic.normal import polynomial
from verify._logic.polynomials import ZERO, Monomial, Polynomial, of_atom, product, total
from verify._logic.reals import NOT_REAL

_ARITHMETIC = ("number", "+", "-", "*", "neg")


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


def quotient(top: Polynomial, bottom: Polynomial) -> Polynomial | None:
    """If the division is exact."""
    if value := bottom.rational:
        return top * (1 / value)
    if not top or not set(bottom.atoms) <= set(top.atoms):
        return None if top or not bottom else ZERO
    whole, rest = divmod(_in_flint(top, top.atoms), _in_flint(bottom, top.atoms))
    return _from_flint(whole, top.atoms) if rest == 0 else None


@lru_cache(maxsize=20_000)
def factors(value: Polynomial) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    if (number := value.rational) is not None:
        return number, []
    if len(value.parts) == 1:
        [(monomial, c)] = value.parts.items()
        return c, [(of_atom(atom), count) for atom, count in monomial]
    scale, found = _in_flint(value, value.atoms).factor()
    return _fraction(scale), [(_from_flint(base, value.atoms), int(k)) for base, k in found]


def lowest_terms(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    if top.rational is not None or bottom.rational is not None:
        return top, bottom
    atoms = tuple(dict.fromkeys(top.atoms + bottom.atoms))
    a, b = _in_flint(top, atoms), _in_flint(bottom, atoms)
    common = a.gcd(b)
    return _from_flint(a / common, atoms), _from_flint(b / common, atoms)


def coordinates(vector: Polynomial) -> dict[Node, Polynomial]:
    """The coefficient of each vector atom."""
    return {atom: by_powers(vector, atom)[1] for atom in vector.atoms if is_vector(atom)}


def _in_flint(value: Polynomial, atoms: tuple[Node, ...]) -> fmpq_mpoly:
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    rows = ((dict(monomial), c) for monomial, c in value.parts.items())
    return ring.from_dict(
        {tuple(m.get(a, 0) for a in atoms): fmpq(c.numerator, c.denominator) for m, c in rows}
    )


def _from_flint(value: fmpq_mpoly, atoms: tuple[Node, ...]) -> Polynomial:
    return total(
        product(of_atom(a) ** int(k) for a, k in zip(atoms, powers, strict=True) if k)
        * _fraction(c)
        for powers, c in value.to_dict().items()
    )


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
