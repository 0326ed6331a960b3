"""How the risk bounds grow with T, n and gamma, from the tail's behaviour at infinity.

The radius r solves r^2 / phi(r) = S with S of the order of gamma^2 T. Limits identify the tail
with one of a few families, up to a constant factor, and each family's equation has a known
solution. The limits are sympy's: they are not certified, and may never return.
"""

from dataclasses import dataclass

import sympy as sp

from theory._formula import symbol
from theory._risk.tail import Tail

STEPS, SAMPLES, MARGIN = sp.symbols("T n gamma", positive=True)

_U = sp.Symbol("u", positive=True)
_SCALE = MARGIN**2 * STEPS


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
        phi = _last_branch(tail.in_z.formula.expr.xreplace({symbol("z"): _U}))
        return _rate(_elementary(phi))
    except (ArithmeticError, NotImplementedError, TypeError, ValueError, sp.PoleError):
        return None


def _last_branch(expr: sp.Expr) -> sp.Expr:
    """The expression that holds for all large arguments: sympy's limits mistreat branches."""
    for atom in sp.postorder_traversal(expr):
        if isinstance(atom, sp.Piecewise | sp.Min | sp.Max | sp.Abs):
            branches = atom.args if isinstance(atom, sp.Piecewise) else _branches(atom)
            for value, condition in branches:
                if _eventually(condition):
                    return _last_branch(expr.xreplace({atom: value}))
            raise ValueError("undefined for large arguments")
    return expr


def _branches(atom: sp.Expr) -> list[tuple[sp.Expr, sp.Basic]]:
    choices = (atom.args[0], -atom.args[0]) if isinstance(atom, sp.Abs) else atom.args
    beats = sp.Le if isinstance(atom, sp.Min) else sp.Ge
    return [(one, sp.And(*(beats(one, other) for other in choices))) for one in choices]


def _eventually(condition: sp.Basic) -> bool:
    def truth(relation: sp.Rel) -> sp.Basic:
        return relation.func(_limit(sp.sign(relation.lhs - relation.rhs)), 0)

    return bool(condition.xreplace({rel: truth(rel) for rel in condition.atoms(sp.Rel)}))


def _elementary(phi: sp.Expr) -> sp.Expr:
    """The same asymptotics in exp and log alone, whose limits sympy finds far sooner."""

    def erfc(x: sp.Expr) -> sp.Expr:
        end = _limit(x)
        if end.is_finite:
            return sp.erfc(x)
        beyond = sp.exp(-(x**2)) * (1 - 1 / (2 * x**2)) / (x * sp.sqrt(sp.pi))
        return beyond if end > 0 else 2 + beyond

    phi = phi.replace(sp.erf, lambda x: 1 - sp.erfc(x)).replace(sp.erfc, erfc)
    return phi.replace(sp.tanh, lambda x: 1 - 2 / (sp.exp(2 * x) + 1))


def _rate(phi: sp.Expr) -> Rate | None:
    if phi == 0:
        return Rate(sp.Integer(1), tight=False)
    if _limit(phi) != 0:
        return None
    decay, log_u, log_scale = sp.expand_log(-sp.log(phi)), sp.log(_U), sp.log(_SCALE)
    alpha = _limit(decay / log_u)
    if alpha.is_finite:  # phi ~ log(u)^k / u^alpha
        k = _limit((alpha * log_u - decay) / sp.log(log_u))
        if not (k.is_finite and _same_order(phi, log_u**k / _U**alpha)):
            return None
        root = 1 / (alpha + 2)
        return Rate(_SCALE**root * log_scale ** (k * root), tight=bool(alpha > 0))
    power = _limit(sp.log(decay) / log_u)
    if power == 0:  # decay = c log(u)^m, and from m = 2 on lower terms only scale r
        m = _limit(sp.log(decay) / sp.log(log_u))
        if not (m.is_finite and m >= 2):
            return None
        c = _limit(decay / log_u**m)
        if not (_is_constant(c) and _limit((decay - c * log_u**m) / log_u ** (m - 1)).is_finite):
            return None
        return Rate(sp.exp((log_scale / c) ** (1 / m)), tight=True)
    if power.is_finite:  # decay ~ u^power log(u)^k
        k = _limit((sp.log(decay) - power * log_u) / sp.log(log_u))
        if not (k.is_finite and _same_order(decay, _U**power * log_u**k)):
            return None
        return Rate(log_scale ** (1 / power) / sp.log(log_scale) ** (k / power), tight=True)
    power = _limit(sp.log(sp.log(decay)) / log_u)  # log(decay) ~ u^power
    if not (_is_constant(power) and _same_order(sp.log(decay), _U**power)):
        return None
    return Rate(sp.log(log_scale) ** (1 / power), tight=True)


def _limit(expr: sp.Expr) -> sp.Expr:
    value = sp.limit(expr, _U, sp.oo)
    if not value.is_number or value.has(sp.Limit, sp.AccumBounds, sp.nan):
        raise ValueError("sympy found no limit")
    return value


def _is_constant(value: sp.Expr) -> bool:
    return bool(value.is_finite and value.is_positive)


def _same_order(one: sp.Expr, other: sp.Expr) -> bool:
    return _is_constant(_limit(one / other))
