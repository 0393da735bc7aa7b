"""Reading pictures and numeric maps. What a map's numbers mean is the dataset's business, never the suffix's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.sample import Image, Map


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn whatever a parser raises on a broken file into a message that names the file."""
    try:
        yield
    except (OSError, ValueError, KeyError, SyntaxError, EOFError, PIL.Image.DecompressionBombError, *also) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise StereoforgeError(f"Cannot read {path}: {cause}. Restore the file or remove it.") from error


def read_image(path: Path) -> Image:
    """Any picture as upright 8-bit RGB."""
    with reading(path), PIL.Image.open(path) as file:
        picture = PIL.ImageOps.exif_transpose(file)
        if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip at 255
            picture = PIL.Image.fromarray((np.asarray(picture) / 257).round().astype(np.uint8))
        return np.asarray(picture.convert("RGB"))


def read_values(path: Path) -> NDArray:
    """The numbers stored in a PNG, PGM, PFM or NPY file.

    Pillow reads them because OpenCV divides a PFM by its scale line, which makes Middlebury's 255 times too large.
    """
    with reading(path):
        if path.suffix.lower() == ".npy":
            return np.load(path)
        with PIL.Image.open(path) as file:
            return np.asarray(file.convert("L") if file.mode in ("P", "RGB") else file)


def read_map(path: Path, divisor: float = 1.0) -> Map:
    """Stored values over `divisor`. Unknown pixels, zero in whole-number files and non-finite in others, become inf."""
    values = read_values(path)
    known = np.isfinite(values) if values.dtype.kind == "f" else values > 0
    return np.where(known, values / divisor, np.inf).astype(np.float32)
