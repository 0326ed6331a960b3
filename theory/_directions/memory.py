"""FLINT ends the process when an allocation fails, where NumPy raises MemoryError."""

import numpy as np

_SPARE_BYTES = 32_000_000


def reserve(size: float) -> None:
    """Raise MemoryError unless this many bytes, and some to spare, can be had. None is touched."""
    np.empty(int(size) + _SPARE_BYTES, dtype=np.uint8)
