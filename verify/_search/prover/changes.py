"""Changes of variable, and the narrow peaks that call for one."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from flint import fmpq

from verify._algebra import Rejected
from verify._algebra.factors import collect
from verify._algebra.reading import power, substitute
from verify._algebra.signs import NONNEGATIVE, NONZERO, Fact
from verify._algebra.terms import (
    ONE,
    ZERO,
    Atom,
    Exponent,
    Term,
    constant,
    exp,
    variable,
)
from verify._kernel.algebra import Add
from verify._kernel.goals import Goal
from verify._kernel.logic import (
    Lemma,
)
from verify._kernel.proofs import Rule
from verify._search.points.facts import by_variable, transcendental_atoms
from verify._search.points.samples import Hopeful, all_variables, connected, value_at
from verify._search.prover.engine import Plan, Search, cases

NARROW = 400  # exp(-a*x**2) is a narrow peak for a above this
WIDTHS = 16  # how far from its centre a peak is followed


def change_of_variable(search: Search, goal: Goal, name: str, scale: Term, shift: Term) -> Rule:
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
    return Lemma(tuple(map(str, given)), claim, {label: str(new)})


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
            if groups.keys() == {ONE, variable(name)} and len(base.variables) > 1 and not others:
                with suppress(Rejected):
                    scale = power(goal.context, groups[variable(name)], -1)
                    yield Plan(
                        [change_of_variable(search, goal, name, scale, -groups[ONE] * scale)]
                    )
                    return


class Peak(NamedTuple):
    centre: Term
    width: Term
    reach: Term  # this far from the centre, the peak has died away


def around_peak(search: Search, goal: Goal) -> Iterator[Plan]:
    """Magnify a peak too narrow for samples to find; away from it, bound it by a speck."""
    context, term = goal.context, goal.fact.term
    if len(term.variables) != 1:
        return
    [name] = term.variables
    peaks = {atom: peak for atom, e in term.powers if (peak := _peak(atom, e, name))}
    if not peaks:
        return
    centre, width, reach = next(iter(peaks.values()))
    x = variable(name) - centre
    for edge in (x - reach, x + reach):
        if context.signs(edge) & NONZERO == NONZERO:
            yield Plan([cases(context, edge, NONNEGATIVE)], 0)
            return
    sides = [s for s in (1, -1) if context.knows(Fact(x * s - reach, NONNEGATIVE))]
    if not sides:
        yield Plan([change_of_variable(search, goal, name, width, centre)], 0)
        return
    groups = collect(term, peaks.__contains__)
    rest = groups.get(ONE, ZERO)
    is_speck = len(rest.parts) < 2 and all(abs(c) <= fmpq(1, 1000) for c in rest.parts.values())
    height = abs(float(value_at(term - rest, {name: value_at(centre + reach * sides[0], {})})))
    if rest != term and not is_speck and height < 1e-5:
        dust = Fraction(1, 10 ** math.floor(-math.log10(10 * height + 1e-30)))
        away = x * sides[0]
        for speck in (ZERO, ONE, exp(away * -2), exp(away * -8), exp(x * x * -4)):
            yield Plan([Add(f"{term - rest + speck * dust} >= 0")], 0)


def _peak(atom: Atom, exponent: Exponent, name: str) -> Peak | None:
    """The shape of exp(-a*(x - c)**2), or of a negative power of 1 + a*(x - c)**2, if narrow."""
    x, is_exp = variable(name), atom.kind == "exp"
    groups = by_variable(atom.argument, name)
    if not (is_exp or exponent < 0) or not {x * x} <= groups.keys() <= {ONE, x, x * x}:
        return None
    if not (a := groups[x * x].rational):
        return None
    centre = groups.get(x, ZERO) * (-1 / (2 * a))
    least = ONE if is_exp else groups.get(ONE, ZERO) - centre * centre * a
    sharpness = (-a if is_exp else a) / least.rational if least.rational else 0
    if sharpness < (NARROW if is_exp else NARROW**3):
        return None
    width = constant(Fraction(1, math.isqrt(int(sharpness))))
    return Peak(centre, width, width * WIDTHS if is_exp else ONE)
