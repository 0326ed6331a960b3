"""From formulas to terms. Whatever is read is thereby shown to be defined in the whole context.

Each operation that is partial, or defined by cases, asks the context for the sign that it needs.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache

from theory._formula import Node, parse_tree, rational_value
from theory._formula.tree import IMPLICATION, fresh_name
from theory._functions import FUNCTIONS, Function
from verify._algebra import Rejected
from verify._algebra.derivatives import require_continuous
from verify._algebra.enclosures import constant_ball
from verify._algebra.factors import collect, factor, prime_powers, reduced, whole_power
from verify._algebra.integrals import Between
from verify._algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    SIGNS,
    Context,
    Fact,
    Undetermined,
)
from verify._algebra.templates import template
from verify._algebra.terms import (
    MAX_EXPANDED,
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Integral,
    Term,
    Undefined,
    base_of,
    call,
    constant,
    exp,
    exponent_of,
    product,
    raised,
    total,
    variable,
)

Values = Mapping[str, Term]
HALF = Fraction(1, 2)
MAX_SHIFTS = 40


def require(context: Context, term: Term, signs: int) -> None:
    if context.decide(term, signs, ANY & ~signs) != signs:
        raise Undefined(f"the formula is undefined because of the sign of {term}")


def power(context: Context, base: Term, exponent: Exponent) -> Term:
    """A rational power. A root of a nonnegative product is the product of the roots of sizes."""
    if exponent.denominator == 1:
        if 0 <= exponent <= MAX_EXPANDED:
            return base ** int(exponent)
        if exponent < 0:
            require(context, base, NONZERO)
        return whole_power(base, int(exponent))
    require(context, base, POSITIVE if exponent < 0 else NONNEGATIVE)
    if context.shows(Fact(base, NULL)):
        return ZERO
    scale, factors = factor(base)
    roots = [raised(prime, e * exponent) for prime, e in prime_powers(abs(scale))]
    for piece, e in factors:
        even = (e * exponent) % 2 == 0
        roots.append(raised(piece if even else absolute(context, piece), e * exponent))
    return product(roots)


def quotient(context: Context, term: Term, divisor: Term) -> Term:
    """term/divisor, in lowest terms as the multiple of each product of calls other than exp."""
    inverse = power(context, divisor, -1)
    groups = collect(term * inverse, lambda atom: atom.kind not in ("name", "pi", "base", "exp"))
    return total(part * reduced(multiple) for part, multiple in groups.items())


def absolute(context: Context, term: Term) -> Term:
    is_integrated = isinstance(context, Between) and context.dummy in term.variables
    if is_integrated and context.shown_signs(term) & NONZERO == NONZERO:
        return raised(term * term, HALF)  # an integral cannot be taken case by case
    return term if context.decide(term, NONNEGATIVE, NONPOSITIVE) == NONNEGATIVE else -term


def log(context: Context, argument: Term) -> Term:
    """The log of a positive product is the sum of the logs of the sizes of its factors."""
    require(context, argument, POSITIVE)
    scale, factors = factor(argument)
    logs = []
    for piece, exponent in (*prime_powers(abs(scale)), *factors):
        if piece.atom and piece.atom.kind == "exp":
            logs.append(piece.atom.argument * exponent)
        else:
            logs.append(call("log", absolute(context, piece)) * exponent)
    return total(logs)


def general_power(context: Context, base: Term, exponent: Term) -> Term:
    """A power whose exponent is not written as a number: its base may not be negative."""
    if not exponent.variables.isdisjoint(context.integers) and context.shows(Fact(base, NEGATIVE)):
        raise Rejected("a negative number to an integer variable's power is not supported")
    require(context, base, NONNEGATIVE)
    if (number := exponent.rational) is not None and abs(number) <= MAX_EXPANDED:
        return power(context, base, exponent_of(number))
    if context.decide(base, POSITIVE, NONPOSITIVE) == POSITIVE:
        return exp(exponent * log(context, base))
    require(context, exponent, NONNEGATIVE)
    return ZERO if context.decide(exponent, POSITIVE, NONPOSITIVE) == POSITIVE else ONE


def apply(context: Context, function: Function, *arguments: Term) -> Term:
    """A call of a function of the table."""
    values = dict(zip(function.parameters, arguments, strict=True))
    numbers = [Fraction(exponent_of(a.rational)) for a in arguments if a.rational is not None]
    is_rational = len(numbers) == len(arguments)
    if function.exact and is_rational and (value := function.exact(*numbers)) is not None:
        return constant(value)
    if function.definition:
        return read(context, parse_tree(function.definition), values)
    if function.name in ("exp", "log"):
        return exp(*arguments) if function.name == "exp" else log(context, *arguments)
    for text in function.domain:
        require(context, *read_fact(context, parse_tree(text), values))
    return _in_normal_form(context, function, *arguments)


def _in_normal_form(context: Context, function: Function, argument: Term) -> Term:
    """A primitive, at a point of its domain, after the identities that its entry lists."""

    def at(text: str, x: Term) -> Term:
        return read(context, parse_tree(text), {"x": x})

    for place, value in function.values.items():
        if template(place) == argument:
            return at(value, argument)
    if argument.atom and argument.atom.kind in function.after:
        return at(function.after[argument.atom.kind], argument.atom.argument)
    step = template(function.shift.step) if function.shift else ZERO
    others = [c for monomial, c in argument.parts.items() if monomial not in step.parts]
    if function.reflection and others and others[0] < 0:
        return at(function.reflection, -argument)
    if function.is_whole and not argument.variables:
        whole = constant_ball(call(function.name, argument), 4096).unique_fmpz()
        if whole is not None:
            return constant(int(whole))
    if function.shift:
        [(monomial, size)] = step.parts.items()
        count = (argument.parts.get(monomial, 0) / size).floor()
        nearer = argument - step if count > 0 else argument + step
        inside = (read_fact(context, parse_tree(text), {"x": nearer}) for text in function.domain)
        if 0 < abs(count) <= MAX_SHIFTS and all(map(context.shows, inside)):
            return at(function.shift.up if count > 0 else function.shift.down, nearer)
    return call(function.name, argument)


def integral(
    context: Context,
    integrand: Callable[[Context, Term], Term],
    parameters: list[Term],
    low: Term,
    high: Term,
) -> Term:
    """`integrand` reads the integrand at a value of its variable; it may use the `parameters`."""
    if isinstance(context, Between):
        raise Rejected("an integral cannot go inside another")
    dummy = fresh_name("t", {name for term in (*parameters, low, high) for name in term.variables})
    signs = context.shown_signs(high - low)
    ends = (None, None) if signs & NONZERO == NONZERO else (low, high)
    inside = Between(context, dummy, *ends[:: -1 if signs & NEGATIVE else 1], signs=NONNEGATIVE)
    try:
        term = integrand(inside, variable(dummy))
        require_continuous(term, dummy)
    except Rejected as obstacle:
        if ends[0] is None:  # more may be known once the order of the ends is
            context.decide(high - low, NONNEGATIVE, NONPOSITIVE)
        # It may exist as an improper integral, so it is not `Undefined`.
        if not isinstance(obstacle, Undetermined) or dummy in obstacle.term.variables:
            raise Rejected(f"the integrand is not shown to be continuous: {obstacle}") from None
        raise
    if low == high or dummy not in term.variables:
        return term * (high - low)
    if low.variables and not high.variables:
        return -base_of(Integral(term, dummy, high, low))
    return base_of(Integral(term, dummy, low, high))


def substitute(context: Context, term: Term, values: Values) -> Term:
    """The term at these values of its variables, shown to be defined there."""

    @cache
    def value(atom: Atom) -> Term:
        if atom.kind == "name":
            return values[atom]
        inner = substitute(context, atom.argument, values)
        if isinstance(atom, Integral):
            outer = {n: values.get(n, variable(n)) for n in atom.integrand.variables - {atom.dummy}}
            return integral(
                context,
                lambda inside, t: substitute(inside, atom.integrand, {**outer, atom.dummy: t}),
                list(outer.values()),
                substitute(context, atom.low, values),
                inner,
            )
        return inner if atom.kind == "base" else apply(context, FUNCTIONS[atom.kind], inner)

    @cache
    def raised_value(atom: Atom, exponent: Exponent) -> Term:
        return power(context, value(atom), exponent)

    summands = []
    for monomial, c in term.parts.items():
        factors = [Term({tuple(p for p in monomial if p[0].variables.isdisjoint(values)): c})]
        for atom, exponent in monomial:
            if not atom.variables.isdisjoint(values):
                factors.append(raised_value(atom, exponent))
        summands.append(product(factors))
    return total(summands)


def read(context: Context, node: Node, values: Values | None = None) -> Term:
    """The formula as a term, with `values` in place of the variables that they name."""
    op = node.op
    if isinstance(node.value, Fraction):
        return constant(node.value)
    if op == "name":
        return (values or {}).get(str(node.value), variable(str(node.value)))
    if op == "Piecewise":
        for branch, when in zip(node.args[::2], node.args[1::2], strict=True):
            if truth(context, when, values):
                return read(context, branch, values)
        raise Undefined("no branch of Piecewise applies")
    if op == "/":
        return read(context, node.args[0], values) * _inverse(context, node.args[1], values)
    if op == "Integral":
        _, low, high, body = node.args
        outer = {n: (values or {}).get(n, variable(n)) for n in body.free - {node.index}}
        return integral(
            context,
            lambda inside, t: read(inside, body, {**outer, node.index: t}),
            list(outer.values()),
            read(context, low, values),
            read(context, high, values),
        )
    args = [read(context, arg, values) for arg in node.args]
    if op in FUNCTIONS:
        return apply(context, FUNCTIONS[op], *args)
    match op, args:
        case "E", []:
            return exp(ONE)
        case "pi", []:
            return PI
        case "neg", [a]:
            return -a
        case "+", [a, b]:
            return a + b
        case "-", [a, b]:
            return a - b
        case "*", [a, b]:
            return a * b
        case "**", [a, b]:
            number = rational_value(node.args[1])
            if number is None:
                return general_power(context, a, b)
            return power(context, a, exponent_of(number))
        case "Abs", [a]:
            return absolute(context, a)
        case "Min" | "Max", [best, *others]:
            for other in others:
                gap = absolute(context, other - best)
                best = (best + other + (gap if op == "Max" else -gap)) * HALF
            return best
    raise Rejected(f"{op} is not an operation on real numbers")


def _inverse(context: Context, node: Node, values: Values | None) -> Term:
    """1/node, without multiplying out what would only be factored again."""
    if node.op == "*":
        return product(_inverse(context, arg, values) for arg in node.args)
    if node.op == "**" and (count := rational_value(node.args[1]) or 0) > 0 and count % 1 == 0:
        return power(context, read(context, node.args[0], values), -int(count))
    return power(context, read(context, node, values), -1)


def read_fact(context: Context, relation: Node, values: Values | None = None) -> Fact:
    signs = SIGNS[relation.op]
    left, right = (read(context, side, values) for side in relation.args)
    return Fact(left - right, signs)


def require_defined(context: Context, condition: Node, values: Values | None = None) -> None:
    if condition.value == IMPLICATION and truth(context, condition.args[0], values):
        return
    for part in condition.args:
        (require_defined if part.is_condition else read)(context, part, values)


def truth(context: Context, condition: Node, values: Values | None = None) -> bool:
    """Whether the condition, which is defined, holds throughout the context or nowhere."""
    if condition.op in SIGNS:
        term, signs = read_fact(context, condition, values)
        return context.decide(term, signs, ANY & ~signs) == signs
    require_defined(context, condition, values)
    parts = (truth(context, part, values) for part in condition.args)
    if condition.op == "not":
        return not next(parts)
    return any(parts) if condition.op == "or" else all(parts)
