"""The rules that rearrange a comparison."""

from theory._formula import parse_value, rational_value
from verify._algebra import Rejected, reading
from verify._algebra.factors import reduced
from verify._algebra.polynomials import contradictory
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NULL, POSITIVE, Fact, times
from verify._algebra.terms import Exponent, exp, exponent_of, product, total
from verify._kernel.goals import Goal, upright
from verify._kernel.step import Record, Step, fact_of, term_of


class Cancel(Step, frozen=True):
    """Clear denominators, and drop the factors whose strict sign is stated."""

    def premises(self, goal: Goal) -> list[Goal]:
        factors, signs = goal.context.cancel(goal.fact)
        core = product(base**count for base, count in factors)
        return [Goal(goal.context, upright(Fact(core, signs)))]


class Divide(Step, frozen=True):
    """Divide by a term whose strict sign is stated."""

    by: str

    def premises(self, goal: Goal) -> list[Goal]:
        divisor = term_of(goal.context, self.by)
        signs = times(goal.fact.signs, goal.context.decide(divisor, POSITIVE, NEGATIVE))
        quotient = reading.quotient(goal.context, goal.fact.term, divisor)
        return [Goal(goal.context, upright(Fact(quotient, signs)))]


class Add(Step, frozen=True):
    """Split a sum into a part and the rest: neither is negative, and for `> 0` one is positive."""

    part: str

    def premises(self, goal: Goal) -> list[Goal]:
        part = fact_of(goal.context, self.part)
        if part.signs not in (POSITIVE, NONNEGATIVE):
            raise Rejected("the part must be at least zero")
        signs = goal.lower_bound | (NULL if part.signs == POSITIVE else 0)
        rest = Fact(goal.fact.term - part.term, signs)
        return [Goal(goal.context, part), Goal(goal.context, rest)]


class Multiple(Record, frozen=True):
    weight: str
    of: str


class Squares(Step, frozen=True):
    """Take off squares, each with a weight that is not negative, and any multiples of zeros."""

    squares: tuple[Multiple, ...] = ()
    zeros: tuple[Multiple, ...] = ()

    def premises(self, goal: Goal) -> list[Goal]:
        context = goal.context
        squares, zeros = (
            [(term_of(context, part.weight), term_of(context, part.of)) for part in parts]
            for parts in (self.squares, self.zeros)
        )
        taken = total([*(w * base * base for w, base in squares), *(w * zero for w, zero in zeros)])
        facts = [Fact(weight, NONNEGATIVE) for weight, _ in squares]
        facts += [Fact(zero, NULL) for _, zero in zeros]
        rest = Fact(goal.fact.term - taken, goal.lower_bound if squares else goal.fact.signs)
        return [Goal(context, fact) for fact in (*facts, rest)]


class Ratio(Record, frozen=True):
    ratio: str
    power: str


class Enlarge(Step, frozen=True):
    """Multiply a subtracted part that is not negative by powers of ratios that are at least 1."""

    part: str
    ratios: tuple[Ratio, ...]

    def premises(self, goal: Goal) -> list[Goal]:
        context, signs = goal.context, goal.lower_bound
        part = larger = term_of(context, self.part)
        reading.require(context, part, NONNEGATIVE)
        for factor in self.ratios:
            ratio = term_of(context, factor.ratio)
            reading.require(context, ratio - 1, NONNEGATIVE)
            larger = reduced(larger * reading.power(context, ratio, _positive_number(factor.power)))
            if context.shows(Fact(part, POSITIVE)) and context.shows(Fact(ratio - 1, POSITIVE)):
                signs |= NULL
        return [Goal(context, Fact(goal.fact.term + part - larger, signs))]


def _positive_number(text: str) -> Exponent:
    number = rational_value(parse_value(text))
    if number is None or number <= 0:
        raise Rejected(f"{text} is not a positive rational number")
    return exponent_of(number)


class Apply(Step, frozen=True):
    """Write the term as left - right, and apply exp, log or a positive power to both."""

    function: str
    left: str

    def premises(self, goal: Goal) -> list[Goal]:
        context = goal.context
        left = term_of(context, self.left)
        right = left - goal.fact.term
        if self.function == "exp":
            gap = exp(left) - exp(right)
        elif self.function == "log":
            gap = reading.log(context, left) - reading.log(context, right)
        else:
            exponent = _positive_number(self.function)
            for side in (left, right):
                reading.require(context, side, NONNEGATIVE)
            gap = reading.power(context, left, exponent) - reading.power(context, right, exponent)
        return [Goal(context, Fact(gap, goal.fact.signs))]


class Arithmetic(Step, frozen=True):
    """z3 finds that the facts named contradict the goal's negation. Constants have `bits` bits."""

    facts: tuple[str, ...]
    bits: int

    def premises(self, goal: Goal) -> list[Goal]:
        facts = [*map(goal.context.named, self.facts), goal.fact.negation()]
        if not contradictory(goal.context, facts, bits=max(2, self.bits)):
            raise Rejected(f"z3 does not confirm `{goal.fact}`")
        return []
