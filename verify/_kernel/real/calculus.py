"""The rules that look along one variable, or over a box."""

from flint import fmpq

from theory._formula import parse_tree
from verify._kernel import Proof, Rejected
from verify._kernel.real.context import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE, Fact
from verify._kernel.real.enclosures import Box, positive_on
from verify._kernel.real.goals import Goal
from verify._kernel.real.limits import Approach, limit
from verify._kernel.real.reading import read, require
from verify._kernel.real.terms import ZERO, Term, base_of, constant, derivative, variable

MAX_PRECISION = 4096


class Segment:
    """An interval that holds the variable at each point of a goal, and the term along it.

    The other variables stay fixed, so the facts about them alone remain true. The variable may sit
    at an end: the term is defined there, so its value is its limit.
    """

    def __init__(self, goal: Goal, step: Proof) -> None:
        self.goal, self.term, self.name = goal, goal.fact.term, step["variable"]
        moving = variable(self.name)
        self.outside = goal.context.without(self.name)  # of the other variables
        self.ends: dict[int, Term] = {}  # the finite ones: low at -1, high at 1
        self.reached: list[int] = []  # the ends that the variable may sit at
        between = []
        for side, key in ((-1, "low"), (1, "high")):
            if step[key] is not None:
                self.ends[side] = read(self.outside, parse_tree(step[key]))
                gap = (self.ends[side] - moving) * side
                if self.name in self.ends[side].variables:
                    raise Rejected(f"an end of the interval mentions {self.name}")
                if not goal.context.knows(Fact(gap, POSITIVE)):
                    require(goal.context, gap, NONNEGATIVE)
                    self.reached.append(side)
                between.append(Fact(gap, POSITIVE))
        if len(self.ends) == 2:
            signs = NONNEGATIVE if len(self.reached) == 2 else POSITIVE
            self.outside = self.outside.assume(Fact(self.ends[1] - self.ends[-1], signs))
        self.inside = self.outside.assume(*between)  # of the variable anywhere between the ends
        self.smooth: list[Goal] = []
        for fact in smoothness(self.term, self.name):
            if not self.inside.knows(fact):
                if (signs := goal.context.signs(fact.term) & fact.signs) in (NEGATIVE, POSITIVE):
                    fact = Fact(fact.term, signs)  # stronger, and of more use later
                self.smooth.append(Goal(self.inside, fact))
                self.inside = self.inside.assume(fact)

    def end(self, side: int, *, gains: bool) -> Goal:
        """The target holds in the limit at one end; weakly, if the term `gains` on leaving it."""
        value = limit(self.outside, self.term, Approach(self.name, self.ends.get(side), side))
        signs = self.goal.lower_bound | (NULL if gains and side not in self.reached else 0)
        return Goal(self.outside, Fact(constant(value) if isinstance(value, int) else value, signs))


def smoothness(term: Term, name: str) -> list[Fact]:
    """Where these hold, each given those before it, the term is analytic in the variable."""
    facts = []
    for atom, exponent in term.powers:
        if name in atom.variables:
            if atom.kind == "log":
                facts.append(Fact(atom.argument, POSITIVE))
            if exponent < 0 or exponent.denominator != 1:
                facts.append(Fact(base_of(atom), NONZERO if exponent % 1 == 0 else POSITIVE))
    return list(dict.fromkeys(facts))


def monotone(goal: Goal, step: Proof) -> list[Goal]:
    """The target holds at one end, and the term does not fall on the way from there.

    This is the mean value theorem.
    """
    along, strict = Segment(goal, step), bool(step["strict"])
    side = {"low": -1, "high": 1}[step["start"]]
    slope = Fact(derivative(along.term, along.name) * -side, POSITIVE if strict else NONNEGATIVE)
    return [*along.smooth, along.end(side, gains=strict), Goal(along.inside, slope)]


def concave(goal: Goal, step: Proof) -> list[Goal]:
    """The target holds at both ends, and the term is concave: it is nowhere below both."""
    along, strict = Segment(goal, step), bool(step["strict"])
    bend = derivative(derivative(along.term, along.name), along.name)
    ends = [along.end(side, gains=strict) for side in (-1, 1)]
    bent = Fact(-bend, POSITIVE if strict else NONNEGATIVE)
    return [*along.smooth, *ends, Goal(along.inside, bent)]


def minimum(goal: Goal, step: Proof) -> list[Goal]:
    """The target holds at both ends, and at every local minimum between them.

    Were the target false, the term would have a least value inside the interval and fail there.
    At that point its derivative is zero and its second derivative is not negative.
    """
    along = Segment(goal, step)
    slope = derivative(along.term, along.name)
    bend = derivative(slope, along.name)
    at_minimum = along.inside.assume(Fact(bend, NONNEGATIVE), Fact(slope, NULL))
    ends = [along.end(side, gains=True) for side in (-1, 1)]
    return [*along.smooth, *ends, Goal(at_minimum, goal.fact)]


def boxes(goal: Goal, step: Proof) -> list[Goal]:
    """The variables lie in a box, cut into pieces on each of which Arb shows the term positive.

    "cuts" lists the pieces depth first: a variable's position halves the piece along it, and -1
    ends there. -2 - i ends at a piece where the i-th fact fails everywhere.
    """
    box = {variable(name).text: (fmpq(low), fmpq(high)) for name, low, high in step["box"]}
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
