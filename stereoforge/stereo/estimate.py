"""Matching a pair of any size and any disparity range: coarse to fine, and in tiles where it is large."""

import math
from dataclasses import replace
from typing import TypeAlias

import cv2
import numpy as np

from stereoforge.geometry.resize import resize_image, resize_nearest
from stereoforge.sample import Image, Map
from stereoforge.stereo.matcher import MULTIPLE, Matcher
from stereoforge.stereo.polish import polished
from stereoforge.stereo.tiling import Bounds, Estimate, Tile, plan_tiles, searched_range

OVERVIEW_PIXELS = 35_000
FAST_OVERVIEW_PIXELS = OVERVIEW_PIXELS / 3
OVERVIEW_RANGE = 0.75  # of the width
LEVEL_RATIO, SMALLEST_LEVEL = 3, 70_000
USUAL_RANGE = 0.15  # of the width, searched in any case: a thumbnail misses thin things that are near
MARGIN = 64
MAX_SPAN = 704  # with the tiles' size, this bounds the matcher's memory
PATCH = 15
DOUBTFUL, SURER = 0.5, 0.1  # a coarser level overrules a doubtful pixel if it is surer by this much

Views: TypeAlias = tuple[Image, Image, Map | None]  # left, right and hints


def _shrunk(left: Image, right: Image, hints: Map | None, height: int, width: int) -> Views:
    if left.shape[:2] == (height, width):
        return left, right, hints
    hints = None if hints is None else resize_nearest(hints, height, width) * np.float32(width / left.shape[1])
    return resize_image(left, height, width), resize_image(right, height, width), hints


def _columns(image: Image, start: int, stop: int) -> Image:
    """Past either edge, its column repeats."""
    inside = start >= 0 and stop <= image.shape[1]
    return image[:, start:stop] if inside else image.take(range(start, stop), 1, mode="clip")


def _match(
    matcher: Matcher, left: Image, right: Image, hints: Map | None, columns: slice, low: int, high: int
) -> tuple[Map, Map]:
    """Disparity and confidence in `columns`, searched from `low` to `high` by sliding the right view `low` along."""
    shifted = _columns(right, columns.start - low, columns.stop - low)
    hints = None if hints is None else hints[:, columns] - np.float32(low)
    disparity, confidence = matcher.match(left[:, columns], shifted, high - low, hints)
    return disparity + np.float32(low), confidence


def overview(
    matcher: Matcher,
    left: Image,
    right: Image,
    lowest: float = 0,
    hints: Map | None = None,
    pixels: float = OVERVIEW_PIXELS,
) -> Estimate:
    """A thumbnail's estimate, in its own pixels, searched over most of its width."""
    zoom = min(1.0, math.sqrt(pixels / (left.shape[0] * left.shape[1])))
    height, width = (max(round(zoom * extent / MULTIPLE), 1) * MULTIPLE for extent in left.shape[:2])
    low, high = math.floor(lowest * width / left.shape[1]), round(OVERVIEW_RANGE * width)
    disparity, confidence = _match(matcher, *_shrunk(left, right, hints, height, width), slice(0, width), low, high)
    return Estimate(disparity, confidence, confidence, (low, high))


def _match_tile(
    matcher: Matcher, left: Image, right: Image, hints: Map | None, tile: Tile, low: int, high: int
) -> tuple[Map, Map]:
    rows, columns = tile
    high = min(high, low + left.shape[1])
    # The crop holds every match of the tile's first column, and starts on the network's grid, as the whole would.
    corner = rows.start - MARGIN, columns.start - (high - low) - MARGIN
    top, start = (max(each // MULTIPLE * MULTIPLE, 0) for each in corner)
    band, crop = slice(top, rows.stop + MARGIN), slice(start, min(columns.stop + MARGIN, left.shape[1]))
    maps = _match(matcher, left[band], right[band], None if hints is None else hints[band], crop, low, high)
    inner = np.s_[rows.start - top : rows.stop - top, columns.start - start : columns.stop - start]
    return maps[0][inner], maps[1][inner]


def _first_level(matcher: Matcher, rough: Estimate | None, views: Views, bounds: Bounds) -> Estimate:
    """`rough` only gives the range."""
    size = views[0].shape[:2]
    plan, (disparity, confidence) = plan_tiles(rough, size, bounds), np.empty((2, *size), np.float32)
    for tile, searched in plan:
        disparity[tile], confidence[tile] = _match_tile(matcher, *views, tile, *searched)
    return Estimate(disparity, confidence, confidence, searched_range(plan), len(plan))


def _enlarged(coarse: Estimate, height: int, width: int) -> Estimate:
    ratio = np.float32(width / coarse.disparity.shape[1])
    cautious = cv2.erode(coarse.trust, np.ones((3, 3), np.uint8))  # along depth edges, the coarser level is the worse
    maps = coarse.disparity * ratio, coarse.confidence / ratio, cautious
    disparity, confidence, trust = (cv2.resize(each, (width, height)) for each in maps)
    low, high = (round(float(ratio) * each) for each in coarse.searched)
    return Estimate(disparity, confidence, trust, (low, high), coarse.tiles)


def _polished(coarse: Estimate, left: Image, right: Image, lowest: float) -> Estimate:
    """Squaring calibrates the confidence on development pairs."""
    large, ratio = _enlarged(coarse, *left.shape[:2]), np.float32(left.shape[1] / coarse.disparity.shape[1])
    disparity = polished(coarse.disparity * ratio, left, right).clip(min=np.float32(lowest))
    return replace(large, disparity=disparity, confidence=np.square(large.confidence * ratio).clip(max=1))


def _next_level(matcher: Matcher, coarse: Estimate, views: Views, bounds: Bounds) -> Estimate:
    """The coarser answer stays in broad patches of doubt, and in tiles that span too much to match in memory."""
    height, width = views[0].shape[:2]
    plan, start = plan_tiles(coarse, (height, width), bounds), _enlarged(coarse, height, width)
    disparity, confidence, trust = start.disparity, start.confidence, start.trust
    for tile, (low, high) in plan:
        if high - low <= MAX_SPAN:
            fine, sure = _match_tile(matcher, *views, tile, low, high)
            doubtful = ((sure < DOUBTFUL) & (trust[tile] > sure + SURER)).view(np.uint8)
            taken = cv2.morphologyEx(doubtful, cv2.MORPH_OPEN, np.ones((PATCH, PATCH), np.uint8)) == 0
            np.copyto(disparity[tile], fine, where=taken)
            np.copyto(trust[tile], sure, where=taken)
            confidence[tile] = sure
    return Estimate(disparity, confidence, trust, searched_range(plan), len(plan))


def estimate(
    matcher: Matcher,
    left: Image,
    right: Image,
    max_disparity: int | None = None,
    hints: Map | None = None,
    seen: tuple[float, float] = (0.0, 0.0),
    finest: int = 1,
    *,
    polish: bool = False,
) -> Estimate:
    """Each level finds the range for the next, and stands in where that is in doubt, as on blank walls and sky.

    `seen` is a span of disparities known to occur. Only if it dips below zero are negative ones searched. The last
    level is `finest` times smaller than the pair, and its result is enlarged; with `polish`, against the pair itself.
    """
    height, width = left.shape[:2]
    bounds = Bounds(
        1.5 * seen[0] - 4 if seen[0] < -1 else 0, max(1.2 * seen[1], USUAL_RANGE * width), max_disparity or np.inf
    )

    def level(shrink: int) -> tuple[Views, Bounds]:
        rows, columns = math.ceil(height / shrink), math.ceil(width / shrink)
        return _shrunk(left, right, hints, rows, columns), Bounds(*(each * columns / width for each in bounds))

    levels = max(int(math.log(height * width / finest**2 / SMALLEST_LEVEL, LEVEL_RATIO**2)), 0)
    thumbnail = FAST_OVERVIEW_PIXELS if polish else OVERVIEW_PIXELS
    rough = None if max_disparity else overview(matcher, left, right, bounds.lowest, hints, thumbnail)
    result = _first_level(matcher, rough, *level(finest * LEVEL_RATIO**levels))
    for remaining in reversed(range(levels)):
        result = _next_level(matcher, result, *level(finest * LEVEL_RATIO**remaining))
    if polish:
        result = _polished(result, left, right, bounds.lowest)
    elif finest > 1:
        result = _enlarged(result, height, width)
    result.confidence[result.disparity > bounds.limit] = 0
    np.minimum(result.disparity, np.float32(bounds.limit), out=result.disparity)
    return result
