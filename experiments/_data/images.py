"""Finding and decoding image files. Pixels of more than 8 bits keep every bit."""

import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from theory._errors import InputError

Picture = Path | Image.Image
_UNREADABLE = (OSError, ValueError, Image.DecompressionBombError)
_WIDENING = 257  # from 0..255 to 0..65535
# Pillow has no mode for 16-bit colour, and keeps the high bytes. In the other order, the low ones.
_WIDE_COLOUR = re.compile(r"(RGB[AX]?|LA);16([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def images_under(folder: Path) -> list[Path]:
    formats = Image.registered_extensions()
    # HEIC is listed although Pillow needs a plugin for it: an error is better than a silent gap.
    suffixes = {suffix for suffix, name in formats.items() if name in Image.OPEN} | {".heic"}
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in suffixes
        and not any(name.startswith(".") for name in path.relative_to(folder).parts)
    ]


def is_deep(picture: Picture) -> bool:
    """Whether it has more than 8 bits a channel. A broken file is reported when it is read."""
    if isinstance(picture, Image.Image):
        return picture.mode.startswith(("I", "F"))
    try:
        with Image.open(picture) as file:
            return is_deep(file) or _wide_colour(file) is not None
    except _UNREADABLE:
        return False


def image_reader(
    pictures: Sequence[Picture], side: int, *, deep: bool = False
) -> Callable[[np.ndarray], np.ndarray]:
    """Read those at given positions: each one's central square, `side` pixels wide.

    The result is uint8, or if `deep`, float32 on the scale of 16 bits.
    """

    def read(positions: np.ndarray) -> np.ndarray:
        images = np.empty((len(positions), side, side, 3), np.float32 if deep else np.uint8)

        def fill(row: int) -> None:
            picture = pictures[positions[row]]
            try:
                images[row] = (_deep_square if deep else _square)(picture, side)
            except _UNREADABLE as error:
                raise InputError(f"cannot read the image {picture}: {error}") from None

        with ThreadPoolExecutor() as threads:
            list(threads.map(fill, range(len(positions))))
        return images

    return read


def _upright(picture: Picture) -> Image.Image:
    if isinstance(picture, Image.Image):
        return ImageOps.exif_transpose(picture)
    with Image.open(picture) as file:
        return ImageOps.exif_transpose(file)


def _fitted(image: Image.Image, side: int) -> np.ndarray:
    return np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.BILINEAR))


def _square(picture: Picture, side: int) -> np.ndarray:
    image = _upright(picture)
    colour = image.convert("RGB")
    if image.has_transparency_data and (only := colour.getcolors(1)):
        # A drawing in one ink on a transparent ground would be blank without its transparency.
        ground = Image.new("RGBA", image.size, "white" if np.mean(only[0][1]) < 128 else "black")
        colour = Image.alpha_composite(ground, image.convert("RGBA")).convert("RGB")
    return _fitted(colour, side)


def _deep_square(picture: Picture, side: int) -> np.ndarray:
    if not is_deep(picture):
        return _WIDENING * _square(picture, side).astype(np.float32)
    image = _upright(picture)
    levels = np.atleast_3d(np.asarray(image, np.float32))[..., :3]
    if isinstance(picture, Path) and not is_deep(image):
        levels = 256 * levels + _low_bytes(picture)[..., :3]
    if not np.isfinite(levels).all():
        raise ValueError("some of its pixels are not finite")
    channels = levels.transpose(2, 0, 1)
    return np.dstack([_fitted(Image.fromarray(channel), side) for channel in channels])


def _wide_colour(file: Any) -> re.Match[str] | None:
    return _WIDE_COLOUR.search(str(file.tile[0].args)) if file.tile else None


def _low_bytes(path: Path) -> np.ndarray:
    with Image.open(path) as file:
        stored = _wide_colour(file)
        if not stored or stored[1] == "LA":
            raise ValueError("it has 16 bits of grey with transparency; save it without the latter")
        swapped = f"{stored[1]};16{_OTHER_ORDER[stored[2]]}"
        file.tile = [
            tile._replace(
                args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped
            )
            for tile in file.tile
        ]
        return np.asarray(ImageOps.exif_transpose(file))
