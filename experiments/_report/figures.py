"""The report's pictures, as SVG."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from experiments._work import RunState

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
STARS = ((0.005, "**"), (0.05, "*"))
CURVES = {
    "train_loss": "Training objective",
    "train_accuracy": "Training accuracy",
    "validation_accuracy": "Balanced validation\naccuracy",
}
MAX_CURVE_POINTS = 400
_STYLE = {
    "text.parse_math": False,  # users' names are text, dollar signs and all
    "svg.hashsalt": "tailproof",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Picture(NamedTuple):
    svg: bytes
    caption: str


@contextmanager
def _canvas(width: float, height: float, file: io.BytesIO) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(file, format="svg", metadata={"Date": None})


def colours_of(losses: Sequence[str]) -> dict[str, str]:
    return {loss: COLOURS[position % len(COLOURS)] for position, loss in enumerate(losses)}


def _legend(figure: Figure, colours: dict[str, str], shown: set[str]) -> None:
    losses = [loss for loss in colours if loss in shown]
    lines = [Line2D([], [], color=colours[loss], linewidth=3) for loss in losses]
    figure.legend(lines, losses, loc="outside upper center", ncols=5, frameon=False)


def accuracy_figure(summary: pd.DataFrame, runs: pd.DataFrame, colours: dict[str, str]) -> bytes:
    """A column for each setting, with every run, the means and their standard errors."""
    file = io.BytesIO()
    settings = dict(list(summary.groupby("setting", sort=False)))
    accuracies = runs.groupby(["setting", "loss"])["accuracy"]
    with _canvas(min(max(6.0, 0.75 * len(summary)), 12), 3.6, file) as figure:
        axes = figure.subplots()
        position, centres = 0.0, []
        for cells in settings.values():
            centres.append(position + (len(cells) - 1) / 2)
            for _, cell in cells.iterrows():
                points = accuracies.get_group((cell["setting"], cell["loss"]))
                _draw_cell(axes, position, cell, points.dropna(), colours[cell["loss"]])
                position += 1
            position += 1
        axes.set_xticks(centres, list(map(str, settings)))
        axes.set(xlim=(-1, position - 1), ylabel="Test accuracy")
        axes.margins(y=0.12)
        axes.grid(axis="y", alpha=0.25)
        _legend(figure, colours, set(summary["loss"]))
    return file.getvalue()


def _draw_cell(axes: Axes, x: float, cell: pd.Series, points: pd.Series, colour: str) -> None:
    spread = np.linspace(-0.3, 0.3, len(points) + 2)[1:-1]
    axes.scatter(x + spread, points, s=10, color=colour, alpha=0.35, linewidths=0)
    error = np.nan_to_num(cell["standard_error"])
    axes.errorbar(x, cell["mean"], error, fmt="_", color=colour, markersize=22, mew=2, capsize=3)
    stars = next((mark for level, mark in STARS if cell["p_holm"] < level), "")
    note = f"{stars}\n{cell['diverged']} diverged" if cell["diverged"] else stars
    size = 8 if cell["diverged"] else 12
    axes.text(x, 1, note, transform=axes.get_xaxis_transform(), ha="center", va="top", size=size)


def curves_figure(runs: dict[str, dict[str, list[RunState]]], colours: dict[str, str]) -> bytes:
    """A column for each setting. Lines are medians over runs, and bands span all of them."""
    file = io.BytesIO()
    with _canvas(max(6.0, 3.0 * len(runs)), 6.2, file) as figure:
        grid = figure.subplots(len(CURVES), len(runs), sharex="col", sharey="row", squeeze=False)
        for column, (setting, by_loss) in zip(grid.T, runs.items(), strict=True):
            column[0].set_title(setting)
            column[-1].set_xlabel("Epoch")
            column[-1].locator_params(axis="x", integer=True)
            for axes, key in zip(column, CURVES, strict=True):
                axes.grid(alpha=0.25)
                for loss, states in by_loss.items():
                    _draw_curve(axes, [getattr(state, key) for state in states], colours[loss])
        for axes, label in zip(grid[:, 0], CURVES.values(), strict=True):
            axes.set_ylabel(label)
        states = [state for by_loss in runs.values() for cell in by_loss.values() for state in cell]
        if min((loss for state in states for loss in state.train_loss), default=0) > 0:
            grid[0, 0].set_yscale("log")
            grid[0, 0].yaxis.set_major_formatter("{x:g}")
            grid[0, 0].yaxis.set_minor_formatter("")
        _legend(figure, colours, {loss for by_loss in runs.values() for loss in by_loss})
    return file.getvalue()


def _draw_curve(axes: Axes, histories: list[list[float]], colour: str) -> None:
    # Runs that diverged are shorter, and count for as long as they lasted.
    values = pd.DataFrame(histories)
    if values.empty:
        return
    last = values.shape[1] - 1
    values = values[np.unique(np.linspace(0, last, MAX_CURVE_POINTS).round().astype(int))]
    epochs, marker = values.columns + 1, "" if last else "o"
    axes.plot(epochs, values.median().to_numpy(), color=colour, linewidth=1.3, marker=marker)
    axes.fill_between(epochs, values.min(), values.max(), color=colour, alpha=0.15, linewidth=0)
