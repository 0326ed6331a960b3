"""The rules of whole proofs. Each gives sequents that together imply the one that it is used on."""

from collections.abc import Mapping
from functools import reduce
from typing import Literal

from theory._formula import Node, links, name, number
from theory._formula.sorts import is_vector
from theory._formula.tree import INTEGER, binding, fresh_name, implication, with_arguments
from verify._algebra import Rejected
from verify._kernel import proofs
from verify._kernel.step import Record
from verify._logic.normal import (
    FALSE,
    TRUE,
    as_implication,
    compared,
    indicator,
    negation,
    normal,
    polynomial,
    square,
    times,
)
from verify._logic.polynomials import of_atom, total
from verify._logic.reals import real_goal
from verify._logic.sequents import Sequent, instantiated, opened
from verify._logic.statements import Meaning

MAX_UNROLLED = 1000
CONTRARY = "contrary"


class Step(Record, frozen=True, tag_field="rule", tag=str.lower):
    """A step that adds a fact gives it the name in `name`."""

    def premises(self, sequent: Sequent) -> list[Sequent]:
        raise NotImplementedError


def _expect(node: Node, op: str) -> Node:
    if node.op != op:
        raise Rejected(f"`{node.text}` is not an `{op}`")
    return node


def _sides(node: Node) -> tuple[Node, Node]:
    if (sides := as_implication(node)) is None:
        raise Rejected(f"`{node.text}` is not an implication")
    return sides


class Known(Step, frozen=True):
    """Each part of the goal is a fact; or a fact is false as it stands."""

    def premises(self, sequent: Sequent) -> list[Sequent]:
        facts = set(sequent.facts.values())
        if FALSE not in facts and not facts.issuperset(links(sequent.goal)):
            raise Rejected(f"`{sequent.goal.text}` is not among the facts")
        return []


class Have(Step, frozen=True):
    """Prove a formula, then use it."""

    name: str
    claim: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        claim = sequent.condition(self.claim)
        return [sequent.showing(claim), sequent.knowing(self.name, claim)]


class Cases(Step, frozen=True):
    """A formula holds, or it does not."""

    name: str
    on: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        case = sequent.condition(self.on)
        return [sequent.knowing(self.name, case), sequent.knowing(self.name, negation(case))]


class Deny(Step, frozen=True):
    """Prove the negation of a fact. Then anything follows."""

    fact: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        return [sequent.showing(negation(sequent.fact(self.fact)))]


class Suppose(Step, frozen=True):
    """Prove the conclusion of an implication from its premise."""

    name: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        premise, conclusion = _sides(sequent.goal)
        return [sequent.knowing(self.name, premise).showing(conclusion)]


class Detach(Step, frozen=True):
    """Prove the premise of a fact that is an implication, then use its conclusion."""

    name: str
    fact: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        premise, conclusion = _sides(sequent.fact(self.fact))
        return [sequent.showing(premise), sequent.knowing(self.name, conclusion)]


class Either(Step, frozen=True):
    """Take each alternative of a fact that is an `or`."""

    name: str
    fact: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        parts = _expect(sequent.fact(self.fact), "or").args
        return [sequent.knowing(self.name, part) for part in parts]


class Fix(Step, frozen=True):
    """Prove an `all` for a new variable."""

    variable: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        goal = _expect(sequent.goal, "all")
        sequent, variable = sequent.with_new(self.variable, goal.args[0].sort)
        return [sequent.showing(opened(goal, variable))]


class Instance(Step, frozen=True):
    """Use a fact that is an `all` at one value."""

    name: str
    fact: str
    at: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        fact = _expect(sequent.fact(self.fact), "all")
        return [sequent.knowing(self.name, opened(fact, sequent.term(self.at, fact.args[0].sort)))]


class Obtain(Step, frozen=True):
    """Give a new name to a value that a fact says there is."""

    name: str
    fact: str
    variable: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        fact = _expect(sequent.fact(self.fact), "any")
        sequent, variable = sequent.with_new(self.variable, fact.args[0].sort)
        return [sequent.knowing(self.name, opened(fact, variable))]


class Induct(Step, frozen=True):
    """Prove an `all` over the integers at one value, given it from `start` up to the one before.

    Below `start` that gives nothing. The variable is new, so no other fact speaks of it.
    """

    name: str
    variable: str
    start: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        goal, start = _expect(sequent.goal, "all"), sequent.term(self.start, INTEGER)
        if goal.args[0].sort != INTEGER:
            raise Rejected("induction is over integers")
        sequent, now = sequent.with_new(self.variable, INTEGER)
        return [sequent.knowing(self.name, so_far(goal, start, now)).showing(opened(goal, now))]


def so_far(goal: Node, start: Node, now: Node) -> Node:
    earlier = name(fresh_name("i", goal.free | start.free | now.free), INTEGER)
    return binding("all", earlier, start, Node("-", (now, number(1))), opened(goal, earlier))


class Rewrite(Step, frozen=True):
    """Solve an equation for a term, and put the solution in its place in a fact, or in the goal."""

    equation: str
    term: str
    name: str = ""
    fact: str = ""

    def premises(self, sequent: Sequent) -> list[Sequent]:
        term = normal(sequent.term(self.term))
        value = solved(sequent.fact(self.equation), term)
        if not self.fact:
            return [sequent.showing(replaced(sequent.goal, term, value))]
        return [sequent.knowing(self.name, replaced(sequent.fact(self.fact), term, value))]


def solved(equation: Node, atom: Node) -> Node:
    gap = polynomial(_expect(equation, "==").args[0])
    if not (coefficient := gap.parts.get(((atom, 1),))):
        raise Rejected(f"the equation is not solved for `{atom.text}`")
    return (of_atom(atom) - gap * (1 / coefficient)).tree


def replaced(node: Node, old: Node, new: Node) -> Node:
    """Where an index hides a name in `old`, the same text is another term, and stays."""
    if node == old:
        return new
    if not old.free <= node.free or not node.args:
        return node
    if not node.index:
        return with_arguments(node, tuple(replaced(arg, old, new) for arg in node.args))
    index = name(fresh_name(node.index, node.free | old.free | new.free), node.args[0].sort)
    parts = (replaced(part, old, new) for part in (*node.args[1:-1], opened(node, index)))
    return binding(node.op, index, *parts)


class Unroll(Step, frozen=True):
    """Write out a sum, product, maximum or minimum that has a known number of terms."""

    name: str
    term: str

    def premises(self, sequent: Sequent) -> list[Sequent]:
        term = sequent.term(self.term)
        return [sequent.knowing(self.name, Node("==", (term, unrolled(term))))]


def unrolled(term: Node) -> Node:
    if term.op not in ("sum", "prod", "max", "min"):
        raise Rejected(f"`{term.text}` has no terms to write out")
    low, high = map(polynomial, term.args[1:3])
    count = (high - low + 1).rational
    if count is None or count > MAX_UNROLLED or (count < 1 and term.op in ("max", "min")):
        raise Rejected(f"`{term.text}` does not have a known, small number of terms")
    terms = [opened(term, (low + step).tree) for step in range(int(count))]
    if term.op == "sum":
        return total(map(polynomial, terms)).tree
    if term.op == "prod":
        return reduce(lambda so_far, factor: normal(Node("*", (so_far, factor))), terms, number(1))
    return Node(term.op.capitalize(), tuple(terms)) if count > 1 else terms[0]


class Indicate(Step, frozen=True):
    """The indicator of a fact is 1, and that of its negation is 0."""

    name: str
    event: str
    holds: bool

    def premises(self, sequent: Sequent) -> list[Sequent]:
        event = sequent.condition(self.event)
        value = compared(indicator(event) - int(self.holds), "==")
        case = event if self.holds else negation(event)
        return [sequent.showing(case), sequent.knowing(self.name, value)]


class Product(Record, frozen=True):
    """A weight times some facts, times a square. With an equation among the facts, it is 0."""

    weight: str
    facts: tuple[str, ...] = ()
    square: str = "1"


class Combine(Step, frozen=True):
    """If the goal failed, these products would add up to more than 0; but they add up to 0.

    The fact that it fails is called "contrary". Without an equation, a weight is a positive number.
    """

    products: tuple[Product, ...]

    def premises(self, sequent: Sequent) -> list[Sequent]:
        sequent = sequent.knowing(CONTRARY, negation(sequent.goal))
        values, is_positive = [], False
        for product in self.products:
            facts = [sequent.fact(label) for label in product.facts]
            relations = {fact.op for fact in facts}
            if relations - {">", ">=", "=="} or any(is_vector(fact.args[0]) for fact in facts):
                raise Rejected("only comparisons of numbers can be multiplied")
            weight = polynomial(sequent.term(product.weight, ""))
            if "==" not in relations and (weight.rational or 0) <= 0:
                raise Rejected(f"the weight {product.weight} is not a positive number")
            is_positive |= relations <= {">"} and product.square == "1"
            squared = square(polynomial(sequent.term(product.square)))
            values.append(times(weight, squared, *(polynomial(fact.args[0]) for fact in facts)))
        if total(values) or not is_positive:
            raise Rejected("the products do not add up to a contradiction")
        return []


class Reals(Step, frozen=True):
    """The rules for real numbers prove the goal from these facts, whatever the `unknowns` are."""

    facts: tuple[str, ...]
    steps: tuple[proofs.Rule, ...]
    unknowns: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)

    def premises(self, sequent: Sequent) -> list[Sequent]:
        unknowns = {key: sequent.formula(text) for key, text in self.unknowns.items()}
        proofs.close(real_goal(map(sequent.fact, self.facts), sequent.goal, unknowns), self.steps)
        return []


class Use(Record, frozen=True, tag_field="rule", tag="use"):
    """At any values of its names, a lemma's hypotheses imply its conclusion.

    It is an axiom, a lemma of the library, or a claim that the statement names in `by`.
    """

    name: str
    source: Literal["axiom", "library", "by"]
    lemma: str
    at: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)

    def premises(self, sequent: Sequent, lemma: Meaning) -> list[Sequent]:
        values = sequent.values_for(lemma.scope, self.at)
        return [sequent.knowing(self.name, lemma_at(lemma, values))]


def lemma_at(lemma: Meaning, values: Mapping[str, Node]) -> Node:
    whole = implication(Node("and", (TRUE, *lemma.hypotheses)), lemma.conclusion)
    return normal(instantiated(whole, values))


Rule = (
    (Known | Have | Cases | Deny | Suppose | Detach | Either)
    | (Fix | Instance | Obtain | Induct)
    | (Rewrite | Unroll | Indicate | Combine | Reals | Use)
)
