"""Make the choices that a certificate must state, and write them down."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from verify._algebra import Rejected
from verify._algebra.choices import Choices, Expansion
from verify._algebra.derivatives import derivative
from verify._algebra.limits import Approach
from verify._algebra.reading import power, substitute
from verify._algebra.series import Imprecise
from verify._algebra.signs import NULL, Context, Fact
from verify._algebra.terms import ZERO, Term, variable
from verify._kernel.goals import Goal
from verify._kernel.logic import Substitute
from verify._kernel.proofs import Rule

Result = TypeVar("Result")

ORDERS = (1, 2, 4, 8)  # an expansion is lengthened until its leading terms survive cancellation


class Recorder(Choices):
    """States each sign that is evident when it is first asked for, and the shortest expansions."""

    needs: dict[str, None]
    expansions: dict[str, Expansion]

    def __init__(self) -> None:
        super().__init__({}, {})
        self._denied: set[str] = set()

    def states(self, need: str, is_evident: Callable[[], bool]) -> bool:
        if need in self.needs or need in self._denied:
            return super().states(need, is_evident)
        if is_evident():
            self.needs[need] = None
        else:
            self._denied.add(need)
        return need in self.needs

    def expanded(
        self, question: str, subject: Any, attempt: Callable[[Expansion], Result]
    ) -> Result:
        if question in self.expansions:
            return super().expanded(question, subject, attempt)
        for expansion in _expansions(*subject):
            self.expansions[question] = expansion  # also if it turns out to need a sign
            with suppress(Imprecise):
                return attempt(expansion)
        raise Rejected("the leading terms of an expansion cancel or oscillate")


def _expansions(context: Context, term: Term, approach: Approach) -> Iterator[Expansion]:
    shift = _shift(context.stating(None), term, approach.name) if approach.point is None else ZERO
    for order in ORDERS:
        for by_factors in (False, True) if order > 2 else (False,):
            yield Expansion(order, by_factors, str(shift))


def _shift(context: Context, term: Term, name: str) -> Term:
    """Any shift will do. In exp(-(z + b)**a), the shift -b spares an endless expansion."""
    inner = [atom for atom, _ in term.powers if atom.kind == "exp"]
    for kind in ("exp", "log"):
        inner = [a for outer in inner for a, _ in outer.argument.powers if a.kind == kind]
    for base in (atom.argument for atom in inner):
        slope = derivative(base, name)
        if name not in slope.variables and not context.signs(slope) & NULL:
            shift = variable(name) - base * power(context, slope, -1)
            return ZERO if name in shift.variables else shift
    return ZERO


def completed(step: Rule, goal: Goal) -> tuple[Rule, list[Goal]]:
    """The step with all its choices stated, and the goals that it leaves."""
    recorder = Recorder()
    goals = step.applied(goal, recorder)
    return replace(step, needs=tuple(recorder.needs), expansions=recorder.expansions), goals


def substitution(context: Context, name: str, value: Term) -> Substitute:
    """The step that replaces a variable in every fact where the result is evidently defined."""
    rest, facts = context.without(name), []
    for fact in context.facts:
        if name in fact.term.variables and not rest.absurd:
            with suppress(Rejected):
                rest = rest.assume(Fact(substitute(rest, fact.term, {name: value}), fact.signs))
                facts.append(str(fact))
    return Substitute(name, str(value), tuple(facts), contradiction=rest.absurd)
