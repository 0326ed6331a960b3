"""The tailproof-experiments command. Heavy imports wait until a subcommand needs them."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from theory._errors import InputError, MissingExtraError, needs_extra

BAD_INPUT = 2

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
DecimalMark = Annotated[
    str | None, typer.Option(metavar="MARK", help="The decimal mark, if it is in doubt.")
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=meaning)


@app.callback()
def experiments() -> None:
    """Train deep networks under importance weights, and compare losses with honest statistics.

    \b
    Example:
      tailproof-experiments run digits
    """


@app.command()
def run(
    sweep: Annotated[
        str | None,
        typer.Argument(
            metavar="PRESET_OR_FILE",
            help="A preset or a TOML file. Default: own-table for a table, cifar10 for other "
            "--data or with an NVIDIA GPU, or else digits.",
        ),
    ] = None,
    data: Annotated[Path | None, typer.Option(help="The data's CSV, .npz or folder.")] = None,
    label: Annotated[str | None, _column("The column of classes.")] = None,
    group: Annotated[str | None, _column("A column that divides the classes into groups.")] = None,
    split: Annotated[str | None, _column("A column that says train, validation or test.")] = None,
    ignore: Annotated[list[str] | None, _column("Leave this column out. Repeatable.")] = None,
    categorical: Annotated[
        list[str] | None, _column("Read this column as categories. Repeatable.")
    ] = None,
    decimal: DecimalMark = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A model's name, or module:function, which is run."),
    ] = None,
    keep_weights: Annotated[
        bool, typer.Option("--keep-weights", help="Keep each run's weights and logits.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="Where results go. Default: out/ and the sweep's name.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="How many training seeds.")] = None,
    subsets: Annotated[int | None, typer.Option(help="How many data subsets.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Epochs for every run.")] = None,
    weights: Annotated[
        str | None,
        typer.Option(help="Initial weights: imagenet, none, a file, or timm/resnet50.a1_in1k."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Dask cluster.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Train a sweep and write report.html and results.csv.

    If it is interrupted, the same command resumes it. With more --seeds, only the new ones train.

    \b
    Examples:
      tailproof-experiments run digits --seeds 3
      tailproof-experiments run cifar10 --out out/cifar10
      tailproof-experiments run own-images --data photos/
      tailproof-experiments run own-table --data loans.csv --label default --keep-weights
    """
    from experiments._sweep.reader import read_sweep
    from experiments._terminal import errors, show_summary, showing_progress

    name = sweep or _usual_preset(data, label, scheduler)
    columns = {"label": label, "group": group, "split": split, "decimal": decimal}
    read = read_sweep(
        name,
        data=data,
        columns={**columns, "ignore": ignore or None, "categorical": categorical or None},
        model=model,
        weights=weights,
        keep_weights=keep_weights,
        seeds=seeds,
        subsets=subsets,
        epochs=epochs,
    )
    out = out or Path("out", Path(name).stem)
    errors.print(f"{read.title}: {len(read.runs())} runs")
    if name == "cifar10" and not (scheduler or _has_gpu()):
        errors.print("Without an NVIDIA GPU each run may take hours. cifar10-small takes minutes.")

    from experiments._report.statistics import summarize
    from experiments._run import run_sweep

    with showing_progress() as update:
        results = run_sweep(
            read, out, scheduler=scheduler, on_progress=update, on_note=errors.print
        )
    show_summary(summarize(results), as_json=as_json, report=str(out / "report.html"))
    if sweep is None and name == "digits":
        errors.print(
            "There is no NVIDIA GPU that torch can use, so this was the small digits preset. For "
            "real images without one: tailproof-experiments run cifar10-small. For the paper's "
            "table, with one: tailproof-experiments run cifar10"
        )


@app.command()
def report(
    file: Annotated[Path, typer.Argument(help="A CSV with setting, loss, seed and accuracy.")],
    baseline: Annotated[
        str | None, typer.Option(metavar="LOSS", help="Compare with this. Default: cross-entropy.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write report.html, table.csv and table.tex here.")
    ] = None,
    decimal: DecimalMark = None,
    as_json: JsonFlag = False,
) -> None:
    """Give means, intervals and paired tests for any per-seed table.

    \b
    Example:
      tailproof-experiments report out/digits/results.csv
    """
    from experiments._report.reading import read_results
    from experiments._report.statistics import summarize
    from experiments._terminal import show_summary

    results = read_results(file, decimal=decimal)
    summary, written = summarize(results, baseline=baseline), {}
    if out:
        from experiments._report.page import REPORT_MARKS, write_report
        from theory._io.overwriting import refuse_foreign_files

        if file.resolve() == (out / "table.csv").resolve():
            raise InputError(f"the summary would replace {file}; pass another --out")
        marks = {out / name: mark for name, mark in REPORT_MARKS.items()}
        refuse_foreign_files(marks, option="--out")
        write_report(out, file.name, results, baseline=baseline)
        written = {"report": str(out / "report.html")}
    show_summary(summary, as_json=as_json, **written)


@app.command()
def presets(
    name: Annotated[str | None, typer.Argument(help="Print this preset's file.")] = None,
) -> None:
    """List the presets, or print one as the start of your own sweep.

    \b
    Example:
      tailproof-experiments presets digits > mine.toml
    """
    from experiments._sweep.reader import find_sweep, preset_files
    from theory._io.toml import read_toml

    if name:
        print(find_sweep(name).read_text(encoding="utf-8", errors="replace"), end="")
        return
    for preset, path in preset_files().items():
        print(f"{preset:20}{read_toml(path).text('title')}")


def _usual_preset(data: Path | None, label: str | None, scheduler: str | None) -> str:
    if label or (data and data.suffix.lower() in (".csv", ".tsv")):
        return "own-table"
    return "cifar10" if data or scheduler or _has_gpu() else "digits"


def _has_gpu() -> bool:
    with needs_extra("experiments"):
        from experiments._engine.cards import find_cards

    return bool(find_cards().usable)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow locale must not cost the table
    try:
        app(prog_name="tailproof-experiments")
    except (InputError, MissingExtraError) as error:
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
