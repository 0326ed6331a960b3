"""Lemma E.2: a training set is a good run with probability at least 1 - delta."""

import math

import numpy as np

from theory._descent import Array
from theory._mixture.noise import NOISES
from theory._mixture.sampling import explicit_rows, reduced_rows
from theory._mixture.setting import LabelShift, scaling_example, smallest_setting
from verify._findings import Cell, Finding, Table
from verify._findings.statistics import failure_bound
from verify._simulations.checks import conclude, require_draws

_DELTA = 0.05


def least_constant(setting: LabelShift, rows: Array, log_term: float) -> float:
    """The least c for which events (2) to (11) hold; infinite if one that has no c fails.

    `log_term` is log(n/delta).
    """
    d, signal = setting.dim, setting.signal
    gram = rows @ rows.T
    majority = np.arange(setting.n) < setting.majority
    own = np.where(majority, rows[:, 0], -rows[:, 1]) / math.sqrt(signal)
    other = np.where(majority, rows[:, 1], rows[:, 0])
    # The sum of the rows separates them if it has a positive product with each.
    if (np.abs(own - 1) >= 0.5).any() or (gram.sum(axis=1) <= 0).any():
        return math.inf
    lengths = gram.diagonal() / d
    allowed = math.sqrt(d * log_term) + signal * np.equal.outer(majority, majority)
    return max(
        lengths.max(),
        1 / lengths.min(),
        np.triu(np.abs(gram) / allowed, 1).max(),
        np.abs(other).max() / math.sqrt(log_term),
    )


def good_run(*, seed: int, draws: int = 300, c: float = 2.0) -> Finding:
    require_draws(draws)
    generator = np.random.default_rng(seed)
    edge = smallest_setting(majority=6, minority=1, constant=2, delta=_DELTA)
    cases = [
        *((edge, noise) for noise in NOISES),
        (smallest_setting(majority=20, minority=20, constant=10, delta=_DELTA), "gaussian"),
        (scaling_example(1e10), "gaussian"),
        (smallest_setting(majority=90, minority=10, constant=19, delta=_DELTA), "gaussian"),
    ]
    table: list[list[Cell]] = []
    bounds, control_bounds, needed = [], [], []
    for setting, noise in cases:
        constants = np.empty((draws, 2))
        for draw in range(draws):
            if noise == "gaussian":
                rows = reduced_rows(setting, generator)
            else:
                rows = explicit_rows(setting, generator, NOISES[noise])
            log_terms = math.log(setting.n / _DELTA), 1
            constants[draw] = [least_constant(setting, rows, term) for term in log_terms]
        failures, control_failures = (constants >= c).sum(axis=0)
        bounds.append(failure_bound(failures, draws))
        control_bounds.append(failure_bound(control_failures, draws))
        needed.append(np.quantile(constants[:, 0], 1 - _DELTA, method="higher"))
        largest = f"{setting.largest_constant(_DELTA):.3g}"
        table.append(
            [str(setting), noise, largest, int(failures), f"{bounds[-1]:.1%}", f"{needed[-1]:.3g}"]
        )
    return conclude(
        f"With `c = {c:g}` and `delta = {_DELTA}`, at least {1 - max(bounds):.0%} of training sets "
        "are good runs in every setting tried, Gaussian or not.",
        checks={
            "every setting meets Appendix B": all(
                s.largest_constant(_DELTA) >= 1 for s, _ in cases
            ),
            "events (2) to (11) fail with probability below `delta`": max(bounds) <= _DELTA,
        },
        controls={
            "they also hold without the factor `log(n/delta)`": max(control_bounds) <= _DELTA
        },
        setting="the least signal and dimension that Appendix B allows, and the scaling example",
        seed=seed,
        draws=f"{draws} in each of {len(cases)} settings",
        interval=f"at most {max(bounds):.1%} of training sets fail (Clopper-Pearson, 95%)",
        slack=f"`c = {max(needed):.3g}` would have been enough",
        tables=[
            Table(
                "Training sets that are not good runs",
                ["setting", "noise", "C", "failures", "at most", "least c"],
                table,
            )
        ],
    )
