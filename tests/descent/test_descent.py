import numpy as np
import pytest

from theory._descent import gradient_descent, stochastic_gradient_descent
from theory._descent_flow import long_descent
from theory._errors import InputError
from theory._losses import Loss, named_loss, poly_tail

ROWS = np.array([[1.0, 0.2], [0.3, -0.8], [0.1, 0.5]])
SQUARE = Loss("(1 - z)**2/2")


def test_descent_on_a_square_matches_its_closed_form():
    run = gradient_descent(SQUARE, [[2.0]], step=0.1, steps=20)
    expected = (1 - 0.6 ** np.arange(21)) / 2
    np.testing.assert_allclose(run.iterates[:, 0], expected)
    np.testing.assert_allclose(run.risks, (1 - 2 * expected) ** 2 / 2, atol=1e-15)
    assert run.directions[:2].tolist() == [[0.0], [1.0]]


def test_recording_some_times_keeps_just_those_iterates():
    everything = gradient_descent(SQUARE, ROWS, step=0.5, steps=30)
    some = gradient_descent(SQUARE, ROWS, step=0.5, steps=30, record=[30, 0, 7, 7])
    assert some.times.tolist() == [0, 7, 30]
    np.testing.assert_array_equal(some.iterates, everything.iterates[[0, 7, 30]])


def test_runs_done_together_equal_runs_done_alone():
    weights = np.array([[1, 1, 1], [5, 0, 1], [0.1, 2, 3]]) / 6
    options = {"step": 0.5, "times": [3, 1e9], "exact_steps": 50}
    together = long_descent(named_loss("logistic"), ROWS, weights=weights, **options)
    for index, row in enumerate(weights):
        alone = long_descent(named_loss("logistic"), ROWS, weights=row, **options)
        np.testing.assert_allclose(together.iterates[:, index], alone.iterates, rtol=1e-6)


def test_a_step_of_sgd_is_a_step_of_descent_on_average():
    options = {"step": 0.3, "steps": 1, "weights": [0.2, 1.0, 3.0]}
    runs = stochastic_gradient_descent(SQUARE, ROWS, start=np.zeros((40_000, 2)), **options)
    assert len(np.unique(runs.iterates[1], axis=0)) == 3
    expected = gradient_descent(SQUARE, ROWS, **options).iterates[1]
    np.testing.assert_allclose(runs.iterates[1].mean(axis=0), expected, atol=0.02)


def test_sgd_averages_every_iterate_and_follows_its_seed():
    def run(seed, record=None):
        return stochastic_gradient_descent(
            SQUARE, ROWS, step=0.3, steps=25, seed=seed, record=record
        )

    np.testing.assert_allclose(run(1, [25]).averages[0], run(1).iterates.mean(axis=0))
    assert not np.array_equal(run(1).iterates, run(2).iterates)


@pytest.mark.parametrize("loss", [named_loss("exponential"), poly_tail(2, 0, "linear")])
def test_the_flow_continues_where_descent_would_go(loss):
    start = np.array([0.3, -0.1])
    stepped = gradient_descent(loss, ROWS, step=0.5, steps=8000, start=start, record=[8000])
    flowed = long_descent(loss, ROWS, step=0.5, times=[8000], start=start, exact_steps=2000)
    np.testing.assert_allclose(flowed.iterates, stepped.iterates, rtol=2e-4)


def test_the_flow_matches_its_closed_form_at_time_1e100():
    run = long_descent(named_loss("exponential"), [[1.0]], step=1, times=[1e16, 1e100])
    np.testing.assert_allclose(run.iterates[:, 0], np.log([1e16, 1e100]), rtol=1e-7)


def test_the_tolerance_sets_the_flows_accuracy():
    def error(tolerance):
        options = {"start": [1.0], "exact_steps": 0, "tolerance": tolerance}
        run = long_descent("1/z", [[1.0]], step=1, times=[1e9], **options)
        return abs(run.iterates[0, 0] / (1 + 3e9) ** (1 / 3) - 1)

    assert error(1e-11) < 1e-7 < error(1e-3)


def test_the_flow_leaves_what_is_orthogonal_to_the_rows():
    rows = np.zeros((2, 500))
    rows[:, :2] = ROWS[:2]
    run = long_descent(poly_tail(), rows, step=0.5, times=[1e9], start=np.ones(500), exact_steps=10)
    np.testing.assert_allclose(run.iterates[0, 2:], 1)
    assert run.iterates[0, 0] > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": [1.0, 2.0]}, "n x d matrix"),
        ({"rows": [[np.nan, 1.0]]}, "rows must be finite"),
        ({"rows": [["a", "b"]]}, "array of numbers"),
        ({"weights": [1, -1, 1]}, "nonnegative"),
        ({"weights": [1, 1]}, "one for each row"),
        ({"start": [0.0]}, "2 coordinates"),
        ({"start": np.zeros((2, 2)), "weights": np.ones((3, 3))}, "numbers of runs"),
        ({"step": 0}, "positive"),
        ({"steps": 2.5}, "whole number"),
        ({"steps": 10**9}, "long_descent"),
        ({"steps": 10**8}, "fewer times"),
        ({"record": [11]}, "from 0 to 10"),
        ({"step": 1e200}, "too large"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        gradient_descent(SQUARE, **{"rows": ROWS, "step": 0.1, "steps": 10, **change})


@pytest.mark.parametrize("times", [[], [-1], [1e101], [np.nan]])
def test_the_flow_refuses_times_it_cannot_reach(times):
    with pytest.raises(InputError, match="times must"):
        long_descent(SQUARE, ROWS, step=0.1, times=times)
