"""The handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, 1998)."""

import numpy as np

from experiments._data.dataset import TRAIN, Source
from experiments._sweep.spec import DataSpec
from theory._errors import InputError


def odd_and_even(spec: DataSpec) -> Source:
    from sklearn.datasets import load_digits

    if spec.path:
        raise InputError(
            "digits ships with scikit-learn and takes no --data; "
            "for your own data, run the preset own-table, own-arrays or own-images"
        )
    pixels, digit = load_digits(return_X_y=True)
    return Source(
        labels=digit % 2,
        classes=("even", "odd"),
        parts=np.full(len(digit), TRAIN),
        read=pixels.astype(np.float32).__getitem__,
        scaling=(np.zeros(1), np.full(1, 16)),
    )
