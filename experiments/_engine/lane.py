"""A place on the device where one run trains, and after it the next.

A CUDA graph repeats kernels on fixed addresses. So a lane allocates its tensors once and a run is
copied into them, and nothing that a graph contains may read a value on the host. Every method
here does its work on the lane's own queue, and only `finish_epoch`, `arrays` and `logits` wait.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from experiments._engine.devices import Cpu, Queue, Work
from experiments._engine.objective import Objective
from experiments._engine.step import DeviceSplit, Evaluator, Step
from experiments._networks import initial_network, rearrange_for_speed, trainable
from experiments._sweep.spec import Method
from experiments._work import Problem

# Longer epochs replay one graph several times, which bounds its size. The paper's have 69 and 51.
MAX_STEPS_A_GRAPH = 128
TRIAL_STEPS = 3


@dataclass(frozen=True, kw_only=True)
class Form:
    """What a captured epoch has built in. Runs of one form differ only in tensors' values."""

    formula: str | None
    robust: bool
    optimizer: str
    decays: bool
    half: bool
    batch_size: int
    epoch_size: int

    @classmethod
    def of(cls, method: Method, epoch_size: int, *, half: bool) -> "Form":
        return cls(
            formula=method.formula,
            robust=method.group_dro > 0,
            optimizer=method.optimizer,
            decays=method.weight_decay > 0,
            half=half,
            batch_size=method.batch_size,
            epoch_size=epoch_size,
        )


class Window(NamedTuple):
    """What one graph does: it trains on this many examples, and validates if they end an epoch."""

    size: int
    validates: bool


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
        self._windows: dict[Window, Work] = {}
        network = initial_network(problem, 0)
        if problem.model.function is None:
            rearrange_for_speed(network, for_tensor_cores=device.has_graphs)
        self._contiguous = not problem.model.takes_channels_last
        layout = torch.preserve_format if self._contiguous else torch.channels_last
        zeros = partial(torch.zeros, device=device.place)
        with queue.current():
            self._network = network.to(device.place, memory_format=layout)  # type: ignore[call-overload]
            self._parameters = trainable(self._network)
            self._velocities = [torch.zeros_like(tensor) for tensor in self._parameters]
            # These share memory with the parameters and BatchNorm's buffers.
            self._state: dict[str, Tensor] = self._network.state_dict()
            self._best = [tensor.clone() for tensor in self._state.values()]
            self._learning_rate, self._momentum, self._decay = zeros(()), zeros(()), zeros(())
            self._rates, self._steps = zeros(MAX_STEPS_A_GRAPH), zeros(())
            self._correct = zeros((), dtype=torch.int64)
            self._validation = zeros(len(data["validation"].labels), problem.dataset.classes)

    def prepare(self, form: Form, objective: Objective, step: Step, *, graphs: bool) -> None:
        """Compile and capture. This trains on rubbish, so it comes before a run is loaded."""
        self.release()
        self._step, self._half, self._batch_size = step, form.half, form.batch_size
        self._decays, self._captured = form.decays, graphs
        self._evaluate = Evaluator(
            self._network, form.batch_size, form.half, contiguous=self._contiguous
        )
        span = MAX_STEPS_A_GRAPH * form.batch_size
        place = self._device.place
        with self._queue.current():
            self._objective = objective.to(place)
            adaptive = self._parameters if form.optimizer == "adamw" else []
            self._squares = [torch.zeros_like(tensor) for tensor in adaptive]
            self._order = torch.zeros(form.epoch_size, dtype=torch.int64, device=place)
            self._losses = torch.zeros(len(self._order.split(form.batch_size)), device=place)
            self._window = self._order[:span].clone()
            self._window_losses = self._losses[:MAX_STEPS_A_GRAPH].clone()
            kinds = dict.fromkeys(kind for kind, _, _ in self._pieces())
            windows: dict[Window, Work] = {
                kind: partial(self._train_window, *kind) for kind in kinds
            }
            if graphs or step != Step():
                # Compiling, autotuning and the libraries' first allocations cannot be captured.
                for work in windows.values():
                    work()
            if graphs:
                windows = {kind: self._queue.capture(work) for kind, work in windows.items()}
        self._windows, self.form = windows, form

    @property
    def windows(self) -> list[Window]:
        return list(self._windows)

    def release(self) -> None:
        self.form, self._windows = None, {}
        self._queue.release()

    def start(self, method: Method, objective: Objective, arrays: dict[str, np.ndarray]) -> None:
        """Take up a run from its checkpoint, or from arrays that hold only a new network."""
        with self._queue.current(), torch.no_grad():
            self._momentum.fill_(method.momentum)
            self._decay.fill_(method.weight_decay)
            for name, table in self._objective.named_buffers():
                table.copy_(objective.get_buffer(name))
            torch._foreach_zero_([*self._velocities, *self._squares, self._steps])
            tensors = self._tensors()
            for name, array in arrays.items():
                tensors[name].copy_(torch.tensor(array))

    def arrays(self) -> dict[str, np.ndarray]:
        with self._queue.current():
            return {name: to_host(tensor) for name, tensor in self._tensors().items()}

    def start_epoch(self, order: np.ndarray, seed: int, rate: float) -> None:
        self._device.seed(seed)
        with self._queue.current():
            self._rates.fill_(rate)
            self._order.copy_(torch.from_numpy(order))
            self._correct.zero_()
            for kind, rows, losses in self._pieces():
                self._window[: len(rows)].copy_(rows)
                self._windows[kind]()
                losses.copy_(self._window_losses[: len(losses)])

    def start_trial(self, window: Window, order: np.ndarray, seed: int, rate: float) -> None:
        """The first steps of a window. A graph cannot stop early, so its others get no rate."""
        self._device.seed(seed)
        with self._queue.current():
            self._rates.zero_()[:TRIAL_STEPS].fill_(rate)
            self._window[: window.size].copy_(torch.from_numpy(order))
            if self._captured:
                self._windows[window]()
            else:
                size = min(window.size, TRIAL_STEPS * self._batch_size)
                self._train_window(size, window.validates)

    def finish_epoch(self) -> Epoch:
        with self._queue.current():
            accuracy = int(self._correct) / len(self._order)
            return Epoch(to_host(self._losses), accuracy, to_host(self._validation))

    def keep_as_best(self) -> None:
        with self._queue.current():
            torch._foreach_copy_(self._best, list(self._state.values()))

    def return_to_best(self) -> None:
        with self._queue.current():
            torch._foreach_copy_(list(self._state.values()), self._best)

    def logits(self, part: str) -> np.ndarray:
        with self._queue.current():
            return to_host(self._evaluate(self._data[part]))

    def _tensors(self) -> dict[str, Tensor]:
        """Everything that training changes."""
        return {
            **{f"network/{name}": tensor for name, tensor in self._state.items()},
            **{f"best/{name}": kept for name, kept in zip(self._state, self._best, strict=True)},
            **{f"velocity/{index}": tensor for index, tensor in enumerate(self._velocities)},
            **{f"square/{index}": tensor for index, tensor in enumerate(self._squares)},
            **({"steps": self._steps} if self._squares else {}),
            "log_mixture": self._objective.log_mixture,
        }

    def _pieces(self) -> list[tuple[Window, Tensor, Tensor]]:
        """An epoch's windows, each with its rows and its losses' place."""
        rows = self._order.split(len(self._window))
        losses = self._losses.split(MAX_STEPS_A_GRAPH)
        return [
            (Window(len(piece), position == len(rows)), piece, place)
            for position, (piece, place) in enumerate(zip(rows, losses, strict=True), 1)
        ]

    def _train_window(self, size: int, validates: bool) -> None:
        rows = self._window[:size]
        self._network.train()
        batches = rows.split(self._batch_size)
        losses, logits = zip(*map(self._train_batch, batches, self._rates), strict=True)
        self._window_losses[: len(losses)].copy_(torch.stack(losses))
        self._correct += (torch.cat(logits).argmax(1) == self._data["train"].labels[rows]).sum()
        if validates:
            self._validation.copy_(self._evaluate(self._data["validation"]))

    def _train_batch(self, rows: Tensor, rate: Tensor) -> tuple[Tensor, Tensor]:
        # One short batch an epoch is not worth a second compilation of the network.
        step = self._step if len(rows) == self._batch_size else Step()
        train = self._data["train"]
        logits = step.predict(self._network, train, rows, self._half, contiguous=self._contiguous)
        loss = step.batch_loss(self._objective, logits, train, rows)
        gradients = torch.autograd.grad(loss, self._parameters, allow_unused=True)

        def used(tensors: Sequence[Tensor]) -> list[Tensor]:
            """As in torch's optimisers, a parameter that had no part in the loss is left alone."""
            return list(compress(tensors, (gradient is not None for gradient in gradients)))

        with torch.no_grad():
            # Compiled code is given the same tensor at every step, not views at odd addresses.
            self._learning_rate.copy_(rate)
            numbers = (self._learning_rate, self._momentum, self._decay if self._decays else None)
            tensors = (used(self._parameters), used(gradients), used(self._velocities))
            if self._squares:
                step.adamw(*tensors, used(self._squares), self._steps, *numbers)
            else:
                step.descend(*tensors, *numbers)
        return loss.detach(), logits.detach()


def to_host(tensor: Tensor) -> np.ndarray:
    return tensor.to("cpu", copy=True, memory_format=torch.contiguous_format).numpy()
