"""Cut a loss at given joins into pieces, each shown to be one analytic term on an open interval."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, nan
from typing import TypeVar

from theory._formula import Node, parse_tree, variables
from verify._algebra import Rejected
from verify._algebra.derivatives import derivative, smoothness
from verify._algebra.limits import Approach, limit
from verify._algebra.reading import read, require, substitute
from verify._algebra.signs import ANY, NEGATIVE, NULL, POSITIVE, Context, Fact, Undetermined
from verify._algebra.terms import ZERO, Term, Undefined, variable
from verify._kernel.lemmas import Lemmas

Z = variable("z")
_MOST_SPLITS = 4

Result = TypeVar("Result")
Value = Term | float  # a float is an infinity, or NaN where the loss is undefined


class Region:
    """The points that satisfy `given`, and the signs that lemmas have established on them."""

    def __init__(self, lemmas: Lemmas, given: Sequence[Node], context: Context) -> None:
        self.lemmas, self.given = lemmas, given
        self._know(context)

    def _know(self, context: Context) -> None:
        place = " and ".join(map(str, context.facts))
        self.context = context.stating(self.lemmas.choices, f"if {place}: " if place else "")

    def where(self, *facts: Fact) -> "Region":
        given = [*self.given, *(parse_tree(str(fact)) for fact in facts)]
        return Region(self.lemmas, given, self.context.assume(*facts))

    def shows(self, fact: Fact) -> bool:
        """For a fact whose term is defined throughout the region."""
        return self.context.shows(fact) or self.lemmas.holds(str(fact), self.given)

    def require(self, fact: Fact) -> None:
        if not self.shows(fact):
            raise Rejected(f"`{fact}` is not established")

    def work(self, action: Callable[..., Result], *arguments: object) -> Result:
        """Do something in this region's context, looking up each sign that it turns out to need."""
        while True:
            try:
                return action(self.context, *arguments)
            except Undetermined as needed:
                facts = (Fact(needed.term, case) for case in needed.cases)
                shown = next((fact for fact in facts if self.shows(fact)), None)
                if shown is None or shown in self.context.facts:
                    raise
                self._know(self.context.assume(shown))

    def constant(self, formula: Node) -> Term:
        term = self.work(read, formula)
        if "z" in term.variables:
            raise Rejected(f"`{term}` may not depend on z")
        return term

    def analytic(self, formula: Node) -> Term:
        """The formula as a term that is analytic in z throughout the region."""
        term = self.work(read, formula)
        for fact in smoothness(term, "z"):
            self.work(require, *fact)
        return term


@dataclass(frozen=True)
class Crossing:
    """A join with no closed form: the one zero of `gap`, which rises through the `bracket`."""

    gap: Term
    ends: tuple[Term, Term]
    bracket: Region


Place = Term | Crossing | None  # None is an infinite end


@dataclass(frozen=True)
class Piece:
    low: Place
    high: Place
    region: Region
    orders: tuple[Term, Term, Term]  # the loss and its first two derivatives


@dataclass(frozen=True)
class Join:
    place: Term | Crossing
    left: Piece | None  # None at the start of the half-line
    right: Piece
    region: Region
    value: Value


class Shape:
    """A loss on the whole line, or on z >= 0, for every value of the parameters in `outside`.

    A cut is a formula for a point, or a formula in z that is zero at it. One of the second sort
    stands between two of the first.
    """

    def __init__(self, loss: Node, cuts: Sequence[Node], outside: Region, *, half: bool) -> None:
        self.outside = outside
        places: list[Place] = [ZERO if half else None, *self._places(cuts), None]
        self.pieces = [self._piece(loss, low, high) for low, high in pairwise(places)]
        self.joins = [
            self._join(loss, right.low, left, right)
            for left, right in zip([None, *self.pieces], self.pieces, strict=False)
            if right.low is not None
        ]

    def _places(self, cuts: Sequence[Node]) -> Iterator[Term | Crossing]:
        for index, cut in enumerate(cuts):
            if "z" not in variables(cut):
                yield self.outside.constant(cut)
                continue
            if not 0 < index < len(cuts) - 1:
                raise Rejected("a crossing needs a point on either side")
            low, high = (self.outside.constant(cuts[index + step]) for step in (-1, 1))
            self.outside.require(Fact(high - low, POSITIVE))
            bracket = self.outside.where(Fact(Z - low, POSITIVE), Fact(high - Z, POSITIVE))
            gap = bracket.analytic(cut)
            bracket.require(Fact(derivative(gap, "z"), POSITIVE))
            self.outside.require(Fact(self.at(gap, low), NEGATIVE))
            self.outside.require(Fact(self.at(gap, high), POSITIVE))
            yield Crossing(gap, (low, high), bracket)

    def _piece(self, loss: Node, low: Place, high: Place) -> Piece:
        if isinstance(low, Crossing):
            region = low.bracket.where(Fact(low.gap, POSITIVE))
        elif isinstance(high, Crossing):
            region = high.bracket.where(Fact(high.gap, NEGATIVE))
        else:
            if low is not None and high is not None:
                self.outside.require(Fact(high - low, POSITIVE))
            ends = ((low, POSITIVE), (high, NEGATIVE))
            region = self.outside.where(*(Fact(Z - e, s) for e, s in ends if e is not None))
        term = region.analytic(loss)
        slope = derivative(term, "z")
        return Piece(low, high, region, (term, slope, derivative(slope, "z")))

    def _join(self, loss: Node, place: Term | Crossing, left: Piece | None, right: Piece) -> Join:
        if isinstance(place, Crossing):
            # Lemmas hold on the whole bracket; only the context knows that the gap is zero.
            bracket = place.bracket
            region = Region(
                bracket.lemmas, bracket.given, bracket.context.assume(Fact(place.gap, NULL))
            )
            return Join(place, left, right, region, region.work(read, loss))
        try:
            value: Value = self.outside.work(read, loss, {"z": place})
        except Undefined:
            if left is not None:
                raise
            value = nan
        return Join(place, left, right, self.outside, value)

    def at(self, term: Term, point: Term) -> Term:
        return self.outside.work(substitute, term, {"z": point})

    def end(self, piece: Piece, order: int, direction: int) -> Value:
        """The limit of a derivative at the piece's upper (direction 1) or lower (-1) end."""
        place, term = piece.high if direction > 0 else piece.low, piece.orders[order]
        if isinstance(place, Crossing):  # defined across the bracket, and so continuous there
            return place.bracket.work(substitute, term, {"z": Z})
        return _limit(self.outside, term, Approach("z", place, direction), _MOST_SPLITS)


def _limit(region: Region, term: Term, approach: Approach, splits: int) -> Value:
    """A sign among the parameters may stay open, if the limit is the same whichever it is."""
    try:
        found = region.work(limit, term, approach)
        return found if isinstance(found, Term) else found * inf
    except Undetermined as needed:
        if not splits or "z" in needed.term.variables:
            raise
        signs = (NEGATIVE, NULL, POSITIVE)
        cases = [s for s in signs if not region.shows(Fact(needed.term, ANY & ~s))]
        regions = (region.where(Fact(needed.term, sign)) for sign in cases)
        limits = {_limit(case, term, approach, splits - 1) for case in regions}
        if len(limits) != 1:
            raise
        return limits.pop()
