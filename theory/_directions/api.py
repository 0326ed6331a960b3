"""`limit_direction`: where gradient descent on a weighted polynomial-tail loss ends up."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from theory._directions import floats, inputs
from theory._directions.interior import NoConvergence
from theory._directions.separation import explain
from theory._errors import InputError

MAX_DIGITS = 10_000


@dataclass(frozen=True, eq=False)
class LimitDirection:
    """A unit vector with `X @ direction > 0` exactly on the rows labelled `positive`.

    `margin` is the least distance of a row from the boundary. When digits were asked for, the true
    direction is within Euclidean distance `radius` of `decimals`; otherwise both are None.
    """

    direction: np.ndarray
    positive: Any
    margin: float
    decimals: tuple[str, ...] | None = None
    radius: Decimal | None = None


def limit_direction(
    X: ArrayLike,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    alpha: float | str | Decimal = 1,
    digits: int | None = None,
) -> LimitDirection:
    """The unit vector that minimises sum_i w_i / (y_i x_i.theta)^alpha with all margins positive.

    Gradient descent on a loss with tail z^-alpha converges to it (Wang et al., Proposition 3.1).
    `alpha=math.inf` gives the max-margin direction, which ignores the weights. There is no
    intercept. `y` holds two labels, and the greater is the positive class.

    The answer is in float64 unless `digits` is given. Then it comes with a radius below
    10^-digits, certified in ball arithmetic, and every input is read as an exact decimal: a
    string or Decimal as written, a float as Python prints it (0.1 is one tenth).

    Raises InputError for bad input. If the data is not separable, the error's `rows` holds the
    indices of rows that cannot be separated together.
    """
    if digits is not None and not (isinstance(digits, Integral) and 1 <= digits <= MAX_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}")
    given = inputs.as_given(X)
    features = inputs.checked_features(given)
    signs, positive = inputs.checked_signs(y, len(features))
    scaled = floats.scale(
        features, signs, inputs.checked_weights(weights, len(features)), inputs.checked_alpha(alpha)
    )
    decimals = radius = None
    if digits is None:
        try:
            direction, _ = scaled.solve()
        except NoConvergence as failure:
            raise explain(failure, scaled.rows.matrix) from None
        direction = direction / np.linalg.norm(direction)
        margin = float((scaled.rows.margins(direction) * scaled.lengths).min())
    else:
        # Only certified digits need python-flint.
        from theory._directions.certified import certified_direction

        exact_weights = inputs.as_given(np.ones(len(signs)) if weights is None else weights).ravel()
        decimals, radius, margin = certified_direction(
            inputs.Given(given, signs, exact_weights), alpha, scaled, int(digits)
        )
        direction = np.array(decimals, dtype=float)
    return LimitDirection(direction, positive, margin, decimals, radius)
