"""Matching a pair of any size and any disparity range: coarse to fine, and in tiles where it is large."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry.resize import resize_image, resize_nearest
from stereoforge.sample import Image, Map
from stereoforge.stereo.matcher import MULTIPLE, Matcher

OVERVIEW_PIXELS = 35_000
OVERVIEW_RANGE = 0.75  # of the width
LEVEL_RATIO = 3
TILE = (800, 1408)  # with MARGIN and MAX_SPAN, this bounds the matcher's memory
MARGIN = 64
MAX_SPAN = 640
DOUBTFUL, SURER = 0.3, 0.2  # a coarser level overrules a doubtful pixel if it is surer by this much


@dataclass(frozen=True)
class Estimate:
    disparity: Map
    confidence: Map  # from 0 to 1: the chance that the disparity is within a pixel
    trust: Map  # the same, in pixels of the level that gave the disparity
    searched: tuple[int, int]
    tiles: int = 1


def _shrunk(left: Image, right: Image, hints: Map | None, height: int, width: int) -> tuple[Image, Image, Map | None]:
    if left.shape[:2] == (height, width):
        return left, right, hints
    hints = None if hints is None else resize_nearest(hints, height, width) * np.float32(width / left.shape[1])
    return resize_image(left, height, width), resize_image(right, height, width), hints


def _columns(image: Image, start: int, stop: int) -> Image:
    """Past the right edge, the last column repeats."""
    return image[:, start:stop] if stop <= image.shape[1] else image.take(range(start, stop), 1, mode="clip")


def _match(
    matcher: Matcher, left: Image, right: Image, hints: Map | None, columns: slice, low: int, high: int
) -> tuple[Map, Map]:
    """Disparity and confidence in `columns`, searched from `low` to `high` by sliding the right view `low` along."""
    shifted = _columns(right, columns.start - low, columns.stop - low)
    hints = None if hints is None else hints[:, columns] - np.float32(low)
    disparity, confidence = matcher.match(left[:, columns], shifted, high - low, hints)
    return disparity + np.float32(low), confidence


def overview(matcher: Matcher, left: Image, right: Image, lowest: float = 0, hints: Map | None = None) -> Estimate:
    """A thumbnail's estimate, in its own pixels, searched over most of its width."""
    zoom = min(1.0, math.sqrt(OVERVIEW_PIXELS / (left.shape[0] * left.shape[1])))
    height, width = (max(round(zoom * extent / MULTIPLE), 1) * MULTIPLE for extent in left.shape[:2])
    low, high = math.floor(lowest * width / left.shape[1]), round(OVERVIEW_RANGE * width)
    disparity, confidence = _match(matcher, *_shrunk(left, right, hints, height, width), slice(0, width), low, high)
    return Estimate(disparity, confidence, confidence, (low, high))


def _bands(extent: int, most: int) -> Iterator[slice]:
    edges = np.linspace(0, extent, math.ceil(extent / most) + 1).round().astype(int).tolist()
    return (slice(start, stop) for start, stop in pairwise(edges))


def _span(coarse: Estimate, tile: tuple[slice, ...], ratios: NDArray) -> tuple[float, float]:
    """The disparities that a coarser level finds in a tile, in the finer level's pixels, with room for its errors."""
    window = tuple(
        slice(int(part.start / by), math.ceil(part.stop / by)) for part, by in zip(tile, ratios, strict=True)
    )
    disparity, trusted = coarse.disparity[window], coarse.trust[window] > DOUBTFUL / 2
    found = disparity[trusted] if trusted.mean() > 0.05 else disparity
    low, high = np.quantile(found, [0.0005, 0.9995]) * ratios[1]
    if high - low > MAX_SPAN:
        low, high = np.clip([low, high], *(np.median(found) * ratios[1] + np.array([-0.4, 0.4]) * MAX_SPAN))
    room = 0.15 * (high - low) + 3 * ratios[1]
    return low - room, high + room


def _refine(
    matcher: Matcher, coarse: Estimate, left: Image, right: Image, hints: Map | None, bounds: tuple[float, float, float]
) -> Estimate:
    """One level. `bounds` are the lowest disparity, a highest one known to occur, and the highest allowed."""
    (height, width), (lowest, known, limit) = left.shape[:2], bounds
    ratios = np.divide((height, width), coarse.disparity.shape)
    disparity = cv2.resize(coarse.disparity * np.float32(ratios[1]), (width, height))
    trust, confidence, searched = cv2.resize(coarse.trust, (width, height)), np.empty_like(disparity), []
    tiles = list(product(_bands(height, TILE[0]), _bands(width, TILE[1])))
    for tile in tiles:
        (rows, columns), (least, most) = tile, _span(coarse, tile, ratios)
        if len(tiles) == 1:
            most = max(most, known) if math.isinf(limit) else limit
        high = math.ceil(min(most, limit, width))
        # The crop reaches back far enough to hold every match of the tile's first column.
        low = math.floor(max(min(least, high - 1), lowest))
        start = max(columns.start - (high - low) - MARGIN, 0)
        low, top = min(low, start), max(rows.start - MARGIN, 0)
        high = min(high, low + 2 * MAX_SPAN)
        band = slice(top, rows.stop + MARGIN)
        crop, sparse = slice(start, min(columns.stop + MARGIN, width)), None if hints is None else hints[band]
        inner = np.s_[rows.start - top : rows.stop - top, columns.start - start : columns.stop - start]
        fine, sure = (each[inner] for each in _match(matcher, left[band], right[band], sparse, crop, low, high))

        overruled = (sure < DOUBTFUL) & (trust[tile] > sure + SURER) & (np.abs(fine - disparity[tile]) > ratios[1] / 2)
        np.copyto(disparity[tile], fine, where=~overruled)
        np.copyto(trust[tile], sure, where=sure >= np.minimum(trust[tile], DOUBTFUL))
        confidence[tile] = sure
        searched += [low, high]
    return Estimate(disparity, confidence, trust, (min(searched), max(searched)), len(tiles))


def estimate(
    matcher: Matcher,
    left: Image,
    right: Image,
    max_disparity: int | None = None,
    hints: Map | None = None,
    seen: tuple[float, float] = (0.0, 0.0),
) -> Estimate:
    """Each level finds the range for the next, and stands in where that is in doubt, as on blank walls and sky.

    `seen` is a span of disparities known to occur. Only if it dips below zero are negative ones searched.
    """
    height, width = left.shape[:2]
    bounds = np.array([1.5 * seen[0] - 4 if seen[0] < -1 else 0, 1.2 * seen[1], max_disparity or np.inf])
    result = overview(matcher, left, right, bounds[0], hints)
    finer_levels = max(int(math.log(height * width / (4 * OVERVIEW_PIXELS), LEVEL_RATIO**2)), 0)
    for level in range(finer_levels, -1, -1):
        rows, columns = (math.ceil(extent / LEVEL_RATIO**level) for extent in (height, width))
        scaled = tuple((bounds * columns / width).tolist())
        result = _refine(matcher, result, *_shrunk(left, right, hints, rows, columns), scaled)
    result.confidence[result.disparity > bounds[2]] = 0
    np.minimum(result.disparity, np.float32(bounds[2]), out=result.disparity)
    return result
