"""A proof under construction: the steps so far, and the one goal that they leave."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from verify._algebra import Rejected
from verify._algebra.polynomials import contradictory
from verify._algebra.signs import Fact, Undetermined
from verify._algebra.terms import Term, total
from verify._kernel.algebra import Arithmetic
from verify._kernel.goals import Goal
from verify._kernel.logic import Have, Known
from verify._kernel.proofs import Rule
from verify._search.choices import completed
from verify._search.points.samples import all_variables, connected
from verify._search.prover.engine import Search, Steps, is_evident
from verify._search.prover.solver import BITS

SUMMANDS_IN_A_ROW = 50  # the parser limits how deep a formula is, and a sum is as deep as long

# A method proves a chain's goal and returns all the steps, or raises `Rejected`.
Method = Callable[["Chain"], Steps]


def by_arithmetic(chain: "Chain", *, is_main: bool = False) -> Steps:
    """By z3. A main goal gets more time, and only the facts about its own variables."""
    context, fact = chain.goal.context, chain.goal.fact
    facts = connected(context, fact.term.variables)[0]
    if is_main:
        facts = tuple(own for own in facts if own.term.variables <= fact.term.variables)
    effort, seconds = (3_000_000, 1.5) if is_main else (100_000, 0.3)
    limit = min(seconds, chain.search.seconds_left())
    negated = [*facts, fact.negation()]
    if not contradictory(context, negated, bits=BITS, effort=effort, seconds=limit):
        raise Rejected("z3 does not confirm it")
    return chain.split(Arithmetic(tuple(map(str, facts)), BITS))


@dataclass(frozen=True)
class Chain:
    """`is_patient` says that the goal is worth a long attempt."""

    search: Search
    goal: Goal
    is_patient: bool
    steps: tuple[Rule, ...] = ()

    @property
    def term(self) -> Term:
        return self.goal.fact.term

    def then(self, step: Rule, side: Method = by_arithmetic) -> "Chain":
        """Go on with the last goal that the step leaves, once `side` has proved the others."""
        chain, goals = self._applied(step)
        for goal in goals[:-1]:
            chain = replace(chain, steps=tuple(replace(chain, goal=goal).finish(side)))
        return replace(chain, goal=goals[-1])

    def split(self, step: Rule, *methods: Method) -> Steps:
        """Prove each goal that the step leaves by its own method."""
        chain, goals = self._applied(step)
        for goal, method in zip(goals, methods, strict=True):
            case = replace(chain, goal=goal)
            steps = case.finish(method) if goal.context.absurd else method(case)
            chain = replace(chain, steps=tuple(steps))
        return list(chain.steps)

    def having(self, fact: Fact, method: Method = by_arithmetic) -> "Chain":
        if self.goal.context.knows(fact):
            return self
        return self.then(Have(text_of_fact(fact)), method)

    def finish(self, *methods: Method) -> Steps:
        """By the first of the methods that succeeds, unless the goal is evident."""
        if is_evident(self.goal):
            return [*self.steps, Known()]
        for method in methods:
            with suppress(Rejected):
                return method(self)
        raise Rejected("no method proves it")

    def fresh_name(self, stem: str) -> str:
        context = self.goal.context
        taken = all_variables(context) | self.term.variables | set(context.integers)
        names = (f"{stem}{serial or ''}" for serial in count())
        return next(name for name in names if name not in taken)

    def _applied(self, step: Rule) -> tuple["Chain", list[Goal]]:
        """Each sign that the step asks for is proved first."""
        self.search.seconds_left()
        try:
            step, goals = completed(step, self.goal)
        except Undetermined as need:
            for fact in (Fact(need.term, case) for case in need.cases):
                if not self.goal.context.knows(fact):
                    with suppress(Rejected):
                        return self.having(fact)._applied(step)
            raise
        return replace(self, steps=(*self.steps, step)), goals


def first_proof(chains: Iterable[Chain], method: Method) -> Steps:
    for chain in chains:
        with suppress(Rejected):
            return chain.finish(method)
    raise Rejected("no way leads to a proof")


def text_of(term: Term) -> str:
    if len(term.parts) <= SUMMANDS_IN_A_ROW:
        return term.text
    summands = list(term.summands())
    starts = range(0, len(summands), SUMMANDS_IN_A_ROW)
    return " + ".join(f"({total(summands[i : i + SUMMANDS_IN_A_ROW])})" for i in starts)


def text_of_fact(fact: Fact) -> str:
    return text_of(fact.term) + str(fact).removeprefix(fact.term.text)
