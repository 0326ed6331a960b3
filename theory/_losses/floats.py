"""Run a program on NumPy arrays; mpmath redoes the few entries that floats may have got wrong."""

import math
import sys

import mpmath as mp
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from theory._losses.precise import evaluate_precisely
from theory._losses.program import ARITHMETIC, Operations, Program, run

_WORST_CANCELLATION = 2.0**-12  # leaves about 12 digits


def _rise(u: NDArray[np.float64]) -> NDArray[np.float64]:
    half = np.hypot(0.5, u / 2) + np.abs(u / 2)
    return np.where(u < 0, 0.25 / half, half)


_OPERATIONS: Operations = {
    **ARITHMETIC,
    "damp": np.multiply,
    "where": np.where,
    "exp": np.exp,
    "log": np.log,
    "log1p": np.log1p,
    "softplus": lambda u: np.logaddexp(0.0, u),
    "sigmoid": special.expit,
    "log_phi": special.log_ndtr,
    "hazard": lambda u: math.sqrt(2 / math.pi) / special.erfcx(-u / math.sqrt(2)),
    "hypot": lambda u: np.hypot(1.0, u),
    "saturate": lambda u: u / np.hypot(1.0, u),
    "rise": _rise,
    "erf": special.erf,
    "tanh": np.tanh,
    "sinh": np.sinh,
    "cosh": np.cosh,
}


def evaluate_floats(program: Program, z: ArrayLike) -> NDArray[np.float64]:
    """The values in float64, in the shape of z."""
    points = np.asarray(z, dtype=np.float64)
    flat = points.reshape(-1)
    faults: set[str] = set()
    with np.errstate(all="call", call=lambda kind, _: faults.add(kind)):
        registers = run(program.steps, _OPERATIONS, (flat, *program.floats))
        values = registers[program.result] + 0 * flat  # a new array, with the NaNs of z
        sure = np.isfinite(values)
        for total, term, floor in program.differences:
            size = np.abs(registers[total]) + floor
            sure &= ~(size < _WORST_CANCELLATION * np.abs(registers[term]))
    if "overflow" in faults:
        for register in registers:
            sure &= ~np.isinf(register)
    if "underflow" in faults:  # a power that has underflowed may yet be multiplied by a large one
        computed = registers[1 + len(program.floats) :]
        for (name, arguments), register in zip(program.steps, computed, strict=True):
            if name == "Pow":
                sure &= ~(np.abs(register) < sys.float_info.min) | (registers[arguments[0]] == 0)
    if not sure.all():
        with mp.workprec(53):
            for index in np.flatnonzero(~sure & ~np.isnan(flat)):
                values[index] = evaluate_precisely(program, float(flat[index]))
    return values.reshape(points.shape)[()]
