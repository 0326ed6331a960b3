"""The operations of formulas that are not in the table of functions, on arrays of floats."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

ON_FLOATS: dict[str, Callable[..., Any]] = {
    "E": lambda: math.e,
    "pi": lambda: math.pi,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "neg": np.negative,
    "Abs": np.abs,
    "Min": lambda *values: reduce(np.minimum, values),
    "Max": lambda *values: reduce(np.maximum, values),
}
