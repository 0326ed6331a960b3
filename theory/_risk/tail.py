"""A tail function phi on [0, oo), and the equations in it that the risk bounds need."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath as mp

from theory._errors import InputError
from theory._formula import Node, name, number, parse_formula, substitute, unparse
from theory._losses import Loss

DIGITS = 60
LOG_RANGE = 1000  # arguments of phi are sought between exp(-LOG_RANGE) and exp(LOG_RANGE)
_BISECTIONS = 190  # enough to narrow that range to 50 digits


def real(value: Fraction | float) -> mp.mpf:
    """The number at mpmath's working precision."""
    if isinstance(value, Fraction):
        return mp.mpf(value.numerator) / value.denominator
    return mp.mpf(value)


class Tail:
    """A decreasing function of one variable, whatever that variable is called."""

    def __init__(self, text: str) -> None:
        formula = parse_formula(text)
        if len(formula.variables) != 1:
            found = ", ".join(formula.variables) or "none"
            raise InputError(
                f"a tail is a formula in one variable, such as exp(-u), but the variables of "
                f"{text!r} are: {found}. Write numbers for any parameters."
            )
        self.text = text
        [self.variable] = formula.variables
        self.tree: Node = substitute(formula.tree, {self.variable: name("z")})
        self.in_z = Loss(unparse(self.tree))
        # The bounds ask for the same few roots again and again.
        self.inverse, self.radius = cache(self._inverse), cache(self._radius)

    def __call__(self, u: Any) -> mp.mpf:
        value = self.in_z.precise(u)
        if mp.isnan(value):
            raise InputError(f"the tail is undefined at {self.variable} = {mp.nstr(mp.mpf(u), 6)}")
        return value

    def _inverse(self, level: Any) -> mp.mpf:
        """The least u with phi(u) <= level; infinite if that is beyond exp(1000)."""
        return _least(lambda u: self(u) <= level)

    def _radius(self, scale: Any) -> mp.mpf:
        """The r with r^2 / phi(r) = scale. At scale = eta gamma^2 T both theorems use phi(r)."""
        return _least(lambda r: r * r >= scale * self(r))

    def extended(self, curvature: Fraction) -> Loss:
        """The loss that is phi on the right of 0, and its tangent plus curvature z^2/2 on the left.

        The lower bounds use it with curvature beta (Lemma 11) and 0 (Lemma 15).
        """
        height = unparse(substitute(self.tree, {"z": number(0)}))
        with mp.workdps(DIGITS):
            slope = self.in_z.precise(0, order=1)
            if not mp.isfinite(slope):
                raise InputError(f"the tail has no derivative at {self.variable} = 0")
            left = f"{height} + ({mp.nstr(slope, 30)})*z + ({curvature})*z**2/2"
        return Loss(f"Piecewise(({left}, z < 0), ({unparse(self.tree)}, True))")


def _least(holds: Callable[[mp.mpf], bool]) -> mp.mpf:
    """The least positive number from which on `holds` is true, by bisection of its logarithm."""
    with mp.workdps(DIGITS):
        # Walk outwards from 1, so that a tail is never evaluated much further out than needed.
        starts_true = holds(mp.mpf(1))
        near, far = mp.mpf(0), mp.mpf(-1 if starts_true else 1)
        while holds(mp.exp(far)) == starts_true:
            if abs(far) >= LOG_RANGE:
                return mp.mpf(0) if starts_true else mp.inf
            near, far = far, mp.sign(far) * min(2 * abs(far), LOG_RANGE)
        low, high = sorted((near, far))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if holds(mp.exp(middle)) else (middle, high)
        return mp.exp(high)
