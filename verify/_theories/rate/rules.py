"""Claims about orders of growth, and claims that hold "for all large enough" values.

Along a curve, the engine for limits decides. That proves a claim in one parameter, and refutes any
claim. A claim in several parameters is proved by a lemma, or by comparing sizes.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce

from theory._formula import Node, at_values, name, number, parse_tree, substitute, walk
from verify._algebra import Rejected
from verify._algebra.choices import Choices
from verify._algebra.limits import asymptote, eventually
from verify._kernel.lemmas import Lemmas
from verify._kernel.step import Record
from verify._kernel.theorem import Theorem, theorem
from verify._theories.rate.estimates import Basis, Estimator
from verify._theories.rate.regime import Part, Regime, Statement
from verify._theories.rate.sizes import UNIT, Means, Root, Size

AXIOMS = {
    "orders of growth along a curve": "Along a curve, a ratio is bounded, vanishes or diverges as "
    "its leading term does; and it is at most a power of `h` exactly if `log(2 + ratio)/log(h)` "
    "is bounded.",
    "sizes in several parameters": "Up to constant factors, bounds add, multiply and take powers; "
    "a geometric mean of terms is at most their sum; `exp(x)` outgrows every power of `x`; and "
    "`log(x)` is outgrown by every positive one.",
}


class Method(Record, frozen=True, tag_field="by", tag=str.lower):
    """How one part of the claim is proved."""


class Limit(Method, frozen=True):
    """Just one parameter varies, and the part holds as that tends to its limit."""


class Lemma(Method, frozen=True):
    """The part is a plain condition, and holds wherever the hypotheses do."""


class Sizes(Method, frozen=True):
    """The `means` compare the ratio's size with 1. For a soft form, some logs are `hidden`."""

    basis: Basis
    means: Means = {}  # noqa: RUF012 (msgspec copies it)
    hidden: tuple[Root, ...] = ()


class Certificate(Record, frozen=True):
    """A proof has a method for each of the `parts`. A refutation says which part `fails`.

    Both have a `family` inside the regime, so no proof is accepted because the regime is empty.
    """

    family: dict[str, str]
    parts: tuple[Limit | Lemma | Sizes, ...] = ()
    fails: int | None = None


def check(statement: Statement, certificate: Certificate, lemmas: Lemmas) -> Theorem:
    regime = Regime(statement)
    family = admitted(regime, certificate.family, lemmas.choices)
    if certificate.fails is not None:
        lemmas.axioms.add("orders of growth along a curve")
        if holds_along(regime, regime.parts[certificate.fails], family, "s", [], lemmas.choices):
            raise Rejected("the claim holds along the family")
    else:
        for part, method in zip(regime.parts, certificate.parts, strict=True):
            require(regime, part, method, lemmas)
    # It binds the varying parameters, so that nothing takes the claim to hold at a given point.
    groups = {"large": regime.growing, "hides": regime.hidden, "and": regime.given}
    parts = [Node(key, tuple(nodes)) for key, nodes in groups.items()]
    conclusion = Node("asymptotically", (*parts, regime.claim))
    for key in regime.varying:
        over = "whole" if key in regime.integer else "real"
        conclusion = Node(f"uniformly in {over}", (Node("index", value=key), conclusion))
    return theorem(
        regime.fixed_given,
        conclusion,
        set(regime.integer) - set(regime.varying),
        refutes=certificate.fails is not None,
        axioms=lemmas.axioms,
    )


def admitted(regime: Regime, texts: Mapping[str, str], choices: Choices) -> dict[str, Node]:
    """Formulas in s, checked to be in the regime for all large whole numbers s."""
    family = {key: parse_tree(texts[key]) for key in (*regime.constants, *regime.varying)}
    for key, node in family.items():
        if node.is_condition or not node.free <= ({"s"} if key in regime.varying else set()):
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
    part: Part,
    curve: Mapping[str, Node],
    variable: str,
    given: Sequence[Node],
    choices: Choices,
) -> bool:
    """Whether the part holds, or else fails, as the curve's variable tends to infinity."""
    relation, subject = part.relation, at_values(part.subject, curve)
    if relation == "eventually":
        for side in (side for n in walk(subject) if n.is_condition for side in n.args):
            if not side.is_condition:
                asymptote(side, variable, choices, given=given)  # both sides are eventually defined
        return eventually(subject, variable, choices, given=given)
    limit = asymptote(subject, variable, choices, given=given)
    if relation in ("below", "diverges", "softly below") and limit.sign != 1:
        return False
    if not relation.startswith("softly"):
        allowed = {"above": (-1, 0), "below": (0, 1), "vanishes": (-1,), "diverges": (1,)}
        return limit.growth in allowed[relation]
    logs = [Node("Abs", (Node("log", (substitute(v, curve),)),)) for v in regime.hidden]
    hidden = reduce(lambda a, b: Node("+", (a, b)), logs, number(2))
    scale = parse_tree(limit.scale)
    size = scale if relation == "softly above" else Node("/", (number(1), scale))
    gauge = substitute(parse_tree("log(2 + r)/log(h)"), {"r": size, "h": hidden})
    return asymptote(gauge, variable, choices, given=given).growth < 1


def require(regime: Regime, part: Part, method: Method, lemmas: Lemmas) -> None:
    """The part holds throughout the regime."""
    match method:
        case Limit() if len(regime.varying) == 1:
            lemmas.axioms.add("orders of growth along a curve")
            [only] = regime.varying
            rising, falling = name(only), Node("/", (number(1), name(only)))
            if rising not in regime.growing and falling not in regime.growing:
                raise Rejected(f"{only} is not said to be large or small")
            curve = {only: rising if rising in regime.growing else falling}
            if not holds_along(regime, part, curve, only, regime.fixed_given, lemmas.choices):
                raise Rejected("the leading terms of the two sides do not show the claim")
        case Lemma() if part.relation == "eventually":
            lemmas.require(part.subject, regime.given, regime.integer)
        case Sizes():
            lemmas.axioms.add("sizes in several parameters")
            estimator = Estimator(regime, method.basis, lemmas)
            if part.relation == "eventually":
                require_sign(estimator, part.subject)
                return
            hidden = method.hidden if part.relation.startswith("softly") else ()
            estimator.scales.require_below(
                *compared(estimator, part),
                method.means,
                vanishing=part.relation in ("vanishes", "diverges"),
                hidden=estimator.scales.logs_below(estimator.hidden_size(), hidden)
                if hidden
                else (),
            )
        case _:
            raise Rejected("the method does not fit this part of the claim")


def require_sign(estimator: Estimator, inequality: Node) -> None:
    if inequality.op not in ("<", "<=", ">", ">="):
        raise Rejected("sizes show only an inequality")
    gap = estimator.estimate(Node("-", inequality.args))
    if gap.sign != (-1 if "<" in inequality.op else 1) or gap.lower is None:
        raise Rejected("the sizes of the two sides do not show the claim")


def compared(estimator: Estimator, part: Part) -> tuple[Size | None, Size | None]:
    """The size that must be the smaller, and the other."""
    ratio = estimator.estimate(part.subject)
    if part.relation in ("above", "vanishes", "softly above"):
        return ratio.upper, UNIT
    return UNIT, ratio.lower if ratio.sign == 1 else None
