"""Draw a training set as its signed rows z_i = y_i x_i, the majority first.

In both samplers the first two coordinates lie along the two means.
"""

import math

import numpy as np

from theory._descent import Array
from theory._errors import InputError
from theory._mixture.noise import Noise
from theory._mixture.setting import LabelShift

MAX_EXPLICIT_ENTRIES = 125_000_000  # 1 GB


def reduced_rows(setting: LabelShift, generator: np.random.Generator) -> Array:
    """A Gaussian training set in at most n + 2 coordinates, at a cost that does not depend on d.

    The other d - 2 axes are rotated so that row i uses only the first i of them. That leaves the
    Bartlett factor of a Wishart matrix: normal below the diagonal and chi-distributed on it. A
    rotation changes no inner product, so everything about a linear classifier keeps its law.
    """
    n = setting.n
    rank = int(min(n, setting.dim - 2))
    rows = np.zeros((n, rank + 2))
    normal = np.tri(n, rank + 2, 1, dtype=bool)
    rows[normal] = generator.standard_normal(np.count_nonzero(normal))
    index = np.arange(rank)
    rows[index, index + 2] = np.sqrt(generator.chisquare(float(setting.dim) - 2 - index))
    return _add_means(setting, rows)


def explicit_rows(setting: LabelShift, generator: np.random.Generator, noise: Noise) -> Array:
    """A training set with all d coordinates drawn."""
    if setting.n * setting.dim > MAX_EXPLICIT_ENTRIES:
        raise InputError(
            f"explicit sampling holds n x d = {setting.n * setting.dim:.3g} numbers, and the limit "
            f"is {MAX_EXPLICIT_ENTRIES:.3g}; Gaussian noise can be sampled at any d without it"
        )
    return _add_means(setting, noise.sample(generator, (setting.n, int(setting.dim))))


def _add_means(setting: LabelShift, noise: Array) -> Array:
    # The noise is symmetric, so it needs no sign from the label.
    noise[: setting.majority, 0] += math.sqrt(setting.signal)
    noise[setting.majority :, 1] -= math.sqrt(setting.signal)
    return noise
