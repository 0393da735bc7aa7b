"""The disparity that a user gives with an image. A map that could mean two things is refused, not guessed at."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.io.images import read_values, to_map
from stereoforge.sample import Map, size_text

KITTI_DIVISOR = 256
UNITS = "Give --divisor N if it holds N times the disparity in pixels, or --scale if it is relative inverse depth."


def checked(disparity: NDArray, size: tuple[int, ...], name: object = "the array") -> Map:
    """`disparity` as float32, if it fits an image of `size` and is known somewhere."""
    if disparity.shape != size:
        found, wanted = size_text(disparity.shape), size_text(size)
        raise StereoforgeError(
            f"The disparity in {name} is {found}, but the image is {wanted}. Resize it to the image, and multiply its "
            "values by the ratio of the widths."
        )
    if not np.isfinite(disparity).any():
        raise StereoforgeError(f"No pixel of {name} has a valid disparity: all are inf, NaN or, in whole numbers, 0.")
    return disparity.astype(np.float32, copy=False)


def read_relative(path: Path, size: tuple[int, ...]) -> Map:
    """Zero is the farthest here, not unknown."""
    return checked(read_values(path), size, path)


def read_disparity(path: Path, size: tuple[int, ...], divisor: float | None) -> Map:
    """In pixels. Only floats and KITTI's 16-bit encoding need no `divisor`."""
    values = read_values(path)
    if divisor is None and values.dtype.kind != "f" and values.any():
        if values.max() < KITTI_DIVISOR or path.suffix.lower() == ".npy":
            raise StereoforgeError(f"{path} holds whole numbers up to {values.max()}, in no known unit. {UNITS}")
        divisor = KITTI_DIVISOR
    disparity = checked(to_map(values, divisor or 1), size, path)
    known = disparity[np.isfinite(disparity)]
    if divisor is None and 0 <= known.min() < known.max() <= 1:
        raise StereoforgeError(f"{path} runs from 0 to 1 at most, which looks normalised. {UNITS}")
    if divisor is None and known.min() < 0 and known.max() <= 0:
        raise StereoforgeError(f"{path} is negative throughout, as flow is. Disparity is positive; give --divisor -1.")
    if (typical := np.median(np.abs(known))) >= size[1]:
        raise StereoforgeError(f"{path} reads as about {typical:.0f} px, more than the image's width. {UNITS}")
    return disparity
