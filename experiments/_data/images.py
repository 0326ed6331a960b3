"""Decoding image files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from theory._errors import InputError


def image_reader(paths: Sequence[Path], side: int) -> Callable[[np.ndarray], np.ndarray]:
    """Read the files at given positions: each one's central square, `side` pixels wide."""

    def read(positions: np.ndarray) -> np.ndarray:
        images = np.empty((len(positions), side, side, 3), np.uint8)

        def fill(row: int) -> None:
            images[row] = _decode(paths[positions[row]], side)

        with ThreadPoolExecutor() as threads:
            list(threads.map(fill, range(len(positions))))
        return images

    return read


def _decode(path: Path, side: int) -> np.ndarray:
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I;16"):
                # Pillow's own conversion would clip everything above 255 to white.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.mode in ("I", "F"):
                raise ValueError("its 32-bit pixels have no fixed range; save it with 8 or 16 bits")
            square = ImageOps.fit(image.convert("RGB"), (side, side), Image.Resampling.BILINEAR)
            return np.asarray(square)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from None
