"""The loop that anyone would write: eager, one run, torch's own optimisers.

It is the reference for the fast lanes' results and speed, and it trains when they fail. So it has
their methods and reads their checkpoints, but shares none of their state or updates.
"""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from experiments._engine.devices import Cpu
from experiments._engine.lane import Epoch, Form, to_host
from experiments._engine.objective import Objective
from experiments._engine.schedule import Schedule
from experiments._engine.step import SECOND_BETA, DeviceSplit, Evaluator, Step, predict, upload
from experiments._networks import initial_arrays, initial_network, trainable
from experiments._sweep.spec import Method, Run
from experiments._work import Problem

# Our names for what torch's optimisers keep for each parameter.
_OPTIMISER_STATE = {
    "sgd": {"velocity": "momentum_buffer"},
    "adamw": {"velocity": "exp_avg", "square": "exp_avg_sq"},
}


class PlainLane:
    def __init__(self, problem: Problem, data: dict[str, DeviceSplit], device: Cpu) -> None:
        self.form: Form | None = None
        self._data, self._device = data, device
        self.network = initial_network(problem, 0).to(device.place)
        self._parameters = trainable(self.network)

    def prepare(self, form: Form, objective: Objective, step: Step, *, graphs: bool) -> None:
        self.form, self._half, self._batch_size = form, form.half, form.batch_size
        self._evaluator = Evaluator(self.network, form.batch_size, form.half, contiguous=True)

    def release(self) -> None:
        self.form = None

    def start(self, method: Method, objective: Objective, arrays: dict[str, np.ndarray]) -> None:
        tensors = {
            name: torch.tensor(array, device=self._device.place) for name, array in arrays.items()
        }
        self.network.load_state_dict(_under("network/", tensors))
        self._best = _under("best/", tensors)
        self._objective = deepcopy(objective).to(self._device.place)
        self._objective.log_mixture = tensors.get("log_mixture", self._objective.log_mixture)
        self._optimiser = _optimiser(method, self._parameters)
        self._state_names = _OPTIMISER_STATE[method.optimizer]
        for index, parameter in enumerate(self._parameters):
            state = self._optimiser.state[parameter]
            for ours, theirs in self._state_names.items():
                state[theirs] = tensors.get(f"{ours}/{index}", torch.zeros_like(parameter))
            if method.optimizer == "adamw":
                state["step"] = torch.tensor(float(arrays.get("steps", 0)))

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"best/{name}": value for name, value in self._best.items()}
        tensors["log_mixture"] = self._objective.log_mixture
        states = [self._optimiser.state[parameter] for parameter in self._parameters]
        for ours, theirs in self._state_names.items():
            tensors |= {f"{ours}/{index}": state[theirs] for index, state in enumerate(states)}
        if "step" in states[0]:
            tensors["steps"] = max(state["step"] for state in states)
        return {name: to_host(tensor) for name, tensor in tensors.items()}

    def start_epoch(self, order: np.ndarray, seed: int, rate: float) -> None:
        train = self._data["train"]
        self._device.seed(seed)
        self._optimiser.param_groups[0]["lr"] = rate
        self._losses: list[Tensor] = []
        self._right: list[Tensor] = []
        self.network.train()
        for rows in torch.tensor(order, device=self._device.place).split(self._batch_size):
            logits = predict(self.network, train, rows, self._half, contiguous=True)
            loss = self._objective(logits, train.labels[rows], train.groups[rows])
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self._losses.append(loss.detach())
            self._right.append(logits.argmax(1) == train.labels[rows])

    def finish_epoch(self) -> Epoch:
        right = torch.cat(self._right)
        losses = to_host(torch.stack(self._losses))
        return Epoch(losses, int(right.sum()) / len(right), self.logits("validation"))

    def keep_as_best(self) -> None:
        self._best = deepcopy(self.network.state_dict())

    def return_to_best(self) -> None:
        self.network.load_state_dict(self._best)

    def logits(self, part: str, count: int | None = None) -> np.ndarray:
        return to_host(self._evaluator(self._data[part], count))


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }


def _optimiser(method: Method, parameters: list[Tensor]) -> torch.optim.Optimizer:
    rate, decay = method.learning_rate, method.weight_decay
    if method.optimizer == "adamw":
        return torch.optim.AdamW(
            parameters, rate, (method.momentum, SECOND_BETA), weight_decay=decay
        )
    return torch.optim.SGD(parameters, rate, method.momentum, weight_decay=decay)


class PlainLoop:
    """One whole run in a plain lane, for tests and benchmarks to compare with."""

    def __init__(self, problem: Problem, run: Run, device: Cpu, *, half: bool = False) -> None:
        self.method, self.schedule = run.method, Schedule(problem, run)
        self.objective = Objective(run.method, problem.dataset, self.schedule.examples)
        self.lane = PlainLane(problem, upload(problem.dataset, device.place), device)
        self.network = self.lane.network
        form = Form.of(run.method, self.schedule.epoch_size, half=half)
        self.lane.prepare(form, self.objective, Step(), graphs=False)
        start = initial_arrays(problem, self.schedule.network_seed)
        self.lane.start(run.method, self.objective, start)
        self._epochs = 0

    def __iter__(self) -> Iterator[Epoch]:
        for _ in range(self.method.epochs):
            yield self.epoch()

    def epoch(self) -> Epoch:
        self.lane.start_epoch(*self.schedule.next_epoch(), self.method.rate(self._epochs))
        self._epochs += 1
        return self.lane.finish_epoch()
