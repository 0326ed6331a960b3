"""Classes and attributes as positions among their distinct values."""

import numpy as np
import pandas as pd

from experiments._data.dataset import UNKNOWN, Label
from theory._errors import InputError


def numbered(values: np.ndarray, what: str) -> tuple[np.ndarray, list[Label]]:
    """Each value's position among the distinct values, and those values in order."""
    if (absent := np.flatnonzero(pd.isna(values))).size:
        raise InputError(f"the {what} of example {absent[0]} is missing")
    if values.dtype == object:
        values = np.array(values.tolist())
    if values.dtype.kind not in "buifUST":
        raise InputError(f"each {what} must be a name or a whole number, not {values.dtype}")
    distinct, positions = np.unique(values, return_inverse=True)
    if distinct.dtype.kind == "f" and not all(map(float.is_integer, distinct.tolist())):
        raise InputError(f"each {what} must be a name or a whole number, not a fraction")
    return positions, [
        value.decode(errors="replace") if isinstance(value, bytes) else value
        for value in distinct.tolist()
    ]


def numbered_groups(values: np.ndarray | None) -> tuple[np.ndarray | None, list[str]]:
    """Each example's attribute, UNKNOWN where it is missing, and the attributes' names."""
    if values is None:
        return None, []
    known = ~pd.isna(values)
    if not known.any():
        raise InputError("no example has a group")
    positions = np.full(len(values), UNKNOWN)
    positions[known], kinds = numbered(values[known], "group")
    return positions, list(map(label_name, kinds))


def label_name(label: Label) -> str:
    return f"{label:.0f}" if isinstance(label, float) else str(label)
