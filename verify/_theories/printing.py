"""A quotient of polynomials as a formula in factors. `Field.formula` reads back all that it writes.

So a fault here can only cost a verdict. Certificates state their lemmas in this spelling.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from theory._formula import Node, number, unparse
from verify._algebra.terms import MAX_EXPANDED

_MAX_FACTORED = 12  # with more unknowns than this, factoring is too slow to pay
_MAX_IN_A_ROW = 32  # a longer sum is halved, so that its formula does not nest too deeply

# The unknowns that occur, in the order of their texts: the place and the meaning of each.
Unknowns = dict[int, Node]
Factors = list[tuple[fmpq_mpoly, int]]
Summand = tuple[Fraction, list[Node]]


def in_factors(top: fmpq_mpoly, bottom: fmpq_mpoly, unknowns: Unknowns) -> Node:
    (scale, above), (divisor, below) = _factors(top, unknowns), _factors(bottom, unknowns)
    scale /= divisor
    for factors in (above, below):
        for place, (base, count) in enumerate(factors):
            if scale < 0 and count % 2 and min(base.coeffs()) < 0:  # 1 - p, and not -(p - 1)
                scale, factors[place] = -scale, (-base, count)
            elif count > MAX_EXPANDED and base.coeffs()[-1] < 0 and count % 2 == 0:
                factors[place] = -base, count  # the algebra keeps such a power as it is written
    return _scaled(scale, _powers(above, unknowns), _powers(below, unknowns))


def _factors(polynomial: fmpq_mpoly, unknowns: Unknowns) -> tuple[Fraction, Factors]:
    """A number and some powers, whose product is the polynomial."""
    if polynomial.is_constant():
        return _fraction(polynomial.leading_coefficient()), []
    # In a ring of just these unknowns, the order in which they came up leaves no trace.
    ring = fmpq_mpoly_ctx.get(("x", len(unknowns)))
    ordered = ring.from_dict(
        {tuple(powers[place] for place in unknowns): c for powers, c in polynomial.terms()}
    )
    if len(unknowns) > _MAX_FACTORED:
        return Fraction(1), [(ordered, 1)]
    content, found = ordered.factor()
    factors = sorted(found, key=lambda f: (len(f[0]), unparse(_sum(f[0], unknowns))))
    return _fraction(content), [(base, int(count)) for base, count in factors]


def _sum(polynomial: fmpq_mpoly, unknowns: Unknowns) -> Node:
    """From the highest powers down, but with what is added before what is subtracted."""
    summands = []
    for counts, coefficient in polynomial.terms():
        pairs = zip(unknowns.values(), counts, strict=True)
        summands.append((_fraction(coefficient), [_power(x, int(k)) for x, k in pairs if k]))
    return _added(sorted(summands, key=lambda summand: summand[0] < 0))


def _powers(factors: Factors, unknowns: Unknowns) -> list[Node]:
    return [_power(_sum(base, unknowns), count) for base, count in factors]


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _power(base: Node, count: int) -> Node:
    return base if count == 1 else Node("**", (base, number(count)))


def _product(scale: int, factors: Iterable[Node]) -> Node:
    product = number(scale)
    for factor in factors:
        if product == number(1):
            product = factor
        elif product == number(-1):
            product = Node("neg", (factor,))
        else:
            product = Node("*", (product, factor))
    return product


def _scaled(scale: Fraction, above: Iterable[Node], below: Iterable[Node] = ()) -> Node:
    top, bottom = _product(scale.numerator, above), _product(scale.denominator, below)
    return top if bottom == number(1) else Node("/", (top, bottom))


def _added(summands: Sequence[Summand]) -> Node:
    if len(summands) > _MAX_IN_A_ROW:
        half = len(summands) // 2
        return Node("+", (_added(summands[:half]), _added(summands[half:])))
    total = _scaled(*summands[0])
    for scale, factors in summands[1:]:
        total = Node("+" if scale > 0 else "-", (total, _scaled(abs(scale), factors)))
    return total
