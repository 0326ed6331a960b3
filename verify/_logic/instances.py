"""A formula on a finite instance, written out as a formula about real numbers."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import count

from theory._formula import Node, name, number
from theory._formula.tree import (
    INTEGER,
    OUTCOME,
    VECTOR,
    bound_variable,
    conjunction,
    implication,
    with_arguments,
)
from verify._algebra import Rejected
from verify._algebra.balls import exact_value, holds
from verify._algebra.terms import TooLarge
from verify._logic.normal import FALSE, TRUE, from_some_point_on

MAX_WORK = 2_000_000  # parts of formulas, counted once for each value of the indices around them

# A vector is its coordinates, and an outcome is its number, from 1.
Value = Node | tuple[Node, ...]
Function = Callable[..., Value]
Values = Mapping[str, Value | Function]

_ZERO, _ONE = number(0), number(1)
_JOINS = {"sum": "+", "prod": "*", "max": "Max", "min": "Min"}


class Writer:
    """Writes out sums, coordinates and means, and works out arithmetic on rational numbers.

    A written condition implies the one that it came from, at all values of its free variables:
    those stand for the indices of an `all` over a whole sort. For an `any`, `choose` gives a value.
    As everywhere in this logic, each term has a value, so 0*x is 0.
    """

    def __init__(self, dimension: int, probabilities: Sequence[Node]) -> None:
        self.dimension, self.probabilities = dimension, probabilities
        self.integers: set[str] = set()
        self._serials, self._work = count(1), 0

    def choose(self, index: Node, values: Values) -> Value:
        raise Rejected(f"the instance gives no value for {index.text}")

    def condition(self, node: Node, values: Values, sign: int = 1) -> Node:
        """`sign` is 1 if it is to be shown true, -1 if false, and 0 if it must be equivalent."""
        if node.op == "eventually":
            return self.condition(from_some_point_on(node), values, sign)
        if node.index:
            return self._quantified(node, values, sign)
        if not node.args or node.args[0].is_condition:
            sign = -sign if node.op == "not" else sign
            return with_arguments(node, tuple(self.condition(a, values, sign) for a in node.args))
        sides = [self.term(side, values) for side in node.args]
        if all(isinstance(side, Node) for side in sides):
            return Node(node.op, tuple(map(self.number, sides)))
        links = tuple(Node(node.op, pair) for pair in zip(*map(self.vector, sides), strict=True))
        return Node("and" if node.op == "==" else "or", links) if links[1:] else links[0]

    def term(self, node: Node, values: Values) -> Value:
        self._spend(1)
        match node.op:
            case "name" | "apply":
                called, *arguments = node.args or [node]
                value = values[str(called.value)]
                return (
                    value(*(self.term(a, values) for a in arguments)) if callable(value) else value
                )
            case "where":
                return self.term(node.args[0], values)
            case "Piecewise":
                return self._piecewise(node.args, values)
        if node.index:
            return self._gathered(node, values)
        return self.operation(node, [self.term(arg, values) for arg in node.args])

    def operation(self, node: Node, args: Sequence[Value]) -> Value:
        match node.op, args:
            case "dot", [u, v]:
                pairs = zip(self.vector(u), self.vector(v), strict=True)
                return self.joined("+", [self.operation(Node("*"), pair) for pair in pairs])
            case "norm", [u]:
                if self.dimension == 1:
                    return self.operation(Node("Abs"), self.vector(u))
                return Node("sqrt", (self.number(self.operation(Node("dot"), [u, u])),))
        if all(isinstance(arg, Node) for arg in args):
            return _worked_out(with_arguments(node, tuple(map(self.number, args))))
        is_scaling = node.op in ("*", "/")
        columns = [
            (a,) * self.dimension if is_scaling and isinstance(a, Node) else self.vector(a)
            for a in args
        ]
        return tuple(self.number(self.operation(node, row)) for row in zip(*columns, strict=True))

    def joined(self, op: str, terms: Sequence[Value]) -> Value:
        """In halves, to keep the tree shallow."""
        if not terms and op in ("Max", "Min"):
            return _ZERO
        if len(terms) < 2:
            return terms[0] if terms else _ONE if op == "*" else _ZERO
        middle = len(terms) // 2
        return self.operation(
            Node(op), [self.joined(op, t) for t in (terms[:middle], terms[middle:])]
        )

    def number(self, value: Value) -> Node:
        if not isinstance(value, Node):
            raise Rejected("a vector stands where a number is needed")
        return value

    def vector(self, value: Value) -> tuple[Node, ...]:
        """A number in a vector's place is the zero vector, or an empty sum of vectors."""
        return (_ZERO,) * self.dimension if isinstance(value, Node) else value

    def axis(self, place: Node) -> Value:
        chosen = self.whole(place)
        if chosen not in range(1, self.dimension + 1):
            raise Rejected(f"there is no axis({place.text})")
        return tuple(number(int(k + 1 == chosen)) for k in range(self.dimension))

    def whole(self, written: Node) -> int | None:
        """The value of an integer term, if it is known."""
        value = None if written.free else exact_value(written)
        return None if value is None else int(value)

    def _quantified(self, node: Node, values: Values, sign: int) -> Node:
        index, is_all = bound_variable(node), node.op == "all"

        def at(member: Value) -> Node:
            return self.condition(node.args[-1], {**values, node.index: member}, sign)

        ends = self._ends(node, values)
        if (members := self._members(ends)) is not None:
            parts = tuple(map(at, members))
            return conjunction(parts) if is_all else Node("or", parts) if parts else FALSE
        if not sign:
            raise Rejected(f"{index.text} has infinitely many values, inside a term")
        member = self._arbitrary(index) if is_all == (sign > 0) else self.choose(index, values)
        if not ends:
            return at(member)
        place = self.number(member)
        within = conjunction([Node("<=", (ends[0], place)), Node("<=", (place, ends[1]))])
        return implication(within, at(member)) if is_all else conjunction([within, at(member)])

    def _gathered(self, node: Node, values: Values) -> Value:
        def at(member: Value) -> Value:
            return self.term(node.args[-1], {**values, node.index: member})

        ends = self._ends(node, values)
        if (members := self._members(ends)) is None:
            member = self.number(self._arbitrary(bound_variable(node)))
            term = at(member)
            coordinates = (term,) if isinstance(term, Node) else term
            if node.op != "sum" or any(member.value in part.free for part in coordinates):
                raise Rejected(f"the range of {node.index} is not known")
            length = Node("+", (Node("-", (ends[1], ends[0])), _ONE))
            return self.operation(Node("*"), [Node("Max", (length, _ZERO)), term])
        if node.op == "Mean":
            pairs = zip(self.probabilities, map(at, members), strict=True)
            return self.joined("+", [self.operation(Node("*"), pair) for pair in pairs])
        return self.joined(_JOINS[node.op], [at(member) for member in members])

    def _ends(self, binder: Node, values: Values) -> list[Node]:
        if binder.args[0].sort == OUTCOME:
            return [_ONE, number(len(self.probabilities))]
        return [self.number(self.term(end, values)) for end in binder.args[1:-1]]

    def _members(self, ends: Sequence[Node]) -> Sequence[Value] | None:
        """The values of an index, or None if they cannot be listed."""
        low, high = map(self.whole, ends) if ends else (None, None)
        if low is None or high is None:
            return None
        self._spend(max(high - low, 0))
        return [number(k) for k in range(low, high + 1)]

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooLarge("the instance is too large to write out")

    def _piecewise(self, branches: tuple[Node, ...], values: Values) -> Value:
        kept: list[tuple[Value, Node]] = []
        for value, when in zip(branches[::2], branches[1::2], strict=True):
            written = self.condition(when, values, 0)
            truth = None if written.free else holds(written, {})
            if truth is not False:
                kept.append((self.term(value, values), TRUE if truth else written))
            if truth:
                break
        if not kept or kept[0][1] == TRUE:
            return kept[0][0] if kept else _ZERO

        def chosen(options: Sequence[Node]) -> Node:
            pairs = zip(options, kept, strict=True)
            return Node("Piecewise", tuple(part for x, (_, when) in pairs for part in (x, when)))

        if all(isinstance(value, Node) for value, _ in kept):
            return chosen([self.number(value) for value, _ in kept])
        return tuple(map(chosen, zip(*(self.vector(value) for value, _ in kept), strict=True)))

    def _arbitrary(self, index: Node) -> Value:
        size = self.dimension if index.sort == VECTOR else 1
        texts = [f"any_{next(self._serials)}" for _ in range(size)]
        self.integers.update(texts if index.sort == INTEGER else ())
        return tuple(map(name, texts)) if index.sort == VECTOR else name(texts[0])


def _worked_out(node: Node) -> Node:
    """The operation done, if it is on rational numbers and gives one, or has a neutral part."""
    match node.op, [arg.value if isinstance(arg.value, Fraction) else None for arg in node.args]:
        case _, numbers if None not in numbers:
            return node if (value := exact_value(node)) is None else number(value)
        case ("+" | "-", [_, 0]) | ("*" | "/", [_, 1]) | ("*" | "/", [0, _]):
            return node.args[0]
        case ("+", [0, _]) | ("*", [1, _] | [_, 0]):
            return node.args[1]
    return node
