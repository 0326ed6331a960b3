"""A whole sweep, from its file to its report."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from theory._errors import needs_extra

with needs_extra("experiments"):
    from experiments._data import load_subsets
    from experiments._dispatch.dispatcher import Dispatcher, Progress
    from experiments._dispatch.local import LocalPool
    from experiments._dispatch.pool import Pool
    from experiments._engine.cards import find_cards
    from experiments._folder import Folder, holding
    from experiments._kept import INDEX, INDEX_MARK, write_index
    from experiments._own_model import OwnFunction
    from experiments._pretrained import load_model

from experiments._report.background import data_notes, describe
from experiments._report.page import REPORT_MARKS, write_report
from experiments._report.results import RESULTS_MARK, results_table, scored_runs
from experiments._report.tables import as_csv
from experiments._sweep.reader import read_sweep
from experiments._sweep.spec import USUAL_HIDDEN, ModelFunction, Run, Sweep
from experiments._work import Model, Problem, RunState
from theory._io.atomic import write_atomically
from theory._io.overwriting import refuse_foreign_files

_MARKS = REPORT_MARKS | {"results.csv": RESULTS_MARK, INDEX: INDEX_MARK}


def run(
    sweep: str | Path,
    *,
    out: str | Path,
    data: str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame | None = None,
    label: str | None = None,
    group: str | None = None,
    split: str | None = None,
    ignore: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    decimal: str | None = None,
    model: str | ModelFunction | None = None,
    weights: str | Path | None = None,
    keep_weights: bool = False,
    seeds: int | None = None,
    subsets: int | None = None,
    epochs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train a preset or a sweep file, write the report to `out`, and return results.csv's rows.

    The options are those of `tailproof-experiments run`. Besides, `data` may be a dict of arrays
    or a DataFrame, and `model` a function(input_shape, classes) that builds a torch.nn.Module.
    Runs that `out` already holds are not trained again, and those that were interrupted go on from
    their checkpoints. The command's notes are warnings of the logger "experiments".
    """
    columns = {"label": label, "group": group, "split": split, "decimal": decimal}
    read = read_sweep(
        sweep,
        data=data,
        columns={**columns, "ignore": ignore, "categorical": categorical},
        model=model,
        weights=weights,
        keep_weights=keep_weights,
        seeds=seeds,
        subsets=subsets,
        epochs=epochs,
    )
    logger = logging.getLogger("experiments")
    return run_sweep(read, Path(out), scheduler=scheduler, on_note=logger.warning)


def run_sweep(
    sweep: Sweep,
    out: Path,
    *,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> pd.DataFrame:
    said: set[str] = set()

    def say(*notes: str) -> None:
        """Every worker and every job may bring the same note."""
        for note in notes:
            if note not in said:
                said.add(note)
                on_note(note)

    refuse_foreign_files({out / name: mark for name, mark in _MARKS.items()}, option="--out")
    problems = load_problems(sweep)
    say(*data_notes(problems))
    if scheduler is None and sweep.engine.device != "cpu":
        say(*find_cards().notes)
    with holding(out):
        folder, keep = Folder(out, problems), sweep.rules_to_keep()
        states = {run: folder.load(run, keep[run.method]) for run in sweep.runs()}
        say(*_what_is_there(out, folder, states))
        if not all(state.ended for state in states.values()):
            Dispatcher(
                states, problems, folder, sweep.engine, on_progress=on_progress, on_notes=say
            ).finish(_pool(sweep, scheduler))
        results = results_table(sweep, problems, states)
        write_atomically(out / "results.csv", as_csv(results))
        write_index(out, problems, _index_rows(sweep, folder, states, results))
        write_report(
            out, sweep.title, results, background=describe(sweep, problems, states, results)
        )
    return results


def load_problems(sweep: Sweep) -> dict[int, Problem]:
    datasets = load_subsets(sweep.data, sweep.subsets)
    recipe = _recipe(sweep)
    # A table's width depends on the categories that a subset trains on.
    shapes = {dataset.input_shape: dataset for dataset in datasets.values()}
    models = {shape: load_model(recipe, sweep.weights, own) for shape, own in shapes.items()}
    return {subset: Problem(own, models[own.input_shape]) for subset, own in datasets.items()}


def _recipe(sweep: Sweep) -> Model:
    if not isinstance(sweep.model, str):
        function = OwnFunction.given(sweep.model)
    elif ":" in sweep.model:
        function = OwnFunction.named(sweep.model, sweep.folder)
    else:
        unusual = sweep.model == "mlp" and sweep.hidden != USUAL_HIDDEN
        return Model(name=sweep.model, options={"hidden": sweep.hidden} if unusual else {})
    return Model(name=function.name, function=function)


def _what_is_there(out: Path, folder: Folder, states: dict[Run, RunState]) -> list[str]:
    notes, ended = [], sum(state.ended for state in states.values())
    if begun := sum(state.ended or state.epoch > 0 for state in states.values()):
        notes.append(f"Of {len(states)} runs, {ended} are already done and {begun - ended} resume.")
    if again := sum(not state.ended and folder.has_result(run) for run, state in states.items()):
        notes.append(f"{again} finished runs are trained again, as their weights were not kept.")
    if others := folder.count_others(list(states)):
        notes.append(f"{out} also holds {others} runs of other configurations: kept, and not used.")
    return notes


def _index_rows(
    sweep: Sweep, folder: Folder, states: dict[Run, RunState], results: pd.DataFrame
) -> list[dict[str, Any]]:
    rows = []
    for (cell, rule, run), row in zip(scored_runs(sweep), results.to_dict("records"), strict=True):
        files = folder.kept_files(run, rule) if rule in states[run].kept else (None, None)
        rows.append(
            {key: row[key] for key in ("setting", "loss", "subset", "seed", "status")}
            | {"candidate": cell.candidate, "chosen": row.get("chosen", True)}
            | dict(zip(("weights", "logits"), files, strict=True))
        )
    return rows


def _pool(sweep: Sweep, scheduler: str | None) -> Pool:
    if scheduler is None:
        return LocalPool(sweep.engine.workers, sweep.engine.device)
    from experiments._dispatch.cluster import ClusterPool

    return ClusterPool(scheduler)
