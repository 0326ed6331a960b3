"""Name rows that no hyperplane through the origin separates together."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from theory._directions.interior import NoConvergence, NoSeparation
from theory._errors import InputError

_MOST_LISTED = 60


class NotSeparableError(InputError):
    """A positive combination of the signed `rows` (indices from 0) is zero, to within rounding."""

    def __init__(self, rows: Sequence[int]) -> None:
        super().__init__(rows)
        self.rows = tuple(rows)

    def __str__(self) -> str:
        finding = self.finding(f"{listed('row', self.rows)} (from 0)")
        return (
            f"{finding}. The boundary passes through the origin; a column of ones gives it an "
            "intercept. theory.PolyTailClassifier fits data that is not separable"
        )

    def finding(self, naming: str) -> str:
        fault = "cannot be separated together" if len(self.rows) > 1 else "is zero, so has no side"
        return f"the data is not linearly separable: {naming} {fault}"


def listed(noun: str, numbers: Sequence[int]) -> str:
    """As in "rows 1, 4 and 7"."""
    words = [str(number) for number in numbers[:_MOST_LISTED]]
    if len(numbers) > _MOST_LISTED:
        words.append(f"{len(numbers) - _MOST_LISTED} more")
    return f"{noun}s {', '.join(words[:-1])} and {words[-1]}" if words[1:] else f"{noun} {words[0]}"


def explain(failure: NoConvergence, unit_rows: np.ndarray) -> InputError:
    if isinstance(failure, NoSeparation):
        blamed = _opposite_rows(unit_rows) or _cancelling_rows(unit_rows, failure.coefficients)
        if blamed:
            return NotSeparableError(blamed)
    return InputError(
        "float64 is too coarse for this problem: the margin is below about 1e-12 of the rows' "
        "length, or the scales are as far apart. Rescale the features, or ask for digits"
    )


def _opposite_rows(rows: np.ndarray) -> list[int]:
    """A zero row, or a point with both labels: the commonest causes, and the easiest to mend."""
    zero = np.flatnonzero(~rows.any(axis=1))
    if zero.size:
        return [int(zero[0])]
    # Opposite rows have opposite keys, bit for bit.
    keys = np.einsum("ij,j->i", rows, np.random.default_rng(0).normal(size=rows.shape[1]))
    distinct, first = np.unique(keys, return_index=True)
    others = first[np.searchsorted(distinct, -keys).clip(max=len(first) - 1)]
    for index in np.flatnonzero((keys[others] == -keys) & (others < np.arange(len(rows)))):
        if np.array_equal(rows[others[index]], -rows[index]):
            return [int(others[index]), int(index)]
    return []


def _cancelling_rows(rows: np.ndarray, coefficients: np.ndarray) -> list[int]:
    """At most d + 1 rows whose convex hull holds the origin, tried among the likeliest first."""
    likeliest = np.argsort(-coefficients.astype(float))
    size = 4
    while True:
        chosen = likeliest[:size]
        system = np.vstack([rows[chosen].T, np.ones(len(chosen))])
        # A feature in small units counts as much as any other.
        system /= np.maximum(np.abs(system).max(axis=1, keepdims=True), 1e-300)
        origin = np.r_[np.zeros(rows.shape[1]), 1]
        shares, distance = nnls(system, origin, maxiter=30 * len(chosen))
        if distance < 1e-12:
            return sorted(chosen[shares > 1e-12].tolist())
        if size >= len(rows):
            return []
        size *= 4
