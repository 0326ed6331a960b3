"""Claims about GD and SGD for every T: a potential, and one identity for each stage of induction.

An identity writes a quantity as a sum of known nonnegative facts with nonnegative weights.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from sympy import ZZ

from theory._formula import Node, domain_conditions, links, name, number, walk
from verify._algebra import Rejected
from verify._kernel.lemmas import Lemmas
from verify._kernel.theorem import Theorem, theorem
from verify._theories import Proof, Statement
from verify._theories.descent.instance import Instance
from verify._theories.descent.run import Form, Run, combine
from verify._theories.descent.setting import MAX_INDEX, Setting, read_formula

SHARE = "share_"  # a parameter in (0, 1) that `goals` introduces


Certificate = Proof


def check(statement: Statement, proof: Proof, lemmas: Lemmas) -> Theorem:
    setting = Setting(statement)
    # Every certificate has an instance of the hypotheses, so none is accepted for lack of any.
    instance = Instance(setting, proof["instance"])
    if "goals" not in proof:
        if instance.end[1] > MAX_INDEX or instance.truth(setting.claim) is not False:
            raise Rejected("the claim is not shown to fail on the data")
    else:
        check_goals(setting, proof, lemmas)
    given = [*setting.given, *setting.about_f]
    return theorem(given, setting.claim, ["T"], refutes="goals" not in proof, axioms=lemmas.axioms)


def check_goals(setting: Setting, proof: Proof, sides: Lemmas) -> None:
    if SHARE in (*setting.parameters, *setting.points):
        raise Rejected(f"the name {SHARE} is reserved")
    checker = _Checker(setting, sides)
    for formula in setting.formulas:
        checker.require_defined(formula)
    for goal, argument in zip(goals(setting.claim, proof["split"]), proof["goals"], strict=True):
        checker.prove(goal, argument)


def squares(node: Node, nonnegative: list[Node]) -> list[Node]:
    """Terms whose roots add up to the node, if all that is added to `nonnegative` is so."""
    if node.op == "sqrt":
        nonnegative.append(node.args[0])
        return [node.args[0]]
    if node.op in ("+", "*", "/") and has_roots(node):
        left, right = (squares(arg, nonnegative) for arg in node.args)
        if node.op == "+":
            return left + right
        if node.op == "*" or len(right) == 1:
            return [Node(node.op, (a, b)) for a in left for b in right]
    if node.op != "norm":
        nonnegative.append(node)
    return [Node("**", (node, number(2)))]


def has_roots(node: Node) -> bool:
    squared = node.op == "**" and node.args[0].op == "norm"
    return node.op in ("sqrt", "norm") or (not squared and any(map(has_roots, node.args)))


def orderings(link: Node) -> list[tuple[Node, Node]]:
    """The pairs (low, high) with low <= high that a comparison implies."""
    if link.op not in ("<", "<=", ">", ">=", "=="):
        return []
    left, right = link.args
    return [(left, right)] * (link.op[0] != ">") + [(right, left)] * (link.op[0] != "<")


def goals(claim: Node, split: bool) -> list[Node]:
    """Quantities without roots whose nonnegativity implies the claim."""
    found: list[Node] = []
    for link in links(claim):
        if link.op not in ("<=", ">=", "=="):
            raise Rejected("only claims made of <=, >= and == can be proved")
        for low, high in orderings(link):
            if has_roots(link):
                [low], (high, *others) = squares(low, found), squares(high, found)
                if split and others:
                    # (a + b)**2 is the infimum of a**2/s + b**2/(1 - s) over 0 < s < 1.
                    high = Node("/", (high, name(SHARE)))
                    others = [Node("/", (b, read_formula(f"1 - {SHARE}"))) for b in others]
                for other in others:
                    high = Node("+", (high, other))
            found.append(Node("-", (high, low)))
    return found


def hypotheses(setting: Setting) -> list[Node]:
    """Quantities that the hypotheses about f and the points make nonnegative."""
    found = []
    for low, high in (pair for link in setting.about_f for pair in orderings(link)):
        if not has_roots(low) and not has_roots(high):
            found.append(Node("-", (high, low)))
        elif low.op == "norm" and len(bound := squares(high, [])) == 1:
            found.append(Node("-", (bound[0], *squares(low, []))))
            found += [] if has_roots(high) else [high]
    return found


class _Checker:
    def __init__(self, setting: Setting, sides: Lemmas) -> None:
        self.setting, self.sides = setting, sides
        self._required: set[tuple[Node | str, tuple[str, ...]]] = set()
        names = [*setting.parameters, "t", SHARE]
        field = ZZ.frac_field(*(f"x{i}" for i in range(len(names))))
        self.values, self.one = dict(zip(names, field.gens, strict=True)), field.one

    def require(self, claim: Node | str, *context: str) -> None:
        extra = ("t >= 1", f"{SHARE} > 0", f"{SHARE} < 1", *context)
        if (claim, context) not in self._required:
            self.sides.require(claim, [*self.setting.given, *map(read_formula, extra)], ("t", "T"))
            self._required.add((claim, context))

    def require_defined(self, formula: Node) -> None:
        for part in walk(formula):
            if part.op in ("/", "**"):
                for condition in set(domain_conditions(part)) - {
                    inner for arg in part.args for inner in domain_conditions(arg)
                }:
                    self.require(condition)
            elif part.op in ("sum", "mean") and self.setting.is_vector(part):
                # A sum of vectors is one unknown, so nothing else looks inside it.
                for condition in domain_conditions(part):
                    self.require(condition)

    def read(self, text: str, *, vector: bool = False) -> Node:
        node = read_formula(text)
        if self.setting.is_vector(node) != vector and node.value != 0:
            raise Rejected(f"{text} has the wrong type")
        self.require_defined(node)
        return node

    def prove(self, goal: Node, argument: Proof) -> None:
        """Small T one at a time; from `start` on, the potential stays nonnegative."""
        least, cases = int(argument["least"]), argument["cases"]
        after = least + len(cases)
        if least < 1 or any(horizon > MAX_INDEX for horizon in range(least, after)):
            raise Rejected("too many cases")
        self.require(f"T >= {least}")
        scale = self.read(argument["scale"])
        self.require(Node(">", (scale, number(0))))
        scaled = Node("*", (scale, goal))
        for horizon, terms in enumerate(cases, least):
            run = Run(self.setting, self.values, self.one, horizon)
            self.identity(run, run.evaluate(scaled, run.end), terms, [])
        if "potential" not in argument:
            self.require(f"T <= {after - 1}")
            return
        potential, start = self.read(argument["potential"]), int(argument["start"])
        if not 1 <= start <= min(after, MAX_INDEX):
            raise Rejected("the induction starts too late")
        run = Run(self.setting, self.values, self.one)
        first, now, then, last = (
            run.evaluate(potential, time) for time in (("", start), ("t", 0), ("t", 1), run.end)
        )
        late = [f"T >= {after}"]
        self.identity(run, first, argument["base"], late)
        gain = combine([(1, then), (-1, now)])
        self.identity(run, gain, argument["step"], [*late, f"t >= {start}", "t <= T - 1"])
        slack = combine([(1, run.evaluate(scaled, run.end)), (-1, last)])
        self.identity(run, slack, argument["end"], late)

    def identity(self, run: Run, target: Form, terms: Sequence[Any], context: list[str]) -> None:
        parts = [(-1, target)]
        for term in terms:
            if Fraction(term["weight"]) < 0:
                raise Rejected("a weight is negative")
            weight = run.constant(number(Fraction(term["weight"])), run.end)
            for factor in map(self.read, term["factors"]):
                self.require(Node(">=", (factor, number(0))), *context)
                # In a factor t is the induction's variable, and T is free unless it is unrolled.
                weight *= run.constant(factor, ("t", 0))
            if term["fact"] == "hypothesis":
                fact = hypotheses(self.setting)[term["number"]]
            else:
                points = [self.read(text, vector=True) for text in term["points"]]
                fact = self.setting.fact(term["fact"], *points)
            parts.append((weight, run.evaluate(fact, run.time(read_formula(term["at"]), ("t", 0)))))
        if combine(parts):
            raise Rejected("an identity does not hold")
