"""Write a polynomial exactly as squares times hypotheses, plus multiples of equations."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement

from flint import fmpq_mpoly

from verify._algebra import Rejected
from verify._algebra.signs import NONZERO, NULL, POSITIVE
from verify._algebra.terms import ONE, Term, product, total, variable
from verify._kernel.algebra import Multiple, Squares
from verify._kernel.goals import upright
from verify._search.prover.engine import Steps
from verify._search.prover.polynomials.chain import Chain, by_arithmetic, text_of
from verify._search.prover.polynomials.forms import is_polynomial, polynomial_of

MAX_BASIS = 36  # monomials under one square
MAX_ENTRIES = 3_000  # of all the semidefinite matrices
MARGIN = Fraction(1, 10_000)  # kept back from a strict inequality
SECONDS = 2.0

Exponents = tuple[int, ...]


def by_squares(chain: Chain) -> Steps:
    """At the goal's own degree, and then two higher if hypotheses can make up the difference."""
    names = sorted(chain.term.variables)
    facts = [
        upright(fact)
        for fact in chain.goal.context.facts
        if fact.term.variables <= set(names) and is_polynomial(fact.term) and fact.signs != NONZERO
    ]
    zeros = [term for term, signs in facts if signs == NULL]
    bounds = [term for term, signs in facts if signs != NULL]
    weights = [ONE, *bounds, *map(product, combinations(bounds, 2))]
    target = polynomial_of(chain.term - _margin(chain), names)
    degree = int(target.total_degree())
    is_form = all(len(_degrees(polynomial_of(term, names))) == 1 for term in (*zeros, *bounds))
    lowest = degree if is_form and len(_degrees(target)) == 1 else 0
    for highest in (degree, degree + 2 - degree % 2) if facts and not lowest else (degree,):
        if step := _decomposition(chain, target, weights, zeros, range(lowest, highest + 1)):
            return chain.then(step).finish(by_arithmetic)
    raise Rejected("no sum of squares was found")


def _margin(chain: Chain) -> Term:
    return ONE * (MARGIN if chain.goal.fact.signs == POSITIVE else 0)


def _degrees(polynomial: fmpq_mpoly) -> set[int]:
    return {int(sum(exponents)) for exponents in polynomial.monoms()}


def _monomials(size: int, degrees: Sequence[int]) -> list[Exponents]:
    choices = (c for d in degrees if d >= 0 for c in combinations_with_replacement(range(size), d))
    return [tuple(map(chosen.count, range(size))) for chosen in choices]


def _added(*monomials: Exponents) -> Exponents:
    return tuple(int(sum(column)) for column in zip(*monomials, strict=True))


def _usable(basis: list[Exponents], target: fmpq_mpoly) -> list[Exponents]:
    """Without hypotheses, a monomial can occur only if its square is in the goal or can cancel."""
    while True:
        possible = {*map(_added, target.monoms()), *(_added(*p) for p in combinations(basis, 2))}
        kept = [monomial for monomial in basis if _added(monomial, monomial) in possible]
        if kept == basis:
            return kept
        basis = kept


def _decomposition(
    chain: Chain, target: fmpq_mpoly, weights: list[Term], zeros: list[Term], degrees: range
) -> Squares | None:
    """Each product in it has one of these degrees."""
    names = sorted(chain.term.variables)

    def spare(term: Term) -> list[int]:
        return [d - int(polynomial_of(term, names).total_degree()) for d in degrees]

    def columns(term: Term, monomials: list[Exponents]) -> list[dict]:
        parts = list(polynomial_of(term, names).terms())
        return [{_added(own, monomial): c for own, c in parts} for monomial in monomials]

    def term_of(monomial: Exponents) -> Term:
        return product(variable(name) ** e for name, e in zip(names, monomial, strict=True))

    bases = {w: _monomials(len(names), [d // 2 for d in spare(w) if d % 2 == 0]) for w in weights}
    if len(bases[ONE]) <= 4 * MAX_BASIS and len(weights) == 1 and not zeros:
        bases[ONE] = _usable(bases[ONE], target)
    sizes = [len(basis) for basis in bases.values()]
    if not 0 < max(sizes) <= MAX_BASIS or sum(size**2 for size in sizes) > MAX_ENTRIES:
        return None

    from verify._search.descent.rounding import Block, System, solve_exactly  # cvxpy loads slowly

    system = System({_added(monomial): c for monomial, c in target.terms()})
    for weight, basis in bases.items():
        if basis:
            entries = columns(weight, [_added(a, b) for a in basis for b in basis])
            system.blocks.append(Block(weight, len(basis), entries))
    for zero in zeros:
        monomials = _monomials(len(names), spare(zero))
        system.free += zip([(zero, m) for m in monomials], columns(zero, monomials), strict=True)
    system.nonnegative.append((None, {}))  # the solver wants at least one scalar
    solution = solve_exactly(system, min(SECONDS, chain.search.seconds_left()))
    if solution is None:
        return None
    squares, multipliers = [], dict.fromkeys(zeros, ONE * 0)
    for (term, label), size in solution:
        if term in multipliers:
            multipliers[term] += term_of(label) * size
        else:
            base = total(term_of(m) * c for m, c in zip(bases[term], label, strict=True))
            squares.append(Multiple(str(term * size), text_of(base)))
    multiples = (Multiple(text_of(by), str(zero)) for zero, by in multipliers.items() if by)
    return Squares(tuple(squares), tuple(multiples))
