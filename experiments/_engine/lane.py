"""A place on the device where one run trains, and after it the next.

A CUDA graph repeats kernels on fixed addresses. So a lane allocates its tensors once and a run is
copied into them, and nothing that a graph contains may read a value on the host. Every method
here does its work on the lane's own queue, and only `finish_epoch`, `arrays` and `logits` wait.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from experiments._engine.devices import Cpu, Queue, Work
from experiments._engine.objective import Objective
from experiments._engine.step import DeviceSplit, Step, predict
from experiments._networks import initial_network, rearrange_for_speed
from experiments._sweep.spec import Method
from experiments._work import Problem

# Longer epochs replay one graph several times, which bounds its size. The paper's have 69 and 51.
MAX_STEPS_A_GRAPH = 128
# Without gradients, a batch this much larger still needs less memory than a training step.
EVALUATION_FACTOR = 4


@dataclass(frozen=True, kw_only=True)
class Form:
    """What a captured epoch has built in. Runs of one form differ only in tensors' values."""

    formula: str | None
    robust: bool
    decays: bool
    half: bool
    batch_size: int
    epoch_size: int


class Epoch(NamedTuple):
    losses: np.ndarray
    """One for each step."""
    train_accuracy: float
    validation_logits: np.ndarray


class Lane:
    def __init__(
        self, problem: Problem, data: dict[str, DeviceSplit], device: Cpu, queue: Queue
    ) -> None:
        self.form: Form | None = None
        self._data, self._device, self._queue = data, device, queue
        self._windows: dict[tuple[int, bool], Work] = {}
        network = initial_network(problem, 0)
        rearrange_for_speed(network, pad_channels=device.is_gpu)
        zeros = partial(torch.zeros, device=device.place)
        with queue.current():
            self._network = network.to(device.place, memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._parameters: list[Tensor] = list(self._network.parameters())
            self._velocities = [torch.zeros_like(tensor) for tensor in self._parameters]
            # These share memory with the parameters and BatchNorm's buffers.
            self._state: dict[str, Tensor] = self._network.state_dict()
            self._best = [tensor.clone() for tensor in self._state.values()]
            self._learning_rate, self._momentum, self._decay = zeros(()), zeros(()), zeros(())
            self._correct = zeros((), dtype=torch.int64)
            self._validation = zeros(len(data["validation"].labels), problem.dataset.classes)

    def prepare(self, form: Form, objective: Objective, step: Step, *, graphs: bool) -> None:
        """Compile and capture. This trains on rubbish, so it comes before a run is loaded."""
        self.release()
        self._step, self._half, self._batch_size = step, form.half, form.batch_size
        self._decays = form.decays
        span = MAX_STEPS_A_GRAPH * form.batch_size
        place = self._device.place
        with self._queue.current():
            self._objective = objective.to(place)
            self._order = torch.zeros(form.epoch_size, dtype=torch.int64, device=place)
            self._losses = torch.zeros(len(self._order.split(form.batch_size)), device=place)
            self._window = self._order[:span].clone()
            self._window_losses = self._losses[:MAX_STEPS_A_GRAPH].clone()
            kinds = dict.fromkeys(kind for kind, _, _ in self._pieces())
            windows: dict[tuple[int, bool], Work] = {
                kind: partial(self._train_window, *kind) for kind in kinds
            }
            if graphs or step != Step():
                # Compiling, autotuning and the libraries' first allocations cannot be captured.
                for work in windows.values():
                    work()
            if graphs:
                windows = {kind: self._queue.capture(work) for kind, work in windows.items()}
        self._windows, self.form = windows, form

    def release(self) -> None:
        self.form, self._windows = None, {}
        self._queue.release()

    def start(self, method: Method, objective: Objective, arrays: dict[str, np.ndarray]) -> None:
        """Take up a run from its checkpoint, or from arrays that hold only a new network."""
        with self._queue.current(), torch.no_grad():
            self._learning_rate.fill_(method.learning_rate)
            self._momentum.fill_(method.momentum)
            self._decay.fill_(method.weight_decay)
            for name, table in self._objective.named_buffers():
                table.copy_(objective.get_buffer(name))
            torch._foreach_zero_(self._velocities)
            tensors = self._tensors()
            for name, array in arrays.items():
                tensors[name].copy_(torch.tensor(array))

    def arrays(self) -> dict[str, np.ndarray]:
        with self._queue.current():
            return {name: _to_host(tensor) for name, tensor in self._tensors().items()}

    def start_epoch(self, order: np.ndarray, seed: int) -> None:
        self._device.generator.manual_seed(seed)
        with self._queue.current():
            self._order.copy_(torch.from_numpy(order))
            self._correct.zero_()
            for kind, rows, losses in self._pieces():
                self._window[: len(rows)].copy_(rows)
                self._windows[kind]()
                losses.copy_(self._window_losses[: len(losses)])

    def finish_epoch(self) -> Epoch:
        with self._queue.current():
            accuracy = int(self._correct) / len(self._order)
            return Epoch(_to_host(self._losses), accuracy, _to_host(self._validation))

    def keep_as_best(self) -> None:
        with self._queue.current():
            torch._foreach_copy_(self._best, list(self._state.values()))

    def return_to_best(self) -> None:
        with self._queue.current():
            torch._foreach_copy_(list(self._state.values()), self._best)

    def logits(self, part: str) -> np.ndarray:
        with self._queue.current():
            return _to_host(self._evaluate(self._data[part]))

    def _tensors(self) -> dict[str, Tensor]:
        """Everything that training changes."""
        return {
            **{f"network/{name}": tensor for name, tensor in self._state.items()},
            **{f"best/{name}": kept for name, kept in zip(self._state, self._best, strict=True)},
            **{f"velocity/{index}": tensor for index, tensor in enumerate(self._velocities)},
            "log_mixture": self._objective.log_mixture,
        }

    def _pieces(self) -> list[tuple[tuple[int, bool], Tensor, Tensor]]:
        """An epoch's windows: (size, whether it is the last), its rows, and its losses' place."""
        rows = self._order.split(len(self._window))
        losses = self._losses.split(MAX_STEPS_A_GRAPH)
        return [
            ((len(piece), position == len(rows)), piece, place)
            for position, (piece, place) in enumerate(zip(rows, losses, strict=True), 1)
        ]

    def _train_window(self, size: int, last: bool) -> None:
        """What a graph contains: training on the window's rows, then perhaps validation."""
        rows = self._window[:size]
        self._network.train()
        losses, logits = zip(*map(self._train_batch, rows.split(self._batch_size)), strict=True)
        self._window_losses[: len(losses)].copy_(torch.stack(losses))
        self._correct += (torch.cat(logits).argmax(1) == self._data["train"].labels[rows]).sum()
        if last:
            self._validation.copy_(self._evaluate(self._data["validation"]))

    def _train_batch(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        # One short batch an epoch is not worth a second compilation of the network.
        step = self._step if len(rows) == self._batch_size else Step()
        train = self._data["train"]
        logits = step.predict(self._network, train, rows, self._half)
        loss = step.batch_loss(self._objective, logits, train, rows)
        gradients = list(torch.autograd.grad(loss, self._parameters))
        with torch.no_grad():
            decay = self._decay if self._decays else None
            numbers = (self._learning_rate, self._momentum, decay)
            step.descend(self._parameters, gradients, self._velocities, *numbers)
        return loss.detach(), logits.detach()

    @torch.no_grad()
    def _evaluate(self, split: DeviceSplit) -> Tensor:
        self._network.eval()
        size = EVALUATION_FACTOR * self._batch_size
        batches = (slice(start, start + size) for start in range(0, len(split.labels), size))
        return torch.cat([predict(self._network, split, rows, self._half) for rows in batches])


def _to_host(tensor: Tensor) -> np.ndarray:
    return tensor.to("cpu", copy=True, memory_format=torch.contiguous_format).numpy()
