"""Claims about orders of growth, and claims that hold "for all large enough" values.

Along a curve, the limits of `real.limits` decide. That proves a claim in one parameter, and
refutes any claim. A claim in several parameters is proved by comparing sizes (`rate_sizes`).
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce

from theory._errors import InputError
from theory._formula import (
    Node,
    at_values,
    links,
    name,
    number,
    parse_tree,
    substitute,
    unparse,
    variables,
    walk,
)
from verify._algebra import Rejected
from verify._algebra.choices import Choices
from verify._algebra.limits import asymptote, eventually
from verify._kernel.lemmas import Lemmas
from verify._kernel.theorem import Theorem, theorem
from verify._theories import Proof, Statement
from verify._theories.rate.sizes import Sizes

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
ONE = number(1)


class Regime:
    """A statement, parsed and checked for sense. Raises `InputError` if it has none."""

    def __init__(self, statement: Statement) -> None:
        self.scaling = scaling = {k: parse_tree(text) for k, text in statement["scaling"].items()}
        scaled = self.scaled
        self.growing = [scaled(text) for text in statement["large"]]
        self.growing += [Node("/", (ONE, scaled(text))) for text in statement["small"]]
        # Only the names as written vary: a constant in a scaling stays a constant.
        moving = (*statement["large"], *statement["small"], *statement["varies"])
        named = {v: scaled(v) for v in variables(*map(parse_tree, moving))}
        self.varying = tuple(v for v in named if v not in scaling)
        for key, value in named.items():
            if variables(value) and self.is_constant(value):
                raise InputError(
                    f"{key} is said to vary, but the scaling sets it to {unparse(value)}; "
                    "name what varies there in 'large', 'small' or 'varies'"
                )
        self.hidden = [scaled(text) for text in statement["hides"]] or [*map(name, self.varying)]
        self.integer: list[str] = statement["integer"]
        self.given = [link for text in statement["given"] for link in links(scaled(text))]
        self.given += [Node(">", (value, number(0))) for value in named.values()]
        self.fixed_given = [g for g in self.given if self.is_constant(g)]
        claim = scaled(statement["claim"])
        self.parts = [part for link in links(claim) for part in _parts(link)]
        self.constants = [v for v in variables(claim, *self.given) if v not in self.varying]
        if not variables(*self.growing):
            raise InputError("name what tends to infinity in 'large', or to 0 in 'small'")
        if not set(variables(*self.hidden)) <= set(self.varying):
            raise InputError("'hides' may name only parameters that vary")
        if set(self.integer) & set(scaling):
            raise InputError("a parameter that the scaling sets cannot be declared an integer")
        plain = [*self.given, *self.growing, *(node for _, *nodes in self.parts for node in nodes)]
        if any(part.op in ORDERS for node in plain for part in walk(node)):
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
        return not set(variables(node)) & set(self.varying)


def _parts(link: Node) -> list[tuple[str, Node, Node]]:
    """(relation, left, right); for a plain condition, ("eventually", it, it)."""
    if link.op == "==" and link.args[1].op in ORDERS:
        left, right = link.args[0], link.args[1].args[0]
        if left.is_condition or right.is_condition:
            raise InputError("an order of growth compares two formulas")
        return [(relation, left, right) for relation in ORDERS[link.args[1].op]]
    return [("eventually", link, link)]


Certificate = Proof


def check(statement: Statement, proof: Proof, lemmas: Lemmas) -> Theorem:
    regime, refutes = Regime(statement), "fails" in proof
    # Every certificate has a family inside the regime, so none is accepted for lack of any.
    family = admitted(regime, proof["family"], lemmas.choices)
    if refutes:
        if holds_along(regime, regime.parts[proof["fails"]], family, "s", [], lemmas.choices):
            raise Rejected("the claim holds along the family")
    else:
        for part, scales in zip(regime.parts, proof["scales"], strict=True):
            if not holds_throughout(regime, part, scales, lemmas):
                raise Rejected("the sizes of the two sides do not show the claim")
    claim = regime.scaled(statement["claim"])
    return theorem(regime.given, claim, regime.integer, refutes=refutes, axioms=lemmas.axioms)


def admitted(regime: Regime, texts: Mapping[str, str], choices: Choices) -> dict[str, Node]:
    """Formulas in s, checked to be in the regime for all large whole numbers s."""
    family = {key: parse_tree(texts[key]) for key in (*regime.constants, *regime.varying)}
    for key, node in family.items():
        if node.is_condition or not set(variables(node)) <= (
            {"s"} if key in regime.varying else set()
        ):
            raise Rejected(f"{key} has the wrong kind of value")
        asymptote(node, "s", choices)
        if key in regime.integer and not all(map(_keeps_whole, walk(node))):
            raise Rejected(f"{key} is not shown to be a whole number")
    if not all(eventually(at_values(g, family), "s", choices) for g in regime.given):
        raise Rejected("the family breaks a hypothesis")
    for limit in (asymptote(at_values(node, family), "s", choices) for node in regime.growing):
        if (limit.sign, limit.growth) != (1, 1):
            raise Rejected("the family does not go where the claim says")
    return family


def _keeps_whole(node: Node) -> bool:
    if isinstance(node.value, Fraction):
        return node.value.denominator == 1 and node.value >= 0
    return node.op in ("name", "+", "*", "**")


def holds_along(
    regime: Regime,
    part: tuple[str, Node, Node],
    curve: Mapping[str, Node],
    variable: str,
    given: Sequence[Node],
    choices: Choices,
) -> bool:
    """Whether the part holds, or else fails, as the curve's variable tends to infinity."""
    relation, left, right = part[0], at_values(part[1], curve), at_values(part[2], curve)
    if relation == "eventually":
        for side in (side for n in walk(left) if n.is_condition for side in n.args):
            if not side.is_condition:
                asymptote(side, variable, choices, given=given)  # both sides are eventually defined
        return eventually(left, variable, choices, given=given)
    limit = asymptote(Node("/", (left, right)), variable, choices, given=given)
    if relation in ("below", "diverges", "softly below") and limit.sign != 1:
        return False
    if not relation.startswith("softly"):
        allowed = {"above": (-1, 0), "below": (0, 1), "vanishes": (-1,), "diverges": (1,)}
        return limit.growth in allowed[relation]
    # r is at most a power of h exactly when log(2 + r)/log(h) is bounded.
    logs = [Node("Abs", (Node("log", (substitute(v, curve),)),)) for v in regime.hidden]
    hidden = reduce(lambda a, b: Node("+", (a, b)), logs, number(2))
    scale = parse_tree(limit.scale)
    size = scale if relation == "softly above" else Node("/", (ONE, scale))
    gauge = substitute(parse_tree("log(2 + r)/log(h)"), {"r": size, "h": hidden})
    return asymptote(gauge, variable, choices, given=given).growth < 1


def holds_throughout(
    regime: Regime, part: tuple[str, Node, Node], scales: Proof | None, sides: Lemmas
) -> bool:
    """True if the part is proved; False says nothing."""
    if scales is None:
        [only] = regime.varying
        rising, falling = name(only), Node("/", (ONE, name(only)))
        if rising not in regime.growing and falling not in regime.growing:
            raise Rejected(f"{only} is not said to be large or small")
        curve = {only: rising if rising in regime.growing else falling}
        return holds_along(regime, part, curve, only, regime.fixed_given, sides.choices)
    relation, left, right = part
    sizes = sizes_of(regime, scales, sides)
    if relation == "eventually":
        return sides.holds(left, regime.given, regime.integer) or sizes.eventually(left)
    ratio = sizes.estimate(Node("/", (left, right)))
    hidden = sizes.hidden_by(regime.hidden) if relation.startswith("softly") else set()
    strictly = relation in ("vanishes", "diverges")
    if relation in ("above", "vanishes", "softly above"):
        return sizes.at_most(ratio.upper, sizes.one, strictly=strictly, hidden=hidden)
    return ratio.sign == 1 and sizes.at_most(
        sizes.one, ratio.lower, strictly=strictly, hidden=hidden
    )


def sizes_of(regime: Regime, scales: Proof, sides: Lemmas) -> Sizes:
    """`scales` maps a product of powers to a constant below it, or to None if it is large."""
    for text, floor in scales.items():
        if floor is None and parse_tree(text) not in regime.growing:
            raise Rejected(f"{text} is not said to be large")
        if floor is not None:
            if not regime.is_constant(parse_tree(floor)):
                raise Rejected(f"{floor} is not a constant")
            sides.require(f"{unparse(parse_tree(floor))} > 0", regime.fixed_given, regime.integer)
            sides.require(
                Node(">=", (parse_tree(text), parse_tree(floor))), regime.given, regime.integer
            )
    large = {i for i, floor in enumerate(scales.values()) if floor is None}
    return Sizes(
        regime.varying,
        [parse_tree(text) for text in scales],
        large,
        lambda claim: sides.holds(
            claim, regime.fixed_given if regime.is_constant(claim) else regime.given, regime.integer
        ),
    )
