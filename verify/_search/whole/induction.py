"""Prove a goal by induction on one of its integers."""

from collections.abc import Iterator

from theory._formula import Node, name, substitute
from theory._formula.sorts import is_integer
from theory._formula.tree import INTEGER, binding, conjunction, implication, walk
from verify._logic.normal import compared, normal, polynomial, times
from verify._logic.polynomials import ZERO, Polynomial, of_atom, total
from verify._logic.rules import Induct, so_far
from verify._logic.sequents import opened
from verify._search.whole.combining import Product, follows
from verify._search.whole.connectives import in_cases
from verify._search.whole.contexts import Context, Effort
from verify._search.whole.drafts import Draft, Fact
from verify._search.whole.instantiating import absorb, pattern_of
from verify._search.whole.lemmas import detached, instance
from verify._search.whole.ranges import INDEX
from verify._search.whole.terms import at_index, atoms_in, bound_on, coefficient, ends

_EARLIER_CASES = 3  # their generation: most inductions need the last case alone
_COUNTED = ("**", "factorial", "binomial", "gamma")


def by_induction(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """Of the goal at each value from a start up to the variable, so the facts about that stay."""
    for variable in _variables(context, goal):
        for start, is_bound in _starts(context, goal, variable):
            member = name("#member", INTEGER)
            limits = [Node("<=", (start.tree, member))] * is_bound + [
                Node("<=", (member, variable))
            ]
            claim = substitute(goal, {str(variable.value): member})
            every = normal(binding("all", member, implication(conjunction(limits), claim)))
            if proof := _inducted(context, every, start, effort):
                general = context.have(every, proof)
                context.learn(general)
                if fact := detached(context, instance(context, general, variable)):
                    return context.known(fact)
    return None


def by_strengthening(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """A sum that looks one step ahead has a last term which the next step needs."""
    gap = polynomial(goal.args[0]) if goal.op == ">=" else ZERO
    ahead = []
    for atom in (atom for atom in gap.atoms if atom.op == "sum"):
        calls = (a for a in atoms_in(at_index(atom, INDEX).tree) if a.op == "apply")
        if any((of_atom(INDEX) + 1).tree in call.args for call in calls):
            ahead.append(times(coefficient(gap, atom) or ZERO, at_index(atom, ends(atom)[1])))
    spare = compared(total(ahead), ">=")
    if not total(ahead) or not (fact := context.establish(spare, Effort(effort.level, 0))):
        return None
    stronger = compared(gap - total(ahead), ">=")
    if (proof := by_induction(context, stronger, effort)) is None:
        return None
    return follows(context, goal, [Product((fact,)), Product((context.have(stronger, proof),))])


def over_the_index(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """For an `all` over the integers. What it quantifies further in stays general."""
    pattern = pattern_of(goal)
    for premise in pattern.premises if goal.args[0].sort == INTEGER else ():
        start = bound_on(premise, pattern.variable, 1)
        if start is not None and pattern.unknowns.keys().isdisjoint(start.tree.free):
            return _inducted(context, goal, start, effort)
    return None


def _inducted(context: Context, every: Node, start: Polynomial, effort: Effort) -> Draft | None:
    outer, now = context.fixing(INTEGER, ("induction", every, start))
    inner, hypothesis = outer.assuming(normal(so_far(every, start.tree, now)))
    inner.memo["inducting", now] = True
    hypothesis.generation = _EARLIER_CASES
    goal, is_later = normal(opened(every, now)), compared(of_atom(now) - start, ">")

    def prove(case: Context, fact: Fact) -> Draft | None:
        if fact.formula == is_later:
            absorb(case, instance(case, hypothesis, (of_atom(now) - 1).tree))
        else:
            case.memo["peeling", start.tree] = True
        return case.prove(goal, effort.deeper)

    proof = in_cases(inner, is_later, prove, backward=True)
    step = Induct(hypothesis.label, now.text, start.tree.text)
    return proof and context.draft(*context.introductions(start.tree), step, proof)


def _variables(context: Context, goal: Node) -> list[Node]:
    """Those that end a range, then those that are an exponent or an index."""
    places: list[Node] = [part.args[2] for part in walk(goal) if part.index and part.args[1:-1]]
    for part in walk(goal):
        if part.op == "apply" or part.op in _COUNTED:
            places += [
                a
                for a in part.args[part.op in ("apply", "**") :]
                if part.op != "apply" or is_integer(a)
            ]
    names = (
        part
        for place in places
        for part in walk(place)
        if (part.op, part.sort) == ("name", INTEGER)
    )
    found = [n for n in dict.fromkeys(names) if n.value in goal.free]
    hinted = name(context.search.induction, INTEGER)
    found = list(dict.fromkeys([hinted] * (hinted.value in goal.free) + found))
    if context.focus:  # under a sum, an induction on its index is seldom of use
        found = [variable for variable in found if variable.value in context.search.declared]
    return [variable for variable in found if not context.recall(("inducting", variable))][:2]


def _starts(context: Context, goal: Node, variable: Node) -> Iterator[tuple[Polynomial, bool]]:
    """Each with whether the variable is known to be at least that."""
    bounds = (bound_on(fact.formula, variable, 1) for fact in context.facts)
    found = list(dict.fromkeys(bound for bound in bounds if bound is not None))
    mentioned = [b for b in found if b.tree.free <= goal.free]
    numbers = [bound for bound in mentioned if bound.rational is not None]
    best = [b for b in mentioned if b.rational is None] + sorted(
        numbers, key=lambda b: -b.parts.get((), 0)
    )[:1]
    strongest = [b for b in best if all(context.prove(compared(b - c, ">=")) for c in best)]
    yield from ((bound, True) for bound in (strongest or best)[:2])
    if not best:
        for part in walk(goal):
            if (
                part.index
                and part.args[1:-1]
                and part.args[2] == variable
                and part.args[1].free <= goal.free
            ):
                start = polynomial(part.args[1]) - 1
                yield start, bool(context.prove(compared(of_atom(variable) - start, ">=")))
                return
