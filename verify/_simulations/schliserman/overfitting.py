"""Gradient descent overfits in the surrogate loss, and sooner for a slower tail (Section 1.1)."""

from itertools import pairwise

import numpy as np

from theory._descent import Array
from theory._descent_flow import long_descent
from theory._errors import InputError
from theory._risk.bounds import least_steps
from theory._risk.constructions import expected_risk, unseen_example
from verify._findings import Cell, Figure, Finding, Table
from verify._simulations.checks import conclude, new_figure
from verify._simulations.schliserman.tails import family_of

_SLOWEST_FIRST = [("polynomial", 1), ("polynomial", 2), ("exponential", 0.5), ("exponential", 1)]
_STEPS = [1, *(round(10 ** (k / 8)) for k in range(5, 8 * 28 + 1))]


def overfitting(*, seed: int, n: int = 140) -> Finding:
    """Run Lemma 3's construction for four tails. Nothing is sampled, so the seed has no effect."""
    if not 35 <= n <= 1000:
        raise InputError(f"n must be from 35 to 1000, not {n}")
    figure, [axes] = new_figure()
    rows: list[list[Cell]] = []
    times, omitted, returns_with_all_data = [], 0.0, False
    for family in (family_of(*tail) for tail in _SLOWEST_FIRST):
        setting = family.setting(n=n, steps=_STEPS[-1])
        problem = unseen_example(family.tail, setting)
        risk = expected_risk(problem, n=n, eta=setting.eta, steps=_STEPS)
        on_everything = long_descent(
            problem.loss,
            problem.points,
            step=float(setting.eta),
            times=np.array(_STEPS) - 1,
            weights=problem.probabilities,
            exact_steps=300,
        ).risks
        returns_with_all_data |= _back_at_the_start(on_everything) < np.inf
        omitted = max(omitted, risk.omitted_probability)
        times.append(_back_at_the_start(risk.values))
        admissible = float(least_steps(family.tail, setting)["lemma_3"])
        best = int(risk.values.argmin())
        shown = [f"{steps:.2g}" for steps in (_STEPS[best], times[-1], admissible)]
        rows.append([family.name, float(risk.values[best]), *shown])
        axes.loglog(_STEPS, risk.values, label=family.name)
    axes.axhline(1, color="0.6", linestyle=":", label="the untrained model")
    axes.set(xlabel="steps T", ylabel="expected risk", ylim=(None, 1e3))
    axes.legend(fontsize="small", frameon=False)
    columns = ["tail", "least risk", "at T", "T of return to the start", "Lemma 3's least T"]
    return conclude(
        "The expected risk falls, then returns to that of the untrained model, and does so sooner "
        "for a slower tail.",
        checks={
            "the risk returns to its starting value for every tail": max(times) < np.inf,
            "it returns sooner for a slower tail": all(a < b for a, b in pairwise(times)),
        },
        controls={"it returns when the whole distribution is the sample": returns_with_all_data},
        setting=f"Lemma 3's construction, `n == {n}`, `gamma == 1/8`, `eta == 1/(2*beta)`",
        seed=seed,
        draws="none: the expectation is a sum over count vectors",
        interval=f"each sum leaves out a probability of at most {omitted:.1e}",
        slack="times are on a grid of eight to each factor of ten",
        tables=[Table("When the risk turns", columns, rows)],
        figures=[Figure.of(figure, "Expected risk along gradient descent, for Lemma 3's problem.")],
    )


def _back_at_the_start(risks: Array) -> float:
    """The first T after the least risk at which the risk is again that of w_1."""
    later = np.flatnonzero((risks >= risks[0]) & (np.arange(len(risks)) > risks.argmin()))
    return float(_STEPS[later[0]]) if later.size else np.inf
