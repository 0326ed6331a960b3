"""Try a goal with more and more effort, and with more and more of the hypotheses."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from theory._formula import Node
from theory._formula.tree import OUTCOME
from verify._algebra import Rejected
from verify._search.prover.engine import OutOfTime
from verify._search.whole.contexts import Context, Effort
from verify._search.whole.drafts import Fact, Unfinished, written
from verify._search.whole.induction import by_induction
from verify._search.whole.instantiating import pattern_of
from verify._search.whole.matching import head
from verify._search.whole.terms import atoms_in

# Each effort with the share of the time that is left which one attempt may take.
_FIRST = [(Effort(1, 0), 0.08), (Effort(1, 1), 0.12)]
_AGAIN, _SECONDS_TO_WRITE = 0.35, 5
_LATER = [
    (Effort(1, 2), 0.25),
    (Effort(2, 1), 0.3),
    (Effort(2, 2), 0.35),
    (Effort(1, 3), 0.5),
    (Effort(3, 3), 1.0),
]


class Plan(NamedTuple):
    effort: Effort
    share: float
    hypotheses: Sequence[Node]


def quantifies(formula: Node) -> bool:
    """Over more than the outcomes."""
    unknowns = pattern_of(formula).unknowns.values() if formula.op == "all" else ()
    return any(variable.sort != OUTCOME for variable in unknowns)


def _is_recursion(formula: Node) -> bool:
    for equation in (part for part in pattern_of(formula).conclusions if part.op == "=="):
        heads = [head(atom) for atom in atoms_in(equation) if atom.op == "apply"]
        if len(set(heads)) < len(heads):
            return True
    return False


def _is_joint(conclusion: Node) -> bool:
    """Whether several of its parts speak of one sequence, so that each may need the others."""
    parts = (part for part in conclusion.args if part.op in (">", ">=", "=="))
    calls = [atom for part in parts for atom in atoms_in(part) if atom.op == "apply"]
    return len(set(map(head, calls))) < len(calls) and len(conclusion.args) > 1


def viewing(root: Context, hypotheses: Sequence[Node]) -> Context:
    """A new context in which these hypotheses, which the root can find, are in use."""
    view = Context(root.search, root)
    for formula in hypotheses:
        view.learn(root.find(formula))
    return view


def _attempts(root: Context, quantified: Sequence[Node]) -> tuple[list[Plan], list[Plan]]:
    """The first ones and the later ones.

    A step that names other claims often needs few hypotheses, and the rest slow it down. So it is
    also tried without the quantified ones, and without the recursions among them.
    """
    plain = tuple(formula for formula in quantified if not _is_recursion(formula))
    choices = [(), plain, tuple(quantified)] if root.search.memo["claims"] else [tuple(quantified)]
    first, later = list(dict.fromkeys(choices)), list(dict.fromkeys(choices[-2:]))
    efforts = _FIRST[-1:] if root.search.induction else _FIRST
    scale = 2 if len(first) == 1 else 1
    return (
        [Plan(effort, share * scale, chosen) for effort, share in efforts for chosen in first],
        [Plan(e, share / len(later[k:]), c) for e, share in _LATER for k, c in enumerate(later)],
    )


def established(root: Context, quantified: Sequence[Node], goal: Node, whole: Node) -> Fact | None:
    """The goal, or else the `whole` conclusion of which it is a part.

    A first attempt that ran out of time is taken up again before a greater effort is.
    """
    search, end, views = root.search, root.search.deadline, dict[Sequence[Node], Context]()
    first, later = _attempts(root, quantified)
    unfinished: list[Plan] = []

    def attempts() -> Iterator[Plan]:
        yield from (a for a in first if all(a.hypotheses != cut.hypotheses for cut in unfinished))
        yield from (cut._replace(effort=_FIRST[-1][0], share=_AGAIN) for cut in list(unfinished))
        yield from later

    for attempt in attempts():
        effort, share, chosen = attempt
        search.deadline = time.monotonic() + share * search.seconds_left()
        view = views[chosen] = views.get(chosen) or viewing(root, chosen)
        try:
            proved, proof = goal, view.prove(goal, effort)
            if not proof and whole != goal and effort == _FIRST[-1][0] and _is_joint(whole):
                proved, proof = whole, by_induction(view, whole, effort)
            if proof:
                search.deadline = end + _SECONDS_TO_WRITE
                written(proof)  # which completes what was put off
        except (OutOfTime, Rejected, Unfinished, RecursionError):
            proof = None
            del views[chosen]  # its notes say that what was cut short has been done
            unfinished.append(attempt)
        search.deadline = end
        if proof:
            return root.have(proved, root.draft(proof))
    return None
