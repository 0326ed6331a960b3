"""Show why a claim fails at a point: the comparison that breaks, and the value of each side."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context, Decimal

from flint import arb, ctx

from theory._formula import Node, links, parse_tree, rational_value, substitute
from theory._formula.tree import number_text
from verify._algebra.balls import enclose, holds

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


def point_text(point: Mapping[str, str]) -> str:
    """The point for a sentence, each value in the shortest of its exact spellings."""
    return ", ".join(f"`{name} = {_shortest(text)}`" for name, text in point.items())


def _shortest(text: str) -> str:
    value = rational_value(parse_tree(text))
    if value is None or "**" in text:
        return text
    spellings = [text, decimal := number_text(value)]
    if "/" not in decimal and len(text) > 7:
        exact = Context(prec=len(decimal)).normalize(Decimal(decimal))
        spellings.append(f"{exact:e}".replace("+", ""))
    return min(spellings, key=len)


def broken_link(claim: Node, witness: Mapping[str, str]) -> Node:
    point = {name: parse_tree(text) for name, text in witness.items()}
    return next((link for link in links(claim) if holds(link, point) is False), claim)


def sides_at(link: Node, witness: Mapping[str, str]) -> Sides:
    """The two sides of a comparison at a point where both are defined."""
    point = {name: parse_tree(text) for name, text in witness.items()}
    nodes = (*link.args, Node("-", link.args))
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            left, right, gap = [enclose(node, point, precision) for node in nodes]
            if gap.is_zero() or gap.rel_accuracy_bits() > 40:
                break
    is_tie = not (gap > 0 or gap < 0)
    shared = 0.0 if is_tie else float((abs(left).max(abs(right)) / abs(gap)).log()) / 2.3
    digits = max(_DIGITS, int(shared) + 4) if shared < _MOST_DIGITS else _DIGITS
    texts = [_exact(substitute(node, point)) for node in nodes]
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
