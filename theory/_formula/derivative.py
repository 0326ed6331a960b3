"""The derivative of a formula, as a formula."""

from fractions import Fraction

from theory._errors import InputError
from theory._formula.domain import at_values, domain_conditions
from theory._formula.parser import parse_tree, rational_value
from theory._formula.tree import (
    Node,
    fold,
    number,
    substitute,
    unparse,
    variables,
    walk,
    with_arguments,
)
from theory._functions import FUNCTIONS

MAX_NODES = 5_000

_ZERO, _ONE, _TRUE = number(0), number(1), Node("true")
# a and b are the arguments; da and db are their derivatives.
_RULES = {
    "+": "da + db",
    "-": "da - db",
    "neg": "-da",
    "*": "da*b + a*db",
    "/": "(da - a/b*db)/b",
    "**": "a**b*(db*log(a) + b*da/a)",
}


def derivative(node: Node, variable: str, *, at_ties: bool = False) -> Node:
    """Defined only where the rules of differentiation apply, and so not at a kink or a join.

    With `at_ties`, a tie takes the slope of the branch that holds there, derivative or not.
    """

    def slope(part: Node) -> Node:
        return derivative(part, variable, at_ties=at_ties)

    op, args = node.op, node.args
    if variable not in variables(node):
        return Node("*", (_ZERO, node)) if _may_be_undefined(node) else _ZERO
    if op == "name":
        return _ONE
    if op == "**" and variable not in variables(args[1]):
        return _power_rule(args[0], args[1], slope(args[0]))
    if op in _RULES:
        parts = dict(zip("ab", args, strict=False))
        parts |= {f"d{key}": slope(part) for key, part in parts.items()}
        return _tidied(parse_tree(_RULES[op]), parts)
    if op in ("Abs", "Min", "Max"):
        return slope(_as_cases(node))
    if op == "Piecewise":
        value, when, *rest = args
        later = [slope(Node(op, tuple(rest))), _TRUE] if rest else []
        chosen = Node(op, (slope(value), when, *later))
        return chosen if at_ties else _only_where(chosen, _no_ties(when, variable))
    if op == "Integral":
        return _fundamental_theorem(node, variable, at_ties=at_ties)
    if op not in FUNCTIONS:
        raise InputError(f"there is no rule for the derivative of {unparse(node)}")
    function = FUNCTIONS[op]
    parts = dict(zip(function.parameters, args, strict=True))
    if function.definition and not function.derivative:
        return slope(substitute(parse_tree(function.definition), parts))
    if not function.derivative:
        raise InputError(f"the derivative of {op} is of too high an order")
    outer = substitute(parse_tree(function.derivative), parts)
    smooth = [substitute(parse_tree(text), parts) for text in function.smooth_where]
    # Where the derivative's own formula has the condition, or has cases, it needs no guard.
    needed = [c for c in smooth if c not in domain_conditions(outer) and not at_ties]
    return _only_where(_tidied(parse_tree("a*b"), {"a": outer, "b": slope(args[0])}), needed)


def without_derivatives(node: Node) -> Node:
    """The formula with each diff(f, x) worked out."""

    def worked_out(part: Node, args: tuple[Node, ...]) -> Node:
        if part.op != "diff" or not part.index:
            return with_arguments(part, args)
        _, place, body = args
        if part.index not in part.args[-1].free:  # as typed: an inner derivative may be constant
            raise InputError(
                f"`{unparse(body)}` does not mention {part.index.partition('#')[0]}, so its "
                "derivative would be 0; write the function out, or define it"
            )
        found = at_values(derivative(body, part.index), {part.index: place})
        if any(count >= MAX_NODES for count, _ in enumerate(walk(found))):
            raise InputError(f"a derivative may have at most {MAX_NODES:,} terms")
        return found

    return fold(node, worked_out)


def refuse_joins(hypothesis: Node) -> None:
    """Before its derivatives are worked out. One that is undefined at a smooth join, as that of
    x*Abs(x) is at 0, would take a point from the domain at which the hypothesis is true."""
    for part in walk(hypothesis):
        if part.op == "diff" and part.index and _has_join(part.args[-1], part.index):
            raise InputError(
                "a hypothesis cannot differentiate a formula with cases or roots, since that "
                "would leave out its joins; write the derivative out, or claim "
                "Implies(hypothesis, conclusion)"
            )


def _has_join(node: Node, variable: str) -> bool:
    if variable not in node.free:
        return False
    if node.op in ("Piecewise", "Abs", "Min", "Max"):
        return True
    if node.op == "**" and variable in node.args[0].free:
        exponent = rational_value(node.args[1])
        if exponent is None or exponent.denominator != 1:
            return True
    if function := FUNCTIONS.get(node.op):
        if function.smooth is not None:
            return True
        if function.definition and not function.derivative:
            parts = dict(zip(function.parameters, node.args, strict=True))
            return _has_join(substitute(parse_tree(function.definition), parts), variable)
    inside = node.index and _has_join(node.args[-1], node.index)
    return bool(inside) or any(_has_join(arg, variable) for arg in node.args)


def _may_be_undefined(node: Node) -> bool:
    """The domain of a generator, such as a mean of no terms, is known only once it is explicit."""
    return bool(domain_conditions(node)) or any(part.index for part in walk(node))


def _power_rule(base: Node, exponent: Node, slope: Node) -> Node:
    written = rational_value(exponent)
    if written == 0:
        return Node("*", (_ZERO, slope))
    lower = Node("-", (exponent, _ONE)) if written is None else number(written - 1)
    parts = {"a": base, "b": exponent, "c": lower, "da": slope}
    found = _tidied(parse_tree("b*a**c*da"), parts)
    is_whole = written is not None and written.denominator == 1
    return found if is_whole else _only_where(found, [Node(">", (base, _ZERO))])


def _fundamental_theorem(integral: Node, variable: str, *, at_ties: bool) -> Node:
    """The integrand must be differentiable at a moving end, and so is continuous there."""
    index, (_, low, high, body) = integral.index, integral.args
    if variable != index and variable in variables(body):
        raise InputError(f"an integral can be differentiated in its ends, not in {variable} inside")
    total = Node("*", (_ZERO, integral))
    for sign, end in (("+", high), ("-", low)):
        if variable in variables(end):
            smooth = Node("*", (_ZERO, derivative(body, index, at_ties=at_ties)))
            value = at_values(_tidied(parse_tree("a + b"), {"a": body, "b": smooth}), {index: end})
            rate = derivative(end, variable, at_ties=at_ties)
            total = Node(sign, (total, _tidied(parse_tree("a*b"), {"a": value, "b": rate})))
    return total


def _as_cases(node: Node) -> Node:
    first, *rest = node.args
    if node.op == "Abs":
        return substitute(parse_tree("Piecewise((a, a >= 0), (-a, True))"), {"a": first})
    other = rest[0] if len(rest) == 1 else Node(node.op, tuple(rest))
    wins = Node(">=" if node.op == "Max" else "<=", (first, other))
    return Node("Piecewise", (first, wins, other, _TRUE))


def _no_ties(condition: Node, variable: str) -> list[Node]:
    """Where these hold, the condition keeps its truth nearby: no side ties or jumps."""
    if variable not in variables(condition):
        return []
    if condition.index:
        raise InputError(f"there is no rule for the derivative of cases on {unparse(condition)}")
    if condition.args[0].is_condition:
        return [found for part in condition.args for found in _no_ties(part, variable)]
    left, right = condition.args
    slope = derivative(Node("-", condition.args), variable)
    return [Node("!=", (_tidied(parse_tree("a + 0*b"), {"a": left, "b": slope}), right))]


def _only_where(value: Node, conditions: list[Node]) -> Node:
    for condition in reversed(conditions):
        value = Node("Piecewise", (value, condition))
    return value


def _tidied(rule: Node, parts: dict[str, Node]) -> Node:
    """The rule with its parts filled in, less zeros and ones that take no domain with them."""

    def tidy(node: Node, args: tuple[Node, ...]) -> Node:
        if node.op == "name":
            return parts[str(node.value)]
        match node.op, [arg.value if isinstance(arg.value, Fraction) else None for arg in args]:
            case ("+" | "-", [_, 0]) | ("*" | "/" | "**", [_, 1]):
                return args[0]
            case ("+", [0, _]) | ("*", [1, _]):
                return args[1]
            case "-", [0, _]:
                return Node("neg", args[1:])
            case "*", [0, _] | [_, 0] if not any(map(_may_be_undefined, args)):
                return _ZERO
        return Node(node.op, args, node.value)

    return fold(rule, tidy)
