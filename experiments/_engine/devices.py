"""All that differs between the CPU and a GPU."""

import os
import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

from experiments._engine.cards import find_cards
from experiments._sweep.spec import MAX_CONCURRENT_RUNS
from experiments._work import Model

Work = Callable[[], None]


class Queue:
    """Where one run's work goes. On the CPU it is done at once."""

    def current(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def capture(self, work: Work) -> Work:
        """A faster way to repeat work that has already been done once on this queue."""
        return work

    def release(self) -> None:
        """Forget everything captured."""


class StreamQueue(Queue):
    """A stream of a run's own, with the graphs that were captured on it.

    cuBLAS has a workspace for each stream, and a graph remembers its address. So graphs that run
    at the same time are captured on different streams, and each has a memory pool of its own.
    Graphs on one stream run in turn and keep no result in their pool, so they share it. They are
    released together, because releasing one frees the workspace of all.
    """

    def __init__(self, stream: torch.cuda.Stream) -> None:
        self._stream = stream
        self._graphs: list[torch.cuda.CUDAGraph] = []

    def current(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self._stream)

    def capture(self, work: Work) -> Work:
        graph = torch.cuda.CUDAGraph()
        pool = self._graphs[0].pool() if self._graphs else None
        with torch.cuda.graph(graph, pool=pool, stream=self._stream):
            work()
        self._graphs.append(graph)
        return graph.replay

    def release(self) -> None:
        # Not left to the garbage collector, which could strike during another capture.
        self._stream.synchronize()
        while self._graphs:
            self._graphs.pop().reset()


class Cpu:
    is_gpu = False
    has_streams = False
    has_graphs = False
    lacks_operations = False
    """Whether torch can do things on the CPU that it cannot do here."""
    notes: tuple[str, ...] = ()
    """Why this machine's cards are not used."""

    def __init__(self, *, has_bfloat16: bool = False) -> None:
        self.place = torch.device("cpu")
        self.name = f"CPU ({platform.machine()})"
        self.has_bfloat16 = has_bfloat16

    def prefers_bfloat16(self, model: Model) -> bool:
        """On a CPU, a perceptron's products are too small to repay the conversions."""
        return self.has_bfloat16 and (self.is_gpu or model.has_convolutions)

    def seed(self, seed: int) -> None:
        torch.default_generator.manual_seed(seed)

    def queue(self, position: int) -> Queue:
        return Queue()

    def free_memory(self) -> int:
        """Bytes to spare once all work is done. Not counted where runs take turns."""
        return 0

    def synchronize(self) -> None:
        """Wait for all queues."""


class Gpu(Cpu):
    """The first visible GPU. Each worker process sees one."""

    is_gpu = has_streams = has_graphs = True

    def __init__(self) -> None:
        torch.cuda.init()
        torch.backends.cudnn.benchmark = True
        # Or else convolutions in float32 would keep only 10 bits of each factor.
        torch.backends.cudnn.allow_tf32 = False
        self.place = torch.device("cuda", 0)
        self.name = torch.cuda.get_device_name()
        self.has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)

    def seed(self, seed: int) -> None:
        torch.cuda.default_generators[0].manual_seed(seed)

    def queue(self, position: int) -> Queue:
        return StreamQueue(_streams()[position])

    def free_memory(self) -> int:
        self.synchronize()
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]

    def synchronize(self) -> None:
        torch.cuda.synchronize()


class AppleGpu(Cpu):
    """It has one queue and no graphs, so it trains one run at a time, in float32."""

    is_gpu = lacks_operations = True

    def __init__(self) -> None:
        super().__init__()
        self.place, self.name = torch.device("mps"), "Apple's GPU"

    def seed(self, seed: int) -> None:
        torch.mps.manual_seed(seed)

    def synchronize(self) -> None:
        torch.mps.synchronize()


@cache
def _streams() -> list[torch.cuda.Stream]:
    """Taken all at once: torch deals from a pool of 32 in turn, so later ones could repeat."""
    return [torch.cuda.Stream() for _ in range(MAX_CONCURRENT_RUNS)]


def best_device() -> Cpu:
    # CUDA has 8 hardware queues by default, and streams that share one wait for each other.
    # It reads this when it starts, which the next line makes it do.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
    cards = find_cards()
    if 0 in cards.usable:
        return Gpu()
    device = AppleGpu() if torch.backends.mps.is_available() else this_cpu()
    device.notes = tuple(cards.notes)
    return device


def this_cpu() -> Cpu:
    """Without instructions for it, bfloat16 is several times slower than float32."""
    return Cpu(has_bfloat16=torch.cpu._is_avx512_bf16_supported())


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("tailproof", "torchvision", "numpy")}
    return {"python": platform.python_version(), "torch": str(torch.__version__), **packages}
