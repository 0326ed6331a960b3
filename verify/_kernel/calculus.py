"""The rules that look along one variable, or over a box."""

from dataclasses import replace
from typing import Literal

from flint import fmpq

from theory._formula import Node, parse_value, rational_value
from theory._formula.domain import rebuilt
from theory._formula.tree import fresh_name
from verify._algebra import Rejected
from verify._algebra.derivatives import derivative, smoothness
from verify._algebra.enclosures import Box, halves, positive_on
from verify._algebra.integrals import Between
from verify._algebra.limits import Approach, limit
from verify._algebra.reading import read, require, substitute
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import Term, constant, rational, variable
from verify._kernel.goals import Goal
from verify._kernel.step import Record, Step, term_of

MAX_PRECISION = 4096


class Segment:
    """An interval that holds the variable at each point of a goal, and the term along it.

    The other variables stay fixed, so the facts about them alone remain true. The variable may sit
    at an end: the term is defined there, so its value is its limit. None is an infinite end.
    """

    def __init__(self, goal: Goal, name: str, low: str | None, high: str | None) -> None:
        self.goal, self.term, self.name = goal, goal.fact.term, name
        self.outside = goal.context.without(name).at("at the ends")  # of the other variables
        self.ends: dict[int, Term] = {}  # the finite ones: low at -1, high at 1
        self.reached: list[int] = []  # the ends that the variable may sit at
        between = []
        for side, text in ((-1, low), (1, high)):
            if text is not None:
                self.ends[side] = term_of(self.outside.at("in the ends"), text)
                gap = (self.ends[side] - variable(name)) * side
                if name in self.ends[side].variables:
                    raise Rejected(f"an end of the interval mentions {name}")
                if not goal.context.shows(Fact(gap, POSITIVE)):
                    require(goal.context, gap, NONNEGATIVE)
                    self.reached.append(side)
                between.append(Fact(gap, POSITIVE))
        if len(self.ends) == 2:
            signs = NONNEGATIVE if len(self.reached) == 2 else POSITIVE
            self.outside = self.outside.assume(Fact(self.ends[1] - self.ends[-1], signs))
        self.inside = self.outside.assume(*between).at("between the ends")

    def smooth(self) -> list[Goal]:
        """Goals that make the term analytic between the ends, where they then count as facts."""
        goals = []
        for term, signs in smoothness(self.term, self.name):
            if not self.inside.shows(Fact(term, signs)):
                # The strict sign is stronger, and of more use later.
                strict = [s for s in (POSITIVE, NEGATIVE) if s & signs]
                shown = (s for s in strict if self.goal.context.shows(Fact(term, s)))
                fact = Fact(term, next(shown, signs))
                goals.append(Goal(self.inside, fact))
                self.inside = self.inside.assume(fact)
        return goals

    def slope(self, order: int = 1) -> Term:
        return derivative(self.slope(order - 1) if order > 1 else self.term, self.name)

    def end(self, side: int, *, gains: bool) -> Goal:
        """The goal holds in the limit at one end; weakly, if the term `gains` on leaving it."""
        value = limit(self.outside, self.term, Approach(self.name, self.ends.get(side), side))
        signs = self.goal.lower_bound | (NULL if gains and side not in self.reached else 0)
        return Goal(self.outside, Fact(constant(value) if isinstance(value, int) else value, signs))


class Along(Step, frozen=True):
    variable: str
    low: str | None
    high: str | None

    def segment(self, goal: Goal) -> Segment:
        return Segment(goal, self.variable, self.low, self.high)


class Monotone(Along, frozen=True):
    """The goal holds at one end, and the term does not fall on the way from there.

    This is the mean value theorem.
    """

    start: Literal["low", "high"]
    strict: bool

    def premises(self, goal: Goal) -> list[Goal]:
        along, side = self.segment(goal), -1 if self.start == "low" else 1
        smooth = along.smooth()
        rises = Fact(along.slope() * -side, POSITIVE if self.strict else NONNEGATIVE)
        return [*smooth, along.end(side, gains=self.strict), Goal(along.inside, rises)]


class Concave(Along, frozen=True):
    """The goal holds at both ends, and the term is concave: it is nowhere below both."""

    strict: bool

    def premises(self, goal: Goal) -> list[Goal]:
        along = self.segment(goal)
        smooth, ends = along.smooth(), [along.end(side, gains=self.strict) for side in (-1, 1)]
        bent = Fact(-along.slope(2), POSITIVE if self.strict else NONNEGATIVE)
        return [*smooth, *ends, Goal(along.inside, bent)]


class Minimum(Along, frozen=True):
    """The goal holds at both ends, and at every local minimum between them.

    Were the goal false, the term would have a least value inside the interval and fail there.
    At that point its derivative is zero and its second derivative is not negative.
    """

    def premises(self, goal: Goal) -> list[Goal]:
        along = self.segment(goal)
        smooth, ends = along.smooth(), [along.end(side, gains=True) for side in (-1, 1)]
        flat = along.inside.assume(Fact(along.slope(2), NONNEGATIVE), Fact(along.slope(), NULL))
        return [*smooth, *ends, Goal(flat, goal.fact)]


class Telescope(Step, frozen=True):
    """The goal holds in the limit, and from `low` on, the term is no smaller at x than at x + 1."""

    variable: str
    low: str | None
    strict: bool

    def premises(self, goal: Goal) -> list[Goal]:
        along = Segment(goal, self.variable, self.low, None)
        x, onward = variable(self.variable), along.inside
        if along.reached:
            onward = along.outside.assume(Fact(x - along.ends[-1], NONNEGATIVE)).at("onward")
        drop = along.term - substitute(onward, along.term, {self.variable: x + 1})
        falls = Fact(drop, POSITIVE if self.strict else NONNEGATIVE)
        return [along.end(1, gains=self.strict), Goal(onward, falls)]


class Integrate(Step, frozen=True):
    """Replace an integral by the difference of an antiderivative's limits at its ends.

    The integral may be improper. The antiderivative is written in the integral's own variable.
    """

    integral: str
    antiderivative: str

    def premises(self, goal: Goal) -> list[Goal]:
        integral, primitive = parse_value(self.integral), parse_value(self.antiderivative)
        if integral.op != "Integral":
            raise Rejected(f"`{self.integral}` is not an integral")
        context, (_, start, stop, body) = goal.context, integral.args
        low = None if start == Node("neg", (Node("oo"),)) else read(context, start)
        high = None if stop == Node("oo") else read(context, stop)
        if low is not None and high is not None and not context.shows(Fact(high - low, POSITIVE)):
            context.decide(high - low, POSITIVE, NONPOSITIVE)
            raise Rejected("the integral's ends are not in order")
        dummy = fresh_name("t", integral.free | primitive.free - {integral.index})
        inside = Between(context, dummy, low, high, signs=POSITIVE)
        f, big_f = (read(inside, x, {integral.index: variable(dummy)}) for x in (body, primitive))
        if not all(map(inside.shows, smoothness(big_f, dummy))):
            raise Rejected("the antiderivative is not shown to be smooth")
        outside = context.without(dummy).at("at the ends")
        first = limit(outside, big_f, Approach(dummy, low, -1))
        last = limit(outside, big_f, Approach(dummy, high, 1))
        if isinstance(first, int) or isinstance(last, int):
            raise Rejected("the integral diverges")
        value = parse_value(str(last - first))
        claim = replace(
            goal.claim,
            hypotheses=tuple(_replaced(h, integral, value) for h in goal.claim.hypotheses),
            conclusion=_replaced(goal.claim.conclusion, integral, value),
        )
        is_antiderivative = Fact(derivative(big_f, dummy) - f, NULL)
        return [Goal(inside.assume(), is_antiderivative), Goal(context, claim)]


def _replaced(node: Node, old: Node, new: Node) -> Node:
    """Outside binders, which could give the names in `old` another meaning."""
    if node == old or node.index:
        return new if node == old else node
    return rebuilt(node, tuple(_replaced(arg, old, new) for arg in node.args))


class Side(Record, frozen=True):
    variable: str
    low: str
    high: str


class Boxes(Step, frozen=True):
    """The variables lie in a box, cut into pieces on each of which Arb shows the term positive.

    `cuts` lists the pieces depth first. A variable's position in the box halves the piece along
    it, and -1 ends there. -2 - i ends at a piece on which the i-th of the `walls`, a fact, fails.
    """

    box: tuple[Side, ...]
    precision: int
    cuts: tuple[int, ...]
    walls: tuple[str, ...] = ()

    def premises(self, goal: Goal) -> list[Goal]:
        box = {variable(s.variable).text: (_number(s.low), _number(s.high)) for s in self.box}
        names, precision = list(box), min(max(2, self.precision), MAX_PRECISION)
        positives = [goal.fact.term, *(_beyond(goal.context, wall) for wall in self.walls)]
        if any(low > high for low, high in box.values()) or not goal.lower_bound:
            raise Rejected("the box is empty")
        if not all(term.variables <= box.keys() for term in positives):
            raise Rejected("the box leaves out a variable")
        pending: list[Box] = [box]
        for cut in self.cuts:
            if not pending or not -len(positives) <= cut < len(names):
                raise Rejected("a cut is out of place")
            if cut >= 0:
                pending += reversed(halves(pending.pop(), names[cut]))
            elif not positive_on(positives[-1 - cut], pending.pop(), precision):
                raise Rejected("Arb does not confirm a piece of the box")
        if pending:
            raise Rejected("a piece of the box is left out")
        gaps = [
            (variable(name) - constant(end)) * side
            for name, ends in box.items()
            for end, side in zip(ends, (1, -1), strict=True)
        ]
        return [Goal(goal.context, Fact(gap, NONNEGATIVE)) for gap in gaps]


def _number(text: str) -> fmpq:
    if (value := rational_value(parse_value(text))) is None:
        raise Rejected(f"{text} is not a rational number")
    return rational(value)


def _beyond(context: Context, wall: str) -> Term:
    """A term that is positive only where the fact fails."""
    term, signs = context.named(wall)
    if signs & POSITIVE and signs & NEGATIVE:
        raise Rejected(f"`{wall}` is no bound")
    return term if signs & NEGATIVE else -term
