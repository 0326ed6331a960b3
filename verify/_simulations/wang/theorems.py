"""Theorems 3.2 and 3.3, inside their hypotheses and outside them."""

import math

import numpy as np
from scipy.special import ndtri

from theory._mixture.setting import LabelShift, scaling_example
from theory._mixture.simulation import MAX_MARGIN, Classifier, Estimate, compare
from verify._findings import Cell, Figure, Finding, Table
from verify._findings.statistics import failure_bound
from verify._simulations.checks import conclude, new_figure, require_draws, shown

FIGURE_2 = LabelShift(dim=1e6, signal=1e6**0.502, majority=91, minority=9)
SHARP_CONSTANT = 1 / float(ndtri(3 / 4))

_DELTA = 0.1
# The scaling example at d = 1e10, with the minority size 3.07 rounded up.
_ROUNDED_UP = LabelShift(dim=1e10, signal=1e10**0.525, majority=96, minority=4)
# There |mu|^4/d stays below 6, so Theorem 3.2's bound is weak. In these it is 100.
_STRONG_SIGNAL = [
    LabelShift(dim=1e14, signal=1e8, majority=99, minority=1),
    LabelShift(dim=1e14, signal=1e8, majority=10, minority=10),
    LabelShift(dim=1e30, signal=1e16, majority=196, minority=4),
]


def imbalance_score(setting: LabelShift) -> float:
    """tau sqrt(d) / (sqrt(n) |mu|^2), which Theorem 3.3 needs to be at least c'."""
    return setting.tau * math.sqrt(setting.dim / setting.n) / setting.signal


def _described(setting: LabelShift) -> list[Cell]:
    sizes = f"{setting.majority} / {setting.minority}"
    constant = setting.largest_constant(_DELTA)
    return [f"{setting.dim:.0e}", f"{setting.signal:.3g}", sizes, f"{constant:.3g}"]


def weighted_error_bound(*, seed: int, draws: int = 30, c: float = 0.25) -> Finding:
    """Theorem 3.2: the error is at most exp(-c |mu|^4/d) for tau^3/2 <= w <= 2 tau^3."""
    require_draws(draws)
    settings = [*map(scaling_example, (1e10, 1e12, 1e15)), *_STRONG_SIGNAL]
    table: list[list[Cell]] = []
    bounds, control_bounds, largest = [], [], []
    for setting in settings:
        weights = [*(factor * setting.tau**3 for factor in (0.5, 1, 2)), setting.tau]
        errors = compare(setting, [Classifier(weight=w) for w in weights], draws=draws, seed=seed)
        # The largest c with which each draw meets the bound.
        met = np.array([-e.log_balanced * setting.dim / setting.signal**2 for e in errors])
        bounds.append(failure_bound(int((met[:3] < c).any(axis=0).sum()), draws))
        control_bounds.append(failure_bound(int((met[3] < c).sum()), draws))
        largest.append(met[:3].min())
        means = [shown(Estimate.of(e.balanced), 3) for e in errors[:3]]
        bound = math.exp(-c * setting.signal**2 / setting.dim)
        table.append([*_described(setting), *means, f"{bound:.3g}", f"{largest[-1]:.3g}"])
    return conclude(
        f"With `c = {c:g}` the bound held at both ends and the middle of the weight's range, in "
        f"{len(settings)} settings inside the hypotheses, from `d = 10^10` to `d = 10^30`.",
        checks={
            "every setting meets Appendix B": all(s.largest_constant(_DELTA) > 1 for s in settings),
            f"the bound fails with probability below `delta = {_DELTA}`": max(bounds) <= _DELTA,
        },
        controls={
            "the bound holds for the unbiased weight `w = tau`": max(control_bounds) <= _DELTA
        },
        setting="the scaling example, and three settings with `norm(mu)^4/d = 100`; `alpha = 1`",
        seed=seed,
        draws=f"{draws} in each setting",
        interval=f"at most {max(bounds):.1%} of training sets fail (Clopper-Pearson, 95%)",
        slack=f"every draw meets the bound with `c = {min(largest):.3g}`",
        tables=[
            Table(
                "Balanced test error (mean and 95% interval)",
                ["d", "|μ|²", "P / N", "C", "w = τ³/2", "w = τ³", "w = 2τ³", "bound", "largest c"],
                table,
            )
        ],
    )


def max_margin_error_bound(
    *, seed: int, draws: int = 30, c: float = 1.05, c_prime: float = 1.5
) -> Finding:
    """Theorem 3.3: the error is at least Phi(-c/score)/2, and 1/8 once the score reaches c'."""
    require_draws(draws)
    settings = [scaling_example(10.0**power) for power in range(10, 16)]
    table: list[list[Cell]] = []
    bounds, control_bounds, least, needed, curves = [], [], [], [], []
    for setting in settings:
        classifiers = [MAX_MARGIN, Classifier(weight=setting.tau**3)]
        margin, weighted = (
            e.balanced for e in compare(setting, classifiers, draws=draws, seed=seed)
        )
        met = -ndtri(2 * margin) * imbalance_score(setting)  # the least c for each draw
        bounds.append(failure_bound(int(((met > c) | (margin < 1 / 8)).sum()), draws))
        control_bounds.append(failure_bound(int((weighted < 1 / 8).sum()), draws))
        least.append(margin.min())
        needed.append(met.max())
        curves.append([margin.mean(), weighted.mean()])
        estimates = [shown(Estimate.of(errors)) for errors in (margin, weighted)]
        table.append([*_described(setting), f"{imbalance_score(setting):.3g}", *estimates])
    figure, (panel,) = new_figure()
    for curve, label in zip(np.transpose(curves), ("max-margin", "α = 1, w = τ³"), strict=True):
        panel.loglog([setting.dim for setting in settings], curve, "o-", label=label)
    panel.axhline(1 / 8, color="grey", linestyle=":", label="1/8")
    panel.set(xlabel="dimension d", ylabel="balanced test error", ylim=(None, 1))
    panel.legend(frameon=False)
    return conclude(
        f"Along the scaling example from `d = 10^10` to `d = 10^15`, max-margin's error never fell "
        f"below {min(least):.4f}. Both bounds held, with `c = {c:g}` and c' = {c_prime:g}.",
        checks={
            "every setting meets Appendix B": all(s.largest_constant(_DELTA) > 1 for s in settings),
            "every setting is imbalanced enough": min(map(imbalance_score, settings)) >= c_prime,
            f"the bounds fail with probability below `delta = {_DELTA}`": max(bounds) <= _DELTA,
        },
        controls={
            "the weight `tau^3` also has error at least 1/8": min(control_bounds) <= _DELTA,
            "the first bound holds with `c = 0.9`": max(needed) <= 0.9,
        },
        setting="`norm(mu)^2 = d^(21/40)`, `n = d^(1/5)`, `tau = d^(3/20)`, with `n` and the "
        "minority size rounded to nearest",
        seed=seed,
        draws=f"{draws} in each setting",
        interval=f"at most {max(bounds):.1%} of training sets fail (Clopper-Pearson, 95%)",
        slack=f"the least error exceeds 1/8 by {min(least) - 1 / 8:.4f}, and "
        f"`c = {max(needed):.4g}` would have been enough",
        tables=[
            Table(
                "Balanced test error (mean and 95% interval)",
                ["d", "|μ|²", "P / N", "C", "τ√d / (√n |μ|²)", "max-margin", "w = τ³"],
                table,
            )
        ],
        figures=[Figure.of(figure, "The gap between the two theorems, along the scaling example.")],
    )


def outside_the_hypotheses(*, seed: int, draws: int = 200) -> Finding:
    """Two settings that look like tests of Theorem 3.3 but do not meet its hypotheses."""
    require_draws(draws)
    cases = {
        "Figure 2": FIGURE_2,
        "scaling example, minority rounded up": _ROUNDED_UP,
        "scaling example (the control)": scaling_example(1e10),
    }
    table: list[list[Cell]] = []
    outside, highest = [], []
    for name, setting in cases.items():
        broken = [a.statement for a in setting.assumptions() if not a.holds]
        if imbalance_score(setting) < SHARP_CONSTANT * setting.tau / (1 + setting.tau):
            broken.append("tau >= c' sqrt(n) |mu|^2/sqrt(d)")
        estimate = Estimate.of(compare(setting, [MAX_MARGIN], draws=draws, seed=seed)[0].balanced)
        outside.append(bool(broken))
        highest.append(estimate.interval[1])
        score = f"{imbalance_score(setting):.3g}"
        table.append(
            [name, *_described(setting), score, "; ".join(broken) or "none", shown(estimate)]
        )
    return conclude(
        f"Max-margin's error is below 1/8 in Figure 2's setting ({table[0][-1]}) and with 96 and 4 "
        f"examples at `d = 10^10` ({table[1][-1]}). Both are outside Theorem 3.3's hypotheses, so "
        "neither contradicts it.",
        checks={
            "both settings break a hypothesis": all(outside[:2]),
            "both errors are below 1/8": max(highest[:2]) < 1 / 8,
        },
        controls={"with 97 and 3 examples that is so too": outside[2] or highest[2] < 1 / 8},
        setting="max-margin; c' is taken at its least possible value, `1.4826*tau/(1 + tau)`",
        seed=seed,
        draws=f"{draws} in each setting",
        interval="Student's 95% interval for each mean",
        slack=f"the intervals end at least {1 / 8 - max(highest[:2]):.4f} below 1/8",
        tables=[
            Table(
                "Balanced test error of max-margin",
                ["setting", "d", "|μ|²", "P / N", "C", "τ√d / (√n |μ|²)", "breaks", "error"],
                table,
            )
        ],
    )
