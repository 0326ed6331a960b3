"""Sizes up to constant factors, and how two of them compare.

The scales X0, X1, ... are formulas that stay above positive constants. The levels of a scale X are
X, log(E + X), log(E + log(E + X)) and so on. A monomial is a product of levels to constant powers.
It is kept as its logarithm, a term such as 2*[X0] - a*[log X1]. A size is a sum of monomials
divided by another such sum.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from theory._formula import Node, parse_value, rational_value, unparse
from verify._algebra import Rejected
from verify._algebra.balls import exact_value
from verify._algebra.factors import collect, reduced, whole_power
from verify._algebra.terms import ONE, ZERO, Term, call, constant, total, variable
from verify._kernel.step import Record

MAX_TERMS = 200
MAX_LOGS = 12

Sum = tuple[Term, ...]
# For each monomial of the smaller size, a geometric mean of the larger one's: monomials and shares.
Means = dict[str, dict[str, str]]


class Size(NamedTuple):
    above: Sum
    below: Sum = (ZERO,)


UNIT = Size((ZERO,))


def exponent(node: Node) -> Term:
    """Equal to the constant wherever that is defined. All but its arithmetic is left unread."""
    if not node.free and (value := exact_value(node)) is not None:
        return constant(value)
    if node.op == "name":
        return variable(str(node.value))
    if node.op == "neg":
        return -exponent(node.args[0])
    if node.op in ("+", "-", "*", "/"):
        a, b = map(exponent, node.args)
        if node.op in ("+", "-"):
            return a + b if node.op == "+" else a - b
        return a * b if node.op == "*" else a * whole_power(b, -1)
    if node.op == "**" and (count := rational_value(node.args[1])) and count.denominator == 1:
        return whole_power(exponent(node.args[0]), int(count))
    return call("name", ZERO, f"({unparse(node)})")


@lru_cache(maxsize=4096)
def powers(monomial: Term) -> dict[Term, Term]:
    """Each level that occurs, with its exponent in lowest terms."""
    groups = collect(monomial, lambda atom: atom.kind == "level")
    return {level: power for level, typed in groups.items() if (power := reduced(typed))}


def _tidy(monomials: Sequence[Term]) -> Sum:
    if len(monomials) > MAX_TERMS:
        raise Rejected("the formula has too many terms")
    tidy = (total(level * power for level, power in powers(m).items()) for m in monomials)
    return tuple(dict.fromkeys(tidy))


def expanded(left: Sum, right: Sum) -> Sum:
    return _tidy([a + b for a, b in product(left, right)])


def _size(above: Sum, below: Sum) -> Size:
    return Size(expanded(above, (-below[0],))) if len(below) == 1 else Size(_tidy(above), below)


# None stands for a bound that is not known.
def times(a: Size | None, b: Size | None) -> Size | None:
    return a and b and _size(expanded(a.above, b.above), expanded(a.below, b.below))


def plus(a: Size | None, b: Size | None) -> Size | None:
    if a is None or b is None:
        return None
    above = expanded(a.above, b.below) + expanded(b.above, a.below)
    return _size(above, expanded(a.below, b.below))


def inverse(a: Size | None) -> Size | None:
    return a and _size(a.below, a.above)


def raised(a: Size | None, power: Term) -> Size | None:
    """For a power that is not negative, or a size that is one monomial."""
    return a and _size(*(_tidy([monomial * power for monomial in part]) for part in a))


class Root(Record, frozen=True):
    """A positive power of a level is at most a constant times some size."""

    level: str
    power: str
    means: Means


class Scales:
    """`large` says of each scale whether it tends to infinity. `holds` looks up a lemma."""

    def __init__(self, large: Sequence[bool], holds: Callable[[Node | str], bool]) -> None:
        self.holds = holds
        self.levels = [
            [call("level", ZERO, f"[{'log ' * k}X{i}]") for k in range(MAX_LOGS)]
            for i in range(len(large))
        ]
        self.large = {x for i, levels in enumerate(self.levels) if large[i] for x in levels}
        self.log_of = {x: log for levels in self.levels for x, log in pairwise(levels)}

    def is_bounded(self, monomial: Term, *, vanishing: bool, hidden: Collection[Term]) -> bool:
        """A level outgrows all powers of its log, so each scale's first nonzero exponent decides.

        From a `hidden` level on, the exponents do not count.
        """
        exponents, vanishes = powers(monomial), False
        for levels in self.levels:
            for level in levels:
                if level in hidden:
                    break
                if level in exponents and self.holds(f"{exponents[level]} < 0"):
                    vanishes |= level in self.large
                    break
                if level in exponents and not self.holds(f"{exponents[level]} <= 0"):
                    return False
        return vanishes or not vanishing

    def require_below(
        self,
        small: Size | None,
        large: Size | None,
        means: Means,
        *,
        vanishing: bool = False,
        hidden: Collection[Term] = (),
    ) -> None:
        """small/large is bounded, or is `vanishing`, but for powers of the `hidden` logs.

        A weighted geometric mean of some terms of a sum is at most the sum.
        """
        if small is None or large is None:
            raise Rejected("the size of one side is not known")
        bounds = {str(bound): bound for bound in expanded(large.above, small.below)}
        for monomial in expanded(small.above, large.below):
            shares = {bounds[bound]: share for bound, share in means[str(monomial)].items()}
            weights = {bound: self._constant(share, ">=") for bound, share in shares.items()}
            if reduced(total(weights.values())) != ONE:
                raise Rejected("the shares of a mean do not add up to 1")
            ratio = monomial - total(bound * weight for bound, weight in weights.items())
            if not self.is_bounded(ratio, vanishing=vanishing, hidden=hidden):
                raise Rejected("the sizes of the two sides do not show the claim")

    def logs_below(self, size: Size | None, roots: Sequence[Root]) -> list[Term]:
        """Levels that are each at most a constant times the log of E plus the size."""
        named = {str(level): level for level in self.log_of}
        for root in roots:
            monomial = named[root.level] * self._constant(root.power, ">")
            self.require_below(Size((monomial,)), size, root.means)
        return [self.log_of[named[root.level]] for root in roots]

    def _constant(self, text: str, relation: str) -> Term:
        if not self.holds(f"({text}) {relation} 0"):
            raise Rejected(f"`{text} {relation} 0` is not shown")
        return exponent(parse_value(text))
