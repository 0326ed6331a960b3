"""Run a program in mpmath, adding bits until no sum has cancelled the ones that were asked for."""

from functools import lru_cache
from typing import Any

import mpmath as mp
import sympy as sp

from theory._losses.program import ARITHMETIC, Operations, Program, run

_GUARD_BITS = 64
_MAX_EXTRA_BITS = 8192  # a sum that has still cancelled by then is 0 to any float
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


_OPERATIONS: Operations = {
    **ARITHMETIC,
    "Pow": lambda base, power: mp.nan if base == 0 and power < 0 else _real(base**power),
    "divide": lambda a, b: a / b if b != 0 else mp.nan,
    "damp": lambda decay, factor: decay * factor if decay != 0 else decay,
    "where": lambda condition, a, b: a if condition else b,
    "exp": _exp,
    "log": lambda u: _real(mp.log(u)),
    "log1p": lambda u: _real(mp.log1p(u)),
    "softplus": _softplus,
    "sigmoid": lambda u: _exp(-_softplus(-u)),
    "log_phi": _log_phi,
    "hazard": _hazard,
    "hypot": lambda u: mp.hypot(1, u),
    "saturate": lambda u: u / mp.hypot(1, u),
    "rise": lambda u: mp.exp(mp.asinh(u)) / 2,
    "erf": mp.erf,
    "tanh": mp.tanh,
    "sinh": mp.sinh,
    "cosh": mp.cosh,
}


@lru_cache(maxsize=1024)
def _constant(constant: sp.Expr, bits: int) -> mp.mpf:
    value = constant.evalf(bits // 3 + 5, maxn=bits + 100)
    return mp.mpf(value) if value.is_real else mp.nan


def evaluate_precisely(program: Program, z: Any) -> mp.mpf:
    """The value at mpmath's working precision; NaN where the formula is undefined."""
    wanted, extra = mp.mp.prec, _GUARD_BITS
    while True:
        bits = wanted + _GUARD_BITS + extra
        with mp.workprec(bits):
            inputs = [mp.mpmathify(z), *(_constant(value, bits) for value in program.constants)]
            registers = run(program.steps, _OPERATIONS, inputs)
            cancelled = any(
                mp.ldexp(abs(registers[total]) + floor, extra) < abs(registers[term])
                for total, term, floor in program.differences
            )
        if not cancelled or extra >= _MAX_EXTRA_BITS:
            return +registers[program.result]
        extra *= 4
