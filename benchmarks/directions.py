"""Limit directions beside cvxpy with Clarabel: CPU seconds on one thread, and peak memory."""

import math
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from theory import limit_direction

T = TypeVar("T")
_GIGABYTE = 1e9 if sys.platform == "darwin" else 1e9 / 1024  # in the units of ru_maxrss
_thread_pools = cache(ThreadpoolController)  # finding them takes longer than a small fit


def dataset(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gaussian rows labelled by a hyperplane, so some lie very near it; weights from 1 to 10."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, np.sign(X @ rng.normal(size=columns)), rng.uniform(1, 10, rows)


def timed(function: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    seconds = []
    with _thread_pools().limit(limits=1):
        for _ in range(repeats):
            start = time.process_time()
            result = function()
            seconds.append(time.process_time() - start)
    return float(np.median(seconds)), result


def cvxpy_direction(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Equation (1) for alpha = 1, in the n coordinates of the Gram matrix's Cholesky factor."""
    import cvxpy as cp

    rows = X * y[:, None]
    factor = np.linalg.cholesky(rows @ rows.T)
    point = cp.Variable(len(rows))
    objective = cp.Minimize(weights @ cp.inv_pos(factor @ point))
    cp.Problem(objective, [cp.norm(point) <= 1]).solve(solver=cp.CLARABEL, max_threads=1)
    direction = np.linalg.solve(factor.T, np.asarray(point.value)) @ rows
    return direction / np.linalg.norm(direction)


def tall(alpha: float) -> tuple[float, float]:
    """Seconds, and the peak gigabytes of this whole process."""
    X, y, weights = dataset(100_000, 50)
    seconds, _ = timed(lambda: limit_direction(X, y, weights=weights, alpha=alpha))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / _GIGABYTE


def write_million_rows(path: Path) -> None:
    """A 40 MB file. Labels are taken after rounding, so that it is separable as written."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 5)).round(4)
    table = np.c_[X, X @ rng.normal(size=5) > 0, rng.integers(1, 10, len(X))]
    formats = ["%.4f"] * 5 + ["%d"] * 2
    np.savetxt(path, table, formats, delimiter=",", header="a,b,c,d,e,label,w", comments="")


def command(*arguments: str) -> tuple[float, float]:
    """Seconds and peak gigabytes of `tailproof direction`, from its start to its exit."""
    subprocess.run(
        [sys.executable, "-m", "verify", "direction", *arguments],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _GIGABYTE


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def main() -> int:
    results: list[tuple[str, str, bool]] = []
    for name, alpha in (("alpha = 1", 1.0), ("max-margin", math.inf)):
        seconds, peak = in_fresh_process(tall, alpha)
        measured = f"{seconds:.2f} s, {peak:.2f} GB"
        results.append((f"100,000 x 50, {name}: 5 s and 1 GB", measured, seconds < 5 and peak < 1))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "million.csv")
        write_million_rows(path)
        for options in ("--ignore w", "--weight w --alpha 0.3", "--ignore w --max-margin"):
            seconds, peak = in_fresh_process(command, str(path), *options.split())
            goal = f"1,000,000 x 5 from a CSV, {options}: 15 s and 1 GB"
            results.append((goal, f"{seconds:.1f} s, {peak:.2f} GB", seconds < 15 and peak < 1))

    X, y, weights = dataset(1000, 2000)
    import cvxpy  # noqa: F401  (its import is not timed)

    peer, theirs = timed(lambda: cvxpy_direction(X, y, weights))
    quick, floats = timed(lambda: limit_direction(X, y, weights=weights), repeats=3)
    slow, certified = timed(lambda: limit_direction(X, y, weights=weights, digits=100), repeats=3)
    for name, seconds, target in (("float64", quick, 50), ("100 certified digits", slow, 5)):
        measured = f"{peer / seconds:.1f}x ({seconds:.2f} s against {peer:.1f} s)"
        results.append((f"1000 x 2000, {name}: {target}x cvxpy", measured, peer > target * seconds))

    for goal, measured, met in results:
        print(f"{goal:<66} {measured:<34} {'met' if met else 'MISSED'}")
    errors = [np.linalg.norm(own - certified.direction) for own in (floats.direction, theirs)]
    print(f"Distance from the certified direction: float64 {errors[0]:.0e}, cvxpy {errors[1]:.0e}")
    return 0 if all(met for _, _, met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
