"""A run while a device has it: its epochs, its curves and, at the end, its scores."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from experiments._engine.devices import Cpu, versions
from experiments._engine.lane import Form, Lane
from experiments._engine.metrics import answers, auroc, balanced_accuracy, group_accuracies
from experiments._engine.modes import Mode
from experiments._engine.objective import Objective
from experiments._engine.plain import PlainLane
from experiments._engine.schedule import Schedule
from experiments._networks import initial_arrays
from experiments._sweep.spec import PARTS, WORST_GROUP
from experiments._work import Problem, RunState, Scores


class Trainee:
    def __init__(self, problem: Problem, state: RunState, device: Cpu, mode: Mode) -> None:
        self.method = state.run.method
        # The caller's state is left as it is, so that a job can be tried again.
        self.problem, self.state = problem, deepcopy(replace(state, arrays={}))
        self._checkpoint = state.arrays
        self.schedule = Schedule(problem, state.run, state.random_state)
        self.objective = Objective(self.method, problem.dataset, self.schedule.examples)
        precision = self.method.precision
        if precision == "auto":
            faster = device.prefers_bfloat16(problem.model) and not mode.plain
            precision = "bfloat16" if faster else "float32"
        self.environment = {"device": device.name, "precision": precision, "engine": str(mode)}
        self.environment |= versions()
        self.form = Form.of(self.method, self.schedule.epoch_size, half=precision == "bfloat16")

    def enter(self, lane: Lane | PlainLane) -> None:
        self.lane = lane
        arrays = self._checkpoint or initial_arrays(self.problem, self.schedule.network_seed)
        lane.start(self.method, self.objective, arrays)
        if self.environment not in self.state.environments:
            self.state.environments.append(self.environment)

    def start_epoch(self) -> None:
        self.lane.start_epoch(*self.schedule.next_epoch(), self.method.rate(self.state.epoch))

    def finish_epoch(self) -> None:
        state, validation = self.state, self.problem.dataset.splits["validation"]
        epoch = self.lane.finish_epoch()
        if not (np.isfinite(epoch.losses).all() and np.isfinite(epoch.validation_logits).all()):
            state.diverged = True
            return
        right = answers(validation, epoch.validation_logits)
        state.train_loss.append(float(epoch.losses.mean(dtype=np.float64)))
        state.train_accuracy.append(epoch.train_accuracy)
        state.validation_accuracy.append(balanced_accuracy(validation, right))
        if self.method.selection == WORST_GROUP:
            state.validation_worst_group.append(float(group_accuracies(validation, right).min()))
        if state.best_epoch == state.epoch:
            self.lane.keep_as_best()

    def leave(self) -> RunState:
        """The test set is met only here, after the epochs have been chosen."""
        state = self.state
        if state.epochs_left:
            return replace(state, arrays=self.lane.arrays(), random_state=self.schedule.state)
        if not state.diverged:
            self._score("final")
            self.lane.return_to_best()
            self._score("best")
        return replace(state, random_state=None, kept=[] if state.diverged else state.kept)

    def _score(self, rule: str) -> None:
        splits = self.problem.dataset.splits
        logits = {part: self.lane.logits(part) for part in PARTS}
        right = {part: answers(splits[part], logits[part]) for part in PARTS}
        by_group = {part: group_accuracies(splits[part], right[part]) for part in PARTS}
        self.state.scores[rule] = Scores(
            train=float(right["train"][self.schedule.examples].mean()),
            validation=float(by_group["validation"].mean()),
            test=float(by_group["test"].mean()),
            test_by_group=by_group["test"].tolist(),
            test_auroc=auroc(splits["test"], logits["test"]),
            validation_worst_group=float(by_group["validation"].min()),
        )
        if rule in self.state.kept:
            arrays = self.lane.arrays().items()
            kept = {name: array for name, array in arrays if name.startswith("network/")}
            kept |= {f"logits/{part}": logits[part] for part in ("validation", "test")}
            self.state.arrays |= {f"{rule}/{name}": array for name, array in kept.items()}
