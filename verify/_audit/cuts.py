"""Find where a loss changes branch: cut it at the zeros of each sign that the kernel asks for."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

from theory._formula import Node, number, unparse
from verify._audit import scan
from verify._audit.lemmas import Lemmas, Library
from verify._kernel import Rejected
from verify._kernel.balls import enclose
from verify._kernel.loss import Claim
from verify._kernel.real.context import Context, Undetermined
from verify._kernel.real.factors import factor
from verify._kernel.real.reading import parse, read
from verify._kernel.real.terms import Term
from verify._search.refuter.solving import roots

MAX_CUTS = 60
_BITS = 512
_SAME = Fraction(1, 2**300)
_BRACKET = Fraction(1, 10**9)

Cuts = dict[Fraction, str]  # each formula, by its value at sample parameters


def find_cuts(claim: Claim, sample: Mapping[str, str], library: Library) -> list[str]:
    """Cuts for which the kernel accepts the loss's pieces; else its last `Rejected` is raised."""
    point = {name: parse(text) for name, text in sample.items()}
    cuts: Cuts = {}
    while True:
        ordered = [cuts[place] for place in sorted(cuts)]
        try:
            claim.shape(ordered, Lemmas(library))
            return ordered
        except Undetermined as needed:
            for zeros in (_closed_forms(needed.term, point), _crossings(needed.term)):
                for group in zeros:
                    is_new = all(abs(new - old) > _SAME for new in group for old in cuts)
                    if is_new and not (claim.half and min(group) <= 0):
                        cuts |= group
                if len(cuts) > len(ordered):
                    break
            if len(cuts) == len(ordered):
                raise
            if len(cuts) > MAX_CUTS:
                raise Rejected(f"it has more than {MAX_CUTS} joins") from None


def _closed_forms(term: Term, point: Mapping[str, Node]) -> Iterator[Cuts]:
    for base, exponent in factor(term)[1]:
        tree = parse(str(base))
        for root in roots(tree, number(0), "z") if exponent > 0 and "z" in base.variables else ():
            place = enclose(root, point, _BITS)
            if place.is_finite() and enclose(tree, {**point, "z": root}, _BITS).contains(0):
                yield {scan.exactly(place): _tidy(root)}


def _tidy(root: Node) -> str:
    with suppress(Rejected):
        return str(read(Context(), root))
    return unparse(root)


def _crossings(term: Term) -> Iterator[Cuts]:
    """Zeros with no closed form, each between two decimals."""
    for base, exponent in factor(term)[1]:
        if exponent < 0 or base.variables != {"z"} or any(_closed_forms(base, {})):
            continue
        for zero, sign in scan.sign_changes(base):
            start = (math.floor(zero / _BRACKET) - 1) * _BRACKET
            stop = (math.ceil(zero / _BRACKET) + 1) * _BRACKET
            yield {
                start: unparse(number(start)),
                zero: str(base * sign),
                stop: unparse(number(stop)),
            }
