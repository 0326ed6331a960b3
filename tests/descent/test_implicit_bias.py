"""Proposition 3.1 of Wang et al., over random problems inside its hypotheses."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from theory._losses import named_loss, poly_tail
from verify._simulations.wang.convergence import Problem

generators = st.integers(0, 10_000).map(np.random.default_rng)


@given(
    generator=generators,
    alpha=st.sampled_from([0.25, 0.5, 1, 2, 3]),
    beta=st.sampled_from([-0.3, 0, 1, 4]),
    left=st.sampled_from(["linear", "exponential", "logistic"]),
    spread=st.floats(0, 1),
)
def test_descent_reaches_the_weighted_direction(generator, alpha, beta, left, spread):
    problem = Problem.random(generator)
    start = spread * generator.standard_normal(problem.rows.shape[1])
    run = problem.descend(poly_tail(alpha, beta, left), np.array([1e70]), start)
    np.testing.assert_allclose(run.directions[0], problem.limit(alpha), atol=1e-7)


@given(generators)
def test_the_logistic_loss_reaches_max_margin_whatever_the_weights(generator):
    problem = Problem.random(generator)
    theta = problem.descend(named_loss("logistic"), np.array([1e100])).iterates[0]
    best = (problem.rows @ problem.limit(math.inf)).min()
    # Weights can move the least margin only by a constant, while the norm grows without bound.
    shortfall = best * np.linalg.norm(theta) - (problem.rows @ theta).min()
    assert (problem.rows @ theta).min() > 200
    assert -1e-6 <= shortfall <= math.log(problem.weights.sum() / problem.weights.min()) + 1
