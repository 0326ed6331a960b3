"""A guess at an integral's closed form, from the antiderivative that the prover would try."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from theory._formula import FormulaError, Node, number, parse_tree, substitute, walk
from verify._algebra import Rejected
from verify._algebra.limits import asymptote
from verify._algebra.reading import read_fact
from verify._algebra.signs import Context
from verify._kernel.calculus import Integrate
from verify._kernel.goals import Claim, Goal
from verify._kernel.proofs import Steps
from verify._search.choices import Recorder
from verify._search.loss import plain_facts
from verify._search.prover.antiderivatives import by_antiderivative, integrals_in
from verify._search.prover.engine import OutOfTime, Plan, Search
from verify._search.prover.strategy import plans_for


class ClosedForm(NamedTuple):
    value: Node
    step: Integrate  # which proves it


def steps_using(known: Mapping[Node, Integrate], goal: Goal, deadline: float) -> Steps | None:
    """A proof that first tries these steps, so that no antiderivative is sought a second time."""

    def plans(search: Search, goal: Goal, focus: str | None) -> Iterator[Plan]:
        for integral in integrals_in(goal) if isinstance(goal.target, Claim) else ():
            if integral in known:
                yield Plan([known[integral]], 0)
        yield from plans_for(search, goal, focus)

    with suppress(FormulaError):
        return Search(plans, deadline).run(goal)
    return None


def closed_form(integral: Node, given: Sequence[Node], deadline: float) -> ClosedForm | None:
    facts, context = [*map(parse_tree, plain_facts(given))], Context()
    for fact in facts:
        context = context.assume(read_fact(context, fact))
    goal = Goal(context, Claim((), Node(">=", (integral, number(0)))))
    with suppress(OutOfTime):
        for plan in by_antiderivative(Search(plans_for, deadline), goal):
            for step in (step for step in plan.steps if isinstance(step, Integrate)):
                primitive, (_, low, high, _) = parse_tree(step.antiderivative), integral.args
                with suppress(Rejected):
                    ends = [_at_end(primitive, integral.index, end, facts) for end in (high, low)]
                    return ClosedForm(Node("-", tuple(ends)), step)
    return None


def _at_end(primitive: Node, index: str, end: Node, given: Sequence[Node]) -> Node:
    if all(node.op != "oo" for node in walk(end)):
        return substitute(primitive, {index: end})
    limit = asymptote(primitive, index, Recorder(), given=given, rising=end.op == "oo")
    if limit.growth > 0:
        raise Rejected("the integral diverges")
    return parse_tree(limit.coefficient if limit.growth == 0 else "0")
