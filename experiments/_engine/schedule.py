"""Everything random about a run. It is drawn on the host, so it is the same on every device."""

from typing import Any

import numpy as np

from experiments._sweep.spec import Run
from experiments._work import Problem


class Schedule:
    """Runs with the same subset and seed start alike and meet the same batches: they are pairs."""

    def __init__(self, problem: Problem, run: Run, state: dict[str, Any] | None = None) -> None:
        self._random = np.random.default_rng([run.seed, run.subset])
        self._balanced = run.method.group_dro > 0
        self._groups = problem.dataset.splits["train"].groups
        self.network_seed = self._seed()
        self.examples = np.arange(len(self._groups))
        if run.method.undersample:
            self.examples = self._undersample()
        count = len(self.examples)
        # BatchNorm cannot normalise a batch of one, so a lone last example waits an epoch.
        lone = problem.model.has_batch_norm and count % run.method.batch_size == 1
        self.epoch_size = count - lone
        if state is not None:
            self._random.bit_generator.state = state

    @property
    def state(self) -> dict[str, Any]:
        return dict(self._random.bit_generator.state)

    def next_epoch(self) -> tuple[np.ndarray, int]:
        """The examples in their order, and a seed for the network's dropout."""
        if self._balanced:
            groups = self._groups[self.examples]
            chances = 1 / np.bincount(groups)[groups]
            order = self._random.choice(self.examples, self.epoch_size, p=chances / chances.sum())
        else:
            order = self._random.permutation(self.examples)[: self.epoch_size]
        return order, self._seed()

    def _seed(self) -> int:
        return int(self._random.integers(2**62))

    def _undersample(self) -> np.ndarray:
        members = [np.flatnonzero(self._groups == group) for group in np.unique(self._groups)]
        smallest = min(map(len, members))
        return np.concatenate([self._random.permutation(rows)[:smallest] for rows in members])
