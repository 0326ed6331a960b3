"""The meaning of a whole claim on one finite instance. It shares no code with the product.

Numbers are fractions. An irrational value is rounded to 80 digits, and from then on numbers that
agree to 50 count as equal. A condition is True, False or, if samples leave it open, None.
"""

import ast
import math
import operator
from fractions import Fraction
from functools import reduce
from itertools import product

import mpmath

from tests.fuzz.whole.schemas import TYPES
from tests.fuzz.whole.syntax import free_names, indices_of

_REAL = mpmath.MPContext()
_REAL.dps = 80
_TIE = Fraction(1, 10**50)
_LONGEST_RANGE = 2000
# Every sequence that is drawn or tried has long settled by then, into a period of at most 2.
LATE, _SETTLED = (Fraction(10**20), Fraction(10**20 + 1)), Fraction(1, 10**9)
_RELATIONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Undefined(Exception):
    pass


class TooLarge(Exception):
    pass


class Vector(tuple):
    """The number 0 also serves as the zero vector."""

    def __add__(self, other):
        return Vector(map(operator.add, self, other)) if isinstance(other, Vector) else self

    def __mul__(self, factor):
        return Vector(x * factor for x in self)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self

    __radd__, __rmul__ = __add__, __mul__


def dot(u, v):
    is_zero = not (isinstance(u, Vector) and isinstance(v, Vector))
    return Fraction(0) if is_zero else sum(map(operator.mul, u, v))


def every(truths):
    truths = list(truths)
    return False if False in truths else None if None in truths else True


def some(truths):
    return opposite(every(map(opposite, truths)))


def opposite(truth):
    return None if truth is None else not truth


class Evaluator:
    """A subclass has `probabilities`, each name's `value`, and `samples` of a sort."""

    def __init__(self):
        self.is_rounded = False
        self.outcome = 0

    def everywhere(self, condition):
        """At every outcome. Raises `Undefined` unless all its parts are defined."""
        return every(self._at_each_outcome(lambda: self.truth(condition, {})))

    def _at_each_outcome(self, evaluate):
        before, found = self.outcome, []
        for outcome in range(len(self.probabilities)):
            self.outcome = outcome
            found.append(evaluate())
        self.outcome = before
        return found

    def truth(self, node, indices):
        match node:
            case ast.Constant(value=True):
                return True
            case ast.Compare(left=ast.Call(func=ast.Name(id="limit"), args=[generator])):
                terms = [self.term(generator.elt, at) for at in _late(generator, indices)]
                limit = self.term(node.comparators[0], indices)
                return all(abs(term - limit) < _SETTLED for term in terms)
            case ast.Call(func=ast.Name(id="eventually"), args=[generator]):
                return every(self.truth(generator.elt, at) for at in _late(generator, indices))
            case ast.Compare():
                sides = [self.term(side, indices) for side in (node.left, *node.comparators)]
                return self.are_related(node.ops, sides)
            case ast.BoolOp(op=op, values=parts):
                join = every if isinstance(op, ast.And) else some
                return join(self.truth(part, indices) for part in parts)
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return opposite(self.truth(inner, indices))
            case ast.Call(func=ast.Name(id="all" | "any" as word), args=[generator]):
                members = self._members(generator.generators, indices)
                truths = [self.truth(generator.elt, at) for at in members]
                if any(isinstance(clause.iter, ast.Name) for clause in generator.generators):
                    truths.append(None)
                return every(truths) if word == "all" else some(truths)
        raise ValueError(f"{ast.unparse(node)} is no condition")

    def are_related(self, relations, sides):
        for relation, left, right in zip(relations, sides, sides[1:], strict=False):
            gap = left - right
            gap = max(map(abs, gap)) if isinstance(gap, Vector) else gap
            if not _RELATIONS[type(relation)](self._snapped(gap), 0):
                return False
        return True

    def _snapped(self, x):
        return Fraction(round(x)) if self.is_rounded and abs(x - round(x)) < _TIE else x

    def _test(self, node, indices):
        if (truth := self.truth(node, indices)) is None:
            raise TooLarge
        return truth

    def _members(self, clauses, indices):
        if not clauses:
            yield indices
            return
        first, names = clauses[0], indices_of(clauses[0])
        if isinstance(first.iter, ast.Name):
            values = self.samples(first.iter.id)
        else:
            values = self._span(
                self.term(first.iter.left, indices), self.term(first.iter.right, indices)
            )
        for chosen in product(values, repeat=len(names)):
            inside = {**indices, **dict(zip(names, chosen, strict=True))}
            if all(self._test(test, inside) for test in first.ifs):
                yield from self._members(clauses[1:], inside)

    def _span(self, low, high):
        if high - low > _LONGEST_RANGE:
            raise TooLarge
        return [low + step for step in range(int(high - low) + 1)]

    def term(self, node, indices):
        match node:
            case ast.Constant(value=value):
                return Fraction(str(value))
            case ast.Name(id=name):
                return indices[name] if name in indices else self.value(name, ())
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return -self.term(inner, indices)
            case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
                base, names = self.term(base, indices), free_names(exponent) - indices.keys()
                divides = bool(free_names(exponent)) and "/" in ast.unparse(exponent)
                if base < 0 and (divides or any(TYPES.get(name) != "integer" for name in names)):
                    raise Undefined
                return self._power(base, self.term(exponent, indices))
            case ast.BinOp(left=left, op=op, right=right):
                return self._operation(op, self.term(left, indices), self.term(right, indices))
            case ast.List(elts=coordinates):
                return Vector(self.term(x, indices) for x in coordinates)
            case ast.Call(func=ast.Name(id=name), args=[ast.GeneratorExp() as generator]):
                members = self._members(generator.generators, indices)
                return _gathered(name, [self.term(generator.elt, at) for at in members])
            case ast.Call(func=ast.Name(id=name), args=args):
                return self._call(name, args, indices)
        raise ValueError(f"{ast.unparse(node)} is no term")

    def _call(self, name, args, indices):
        match name, args:
            case "Piecewise", _:
                for value, when in (branch.elts for branch in args):
                    if self._test(when, indices):
                        return self.term(value, indices)
                raise Undefined
            case "Sum" | "Product", [body, ast.Tuple(elts=[index, *ends])]:
                low, high = (self.term(end, indices) for end in ends)
                if high < low - 1:
                    raise Undefined
                terms = [self.term(body, {**indices, index.id: k}) for k in self._span(low, high)]
                return _gathered("sum" if name == "Sum" else "prod", terms)
            case "P", [event]:
                return self._mean(lambda: Fraction(self._test(event, indices)))
            case "Mean", [body]:
                return self._mean(lambda: self.term(body, indices))
            case "Var", [body]:
                centre = self._call("Mean", args, indices)
                return self._mean(lambda: (self.term(body, indices) - centre) ** 2)
        return self._function(name, [self.term(arg, indices) for arg in args])

    def _mean(self, evaluate):
        return sum(map(operator.mul, self._at_each_outcome(evaluate), self.probabilities))

    def _function(self, name, values):
        x = values[0]
        match name:
            case "dot":
                return dot(*values)
            case "norm":
                return self._power(dot(x, x), Fraction(1, 2))
            case "sqrt":
                return self._power(x, Fraction(1, 2))
            case "abs" | "Abs":
                return abs(x)
            case "Max" | "Min":
                return max(values) if name == "Max" else min(values)
            case "floor" | "ceil":
                return Fraction(getattr(math, name)(self._snapped(x)))
            case "sign":
                return Fraction((self._snapped(x) > 0) - (self._snapped(x) < 0))
            case "log" if self._snapped(x) <= 0:
                raise Undefined
            case "exp" if abs(x) > 40:
                raise TooLarge
            case "exp" | "log" | "sin" | "cos":
                return self._rounded(getattr(_REAL, name), x)
        return self.value(name, tuple(values))

    def _operation(self, op, left, right):
        match op:
            case ast.Add():
                return left + right
            case ast.Sub():
                return left - right
            case ast.Mult():
                return left * right
        return left * self._power(right, Fraction(-1))

    def _power(self, base, exponent):
        base = self._snapped(base)
        if (base == 0 and exponent < 0) or (base < 0 and exponent.denominator > 1):
            raise Undefined
        if abs(exponent) * max(base.numerator, base.denominator).bit_length() > 10**5:
            raise TooLarge
        if exponent.denominator == 1:
            return base ** int(exponent)
        return self._rounded(_REAL.power, base, exponent)

    def _rounded(self, function, *values):
        self.is_rounded = True
        result = function(*(_REAL.mpf(x.numerator) / x.denominator for x in values))
        return Fraction(*map(int, mpmath.libmp.to_rational(result._mpf_)))


def _late(generator, indices):
    return [{**indices, generator.generators[0].target.id: time} for time in LATE]


def _gathered(name, terms):
    if name == "sum":
        return sum(terms, Fraction(0))
    if name == "prod":
        return reduce(operator.mul, terms, Fraction(1))
    if not terms:
        raise Undefined
    if name == "mean":
        return sum(terms) * Fraction(1, len(terms))
    return max(terms) if name == "max" else min(terms)
