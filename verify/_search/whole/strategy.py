"""Which methods to try on a goal, and in what order."""

from collections.abc import Iterator
from dataclasses import replace

from theory._formula import Node
from theory._formula.sorts import is_vector
from theory._formula.tree import RELATIONS
from verify._logic.normal import FALSE, as_implication, compared, negation, polynomial
from verify._search.whole import connectives
from verify._search.whole.arithmetic import settled
from verify._search.whole.combining import both_ways
from verify._search.whole.consequences import narrowed
from verify._search.whole.contexts import Context, Effort
from verify._search.whole.counting import by_counting
from verify._search.whole.drafts import Draft, Fact
from verify._search.whole.enriching import enrich, in_tiers
from verify._search.whole.induction import by_induction, by_strengthening, over_the_index
from verify._search.whole.instantiating import draw_out, pattern_of
from verify._search.whole.leaves import numeric_facts
from verify._search.whole.lemmas import applied
from verify._search.whole.resolving import by_resolving
from verify._search.whole.rewriting import after, rewritten_goal
from verify._search.whole.series import by_telescoping
from verify._search.whole.squares import by_completing
from verify._search.whole.terms import atoms_in, has_binder, is_about_indices, is_plain, length
from verify._search.whole.termwise import facts_by_terms

_MOST_CASES, _MOST_INNER_CASES = 3, 6


def prove(context: Context, goal: Node, effort: Effort) -> Draft | None:
    if goal.op in RELATIONS or goal == FALSE:
        return _comparison(context, goal, effort)
    has_depth = effort.level and effort.depth > 0
    if goal.op == "and":
        proof = connectives.by_parts(context, goal, effort)
        return proof or (
            by_induction(context, goal, effort) if has_depth and effort.level > 1 else None
        )
    if as_implication(goal):
        return connectives.by_supposing(context, goal, effort)
    if goal.op == "or":
        return connectives.by_one_part(context, goal, effort)
    for fact in context.facts:
        if fact.formula.op == "any":
            draw_out(context, fact)
    if goal.op == "any":
        inner = context.aside(goal)
        enrich(inner, [goal], effort.level if effort.depth >= 0 else 0)
        if proof := connectives.by_witness(inner, goal, effort):
            return context.draft(proof)
        return by_induction(context, goal, effort) if has_depth else None
    is_nested = len(pattern_of(goal).unknowns) > 1
    proof = connectives.by_fixing(context, goal, effort)
    return proof or (over_the_index(context, goal, effort) if has_depth and is_nested else None)


def _comparison(context: Context, goal: Node, effort: Effort) -> Draft | None:
    if is_about_indices(goal) and goal.op != "!=":
        proof = by_counting(context, goal)
        if proof or not effort.level:
            return proof
    if not effort.level or effort.depth < 0:
        enrich(context, [goal], 0)
        return settled(context, goal, effort)
    if proof := context.prove(goal):
        return proof
    is_hinted = context.search.induction in goal.free and effort.depth > 0
    if is_hinted and (proof := by_induction(context, goal, effort)):
        return proof
    if proof := _thoroughly(context.aside(goal), goal, effort):
        return context.draft(proof)
    return _by_recursion(context, goal, effort) if effort.depth and goal != FALSE else None


def _by_recursion(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """Induction, on the goal or a stronger one, away from the facts that were drawn out for it."""
    is_hinted = context.search.induction in goal.free
    proof = None if is_hinted else by_induction(context, goal, effort)
    proof = (
        proof or by_strengthening(context, goal, effort) or by_telescoping(context, goal, effort)
    )
    if proof or effort.depth < 2:
        return proof

    def finish(stronger: Node) -> Draft | None:
        return by_induction(context, stronger, effort.deeper) if has_binder(stronger) else None

    proof = by_resolving(context.aside(goal), goal, 1, finish)
    return proof and context.draft(proof)


def _thoroughly(context: Context, goal: Node, effort: Effort) -> Draft | None:
    for tier in in_tiers(context, [goal], effort.level):
        if proof := settled(context, goal, effort):
            return proof
        if tier < 2 and (proof := _by_inverting(context, goal, effort)):
            return proof
    if _use_implications(context, effort):
        enrich(context, [goal], effort.level)
        if proof := settled(context, goal, effort):
            return proof
    current, steps = rewritten_goal(context, goal)
    return after(context, steps, _by_methods(context, current, effort))


def _by_inverting(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """Where the facts hold the goal's terms inside exp or the like: what "taking logs" does."""
    facts = (fact for fact in numeric_facts(context) if not fact.is_routine)
    calls = (atom for fact in facts for atom in fact.gap.atoms if atom.op in ("exp", "log", "**"))
    inside = {inner for call in calls for inner in atoms_in(call)[:-1]}
    own = polynomial(goal.args[0]).atoms if goal.op in (">", ">=") else ()
    if not inside.intersection(own) or not all(a in inside or is_plain(a) for a in own):
        return None

    def refute(inner: Context, _: Fact) -> Draft | None:
        proof = settled(inner, FALSE, effort.for_a_side_goal)
        return proof and inner.known(inner.have(FALSE, proof))

    return connectives.by_contradiction(context, goal, refute)


def _use_implications(context: Context, effort: Effort) -> bool:
    """Try the premises that a glance did not show. Says whether anything came of it."""
    size = context.size
    for fact in context.facts:
        if as_implication(fact.formula) and fact.generation <= 1:
            is_quantified = any(part.op == "all" for part in fact.formula.args[0].args[0].args)
            draw_out(
                context,
                fact,
                Effort(1, 0) if is_quantified and effort.level > 1 else effort.for_a_side_goal,
            )
    return context.size > size


def _by_methods(context: Context, goal: Node, effort: Effort) -> Draft | None:
    splits = list(_inner_cases(goal))
    for split in splits[: len(splits) <= _MOST_INNER_CASES]:
        return connectives.by_cases(context, goal, split, effort)
    if effort.depth <= 0:
        return None
    if goal.op == "!=":
        return _nonzero(context, goal, effort)
    if goal != FALSE and (proof := _backward(context, goal, effort, effort.depth - 1)):
        return proof
    for case in list(dict.fromkeys(_open_cases(context, goal)))[:_MOST_CASES]:
        if proof := connectives.by_cases(context, goal, case, effort.deeper):
            return proof
    for fact in context.facts:
        is_open = fact.formula.op == "or" and not as_implication(fact.formula)
        if (
            is_open
            and not context.recall(("done", narrowed, fact.formula))
            and not context.recall(("drawn out", fact.formula))
        ):
            if proof := connectives.by_alternatives(context, goal, fact, effort.deeper):
                return proof
            break
    if goal.op == "==" and is_vector(goal.args[0]):
        how = effort.deeper if effort.depth > 1 else effort
        vanishing = applied(context, "zero vector", how, u=goal.args[0])
        return vanishing and context.known(vanishing)
    if goal.op == "==" and effort.level > 1:
        return both_ways(context, goal, lambda half: context.prove(half, effort))
    if goal != FALSE and (any(_undecided_premises(context)) or _has_tolerance(context)):
        return connectives.by_contradiction(
            context, goal, lambda inner, _: connectives.absurd(inner, effort.deeper)
        )
    return None


def _backward(context: Context, goal: Node, effort: Effort, steps: int) -> Draft | None:
    """Term by term, perhaps after some `steps` in a chain of bounds."""
    for fact in facts_by_terms(context, goal, effort):
        context.learn(fact, is_for_rewriting=False)
        enrich(context, [fact.formula], 0)
        if proof := settled(context, goal, effort):
            return proof

    def finish(simpler: Node) -> Draft | None:
        if simpler.op not in (">", ">="):
            return None
        proof = by_completing(context, simpler, effort)
        return proof or _backward(context, simpler, replace(effort, depth=max(steps, 1)), steps - 1)

    return by_resolving(context, goal, effort.level, finish) if steps > 0 else None


def _nonzero(context: Context, goal: Node, effort: Effort) -> Draft | None:
    gap = polynomial(goal.args[0])
    for side in () if is_vector(gap.tree) else (gap, -gap):
        if fact := applied(context, "positive is not zero", effort, x=side):
            return context.known(fact)
    return connectives.by_contradiction(
        context, goal, lambda inner, _: connectives.absurd(inner, effort.deeper)
    )


def _inner_cases(goal: Node) -> Iterator[Node]:
    """The cases on which the goal's own terms depend, where arithmetic cannot take them."""
    for atom in atoms_in(goal):
        if atom.op == "Piecewise":
            yield atom.args[1]
        elif atom.op == "Abs" and not is_plain(atom):
            yield compared(polynomial(atom.args[0]), ">=")
        elif atom.op in ("Max", "Min") and len(atom.args) == 2 and not is_plain(atom):
            yield compared(polynomial(atom.args[0]) - polynomial(atom.args[1]), ">=")


def _undecided_premises(context: Context) -> Iterator[Node]:
    """Of each implication that lacks one part of its premise, that part."""
    for fact in context.facts:
        if (sides := as_implication(fact.formula)) and not context.recall(
            ("drawn out", fact.formula)
        ):
            parts = sides[0].args if sides[0].op == "and" else [sides[0]]
            missing = [part for part in parts if not context.prove(part)]
            if (
                len(missing) == 1
                and missing[0].op in RELATIONS
                and not context.prove(negation(missing[0]))
            ):
                yield missing[0]


def _has_tolerance(context: Context) -> bool:
    """Whether a fact holds for all small numbers, one of which the goal's failure would give."""
    patterns = (pattern_of(fact.formula) for fact in context.facts if fact.formula.op == "all")
    return any(not (pattern.triggers or pattern.variable.sort) for pattern in patterns)


def _open_cases(context: Context, goal: Node) -> Iterator[Node]:
    if doubtful := context.recall(("doubtful", goal)):
        yield doubtful
    for atom in atoms_in(goal):
        if atom.index and atom.args[1:-1] and not context.prove(compared(length(atom), ">=")):
            yield compared(length(atom), ">")
    names = goal.free
    premises = [part for part in _undecided_premises(context) if part.free & names]
    yield from sorted(premises, key=lambda part: (part.op != "!=", not is_about_indices(part)))
