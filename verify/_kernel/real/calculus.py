"""The rules that look along one variable, or over a box."""

from dataclasses import dataclass

from flint import fmpq

from verify._kernel import Proof, Rejected
from verify._kernel.real.context import NONNEGATIVE, NONZERO, NULL, POSITIVE, SIGNS, Context, Fact
from verify._kernel.real.enclosures import Box, positive_on
from verify._kernel.real.goals import Goal
from verify._kernel.real.limits import Approach, limit
from verify._kernel.real.reading import parse, read
from verify._kernel.real.terms import ZERO, Term, base_of, constant, derivative, variable

MAX_PRECISION = 4096


@dataclass(frozen=True)
class Segment:
    """An open interval that holds the variable at each point of a goal, and the term along it.

    The other variables stay fixed, so the facts about them alone remain true.
    """

    term: Term
    name: str
    low: Term | None
    high: Term | None
    outside: Context  # of the other variables
    inside: Context  # of the variable anywhere in the interval
    conditions: list[Goal]  # the variable is in the interval, and the term is smooth along it

    def end(self, direction: int, signs: int) -> Goal:
        """The goal that the term's limit at the low (-1) or the high (1) end has these signs."""
        point = self.high if direction > 0 else self.low
        value = limit(self.outside, self.term, Approach(self.name, point, direction))
        return Goal(self.outside, Fact(constant(value) if isinstance(value, int) else value, signs))


def segment(goal: Goal, step: Proof) -> Segment:
    name, term = step["variable"], goal.fact.term
    outside = goal.context.without(name)
    low, high = (step[end] and read(outside, parse(step[end])) for end in ("low", "high"))
    if any(end is not None and name in end.variables for end in (low, high)):
        raise Rejected(f"an end of the interval mentions {name}")
    between = [] if low is None else [Fact(variable(name) - low, POSITIVE)]
    between += [] if high is None else [Fact(high - variable(name), POSITIVE)]
    conditions = [Goal(goal.context, fact) for fact in between]
    if low is not None and high is not None:
        outside = outside.assume(Fact(high - low, POSITIVE))
    inside = outside.assume(*between)
    for fact in smoothness(term, name):
        if not inside.knows(fact):
            conditions.append(Goal(inside, fact))
        inside = inside.assume(fact)
    return Segment(term, name, low, high, outside, inside, conditions)


def smoothness(term: Term, name: str) -> list[Fact]:
    """Where these hold, each given those before it, the term is analytic in the variable."""
    facts = []
    for atom, exponent in term.powers:
        if name in atom.variables:
            if atom.kind == "log":
                facts.append(Fact(atom.argument, POSITIVE))
            if atom.kind != "exp" and (exponent < 0 or exponent.denominator != 1):
                facts.append(Fact(base_of(atom), NONZERO if exponent % 1 == 0 else POSITIVE))
    return list(dict.fromkeys(facts))


def monotone(goal: Goal, step: Proof) -> list[Goal]:
    """The term does not fall on the way from one end, where its limit is at least zero.

    This is the mean value theorem. For `> 0`, either the slope or the limit is strictly positive.
    """
    along = segment(goal, step)
    direction = {"low": 1, "high": -1}[step["start"]]
    strict = SIGNS[step["slope"]] == POSITIVE
    slope = Fact(
        derivative(along.term, along.name) * direction, POSITIVE if strict else NONNEGATIVE
    )
    start = along.end(-direction, goal.lower_bound | (NULL if strict else 0))
    return [*along.conditions, start, Goal(along.inside, slope)]


def minimum(goal: Goal, step: Proof) -> list[Goal]:
    """The limits at both ends are at least zero, and the target holds at every local minimum.

    Were the target false, the term would have a least value inside the interval and fail there.
    At that point its derivative is zero and its second derivative is not negative.
    """
    along = segment(goal, step)
    slope = derivative(along.term, along.name)
    at_minimum = along.inside.assume(
        Fact(derivative(slope, along.name), NONNEGATIVE), Fact(slope, NULL)
    )
    ends = [along.end(direction, NONNEGATIVE) for direction in (-1, 1)]
    return [*along.conditions, *ends, Goal(at_minimum, Fact(along.term, goal.lower_bound))]


def boxes(goal: Goal, step: Proof) -> list[Goal]:
    """The variables lie in a box, cut into pieces on each of which Arb shows the term positive.

    "cuts" lists the pieces depth first: a variable's position halves the piece along it, and -1
    ends there. -2 - i ends at a piece where the i-th fact fails everywhere.
    """
    box = {name: (fmpq(low), fmpq(high)) for name, low, high in step["box"]}
    if any(low > high for low, high in box.values()) or not goal.lower_bound:
        raise Rejected("the box is empty")
    precision, names = min(step["precision"], MAX_PRECISION), list(box)
    pending: list[Box] = [box]
    for cut in step["cuts"]:
        piece = pending.pop()
        if cut >= 0:
            pending += reversed(halves(piece, names[cut]))
        elif not positive_on(_positive_term(goal, cut), piece, precision):
            raise Rejected("Arb does not confirm a piece of the box")
    if pending:
        raise Rejected("a piece of the box is left out")
    gaps = [
        (variable(name) - constant(end)) * side
        for name, ends in box.items()
        for end, side in zip(ends, (1, -1), strict=True)
    ]
    return [Goal(goal.context, Fact(gap, NONNEGATIVE)) for gap in gaps]


def halves(box: Box, name: str) -> list[Box]:
    low, high = box[name]
    return [{**box, name: (low, (low + high) / 2)}, {**box, name: ((low + high) / 2, high)}]


def _positive_term(goal: Goal, cut: int) -> Term:
    if cut == -1:
        return goal.fact.term
    term, signs = goal.context.facts[-2 - cut]
    return -term if not signs & ~NONNEGATIVE else term if not signs & POSITIVE else ZERO
