"""What all simulations share: one rule for the verdict, and one look for the figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.backends.backend_svg
import matplotlib.figure

from theory._errors import InputError
from theory._mixture.simulation import MAX_DRAWS, Estimate
from verify._findings import Cell, Evidence, Figure, Finding, Table, supported, undecided

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")


def conclude(
    summary: str,
    *,
    checks: Mapping[str, object],
    controls: Mapping[str, object],
    setting: str,
    seed: int,
    draws: Cell,
    interval: str,
    slack: str,
    tables: Sequence[Table] = (),
    figures: Sequence[Figure] = (),
    outline: Sequence[str] = (),
) -> Finding:
    """`supported` if every check passed and no negative control did; otherwise `undecided`.

    Both map a sentence to whether it passed the simulation's test. A control is false on purpose,
    so a test that lets one pass shows nothing.
    """
    facts: dict[str, Cell] = {
        "setting": setting,
        "seed": seed,
        "draws": draws,
        "interval": interval,
        "slack": slack,
    }
    results = [f"{'Held' if held else 'Did not hold'}: {text}." for text, held in checks.items()]
    results += [
        f"Negative control, {'not ' if passed else ''}rejected: {text}."
        for text, passed in controls.items()
    ]
    evidence = Evidence(facts, tables, figures, [*outline, *results])
    problems = [f"it was not shown that {text}" for text, held in checks.items() if not held]
    problems += [
        f"the test accepted the control that {text}" for text, ok in controls.items() if ok
    ]
    if problems:
        return undecided(
            f"In this simulation {'; '.join(problems)}. Samples refute nothing; try more draws.",
            evidence=evidence,
        )
    return supported(summary, evidence=evidence)


def require_draws(draws: int) -> None:
    if not 2 <= draws <= MAX_DRAWS:
        raise InputError(f"an interval needs from 2 to {MAX_DRAWS:,} draws, not {draws}")


def within(estimate: Estimate, target: float, tolerance: float) -> bool:
    """Whether the whole interval is that close to the target, so noise alone cannot pass."""
    return all(abs(end - target) <= tolerance for end in estimate.interval)


def shown(estimate: Estimate, digits: int = 4) -> str:
    """The mean and the half-width of its interval."""
    return f"{estimate.mean:.{digits}g} ± {estimate.interval[1] - estimate.mean:.2g}"


def new_figure(panels: int = 1, **options: Any) -> tuple[matplotlib.figure.Figure, list[Any]]:
    """Panels side by side. No pyplot is involved, so nothing global is kept."""
    figure = matplotlib.figure.Figure(figsize=(2 + 3.8 * panels, 3.8), layout="constrained")
    axes = list(figure.subplots(1, panels, squeeze=False, **options)[0])
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes
