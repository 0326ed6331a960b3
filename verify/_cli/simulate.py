"""`tailproof simulate`: test errors in the label-shift model."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from theory._errors import InputError
from verify._cli.output import JsonFlag, emit, progress, say

if TYPE_CHECKING:
    from theory._mixture.setting import LabelShift
    from theory._mixture.simulation import Errors

_PARTS = ("majority", "minority", "balanced")


def simulate(
    dim: Annotated[float, typer.Option(metavar="D", help="The dimension, up to 1e100.")],
    signal: Annotated[
        float, typer.Option(metavar="MU_SQUARED", help="The squared length of each class's mean.")
    ],
    majority: Annotated[int, typer.Option(metavar="P", help="Training examples with label +1.")],
    minority: Annotated[int, typer.Option(metavar="N", help="Training examples with label -1.")],
    alpha: Annotated[
        float | None, typer.Option(metavar="A", help="The loss's tail exponent.  [default: 1]")
    ] = None,
    weight: Annotated[
        float | None, typer.Option(metavar="W", help="The minority's weight.  [default: 1]")
    ] = None,
    max_margin: Annotated[
        bool, typer.Option("--max-margin", help="Use the limit of the logistic loss instead.")
    ] = False,
    draws: Annotated[int, typer.Option(metavar="K", help="Training sets to draw.")] = 200,
    seed: Annotated[int, typer.Option(metavar="S", help="The seed of the draws.")] = 0,
    noise: Annotated[
        str, typer.Option(metavar="NAME", help="gaussian, rademacher or uniform.")
    ] = "gaussian",
    explicit: Annotated[
        bool,
        typer.Option("--explicit", help="Draw all D coordinates, as other noise always does."),
    ] = False,
    delta: Annotated[
        float | None,
        typer.Option(help="The failure probability in the assumptions.  [default: the best for C]"),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Test errors of gradient descent's limit under label shift.

    Draws training sets from two clusters with orthogonal means, and finds the limit direction on
    each. Also says whether the setting meets the assumptions of Wang et al.'s Appendix B.

    \b
    Example:
      tailproof simulate --dim 1e6 --signal 1028 --majority 91 --minority 9 --weight 1034
    """
    from theory._mixture import simulation
    from theory._mixture.setting import LabelShift

    if max_margin and (alpha is not None or weight is not None):
        raise InputError("--max-margin has no --alpha and ignores weights; give one or the other")
    alpha = math.inf if max_margin else 1.0 if alpha is None else alpha
    weight = 1.0 if weight is None else weight
    setting = LabelShift(dim=dim, signal=signal, majority=majority, minority=minority)
    assumptions = _assumptions(setting, delta)
    with progress("Training sets", draws) as advance:
        errors = simulation.simulate(
            setting,
            alpha=alpha,
            weight=weight,
            draws=draws,
            seed=seed,
            noise=noise,
            explicit=explicit,
            on_draw=advance,
        )
    result = {
        "error": _estimates(errors),
        "setting": {**asdict(setting), "tau": setting.tau, "noise": noise.lower()},
        "classifier": {"alpha": alpha, "weight": weight} if alpha < math.inf else "max-margin",
        "draws": draws,
        "seed": seed,
        "assumptions": assumptions,
        "predicted": _predicted_weights(setting, alpha),
    }
    if json:
        emit(result)
    else:
        _print(setting, result)


def _estimates(errors: "Errors") -> dict[str, Any]:
    from theory._mixture.simulation import Estimate

    found = {}
    for part in _PARTS:
        estimate = Estimate.of(getattr(errors, part))
        interval = [min(1.0, max(0.0, end)) for end in estimate.interval]
        spread = {"sd": estimate.sd, "interval": interval}
        found[part] = {
            "mean": estimate.mean,
            **(dict.fromkeys(spread) if math.isnan(estimate.sd) else spread),
        }
    return found


def _assumptions(setting: "LabelShift", delta: float | None) -> dict[str, Any]:
    each = setting.assumptions(delta)
    met = all(assumption.holds for assumption in each)
    return {
        "met": met,
        "largest_C": setting.largest_constant(delta) if met else None,
        "delta": delta,
        "each": [
            {"statement": a.statement, "holds": a.holds, "largest_C": a.largest_constant}
            for a in each
        ],
    }


def _predicted_weights(setting: "LabelShift", alpha: float) -> dict[str, float] | None:
    from theory._mixture.mean_gram import balancing_weight, best_weight

    if alpha == math.inf:
        return None
    weights = {
        "balancing_weight": balancing_weight(setting, alpha=alpha),
        "best_weight": best_weight(setting, alpha=alpha),
    }
    return weights if all(0 < weight < math.inf for weight in weights.values()) else None


def _print(setting: "LabelShift", result: dict[str, Any]) -> None:
    from rich.table import Table

    classifier, noise = result["classifier"], result["setting"]["noise"]
    if not isinstance(classifier, str):
        classifier = "alpha = {alpha:g}, minority weight {weight:g}".format(**classifier)
    table = Table("Test error", "mean", "sd", "95% interval", box=None, pad_edge=False)
    for part, error in result["error"].items():
        spread = (
            []
            if error["sd"] is None
            else [f"{error['sd']:.2g}", "{:.4g} to {:.4g}".format(*error["interval"])]
        )
        table.add_row(part, f"{error['mean']:.4g}", *spread)
    method = "exact" if noise == "gaussian" else "by the saddlepoint approximation"
    say(
        f"{setting} (tau = {setting.tau:.4g})",
        f"{classifier}; draws: {result['draws']}; seed: {result['seed']}",
        f"{noise.capitalize()} noise; each draw's test error is {method}",
        "",
        table,
        "",
    )
    assumptions = result["assumptions"]
    delta = (
        "delta just below 1/C"
        if assumptions["delta"] is None
        else f"delta = {assumptions['delta']:g}"
    )
    if assumptions["met"]:
        say(f"Appendix B's assumptions hold for C up to {assumptions['largest_C']:.3g} ({delta}):")
    else:
        say(f"Appendix B's assumptions hold for no C >= 1 ({delta}):")
    for each in assumptions["each"]:
        verdict = f"holds for C up to {each['largest_C']:.3g}" if each["holds"] else "fails"
        say(f"  {each['statement']}: {verdict}")
    if result["predicted"]:
        say(
            "",
            "Predicted from the mean Gram matrix: equal class errors at weight "
            "{balancing_weight:.4g}, least error at {best_weight:.4g}".format(
                **result["predicted"]
            ),
        )
