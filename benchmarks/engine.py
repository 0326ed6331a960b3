"""Test the fast engine against the plain loop on a GPU, and time both. Nothing is downloaded.

python -m benchmarks.engine          # the CIFAR network and ResNet-50, at the paper's sizes
python -m benchmarks.engine --cpu    # the same code at toy sizes; its times mean nothing
"""

import argparse
import itertools
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from experiments._data.dataset import TRAIN, Source, draw_subset, pixel_scaling
from experiments._engine.devices import Cpu, best_device
from experiments._engine.engine import Engine
from experiments._engine.plain import PlainLoop
from experiments._networks import initial_network, inspect_model
from experiments._sweep.reader import read_sweep
from experiments._sweep.spec import DataSpec, EngineOptions, Run
from experiments._work import Job, Problem, RunState

# Rounding differs with the layout and the kernels, and a ReLU near zero turns that into a different
# gradient. A missed step or a run that reads another's memory is off by far more.
FLOAT32_TOLERANCE = 0.02
BFLOAT16_TOLERANCE = 0.05
CHECKED_EPOCHS = 2


@dataclass(frozen=True, kw_only=True)
class Case:
    title: str
    preset: str
    model: str
    image_size: int
    sizes: dict[str, tuple[int, ...]]
    speedup: float
    milliseconds: float | None = None
    compile_the_check: bool = True
    check_rate_factor: float = 1.0
    batch_size: int = 64
    seconds: float = 10.0


CASES = (
    Case(
        title="CIFAR network",
        preset="cifar10",
        model="paper-cnn",
        image_size=32,
        sizes={"train": (4000, 400), "validation": (1000, 100), "test": (10,)},
        speedup=20,
        milliseconds=14,
    ),
    Case(
        title="ResNet-50",
        preset="cifar10-gray",
        model="resnet50",
        image_size=224,
        sizes={"train": (2754, 501), "validation": (360,), "test": (10,)},
        speedup=2,
        compile_the_check=False,  # a second compilation would not fit in five minutes
        # At the full rate the plain loop differs from itself by 1% when only its layout changes.
        check_rate_factor=0.02,
    ),
)


class Row(NamedTuple):
    what: str
    value: str
    target: str = ""
    met: bool | None = None
    is_check: bool = False


def at_toy_size(case: Case) -> Case:
    small = {"title": "ResNet-18", "model": "resnet18"} if case.model == "resnet50" else {}
    sizes: dict[str, tuple[int, ...]] = {"train": (4, 2), "validation": (1,), "test": (1,)}
    return replace(case, **small, sizes=sizes, image_size=40, batch_size=4, seconds=0)  # type: ignore[arg-type]


def made_problem(case: Case, sizes: dict[str, tuple[int, ...]]) -> Problem:
    """Noise in which the second class is a little brighter."""
    labels = np.repeat([0, 1], sum(map(max, sizes.values())))
    images = np.random.default_rng(0).integers(200, size=(len(labels), 32, 32, 3), dtype=np.uint8)
    images[labels == 1] += 10
    source = Source(
        labels=labels,
        class_names=("0", "1"),
        parts=np.full(len(labels), TRAIN),
        read=images.__getitem__,
        scaling=pixel_scaling(),
    )
    dataset = draw_subset(source, DataSpec(name="own", sizes=sizes, image_size=case.image_size), 0)
    model, _ = inspect_model(case.model, dataset)
    # An untrained ResNet amplifies rounding at each block, unless its branches are faint.
    faint = {
        name: np.full(tensor.shape, 0.1, np.float32)
        for name, tensor in initial_network(Problem(dataset, model), 0).named_parameters()
        if name.endswith((".bn2.weight", ".bn3.weight"))
    }
    return Problem(dataset, replace(model, pretrained=faint))


def preset_runs(case: Case, count: int, precision: str, rate_factor: float = 1) -> list[Run]:
    """The preset's weighted methods in turn, each with a seed of its own."""
    methods = [
        replace(
            cell.method,
            precision=precision,
            batch_size=case.batch_size,
            learning_rate=rate_factor * cell.method.learning_rate,
        )
        for cell in read_sweep(case.preset).cells
        if cell.method.exponent
    ]
    return [Run(methods[seed % len(methods)], 0, seed) for seed in range(count)]


def disagreement(problem: Problem, state: RunState, device: Cpu) -> float:
    """The larger relative error: of an epoch's loss, or of the change in weights and buffers."""
    loop = PlainLoop(problem, state.run, device.place)

    def tensors() -> dict[str, np.ndarray]:
        named = loop.network.state_dict().items()
        return {name: value.cpu().numpy().copy() for name, value in named if value.ndim}

    start = tensors()
    losses = np.array([loop.epoch().losses.mean() for _ in range(CHECKED_EPOCHS)])
    if state.diverged:
        return np.inf
    errors = list(np.abs(state.train_loss / losses - 1))
    end = tensors()
    weights = dict(loop.network.named_parameters()).keys()
    for names in filter(None, (weights, end.keys() - weights)):
        off = sum(np.square(state.arrays[f"network/{name}"] - end[name]).sum() for name in names)
        moved = sum(np.square(start[name] - end[name]).sum() for name in names)
        errors.append(np.sqrt(off / moved))
    return float(np.max(errors))


def check(case: Case, device: Cpu) -> Iterator[Row]:
    """Runs side by side, with a short last batch, resumed in other lanes after each epoch."""
    batch = case.batch_size
    problem = made_problem(
        case, {"train": (batch, batch + batch // 2), "validation": (4,), "test": (1,)}
    )
    options = EngineOptions(compile=device.is_gpu and case.compile_the_check)
    # True float32, and no time spent on tuning kernels for it.
    torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.benchmark = False
    runs = preset_runs(case, 4 if device.is_gpu else 2, "float32", case.check_rate_factor)
    states = [RunState(run=run) for run in runs]
    with closing(Engine(problem, device, options)) as engine:
        while behind := [s for s in states if s.epoch < CHECKED_EPOCHS and not s.diverged]:
            reply = engine.advance(Job(behind[::-1], 0, options))
            states = list({state.run: state for state in states + reply.states}.values())
    worst = float(np.max([disagreement(problem, state, device) for state in states]))
    torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.benchmark = True
    met = worst < FLOAT32_TOLERANCE
    yield Row(
        "float32 error against the plain loop", f"{worst:.1e}", f"< {FLOAT32_TOLERANCE}", met, True
    )
    yield from (Row("note", note) for note in reply.notes)


def measure(case: Case, device: Cpu) -> Iterator[Row]:
    problem, options = made_problem(case, case.sizes), EngineOptions()
    runs = preset_runs(case, options.concurrent_runs, "auto")
    loop = PlainLoop(problem, runs[0], device.place)
    first_loss = loop.epoch().losses.mean()
    began, epochs = time.perf_counter(), 0
    while not epochs or time.perf_counter() - began < case.seconds / 4:
        loop.epoch()  # ends by reading its results, which waits for the device
        epochs += 1
    plain = 1000 * (time.perf_counter() - began) / epochs
    del loop

    began = time.perf_counter()
    with closing(Engine(problem, device, options)) as engine:
        warm = engine.advance(Job([RunState(run=run) for run in runs], 0, options))
        preparation = time.perf_counter() - began
        going = [state for state in warm.states if state.epoch and not state.ended]
        reply = engine.advance(Job(going, case.seconds, options))
    fast = 1000 * reply.seconds / max(reply.epochs, 1)
    drift = abs((warm.states[0].train_loss or [np.inf])[0] / first_loss - 1)
    precision = warm.states[0].environments[0]["precision"]

    yield from (Row("note", note) for note in reply.notes)
    met = bool(drift < BFLOAT16_TOLERANCE)
    yield Row(
        f"first epoch's loss in {precision}, error",
        f"{drift:.1e}",
        f"< {BFLOAT16_TOLERANCE}",
        met,
        True,
    )
    yield Row("compiling and capturing, s", f"{preparation:.0f}")
    yield Row("plain loop, ms a run-epoch", f"{plain:.1f}")
    limit = case.milliseconds
    target = (f"<= {limit} on an H100 or H200", fast <= limit) if limit else ("", None)
    yield Row(f"engine with {len(going)} runs at once, ms a run-epoch", f"{fast:.1f}", *target)
    yield Row("speed-up", f"{plain / fast:.1f}", f">= {case.speedup}", plain / fast >= case.speedup)


def main(arguments: list[str] | None = None) -> int:
    """Status 1 if the engine disagrees with the plain loop. Speed targets are only reported."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--cpu", action="store_true", help="try the benchmark itself, at toy sizes")
    on_cpu = parser.parse_args(arguments).cpu
    device = Cpu() if on_cpu else best_device()
    if not (on_cpu or device.is_gpu):
        print(
            f"This needs a CUDA GPU, and torch {torch.__version__} finds none, so nothing was "
            "measured. To try the benchmark itself on the CPU: python -m benchmarks.engine --cpu",
            file=sys.stderr,
        )
        return 2
    print(f"{device.name}, torch {torch.__version__}")
    wrong = False
    for case in map(at_toy_size, CASES) if on_cpu else CASES:
        print(f"\n{case.title}", flush=True)
        for row in itertools.chain(check(case, device), measure(case, device)):
            judged = row.met is not None and (row.is_check or not on_cpu)
            verdict = f"{row.target}: {'met' if row.met else 'NOT MET'}" if judged else ""
            print(f"  {row.what:48}{row.value:>10}  {verdict}".rstrip(), flush=True)
            wrong |= row.is_check and not row.met
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
