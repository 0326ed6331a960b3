"""Bound a sum of explicit terms by one that telescopes. sympy suggests how."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from theory._errors import InputError
from theory._formula import Node, name, parse_value, substitute, walk
from theory._formula.tree import INTEGER, fresh_name
from verify._logic.normal import compared, polynomial
from verify._logic.polynomials import ZERO, Polynomial, of_atom
from verify._runtime.isolation import LimitExceeded, run_limited
from verify._search.whole.arithmetic import settled
from verify._search.whole.combining import is_usable
from verify._search.whole.contexts import Context, Effort
from verify._search.whole.drafts import Draft
from verify._search.whole.enriching import enrich
from verify._search.whole.ranges import INDEX, peel_first, telescoping
from verify._search.whole.rewriting import rewritten_goal
from verify._search.whole.signs import sign
from verify._search.whole.summing import summed
from verify._search.whole.terms import at_index, coefficient, is_plain

_SECONDS = 2.0


def by_telescoping(context: Context, goal: Node, effort: Effort) -> Draft | None:
    """The first term is often too large to compare, so it is also tried apart."""
    for is_peeled in (False, True):
        inner = context.aside(("series", goal, is_peeled))
        for atom in _series_in(inner, goal) if is_peeled else ():
            peel_first(inner, atom)
        for atom in _series_in(inner, goal)[:1]:
            if proof := _by_potentials(inner, goal, atom, effort):
                return context.draft(proof)
    return None


def _series_in(context: Context, goal: Node) -> list[Node]:
    current = rewritten_goal(context, goal)[0]
    atoms = polynomial(current.args[0]).atoms if is_usable(current) else ()
    return [atom for atom in atoms if atom.op == "sum" and is_plain(atom.args[-1])]


def _by_potentials(context: Context, goal: Node, atom: Node, effort: Effort) -> Draft | None:
    gap = polynomial(rewritten_goal(context, goal)[0].args[0])
    known = sign(context, coefficient(gap, atom) or ZERO, effort.for_a_side_goal)
    for potential, is_exact in _potentials(context, atom):
        if not is_exact and (not known or goal.op == "=="):
            continue
        inner = context.aside(potential)
        each, index = inner.at_one_index(atom)
        step = _at(potential, of_atom(index) + 1) - _at(potential, of_atom(index))
        excess = (at_index(atom, index) - step) * (known.side if known else 1)
        relation = "==" if is_exact else ">="
        if each.establish(compared(excess, relation), Effort(effort.level, -1)):
            facts = [
                telescoping(inner, atom, potential),
                summed(inner, atom, index, excess, relation),
            ]
            for fact in filter(None, facts):
                inner.learn(fact, is_for_rewriting=False)
                enrich(inner, [fact.formula], 0)
            if proof := settled(inner, goal, effort):
                return context.draft(proof)
    return None


def _at(potential: Polynomial, place: Polynomial) -> Polynomial:
    return polynomial(substitute(potential.tree, {INDEX.text: place.tree}))


def _potentials(context: Context, atom: Node) -> Iterator[tuple[Polynomial, bool]]:
    """Functions of `INDEX` whose differences are the terms, exactly or nearly."""
    index = name(fresh_name("i", atom.free), INTEGER)
    term = at_index(atom, index).tree
    names = {part.text: part for part in walk(term) if part.op == "name"}
    for is_exact in (True, False):
        if text := _suggested(
            term, index.text, is_exact, min(_SECONDS, context.search.seconds_left())
        ):
            with suppress(InputError):  # a function that the table does not have
                tree = substitute(parse_value(text), {**names, index.text: INDEX})
                if tree.free <= {*names, INDEX.text}:
                    for shift in (0,) if is_exact else (-1, 0):
                        yield _at(polynomial(tree), of_atom(INDEX) + shift), is_exact


def _suggested(term: Node, index: str, is_exact: bool, seconds: float) -> str:
    with suppress(LimitExceeded):
        return run_limited(partial(_antidifference, term, index, is_exact), seconds=seconds)
    return ""


def _antidifference(term: Node, index: str, is_exact: bool) -> str:
    """By Gosper's algorithm, or else an antiderivative."""
    import sympy  # slow to import
    from sympy.concrete.gosper import gosper_term

    from theory._formula.symbolic import symbol, to_sympy

    signed = {symbol(key): sympy.Symbol(key, positive=True) for key in term.free}
    body, variable = to_sympy(term).xreplace(signed), sympy.Symbol(index, positive=True)
    try:
        if is_exact:
            ratio = gosper_term(body, variable)
            return "" if ratio is None else str(sympy.factor(ratio * body))
        found = sympy.integrate(body, variable, conds="none")
    except Exception:  # sympy gives up with errors of many kinds
        return ""
    found = found.replace(sympy.Piecewise, lambda first, *_: first[0])
    return "" if found.has(sympy.Integral, sympy.I) else str(found)
