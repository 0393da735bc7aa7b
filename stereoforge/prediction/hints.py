"""Sparse measurements from another sensor, as disparities of the rectified left view."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.resize import resize_nearest
from stereoforge.io.images import read_map
from stereoforge.rig.alignment import Pair
from stereoforge.sample import Map, size_text
from stereoforge.stereo.estimate import overview
from stereoforge.stereo.matcher import Matcher

DISPARITY_UNITS = {"px": 1.0, "px/256": 1 / 256}
DEPTH_UNITS = {"m": 1.0, "mm": 1e-3, "m/256": 1 / 256}
SUREST = 1 / 3  # of the hints are checked: on blank walls, where they matter most, the pair itself is wrong
AGREEING = 0.5  # the share of those that the pair itself must bear out
DENSEST, AREA = 0.2, 33  # given more, the matcher copies the hints' own errors along edges


def _agrees(hints: NDArray, expected: NDArray, pixel: float) -> bool:
    return np.mean(np.abs(hints - expected) < np.maximum(0.1 * expected, pixel / 2)) >= AGREEING


def _cause(values: NDArray, expected: NDArray, pixel: float, pair: Pair) -> str:
    """Why no unit fits: another scale, depth that has no calibration, or a map of something else."""
    # In a shallow scene some scale fits either kind, so first ask whether they fall as the disparity rises.
    falling = np.mean((values > np.median(values)) != (expected > np.median(expected))) > 2 / 3
    if falling and not pair.calibration:
        return "They look like depth, which needs a calibration: give --calib, or --focal and --baseline."
    if falling and pair.calibration:
        factor = np.median(values / pair.calibration.depth(expected))
        if factor and _agrees(pair.calibration.disparity(values / factor), expected, pixel):
            return f"They are depth in the wrong unit, about {factor:.3g} to the metre, or the calibration is wrong."
    elif (factor := np.median(expected / values)) and _agrees(values * factor, expected, pixel):
        return f"They are disparity in the wrong unit, about {1 / factor:.3g} to the pixel."
    return "No other scale fits either, so check that they are this frame's, and line up with the left view."


def _thinned(hints: Map) -> Map:
    density = cv2.blur(np.isfinite(hints).astype(np.float32), (AREA, AREA))
    draws = np.random.default_rng(0).random(hints.shape, np.float32)
    return np.where(draws * density < DENSEST, hints, np.float32(np.inf))


def read_hints(given: Path | str | Map, pair: Pair, matcher: Matcher) -> tuple[Map, str]:
    """The hints as disparity, and the unit that they were in. Only a unit that the pair itself bears out is taken."""
    values, path = (given, "the array") if isinstance(given, np.ndarray) else (read_map(Path(given)), given)
    height, width = pair.left.shape[:2]
    if values.shape != (height, width):
        shape = size_text(values.shape)
        raise StereoforgeError(f"The hints in {path} are {shape}. They need the left view's size, {width}×{height}.")
    values = np.where(values > 0, values, np.inf).astype(np.float32)
    raw = pair.seen is not None  # raw images have no disparity
    values = pair.rig.rectify_depth(values) if pair.rig else values
    readings = {} if raw else {unit: values * np.float32(scale) for unit, scale in DISPARITY_UNITS.items()}
    if pair.calibration:
        readings |= {unit: pair.calibration.disparity(values * np.float32(by)) for unit, by in DEPTH_UNITS.items()}
    if not (known := np.isfinite(values)).any():
        return values, "px"

    rough = overview(matcher, pair.left, pair.right)
    pixel, confidence = width / rough.disparity.shape[1], resize_nearest(rough.confidence, height, width)
    known &= confidence >= np.quantile(confidence[known], 1 - SUREST)
    expected = pixel * resize_nearest(rough.disparity, height, width)[known]
    unit = min(readings, key=lambda each: float(np.median(np.abs(readings[each][known] - expected))))
    if not _agrees(readings[unit][known], expected, pixel):
        raise StereoforgeError(
            f"The hints in {path} disagree with the pair in every unit tried ({', '.join(readings)}). "
            + _cause(values[known], expected, pixel, pair)
        )
    return _thinned(readings[unit]), unit
