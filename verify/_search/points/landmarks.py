"""The places where something happens in a formula, each as an equation."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations

from theory._formula import Node, number, parse_tree, walk
from theory._formula.tree import RELATIONS
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.factors import factor
from verify._algebra.reading import read
from verify._algebra.signs import Context
from verify._search.points.solving import Equation
from verify._search.points.trees import ZERO, at_call, size, tree_of

_JUMPS = (1, -1, 2)
_LARGEST_FACTORED = 150
_LARGEST_DEFINED = 400


@lru_cache(maxsize=4096)
def landmarks(formula: Node) -> tuple[Equation, ...]:
    """A tie, a kink, a jump, a pole, an edge of the domain, a vanishing factor."""
    found: list[Equation] = []
    for node in walk(formula, into_binders=False):
        if node.op in (*RELATIONS, "Min", "Max"):
            found += combinations(node.args[:6], 2)
        elif node.op not in ("+", "-", "neg"):
            outside = node.args[1:-1] if node.index else node.args
            found += [(arg, ZERO) for arg in outside if arg.op in ("+", "-")]
        if node.op in FUNCTIONS and node.free:
            found += _of_call(node)
        elif node.index and all(end.op != "oo" for arg in node.args[1:3] for end in walk(arg)):
            found.append((node.args[1], node.args[2]))
    return tuple(dict.fromkeys(found))


def _of_call(call: Node) -> Iterator[Equation]:
    function, argument = FUNCTIONS[call.op], call.args[0]
    if function.is_whole:
        yield from ((argument, number(jump)) for jump in _JUMPS)
    yield from ((argument, parse_tree(x)) for x, y in function.values.items() if y == "0" != x)
    # A function with a derivative of its own has no kink that its domain does not show.
    texts = [*function.domain, function.definition * (not function.derivative)]
    for formula in (at_call(text, call) for text in texts if text):
        if size(formula) <= _LARGEST_DEFINED and call not in walk(formula):
            yield from landmarks(formula)


def repeated_factors(condition: Node) -> Iterator[Equation]:
    """Where a comparison that was multiplied out touches without crossing."""
    for node in walk(condition, into_binders=False):
        if node.op in RELATIONS and size(node) <= _LARGEST_FACTORED:
            with suppress(Rejected):
                factors = factor(read(Context(), Node("-", node.args)))[1]
                yield from ((tree_of(base), ZERO) for base, count in factors if count > 1)
