"""Exact probabilities, means and variances, as formulas in the parameters."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

from flint import fmpz

from theory._formula import (
    Node,
    at_values,
    domain_conditions,
    name,
    number,
    rational_value,
    substitute,
    unparse,
    variables,
    walk,
)
from theory._formula.tree import RELATIONS, with_arguments
from verify._algebra import Rejected, balls
from verify._kernel.lemmas import Lemmas
from verify._theories.probability.model import FALSE, OPERATORS, TRUE, Model
from verify._theories.quotients import Field, Quotient

MAX_CASES = 60_000
MAX_SUMMED = 3000  # a larger sample is treated like one of any size
_MAX_LITERAL = 12  # a count compared with a number up to this is split into its values

Pins = Mapping[str, int]  # counts whose value is fixed


class Calculation:
    """The claim with some parameters fixed and every P, Mean and Var replaced by a formula.

    An event that has no closed form gets a variable for its probability. `tails` has its name,
    under the event and the pins on which it is conditioned.
    """

    def __init__(
        self, model: Model, fixed: Mapping[str, Node], given: Sequence[Node], lemmas: Lemmas
    ) -> None:
        self.model, self.fixed, self.lemmas = model, fixed, lemmas
        self.given = [g for g in (substitute(g, fixed) for g in given) if g.free]
        self.field = Field()
        self.tails: dict[tuple[Node, tuple[tuple[str, int], ...]], str] = {}
        self._cases = 0
        chances = {key: self._at_fixed(node) for key, node in model.chances.items()}
        total = number(0)
        for outcome, chance in chances.items():
            problem = f"the probability of {outcome} may be negative or undefined"
            self.require(Node(">=", (chance, number(0))), problem)
            total = Node("+", (total, chance))
        problem = "the outcomes' probabilities are not shown to add up to 1"
        self.require(Node("==", (total, number(1))), problem)
        self.chances = {key: self.field.read(node) for key, node in chances.items()}
        self.sizes = {key: self.field.read(self._at_fixed(n)) for key, n in model.sizes.items()}
        self.claim = self._replaced(self._at_fixed(model.claim))

    def _at_fixed(self, node: Node) -> Node:
        """A size is a whole number by nature, as a count is, so it may raise a negative base."""
        of_sizes = variables(*self.model.sizes.values())
        sizes = {key: value for key, value in self.fixed.items() if key in of_sizes}
        return at_values(substitute(node, sizes), self.fixed)

    def require(self, claim: Node, problem: str = "") -> None:
        if not self.lemmas.holds(claim, self.given, self.model.integer):
            raise Rejected(
                problem or f"`{unparse(claim)}` is not shown to follow from the hypotheses"
            )

    def against_zero(self, value: Quotient, relation: str) -> Node:
        return Node(relation, (self.field.formula(value), number(0)))

    def require_sign(self, value: Quotient, relation: str, problem: str = "") -> None:
        self.require(self.against_zero(value, relation), problem)

    def _replaced(self, node: Node) -> Node:
        if node.op not in OPERATORS:
            return with_arguments(node, tuple(map(self._replaced, node.args)))
        self.lemmas.axioms.add("finite probability")
        for defined in domain_conditions(node):
            if defined.free.isdisjoint(self.model.counts):
                self.require(defined)
        first, condition = (*node.args, TRUE)[:2]
        weight = self.mass(number(1), condition, {})
        if self.field.variables(weight).intersection(self.tails.values()):
            raise Rejected(f"the condition `{unparse(condition)}` has no closed form")
        problem = f"the condition `{unparse(condition)}` may have probability 0"
        self.require_sign(weight, ">", problem)
        if node.op.startswith("P"):
            both = Node("and", (first, condition))
            return self.field.formula(self.mass(number(1), both, {}) / weight)
        mean = self.mass(first, condition, {}) / weight
        if node.op.startswith("Mean"):
            return self.field.formula(mean)
        mean_square = self.mass(Node("*", (first, first)), condition, {}) / weight
        return self.field.formula(mean_square - mean**2)

    def mass(self, value: Node, event: Node, pins: Pins) -> Quotient:
        """The expectation of the value, counted only where the event and the pins hold."""
        self._cases += 1
        if self._cases > MAX_CASES:
            raise Rejected(f"the exact sum has more than {MAX_CASES:,} terms")
        if (event := _settled(event)) == FALSE:
            return self.field.zero
        # Equations first: they settle most values of their count at once.
        equated = variables(*(part for part in walk(event) if part.op == "=="))
        counts = [v for v in (*equated, *variables(event, value)) if v in self.model.counts]

        def pinned(event: Node, count: str, k: int) -> Quotient:
            fixed = {count: number(k)}
            return self.mass(substitute(value, fixed), substitute(event, fixed), {**pins, count: k})

        for count in counts:
            if (left := _summed(self.draws_left(self.model.counts[count][0], pins))) is not None:
                return sum((pinned(event, count, k) for k in range(left + 1)), self.field.zero)
            beyond, largest = _beyond_literals(event, count)
            if beyond != event:
                small = range(largest + 1)
                corrections = (pinned(event, count, k) - pinned(beyond, count, k) for k in small)
                return sum(corrections, self.mass(value, beyond, pins))
        return self._mass_unsplit(value, event, pins) * self._chance_of(pins)

    def _mass_unsplit(self, value: Node, event: Node, pins: Pins) -> Quotient:
        """The same, given the pins, where no count is left that can be split into its values."""
        problem = "a formula may be undefined for some sample"
        for defined in (*domain_conditions(value), *domain_conditions(event)):
            if defined.free.intersection(self.model.counts):
                raise Rejected(problem)
            self.require(defined, problem)
        if event == TRUE:
            return self.moment(self.field.read(value, rational_in=self.model.counts), pins)
        if value != number(1):
            raise Rejected("a mean is conditioned on an event that has no closed form")
        # The other samples are independent of the event, and so are the pins on them.
        counts = self.model.counts
        samples = {counts[count][0] for count in event.free.intersection(counts)}
        relevant = tuple(sorted(pin for pin in pins.items() if counts[pin[0]][0] in samples))
        label = f"P({unparse(event)}) #{len(self.tails)}"
        return self.field.unknown(name(self.tails.setdefault((event, relevant), label)))

    def _pinned_in(self, sample: str, pins: Pins) -> dict[str, int]:
        """The pins on one sample, by outcome."""
        counts = self.model.counts
        return {counts[count][1]: k for count, k in pins.items() if counts[count][0] == sample}

    def draws_left(self, sample: str, pins: Pins) -> Quotient:
        return self.sizes[sample] - sum(self._pinned_in(sample, pins).values())

    def _chance_of(self, pins: Pins) -> Quotient:
        """The multinomial formula, with the outcomes that are not pinned taken together."""
        chance = self.field.one
        for sample, size in self.sizes.items():
            rest = self.field.one
            for outcome, k in self._pinned_in(sample, pins).items():
                self.lemmas.axioms.add("multinomial formula")
                chance *= self._choose(size, k) * self.chances[outcome] ** k
                size, rest = size - k, rest - self.chances[outcome]
            if (left := _summed(size)) is not None:
                chance *= rest**left
            elif rest != 1:
                power = Node("**", (self.field.formula(rest), self.field.formula(size)))
                either = (self.against_zero(rest, ">"), self.against_zero(size, ">="))
                self.require(Node("or", either), f"`{unparse(power)}` may be undefined")
                chance *= self.field.read(power)
        return chance

    def _choose(self, size: Quotient, k: int) -> Quotient:
        if size.rational is not None:
            return self.field.one * math.comb(int(size.rational), k)
        return self._falling(size, k) / math.factorial(k)

    def _falling(self, size: Quotient, k: int) -> Quotient:
        return math.prod((size - j for j in range(k)), start=self.field.one)

    def moment(self, polynomial: Quotient, pins: Pins) -> Quotient:
        """The mean, given the pins, of a polynomial in the other counts."""
        counts = sorted(self.field.variables(polynomial).intersection(self.model.counts))
        if not counts:
            return polynomial
        coefficients = self.field.coefficients(polynomial, counts)
        if coefficients is None:
            raise Rejected("for a sample of any size, Mean and Var take polynomials in the counts")
        mean = self.field.zero
        for powers, coefficient in coefficients.items():
            # A power is a sum of falling powers, whose weights are Stirling's numbers.
            for orders in product(*(range(k + 1) for k in powers)):
                weight = math.prod(map(int, map(fmpz.stirling_s2, powers, orders)))
                falling = dict(zip(counts, orders, strict=True))
                mean += coefficient * weight * self._factorial_moment(falling, pins)
        return mean

    def _factorial_moment(self, orders: Mapping[str, int], pins: Pins) -> Quotient:
        """The mean, given the pins, of the product of these falling powers of the counts."""
        self.lemmas.axioms.add("factorial moments")
        mean, taken = self.field.one, dict.fromkeys(self.sizes, 0)
        for count, k in orders.items():
            sample, outcome = self.model.counts[count]
            rest = self.field.one - sum(self.chances[z] for z in self._pinned_in(sample, pins))
            self.require_sign(rest, ">", "the outcomes that are fixed may have probability 1")
            mean *= self._falling(self.draws_left(sample, pins) - taken[sample], k)
            mean *= (self.chances[outcome] / rest) ** k
            taken[sample] += k
        return mean


def _summed(size: Quotient) -> int | None:
    """The size, if it is a number that is small enough to sum over."""
    value = size.rational
    return int(value) if value is not None and value <= MAX_SUMMED else None


def _settled(event: Node) -> Node:
    """The event with each comparison of plain numbers decided."""
    if event.op == "not":
        inner = _settled(event.args[0])
        return TRUE if inner == FALSE else Node("not", (inner,))
    if event.op in ("and", "chain", "or"):
        settling, neutral = (TRUE, FALSE) if event.op == "or" else (FALSE, TRUE)
        parts = [part for part in map(_settled, event.args) if part != neutral]
        if settling in parts:
            return settling
        if len(parts) < 2:
            return parts[0] if parts else neutral
        return Node("or" if event.op == "or" else "and", tuple(parts))
    if event.free:
        return event
    if (truth := balls.holds(event, {})) is None:
        raise Rejected(f"`{unparse(event)}` is undefined for some sample")
    return TRUE if truth else FALSE


def _beyond_literals(event: Node, count: str) -> tuple[Node, int]:
    """The event when the count exceeds each small number that it is compared with; the largest."""
    if event.op not in RELATIONS:
        parts = [_beyond_literals(part, count) for part in event.args]
        largest = max((bound for _, bound in parts), default=0)
        return with_arguments(event, tuple(part for part, _ in parts)), largest
    for side, other in (event.args, event.args[::-1]):
        bound = rational_value(other)
        if side == name(count) and bound is not None and bound <= _MAX_LITERAL:
            return substitute(event, {count: number(_MAX_LITERAL + 1)}), max(0, math.floor(bound))
    return event, 0
