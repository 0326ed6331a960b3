"""Sweeps of deep networks under importance weights, and their statistics."""

from typing import TYPE_CHECKING

from theory._lazy import lazy_exports

if TYPE_CHECKING:
    from experiments._report.statistics import summarize
    from experiments._run import run
    from experiments._trained import load

__all__ = ["load", "run", "summarize"]

__getattr__ = lazy_exports(
    __name__,
    {
        "load": "experiments._trained",
        "run": "experiments._run",
        "summarize": "experiments._report.statistics",
    },
)
