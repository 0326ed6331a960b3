"""Claims about a loss in z: that it has some properties, for all parameters that meet `given`.

A proof shows every condition of every rule on the loss's pieces. A refutation, at particular
parameters, names one condition that fails. Where a property is a plain inequality in the loss, that
may be proved or refuted instead.
"""

from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec.structs import asdict

from theory._formula import (
    Node,
    at_values,
    name,
    number,
    parse_condition,
    parse_value,
    substitute,
    unparse,
    variables,
)
from theory._formula.tree import fresh_name
from verify._algebra import Rejected
from verify._algebra.balls import holds
from verify._algebra.signs import NONNEGATIVE, POSITIVE, Fact
from verify._kernel import inequality
from verify._kernel.lemmas import Lemmas
from verify._kernel.points import evaluated_at
from verify._kernel.theorem import Theorem, theorem
from verify._theories.loss.conditions import (
    RULES,
    RULES_OF,
    Condition,
    Conditions,
    curvature_within,
)
from verify._theories.loss.pieces import Crossing, NoNumber, Piece, Shape, Value
from verify._theories.loss.records import (
    Certificate,
    Cutting,
    Failure,
    Persists,
    Reached,
    Statement,
)

AXIOMS = {
    "a loss from its pieces": "An analytic piece's sign, slope and curvature are those of its "
    "term and two derivatives, and across a join the one-sided limits decide: of the value for "
    "continuity and monotony, and of the slope for differentiability and convexity.",
    "a join with no closed form": "An analytic term that rises through an interval, and changes "
    "sign, has just one zero there.",
    "analytic pieces are not partly flat": "An analytic function that is constant on some "
    "interval is constant on its whole piece.",
    "bounded curvature": "A differentiable loss with analytic pieces has the supremum of the size "
    "of its second derivative as its best smoothness constant, which is finite if that "
    "derivative has a finite limit at each end of each piece.",
    "a loss that persists": "If a loss tends to 0, then so does the sum of its sizes at `z` and at "
    "`z + c`.",
    "some tail class": "If a loss is nonnegative, convex, smooth and decreasing to 0, then "
    "`loss(s*z) + exp(-z)/2` is a tail function above it for small positive `s`.",
}

# What a property implies, in the loss at z, at y > z and half way between.
DEFINITIONS = {
    "sign": "at_z >= 0",
    "slope": "at_z >= at_y",
    "no_flat": "at_z > at_y",
    "curvature": "2*at_middle <= at_z + at_y",
    "below": "at_z <= tail",
}
# The properties that say no more than one of those.
DEFINED_BY = {"nonnegative": "sign", "decreasing": "slope", "strictly_decreasing": "no_flat"}
_PARTS = {"in_class": ("nonnegative", "decreasing", "convex", "smooth")}  # and below the tail


class LossClaim:
    """A statement, for all its parameters or, if `values` are given, for those."""

    def __init__(self, statement: Statement, values: Mapping[str, str] | None = None) -> None:
        point = {key: parse_value(text) for key, text in (values or {}).items()}
        texts = {k: getattr(statement, k) for k in ("loss", "smoothness", "at_least", "tail")}
        self.formulas = {
            key: at_values(parse_value(text), point)
            for key, text in texts.items()
            if text is not None
        }
        self.given = [*map(parse_condition, statement.given)] if values is None else []
        self.parameters = [v for v in variables(*self.formulas.values(), *self.given) if v != "z"]
        self.properties = properties = statement.properties
        self.half = "tail_function" in properties
        self.rules = list(dict.fromkeys(rule for key in properties for rule in RULES_OF[key]))
        constants = [self.formulas[k] for k in ("smoothness", "at_least") if k in self.formulas]
        if "z" in (*variables(*self.given, *constants), *point):
            raise Rejected("z is not a parameter")
        if self.half and {"in_class", "in_some_class"} & set(properties):
            raise Rejected("a tail function lives on z >= 0, and a loss of its class everywhere")
        if constants and "bounded_curvature" not in self.rules:
            raise Rejected("a smoothness constant belongs to a claim of smoothness")

    def shape(self, cutting: Cutting, lemmas: Lemmas) -> Shape:
        return Shape(self.formulas["loss"], self.given, cutting, lemmas, half=self.half)

    def conditions(self, shape: Shape, rule: str) -> Conditions:
        if rule == "bounded_curvature" and "smoothness" in self.formulas:
            return curvature_within(shape, shape.outside.constant(self.formulas["smoothness"]))
        return RULES[rule](shape)

    def definition(self, rule: str) -> tuple[Node, list[Node]]:
        """An inequality in the loss as typed that the rule's properties imply, and its domain."""
        loss, z, y = self.formulas["loss"], name("z"), name(fresh_name("y", self.parameters))
        places = {"at_z": z, "at_y": y, "at_middle": Node("/", (Node("+", (z, y)), number(2)))}
        values = {key: substitute(loss, {"z": place}) for key, place in places.items()}
        template, given = parse_condition(DEFINITIONS[rule]), [*self.given]
        if rule == "below":
            values["tail"] = self.formulas["tail"]
        if self.half or rule == "below":
            given.append(Node(">=", (z, number(0))))
        if "at_y" in template.free:
            given.append(Node("<", (z, y)))
        return substitute(template, values), given

    def persistence(self, persists: Persists) -> tuple[Node, list[Node]]:
        """The inequality that the record states, and its domain."""
        texts = asdict(persists)
        numbers, loss = evaluated_at(texts, texts, ()), self.formulas["loss"]
        if not holds(parse_condition("least > 0"), numbers):
            raise Rejected("the bound on the loss's size is not positive")
        later = substitute(loss, {"z": Node("+", (name("z"), numbers["shift"]))})
        sizes = Node("+", (Node("Abs", (loss,)), Node("Abs", (later,))))
        return Node(">=", (sizes, numbers["least"])), [Node(">=", (name("z"), numbers["start"]))]

    def conclusion(self) -> Node:
        """Each property binds z, from its first argument on: convex(z, -oo, loss), for example."""
        start = number(0) if self.half else Node("neg", (Node("oo"),))
        index, loss = Node("index", value="z"), self.formulas["loss"]
        keys = [key for typed in self.properties for key in _PARTS.get(typed, (typed,))]
        parts = [Node(key, (index, start, loss)) for key in keys]
        if "below" in self.rules:
            parts.append(Node("all", (index, number(0), self.definition("below")[0])))
        for key, op in (("smoothness", "smoothness_at_most"), ("at_least", "smoothness_at_least")):
            if key in self.formulas:
                parts.append(Node(op, (index, start, self.formulas[key], loss)))
        return Node("and", tuple(parts))


def check(statement: Statement, certificate: Certificate, lemmas: Lemmas) -> Theorem:
    claim, cutting, failure = LossClaim(statement), certificate.cutting, certificate.failure
    point = evaluated_at(certificate.parameters, claim.parameters, ())
    if not all(holds(condition, point) for condition in claim.given):
        raise Rejected("the parameters do not meet the hypotheses")
    if failure:
        values = {key: certificate.parameters[key] for key in claim.parameters}
        _require_failure(LossClaim(statement, values), failure, cutting, lemmas)
    elif cutting:
        _require_on_pieces(claim, cutting, certificate.reached, lemmas)
    else:
        for key in claim.properties:
            if key not in DEFINED_BY:
                raise Rejected(f"it takes the loss's pieces to show {key}")
            lemmas.require(*claim.definition(DEFINED_BY[key]))
    if cutting:
        rules = [failure.rule] if failure else claim.rules
        uses = {
            "a loss from its pieces": True,
            "a join with no closed form": not all(isinstance(cut, str) for cut in cutting.cuts),
            "analytic pieces are not partly flat": "no_flat" in rules and not failure,
            "bounded curvature": "bounded_curvature" in rules,
            "some tail class": "in_some_class" in claim.properties and not failure,
        }
        lemmas.axioms.update(axiom for axiom, is_used in uses.items() if is_used)
    return theorem(claim.given, claim.conclusion(), refutes=bool(failure), axioms=lemmas.axioms)


def _require_on_pieces(
    claim: LossClaim, cutting: Cutting, reached: Reached | None, lemmas: Lemmas
) -> None:
    if cutting.window:
        raise Rejected("a window can only refute")
    shape = claim.shape(cutting, lemmas)
    for rule in claim.rules:
        if rule == "below":
            lemmas.require(*claim.definition(rule))
            continue
        for condition in claim.conditions(shape, rule):
            if condition.fact is None:
                raise Rejected("a limit is infinite, or a value undefined")
            condition.region.require(condition.fact)
    if "at_least" in claim.formulas:
        if reached is None or isinstance(value := curvature_at(shape, reached), NoNumber):
            raise Rejected("the lower bound on the smoothness is not shown to be reached")
        least = shape.outside.constant(claim.formulas["at_least"])
        shape.outside.require(Fact(value * reached.sign - least, NONNEGATIVE))


def curvature_at(shape: Shape, reached: Reached) -> Value:
    piece = shape.pieces[reached.piece]
    if isinstance(piece.low, Crossing) or isinstance(piece.high, Crossing):
        raise Rejected("the piece has no exact ends")
    if not isinstance(reached.where, str):
        return shape.end(piece, 2, reached.where)
    place = shape.outside.constant(reached.where)
    for end, side in ((piece.low, 1), (piece.high, -1)):
        if end is not None:
            shape.outside.require(Fact((place - end) * side, POSITIVE))
    return shape.at(piece.orders[2], place)


def _require_failure(
    claim: LossClaim, failure: Failure, cutting: Cutting | None, lemmas: Lemmas
) -> None:
    if failure.rule not in claim.rules:
        raise Rejected(f"the claim does not ask for {failure.rule}")
    if failure.rule == "limit" and failure.persists:
        lemmas.axioms.add("a loss that persists")
        lemmas.require(*claim.persistence(failure.persists))
        return
    if cutting is None or failure.position is None:
        _require_witness(*claim.definition(failure.rule), failure.point)
        return
    conditions = claim.conditions(claim.shape(cutting, lemmas), failure.rule)
    if (condition := next(islice(conditions, failure.position, None), None)) is None:
        raise Rejected(f"{failure.rule} has no condition at that position")
    require_unmet(condition, failure.point)


def is_pointwise(condition: Condition) -> bool:
    """Whether it is about every point of a piece, so that one value of z can break it."""
    return isinstance(condition.where, Piece) and condition.region is condition.where.region


def require_unmet(condition: Condition, point: Mapping[str, str]) -> None:
    """For a loss without parameters."""
    fact, sides = condition.fact, {condition.left, condition.right}
    if not condition.is_necessary:
        raise Rejected("the property may hold without this condition")
    if fact is None:
        if sides.isdisjoint([NoNumber.INFINITY, NoNumber.MINUS_INFINITY]):
            raise Rejected("an undefined value does not show that a condition is unmet")
    elif is_pointwise(condition):
        _require_witness(parse_condition(str(fact)), condition.region.given, point)
    else:
        condition.region.require(fact.negation())


def _require_witness(claim: Node, given: Sequence[Node], point: Mapping[str, str]) -> None:
    witness = inequality.Certificate(witness={**point})
    inequality.check({"claim": unparse(claim), "given": [*map(unparse, given)]}, witness)
