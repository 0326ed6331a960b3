"""A formula in normal form, put back into the terms of the statement that it came from.

Normal forms multiply everything out. Wherever the monomials of one of the statement's own terms
occur together, at any values of its indices, that term takes their place.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import islice, product

from theory._formula import Node, number, substitute, walk
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import INTEGER, OUTCOME, RELATIONS, bound_variable, with_arguments
from verify._algebra import Rejected
from verify._logic.normal import FALSE, polynomial, times
from verify._logic.polynomials import Monomial, Polynomial, of_monomial
from verify._prove.notation import spoken, with_range

_MOST_INSTANCES = 30  # of one term, in one formula
_MOST_TERMS = 150
_MOST_MONOMIALS = 200

# A rational number, times some factors that are ready to be shown, each with its power.
Summand = tuple[Fraction, list[tuple[Node, int]]]


class Folding:
    def __init__(self, formulas: Iterable[Node]) -> None:
        """The formulas are explicit, and otherwise as they were typed."""
        found = (pair for formula in formulas for pair in _terms(formula, ()))
        self._terms = list(islice(dict.fromkeys(found), _MOST_TERMS))
        self._indices = [
            part for formula in formulas for part in walk(formula) if part.op == "index"
        ]

    def text(self, formula: Node) -> str:
        return spoken(self._node(formula)).text

    def _node(self, node: Node) -> Node:
        if node == FALSE:
            return Node(">", (number(0), number(0)))
        if node.op in RELATIONS:
            return self._comparison(node.op, polynomial(Node("-", node.args)))
        if node.index and node.is_condition:
            return self._binder(with_range(node))
        if node.is_condition:
            return with_arguments(node, tuple(map(self._node, node.args)))
        return _sum(self._summands(polynomial(node)))

    def _comparison(self, relation: str, gap: Polynomial) -> Node:
        """With each summand on the side where it is added, and the smaller side first."""
        summands = self._summands(gap)
        more = _sum([(c, factors) for c, factors in summands if c > 0])
        less = _sum([(-c, factors) for c, factors in summands if c < 0])
        if relation in ("==", "!=") or less.op == "number":
            return Node(relation, (more, less))
        return Node(relation.replace(">", "<"), (less, more))

    def _binder(self, binder: Node) -> Node:
        return with_arguments(binder, (binder.args[0], *map(self._node, binder.args[1:])))

    def _summands(self, value: Polynomial) -> list[Summand]:
        found: list[Summand] = []
        if len(value.parts) <= _MOST_MONOMIALS:
            for term, expanded in self._instances(value):
                while multiple := _multiple(value, expanded):
                    scale, monomial = multiple
                    value -= times(of_monomial(monomial), expanded) * scale
                    found.append((scale, [*self._factors(monomial), (term, 1)]))
        return found + [(c, self._factors(monomial)) for monomial, c in value.ordered]

    def _factors(self, monomial: Monomial) -> list[tuple[Node, int]]:
        factors = []
        for atom, count in sorted(monomial, key=lambda power: len(power[0].text)):
            if atom.op == "/":
                factors.append((self._node(atom.args[1]), -count))
            elif atom.op == "dot" and atom.args[0] == atom.args[1]:
                factors.append((Node("norm", (self._node(atom.args[0]),)), 2 * count))
            elif atom.index:
                factors.append((self._binder(atom), count))
            else:
                factors.append((with_arguments(atom, tuple(map(self._node, atom.args))), count))
        return factors

    def _instances(self, value: Polynomial) -> list[tuple[Node, Polynomial]]:
        """The terms that may occur in it, with their normal forms, the longest first."""
        known, found = value.tree.free, dict[Polynomial, Node]()
        arguments = _arguments(value.tree)
        for term, indices in self._terms:
            if not term.free - {index.value for index in indices} <= known:
                continue
            choices = product(*(arguments.get(index.sort, ()) for index in indices))
            for values in islice(choices, _MOST_INSTANCES):
                at = {index.text: value for index, value in zip(indices, values, strict=True)}
                instance = _tidied(substitute(term, at))
                with suppress(Rejected):
                    found.setdefault(polynomial(instance), instance)
        useful = [(term, p) for p, term in found.items() if len(p.parts) > 1]
        return sorted(useful, key=lambda pair: (-len(pair[1].parts), len(pair[0].text)))


def _terms(node: Node, indices: tuple[Node, ...]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Its products, powers, sums and the like, each with the indices around it that it mentions."""
    if node.args and not node.is_condition and node.op not in ("+", "-", "neg", "apply"):
        yield node, tuple(index for index in indices if index.value in node.free)
    for place, part in enumerate(node.args, 1):
        is_body = node.index and place == len(node.args)
        outer = tuple(index for index in indices if index.value != node.index)
        yield from _terms(part, (*outer, bound_variable(node)) if is_body else indices)


def _arguments(term: Node) -> dict[str, list[Node]]:
    """By sort, what its functions are applied to: the values that an index may have here."""
    found: dict[str, dict[Node, None]] = {INTEGER: {}, OUTCOME: {}, "vector": {}, "": {}}
    for call in (part for part in walk(term) if part.op in ("apply", "dot")):
        for argument in call.args[call.op == "apply" :]:
            if argument.free <= term.free:
                sort = (
                    "vector"
                    if is_vector(argument)
                    else argument.sort or INTEGER * is_integer(argument)
                )
                found[sort][argument] = None
                if sort == INTEGER:
                    found[sort][(polynomial(argument) - 1).tree] = None
    return {sort: list(values) for sort, values in found.items()}


def _tidied(node: Node) -> Node:
    """With k + 1 - 1 as k."""
    if (
        node.op in ("+", "-")
        and node.args[1].op == "number"
        and node.args[0].op in ("+", "-", "number")
        and is_integer(node)
    ):
        return polynomial(node).tree
    return with_arguments(node, tuple(map(_tidied, node.args)))


def _multiple(value: Polynomial, term: Polynomial) -> tuple[Fraction, Monomial] | None:
    """A number and a monomial, which times the term give nothing but summands of the value."""
    lead, weight = term.ordered[0]
    for monomial, c in value.ordered:
        powers = dict(monomial)
        if all(powers.get(atom, 0) >= count for atom, count in lead):
            left = ((atom, count - dict(lead).get(atom, 0)) for atom, count in monomial)
            rest = tuple(power for power in left if power[1])
            parts = (times(of_monomial(rest), term) * (c / weight)).parts
            if len(parts) > 1 and parts.items() <= value.parts.items():
                return c / weight, rest
    return None


def _sum(summands: list[Summand]) -> Node:
    total = None
    for scale, factors in sorted(summands, key=lambda summand: summand[0] < 0):
        term = _product(abs(scale), factors)
        if total is None:
            total = term if scale > 0 else Node("neg", (term,))
        else:
            total = Node("+" if scale > 0 else "-", (total, term))
    return total or number(0)


def _product(scale: Fraction, factors: list[tuple[Node, int]]) -> Node:
    def side(whole: int, sign: int) -> Node:
        powers = [
            base if count == sign else Node("**", (base, number(abs(count))))
            for base, count in factors
            if count * sign > 0
        ]
        return reduce(_times, [number(whole)] * (whole > 1 or not powers) + powers)

    above, below = side(scale.numerator, 1), side(scale.denominator, -1)
    return above if below == number(1) else Node("/", (above, below))


def _times(left: Node, right: Node) -> Node:
    """Without needless brackets."""
    if right.op in ("*", "/"):
        return Node(right.op, (_times(left, right.args[0]), right.args[1]))
    return Node("*", (left, right))
