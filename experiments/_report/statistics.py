"""Means, confidence intervals and paired tests for a table with a row for each seed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments._report.reading import read_results
from experiments._report.results import AUROC, GROUP_PREFIX
from theory._errors import InputError
from theory._io.tables import plain_name

CONFIDENCE = 0.95
USUAL_BASELINE = "cross-entropy"
_AVERAGED = ("worst_group_accuracy", "train_accuracy", AUROC)
_COMPARISON = ("baseline", "pairs", "gain", "gain_low", "gain_high", "p")


def summarize(
    results: pd.DataFrame | str | os.PathLike[str], *, baseline: str | None = None
) -> pd.DataFrame:
    """Table 1 from results, or from a CSV of them: a row for each data set, setting and loss.

    The columns needed are loss, seed and accuracy, which is NaN for a run that diverged; dataset,
    setting and subset are optional. Within a setting, each loss is compared with `baseline`
    (cross-entropy, or else the setting's first loss) by a one-sided t-test paired by seed, and
    Holm's correction is applied within each data set. With several subsets, seeds are averaged
    first and the subsets are the samples.
    """
    runs = counted_runs(
        results if isinstance(results, pd.DataFrame) else read_results(Path(results))
    )
    losses = {plain_name(str(loss)): loss for loss in runs["loss"].unique()}
    if baseline is not None and plain_name(baseline) not in losses:
        names = ", ".join(map(str, losses.values()))
        raise InputError(f"the baseline {baseline} is not among the losses: {names}")
    preferred = losses.get(plain_name(baseline or USUAL_BASELINE))
    tables = []
    for dataset, rows in runs.groupby("dataset", sort=False):
        table = pd.DataFrame(_summaries(rows, preferred))
        _keep_intervals_in_range(table, rows["accuracy"].dropna())
        table.insert(0, "dataset", dataset)
        table.insert(table.columns.get_loc("p") + 1, "p_holm", holm(table["p"].to_numpy()))
        tables.append(table)
    summary = pd.concat(tables, ignore_index=True).astype({"pairs": "Int64"})
    return summary if summary["dataset"].ne("").any() else summary.drop(columns="dataset")


def counted_runs(results: pd.DataFrame) -> pd.DataFrame:
    """The rows that statistics are taken of, with the optional columns filled in."""
    if missing := [key for key in ("loss", "seed", "accuracy") if key not in results]:
        raise InputError(f"the results have no column {missing[0]}")
    defaults = {"dataset": "", "setting": "", "subset": 0}
    runs = results.assign(**{key: value for key, value in defaults.items() if key not in results})
    runs = runs[runs["chosen"]] if "chosen" in runs else runs
    if runs.empty:
        raise InputError("the results have no rows")
    names = runs[[*defaults, "loss", "seed"]]
    if (unnamed := names.columns[names.isna().any()]).size:
        raise InputError(f"a row of the results has no {unnamed[0]}")
    if names.duplicated().any():
        twice = names[names.duplicated()].iloc[0]
        which = ", ".join(f"{key} {value}" for key, value in twice.items() if key in results)
        raise InputError(
            f"two rows have {which}. Tell them apart by a column dataset, setting or subset"
        )
    return runs


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. NaN stands for a test that was not made."""
    tests = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[tests] = np.maximum.accumulate(p[tests] * np.arange(len(tests), 0, -1)).clip(max=1)
    return adjusted


def _keep_intervals_in_range(table: pd.DataFrame, accuracies: pd.Series) -> None:
    """The true mean cannot lie outside the scale, so an interval that is cut to it is as sure."""
    for top in (1, 100):
        if accuracies.between(0, top).all():
            table[["low", "high"]] = table[["low", "high"]].clip(0, top)
            table[["gain_low", "gain_high"]] = table[["gain_low", "gain_high"]].clip(-top, top)
            return


def _summaries(runs: pd.DataFrame, preferred: str | None) -> Iterator[dict[str, Any]]:
    # Runs on one subset share its luck, so they are not independent evidence about the task.
    unit = "subset" if runs["subset"].nunique() > 1 else "seed"
    averaged = [key for key in runs if key in _AVERAGED or str(key).startswith(GROUP_PREFIX)]
    for setting, rows in runs.set_index(["subset", "seed"]).groupby("setting", sort=False):
        by_loss = dict(list(rows.groupby("loss", sort=False)))
        baseline = preferred if preferred in by_loss else next(iter(by_loss))
        for loss, cell in by_loss.items():
            accuracy = cell["accuracy"]
            mean, error, low, high = _interval(_samples(accuracy, unit))
            row = {
                "setting": setting,
                "loss": loss,
                "runs": len(cell),
                "diverged": int(accuracy.isna().sum()),
                "mean": mean,
                "standard_error": error,
                "low": low,
                "high": high,
            } | dict.fromkeys(_COMPARISON, np.nan)
            if loss != baseline:
                gains = _samples(accuracy - by_loss[baseline]["accuracy"], unit)
                row |= dict(zip(_COMPARISON, (baseline, *_paired_test(gains)), strict=True))
            if "train_accuracy" in cell:
                row["interpolating"] = int(cell["train_accuracy"].isin([1, 100]).sum())
            yield row | {key: _interval(_samples(cell[key], unit))[0] for key in averaged}


def _samples(values: pd.Series, unit: str) -> np.ndarray:
    return values.dropna().groupby(unit).mean().to_numpy()


def _interval(samples: np.ndarray) -> tuple[float, float, float, float]:
    """The mean, its standard error and Student's interval, with NaN for what cannot be told."""
    count = len(samples)
    mean = samples.mean() if count else np.nan
    error = samples.std(ddof=1) / np.sqrt(count) if count > 1 else np.nan
    reach = error * stats.t.ppf((1 + CONFIDENCE) / 2, count - 1)
    return mean, error, mean - reach, mean + reach


def _paired_test(gains: np.ndarray) -> tuple[int, float, float, float, float]:
    """Pairs, mean gain, its interval, and p. Gains that do not vary allow no t-test."""
    mean, error, low, high = _interval(gains)
    if not error > 1e-12:
        return len(gains), mean, np.nan, np.nan, np.nan
    return len(gains), mean, low, high, stats.t.sf(mean / error, len(gains) - 1)
