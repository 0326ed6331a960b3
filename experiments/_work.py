"""What passes between the command and its workers. A worker needs no file and no network."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from experiments._data.dataset import Dataset
from experiments._sweep.spec import EngineOptions, Run


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    pretrained: dict[str, np.ndarray] = field(default_factory=dict)
    """Initial values for everything but the head."""
    digest: str | None = None
    draws_random_numbers: bool = False
    has_batch_norm: bool = False


@dataclass(frozen=True)
class Problem:
    """What runs must share to train side by side."""

    dataset: Dataset
    model: Model

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "data_hash": self.dataset.digest,
            "model": self.model.name,
            "weights_hash": self.model.digest,
        }


class Scores(TypedDict):
    """Accuracies of one network. Validation and test are balanced over groups."""

    train: float
    validation: float
    test: float
    test_by_group: list[float]
    """For the groups that occur in the test set, in their order."""


@dataclass(kw_only=True)
class RunState:
    """A run so far: a checkpoint until it ends, then its result."""

    run: Run
    train_loss: list[float] = field(default_factory=list)
    train_accuracy: list[float] = field(default_factory=list)
    """Of each epoch's batches as they were met. `scores` has that of a fixed network."""
    validation_accuracy: list[float] = field(default_factory=list)
    diverged: bool = False
    scores: dict[str, Scores] = field(default_factory=dict)
    """By selection rule: the "final" epoch, and the "best" on validation."""
    environments: list[dict[str, str]] = field(default_factory=list)
    random_state: dict[str, Any] | None = None
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def epoch(self) -> int:
        return len(self.train_loss)

    @property
    def best_epoch(self) -> int:
        """Counted from 1. The earliest wins a tie."""
        return int(np.argmax(self.validation_accuracy)) + 1

    @property
    def ended(self) -> bool:
        return self.diverged or bool(self.scores)

    @property
    def epochs_left(self) -> int:
        return 0 if self.ended else self.run.method.epochs - self.epoch


@dataclass(frozen=True)
class Job:
    """Train these runs side by side for at least an epoch, and for about this long at most."""

    states: list[RunState]
    seconds: float
    options: EngineOptions


@dataclass(frozen=True, kw_only=True)
class Reply:
    states: list[RunState]
    capacity: int
    """How many runs this worker can take at once, as far as it knows."""
    epochs: int
    seconds: float
    """Spent on those epochs, without compiling."""
    notes: tuple[str, ...] = ()
