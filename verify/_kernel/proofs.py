"""Check a whole proof: its steps, in the order in which their goals come up."""

from collections.abc import Collection, Sequence

from theory._formula import Node
from verify._algebra import Rejected
from verify._algebra.signs import Context
from verify._algebra.terms import variable
from verify._kernel.algebra import Add, Apply, Arithmetic, Cancel, Divide, Enlarge, Squares
from verify._kernel.calculus import Boxes, Concave, Integrate, Minimum, Monotone, Telescope
from verify._kernel.goals import Goal, claim_of
from verify._kernel.logic import (
    Assume,
    Axiom,
    Cases,
    Contrapose,
    Either,
    Have,
    Known,
    Lemma,
    Let,
    Substitute,
    Unfold,
    Whole,
)
from verify._kernel.theorem import Theorem, theorem

Rule = (
    (Known | Have | Cases | Whole | Assume | Either | Unfold)
    | (Lemma | Axiom | Let | Substitute | Contrapose)
    | (Cancel | Divide | Add | Squares | Enlarge | Apply | Arithmetic)
    | (Monotone | Concave | Minimum | Telescope | Integrate | Boxes)
)
Steps = Sequence[Rule]


def goal_of(
    given: Sequence[Node], claim: Node, integers: Collection[str], *, is_total: bool = False
) -> Goal:
    context = Context((), tuple(variable(name).text for name in integers))
    return Goal(context, claim_of(list(given), claim, is_total=is_total))


def close(goal: Goal, steps: Steps) -> None:
    """Each step takes the first goal that is open, and puts its premises in that goal's place."""
    pending = [goal]
    for step in steps:
        if not pending:
            raise Rejected("the proof goes on after its last goal")
        pending += reversed(step.applied(pending.pop()))
    if pending:
        raise Rejected("the proof leaves a goal open")


def axioms_in(steps: Steps) -> set[str]:
    return {step.name for step in steps if isinstance(step, Axiom)}


def proved(given: Sequence[Node], claim: Node, integers: Collection[str], steps: Steps) -> Theorem:
    close(goal_of(given, claim, integers), steps)
    return theorem(given, claim, integers, axioms=axioms_in(steps))
