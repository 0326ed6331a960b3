"""`tailproof bounds`: the risk of gradient descent on separable data, from the loss's tail."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any

import typer

from theory._errors import InputError
from verify._cli.output import JsonFlag, emit, say

Json = dict[str, Any]


def bounds(
    tail: Annotated[
        str, typer.Option(metavar="FORMULA", help="The tail function, in any one variable.")
    ],
    n: Annotated[str, typer.Option("--n", metavar="N", help="The number of examples.")],
    steps: Annotated[str, typer.Option(metavar="T", help="The number of steps of descent.")],
    margin: Annotated[
        str, typer.Option(metavar="GAMMA", help="The margin, with examples of norm at most 1.")
    ],
    beta: Annotated[
        str | None, typer.Option(metavar="B", help="The loss's smoothness. Default: the tail's.")
    ] = None,
    eta: Annotated[
        str | None, typer.Option("--eta", metavar="ETA", help="The step. Default: 1/(2 beta).")
    ] = None,
    delta: Annotated[
        str, typer.Option("--delta", metavar="DELTA", help="The chance that the upper bound fails.")
    ] = "0.05",
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="A hard limit on each of audit, bounds and rate."),
    ] = 20,
    as_json: JsonFlag = False,
) -> None:
    """Bound the risk of gradient descent from above and below.

    Gives Theorems 1 and 2 of Schliserman and Koren with explicit constants, the hypotheses that
    fail, the rate and the best time to stop. Numbers may be written as 1/8, 1e7 or 10^7. It exits
    0 whether or not the theorems apply.

    \b
    Example:
      tailproof bounds --tail "exp(-u)" --n 1e18 --steps 1e14 --margin 1/8
    """
    from verify._bounds import risk_bounds

    result = risk_bounds(
        tail,
        n=_whole("n", n),
        steps=_whole("steps", steps),
        margin=_number("margin", margin),
        delta=_number("delta", delta),
        beta=None if beta is None else _number("beta", beta),
        eta=None if eta is None else _number("eta", eta),
        timeout=timeout,
    )
    if as_json:
        emit(result)
    else:
        say(*_lines(result))


def _number(option: str, text: str) -> Fraction:
    from theory._formula import parse_value, rational_value
    from theory._risk.bounds import LARGEST

    try:
        value = rational_value(parse_value(text))
    except InputError:
        value = None
    if value is None:
        raise InputError(f"--{option} takes a number such as 100, 0.125, 1/8 or 1e7, not {text!r}")
    if value <= 0:
        raise InputError(f"--{option} must be positive, not {text}")
    if not 1 <= value * LARGEST <= LARGEST**2:
        raise InputError(f"--{option} must be between {1 / LARGEST:g} and {LARGEST:g}")
    return value


def _whole(option: str, text: str) -> int:
    value = _number(option, text)
    if value.denominator != 1:
        raise InputError(f"--{option} must be a whole number, not {text}")
    return value.numerator


def _lines(result: Json) -> Iterator[str]:
    upper, lower, best = result["upper"], result["lower"], result["best_stopping_time"]
    names = {"n": "n", "steps": "T", "margin": "gamma", "beta": "beta", "eta": "eta"}
    setting = ", ".join(f"{name} = {_shown(result[key])}" for key, name in names.items())
    constant = {key: f"{key} = {value:.4g}" for key, value in result["constants"].items()}
    trivial = f"vacuous: the untrained model has risk at most {_shown(result['trivial_risk'])}"
    yield f"Tail {result['tail']}, with {setting}"
    yield f"\nUpper bound on the risk, with probability 1 - {result['delta']:g}"
    yield _bound("Theorem 1", upper, constant["K"], trivial)
    epsilon, radius = _shown(upper["epsilon"]), _shown(upper["radius"])
    yield f"    at epsilon = {epsilon}, which the tail reaches at {radius}"
    yield "    " + " + ".join(f"{_shown(v)} ({term})" for term, v in upper["terms"].items())
    yield "\nLower bounds on the expected risk of the worst problem with this tail"
    yield _bound("Theorem 2", lower, constant["C"], "vacuous")
    yield _bound("Lemma 3", lower["lemma_3"], constant["C1"], "vacuous")
    yield _bound("Lemma 4", lower["lemma_4"], constant["C2"], "vacuous")
    yield f"    at epsilon = {_shown(lower['epsilon'])}"
    still = " (still vacuous)" if best["vacuous"] else ""
    yield (
        f"\nBest stopping time: T = {_shown(best['steps'])}, "
        f"where the upper bound is {_shown(best['value'])}{still}"
    )
    yield _rate(result["rate"])
    unmet = [hypothesis for hypothesis in result["hypotheses"] if not hypothesis["holds"]]
    yield "\nHypotheses not met" if unmet else "\nEvery hypothesis holds."
    for hypothesis in unmet:
        state = "Undecided" if hypothesis["holds"] is None else "Fails"
        needed_by = ", ".join(hypothesis["needed_by"])
        yield f"  {state}: {hypothesis['statement']} ({needed_by}). {hypothesis['detail']}".rstrip()
    yield from (f"Note: {note}" for note in result["notes"])


def _bound(name: str, bound: Json, constant: str, vacuous: str) -> str:
    remarks = [constant]
    if not bound["applies"]:
        remarks.append("may not apply" if bound["applies"] is None else "does not apply")
    if bound["vacuous"]:
        remarks.append(vacuous)
    return f"  {name}: {_shown(bound['value'])} ({'; '.join(remarks)})"


def _rate(rate: Json | None) -> str:
    if rate is None:
        return "Rate: no closed form was found."
    if rate["tight"]:
        return f"Rate, up to logarithms of n and 1/delta: Theta({rate['risk']})"
    return (
        f"Rate, up to logarithms of n and 1/delta: O({rate['risk']}), with no lower bound to match"
    )


def _shown(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,}" if isinstance(value, int) and value < 10**12 else f"{value:.6g}"
