"""Many runs on one device, each with its own lane, advancing an epoch at a time."""

import time
from collections import deque
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch

from experiments._engine.devices import Cpu, versions
from experiments._engine.lane import Form, Lane
from experiments._engine.metrics import answers, balanced_accuracy, group_accuracies
from experiments._engine.objective import Objective
from experiments._engine.schedule import Schedule
from experiments._engine.step import Step, compiled_step, upload
from experiments._networks import initial_network
from experiments._sweep.spec import PARTS, EngineOptions
from experiments._work import Job, Problem, Reply, RunState, Scores
from theory._errors import InputError

# For all the runs of a job, each with its weights, their velocities and its best weights. A large
# network fills a GPU by itself, and more of them at once would only add to what must be saved.
MAX_CHECKPOINT_BYTES = 2**30


class Trainee:
    """A run while a device has it."""

    def __init__(self, problem: Problem, state: RunState, device: Cpu) -> None:
        method = state.run.method
        # The caller's state is left as it is, so that a job can be tried again.
        self.problem, self.state = problem, deepcopy(replace(state, arrays={}))
        self._checkpoint = state.arrays
        self.schedule = Schedule(problem, state.run, state.random_state)
        self.objective = Objective(method, problem.dataset, self.schedule.examples)
        fast = "bfloat16" if device.has_bfloat16 else "float32"
        precision = fast if method.precision == "auto" else method.precision
        self.environment = {"device": device.name, "precision": precision, **versions()}
        self.form = Form(
            formula=method.formula,
            robust=method.group_dro > 0,
            decays=method.weight_decay > 0,
            half=precision == "bfloat16",
            batch_size=method.batch_size,
            epoch_size=self.schedule.epoch_size,
        )

    def enter(self, lane: Lane) -> None:
        self.lane, arrays = lane, self._checkpoint
        if not arrays:
            network = initial_network(self.problem, self.schedule.network_seed).state_dict()
            arrays = {f"network/{name}": tensor.numpy() for name, tensor in network.items()}
        lane.start(self.state.run.method, self.objective, arrays)
        if self.environment not in self.state.environments:
            self.state.environments.append(self.environment)

    def start_epoch(self) -> None:
        self.lane.start_epoch(*self.schedule.next_epoch())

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
        if state.best_epoch == state.epoch:
            self.lane.keep_as_best()

    def leave(self) -> RunState:
        """The test set is met only here, after the epochs have been chosen."""
        state = self.state
        if state.epochs_left:
            return replace(state, arrays=self.lane.arrays(), random_state=self.schedule.state)
        if not state.diverged:
            state.scores["final"] = self._scores()
            self.lane.return_to_best()
            state.scores["best"] = self._scores()
        return replace(state, random_state=None)

    def _scores(self) -> Scores:
        splits = self.problem.dataset.splits
        right = {part: answers(splits[part], self.lane.logits(part)) for part in PARTS}
        return Scores(
            train=float(right["train"][self.schedule.examples].mean()),
            validation=balanced_accuracy(splits["validation"], right["validation"]),
            test=balanced_accuracy(splits["test"], right["test"]),
            test_by_group=group_accuracies(splits["test"], right["test"]).tolist(),
        )


class Engine:
    """Lanes, with their compiled steps and graphs, are kept from one job to the next."""

    def __init__(self, problem: Problem, device: Cpu, options: EngineOptions) -> None:
        self.problem, self.options, self._device = problem, options, device
        compiles = device.is_gpu if options.compile is None else options.compile
        self._step = compiled_step() if compiles else Step()
        self._lanes: list[Lane] = []
        self._notes: list[str] = []
        # Graphs share the device's generator, so runs with dropout would disturb one another.
        shares = device.is_gpu and not problem.model.draws_random_numbers
        weights = sum(tensor.nbytes for tensor in initial_network(problem, 0).parameters())
        most = max(MAX_CHECKPOINT_BYTES // (3 * weights), 1) if shares else 1
        self.capacity = min(options.concurrent_runs, most)
        self._data = upload(problem.dataset, device.place)
        device.synchronize()

    def advance(self, job: Job) -> Reply:
        """Runs that find no room come back as they were."""
        # No lane is captured while another is training.
        active = deque(self._seat([Trainee(self.problem, s, self._device) for s in job.states]))
        states = {state.run: state for state in job.states}
        began, epochs, seated = time.monotonic(), 0, len(active)
        for trainee in active:
            trainee.start_epoch()
        while active:
            # While the host waits for the oldest epoch, the others keep the device busy.
            trainee = active.popleft()
            trainee.finish_epoch()
            epochs += 1
            # Once most lanes are idle, it is better to stop and be given more runs.
            goes_on = time.monotonic() - began < job.seconds and 2 * (len(active) + 1) >= seated
            if goes_on and trainee.state.epochs_left:
                trainee.start_epoch()
                active.append(trainee)
            else:
                states[trainee.state.run] = trainee.leave()
        return Reply(
            states=list(states.values()),
            capacity=self.capacity,
            epochs=epochs,
            seconds=time.monotonic() - began,
            notes=tuple(self._notes),
        )

    def close(self) -> None:
        while self._lanes:
            self._lanes.pop().release()

    def _seat(self, trainees: list[Trainee]) -> list[Trainee]:
        """Give out lanes, first those that are already captured for the right form."""
        free, seated, waiting = list(self._lanes), [], []
        for trainee in trainees:
            lane = next((lane for lane in free if lane.form == trainee.form), None)
            if lane is None:
                waiting.append(trainee)
            else:
                free.remove(lane)
                trainee.enter(lane)
                seated.append(trainee)
        for trainee in waiting:
            while free or len(self._lanes) < self.capacity:
                if lane := self._fit(trainee, free.pop() if free else None):
                    trainee.enter(lane)
                    seated.append(trainee)
                    break
        return seated

    def _fit(self, trainee: Trainee, lane: Lane | None) -> Lane | None:
        """Prepare a lane or a new one, and lower the capacity if memory is short."""
        alone = all(other is lane for other in self._lanes)
        before, is_new = self._device.free_memory(), lane is None
        try:
            if lane is None:
                queue = self._device.queue(len(self._lanes))
                lane = Lane(self.problem, self._data, self._device, queue)
                self._lanes.append(lane)
            self._prepare(lane, trainee)
        except torch.OutOfMemoryError:
            if lane is not None:
                lane.release()
                self._lanes.remove(lane)
            if alone:
                raise InputError(
                    f"one run does not fit in the memory of {self._device.name}; "
                    "lower batch_size or image_size, or free the device"
                ) from None
            self.capacity = len(self._lanes)
            return None
        # Another lane takes as much again, and the same is kept back for work outside the graphs.
        after = self._device.free_memory()
        if is_new and after < 2 * (before - after):
            self.capacity = len(self._lanes)
        return lane

    def _prepare(self, lane: Lane, trainee: Trainee) -> None:
        method, examples = trainee.state.run.method, trainee.schedule.examples
        graphs = self._device.is_gpu and self.options.graphs
        try:
            objective = Objective(method, self.problem.dataset, examples)
            lane.prepare(trainee.form, objective, self._step, graphs=graphs)
        except RuntimeError as error:
            # Only a compiled step raises these, and only then has dynamo been imported.
            if self._step == Step() or not isinstance(
                error, torch._dynamo.exc.TorchDynamoException
            ):
                raise
            cause = str(getattr(error, "inner_exception", error)).strip().partition("\n")[0]
            self._notes.append(f"torch.compile failed, so steps run uncompiled and slower: {cause}")
            self._step = Step()
            self._prepare(lane, trainee)
