"""A sweep's results: one row for each run and selection rule."""

from typing import Any

import numpy as np
import pandas as pd

from experiments._sweep.spec import WORST_GROUP, Cell, Run, Sweep
from experiments._work import Problem, RunState

GROUP_PREFIX = "group:"
SCORES = ("accuracy", "worst_group_accuracy", "train_accuracy", "validation_accuracy")
AUROC = "auroc"
VALIDATION_WORST = "validation_worst_group_accuracy"
"""Filled in only for the settings that select by it."""
RESULTS_MARK = r"\Asetting,loss,subset,seed,status,epoch,accuracy,worst_group_accuracy,"


def scored_runs(sweep: Sweep) -> list[tuple[Cell, str, Run]]:
    """What each row of the results is about, with its selection rule."""
    return [
        (cell, rule, Run(cell.method, subset, seed))
        for rule in ("final", "best")
        for cell in sweep.cells
        if rule in cell.rules
        for subset in sweep.subsets
        for seed in sweep.seeds
    ]


def results_table(
    sweep: Sweep, problems: dict[int, Problem], states: dict[Run, RunState]
) -> pd.DataFrame:
    groups = {subset: _test_groups(problem) for subset, problem in problems.items()}
    results = pd.DataFrame(
        _row(cell, rule, states[run], groups[run.subset]) for cell, rule, run in scored_runs(sweep)
    )
    if not any(cell.candidate for cell in sweep.cells):
        return results.drop(columns="candidate")
    return results.assign(chosen=_chosen(results))


def selection_score(results: pd.DataFrame) -> pd.Series:
    """The validation accuracy that each row is selected by."""
    balanced = results["validation_accuracy"]
    return results[VALIDATION_WORST].fillna(balanced) if VALIDATION_WORST in results else balanced


def _test_groups(problem: Problem) -> list[str]:
    dataset = problem.dataset
    present = np.flatnonzero(dataset.group_sizes("test"))
    return [GROUP_PREFIX + dataset.group_names[group] for group in present]


def _row(cell: Cell, rule: str, state: RunState, groups: list[str]) -> dict[str, Any]:
    values = [np.nan] * (len(SCORES) + len(groups))
    epoch, auroc, worst = state.epoch + 1, None, np.nan
    if not state.diverged:
        scores, by_group = state.scores[rule], state.scores[rule]["test_by_group"]
        values = [scores["test"], min(by_group), scores["train"], scores["validation"], *by_group]
        epoch = state.best_epoch if rule == "best" else state.epoch
        auroc, worst = scores.get("test_auroc"), scores.get("validation_worst_group", np.nan)
    return {
        "setting": cell.row_name(rule),
        "loss": cell.loss,
        "subset": state.run.subset,
        "seed": state.run.seed,
        "status": "diverged" if state.diverged else "finished",
        "epoch": epoch,
        **dict(zip([*SCORES, *groups], values, strict=True)),
        AUROC: np.nan if auroc is None else auroc,
        **({VALIDATION_WORST: worst} if cell.method.selection == WORST_GROUP else {}),
        "candidate": cell.candidate,
    }


def _chosen(results: pd.DataFrame) -> pd.Series:
    """On each subset, the candidate that is best on validation. A diverged run scores 0."""
    contest = [results[key] for key in ("setting", "loss", "subset")]
    validation = selection_score(results).fillna(0)
    means = validation.groupby([*contest, results["candidate"]]).transform("mean")
    winners = means.groupby(contest).transform("idxmax")
    return results["candidate"] == results["candidate"][winners].to_numpy()
