"""Many runs on one device, each with its own lane, advancing an epoch at a time.

A job leaves its caller's states as they were. So whatever fails, the engine gives up a lane or a
way to be fast, and tries the same job again.
"""

import gc
import time
from collections import deque
from copy import deepcopy
from dataclasses import replace

from experiments._engine.devices import Cpu
from experiments._engine.lane import Lane
from experiments._engine.modes import Failure, Mode
from experiments._engine.plain import PlainLane
from experiments._engine.self_check import check_lanes
from experiments._engine.step import DeviceSplit, Step, compiled_step, upload
from experiments._engine.trainee import Trainee
from experiments._networks import initial_network
from experiments._sweep.spec import EngineOptions
from experiments._work import Job, Problem, Reply, StartAfreshError
from theory._errors import InputError

# For all the runs of a job, each with its weights, their velocities and its best weights. A large
# network fills a GPU by itself, and more of them at once would only add to what must be saved.
MAX_CHECKPOINT_BYTES = 2**30

AnyLane = Lane | PlainLane


class Engine:
    """Lanes, with their compiled steps and graphs, are kept from one job to the next."""

    def __init__(
        self, problem: Problem, device: Cpu, options: EngineOptions, *, self_check: bool = True
    ) -> None:
        self.problem, self.options, self._device = problem, options, device
        self.mode = self._first_mode = Mode(
            graphs=device.has_graphs and options.graphs,
            compiled=device.has_graphs if options.compile is None else options.compile,
        )
        self._compiled = compiled_step() if self.mode.compiled else Step()
        self._self_check = self_check
        self._data: dict[str, DeviceSplit] = {}
        self._lanes: list[AnyLane] = []
        self._unchecked: set[AnyLane] = set()
        self._notes = list(device.notes)
        # Graphs share the device's generator, so runs with dropout would disturb one another.
        shares = device.has_streams and not problem.model.draws_random_numbers
        weights = sum(tensor.nbytes for tensor in initial_network(problem, 0).parameters())
        most = max(MAX_CHECKPOINT_BYTES // (3 * weights), 1) if shares else 1
        self.capacity = min(options.concurrent_runs, most)

    def advance(self, job: Job) -> Reply:
        """Runs that find no room come back as they were."""
        while True:
            try:
                return self._train(job)
            except Exception as error:
                failure = Failure.of(error)
                if self.mode.plain and not failure.out_of_memory:
                    self._ask_for_a_fresh_start(failure)
                    raise
            try:
                if failure.out_of_memory:
                    self._make_room()
                else:
                    self._step_down(failure)
            except RuntimeError:
                self._ask_for_a_fresh_start(failure)
                raise

    def close(self) -> None:
        while self._lanes:
            self._drop(self._lanes[-1])

    def _train(self, job: Job) -> Reply:
        if not self._data:
            place, on_host = self._device.place, self.mode.data_on_host
            self._data = upload(self.problem.dataset, place, inputs_on_host=on_host)
            self._device.synchronize()
        # No lane is captured while another is training.
        seats = self._seat([Trainee(self.problem, s, self._device, self.mode) for s in job.states])
        self._check(seats)
        for lane, trainee in seats.items():
            trainee.enter(lane)
        active, states = deque(seats.values()), {state.run: state for state in job.states}
        began, epochs = time.monotonic(), 0
        for trainee in active:
            trainee.start_epoch()
        while active:
            # While the host waits for the oldest epoch, the others keep the device busy.
            trainee = active.popleft()
            trainee.finish_epoch()
            epochs += 1
            # Once most lanes are idle, it is better to stop and be given more runs.
            goes_on = time.monotonic() - began < job.seconds and 2 * (len(active) + 1) >= len(seats)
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

    def _seat(self, trainees: list[Trainee]) -> dict[AnyLane, Trainee]:
        """Give out lanes, first those that are already captured for the right form."""
        free, seats, waiting = list(self._lanes), {}, []
        for trainee in trainees:
            lane = next((lane for lane in free if lane.form == trainee.form), None)
            if lane is None:
                waiting.append(trainee)
            else:
                free.remove(lane)
                seats[lane] = trainee
        for trainee in waiting:
            while free or len(self._lanes) < self.capacity:
                if lane := self._fit(trainee, free.pop() if free else None):
                    seats[lane] = trainee
                    break
        return seats

    def _fit(self, trainee: Trainee, lane: AnyLane | None) -> AnyLane | None:
        """Prepare a lane or a new one, and lower the capacity if memory is short."""
        alone = all(other is lane for other in self._lanes)
        before, is_new = self._device.free_memory(), lane is None
        try:
            if lane is None:
                lane = self._new_lane()
                self._lanes.append(lane)
            self._unchecked.add(lane)
            step = self._compiled if self.mode.compiled else Step()
            lane.prepare(trainee.form, deepcopy(trainee.objective), step, graphs=self.mode.graphs)
        except RuntimeError as error:
            if alone or not Failure.of(error).out_of_memory:
                raise
            if lane is not None:
                self._drop(lane)
            self.capacity = len(self._lanes)
            return None
        # Another lane takes as much again, and the same is kept back for work outside the graphs.
        after = self._device.free_memory()
        if is_new and after < 2 * (before - after):
            self.capacity = len(self._lanes)
        return lane

    def _new_lane(self) -> AnyLane:
        if self.mode.plain:
            return PlainLane(self.problem, self._data, self._device)
        return Lane(self.problem, self._data, self._device, self._device.queue(len(self._lanes)))

    def _drop(self, lane: AnyLane) -> None:
        self._lanes.remove(lane)
        self._unchecked.discard(lane)
        lane.release()

    def _check(self, seats: dict[AnyLane, Trainee]) -> None:
        """If any of these lanes is new or was captured anew, try them all together."""
        fast = [(lane, seats[lane].state.run) for lane in seats if isinstance(lane, Lane)]
        if self._self_check and fast and not self._unchecked.isdisjoint(seats):
            check_lanes(self.problem, PlainLane(self.problem, self._data, self._device), fast)
            self._unchecked -= seats.keys()

    def _step_down(self, failure: Failure) -> None:
        self._switch(self.mode.plainer(compiler_failed=failure.of_the_compiler), failure.cause)

    def _make_room(self) -> None:
        if len(self._lanes) > 1:
            self._drop(self._lanes[-1])
            self.capacity = len(self._lanes)
        elif self._data and self.mode.graphs:
            self._switch(replace(self.mode, graphs=False), "memory ran out")
        elif self._device.is_gpu and not self.mode.data_on_host:
            self.close()
            self._data = {}
            self.mode = Mode(plain=self.mode.plain, data_on_host=True)
            self._notes.append(
                f"The data does not fit in the memory of {self._device.name} beside a run, so "
                f"each batch is sent there in its turn. Going on with {self.mode}."
            )
        elif not self.mode.plain:
            # The plain loop needs no second network to be checked against.
            self._switch(replace(self.mode, compiled=False, plain=True), "memory ran out")
        else:
            raise InputError(
                f"one run does not fit in the memory of {self._device.name}; "
                "lower batch_size or image_size, or free the device"
            )
        gc.collect()

    def _switch(self, mode: Mode, cause: str) -> None:
        self._notes.append(
            f"Training with {self.mode} failed on {self._device.name} ({cause}). "
            f"Going on with {mode}."
        )
        self.mode = mode
        if mode.plain:
            self.capacity = 1
        self.close()

    def _ask_for_a_fresh_start(self, failure: Failure) -> None:
        """When nothing works any more in this process, another may still do better."""
        failed = f"Training failed on {self._device.name} ({failure.cause})."
        if self._device.is_gpu and (self._first_mode.graphs or self._first_mode.compiled):
            # One bad kernel or capture can leave CUDA unusable for the rest of a process.
            again = f"{failed} Starting again with no graphs and no compilation."
            options = replace(self.options, graphs=False, compile=False)
            raise StartAfreshError((*self._notes, again), options)
        if self._device.lacks_operations:
            options = replace(self.options, device="cpu")
            raise StartAfreshError((*self._notes, f"{failed} Going on with the CPU."), options)
