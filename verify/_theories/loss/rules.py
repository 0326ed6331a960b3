"""Claims about a loss in z: that it has some properties, for all parameters that meet `given`.

A statement has "loss", "given" and "properties". It may add "smoothness", the constant that
"smooth" refers to, "at_least", a lower bound on every such constant, and "tail", the tail function
that "in_class" refers to. Every proof has "parameters", values that meet `given`. Then
- a proof has the "cuts" between the loss's pieces and "lemmas" for every need of every rule;
- a refutation, at those parameters, has "cuts", "lemmas", the rule that "fails" and a "point";
- or it has the "definition" of a property, and a "point" at which that is false.
"""

from collections.abc import Mapping
from contextlib import suppress
from math import inf

from theory._formula import Node, at_values, name, parse_tree, substitute, unparse, variables
from verify._algebra import Rejected
from verify._algebra.balls import enclose, holds
from verify._algebra.signs import ANY, NONNEGATIVE, POSITIVE, Context, Fact
from verify._kernel import inequality
from verify._kernel.lemmas import Lemmas
from verify._kernel.theorem import Theorem, theorem
from verify._theories import Proof, Statement
from verify._theories.loss.needs import RULES, RULES_OF, Need, Needs, curvature_within
from verify._theories.loss.pieces import Crossing, Piece, Region, Shape, Value

# What a property implies, in the loss at z, at y > z and half way between.
DEFINITIONS = {
    "sign": "{z} >= 0",
    "slope": "{z} >= {y}",
    "no_flat": "{z} > {y}",
    "curvature": "2*{middle} <= {z} + {y}",
    "below": "{z} <= {tail}",
}


class Claim:
    """A statement, for all its parameters or, if `values` are given, for those."""

    def __init__(self, statement: Statement, values: Mapping[str, str] | None = None) -> None:
        point = {key: parse_tree(text) for key, text in (values or {}).items()}
        keys = [key for key in ("loss", "smoothness", "at_least", "tail") if key in statement]
        self.formulas = {key: at_values(parse_tree(statement[key]), point) for key in keys}
        self.given = [parse_tree(text) for text in statement["given"]] if values is None else []
        properties = statement["properties"]
        self.half = "tail_function" in properties
        self.rules = list(dict.fromkeys(rule for key in properties for rule in RULES_OF[key]))
        if "z" in (*variables(*self.given), *point):
            raise Rejected("z is not a parameter")
        if self.half and {"in_class", "in_some_class"} & set(properties):
            raise Rejected("a tail function lives on z >= 0, and a loss of its class everywhere")
        if {"smoothness", "at_least"} & set(keys) and "bounded_curvature" not in self.rules:
            raise Rejected("a smoothness constant belongs to a claim of smoothness")

    def shape(self, cuts: list[str], lemmas: Lemmas) -> Shape:
        outside = Region(lemmas, self.given, Context())
        return Shape(
            self.formulas["loss"], [parse_tree(cut) for cut in cuts], outside, half=self.half
        )

    def needs(self, shape: Shape, rule: str) -> Needs:
        if rule == "bounded_curvature" and "smoothness" in self.formulas:
            return curvature_within(shape, shape.outside.constant(self.formulas["smoothness"]))
        return RULES[rule](shape)

    def definition(self, rule: str) -> Statement:
        """An inequality in the loss as typed, which the rule's properties imply."""
        loss = self.formulas["loss"]
        places = {"z": name("z"), "y": name("y"), "middle": parse_tree("(z + y)/2")}
        texts = {key: unparse(substitute(loss, {"z": place})) for key, place in places.items()}
        if rule == "below":
            texts["tail"] = unparse(self.formulas["tail"])
        claim = DEFINITIONS[rule].format(**{key: f"({text})" for key, text in texts.items()})
        given = [*map(unparse, self.given), *["z >= 0"] * (self.half or rule == "below")]
        return {"claim": claim, "given": given + ["z < y"] * ("{y}" in DEFINITIONS[rule])}

    def require(self, shape: Shape, rule: str) -> None:
        if rule == "below":
            below = self.definition(rule)
            shape.outside.lemmas.require(below["claim"], [*map(parse_tree, below["given"])])
            return
        for need in self.needs(shape, rule):
            if need.fact is None:
                raise Rejected("a limit is infinite, or a value undefined")
            need.region.require(need.fact)

    def require_attained(self, shape: Shape, index: int, point: str | int) -> None:
        """|loss''| reaches "at_least" at a point of a piece, or towards its end 1 or -1."""
        outside, piece = shape.outside, shape.pieces[index]
        if isinstance(piece.low, Crossing) or isinstance(piece.high, Crossing):
            raise Rejected("the piece has no exact ends")
        if isinstance(point, str):
            place = outside.constant(parse_tree(point))
            for end, side in ((piece.low, 1), (piece.high, -1)):
                if end is not None:
                    outside.require(Fact((place - end) * side, POSITIVE))
            value: Value = shape.at(piece.orders[2], place)
        else:
            value = shape.end(piece, 2, 1 if point > 0 else -1)
        least = outside.constant(self.formulas["at_least"])
        if isinstance(value, float) or not any(
            outside.shows(Fact(size - least, NONNEGATIVE)) for size in (value, -value)
        ):
            raise Rejected("the lower bound on the smoothness is not shown to be reached")


def on_piece(need: Need) -> Statement | None:
    """The need as an inequality in z, if it is about every point of a piece."""
    if not isinstance(need.where, Piece) or need.region is not need.where.region:
        return None
    return {"claim": str(need.fact), "given": [unparse(given) for given in need.region.given]}


def is_unmet(need: Need, point: Mapping[str, str]) -> bool:
    """For a loss without parameters."""
    if not need.is_necessary:
        return False
    if need.fact is None:
        return any(isinstance(side, float) and abs(side) == inf for side in (need.left, need.right))
    if (statement := on_piece(need)) is None:
        return need.region.shows(Fact(need.fact.term, ANY & ~need.fact.signs))
    with suppress(Rejected):
        return _refuted(statement, point).refutes
    return False


def _refuted(statement: Statement, point: Mapping[str, str]) -> Theorem:
    witness = inequality.Certificate(witness={**point})
    return inequality.check({"claim": statement["claim"], "given": statement["given"]}, witness)


def parameters_of(statement: Statement) -> list[str]:
    claim = Claim(statement)
    return [key for key in variables(*claim.formulas.values(), *claim.given) if key != "z"]


Certificate = Proof


def check(statement: Statement, proof: Proof, lemmas: Lemmas) -> Theorem:
    values = {key: proof["parameters"][key] for key in parameters_of(statement)}
    point: dict[str, Node] = {key: parse_tree(text) for key, text in values.items()}
    if not all(enclose(value, {}, 4096).is_finite() for value in point.values()) or not all(
        holds(parse_tree(condition), point) for condition in statement["given"]
    ):
        raise Rejected("the parameters are not numbers that meet the hypotheses")
    rule = proof.get("definition") or proof.get("fails")
    claim = Claim(statement, values if rule else None)
    if rule and rule not in claim.rules:
        raise Rejected(f"the claim does not ask for {rule}")
    if rule and "definition" in proof:
        _refuted(claim.definition(rule), proof["point"])
    elif rule:
        needs = claim.needs(claim.shape(proof["cuts"], lemmas), rule)
        if not any(is_unmet(need, proof["point"]) for need in needs):
            raise Rejected(f"no need of {rule} is shown to be unmet")
    else:
        shape = claim.shape(proof["cuts"], lemmas)
        for needed in claim.rules:
            claim.require(shape, needed)
        if "at_least" in statement:
            claim.require_attained(shape, *proof["attained"])
    loss = parse_tree(statement["loss"])
    properties = Node("and", tuple(Node(key, (loss,)) for key in statement["properties"]))
    given = map(parse_tree, statement["given"])
    return theorem(given, properties, refutes=bool(rule), axioms=lemmas.axioms)
