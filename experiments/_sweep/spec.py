"""A sweep as plain values. Nothing here needs torch."""

from dataclasses import dataclass
from pathlib import Path

# Streams come from torch's pool of 32, and two runs must never share one.
MAX_CONCURRENT_RUNS = 24
PARTS = ("train", "validation", "test")
EARLY_STOPPED = "-ES"
"""What early stopping adds to the name of a setting."""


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


@dataclass(frozen=True, kw_only=True)
class DataSpec:
    name: str
    sizes: dict[str, tuple[int, ...]]
    """For each part that the sweep sizes: examples a group, or one number for every group."""
    path: Path | None = None
    groups: Path | None = None
    image_size: int | None = None


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """How the work is done. None of it is part of a run's identity."""

    compile: bool | None = None
    """None compiles on a GPU only."""
    graphs: bool = True
    concurrent_runs: int = 12
    workers: int | None = None
    checkpoint_seconds: float = 60.0


@dataclass(frozen=True, kw_only=True)
class Sweep:
    title: str
    data: DataSpec
    model: str
    weights: str | None
    cells: tuple[Cell, ...]
    seeds: tuple[int, ...]
    subsets: tuple[int, ...]
    engine: EngineOptions

    def runs(self) -> list[Run]:
        """Every distinct run. Neighbours share data and loss, so they reuse a captured graph."""
        methods = dict.fromkeys(cell.method for cell in self.cells)
        return [
            Run(method, subset, seed)
            for subset in self.subsets
            for method in sorted(methods, key=lambda method: method.formula or "")
            for seed in self.seeds
        ]
