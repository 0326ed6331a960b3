"""Solve an equation for one variable, on trees. A root may be spurious: callers evaluate it.

Where the variable occurs once, each operation around it is undone. Otherwise the equation is
multiplied out. It is solved if it is a quadratic in some power, or equates two products of powers.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache, reduce

from theory._formula import Node, number, parse_tree, rational_value, substitute
from theory._functions import AXIOMS, FUNCTIONS
from verify._search.points.trees import ONE, TWO, ZERO, at_call, build, size

_LARGEST_DEGREE = 4
_MOST_SUMMANDS = 8
_LARGEST_TREE = 2500
_LARGEST_EXPANSION = 800
_MOST_REWRITES = 3
_MOST_SHIFTS = 2

# Each product of powers of subterms that hold the variable, and what multiplies it.
Powers = frozenset[tuple[Node, Fraction]]
Sum = dict[Powers, Node]
Equation = tuple[Node, Node]

_NO_POWERS: Powers = frozenset()
_UNIT: Sum = {_NO_POWERS: ONE}


@lru_cache(maxsize=20_000)
def roots(left: Node, right: Node, variable: str) -> tuple[Node, ...]:
    """Values of the variable, in terms of the others, at which the two sides may be equal."""
    if variable in right.free:
        left, right = (Node("-", (left, right)), ZERO) if variable in left.free else (right, left)
    if variable not in left.free or size(left) > _LARGEST_TREE:
        return ()
    found = _solve(left, right, variable, _MOST_REWRITES)
    return tuple(dict.fromkeys(root for root in found if size(root) <= _LARGEST_TREE))


def _solve(node: Node, target: Node, variable: str, rewrites: int) -> Iterator[Node]:
    if node.op == "name":
        yield target
    if node.op == "name" or node.index or rewrites < 0:
        return
    holders = [index for index, arg in enumerate(node.args) if variable in arg.free]
    if node.op in ("Min", "Max", "Piecewise") or (node.op == "*" and target == ZERO):
        smaller = [(node.args[i], target) for i in holders if not node.args[i].is_condition]
    elif node.op in FUNCTIONS:
        smaller = _undo_call(node, target)
    elif len(holders) == 1:
        smaller = [(node.args[holders[0]], value) for value in _undo(node, holders[0], target)]
    else:
        smaller, rewrites = _multiplied_out(Node("-", (node, target)), variable), rewrites - 1
    for part, value in smaller:
        if variable in part.free:
            yield from _solve(part, value, variable, rewrites)


def _undo(node: Node, index: int, target: Node) -> list[Node]:
    """The values of one argument at which the node equals the target."""
    other = node.args[index - 1]
    match node.op, index:
        case "+", _:
            return [build("-", target, other)]
        case "*", _:
            return [build("/", target, other)]
        case "-", 0:
            return [build("+", target, other)]
        case "/", 0:
            return [build("*", target, other)]
        case "-", 1:
            return [build("-", other, target)]
        case "/", 1 if target != ZERO:
            return [build("/", other, target)]
        case "**", 0:
            return _bases(other, target)
        case "**", 1 if _may_be_positive(target):
            return [build("/", _log(target), _log(other))]
        case "neg", _:
            return [build("neg", target)]
        case "Abs", _:
            return _both_signs(target)
    return []


def _bases(exponent: Node, target: Node) -> list[Node]:
    count = rational_value(exponent)
    if count == 0 or (target == ZERO and (count or 1) < 0):
        return []
    inverse = build("/", ONE, exponent if count is None else number(count))
    root = ONE if target == ONE else build("**", target, inverse)
    if count is None or count.denominator > 1 or abs(count) == 1:
        return [root]
    if count % 2 == 0:
        return _both_signs(root)
    return [root, build("neg", build("**", build("neg", target), inverse))]


def _undo_call(call: Node, target: Node) -> list[Equation]:
    """As in the algebra, exp and log belong to the powers. The table gives every other inverse."""
    function, argument = FUNCTIONS[call.op], call.args[0]
    if call.op == "exp":
        return [(argument, _log(target))] if _may_be_positive(target) else []
    if call.op == "log":
        return [(argument, ONE if target == ZERO else Node("exp", (target,)))]
    if inverses := _inverses(function.name):
        return [(argument, substitute(inverse, {"y": target})) for inverse in inverses]
    if function.definition:
        return [(at_call(function.definition, call), target)]
    known = function.values.items()
    return [(argument, parse_tree(x)) for x, y in known if parse_tree(y) == target]


@cache
def _inverses(function: str) -> tuple[Node, ...]:
    """Formulas in y for places where the function is y. Its shifts may give further branches."""
    found = _after_shifts(function, parse_tree("y"), "+", _MOST_SHIFTS)
    found += _after_shifts(function, parse_tree("y"), "-", _MOST_SHIFTS)
    return tuple(dict.fromkeys(found))


def _after_shifts(function: str, y: Node, way: str, shifts: int) -> list[Node]:
    """A shift may turn a function into plus or minus another: cos(x - pi/2) is sin(x)."""
    pairs = [pair for pair in _inverse_pairs() if function in pair]
    found = [Node(inner if outer == function else outer, (y,)) for outer, inner in pairs]
    if shifts and (shift := FUNCTIONS[function].shift):
        other = parse_tree(shift.up if way == "+" else shift.down)
        if other.op == "neg":
            other, y = other.args[0], build("neg", y)
        if other.op in FUNCTIONS:
            places = _after_shifts(other.op, y, way, shifts - 1)
            found += [Node(way, (place, parse_tree(shift.step))) for place in places]
    return found


@cache
def _inverse_pairs() -> tuple[tuple[str, str], ...]:
    """The functions f and g for which the table says that f(g(x)) is x."""
    pairs = [(f.name, g) for f in FUNCTIONS.values() for g, text in f.after.items() if text == "x"]
    for axiom in AXIOMS.values():
        match parse_tree(axiom.claim):
            case Node("==", (Node(f, (Node(g, (x,)),)), same)) if x == same and x.op == "name":
                pairs.append((f, g))
    return tuple(pairs)


def _may_be_positive(node: Node) -> bool:
    return not isinstance(node.value, Fraction) or node.value > 0


def _log(node: Node) -> Node:
    if node.op == "exp":
        return node.args[0]
    if node.op == "**":
        return build("*", node.args[1], _log(node.args[0]))
    return ZERO if node == ONE else ONE if node.op == "E" else Node("log", (node,))


def _both_signs(node: Node) -> list[Node]:
    return [node] if node == ZERO else [node, build("neg", node)]


def _multiplied_out(gap: Node, variable: str) -> list[Equation]:
    """Simpler equations, one of which holds where the gap vanishes."""
    try:
        parts, _ = _ratio(gap, variable)
    except OverflowError:
        return []
    bases = {base for powers in parts for base, _ in powers}
    if len(bases) == 1:
        by_exponent = {sum((e for _, e in powers), Fraction(0)): c for powers, c in parts.items()}
        return _quadratic(bases.pop(), by_exponent)
    if len(parts) != 2:
        return []
    (first, a), (second, b) = parts.items()
    ratio = _product(first, frozenset((base, -e) for base, e in second))
    value = build("/", build("neg", b), a)
    if len(ratio) == 1:
        [(base, exponent)] = ratio
        return [(build("**", base, number(exponent)), value)]
    if not _may_be_positive(value):
        return []
    logs = [build("*", number(e), _log(base)) for base, e in sorted(ratio, key=repr)]
    return [(reduce(lambda x, y: build("+", x, y), logs), _log(value))]


def _quadratic(base: Node, by_exponent: dict[Fraction, Node]) -> list[Equation]:
    least = min(by_exponent)
    found = [(base, ZERO)] * (least > 0)
    steps = [exponent - least for exponent in by_exponent]
    step = Fraction(
        math.gcd(*(s.numerator for s in steps)), math.lcm(*(s.denominator for s in steps))
    )
    if not step or max(steps) > 2 * step:
        return found
    c, b, a = (by_exponent.get(least + k * step, ZERO) for k in range(3))
    if a == ZERO:
        values = [build("/", build("neg", c), b)]
    else:
        square = build("-", build("*", b, b), build("*", number(4), build("*", a, c)))
        halves = [build("-", root, b) for root in _both_signs(build("sqrt", square))]
        values = [build("/", half, build("*", TWO, a)) for half in halves]
    return [(build("**", base, number(step)), value) for value in values] + found


def _ratio(node: Node, variable: str) -> tuple[Sum, Sum]:
    """Numerator and denominator. OverflowError if they grow."""
    if variable not in node.free:
        return ({} if node == ZERO else {_NO_POWERS: node}), _UNIT
    if node.op not in ("+", "-", "*", "/", "neg"):
        return _power_ratio(*_as_power(node), variable)
    top, bottom = _ratio(node.args[0], variable)
    if node.op == "neg":
        return _combined("-", {}, top), bottom
    other_top, other_bottom = _ratio(node.args[1], variable)
    if node.op == "*":
        return _times(top, other_top), _times(bottom, other_bottom)
    if node.op == "/":
        return _times(top, other_bottom), _times(bottom, other_top)
    if bottom != other_bottom:
        top, other_top = _times(top, other_bottom), _times(other_top, bottom)
        bottom = _times(bottom, other_bottom)
    return _combined(node.op, top, other_top), bottom


def _as_power(node: Node) -> tuple[Node, Fraction]:
    """A base and a rational exponent, so that exp(-x) and exp(2*x) are powers of exp(x)."""
    match node:
        case Node("**", (base, exponent)) if count := rational_value(exponent):
            return base, count
        case Node("sqrt", (base,)):
            return base, Fraction(1, 2)
        case Node("exp", (Node("neg", inner),)):
            base, count = _as_power(Node("exp", inner))
            return base, -count
        case Node("exp", (Node("*", (scale, inner)),)) if count := rational_value(scale):
            return Node("exp", (inner,)), count
    return node, Fraction(1)


def _power_ratio(base: Node, exponent: Fraction, variable: str) -> tuple[Sum, Sum]:
    is_compound = base.op in ("+", "-", "*", "/", "neg")
    if is_compound and exponent.denominator == 1 and abs(exponent) <= _LARGEST_DEGREE:
        count = abs(int(exponent))
        top, bottom = (reduce(_times, [part] * count) for part in _ratio(base, variable))
    else:
        top, bottom = {frozenset([(base, abs(exponent))]): ONE}, _UNIT
    return (top, bottom) if exponent > 0 else (bottom, top)


def _combined(op: str, left: Sum, right: Sum) -> Sum:
    total = left | {powers: build(op, left.get(powers, ZERO), c) for powers, c in right.items()}
    return {powers: c for powers, c in total.items() if c != ZERO}


def _times(left: Sum, right: Sum) -> Sum:
    if left is _UNIT or right is _UNIT:
        return right if left is _UNIT else left
    total: Sum = {}
    for first, a in left.items():
        row = {_product(first, second): build("*", a, b) for second, b in right.items()}
        total = _combined("+", total, row)
    if len(total) > _MOST_SUMMANDS or sum(map(size, total.values())) > _LARGEST_EXPANSION:
        raise OverflowError
    return total


def _product(first: Powers, second: Powers) -> Powers:
    exponents = dict(first)
    for base, exponent in second:
        exponents[base] = exponents.get(base, 0) + exponent
    return frozenset(power for power in exponents.items() if power[1])
