"""SGD's guarantee: Lemma 8 as repaired for the empirical risk, and Lemma 5 for the norm."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from theory._descent import Array, stochastic_gradient_descent
from theory._errors import InputError
from theory._losses import Loss
from theory._risk.bounds import Setting, upper_bound
from verify._findings import Figure, Finding, Table
from verify._findings.statistics import failure_bound
from verify._simulations.checks import conclude, new_figure, require_draws
from verify._simulations.schliserman.tails import Family, family_of

_STEPS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000]
_MARGIN = Fraction(1, 2)
_DIMENSION = 8


def guarantee(
    *,
    seed: int,
    tail: str = "exponential",
    alpha: float = 1.0,
    n: int = 32,
    delta: float = 0.05,
    draws: int = 200,
) -> Finding:
    """Run SGD `draws` times on one sample, whose examples all lie on the margin."""
    require_draws(draws)
    if not 2 <= n <= 1000:
        raise InputError(f"n must be from 2 to 1000, not {n}")
    family = family_of(tail, alpha)
    setting = replace(family.setting(n=n, steps=1), margin=_MARGIN, delta=Fraction(delta))
    loss, eta = family.tail.extended(family.beta), float(setting.eta)
    rows = _on_the_margin(n, np.random.default_rng(seed))
    risks, norms = _runs(loss, rows, eta, draws, seed)
    risk_bounds, norm_bounds = np.array([_bounds(family, setting, T) for T in _STEPS]).T

    def holds(observed: Array, bounds: Array) -> bool:
        failures = (observed > bounds[:, None]).sum(axis=1).max()
        return failure_bound(int(failures), draws) <= delta

    quantiles = np.quantile(risks, 1 - delta, axis=1)
    measured = np.column_stack([quantiles, risk_bounds, norms.max(axis=1), norm_bounds])
    return conclude(
        f"In {draws} runs of SGD, the average iterate's empirical risk and norm kept their bounds.",
        checks={
            f"the empirical risk exceeds its bound with probability below {delta:g}": holds(
                risks, risk_bounds
            ),
            "no run's norm exceeds its bound": (norms <= norm_bounds[:, None]).all(),
        },
        controls={
            "the risk's bound holds when divided by T": holds(risks, risk_bounds / _STEPS),
            "the norm's bound for one step holds at every T": (norms <= norm_bounds[0]).all(),
        },
        setting=f"Lemma 11's loss for `{family.tail.text}`, {n} examples in {_DIMENSION} "
        f"dimensions, `gamma == {_MARGIN}`, `eta == 1/(2*beta)`",
        seed=seed,
        draws=draws,
        interval="one-sided 95% Clopper-Pearson bound on the probability of a failure, at each T",
        slack=f"the bound is at least {(risk_bounds / quantiles).min():.3g} times the risk's "
        f"{1 - delta:g} quantile, and {(norm_bounds[1:] / norms[1:].max(axis=1)).min():.3g} times "
        "the largest norm",
        tables=[
            Table(
                "The average iterate",
                ["T", "quantile of the risk", "Lemma 8", "largest norm", "Lemma 5"],
                [[steps, *row] for steps, row in zip(_STEPS, measured.tolist(), strict=True)],
            )
        ],
        figures=[_plot(quantiles, risk_bounds, delta)],
    )


def _on_the_margin(n: int, generator: np.random.Generator) -> Array:
    """Unit vectors whose first coordinate is the margin."""
    across = generator.standard_normal((n, _DIMENSION - 1))
    across *= np.sqrt(1 - float(_MARGIN) ** 2) / np.linalg.norm(across, axis=1, keepdims=True)
    return np.column_stack([np.full(n, float(_MARGIN)), across])


def _runs(loss: Loss, rows: Array, eta: float, draws: int, seed: int) -> tuple[Array, Array]:
    """The empirical risk and the norm of the mean of w_1, ..., w_T, by T and by run."""
    averages = stochastic_gradient_descent(
        loss,
        rows,
        step=eta,
        steps=_STEPS[-1] - 1,
        start=np.zeros((draws, _DIMENSION)),
        record=[count - 1 for count in _STEPS],
        seed=seed,
    ).averages
    assert averages is not None
    return loss(averages @ rows.T).mean(axis=-1), np.linalg.norm(averages, axis=-1)


def _bounds(family: Family, setting: Setting, steps: int) -> tuple[float, float]:
    """The two lemmas' bounds, at the reference point that Theorem 1 takes."""
    chosen = upper_bound(family.tail, replace(setting, steps=steps))
    epsilon, norm = float(chosen.epsilon), float(chosen.radius) / float(setting.margin)
    beta, time = float(setting.beta), float(setting.eta) * steps
    largest = 3 * epsilon + 16 * beta * (norm**2 + epsilon * time)
    risk = norm**2 / time + 5 * epsilon - 8 * largest / steps * np.log(float(setting.delta))
    return risk, 2 * norm + 2 * np.sqrt(epsilon * time)


def _plot(quantiles: Array, bounds: Array, delta: float) -> Figure:
    figure, [axes] = new_figure()
    axes.loglog(_STEPS, bounds, label="Lemma 8, repaired")
    axes.loglog(_STEPS, bounds / _STEPS, "--", label="control: divided by T")
    axes.loglog(_STEPS, quantiles, "o", color="black", label=f"{1 - delta:g} quantile over runs")
    axes.set(xlabel="steps T", ylabel="empirical risk of the average iterate")
    axes.legend(fontsize="small", frameon=False)
    return Figure.of(figure, "SGD against its guarantee.")
