"""Test the fast engine against the plain loop on a GPU, and time both. Nothing is downloaded.

python -m benchmarks.engine          # the CIFAR network and ResNet-50, at the paper's sizes
python -m benchmarks.engine --cpu    # the same code at toy sizes; its times mean nothing
"""

import argparse
import itertools
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from experiments._data.dataset import TRAIN, Source, pixel_scaling
from experiments._data.drawing import draw_subset
from experiments._engine.devices import Cpu, best_device
from experiments._engine.engine import Engine
from experiments._engine.plain import PlainLoop
from experiments._engine.self_check import Arrays, relative_error, weight_change
from experiments._inspection import inspect_model
from experiments._networks import initial_network
from experiments._sweep.reader import read_sweep
from experiments._sweep.spec import DataSpec, EngineOptions, Run
from experiments._work import Job, Model, Problem, Reply, RunState

# Rounding differs with the layout and the kernels, and a ReLU near zero turns that into a different
# gradient. A missed step or a run that reads another's memory is off by far more.
FLOAT32_TOLERANCE = 0.02
CHECKED_LANES = 4
TIMED_LANES = EngineOptions.concurrent_runs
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
    compiles_float32: bool = True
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
        compiles_float32=False,  # that would take minutes, for a precision that is seldom used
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
        classes=(0, 1),
        parts=np.full(len(labels), TRAIN),
        read=images.__getitem__,
        scaling=pixel_scaling(),
    )
    dataset = draw_subset(source, DataSpec(name="own", sizes=sizes, image_size=case.image_size), 0)
    model = inspect_model(Model(name=case.model), dataset.input_shape, dataset.classes)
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


def train_in_turns(engine: Engine, runs: list[Run]) -> tuple[list[RunState], Reply]:
    """Half of the runs at most train at once, so that each finds another's state in its lane."""
    waiting = deque(RunState(run=run) for run in runs)
    done: list[RunState] = []
    while waiting:
        size = min(engine.capacity, len(runs) // 2, len(waiting))
        reply = engine.advance(Job([waiting.popleft() for _ in range(size)], 0, engine.options))
        for state in reply.states:
            (done if state.epoch == CHECKED_EPOCHS or state.diverged else waiting).append(state)
    return done, reply


def plain_results(problem: Problem, state: RunState, device: Cpu, *, half: bool) -> list[Arrays]:
    """What is compared, as the plain loop has it and as the engine's checkpoint has it."""
    loop = PlainLoop(problem, state.run, device, half=half)
    start, losses = loop.lane.arrays(), []
    for epoch in range(1, CHECKED_EPOCHS + 1):
        losses.append(loop.epoch().losses.mean())
        if epoch == state.best_epoch:
            loop.lane.keep_as_best()
    buffers = [f"network/{name}" for name, value in loop.network.named_buffers() if value.ndim]

    def compared(end: Arrays, losses: list[float]) -> Arrays:
        best = {f"network/{name}": end[f"best/{name}"] for name in loop.network.state_dict()}
        found = {
            "weight changes": weight_change(loop.lane, start, end),
            "best weights": weight_change(loop.lane, start, best),
            "losses": np.array(losses),
        }
        if buffers:
            found["BatchNorm"] = np.concatenate([end[name] - start[name] for name in buffers])
        return found

    return [compared(loop.lane.arrays(), losses), compared(state.arrays, state.train_loss)]


def errors(
    problem: Problem, state: RunState, device: Cpu, *, half: bool
) -> dict[str, tuple[float, float]]:
    """Each error with the most that is allowed. The reference is the plain loop in float32, and
    the plain loop in bfloat16 shows how much of an error that precision explains."""
    if state.diverged:
        return {"losses": (np.inf, 0)}
    expected, found = plain_results(problem, state, device, half=False)
    if half:
        rounded, _ = plain_results(problem, state, device, half=True)
        return {key: relative_error(found[key], expected[key], rounded[key], half) for key in found}
    norm = np.linalg.norm
    return {
        key: (float(norm(found[key] - expected[key]) / norm(expected[key])), FLOAT32_TOLERANCE)
        for key in found
    }


def check(case: Case, device: Cpu, precision: str) -> Iterator[Row]:
    """Every one of several runs that train side by side, with a short last batch, and resume."""
    batch, half = case.batch_size, precision == "bfloat16"
    problem = made_problem(
        case, {"train": (batch, batch + batch // 2), "validation": (4,), "test": (1,)}
    )
    options = EngineOptions(
        compile=None if half or case.compiles_float32 else False, concurrent_runs=CHECKED_LANES
    )
    torch.backends.cudnn.benchmark = False  # no time is spent on tuning kernels for a check
    # The self-check would hide a fault, by stepping down to the plain loop.
    with closing(Engine(problem, device, options, self_check=False)) as engine:
        runs = preset_runs(case, 2 * engine.capacity, precision, case.check_rate_factor)
        states, reply = train_in_turns(engine, runs)
    yield from steps_down(reply)
    found = [errors(problem, state, device, half=half) for state in states]
    for what in dict.fromkeys(itertools.chain(*found)):
        pairs = np.nan_to_num([each[what] for each in found if what in each], nan=np.inf)
        error, allowed = max(pairs, key=lambda pair: pair[0] - pair[1])
        title = f"{precision}, worst of {len(runs)} runs: {what}"
        yield Row(title, f"{error:.1e}", f"<= {allowed:.2f}", error <= allowed < np.inf, True)


def steps_down(reply: Reply) -> Iterator[Row]:
    """A sweep survives them, but the fast path is what is being checked."""
    yield from (Row(note, "", "the fast path", met=False, is_check=True) for note in reply.notes)


def measure(case: Case, device: Cpu) -> Iterator[Row]:
    torch.backends.cudnn.benchmark = True
    problem, options = made_problem(case, case.sizes), EngineOptions(concurrent_runs=TIMED_LANES)
    runs = preset_runs(case, options.concurrent_runs, "auto")
    loop = PlainLoop(problem, runs[0], device)
    loop.epoch()  # the first one also tunes its kernels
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

    yield from steps_down(reply)
    yield Row("compiling, capturing and the self-check, s", f"{preparation:.0f}")
    yield Row("plain loop, ms a run-epoch", f"{plain:.1f}")
    limit = case.milliseconds
    target = (f"<= {limit} on an H100 or H200", fast <= limit) if limit else ("", None)
    yield Row(f"engine with {len(going)} runs at once, ms a run-epoch", f"{fast:.1f}", *target)
    yield Row("speed-up", f"{plain / fast:.1f}", f">= {case.speedup}", plain / fast >= case.speedup)


def main(arguments: list[str] | None = None) -> int:
    """Status 1 if the engine is wrong or steps down. Speed targets are only reported."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--cpu", action="store_true", help="try the benchmark itself, at toy sizes")
    on_cpu = parser.parse_args(arguments).cpu
    device = Cpu(has_bfloat16=True) if on_cpu else best_device()
    if not (on_cpu or device.is_gpu):
        print(
            *device.notes,
            f"This needs a GPU, and torch {torch.__version__} can use none, so nothing was "
            "measured. To try the benchmark itself on the CPU: python -m benchmarks.engine --cpu",
            sep="\n",
            file=sys.stderr,
        )
        return 2
    print(f"{device.name}, torch {torch.__version__}")
    precisions = ["float32", "bfloat16"] if device.has_bfloat16 else ["float32"]
    wrong = False
    for case in map(at_toy_size, CASES) if on_cpu else CASES:
        print(f"\n{case.title}", flush=True)
        checks = (check(case, device, precision) for precision in precisions)
        for row in itertools.chain(*checks, measure(case, device)):
            judged = row.met is not None and (row.is_check or not on_cpu)
            verdict = f"{row.target}: {'met' if row.met else 'NOT MET'}" if judged else ""
            print(f"  {row.what:48}{row.value:>10}  {verdict}".rstrip(), flush=True)
            wrong |= row.is_check and not row.met
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
