"""Goals about whole numbers: cut away each real point that z3 offers against them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import z3
from flint import arb

from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.factors import primitive
from verify._algebra.polynomials import Script
from verify._algebra.signs import NONNEGATIVE, NONPOSITIVE, POSITIVE, Context, Fact
from verify._algebra.terms import Atom, Term, base_of, constant
from verify._kernel.algebra import Arithmetic
from verify._kernel.goals import Goal
from verify._kernel.logic import Whole
from verify._kernel.proofs import Rule
from verify._search.points.facts import numeric_range, transcendental_atoms
from verify._search.points.samples import Point, value_at
from verify._search.prover import axioms
from verify._search.prover.engine import Plan, Search, have
from verify._search.prover.generalising import generalised
from verify._search.prover.vocabulary import atoms_of, has_special_atoms, is_whole, related_facts

MAX_SPLITS = 120
MAX_DEPTH = 40
FEW_VALUES = 16


class _Stuck(Exception):
    """No split helps, or there would be too many."""


def by_branching(search: Search, goal: Goal) -> Iterator[Plan]:
    """Branch and bound, if there are whole-valued calls, or polynomials in integers alone."""
    context, related = goal.context, related_facts(goal)
    terms = [goal.fact.term, *(fact.term for fact in related)]
    atoms = {atom for term in terms for atom, _ in term.powers}
    if not (atoms_of(terms, is_whole) or (atoms and atoms <= set(context.integers))):
        return
    known = [own for own in axioms.instances(search, context, terms) if not own.given]
    facts = list(dict.fromkeys([*related, *(own.fact for own in known)]))
    with suppress(_Stuck, Rejected):
        tree = _Branching(search, goal, facts).steps(context.assume(*facts), facts, Counter())
        yield Plan([*(own.step for own in known), *tree], 0, is_complete=True)


def _whole_part(context: Context, term: Term) -> Term:
    """The summands that are products of whole numbers, scaled to have no common factor."""

    def is_integer(atom: Atom) -> bool:
        return atom in context.integers or (
            atom.kind in FUNCTIONS and is_whole(FUNCTIONS[atom.kind])
        )

    parts = {
        monomial: c
        for monomial, c in term.parts.items()
        if monomial and all(is_integer(atom) and e > 0 and e % 1 == 0 for atom, e in monomial)
    }
    return primitive(Term(parts))[1]


class _Branching:
    def __init__(self, search: Search, goal: Goal, facts: Sequence[Fact]) -> None:
        self.search, self.denied, self.splits = search, goal.fact.negation(), 0
        self.z3_context = z3.Context()
        terms = [goal.fact.term, *(fact.term for fact in facts)]

        units = [base_of(atom) for term in terms for atom, _ in term.powers]
        calls = [base_of(atom) for atom in atoms_of(terms, is_whole)]
        gaps = [first - second for place, first in enumerate(calls) for second in calls[:place]]
        forms = (_whole_part(goal.context, term) for term in (*terms, *gaps, *units))
        self.forms = [form for form in dict.fromkeys(forms) if form.rational is None]

    def steps(self, context: Context, facts: list[Fact], uses: Counter[Term]) -> list[Rule]:
        point = None if context.absurd else self._model(context, [*facts, self.denied])
        if point is None:
            return [Arithmetic(tuple(map(str, facts)), axioms.BITS)]
        values = {}
        for form in self.forms:
            if all(atom in point for monomial in form.parts for atom, _ in monomial):
                value = float(value_at(form, point))
                if abs(value) < 1e12 and abs(value - round(value)) > 1e-9:
                    values[form] = value
        self.splits += 1
        if not values or self.splits > MAX_SPLITS or uses.total() > MAX_DEPTH:
            raise _Stuck
        # A small value is soon pinned down, and no form is preferred for ever.
        form = min(values, key=lambda f: uses[f] // 3 + int(math.log2(1 + abs(values[f]))) // 2)
        on = form - math.floor(values[form])
        steps: list[Rule] = [Whole(str(on))]
        for case in (Fact(on, NONPOSITIVE), Fact(on - 1, NONNEGATIVE)):
            steps += self.steps(context.assume(case), [*facts, case], uses + Counter([form]))
        return steps

    def _model(self, context: Context, facts: list[Fact]) -> Point | None:
        """Real values of the atoms that satisfy the facts as polynomials, if there are any."""
        script = Script(context, facts, axioms.BITS)
        solver = z3.Tactic("qfnra-nlsat", self.z3_context).solver()
        solver.set(rlimit=axioms.EFFORT, timeout=int(1000 * min(0.5, self.search.seconds_left())))
        solver.from_string(script.text)
        if (answer := solver.check()) != z3.sat:
            if answer == z3.unsat:
                return None
            raise _Stuck
        point: Point = {}
        for unit, name in script.names.items():
            value = solver.model().eval(z3.Real(name, solver.ctx), model_completion=True)
            number = (value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction()
            point[unit] = (arb(number.numerator) / number.denominator) ** (1 / script.steps[unit])
        return point


def by_forgetting(search: Search, goal: Goal) -> Iterator[Plan]:
    """Treat each whole-valued call as a real number within its bounds, or split on its value."""
    terms = [goal.fact.term, *(fact.term for fact in related_facts(goal))]
    if not (atoms := atoms_of(terms, is_whole)):
        return
    term, signs = goal.fact
    if signs == NONNEGATIVE and term.parts.keys() <= {(), *_whole_part(goal.context, term).parts}:
        # A whole number above -1 is at least 0.
        looser = Fact(term + constant(abs(primitive(term)[0])), POSITIVE)
        yield Plan([have(looser)], 0)
    if set(atoms) != {atom for term in terms for atom in transcendental_atoms(term)}:
        bounds = [fact for atom in atoms for fact in _bounds(search, goal.context, atom)]
        yield from generalised(search, goal, atoms, bounds)
    for atom in atoms:
        values = _values(search, goal.context, atom)
        if 1 < len(values) <= FEW_VALUES:
            yield Plan([Whole(str(base_of(atom) - values[(len(values) - 1) // 2]))], 1)
            return


def by_counting(search: Search, goal: Goal) -> Iterator[Plan]:
    """Take a lone integer's few values one by one."""
    term = goal.fact.term
    if len(term.variables) != 1 or not has_special_atoms(term):
        return
    for name in term.variables.intersection(goal.context.integers):
        low, high = numeric_range(goal.context.facts, name)
        if 1 <= high - low <= FEW_VALUES:
            yield Plan([Whole(f"{name} - ({math.floor((low + high) / 2)})")], 0)


def _values(search: Search, context: Context, atom: Atom) -> list[int]:
    balls = (value_at(base_of(atom), p) for p in search.samples.points(context, atom.variables))
    return sorted({int(whole) for ball in balls if (whole := ball.unique_fmpz()) is not None})


def _bounds(search: Search, context: Context, atom: Atom) -> Iterator[Fact]:
    """The least and the greatest value that is seen, where branching confirms it."""
    values = _values(search, context, atom)
    for value, signs in zip(values[:1] + values[-1:], (NONNEGATIVE, NONPOSITIVE), strict=False):
        fact = Fact(base_of(atom) - value, signs)
        if any(by_branching(search, Goal(context, fact))):
            yield fact
