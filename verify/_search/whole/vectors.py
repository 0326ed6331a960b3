"""The standard facts about the lengths and inner products at hand."""

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from itertools import combinations, product

from theory._formula import Node
from verify._logic.normal import inner_product, polynomial, times
from verify._logic.polynomials import ONE, Polynomial, of_atom, total
from verify._search.whole.combining import square_fact
from verify._search.whole.contexts import Context
from verify._search.whole.division import common_factor, quotient
from verify._search.whole.lemmas import applied
from verify._search.whole.terms import coordinates

_MOST_VECTORS, _MOST_IN_A_SQUARE = 7, 5


def take_out_factor(context: Context, atom: Node, _: int) -> bool:
    vector = polynomial(atom.args[0])
    parts = coordinates(vector)
    factor = reduce(common_factor, parts.values())
    if factor.rational is not None:
        return True
    rest = total(of_atom(part) * (quotient(c, factor) or ONE) for part, c in parts.items())
    fact = applied(context, "length of a multiple", c=factor, u=rest)
    return bool(context.learn(fact, solves_for=atom))


def cauchy_schwarz(
    context: Context, atoms: Collection[Node], level: int, is_mine: Callable[[Node], bool]
) -> None:
    """With the lengths where both are spoken of, and otherwise with their squares."""
    measured = [polynomial(atom.args[0]) for atom in atoms if atom.op == "norm"]
    squared = [of_atom(a.args[0]) for a in atoms if a.op == "dot" and a.args[0] == a.args[1]]
    typed = [v for v in context.search.memo.get("typed vectors", ()) if level > 1]
    vectors = list(dict.fromkeys([*measured, *squared, *typed]))[: _MOST_VECTORS + 2 * level]
    for u, v in combinations(vectors, 2):
        dots = inner_product(u, v).atoms
        crossed = [dot for dot in dots if dot.op == "dot" and dot.args[0] != dot.args[1]]
        is_spoken_of = bool(crossed) and all(dot in atoms for dot in crossed)
        is_measured = u in measured and v in measured
        is_wanted = is_spoken_of or (is_measured and (level > 1 or len(measured) < 3))
        if not is_wanted or not (is_mine(u.tree) or is_mine(v.tree)):
            continue
        key = "Cauchy-Schwarz" if u in measured or v in measured else "Cauchy-Schwarz, squared"
        if context.is_first_time((key, u, v)):
            context.learn(applied(context, key, u=u, v=v))


def triangles(context: Context, atom: Node, norms: Sequence[Node], level: int) -> None:
    """Cut the vector into one whose length is spoken of, and a rest."""
    whole = polynomial(atom.args[0])
    others = [polynomial(other.args[0]) for other in norms if other != atom]
    mine = coordinates(whole)
    if len(mine) < 2:
        return
    if level > 1 and not others:
        others = [of_atom(next(iter(mine)))]
    for other in others:
        theirs = coordinates(other)
        scales = (quotient(mine[part], c) for part, c in theirs.items() if part in mine)
        for scale in dict.fromkeys(filter(None, scales)):
            first = times(scale, other)
            rest = whole - first
            is_shorter = level > 1 and len(coordinates(rest)) < len(mine)
            is_useful = rest and (is_shorter or _is_made_of(rest, others, min(level, 2)))
            if is_useful and context.is_first_time(("triangle", frozenset([first, rest]))):
                context.learn(applied(context, "triangle inequality", u=first, v=rest))


def _is_made_of(vector: Polynomial, others: Sequence[Polynomial], most: int) -> bool:
    """Whether it is a multiple of one of the others, after taking away `most - 1` of them."""
    if any(_is_multiple(vector, other) for other in others):
        return True
    rests = (vector - other * side for other in others[:_MOST_VECTORS] for side in (1, -1))
    return most > 1 and any(_is_made_of(rest, others, most - 1) for rest in rests if rest)


def _is_multiple(vector: Polynomial, other: Polynomial) -> bool:
    mine, theirs = coordinates(vector), coordinates(other)
    if mine.keys() != theirs.keys():
        return False
    scales = {quotient(mine[part], theirs[part]) for part in mine}
    return len(scales) == 1 and None not in scales


def gram(context: Context, vectors: Sequence[Node]) -> None:
    """That the inner products of a few vectors form a positive semidefinite matrix.

    The squares of their simple combinations are the columns of a linear programme.
    """
    if not 3 <= len(vectors) <= _MOST_IN_A_SQUARE or not context.is_first_time(("gram", *vectors)):
        return
    weights = (0, 1, -1, 2, -2) if len(vectors) == 3 else (0, 1, -1)
    for choice in product(weights, repeat=len(vectors)):
        if sum(map(bool, choice)) > 1 and next(filter(None, choice)) > 0:
            root = total(of_atom(vector) * c for vector, c in zip(vectors, choice, strict=True))
            context.learn(square_fact(context, root), is_routine=True)
    if len(vectors) == 3:
        context.learn(
            applied(context, "Gram determinant", **dict(zip("uvw", vectors, strict=True)))
        )
