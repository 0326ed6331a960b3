"""A setting of the label-shift model, and how far it meets Appendix B's assumptions."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import lambertw

from theory._errors import InputError

MAX_SCALE = 1e100
MAX_EXAMPLES = 5000


@dataclass(frozen=True)
class Assumption:
    statement: str
    largest_constant: float  # it holds for every C below this

    @property
    def holds(self) -> bool:
        """Whether it holds for some C >= 1, the only constants that the paper admits."""
        return self.largest_constant >= 1


@dataclass(frozen=True, kw_only=True)
class LabelShift:
    """Training data x = mu_1 + q with label +1 (the majority) and x = mu_2 + q with label -1.

    The means lie along the first two of `dim` axes and have squared length `signal`. The noise q
    has independent entries of variance 1. Test data has both labels equally often.
    """

    dim: float
    signal: float
    majority: int
    minority: int

    def __post_init__(self) -> None:
        if not 2 <= self.dim <= MAX_SCALE or self.dim % 1:
            raise InputError(f"dim must be a whole number from 2 to {MAX_SCALE:g}, not {self.dim}")
        if not 1 / MAX_SCALE <= self.signal <= MAX_SCALE:
            raise InputError(
                f"signal, the squared length of a mean, must be from {1 / MAX_SCALE:g} to "
                f"{MAX_SCALE:g}, not {self.signal}"
            )
        for name, size in (("majority", self.majority), ("minority", self.minority)):
            if not isinstance(size, int | np.integer) or size < 1:
                raise InputError(
                    f"{name} must be a whole number of examples, 1 or more, not {size}"
                )
        if self.n > MAX_EXAMPLES:
            raise InputError(f"the limit is {MAX_EXAMPLES} examples in all, not {self.n}")

    def __str__(self) -> str:
        return (
            f"d = {self.dim:.4g}, |mu|^2 = {self.signal:.4g}, "
            f"{self.majority} majority and {self.minority} minority examples"
        )

    @property
    def n(self) -> int:
        return self.majority + self.minority

    @property
    def tau(self) -> float:
        """The imbalance ratio."""
        return self.majority / self.minority

    def weights(self, minority_weight: float) -> NDArray[np.float64]:
        """One weight for each example, the majority first."""
        return np.repeat([1.0, minority_weight], [self.majority, self.minority])

    def assumptions(self, delta: float | None = None) -> list[Assumption]:
        """Appendix B's assumptions at failure probability `delta`.

        Without `delta`, each C is paired with the most favourable one allowed, just below 1/C.
        """
        n, room = self.n, self.signal / self.n**2
        if delta is None:
            samples = n / lambertw(n).real  # solves C log C = n
            means = room / math.log(n)
            if means > 1:
                means = room / lambertw(n * room).real  # solves C log(n C) = room
        elif 0 < delta < 1:
            samples, means = n / -math.log(delta), room / (math.log(n) - math.log(delta))
        else:
            raise InputError(f"delta is a probability strictly between 0 and 1, not {delta}")
        return [
            Assumption("n >= C log(1/delta)", float(samples)),
            Assumption("|mu|^2 >= C n^2 log(n/delta)", float(means)),
            Assumption("d >= C n |mu|^2", self.dim / (n * self.signal)),
            *([] if delta is None else [Assumption("delta < 1/C", 1 / delta)]),
            *([] if self.tau >= 1 else [Assumption("majority >= minority", 0.0)]),
        ]

    def largest_constant(self, delta: float | None = None) -> float:
        """The assumptions hold together for every C below this; under 1 means for none."""
        return min(assumption.largest_constant for assumption in self.assumptions(delta))


def with_imbalance(*, dim: float, signal: float, n: int, tau: float) -> LabelShift:
    """The setting of `n` examples whose minority size is n/(1 + tau), rounded to nearest."""
    minority = max(1, round(n / (1 + tau)))
    return LabelShift(dim=dim, signal=signal, majority=n - minority, minority=minority)


def smallest_setting(*, majority: int, minority: int, constant: float, delta: float) -> LabelShift:
    """The least signal and dimension that Appendix B allows, for C = `constant`."""
    n = majority + minority
    signal = math.ceil(constant * n**2 * math.log(n / delta))
    dim = math.ceil(constant * n * signal)
    return LabelShift(dim=dim, signal=signal, majority=majority, minority=minority)


def scaling_example(dim: float) -> LabelShift:
    """Section 3.2.2's example: |mu|^2 = d^(21/40), n = d^(1/5) and tau = d^(3/20)."""
    return with_imbalance(dim=dim, signal=dim**0.525, n=round(dim**0.2), tau=dim**0.15)
