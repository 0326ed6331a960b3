"""The exponents of the lower-bound constructions' expected risk, against Table 2.

The two theorems' bounds are up to 18 orders of magnitude apart, so a risk between them says almost
nothing. Its exponents in T, n and gamma do, and each is set against a rival that must be rejected.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from theory._descent import Array
from theory._errors import InputError
from theory._risk.bounds import Setting, lower_bounds
from theory._risk.constructions import expected_risk, unlearnt_example, unseen_example
from theory._risk.tail import Tail
from verify._findings import Figure, Finding, Table
from verify._simulations.checks import conclude, new_figure
from verify._simulations.schliserman.tails import Family, family_of

_POWER_TOLERANCE = 0.05
_LOG_TOLERANCE = 0.1  # relative: log log T is only 5.4 at T = 1e100
_RARE_COUNT = 20  # of Lemma 4's rare point in a sample, where its 1/T term is to dominate


@dataclass(frozen=True)
class _Run:
    setting: Setting
    risk: float
    lower: float
    omitted: float


@dataclass(frozen=True)
class _Exponent:
    name: str
    x: Array
    y: Array
    y_label: str
    predicted: float
    rival: float
    tolerance: float = _POWER_TOLERANCE

    @property
    def measured(self) -> float:
        return float(np.polyfit(np.log(self.x), np.log(self.y), 1)[0])

    def is_near(self, exponent: float) -> bool:
        return abs(self.measured - exponent) <= self.tolerance


def exponents(
    *, seed: int, lemma: int = 3, tail: str = "polynomial", alpha: float = 2.0
) -> Finding:
    """Run Lemma 3's or Lemma 4's construction. Nothing is sampled, so the seed has no effect."""
    if lemma not in (3, 4):
        raise InputError(f"lemma must be 3 or 4, not {lemma}")
    family = family_of(tail, alpha)
    # Late enough for the exponents to have settled.
    times = [10**k for k in ((70, 85, 100) if family.logs else (24, 27, 30))]
    base = family.setting(n=35, steps=times[-1])
    if lemma == 3:
        # Samples without z2 follow another law, and at this size are too rare to matter. At
        # gamma = 1/8 the terms of lower order in gamma still show.
        wide = replace(base, n=140, margin=Fraction(1, 16))
        by_steps = _runs(lemma, family.tail, wide, times)
        first = by_steps[-1]
    else:
        # While z2 is mostly absent from the sample, Table 2's term in 1/n is the larger one. The
        # term in 1/T shows its gamma only once z2 occurs, and gamma is small.
        wide = replace(base, margin=Fraction(1, 1024))
        rare = unlearnt_example(family.tail, wide).probabilities[1]
        wide = replace(wide, n=round(_RARE_COUNT / rare))
        by_steps = [_run(lemma, family.tail, replace(base, steps=T)) for T in times]
        first = _run(lemma, family.tail, wide)
    by_size = [_run(lemma, family.tail, replace(wide, n=wide.n * k)) for k in (2, 3)]
    by_margin = [_run(lemma, family.tail, replace(wide, margin=wide.margin / k)) for k in (2, 3)]
    fits = _fits(lemma, family, by_steps, [first, *by_size], [first, *by_margin])
    runs = dict.fromkeys([*by_steps, first, *by_size, *by_margin])
    return _conclude(lemma, family, fits, list(runs), seed)


def _run(lemma: int, tail: Tail, setting: Setting) -> _Run:
    return _runs(lemma, tail, setting, [setting.steps])[0]


def _runs(lemma: int, tail: Tail, setting: Setting, times: Sequence[int]) -> list[_Run]:
    """The construction for `setting`, stopped at each of `times`."""
    construction = (unseen_example if lemma == 3 else unlearnt_example)(tail, setting)
    risk = expected_risk(construction, n=setting.n, eta=setting.eta, steps=times)
    runs = []
    for steps, value in zip(times, risk.values, strict=True):
        stopped = replace(setting, steps=steps)
        bounds = lower_bounds(tail, stopped)
        lower = bounds.lemma_3 if lemma == 3 else bounds.lemma_4
        if lower is None:
            raise InputError(f"Lemma {lemma} does not admit T = {steps:g} for this tail")
        runs.append(_Run(stopped, float(value), float(lower), risk.omitted_probability))
    return runs


def _fits(
    lemma: int, family: Family, by_steps: list[_Run], by_size: list[_Run], by_margin: list[_Run]
) -> list[_Exponent]:
    def points(runs: list[_Run], key: str) -> tuple[Array, Array]:
        x = [float(getattr(run.setting, key)) for run in runs]
        return np.array(x), np.array([run.risk for run in runs])

    early, label = float(lemma == 4), "expected risk"
    steps, risks = points(by_steps, "steps")
    in_gamma = 2 * family.power - 2
    fits = [
        # The rivals: a slow rate in T or n, the other lemma's n, and half the power of gamma, which
        # is what the proof of Corollary 2 prints.
        _Exponent("T", steps, risks, label, family.power - early, family.power - 1 / 2),
        _Exponent("n", *points(by_size, "n"), label, early - 1, -1 / 2),
        _Exponent("γ", *points(by_margin, "margin"), label, in_gamma, in_gamma / 2),
    ]
    if family.logs:
        logs = np.log(float(by_steps[0].setting.margin) ** 2 * steps)
        scaled, tolerance = risks * steps**early, _LOG_TOLERANCE * family.logs
        label = f"T × {label}" if early else label
        fits.append(
            _Exponent("log(γ²T)", logs, scaled, label, family.logs, family.logs / 2, tolerance)
        )
    return fits


def _conclude(
    lemma: int, family: Family, fits: list[_Exponent], runs: list[_Run], seed: int
) -> Finding:
    slack = min(run.risk / run.lower for run in runs)
    found = ", ".join(f"{fit.name} {fit.measured:.3f} ({fit.predicted:.3g})" for fit in fits)
    exponent = "the exponent of {} is {:.3g}".format
    table = Table(
        "Fitted exponents",
        ["in", "measured", "Table 2", "tolerance", "negative control"],
        [[fit.name, fit.measured, fit.predicted, fit.tolerance, fit.rival] for fit in fits],
    )
    return conclude(
        f"The expected risk has these exponents, with Table 2's in brackets: {found}.",
        checks={exponent(fit.name, fit.predicted): fit.is_near(fit.predicted) for fit in fits}
        | {f"every expected risk is above Lemma {lemma}'s bound": slack >= 1},
        controls={exponent(fit.name, fit.rival): fit.is_near(fit.rival) for fit in fits},
        setting=f"the tail `{family.tail.text}`, `beta == {family.beta}`, `eta == 1/(2*beta)`",
        seed=seed,
        draws="none: the expectation is a sum over count vectors",
        interval=f"each sum leaves out a probability of at most {max(r.omitted for r in runs):.1e}",
        slack=f"the risk is at least {slack:.3g} times the bound",
        tables=[table, _table_of(runs, lemma)],
        figures=[_plot(fits, f"Lemma {lemma}'s construction for the tail `{family.tail.text}`.")],
    )


def _table_of(runs: list[_Run], lemma: int) -> Table:
    return Table(
        "Runs, all at admissible T",
        ["T", "n", "γ", "expected risk", f"Lemma {lemma}'s bound"],
        [
            [f"{r.setting.steps:.3g}", f"{r.setting.n:.4g}", str(r.setting.margin), r.risk, r.lower]
            for r in runs
        ],
    )


def _plot(fits: list[_Exponent], caption: str) -> Figure:
    figure, panels = new_figure(len(fits))
    figure.set_size_inches(3 * len(fits), 3.2)
    for axes, fit in zip(panels, fits, strict=True):
        # Relative to the first run, so that slopes can be read whatever the magnitudes are.
        x, y = np.log10(fit.x), np.log10(fit.y / fit.y[0])
        axes.plot(x, fit.predicted * (x - x[0]), label=f"Table 2: {fit.predicted:.3g}")
        axes.plot(x, fit.rival * (x - x[0]), "--", label=f"control: {fit.rival:.3g}")
        axes.plot(x, y, "o", color="black", label=f"measured: {fit.measured:.3f}")
        axes.set(xlabel=f"log₁₀ {fit.name}", ylabel=f"change in log₁₀({fit.y_label})")
        axes.locator_params(nbins=4)
        axes.legend(fontsize="small", frameon=False)
    return Figure.of(figure, f"{caption} The legends give the slopes.")
