"""The standard facts about sums, means and products that the atoms at hand call for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from theory._formula import Node
from theory._formula.sorts import is_vector
from theory._formula.tree import INTEGER, binding
from verify._logic.normal import compared, polynomial, square, times
from verify._logic.polynomials import ONE, Polynomial, constant, of_atom, of_monomial
from verify._search.whole.contexts import Context, Effort, within
from verify._search.whole.division import inverses
from verify._search.whole.drafts import Fact
from verify._search.whole.instantiating import pattern_of
from verify._search.whole.lemmas import applied, over_range
from verify._search.whole.matching import head, matches
from verify._search.whole.powers import exponents, multiplied, raised
from verify._search.whole.ranges import INDEX, telescoping
from verify._search.whole.signs import sign
from verify._search.whole.summing import summed, total_of
from verify._search.whole.terms import at_index, atoms_in, bound_on, family
from verify._search.whole.termwise import ranges_in, sharings

_POWERS = ("exp", "**", "sqrt", "/")
_MINUS_ONE, _TWO = constant(-1), constant(2)


def single_terms(context: Context, atom: Node, known: Collection[Node], level: int) -> None:
    """A sum of terms of one sign is at least as large as any term that is spoken of."""
    inner, index = context.at_one_index(atom)
    if is_vector(atom) or not (found := sign(inner, at_index(atom, index))):
        return
    for place in dict.fromkeys(_places(atom, known, level)):
        if context.recall(("single term", atom, place)) or not context.prove(within(atom, place)):
            continue
        context.memo["single term", atom, place] = True
        values = over_range(atom, INDEX, f=at_index(atom, INDEX) * found.side)
        context.learn(applied(context, "one term", **values, k=place))


def _places(atom: Node, known: Collection[Node], level: int) -> Iterator[Node]:
    calls = [
        a for a in atoms_in(at_index(atom, INDEX).tree) if a.op == "apply" and INDEX.value in a.free
    ]
    for call in calls:
        for other in (other for other in known if head(other) == head(call)):
            yield from (m[INDEX.text] for m in matches(call, other, {INDEX.text: INDEX}) if m)
    if calls and level > 1:
        ends = frozenset().union(*(end.free for end in family(atom)))
        yield from (a for a in known if (a.op, a.sort) == ("name", INTEGER) and a.value not in ends)


def _ratio(top: Polynomial, bottom: Polynomial, index: Node) -> Polynomial | None:
    """If it is plain from their powers that it does not depend on the index."""
    powers = multiplied(exponents(top), raised(exponents(bottom), _MINUS_ONE))
    if any(index.value in base.free | power.tree.free for base, power in powers.items()):
        return None
    return _from_exponents(powers)


def _from_exponents(powers: Mapping[Node, Polynomial]) -> Polynomial:
    def power_of(base: Node, power: Polynomial) -> Node:
        if base.op == "E":
            return Node("exp", (power.tree,))
        if power.rational is not None and power.rational.denominator == 2:
            return Node("**", (Node("sqrt", (base,)), (power * 2).tree))
        return Node("**", (base, power.tree))

    return times(*(polynomial(power_of(*pair)) for pair in powers.items()))


def _has_powers(atom: Node) -> bool:
    return any(part.op in _POWERS for part in polynomial(atom.args[-1]).atoms)


def proportional(context: Context, first: Node, second: Node, level: int) -> bool:
    """Two sums whose terms differ by a constant factor."""
    if is_vector(first) != is_vector(second) or not (_has_powers(first) and _has_powers(second)):
        return True
    inner, index = context.at_one_index(first)
    options = []
    for atom, other in ((first, second), (second, first)):
        top, bottom = at_index(atom, index), at_index(other, index)
        if (ratio := _ratio(top, bottom, index)) is None:
            return True
        options.append((any(a.op == "/" for a in ratio.atoms), atom, top - times(ratio, bottom)))
    _, atom, gap = min(options, key=lambda option: option[0])
    if not inner.establish(compared(gap, "=="), Effort(1, 0)):
        return False
    return bool(context.learn(summed(context, atom, index, gap, "=="), solves_for=atom))


def geometric(context: Context, atom: Node, level: int) -> bool:
    """The next term is a constant multiple of this one, and their differences telescope."""
    if not _has_powers(atom):
        return True
    inner, index = context.at_one_index(atom)
    term, place = at_index(atom, index), of_atom(index)
    ratios = {step: _ratio(at_index(atom, place + step), term, index) for step in (1, -1)}
    if (ahead := ratios[1]) is None:
        return True
    step = -1 if inverses(ahead) else 1  # the base of an inverse might be 0
    gap = at_index(atom, place + step) - times(ratios[step] or ahead, term)
    if not inner.establish(compared(gap, "=="), Effort(1, 0)):
        return False
    potential = at_index(atom, of_atom(INDEX) + min(step, 0))
    for fact in (summed(context, atom, index, gap, "=="), telescoping(context, atom, potential)):
        context.learn(fact, is_for_rewriting=False)
    return True


def cauchy_schwarz(
    context: Context, binders: Sequence[Node], squared: Collection[Node], level: int
) -> None:
    """For three sums over one range, where one's term is the geometric mean of the others'."""
    _, index = context.at_one_index(binders[0])
    terms = [ONE, *(at_index(atom, index) for atom in binders if not is_vector(atom))]
    powers = {term: exponents(term) for term in terms}
    triples = [
        (c, a, b)
        for a, b in combinations(powers, 2)
        for c in powers
        if c not in (a, b) and (_is_between(c, a, b, powers) or _is_inner_product(c, a, b))
    ]
    stated = {
        ONE,
        *(at_index(atom, index) for atom in squared if family(atom) == family(binders[0])),
    }
    if level == 1:
        triples = [
            (c, a, b) for c, a, b in triples if {a, b} <= stated or (c in stated and c != ONE)
        ]
    sizes = (term for term in terms if term in stated and term.tree.op in ("Abs", "norm"))
    triples += [(size, ONE, square(size)) for size in sizes if square(size) not in terms]
    typed = context.search.memo.get("typed terms", ())
    roots = [at_index(root, index) for root in typed if root.args[0].sort == index.sort]
    for p, q in combinations(
        [root for root in dict.fromkeys(roots) if not is_vector(root.tree)][:4], 2
    ):
        if all(
            atom in squared
            for atom in total_of(binders[0], index, p * q).atoms
            if atom.index and atom.args[-1].op != "number"
        ):
            triples.append((times(p, q), square(p), square(q)))
    key = "Cauchy-Schwarz for means" if binders[0].op == "Mean" else "Cauchy-Schwarz for sums"
    names = "ZXY" if binders[0].op == "Mean" else "hfg"
    for triple in triples:
        if context.is_first_time((key, family(binders[0]), *triple)):
            values = over_range(binders[0], index, **dict(zip(names, triple, strict=True)))
            context.learn(applied(context, key, Effort(1, -1), **values))


def _is_between(
    middle: Polynomial,
    first: Polynomial,
    second: Polynomial,
    powers: Mapping[Polynomial, Mapping[Node, Polynomial]],
) -> bool:
    """An indicator may be left out of the outer terms, as it is at most 1."""
    rest = multiplied(powers[first], powers[second], raised(powers[middle], -_TWO))
    return all(base.op == "Piecewise" and base in powers[middle] for base in rest)


def _is_inner_product(middle: Polynomial, first: Polynomial, second: Polynomial) -> bool:
    if [atom.op for atom in middle.atoms] != ["dot"]:
        return False
    return {square(of_atom(vector)) for vector in middle.atoms[0].args} == {first, second}


def triangle(context: Context, atom: Node, _: int) -> bool:
    """The length of a sum or a mean of vectors is at most the sum or the mean of their lengths."""
    value = polynomial(atom.args[0])
    for binder in ranges_in(value):
        _inner, index = context.at_one_index(binder)
        for body, rest in sharings(context, value, binder, index):
            if not rest:
                key, function = ("means", "X") if binder.op == "Mean" else ("sums", "f")
                values = over_range(binder, index, **{function: body})
                context.learn(applied(context, f"triangle inequality for {key}", **values))
                break
    return True


def product_rules(context: Context, atom: Node, _: int) -> bool:
    """A product of exponentials, of a constant, or of several factors."""
    term = at_index(atom, INDEX)
    if INDEX.value not in term.tree.free:
        fact = applied(context, "constant product", **over_range(atom), c=term)
    elif len(term.parts) > 1:
        return True
    elif term.tree.op == "exp":
        fact = applied(
            context, "product of exponentials", **over_range(atom, INDEX, f=term.tree.args[0])
        )
    elif len(term.atoms) > 1 or term != of_atom(term.atoms[0]):
        first = of_atom(term.atoms[0])
        [(monomial, c)] = term.parts.items()
        rest = (
            of_monomial(
                tuple(
                    (a, k - (a == term.atoms[0]))
                    for a, k in monomial
                    if (a, k) != (term.atoms[0], 1)
                )
            )
            * c
        )
        fact = applied(context, "product of products", **over_range(atom, INDEX, f=first, g=rest))
    else:
        return True
    if fact and term.tree.op == "exp" and INDEX.value not in term.tree.free:
        fact = applied(
            context, "product of exponentials", **over_range(atom, INDEX, f=term.tree.args[0])
        )
    return bool(context.learn(fact, solves_for=atom))


def logarithm_of_product(context: Context, atom: Node, _: int) -> bool:
    inside = atom.args[0]
    if inside.op != "prod":
        return True
    fact = applied(context, "logarithm of a product", **over_range(inside, f=inside.args[-1]))
    return bool(context.learn(fact, solves_for=atom))


def compare_products(context: Context, first: Node, second: Node, level: int) -> bool:
    for low, high in ((first, second), (second, first)):
        values = over_range(first, INDEX, f=at_index(low, INDEX), g=at_index(high, INDEX))
        if context.learn(applied(context, "compare products", Effort(1, 0), **values)):
            return True
    return False


def added_up_steps(context: Context, fact: Fact) -> bool:
    """A bound on the change of something from each index to the next, added up over its range."""
    pattern = pattern_of(fact.formula)
    index = pattern.variable
    if index.sort != INTEGER or len(pattern.unknowns) > 1:
        return True
    bounds = ((bound_on(premise, index, side) for premise in pattern.premises) for side in (1, -1))
    limits = [next((end.tree for end in found if end is not None), None) for found in bounds]
    for step in pattern.conclusions if None not in limits else ():
        gap = polynomial(step.args[0])
        moving = {atom for atom in gap.atoms if index.value in atom.free and atom != index}
        binder = binding("sum", index, *filter(None, limits), gap.tree)
        if step.op == ">=" and not moving.isdisjoint(at_index(binder, of_atom(index) + 1).atoms):
            inner, place = context.at_one_index(binder)
            if inner.establish(compared(at_index(binder, place), ">=")):
                context.learn(summed(context, binder, place, at_index(binder, place), ">="))
    return True
