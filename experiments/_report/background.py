"""What a sweep's report says besides the results: data, methods, curves and machines."""

from collections import Counter
from dataclasses import fields

import pandas as pd

from experiments._report.page import Background
from experiments._report.statistics import counted_runs
from experiments._report.tables import TextTable
from experiments._sweep.spec import PARTS, Cell, Method, Run, Sweep
from experiments._work import Problem, RunState


def describe(
    sweep: Sweep, problems: dict[int, Problem], states: dict[Run, RunState], results: pd.DataFrame
) -> Background:
    cells = {(cell.setting, cell.loss, cell.candidate): cell for cell in sweep.cells}
    curves: dict[str, dict[str, list[RunState]]] = {}
    used: dict[Cell, None] = {}
    for row in counted_runs(results).to_dict("records"):
        if cell := cells.get((row["setting"], row["loss"], row.get("candidate", ""))):
            state = states[Run(cell.method, row["subset"], row["seed"])]
            curves.setdefault(cell.setting, {}).setdefault(cell.loss, []).append(state)
            used[cell] = None
    return Background(
        notes=data_notes(problems),
        curves=curves,
        tables={
            "Data": _groups(next(iter(problems.values()))),
            "Methods": _methods(list(used)),
            "Provenance": _provenance(sweep, problems, states),
        },
    )


def data_notes(problems: dict[int, Problem]) -> list[str]:
    return list(dict.fromkeys(note for each in problems.values() for note in each.dataset.notes))


def _groups(problem: Problem) -> TextTable:
    dataset = problem.dataset
    columns = [dataset.group_names, *(dataset.group_sizes(part) for part in PARTS)]
    rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
    return TextTable(["Group", "Training", "Validation", "Test"], rows, 1)


def _methods(cells: list[Cell]) -> TextTable:
    rows = []
    for cell in cells:
        chosen = [
            f"{field.name} = {value:g}" if isinstance(value, float) else f"{field.name} = {value}"
            for field in fields(Method)
            if field.name != "formula"
            and (value := getattr(cell.method, field.name)) != field.default
        ]
        rows.append([cell.setting, cell.loss, ", ".join(chosen), cell.method.formula or ""])
    return TextTable(["Setting", "Loss", "Training and weights", "Loss of the margin z"], rows, 4)


def _provenance(
    sweep: Sweep, problems: dict[int, Problem], states: dict[Run, RunState]
) -> TextTable:
    model = next(iter(problems.values())).model
    start = f"weights {sweep.weights} ({model.digest[:16]})" if model.digest else "random weights"
    details = [f"{key} = {value}" for key, value in model.options.items()]
    if model.fingerprint:
        details.append(f"hash {model.fingerprint.operations[:16]}")
    rows = [["Model", ", ".join([model.name, *details, f"from {start}"])]]
    rows += [
        [f"Data subset {subset}", f"{sweep.data.name}, hash {problem.dataset.digest[:16]}"]
        for subset, problem in problems.items()
    ]
    machines = Counter(
        ", ".join(f"{key} {value}" for key, value in environment.items())
        for state in states.values()
        for environment in state.environments
    )
    rows += [[f"{count} of {len(states)} runs", machine] for machine, count in machines.items()]
    return TextTable(["What", "Record"], rows, 2)
