"""See a polynomial as a sum or a mean of terms, and add up what holds of each term."""

from collections.abc import Iterator

from theory._formula import Node, name, substitute
from theory._formula.derivative import derivative
from theory._formula.sorts import is_vector
from theory._formula.tree import fold, with_arguments
from verify._logic.normal import FALSE, added_up, compared, inner_product, polynomial, times
from verify._logic.polynomials import ONE, ZERO, Monomial, Polynomial, of_atom, of_monomial, total
from verify._logic.reals import NOT_REAL
from verify._search.whole.contexts import Context
from verify._search.whole.drafts import Fact
from verify._search.whole.lemmas import for_sort, over_range, surely
from verify._search.whole.terms import (
    at_index,
    atoms_in,
    by_powers,
    family,
    length,
    monomial_quotient,
)

ADDED = ("sum", "Mean")

_LEMMAS = {
    ("sum", ">="): "nonnegative sum",
    ("sum", ">"): "positive sum",
    ("sum", "=="): "zero sum",
    ("Mean", ">="): "mean of the nonnegative",
    ("Mean", ">"): "mean of the positive",
    ("Mean", "=="): "zero mean",
}


def total_of(binder: Node, index: Node, body: Polynomial) -> Polynomial:
    """The sum or the mean of the body, over the binder's range."""
    return added_up("Mean" if binder.op == "Mean" else "sum", index, family(binder), body)


def summed(
    context: Context, binder: Node, index: Node, body: Polynomial, relation: str
) -> Fact | None:
    """The context of the index must have `body relation 0` as a fact."""
    op = "Mean" if binder.op == "Mean" else "sum"
    if (op, relation) == ("sum", ">") and compared(length(binder), ">") == FALSE:
        return None  # contradictory facts may show that it has a term, but the lemma says nothing
    values = over_range(binder, index, **{"X" if op == "Mean" else "f": body})
    conclusion = compared(total_of(binder, index, body), relation)
    return surely(context, for_sort(_LEMMAS[op, relation], body), conclusion, **values)


def sums_in(atom: Node) -> list[Node]:
    """The sums and means in which the atom is linear."""
    return [part for part in (atom.args if atom.op == "dot" else [atom]) if part.op in ADDED]


def term_of(atom: Node, binder: Node, index: Node) -> Polynomial:
    """What adds up to the atom, over one of the `sums_in` it."""
    if atom == binder:
        return at_index(binder, index)
    return inner_product(at_index(binder, index), of_atom(atom.args[atom.args[0] == binder]))


def gathered(
    context: Context, value: Polynomial, binder: Node, index: Node
) -> tuple[Polynomial, Polynomial]:
    """A body and a rest. The body's total over the binder's range, plus the rest, is the value."""
    body, rest = list[Polynomial](), list[Polynomial]()
    for monomial, c in value.parts.items():
        term = next(_terms(context, monomial, binder, index), None)
        (rest if term is None else body).append(
            (of_monomial(monomial) if term is None else term) * c
        )
    return total(body), total(rest)


def _terms(context: Context, monomial: Monomial, binder: Node, index: Node) -> Iterator[Polynomial]:
    for atom, _ in sorted(monomial, key=lambda power: -len(power[0].text)):
        others = of_monomial(monomial_quotient(monomial, ((atom, 1),)) or ())
        for own in sums_in(atom):
            if family(own) == family(binder):
                yield times(others, term_of(atom, own, index))
        for own in sums_in(atom):
            if swapped := context.recall(("swapped", own)):
                whole = (
                    swapped
                    if atom == own
                    else inner_product(swapped, of_atom(atom.args[atom.args[0] == own]))
                )
                if any(family(s) == family(binder) for a in whole.atoms for s in sums_in(a)):
                    body, rest = gathered(context, whole, binder, index)
                    if rest == ZERO:
                        yield times(others, body)


def linearised(
    value: Polynomial, binder: Node, index: Node
) -> tuple[Polynomial, Polynomial] | None:
    """A body and a rest from the value's tangent at its totals, as in Jensen's inequality.

    None if the value is linear in them, or has no derivative.
    """
    totals = {
        atom: [own for own in sums_in(atom) if family(own) == family(binder)]
        for atom in atoms_in(value.tree)
    }
    body, rest, is_curved = ZERO, value, False
    for atom, owns in totals.items():
        if owns and not is_vector(atom):
            if (slope := _slope(value, atom)) is None:
                return None
            body += times(slope, total(term_of(atom, own, index) for own in owns))
            rest -= times(slope, of_atom(atom)) * len(owns)
            is_curved |= bool(slope) and (
                len(owns) > 1 or any(map(totals.get, atoms_in(slope.tree)))
            )
    return (body, rest) if is_curved else None


def _slope(value: Polynomial, variable: Node) -> Polynomial | None:
    """Atoms that hold the variable under a binder, or in a declared function, count as constant."""
    parts = []
    for atom in value.atoms:
        if atom != variable and (atom.op in NOT_REAL or variable not in atoms_in(atom)):
            continue
        if (inner := ONE if atom == variable else _slope_of_call(atom, variable)) is None:
            return None
        powers = by_powers(value, atom).items()
        parts.append(times(inner, total(c * of_atom(atom) ** (k - 1) * k for k, c in powers if k)))
    return total(parts)


def _slope_of_call(call: Node, variable: Node) -> Polynomial | None:
    moving = [k for k, arg in enumerate(call.args) if variable in atoms_in(arg)]
    if len(moving) > 1 or call.op in ("Abs", "Max", "Min", "Piecewise", "floor", "ceil", "sign"):
        return None
    names = [name(f"x{k}") if arg.op != "number" else arg for k, arg in enumerate(call.args)]
    outer = derivative(with_arguments(call, tuple(names)), f"x{moving[0]}")
    outer = fold(outer, _unguarded)
    inner = _slope(polynomial(call.args[moving[0]]), variable)
    values = {f"x{k}": arg for k, arg in enumerate(call.args)}
    return inner and times(polynomial(substitute(outer, values)), inner)


def _unguarded(node: Node, args: tuple[Node, ...]) -> Node:
    """A derivative comes in a Piecewise that says where it exists."""
    return args[0] if node.op == "Piecewise" else with_arguments(node, args)
