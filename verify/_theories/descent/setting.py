"""What a statement about gradient methods means: its vocabulary, hypotheses and known facts."""

from fractions import Fraction
from functools import cache

from theory._errors import InputError
from theory._formula import Node, links, name, parse_tree, substitute, unparse, variables, walk
from verify._algebra import Rejected
from verify._theories import Statement

VOCABULARY = {"w": 1, "f": 1, "grad": 1, "norm": 1, "dot": 2, "sum": 1, "mean": 1}
# For certificates: before(x) sums x over the steps before t; at(x, k) is x with t = k.
_CERTIFICATE_VOCABULARY = {**VOCABULARY, "before": 1, "at": 2}
MAX_INDEX = 64

# Each is nonnegative, for all points X and Y, when f is L-smooth and has the property named.
FACTS = {
    "one": ("any", "1"),
    "square": ("any", "norm(X)**2"),
    "upper bound": ("any", "f(X) + dot(grad(X), Y - X) + L*norm(Y - X)**2/2 - f(Y)"),
    "smoothness": (
        "lipschitz",
        "f(Y) - f(X) - dot(grad(X) + grad(Y), Y - X)/2"
        " - norm(grad(Y) - grad(X))**2/(4*L) + L*norm(Y - X)**2/4",
    ),
    "co-coercivity": (
        "convex",
        "f(Y) - f(X) - dot(grad(X), Y - X) - norm(grad(Y) - grad(X))**2/(2*L)",
    ),
    "nonnegativity": ("nonnegative", "f(X)"),
    "minimality": ("minimum", "f(X) - f(M)"),
    "Jensen for norms": ("any", "mean(norm(X - at(Y, 1))**2) - norm(mean(X) - at(Y, 1))**2"),
    "Jensen": ("one convex function", "mean(f(X)) - f(mean(X))"),
}


@cache
def read_formula(text: str) -> Node:
    return parse_tree(text, functions=_CERTIFICATE_VOCABULARY)


def split_index(index: Node) -> tuple[str, int]:
    """("", 3) for 3, ("t", 0) for t and ("T", 1) for T + 1."""
    base, offset = index.args if index.op == "+" else (None, index)
    if index in (name("t"), name("T")):
        return str(index.value), 0
    whole = isinstance(offset.value, Fraction) and offset.value.denominator == 1
    if whole and base in (None, name("t"), name("T")) and 1 <= int(offset.value or 0) <= MAX_INDEX:
        return str(base.value) if base else "", int(offset.value or 0)
    raise InputError(
        f"an iterate is w(k), w(t), w(T), w(t + k) or w(T + k) with k from 1 to {MAX_INDEX}, "
        f"not w({unparse(index)})"
    )


class Setting:
    """A statement, parsed and checked for sense. Raises `InputError` if it has none."""

    def __init__(self, statement: Statement) -> None:
        self.claim, self.step, self.smoothness = (
            parse_tree(statement[key], functions=VOCABULARY)
            for key in ("claim", "step", "smoothness")
        )
        self.stochastic: bool = statement["method"] == "sgd"
        self.minimiser: str | None = statement["minimiser"]
        self.points = sorted({*statement["points"], *filter(None, [self.minimiser])})
        self.start = statement["start"] and parse_tree(statement["start"])
        self.properties = {"any", *statement["function"]}
        if statement["smooth"] == "lipschitz":
            self.properties.add("lipschitz")
        if self.minimiser:
            self.properties.add("minimum")
        if "convex" in self.properties and not self.stochastic:
            self.properties.add("one convex function")

        typed = [parse_tree(text, functions=VOCABULARY) for text in statement["given"]]
        implied = [f"{unparse(self.smoothness)} > 0", f"{unparse(self.step)} > 0", "T >= 1"]
        hypotheses = [link for g in (*typed, *map(read_formula, implied)) for link in links(g)]
        self.given = [g for g in hypotheses if self.is_plain(g)]
        self.about_f = [g for g in hypotheses if not self.is_plain(g)]
        self.formulas = [self.claim, *hypotheses, *filter(None, [self.start])]
        self.parameters = [v for v in variables(*self.formulas) if v not in (*self.points, "t")]
        self._check_sense(typed)

    def _check_sense(self, typed: list[Node]) -> None:
        if {"t", "T"} & set(self.points):
            raise InputError("t and T count steps, so a point needs another name")
        if not all(self.is_plain(x) and not x.is_condition for x in (self.step, self.smoothness)):
            raise InputError("the step and the smoothness are formulas in plain numbers")
        if self.start:
            self._expect_vector(self.start)
        for condition in (self.claim, *typed):
            if not condition.is_condition:
                raise InputError(f"expected a comparison, not {unparse(condition)}")
            self.is_vector(condition)
        if any(_has_free_t(formula) for formula in self.formulas):
            raise InputError("t belongs inside sum(...) or mean(...); the last iterate is w(T)")
        for part in (part for g in self.about_f for part in walk(g)):
            if part.op in ("sum", "mean") or (part.op == "w" and unparse(part) != "w(1)"):
                raise InputError("a hypothesis may speak of w(1) and the points, not of the run")

    def is_plain(self, node: Node) -> bool:
        """Whether the formula is in the parameters alone."""
        return not any(
            n.op in _CERTIFICATE_VOCABULARY or n.value in self.points for n in walk(node)
        )

    def is_vector(self, node: Node) -> bool:
        """Raises `InputError` where vectors and numbers are confused."""
        op, args = node.op, node.args
        if op in ("w", "at"):
            split_index(args[-1])
            return op == "w" or self.is_vector(args[0])
        if op == "name":
            return node.value in self.points
        if op in ("f", "grad", "norm", "dot"):
            for arg in args:
                self._expect_vector(arg)
            return op == "grad"
        if any(arg.is_condition for arg in args) and op in _CERTIFICATE_VOCABULARY:
            raise InputError(f"{op} takes a value, not a comparison")
        match op, [self.is_vector(arg) for arg in args]:
            case _, vectors if not any(vectors):
                return False
            case ("+" | "-", [True, True]) | ("neg" | "sum" | "mean", _):
                return True
            case ("*" | "/", [True, False]) if self.is_plain(args[1]):
                return True
            case "*", [False, True] if self.is_plain(args[0]):
                return True
        raise InputError(
            f"{unparse(node)} treats a vector as a number; vectors may be added, scaled by "
            "parameters, and put in norm, dot, f and grad"
        )

    def _expect_vector(self, node: Node) -> None:
        if node.value != 0 and not self.is_vector(node):
            raise InputError(f"{unparse(node)} is used as a vector; list free vectors in 'points'")

    def fact(self, rule: str, *points: Node) -> Node:
        """A quantity that is nonnegative for every function of the class."""
        needs, template = FACTS[rule]
        if needs not in self.properties:
            raise Rejected(f"{rule} does not hold for this class of functions")
        parts = dict(zip("XY", points, strict=False))
        parts |= {"L": self.smoothness, "M": name(self.minimiser or "")}
        if not set(variables(read_formula(template))) <= set(parts):
            raise Rejected(f"{rule} needs more points")
        return substitute(read_formula(template), parts)


def _has_free_t(node: Node) -> bool:
    if node.op in ("sum", "mean"):
        return False
    return node == name("t") or any(map(_has_free_t, node.args))
