"""A formula in normal form, put back into the terms of the statement that it came from.

Normal forms multiply everything out. Wherever the monomials of one of the statement's own terms
occur together, at any values of its indices, that term takes their place.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import islice, product
from typing import NamedTuple

from theory._errors import InputError
from theory._formula import Node, name, number, substitute, variables, walk
from theory._formula.declarations import read_declarations
from theory._formula.definitions import head_names
from theory._formula.explicit import explicit
from theory._formula.parser import Declared
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import (
    INTEGER,
    OUTCOME,
    RELATIONS,
    VECTOR,
    binding,
    bound_variable,
    fresh_name,
    with_arguments,
)
from verify._algebra import Rejected
from verify._logic.normal import FALSE, normal, polynomial, times
from verify._logic.polynomials import Monomial, Polynomial, of_monomial
from verify._logic.sequents import opened
from verify._logic.statements import meaning_of
from verify._prove.notation import chained, spoken, with_range
from verify._theories import Statement

_MOST_INSTANCES = 30  # of one term, in one formula
_MOST_TERMS = 150
_MOST_MONOMIALS = 200
_MOST_PARAMETERS = 3
_ONE = number(1)
_USUAL_NAMES = {INTEGER: "ijkmt", "": "xyzr", VECTOR: "xyzv", OUTCOME: "o"}

# A rational number, times some factors that are ready to be shown, each with its power.
Summand = tuple[Fraction, list[tuple[Node, int]]]


class _Term(NamedTuple):
    """It may occur at any values of its `indices`. A defined one is `shown` by its name."""

    value: Node
    indices: tuple[Node, ...]
    shown: Node


class Folding:
    def __init__(self, statement: Statement) -> None:
        own, *lemmas = map(meaning_of, (statement, *statement.get("by", {}).values()))  # type: ignore[arg-type]
        formulas = [own.claim, *own.given, *(lemma.claim for lemma in lemmas)]
        found = dict.fromkeys(term for formula in formulas for term in _terms(formula, ()))
        self._definitions = defined = list(_defined_terms(statement))
        typed = [
            t._replace(shown=_abbreviated(t.value, defined)) for t in islice(found, _MOST_TERMS)
        ]
        self._terms = [*defined, *(term for term in typed if not term.value.is_condition)]
        self._comparisons = [term for term in typed if term.value.is_condition]
        self._defined = {(term.shown.args or [term.shown])[0].value for term in defined}
        self._binders = [part for formula in formulas for part in walk(formula) if part.index]
        self._scope, self._claim = own.scope, own.claim

    def text(self, formula: Node, names: Mapping[str, Node] = {}) -> str:
        """`names` has what some of its variables are to be called."""
        formula = normal(substitute(formula, names))
        if formula == normal(self._claim):
            return self.as_typed(self._claim)
        return spoken(self._node(formula)).text

    def as_typed(self, part: Node) -> str:
        """A part of the explicit statement, with the names of its definitions."""
        return spoken(_abbreviated(part, self._definitions)).text

    def index_for(self, binder: Node, taken: Collection[str] = ()) -> Node:
        """If it can, with the name that the statement has for an index of this range."""
        sort, ends = binder.args[0].sort, tuple(map(normal, binder.args[1:-1]))
        alike = [other for other in self._binders if other.args[0].sort == sort]
        alike.sort(key=lambda other: (_ends(other) != ends, _ends(other)[-1:] != ends[-1:]))
        wanted, taken = [*(o.index for o in alike), *_USUAL_NAMES[sort]], {*taken, *self._scope}
        free = (text for text in wanted if text not in taken and text not in binder.free)
        return name(next(free, fresh_name(wanted[0], taken | binder.free)), sort)

    def _node(self, node: Node) -> Node:
        if node == FALSE:
            return Node(">", (number(0), number(0)))
        if node.op in RELATIONS:
            return self._as_typed(normal(node)) or self._comparison(node)
        if node.index and node.is_condition:
            return self._binder(with_range(node))
        if node.is_condition:
            return chained(with_arguments(node, tuple(map(self._node, node.args))))
        return _sum(self._summands(polynomial(node)))

    def _as_typed(self, comparison: Node) -> Node | None:
        """One of the statement's own comparisons, if this is that at some values."""
        for value, term, at in _instances(self._comparisons, comparison):
            if value == comparison:
                return self._shown(term, at)
        return None

    def _shown(self, term: _Term, at: Mapping[str, Node]) -> Node:
        values = {k: v if v.op in ("name", "apply") else self._node(v) for k, v in at.items()}
        return _tidied(substitute(term.shown, values))

    def _comparison(self, node: Node) -> Node:
        """With each summand on the side where it is added, and the smaller side first."""
        summands = self._summands(polynomial(Node("-", node.args)))
        sizes = Counter(abs(c) for c, factors in summands if factors)
        unit = max(sizes, key=lambda size: (sizes[size], size == 1), default=Fraction(1))
        unit = unit if sizes[unit] > 1 else Fraction(1)
        more = _sum([(c / unit, factors) for c, factors in summands if c > 0])
        less = _sum([(-c / unit, factors) for c, factors in summands if c < 0])
        if node.op in ("==", "!=") or less.op == "number":
            return Node(node.op, (more, less))
        return Node(node.op.replace(">", "<"), (less, more))

    def _binder(self, binder: Node) -> Node:
        index = self.index_for(binder)
        parts = (*binder.args[1:-1], opened(binder, index))
        return binding(binder.op, index, *map(self._node, parts))

    def _summands(self, value: Polynomial) -> list[Summand]:
        found: list[Summand] = []
        if len(value.parts) <= _MOST_MONOMIALS:
            for expanded, term, at in self._terms_in(value):
                while multiple := _multiple(value, expanded):
                    scale, monomial = multiple
                    value -= times(of_monomial(monomial), expanded) * scale
                    found.append((scale, [*self._factors(monomial), (self._shown(term, at), 1)]))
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

    def _terms_in(self, value: Polynomial) -> list[tuple[Polynomial, _Term, dict[str, Node]]]:
        """The terms that may occur in it, after their normal forms, the longest first."""
        found: dict[Polynomial, tuple[_Term, dict[str, Node]]] = {}
        for instance, term, at in _instances(self._terms, value.tree):
            expanded, names = polynomial(instance), {part.value for part in walk(term.shown)}
            is_named = names & self._defined and set(expanded.atoms) - set(at.values())
            if len(expanded.parts) > 1 or is_named:
                found.setdefault(expanded, (term, at))
        order = sorted(found, key=lambda p: (-len(p.parts), -len(p.ordered[0][0])))
        return [(expanded, *found[expanded]) for expanded in order]


def _instances(terms: list[_Term], within: Node) -> Iterator[tuple[Node, _Term, dict[str, Node]]]:
    """The normal form of each term that may occur there, at each likely value of its indices."""
    arguments = _arguments(within)
    for term in terms:
        names = [index.text for index in term.indices]
        if term.value.free.difference(names) <= within.free:
            choices = product(*(arguments.get(index.sort, ()) for index in term.indices))
            for values in islice(choices, _MOST_INSTANCES):
                at = dict(zip(names, values, strict=True))
                with suppress(Rejected):
                    yield normal(substitute(term.value, at)), term, at


def _ends(binder: Node) -> tuple[Node, ...]:
    return tuple(map(normal, binder.args[1:-1]))


def _defined_terms(statement: Statement) -> Iterator[_Term]:
    """The sorts of a definition's parameters are the first under which its formula makes sense."""
    declared = read_declarations(statement.get("declare", ()))
    for head, body in statement.get("hints", {}).get("notation", {}).items():
        called, *parameters = head_names(head) if "count(" not in head else [head]
        options = product((INTEGER, VECTOR, ""), repeat=len(parameters))
        for sorts in options if len(parameters) <= _MOST_PARAMETERS else ():
            names = tuple(map(name, parameters, sorts))
            types = {variable.text: Declared((), variable.sort) for variable in names}
            with suppress(InputError):
                value = explicit(body, declared | types, statement["integer"])
                outcomes = {p for p in walk(value) if p.sort == OUTCOME and p.value in value.free}
                shown = Node("apply", (name(called), *names)) if names else name(called)
                if value.args and not value.is_condition:
                    indices = (*names, *(o for o in outcomes if o.op == "name"))
                    yield _Term(value, indices, shown)
                break


def _abbreviated(node: Node, defined: list[_Term]) -> Node:
    """A typed term, with the names of the definitions that were filled into it."""
    for term in defined:
        at = dict[str, Node]()
        if _matches(term.value, node, {index.text for index in term.indices}, at):
            return substitute(term.shown, at)
    return with_arguments(node, tuple(_abbreviated(arg, defined) for arg in node.args))


def _matches(pattern: Node, node: Node, open_: Collection[str], at: dict[str, Node]) -> bool:
    if pattern.op == "name" and pattern.text in open_:
        return at.setdefault(pattern.text, node) == node
    if pattern.index and node.op == pattern.op and node.index:
        renamed = opened(pattern, bound_variable(node))
        pattern = with_arguments(pattern, (node.args[0], *pattern.args[1:-1], renamed))
    is_alike = (pattern.op, pattern.value, len(pattern.args)) == (
        node.op,
        node.value,
        len(node.args),
    )
    return is_alike and all(
        _matches(part, other, open_, at)
        for part, other in zip(pattern.args, node.args, strict=True)
    )


def _terms(node: Node, indices: tuple[Node, ...]) -> Iterator[_Term]:
    """Its comparisons, products, sums and the like, each with the indices that it mentions."""
    is_a_term = node.args and not node.is_condition and node.op not in ("+", "-", "neg", "apply")
    if is_a_term or node.op in RELATIONS:
        own = tuple(index for index in indices if index.value in node.free)
        yield _Term(term := _without_numbers(node), own, term)
    for place, part in enumerate(node.args, 1):
        is_body = node.index and place == len(node.args)
        outer = tuple(index for index in indices if index.value != node.index)
        yield from _terms(part, (*outer, bound_variable(node)) if is_body else indices)


def _without_numbers(node: Node) -> Node:
    """A product, less its sign and its numerical factors."""
    if node.op == "neg":
        return _without_numbers(node.args[0])
    if node.op not in ("*", "/"):
        return node
    left, right = (_ONE if a.op == "number" else _without_numbers(a) for a in node.args)
    if right == _ONE or (left == _ONE and node.op == "*"):
        return left if right == _ONE else right
    return Node(node.op, (left, right))


def _arguments(term: Node) -> dict[str, list[Node]]:
    """By sort, what its functions are applied to: the values that an index may have here."""
    found: dict[str, dict[Node, None]] = {INTEGER: {}, OUTCOME: {}, "vector": {}, "": {}}
    called = {part.args[0].value for part in walk(term) if part.op == "apply"}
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
    for part in walk(term):
        if part.op in ("name", "apply") and part.free <= term.free and part.value not in called:
            found["vector" if is_vector(part) else part.sort].setdefault(part)
    return {sort: list(values) for sort, values in found.items()}


def _tidied(node: Node) -> Node:
    """With k + 1 - 1 as k, and with no index that has the name of one of its ends."""
    if node.index and node.index in variables(*node.args[1:-1]):
        index = name(fresh_name("j", node.free), node.args[0].sort)
        node = binding(node.op, index, *node.args[1:-1], opened(node, index))
    if (
        node.op in ("+", "-")
        and node.args[1].op == "number"
        and node.args[0].op in ("+", "-", "number")
        and is_integer(node)
    ):
        return polynomial(node).tree
    return with_arguments(node, tuple(map(_tidied, node.args)))


def _multiple(value: Polynomial, term: Polynomial) -> tuple[Fraction, Monomial] | None:
    """A number and a monomial, which times the term give summands of the value.

    A few may be missing, as where they have cancelled against those of another term.
    """
    for (lead, weight), (monomial, c) in product(term.ordered[:3], value.ordered):
        powers = dict(monomial)
        if lead and all(powers.get(atom, 0) >= count for atom, count in lead):
            left = ((atom, count - dict(lead).get(atom, 0)) for atom, count in monomial)
            rest = tuple(power for power in left if power[1])
            parts = (times(of_monomial(rest), term) * (c / weight)).parts
            shared = len(parts.items() & value.parts.items())
            if len(parts) == len(term.parts) and 3 * shared >= 2 * len(parts):
                return c / weight, rest
    return None


def _sum(summands: list[Summand]) -> Node:
    total = None
    for scale, factors in sorted(summands, key=lambda summand: summand[0] < 0):
        term = _product(abs(scale), factors)
        if total is None:
            total = term if scale > 0 else _negated(term)
        else:
            total = Node("+" if scale > 0 else "-", (total, term))
    return total or number(0)


def _negated(term: Node) -> Node:
    if term.op in ("*", "/"):
        return Node(term.op, (_negated(term.args[0]), term.args[1]))
    return Node("neg", (term,))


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
