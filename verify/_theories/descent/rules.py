"""Claims about GD and SGD for every T: a potential, and one identity for each stage of induction.

An identity writes a quantity as a sum of known nonnegative facts with nonnegative weights.
"""

from fractions import Fraction

from theory._formula import Node, domain_conditions, name, number, unparse, walk
from theory._formula.types import NUMBER
from verify._algebra import Rejected
from verify._kernel.lemmas import Lemmas
from verify._kernel.theorem import Theorem, theorem
from verify._theories.descent.facts import AXIOMS
from verify._theories.descent.goals import SHARE, consequences, goals, has_roots
from verify._theories.descent.instance import Instance
from verify._theories.descent.records import (
    Argument,
    Certificate,
    Induction,
    Proof,
    Statement,
    Sum,
    Summand,
)
from verify._theories.descent.run import Form, Run, combine
from verify._theories.descent.setting import MAX_INDEX, Setting, read_formula
from verify._theories.quotients import Field

__all__ = ["AXIOMS", "Certificate", "Statement", "check", "check_proof"]


def check(statement: Statement, certificate: Certificate, lemmas: Lemmas) -> Theorem:
    setting = Setting(statement)
    # Every certificate has an instance of the hypotheses, so none is accepted for lack of any.
    instance = Instance(setting, certificate.instance)
    if certificate.proof is None:
        if instance.end[1] > MAX_INDEX or instance.truth(setting.claim) is not False:
            raise Rejected("the claim is not shown to fail on the data")
        return theorem(*setting.in_full(), ["T"], refutes=True, axioms=instance.axioms)
    check_proof(setting, certificate.proof, lemmas)
    return theorem(*setting.in_full(), ["T"], axioms=lemmas.axioms)


def check_proof(setting: Setting, proof: Proof, lemmas: Lemmas) -> None:
    """Adds the axioms that it uses to those of the lemmas."""
    if SHARE in (*setting.parameters, *setting.points):
        raise Rejected(f"the name {SHARE} is reserved")
    checker = _Checker(setting, lemmas)
    for formula in setting.formulas:
        checker.require_defined(formula)
    if has_roots(setting.claim):
        lemmas.axioms.add("squaring both sides")
    for goal in dict.fromkeys(goals(setting.claim, proof.splits_square)):
        if unparse(goal) not in proof.arguments:
            raise Rejected(f"the proof has no argument for `{unparse(goal)} >= 0`")
        if SHARE in goal.free:
            lemmas.axioms.add("splitting a square")
        checker.prove(goal, proof.arguments[unparse(goal)])


class _Checker:
    def __init__(self, setting: Setting, lemmas: Lemmas) -> None:
        self.setting, self.lemmas = setting, lemmas
        self.hypotheses = {
            unparse(quantity): quantity for quantity in consequences(setting.about_f)
        }
        self.unsquared = consequences(link for link in setting.about_f if not has_roots(link))
        names = [*setting.parameters, "t", SHARE]
        self.field = Field(len(names))
        self.values = {key: self.field.unknown(name(key)) for key in names}
        self._required: set[tuple[Node | str, tuple[str, ...]]] = set()

    def require(self, claim: Node | str, *context: str) -> None:
        if (claim, context) not in self._required:
            extra = map(read_formula, ("t >= 1", f"{SHARE} > 0", f"{SHARE} < 1", *context))
            self.lemmas.require(claim, [*self.setting.given, *extra], ("t", "T"))
            self._required.add((claim, context))

    def require_defined(self, formula: Node) -> None:
        """A run cancels quotients and powers, and refuses every other partial function."""
        for part in walk(formula):
            if part.op in ("/", "**"):
                inner = {condition for arg in part.args for condition in domain_conditions(arg)}
                conditions = [c for c in domain_conditions(part) if c not in inner]
            elif part.op in ("sum", "mean") and self.setting.is_vector(part):
                # A sum of vectors is one unknown, so nothing else looks inside it.
                conditions = list(domain_conditions(part))
            else:
                continue
            for condition in conditions:
                self.require(condition)

    def read_number(self, text: str) -> Node:
        node = read_formula(text)
        self.setting.expect(NUMBER, node, {})
        self.require_defined(node)
        return node

    def read_vector(self, text: str) -> Node:
        node = read_formula(text)
        self.setting.expect_vector(node)
        self.require_defined(node)
        return node

    def prove(self, goal: Node, argument: Argument) -> None:
        after = argument.least + len(argument.cases)
        if argument.least < 1 or (argument.cases and after > MAX_INDEX + 1):
            raise Rejected(f"the cases must lie between T = 1 and T = {MAX_INDEX}")
        self.require(f"T >= {argument.least}")
        scale = self.read_number(argument.scale)
        self.require(Node(">", (scale, number(0))))
        scaled = Node("*", (scale, goal))
        for horizon, summands in enumerate(argument.cases, argument.least):
            run = Run(self.setting, self.values, self.field.one, horizon)
            self.identity(run, run.evaluate(scaled, run.end), summands)
        if argument.induction is None:
            self.require(f"T <= {after - 1}")
        else:
            self.induct(scaled, argument.induction, after)

    def induct(self, goal: Node, induction: Induction, least: int) -> None:
        """The potential starts nonnegative, never falls, and ends below the goal."""
        potential, start = self.read_number(induction.potential), induction.start
        if not 1 <= start <= min(least, MAX_INDEX):
            raise Rejected("the induction starts too late")
        run = Run(self.setting, self.values, self.field.one)
        first, last = run.evaluate(potential, ("", start)), run.evaluate(potential, run.end)
        now, then = run.evaluate(potential, ("t", 0)), run.evaluate(potential, ("t", 1))
        gain = combine([(1, then), (-1, now)])
        lead = combine([(1, run.evaluate(goal, run.end)), (-1, last)])
        late = f"T >= {least}"
        self.identity(run, first, induction.base, late)
        self.identity(run, gain, induction.step, late, f"t >= {start}", "t <= T - 1")
        self.identity(run, lead, induction.end, late)
        if last:
            self.lemmas.axioms.add("induction on the steps")

    def identity(self, run: Run, target: Form, summands: Sum, *context: str) -> None:
        parts = [(-1, target)]
        for summand in summands:
            if Fraction(summand.weight) < 0:
                raise Rejected("a weight is negative")
            weight = run.constant(number(Fraction(summand.weight)), run.end)
            for factor in map(self.read_number, summand.factors):
                self.require(Node(">=", (factor, number(0))), *context)
                # In a factor t is the induction's variable, and T is free unless it is unrolled.
                weight *= run.constant(factor, ("t", 0))
            step = run.time(read_formula(summand.at), ("t", 0))
            parts.append((weight, run.evaluate(self.quantity(summand), step)))
        if combine(parts):
            raise Rejected("an identity does not hold")
        self.lemmas.axioms |= run.axioms

    def quantity(self, summand: Summand) -> Node:
        if summand.fact is None:
            if summand.hypothesis not in self.hypotheses:
                raise Rejected(f"no hypothesis says that `{summand.hypothesis} >= 0`")
            if self.hypotheses[summand.hypothesis] not in self.unsquared:
                self.lemmas.axioms.add("squaring both sides")
            return self.hypotheses[summand.hypothesis]
        if summand.fact in AXIOMS:
            self.lemmas.axioms.add(summand.fact)
        return self.setting.fact(summand.fact, *map(self.read_vector, summand.points))
