"""Three results that the paper lacks: predicted on the mean Gram matrix, then simulated."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from theory._descent import Array
from theory._mixture.mean_gram import balancing_weight, best_weight, predicted_errors
from theory._mixture.sampling import reduced_rows
from theory._mixture.setting import LabelShift, scaling_example
from theory._mixture.simulation import MAX_MARGIN, Classifier, Estimate, compare, train
from verify._findings import Cell, Figure, Finding, Table
from verify._simulations.checks import conclude, new_figure, require_draws, shown, within
from verify._simulations.wang.balance import derive_balancing_weight
from verify._simulations.wang.theorems import FIGURE_2, SHARP_CONSTANT, imbalance_score


def _equalising_weight(rows: Array, alpha: float) -> float:
    def lean(log_weight: float) -> float:
        (direction,) = train(FIGURE_2, rows, [Classifier(alpha=alpha, weight=math.exp(log_weight))])
        return direction[0] + direction[1]

    return math.exp(brentq(lean, 0, (alpha + 4) * math.log(FIGURE_2.tau), xtol=1e-4))


def _miss(estimate: Estimate, target: float) -> float:
    """How far the interval reaches from the target, as a share of it."""
    return max(abs(end / target - 1) for end in estimate.interval)


def balancing(*, seed: int, draws: int = 60, tolerance: float = 0.05) -> Finding:
    require_draws(draws)
    generator = np.random.default_rng(seed)
    datasets = [reduced_rows(FIGURE_2, generator) for _ in range(draws)]
    formula, tau = derive_balancing_weight(), FIGURE_2.tau
    values = {
        "d": FIGURE_2.dim,
        "M": FIGURE_2.signal,
        "P": FIGURE_2.majority,
        "N": FIGURE_2.minority,
    }
    table: list[list[Cell]] = []
    misses, agrees = [], []
    for alpha in (0.5, 1.0, 2.0):
        point = {symbol: {**values, "alpha": alpha}[symbol.name] for symbol in formula.free_symbols}
        derived = float(formula.subs(point))
        measured = Estimate.of([_equalising_weight(rows, alpha) for rows in datasets])
        agrees.append(math.isclose(derived, balancing_weight(FIGURE_2, alpha=alpha)))
        misses.append([_miss(measured, guess) for guess in (derived, tau ** (alpha + 2), tau)])
        table.append(
            [
                alpha,
                f"{tau ** (alpha + 2):.4g}",
                f"{derived:.4g}",
                shown(measured),
                f"{measured.sd:.3g}",
            ]
        )
    corrected, uncorrected, unbiased = np.transpose(misses)
    return conclude(
        "The classes' errors are equal at `w = tau^(alpha + 2)*((d + N*M)/(d + P*M))^(alpha + 1)`, "
        f"where `M = norm(mu)^2`. Simulation matches that within {corrected.max():.1%}.",
        checks={
            "the derived formula is the one that the library computes": all(agrees),
            f"simulation is within {tolerance:.0%} of it": corrected.max() <= tolerance,
        },
        controls={
            "the balancing weight is `tau`": unbiased.min() <= tolerance,
            "it is `tau^(alpha + 2)`, with no correction": uncorrected.min() <= tolerance,
        },
        setting=f"Figure 2's: {FIGURE_2}",
        seed=seed,
        draws=draws,
        interval="Student's 95% interval for the mean of each draw's own balancing weight",
        slack=f"the intervals reach {corrected.max():.1%} from it, and {tolerance:.0%} is allowed",
        outline=[
            f"From the optimality conditions on the mean Gram matrix, sympy gives `{formula}`."
        ],
        tables=[
            Table(
                "The weight that makes both classes' errors equal",
                ["α", "τ^(α + 2)", "derived", "simulated", "sd of one draw"],
                table,
            )
        ],
    )


def error_minimising(*, seed: int, draws: int = 100, tolerance: float = 0.05) -> Finding:
    require_draws(draws)
    best, balanced = best_weight(FIGURE_2), balancing_weight(FIGURE_2)
    offsets = np.linspace(-1, 1, 9)
    classifiers = [Classifier(weight=w) for w in [*(best * np.exp(offsets)), balanced]]
    *along, at_balance = compare(FIGURE_2, classifiers, draws=draws, seed=seed)
    at_best = along[len(along) // 2]
    # Each draw's own best weight: the lowest point of a smooth curve through its log errors.
    fine = np.linspace(-1, 1, 2001)
    fits = np.polyfit(offsets, [errors.log_balanced for errors in along], 6)
    measured = Estimate.of(best * np.exp(fine[np.polyval(fits, fine[:, None]).argmin(axis=0)]))
    gain = Estimate.of(at_balance.balanced - at_best.balanced)

    figure, (panel,) = new_figure()
    weights = best * np.exp(np.linspace(-1.1, 1.1, 60))
    predicted = [predicted_errors(FIGURE_2, Classifier(weight=w)).balanced[0] for w in weights]
    panel.plot(weights, predicted, label="mean Gram matrix")
    panel.plot(best * np.exp(offsets), [e.balanced.mean() for e in along], "o", label="simulated")
    for weight, label in ((best, "least"), (balanced, "balanced"), (FIGURE_2.tau**3, "τ³")):
        panel.axvline(weight, color="grey", linestyle=":")
        panel.text(weight, 1.01, label, ha="center", transform=panel.get_xaxis_transform())
    panel.set(xlabel="minority weight w", ylabel="balanced test error", ylim=(0, None))
    panel.legend(frameon=False, loc="upper left")
    return conclude(
        f"The balanced error is least near `w = {best:.0f}`, where it is "
        f"{at_best.balanced.mean():.5f}. At the balancing weight {balanced:.0f} it is "
        f"{at_balance.balanced.mean():.5f}.",
        checks={
            f"the best weight is within {tolerance:.0%} of that": _miss(measured, best)
            <= tolerance,
            "it has less error than the balancing weight": gain.interval[0] > 0,
        },
        controls={"the balancing weight is the best": _miss(measured, balanced) <= tolerance},
        setting=f"Figure 2's: {FIGURE_2}; `alpha = 1`",
        seed=seed,
        draws=draws,
        interval=f"the best weight is {shown(measured)}, and it gains {shown(gain, 2)} (95%)",
        slack=f"the interval reaches {_miss(measured, best):.1%} from the prediction, and "
        f"{tolerance:.0%} is allowed",
        figures=[Figure.of(figure, "Equal class errors are not the least error.")],
    )


def _crossing(setting: LabelShift, draws: int, seed: int) -> Estimate:
    """The imbalance score at which max-margin's error is 1/8, as the signal alone is changed."""
    scores = np.array([1.43, 1.49])
    signals = setting.signal * imbalance_score(setting) / scores
    # One seed gives both signals the same noise, so each draw has its own crossing.
    low, high = (
        compare(replace(setting, signal=signal), [MAX_MARGIN], draws=draws, seed=seed)[0].balanced
        for signal in signals
    )
    return Estimate.of(scores[0] + (1 / 8 - low) / (high - low) * (scores[1] - scores[0]))


def sharp_constant(*, seed: int, draws: int = 12, tolerance: float = 0.01) -> Finding:
    require_draws(draws)
    table: list[list[Cell]] = []
    misses = []
    for setting in map(scaling_example, (1e10, 1e12, 1e15)):
        predicted = SHARP_CONSTANT * setting.tau / (1 + setting.tau)
        measured = _crossing(setting, draws, seed)
        misses.append([_miss(measured, guess) for guess in (predicted, SHARP_CONSTANT)])
        sizes = f"{setting.majority} / {setting.minority}"
        table.append([f"{setting.dim:.0e}", sizes, f"{predicted:.4f}", shown(measured)])
    corrected, uncorrected = np.max(misses, axis=0)
    extreme = LabelShift(dim=1e30, signal=3e14, majority=399, minority=1)
    limit = Estimate.of(compare(extreme, [MAX_MARGIN], draws=draws, seed=seed)[0].balanced)
    return conclude(
        "Max-margin's error crosses 1/8 where `tau*sqrt(d)/(sqrt(n)*norm(mu)^2)` is "
        f"`{SHARP_CONSTANT:.4f}*tau/(1 + tau)`. The constant is the reciprocal of the Gaussian "
        "upper quartile, and no smaller c' serves in Theorem 3.3.",
        checks={
            f"each crossing is within {tolerance:.0%} of that": corrected <= tolerance,
            f"far past it, with {extreme}, the error ({limit.mean:.4f}) is within 0.005 of 1/4": (
                within(limit, 1 / 4, 0.005)
            ),
        },
        controls={"the crossing needs no factor `tau/(1 + tau)`": uncorrected <= tolerance},
        setting="the scaling example's `d` and class sizes, with the signal varied",
        seed=seed,
        draws=f"{draws} in each setting",
        interval="Student's 95% interval for the mean of each draw's own crossing",
        slack=f"the intervals reach {corrected:.2%} from it, and {tolerance:.0%} is allowed",
        tables=[Table("Where the error is 1/8", ["d", "P / N", "predicted", "measured"], table)],
    )
