"""Says why a fit of sparse data is slow, while it runs. The clock never changes a result."""

import warnings
from time import perf_counter

from sklearn.exceptions import EfficiencyWarning

PATIENCE = 1.0  # seconds
_FREE_PASSES = 25  # five times as many as the quickest logistic regressions make


class Stopwatch:
    """Counts passes over the data. `task` is what they are for, and how to need fewer."""

    def __init__(self, sides: int, *, warn: bool) -> None:
        self.passes, self.task = 0, ""
        self._sides, self._warn, self._start = sides, warn, perf_counter()

    def count_pass(self) -> None:
        self.passes += 1
        if self._warn and (perf_counter() - self._start) * self._share_not_free() > PATIENCE:
            self._warn = False
            each = f" That is done for each of {self._sides} classes." if self._sides > 1 else ""
            warnings.warn(
                f"This fit may take much longer than a logistic regression. {self.task}{each}",
                EfficiencyWarning,
                stacklevel=2,
            )

    def _share_not_free(self) -> float:
        return 1 - _FREE_PASSES / self.passes
