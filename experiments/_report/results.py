"""A sweep's results: one row for each run and selection rule."""

from typing import Any

import numpy as np
import pandas as pd

from experiments._sweep.spec import EARLY_STOPPED, Cell, Run, Sweep
from experiments._work import Problem, RunState

GROUP_PREFIX = "group:"
SCORES = ("accuracy", "worst_group_accuracy", "train_accuracy", "validation_accuracy")


def results_table(
    sweep: Sweep, problems: dict[int, Problem], states: dict[Run, RunState]
) -> pd.DataFrame:
    rules = [(cell, "final") for cell in sweep.cells]
    rules += [(cell, "best") for cell in sweep.cells if cell.early_stopping]
    groups = {subset: _test_groups(problem) for subset, problem in problems.items()}
    results = pd.DataFrame(
        _row(cell, rule, states[Run(cell.method, subset, seed)], groups[subset])
        for cell, rule in rules
        for subset in sweep.subsets
        for seed in sweep.seeds
    )
    if not any(cell.candidate for cell in sweep.cells):
        return results.drop(columns="candidate")
    return results.assign(chosen=_chosen(results))


def _test_groups(problem: Problem) -> list[str]:
    dataset = problem.dataset
    present = np.flatnonzero(dataset.group_sizes("test"))
    return [GROUP_PREFIX + dataset.group_names[group] for group in present]


def _row(cell: Cell, rule: str, state: RunState, groups: list[str]) -> dict[str, Any]:
    values = [np.nan] * (len(SCORES) + len(groups))
    epoch = state.epoch + 1
    if not state.diverged:
        scores, by_group = state.scores[rule], state.scores[rule]["test_by_group"]
        values = [scores["test"], min(by_group), scores["train"], scores["validation"], *by_group]
        epoch = state.best_epoch if rule == "best" else state.epoch
    return {
        "setting": cell.setting + (EARLY_STOPPED if rule == "best" else ""),
        "loss": cell.loss,
        "subset": state.run.subset,
        "seed": state.run.seed,
        "status": "diverged" if state.diverged else "finished",
        "epoch": epoch,
        **dict(zip([*SCORES, *groups], values, strict=True)),
        "candidate": cell.candidate,
    }


def _chosen(results: pd.DataFrame) -> pd.Series:
    """On each subset, the candidate that is best on validation. A diverged run scores 0."""
    contest = [results[key] for key in ("setting", "loss", "subset")]
    validation = results["validation_accuracy"].fillna(0)
    means = validation.groupby([*contest, results["candidate"]]).transform("mean")
    winners = means.groupby(contest).transform("idxmax")
    return results["candidate"] == results["candidate"][winners].to_numpy()
