"""An instance of a fixed shape, whose entries are still unknown."""

import random
import time
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, partial

from theory._formula import Node, name, number, substitute, walk
from theory._formula.declarations import Declarations
from theory._formula.tree import (
    INTEGER,
    OUTCOME,
    VECTOR,
    conjunction,
    fresh_name,
    with_arguments,
)
from verify._algebra import Rejected
from verify._algebra.balls import exact_value
from verify._logic.instances import Function, Value, Values, Writer
from verify._logic.witnesses import Witness, read_formula, variables_around
from verify._search.instances.families import AXIS, parameter
from verify._search.instances.shapes import Shape
from verify._search.instances.tidying import plain, shortest, text_of, tidy
from verify._search.points.trees import ONE, ZERO, build

MOST_UNKNOWNS = 300

_PARAMETER_NAMES = {INTEGER: "tij", OUTCOME: "o", "": "xyzsr", VECTOR: "xyzvp"}
# A summand for each variable z around a choice, in each style. Its coefficient is c.
_STARTS = ("10*z**2 + 10/z**2", "10*z**2", "1000*z**2 + 1000/z**2", "exp(Abs(z))")
_LATER = ("Abs(z)", "z**2", "exp(Abs(z))")
_CHOICES = ("c*z", "c*Min(Abs(z), 1)", "c*z**2", "c/z")


class OutOfTime(Exception):
    pass


class Draft(Writer):
    """Writes conditions out in unknowns, which it names as they come up.

    The seed draws the indices that entries decide. Without weights, the probabilities are unknown.
    """

    def __init__(
        self, scope: Declarations, shape: Shape, seed: int, deadline: float, weights: Sequence[Node]
    ) -> None:
        super().__init__(shape.dimension, weights)
        self.scope, self.shape, self.deadline = scope, shape, deadline
        self.unknowns: dict[str, bool] = {}  # whether each must be whole
        self.needs: list[Node] = []  # what the draft itself asks of them
        self._coefficients: dict[tuple[str, tuple[Value, ...], Node], Value] = {}
        self._keys: dict[str, dict[tuple[Value, ...], Value]] = {key: {} for key in scope}
        self._guesses: dict[Node, int] = {}
        self._choices: list[Value] = []
        self._chance = random.Random(seed)
        if not weights:
            shares = [ONE, *(self._positive() for _ in range(shape.outcomes - 1))]
            total = self.number(self.joined("+", shares))
            self.probabilities = [build("/", share, total) for share in shares]
        self.values: dict[str, Value | Function] = {AXIS: self.axis}
        self.values |= {key: number(value) for key, value in shape.integers.items()}
        for key in shape.families:
            function = cache(partial(self._call, key))
            self.values[key] = function if scope[key].parameters else function()

    @property
    def whole_unknowns(self) -> list[str]:
        return [key for key, is_whole in self.unknowns.items() if is_whole]

    def _spend(self, work: int) -> None:
        super()._spend(work)
        if (work > 1 or not self._work % 64) and time.monotonic() > self.deadline:
            raise OutOfTime

    def _unknown(self, sort: str) -> Value:
        if sort == VECTOR:
            return tuple(self.number(self._unknown("")) for _ in range(self.dimension))
        if len(self.unknowns) >= MOST_UNKNOWNS:
            raise Rejected("too many unknowns")
        self.unknowns[text := f"x{len(self.unknowns):03}"] = sort == INTEGER
        return name(text)

    def _positive(self) -> Node:
        unknown = self.number(self._unknown(""))
        self.needs.append(Node(">", (unknown, ZERO)))
        return unknown

    def _call(self, key: str, *arguments: Value) -> Value:
        family = self.shape.families[key]
        keys = tuple(self._key(arguments[k], self.scope[key].parameters[k]) for k in family.keys)
        values = {f"#{place}": argument for place, argument in enumerate(arguments)}
        for coefficient in family.coefficients:
            if (entry := (family.owner, keys, coefficient)) not in self._coefficients:
                is_positive = coefficient.text.startswith("$q")
                new = self._positive() if is_positive else self._unknown(coefficient.sort)
                self._coefficients[entry] = new
            values[coefficient.text] = self._coefficients[entry]
        value = self.term(family.formula, {**self.values, **values})
        if {self.scope[key].parameters[k] for k in family.keys} - {INTEGER, OUTCOME}:
            self.needs += [self._agreeing((keys, value), seen) for seen in self._keys[key].items()]
        self._keys[key][keys] = value
        return value

    def _key(self, argument: Value, sort: str) -> Value:
        if sort in (INTEGER, OUTCOME):
            return number(self.whole(self.number(argument)) or 0)
        return self.vector(argument) if sort == VECTOR else argument

    def _agreeing(self, *entries: tuple[tuple[Value, ...], Value]) -> Node:
        """Two entries of a table are at different places, or have the same value."""
        places = zip(*(_numbers_in(keys) for keys, _ in entries), strict=True)
        values = zip(*(_numbers_in([value]) for _, value in entries), strict=True)
        same = conjunction(Node("==", pair) for pair in values)
        return Node("or", (*(Node("!=", pair) for pair in places), same))

    def whole(self, written: Node) -> int | None:
        """An index that unknowns decide is guessed, and the guess becomes a condition on them."""
        if not written.free or not written.free <= self.unknowns.keys():
            return super().whole(written)
        if written.args:  # so that the guesses for k and k + 1 agree
            parts = [name(key) for key in sorted(written.free) if self.unknowns[key]]
            written = substitute(written, {x.text: number(self.whole(x) or 0) for x in parts})
        if not written.free:
            return super().whole(written)
        if written not in self._guesses:
            guess = self._guesses[written] = self._chance.choice([0, 0, 1, 1, 2, 2, 3, 4, -1])
            if written.op in ("floor", "ceil"):
                low, inner = guess - (written.op == "ceil"), written.args[0]
                above, below = (">=", "<") if written.op == "floor" else (">", "<=")
                self.needs += [
                    Node(above, (inner, number(low))),
                    Node(below, (inner, number(low + 1))),
                ]
            else:
                self.needs.append(Node("==", (written, number(guess))))
        return self._guesses[written]

    def choose(self, index: Node, values: Values) -> Value:
        around = [name(key) for key in variables_around(values) if key not in self.unknowns]
        if index.sort == VECTOR:
            self._choices.append(tuple(self._choice("", around) for _ in range(self.dimension)))
        elif index.text.startswith("start"):  # of an `eventually`: the later, the better
            reals = [z for z in around if z.value not in self.integers]
            late = self._summed(_STARTS[self.shape.style], reals, "")
            late = build("+", late, self._summed("Abs(z)", set(around) - set(reals), ""))
            first = number(10 * 100 ** (self.shape.style > 1))
            self._choices.append(build("+", Node("ceil", (late,)) if around else ZERO, first))
        else:
            self._choices.append(self._choice(index.sort, around))
        return self._choices[-1]

    def _choice(self, sort: str, around: Sequence[Node]) -> Node:
        style, offset = self.shape.style, self.number(self._unknown(sort))
        if sort != INTEGER or not around:
            return build("+", self._summed(_CHOICES[style], around, ""), offset)
        is_late = style < len(_LATER)
        varying = self._summed(_LATER[style] if is_late else "c*z", around, INTEGER)
        if style == 2 or not varying.free - self.unknowns.keys() <= self.integers:
            varying = Node("ceil", (varying,))
        return build("+", build("*", number(1 + is_late), varying), offset)

    def _summed(self, text: str, around: Sequence[Node] | set[Node], sort: str) -> Node:
        formula = read_formula(text, {"c": "", "z": ""})
        terms = [
            self.term(formula, {"z": z, "c": self._unknown(sort) if "c" in formula.free else ZERO})
            for z in sorted(around, key=lambda z: z.text)
        ]
        return self.number(self.joined("+", terms))

    def witness(self, exact: Mapping[str, Node]) -> Witness:
        """The instance with these values of the unknowns. It has no proofs yet."""

        def filled(value: Value) -> Node:
            if isinstance(value, Node):
                return shortest(tidy(substitute(value, exact)))
            total = ZERO
            for place, coordinate in enumerate(value, 1):
                axis = Node("apply", (name(AXIS, VECTOR), number(place)))
                total = plain("+", total, plain("*", filled(coordinate), axis))
            return total

        coefficients = {entry: filled(value) for entry, value in self._coefficients.items()}

        def position(keys: tuple[Value, ...]) -> list[Fraction]:
            return [exact_value(filled(part)) or Fraction(0) for part in _numbers_in(keys)]

        @cache
        def body(key: str) -> Node:
            if key in self.shape.integers:
                return number(self.shape.integers[key])
            family = self.shape.families[key]
            formula = inlined(family.formula)
            if not family.keys and not family.coefficients:
                return tidy(formula)
            entries = {
                tuple(map(filled, keys)): tidy(
                    substitute(
                        formula,
                        {c.text: coefficients[family.owner, keys, c] for c in family.coefficients},
                    )
                )
                for keys in sorted(self._keys[key], key=position)
            }
            if len(set(entries.values())) < 2:
                return next(iter(entries.values()), ZERO)
            branches = []
            for keys, entry in entries.items():
                pairs = zip(family.keys, keys, strict=True)
                sorts = self.scope[key].parameters
                tests = (Node("==", (parameter(place, sorts[place]), at)) for place, at in pairs)
                branches += [entry, conjunction(tests)]
            return Node("Piecewise", (*branches, ZERO, Node("true")))

        def inlined(node: Node, bound: frozenset[str] = frozenset()) -> Node:
            """With the claim's own names replaced by their values."""
            if node.op == "name":
                return body(node.text) if node.text in self.scope.keys() - bound else node
            if node.op == "apply" and node.args[0].text in self.scope:
                at = {f"#{k}": inlined(arg, bound) for k, arg in enumerate(node.args[1:])}
                return substitute(body(node.args[0].text), at)
            outside = (inlined(arg, bound) for arg in node.args[:-1])
            inside = (inlined(arg, bound | {node.index}) for arg in node.args[-1:])
            return with_arguments(node, (*outside, *inside))

        values = {}
        for key, entry in self.scope.items():
            formula, names = body(key), list[str]()
            taken = {*self.scope, *(part.index for part in walk(formula))}
            for sort in entry.parameters:
                free = [text for text in _PARAMETER_NAMES[sort] if text not in {*taken, *names}]
                names.append(fresh_name((*free, _PARAMETER_NAMES[sort][0])[0], {*taken, *names}))
            formula = substitute(formula, {f"#{k}": name(text) for k, text in enumerate(names)})
            values[f"{key}({', '.join(names)})" if names else key] = text_of(formula)
        weights = tuple(text_of(filled(weight)) for weight in self.probabilities)
        choices = tuple(text_of(filled(choice)) for choice in self._choices)
        return Witness(values, self.dimension, weights, choices)


def _numbers_in(values: Sequence[Value]) -> list[Node]:
    return [x for value in values for x in ((value,) if isinstance(value, Node) else value)]
