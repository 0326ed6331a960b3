"""Data sets: where examples come from, and how a seeded subset is drawn from them."""

from experiments._data.dataset import MAX_BYTES, Dataset, Source
from experiments._sweep.spec import DataSpec


def load_subsets(spec: DataSpec, subsets: tuple[int, ...]) -> dict[int, Dataset]:
    from experiments._data.drawing import draw_subset

    source = _source(spec)
    room = MAX_BYTES // len(subsets)
    return {subset: draw_subset(source, spec, subset, room=room) for subset in subsets}


def _source(spec: DataSpec) -> Source:
    # Imported here so that a worker, which only unpickles a Dataset, does not load the readers.
    from experiments._data import celeba, cifar, digits, own

    readers = {
        "digits": digits.odd_and_even,
        "cifar10": cifar.cats_and_dogs,
        "cifar10-gray": cifar.colour_and_gray,
        "celeba": celeba.blond_hair,
        "own": own.own_data,
    }
    return readers[spec.name](spec)
