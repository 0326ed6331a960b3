"""Give names to the repeated parts of a long claim, and prove the shorter claim as a lemma."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from theory._formula import Node, name, number, parse_tree, unparse, variables, walk
from verify._algebra import Rejected
from verify._algebra.reading import read, read_fact
from verify._algebra.signs import NONNEGATIVE, POSITIVE, RELATION, SIGNS, Context
from verify._kernel.goals import Goal
from verify._kernel.logic import (
    Lemma,
    Unfold,
)
from verify._search.points.samples import Hopeful, connected
from verify._search.prover.engine import Plan, Search

MIN_VARIABLES = 4
MAX_TRIALS = 6


def by_naming(search: Search, goal: Goal) -> Iterator[Plan]:
    """Larger parts are named first, each only if the claim still looks true without its insides."""
    claim = goal.claim.conclusion
    if claim.op not in SIGNS or len(variables(claim)) < MIN_VARIABLES:
        return
    facts = connected(goal.context, variables(claim))[0]
    given = [parse_tree(str(fact)) for fact in facts]
    fresh = (n for n in map("u{}".format, count(1)) if n not in variables(claim, *given))
    values: dict[str, str] = {}
    tried: set[Node] = set()
    while len(tried) < MAX_TRIALS and (part := _largest_repeated(claim, tried, values)):
        tried.add(part)
        with suppress(Rejected):
            term, label = read(Hopeful(goal.context, search.samples), part), next(fresh)
            seen = search.samples.signs(goal.context, term)
            sign = (
                [Node(RELATION[seen], (name(label), number(0)))]
                if seen in (POSITIVE, NONNEGATIVE)
                else []
            )
            shorter = _replaced(claim, part, name(label))
            if _looks_true(search, [*given, *sign], shorter):
                claim, given, values[label] = shorter, [*given, *sign], unparse(part)
    if values and len(variables(claim)) <= len(variables(goal.claim.conclusion)):
        needed = _connected_conditions(given, claim)
        yield Plan([Lemma(tuple(map(unparse, needed)), unparse(claim), values), Unfold()], 0)


def _largest_repeated(claim: Node, tried: set[Node], named: dict[str, str]) -> Node | None:
    counts = Counter(
        node for node in walk(claim, into_binders=False) if node.args and not node.is_condition
    )
    repeated = [
        node
        for node, times in counts.items()
        if times > 1 and node not in tried and len(variables(node)) > 1
        if named.keys().isdisjoint(variables(node))
    ]
    return max(repeated, key=lambda node: len(unparse(node)), default=None)


def _replaced(node: Node, old: Node, new: Node) -> Node:
    if node == old or node.index:
        return new if node == old else node
    return Node(node.op, tuple(_replaced(arg, old, new) for arg in node.args), node.value)


def _connected_conditions(given: Sequence[Node], claim: Node) -> list[Node]:
    reached = set(variables(claim))
    for _ in given:
        reached.update(*(variables(c) for c in given if not reached.isdisjoint(variables(c))))
    return [condition for condition in given if not reached.isdisjoint(variables(condition))]


def _looks_true(search: Search, given: Sequence[Node], claim: Node) -> bool:
    context = Context()
    for condition in _connected_conditions(given, claim):
        context = context.assume(read_fact(Hopeful(context, search.samples), condition))
    fact = read_fact(Hopeful(context, search.samples), claim)
    return search.is_plausible(Goal(context, fact), hunt=True)
