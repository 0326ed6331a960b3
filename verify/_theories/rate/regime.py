"""What a claim about orders of growth says: which parameters move, and what is compared."""

from typing import NamedTuple

from theory._errors import InputError
from theory._formula import (
    Node,
    links,
    name,
    number,
    parse_tree,
    substitute,
    unparse,
    variables,
    walk,
)
from verify._kernel.step import Record

# What each symbol says of left/right: "above" and "below" are bounds by a constant.
ORDERS = {
    "O": ("above",),
    "Omega": ("below",),
    "Theta": ("above", "below"),
    "o": ("vanishes",),
    "omega": ("diverges",),
    "softO": ("softly above",),
    "softOmega": ("softly below",),
    "softTheta": ("softly above", "softly below"),
}
VOCABULARY = dict.fromkeys(ORDERS, 1)


class Statement(Record, frozen=True):
    claim: str
    given: tuple[str, ...]
    scaling: dict[str, str]
    large: tuple[str, ...]
    small: tuple[str, ...]
    varies: tuple[str, ...]
    hides: tuple[str, ...]
    integer: tuple[str, ...]


class Part(NamedTuple):
    """A plain condition has the relation "eventually", and is its own `subject`."""

    relation: str
    subject: Node  # otherwise left/right


class Regime:
    """A statement, parsed and checked for sense. Raises `InputError` if it has none."""

    def __init__(self, statement: Statement) -> None:
        self.scaling = scaling = {k: parse_tree(text) for k, text in statement.scaling.items()}
        scaled = self.scaled
        self.growing = [scaled(text) for text in statement.large]
        self.growing += [Node("/", (number(1), scaled(text))) for text in statement.small]
        # Only the names as written vary: a constant in a scaling stays a constant.
        moving = (*statement.large, *statement.small, *statement.varies)
        named = {v: scaled(v) for v in variables(*map(parse_tree, moving))}
        self.varying = tuple(v for v in named if v not in scaling)
        for key, value in named.items():
            if variables(value) and self.is_constant(value):
                raise InputError(
                    f"{key} is said to vary, but the scaling sets it to {unparse(value)}; "
                    "name what varies there in 'large', 'small' or 'varies'"
                )
        self.hidden = [scaled(text) for text in statement.hides] or [*map(name, self.varying)]
        self.integer = statement.integer
        self.given = [link for text in statement.given for link in links(scaled(text))]
        self.given += [Node(">", (value, number(0))) for value in named.values()]
        self.fixed_given = [g for g in self.given if self.is_constant(g)]
        self.claim = scaled(statement.claim)
        self.parts = [part for link in links(self.claim) for part in _parts(link)]
        self.constants = [v for v in variables(self.claim, *self.given) if v not in self.varying]
        if not variables(*self.growing):
            raise InputError("name what tends to infinity in 'large', or to 0 in 'small'")
        if not set(variables(*self.hidden)) <= set(self.varying):
            raise InputError("'hides' may name only parameters that vary")
        if set(self.integer) & set(scaling):
            raise InputError("a parameter that the scaling sets cannot be declared an integer")
        plain = [*self.given, *self.growing, *(part.subject for part in self.parts)]
        if any(inner.op in ORDERS for node in plain for inner in walk(node)):
            raise InputError(
                "O, Omega and the like stand alone on the right of ==, as in a == O(b)"
            )

    def scaled(self, text: str) -> Node:
        """The formula with what the scaling sets filled in."""
        node = parse_tree(text, functions=VOCABULARY)
        for _ in self.scaling:
            node = substitute(node, self.scaling)
        if circular := set(variables(node)) & set(self.scaling):
            raise InputError(f"the scaling defines {min(circular)} in terms of itself")
        return node

    def is_constant(self, node: Node) -> bool:
        return node.free.isdisjoint(self.varying)


def _parts(link: Node) -> list[Part]:
    if link.op == "==" and link.args[1].op in ORDERS:
        left, right = link.args[0], link.args[1].args[0]
        if left.is_condition or right.is_condition:
            raise InputError("an order of growth compares two formulas")
        return [Part(relation, Node("/", (left, right))) for relation in ORDERS[link.args[1].op]]
    return [Part("eventually", link)]
