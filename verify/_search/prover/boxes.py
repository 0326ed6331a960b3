"""Branch and bound, for a goal with room to spare on a bounded domain."""

import math
from collections.abc import Iterator

from flint import arb, fmpq

from verify._algebra.enclosures import Box, halves, positive_on
from verify._algebra.signs import NEGATIVE, NONZERO, POSITIVE, Context
from verify._algebra.terms import Term
from verify._kernel.calculus import Boxes, Side
from verify._kernel.goals import Goal
from verify._search.points.facts import stated_bounds
from verify._search.points.samples import sign_at, value_at
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.engine import Plan, Search

PRECISION = 160
MAX_VARIABLES = 4
MAX_DEPTH = 90


def by_boxes(search: Search, goal: Goal, *, pieces: int) -> Iterator[Plan]:
    names = sorted(goal.fact.term.variables)
    if not 0 < len(names) <= MAX_VARIABLES:
        return
    box = {}
    for name in names:
        low, high = (rational_end(goal.context, name, side) for side in (-1, 1))
        if low is None or high is None or low > high:
            return
        box[name] = (low, high)
    sides = tuple(Side(name, str(low), str(high)) for name, (low, high) in box.items())
    walls = [
        fact
        for fact in goal.context.facts
        if fact.term.variables <= set(names)
        and len(fact.term.powers) > 1
        and fact.signs & NONZERO != NONZERO
    ]
    beyond = [term if signs & NEGATIVE else -term for term, signs in walls]
    for term, before in {core_of(goal).term: [CANCEL], goal.fact.term: []}.items():
        if cuts := _cuts(search, term, beyond, box, pieces):
            step = Boxes(sides, PRECISION, tuple(cuts), tuple(map(str, walls[: -1 - min(cuts)])))
            yield Plan([*before, step], 0)


def rational_end(context: Context, name: str, side: int, *, depth: int = 2) -> fmpq | None:
    """A rational bound on the variable, stated or through a chain such as x <= y <= 1."""
    ends = []
    for bound in stated_bounds(context, name):
        if bound.side != side:
            continue
        if (number := bound.value.rational) is not None:
            ends.append(number)
        elif not bound.value.variables:
            ball = value_at(bound.value, {}) * 2**40
            if abs(ball) < 2**4096:
                ends.append((ball.mid().floor().mid().fmpq() + 2 * side) / fmpq(2**40))
        elif depth and bound.value.text in bound.value.variables:
            ends += [
                e
                for e in [rational_end(context, bound.value.text, side, depth=depth - 1)]
                if e is not None
            ]
    return (min if side > 0 else max)(ends, default=None)


def _cuts(
    search: Search, term: Term, beyond: list[Term], box: Box, pieces: int
) -> list[int] | None:
    """Where one of the terms `beyond` is positive, a fact fails."""
    names, walls = list(box), dict(enumerate(beyond))

    def hopeless(piece: Box, share: fmpq) -> bool:
        point = {n: arb(low + (high - low) * share) for n, (low, high) in piece.items()}
        outside = any(sign_at(wall, point) == POSITIVE for wall in walls.values())
        return sign_at(term, point) != POSITIVE and not outside

    if hopeless(box, fmpq(0)) or hopeless(box, fmpq(1)):
        return None
    cuts: list[int] = []
    pending = [(box, 0)]
    while pending:
        search.seconds_left()
        piece, depth = pending.pop()
        if positive_on(term, piece, PRECISION):
            cuts.append(-1)
        elif excluded := [i for i, wall in walls.items() if positive_on(wall, piece, PRECISION)]:
            cuts.append(-2 - excluded[0])
        elif len(cuts) > pieces or depth > MAX_DEPTH or hopeless(piece, fmpq(1, 2)):
            return None
        else:
            cuts.append(_widest(term, piece))
            pending += [(half, depth + 1) for half in reversed(halves(piece, names[cuts[-1]]))]
    return cuts


def _widest(term: Term, piece: Box) -> int:
    """The variable whose width costs the enclosure most."""
    centre = {name: arb((low + high) / 2) for name, (low, high) in piece.items()}

    def spread(name: str) -> tuple[float, float]:
        radius = float((piece[name][1] - piece[name][0]) / 2)
        value = float(value_at(term, {**centre, name: centre[name] + arb(0, radius)}).rad())
        return (math.inf if math.isnan(value) else value), radius

    return 0 if len(piece) == 1 else list(piece).index(max(piece, key=spread))
