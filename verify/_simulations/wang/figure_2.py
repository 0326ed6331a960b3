"""Figure 2: test error against the imbalance (left) and against the weight (right)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from theory._descent import Array
from theory._mixture.mean_gram import balancing_weight
from theory._mixture.simulation import MAX_MARGIN, Classifier, Estimate, compare
from verify._findings import Cell, Figure, Finding, Table
from verify._simulations.checks import conclude, new_figure, require_draws, shown, within
from verify._simulations.wang.theorems import FIGURE_2

_MINORITIES = (50, 40, 33, 25, 20, 16, 13, 11, 9, 7, 5)
_LABELS = ("w = τ³", "w = τ", "w = 1", "max-margin")


def _plot(panel: Any, xs: Any, errors: Array | list[Array], label: str, style: str = "-") -> None:
    """The mean, in a band that holds 90% of the draws."""
    (line,) = panel.plot(xs, np.mean(errors, axis=1), style, label=label)
    low, high = np.quantile(errors, [0.05, 0.95], axis=1)
    panel.fill_between(xs, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def error_against_imbalance(*, seed: int, draws: int = 50) -> Finding:
    require_draws(draws)
    settings = [
        replace(FIGURE_2, majority=FIGURE_2.n - size, minority=size) for size in _MINORITIES
    ]
    errors = np.empty((len(_LABELS), len(settings), draws))
    for column, setting in enumerate(settings):
        classifiers = [*(Classifier(weight=setting.tau**k) for k in (3, 1, 0)), MAX_MARGIN]
        errors[:, column] = [
            e.balanced for e in compare(setting, classifiers, draws=draws, seed=seed)
        ]

    def least_lead(best: int) -> float:
        """The lowest end of the paired intervals for log(another's error / this one's)."""
        logs = np.log(errors[:, 1:])  # at tau = 1 all the weights are 1
        gaps = np.delete(logs - logs[best], best, axis=0).reshape(-1, draws)
        return min(Estimate.of(gap).interval[0] for gap in gaps)

    figure, panels = new_figure(2)
    taus = [setting.tau for setting in settings]
    for panel, scale in zip(panels, ("linear", "log"), strict=True):
        for curve, label in zip(errors, _LABELS, strict=True):
            _plot(panel, taus, curve, label, "--" if label == "max-margin" else "-")
        panel.set(xlabel="imbalance ratio τ", ylabel="balanced test error", yscale=scale)
    panels[0].legend(frameon=False)
    table: list[list[Cell]] = [
        [f"{tau:.3g}", *(shown(Estimate.of(curve[column]), 3) for curve in errors)]
        for column, tau in enumerate(taus)
    ]
    return conclude(
        "At every imbalance above 1, `w = tau^3` has the lowest error of the four. Without weights "
        f"the error grows with `tau`, to {errors[2, -1].mean():.3f}, as max-margin's does.",
        checks={
            "`w = tau^3` beats the other three at every `tau > 1`": least_lead(0) > 0,
            "the unweighted errors rise with `tau`": (np.diff(errors[2:].mean(axis=2)) > 0).all(),
        },
        controls={"`w = tau` beats the other three": least_lead(1) > 0},
        setting="`d = 10^6`, `norm(mu)^2 = d^0.502`, `n = 100`, `alpha = 1`",
        seed=seed,
        draws=f"{draws} at each imbalance",
        interval="Student's 95% interval for each paired difference of log errors",
        slack=f"the next best error is at least {math.exp(least_lead(0)):.3g} times as large",
        tables=[Table("Balanced test error (mean and 95% interval)", ["τ", *_LABELS], table)],
        figures=[
            Figure.of(
                figure,
                "Figure 2, left panel, on linear and log scales. Bands hold 90% of draws.",
            )
        ],
    )


def error_against_weight(*, seed: int, draws: int = 50) -> Finding:
    require_draws(draws)
    tau, powers = FIGURE_2.tau, np.linspace(0, 5, 21)
    classifiers = [Classifier(weight=tau**power) for power in powers]
    errors = dict(zip(powers, compare(FIGURE_2, classifiers, draws=draws, seed=seed), strict=True))
    gaps = {k: Estimate.of(errors[k].log_majority - errors[k].log_minority) for k in (1, 3)}
    parts = ("majority", "minority", "balanced")

    figure, panels = new_figure(2)
    for panel, scale in zip(panels, ("linear", "log"), strict=True):
        for part in parts:
            curve = [getattr(e, part) for e in errors.values()]
            _plot(panel, tau**powers, curve, part, "--" if part == "balanced" else "-")
        for power, label in ((1, "τ"), (3, "τ³")):
            panel.axvline(tau**power, color="grey", linestyle=":")
            panel.text(tau**power, 1.01, label, ha="center", transform=panel.get_xaxis_transform())
        panel.set(xlabel="minority weight w", ylabel="test error", xscale="log", yscale=scale)
    panels[1].set_ylim(1e-6, 1)
    panels[1].legend(frameon=False, loc="lower left")
    ratio = math.exp(gaps[3].mean)
    return conclude(
        f"At `w = tau^3` the majority's error is {ratio:.2f} times the minority's, against "
        f"{math.exp(gaps[1].mean):.0e} times at `w = tau`. They are equal at "
        f"`w = {balancing_weight(FIGURE_2):.0f}`, a little below `tau^3 = {tau**3:.0f}`.",
        checks={
            "at `w = tau^3` the errors are within a factor of 2": within(gaps[3], 0, math.log(2))
        },
        controls={"at `w = tau` they are too": within(gaps[1], 0, math.log(2))},
        setting=f"{FIGURE_2}; `alpha = 1`",
        seed=seed,
        draws=draws,
        interval="the ratio of the errors is from {:.2f} to {:.2f} (95%)".format(
            *np.exp(gaps[3].interval)
        ),
        slack=f"a factor of {2 / math.exp(max(map(abs, gaps[3].interval))):.2f}",
        tables=[
            Table(
                "Test error (mean and 95% interval)",
                ["weight", *parts],
                [
                    [label, *(shown(Estimate.of(getattr(errors[k], part)), 3) for part in parts)]
                    for k, label in enumerate(("1", "τ", "τ²", "τ³", "τ⁴"))
                ],
            )
        ],
        figures=[
            Figure.of(
                figure,
                "Figure 2, right panel, on linear and log scales. Bands hold 90% of draws.",
            )
        ],
    )
