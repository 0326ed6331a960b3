"""A homogeneous goal depends only on the ratios of its variables, so z3 needs one variable less."""

from functools import partial

from verify._algebra import Rejected
from verify._algebra.reading import power
from verify._algebra.signs import NEGATIVE, NULL, POSITIVE
from verify._algebra.terms import ZERO, variable
from verify._kernel.algebra import Cancel
from verify._search.prover.engine import Steps, cases
from verify._search.prover.polynomials.chain import Chain, by_arithmetic
from verify._search.prover.polynomials.forms import degree_of
from verify._search.prover.polynomials.substitutions import named, replacing

MAX_VARIABLES = 3
MAX_DEGREE = 12


def by_normalising(chain: Chain) -> Steps:
    names = chain.term.variables
    degree = degree_of(chain.term, names)
    if not 1 < len(names) <= MAX_VARIABLES or degree is None or degree > MAX_DEGREE:
        raise Rejected("the goal is not homogeneous, or is too large for z3")
    unit = variable(min(names))
    if (signs := chain.goal.context.signs(unit)) in (POSITIVE, NEGATIVE):
        return _in_ratios(chain)
    wanted = [case for case in (POSITIVE, NEGATIVE, NULL) if case & signs]
    methods = [_at_zero if case == NULL else _in_ratios for case in wanted]
    return chain.split(cases(chain.goal.context, unit, *wanted), *methods)


def _at_zero(chain: Chain) -> Steps:
    return replacing(chain, min(chain.term.variables), ZERO).finish(by_arithmetic)


def _in_ratios(chain: Chain) -> Steps:
    unit, *others = map(variable, sorted(chain.term.variables))
    inverse = power(chain.goal.context, unit, -1)
    for other in others:
        chain, ratio = named(chain, "r", other * inverse)
        chain = replacing(chain, other.text, ratio * unit)
    return chain.then(Cancel()).finish(partial(by_arithmetic, is_main=True))
