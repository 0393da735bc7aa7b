"""Monocular structured light: matching a speckled image against its reference, and turning that into hints."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry.warp import forward_warp
from stereoforge.sample import POSITIONS, Map, Sample
from stereoforge.seeding import seed_for
from stereoforge.settings.structured_light import Projector
from stereoforge.synthesis.speckle import capture, dot_pattern, projector_offset
from stereoforge.tensors import as_map, as_tensor

THRESHOLD_WINDOW = 11
MAX_DIFFERING = 0.35  # share of a block's bits
UNIQUENESS = 0.8  # the best cost must be under this share of the best one that is not its neighbour
MIN_REGION = 100  # pixels


def _binarise(image: NDArray) -> NDArray:
    """Brighter than its surroundings or not, which removes albedo and ambient light."""
    image = image.astype(np.float32)
    return (image > cv2.blur(image, (THRESHOLD_WINDOW,) * 2)).view(np.uint8)


def match_speckle(live: NDArray, reference: NDArray, shifts: range, block: int) -> Map:
    """Per pixel of the grey image `live`, x_live − x_reference; inf where no shift in `shifts` clearly fits."""
    width, reach = live.shape[1], max(abs(shifts[0]), abs(shifts[-1]))
    bits, known = _binarise(live), cv2.copyMakeBorder(_binarise(reference), 0, 0, reach, reach, cv2.BORDER_CONSTANT)
    costs = np.stack(
        [
            cv2.boxFilter(bits ^ known[:, reach - shift :][:, :width], cv2.CV_16U, (block, block), normalize=False)
            for shift in shifts
        ]
    )
    best = costs.argmin(0)
    around = (best + np.arange(-1, 2)[:, None, None]).clip(0, len(shifts) - 1)
    before, least, after = np.take_along_axis(costs, around, 0).astype(np.float32)
    np.put_along_axis(costs, around, block**2, 0)
    clear = (
        (least < MAX_DIFFERING * block**2) & (least < UNIQUENESS * costs.min(0)) & (best > 0) & (best < len(shifts) - 1)
    )

    regions = np.where(clear, best, -1).astype(np.int16)
    cv2.filterSpeckles(regions, -1, MIN_REGION, 1)
    fraction = (before - after) / np.maximum(2 * (np.maximum(before, after) - least), 1)  # the vertex of a V
    return np.where(regions >= 0, shifts[0] + best + fraction, np.inf).astype(np.float32)


def with_projector(sample: Sample, projector: Projector, max_disparity: int, seed: int) -> Sample:
    """The sample as the paper's rig would record it: a speckled right view, and hints measured from its dots."""
    rng, offset = np.random.default_rng(seed_for(seed, sample.name)), projector_offset(projector)
    reach = int(np.ceil(-offset * max_disparity))
    pattern = dot_pattern(sample.left.shape[0], sample.left.shape[1] + reach, projector.dot_density, rng)
    right = capture(sample, pattern, projector, rng)
    shift = match_speckle(right[..., 0], pattern, range(-reach, 2), projector.block)
    # With the reference wall at infinity, shift = offset · disparity.
    from_right = as_tensor(np.where(np.isfinite(shift), np.maximum(shift / offset, 0), np.inf).astype(np.float32))
    hints, landed = forward_warp(from_right, from_right, -POSITIONS["right"])
    return replace(
        sample, views={"left": sample.left, "right": right}, hints=as_map(hints.masked_fill(~landed, np.inf))
    )
