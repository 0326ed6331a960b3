"""Put into words a point at which some values are zeros that have no closed form."""

from collections.abc import Mapping
from typing import Any

import msgspec
from flint import arb, ctx

from theory._formula import name, parse_tree, substitute, unparse
from verify._algebra.balls import enclose, exact_value
from verify._kernel.points import Zero

# A point as a certificate has it, in JSON or decoded.
Stated = Mapping[str, Any]

BITS = 320
_HALVINGS = 240


def zeros_of(point: Stated) -> dict[str, Zero]:
    return {k: msgspec.convert(v, Zero) for k, v in point.items() if not isinstance(v, str)}


def balls_at(point: Stated) -> dict[str, arb]:
    """A narrow ball around each value."""
    zeros = {key: _narrowed(key, zero) for key, zero in zeros_of(point).items()}
    return {
        k: zeros[k] if k in zeros else enclose(parse_tree(point[k]), zeros, BITS) for k in point
    }


def _narrowed(key: str, zero: Zero) -> arb:
    formula = parse_tree(zero.of)
    with ctx.workprec(BITS):
        low, high = (enclose(parse_tree(end), {}, BITS) for end in (zero.low, zero.high))
        at_low = enclose(formula, {key: low}, BITS)
        for _ in range(_HALVINGS):
            middle = ((low + high) / 2).mid()
            change = enclose(formula, {key: middle}, BITS) * at_low
            if not (change > 0 or change < 0):
                return middle if change.is_zero() else low.union(high)
            low, high = (middle, high) if change > 0 else (low, middle)
        return low.union(high)


def exact_values(point: Stated) -> dict[str, str]:
    """Each value as text that stands alone: a formula, with `CRootOf` for a polynomial's root."""
    zeros = zeros_of(point)
    roots = {key: name(root) for key, zero in zeros.items() if (root := _as_root(key, zero))}

    def text(key: str) -> str:
        if key in zeros:
            return unparse(roots[key]) if key in roots else _described(zeros[key])
        formula = parse_tree(point[key])
        named = [f"{k} is {_described(zeros[k])}" for k in sorted(formula.free - roots.keys())]
        value = unparse(substitute(formula, roots)) if formula.free else point[key]
        return f"{value}, where {' and '.join(named)}" if named else value

    return {key: text(key) for key in point}


def _described(zero: Zero) -> str:
    return f"a zero of {zero.of} between {zero.low} and {zero.high}"


def _as_root(key: str, zero: Zero) -> str:
    """As sympy spells it, if the formula is a rational polynomial with just this zero there."""
    import sympy  # slow to import, and few points have a zero

    from theory._formula import symbol, to_sympy

    formula = substitute(parse_tree(zero.of), {key: name("x")})
    low, high = (exact_value(parse_tree(end)) for end in (zero.low, zero.high))
    polynomial = to_sympy(formula).as_poly(symbol("x"))
    if low is None or high is None or polynomial is None:
        return ""
    if polynomial.domain not in (sympy.ZZ, sympy.QQ) or polynomial.count_roots(low, high) != 1:
        return ""
    [least] = [p for p, _ in polynomial.factor_list()[1] if p.count_roots(low, high)]
    whole = least.clear_denoms(convert=True)[1].primitive()[1]
    return f"CRootOf({whole.as_expr()}, {whole.count_roots(sup=low)})"
