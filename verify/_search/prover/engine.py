"""Depth-limited search over plans, each a short run of the kernel's own rules."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import count, tee
from typing import Any

from verify._algebra import Rejected
from verify._algebra.signs import (
    ANY,
    NEGATIVE,
    NONZERO,
    POSITIVE,
    RELATION,
    Context,
    Fact,
    Undetermined,
)
from verify._algebra.terms import Term
from verify._kernel.goals import Goal
from verify._kernel.logic import (
    Cases,
    Have,
    Known,
)
from verify._kernel.proofs import Rule
from verify._search.choices import completed
from verify._search.points.samples import Samples
from verify._search.prover.anchors import same_sign

FIRST_BUDGET = 6
BUDGET_STEP = 3
DETOUR = 2  # what each plan that is passed over adds to the cost of the next
MAX_NESTING = 60
MAX_TEXT = 20_000  # a goal that has grown longer than this is a dead end


Steps = list[Rule]


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Plan:
    """Steps to apply in turn, each to the last goal that the one before it leaves.

    After a split, the steps that follow apply to each case. `focus` names the variable that the
    remaining goals should be taken along first.
    """

    steps: Sequence[Rule]
    cost: int = 1
    focus: str | None = None
    cautious: bool = False  # take cases on each sign that a step needs, whatever the samples say
    is_complete: bool = False  # the steps are a whole proof, in the kernel's order
    is_applied: bool = False  # the same, and each has been applied and states its choices
    hints: Mapping[Fact, Sequence[Rule]] = field(default_factory=dict)  # steps for side goals


@dataclass
class Draft:
    """A step with the drafts of its goals; or, with no step, a goal that is still open."""

    goal: Goal
    step: Rule | None = None
    children: list["Draft"] = field(default_factory=list)
    following: Sequence[Rule] = ()  # in place of children, the steps that prove all its goals

    def open_goals(self) -> Iterator[Goal]:
        if self.step is None:
            yield self.goal
        for child in self.children:
            yield from child.open_goals()

    def filled(self, proofs: Iterator[Steps]) -> Steps:
        if self.step is None:
            return next(proofs)
        below = (step for child in self.children for step in child.filled(proofs))
        return [self.step, *below, *self.following]


@dataclass
class _Record:
    """What the search has learnt about one goal."""

    drafts: Iterator[tuple[Plan, Draft | None]]
    proof: Steps | None = None
    failed_at: float = -1
    active: bool = False


Strategy = Callable[["Search", Goal, str | None], Iterator[Plan]]


class Search:
    def __init__(self, strategy: Strategy, deadline: float) -> None:
        self.strategy, self.deadline = strategy, deadline
        self.samples = Samples()
        self._records: dict[object, _Record] = {}
        self._cut_off = False
        self._nesting = 0

    def run(self, goal: Goal) -> Steps | None:
        """Try ever larger budgets, until there is a proof or nothing more to try."""
        try:
            for budget in count(FIRST_BUDGET, BUDGET_STEP):
                self._cut_off = False
                if (proof := self.prove(goal, budget)) or not self._cut_off:
                    return proof
        except OutOfTime:
            pass
        return None

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return left

    def prove(self, goal: Goal, budget: int, focus: str | None = None) -> Steps | None:
        if is_evident(goal):
            return [Known()]
        key = _key(goal)
        if key not in self._records:
            self._records[key] = _Record(tee(self._drafts(goal, focus), 1)[0])
        record = self._records[key]
        if record.proof or record.active or self._nesting > MAX_NESTING:
            return record.proof
        if budget <= record.failed_at:
            self._cut_off |= record.failed_at < float("inf")
            return None
        earlier, self._cut_off = self._cut_off, False
        record.active, self._nesting = True, self._nesting + 1
        record.proof = self._first_success(copy(record.drafts), budget)
        record.active, self._nesting = False, self._nesting - 1
        record.failed_at = budget if self._cut_off else float("inf")
        self._cut_off = earlier or (self._cut_off and not record.proof)
        return record.proof

    def _first_success(
        self, drafts: Iterator[tuple[Plan, Draft | None]], budget: int
    ) -> Steps | None:
        for plan, draft in drafts:
            if draft is None:  # a pause in the strategy: what follows costs this much more
                budget -= plan.cost
            elif plan.cost <= budget or not any(draft.open_goals()):
                proofs = []
                for goal in draft.open_goals():
                    if not (proof := self.prove(goal, budget - plan.cost, plan.focus)):
                        break
                    proofs.append(proof)
                else:
                    return draft.filled(iter(proofs))
                budget -= DETOUR if self._cut_off else 0
            else:
                self._cut_off = True
            if budget < 0:
                self._cut_off = True
                return None
        return None

    def _drafts(self, goal: Goal, focus: str | None) -> Iterator[tuple[Plan, Draft | None]]:
        """The plans that the kernel accepts and whose open goals survive the samples."""
        if not self.is_plausible(goal):
            return
        offered = []
        for plan in self.strategy(self, goal, focus):
            self.seconds_left()
            if not plan.steps:
                yield plan, None
                continue
            try:
                if plan.is_applied:
                    draft = Draft(goal, plan.steps[0], following=plan.steps[1:])
                elif plan.is_complete:
                    draft = _replayed(goal, iter(plan.steps))
                else:
                    draft = self._draft(goal, plan)
            except Rejected:
                continue
            left = [_key(open_goal) for open_goal in draft.open_goals()]
            if left not in offered and all(map(self.is_plausible, draft.open_goals())):
                offered.append(left)
                yield plan, draft

    def is_plausible(self, goal: Goal, *, hunt: bool = False) -> bool:
        """Whether no sample contradicts the goal. A `hunt` looks for one that does."""
        if not isinstance(goal.target, Fact) or is_evident(goal):
            return True
        term, signs = goal.target
        if len(term.text) > MAX_TEXT:
            return False
        return not self.samples.signs(goal.context, term, hunt=hunt * (ANY & ~signs)) & ~signs

    def _draft(self, goal: Goal, plan: Plan, asked: tuple[str, ...] = ()) -> Draft:
        """Apply the steps, first settling each sign that the kernel asks for."""
        self.seconds_left()
        if is_evident(goal) or not plan.steps:
            return _leaf(goal)
        step, rest = plan.steps[0], replace(plan, steps=plan.steps[1:])
        try:
            step, goals = completed(step, goal)
        except Undetermined as need:
            question = f"{need.term} {need.cases}"
            if asked.count(question) > 1:
                raise
            first = self._settle(goal, need, cautious=plan.cautious, again=question in asked)
            return self._draft(goal, replace(plan, steps=[first, *plan.steps]), (*asked, question))
        if isinstance(step, Cases):
            return Draft(goal, step, [self._branch(branch, rest, asked) for branch in goals])
        last = [self._draft(main, rest, asked) for main in goals[-1:]]
        return Draft(goal, step, [*(self._side(side, plan) for side in goals[:-1]), *last])

    def _side(self, goal: Goal, plan: Plan) -> Draft:
        steps = plan.hints.get(goal.fact, ()) if isinstance(goal.target, Fact) else ()
        return self._draft(goal, Plan(steps, hints=plan.hints)) if steps else _leaf(goal)

    def _branch(self, goal: Goal, plan: Plan, asked: tuple[str, ...]) -> Draft:
        try:
            return self._draft(goal, plan, asked)
        except Rejected:
            return Draft(goal)

    def _settle(self, goal: Goal, need: Undetermined, *, cautious: bool, again: bool) -> Rule:
        """Prove the case that all the samples fall in, or else take the cases one by one."""
        seen = self.samples.signs(goal.context, need.term, hunt=goal.context.signs(need.term))
        if seen in (POSITIVE, NEGATIVE) and NONZERO in need.cases and not (cautious or again):
            return have(Fact(need.term, seen))
        for case in need.cases if again or not cautious else ():
            if seen and not seen & ~case:
                return have(Fact(need.term, case))
        term = need.term if again else same_sign(self.samples, goal.context, need.term)
        return cases(goal.context, term, *need.cases)


def _key(goal: Goal) -> object:
    return goal.context.facts, goal.context.integers, goal.target


def _replayed(goal: Goal, steps: Iterator[Rule]) -> Draft:
    step = next(steps)
    step, goals = completed(step, goal)
    return Draft(goal, step, [_replayed(part, steps) for part in goals])


def _leaf(goal: Goal) -> Draft:
    return Draft(goal, Known() if is_evident(goal) else None)


def cases(context: Context, term: Term, *wanted: int) -> Rule:
    """A split on the term's sign into the wanted cases, in order, and whatever they leave out."""
    possible, signs = context.signs(term), list[Any]()
    for case in (*wanted, ANY):
        if case & possible:
            signs.append(RELATION[case & possible])
            possible &= ~case
    return Cases(str(term), tuple(signs))


def is_evident(goal: Goal) -> bool:
    return goal.context.absurd or (isinstance(goal.target, Fact) and goal.context.knows(goal.fact))


def have(fact: Fact) -> Rule:
    return Have(str(fact))


def pause(cost: int) -> Plan:
    """Tells the search that the plans after it are worth working out only on a larger budget."""
    return Plan((), cost)
