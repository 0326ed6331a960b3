"""Plans that follow one variable: a slope's sign and an end's value, or a cut that gives them."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise, product
from operator import itemgetter

from flint import arb

from verify._algebra import Rejected, terms
from verify._algebra.derivatives import derivative, smoothness
from verify._algebra.factors import collect, factor, primitive
from verify._algebra.reading import quotient
from verify._algebra.signs import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE, Fact
from verify._algebra.terms import ONE, ZERO, Term, constant, variable
from verify._kernel.algebra import Divide
from verify._kernel.calculus import Concave, Minimum, Monotone
from verify._kernel.goals import Goal
from verify._kernel.logic import (
    Cases,
    Relation,
)
from verify._kernel.proofs import Rule
from verify._search.points.facts import (
    Bound,
    by_variable,
    numeric_range,
    roots,
    stated_bounds,
    transcendental_atoms,
)
from verify._search.points.samples import Hopeful, sign_at, strict_signs
from verify._search.prover.algebra import CANCEL, core_of
from verify._search.prover.anchors import anchors, same_sign, vanishes
from verify._search.prover.engine import Plan, Search, cases, have

Interval = tuple[str, str | None, str | None]  # a variable, and its ends

EASY = 8  # a derivative of at most this difficulty is tried before any division is worked out
_KEPT = ("name", "base", "exp")  # the kinds of atom that differentiating never removes


@dataclass(frozen=True)
class Form:
    """A term with the goal's sign, and the steps that lead to it."""

    term: Term
    steps: tuple[Rule, ...]
    divisor: Term = ONE


def by_calculus(search: Search, goal: Goal, focus: str | None) -> Iterator[Plan]:
    names = sorted(core_of(goal).term.variables)
    lines = [Line(search, goal, name) for name in names if is_smooth(goal.fact.term, name)]
    if not lines or not lines[0].points:
        return

    def ranked(forms: Iterable[tuple[Line, Form]]) -> list[tuple[float, Line, Form, int]]:
        options = [
            (line.difficulty(form, order) - 4 * (line.name == focus), line, form, order)
            for line, form in forms
            for order in line.orders(form)
        ]
        return sorted(options, key=itemgetter(0))

    plain = ranked((line, form) for line in lines for form in line.plain_forms)
    easy = [option for option in plain if option[0] <= EASY]
    for _, line, form, order in easy:
        yield from line.plans(form, order)
    divided = ranked((line, form) for line in lines for form in line.divided_forms())
    harder = sorted(plain[len(easy) :] + divided, key=itemgetter(0))
    for _, line, form, order in harder:
        yield from line.plans(form, order)
    for _, line, form, _ in (easy + harder)[:3]:
        yield from line.at_minimum(form)
        yield from line.between_bounds()


def is_smooth(term: Term, name: str) -> bool:
    try:
        smoothness(term, name)
    except Rejected:
        return False
    return True


def cut_at(name: str, place: Term) -> Plan:
    return Plan([Cases(str(variable(name) - place), (">=", "<"))], 0, name)


class Line:
    """A goal as a function of one of its variables."""

    def __init__(self, search: Search, goal: Goal, name: str) -> None:
        self.search, self.goal, self.name = search, goal, name
        self.context = goal.context
        self.hopeful = Hopeful(goal.context, search.samples)
        self.points = search.samples.points(goal.context, goal.fact.term.variables)
        self.tried: set[Term] = set()

    def seen(self, term: Term) -> int:
        return strict_signs(term, self.points)

    def plans(self, form: Form, order: int) -> Iterator[Plan]:
        if order == 2:
            yield from self.concave(form)
        else:
            yield from self.monotone(form)
            yield from self.at_anchor(form)
            yield from self.near_ends(form)

    @cached_property
    def plain_forms(self) -> list[Form]:
        """The goal as it is, then with its denominators cleared if that is different."""
        term, core = self.goal.fact.term, core_of(self.goal).term
        same = primitive(core)[1] == primitive(term)[1]
        return [Form(term, ())] + [Form(core, (CANCEL,))] * (not same)

    def divided_forms(self) -> list[Form]:
        """The goal divided so that differentiating removes a part of it."""
        core, forms = self.plain_forms[-1], dict[Term, Form]()
        for divisor in self._divisors(core.term):
            with suppress(Rejected):
                if (seen := self.seen(divisor)) in (POSITIVE, NEGATIVE):
                    divisor = divisor if seen == POSITIVE else -divisor
                    divided = quotient(self.hopeful, core.term, divisor)
                    steps = (*core.steps, Divide(str(divisor)))
                    forms.setdefault(divided, Form(divided, steps, divisor))
        return [form for form in forms.values() if self.name in form.term.variables]

    def _divisors(self, core: Term) -> list[Term]:
        found = []
        inner = collect(core, lambda a: a.kind not in _KEPT and self.name in a.variables)
        found += [multiple for part, multiple in inner.items() if part != ONE]
        outer = collect(core, lambda a: a.kind == "exp" and self.name in a.variables)
        if len(outer) > 1:
            for part, multiple in outer.items():
                found += [part, part * multiple]
        elif len(core.variables) > 1 and len(powers := by_variable(core, self.name)) <= 4:
            found += [part for part in powers if not transcendental_atoms(part)]
        return list(
            dict.fromkeys(self._own_part(term) for term in found if self.name in term.variables)
        )[:8]

    def _own_part(self, term: Term) -> Term:
        factors = factor(term)[1]
        return terms.product(terms.raised(b, e) for b, e in factors if self.name in b.variables)

    def orders(self, form: Form) -> list[int]:
        """The derivatives to argue from: the first, and the second if the form seems concave."""
        slope = derivative(form.term, self.name)
        turns = self.seen(slope) == NONZERO
        return [1, 2] if turns and not self.seen(derivative(slope, self.name)) & POSITIVE else [1]

    def difficulty(self, form: Form, order: int) -> float:
        """How hard a derivative's sign looks, once its evident factors are gone."""
        term = form.term
        try:
            for _ in range(order):
                term = derivative(term, self.name)
            factors = self.context.cancel(Fact(term, POSITIVE))[0]
        except Rejected:
            return math.inf
        unclear = self.context.cancel(Fact(form.divisor, POSITIVE))[0]
        weights = (_weight(base, self.name) for base, count in factors + unclear if count == 1)
        turning = 2 * (self.seen(term) == NONZERO)
        return sum(weights) + turning + order + (form.divisor != ONE) * len(form.divisor.parts) / 4

    @cached_property
    def bounds(self) -> list[Bound]:
        """The bounds on the variable that the facts state, or that solving them suggests."""
        found = list(stated_bounds(self.context, self.name))
        x = variable(self.name)
        for term, signs in self.context.facts:
            if self.name in term.variables and by_variable(term, self.name).keys() - {ONE, x}:
                for root in roots(self.hopeful, term, self.name):
                    seen = self.search.samples.signs(self.context, x - root) & NONZERO
                    if seen in (POSITIVE, NEGATIVE) and root not in [b.value for b in found]:
                        found.append(Bound(root, -1 if seen == POSITIVE else 1, not signs & NULL))
        return found

    def ends(self, side: int) -> list[Bound | None]:
        """The bounds on one side, the tightest first; then no bound at all."""

        def beaten(bound: Bound) -> tuple[bool, int, bool]:
            gaps = [(bound.value - other.value) * side for other in own]
            awkward = bound not in stated and bool(transcendental_atoms(bound.value))
            return awkward, sum(self.seen(gap) == POSITIVE for gap in gaps), not bound.strict

        stated = stated_bounds(self.context, self.name)
        own = [bound for bound in self.bounds if bound.side == side]
        ranked = sorted(own, key=beaten)
        best = [b for i, b in enumerate(ranked) if b.value not in [a.value for a in ranked[:i]]]
        return [*best[:4]] or [None]

    def interval(self, low: Bound | None, high: Bound | None) -> tuple[list[Rule], Interval]:
        """Steps that save what the variable's facts say of the others, and the interval."""
        chosen = [bound for bound in (low, high) if bound]
        facts = [bound.gap(self.name) for bound in chosen]
        stated = stated_bounds(self.context, self.name)
        for below, above in product(stated, stated):
            if below.side < above.side and (below, above) != (low, high):
                strict = below.strict or above.strict
                facts.append(Fact(above.value - below.value, POSITIVE | (0 if strict else NULL)))
        rest = self.context.without(self.name)
        steps = [
            have(fact)
            for fact in facts
            if not (self.context if self.name in fact.term.variables else rest).knows(fact)
        ]
        return steps, (
            self.name,
            str(low.value) if low else None,
            str(high.value) if high else None,
        )

    def _strictness(self) -> list[bool]:
        return [False] if self.goal.fact.signs & NULL else [False, True]

    def monotone(self, form: Form) -> Iterator[Plan]:
        seen = self.seen(derivative(form.term, self.name))
        if seen == NONZERO:
            return
        side = 1 if seen == NEGATIVE else -1
        for start, other in product(self.ends(side), self.ends(-side)[:2]):
            steps, interval = self.interval(*(start, other)[::-side])
            for strict in self._strictness():
                rule = Monotone(*interval, "low" if side < 0 else "high", strict)
                yield Plan([*steps, *form.steps, rule])
            if start and not start.strict and not self.goal.fact.signs & NULL:
                yield self._cut(start.value, [">", "=="], sign=-side)

    def concave(self, form: Form) -> Iterator[Plan]:
        steps, interval = self.interval(self.ends(-1)[0], self.ends(1)[0])
        for strict in self._strictness():
            yield Plan([*steps, *form.steps, Concave(*interval, strict)])

    def at_minimum(self, form: Form) -> Iterator[Plan]:
        if self.seen(derivative(form.term, self.name)) == NONZERO:
            steps, interval = self.interval(self.ends(-1)[0], self.ends(1)[0])
            yield Plan([*steps, *form.steps, Minimum(*interval)], 2)

    def between_bounds(self) -> Iterator[Plan]:
        """Split on which of two bounds on the same side is the tighter."""
        for side in (-1, 1):
            for first, second in islice(pairwise(self.ends(side)), 1):
                if first and second and self.seen(gap := first.value - second.value) == NONZERO:
                    simpler = same_sign(self.search.samples, self.context, gap)
                    yield Plan([cases(self.context, simpler, NONNEGATIVE)], focus=self.name)

    def _cut(self, at: Term, signs: list[Relation], *, sign: int = 1, cost: int = 1) -> Plan:
        on = (variable(self.name) - at) * sign
        return Plan([Cases(str(on), tuple(signs))], cost, self.name)

    def at_anchor(self, form: Form) -> Iterator[Plan]:
        """Cut where the slope changes sign, if that place has a formula."""
        slope = derivative(form.term, self.name)
        if self.seen(slope) != NONZERO:
            return
        fixed = [b for b, e in factor(slope)[1] if self.name not in b.variables and e % 2 == 1]
        for base in fixed:
            if base not in self.tried and self.seen(base) == NONZERO:
                self.tried.add(base)
                simpler = same_sign(self.search.samples, self.context, base)
                yield Plan([cases(self.context, simpler, NONNEGATIVE)], 0, self.name)
                return
        x = variable(self.name)
        for anchor in anchors(self.hopeful, form.term, self.name, [b.value for b in self.bounds]):
            if anchor not in self.tried and self.seen(x - anchor) == NONZERO:
                self.tried.add(anchor)
                tight = vanishes(self.points, form.term, self.name, anchor)
                yield self._cut(anchor, [">=", "<"], cost=0 if tight else 1)
                return

    def near_ends(self, form: Form) -> Iterator[Plan]:
        """In one variable, cut off an end that defeats boxes, short of where the slope turns."""
        slope = derivative(form.term, self.name)
        if any(
            len(f.term.variables) > 1 and self.name in f.term.variables for f in self.context.facts
        ):
            return
        if len(form.term.variables) > 1 or self.seen(slope) != NONZERO:
            return
        signs = sorted((float(p[self.name]), sign_at(slope, p)) for p in self.points)
        signs = [(x, sign) for x, sign in signs if sign & NONZERO]
        for end, ordered in zip(
            numeric_range(self.context.facts, self.name), (signs, signs[::-1]), strict=True
        ):
            if math.isfinite(end) and self._has_room_at(end):
                continue
            turn = next(i for i, (_, sign) in enumerate(ordered) if sign != ordered[0][1])
            far, near = ordered[turn - 1][0], ordered[max(0, turn - 5)][0]
            cut = simplest_between(*sorted(((3 * far + near) / 4, near)))
            if cut not in self.tried:
                self.tried.add(cut)
                yield self._cut(cut, [">=", "<"], cost=0)
            return

    def _has_room_at(self, end: float) -> bool:
        around = {self.name: arb(end, 1e-14 * max(1e-9, abs(end)))}
        return sign_at(core_of(self.goal).term, around) == POSITIVE


def _weight(term: Term, name: str) -> float:
    """Roughly, how much work a term's sign is."""
    atoms = transcendental_atoms(term)
    roots = len({atom for atom, e in term.powers if e.denominator != 1 and atom.variables})
    size = roots + len(term.variables) + math.log2(len(term.parts) or 1)
    if not atoms:
        return size / 2
    units = {unit for a in atoms for unit in (a.argument.parts if a.kind == "exp" else [a])}
    groups = len(collect(term, atoms.__contains__))
    return (
        size + groups + 2 * len(units) + sum(a.kind != "exp" and name in a.variables for a in atoms)
    )


def simplest_between(low: float, high: float) -> Term:
    if low <= 0 <= high:
        return ZERO
    for places in range(-math.ceil(math.log2(max(abs(low), abs(high)))), 1100):
        unit = Fraction(2) ** -places
        if (value := math.ceil(Fraction(low) / unit) * unit) <= high:
            return constant(value)
    return constant(Fraction(low))
