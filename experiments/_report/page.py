"""Writes report.html, and Table 1 as CSV and LaTeX."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd

from experiments._report import figures, tables
from experiments._report.figures import Picture
from experiments._report.statistics import counted_runs, summarize
from experiments._report.tables import TextTable
from experiments._sweep.spec import EARLY_STOPPED
from experiments._work import RunState
from theory._io.atomic import write_atomically

# Pictures of more than this are unreadable. The tables always hold everything.
MAX_DRAWN_ROWS = 120
MAX_DRAWN_CURVES = 12
# What shows that a file of this name is ours. Every release has written these.
REPORT_MARKS = {
    "report.html": r"\.first \{ border-top: 1px solid #d8dadf; \}",
    "table.csv": r"\A(dataset,)?setting,loss,runs,diverged,mean,standard_error,",
    "table.tex": r"\A% Needs \\usepackage\{booktabs\}\s+\\begin\{tabular\}",
}


@dataclass(frozen=True, kw_only=True)
class Background:
    """What a sweep knows beyond its table."""

    notes: list[str] = field(default_factory=list)
    curves: dict[str, dict[str, list[RunState]]] = field(default_factory=dict)
    """Runs by setting and loss."""
    tables: dict[str, TextTable] = field(default_factory=dict)


def write_report(
    out: Path,
    title: str,
    results: pd.DataFrame,
    *,
    baseline: str | None = None,
    background: Background | None = None,
) -> None:
    background = background or Background()
    runs, summary = counted_runs(results), summarize(results, baseline=baseline)
    table = tables.comparison_table(summary)
    colours = figures.colours_of(list(summary["loss"].unique()))
    pictures: list[Picture] = []
    if len(summary) <= MAX_DRAWN_ROWS:
        pictures += _accuracy_pictures(summary, runs, colours)
    if 0 < len(background.curves) <= MAX_DRAWN_CURVES:
        caption = (
            "Training curves: the median over runs, in a band from the lowest to the highest. "
            "Training figures are averages over each epoch's batches."
        )
        pictures.append(Picture(figures.curves_figure(background.curves, colours), caption))
    several = runs["subset"].nunique() > 1
    further = {
        "Training accuracy, groups and AUROC": tables.detail_table(summary),
        "Each data subset, with seeds as the samples": (
            _by_subset(runs, baseline) if several else None
        ),
        "Tuning on validation": tables.tuning_table(results),
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    page = environment.get_template("report.html.j2").render(
        title=title,
        notes=background.notes,
        table=table,
        baselines=tables.baselines_in_words(summary),
        weighted="IW" in set(summary["setting"]),
        several_subsets=several,
        diverged=summary["diverged"].any(),
        pictures=[(base64.b64encode(svg).decode(), caption) for svg, caption in pictures],
        further={name: found for name, found in further.items() if found},
        background=background.tables,
    )
    write_atomically(out / "table.csv", tables.as_csv(summary))
    write_atomically(out / "table.tex", tables.as_latex(table))
    write_atomically(out / "report.html", page)


def _accuracy_pictures(
    summary: pd.DataFrame, runs: pd.DataFrame, colours: dict[str, str]
) -> Iterator[Picture]:
    for dataset, own_runs in runs.groupby("dataset", sort=False):
        cells = summary[summary["dataset"] == dataset] if "dataset" in summary else summary
        settings = cells["setting"].astype(str)
        stopped = settings.str.endswith(EARLY_STOPPED)
        # As in the paper, the first setting that was stopped early is also shown unstopped.
        beside = settings.isin(settings[stopped].head(1).str.removesuffix(EARLY_STOPPED))
        of = f" ({dataset})" if dataset else ""
        for shown, heading in (
            (~stopped, f"Figure 3{of}. At the last epoch."),
            (stopped | beside, f"Figure 4{of}. With early stopping (ES) on validation."),
        ):
            if shown.any():
                yield Picture(
                    figures.accuracy_figure(cells[shown], own_runs, colours),
                    f"{heading} Dots are runs; bars are means with their standard errors. "
                    "* and ** mark gains with Holm's p below 0.05 and 0.005.",
                )


def _by_subset(runs: pd.DataFrame, baseline: str | None) -> TextTable:
    parts = [
        summarize(rows, baseline=baseline).assign(subset=subset)
        for subset, rows in runs.groupby("subset", sort=False)
    ]
    return tables.comparison_table(pd.concat(parts, ignore_index=True))
