"""A rough solution of one Newton step, which the next step corrects."""

from collections.abc import Callable

import numpy as np

from theory._directions.rows import Vector

_MAX_PRODUCTS = 1000


def conjugate_gradients(
    product: Callable[[Vector], Vector],
    right: Vector,
    rough_inverse: Callable[[Vector], Vector],
    *,
    accuracy: float,
) -> Vector:
    """Unlike SciPy's `cg` it measures the residual by `rough_inverse`, so units do not matter."""
    solution, residual = np.zeros(len(right)), right
    search = rough_inverse(residual)
    size = residual @ search
    enough = accuracy**2 * size
    for _ in range(_MAX_PRODUCTS):
        if size <= enough:
            break
        image = product(search)
        length = size / (search @ image)
        solution += length * search
        residual = residual - length * image
        scaled, last = rough_inverse(residual), size
        size = residual @ scaled
        search = scaled + size / last * search
    return solution
