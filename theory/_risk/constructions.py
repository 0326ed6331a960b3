"""The problems on which Schliserman and Koren prove their lower bounds, and their expected risk.

Each distribution has two or three points, and gradient descent sees a sample only through the
number of times that each point occurs. So the expectation over samples is a finite sum over count
vectors, and no sampling is needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from theory._descent import Array
from theory._descent_flow import long_descent
from theory._errors import InputError
from theory._losses import Loss
from theory._risk.bounds import Setting, lower_bounds
from theory._risk.tail import Tail

NEGLIGIBLE = 1e-12  # count vectors less likely than this are left out of the sum
MAX_COUNT_VECTORS = 50_000
_FLOW_TOLERANCE = 1e-7  # leaves the six digits that the flow shares with plain descent


@dataclass(frozen=True)
class Construction:
    loss: Loss
    points: Array  # the signed examples, as rows
    probabilities: Array


@dataclass(frozen=True)
class ExpectedRisk:
    values: Array  # one for each number of steps
    omitted_probability: float


def unseen_example(tail: Tail, setting: Setting) -> Construction:
    """Lemma 3: a point of probability 1/n, often absent from the sample, is badly misclassified."""
    gamma, rare = float(setting.margin), 1 / setting.n
    points = [[1, 0, 0], [-1 / 2, 3 * gamma, 0], [0, -1 / 8, 4 * gamma + 1 / 4]]
    probabilities = [59 / 64 * (1 - rare), 5 / 64 * (1 - rare), rare]
    return Construction(tail.extended(setting.beta), np.array(points), np.array(probabilities))


def unlearnt_example(tail: Tail, setting: Setting) -> Construction:
    """Lemma 4: a point is so rare that `setting.steps` steps do not suffice to fit it."""
    bounds = lower_bounds(tail, setting)
    if bounds.lemma_4 is None:
        raise InputError(f"Lemma 4's construction needs more than {setting.steps} steps")
    rare = float(tail.inverse(8 * bounds.epsilon)) / float(72 * setting.speed * setting.steps)
    points = [[1, 0], [-1 / 2, 3 * float(setting.margin)]]
    return Construction(tail.extended(Fraction(0)), np.array(points), np.array([1 - rare, rare]))


def expected_risk(
    construction: Construction,
    *,
    n: int,
    eta: Fraction,
    steps: Sequence[int],
    exact_steps: int = 300,
) -> ExpectedRisk:
    """E[L(w_T)] over samples of size n, for each T in the increasing `steps`; w_1 is the origin."""
    fractions, chances = _count_vectors(float(n), construction.probabilities)
    iterates = long_descent(
        construction.loss,
        construction.points,
        step=float(eta),
        times=[float(count - 1) for count in steps],
        weights=fractions,
        exact_steps=exact_steps,
        tolerance=_FLOW_TOLERANCE,
    ).iterates
    risks = construction.loss(iterates @ construction.points.T) @ construction.probabilities
    return ExpectedRisk(risks @ chances, max(1 - float(chances.sum()), 0.0))


def _count_vectors(n: float, probabilities: Array) -> tuple[Array, Array]:
    """The share of the sample that each point has in each likely sample, and its chance.

    The first point takes what the others leave, so n may be far beyond the range of exact floats.
    """
    likely: list[tuple[tuple[int, ...], float]] = [((), 1.0)]
    for index in range(len(probabilities) - 1, 0, -1):
        chance = probabilities[index] / probabilities[: index + 1].sum()
        likely = [
            ((count, *counts), before * given)
            for counts, before in likely
            for count, given in enumerate(_binomial(n - sum(counts), chance))
            if before * given > NEGLIGIBLE
        ]
        if len(likely) > MAX_COUNT_VECTORS:
            raise _too_many()
    others = np.array([counts for counts, _ in likely]) / n
    first = np.maximum(1 - others.sum(axis=1), 0)
    return np.column_stack([first, others]), np.array([chance for _, chance in likely])


def _binomial(n: float, p: float) -> Array:
    """The probabilities of 0, 1, 2, ... successes, as far as they matter."""
    last = min(n, n * p + 10 * np.sqrt(n * p) + 30)
    if last > MAX_COUNT_VECTORS:
        raise _too_many()
    k = np.arange(int(last) + 1)
    ordered_choices = np.concatenate([[0], np.cumsum(np.log(n - k[:-1]))])
    return np.exp(ordered_choices - gammaln(k + 1) + xlogy(k, p) + xlog1py(n - k, -p))


def _too_many() -> InputError:
    return InputError(f"the expectation has over {MAX_COUNT_VECTORS:,} terms; take a smaller n")
