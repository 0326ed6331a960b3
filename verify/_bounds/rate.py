"""How the risk bounds grow with T, n and gamma, from the tail's behaviour at infinity.

The radius r solves r^2 / phi(r) = S with S of the order of gamma^2 T. Limits identify the tail
with one of a few families, up to a constant factor, and each family's equation has a known
solution. The limits come from the kernel's engine, but the rate has no certificate.
"""

from dataclasses import dataclass

import sympy as sp

from theory._formula import FormulaError, Node, parse_tree, substitute, to_sympy
from theory._risk.tail import Tail
from verify._algebra import Rejected
from verify._algebra.limits import Asymptote, asymptote
from verify._search.choices import Recorder

STEPS, SAMPLES, MARGIN = sp.symbols("T n gamma", positive=True)

_SCALE = MARGIN**2 * STEPS
_LOG_SCALE = sp.log(_SCALE)


@dataclass(frozen=True)
class Rate:
    """Orders of growth at a step of order 1/beta. The upper bound has a further log(n)^3."""

    radius: sp.Expr
    tight: bool  # whether Theorem 2's bound has the same order

    @property
    def risk(self) -> sp.Expr:
        return self.radius**2 / _SCALE + self.radius**2 / (MARGIN**2 * SAMPLES)


def asymptotic_rate(tail: Tail) -> Rate | None:
    """The rate, or None if the tail is in none of the families."""
    try:
        end = asymptote(tail.tree, "z", Recorder())
        if end.sign == 0:
            return Rate(sp.Integer(1), tight=False)
        return _rate(_Decay(end.scale)) if (end.sign, end.growth) == (1, -1) else None
    except (Rejected, FormulaError):
        return None


class _Decay:
    """Limits of formulas in z and in `decay`, which is -log(phi) up to a bounded term."""

    def __init__(self, scale: str) -> None:
        self._named: dict[str, Node] = {"decay": parse_tree(f"-log({scale})")}

    def _far_out(self, text: str) -> Asymptote:
        return asymptote(substitute(parse_tree(text), self._named), "z", Recorder())

    def limit(self, name: str, text: str) -> sp.Expr | None:
        """None if it is infinite. Later formulas may call a finite one by this name."""
        end = self._far_out(text)
        if end.growth > 0:
            return None
        self._named[name] = parse_tree(end.coefficient if end.growth == 0 else "0")
        return to_sympy(self._named[name])

    def is_bounded(self, text: str) -> bool:
        return self._far_out(text).growth <= 0

    def has_order(self, text: str, order: str) -> bool:
        return self._far_out(f"({text})/({order})").growth == 0


def _rate(tail: _Decay) -> Rate | None:
    if (alpha := tail.limit("alpha", "decay/log(z)")) is not None:  # phi ~ log(z)^k / z^alpha
        k = tail.limit("k", "(alpha*log(z) - decay)/log(log(z))")
        if k is None or not tail.is_bounded("decay - alpha*log(z) + k*log(log(z))"):
            return None
        root = 1 / (alpha + 2)
        return Rate(_SCALE**root * _LOG_SCALE ** (k * root), tight=alpha != 0)
    power = tail.limit("power", "log(decay)/log(z)")
    if power == 0:  # decay = c log(z)^m, and from m = 2 on lower terms only scale r
        m = tail.limit("m", "log(decay)/log(log(z))")
        if m is None or m < 2 or not (c := tail.limit("c", "decay/log(z)**m")):
            return None
        if not tail.is_bounded("(decay - c*log(z)**m)/log(z)**(m - 1)"):
            return None
        return Rate(sp.exp((_LOG_SCALE / c) ** (1 / m)), tight=True)
    if power is not None:  # decay ~ z^power log(z)^k
        k = tail.limit("k", "(log(decay) - power*log(z))/log(log(z))")
        if k is None or not tail.has_order("decay", "z**power*log(z)**k"):
            return None
        return Rate(_LOG_SCALE ** (1 / power) / sp.log(_LOG_SCALE) ** (k / power), tight=True)
    power = tail.limit("power", "log(log(decay))/log(z)")  # log(decay) ~ z^power
    if not power or not tail.has_order("log(decay)", "z**power"):
        return None
    return Rate(sp.log(_LOG_SCALE) ** (1 / power), tight=True)
