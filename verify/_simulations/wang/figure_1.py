"""Figure 1: weights move the learned boundary under a polynomial tail, and not under logistic."""

import math
from typing import Any

import numpy as np

from theory._descent import Array
from theory._descent_flow import long_descent
from theory._losses import Loss, named_loss, poly_tail
from theory._mixture.sampling import reduced_rows
from theory._mixture.setting import LabelShift
from theory._mixture.simulation import Estimate
from verify._findings import Figure, Finding, Table
from verify._simulations.checks import COLOURS, conclude, new_figure, require_draws, shown, within

_SETTING = LabelShift(dim=2, signal=36, majority=100, minority=5)
_BAYES = np.array([1, -1]) / math.sqrt(2)
_VISIBLE = 1.0  # degrees


def _separable_rows(generator: np.random.Generator) -> Array:
    while True:
        rows = reduced_rows(_SETTING, generator)
        if (rows @ _BAYES > 0).all():
            return rows


def _trained(loss: Loss, rows: Array) -> Array:
    """The direction without weights, and with the unbiased weight tau."""
    weights = np.array([_SETTING.weights(1), _SETTING.weights(_SETTING.tau)])
    step = 1 / (2 * weights[1] @ (rows**2).sum(axis=1))
    run = long_descent(loss, rows, step=step, times=[1e100], weights=weights, exact_steps=100)
    return run.directions[-1]


def _angle(directions: Array) -> Array:
    """Degrees by which the boundary is turned from the Bayes one towards the minority."""
    return np.degrees(np.arctan2(directions[..., 1], directions[..., 0])) + 45


def _draw(panel: Any, title: str, rows: Array, directions: Array) -> None:
    majority = _SETTING.majority
    panel.scatter(*rows[:majority].T, s=10, color=COLOURS[5], label="majority")
    panel.scatter(*-rows[majority:].T, s=22, marker="^", color=COLOURS[4], label="minority")
    lines: list[tuple[Array, dict[str, Any]]] = [
        (_BAYES, {"color": "grey", "linestyle": ":", "label": "Bayes boundary"}),
        (directions[0], {"color": COLOURS[0], "linewidth": 2.5, "label": "no weights"}),
        (directions[1], {"color": COLOURS[1], "linestyle": "--", "label": "importance weights"}),
    ]
    for normal, style in lines:
        panel.axline((0, 0), (-normal[1], normal[0]), **style)
    panel.set(title=title, xlim=(-3, 10), ylim=(-3, 10), aspect="equal", xlabel="x₁", ylabel="x₂")


def boundaries(*, seed: int, draws: int = 12) -> Finding:
    require_draws(draws)
    generator = np.random.default_rng(seed)
    datasets = [_separable_rows(generator) for _ in range(draws)]
    losses = {"Logistic loss": named_loss("logistic"), "Polynomial tail": poly_tail()}
    figure, panels = new_figure(2)
    turns, gains, table = [], [], []
    for panel, (title, loss) in zip(panels, losses.items(), strict=True):
        directions = np.array([_trained(loss, rows) for rows in datasets])
        plain, weighted = _angle(directions).T
        turns.append(Estimate.of(plain - weighted))
        gains.append(Estimate.of(np.abs(plain) - np.abs(weighted)))
        table.append(
            [title, *(shown(Estimate.of(a), 3) for a in (plain, weighted, plain - weighted))]
        )
        _draw(panel, title, datasets[0], directions[0])
    figure.legend(*panels[0].get_legend_handles_labels(), frameon=False, loc="outside right center")
    return conclude(
        f"Weights turn the polynomial tail's boundary by {turns[1].mean:.1f} degrees, towards the "
        f"Bayes boundary, and the logistic loss's by {turns[0].mean:.2f}.",
        checks={
            "weights turn the logistic boundary by under a degree": within(turns[0], 0, _VISIBLE),
            "they bring the polynomial tail's over a degree nearer the Bayes boundary": (
                gains[1].interval[0] > _VISIBLE
            ),
        },
        controls={"they do that for the logistic loss too": gains[0].interval[0] > _VISIBLE},
        setting=f"{_SETTING}, kept if the Bayes boundary separates them; `w = tau`; step 1e100. "
        "The paper does not give its data, so these sizes are ours",
        seed=seed,
        draws=draws,
        interval=f"the polynomial tail's boundary comes {shown(gains[1], 3)} degrees nearer (95%)",
        slack=f"{gains[1].interval[0] - _VISIBLE:.1f} degrees",
        tables=[
            Table(
                "Degrees from the Bayes boundary towards the minority (mean and 95% interval)",
                ["loss", "no weights", "importance weights", "difference"],
                table,
            )
        ],
        figures=[
            Figure.of(figure, "Where gradient descent ends, on the first training set drawn.")
        ],
    )
