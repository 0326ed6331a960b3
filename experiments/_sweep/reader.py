"""Reading a sweep file or a preset."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiments._sweep.methods import read_cells
from experiments._sweep.spec import (
    MAX_CONCURRENT_RUNS,
    PARTS,
    USUAL_HIDDEN,
    Columns,
    DataSpec,
    EngineOptions,
    ModelFunction,
    Sweep,
)
from theory._errors import InputError
from theory._io.toml import REQUIRED, Fields, read_toml

PRESETS = Path(__file__).with_name("presets")
DATA_SETS = ("digits", "cifar10", "cifar10-gray", "celeba", "own")
MAX_RUNS = 100_000
MAX_HIDDEN_LAYERS, MAX_HIDDEN_UNITS = 100, 16_384


def preset_files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in PRESETS.glob("*.toml")))


def find_sweep(name: str | Path) -> Path:
    """A preset's file, or else the user's. A folder that is named like a preset is no obstacle."""
    presets = preset_files()
    typed = str(name).lower()
    if typed in presets:
        return presets[typed]
    if Path(name).is_file():
        return Path(name)
    close = difflib.get_close_matches(typed, presets, 1)
    hint = f"Did you mean {close[0]}?" if close else f"The presets are {', '.join(presets)}."
    raise InputError(f"{name} is neither a preset nor a file. {hint}")


def read_sweep(
    name: str | Path,
    *,
    data: Any = None,
    columns: Mapping[str, Any] | None = None,
    model: str | ModelFunction | None = None,
    keep_weights: bool = False,
    weights: str | Path | None = None,
    seeds: int | None = None,
    subsets: int | None = None,
    epochs: int | None = None,
) -> Sweep:
    """The options, where given, replace what the file says."""
    for option, value in (("seeds", seeds), ("subsets", subsets), ("epochs", epochs)):
        if value is not None and not 1 <= value <= MAX_RUNS:
            raise InputError(f"--{option} must be from 1 to {MAX_RUNS:,}, not {value}")
    path = find_sweep(name)
    fields = read_toml(path)
    fields.check_format(1)
    model_fields = fields.table("model")
    own_model = _model_name(model_fields.text("name", REQUIRED if model is None else ""))
    own_weights, hidden = _weights(model_fields, path.parent), _hidden(model_fields, own_model)
    chosen = _model_name(model) if isinstance(model, str) else model
    if chosen is not None and (not isinstance(chosen, str) or ":" in chosen):
        own_weights = None  # they are those of the file's own model
    own_seeds, own_subsets = _seeds(fields, "seeds", 10), _seeds(fields, "subsets", 1)
    sweep = Sweep(
        title=fields.text("title", path.stem),
        data=_data(fields.table("data"), path.parent, data, columns or {}),
        model=own_model if chosen is None else chosen,
        hidden=hidden,
        folder=path.parent,
        weights=own_weights if weights is None else str(weights),
        cells=read_cells(fields, epochs=epochs, keep_weights=keep_weights),
        seeds=own_seeds if seeds is None else tuple(range(seeds)),
        subsets=own_subsets if subsets is None else tuple(range(subsets)),
        engine=_engine(fields.table("engine")),
    )
    model_fields.finish()
    fields.finish()
    count = len(sweep.cells) * len(sweep.seeds) * len(sweep.subsets)
    if count > MAX_RUNS:
        raise fields.error(f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
    return sweep


def _model_name(typed: str) -> str:
    """Letter case matters only in the name of a Python function."""
    return typed.strip() if ":" in typed else typed.strip().lower()


def _hidden(fields: Fields, model: str) -> tuple[int, ...]:
    if "hidden" not in fields:
        return USUAL_HIDDEN
    if model != "mlp":
        raise fields.error("'hidden' goes with the model mlp")
    widths = _whole_numbers(fields, "hidden", 1)
    if len(widths) > MAX_HIDDEN_LAYERS or max(widths) > MAX_HIDDEN_UNITS:
        raise fields.error(
            f"'hidden' may have at most {MAX_HIDDEN_LAYERS} layers of {MAX_HIDDEN_UNITS:,} units"
        )
    return widths


def _weights(model: Fields, folder: Path) -> str | None:
    typed = model.text("weights", None)
    beside = typed and folder / Path(typed).expanduser()
    return str(beside) if beside and beside.is_file() else typed


def _whole_numbers(fields: Fields, key: str, least: int) -> tuple[int, ...]:
    values = fields.items(key)
    if not values or any(type(value) is not int or value < least for value in values):
        raise fields.error(f"'{key}' must be a whole number or a list of them, {least} or more")
    return tuple(values)


def _seeds(fields: Fields, key: str, default: int) -> tuple[int, ...]:
    """A count, or the seeds themselves."""
    if isinstance(fields.value(key, default), list):
        return tuple(dict.fromkeys(_whole_numbers(fields, key, 0)))
    return tuple(range(_count(fields, key, MAX_RUNS) or default))


def _count(fields: Fields, key: str, most: int) -> int | None:
    value = fields.integer(key, None)
    if value is not None and not 1 <= value <= most:
        raise fields.error(f"'{key}' must be from 1 to {most:,}, not {value}")
    return value


def _data(fields: Fields, folder: Path, data: Any, columns: Mapping[str, Any]) -> DataSpec:
    def beside_the_file(key: str) -> Path | None:
        typed = fields.text(key, None)
        return None if typed is None else folder / Path(typed).expanduser()

    path, given = beside_the_file("path"), None
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
    elif data is not None:
        path, given = None, data
    spec = DataSpec(
        name=fields.choice("name", DATA_SETS, "own"),
        path=path,
        given=given,
        columns=_columns(fields, columns),
        groups=beside_the_file("groups"),
        image_size=_count(fields, "image_size", 2048),
        sizes={part: _whole_numbers(fields, part, 1) for part in PARTS if part in fields},
    )
    fields.finish()
    if spec.groups and spec.name != "own":
        raise fields.error(f"'groups' goes with your own image folder, not with {spec.name}")
    if spec.name != "own" and (given is not None or spec.columns != Columns()):
        raise InputError(
            f"this sweep reads {spec.name}, so it takes no arrays, DataFrame or column names; "
            "for your own data, run the preset own-table, own-arrays or own-images"
        )
    return spec


def _columns(fields: Fields, options: Mapping[str, Any]) -> Columns:
    values: dict[str, Any] = {}
    for key in ("label", "group", "split", "decimal"):
        own, option = fields.text(key, None), options.get(key)
        values[key] = own if option is None else str(option)
    for key in ("ignore", "categorical"):
        own_names, option = fields.texts(key), options.get(key)
        names = [option] if isinstance(option, str | int) else option
        values[key] = tuple(map(str, own_names if names is None else names))
    return Columns(**values)


def _engine(fields: Fields) -> EngineOptions:
    usual = EngineOptions()
    options = EngineOptions(
        compile=fields.flag("compile", usual.compile),
        graphs=fields.flag("graphs", usual.graphs),
        concurrent_runs=(
            _count(fields, "concurrent_runs", MAX_CONCURRENT_RUNS) or usual.concurrent_runs
        ),
        workers=_count(fields, "workers", 1024),
        checkpoint_seconds=fields.number("checkpoint_seconds", usual.checkpoint_seconds),
        device=fields.choice("device", ("auto", "cpu"), usual.device),
        wait_seconds=fields.number("wait_seconds", usual.wait_seconds),
    )
    fields.finish()
    if options.checkpoint_seconds < 0:
        raise fields.error("'checkpoint_seconds' cannot be negative")
    if options.wait_seconds is not None and options.wait_seconds <= 0:
        raise fields.error("'wait_seconds' must be positive")
    return options
