"""Reading pictures and numeric maps. What a map's numbers mean is the dataset's business, never the suffix's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.sample import Image, Map

MOST_PIXELS = 80_000_000
WHITES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16)]


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn whatever a parser raises on a broken file into a message that names the file."""
    broken: tuple[type[Exception], ...] = (
        OSError,
        ValueError,
        KeyError,
        SyntaxError,
        EOFError,
        PIL.Image.DecompressionBombError,
        *also,
    )
    try:
        yield
    except broken as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise StereoforgeError(f"Cannot read {path}: {cause}. Restore, correct or remove the file.") from error


def _decode(path: Path) -> NDArray:
    """Upright RGB at the file's own depth. OpenCV decodes it, because Pillow drops the low byte of 16-bit colour."""
    with reading(path, cv2.error):
        with PIL.Image.open(path) as header:
            if header.width * header.height > MOST_PIXELS:
                raise StereoforgeError(f"{path} has over {MOST_PIXELS // 10**6} megapixels, the limit. Shrink it.")
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        if picture is None:
            raise ValueError("the picture is damaged or cut short")
    return picture


def read_image(path: Path) -> Image:
    """Any picture as upright 8-bit RGB."""
    picture = _decode(path)
    if picture.dtype == np.uint8:
        return picture
    # Cameras store 10 or 12 bits in 16, and floats may end at 1 or at 255.
    brightest = picture.max()
    white = next((level for level in WHITES if brightest <= level), brightest)
    return cv2.convertScaleAbs(picture, alpha=255 / white)


def as_rgb(image: Image) -> Image:
    if image.dtype != np.uint8 or image.ndim not in (2, 3) or np.atleast_3d(image).shape[2] not in (1, 3):
        raise StereoforgeError(f"An image must be uint8 grey or RGB, but this one is {image.dtype} {image.shape}.")
    return image if image.shape[2:] == (3,) else np.atleast_3d(image).repeat(3, 2)


def read_values(path: Path) -> NDArray:
    """The numbers stored in a PNG, PGM, PFM or NPY file.

    Pillow reads them because OpenCV divides a PFM by its scale line, which makes Middlebury's 255 times too large.
    """
    with reading(path):
        if path.suffix.lower() == ".npy":
            if (values := np.load(path)).dtype.kind not in "biuf":
                raise ValueError("it does not hold real numbers")
            return values.squeeze() if values.ndim > 2 else values
        with PIL.Image.open(path) as file:
            if file.mode not in ("P", "LA", "RGB", "RGBA"):
                return np.asarray(file)
    colours = _decode(path)
    if np.ptp(colours, axis=2).any():
        raise StereoforgeError(
            f"{path} is a coloured picture or a colour-mapped one, not a map of numbers. Give the values themselves."
        )
    return colours[..., 0]


def read_map(path: Path, divisor: float = 1.0) -> Map:
    return to_map(read_values(path), divisor)


def to_map(values: NDArray, divisor: float = 1.0) -> Map:
    """Stored values over `divisor`. Unknown pixels, zero in whole-number files and non-finite in others, become inf."""
    known = np.isfinite(values) if values.dtype.kind == "f" else values > 0
    return np.where(known, values / divisor, np.inf).astype(np.float32)
