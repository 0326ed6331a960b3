"""Losses, importance weights and the directions that training ends in."""

from typing import TYPE_CHECKING

from theory._errors import InputError
from theory._lazy import lazy_exports

if TYPE_CHECKING:
    from theory._directions import limit_direction
    from theory._estimator import PolyTailClassifier
    from theory._weights import importance_weights

__all__ = ["InputError", "PolyTailClassifier", "importance_weights", "limit_direction"]

__getattr__ = lazy_exports(
    __name__,
    {
        "PolyTailClassifier": "theory._estimator",
        "importance_weights": "theory._weights",
        "limit_direction": "theory._directions",
        "nn": "theory.nn",
    },
)
