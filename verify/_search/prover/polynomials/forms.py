"""The shape of an algebraic term: its degrees, its symmetries, and its values in floats."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import permutations

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify._algebra import Rejected
from verify._algebra.terms import Exponent, Monomial, Term

Columns = Mapping[str, np.ndarray]  # the values of each variable at some points


def is_algebraic(term: Term) -> bool:
    return all(atom.kind in ("name", "base") for atom, _ in term.powers)


def is_polynomial(term: Term) -> bool:
    return all(a.kind == "name" and e > 0 and e.denominator == 1 for a, e in term.powers)


def polynomial_of(term: Term, names: Sequence[str]) -> fmpq_mpoly:
    if not is_polynomial(term):
        raise Rejected("not a polynomial")
    rows = ((dict[str, Exponent](monomial), c) for monomial, c in term.parts.items())
    parts = {tuple(int(powers.get(name, 0)) for name in names): c for powers, c in rows}
    return fmpq_mpoly_ctx.get(("x", len(names)), "lex").from_dict(parts)


def by_degree(term: Term, names: frozenset[str]) -> dict[Fraction | None, Term]:
    """The homogeneous parts in these variables. Summands that have no degree are under None."""
    groups: dict[Fraction | None, dict] = {}
    for monomial, c in term.parts.items():
        groups.setdefault(_degree(monomial, names), {})[monomial] = c
    return {degree: Term(parts) for degree, parts in groups.items()}


def degree_of(term: Term, names: frozenset[str]) -> Fraction | None:
    """None unless the term is homogeneous in these variables."""
    degrees = {_degree(monomial, names) for monomial in term.parts}
    return degrees.pop() if len(degrees) == 1 else None


def _degree(monomial: Monomial, names: frozenset[str]) -> Fraction | None:
    found = Fraction(0)
    for atom, exponent in monomial:
        own = int(atom in names) if atom.kind == "name" else degree_of(atom.argument, names)
        if own is None:
            return None
        found += own * exponent
    return found


def values(term: Term, columns: Columns) -> np.ndarray:
    """NaN or infinite where the term is undefined."""
    atoms = dict(columns)
    found = np.zeros_like(next(iter(columns.values())))
    with np.errstate(all="ignore"):
        for monomial, c in term.parts.items():
            summand = np.full_like(found, _size(c))
            for atom, exponent in monomial:
                if atom not in atoms:
                    atoms[atom] = values(atom.argument, columns)
                summand = summand * atoms[atom] ** float(exponent)
            found = found + summand
    return found


def _size(number: fmpq) -> float:
    try:
        return int(number.p) / int(number.q)
    except OverflowError:
        raise Rejected("a coefficient is too large for floats") from None


def generic_points(names: Sequence[str], amount: int = 3) -> Columns:
    """Positive and near one another, where most terms are defined."""
    return dict(
        zip(names, np.random.default_rng(0).uniform(1, 1.4, (len(names), amount)), strict=True)
    )


def positive_points(names: Sequence[str], amount: int = 600) -> Columns:
    """At several scales around 1, with some coordinates nearly equal and some nearly zero."""
    rng = np.random.default_rng(0)
    shape = (len(names), amount)
    points = np.exp(rng.normal(size=shape) * rng.choice([0.03, 0.3, 1, 2.5], amount))
    points *= np.where(rng.random(shape) < 0.12, 1e-3, 1)
    return dict(zip(names, points, strict=True))


def renamed(columns: Columns, renaming: Mapping[str, str]) -> Columns:
    """The columns at which a term has the values that the renamed term has at these."""
    return {name: columns[renaming.get(name, name)] for name in columns}


def renamings(source: Term, target: Term, names: Sequence[str]) -> Iterator[dict[str, str]]:
    """The permutations of the variables that seem to turn one term into the other."""
    columns = generic_points(names)
    orders = list(permutations(names))
    stacked = {
        name: np.concatenate([columns[order[place]] for order in orders])
        for place, name in enumerate(names)
    }
    found = values(source, stacked).reshape(len(orders), -1)
    same = np.isclose(found, values(target, columns), rtol=1e-7, atol=0).all(axis=1)
    return (dict(zip(names, orders[place], strict=True)) for place in np.flatnonzero(same))


def is_cyclic(term: Term) -> bool:
    """Whether each variable plays the same part in the term as each other one."""
    names = sorted(term.variables)
    return len({renaming[names[0]] for renaming in renamings(term, term, names)}) == len(names)
