"""Changes of variable, and the narrow peaks that call for one."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count

from verify._kernel import Proof, Rejected
from verify._kernel.real.context import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Fact
from verify._kernel.real.factors import collect
from verify._kernel.real.goals import Goal
from verify._kernel.real.reading import power, substitute
from verify._kernel.real.terms import (
    ONE,
    ZERO,
    Atom,
    Term,
    constant,
    exp,
    exponent_of,
    total,
    variable,
)
from verify._search.prover.engine import Plan, Search, cases
from verify._search.prover.samples import Hopeful, all_variables, connected
from verify._search.prover.solving import by_variable, transcendental_atoms

NARROW = 400  # exp(-a*x**2) is a narrow peak for a above this
WIDTHS = 16  # how far from its centre a peak is followed
DUST = Fraction(1, 10**15)  # well above a peak's height that far out


def change_of_variable(search: Search, goal: Goal, name: str, scale: Term, shift: Term) -> Proof:
    """A step that proves the goal as a lemma about s, where the variable is scale*s + shift."""
    taken = all_variables(goal.context) | goal.fact.term.variables
    label = next(n for n in map("s{}".format, count(1)) if n not in taken)
    old = {name: scale * variable(label) + shift}
    hopeful = Hopeful(goal.context, search.samples)
    new = (variable(name) - shift) * power(hopeful, scale, -1)
    context, given = goal.context.without(name), []
    for term, signs in connected(goal.context, goal.fact.term.variables)[0]:
        given.append(Fact(substitute(Hopeful(context, search.samples), term, old), signs))
        context = context.assume(given[-1])
    term = substitute(Hopeful(context, search.samples), goal.fact.term, old)
    claim = str(Fact(term, goal.fact.signs))
    return {
        "rule": "lemma",
        "given": list(map(str, given)),
        "claim": claim,
        "at": {label: str(new)},
    }


def by_linear_base(search: Search, goal: Goal) -> Iterator[Plan]:
    """Make a variable of a linear base under a symbolic power, such as 1 + z/a in (1 + z/a)**a."""
    atoms = transcendental_atoms(goal.fact.term)
    inner = (a for atom in atoms if atom.kind == "exp" for a in transcendental_atoms(atom.argument))
    for base in dict.fromkeys(atom.argument for atom in inner if atom.kind == "log"):
        for name in sorted(base.variables):
            groups = by_variable(base, name)
            others = [
                a for a in atoms if a.kind == "log" and a.argument != base and name in a.variables
            ]
            if groups.keys() == {ONE, variable(name)} and not others:
                with suppress(Rejected):
                    scale = power(goal.context, groups[variable(name)], -1)
                    yield Plan(
                        [change_of_variable(search, goal, name, scale, -groups[ONE] * scale)]
                    )
                    return


def around_peak(search: Search, goal: Goal) -> Iterator[Plan]:
    """Magnify a peak too narrow for samples to find; away from it, bound it by a speck."""
    context, term = goal.context, goal.fact.term
    if len(term.variables) != 1:
        return
    [name] = term.variables
    peaks = {a: shape for a in transcendental_atoms(term) if (shape := _peak(a, name))}
    if not peaks:
        return
    centre, width = next(iter(peaks.values()))
    x = variable(name) - centre
    for edge in (x - width * WIDTHS, x + width * WIDTHS):
        if context.signs(edge) & POSITIVE and context.signs(edge) & NEGATIVE:
            yield Plan([cases(context, edge, NONNEGATIVE)], 0)
            return
    side = 1 if context.knows(Fact(x - width * WIDTHS, NONNEGATIVE)) else -1
    if side < 0 and not context.knows(Fact(x + width * WIDTHS, NONPOSITIVE)):
        yield Plan([change_of_variable(search, goal, name, width, centre)], 0)
        return
    groups = collect(term, peaks.__contains__)
    peak = total(part * multiple for part, multiple in groups.items() if part != ONE)
    if _is_mixed(term - peak):
        for speck in (ZERO, ONE, exp(x * (-2 * side)), exp(x * (-8 * side)), exp(x * x * -4)):
            yield Plan([{"rule": "add", "part": f"{peak + speck * DUST} >= 0"}], 0)


def _is_mixed(rest: Term) -> bool:
    """Whether the rest is more than a speck that an earlier step put there."""
    return len(rest.parts) > 1 or any(c != DUST for c in map(exponent_of, rest.parts.values()))


def _peak(atom: Atom, name: str) -> tuple[Term, Term] | None:
    """The centre and rough width of exp(-a*x**2 + b*x + c), if it is narrow."""
    x = variable(name)
    groups = by_variable(atom.argument, name)
    if atom.kind != "exp" or not {x * x} <= groups.keys() <= {ONE, x, x * x}:
        return None
    a, b = groups[x * x].rational, groups.get(x, ZERO).rational
    if a is None or b is None or -a < NARROW:
        return None
    return constant(-b / (2 * a)), constant(Fraction(1, math.isqrt(int(-a))))
