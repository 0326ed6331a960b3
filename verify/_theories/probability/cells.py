"""Claims about events that have no closed form, which must all concern one linear statistic X.

Their thresholds cut the line into cells, and the claim must be affine in the cells' probabilities.
It then holds if, after adding multiples of (indicator of a tail - bound on that tail), it holds
whichever cell X is sure to fall in.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from theory._formula import (
    Node,
    domain_conditions,
    fold,
    name,
    number,
    parse_value,
    substitute,
    unparse,
)
from theory._formula.tree import RELATIONS, with_arguments
from verify._algebra import Rejected, balls
from verify._theories.probability.calculation import Calculation
from verify._theories.probability.records import Partition, TailBound
from verify._theories.quotients import Quotient


def open_events(calculation: Calculation) -> dict[str, Node]:
    """The events without a closed form, by the variables for their probabilities."""
    return {label: fold(event, _without_abs) for (event, _), label in calculation.tails.items()}


def comparisons_in(event: Node) -> list[Node]:
    if event.op in RELATIONS:
        return [event]
    return [comparison for part in event.args for comparison in comparisons_in(part)]


def _without_abs(node: Node, args: tuple[Node, ...]) -> Node:
    """Abs(a) is the larger of a and -a, so comparing it is comparing both."""
    if node.op in (">", ">="):
        if any(side.op == "Abs" for side in args):
            return _without_abs(Node(node.op.replace(">", "<")), args[::-1])
    elif node.op in ("<", "<="):
        low, high = args
        if low.op == "Abs":
            return Node("and", tuple(Node(node.op, (a, high)) for a in _both_signs(low)))
        if high.op == "Abs":
            return Node("or", tuple(Node(node.op, (low, a)) for a in _both_signs(high)))
    return with_arguments(node, args)


def _both_signs(absolute: Node) -> list[Node]:
    return [absolute.args[0], Node("neg", absolute.args)]


class Cells:
    """Cell 2*i + 1 is the i-th threshold; cell 2*i is the open interval before it."""

    def __init__(self, calculation: Calculation, partition: Partition) -> None:
        self.calculation, self.field = calculation, calculation.field
        conditions = {pins for _, pins in calculation.tails}
        if len(conditions) != 1:
            raise Rejected("events without a closed form are conditioned in different ways")
        self.pins = dict(conditions.pop())
        for sample in calculation.sizes:
            problem = "a sample may be smaller than the counts that are fixed"
            calculation.require_sign(calculation.draws_left(sample, self.pins), ">=", problem)

        self.slopes = {count: Fraction(text) for count, text in partition.statistic.items()}
        if not self.slopes or not set(self.slopes) <= set(calculation.model.counts) - {*self.pins}:
            raise Rejected("the statistic must combine counts that are not fixed")
        terms = (self.field.unknown(name(count)) * slope for count, slope in self.slopes.items())
        self.statistic = sum(terms, self.field.zero)
        self.thresholds = {
            text: self.field.read(parse_value(text)) for text in partition.thresholds
        }
        for low, high in pairwise(self.thresholds.values()):
            calculation.require_sign(high - low, ">")
        self.cells = range(2 * len(self.thresholds) + 1)

        self.events = open_events(calculation)
        self._comparisons = partition.comparisons
        for event in self.events.values():
            for comparison in comparisons_in(event):
                self._check_comparison(comparison)
        self.mean = calculation.moment(self.statistic, self.pins)
        self.variance = calculation.moment(self.statistic**2, self.pins) - self.mean**2

    def _check_comparison(self, comparison: Node) -> None:
        counts, said = self.calculation.model.counts, self._comparisons[unparse(comparison)]
        gap = self.field.read(Node("-", comparison.args), rational_in=counts)
        factor = gap / (self.statistic - self.thresholds[said.threshold])
        if self.field.variables(factor).intersection(counts):
            raise Rejected("events without a closed form must concern one linear statistic")
        self.calculation.require_sign(factor, ">" if said.factor == "positive" else "<")

    def _cell_of(self, threshold: str) -> int:
        return 2 * list(self.thresholds).index(threshold) + 1

    def _happens(self, event: Node, cell: int) -> bool:
        """Whether the event happens when X is in the cell."""
        parts = (self._happens(part, cell) for part in event.args)
        match event.op:
            case "not":
                return not next(parts)
            case "or":
                return any(parts)
            case "and":
                return all(parts)
        said = self._comparisons[unparse(event)]
        gap = (cell - self._cell_of(said.threshold)) * (1 if said.factor == "positive" else -1)
        return bool(balls.holds(Node(event.op, (number(gap), number(0))), {}))

    def slacks(self, link: Node) -> list[Node]:
        """The larger side minus the smaller, if X were sure to fall in each cell in turn."""
        if link.op not in ("<", "<=", ">", ">=", "=="):
            raise Rejected(
                "a probability without a closed form must be compared by <, <=, >, >= or =="
            )
        slack = Node("-", link.args[::-1] if link.op in ("<", "<=") else link.args)
        labels = list(self.events)
        by_powers = self.field.coefficients(self.field.read(slack, rational_in=labels), labels)
        is_partial = any(c.free.intersection(labels) for c in domain_conditions(link))
        if is_partial or by_powers is None or any(sum(powers) > 1 for powers in by_powers):
            raise Rejected("the claim is not affine in the probabilities that have no closed form")
        slacks = []
        for cell in self.cells:
            sure = {key: number(self._happens(event, cell)) for key, event in self.events.items()}
            slacks.append(substitute(slack, sure))
        return slacks

    def check(self, link: Node, bounds: Sequence[TailBound]) -> None:
        self.calculation.lemmas.axioms.add("cells of a statistic")
        slacks = self.slacks(link)
        if bounds and link.op == "==":
            raise Rejected("a bound on a tail cannot show an equation")
        for bound in bounds:
            weight, (tail, most) = parse_value(bound.weight), self.bounded(bound)
            self.calculation.require(Node(">=", (weight, number(0))))
            for cell in self.cells:
                excess = Node("-", (number(cell in tail), most))
                slacks[cell] = Node("+", (slacks[cell], Node("*", (weight, excess))))
        for slack in dict.fromkeys(slacks):
            self.calculation.require(Node(link.op.replace("<", ">"), (slack, number(0))))

    def bounded(self, bound: TailBound) -> tuple[set[int], Node]:
        """The cells of the tail, and a formula that their probability does not exceed."""
        self.calculation.lemmas.axioms.add(f"{bound.inequality}'s inequality")
        side = 1 if bound.side == "upper" else -1
        threshold, tail = self.thresholds[bound.threshold], self._tail(bound.threshold, side)
        if bound.opposite is not None:
            if bound.inequality != "Chebyshev":
                raise Rejected("only Chebyshev's inequality bounds both tails at once")
            mirrored = self.mean * 2 - threshold
            self.calculation.require_sign((mirrored - self.thresholds[bound.opposite]) * side, ">=")
            tail |= self._tail(bound.opposite, -side)
        return tail, self._most(bound.inequality, threshold, side)

    def _tail(self, threshold: str, side: int) -> set[int]:
        return {cell for cell in self.cells if side * (cell - self._cell_of(threshold)) >= 0}

    def _most(self, inequality: str, threshold: Quotient, side: int) -> Node:
        problem = f"the conditions of {inequality}'s inequality are not shown to hold"
        formula, mean, variance = self.field.formula, self.mean, self.variance
        distance = (threshold - mean) * side

        def positive(*values: Quotient) -> None:
            for value in values:
                self.calculation.require_sign(value, ">", problem)

        least, greatest = min(self.slopes.values()), max(self.slopes.values())
        match inequality:
            case "Markov" if side == 1 and least >= 0:
                positive(threshold)
                return formula(mean / threshold)
            case "Chebyshev":
                positive(distance)
                return formula(variance / distance**2)
            case "Cantelli":
                positive(distance)
                return formula(variance / (variance + distance**2))
            case "Hoeffding":
                positive(distance, self._squared_ranges())
                return Node("exp", (formula(distance**2 * -2 / self._squared_ranges()),))
            case "Chernoff" if least >= 0 and greatest <= 1:
                positive(distance, threshold, mean)
                parts = {"b": threshold, "d": threshold - mean, "r": threshold / mean}
                values = {key: formula(part) for key, part in parts.items()}
                return substitute(parse_value("exp(d - b*log(r))"), values)
        raise Rejected(problem)

    def _squared_ranges(self) -> Quotient:
        """The sum over all draws of the square of the range of what one draw adds to X."""
        total, counts = self.field.zero, self.calculation.model.counts
        for sample in self.calculation.sizes:
            slopes = [slope for count, slope in self.slopes.items() if counts[count][0] == sample]
            width = max([Fraction(0), *slopes]) - min([Fraction(0), *slopes])
            total += self.calculation.draws_left(sample, self.pins) * width**2
        return total
