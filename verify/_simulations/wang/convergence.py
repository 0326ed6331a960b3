"""Proposition 3.1: where gradient descent ends up, and how fast it gets there."""

import math
from dataclasses import dataclass

import numpy as np

from theory._descent import Array, Trajectory
from theory._descent_flow import long_descent
from theory._directions import dual_coefficients
from theory._losses import Loss, named_loss, poly_tail
from theory._mixture.simulation import Estimate
from verify._findings import Cell, Figure, Finding, Table
from verify._findings.statistics import failure_bound
from verify._simulations.checks import conclude, new_figure, require_draws, shown, within

_ALPHAS = (0.5, 1.0, 2.0)
_BETAS = (-0.4, 1.0, 3.0)
_LEFT_PARTS = ("linear", "exponential", "logistic")
_EXACT_STEPS = 200
_DATA = "separable sets of 4 to 9 rows in 2 to 4 dimensions, with weights from 1 to 100"
_CLEAR_DATA = f"{_DATA}, where all but the support vectors have 10% more than the least margin"


@dataclass(frozen=True)
class Problem:
    rows: Array
    weights: Array

    @classmethod
    def random(cls, generator: np.random.Generator) -> "Problem":
        rows = generator.standard_normal((generator.integers(4, 10), generator.integers(2, 5)))
        rows[:, 0] = 0.3 + np.abs(rows[:, 0])
        return cls(rows, 100 ** generator.random(len(rows)))

    @classmethod
    def with_clear_support(cls, generator: np.random.Generator) -> "Problem":
        """Under the logistic loss, a row with 1 + e times the least margin pulls like a support
        vector, less only by a factor t^-e. For small e, step 1e100 is too early to see the limit.
        """
        while True:
            problem = cls.random(generator)
            margins = problem.rows @ problem.limit(math.inf)
            excess = margins / margins.min() - 1
            if not ((excess > 1e-6) & (excess < 0.1)).any():
                return problem

    def limit(self, alpha: float, *, weighted: bool = True) -> Array:
        weights = self.weights if weighted else None
        return dual_coefficients(self.rows @ self.rows.T, weights, alpha) @ self.rows

    def descend(self, loss: Loss, times: Array, start: Array | None = None) -> Trajectory:
        """With the step 1/(greatest curvature at any point whose loss is below the first one's)."""
        start = np.zeros(self.rows.shape[1]) if start is None else start
        ceiling = (loss(start @ self.rows.T) @ self.weights).max() / self.weights.min()
        margins = np.linspace(-50, 10, 6001)
        curvature = loss.second_derivative(margins[loss(margins) <= ceiling]).max()
        step = 1 / (curvature * self.weights @ (self.rows**2).sum(axis=1))
        return long_descent(
            loss,
            self.rows,
            step=step,
            times=times,
            weights=self.weights,
            start=start,
            exact_steps=_EXACT_STEPS,
        )


def _distance(direction: Array, target: Array) -> Array:
    unit = direction / np.linalg.norm(direction, axis=-1, keepdims=True)
    return np.linalg.norm(unit - target, axis=-1)


def any_start(*, seed: int, draws: int = 2, tolerance: float = 1e-6) -> Finding:
    """Each left part, beta and alpha, from three starts, on `draws` datasets for each loss."""
    require_draws(draws)
    generator = np.random.default_rng(seed)
    table: list[list[Cell]] = []
    distances, to_unweighted = [], []
    for row, left in enumerate(_LEFT_PARTS):
        for column, beta in enumerate(_BETAS):
            alpha = _ALPHAS[(row + column) % len(_ALPHAS)]  # a Latin square: all pairs occur
            worst = np.zeros(2)
            for _ in range(draws):
                problem = Problem.random(generator)
                limit = problem.limit(alpha)
                starts = np.array([0 * limit, -limit, generator.standard_normal(len(limit))])
                run = problem.descend(poly_tail(alpha, beta, left), np.array([1e10, 1e60]), starts)
                reached = _distance(run.iterates, limit)
                worst = np.maximum(worst, reached.max(axis=1))
                distances += list(reached[-1])
                unweighted = problem.limit(alpha, weighted=False)
                to_unweighted += list(_distance(run.iterates[-1], unweighted))
            table.append([left, beta, alpha, *(f"{distance:.1e}" for distance in worst)])
    failures, datasets = sum(distance > tolerance for distance in distances), len(table) * draws
    return conclude(
        f"All {len(distances)} runs ended within {max(distances):.0e} of eq. (1)'s direction, "
        "whatever the start, `beta` and the left part.",
        checks={f"every run ends within {tolerance:g} of the weighted direction": not failures},
        controls={"some run ends at the unweighted direction": min(to_unweighted) <= tolerance},
        setting=f"{_DATA}; starts at the origin, opposite the limit and at random; "
        f"{_EXACT_STEPS} steps, then the gradient flow to step 1e60",
        seed=seed,
        draws=f"{datasets} datasets, {len(distances)} runs",
        interval=f"at most {failure_bound(failures, datasets):.1%} of datasets fail (95%)",
        slack=f"the largest distance is {max(distances):.1e}, and {tolerance:g} is allowed",
        tables=[
            Table(
                "The largest distance from the limit direction",
                ["left part", "beta", "alpha", "at step 1e10", "at step 1e60"],
                table,
            )
        ],
    )


def logistic_ignores_weights(*, seed: int, draws: int = 12, tolerance: float = 1e-3) -> Finding:
    """The iterate is log(t) times the max-margin vector plus a bounded term, so its direction
    converges only as 1/log(t). The test is on the late movement, from which that term cancels."""
    require_draws(draws)
    generator = np.random.default_rng(seed)
    times = np.array([1e10, 1e80, 1e100])
    moved, reached, polynomial = [], [], []
    for _ in range(draws):
        problem = Problem.with_clear_support(generator)
        target = problem.limit(math.inf)
        iterates = problem.descend(named_loss("logistic"), times).iterates
        moved.append(float(_distance(iterates[2] - iterates[1], target)))
        reached.append(_distance(iterates, target))
        iterates = problem.descend(poly_tail(1, 1, "linear"), times).iterates
        polynomial.append(float(_distance(iterates[2] - iterates[1], target)))
    early, _, late = np.transpose(reached)
    failures = sum(distance > tolerance for distance in moved)
    return conclude(
        f"On all {draws} weighted datasets, descent on the logistic loss ends up moving along the "
        "max-margin direction, which does not depend on the weights.",
        checks={
            f"from step 1e80 to 1e100 it moves within {tolerance:g} of max-margin": not failures,
            "its direction is nearer max-margin at step 1e100 than at 1e10": (late < early).all(),
        },
        controls={"a polynomial tail also moves along max-margin": min(polynomial) <= tolerance},
        setting=_CLEAR_DATA,
        seed=seed,
        draws=draws,
        interval=f"at most {failure_bound(failures, draws):.1%} of datasets fail (95%)",
        slack=f"the largest distance is {max(moved):.1e}, and {tolerance:g} is allowed",
        tables=[
            Table(
                "Distance from the max-margin direction (mean and 95% interval)",
                ["loss", "of", "distance"],
                [
                    ["logistic", "the iterate at step 1e10", shown(Estimate.of(early), 2)],
                    ["logistic", "the iterate at step 1e100", shown(Estimate.of(late), 2)],
                    ["logistic", "the late movement", shown(Estimate.of(moved), 2)],
                    ["polynomial tail", "the late movement", shown(Estimate.of(polynomial), 2)],
                ],
            )
        ],
    )


def rates(*, seed: int, draws: int = 5, tolerance: float = 0.03) -> Finding:
    """The norm grows as t^(1/(alpha + 2)), and the direction's error is beta - 1 over the norm."""
    require_draws(draws)
    generator = np.random.default_rng(seed)
    problems = [Problem.with_clear_support(generator) for _ in range(draws)]
    figure, (growth, approach) = new_figure(2)
    table: list[list[Cell]] = []
    passed, wrong, misses = [], [], []
    for alpha in (*_ALPHAS, math.inf):
        logistic = alpha == math.inf
        loss = named_loss("logistic") if logistic else poly_tail(alpha, 0, "linear")
        # The start's effect can fade only a little faster, which biases the slope by up to 0.01.
        # Any later, and the error is below the tolerance of the integrator.
        window = np.array([1e60, 1e100]) if logistic else np.array([1e6, 1e7]) ** (alpha + 2)
        times = np.unique(np.round([*window, *np.logspace(0, 20, 41)]))
        ends = np.searchsorted(times, np.round(window))
        clock = np.log(np.log(window) if logistic else window)
        slopes = []
        for problem in problems:
            iterates = problem.descend(loss, times).iterates
            curves = np.linalg.norm(iterates, axis=1), _distance(iterates, problem.limit(alpha))
            slopes.append(np.diff(np.log(curves)[:, ends])[:, 0] / np.diff(clock))
        label = "logistic" if logistic else f"α = {alpha:g}"
        for panel, curve in zip((growth, approach), curves, strict=True):
            panel.loglog(times[times <= 1e20], curve[times <= 1e20], label=label)
        exponent = 1.0 if logistic else 1 / (alpha + 2)
        # The bounded term in the logistic iterate shifts a slope in log(t) by about 1/log(t).
        allowed = 3 * tolerance if logistic else tolerance
        norm, error = map(Estimate.of, np.transpose(slopes))
        passed.append(within(norm, exponent, allowed) and within(error, -exponent, allowed))
        misses += [abs(end + exponent) / allowed for end in error.interval]
        wrong.append(within(error, -1 / (alpha + 1), allowed))
        table.append(
            [label, "log t" if logistic else "t", f"±{exponent:.4g}", shown(norm), shown(error)]
        )
    growth.set(xlabel="step t", ylabel="norm of the iterate")
    approach.set(xlabel="step t", ylabel="distance from the limit direction")
    growth.legend(frameon=False)
    return conclude(
        "The direction's error falls as `t^(-1/(alpha + 2))` for a polynomial tail, and only as "
        "`1/log(t)` for the logistic loss. The norm grows at the reciprocal rate.",
        checks={"each fitted exponent's interval lies at the predicted one": all(passed)},
        controls={"the exponent is `-1/(alpha + 1)`": any(wrong)},
        setting=f"{_CLEAR_DATA}; `beta = 0`, linear left part",
        seed=seed,
        draws=draws,
        interval="Student's 95% interval over datasets, for each exponent",
        slack=f"the error's exponents use {max(misses):.0%} of the tolerance, which is "
        f"{tolerance:g} in t and {3 * tolerance:g} in log t",
        tables=[
            Table(
                "Exponents late in training",
                ["loss", "power of", "predicted", "norm", "direction's error"],
                table,
            )
        ],
        figures=[Figure.of(figure, "Gradient descent on one of the weighted datasets.")],
    )
