"""The noise distributions, each 1-sub-Gaussian with variance 1, and their test error."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr

from theory._descent import Array
from theory._errors import InputError

_ROOT_3 = math.sqrt(3)
_SERIES_BELOW = 1e-2  # under this the closed forms below cancel, and their series are exact enough


@dataclass(frozen=True)
class Noise:
    """A symmetric distribution. A bounded one has K(s) = log E exp(s q), K' and K'' for s >= 0."""

    sample: Callable[[np.random.Generator, tuple[int, int]], Array]
    bound: float = math.inf
    cumulants: Callable[[Array], tuple[Array, Array, Array]] | None = None

    def log_error(self, direction: Array, margin: float) -> float:
        """log P(margin + direction . q < 0) for a unit `direction`.

        It is exact for Gaussian noise. Otherwise it is Barndorff-Nielsen's saddlepoint
        approximation, which keeps its relative accuracy far into the tail.
        """
        cumulants = self.cumulants
        if cumulants is None or abs(margin) < _SERIES_BELOW:
            return float(log_ndtr(-margin))
        sizes, level = np.abs(direction), abs(margin)

        def excess(tilt: float) -> float:
            return float(sizes @ cumulants(tilt * sizes)[1]) - level

        # Tilting cannot reach the end of the support, where no mass is left.
        if level >= self.bound * sizes.sum() * (1 - 1e-9):
            return -math.inf if margin > 0 else 0.0
        high = level
        while excess(high) < 0:
            high *= 2
        tilt = brentq(excess, 0, high)
        value, _, curvature = cumulants(tilt * sizes)
        deviance = math.sqrt(2 * (tilt * level - value.sum()))
        score = tilt * math.sqrt(sizes**2 @ curvature)
        equivalent = deviance + math.log(score / deviance) / deviance
        # Near the end of a lumpy support the approximation fails, but Chernoff's bound holds.
        log_tail = min(float(log_ndtr(-equivalent)), -(deviance**2) / 2, -math.log(2))
        return log_tail if margin > 0 else math.log1p(-math.exp(log_tail))


def _sign_cumulants(s: Array) -> tuple[Array, Array, Array]:
    decay = np.exp(-2 * s)
    value = np.where(s < _SERIES_BELOW, s**2 / 2 - s**4 / 12, s + np.log((1 + decay) / 2))
    return value, np.tanh(s), 4 * decay / (1 + decay) ** 2


def _uniform_cumulants(s: Array) -> tuple[Array, Array, Array]:
    u = _ROOT_3 * s
    small = u < _SERIES_BELOW
    safe = np.where(small, 1.0, u)
    gap = -np.expm1(-2 * safe)
    return (
        np.where(small, u**2 / 6 - u**4 / 180, safe + np.log(gap / (2 * safe))),
        _ROOT_3 * np.where(small, u / 3 - u**3 / 45, 1 / np.tanh(safe) - 1 / safe),
        3 * np.where(small, 1 / 3 - u**2 / 15, 1 / safe**2 - 4 * (1 - gap) / gap**2),
    )


NOISES = {
    "gaussian": Noise(lambda generator, shape: generator.standard_normal(shape)),
    "rademacher": Noise(
        lambda generator, shape: np.where(generator.integers(2, size=shape, dtype=bool), 1.0, -1.0),
        1.0,
        _sign_cumulants,
    ),
    "uniform": Noise(
        lambda generator, shape: generator.uniform(-_ROOT_3, _ROOT_3, shape),
        _ROOT_3,
        _uniform_cumulants,
    ),
}


def named_noise(name: str) -> Noise:
    if name.lower() not in NOISES:
        raise InputError(f"unknown noise {name!r}; choose one of {', '.join(NOISES)}")
    return NOISES[name.lower()]
