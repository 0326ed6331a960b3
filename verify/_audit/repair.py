"""Constants that make a loss's joins smooth, by rescaling the part left of each bad join."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import mpmath as mp

from theory._formula import Node, number, substitute, unparse, variables
from theory._losses import Loss
from theory._losses.families import decimal_root
from verify._kernel import Rejected
from verify._kernel.balls import enclose, holds
from verify._kernel.loss_needs import inner_points
from verify._kernel.loss_pieces import Region, Shape, Z
from verify._kernel.real.context import NULL, POSITIVE, Fact
from verify._kernel.real.factors import reduced
from verify._kernel.real.reading import parse, power, read
from verify._kernel.real.terms import ONE, Term, derivative
from verify._search.refuter import Point


@dataclass(frozen=True)
class Rescaling:
    """Left of the join, f(z) becomes factor * f(scale * z) + offset."""

    join: str
    factor: str
    scale: str
    offset: str


def repair_joins(loss: Node, shape: Shape, sample: Point) -> tuple[str, list[Rescaling]] | None:
    """An exactly smooth loss with the same tail, or None if no positive constants give one."""
    point = {name: parse(text) for name, text in sample.items()}
    inner = [inner_points(piece) for piece in shape.pieces]
    if None in inner:
        return None
    branches = [
        _branch(loss, {**point, "z": substitute(parse(str(points[0])), point)})
        for points in inner
        if points
    ]
    changes = []
    try:
        for index, join in reversed(list(enumerate(shape.joins))):
            assert isinstance(join.place, Term)
            joiner = _Joiner(shape, index, join.place, *branches[index : index + 2])
            if not joiner.is_smooth():
                branches[index], change = joiner.by_scaling() or joiner.by_shifting()
                changes.append(change)
    except Rejected:
        return None
    conditions = [*(f"z < {join.place}" for join in shape.joins), "True"]
    pairs = (f"({unparse(b)}, {c})" for b, c in zip(branches, conditions, strict=True))
    return f"Piecewise({', '.join(pairs)})", changes[::-1]


def _branch(node: Node, point: dict[str, Node]) -> Node:
    """The formula as typed, with the choices that it makes at this point."""
    if node.op == "Piecewise":
        pairs = zip(node.args[::2], node.args[1::2], strict=True)
        return _branch(next(value for value, when in pairs if holds(when, point)), point)
    args = [_branch(arg, point) for arg in node.args]
    if node.op in ("Abs", "Min", "Max") and "z" in variables(node):
        options = [args[0], Node("neg", (args[0],))] if node.op == "Abs" else args
        choose = min if node.op == "Min" else max
        return choose(options, key=lambda option: enclose(option, point, 256).mid())
    return Node(node.op, tuple(args), node.value)


class _Joiner:
    def __init__(self, shape: Shape, index: int, place: Term, left: Node, right: Node) -> None:
        self.shape, self.place, self.left = shape, place, left
        self.outside: Region = shape.outside
        self.region = shape.pieces[index].region
        self.value, self.slope = self._jet(right, shape.pieces[index + 1].region)

    def _jet(self, branch: Node, region: Region) -> tuple[Term, Term]:
        """The value and slope at the join."""
        term = region.work(read, branch)
        return self.shape.at(term, self.place), self.shape.at(derivative(term, "z"), self.place)

    def _ratio(self, top: Term, bottom: Term) -> Term:
        ratio = reduced(top * self.outside.work(power, bottom, -1))
        self.outside.require(Fact(ratio, POSITIVE))
        return ratio

    def is_smooth(self) -> bool:
        value, slope = self._jet(self.left, self.region)
        gaps = (value - self.value, slope - self.slope)
        return all(self.outside.shows(Fact(gap, NULL)) for gap in gaps)

    def by_shifting(self) -> tuple[Node, Rescaling]:
        return self._fitted(self.left, "1")

    def by_scaling(self) -> tuple[Node, Rescaling] | None:
        """Without an offset, the left part keeps its sign and its kind. A line needs no scaling."""
        with suppress(Rejected):
            value, slope = self._jet(self.left, self.region)
            if "z" not in derivative(self.region.work(read, self.left), "z").variables:
                return None
            if not self.place:
                scale: str | None = str(self._ratio(self.slope * value, self.value * slope))
            else:
                scale = self._solved_scale()
            if scale is not None:
                scaled = Node("*", (parse(scale), parse("z"))) if scale != "1" else parse("z")
                return self._fitted(substitute(self.left, {"z": scaled}), scale)
        return None

    def _solved_scale(self) -> str | None:
        """The k nearest to 1 at which f(k z) has the right ratio of slope to value at the join."""
        if variables(self.left) != ("z",) or (self.value + self.slope + self.place).variables:
            return None
        left = Loss(unparse(self.left))
        with mp.workdps(60):
            at, value, slope = (
                Loss(str(t)).precise(0) for t in (self.place, self.value, self.slope)
            )

            def mismatch(k: mp.mpf) -> mp.mpf:
                return k * left.precise(k * at, order=1) * value - left.precise(k * at) * slope

            for step in sorted(range(-80, 80), key=abs):
                low, high = (mp.mpf(2) ** (mp.mpf(step + shift) / 8) for shift in (0, 1))
                if mismatch(low) * mismatch(high) <= 0:
                    root = decimal_root(mismatch, low, high)
                    simple = Fraction(root).limit_denominator(1000)
                    return str(simple) if abs(simple - Fraction(root)) < 1e-18 else root
        return None

    def _fitted(self, part: Node, scale: str) -> tuple[Node, Rescaling]:
        """The factor gives the exact slope and the offset the exact value, even for a rounded scale."""
        value, slope = self._jet(part, self.region)
        factor = self._ratio(self.slope, slope)
        offset = self.value - factor * value
        change = Rescaling(str(self.place), _shown(factor), scale, _shown(offset))
        scaled = part if factor == ONE else Node("*", (parse(str(factor)), part))
        if self.outside.context.knows(Fact(offset, NULL)):
            return scaled, change
        if not _is_short(factor, offset):
            at_join = substitute(part, {"z": parse(str(self.place))})
            text = f"{self.value} + ({factor})*({unparse(part)} - ({unparse(at_join)}))"
            return parse(text), change
        return Node("+", (scaled, parse(str(offset)))), change


def _is_short(*terms: Term) -> bool:
    return all(len(str(term)) <= 24 or term.variables for term in terms)


def _shown(term: Term) -> str:
    if _is_short(term):
        return str(term)
    return str(enclose(parse(str(term)), {}, 512).str(12, radius=False))
