"""What a statement about gradient methods means: its vocabulary and its hypotheses."""

from fractions import Fraction
from functools import cache

from theory._errors import InputError
from theory._formula import (
    Node,
    fold,
    links,
    name,
    number,
    parse_condition,
    parse_tree,
    parse_value,
    substitute,
    unparse,
    variables,
    walk,
)
from theory._formula.tree import with_arguments
from theory._formula.types import CONDITION, NUMBER, VECTOR, Signatures, Type, Typing
from verify._algebra import Rejected
from verify._theories.descent.facts import FACTS
from verify._theories.descent.records import Statement
from verify._theories.language import DERIVATIVES, INTEGRALS, quantified, refuse_calls

VOCABULARY = {"w": 1, "f": 1, "grad": 1, "norm": 1, "dot": 2, "sum": 1, "mean": 1}
# For certificates: before(x) sums x over the steps before t; at(x, k) is x with t = k.
_CERTIFICATE_VOCABULARY = {**VOCABULARY, "before": 1, "at": 2}
MAX_INDEX = 64

_SIGNATURES: dict[str, Signatures] = {
    "w": {(NUMBER,): VECTOR},
    "f": {(VECTOR,): NUMBER},
    "grad": {(VECTOR,): VECTOR},
    "norm": {(VECTOR,): NUMBER},
    "sum": {(NUMBER,): NUMBER, (VECTOR,): VECTOR},
    "mean": {(NUMBER,): NUMBER, (VECTOR,): VECTOR},
    "at": {(NUMBER, NUMBER): NUMBER, (VECTOR, NUMBER): VECTOR},
}
# What each property says of all vectors X and Y. L is the smoothness, and M the minimiser.
MEANINGS = {
    "smooth": "f(Y) <= f(X) + dot(grad(X), Y - X) + L*norm(Y - X)**2/2",
    "lipschitz": "norm(grad(Y) - grad(X)) <= L*norm(Y - X)",
    "convex": "f(Y) >= f(X) + dot(grad(X), Y - X)",
    "nonnegative": "f(X) >= 0",
    "minimum": "f(X) >= f(M)",
}


@cache
def read_formula(text: str) -> Node:
    return parse_tree(text, functions=_CERTIFICATE_VOCABULARY)


def split_index(index: Node) -> tuple[str, int]:
    """("", 3) for 3, ("t", 0) for t and ("T", 1) for T + 1."""
    match index:
        case Node("name", (), "t" | "T" as base):
            return str(base), 0
        case Node("number", (), Fraction() as offset) if offset in range(1, MAX_INDEX + 1):
            return "", int(offset)
        case Node("+", (Node("name", (), "t" | "T" as base), Node("number") as later)):
            return str(base), split_index(later)[1]
    raise InputError(
        f"an iterate is w(k), w(t), w(T), w(t + k) or w(T + k) with k from 1 to {MAX_INDEX}, "
        f"not w({unparse(index)})"
    )


class Setting(Typing):
    """A statement, parsed and checked for sense. Raises `InputError` if it has none.

    `given` has the hypotheses in the parameters alone, and `about_f` has the others.
    """

    def __init__(self, statement: Statement) -> None:
        super().__init__(_SIGNATURES)
        texts = [statement.claim, *statement.given, statement.step, statement.smoothness]
        for text in filter(None, [*texts, statement.start]):
            refuse_calls(text, (*DERIVATIVES, *INTEGRALS), "descent")
        self.claim = parse_condition(statement.claim, functions=VOCABULARY)
        self.step = parse_value(statement.step)
        self.smoothness = parse_value(statement.smoothness)
        self.start = parse_value(statement.start) if statement.start else None
        self.stochastic = statement.method == "sgd"
        self.minimiser = statement.minimiser
        self.points = sorted({*statement.points, *filter(None, [self.minimiser])})

        self.properties = {"any", "smooth", *statement.function}
        if statement.smooth == "lipschitz":
            self.properties.add("lipschitz")
        if self.minimiser:
            self.properties.add("minimum")
        if "convex" in self.properties and not self.stochastic:
            self.properties.add("one convex function")

        typed = [parse_condition(text, functions=VOCABULARY) for text in statement.given]
        positive = [Node(">", (value, number(0))) for value in (self.smoothness, self.step)]
        hypotheses = [
            link for g in (*typed, *positive, read_formula("T >= 1")) for link in links(g)
        ]
        self.given = [g for g in hypotheses if self.is_plain(g)]
        self.about_f = [g for g in hypotheses if not self.is_plain(g)]
        self.formulas = [self.claim, *hypotheses, *filter(None, [self.start])]
        self.parameters = [v for v in variables(*self.formulas) if v not in (*self.points, "t")]
        self._check_sense()

    def _check_sense(self) -> None:
        if {"t", "T"} & set(self.points):
            raise InputError("t and T count steps, so a point needs another name")
        if not (self.is_plain(self.step) and self.is_plain(self.smoothness)):
            raise InputError("the step and the smoothness are formulas in plain numbers")
        if self.start:
            self.expect_vector(self.start)
        for condition in (self.claim, *self.about_f):
            self.expect(CONDITION, condition, {})
        if any("t" in self.with_steps_named(formula, name("T")).free for formula in self.formulas):
            raise InputError("t belongs inside sum(...) or mean(...); the last iterate is w(T)")
        for part in (part for hypothesis in self.about_f for part in walk(hypothesis)):
            if part.op in ("sum", "mean") or (part.op == "w" and part.args != (number(1),)):
                raise InputError("a hypothesis may speak of w(1) and the points, not of the run")

    def of_name(self, name: str) -> Type:
        return VECTOR if name in self.points else NUMBER

    def of_call(self, node: Node, types: tuple[Type, ...]) -> Type:
        if node.op in ("w", "at"):
            split_index(node.args[-1])
        if node.op in ("f", "grad", "norm", "dot"):
            types = tuple(map(_as_vector, node.args, types))
        found = super().of_call(node, types)
        if found == VECTOR and node.op in ("*", "/", "Piecewise"):
            scalars = [arg for arg, type_ in zip(node.args, types, strict=True) if type_ != VECTOR]
            if node.op == "Piecewise" or not self.is_plain(scalars[0]):
                raise InputError(f"in {unparse(node)}: a vector may be scaled by parameters only")
        return found

    def expect_vector(self, node: Node) -> None:
        _as_vector(node, self.type_of(node, {}))

    def is_vector(self, node: Node) -> bool:
        return self.type_of(node, {}) == VECTOR

    def is_plain(self, node: Node) -> bool:
        """Whether the formula is in the parameters alone."""
        has_calls = any(part.op in _CERTIFICATE_VOCABULARY for part in walk(node))
        return not has_calls and node.free.isdisjoint(self.points)

    def fact(self, called: str, *points: Node) -> Node:
        """A quantity that is nonnegative for every function of the class."""
        if called not in FACTS or FACTS[called].needs not in self.properties:
            raise Rejected(f"{called} does not hold for this class of functions")
        quantity = read_formula(FACTS[called].quantity)
        parts = dict(zip("XY", points, strict=False)) | self.class_constants()
        if not quantity.free <= set(parts):
            raise Rejected(f"{called} needs more points")
        return substitute(quantity, parts)

    def class_constants(self) -> dict[str, Node]:
        minimiser = {"M": name(self.minimiser)} if self.minimiser else {}
        return {"L": self.smoothness, **minimiser}

    def in_full(self) -> tuple[list[Node], Node]:
        """All the hypotheses, with those that the kind implies, and the claim.

        Here a sum binds its t, and under SGD the function of step t is f(x, t).
        """
        update = substitute(read_formula("w(t + 1) == w(t) - h*grad(w(t))"), {"h": self.step})
        at_each_step = [update, *self.about_f]
        for key, text in MEANINGS.items():
            if key in self.properties:
                meaning = read_formula(text)
                for_all = quantified("for every vector", sorted(meaning.free & {"X", "Y"}), meaning)
                at_each_step.append(substitute(for_all, self.class_constants()))
        hypotheses = [*self.given, Node("grad is the gradient of f")]
        if self.start:
            hypotheses.append(Node("==", (read_formula("w(1)"), self.start)))
        for condition in at_each_step:
            named = self.with_steps_named(condition, name("t"))
            hypotheses.append(quantified("for every step", named.free & {"t"}, named))
        return hypotheses, self.with_steps_named(self.claim, name("T"))

    def with_steps_named(self, node: Node, now: Node) -> Node:
        """Outside every sum, SGD's function is that of the step `now`."""

        def named(part: Node, args: tuple[Node, ...]) -> Node:
            if part.op in ("sum", "mean"):
                term = substitute(args[0], {"#now": name("t")})
                return Node(part.op, (Node("index", value="t"), number(1), name("T"), term))
            if part.op in ("f", "grad") and self.stochastic:
                return Node(part.op, (*args, name("#now")))
            return with_arguments(part, args)

        return substitute(fold(node, named), {"#now": now})


def _as_vector(node: Node, found: Type) -> Type:
    """The number 0 serves as the zero vector too."""
    if found != VECTOR and node != number(0):
        raise InputError(f"{unparse(node)} is used as a vector; list free vectors in 'points'")
    return VECTOR
