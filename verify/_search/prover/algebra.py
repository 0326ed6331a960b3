"""Plans that rearrange a goal: factors, logs of both sides, multiples of facts, squares."""

import math
from collections.abc import Iterator
from fractions import Fraction

from verify._algebra.derivatives import derivative
from verify._algebra.factors import collect, factor
from verify._algebra.reading import power
from verify._algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Context,
    Fact,
)
from verify._algebra.terms import ONE, ZERO, Term, constant, total, variable
from verify._kernel.algebra import Add, Apply, Cancel
from verify._kernel.goals import Goal, upright
from verify._kernel.logic import (
    Cases,
    Contrapose,
)
from verify._search.points.facts import (
    by_variable,
    equations,
    stated_bounds,
    transcendental_atoms,
)
from verify._search.points.samples import connected, value_at
from verify._search.prover.anchors import same_sign
from verify._search.prover.engine import Plan, Search, cases, have

CANCEL = Cancel()


def core_of(goal: Goal) -> Fact:
    return CANCEL.premises(goal)[0].fact


def lower_bounds(context: Context, names: frozenset[str]) -> list[Fact]:
    """The facts about these variables that bound a sum, as `sum >= 0` or `sum > 0`."""
    facts = [fact for fact in context.facts if not names.isdisjoint(fact.term.variables)]
    sums = [upright(fact) for fact in facts if len(fact.term.parts) > 1]
    return [fact for fact in sums if fact.signs in (POSITIVE, NONNEGATIVE)]


def one_fact(search: Search, goal: Goal) -> Iterator[Plan]:
    """The term is a multiple of one fact, plus something of evident sign."""
    if goal.fact.signs in (POSITIVE, NONNEGATIVE) and len(goal.fact.term.parts) <= 8:
        for part, rest in _multiples(goal.context, goal.fact):
            doubtful = sum(bool(goal.context.signs(s) & NEGATIVE) for s in rest.term.summands())
            if (not doubtful or len(rest.term.parts) <= 3) and goal.context.knows(rest):
                yield Plan([Add(str(part))], 0)
                return


def by_bounds(search: Search, goal: Goal) -> Iterator[Plan]:
    """Replace a variable that occurs linearly by its bound, in terms of the other variables."""
    context, core = goal.context, core_of(goal)
    options = []
    for name in sorted(core.term.variables):
        x, groups = variable(name), by_variable(core.term, name)
        if groups.keys() <= {ONE, x} and (trend := context.signs(groups[x])) | NULL != ANY:
            side = -1 if trend & POSITIVE else 1
            for bound in stated_bounds(context, name):
                if bound.side == side and bound.value.variables:
                    strict = bound.strict and not trend & NULL
                    part = Fact(groups[x] * (x - bound.value), POSITIVE if strict else NONNEGATIVE)
                    uses = sum(name in fact.term.variables for fact in context.facts)
                    options.append((uses, len((core.term - part.term).parts), part))
    for *_, part in sorted(options, key=lambda option: option[:2]):
        yield Plan([CANCEL, Add(str(part))])


def by_facts(search: Search, goal: Goal) -> Iterator[Plan]:
    """Take off a multiple of a fact that cancels one summand."""
    context, core = goal.context, core_of(goal)

    def trouble(pair: tuple[Fact, Fact]) -> tuple[int, int]:
        rest = pair[1].term
        return sum(bool(context.signs(s) & NEGATIVE) for s in rest.summands()), len(rest.text)

    options = sorted(_multiples(context, core), key=trouble)
    likely = (part for part, rest in options if search.is_plausible(Goal(context, rest)))
    for part, _ in zip(likely, range(3), strict=False):
        yield Plan([CANCEL, Add(str(part))])


def _multiples(context: Context, target: Fact) -> Iterator[tuple[Fact, Fact]]:
    """Parts of the target that are a monomial times a fact, each with what is left to show."""
    for fact in lower_bounds(context, target.term.variables):
        for own in fact.term.summands():
            if context.signs(own) & NULL and not any(own.parts.keys() & target.term.parts.keys()):
                continue
            for summand in target.term.summands():
                if own.variables and own.variables.isdisjoint(summand.variables):
                    continue
                if own.parts.keys() == summand.parts.keys():
                    multiplier = constant(_coefficient(summand) / _coefficient(own))
                elif not context.signs(own) & NULL:
                    multiplier = summand * power(context, own, -1)
                else:
                    continue
                if not (signs := context.signs(multiplier)) & NEGATIVE:
                    part = Fact(multiplier * fact.term, signs | fact.signs)
                    spare = NULL if part.signs == POSITIVE else 0
                    yield part, Fact(target.term - part.term, target.signs | spare)


def _coefficient(summand: Term) -> Fraction:
    [c] = summand.parts.values()
    return Fraction(int(c.p), int(c.q))


def by_factors(search: Search, goal: Goal) -> Iterator[Plan]:
    """Prove the sign of each factor that seems to keep one."""
    factors, _ = goal.context.cancel(goal.fact)
    if len(factors) == 1 and factors[0][1] == 1:
        return
    seen = {base: search.samples.signs(goal.context, base) for base, _ in factors}
    steady = all(count == 2 or (seen[b] | NULL) != ANY for b, count in factors)
    spare = NULL if steady and goal.fact.signs & NULL else 0
    steps = [
        have(Fact(base, seen[base] | spare))
        for base, count in factors
        if (seen[base] | spare) in (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE)
        and not (count == 2 and spare)
        and not goal.context.knows(Fact(base, seen[base] | spare))
    ]
    if steady and steps:
        yield Plan(steps, 0)
    elif any(transcendental_atoms(base) for base, _ in factors):
        yield from by_sign_of_factor(search, goal)


def by_sign_of_factor(search: Search, goal: Goal) -> Iterator[Plan]:
    factors = [base for base, _ in goal.context.cancel(goal.fact)[0]]
    if len(factors) > 1:
        simplest = min(factors, key=lambda base: (len(transcendental_atoms(base)), len(base.text)))
        seen = search.samples.signs(goal.context, simplest)
        if seen in (POSITIVE, NEGATIVE):
            yield Plan([have(Fact(simplest, seen))], 0)
        simplest = same_sign(search.samples, goal.context, simplest)
        yield Plan([cases(goal.context, simplest, NEGATIVE, NULL)], 0)


def from_equations(search: Search, goal: Goal) -> Iterator[Plan]:
    """Split an equation whose factors could each be the one that vanishes."""
    for term in equations(goal.context):
        factors = goal.context.cancel(Fact(term, NULL))[0]
        for base, _ in factors[: len(factors) > 1]:
            if goal.context.signs(base) != NULL:
                yield Plan([Cases(str(base), ("<", "==", ">"))])


def by_logs(search: Search, goal: Goal, *, eager: bool) -> Iterator[Plan]:
    """Take logs of two products, or exponentials of a sum of logs. `eager` if that surely helps."""
    context, core = goal.context, core_of(goal).term
    groups = collect(core, lambda atom: atom.kind == "exp" and bool(atom.variables))
    parts = [part * multiple for part, multiple in groups.items()]
    seen = [search.samples.signs(context, part) & ~NULL for part in parts[: 6 * (len(parts) > 1)]]
    lone = [
        (part, signs)
        for part, signs in zip(parts, seen, strict=False)
        if seen.count(signs) == 1 and signs in (POSITIVE, NEGATIVE)
    ]
    plain = not any(map(transcendental_atoms, groups.values())) and NONZERO not in seen
    for part, signs in lone[:1]:
        if len(parts) == 2:
            nested = any(transcendental_atoms(a.argument) for a in transcendental_atoms(core))
            helps = nested or len(core.parts) == 2 or len(core.variables) > 1
        else:
            sums = [base for base, _ in factor(core - part)[1] if len(base.parts) > 1]
            helps = _is_curved(core) and not any(map(_is_curved, sums))
        if eager == (plain and helps):
            left = part if signs == POSITIVE else core - part
            yield Plan([CANCEL, Apply("log", str(left))])
    yield from _by_exponentials(core, eager=eager)


def _is_curved(term: Term) -> bool:
    """Whether some exponent is more than a linear function of the variables."""
    exponents = (atom.argument for atom in transcendental_atoms(term) if atom.kind == "exp")
    return any(derivative(e, name).variables for e in exponents for name in e.variables)


def _by_exponentials(core: Term, *, eager: bool) -> Iterator[Plan]:
    logs = collect(core, lambda atom: atom.kind == "log")
    rest = logs.pop(ONE, ZERO)
    single = all([e for _, e in monomial] == [1] for part in logs for monomial in part.parts)
    numeric = all(multiple.rational is not None for multiple in logs.values())
    if logs and single and numeric and eager == (not rest.variables):
        left = total(part * m for part, m in logs.items() if m.parts[()] > 0) + rest
        yield Plan([CANCEL, Apply("exp", str(left))])


def by_pairs(search: Search, goal: Goal) -> Iterator[Plan]:
    """Cover a negative summand with a share of a positive one."""
    context, (term, signs) = goal.context, goal.fact
    points = search.samples.points(context, term.variables)
    if len(term.parts) < 3 or len(term.variables) < 2 or not points:
        return
    seen = {summand: search.samples.signs(context, summand) & ~NULL for summand in term.summands()}
    options = []
    for loss in (summand for summand in seen if seen[summand] == NEGATIVE):
        for gain in (summand for summand in seen if seen[summand] == POSITIVE):
            ratios = (float(-value_at(loss, p) / value_at(gain, p)) for p in points)
            needed = max((ratio for ratio in ratios if not math.isnan(ratio)), default=2)
            matched = -_coefficient(loss) / _coefficient(gain)
            shares = [matched, *(Fraction(math.ceil(min(needed, 2) * n), n) for n in (12, 4, 2, 1))]
            for share in dict.fromkeys(s for s in shares if needed <= s * (1 + 1e-12) and s <= 1):
                part = gain * share + loss
                if search.is_plausible(Goal(context, Fact(term - part, signs))):
                    options.append((share != matched, len(part.variables), part))
    for *_, part in sorted(options, key=lambda option: option[:2])[:3]:
        yield Plan([Add(f"{part} >= 0")])


def by_squaring(search: Search, goal: Goal) -> Iterator[Plan]:
    """Raise both sides to a power that clears roots of sums."""
    core = core_of(goal).term
    groups = collect(core, lambda atom: atom.kind == "base" and bool(atom.variables))
    degree = math.lcm(*(e.denominator for part in groups for m in part.parts for _, e in m))
    if 1 < degree <= 4 and len(groups) <= 4:
        parts = [part * multiple for part, multiple in groups.items()]
        seen = {part: search.samples.signs(goal.context, part) & ~NULL for part in parts}
        left = total(part for part in parts if seen[part] == POSITIVE)
        left = left or total(part for part in parts if seen[part] != NEGATIVE)
        if left and left != core:
            yield Plan([CANCEL, Apply(str(degree), str(left))])


def by_square(search: Search, goal: Goal) -> Iterator[Plan]:
    """Complete the square in a variable: what is left is the least value over all the reals."""
    core = core_of(goal).term
    for name in sorted(core.variables) if len(core.variables) > 1 else ():
        x, groups = variable(name), by_variable(core, name)
        if {x, x * x} <= groups.keys() <= {ONE, x, x * x}:
            a = groups[x * x]
            if not search.samples.signs(goal.context, a) & NEGATIVE:
                part = f"({a * x * 2 + groups[x]})**2/(4*({a})) >= 0"
                yield Plan([CANCEL, Add(part)])


def by_contraposition(search: Search, goal: Goal, *, eager: bool) -> Iterator[Plan]:
    """Trade the goal for a harder fact that it needs: calculus works on goals, not on facts."""
    context, term = goal.context, goal.fact.term
    empty = not search.samples.points(context, term.variables)
    related = context.facts if empty else connected(context, term.variables)[0]
    own = set(transcendental_atoms(term))
    for fact in reversed(related):
        hard = set(transcendental_atoms(fact.term))
        buried = fact.term.variables & term.variables <= {n for a in hard for n in a.variables}
        if (hard - own or (empty and not term)) and eager == (buried and not own):
            others = Context([f for f in context.facts if f != fact], context.integers)
            if empty or not search.is_plausible(Goal(others, goal.fact)):
                yield Plan([Contrapose(str(fact))])
