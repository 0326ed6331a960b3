"""Limit directions of gradient descent on separable data. docs/directions.md gives the method."""

from theory._directions.api import LimitDirection, limit_direction
from theory._directions.floats import dual_coefficients
from theory._directions.separation import NotSeparableError

__all__ = ["LimitDirection", "NotSeparableError", "dual_coefficients", "limit_direction"]
