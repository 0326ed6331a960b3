"""Values of terms in Arb's ball arithmetic, at a point or over a box."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flint import arb, arb_series, ctx, fmpq

from verify._kernel.real.terms import Atom, Exponent, Term, rational

TAYLOR_ORDER = 6

Box = Mapping[str, tuple[fmpq, fmpq]]


def evaluate(term: Term, values: dict[Any, Any]) -> Any:
    """The term at balls or power series for its variables. `values` also keeps what is worked out.

    Where the term may be undefined, the result is not finite or Arb raises.
    """
    result = arb(0)
    for monomial, c in term.parts.items():
        value = arb(c)
        for power in monomial:
            if power not in values:
                values[power] = _power(_atom(power[0], values), power[1])
            value = value * values[power]
        result = result + value
    return result


def _atom(atom: Atom, values: dict[Any, Any]) -> Any:
    if atom not in values:
        if atom.kind == "name":
            raise KeyError(atom)
        inner = arb.pi() if atom.kind == "pi" else evaluate(atom.argument, values)
        if atom.kind == "erfc" and isinstance(inner, arb):
            values[atom] = erfc(inner)
        else:
            values[atom] = inner if atom.kind in ("pi", "base") else getattr(inner, atom.kind)()
    return values[atom]


def erfc(ball: arb) -> arb:
    """erfc is monotone. Far out, Arb's own bound for an inexact argument swamps the value."""
    return ball.lower().erfc().union(ball.upper().erfc()) if ball > 8 else ball.erfc()


def _power(base: Any, exponent: Exponent) -> Any:
    if exponent.denominator != 1:
        return base ** arb(rational(exponent))
    if exponent < 0:
        return _power(1 / base, -exponent)
    if exponent == 1:
        return base
    half = _power(base, exponent // 2)  # Arb's own power of a ball around zero is NaN
    return half * half * base if exponent % 2 else half * half


@lru_cache(maxsize=4096)
def constant_ball(term: Term, precision: int) -> arb:
    with ctx.workprec(precision):
        return evaluate(term, {})


def positive_on(term: Term, box: Box, precision: int) -> bool:
    """Whether the term is certainly positive on the whole box."""
    with ctx.workprec(precision):
        centre = {name: arb((low + high) / 2) for name, (low, high) in box.items()}
        steps = {name: arb(0, arb((high - low) / 2).upper()) for name, (low, high) in box.items()}
        whole = {name: centre[name] + steps[name] for name in box}
        if evaluate(term, dict(whole)) > 0:
            return True
        try:
            return bool(_taylor_form(term, centre, steps, whole) > 0)
        except (ValueError, ZeroDivisionError):  # Arb cannot show the term smooth on the box
            return False


def _taylor_form(
    term: Term, centre: dict[str, arb], steps: dict[str, arb], whole: dict[str, arb]
) -> arb:
    """Taylor's theorem with Lagrange's remainder; in several variables, the mean value theorem."""
    order = TAYLOR_ORDER if len(centre) == 1 else 1
    result = evaluate(term, dict(centre))
    for name, step in steps.items():
        slopes = _coefficients(term, centre, name, order)[1:] if order > 1 else []
        change = _coefficients(term, whole, name, order + 1)[order] * step
        for slope in reversed(slopes):
            change = (change + slope) * step
        result += change
    return result


def _coefficients(term: Term, point: dict[str, arb], name: str, count: int) -> list[arb]:
    series = evaluate(term, {**point, name: arb_series([point[name], 1], prec=count)})
    series += arb_series([], prec=count)
    if series.prec < count or not all(series[k].is_finite() for k in range(count)):
        raise ValueError("no Taylor expansion")
    return [series[k] for k in range(count)]
