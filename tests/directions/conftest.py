import numpy as np
import pytest


def _separable(seed, rows, columns, *, decades=3, margin=None):
    """Rows labelled by a hyperplane, with weights over so many decades.

    With `margin`, the first two rows lie that far from the hyperplane, on either side of a point.
    """
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=columns)
    normal /= np.linalg.norm(normal)
    signed = rng.normal(size=(rows, columns))
    signed *= np.sign(signed @ normal)[:, None]
    if margin is not None:
        inside = signed[0] - (signed[0] @ normal) * normal
        signed[:2] = inside + margin * normal, margin * normal - inside
    y = (-1) ** np.arange(rows)
    return signed * y[:, None], y, 10 ** rng.uniform(0, decades, rows)


@pytest.fixture(scope="session")
def separable():
    return _separable
