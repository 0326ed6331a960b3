"""From formulas to terms. Whatever is read is thereby shown to be defined in the whole context.

Each operation that is partial, or defined by cases, asks the context for the sign that it needs.
"""

from collections.abc import Mapping
from fractions import Fraction

from theory._formula import Node, rational_value
from verify._kernel import Rejected
from verify._kernel.real.context import (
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
)
from verify._kernel.real.factors import collect, factor, prime_powers, reduced, whole_power
from verify._kernel.real.terms import (
    MAX_EXPANDED,
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Term,
    Undefined,
    call,
    constant,
    erfc,
    exp,
    exponent_of,
    product,
    raised,
    total,
    variable,
)

Values = Mapping[str, Term]
HALF = Fraction(1, 2)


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
    if context.signs(base) == NULL:
        return ZERO
    scale, factors = factor(base)
    roots = [raised(prime, e * exponent) for prime, e in prime_powers(abs(scale))]
    for piece, e in factors:
        even = (e * exponent) % 2 == 0
        roots.append(raised(piece if even else absolute(context, piece), e * exponent))
    return product(roots)


def quotient(context: Context, term: Term, divisor: Term) -> Term:
    """term/divisor, in lowest terms as the multiple of each product of logs and erfcs."""
    inverse = power(context, divisor, -1)
    groups = collect(term * inverse, lambda atom: atom.kind in ("log", "erfc"))
    return total(part * reduced(multiple) for part, multiple in groups.items())


def absolute(context: Context, term: Term) -> Term:
    return term if context.decide(term, NONNEGATIVE, NONPOSITIVE) == NONNEGATIVE else -term


def log(context: Context, argument: Term) -> Term:
    """The log of a positive product is the sum of the logs of the sizes of its factors."""
    require(context, argument, POSITIVE)
    scale, factors = factor(argument)
    logs = []
    for piece, exponent in (*prime_powers(abs(scale)), *factors):
        atoms = [atom for monomial in piece.parts for atom, _ in monomial]
        if len(atoms) == 1 and atoms[0].kind == "exp" and piece.text == atoms[0]:
            logs.append(atoms[0].argument * exponent)
        else:
            logs.append(call("log", absolute(context, piece)) * exponent)
    return total(logs)


def general_power(context: Context, base: Term, exponent: Term) -> Term:
    """A power whose exponent is not written as a number: its base may not be negative."""
    if not exponent.variables.isdisjoint(context.integers) and context.signs(base) == NEGATIVE:
        raise Rejected("a negative number to an integer variable's power is not supported")
    require(context, base, NONNEGATIVE)
    if (number := exponent.rational) is not None and abs(number) <= MAX_EXPANDED:
        return power(context, base, exponent_of(number))
    if context.decide(base, POSITIVE, NONPOSITIVE) == POSITIVE:
        return exp(exponent * log(context, base))
    require(context, exponent, NONNEGATIVE)
    return ZERO if context.decide(exponent, POSITIVE, NONPOSITIVE) == POSITIVE else ONE


def substitute(context: Context, term: Term, values: Values) -> Term:
    """The term at these values of its variables, shown to be defined there."""

    def value(atom: Atom) -> Term:
        if atom.kind == "name":
            return values[atom]
        inner = substitute(context, atom.argument, values)
        if atom.kind == "log":
            return log(context, inner)
        return inner if atom.kind == "base" else exp(inner) if atom.kind == "exp" else erfc(inner)

    done: dict[Atom, Term] = {}
    summands = []
    for monomial, c in term.parts.items():
        factors = [Term({tuple(p for p in monomial if p[0].variables.isdisjoint(values)): c})]
        for atom, exponent in monomial:
            if not atom.variables.isdisjoint(values):
                done[atom] = done[atom] if atom in done else value(atom)
                factors.append(power(context, done[atom], exponent))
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
    args = [read(context, arg, values) for arg in node.args]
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
        case "sqrt", [a]:
            return power(context, a, HALF)
        case "log", [a]:
            return log(context, a)
        case "exp", [a]:
            return exp(a)
        case "cosh", [a]:
            return (exp(a) + exp(-a)) * HALF
        case "sinh", [a]:
            return (exp(a) - exp(-a)) * HALF
        case "tanh", [a]:
            return reduced(ONE - whole_power(exp(a * 2) + 1, -1) * 2)
        case "erfc", [a]:
            return erfc(a)
        case "erf", [a]:
            return ONE - erfc(a)
        case "Phi", [a]:
            return erfc(-a * raised(constant(2), -HALF)) * HALF
        case "Abs", [a]:
            return absolute(context, a)
        case "Min" | "Max", [best, *others]:
            for other in others:
                larger = context.decide(other - best, NONNEGATIVE, NONPOSITIVE) == NONNEGATIVE
                best = other if larger == (op == "Max") else best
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


def truth(context: Context, condition: Node, values: Values | None = None) -> bool:
    """Whether the condition, defined in all its parts, holds throughout the context or nowhere."""
    if condition.op in SIGNS:
        term, signs = read_fact(context, condition, values)
        return context.decide(term, signs, ANY & ~signs) == signs
    parts = [truth(context, part, values) for part in condition.args]
    return not parts[0] if condition.op == "not" else (any if condition.op == "or" else all)(parts)
