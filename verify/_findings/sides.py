"""Show why a claim fails at a point: the comparison that breaks, and the value of each side."""

from dataclasses import dataclass
from decimal import Context, Decimal

from flint import arb, ctx

from theory._formula import Node, links, parse_tree, rational_value, substitute
from theory._formula.tree import number_text
from verify._algebra.balls import Point, enclose, holds
from verify._findings.zeros import Stated, balls_at, zeros_of

_DIGITS = 12
_MOST_DIGITS = 40
_PRECISIONS = (256, 2048, 16384)


@dataclass(frozen=True)
class Sides:
    """Exact where short and rational; otherwise decimals, with enough digits to differ."""

    link: Node
    left: str
    right: str
    difference: str


def point_text(point: Stated) -> str:
    """The point for a sentence, each value in the shortest of its exact spellings.

    A zero that has no closed form is given as a decimal, with the equation that it solves.
    """
    zeros = zeros_of(point)
    balls = balls_at(point) if zeros else {}
    return ", ".join(
        f"`{name}` ≈ {_decimal(balls[name], _DIGITS)} (a zero of `{zeros[name].of}`)"
        if name in zeros
        else f"`{name} = {_shortest(value)}`"
        for name, value in point.items()
    )


def _shortest(text: str) -> str:
    value = rational_value(parse_tree(text))
    if value is None or "**" in text:
        return text
    spellings = [text, decimal := number_text(value)]
    if "/" not in decimal and len(text) > 7:
        exact = Context(prec=len(decimal)).normalize(Decimal(decimal))
        spellings.append(f"{exact:e}".replace("+", ""))
    return min(spellings, key=len)


def _values(witness: Stated) -> Point:
    if zeros_of(witness):
        return balls_at(witness)
    return {name: parse_tree(text) for name, text in witness.items()}


def broken_link(claim: Node, witness: Stated) -> Node:
    """At a zero, balls cannot show a tie. A link is then named if all the others hold."""
    point = _values(witness)
    truths = {link: holds(link, point) for link in links(claim)}
    doubtful = [link for link, truth in truths.items() if truth is None]
    false = (link for link, truth in truths.items() if truth is False)
    return next(false, doubtful[0] if len(doubtful) == 1 else claim)


def sides_at(link: Node, witness: Stated) -> Sides:
    """The two sides of a comparison at a point where both are defined."""
    point = _values(witness)
    formulas = {name: value for name, value in point.items() if isinstance(value, Node)}
    nodes = (*link.args, Node("-", link.args))
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            left, right, gap = [enclose(node, point, precision) for node in nodes]
            if gap.is_zero() or gap.rel_accuracy_bits() > 40:
                break
    is_tie = not (gap > 0 or gap < 0)
    shared = 0.0 if is_tie else float((abs(left).max(abs(right)) / abs(gap)).log()) / 2.3
    digits = max(_DIGITS, int(shared) + 4) if shared < _MOST_DIGITS else _DIGITS
    texts = [_exact(substitute(node, formulas)) for node in nodes]
    if not all(texts):
        texts = [_decimal(left, digits), _decimal(right, digits), _decimal(gap, 4)]
    return Sides(link, *texts)


def _exact(node: Node) -> str:
    value = rational_value(node)
    is_short = value is not None and abs(value.numerator) * value.denominator < 10**_DIGITS
    return str(value) if is_short else ""


def _decimal(ball: arb, digits: int) -> str:
    if not (ball > 0 or ball < 0):
        return "0"
    mantissa, e, exponent = ball.mid().str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent
