"""Confidence bounds for how often something fails."""

from scipy.special import betaincinv


def failure_bound(failures: int, trials: int, *, level: float = 0.95) -> float:
    """Clopper and Pearson's one-sided upper bound on the probability of a failure."""
    if failures >= trials:
        return 1.0
    return float(betaincinv(failures + 1, trials - failures, level))
