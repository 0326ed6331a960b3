"""All that differs between the CPU and a GPU."""

import os
import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

from experiments._sweep.spec import MAX_CONCURRENT_RUNS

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
        try:
            with torch.cuda.graph(graph, pool=pool, stream=self._stream):
                work()
        except RuntimeError as error:
            error.add_note("To train without CUDA graphs, set graphs = false under [engine].")
            raise
        self._graphs.append(graph)
        return graph.replay

    def release(self) -> None:
        # Not left to the garbage collector, which could strike during another capture.
        self._stream.synchronize()
        while self._graphs:
            self._graphs.pop().reset()


class Cpu:
    is_gpu = False
    has_bfloat16 = False
    """Whether it is the faster choice."""

    def __init__(self) -> None:
        self.place = torch.device("cpu")
        self.generator = torch.default_generator
        self.name = f"CPU ({platform.machine()})"

    def queue(self, position: int) -> Queue:
        return Queue()

    def free_memory(self) -> int:
        """Bytes to spare once all work is done. Not counted where runs take turns."""
        return 0

    def synchronize(self) -> None:
        """Wait for all queues."""


class Gpu(Cpu):
    """The first visible GPU. Each worker process sees one."""

    is_gpu = True

    def __init__(self) -> None:
        torch.cuda.init()
        torch.backends.cudnn.benchmark = True
        self.place = torch.device("cuda", 0)
        self.generator = torch.cuda.default_generators[0]
        self.name = torch.cuda.get_device_name()
        self.has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)

    def queue(self, position: int) -> Queue:
        return StreamQueue(_streams()[position])

    def free_memory(self) -> int:
        self.synchronize()
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]

    def synchronize(self) -> None:
        torch.cuda.synchronize()


@cache
def _streams() -> list[torch.cuda.Stream]:
    """Taken all at once: torch deals from a pool of 32 in turn, so later ones could repeat."""
    return [torch.cuda.Stream() for _ in range(MAX_CONCURRENT_RUNS)]


def best_device() -> Cpu:
    # CUDA has 8 hardware queues by default, and streams that share one wait for each other.
    # It reads this when it starts, which the next line makes it do.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
    return Gpu() if torch.cuda.is_available() else Cpu()


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("tailproof", "torchvision", "numpy")}
    return {"python": platform.python_version(), "torch": str(torch.__version__), **packages}
