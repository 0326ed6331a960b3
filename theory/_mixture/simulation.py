"""Train on draws of the label-shift model, and compute each classifier's test error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from theory._descent import Array
from theory._directions import NotSeparableError, dual_coefficients
from theory._errors import InputError
from theory._mixture.noise import named_noise
from theory._mixture.sampling import explicit_rows, reduced_rows
from theory._mixture.setting import LabelShift

MAX_DRAWS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Classifier:
    """The limit direction for tail exponent `alpha` (infinite for max-margin)."""

    alpha: float = 1.0
    weight: float = 1.0  # of each minority example; a majority example has weight 1

    def __post_init__(self) -> None:
        if not self.alpha > 0:
            raise InputError(f"alpha must be positive, not {self.alpha}")
        if not 0 < self.weight < math.inf:
            raise InputError(f"weight must be positive and finite, not {self.weight}")


MAX_MARGIN = Classifier(alpha=math.inf)


@dataclass(frozen=True)
class Estimate:
    """The mean of independent draws. One draw has no spread, so `sd` and `interval` are NaN."""

    mean: float
    sd: float
    interval: tuple[float, float]  # Student's confidence interval for the mean

    @classmethod
    def of(cls, values: Array | Sequence[float], *, level: float = 0.95) -> "Estimate":
        count, mean = len(values), float(np.mean(values))
        if count < 2:
            return cls(mean, math.nan, (math.nan, math.nan))
        scale = float(np.max(np.abs(values))) or 1.0  # or the squares of tiny errors underflow
        sd = scale * float(np.std(np.divide(values, scale), ddof=1))
        half = float(stdtrit(count - 1, (1 + level) / 2)) * sd / math.sqrt(count)
        return cls(mean, sd, (mean - half, mean + half))


@dataclass(frozen=True)
class Errors:
    """One classifier's test errors, one entry for each draw of the training set.

    They are held as logarithms, which stay finite where the errors are below 1e-308.
    """

    log_majority: Array
    log_minority: Array

    @property
    def log_balanced(self) -> Array:
        return np.logaddexp(self.log_majority, self.log_minority) - math.log(2)

    @property
    def majority(self) -> Array:
        return np.exp(self.log_majority)

    @property
    def minority(self) -> Array:
        return np.exp(self.log_minority)

    @property
    def balanced(self) -> Array:
        return np.exp(self.log_balanced)


def simulate(
    setting: LabelShift,
    *,
    alpha: float = 1.0,
    weight: float = 1.0,
    draws: int = 200,
    seed: int = 0,
    noise: str = "gaussian",
    explicit: bool = False,
    on_draw: Callable[[], object] | None = None,
) -> Errors:
    """The test errors of the limit direction on `draws` training sets.

    `weight` is the minority's importance weight, and `alpha=math.inf` gives max-margin. `noise` is
    "gaussian", "rademacher" or "uniform". All d coordinates are drawn if `explicit` is set or the
    noise is not Gaussian. `on_draw` is called after each training set.
    """
    classifiers = [Classifier(alpha=alpha, weight=weight)]
    return compare(
        setting,
        classifiers,
        draws=draws,
        seed=seed,
        noise=noise,
        explicit=explicit,
        on_draw=on_draw,
    )[0]


def compare(
    setting: LabelShift,
    classifiers: Sequence[Classifier],
    *,
    draws: int,
    seed: int,
    noise: str = "gaussian",
    explicit: bool = False,
    on_draw: Callable[[], object] | None = None,
) -> list[Errors]:
    """As `simulate`, for several classifiers trained on the same draws."""
    if not 1 <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be from 1 to {MAX_DRAWS:,}, not {draws}")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    distribution = named_noise(noise)
    generator = np.random.default_rng(seed)
    length = math.sqrt(setting.signal)
    logs = np.empty((len(classifiers), 2, draws))
    for draw in range(draws):
        if explicit or distribution.cumulants:
            rows = explicit_rows(setting, generator, distribution)
        else:
            rows = reduced_rows(setting, generator)
        for index, direction in enumerate(train(setting, rows, classifiers)):
            logs[index, 0, draw] = distribution.log_error(direction, length * direction[0])
            logs[index, 1, draw] = distribution.log_error(direction, -length * direction[1])
        del rows  # explicit rows may fill most of the memory allowed
        if on_draw:
            on_draw()
    return [Errors(majority, minority) for majority, minority in logs]


def train(setting: LabelShift, rows: Array, classifiers: Sequence[Classifier]) -> list[Array]:
    """Each classifier's unit direction on one training set."""
    gram = rows @ rows.T
    directions = []
    for classifier in classifiers:
        try:
            dual = dual_coefficients(gram, setting.weights(classifier.weight), classifier.alpha)
        except NotSeparableError as error:
            raise InputError(
                f"a training set drawn with {setting} is not linearly separable, so it has no "
                "limit direction; raise dim to the number of examples, or raise signal"
            ) from error
        directions.append(dual @ rows)
    return directions
