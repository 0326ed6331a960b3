"""The ways to train, from the fastest to the plainest, and the failures that lead down them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch

# Only CUDA's allocator has an error of its own. Its libraries, Apple's GPU and the CPU use words.
_OUT_OF_MEMORY = ("out of memory", "_ALLOC_FAILED", "can't allocate memory")


@dataclass(frozen=True, kw_only=True)
class Mode:
    graphs: bool = False
    compiled: bool = False
    plain: bool = False
    data_on_host: bool = False

    def __str__(self) -> str:
        if self.plain:
            return "the plain loop"
        steps = "compiled steps" if self.compiled else "uncompiled steps"
        return steps + (" in CUDA graphs" if self.graphs else "")

    def plainer(self, *, compiler_failed: bool) -> "Mode":
        if self.compiled and (compiler_failed or not self.graphs):
            return replace(self, compiled=False)
        if self.graphs:
            return replace(self, graphs=False)
        return replace(self, plain=True)


class Failure(NamedTuple):
    """What an error says. The error itself would keep its frames' tensors on the device."""

    cause: str
    out_of_memory: bool
    of_the_compiler: bool

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        # A capture that fails raises again as it ends, and the first error is the cause.
        chain = [error]
        while earlier := chain[-1].__context__:
            chain.append(earlier)
        inner = getattr(error, "inner_exception", error)
        return cls(
            cause=str(inner).strip().partition("\n")[0] or type(inner).__name__,
            out_of_memory=any(map(is_out_of_memory, chain)),
            of_the_compiler=type(error).__module__.startswith(("torch._dynamo", "torch._inductor")),
        )


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error) for words in _OUT_OF_MEMORY
    )
