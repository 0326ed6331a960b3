"""Run a program in mpmath, adding bits until no sum has cancelled the ones that were asked for."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import mpmath as mp
import sympy as sp

from theory._functions import Form, forms
from theory._losses.program import ARITHMETIC, Difference, Integrand, Operations, Program, run

_GUARD_BITS = 64
_MAX_EXTRA_BITS = 8192  # a sum that has still cancelled by then is 0 to any float
_MAX_EXTRA_BITS_FOR_CALLS = 1024  # special functions are slow past this, and quadrature sooner
_MAX_EXTRA_BITS_FOR_INTEGRALS = 256
_HUGE = mp.mpf("1e1000")  # the exponent of exp(_HUGE) still fits in memory
_FAR_TAIL = 10**8  # mpmath's erfc overflows far out, where its hypergeometric form is quick


def _exp(u: mp.mpf) -> mp.mpf:
    return mp.exp(u * mp.inf if abs(u) > _HUGE else u)


def _softplus(u: mp.mpf) -> mp.mpf:
    return max(u, 0) + mp.log1p(_exp(-abs(u)))


def _log_phi(u: mp.mpf) -> mp.mpf:
    if u > 0:
        return mp.log1p(-_exp(_log_phi(-u)))
    return -u * u / 2 - mp.log(_hazard(u) * mp.sqrt(2 * mp.pi))


def _hazard(u: mp.mpf) -> mp.mpf:
    if u < -_FAR_TAIL:
        return -u / mp.hyp2f0(0.5, 1, -2 / (u * u))
    cdf = 1 - _exp(_log_phi(-u)) if u > _FAR_TAIL else mp.ncdf(u)
    return _exp(-u * u / 2) / (mp.sqrt(2 * mp.pi) * cdf)


def _real(value: Any) -> mp.mpf:
    return value if isinstance(value, mp.mpf) else mp.nan


def _total(form: Form) -> Form:
    """Every step runs, also in a branch that is not taken, so none may raise or hang."""

    def call(u: mp.mpf) -> mp.mpf:
        try:
            return u if mp.isnan(u) else _real(form(u * mp.inf if abs(u) > _HUGE else u))
        except (ValueError, ArithmeticError):
            return mp.nan

    return call


_OPERATIONS: Operations = {
    **{name: _total(form) for name, form in forms("mpmath").items()},
    **ARITHMETIC,
    "Pow": lambda base, power: mp.nan if base == 0 and power < 0 else _real(base**power),
    "divide": lambda a, b: a / b if b != 0 else mp.nan,
    "damp": lambda decay, factor: decay * factor if decay != 0 else decay,
    "where": lambda condition, a, b: a if condition else b,
    "log": lambda u: _real(mp.log(u)),  # of a huge number, too, it is finite
    "log1p": lambda u: _real(mp.log1p(u)),
    "softplus": _softplus,
    "sigmoid": lambda u: _exp(-_softplus(-u)),
    "log_phi": _log_phi,
    "hazard": _hazard,
    "hypot": lambda u: mp.hypot(1, u),
    "saturate": lambda u: u / mp.hypot(1, u),
    "rise": lambda u: mp.exp(mp.asinh(u)) / 2,
}


@lru_cache(maxsize=1024)
def _constant(constant: sp.Expr, bits: int) -> mp.mpf:
    value = constant.evalf(bits // 3 + 5, maxn=bits + 100)
    if value in (sp.oo, -sp.oo):
        return mp.mpf(float(value))
    return mp.mpf(value) if value.is_real else mp.nan


def _integral(integrand: Integrand, low: mp.mpf, high: mp.mpf, z: mp.mpf) -> mp.mpf:
    """NaN if quadrature does not converge."""
    if not low < high:
        return -_integral(integrand, high, low, z) if high < low else 0 * (high - low)
    program, bits = integrand.program, mp.mp.prec
    constants = [_constant(value, bits) for value in program.constants]
    inside = [cut for value in integrand.cuts if low < (cut := _constant(value, bits)) < high]

    def at(t: mp.mpf) -> mp.mpf:
        return run(program.steps, _OPERATIONS, (t, z, *constants))[program.result]

    pieces = list(pairwise([low, *inside, high]))
    # mpmath aims at an absolute error, so the integrand is divided by a first estimate.
    size = mp.fsum((_piece(at, *ends, maxdegree=2)[0] for ends in pieces), absolute=True) or 1
    if not mp.isfinite(size):
        return mp.nan
    values, errors = zip(*(_piece(lambda t: at(t) / size, *ends) for ends in pieces), strict=True)
    allowed = mp.ldexp(mp.fsum(values, absolute=True), -bits // 3)
    return mp.fsum(values) * size if mp.fsum(errors) <= allowed else mp.nan


def _piece(f: Callable[[mp.mpf], mp.mpf], low: mp.mpf, high: mp.mpf, **options: int) -> Any:
    """The integral and its error. A half-line is integrated in units of its finite end."""
    scale = min(abs(low), abs(high)) if mp.isinf(high - low) else 1
    return mp.quad(
        lambda u: f(scale * u) * scale, [low / scale, high / scale], error=True, **options
    )


def _has_cancelled(differences: Sequence[Difference], registers: list[Any], bits: int) -> bool:
    return any(
        mp.ldexp(abs(registers[total]) + floor, bits) < abs(registers[term])
        for total, term, floor in differences
    )


def evaluate_precisely(program: Program, z: Any) -> mp.mpf:
    """The value at mpmath's working precision; NaN where the formula is undefined."""
    integrals = {name: partial(_integral, part) for name, part in program.integrands.items()}
    operations: Operations = {**_OPERATIONS, **integrals}
    most = _MAX_EXTRA_BITS_FOR_CALLS if program.has_calls else _MAX_EXTRA_BITS
    most = _MAX_EXTRA_BITS_FOR_INTEGRALS if integrals else most
    wanted, extra = mp.mp.prec, _GUARD_BITS
    while True:
        bits = wanted + _GUARD_BITS + extra
        with mp.workprec(bits):
            inputs = [mp.mpmathify(z), *(_constant(value, bits) for value in program.constants)]
            registers = run(program.steps, operations, inputs)
            needs_more = _has_cancelled(program.differences, registers, extra)
            if program.sensitivities and extra < most:
                checked = run(program.checks, operations, registers)
                needs_more |= _has_cancelled(program.sensitivities, checked, extra)
                # An argument may have been rounded onto the edge of a domain.
                needs_more |= not integrals and mp.isnan(registers[program.result])
        if not needs_more or extra >= most:
            return +registers[program.result]
        extra *= 4
