"""Rewrite a formula into an equal one that neither overflows nor cancels in floating point.

The rules are identities, applied from the leaves up. Sums of exponentials and the Gaussian cdf move
into the exponent, where products and logarithms of them cancel symbolically.
"""

from functools import reduce

import sympy as sp

from theory._losses.atoms import hypot, larger, log1p, log_phi, magnitude, rise, softplus, tanh


def stabilise(expr: sp.Basic, z: sp.Symbol) -> sp.Basic:
    """An expression equal to `expr` wherever that is defined, without Abs, Min or Max."""
    if not expr.args or not expr.has(z):
        return expr
    if isinstance(expr, sp.Piecewise):
        branches = [(stabilise(value, z), stabilise(when, z)) for value, when in expr.args]
        return sp.Piecewise(*branches, evaluate=False)
    args = [stabilise(arg, z) for arg in expr.args]
    match expr:
        case sp.Add():
            return _sum(sp.Add(*args), z)
        case sp.Mul():
            return _product(sp.Mul(*args), z)
        case sp.Pow():
            return _power(args[0], args[1], z)
        case sp.log():
            return _logarithm(args[0], z)
        case sp.exp():
            return sp.exp(_sum(args[0], z))
        case sp.cosh():
            return sp.exp(args[0] + softplus(-2 * args[0])) / 2
        case sp.tanh():
            return tanh(args[0])
        case sp.erfc():
            return 2 * _phi(-sp.sqrt(2) * args[0])
        case sp.Abs():
            return magnitude(args[0])
        case sp.Max():
            return reduce(larger, args)
        case sp.Min():
            return -reduce(larger, [-arg for arg in args])
    return expr.func(*args)


def _phi(u: sp.Expr) -> sp.Expr:
    return sp.exp(log_phi(u))


def _exponent(term: sp.Expr, z: sp.Symbol) -> sp.Expr | None:
    """log(term), if the term is a positive constant times exponentials."""
    constant, rest = term.as_independent(z, as_Add=False)
    factors = [factor for factor in sp.Mul.make_args(rest) if factor != 1]
    if not constant.is_positive or not all(isinstance(factor, sp.exp) for factor in factors):
        return None
    return sp.log(constant) + sp.Add(*(factor.args[0] for factor in factors))


def _terms(expr: sp.Expr, z: sp.Symbol) -> list[sp.Expr]:
    """The terms of a sum, with its constants gathered in the first."""
    constant, rest = expr.as_independent(z, as_Add=True)
    return [term for term in (constant, *sp.Add.make_args(rest)) if term != 0]


def _log_of_positive_sum(expr: sp.Expr, z: sp.Symbol) -> sp.Expr | None:
    exponents: list[sp.Expr] = [_exponent(term, z) for term in _terms(expr, z)]
    if None in exponents:
        return None
    return _sum(reduce(lambda a, b: a + softplus(b - a), exponents), z)


def _as_hypot(expr: sp.Expr, z: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """(c, u) with expr = c (1 + u**2), if expr is a positive quadratic."""
    if not expr.is_Add or not expr.is_polynomial(z) or sp.degree(expr, z) != 2:
        return None
    a, b, c = sp.Poly(expr, z).all_coeffs()
    least = c - b**2 / (4 * a)
    if not (a.is_positive and least.is_positive):
        return None
    return least, sp.sqrt(a / least) * (z + b / (2 * a))


def _power(base: sp.Expr, exponent: sp.Expr, z: sp.Symbol) -> sp.Expr:
    if exponent.has(z):
        return sp.exp(_sum(exponent * _logarithm(base, z), z))
    if (logarithm := _log_of_positive_sum(base, z)) is not None:
        return sp.exp(_sum(exponent * logarithm, z))
    if quadratic := _as_hypot(base, z):
        return quadratic[0] ** exponent * hypot(quadratic[1]) ** (2 * exponent)
    return base**exponent


def _logarithm(argument: sp.Expr, z: sp.Symbol) -> sp.Expr:
    if not argument.has(z):
        return sp.log(argument)
    if (logarithm := _log_of_positive_sum(argument, z)) is not None:
        return logarithm
    constant, rest = argument.as_independent(z, as_Add=True)
    if constant.is_positive:
        return sp.log(constant) + log1p(rest / constant)
    return sp.log(argument)


def _product(expr: sp.Expr, z: sp.Symbol) -> sp.Expr:
    """One exponential a product, so that a huge factor and a tiny one never meet."""
    factors = sp.Mul.make_args(expr)
    exponentials = [factor for factor in factors if isinstance(factor, sp.exp) and factor.has(z)]
    others = [factor for factor in factors if factor not in exponentials]
    exponent = _sum(sp.Add(*(factor.args[0] for factor in exponentials)), z)
    return sp.Mul(*others, sp.exp(exponent))


def _mirrors(term: sp.Expr) -> list[sp.Expr]:
    """Other ways to write a term, which split off what it tends to at one end."""
    match term:
        case softplus(args=(u,)):
            return [u + softplus(-u)]
        case tanh(args=(u,)):
            return [1 - 2 * sp.exp(-softplus(2 * u)), 2 * sp.exp(-softplus(-2 * u)) - 1]
        case sp.erf(args=(u,)):
            return [1 - 2 * _phi(-sp.sqrt(2) * u), 2 * _phi(sp.sqrt(2) * u) - 1]
        case hypot(args=(u,)):
            return [2 * rise(u) - u, 2 * rise(-u) + u]
        case sp.exp(args=(log_phi(args=(u,)),)):
            return [1 - _phi(-u)]
        case sp.exp(args=(exponent,)) if isinstance(-exponent, softplus):
            return [1 - sp.exp(-softplus(-(-exponent).args[0]))]
    return []


def _distribute(expr: sp.Expr, z: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    """A sum as {term: constant coefficient}."""
    coefficients: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(expr):
        constant, rest = term.as_independent(z, as_Add=False)
        for part, factor in (_distribute(rest, z) if rest.is_Add else {rest: 1}).items():
            coefficients[part] = sp.expand_mul(coefficients.get(part, 0) + constant * factor)
    return {term: constant for term, constant in coefficients.items() if constant != 0}


def _sum(expr: sp.Expr, z: sp.Symbol) -> sp.Expr:
    """Mirror any term that then cancels another: 1 - tanh(z), log(1 + exp(z)) - z."""
    if expr.is_polynomial(z):
        return expr
    terms = _distribute(expr, z)
    total = sp.Add(*(constant * term for term, constant in terms.items()))
    for term, constant in terms.items():
        for mirror in _mirrors(term):
            mirrored = total - constant * term + constant * mirror
            if len(_distribute(mirrored, z)) < len(terms):
                return _sum(mirrored, z)
    return total
