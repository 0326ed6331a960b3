"""Plans for functions with a recurrence from x to x + 1, such as the relatives of gamma."""

from collections.abc import Iterator
from contextlib import suppress

from theory._formula.tree import fresh_name
from theory._functions import Function
from verify._algebra import Rejected
from verify._algebra.reading import substitute
from verify._algebra.signs import NONZERO, NULL, POSITIVE, Context, Fact
from verify._algebra.terms import Term, variable
from verify._kernel.calculus import Telescope
from verify._kernel.goals import Goal
from verify._kernel.logic import Let
from verify._search.choices import substitution
from verify._search.points.samples import Hopeful, all_variables, value_at
from verify._search.prover.algebra import core_of
from verify._search.prover.calculus import Line, is_smooth
from verify._search.prover.engine import Plan, Search
from verify._search.prover.tight import constant_ends
from verify._search.prover.vocabulary import atoms_of


def _recurs(function: Function) -> bool:
    return bool(function.shift and function.shift.step == "1" and not function.is_whole)


def _movers(term: Term) -> list[str]:
    """The variables in the arguments of such functions."""
    names = {name for atom in atoms_of([term], _recurs) for name in atom.variables}
    return [name for name in sorted(names) if is_smooth(term, name)]


def by_telescoping(search: Search, goal: Goal) -> Iterator[Plan]:
    """Compare the goal at x and at x + 1, if these functions cancel from the difference."""
    for name in _movers(goal.fact.term):
        line, x = Line(search, goal, name), variable(name)
        for form in line.plain_forms:
            with suppress(Rejected):
                # A call that was read where less was known may now have a simpler form.
                term = substitute(goal.context, form.term, {name: x})
                drop = term - substitute(line.hopeful, term, {name: x + 1})
                if name in _movers(drop) or line.seen(drop) == NONZERO:
                    continue
                if term != form.term:
                    yield _shifted(goal, name, 0)
                    return
                steps, (_, low, _) = line.interval(line.ends(-1)[0], None)
                rule = Telescope(name, low, strict=not goal.fact.signs & NULL)
                yield Plan([*steps, *form.steps, rule], 0, name)


def by_leaving_pole(search: Search, goal: Goal) -> Iterator[Plan]:
    """In terms of x + 1, the recurrence makes a pole at the low end explicit, and it may cancel."""
    term = goal.fact.term
    for name in _movers(term) if len(term.variables) == 1 else ():
        if (low := constant_ends(goal, name).get(-1)) is None:
            continue
        start, x = value_at(low, {}), variable(name)
        if not value_at(core_of(goal).term, {name: start}).is_finite():
            with suppress(Rejected):
                beyond = Context([Fact(x - 1 - low, POSITIVE)])
                moved = substitute(Hopeful(beyond, search.samples), term, {name: x - 1})
                core = core_of(Goal(beyond, Fact(moved, POSITIVE))).term
                if value_at(core, {name: start + 1}).is_finite():
                    yield _shifted(goal, name, 1)


def _shifted(goal: Goal, name: str, offset: int) -> Plan:
    """Read the goal afresh in a new variable, which is the old one plus the offset."""
    label = fresh_name(name, all_variables(goal.context) | goal.fact.term.variables)
    value = variable(name) + offset
    context = goal.context.assume(Fact(variable(label) - value, NULL))
    return Plan([Let(label, str(value)), substitution(context, name, variable(label) - offset)], 0)
