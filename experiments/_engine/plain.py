"""The loop that anyone would write: eager, float32, one run, torch's own optimiser.

It is the reference for the fast engine's results and for its speed.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from experiments._engine.lane import EVALUATION_FACTOR, Epoch
from experiments._engine.objective import Objective
from experiments._engine.schedule import Schedule
from experiments._engine.step import DeviceSplit, network_inputs, upload
from experiments._networks import initial_network
from experiments._sweep.spec import Run
from experiments._work import Problem


class PlainLoop:
    def __init__(self, problem: Problem, run: Run, device: torch.device) -> None:
        self.method, self.device = run.method, device
        self.schedule = Schedule(problem, run)
        self.data = upload(problem.dataset, device)
        self.network = initial_network(problem, self.schedule.network_seed).to(device)
        self.objective = Objective(run.method, problem.dataset, self.schedule.examples).to(device)
        self.optimiser = torch.optim.SGD(
            self.network.parameters(),
            lr=run.method.learning_rate,
            momentum=run.method.momentum,
            weight_decay=run.method.weight_decay,
        )

    def __iter__(self) -> Iterator[Epoch]:
        for _ in range(self.method.epochs):
            yield self.epoch()

    def epoch(self) -> Epoch:
        train, validation = self.data["train"], self.data["validation"]
        order, seed = self.schedule.next_epoch()
        torch.manual_seed(seed)
        losses, correct = [], []
        self.network.train()
        for rows in torch.tensor(order, device=self.device).split(self.method.batch_size):
            logits, labels = self._logits(train, rows), train.labels[rows]
            loss = self.objective(logits, labels, train.groups[rows])
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.detach())
            correct.append(logits.argmax(1) == labels)
        self.network.eval()
        with torch.no_grad():
            everyone = torch.arange(len(validation.labels), device=self.device)
            batches = everyone.split(EVALUATION_FACTOR * self.method.batch_size)
            logits = torch.cat([self._logits(validation, rows) for rows in batches])
        accuracy = int(torch.cat(correct).sum()) / len(order)
        return Epoch(torch.stack(losses).cpu().numpy(), accuracy, logits.cpu().numpy())

    def _logits(self, split: DeviceSplit, rows: Tensor) -> Tensor:
        return self.network(network_inputs(split, rows).contiguous())
