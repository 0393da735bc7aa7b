"""Sparse measurements from another sensor, as disparities of the left view."""

from pathlib import Path

import numpy as np

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.resize import resize_nearest
from stereoforge.io.images import read_map
from stereoforge.rig.pairs import Pair
from stereoforge.sample import Map
from stereoforge.stereo.estimate import overview
from stereoforge.stereo.matcher import Matcher

DISPARITY_UNITS = {"px": 1.0, "px/256": 1 / 256}
DEPTH_UNITS = {"m": 1.0, "mm": 1e-3, "m/256": 1 / 256}
AGREEING = 0.5  # the share of hints that the pair itself must bear out


def read_hints(given: Path | str | Map, pair: Pair, matcher: Matcher) -> tuple[Map, str]:
    """The hints as disparity, and the unit that they were in. Only a unit that the pair itself bears out is taken."""
    if pair.seen is not None:
        raise StereoforgeError("Hints need rectified images. Rectify the pair first, and align the hints with it.")
    values, path = (given, "the array") if isinstance(given, np.ndarray) else (read_map(Path(given)), given)
    height, width = pair.left.shape[:2]
    if values.shape != (height, width):
        shape = "×".join(map(str, values.shape[::-1]))
        raise StereoforgeError(f"The hints in {path} are {shape}. They need the left view's size, {width}×{height}.")
    values = np.where(values > 0, values, np.inf).astype(np.float32)
    readings = {unit: values * np.float32(scale) for unit, scale in DISPARITY_UNITS.items()}
    if pair.calibration:
        readings |= {unit: pair.calibration.disparity(values * np.float32(by)) for unit, by in DEPTH_UNITS.items()}
    if not (known := np.isfinite(values)).any():
        return values, "px"

    rough = overview(matcher, pair.left, pair.right).disparity
    pixel = width / rough.shape[1]
    expected = pixel * resize_nearest(rough, height, width)[known]
    misses = {unit: np.abs(hints[known] - expected) for unit, hints in readings.items()}
    unit = min(misses, key=lambda each: float(np.median(misses[each])))
    if np.mean(misses[unit] < np.maximum(0.1 * expected, pixel / 2)) < AGREEING:
        raise StereoforgeError(
            f"The hints in {path} disagree with the pair in every unit tried ({', '.join(readings)}): their median is "
            f"{np.median(values[known]):.4g}, where the disparity is about {np.median(expected):.1f} px. Give "
            "disparity in pixels, or depth in metres or millimetres together with a calibration."
        )
    return readings[unit], unit
