"""Predictions for the label-shift model, exact when the Gram matrix equals its mean.

That matrix has d + M on the diagonal, M between examples of one class and 0 across classes, with
M = |mu|^2. By symmetry the direction is then the sum of the majority rows plus r times the sum of
the minority rows, and everything follows from r.
"""

import math

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr

from theory._mixture.setting import LabelShift
from theory._mixture.simulation import Classifier, Errors


def predicted_errors(setting: LabelShift, classifier: Classifier) -> Errors:
    """The errors on the mean Gram matrix, as a single draw."""
    log_ratio = math.log(_crowding(setting))
    if classifier.alpha < math.inf:
        log_ratio += (math.log(classifier.weight) - log_ratio) / (classifier.alpha + 2)
    return _errors(setting, log_ratio)


def balancing_weight(setting: LabelShift, *, alpha: float = 1.0) -> float:
    """The weight that makes both classes' errors equal, for tail exponent `alpha`.

    It is tau^(alpha + 2) ((d + N M)/(d + P M))^(alpha + 1), for class sizes P and N.
    """
    return _weight(setting, alpha, math.log(setting.tau))


def best_weight(setting: LabelShift, *, alpha: float = 1.0) -> float:
    """The weight with the least balanced error, for tail exponent `alpha`."""
    # At the ratio `aligned` the two margins have the largest sum, and at tau they are equal.
    aligned, equal = math.log(_crowding(setting)), math.log(setting.tau)
    least = minimize_scalar(
        lambda log_ratio: _errors(setting, log_ratio).log_balanced[0],
        bounds=(min(aligned, equal) - 1, max(aligned, equal) + 1),
        method="bounded",
        options={"xatol": 1e-10},
    )
    return _weight(setting, alpha, least.x)


def _crowding(setting: LabelShift) -> float:
    """How much more margin a majority row gets from its class than a minority row does."""
    d, signal = setting.dim, setting.signal
    return (d + setting.majority * signal) / (d + setting.minority * signal)


def _weight(setting: LabelShift, alpha: float, log_ratio: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp((alpha + 2) * log_ratio - (alpha + 1) * math.log(_crowding(setting))))


def _errors(setting: LabelShift, log_ratio: float) -> Errors:
    sizes = np.array([setting.majority, setting.minority], dtype=float)
    coefficients = np.exp(np.array([0, log_ratio]) - max(0, log_ratio))
    norm = math.sqrt(coefficients**2 @ (sizes * (setting.dim + sizes * setting.signal)))
    logs = log_ndtr(-coefficients * sizes * setting.signal / norm)
    return Errors(logs[:1], logs[1:])
