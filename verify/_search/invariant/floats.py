"""Run descent in floats, and evaluate a formula at every step, example and run at once.

A value is an array. Its last axis holds a vector's coordinates, and has length 1 for a number. The
axis before it follows the runs of SGD, and each index in scope has one more axis to the left. A
range is a pair of such arrays. NaN means undefined.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.optimize import nnls

from theory._descent import Array
from theory._errors import InputError
from theory._formula import Node, parse_tree, rational_value, walk
from theory._functions import FUNCTIONS, Function
from verify._theories.invariant.program import INDICES, REDUCTIONS, Program, free_indices, own_call

MAX_EXAMPLES = 200
MAX_STEPS = 2000
MAX_NUMBERS = 30_000_000
ROUNDING = 1e-9  # a comparison that fails by less than this share of its terms counts as met

_SMALL = 5000  # numbers; a larger result is not remembered

FALSE, UNKNOWN, TRUE = 0.0, 0.5, 1.0

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "E": lambda: _number(math.e),
    "pi": lambda: _number(math.pi),
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / np.where(b == 0, np.nan, b),
    "**": np.power,
    "neg": np.negative,
    "Abs": np.abs,
    "Min": lambda *values: reduce(np.minimum, values),
    "Max": lambda *values: reduce(np.maximum, values),
    "dot": lambda u, v: np.einsum("...k,...k->...", u, v)[..., None],
    "between": lambda low, high: (low, high),
}


@dataclass(frozen=True)
class Truth:
    """A condition's value, FALSE, UNKNOWN or TRUE, and the share by which it holds or fails."""

    value: Array
    slack: Array


class FloatRun:
    """The trajectories of one instance. Call its methods with NumPy's warnings switched off.

    `drawn` maps each name to a number or a list of coordinates, or to a list of those for a draw
    in each example. `picks` has a row for each run of SGD.
    """

    def __init__(
        self, program: Program, drawn: Mapping[str, Any], axes: int, picks: Any = None
    ) -> None:
        self.program, self.axes, self.picks = program, axes, picks
        self.factors: dict[str, float] = {}  # on the constants; what has been run is not redone
        self._constants_read = 0
        self._remembered: dict[tuple[Any, ...], Any] = {}  # results that no constant entered
        self._drawn: dict[str, Array] = {}
        self._tables: dict[str, Array] = {}
        for name, value in drawn.items():
            if program.draws[name].parameters:
                self._tables[name] = _table(np.stack([self._padded(entry) for entry in value]))
            else:
                self._drawn[name] = self._padded(value)

    def scalar(self, node: Node, scope: Mapping[str, float] | None = None) -> float:
        """A number that is the same in all runs."""
        numbers = {index: _number(value) for index, value in (scope or {}).items()}
        return float(self.value(node, numbers, 0).flat[0])

    @cached_property
    def n(self) -> int:
        n = self.count("P", 0, MAX_EXAMPLES) + self.count("N", 0, MAX_EXAMPLES)
        if not 1 <= n <= MAX_EXAMPLES:
            raise InputError(f"P + N must be from 1 to {MAX_EXAMPLES}, not {n}")
        return n

    @cached_property
    def steps(self) -> int:
        return self.count("T", 1, MAX_STEPS)

    def count(self, name: str, least: int, most: int) -> int:
        value = float(self._call(name, [], 0).flat[0])
        if not least <= value <= most or value % 1:
            raise InputError(f"{name} must be a whole number from {least} to {most}, not {value:g}")
        return int(value)

    @cached_property
    def rows(self) -> Array:
        return self.for_examples("z")[:, 0]

    def for_examples(self, name: str) -> Array:
        values = self._define(name, [_index(1, self.n, 0)], 1)
        return np.broadcast_to(values, (self.n, *values.shape[-2:]))

    @cached_property
    def support(self) -> Array:
        """The shares of the shortest convex combination of the rows; its length is the margin."""
        if not np.isfinite(self.rows).all():
            return np.ones(self.n)
        columns = np.vstack([self.rows.T / (np.abs(self.rows).max() or 1), np.ones(self.n)])
        shares = nnls(columns, np.eye(len(columns))[-1], maxiter=100 * self.n)[0]
        return shares / shares.sum()

    def everywhere(self, condition: Node) -> Truth:
        """The condition with axes t, i, j and run; an index that it does not use has length 1."""
        self._table("theta")
        scope = {
            index: _index(0, self.steps - 1, 2) if index == "t" else _index(1, self.n, 2 - position)
            for position, index in enumerate(INDICES)
            if index in free_indices(condition)
        }
        truth = self.truth(condition, scope, len(INDICES))
        runs = np.ones((1, 1, 1, 1 if self.picks is None else len(self.picks), 1))
        return Truth((truth.value * runs)[..., 0], (truth.slack * runs)[..., 0])

    def value(self, node: Node, scope: Mapping[str, Any], depth: int) -> Any:
        op, args = node.op, node.args
        if isinstance(node.value, Fraction):
            return _number(node.value)
        if op == "name":
            called = str(node.value)
            return scope[called] if called in scope else self._call(called, [], depth)
        if op == "Piecewise":
            result = _number(math.nan)
            for branch, when in reversed(list(zip(args[::2], args[1::2], strict=True))):
                chosen = self.truth(when, scope, depth).value
                result = np.where(chosen == FALSE, result, np.nan)
                result = np.where(chosen == TRUE, self.value(branch, scope, depth), result)
            return result
        if op in REDUCTIONS:
            return self._reduce(node, scope, depth)
        if op == "log" and args[0].op == "+" and args[0].args[0].value == 1:
            return np.log1p(self.value(args[0].args[1], scope, depth))
        values = [self.value(arg, scope, depth) for arg in args]
        if op == "e":
            return np.eye(self.axes)[None, int(values[0].item()) - 1]
        if own_call(node) or op in ("theta", "pick"):
            return self._call(own_call(node) or op, values, depth)
        if len(values) > 1 and values[0].size * values[1].size > MAX_NUMBERS:
            shape = np.broadcast_shapes(values[0].shape, values[1].shape)
            _refuse_if_huge(shape[:-1] if op == "dot" else shape)
        if op in FUNCTIONS:
            return self._function(FUNCTIONS[op], values, depth)
        return _OPERATIONS[op](*values)

    def _function(self, function: Function, values: list[Array], depth: int) -> Any:
        if function.numpy:
            return function.numpy(*values)
        scope = dict(zip(function.parameters, values, strict=True))
        return self.value(parse_tree(function.definition), scope, depth)

    def truth(self, node: Node, scope: Mapping[str, Any], depth: int) -> Truth:
        op = node.op
        if op == "true":
            return Truth(_number(TRUE), _number(math.inf))
        if op in ("and", "chain", "or", "not"):
            parts = [self.truth(arg, scope, depth) for arg in node.args]
            if op == "not":
                return Truth(1 - parts[0].value, -parts[0].slack)
            pick: Any = np.fmax if op == "or" else np.fmin
            return Truth(
                reduce(pick, [part.value for part in parts]),
                reduce(pick, [part.slack for part in parts]),
            )
        sign = -1 if op in ("<", "<=") else 1
        terms = [
            direction * self.value(term, scope, depth)
            for side, outer in zip(node.args, (sign, -sign), strict=True)
            for term, direction in _terms(side, outer)
        ]
        _refuse_if_huge(np.broadcast_shapes(*(term.shape for term in terms)))
        gap, size = reduce(np.add, terms), reduce(np.maximum, map(np.abs, terms))
        slack = gap / np.where(size > 0, size, 1)
        if op in ("==", "!="):
            holds = np.abs(slack) <= ROUNDING if op == "==" else gap != 0
            shown = np.where(holds, np.inf, -np.abs(slack))
        else:
            holds, shown = (slack >= -ROUNDING) & ((gap != 0) | (op in ("<=", ">="))), slack
        return Truth(np.where(np.isnan(slack), UNKNOWN, holds), shown)

    def _call(self, name: str, values: list[Any], depth: int) -> Any:
        if name in self._tables or name in ("x", "z", "weight", "theta", "pick"):
            return _look_up(self._table(name), values[0] - (name not in ("theta", "pick")))
        if name in self._drawn:
            return self._drawn[name]
        if name in self.program.constants:
            self._constants_read += 1
            return self.value(self.program.constants[name], {}, 0) * self.factors.get(name, 1)
        if name == "max_margin":
            return _number(np.linalg.norm(self.support @ self.rows))
        if not all(isinstance(value, np.ndarray) and value.size <= _SMALL for value in values):
            return self._define(name, values, depth)
        depth = depth if values else 0
        key = name, depth, *((value.shape, value.tobytes()) for value in values)
        if key in self._remembered:
            return self._remembered[key]
        reads = self._constants_read
        result = self._define(name, values, depth)
        if reads == self._constants_read and np.size(result[0]) * len(result) <= _SMALL:
            self._remembered[key] = result
        return result

    def _define(self, name: str, values: list[Any], depth: int) -> Any:
        definition = self.program.definitions[name]
        return self.value(
            definition.body, dict(zip(definition.parameters, values, strict=True)), depth
        )

    def _table(self, name: str) -> Array:
        if name == "theta" and name not in self._tables:
            self._descend()
        elif name not in self._tables:
            values = self.picks.T[..., None] if name == "pick" else self.for_examples(name)
            self._tables[name] = _table(values)
        return self._tables[name]

    def _descend(self) -> None:
        runs = 1 if self.picks is None else len(self.picks)
        _refuse_if_huge((self.steps, runs, self.axes))
        # An iterate is NaN until it is reached, so a step cannot use a later one.
        iterates = self._tables["theta"] = np.full((self.steps + 2, runs, self.axes), np.nan)
        rows, weights = self.rows, self.for_examples("weight")[:, 0, 0]
        iterates[0] = self._call("start", [], 0)
        for t in range(self.steps):
            theta = iterates[t]
            if self.picks is None:
                slopes = self._define("dloss", [(theta @ rows.T).T[..., None]], 1)
                gradient = (weights * slopes.ravel()) @ rows
            else:
                picked = self.picks[:, t] - 1
                slopes = self._define("dloss", [_OPERATIONS["dot"](rows[picked], theta)], 0)
                gradient = self.n * weights[picked, None] * slopes * rows[picked]
            iterates[t + 1] = theta - self._define("step", [_number(t)], 0) * gradient
        self._remembered.clear()  # some of it saw iterates that had not been reached

    def _reduce(self, node: Node, scope: Mapping[str, Any], depth: int) -> Array:
        low, high = self.value(node.args[1], scope, depth)
        broken = (low % 1 != 0) | (high % 1 != 0)
        first = int(np.where(broken, 0, low).min())
        last = int(np.where(broken, 0, high).max(initial=first))
        _refuse_if_huge((last - first,))
        index = _index(first, last, depth)
        body = self.value(node.args[2], {**scope, str(node.args[0].value): index}, depth + 1)
        inside = (low <= index) & (index <= high)
        _refuse_if_huge(np.broadcast_shapes(inside.shape, body.shape))
        combine, neutral = {"min_over": (np.min, np.inf), "max_over": (np.max, -np.inf)}.get(
            node.op, (np.sum, 0.0)
        )
        total = combine(np.where(inside, body, neutral), axis=0)
        count = inside.sum(axis=0)
        if node.op != "sum_over":
            broken = broken | (count == 0)
        return np.where(broken, np.nan, total / count if node.op == "mean_over" else total)

    def _padded(self, value: Any) -> Array:
        if not isinstance(value, list):
            return _number(value)
        return np.array([value + [0.0] * (self.axes - len(value))])


def named_axes(program: Program) -> int:
    """How many coordinates e(k) refers to."""
    bodies = [d.body for d in (*program.definitions.values(), *program.draws.values())]
    nodes = [*bodies, *program.given, *program.claims, program.probability]
    return max(
        int(rational_value(node.args[0]) or 1)
        for root in [*nodes, *filter(None, [program.control])]
        for node in walk(root)
        if node.op == "e"
    )


def _number(value: Any) -> Array:
    try:
        return np.array([[value]], dtype=float)
    except OverflowError:
        return np.array([[math.nan]])


def _index(first: int, last: int, depth: int) -> Array:
    return np.arange(first, last + 1, dtype=float).reshape(-1, *[1] * (depth + 2))


def _table(values: Array) -> Array:
    """With one more entry, NaN, for every index that does not exist."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])


def _look_up(table: Array, index: Array) -> Array:
    _refuse_if_huge((*index.shape[:-2], *table.shape[1:]))
    index = index[..., 0]
    exists = (index >= 0) & (index < len(table)) & (index % 1 == 0)
    return table[np.where(exists, index, -1).astype(int), np.arange(table.shape[1])]


def _terms(node: Node, sign: int) -> list[tuple[Node, int]]:
    """The summands with their signs. Their sizes say how much rounding a comparison can have."""
    if node.op in ("+", "-"):
        return _terms(node.args[0], sign) + _terms(node.args[1], sign if node.op == "+" else -sign)
    return [(node, sign)]


def _refuse_if_huge(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_NUMBERS:
        raise InputError(
            f"a formula needs over {MAX_NUMBERS:,} numbers at once on one instance; draw fewer "
            "examples or steps, or nest fewer sums"
        )
