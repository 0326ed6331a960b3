"""Values of terms in Arb's ball arithmetic, at a point or over a box."""

import heapq
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flint import arb, arb_series, ctx, fmpq

from theory._functions import FUNCTIONS, Function
from verify._algebra.factors import factor
from verify._algebra.templates import template
from verify._algebra.terms import Atom, Exponent, Integral, Term, product, raised, rational

TAYLOR_ORDER = 6
QUADRATURE_ORDER = 8
FINE_PRECISION = 512  # from here on an integral gets its fine enclosure, and no better one

Box = Mapping[str, tuple[fmpq, fmpq]]


def evaluate(term: Term, values: dict[Any, Any]) -> Any:
    """The term at balls or power series for its variables. `values` also keeps what is worked out.

    A ball holds the term's value at each point where the term is defined. A series is finite only
    if the term is analytic throughout; otherwise it is not finite, or Arb raises.
    """
    result = arb(0)
    for monomial, c in term.parts.items():
        value = arb(c)
        for power in monomial:
            if power not in values:
                values[power] = _raised(*power, values)
            value = value * values[power]
        result = result + value
    return result


def _atom(atom: Atom, values: dict[Any, Any]) -> Any:
    if atom not in values:
        if atom.kind == "name":
            raise KeyError(atom)
        if isinstance(atom, Integral) and not atom.variables:
            values[atom] = _constant_integral(atom, ctx.prec >= FINE_PRECISION)
        elif isinstance(atom, Integral):
            values[atom] = _integral(atom, {name: values[name] for name in atom.variables}, 24, 32)
        elif atom.kind in ("pi", "base"):
            values[atom] = arb.pi() if atom.kind == "pi" else evaluate(atom.argument, values)
        else:
            values[atom] = _call(FUNCTIONS[atom.kind], evaluate(atom.argument, values))
    return values[atom]


def _raised(atom: Atom, exponent: Exponent, values: dict[Any, Any]) -> Any:
    """An integrand writes Abs(u) as a root of u**2, which multiplied out is too wide near 0."""
    is_root = atom.kind == "base" and exponent.denominator == 2
    if not is_root or (root := _square_root(atom.argument)) is None:
        return _power(_atom(atom, values), exponent)
    u = evaluate(root, values)
    if isinstance(u, arb):
        return _power(abs(u), exponent.numerator)
    if not (u[0] > 0 or u[0] < 0):
        raise ValueError("no Taylor expansion")
    return _power(u if u[0] > 0 else -u, exponent.numerator)


@lru_cache(maxsize=4096)
def _square_root(term: Term) -> Term | None:
    scale, factors = factor(term)
    if not (term.variables and scale > 0 and all(e % 2 == 0 for _, e in factors)):
        return None
    root = product(raised(base, e // 2) for base, e in factors)
    root *= fmpq(scale.p.isqrt(), scale.q.isqrt())
    return root if root * root == term else None


def _call(function: Function, argument: Any) -> Any:
    if isinstance(argument, arb) and function.arb:
        return function.arb(argument)
    if function.arb_series:
        return function.arb_series(argument)
    if function.is_whole or not function.derivative:
        raise ValueError("no Taylor expansion")
    # f(u) is f(u(0)) plus the integral of f'(u)*u', which needs one term fewer.
    start = arb_series([_call(function, argument[0])], prec=argument.prec)
    if argument.prec < 2:
        return start
    shorter = arb_series(argument.coeffs()[: argument.prec - 1], prec=argument.prec - 1)
    slope = evaluate(template(function.derivative), {"x": shorter}) * argument.derivative()
    return start + slope.integral()


def _power(base: Any, exponent: Exponent) -> Any:
    if exponent.denominator != 1:
        if exponent > 0 and isinstance(base, arb) and base.is_finite() and base.contains(0):
            largest = base.abs_upper() ** arb(rational(exponent))  # Arb's own root would be NaN
            return largest.union(0)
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
    """Whether the term is certainly positive wherever it is defined on the box."""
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


def halves(box: Box, name: str) -> list[Any]:
    low, high = box[name]
    return [{**box, name: (low, (low + high) / 2)}, {**box, name: ((low + high) / 2, high)}]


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


@lru_cache(maxsize=256)
def _constant_integral(integral: Integral, is_fine: bool) -> arb:
    return _integral(integral, {}, *((60, 1024) if is_fine else (24, 128)))


def _integral(integral: Integral, point: dict[str, Any], accuracy: int, most_pieces: int) -> arb:
    """Halve the piece with the largest error, until the sum has this many good bits."""
    if not all(isinstance(value, arb) for value in point.values()):
        raise ValueError("no Taylor expansion")

    def piece(start: fmpq, width: fmpq) -> tuple[float, fmpq, fmpq, arb]:
        centre = low + (high - low) * (start + width / 2)
        value = _over_piece(integral, point, centre, (high - low) * (width / 2))
        return -float(value.rad()) if value.is_finite() else -float("inf"), start, width, value

    with ctx.workprec(192):
        low, high = (evaluate(end, dict(point)) for end in (integral.low, integral.argument))
        pieces = [piece(fmpq(0), fmpq(1))]
        while len(pieces) < most_pieces:
            if len(pieces).bit_count() == 1:
                so_far = sum((value for *_, value in pieces), arb(0))
                if so_far.rel_accuracy_bits() > accuracy:
                    break
            _, start, width, _ = heapq.heappop(pieces)
            for offset in (start, start + width / 2):
                heapq.heappush(pieces, piece(offset, width / 2))
        return sum((value for *_, value in pieces), arb(0))


def _over_piece(integral: Integral, point: dict[str, arb], centre: arb, radius: arb) -> arb:
    """From centre - radius to centre + radius, by Taylor's theorem or by the integrand's range."""
    term, dummy, order = integral.integrand, integral.dummy, QUADRATURE_ORDER
    whole = {**point, dummy: centre + arb(0, radius.abs_upper())}
    by_range = evaluate(term, dict(whole)) * radius * 2
    try:
        remainder = _coefficients(term, whole, dummy, order + 1)[order]
        terms = [*_coefficients(term, {**point, dummy: centre}, dummy, order), remainder]
    except (ValueError, ZeroDivisionError):
        return by_range
    # Odd powers cancel. The remainder's power is even, so its coefficient has a mean value.
    by_series = sum(
        (terms[k] * _power(radius, k + 1) * 2 / (k + 1) for k in range(0, order + 1, 2)), arb(0)
    )
    return by_series if by_series.rad() < by_range.rad() or not by_range.is_finite() else by_range
