"""A few steps in every fast lane at once, against the same steps in the plain loop.

How far rounding alone moves a result depends on the network: not at all for a perceptron, and by
its whole size for an untrained ResNet in bfloat16. So the plain loop also takes the steps from
slightly jittered weights, and its distance from itself widens the tolerance.
"""

from dataclasses import replace

import numpy as np

from experiments._engine.lane import TRIAL_STEPS, Lane, Window
from experiments._engine.objective import Objective
from experiments._engine.plain import PlainLane
from experiments._engine.schedule import Schedule
from experiments._engine.step import Step
from experiments._networks import initial_arrays
from experiments._sweep.spec import Run
from experiments._work import Problem

Arrays = dict[str, np.ndarray]

# A run's own rate may be too small to move a weight, or so large that it diverges.
TRIAL_RATES = {"sgd": 1e-3, "adamw": 1e-4}
# By whether the network computes in bfloat16. Both are shares of a value's size.
JITTER = {False: 1e-5, True: 2**-8}
TOLERANCE = {False: 0.05, True: 0.1}
ROUNDING_FACTOR = 4


class DisagreementError(RuntimeError):
    """A fast lane does not compute what the plain loop does."""


def check_lanes(problem: Problem, plain: PlainLane, lanes: list[tuple[Lane, Run]]) -> None:
    """Each lane comes with a run of its form. Lanes are loaded, then started, then read, so that
    one which disturbs another is found out."""
    for turn in range(max(len(lane.windows) for lane, _ in lanes)):
        trials = [
            _Trial(problem, plain, lane, run, position, lane.windows[turn])
            for position, (lane, run) in enumerate(lanes)
            if turn < len(lane.windows)
        ]
        for trial in trials:
            trial.load()
        for trial in trials:
            trial.start()
        for trial in trials:
            trial.compare()


class _Trial:
    """Its seed and its rate are those of no other lane."""

    def __init__(
        self,
        problem: Problem,
        plain: PlainLane,
        lane: Lane,
        run: Run,
        position: int,
        window: Window,
    ) -> None:
        assert lane.form
        self._plain, self._lane, self._form, self._window = plain, lane, lane.form, window
        self._has_dropout = problem.model.draws_random_numbers
        self._rate = TRIAL_RATES[run.method.optimizer] * 0.9**position
        self._method = replace(run.method, momentum=0.9)
        schedule = Schedule(problem, replace(run, seed=position))
        self._objective = Objective(run.method, problem.dataset, schedule.examples)
        # The trial begins at a checkpoint, so that it also tries restoring the optimiser.
        self._load_plain(initial_arrays(problem, schedule.network_seed))
        plain.keep_as_best()
        order, seed = schedule.next_epoch()
        plain.start_epoch(order[: self._form.batch_size], seed, self._rate)
        self._checkpoint = plain.arrays()
        order, self._seed = schedule.next_epoch()
        self._order = order[: window.size]

    def load(self) -> None:
        self._lane.start(self._method, self._objective, self._checkpoint)

    def start(self) -> None:
        self._lane.start_trial(self._window, self._order, self._seed, self._rate)

    def compare(self) -> None:
        logits, end = self._lane.finish_epoch().validation_logits, self._lane.arrays()
        half = self._form.half
        for name, array in self._checkpoint.items():
            if name.startswith("best/") and not np.array_equal(end[name], array, equal_nan=True):
                raise DisagreementError("in the self-check, a lane lost its run's best weights")
        # Compiled dropout draws other masks, so the tolerance has to allow for those as well.
        other_seed = self._seed + self._has_dropout
        self._require(
            "weight changes",
            weight_change(self._plain, self._checkpoint, end),
            self._plain_change(self._checkpoint, self._seed),
            self._plain_change(jittered(self._checkpoint, half), other_seed),
        )
        if self._window.validates:
            self._require(
                "validation logits",
                logits[: self._form.batch_size],
                self._plain_logits(end),
                self._plain_logits(jittered(end, half)),
            )

    def _load_plain(self, arrays: Arrays) -> None:
        self._plain.prepare(self._form, self._objective, Step(), graphs=False)
        self._plain.start(self._method, self._objective, arrays)

    def _plain_change(self, start: Arrays, seed: int) -> np.ndarray:
        self._load_plain(start)
        rows = self._order[: TRIAL_STEPS * self._form.batch_size]
        self._plain.start_epoch(rows, seed, self._rate)
        return weight_change(self._plain, start, self._plain.arrays())

    def _plain_logits(self, arrays: Arrays) -> np.ndarray:
        self._load_plain(arrays)
        return self._plain.logits("validation", self._form.batch_size)

    def _require(
        self, what: str, found: np.ndarray, expected: np.ndarray, rounded: np.ndarray
    ) -> None:
        # Where the plain loop itself overflows, there is nothing to compare with.
        if not (np.isfinite(expected).all() and np.isfinite(rounded).all()):
            return
        error, allowed = relative_error(found, expected, rounded, self._form.half)
        if not error <= allowed:
            raise DisagreementError(
                f"in the self-check, {what} were {error:.0%} off the plain loop's, "
                f"where rounding explains {allowed:.0%}"
            )


def weight_change(plain: PlainLane, start: Arrays, end: Arrays) -> np.ndarray:
    """Of the parameters, as one vector."""
    names = [f"network/{name}" for name, _ in plain.network.named_parameters()]
    return np.concatenate([(end[name] - start[name]).ravel() for name in names])


def jittered(arrays: Arrays, half: bool) -> Arrays:
    """The same checkpoint, with its network's values moved a little more than rounding would."""
    random = np.random.default_rng(0)
    return arrays | {
        name: array * (1 + JITTER[half] * (2 * random.random(array.shape, np.float32) - 1))
        for name, array in arrays.items()
        if name.startswith("network/") and array.dtype == np.float32
    }


def relative_error(
    found: np.ndarray, expected: np.ndarray, rounded: np.ndarray, half: bool
) -> tuple[float, float]:
    """The error and the most that is allowed, as shares of the expected size.

    However much rounding matters, it leaves the size about the same. A result of another size
    altogether, as from a network that never trains, gets no allowance for it.
    """

    def norm(values: np.ndarray) -> float:
        return float(np.linalg.norm(values.astype(np.float64))) or np.finfo(float).tiny

    size = norm(expected)
    error = 0.0 if np.array_equal(found, expected) else norm(found - expected) / size
    alike = size / ROUNDING_FACTOR < norm(found) < size * ROUNDING_FACTOR
    rounding = norm(rounded - expected) / size if alike else 0
    return error, TOLERANCE[half] + ROUNDING_FACTOR * rounding
