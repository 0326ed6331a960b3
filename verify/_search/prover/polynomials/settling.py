"""The order in which the methods are tried on an algebraic goal."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from verify._algebra import Rejected
from verify._kernel.algebra import Cancel
from verify._search.prover.engine import Steps
from verify._search.prover.polynomials.approximants import by_approximants
from verify._search.prover.polynomials.chain import Chain, first_proof
from verify._search.prover.polynomials.differences import by_differences
from verify._search.prover.polynomials.forms import (
    degree_of,
    is_polynomial,
    positive_points,
)
from verify._search.prover.polynomials.homogenising import homogenised, in_quotients
from verify._search.prover.polynomials.normalising import by_normalising
from verify._search.prover.polynomials.radicals import by_radical, by_raising, seen_sign
from verify._search.prover.polynomials.ratios import by_ratios
from verify._search.prover.polynomials.substitutions import (
    corner,
    in_lowest_degree,
    onto_orthant,
    without_roots_of_variables,
)
from verify._search.prover.polynomials.weights import by_weights


def settle(chain: Chain) -> Steps:
    if not corner(chain.goal.context, chain.term.variables):
        return by_normalising(chain.then(Cancel()))
    return first_proof(_unconstrained(chain), _on_orthant)


def _unconstrained(chain: Chain) -> Iterator[Chain]:
    """The goal in nonnegative variables, with a constraint used up, or else with all left out."""
    is_homogeneous = degree_of(chain.term, chain.term.variables) is not None
    for start in [chain] if is_homogeneous else homogenised(chain):
        with suppress(Rejected):
            yield onto_orthant(start)
    if not is_homogeneous:
        yield from in_quotients(chain)
        yield onto_orthant(chain)


def _on_orthant(chain: Chain) -> Steps:
    """Relies on no hypothesis but that the variables are not negative."""
    if (
        not chain.term.variables
        or seen_sign(chain.term, positive_points(sorted(chain.term.variables))) != 1
    ):
        raise Rejected("the goal needs its other hypotheses")
    chain = without_roots_of_variables(chain)
    if len(by_radical(chain.term)) > 2:
        bounding = (partial(by, settle=_on_orthant) for by in (by_weights, by_approximants))
        return chain.finish(*bounding, _cleared)
    return _cleared(chain)


def _cleared(chain: Chain) -> Steps:
    cleared = chain.then(Cancel())
    chain = chain if cleared.term == chain.term else cleared
    if is_polynomial(chain.term):
        return _polynomial(chain)
    return chain.finish(partial(by_raising, settle=_on_orthant))


def _polynomial(chain: Chain) -> Steps:
    if chain.term.variables:
        chain = in_lowest_degree(chain)
    return chain.finish(by_differences, *[by_normalising, by_ratios] * chain.is_patient)
