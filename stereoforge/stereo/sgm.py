"""Semi-global matching (Hirschmüller, 2008) on census costs, from a pair and any extra views of it."""

import cv2
import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from stereoforge.sample import POSITIONS, Image, Map

ROWS, COLUMNS = 7, 9  # the census window, whose 62 comparisons fill one word
UNSEEN = 20  # the cost of a match that no view has in frame: worse than a true match, better than chance
SMALL_STEP, LARGE_STEP = 10, 120


@intrinsic
def _ones(_context: object, _word: object) -> tuple:
    return types.uint64(types.uint64), lambda _context, builder, _signature, words: builder.ctpop(words[0])


@njit(cache=True, nogil=True)
def _census(padded: NDArray) -> NDArray:
    words = np.zeros((padded.shape[0] - ROWS + 1, padded.shape[1] - COLUMNS + 1), np.uint64)
    for y, row in enumerate(words):
        centres = padded[y + ROWS // 2, COLUMNS // 2 :]
        for down in range(ROWS):
            for across in range(COLUMNS):
                others = padded[y + down, across:]
                for x in range(len(row)):
                    row[x] = row[x] << np.uint64(1) | np.uint64(others[x] < centres[x])
    return words


def census(image: Image, position: float = 0.0) -> NDArray:
    """H×W words; for a view that stands between whole baselines, H×2W, at every half pixel."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.int16)
    grey = np.pad(grey, ((ROWS // 2,) * 2, (COLUMNS // 2, COLUMNS // 2 + 1)), "edge")
    whole = _census(grey[:, :-1].copy())
    return np.dstack([whole, _census(grey[:, :-1] + grey[:, 1:])]).reshape(len(whole), -1) if position % 1 else whole


@njit(cache=True, nogil=True)
def _lower_costs(costs: NDArray, own: NDArray, other: NDArray, step: int) -> None:
    """`step` is how many of `other`'s columns a match moves per pixel of disparity."""
    per_pixel = other.shape[1] // own.shape[1]
    for y in range(costs.shape[0]):
        for x in range(costs.shape[1]):
            for d in range(costs.shape[2]):
                column = per_pixel * x - step * d
                if not 0 <= column < other.shape[1]:
                    break
                costs[y, x, d] = min(costs[y, x, d], np.uint8(_ones(own[y, x] ^ other[y, column])))


@njit(cache=True, nogil=True, inline="always")
def _extend(before: NDArray, costs: NDArray, path: NDArray, total: NDArray) -> None:
    """One step along a path. `before` and `path` have a guard cell at each end."""
    least = before.min()
    for d in range(len(costs)):
        near = np.int16(min(before[d], before[d + 2]) + SMALL_STEP)
        path[d + 1] = np.int16(min(before[d + 1], near, np.int16(least + LARGE_STEP)) - least + costs[d])
        total[d] += path[d + 1]


@njit(cache=True, nogil=True)
def _aggregate(costs: NDArray) -> NDArray:
    """The sum over eight paths: four in a sweep from the top left, and four from the bottom right."""
    height, width, cells = costs.shape
    total = np.zeros(costs.shape, np.int16)
    for way in (1, -1):
        paths = np.full((2, 4, width + 2, cells + 2), 1000, np.int16)
        for row in range(height):
            y, now, above = (row if way > 0 else height - 1 - row), paths[row % 2], paths[1 - row % 2]
            for column in range(width):
                x = column if way > 0 else width - 1 - column
                _extend(now[3, column], costs[y, x], now[3, column + 1], total[y, x])
                for slant in range(3):
                    _extend(above[slant, column + slant], costs[y, x], now[slant, column + 1], total[y, x])
    return total


def _best(total: NDArray) -> Map:
    """The least sum's disparity, to a fraction of a pixel by a parabola."""
    best = total.argmin(2)[..., None]
    below, at, above = np.take_along_axis(total, (best + np.arange(-1, 2)).clip(0, total.shape[2] - 1), 2).T
    return (best[..., 0] + ((below - above) / np.maximum(2 * (below - 2 * at + above), 1)).T).clip(0).astype(np.float32)


def sgm(views: dict[str, Image], max_disparity: int) -> Map:
    """Dense disparity. With extra views each candidate costs its least over them, which is our reading of DMS."""
    own = census(views["left"])
    costs = np.full((*own.shape, max_disparity), 255, np.uint8)
    for name in views.keys() - {"left"}:
        other = census(views[name], POSITIONS[name])
        _lower_costs(costs, own, other, round(POSITIONS[name] * other.shape[1] / own.shape[1]))
    costs[costs == 255] = UNSEEN
    return cv2.medianBlur(_best(_aggregate(costs)), 3)
