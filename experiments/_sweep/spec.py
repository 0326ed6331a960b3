"""A sweep as plain values. Nothing here needs torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Streams come from torch's pool of 32, and two runs must never share one.
MAX_CONCURRENT_RUNS = 24
PARTS = ("train", "validation", "test")
EARLY_STOPPED = "-ES"
"""What early stopping adds to the name of a setting."""
WORST_GROUP = "worst-group"
USUAL_HIDDEN = (64,)

ModelFunction = Callable[[tuple[int, ...], int], Any]
"""From one example's shape and the number of classes to a torch.nn.Module."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """All that decides how a network is trained, apart from the seed and the data."""

    epochs: int
    learning_rate: float
    momentum: float = 0.0
    weight_decay: float = 0.0
    batch_size: int = 64
    precision: str = "auto"
    formula: str | None = None
    """The loss of the margin z. None is cross-entropy."""
    exponent: float = 0.0
    capped_alpha: float | None = None
    """The tail's power, if weights beyond the unbiased ones apply to the tail alone."""
    additive: float = 0.0
    multiplicative: float = 0.0
    margin: float = 0.0
    group_dro: float = 0.0
    undersample: bool = False
    optimizer: str = "sgd"
    schedule: str = "constant"
    selection: str = "balanced"
    """The validation accuracy that chooses an epoch, and a point of a grid."""

    def rate(self, epochs_done: int) -> float:
        """The learning rate of the next epoch."""
        if self.schedule == "constant":
            return self.learning_rate
        return self.learning_rate * (1 + math.cos(math.pi * epochs_done / self.epochs)) / 2


@dataclass(frozen=True)
class Run:
    method: Method
    subset: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A method under its names in the table. Cells with the same names compete on validation."""

    setting: str
    loss: str
    method: Method
    candidate: str = ""
    early_stopping: bool = False
    keeps_weights: bool = False

    @property
    def rules(self) -> list[str]:
        """Which epochs get a row: the "final" one, and perhaps the "best" on validation."""
        return ["final", "best"] if self.early_stopping else ["final"]

    def row_name(self, rule: str) -> str:
        return self.setting + (EARLY_STOPPED if rule == "best" else "")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The parts that the columns of a table play. A label or a group may also name an array."""

    label: str | None = None
    group: str | None = None
    split: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    decimal: str | None = None


@dataclass(frozen=True, kw_only=True)
class DataSpec:
    name: str
    sizes: dict[str, tuple[int, ...]]
    """For each part that the sweep sizes: examples a group, or one number for every group."""
    path: Path | None = None
    groups: Path | None = None
    image_size: int | None = None
    columns: Columns = Columns()
    given: Any = field(default=None, compare=False, repr=False)
    """Arrays by name, or a DataFrame, in place of a path."""


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """How the work is done. None of it is part of a run's identity."""

    compile: bool | None = None
    """None compiles on a GPU only."""
    graphs: bool = True
    concurrent_runs: int = 12
    workers: int | None = None
    checkpoint_seconds: float = 60.0
    device: str = "auto"
    wait_seconds: float | None = None
    """How long a cluster may have no worker."""


@dataclass(frozen=True, kw_only=True)
class Sweep:
    title: str
    data: DataSpec
    model: str | ModelFunction
    hidden: tuple[int, ...]
    weights: str | None
    folder: Path
    """That of the sweep file."""
    cells: tuple[Cell, ...]
    seeds: tuple[int, ...]
    subsets: tuple[int, ...]
    engine: EngineOptions

    def rules_to_keep(self) -> dict[Method, list[str]]:
        """For each method, the rules whose weights are asked for."""
        kept: dict[Method, list[str]] = {cell.method: [] for cell in self.cells}
        for cell in self.cells:
            if cell.keeps_weights:
                kept[cell.method] = max(kept[cell.method], cell.rules, key=len)
        return kept

    def runs(self) -> list[Run]:
        """Every distinct run. Neighbours share data and loss, so they reuse a captured graph."""
        methods = dict.fromkeys(cell.method for cell in self.cells)
        return [
            Run(method, subset, seed)
            for subset in self.subsets
            for method in sorted(methods, key=lambda method: method.formula or "")
            for seed in self.seeds
        ]
