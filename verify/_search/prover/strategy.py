"""Which plans to try on a goal, and in what order."""

import math
from collections.abc import Iterator
from contextlib import suppress

from theory._formula import unparse, variables
from verify._algebra import Rejected
from verify._algebra.factors import factor
from verify._algebra.reading import read_fact
from verify._algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    SIGNS,
    Context,
    Fact,
)
from verify._algebra.terms import Term, Undefined, variable
from verify._kernel.goals import Claim, Goal
from verify._kernel.logic import (
    Assume,
    Either,
    Have,
    Lemma,
    Unfold,
    Whole,
)
from verify._search.choices import substitution
from verify._search.points.facts import eliminable, equations, stated_bounds, transcendental_atoms
from verify._search.points.samples import connected, sign_at
from verify._search.prover import (
    algebra,
    angles,
    antiderivatives,
    axioms,
    boxes,
    calculus,
    changes,
    generalising,
    naming,
    polynomials,
    recurrences,
    sizes,
    solver,
    tails,
    tight,
    wholes,
)
from verify._search.prover.anchors import same_sign
from verify._search.prover.engine import Plan, Search, cases, have, pause
from verify._search.prover.vocabulary import has_special_atoms, related_facts


def plans_for(search: Search, goal: Goal, focus: str | None) -> Iterator[Plan]:
    with suppress(solver.Hopeless, Rejected):  # false, or grown too large to work with
        if isinstance(goal.target, Claim):
            yield from _claim_plans(search, goal)
        else:
            yield from _fact_plans(search, goal, focus)


def _claim_plans(search: Search, goal: Goal) -> Iterator[Plan]:
    hypotheses, conclusion = goal.claim.hypotheses, goal.claim.conclusion
    if readable := _readable(goal):
        yield Plan([Assume(tuple(unparse(hypotheses[index]) for index in readable))], 0)
        return
    is_exact = conclusion.op == "=="  # which no enclosure of an integral can show
    if is_exact:
        yield from antiderivatives.by_antiderivative(search, goal)
    if signs := _signs_first(search, goal):
        yield Plan([have(fact) for fact in signs], 0)
    relations = [i for i, hypothesis in enumerate(hypotheses) if hypothesis.op in SIGNS]
    for index in relations[:1]:
        yield Plan([Assume((unparse(hypotheses[index]),))], 0)
    for part in reversed(conclusion.args) if conclusion.op == "or" else ():
        yield Plan([Unfold(unparse(part))], 0)
    if not hypotheses:
        yield from naming.by_naming(search, goal)
    if conclusion.op != "or":
        yield Plan([Unfold()], 0)
        yield Plan([Unfold()], 0, cautious=True)
    if not is_exact:
        yield from antiderivatives.by_antiderivative(search, goal)
    for index in [i for i in range(len(hypotheses)) if i not in relations][:1]:
        yield Plan([Either(unparse(hypotheses[index]))], 0)
    if not search.samples.points(goal.context, ()):
        yield Plan([Have("0 > 0")])


def _readable(goal: Goal) -> list[int]:
    """The hypotheses that can be read as things stand, in an order that lets each be read."""
    context, order = goal.context, list[int]()
    pending = [i for i, hypothesis in enumerate(goal.claim.hypotheses) if hypothesis.op in SIGNS]
    while pending:
        facts = {}
        for index in pending:
            try:
                facts[index] = read_fact(context, goal.claim.hypotheses[index])
            except Undefined:
                return [*order, index]
            except Rejected:
                continue
        if not facts:
            break
        simple = [i for i, fact in facts.items() if len(fact.term.powers) == 1]
        for index in simple or facts:
            context = context.assume(facts[index])
            order.append(index)
            pending.remove(index)
    return order


def _signs_first(search: Search, goal: Goal) -> list[Fact]:
    """The signs that pass down a chain of lower bounds such as d >= n*M, M >= log(n), in order."""
    context, found = goal.context, []
    settled: dict[Term, bool] = {}

    def settle(term: Term) -> bool:
        """Whether the term's strict sign is known, or follows from those found so far."""
        if context.signs(term) in (POSITIVE, NEGATIVE) or term in settled:
            return settled.get(term, True)
        settled[term] = False
        if term.text in term.variables:
            lower = (b.value for b in stated_bounds(context, term.text) if b.side < 0 and b.value)
            follows = any(all(settle(base) for base, _ in factor(value)[1]) for value in lower)
        else:
            follows = all(atom.kind == "log" for monomial in term.parts for atom, _ in monomial)
        seen = search.samples.signs(context, term) if follows else ANY
        if seen in (POSITIVE, NEGATIVE):
            found.append(Fact(term, seen))
            settled[term] = True
        return settled[term]

    names = variables(goal.claim.conclusion, *goal.claim.hypotheses)
    for name in sorted(connected(context, names)[1]):
        settle(variable(name))
    return found


def _fact_plans(search: Search, goal: Goal, focus: str | None) -> Iterator[Plan]:
    context, (term, signs) = goal.context, goal.fact
    yield from algebra.one_fact(search, goal)
    yield from wholes.by_branching(search, goal)
    yield from wholes.by_forgetting(search, goal)
    yield from wholes.by_counting(search, goal)
    yield from axioms.by_axioms(search, goal)
    if signs == NULL:
        yield from angles.by_expanding(search, goal)
    yield from polynomials.plans_before_substituting(search, goal)
    for name, value in list(eliminable(context))[:2]:
        yield Plan([substitution(context, name, value)], 0)
    if any(equations(context)) or not search.samples.points(context, term.variables) or not term:
        yield from solver.by_z3(search, goal)
        yield from axioms.by_axioms(search, goal, comparing=True)
        yield from angles.by_sums(search, goal)
        yield from algebra.from_equations(search, goal)
        yield from algebra.by_contraposition(search, goal, eager=True)
        yield from algebra.by_contraposition(search, goal, eager=False)
        yield pause(3)
    if signs == NULL:
        yield from solver.by_z3(search, goal)
        if has_special_atoms(term):  # as lemmas, since one half as a fact leaves no samples
            given = tuple(map(str, related_facts(goal)))
            yield Plan([Lemma(given, f"{term} {relation} 0", {}) for relation in (">=", "<=")], 1)
        yield Plan([have(Fact(term, NONNEGATIVE)), have(Fact(term, NONPOSITIVE))], 1)
    elif signs == NONZERO:
        seen = search.samples.signs(context, term)
        yield from (Plan([have(Fact(term, s))], 0) for s in (POSITIVE, NEGATIVE) if seen in (s, 0))
        yield from solver.by_z3(search, goal)
        simpler = same_sign(search.samples, context, term)
        if simpler != term:
            yield Plan([cases(context, simpler, NEGATIVE, NULL)])
    elif splits := list(_integer_splits(search, goal)):
        yield from splits
    else:
        yield from _inequality_plans(search, goal, focus)


def _inequality_plans(search: Search, goal: Goal, focus: str | None) -> Iterator[Plan]:
    yield from changes.around_peak(search, goal)
    yield from algebra.by_factors(search, goal)
    if any(e.denominator != 1 for _, e in goal.fact.term.powers):
        yield from sizes.by_sizes(search, goal, guessing=False)
        yield from solver.by_z3(search, goal)
    else:
        yield from solver.by_z3(search, goal)
        yield from sizes.by_sizes(search, goal, guessing=False)
    yield from polynomials.quick_plans(search, goal)
    yield from axioms.by_ordering(search, goal)
    yield from boxes.by_boxes(search, goal, pieces=300)
    if not search.is_plausible(goal, hunt=True):
        return
    facts = connected(goal.context, goal.fact.term.variables)[0]
    if len(goal.fact.term.variables) > 2 and any(len(f.term.variables) > 1 for f in facts):
        yield from sizes.by_sizes(search, goal, guessing=True)
        yield from algebra.by_bounds(search, goal)
    yield from algebra.by_logs(search, goal, eager=True)
    if has_special_atoms(goal.fact.term):
        yield from _special_plans(search, goal)
    yield from axioms.by_denial(search, goal)
    yield from algebra.by_contraposition(search, goal, eager=True)
    if not transcendental_atoms(goal.fact.term):
        yield from algebra.by_squaring(search, goal)
        yield from algebra.by_square(search, goal)
    yield from tails.by_separate_bounds(search, goal)
    yield from changes.by_linear_base(search, goal)
    yield from calculus.by_calculus(search, goal, focus)
    yield from algebra.by_squaring(search, goal)
    yield from algebra.by_contraposition(search, goal, eager=False)
    yield from algebra.by_logs(search, goal, eager=False)
    yield from angles.by_expanding(search, goal)
    yield from axioms.by_axioms(search, goal, comparing=True)
    yield from algebra.by_facts(search, goal)
    yield from algebra.by_pairs(search, goal)
    yield from algebra.by_sign_of_factor(search, goal)
    yield pause(2)
    yield from polynomials.patient_plans(search, goal)
    yield from boxes.by_boxes(search, goal, pieces=6000)
    yield from solver.by_z3(search, goal, patient=True)


def _special_plans(search: Search, goal: Goal) -> Iterator[Plan]:
    for inverting in generalising.by_inverting(search, goal):
        yield from algebra.by_squaring(search, goal)  # a root would soon hold the inverse
        yield inverting
    yield from recurrences.by_telescoping(search, goal)
    yield from recurrences.by_leaving_pole(search, goal)
    yield from tails.by_waves(search, goal)
    yield from angles.by_sums(search, goal)
    yield from tight.by_tight_points(search, goal)
    yield from tails.by_wave_values(search, goal)


def _integer_splits(search: Search, goal: Goal) -> Iterator[Plan]:
    """Cut out a real point at which the goal fails, between two integers."""
    context, (term, signs) = goal.context, goal.fact
    if not context.integers:
        return
    points = search.samples.points(Context(context.facts), term.variables)
    failing = [point for point in points if sign_at(term, point) & ~signs]
    between = [
        (abs(float(point[name])), name, math.floor(float(point[name])))
        for point in failing
        for name in context.integers
        if name in point and not point[name].contains_integer()
    ]
    for _, name, below in sorted(between)[:1]:
        yield Plan([Whole(f"{name} - ({below})")], 1)
