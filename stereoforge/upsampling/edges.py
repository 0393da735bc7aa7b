"""Depth whose pixels each measure one point: telling it from filtered depth, placing it, and keeping its edges hard."""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry.resize import resize_nearest
from stereoforge.sample import Image, Map

MIXED = 0.33  # of a jump, on average, spills into the next step: about 0.45 in filtered depth, and under 0.3 otherwise
CLEARLY_BETTER = 0.05  # in the mean logarithm of the colour step across jumps


def typical_step(small: NDArray) -> float:
    """Between neighbours; it is due to noise and slope."""
    return float(np.median(np.concatenate([np.abs(np.diff(small, axis=axis)).ravel() for axis in (0, 1)])))


def is_pointwise(small: Map, jump: float) -> bool:
    spilt = total = 0.0
    for steps in (np.diff(small), np.diff(small.T)):
        before, step, after = steps[:, :-2], steps[:, 1:-1], steps[:, 2:]
        peak = np.abs(step) >= np.maximum(np.maximum(np.abs(before), np.abs(after)), jump)
        spilt += np.maximum(before * np.sign(step), after * np.sign(step))[peak].clip(min=0).sum()
        total += np.abs(step[peak]).sum()
    return bool(spilt < MIXED * total)


def sampling_offset(small: Map, rgb: Image, jump: float) -> float:
    """Where in its block each point lies, in depth pixels from the middle: slicing keeps the first, and some the last.

    At the right place, the colour changes wherever the depth jumps.
    """
    weights = [(np.abs(np.diff(small, axis=axis)) - jump).clip(0, 0.1) for axis in (0, 1)]

    def agreement(offset: float) -> float:
        places = (
            ((np.arange(few) + 0.5 + offset) * many / few).astype(int).clip(0, many - 1)
            for few, many in zip(small.shape, rgb.shape, strict=False)
        )
        colours = rgb[np.ix_(*places)].astype(np.float32)
        steps = (np.log(np.abs(np.diff(colours, axis=axis)).sum(2) + 10) for axis in (0, 1))
        explained = sum((weight * step).sum() for weight, step in zip(weights, steps, strict=True))
        return explained / (sum(weight.sum() for weight in weights) + 1e-9) - CLEARLY_BETTER * bool(offset)

    corner = 0.5 - 0.5 * small.shape[1] / rgb.shape[1]
    return max((0.0, -corner, corner), key=agreement)


def _slope(small: Map) -> Map:
    """The gentler of each pixel's two steps along the row, so that a jump on one side does not count."""
    steps = np.diff(np.pad(small, ((0, 0), (1, 1)), "reflect", reflect_type="odd"))
    return np.abs(np.median([steps[:, :-1], steps[:, 1:], 0 * small], axis=0))


def snapped(depth: Map, small: Map, jump: float) -> Map:
    """Beside a jump, move each pixel by the least that puts it on a surface which `small` measured nearby."""
    reach = _slope(small) + _slope(small.T).T + jump / 6
    lows, highs = (np.pad(bound, 1, "edge") for bound in (small - reach, small + reach))
    beside = resize_nearest(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((5, 5))) > jump, *depth.shape)
    cells = resize_nearest(np.arange(lows.size, dtype=np.int32).reshape(lows.shape)[1:-1, 1:-1], *depth.shape)[beside]
    values, moves = depth[beside], np.full(len(cells), np.inf, np.float32)
    for down, across in product((-1, 0, 1), repeat=2):
        neighbours = cells + (down * lows.shape[1] + across)
        move = values.clip(lows.take(neighbours), highs.take(neighbours)) - values
        moves = np.where(np.abs(move) < np.abs(moves), move, moves)
    result = depth.copy()
    result[beside] += moves
    return result
