"""The disparity that a user gives with an image. A map that could mean two things is refused, not guessed at."""

from pathlib import Path

import numpy as np

from stereoforge.errors import StereoforgeError
from stereoforge.io.images import read_map, read_values
from stereoforge.sample import Map

KITTI_DIVISOR = 256
UNITS = "Give --divisor N if it holds N times the disparity in pixels, or --scale if it is relative inverse depth."


def read_relative(path: Path) -> Map:
    """Zero is the farthest here, not unknown."""
    return read_values(path).astype(np.float32)


def read_disparity(path: Path, divisor: float | None) -> Map:
    """In pixels. Only floats and KITTI's 16-bit encoding need no `divisor`."""
    values = read_values(path)
    if divisor is None and values.dtype.kind != "f" and values.any():
        if values.max() < KITTI_DIVISOR or path.suffix.lower() == ".npy":
            raise StereoforgeError(f"{path} holds whole numbers up to {values.max()}, in no known unit. {UNITS}")
        divisor = KITTI_DIVISOR
    disparity = read_map(path, divisor or 1)
    known = disparity[np.isfinite(disparity)]
    if divisor is None and known.size and 0 <= known.min() < known.max() <= 1:
        raise StereoforgeError(f"{path} runs from 0 to 1 at most, which looks normalised. {UNITS}")
    if known.size and known.min() < 0 and known.max() <= 0:
        raise StereoforgeError(f"{path} is negative throughout, as flow is. Disparity is positive; give --divisor -1.")
    if known.size and (typical := np.median(np.abs(known))) >= disparity.shape[-1]:
        raise StereoforgeError(f"{path} reads as about {typical:.0f} px, more than the image's width. {UNITS}")
    return disparity


def check_map(disparity: Map, size: tuple[int, ...], name: object) -> None:
    height, width = size
    if disparity.shape != size:
        shape = "×".join(map(str, disparity.shape[::-1]))
        raise StereoforgeError(
            f"The disparity in {name} is {shape}, but the image is {width}×{height}. Resize it to the image, and "
            "multiply its values by the ratio of the widths."
        )
    if not np.isfinite(disparity).any():
        raise StereoforgeError(f"No pixel of {name} has a valid disparity: all are inf, NaN or, in whole numbers, 0.")
