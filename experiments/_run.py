"""A whole sweep, from its file to its report."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from theory._errors import needs_extra

with needs_extra("experiments"):
    from experiments._data import load_subsets
    from experiments._dispatch.dispatcher import Dispatcher, Progress
    from experiments._dispatch.local import LocalPool
    from experiments._dispatch.pool import Pool
    from experiments._folder import Folder, holding
    from experiments._pretrained import load_model

from experiments._report.background import data_notes, describe
from experiments._report.page import write_report
from experiments._report.results import results_table
from experiments._report.tables import as_csv
from experiments._sweep.reader import read_sweep
from experiments._sweep.spec import Sweep
from experiments._work import Problem
from theory._io.atomic import write_atomically


def run(
    sweep: str | Path,
    *,
    out: str | Path,
    data: str | Path | None = None,
    weights: str | Path | None = None,
    seeds: int | None = None,
    subsets: int | None = None,
    epochs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train a preset or a sweep file, write the report to `out`, and return results.csv's rows.

    The options are those of `tailproof-experiments run`. Runs that `out` already holds are not
    trained again, and those that were interrupted go on from their checkpoints.
    """
    read = read_sweep(
        sweep, data=data, weights=weights, seeds=seeds, subsets=subsets, epochs=epochs
    )
    return run_sweep(read, Path(out), scheduler=scheduler)


def run_sweep(
    sweep: Sweep,
    out: Path,
    *,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> pd.DataFrame:
    problems = load_problems(sweep)
    for note in data_notes(problems):
        on_note(note)
    with holding(out):
        folder, runs = Folder(out, problems), sweep.runs()
        states = {run: folder.load(run) for run in runs}
        ended = sum(state.ended for state in states.values())
        if begun := sum(state.ended or state.epoch > 0 for state in states.values()):
            on_note(f"Of {len(runs)} runs, {ended} are already done and {begun - ended} resume.")
        if others := folder.count_others(runs):
            on_note(f"{out} also holds {others} runs of other configurations: kept, and not used.")
        if ended < len(runs):
            Dispatcher(
                states, problems, folder, sweep.engine, on_progress=on_progress, on_note=on_note
            ).finish(_pool(sweep, scheduler))
        results = results_table(sweep, problems, states)
        write_atomically(out / "results.csv", as_csv(results))
        write_report(
            out, sweep.title, results, background=describe(sweep, problems, states, results)
        )
    return results


def load_problems(sweep: Sweep) -> dict[int, Problem]:
    datasets = load_subsets(sweep.data, sweep.subsets)
    model = load_model(sweep.model, sweep.weights, datasets[sweep.subsets[0]])
    return {subset: Problem(dataset, model) for subset, dataset in datasets.items()}


def _pool(sweep: Sweep, scheduler: str | None) -> Pool:
    if scheduler is None:
        return LocalPool(sweep.engine.workers)
    from experiments._dispatch.cluster import ClusterPool

    return ClusterPool(scheduler)
