"""One draw of Figure 2's setting: the reduced sampler beside explicit sampling.

Both draw a training set, find the limit direction and compute its test error. Times are CPU seconds
on one thread.
"""

import time

from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

from theory._mixture.setting import LabelShift
from theory._mixture.simulation import simulate

TARGET = 1000
ROUNDS = 3


def seconds_per_draw(dim: float, *, draws: int, explicit: bool = False) -> float:
    setting = LabelShift(dim=dim, signal=dim**0.502, majority=91, minority=9)
    times = []
    for seed in range(ROUNDS):
        started = time.process_time()
        simulate(setting, weight=setting.tau**3, draws=draws, seed=seed, explicit=explicit)
        times.append((time.process_time() - started) / draws)
    return min(times)


def main() -> None:
    with threadpool_limits(1):
        explicit = seconds_per_draw(1e6, draws=1, explicit=True)
        reduced, far = (seconds_per_draw(dim, draws=500) for dim in (1e6, 1e30))
    speed_up = explicit / reduced
    table = Table("Sampler", "d", "ms a draw", "Speed-up", "Target", "Met")
    table.add_row("explicit", "1e6", f"{1000 * explicit:.0f}")
    met = "yes" if speed_up >= TARGET else "NO"
    table.add_row("reduced", "1e6", f"{1000 * reduced:.2f}", f"{speed_up:.0f}x", f"{TARGET}x", met)
    table.add_row("reduced", "1e30", f"{1000 * far:.2f}")
    Console().print(table)


if __name__ == "__main__":
    main()
