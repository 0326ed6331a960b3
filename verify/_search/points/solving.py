"""Solve an equation for one variable, on trees. A root may be spurious: callers evaluate it."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import combinations, zip_longest

from theory._formula import Node, name, number, rational_value, variables, walk

ZERO, ONE, TWO = number(0), number(1), number(2)

_LARGEST_DEGREE = 4
_LARGEST_TREE = 400

Polynomial = list[Node]


def build(op: str, *args: Node) -> Node:
    """A node, with arithmetic on numbers done and neutral elements dropped."""
    node = Node(op, args)
    if op != "**" and all(arg.op == "number" for arg in args):
        value = rational_value(node)
        return node if value is None else number(value)
    if (op in ("+", "-") and args[1] == ZERO) or (op in ("*", "/", "**") and args[1] == ONE):
        return args[0]
    if (op == "+" and args[0] == ZERO) or (op == "*" and args[0] == ONE):
        return args[1]
    if (op in ("*", "/", "**") and args[0] == ZERO) or (op == "*" and args[1] == ZERO):
        return ZERO
    if op == "-" and args[0] == args[1]:
        return ZERO
    return build("neg", args[1]) if op == "-" and args[0] == ZERO else node


def size(node: Node) -> int:
    return sum(1 for _ in walk(node))


def roots(left: Node, right: Node, variable: str) -> list[Node]:
    """Values of the variable, in terms of the others, at which the two sides may be equal."""
    if variable in variables(right):
        left, right = (
            (Node("-", (left, right)), ZERO) if variable in variables(left) else (right, left)
        )
    if size(left) > _LARGEST_TREE:
        return []
    return [root for root in _solve(left, right, variable) if size(root) <= _LARGEST_TREE]


def _solve(node: Node, target: Node, variable: str) -> Iterator[Node]:
    if node.op == "name":
        yield target
        return
    holders = [index for index, arg in enumerate(node.args) if variable in variables(arg)]
    if node.op in ("Min", "Max") or (node.op == "*" and target == ZERO):
        smaller = [(node.args[index], target) for index in holders]
    elif len(holders) == 1:
        smaller = [(node.args[holders[0]], value) for value in _invert(node, holders[0], target)]
    else:
        smaller = _solve_quadratic(node, target, variable)
    for part, value in smaller:
        yield from _solve(part, value, variable)


def _invert(node: Node, index: int, target: Node) -> list[Node]:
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
            root = ONE if target == ONE else build("**", target, build("/", ONE, other))
            exponent = rational_value(other) or Fraction(1, 2)
            if exponent % 2 == 1 and target != ZERO:
                return [root, build("neg", build("**", build("neg", target), number(1 / exponent)))]
            return _both_signs(root) if exponent % 2 == 0 else [root]
        case "**", 1 if target != ZERO:
            return [build("/", _log(target), _log(other))]
        case "neg", _:
            return [build("neg", target)]
        case "Abs", _:
            return _both_signs(target)
        case "sqrt", _:
            return [build("*", target, target)]
        case "exp", _ if target != ZERO:
            return [_log(target)]
        case "log", _:
            return [ONE if target == ZERO else build("exp", target)]
        case "tanh", _:
            ratio = build("/", build("+", ONE, target), build("-", ONE, target))
            return [build("/", _log(ratio), TWO)]
        case "sinh" | "cosh", _:
            square = build("+" if node.op == "sinh" else "-", build("*", target, target), ONE)
            root = _log(build("+", target, build("sqrt", square)))
            return [root] if node.op == "sinh" else _both_signs(root)
    return []


def _log(node: Node) -> Node:
    return ZERO if node == ONE else build("log", node)


def _both_signs(node: Node) -> list[Node]:
    return [node] if node == ZERO else [node, build("neg", node)]


def _solve_quadratic(node: Node, target: Node, variable: str) -> list[tuple[Node, Node]]:
    """Treat the node as a ratio of polynomials in one subterm, such as x or exp(x)."""
    cores = list(dict.fromkeys(_cores(node, variable)))
    if len(cores) != 1 or cores[0] == node:
        return []
    try:
        coefficients, _ = _ratio(Node("-", (node, target)), cores[0], variable)
    except OverflowError:
        return []
    found = []
    while coefficients and coefficients[-1] == ZERO:
        coefficients.pop()
    while coefficients and coefficients[0] == ZERO:
        coefficients, found = coefficients[1:], [ZERO]
    match coefficients:
        case [c, b]:
            found.insert(0, build("/", build("neg", c), b))
        case [c, b, a]:
            square = build("-", build("*", b, b), build("*", number(4), build("*", a, c)))
            halves = [build("-", root, b) for root in _both_signs(build("sqrt", square))]
            found = [build("/", half, build("*", TWO, a)) for half in halves] + found
    return [(cores[0], root) for root in found]


def _small_exponent(node: Node) -> int | None:
    exponent = rational_value(node.args[1]) if node.op == "**" else None
    return int(exponent) if exponent in range(1, _LARGEST_DEGREE + 1) and exponent else None


def _cores(node: Node, variable: str) -> Iterator[Node]:
    if node.op in ("+", "-", "*", "/", "neg") or _small_exponent(node):
        for arg in node.args:
            yield from _cores(arg, variable)
    elif variable in variables(node):
        yield node


def _ratio(node: Node, core: Node, variable: str) -> tuple[Polynomial, Polynomial]:
    """Coefficients of numerator and denominator, lowest first. OverflowError if they grow."""
    if node == core:
        return [ZERO, ONE], [ONE]
    if variable not in variables(node):
        return [node], [ONE]
    top, bottom = _ratio(node.args[0], core, variable)
    if node.op == "neg":
        return [build("neg", c) for c in top], bottom
    if exponent := _small_exponent(node):
        return reduce(_times, [top] * exponent), reduce(_times, [bottom] * exponent)
    other_top, other_bottom = _ratio(node.args[1], core, variable)
    if node.op == "*":
        return _times(top, other_top), _times(bottom, other_bottom)
    if node.op == "/":
        return _times(top, other_bottom), _times(bottom, other_top)
    if bottom != other_bottom:
        top, other_top = _times(top, other_bottom), _times(other_top, bottom)
        bottom = _times(bottom, other_bottom)
    return [build(node.op, *pair) for pair in zip_longest(top, other_top, fillvalue=ZERO)], bottom


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    product = [ZERO] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            product[i + j] = build("+", product[i + j], build("*", a, b))
    if len(product) > _LARGEST_DEGREE + 1 or sum(map(size, product)) > _LARGEST_TREE:
        raise OverflowError
    return product


def landmarks(condition: Node) -> list[tuple[Node, Node]]:
    """Equations that hold where something happens: a tie, a kink, a pole, a vanishing factor."""
    found: list[tuple[Node, Node]] = []
    for node in walk(condition, into_binders=False):
        if node.op in ("<", "<=", ">", ">=", "==", "!=", "Min", "Max"):
            found += combinations(node.args[:6], 2)
        elif node.op not in ("+", "-", "neg"):
            found += [(arg, ZERO) for arg in node.args if arg.op in ("+", "-")]
        if node.op == "log":
            found.append((node.args[0], ONE))
    return list(dict.fromkeys(found))


def stands_alone(condition: Node, variable: str) -> bool:
    """Whether the condition reads as a bound on the variable."""
    return name(variable) in condition.args
