"""Section 3.2.1: the majority's share of the gradient is tau / w^(1/3) times the minority's."""

import math

import numpy as np

from theory._descent import Array
from theory._descent_flow import long_descent
from theory._directions import dual_coefficients
from theory._losses import poly_tail
from theory._mixture.sampling import reduced_rows
from theory._mixture.setting import LabelShift, scaling_example
from theory._mixture.simulation import Estimate
from verify._findings import Figure, Finding
from verify._simulations.checks import conclude, new_figure, require_draws, shown, within

_TIMES = np.array([0, *np.logspace(20, 60, 81)])


def _ratio(setting: LabelShift, shares: Array) -> Array:
    return shares[..., : setting.majority].sum(-1) / shares[..., setting.majority :].sum(-1)


def _ratio_in_training(setting: LabelShift, rows: Array, weight: float) -> Array:
    """Along the run that Appendix E analyses, with its loss and its start."""
    loss, weights = poly_tail(1, 1 - weight * setting.n, "linear"), setting.weights(weight)
    start = np.zeros(rows.shape[1])
    start[:2] = 1, -(weight ** (1 / 3))
    start *= 8 * weight ** (2 / 3) * setting.n * math.sqrt(setting.signal)
    step = 1 / (2 * weights @ (rows**2).sum(axis=1))
    run = long_descent(
        loss, rows, step=step, times=_TIMES, weights=weights, start=start, exact_steps=100
    )
    return _ratio(setting, weights * loss.derivative(run.iterates @ rows.T))


def gradient_ratio(*, seed: int, draws: int = 30, tolerance: float = 0.2) -> Finding:
    require_draws(draws)
    generator = np.random.default_rng(seed)
    setting = scaling_example(1e10)
    tau = setting.tau
    weights = tau ** np.linspace(0, 4, 9)
    limits = np.empty((draws, len(weights)))
    for draw in range(draws):
        rows = reduced_rows(setting, generator)
        gram = rows @ rows.T
        # In the limit the gradient is parallel to the direction, so its shares are the duals.
        limits[draw] = [
            _ratio(setting, dual_coefficients(gram, setting.weights(w), 1)) for w in weights
        ]
    exponent, offset = map(Estimate.of, np.polyfit(np.log(weights), np.log(limits.T), 1))

    figure, (in_limit, in_training) = new_figure(2)
    in_limit.loglog(weights, tau / weights ** (1 / 3), color="grey", label="τ / w^(1/3)")
    in_limit.loglog(weights, limits.mean(axis=0), "o", label="measured in the limit")
    in_limit.set(xlabel="minority weight w", ylabel="majority's gradient / minority's")
    in_limit.legend(frameon=False)
    strays = []
    for factor, label in ((0.5, "τ³/2"), (1, "τ³"), (2, "2τ³")):
        ratios = _ratio_in_training(setting, rows, factor * tau**3)
        strays.append(np.abs(ratios * factor ** (1 / 3) - 1).max())
        in_training.semilogx(_TIMES[1:], ratios[1:], label=f"w = {label}")
        in_training.axhline(factor ** (-1 / 3), color="grey", linestyle=":")
    in_training.set(xlabel="step t", ylim=(0, None))
    in_training.legend(frameon=False, loc="lower right")
    return conclude(
        f"The ratio tends to `{math.exp(offset.mean) / tau:.3f}*tau*w^({exponent.mean:.4f})`, "
        f"and it stays within {max(strays):.0%} of `tau/w^(1/3)` all through training.",
        checks={
            "the exponent of `w` is within 0.005 of -1/3": within(exponent, -1 / 3, 0.005),
            "the factor is within 1% of `tau`": within(offset, math.log(tau), 0.01),
            f"in training the ratio stays within {tolerance:.0%} of that": max(strays) <= tolerance,
        },
        controls={
            "the ratio is `tau/w`, as at equal margins": within(exponent, -1, 0.005),
            "the ratio is `tau/sqrt(w)`": within(exponent, -1 / 2, 0.005),
        },
        setting=f"{setting}; `alpha = 1`; `w` from 1 to `tau^4`",
        seed=seed,
        draws=f"{draws} for the limit, and the last of them for training",
        interval=f"the exponent is {shown(exponent, 6)} (Student, 95%)",
        slack=f"in training it strays by {max(strays):.1%}, and {tolerance:.0%} is allowed",
        figures=[
            Figure.of(
                figure,
                "The ratio of the classes' summed loss derivatives: in the limit (left), and from "
                "Appendix E's start (right; dotted lines are the prediction).",
            )
        ],
    )
