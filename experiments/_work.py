"""What passes between the command and its workers. A worker needs no file and no network."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from experiments._data.dataset import Dataset
from experiments._sweep.spec import WORST_GROUP, EngineOptions, Run

if TYPE_CHECKING:
    from experiments._own_model import OwnFunction


class Fingerprint(NamedTuple):
    """Hashes that tell one network of the user's from another."""

    operations: str
    values: str
    platform: str
    """The hashes can be compared only where this is the same."""


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    """What the name leaves open, where it is not as usual."""
    function: "OwnFunction | None" = None
    fingerprint: Fingerprint | None = None
    pretrained: dict[str, np.ndarray] = field(default_factory=dict)
    """Initial values for everything but the head."""
    digest: str | None = None
    draws_random_numbers: bool = False
    has_batch_norm: bool = False
    has_convolutions: bool = False
    takes_channels_last: bool = True


@dataclass(frozen=True)
class Problem:
    """What runs must share to train side by side."""

    dataset: Dataset
    model: Model

    @property
    def identity(self) -> dict[str, Any]:
        model, own = self.model, self.model.fingerprint
        return {
            "data_hash": self.dataset.digest,
            "model": own.operations + own.values if own else model.name,
            "weights_hash": model.digest,
            # Left out where empty, so that older run folders keep their names.
            **({"model_options": model.options} if model.options else {}),
        }


class Scores(TypedDict):
    """Accuracies of one network. Validation and test are balanced over groups."""

    train: float
    validation: float
    test: float
    test_by_group: list[float]
    """For the groups that occur in the test set, in their order."""
    test_auroc: NotRequired[float | None]
    validation_worst_group: NotRequired[float]


@dataclass(kw_only=True)
class RunState:
    """A run so far: a checkpoint until it ends, then its result."""

    run: Run
    train_loss: list[float] = field(default_factory=list)
    train_accuracy: list[float] = field(default_factory=list)
    """Of each epoch's batches as they were met. `scores` has that of a fixed network."""
    validation_accuracy: list[float] = field(default_factory=list)
    validation_worst_group: list[float] = field(default_factory=list)
    """Only where it chooses the epoch."""
    diverged: bool = False
    scores: dict[str, Scores] = field(default_factory=dict)
    """By selection rule: the "final" epoch, and the "best" on validation."""
    environments: list[dict[str, str]] = field(default_factory=list)
    random_state: dict[str, Any] | None = None
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """The checkpoint. At the end, the weights and logits under each rule, if they are kept."""
    kept: list[str] = field(default_factory=list)
    """The rules whose weights are kept."""

    @property
    def epoch(self) -> int:
        return len(self.train_loss)

    @property
    def best_epoch(self) -> int:
        """Counted from 1. The earliest wins a tie."""
        by_worst = self.run.method.selection == WORST_GROUP
        curve = self.validation_worst_group if by_worst else self.validation_accuracy
        return int(np.argmax(curve)) + 1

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


class StartAfreshError(Exception):
    """The job should be tried again in a new process, with safer options."""

    def __init__(self, notes: tuple[str, ...], options: EngineOptions) -> None:
        super().__init__(notes, options)
        self.notes, self.options = notes, options
