"""Conditions on the unknowns of a draft, sorted into bounds, definitions and the rest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce

from theory._formula import Node, name, walk
from verify._algebra.balls import holds
from verify._kernel.goals import consequences
from verify._search.instances.quadratics import closed
from verify._search.points.evaluation import normal_form, split
from verify._search.points.solving import roots
from verify._search.points.trees import ONE, TWO, ZERO, build

TRUE, FALSE = Node("and"), Node("or")

Bound = tuple[float, bool]  # and whether it is strict


class System:
    """An equation that can be solved for an unknown defines it, and so holds exactly.

    `goals` are the ways in which the last condition may hold. If it is the failure of a claim, then
    the margin of a goal says how far the claim is from failing.
    """

    def __init__(
        self, conditions: Sequence[Node], unknowns: Mapping[str, bool], *, spheres: bool = True
    ) -> None:
        self.unknowns = unknowns = dict(unknowns)
        self.definitions: dict[str, Node] = {}
        self._used: set[str] = set()  # by the definitions
        *others, last = (closed(normal_form(c), unknowns) for c in conditions)
        goal = decided(last)
        self.is_hopeless = goal == FALSE
        if self.is_hopeless:  # but how narrowly it misses tells whether larger sizes may do
            goal = normal_form(last)
        parts = [part for c in others for part in split(decided(c), "and")]
        *also, goal = split(goal, "and") or (TRUE,)
        if goal.op == "==" or not goal.free <= unknowns.keys():
            also, goal = [*also, goal], TRUE
        self.goals = split(goal, "or") or (FALSE,)
        parts = _propagated([fact for part in (*parts, *also) for fact in consequences(part)])
        parts = [self._on_a_sphere(part) for part in dict.fromkeys(parts)] if spheres else parts
        self.is_impossible = FALSE in parts
        self.low: dict[str, Bound] = dict.fromkeys(unknowns, (-math.inf, False))
        self.high: dict[str, Bound] = dict.fromkeys(unknowns, (math.inf, False))
        bounded = {part: key for part in parts if (key := self._bound(part))}
        parts = [part for part in dict.fromkeys(parts) if part != TRUE and not self._solve(part)]
        self.constraints = [p for p in parts if p not in bounded or bounded[p] in self.definitions]
        self.free = [key for key in unknowns if key not in self.definitions]
        self.is_impossible |= any(self.low[key][0] > self.high[key][0] for key in unknowns)

    def _on_a_sphere(self, part: Node) -> Node:
        """A vector of given length is a projection from a pole, so that it rounds to rationals.

        Returns what remains of the condition.
        """
        if part.op != "==":
            return part
        length, radius = sorted(part.args, key=lambda side: side.op != "sqrt")
        squares = _summands(length.args[0]) if length.op == "sqrt" else []
        keys = [s.args[0].text for s in squares if s.op == "*" and s.args[0] == s.args[1]]
        free = {key for key in keys if key in self.unknowns} - self.definitions.keys()
        if not 1 < len(squares) == len(free - self._reach(radius.free)):
            return part
        if not radius.free <= self.unknowns.keys() or any(map(self.unknowns.get, keys)):
            return part
        flat = [name(f"{key}_flat") for key in keys[1:]]
        self.unknowns |= {t.text: False for t in flat}
        size = reduce(partial(build, "+"), [Node("*", (t, t)) for t in flat])
        tops = [Node("-", (ONE, size)), *(Node("*", (TWO, t)) for t in flat)]
        for key, top in zip(keys, tops, strict=True):
            self.definitions[key] = build("*", radius, Node("/", (top, Node("+", (ONE, size)))))
            self._used |= self.definitions[key].free
        return decided(Node("<=", (ZERO, radius)))

    def _bound(self, part: Node) -> str | None:
        """The unknown that this compares with a rational number, which is noted as its bound."""
        if part.op not in ("<", "<="):
            return None
        (left, right), is_strict = part.args, part.op == "<"
        unknown, end = (left, right) if left.op == "name" else (right, left)
        is_plain = unknown.op == "name" and unknown.value in self.unknowns
        if not (is_plain and isinstance(end.value, Fraction) and abs(end.value) < 1e100):
            return None
        key, bound = unknown.text, (float(end.value), is_strict)
        if unknown is left:
            self.high[key] = min(self.high[key], bound, key=lambda b: (b[0], not b[1]))
        else:
            self.low[key] = max(self.low[key], bound)
        return key

    def _solve(self, part: Node) -> bool:
        if part.op != "==" or not part.free <= self.unknowns.keys():
            return False
        left, right = part.args
        alone = [side.text for side in part.args if side.op == "name"]
        for key in (*alone, *sorted(part.free, reverse=True)):
            if key in self.definitions or (self.unknowns[key] and len(part.free) > 1):
                continue
            if not self._is_linear(Node("-", part.args), key):
                continue
            if key in self._used and key in self._reach(part.free - {key}):
                continue
            for root in roots(left, right, key)[:1]:
                self.definitions[key] = root
                self._used |= root.free
                return True
        return False

    def _is_linear(self, node: Node, key: str) -> bool:
        """Whether the unknown occurs once, with a factor that cannot be 0."""
        while node.op != "name":
            holders = [arg for arg in node.args if key in arg.free]
            if len(holders) > 1 or node.op not in ("+", "-", "neg", "*", "/"):
                return False
            if node.op == "/" and key in node.args[1].free:
                return False
            others = (arg for arg in node.args if key not in arg.free)
            if node.op == "*" and not all(map(self._is_nonzero, others)):
                return False
            node = holders[0]
        return True

    def _is_nonzero(self, node: Node) -> bool:
        """Likely so: it is a constant, or is made of positive unknowns without subtraction."""
        if not node.free or node.op == "exp":
            return True
        is_positive = all(self.low[key] >= (0, True) for key in node.free)
        return is_positive and all(part.op != "-" for part in walk(node))

    def _reach(self, keys: frozenset[str]) -> set[str]:
        found, pending = set(keys), list(keys)
        while pending:
            new = self.definitions.get(pending.pop(), TRUE).free - found
            found |= new
            pending += new
        return found

    def defined_in_order(self) -> Iterator[str]:
        """Each defined unknown, after those that it needs."""
        known, pending = set(self.free), list(self.definitions)
        while pending:
            waiting = []
            for key in pending:
                if self.definitions[key].free <= known:
                    known.add(key)
                    yield key
                else:
                    waiting.append(key)
            pending = waiting[::-1]


def _summands(node: Node) -> list[Node]:
    return [term for arg in node.args for term in _summands(arg)] if node.op == "+" else [node]


def _propagated(parts: list[Node]) -> list[Node]:
    """Without the alternatives that another condition denies. They would lure the optimiser."""
    known, kept = set(parts), list[Node]()
    for part in parts:
        if part.op == "or":
            open_ways = [way for way in part.args if normal_form(way, negated=True) not in known]
            part = open_ways[0] if len(open_ways) == 1 else Node("or", tuple(open_ways))
        kept += consequences(part)
    return kept


def decided(condition: Node) -> Node:
    """A condition in normal form, without the parts that hold or fail whatever the unknowns are."""
    if condition.op not in ("and", "or"):
        if condition.args[0] == condition.args[1]:
            return TRUE if condition.op in ("==", "<=") else FALSE
        return condition if condition.free else TRUE if holds(condition, {}) else FALSE
    settling = FALSE if condition.op == "and" else TRUE
    parts = tuple(part for arg in condition.args for part in split(decided(arg), condition.op))
    if settling in parts:
        return settling
    return parts[0] if len(parts) == 1 else Node(condition.op, parts)
