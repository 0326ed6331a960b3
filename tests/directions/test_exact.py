"""The arithmetic that a radius trusts, and that the certificates reject wrong candidates."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from theory._directions import radius
from theory._directions.balls import as_balls, exact_problem
from theory._directions.decimals import shortest_decimals
from theory._directions.integers import integer_rows
from theory._directions.interior import NoConvergence

matrices = arrays(float, (3, 4), elements=st.floats(allow_nan=False, allow_infinity=False))


def test_shortest_decimals_are_those_of_repr():
    rng, tens, twos = np.random.default_rng(0), 10.0 ** np.arange(-9, 19), 2.0 ** np.arange(-30, 60)
    edges = np.r_[tens, twos, 5e-324, 1e308]
    samples = [10 ** rng.uniform(-8, 18, 20_000), rng.random(5000).round(3), [0], edges]
    samples += [
        rng.random(5000, dtype=np.float32),
        np.nextafter(edges, 0),
        np.nextafter(edges, 1e309),
    ]
    sizes = np.concatenate(samples)
    for size, integer, places in zip(sizes.tolist(), *shortest_decimals(sizes), strict=True):
        assert Fraction(f"{integer}e{-places}") == Fraction(repr(size))


@given(matrices, st.booleans())
def test_rows_become_exact_integers(matrix, as_text):
    integers, places = integer_rows(matrix.astype(str) if as_text else matrix)
    sizes = [integers.base ** int(count) for count in integers.row_limbs()]
    for (i, j), entry in np.ndenumerate(integers.entries()):
        assert entry / Fraction(10) ** places[i] == Fraction(str(matrix[i, j]))
        assert abs(entry) < sizes[i]


@pytest.mark.parametrize("entry", [str(2**48 - 1), 9999999.9999999])
@pytest.mark.parametrize("sign", [1, -1])
def test_products_are_exact_when_every_limb_is_full(entry, sign):
    integers, _ = integer_rows(np.full((2, 20_000), entry))
    vector = [sign * (2**128 - 1)] * 20_000
    assert integers.times(vector).tolist() == [integers.entries()[0, 0] * sum(vector)] * 2


def test_products_are_exact_across_tiles():
    rng = random.Random(0)
    integers, _ = integer_rows(np.random.default_rng(0).normal(size=(20, 9000)))
    for matrix in (integers, integers.transposed()):
        vector = np.array([rng.getrandbits(300) - 2**299 for _ in range(matrix.shape[1])])
        assert (matrix.times(vector.tolist()) == matrix.entries() @ vector).all()


@given(matrices, st.lists(st.integers(10, 200), min_size=3, max_size=3))
def test_ball_products_enclose_the_true_ones_at_any_precision(matrix, precisions):
    exact = np.array([[fmpq(*Fraction(str(x)).as_integer_ratio()) for x in row] for row in matrix])
    rows = exact_problem(matrix, np.ones(3), np.ones(3), None).rows
    for precision in precisions:
        vector = np.array([fmpq(precision, 7), fmpq(-1, 3 * 10**20), fmpq(5), fmpq(0)])
        with ctx.workprec(precision):
            balls = [*rows.margins(as_balls(vector)), *rows.combine(as_balls(vector[:3]))]
        with ctx.workprec(5000):
            for ball, value in zip(balls, [*exact @ vector, *vector[:3] @ exact], strict=True):
                assert ball.contains(arb(value))


def axes(alpha):
    """Its solution is t = (1, 1)."""
    return exact_problem(np.eye(2), np.ones(2), np.ones(2), alpha)


def test_the_opposite_of_the_solution_is_rejected_though_its_gradient_may_vanish():
    with pytest.raises(NoConvergence):
        radius.positive_margins(axes(fmpq(2)), as_balls(-np.ones(2)))


@given(arrays(float, 2, elements=st.floats(0.5, 2)), arrays(float, 2, elements=st.floats(-2, 2)))
def test_any_candidate_gets_a_true_radius(candidate, dual):
    t = as_balls(candidate)
    margins = radius.positive_margins(axes(None), t)
    for distance in (
        radius.length(radius.gradient(axes(fmpq(1)), t, margins)[0]),
        radius.max_margin_distance(axes(None), t, margins, as_balls(dual)),
    ):
        decimals, bound = radius.printed(t, distance, 6)
        assert np.linalg.norm(np.array(decimals, dtype=float) - 0.5**0.5) <= bound
