"""Independent samples from one finite distribution, and exact probabilities of events on counts."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy

from theory._errors import InputError
from theory._formula import (
    Node,
    domain_conditions,
    links,
    name,
    number,
    parse_tree,
    rational_value,
    substitute,
    symbol,
    unparse,
    variables,
    walk,
)
from theory._formula.domain import at_values
from theory._formula.tree import is_whole
from verify._algebra import Rejected, balls
from verify._kernel.lemmas import Lemmas
from verify._theories import Statement
from verify._theories.rational_functions import as_formula, rational_function

OPERATORS = {"P": 1, "Mean": 1, "Var": 1, "P_given": 2, "Mean_given": 2, "Var_given": 2}
VOCABULARY = {**OPERATORS, "count": 2}
MAX_CASES = 60_000
MAX_SUMMED = 3000  # a larger sample is treated like one of any size
_MAX_LITERAL = 12  # a count compared with a number up to this is split into its values
_MAX_FACTORED = 4  # with more irrational parts than this, factoring is too slow to pay

TRUE, FALSE = Node("true"), Node("not", (Node("true"),))
Pins = Mapping[str, int]  # counts whose value is fixed


class Model:
    """A statement, parsed and checked for sense. Raises `InputError` if it has none.

    Each count(S, z) becomes a variable whose name no formula can contain.
    """

    def __init__(self, statement: Statement) -> None:
        self.chances = {key: parse_tree(text) for key, text in statement["outcomes"].items()}
        self.sizes = {key: parse_tree(text) for key, text in statement["samples"].items()}
        self.counts: dict[str, tuple[str, str]] = {}
        self.claim = self._read(parse_tree(statement["claim"], functions=VOCABULARY), inside=False)
        self.integer = sorted({*statement["integer"], *variables(*self.sizes.values())})
        self.given = [link for text in statement["given"] for link in links(parse_tree(text))]
        self.given += [Node(">=", (n, number(0))) for n in self.sizes.values() if variables(n)]
        formulas = (self.claim, *self.given, *self.chances.values())
        self.parameters = [v for v in variables(*formulas) if v not in self.counts]
        if clash := {*self.chances, *self.sizes}.intersection(self.parameters):
            raise InputError(f"{min(clash)} names an outcome or a sample; use it in count(S, z)")
        for sample, size in self.sizes.items():
            if not is_whole(size, self.integer) or (rational_value(size) or 0) < 0:
                raise InputError(
                    f"the size of {sample} must be a whole number, such as n or 2*n - 1"
                )

    def _read(self, node: Node, *, inside: bool) -> Node:
        if node.op == "count":
            sample, outcome = map(unparse, node.args)
            if sample not in self.sizes or outcome not in self.chances:
                raise InputError(f"{unparse(node)} must name a sample and then an outcome")
            if not inside:
                raise InputError(f"{unparse(node)} is random; put it inside P, Mean or Var")
            self.counts[unparse(node)] = sample, outcome
            return name(unparse(node))
        if node.op in OPERATORS:
            if inside:
                raise InputError("P, Mean and Var do not nest")
            first, *conditions = node.args
            if first.is_condition != node.op.startswith("P") or not all(
                c.is_condition for c in conditions
            ):
                raise InputError(
                    f"in {unparse(node)}: P takes an event, Mean and Var take a formula, "
                    "and a condition is an event"
                )
        if node.op == "==" and node.args[0].op == "count":
            sample, outcome = self.counts[str(self._read(node.args[0], inside=inside).value)]
            if node.args[1] == self.sizes[sample] and variables(node.args[1]):
                # An outcome fills the sample when no other occurs, which has a closed form.
                others = [f"count({sample}, {z}) == 0" for z in self.chances if z != outcome]
                events = [parse_tree(text, functions=VOCABULARY) for text in others] or [TRUE]
                node = Node("and", tuple(events))
        inside = inside or node.op in OPERATORS
        args = tuple(self._read(arg, inside=inside) for arg in node.args)
        is_broken_chain = node.op == "chain" and any(link.op == "and" for link in args)
        return Node("and" if is_broken_chain else node.op, args, node.value)


class Calculation:
    """The claim with some parameters fixed and every P, Mean and Var replaced by a formula.

    An event that has no closed form gets an unknown probability, recorded in `tails`.
    """

    def __init__(
        self, model: Model, fixed: Mapping[str, Node], given: list[Node], sides: Lemmas
    ) -> None:
        self.model, self.sides = model, sides
        self.fixed = fixed
        self.given = [g for g in (substitute(g, fixed) for g in given) if variables(g)]
        self.tails: dict[tuple[Node, tuple[tuple[str, int], ...]], sympy.Symbol] = {}
        self._powers: dict[Node, sympy.Symbol] = {}
        self._cases = 0
        chances = {key: self._at_fixed(node) for key, node in model.chances.items()}
        total = number(0)
        for outcome, chance in chances.items():
            if not self.holds(Node(">=", (chance, number(0)))):
                raise Rejected(f"the probability of {outcome} may be negative or undefined")
            total = Node("+", (total, chance))
        if not self.holds(Node("==", (total, number(1)))):
            raise Rejected("the outcomes' probabilities are not shown to add up to 1")
        self.chances = {key: rational_function(node) for key, node in chances.items()}
        self.sizes = {key: rational_function(self._at_fixed(n)) for key, n in model.sizes.items()}
        self.claim = self._replaced(self._at_fixed(model.claim))

    def _at_fixed(self, node: Node) -> Node:
        """A size is a whole number by nature, as a count is, so it may raise a negative base."""
        of_sizes = variables(*self.model.sizes.values())
        sizes = {key: value for key, value in self.fixed.items() if key in of_sizes}
        return at_values(substitute(node, sizes), self.fixed)

    def holds(self, claim: Node) -> bool:
        return self.sides.holds(claim, self.given, self.model.integer)

    def require(self, claim: Node) -> None:
        self.sides.require(claim, self.given, self.model.integer)

    def compare(self, left: Any, relation: str, right: Any = 0) -> bool:
        return self.holds(Node(relation, (self.formula(left - right), number(0))))

    def formula(self, value: Any) -> Node:
        value = sympy.S.One * value
        if value.is_Rational:
            return number(Fraction(value.p, value.q))
        stand_ins = [*self._powers.values(), *self.tails.values()]
        # Print the stand-ins under names that parse and that no parameter has.
        prefix = "_" * (1 + max(map(len, self.model.parameters), default=0))
        printable = {s: symbol(f"{prefix}{i}") for i, s in enumerate(stand_ins)}
        meanings = [*self._powers, *(name(s.name) for s in self.tails.values())]
        if sum("(" in s.name for s in value.free_symbols - set(stand_ins)) <= _MAX_FACTORED:
            value = sympy.factor(value)
        return substitute(
            as_formula(value.xreplace(printable)),
            dict(zip(map(str, printable.values()), meanings, strict=True)),
        )

    def _replaced(self, node: Node) -> Node:
        if node.op not in OPERATORS:
            return Node(node.op, tuple(map(self._replaced, node.args)), node.value)
        first, condition = (*node.args, TRUE)[:2]
        for defined in domain_conditions(node):
            if not set(variables(defined)) & set(self.model.counts):
                self.require(defined)
        weight = self.mass(number(1), condition, {})
        if weight.has(*self.tails.values()):
            raise Rejected(f"the condition `{unparse(condition)}` has no closed form")
        if not self.compare(weight, ">"):
            raise Rejected(f"the condition `{unparse(condition)}` may have probability 0")
        if node.op.startswith("P"):
            return self.formula(self.mass(number(1), Node("and", (first, condition)), {}) / weight)
        mean = self.mass(first, condition, {}) / weight
        if node.op.startswith("Mean"):
            return self.formula(mean)
        return self.formula(self.mass(Node("*", (first, first)), condition, {}) / weight - mean**2)

    def mass(self, value: Node, event: Node, pins: Pins) -> Any:
        """The expectation of the value, counted only where the event and the pins hold."""
        self._cases += 1
        if self._cases > MAX_CASES:
            raise Rejected(f"the exact sum has more than {MAX_CASES:,} terms")
        if (event := _settled(event)) == FALSE:
            return sympy.S.Zero
        # Equations first: they settle most values of their count at once.
        order = [v for n in walk(event) if n.op == "==" for v in variables(n)] + [
            *variables(event, value)
        ]
        counts = [v for v in order if v in self.model.counts]

        def pinned(event: Node, count: str, k: int) -> Any:
            fixed = {count: number(k)}
            return self.mass(substitute(value, fixed), substitute(event, fixed), {**pins, count: k})

        for count in counts:
            if _is_summed(left := self.draws_left(self.model.counts[count][0], pins)):
                return sympy.Add(*(pinned(event, count, k) for k in range(left + 1)))
            beyond, largest = _beyond_literals(event, count)
            if beyond != event:
                corrections = (
                    pinned(event, count, k) - pinned(beyond, count, k) for k in range(largest + 1)
                )
                return self.mass(value, beyond, pins) + sympy.Add(*corrections)
        if any(
            set(variables(d)) & set(counts) or not self.holds(d)
            for n in (value, event)
            for d in domain_conditions(n)
        ):
            raise Rejected("a formula may be undefined for some sample")
        if event == TRUE:
            polynomial = rational_function(value, only_rational_in=self.model.counts)
            return self._chance_of(pins) * self.moment(polynomial, pins)
        if value != number(1):
            raise Rejected("a mean is conditioned on an event that has no closed form")
        samples = {self.model.counts[count][0] for count in counts}
        relevant = tuple(sorted(p for p in pins.items() if self.model.counts[p[0]][0] in samples))
        unknown = self.tails.setdefault(
            (event, relevant), symbol(f"P({unparse(event)}) #{len(self.tails)}")
        )
        return self._chance_of(pins) * unknown

    def _pinned_in(self, sample: str, pins: Pins) -> dict[str, int]:
        return {
            self.model.counts[c][1]: k for c, k in pins.items() if self.model.counts[c][0] == sample
        }

    def draws_left(self, sample: str, pins: Pins) -> Any:
        return self.sizes[sample] - sum(self._pinned_in(sample, pins).values())

    def _chance_of(self, pins: Pins) -> Any:
        """The multinomial formula, with the outcomes that are not pinned taken together."""
        chance = sympy.S.One
        for sample, size in self.sizes.items():
            rest = sympy.S.One
            for outcome, k in self._pinned_in(sample, pins).items():
                ways = (
                    math.comb(size, k) if size.is_Integer else sympy.ff(size, k) / math.factorial(k)
                )
                chance *= ways * self.chances[outcome] ** k
                size, rest = size - k, rest - self.chances[outcome]
            if _is_summed(size) or rest == 1:
                chance *= rest**size
                continue
            power = Node("**", (self.formula(rest), self.formula(size)))
            if not (self.compare(rest, ">") or self.compare(size, ">=")):
                raise Rejected(f"`{unparse(power)}` may be undefined")
            chance *= self._powers.setdefault(power, symbol(f"power #{len(self._powers)}"))
        return chance

    def moment(self, polynomial: Any, pins: Pins) -> Any:
        """The mean, given the pins, of a polynomial in the other counts: by factorial moments."""
        counts = [count for count in self.model.counts if symbol(count) in polynomial.free_symbols]
        if not counts:
            return polynomial
        if not polynomial.is_polynomial(*map(symbol, counts)):
            raise Rejected("for a sample of any size, Mean and Var take polynomials in the counts")
        (powers, coefficient), *_ = sympy.Poly(polynomial, *map(symbol, counts)).terms()
        falling, mean, taken = coefficient, coefficient, dict.fromkeys(self.sizes, 0)
        for count, k in zip(counts, powers, strict=True):
            sample, outcome = self.model.counts[count]
            rest = 1 - sum(self.chances[z] for z in self._pinned_in(sample, pins))
            if not self.compare(rest, ">"):
                raise Rejected("the outcomes that are fixed may have probability 1")
            falling *= sympy.ff(symbol(count), k)
            mean *= (
                sympy.ff(self.draws_left(sample, pins) - taken[sample], k)
                * (self.chances[outcome] / rest) ** k
            )
            taken[sample] += k
        return mean + self.moment(sympy.cancel(polynomial - falling), pins)


def _is_summed(size: Any) -> bool:
    return bool(size.is_Integer and size <= MAX_SUMMED)


def _settled(event: Node) -> Node:
    """The event with each comparison of plain numbers decided."""
    if event.op == "not":
        inner = _settled(event.args[0])
        return TRUE if inner == FALSE else Node("not", (inner,))
    if event.op in ("and", "chain", "or"):
        settling, neutral = (TRUE, FALSE) if event.op == "or" else (FALSE, TRUE)
        parts = [part for part in map(_settled, event.args) if part != neutral]
        if settling in parts or len(parts) < 2:
            return settling if settling in parts else parts[0] if parts else neutral
        return Node("or" if event.op == "or" else "and", tuple(parts))
    if variables(event):
        return event
    if (truth := balls.holds(event, {})) is None:
        raise Rejected(f"`{unparse(event)}` is undefined for some sample")
    return TRUE if truth else FALSE


def _beyond_literals(event: Node, count: str) -> tuple[Node, int]:
    """The event as it reads when the count exceeds each small number that it is compared with."""
    if not event.args:
        return event, 0
    if event.args[0].is_condition:
        parts, bounds = zip(*(_beyond_literals(part, count) for part in event.args), strict=True)
        return Node(event.op, parts), max(bounds)
    for side, other in (event.args, event.args[::-1]):
        bound = rational_value(other)
        if side == name(count) and bound is not None and bound <= _MAX_LITERAL:
            return substitute(event, {count: number(_MAX_LITERAL + 1)}), max(0, math.floor(bound))
    return event, 0
