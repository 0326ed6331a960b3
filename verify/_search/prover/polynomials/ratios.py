"""Sort the variables of a homogeneous polynomial, and put x = y*(1 + u) for each neighbour x >= y.

Differences alone never end where the polynomial is small along a curve into a corner, such as
y**2 == x*z. In the ratios such a curve is a line.
"""

from functools import partial
from itertools import pairwise, permutations

from verify._algebra import Rejected
from verify._algebra.reading import power
from verify._algebra.terms import variable
from verify._kernel.algebra import Cancel
from verify._kernel.logic import Assume, Cases, Lemma, Unfold
from verify._search.prover.engine import Steps
from verify._search.prover.polynomials.chain import Chain, by_arithmetic, text_of_fact
from verify._search.prover.polynomials.differences import PATIENT_TERMS, Planner, by_differences
from verify._search.prover.polynomials.forms import degree_of, polynomial_of
from verify._search.prover.polynomials.substitutions import by_putting, named, replacing
from verify._search.prover.polynomials.weights import off_the_faces

MAX_VARIABLES = 4


def by_ratios(chain: Chain) -> Steps:
    names = sorted(chain.term.variables)
    if not 2 < len(names) <= MAX_VARIABLES or degree_of(chain.term, frozenset(names)) is None:
        raise Rejected("the goal is not homogeneous, or has too many orders")
    _rehearse(chain, names)
    return off_the_faces(chain, partial(_as_lemma, names), by_differences)


def _as_lemma(names: list[str], chain: Chain) -> Steps:
    """So that no other fact has to be rewritten at each substitution."""
    given = tuple(f"0 < {name}" for name in names)

    def by_sorting(lemma: Chain) -> Steps:
        return _sorted(names[:1], names[1:], 0, lemma.then(Assume(given)).then(Unfold()))

    return chain.then(Lemma(given, text_of_fact(chain.goal.fact), {}), by_sorting).finish()


def _rehearse(chain: Chain, names: list[str]) -> None:
    """Raises `Rejected`, far sooner than the kernel's algebra would, unless every order ends."""
    planner, polynomial = Planner(chain.search, PATIENT_TERMS), polynomial_of(chain.term, names)
    ring = polynomial.context()
    chained = [ring.constant(1)]
    for excess in ring.gens()[1:]:
        chained.append(chained[-1] * (1 + excess))
    for images in permutations(chained):
        core = polynomial.compose(*images)
        for base, count in core.factor()[1]:
            core /= base ** (count * (min(base.coeffs()) > 0))
        degree = core.total_degree()
        form = ring.from_dict({(degree - sum(row), *row[1:]): c for row, c in core.terms()})
        planner.cuts(form, [None] * len(names))


def _sorted(order: list[str], pending: list[str], place: int, chain: Chain) -> Steps:
    """Insertion sort, largest first. The next variable is below those before `place`."""
    if not pending:
        return _in_ratios(order, chain)
    inserted = partial(_sorted, [*order[:place], pending[0], *order[place:]], pending[1:], 0)
    if place == len(order):
        return inserted(chain)
    further = partial(_sorted, order, pending, place + 1)
    return chain.split(Cases(f"{pending[0]} - {order[place]}", (">=", "<")), inserted, further)


def _in_ratios(order: list[str], chain: Chain) -> Steps:
    for larger, smaller in pairwise(map(variable, order)):
        excess = larger * power(chain.goal.context, smaller, -1) - 1
        chain, u = named(chain, "u", excess)
        chain = replacing(chain, larger.text, smaller * (u + 1), by_putting(u.text, excess))
    return chain.then(Cancel()).finish(by_differences, by_arithmetic)
