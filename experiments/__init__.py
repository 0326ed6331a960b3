"""Sweeps of deep networks under importance weights, and their statistics."""

from typing import TYPE_CHECKING

from theory._lazy import lazy_exports

if TYPE_CHECKING:
    from experiments._report.statistics import summarize
    from experiments._run import run

__all__ = ["run", "summarize"]

__getattr__ = lazy_exports(
    __name__, {"run": "experiments._run", "summarize": "experiments._report.statistics"}
)
