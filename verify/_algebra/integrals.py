"""What is known of the variable of an integral, between its ends."""

from contextlib import suppress

from flint import arb, fmpq

from verify._algebra import Rejected
from verify._algebra.enclosures import constant_ball, evaluate, halves, positive_on
from verify._algebra.polynomials import contradictory
from verify._algebra.signs import NEGATIVE, NONZERO, POSITIVE, Context, Fact
from verify._algebra.terms import Term, variable

_MOST_PIECES = 200
_PRECISION = 128
_EFFORT = 100_000


class Between(Context):
    """A context, and a new variable between two ends. None is an infinite end, or an unknown one.

    No step can add a fact about that variable, so here Arb and z3 help to show its signs.
    """

    def __init__(
        self, outside: Context, dummy: str, low: Term | None, high: Term | None, *, signs: int
    ) -> None:
        ends = [(end, side) for end, side in ((low, 1), (high, -1)) if end is not None]
        gaps = [Fact((variable(dummy) - end) * side, signs) for end, side in ends]
        self._plain = outside.without(dummy).assume(*gaps).stating(None)
        vars(self).update(vars(self._plain))
        self.choices, self.place = outside.choices, f"{outside.place}from {low} to {high}: "
        self.dummy, self._ends = dummy, [end for end, _ in ends]

    def knows(self, fact: Fact) -> bool:
        if self._plain.knows(fact):
            return True
        if self.dummy not in fact.term.variables or not self.signs(fact.term) & fact.signs:
            return False
        if self._fails_somewhere(fact):  # only to save time
            return False
        for sign, term in ((POSITIVE, fact.term), (NEGATIVE, -fact.term)):
            if fact.signs & sign and self._is_positive(term):
                return True
        with suppress(Rejected):
            facts = [*self.facts, fact.negation()]
            return bool(contradictory(self._plain, facts, bits=64, effort=_EFFORT))
        return False

    def _edges(self, term: Term) -> tuple[fmpq, fmpq] | None:
        """Numbers around the ends, unless there is another variable."""
        names = term.variables.union(*(end.variables for end in self._ends))
        if len(self._ends) < 2 or names != {self.dummy}:
            return None
        low, high = (constant_ball(end, _PRECISION) for end in self._ends)
        edges = low.lower(), high.upper()
        if not abs(low) + abs(high) < 2**64 or any(0 < abs(edge) < 2.0**-900 for edge in edges):
            return None
        return edges[0].fmpq(), edges[1].fmpq()

    def _fails_somewhere(self, fact: Fact) -> bool:
        if (edges := self._edges(fact.term)) is None or self.absurd:
            return False
        places = (edges[0] + (edges[1] - edges[0]) * k / 16 for k in range(1, 16))
        values = [evaluate(fact.term, {self.dummy: arb(place)}) for place in places]
        seen = POSITIVE * any(v > 0 for v in values) | NEGATIVE * any(v < 0 for v in values)
        return bool(seen & ~fact.signs) or seen == NONZERO

    def _is_positive(self, term: Term) -> bool:
        if (edges := self._edges(term)) is None:
            return False
        pending = [{self.dummy: edges}]
        for _ in range(_MOST_PIECES):
            if not positive_on(term, piece := pending.pop(), _PRECISION):
                pending += halves(piece, self.dummy)
            if not pending:
                return True
        return False
