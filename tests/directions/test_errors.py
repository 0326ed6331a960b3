import math
import pickle

import numpy as np
import pytest

from theory import InputError, limit_direction
from theory._directions import NotSeparableError, dual_coefficients

X, Y = [[2, 1], [1, 3], [-1, -2]], [1, 1, -1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": [1, 0, 1]}, "positive, but that of row 1"),
        ({"weights": [1, 1, -2]}, "row 2 .* is -2"),
        ({"weights": [1, math.nan, 1]}, "row 1 .*NaN"),
        ({"weights": [1, 1]}, "3 rows"),
        ({"X": [[2, 1], [1, math.nan], [0, 1]]}, "row 1, column 1 .*NaN"),
        ({"X": [[2, 1], [1, 3], [math.inf, 1]]}, "row 2, column 0 .*inf"),
        ({"X": [[2, "two"], [1, 3], [1, None]]}, "row 0, column 1 .*two"),
        ({"X": np.array(X) * 1j}, "real numbers"),
        ({"X": [[2, 1], [1], [0, 1]]}, "one length"),
        ({"X": [], "y": []}, "a row for each example"),
        ({"X": [[2, "1e-99999"], [1, 3], [-1, -2]], "digits": 5}, "span at most"),
        ({"y": [1, 1, 1]}, "single class"),
        ({"y": [1, 2, 3]}, "3 labels: 1, 2, 3"),
        ({"y": [1, math.nan, 0]}, "row 1 .* NaN"),
        ({"y": ["a", None, "b"]}, "none missing"),
        *[({"alpha": alpha}, "alpha must be") for alpha in (0, -1, math.nan, "a", "1e999", None)],
        *[({"digits": digits}, "digits must be") for digits in (0, 2.5, 10**6)],
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        limit_direction(**{"X": X, "y": Y, **change})


@pytest.mark.parametrize("digits", [None, 20])
@pytest.mark.parametrize("alpha", [1, math.inf])
@pytest.mark.parametrize(
    ("features", "labels", "rows"),
    [
        ([[1, 2], [3, 1], [-1, -1], [3, 1]], [1, 1, 0, 0], (1, 3)),
        ([[1, 2], [0, 0], [-1, -1]], [1, 1, 0], (1,)),
        ([[0, 0], [0, 0]], [1, 0], (0,)),
        ([[0.1, 0.2], [5, 0], [0.3, 0.6]], [1, 1, 0], (0, 2)),
        ([[1, 0, 0], [0, 0, 1], [0, 1, 0], [1, 1, 0]], [1, 1, 1, 0], (0, 2, 3)),
    ],
)
def test_rows_that_cannot_be_separated_are_named(features, labels, rows, alpha, digits):
    with pytest.raises(NotSeparableError, match=f"not linearly separable: rows? {rows[0]}") as info:
        limit_direction(features, labels, alpha=alpha, digits=digits)
    assert info.value.rows == pickle.loads(pickle.dumps(info.value)).rows == rows


def test_three_rows_are_found_among_wide_ones(separable):
    features, labels, _ = separable(0, 30, 100)
    features[7] = features[2] + 2 * features[10]
    signed = features * labels[:, None]
    for solve in (
        lambda: limit_direction(features, labels),
        lambda: dual_coefficients(signed @ signed.T, None, 1),
    ):
        with pytest.raises(NotSeparableError, match="rows 2, 7 and 10"):
            solve()
