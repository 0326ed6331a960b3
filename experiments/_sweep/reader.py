"""Reading a sweep file or a preset."""

import difflib
from pathlib import Path

from experiments._sweep.methods import read_cells
from experiments._sweep.spec import MAX_CONCURRENT_RUNS, PARTS, DataSpec, EngineOptions, Sweep
from theory._errors import InputError
from theory._io.toml import Fields, read_toml

PRESETS = Path(__file__).with_name("presets")
DATA_SETS = ("digits", "cifar10", "cifar10-gray", "celeba", "own")
MAX_RUNS = 100_000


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
    data: str | Path | None = None,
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
    model = fields.table("model")
    own_weights = _weights(model, path.parent)
    own_seeds, own_subsets = _seeds(fields, "seeds", 10), _seeds(fields, "subsets", 1)
    sweep = Sweep(
        title=fields.text("title", path.stem),
        data=_data(fields.table("data"), path.parent, data),
        model=model.text("name").strip().lower(),
        weights=own_weights if weights is None else str(weights),
        cells=read_cells(fields, epochs=epochs),
        seeds=own_seeds if seeds is None else tuple(range(seeds)),
        subsets=own_subsets if subsets is None else tuple(range(subsets)),
        engine=_engine(fields.table("engine")),
    )
    model.finish()
    fields.finish()
    count = len(sweep.cells) * len(sweep.seeds) * len(sweep.subsets)
    if count > MAX_RUNS:
        raise fields.error(f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
    return sweep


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


def _data(fields: Fields, folder: Path, path: str | Path | None) -> DataSpec:
    def beside_the_file(key: str) -> Path | None:
        typed = fields.text(key, None)
        return None if typed is None else folder / Path(typed).expanduser()

    own_path = beside_the_file("path")
    spec = DataSpec(
        name=fields.choice("name", DATA_SETS, "own"),
        path=own_path if path is None else Path(path).expanduser(),
        groups=beside_the_file("groups"),
        image_size=_count(fields, "image_size", 2048),
        sizes={part: _whole_numbers(fields, part, 1) for part in PARTS if part in fields},
    )
    fields.finish()
    if spec.groups and spec.name != "own":
        raise fields.error(f"'groups' goes with your own image folder, not with {spec.name}")
    return spec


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
    )
    fields.finish()
    if options.checkpoint_seconds < 0:
        raise fields.error("'checkpoint_seconds' cannot be negative")
    return options
