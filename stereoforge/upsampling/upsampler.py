"""Depth at a colour picture's resolution, from arrays as sensors give them."""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.resize import resize_nearest
from stereoforge.io.images import as_rgb
from stereoforge.io.models import load_model
from stereoforge.memory import keep_freed_memory
from stereoforge.progress import log
from stereoforge.sample import Image, Map, Mask
from stereoforge.settings.upsampler import STARTER_UPSAMPLER
from stereoforge.tensors import as_map, as_tensor, pad_to_multiple
from stereoforge.upsampling.edges import is_pointwise, sampling_offset, snapped, typical_step
from stereoforge.upsampling.fast import FLOOR, MULTIPLE, FastUpsampler
from stereoforge.upsampling.grid import Grid
from stereoforge.upsampling.holes import large_holes, nearest_known

LEAST_FACTOR, MOST_FACTOR = 2, 16
STRETCH = 1.01  # 848×480 and 1280×720 count as one aspect ratio
NOISES = 30  # typical steps in the smallest span, as in the noisiest training scenes
LEAST_JUMP = 0.03  # of the span
MOST_OVERSHOOT = 0.5  # of the range; a thin gap can be deeper than any pixel that it was blended into
TILE, MARGIN = 1280, 128


def check_sizes(depth: tuple[int, ...], rgb: tuple[int, ...]) -> None:
    """Refuse shapes that no one factor in range relates, give or take a depth pixel."""
    if len(depth) != 2 or not all(depth):
        raise StereoforgeError(
            f"The depth has the shape {depth}, but it must hold one number per pixel. If it is a colour-mapped "
            "picture, give the sensor's own values."
        )

    def factors(small: tuple[int, ...]) -> tuple[float, float]:
        sides = list(zip(small, rgb, strict=False))
        return max(many / (few + 1) for few, many in sides), min(many / (few - 0.99) for few, many in sides)

    (least, most), (turned_least, turned_most) = factors(depth), factors(depth[::-1])
    sizes = f"The depth is {depth[1]}×{depth[0]} and the colour picture {rgb[1]}×{rgb[0]}"
    if least > most * STRETCH:
        remedy = "Rotate one of them" if turned_least <= turned_most * STRETCH else "Crop or register them"
        raise StereoforgeError(f"{sizes}: their aspect ratios differ. {remedy}, so that both show the same view.")
    if most < LEAST_FACTOR or least > MOST_FACTOR:
        raise StereoforgeError(
            f"{sizes}, a factor of {rgb[1] / depth[1]:.3g}, but it must be from {LEAST_FACTOR} to {MOST_FACTOR}. "
            + ("Shrink the colour picture." if least > MOST_FACTOR else "Give a larger picture or smaller depth.")
        )


def _bands(extent: int) -> Iterator[tuple[slice, slice]]:
    """What each tile reads, and the part of that which it answers for. All start on the network's coarsest grid."""
    step = MULTIPLE * math.ceil(extent / math.ceil(extent / TILE) / MULTIPLE)
    for start in range(0, extent, step):
        first = max(start - MARGIN, 0)
        yield slice(first, start + step + MARGIN), slice(start - first, min(start + step, extent) - first)


class Upsampler:
    """A loaded model: `depth = Upsampler()(small_depth, rgb)`."""

    def __init__(self, model: Path | str | None = None) -> None:
        keep_freed_memory()
        self.network = load_model(FastUpsampler, Path(model or STARTER_UPSAMPLER))

    def __call__(self, depth: NDArray, rgb: Image) -> Map:
        """In the unit of `depth`, whose holes are 0, NaN or inf. Large ones are inf in the result."""
        rgb = as_rgb(rgb)
        check_sizes(depth.shape, rgb.shape)
        if not (known := np.isfinite(depth) & (depth != 0)).any():
            raise StereoforgeError("The depth has no valid pixel: all are 0, NaN or inf. Check the sensor's recording.")
        result = self.dense(depth, rgb, known)
        if (unknown := large_holes(known)).any():
            result[resize_nearest(unknown, *result.shape)] = np.inf
        return result

    def dense(self, depth: NDArray, rgb: Image, known: Mask) -> Map:
        """With a value for every pixel, however far from a `known` one."""
        lowest, low, middle, high, highest = np.quantile(depth[known].astype(float), [0, 0.01, 0.5, 0.99, 1])
        if lowest == highest:
            return np.full(rgb.shape[:2], lowest, np.float32)
        filled = nearest_known(depth, known) - middle
        step = typical_step(filled)
        # The scene's scale is set neither by a few wild values nor, on a bare wall, by the noise.
        span = max(high - low, 1e-3 * (highest - lowest), NOISES * step)
        small, jump = (filled / span).astype(np.float32), max(LEAST_JUMP, 6 * step / span)
        if is_pointwise(small, jump):
            result = snapped(self._enlarge(small, known, rgb, sampling_offset(small, rgb, jump)), small, jump)
        else:
            result = self._enlarge(small, known, rgb, 0.0)
        # Beside a very deep jump, a slight overshoot could otherwise end behind the camera.
        limits = np.array([lowest, highest + MOST_OVERSHOOT * (highest - lowest)], np.float32)
        return (result * np.float32(span) + np.float32(middle)).clip(*limits)

    def _enlarge(self, small: Map, known: Mask, rgb: Image, offset: float) -> Map:
        result = np.empty(rgb.shape[:2], np.float32)
        device = next(self.network.parameters()).device
        if max(result.shape) > TILE:
            log.info("Upsampling %d×%d in overlapping tiles.", *result.shape[::-1])
        with torch.inference_mode():  # not in bfloat16, whose rounding would make the result vary with the unit
            whole = Grid.between(small.shape, result.shape, device, offset)
            for (rows, kept_rows), (columns, kept_columns) in product(*map(_bands, result.shape)):
                down, depth_rows = whole.rows.window(rows, MULTIPLE)
                across, depth_columns = whole.columns.window(columns, MULTIPLE)
                given = (as_tensor(each[depth_rows, depth_columns], device) for each in (small, known))
                guide = pad_to_multiple(as_tensor(rgb[rows, columns], device), MULTIPLE)
                tile = self.network(*given, guide, Grid(down, across, whole.factor), FLOOR)[-1]
                result[rows, columns][kept_rows, kept_columns] = as_map(tile)[kept_rows, kept_columns]
        return result
