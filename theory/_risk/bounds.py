"""Theorems 1 and 2 of Schliserman and Koren as numbers, with the constants of their proofs.

Problem: T steps of gradient descent from 0, with step eta, on n examples of margin gamma and a
convex beta-smooth loss that lies below the tail phi.

Method: both theorems hold for a range of epsilon, and both are strongest where
eta gamma^2 T = r^2 / epsilon with r = phi^-1(epsilon). That is solved for r by bisection.

Guarantee: values are computed to 50 digits but are not certified. Whether a theorem applies is a
separate question, which `verify._bounds` answers.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import mpmath as mp

from theory._errors import InputError
from theory._risk.tail import DIGITS, LOG_RANGE, Tail, real

K = 10**5  # the cited limit on the constant of Proposition 1
LEMMA_3_EPSILON = Fraction(1, 256)  # epsilon must be below this
LEMMA_4_EPSILON = Fraction(1, 16)  # epsilon may equal this
LARGEST = 10**50  # of any input and its reciprocal

_TIE = mp.mpf(10) ** -40  # closer than this, relatively, two numbers count as equal
_GOLDEN_STEPS = 200


@dataclass(frozen=True, kw_only=True)
class Setting:
    n: int
    steps: int
    margin: Fraction
    beta: Fraction
    eta: Fraction
    delta: Fraction = Fraction(1, 20)

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            if value <= 0:
                raise InputError(f"{key} must be positive, not {value}")
        if self.margin > 1:
            raise InputError(
                f"margin must be at most 1, not {float(self.margin):g}: the examples are scaled to "
                "norm at most 1, so divide the margin by the largest norm"
            )
        if self.delta >= 1:
            raise InputError(
                f"delta is a probability of failure and must be below 1, not {float(self.delta):g}"
            )

    @property
    def speed(self) -> Fraction:
        """eta gamma^2: what one step adds to the scale on which the bounds depend."""
        return self.eta * self.margin**2


@dataclass(frozen=True)
class UpperBound:
    """Theorem 1: the risk is at most `value` with probability 1 - delta."""

    epsilon: mp.mpf
    radius: mp.mpf  # phi^-1(epsilon)
    optimisation: mp.mpf
    generalisation: mp.mpf
    mixed: mp.mpf

    @property
    def value(self) -> mp.mpf:
        return self.optimisation + self.generalisation + self.mixed


@dataclass(frozen=True)
class LowerBounds:
    """The expected risk that some problem reaches. A bound is None if epsilon is too large."""

    epsilon: mp.mpf
    lemma_3: mp.mpf | None
    lemma_4: mp.mpf | None
    theorem_2: mp.mpf | None


def lower_bound_constants() -> dict[str, mp.mpf]:
    """The constants that the proofs of Lemmas 3 and 4 and Theorem 2 yield."""
    first, second = 1 / (1152 * 120 * mp.e), 1 / mp.mpf(1152)
    return {"C1": first, "C2": second, "C": min(first, second) / 2}


@mp.workdps(DIGITS)
def upper_bound(tail: Tail, setting: Setting) -> UpperBound:
    """Theorem 1 at the largest epsilon that it allows, which gives the least bound."""
    radius = max(tail.radius(real(setting.speed * setting.steps)), tail.inverse(mp.mpf(1) / 2))
    return _upper_bound_at(tail, radius, setting, setting.steps)


def _upper_bound_at(tail: Tail, radius: mp.mpf, setting: Setting, steps: mp.mpf) -> UpperBound:
    if not 0 < radius < mp.inf:
        raise InputError("no epsilon meets Theorem 1: the tail must be positive and fall below 1/2")
    n, confidence = setting.n, mp.log(real(1 / setting.delta))
    optimisation = 4 * K * radius**2 / (real(setting.speed) * steps)
    per_example = 32 * K * real(setting.beta / setting.margin**2) * radius**2
    return UpperBound(
        epsilon=tail(radius),
        radius=radius,
        optimisation=optimisation,
        generalisation=per_example * (mp.log(n) ** 3 + 4 * confidence) / n,
        mixed=optimisation * confidence / n,
    )


@mp.workdps(DIGITS)
def lower_bounds(tail: Tail, setting: Setting) -> LowerBounds:
    """Lemmas 3 and 4 and Theorem 2 at the least epsilon that they allow."""
    scale, constants = real(setting.speed * setting.steps), lower_bound_constants()
    epsilon = tail(tail.radius(scale))
    if epsilon > real(LEMMA_4_EPSILON) * (1 + _TIE):
        return LowerBounds(epsilon, None, None, None)
    early = _inverse_or_zero(tail, 8 * epsilon) ** 2 / scale
    if epsilon >= real(LEMMA_3_EPSILON) * (1 - _TIE):
        return LowerBounds(epsilon, None, constants["C2"] * early, None)
    per_example = real(setting.beta / setting.margin**2 / setting.n)
    late = per_example * _inverse_or_zero(tail, 128 * epsilon) ** 2
    return LowerBounds(
        epsilon, constants["C1"] * late, constants["C2"] * early, constants["C"] * (late + early)
    )


def _inverse_or_zero(tail: Tail, level: mp.mpf) -> mp.mpf:
    """phi^-1(level), with no trace of rounding where the level is phi(0)."""
    return tail.inverse(level * (1 + _TIE))


@mp.workdps(DIGITS)
def least_steps(tail: Tail, setting: Setting) -> dict[str, mp.mpf]:
    """The least T that each lemma admits; infinite if it is beyond exp(2000)."""

    def threshold(epsilon: Fraction) -> mp.mpf:
        return tail.inverse(real(epsilon)) ** 2 / real(epsilon * setting.speed)

    return {
        "lemma_3": mp.floor(threshold(LEMMA_3_EPSILON) * (1 + _TIE)) + 1,
        "lemma_4": max(mp.ceil(threshold(LEMMA_4_EPSILON) * (1 - _TIE)), mp.mpf(1)),
    }


@mp.workdps(DIGITS)
def best_stopping_time(tail: Tail, setting: Setting) -> tuple[int, UpperBound]:
    """The T that minimises Theorem 1's bound, and that bound.

    With T = r^2 / (eta gamma^2 phi(r)) the bound is a phi(r) + b r^2, which is convex in r for a
    convex tail. Until epsilon falls below 1/2, more steps only help.
    """

    def steps_for(radius: mp.mpf) -> mp.mpf:
        height = tail(radius)
        return radius**2 / (real(setting.speed) * height) if height > 0 else mp.inf

    def bound(log_radius: mp.mpf) -> mp.mpf:
        radius = mp.exp(log_radius)
        return _upper_bound_at(tail, radius, setting, steps_for(radius)).value

    low = mp.log(upper_bound(tail, replace(setting, steps=1)).radius)
    high = low + 1
    while high < LOG_RANGE and bound(high) < bound(high - 1):
        high += 1
    for _ in range(_GOLDEN_STEPS):
        inset = (high - low) / mp.phi**2
        if bound(low + inset) <= bound(high - inset):
            high -= inset
        else:
            low += inset
    # Of a tail that reaches zero, the bound may keep falling for ever.
    ideal = min(steps_for(mp.exp(low)), mp.mpf(LARGEST) ** 2)
    candidates = sorted({max(int(mp.floor(ideal)), 1), int(mp.ceil(ideal))})
    bounds = [(steps, upper_bound(tail, replace(setting, steps=steps))) for steps in candidates]
    return min(bounds, key=lambda pair: pair[1].value)
