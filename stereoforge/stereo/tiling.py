"""Dividing a pair into tiles, and choosing the disparities that each searches from what a coarser level found."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

import numpy as np

from stereoforge.sample import Map
from stereoforge.stereo.refinement import STRIDE

TILE = (800, 1408)
AMPLE_SPAN = 256  # a tile searches at least this much, if the scene has it
PLAUSIBLE = 0.15  # the confidence from which a coarse disparity widens the range

Tile: TypeAlias = tuple[slice, slice]
Plan: TypeAlias = list[tuple[Tile, tuple[int, int]]]  # each tile with its lowest and highest disparity


@dataclass(frozen=True)
class Estimate:
    disparity: Map
    confidence: Map  # from 0 to 1: the chance that the disparity is within a pixel
    trust: Map  # the same, in pixels of the level that gave the disparity
    searched: tuple[int, int]
    tiles: int = 1


class Bounds(NamedTuple):
    lowest: float
    expected: float  # the highest, whatever the coarser level found
    limit: float


def _bands(extent: int, most: int) -> Iterator[slice]:
    edges = np.linspace(0, extent, math.ceil(extent / most) + 1).round().astype(int).tolist()
    return (slice(start, stop) for start, stop in pairwise(edges))


def _span(coarse: Estimate, tile: Tile, size: tuple[int, int]) -> tuple[float, float]:
    """The disparities that a coarser level finds in a tile, in the finer level's pixels, with room for its errors."""
    ratios = np.divide(size, coarse.disparity.shape)
    window = tuple(
        slice(int(part.start / by), math.ceil(part.stop / by)) for part, by in zip(tile, ratios, strict=True)
    )
    disparity, trusted = coarse.disparity[window], coarse.trust[window] > PLAUSIBLE
    found = disparity[trusted] if trusted.mean() > 0.05 else disparity
    low, high = np.quantile(found, [0.0005, 0.9995]) * ratios[1]
    room = 0.15 * (high - low) + 3 * ratios[1]
    return low - room, high + room


def _ranges(spans: list[tuple[float, float]], bounds: Bounds) -> list[tuple[int, int]]:
    """What each tile searches. Things too thin for a coarser level may be as near as anything else in the scene."""
    nearest = max(bounds.expected, *(high for _, high in spans)) if math.isinf(bounds.limit) else bounds.limit
    ranges = []
    for least, most in spans:
        high = math.ceil(min(max(most, min(nearest, least + AMPLE_SPAN)), nearest))
        low = max(min(least, high - AMPLE_SPAN), bounds.lowest)
        ranges.append((math.floor(low / STRIDE) * STRIDE, high))
    return ranges


def plan_tiles(coarse: Estimate | None, size: tuple[int, int], bounds: Bounds) -> Plan:
    tiles = list(product(_bands(size[0], TILE[0]), _bands(size[1], TILE[1])))
    spans = [_span(coarse, tile, size) if coarse else (bounds.lowest, bounds.limit) for tile in tiles]
    return list(zip(tiles, _ranges(spans, bounds), strict=True))


def searched_range(plan: Plan) -> tuple[int, int]:
    return min(low for _, (low, _) in plan), max(high for _, (_, high) in plan)
