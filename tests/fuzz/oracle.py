"""What a formula means, by the manual. It shares no arithmetic with the kernel or the search."""

import operator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import pairwise

import mpmath

from tests.fuzz import intervals, special
from tests.fuzz.intervals import Interval, Unclear, Undefined, signs
from tests.fuzz.trees import name, read, substitute, walk

SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}
# Enough to see 1e-30 beside 1e30. A witness gets more, as it may lie anywhere.
DIGITS, WITNESS_DIGITS = 100, 400

_OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
    "/": intervals.divide,
    "Abs": intervals.absolute,
    "Min": intervals.least,
    "Max": intervals.greatest,
    "dot": intervals.dot,
    "norm": intervals.norm,
    "E": lambda: Interval(+mpmath.e),
    "pi": lambda: Interval(+mpmath.pi),
    **{
        called: partial(intervals.function, called)
        for called in ("exp", "log", "sqrt", "tanh", "cosh", "sinh", "erf", "erfc", "Phi")
    },
    **special.FUNCTIONS,
}
# The integrands that the oracle knows. Each has an integral unless it is undefined at 0.
ANTIDERIVATIVES = {
    read(integrand): read(antiderivative)
    for integrand, antiderivative in {
        "exp(-X**2)": "sqrt(pi)/2*erf(X)",
        "1/(1 + X**2)": "atan(X)",
        "Abs(X)": "X*Abs(X)/2",
        "cos(X)": "sin(X)",
        "X*exp(X)": "(X - 1)*exp(X)",
        "sigmoid(X)": "softplus(X)",
        "X**2 - 1": "X**3/3 - X",
        "1/X": "log(Abs(X))",
        "1/X**2": "-1/X",
    }.items()
}


class Wrong(Exception):
    """The oracle contradicts a verdict."""


def insist(holds, problem):
    if not holds:
        raise Wrong(problem)


def has_sign(possible, relation):
    """True, False, or None where the possible signs leave it open."""
    allowed = SIGNS[relation]
    return True if possible <= allowed else None if possible & allowed else False


def related(left, relation, right):
    return has_sign(signs(left - right), relation)


def all_of(truths):
    truths = list(truths)
    return False if False in truths else None if None in truths else True


def negation(truth):
    return None if truth is None else not truth


def is_whole(value):
    return isinstance(value, Fraction) and value.denominator == 1


class World:
    """Evaluates trees. A kind of claim adds its vocabulary as methods `of_NAME(scope, *trees)`.

    `definitions` are functions: their arguments are evaluated first, so nothing can be captured.
    """

    def __init__(self, point=(), definitions=()):
        self.point = dict(point)
        self.definitions = {head.op: (head.args, body) for head, body in dict(definitions).items()}

    def value(self, tree, scope=None):
        op, scope = tree.op, scope or {}
        if op == "number":
            return tree.value
        if op == "name":
            return scope[tree.value] if tree.value in scope else self.point[tree.value]
        if special := getattr(self, f"of_{op}", None):
            return special(scope, *tree.args)
        args = [self.value(arg, scope) for arg in tree.args]
        if op in self.definitions:
            parameters, body = self.definitions[op]
            return self.value(body, {p.value: x for p, x in zip(parameters, args, strict=True)})
        return self.operate(tree, args)

    def operate(self, tree, args):
        if tree.op != "**":
            return _OPERATIONS[tree.op](*args)
        if is_whole(args[1]) and _is_plain_number(tree.args[1]):
            return intervals.whole_power(args[0], int(args[1]))
        return intervals.real_power(*args)

    def of_Piecewise(self, scope, *parts):
        for branch, when in zip(parts[::2], parts[1::2], strict=True):
            if (chosen := self.truth(when, scope)) is None:
                raise Unclear
            if chosen:
                return self.value(branch, scope)
        raise Undefined

    def of_Integral(self, scope, index, span, body):
        antiderivative = ANTIDERIVATIVES.get(substitute(body, {index.value: name("X")}))
        if antiderivative is None:
            raise Unclear
        low, high = (self.value(end, scope) for end in span.args)
        if 1 not in signs(low * high):
            self.value(body, {index.value: Fraction(0)})
        return self.value(antiderivative, {"X": high}) - self.value(antiderivative, {"X": low})

    def compare(self, left, relation, right):
        return related(left, relation, right)

    def truth(self, tree, scope=None):
        """True, False, or None for sides that are too close to call."""
        if tree.op == "compare":
            sides = pairwise([self.value(side, scope) for side in tree.args])
            links = zip(sides, tree.value, strict=True)
            return all_of(self.compare(a, relation, b) for (a, b), relation in links)
        if tree.op == "Implies":
            if (premise := self.truth(tree.args[0], scope)) is None:
                raise Unclear
            return not premise or self.truth(tree.args[1], scope)
        parts = [self.truth(part, scope) for part in tree.args]
        if tree.op == "or":
            return negation(all_of(map(negation, parts)))
        return negation(parts[0]) if tree.op == "not" else all_of(parts)

    def admits(self, hypotheses, scope=None):
        """A hypothesis does not hold where it is undefined."""
        with suppress(Undefined):
            return all_of(self.truth(hypothesis, scope) for hypothesis in hypotheses)
        return False

    def confirm_holds(self, claim, hypotheses, where):
        """Whether this world tests the claim. If so, the claim must not fail in it."""
        try:
            if self.admits(hypotheses):
                insist(self.truth(claim) is not False, f"it fails at {where}")
                return True
        except Undefined:
            raise Wrong(f"it is undefined at {where}") from None
        except Unclear:
            pass
        return False

    def confirm_fails(self, claim, hypotheses):
        insist(self.admits(hypotheses) is not False, "the witness breaks a hypothesis")
        try:
            insist(self.truth(claim) is not True, "it holds at the witness")
        except Undefined:
            raise Wrong("it is undefined at the witness") from None


def _is_plain_number(tree):
    """Arithmetic on numerals. A root is not, even one that comes out whole."""
    nodes = list(walk(tree))
    if any(node.op not in ("number", "neg", "+", "-", "*", "/", "**") for node in nodes):
        return False
    return all(is_whole(World().value(node.args[1])) for node in nodes if node.op == "**")


def values_of(formulas, point=()):
    """A table of trees, as numbers."""
    world = World(point)
    return {key: world.value(tree) for key, tree in formulas.items()}


def truth(text, point, digits=120):
    """For a claim and a point in Python's notation."""
    with mpmath.workdps(digits):
        formulas = {key: read(str(value)) for key, value in point.items()}
        return World(values_of(formulas)).truth(read(text))
