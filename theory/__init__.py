"""Losses, importance weights and the directions that training ends in."""

from typing import TYPE_CHECKING

from theory._errors import InputError
from theory._lazy import lazy_exports

if TYPE_CHECKING:
    from theory._descent import gradient_descent, stochastic_gradient_descent
    from theory._descent_flow import long_descent
    from theory._directions import limit_direction
    from theory._estimator import PolyTailClassifier
    from theory._weights import importance_weights

__all__ = [
    "InputError",
    "PolyTailClassifier",
    "gradient_descent",
    "importance_weights",
    "limit_direction",
    "long_descent",
    "stochastic_gradient_descent",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "PolyTailClassifier": "theory._estimator",
        "gradient_descent": "theory._descent",
        "importance_weights": "theory._weights",
        "limit_direction": "theory._directions",
        "long_descent": "theory._descent_flow",
        "nn": "theory.nn",
        "stochastic_gradient_descent": "theory._descent",
    },
)
