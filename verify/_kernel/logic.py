"""The rules of logic: cases, hypotheses, lemmas and equality."""

from dataclasses import replace
from typing import Literal

from theory._formula import Node, parse_condition, unparse
from theory._formula.tree import IMPLICATION
from theory._functions import AXIOMS, FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.reading import read_fact, require_defined, substitute
from verify._algebra.signs import (
    ANY,
    NONNEGATIVE,
    NONPOSITIVE,
    NULL,
    POSITIVE,
    SIGNS,
    Context,
    Fact,
)
from verify._algebra.terms import ZERO, Undefined, variable
from verify._kernel.goals import Goal, claim_of, consequences, upright, without_negation
from verify._kernel.step import Step, fact_of, term_of

Relation = Literal["<", "<=", "==", "!=", ">=", ">"]


class Known(Step, frozen=True):
    """The goal's sign is evident, or the facts evidently contradict each other."""

    def premises(self, goal: Goal) -> list[Goal]:
        if not (goal.context.absurd or goal.context.knows(goal.fact)):
            raise Rejected(f"`{goal.fact}` is not evident")
        return []


class Have(Step, frozen=True):
    """Prove a comparison, then use it."""

    fact: str

    def premises(self, goal: Goal) -> list[Goal]:
        fact = fact_of(goal.context, self.fact)
        return [Goal(goal.context, upright(fact)), goal.assuming(fact)]


class Cases(Step, frozen=True):
    """Split on the sign of a term. The cases cover every sign that it can have."""

    on: str
    signs: tuple[Relation, ...]

    def premises(self, goal: Goal) -> list[Goal]:
        term, covered = term_of(goal.context, self.on), 0
        for relation in self.signs:
            covered |= SIGNS[relation]
        if covered != ANY and not (covered and goal.context.shows(Fact(term, covered))):
            raise Rejected(f"a sign of {term} is left out")
        return [goal.assuming(Fact(term, SIGNS[relation])) for relation in self.signs]


class Whole(Step, frozen=True):
    """A polynomial in whole numbers, with whole coefficients, is at most 0 or at least 1."""

    on: str

    def premises(self, goal: Goal) -> list[Goal]:
        term = term_of(goal.context, self.on)
        for monomial, c in term.parts.items():
            if c.q != 1 or not all(
                (atom in goal.context.integers or _has_whole_values(atom.kind))
                and exponent.denominator == 1
                and exponent > 0
                for atom, exponent in monomial
            ):
                raise Rejected(f"{term} need not be an integer")
        return [goal.assuming(Fact(term, NONPOSITIVE)), goal.assuming(Fact(term - 1, NONNEGATIVE))]


def _has_whole_values(kind: str) -> bool:
    return kind in FUNCTIONS and FUNCTIONS[kind].is_whole


class Assume(Step, frozen=True):
    """Make facts of some hypotheses. One that is undefined does not hold, so nothing is left."""

    hypotheses: tuple[str, ...]

    def premises(self, goal: Goal) -> list[Goal]:
        context, claim = goal.context, goal.claim
        for text in self.hypotheses:
            hypothesis, claim = claim.taking(text)
            if hypothesis.op not in SIGNS:
                raise Rejected(f"`{text}` is not one comparison")
            try:
                context = context.assume(read_fact(context, hypothesis))
            except Undefined:
                if claim.is_total:
                    raise
                return []
        return [Goal(context, claim)]


class Either(Step, frozen=True):
    """Take each alternative of an `or` among the hypotheses."""

    hypothesis: str

    def premises(self, goal: Goal) -> list[Goal]:
        chosen, rest = goal.claim.taking(self.hypothesis)
        if chosen.op != "or":
            raise Rejected("the hypothesis is not an `or`")
        return [Goal(goal.context, rest.given(*consequences(part))) for part in chosen.args]


class Unfold(Step, frozen=True):
    """Read a comparison; prove each part of an `and`; or one part of an `or` if the others fail."""

    part: str = ""

    def premises(self, goal: Goal) -> list[Goal]:
        context, claim, conclusion = goal.context, goal.claim, goal.claim.conclusion
        if conclusion.op in SIGNS:
            return [Goal(context, upright(read_fact(context, conclusion)))]
        if conclusion.op == "and":
            return [Goal(context, replace(claim, conclusion=part)) for part in conclusion.args]
        others = list(conclusion.args)
        texts = [unparse(part) for part in others]
        if self.part not in texts:
            raise Rejected(f"`{self.part}` is not a part of the claim")
        chosen = others.pop(texts.index(self.part))
        # What follows from a premise need be defined only where the premise holds.
        is_consequent = conclusion.value == IMPLICATION and chosen is conclusion.args[-1]
        require_defined(context, conclusion.args[0] if is_consequent else conclusion)
        failing = consequences(without_negation(Node("or", tuple(others)), negate=True))
        return [Goal(context, replace(claim.given(*failing), conclusion=chosen))]


class Lemma(Step, frozen=True):
    """Prove a claim for all real values of its variables, then use it at particular ones."""

    given: tuple[str, ...]
    claim: str
    at: dict[str, str]

    def premises(self, goal: Goal) -> list[Goal]:
        general = claim_of(list(map(parse_condition, self.given)), parse_condition(self.claim))
        return [Goal(Context(), general), *_instance(goal, self.given, self.claim, self.at)]


class Axiom(Step, frozen=True):
    """Use an axiom from the table of functions at particular values."""

    name: str
    at: dict[str, str]

    def premises(self, goal: Goal) -> list[Goal]:
        if self.name not in AXIOMS:
            raise Rejected(f"there is no axiom called {self.name!r}")
        return _instance(goal, AXIOMS[self.name].given, AXIOMS[self.name].claim, self.at)


def _instance(goal: Goal, given: tuple[str, ...], claim: str, at: dict[str, str]) -> list[Goal]:
    """Each hypothesis at the values, and then the goal with the claim as one more fact."""
    values = {variable(name).text: term_of(goal.context, text) for name, text in at.items()}
    context, goals = goal.context, []
    for relation in map(parse_condition, (*given, claim)):
        if relation.op not in SIGNS:
            raise Rejected(f"`{unparse(relation)}` is not one comparison")
        fact = read_fact(context, relation, values)
        goals.append(Goal(context, upright(fact)))
        context = context.assume(fact)
    return [*goals[:-1], Goal(context, goal.target)]


class Let(Step, frozen=True):
    """Give a new name to a value."""

    variable: str
    value: str

    def premises(self, goal: Goal) -> list[Goal]:
        value = term_of(goal.context, self.value)
        terms = [value, goal.fact.term, *(fact.term for fact in goal.context.facts)]
        if self.variable in goal.context.integers or any(
            self.variable in t.variables for t in terms
        ):
            raise Rejected(f"the name {self.variable} is in use")
        return [goal.assuming(Fact(variable(self.variable) - value, NULL))]


class Substitute(Step, frozen=True):
    """Replace a variable by a term that equals it, in the goal and in the facts that are named.

    Its other facts are dropped. With `contradiction`, the facts must then be shown to conflict.
    """

    variable: str
    value: str
    facts: tuple[str, ...] = ()
    contradiction: bool = False

    def premises(self, goal: Goal) -> list[Goal]:
        value = term_of(goal.context, self.value)
        if self.variable in value.variables:
            raise Rejected(f"the value of {self.variable} mentions {self.variable}")
        equal = Goal(goal.context, Fact(variable(self.variable) - value, NULL))
        context = goal.context.without(self.variable)
        for serial, (term, signs) in enumerate(map(goal.context.named, self.facts), 1):
            rewritten = substitute(context.at(f"in fact {serial}"), term, {self.variable: value})
            context = context.assume(Fact(rewritten, signs))
        if self.contradiction:
            return [equal, Goal(context, Fact(ZERO, POSITIVE))]
        term = substitute(context.at("in the goal"), goal.fact.term, {self.variable: value})
        return [equal, Goal(context, Fact(term, goal.fact.signs))]


class Contrapose(Step, frozen=True):
    """Suppose that the goal fails, and show from the other facts that one fact then fails too."""

    fact: str

    def premises(self, goal: Goal) -> list[Goal]:
        denied = goal.context.named(self.fact)
        facts = [*(fact for fact in goal.context.facts if fact != denied), goal.fact.negation()]
        return [Goal(Context(facts, goal.context.integers), upright(denied.negation()))]
