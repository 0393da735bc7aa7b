"""Reading pictures and numeric maps. What a map's numbers mean is the dataset's business, never the suffix's."""

import math
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import simplejpeg
import tifffile
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.io.floats import READERS
from stereoforge.io.reading import MOST_PIXELS, TOO_LARGE, check_size, reading
from stereoforge.sample import Image, Map

WHITES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16)]
DENSEST: dict[str, float] = {
    "PNG": 8 * 1032,
    "JPEG": 512,
    "PPM": 8,
    "BMP": 128,
}  # the pixels that one byte of each format can hold

PIL.Image.MAX_IMAGE_PIXELS = MOST_PIXELS // 2  # Pillow warns from there, and refuses from twice that
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


def _check_tiff(path: Path) -> bool:
    """And say whether it is 8-bit with alpha. Pillow cannot open those that hold doubles or several floats a pixel."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        whole = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) <= path.stat().st_size
        whole &= len(page.dataoffsets) >= math.prod(page.chunked)
        check_size(page.imagewidth, page.imagelength, 2**16 * sum(page.databytecounts) * whole)
        return bool(page.extrasamples) and page.bitspersample == 8


def _check_jpeg(path: Path) -> None:
    """Where the data ends early, decoders fill the rest with grey and only warn. Their other warnings are harmless."""
    try:
        simplejpeg.decode_jpeg(path.read_bytes(), "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as warning:
        if "premature end" in str(warning).lower():
            raise


def _check_others(path: Path) -> None:
    try:
        with PIL.Image.open(path) as header:
            densest = DENSEST.get(header.format or "", MOST_PIXELS)
            densest /= 24 if header.format == "PNG" and header.mode in ("RGB", "RGBA") else 1
            check_size(*header.size, densest * path.stat().st_size)
    except PIL.Image.DecompressionBombError:
        raise ValueError(TOO_LARGE) from None
    if header.format in ("JPEG", "MPO"):
        _check_jpeg(path)


def decode(path: Path, flags: int) -> NDArray:
    """By OpenCV, because Pillow drops the low byte of 16-bit colour and rescales a PGM's values."""
    with reading(path, cv2.error, struct.error, TypeError, ArithmeticError):
        with path.open("rb") as file:
            tiff = file.read(2) in (b"II", b"MM")
        if not tiff:
            _check_others(path)
        elif _check_tiff(path):  # OpenCV would darken it by its alpha
            with PIL.Image.open(path) as translucent:
                return np.asarray(translucent.convert("RGB"))
        picture = cv2.imdecode(np.fromfile(path, np.uint8), flags)
        if picture is None:
            raise ValueError("the picture is damaged or cut short")
    return picture


def read_image(path: Path | str) -> Image:
    """Any picture as upright 8-bit RGB."""
    picture = decode(Path(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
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


def read_values(path: Path | str) -> NDArray:
    """The H×W numbers stored in a PNG, TIFF, PGM, PFM, NPY or EXR file, upright."""
    path = Path(path)
    if reader := READERS.get(path.suffix.lower()):
        with reading(path, RuntimeError, OverflowError):
            values = np.atleast_3d(reader(path))
    else:
        values = np.atleast_3d(decode(path, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH))
    first, *others = np.moveaxis(values, 2, 0)[:3]
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise StereoforgeError(
            f"{path} is a coloured picture or a colour-mapped one, not a map of numbers. Give the values themselves."
        )
    return np.ascontiguousarray(first, first.dtype.newbyteorder("="))


def read_map(path: Path | str, divisor: float = 1.0) -> Map:
    return to_map(read_values(path), divisor)


def to_map(values: NDArray, divisor: float = 1.0) -> Map:
    """Stored values over `divisor`. Unknown pixels, zero in whole-number files and non-finite in others, become inf."""
    known = np.isfinite(values) if values.dtype.kind == "f" else values > 0
    return np.divide(values, divisor, out=np.full(values.shape, np.inf, np.float32), where=known, dtype=np.float32)
