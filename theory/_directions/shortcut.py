"""When d is well above n the rows are nearly orthogonal, and no factorisation is needed."""

import numpy as np
from scipy.linalg import blas

from theory._directions.interior import longest_step
from theory._directions.rows import Vector

_MAX_STEPS = 25
_MAX_PRODUCTS = 40  # in one solve; a Cholesky factorisation costs about as much


def orthogonal_shortcut(cosines: np.ndarray, levels: Vector, q: float) -> Vector | None:
    """The coefficients by Newton's method with conjugate gradients, or None if that falters.

    It is the step of `interior` without the barrier, from the solution for orthogonal rows.
    """
    symmetric = cosines.T if cosines.flags.c_contiguous else cosines  # BLAS would copy the other
    c = aims = levels ** (1 / (1 + q))
    for _ in range(_MAX_STEPS):
        targets = levels / c**q
        shortfall = targets - blas.dsymv(1.0, symmetric, c)
        error = np.abs(shortfall / targets).max()
        if error < 1e-14:
            # Large coefficients cancel, and the Gram matrix's rounding then matters.
            return c if (c < 100 * targets).all() else None
        accuracy = min(0.1, max(error, 1e-16 / error))
        dc = _conjugate_gradients(symmetric, q * aims / c, shortfall, accuracy)
        if dc is None:
            return None
        change = targets - aims - q * aims * dc / c
        length = longest_step((c, dc), (aims, change), spare=0.1)
        if length < 0.05:
            return None
        c, aims = c + length * dc, aims + length * change
    return None


def _conjugate_gradients(
    symmetric: np.ndarray, diagonal: Vector, right: Vector, accuracy: float
) -> Vector | None:
    """SciPy's `cg` spends longer than this on its set-up when n is 100."""
    solution, residual = np.zeros(len(right)), right
    scaling = 1 / (1 + diagonal)
    search = residual * scaling
    size = residual @ search
    enough = accuracy**2 * size
    for _ in range(_MAX_PRODUCTS):
        image = blas.dsymv(1.0, symmetric, search, 1.0, diagonal * search)
        curvature = search @ image
        if not curvature > 1e-8 * (search @ search):
            return None
        solution += size / curvature * search
        residual = residual - size / curvature * image
        scaled, last = residual * scaling, size
        size = residual @ scaled
        if size <= enough:
            return solution
        search = scaled + size / last * search
    return None
