"""Work out an integral exactly: sympy suggests an antiderivative, and the kernel checks it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from theory._formula import FormulaError, Node, parse_value, unparse, walk
from verify._algebra.signs import POSITIVE, Context
from verify._algebra.terms import variable
from verify._kernel.calculus import Integrate
from verify._kernel.goals import Goal
from verify._runtime.isolation import LimitExceeded, run_limited
from verify._search.prover.engine import Plan, Search

SHARE = 0.4  # of the time that is left, for one integral


def integrals_in(goal: Goal) -> list[Node]:
    conditions = (goal.claim.conclusion, *goal.claim.hypotheses)
    nodes = (node for condition in conditions for node in walk(condition, into_binders=False))
    return list(dict.fromkeys(node for node in nodes if node.op == "Integral"))


def by_antiderivative(search: Search, goal: Goal) -> Iterator[Plan]:
    for integral in integrals_in(goal):
        with suppress(LimitExceeded):
            seconds = SHARE * search.seconds_left()
            for text in run_limited(partial(_guesses, goal.context, integral), seconds=seconds):
                with suppress(FormulaError):  # a function that the table does not have
                    if parse_value(text).free <= integral.free | {integral.index}:
                        yield Plan([Integrate(unparse(integral), text)], 0)


def _guesses(context: Context, integral: Node) -> list[str]:
    """sympy takes the log of negative numbers freely, so the second guess takes sizes first."""
    import sympy  # slow to import, and no other plan needs it

    from theory._formula.symbolic import symbol, to_sympy

    positive = (name for name in integral.free if context.signs(variable(name)) == POSITIVE)
    signed = {symbol(name): sympy.Symbol(name, positive=True) for name in positive}
    signed.pop(symbol(integral.index), None)
    try:
        body = to_sympy(integral.args[-1]).xreplace(signed)
        found = sympy.integrate(body, symbol(integral.index), conds="none")
    except Exception:  # sympy gives up with errors of many kinds
        return []
    # Its first case is the general one. The kernel asks for whatever that case needs.
    found = sympy.expand_func(found).replace(sympy.Piecewise, lambda first, *_: first[0])
    if found.has(sympy.Integral, sympy.I):
        return []
    found = found.rewrite([sympy.asinh, sympy.acosh, sympy.atanh], sympy.log)
    of_sizes = found.replace(sympy.log, lambda x: sympy.log(sympy.Abs(x, evaluate=False)))
    return list(dict.fromkeys(map(str, (found, of_sizes))))
