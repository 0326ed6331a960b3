"""Claims about finite probability, for every sample size: exact sums, and concentration bounds.

Events with no closed form must all concern one linear statistic X. Their thresholds cut the line
into cells, and the claim must be affine in the cells' probabilities. It then holds if, after
adding multiples of (indicator of a tail - bound on that tail), it holds in each cell.
"""

from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import cmp_to_key
from typing import Any

import sympy

from theory._formula import (
    Node,
    domain_conditions,
    links,
    number,
    parse_tree,
    rational_value,
    substitute,
    symbol,
    unparse,
    variables,
    walk,
)
from verify._algebra import Rejected, balls
from verify._kernel.lemmas import Lemmas
from verify._kernel.theorem import Theorem, theorem
from verify._theories import Proof, Statement
from verify._theories.probability.model import Calculation, Model
from verify._theories.rational_functions import rational_function

BOUNDS = ("Chebyshev", "Markov", "Cantelli", "Hoeffding", "Chernoff")
MAX_SIZES = 1000


Certificate = Proof


def check(statement: Statement, proof: Proof, lemmas: Lemmas) -> Theorem:
    model, refutes = Model(statement), "witness" in proof
    # Every certificate has a point of the hypotheses, so none is accepted for lack of any.
    point = admitted(model, proof["witness" if refutes else "point"])
    if refutes:
        claim = Calculation(model, point, [], lemmas).claim
        is_defined = all(balls.holds(c, {}) for c in domain_conditions(claim))
        if not is_defined or balls.holds(claim, {}) is not False:
            raise Rejected("the claim is not shown to fail at the point")
    else:
        check_everywhere(model, proof, lemmas)
    return theorem(model.given, model.claim, model.integer, refutes=refutes, axioms=lemmas.axioms)


def admitted(model: Model, texts: Mapping[str, str]) -> dict[str, Node]:
    values = {key: Fraction(texts[key]) for key in model.parameters}
    if any(value.denominator != 1 for key, value in values.items() if key in model.integer):
        raise Rejected("an integer has a value that is not whole")
    if not all(balls.holds(hypothesis, values) for hypothesis in model.given):
        raise Rejected("the point breaks a hypothesis")
    return {key: number(value) for key, value in values.items()}


def check_everywhere(model: Model, proof: Proof, sides: Lemmas) -> None:
    """`first` = [n, least, after] has each n from least to before after summed exactly."""
    given = list(model.given)
    if proof["first"]:
        size, least, after = proof["first"]
        if size not in model.integer or not 0 <= int(after) - int(least) <= MAX_SIZES:
            raise Rejected("the first cases are not a short range of an integer")
        sides.require(f"{size} >= {int(least)}", given, model.integer)
        for value in range(least, after):
            fixed = {size: number(value)}
            if not any(_is_impossible(substitute(g, fixed), model.integer) for g in given):
                check_cells(Calculation(model, fixed, given, sides), None)
        if sides.holds(f"{size} < {after}", given, model.integer):
            return
        given.append(parse_tree(f"{size} >= {after}"))
    check_cells(Calculation(model, {}, given, sides), proof["bounds"])


def _is_impossible(hypothesis: Node, integer: Collection[str]) -> bool:
    """Whether it is false without variables, or makes an integer equal to a fraction."""
    if hypothesis.op == "==" and hypothesis.args[0].value in integer:
        return (rational_value(hypothesis.args[1]) or 0) % 1 != 0
    return not variables(hypothesis) and balls.holds(hypothesis, {}) is False


def check_cells(calculation: Calculation, bounds: list[Any] | None) -> None:
    """`bounds` lists, for each link of the claim, (name of a bound, threshold's rank, weight)."""
    parts = links(calculation.claim)
    cells = Cells(calculation) if calculation.tails else None
    for link, used in zip(parts, bounds or [[]] * len(parts), strict=True):
        if cells is None or not cells.occur_in(link):
            calculation.require(link)
        else:
            cells.check(link, used)


class Cells:
    """Cell 2*i + 1 is the i-th threshold; cell 2*i is the open interval before it."""

    def __init__(self, calculation: Calculation) -> None:
        self.calculation = calculation
        if len({pins for _, pins in calculation.tails}) > 1:
            raise Rejected("events without a closed form are conditioned in different ways")
        self.pins = dict(next(iter(calculation.tails))[1])
        if not all(
            calculation.compare(calculation.draws_left(s, self.pins), ">=")
            for s in calculation.sizes
        ):
            raise Rejected("a sample may be smaller than the counts that are fixed")
        self.events = {s.name: _without_abs(event) for (event, _), s in calculation.tails.items()}
        atoms = [n for e in self.events.values() for n in walk(e) if n.args and n.is_condition]
        atoms = [atom for atom in atoms if not atom.args[0].is_condition]
        self.counts = [c for c in calculation.model.counts if c in variables(*atoms)]
        if not self.counts:
            raise Rejected("an event depends on the parameters alone")
        self.statistic: Any = sympy.S.Zero
        self.atoms = {atom: self._threshold(atom) for atom in atoms}
        distinct = dict.fromkeys(threshold for _, threshold in self.atoms.values())
        self.thresholds: list[Any] = sorted(distinct, key=cmp_to_key(self._order))
        self.mean = calculation.moment(self.statistic, self.pins)
        self.variance = calculation.moment(self.statistic**2, self.pins) - self.mean**2

    def _order(self, left: Any, right: Any = 0) -> int:
        for sign, relation in ((1, ">"), (-1, "<")):
            if self.calculation.compare(left, relation, right):
                return sign
        raise Rejected(f"`{sympy.factor(left - right)}` is not shown to have one sign")

    def _threshold(self, atom: Node) -> tuple[int, Any]:
        """(s, b) such that left - right has the sign of s*(X - b)."""
        gap = rational_function(Node("-", atom.args), only_rational_in=self.counts)
        counts = [*map(symbol, self.counts)]
        if not gap.is_polynomial(*counts):
            raise Rejected(f"`{unparse(atom)}` is not linear in the counts")
        offset = gap.xreplace(dict.fromkeys(counts, sympy.S.Zero))
        if self.statistic == 0:
            lead = next((x for count in counts if (x := gap.diff(count)) != 0), sympy.S.One)
            slopes = [sympy.cancel(gap.diff(count) / lead) for count in counts]
            if not any(slopes) or not all(slope.is_Rational for slope in slopes):
                raise Rejected(f"`{unparse(atom)}` is not linear in the counts, with fixed ratios")
            self.statistic = sympy.Add(
                *(x * count for x, count in zip(slopes, counts, strict=True))
            )
        slope = sympy.cancel((gap - offset) / self.statistic)
        if slope.has(*counts):
            raise Rejected("events without a closed form must concern one linear statistic")
        return self._order(slope), sympy.cancel(-offset / slope)

    def _happens(self, event: Node, cell: int) -> bool:
        if event in self.atoms:
            sign, threshold = self.atoms[event]
            gap = sign * (cell - 2 * self.thresholds.index(threshold) - 1)
            return bool(balls.holds(Node(event.op, (number(gap), number(0))), {}))
        parts = [self._happens(part, cell) for part in event.args]
        return not parts[0] if event.op == "not" else any(parts) if event.op == "or" else all(parts)

    def occur_in(self, node: Node) -> bool:
        return bool(set(variables(node)) & set(self.events))

    def slacks(self, link: Node) -> list[Node]:
        """The larger side minus the smaller, if X were sure to fall in each cell in turn."""
        if link.op not in ("<", "<=", ">", ">=", "=="):
            raise Rejected(
                "a probability without a closed form must be compared by <, <=, >, >= or =="
            )
        slack = Node("-", link.args[:: -1 if "<" in link.op else 1])
        in_events = rational_function(slack, only_rational_in=self.events)
        unknowns = in_events.as_poly(*map(symbol, self.events))
        undefined = any(map(self.occur_in, domain_conditions(link)))
        if undefined or unknowns is None or unknowns.total_degree() > 1:
            raise Rejected("the claim is not affine in the probabilities that have no closed form")
        return [
            substitute(
                slack, {key: number(self._happens(e, cell)) for key, e in self.events.items()}
            )
            for cell in range(2 * len(self.thresholds) + 1)
        ]

    def check(self, link: Node, used: list[Any]) -> None:
        slacks = self.slacks(link)
        for rule, rank, text in used if link.op != "==" else ():
            weight, (cells, bound) = parse_tree(text), self.bound(rule, int(rank))
            self.calculation.require(Node(">=", (weight, number(0))))
            excess = [Node("-", (number(cell in cells), bound)) for cell in range(len(slacks))]
            slacks = [
                Node("+", (s, Node("*", (weight, x)))) for s, x in zip(slacks, excess, strict=True)
            ]
        for slack in dict.fromkeys(slacks):
            self.calculation.require(Node(link.op.replace("<", ">"), (slack, number(0))))

    def bound(self, rule: str, rank: int) -> tuple[set[int], Node]:
        """The cells of a tail that begins at a threshold, and a bound on its probability."""
        calculation, mean, variance = self.calculation, self.mean, self.variance
        threshold = dict(enumerate(self.thresholds))[rank]
        side = 1 if rule == "Markov" else self._order(threshold, mean)
        everything = range(2 * len(self.thresholds) + 1)
        cells = {cell for cell in everything if side * (cell - 2 * rank - 1) >= 0}
        slopes = {count: self.statistic.diff(symbol(count)) for count in self.counts}
        gap = (threshold - mean) ** 2
        if rule == "Chebyshev":
            for i, other in enumerate(self.thresholds):
                if side * (rank - i) > 0 and calculation.compare(
                    side * (2 * mean - threshold - other), ">="
                ):
                    cells |= {cell for cell in everything if side * (cell - 2 * i - 1) <= 0}
            return cells, calculation.formula(variance / gap)
        if rule == "Cantelli" and calculation.compare(variance, ">="):
            return cells, calculation.formula(variance / (variance + gap))
        if rule == "Hoeffding":
            spread = 0
            for sample in calculation.sizes:
                steps = [
                    0,
                    *(x for c, x in slopes.items() if calculation.model.counts[c][0] == sample),
                ]
                spread += calculation.draws_left(sample, self.pins) * (max(steps) - min(steps)) ** 2
            if calculation.compare(spread, ">"):
                return cells, Node("exp", (calculation.formula(-2 * gap / spread),))
        if (
            rule in ("Markov", "Chernoff")
            and min(slopes.values()) >= 0
            and calculation.compare(threshold, ">")
        ):
            if rule == "Markov":
                return cells, calculation.formula(mean / threshold)
            if max(slopes.values()) <= 1 and calculation.compare(mean, ">"):
                parts = {"b": threshold, "d": threshold - mean, "r": threshold / mean}
                values = {key: calculation.formula(part) for key, part in parts.items()}
                return cells, substitute(parse_tree("exp(d - b*log(r))"), values)
        raise Rejected(f"the conditions of {rule}'s inequality are not shown to hold")


def _without_abs(event: Node) -> Node:
    if not event.args or event.args[0].is_condition:
        return Node(event.op, tuple(map(_without_abs, event.args)))
    for position, side in enumerate(event.args):
        if side.op == "Abs" and event.op not in ("==", "!="):
            # Abs(a) is Max(a, -a).
            both = [
                [*event.args[:position], x, *event.args[position + 1 :]]
                for x in (side.args[0], Node("neg", side.args))
            ]
            joined = "and" if ("<" in event.op) == (position == 0) else "or"
            return Node(joined, tuple(Node(event.op, tuple(sides)) for sides in both))
    return event
