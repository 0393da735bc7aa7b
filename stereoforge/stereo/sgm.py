"""Semi-global matching (Hirschmüller, 2008) on census costs, from a pair and any extra views of it."""

from functools import partial

import cv2
import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from stereoforge.parallel import in_threads
from stereoforge.sample import POSITIONS, Image, Map

ROWS, COLUMNS = 7, 9  # the census window, whose 62 comparisons fill one word
UNSEEN = 20  # the cost of a match that no view has in frame: worse than a true match, better than chance
SMALL_STEP, LARGE_STEP = 10, 120
GUARD = 240  # above any path's cost, which is at most 62 + LARGE_STEP, and so fits a byte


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
def _fill_costs(costs: NDArray, own: NDArray, others: tuple, steps: tuple, unseen: int) -> None:
    """Each of `steps` is how many of that view's columns a match moves per pixel of disparity."""
    for y in range(costs.shape[0]):
        backwards = [other[y, ::-1].copy() for other in others]  # so that candidates follow each other in memory
        for x in range(costs.shape[1]):
            cell, word, reached = costs[y, x], own[y, x], 0
            cell[:] = 255
            for view, step in enumerate(steps):
                column = x * (others[view].shape[1] // own.shape[1])
                row = backwards[view][len(backwards[view]) - 1 - column :] if step > 0 else others[view][y, column:]
                count = min(len(cell), (len(row) - 1) // abs(step) + 1)
                if abs(step) == 1:
                    for d in range(count):
                        cell[d] = min(cell[d], np.uint8(_ones(word ^ row[d])))
                else:
                    for d in range(count):
                        cell[d] = min(cell[d], np.uint8(_ones(word ^ row[abs(step) * d])))
                reached = max(reached, count)
            cell[reached:] = unseen


@njit(cache=True, nogil=True, inline="always")
def _extend(before: NDArray, costs: NDArray, path: NDArray) -> None:
    """One step along a path. `before` and `path` have a guard cell at each end, and then their least value."""
    least, new_least = before[-1], np.uint8(255)
    for d in range(len(costs)):
        near = np.uint8(min(before[d], before[d + 2]) + np.uint8(SMALL_STEP))
        rise = min(np.uint8(min(before[d + 1], near) - least), np.uint8(LARGE_STEP))
        path[d + 1] = value = np.uint8(rise + costs[d])
        new_least = min(new_least, value)
    path[-1] = new_least


@njit(cache=True, nogil=True, inline="always")
def _best(total: NDArray) -> float:
    """The least sum's disparity, to a fraction of a pixel by a parabola."""
    ranked = np.uint32(2**32 - 1)
    for d in range(len(total)):
        ranked = min(ranked, np.uint32(np.uint32(total[d]) << np.uint32(16) | np.uint32(d)))
    best = int(ranked & 0xFFFF)
    below, at, above = float(total[max(best - 1, 0)]), float(total[best]), float(total[min(best + 1, len(total) - 1)])
    return max(best + (below - above) / max(2 * (below - 2 * at + above), 1), 0)


@njit(cache=True, nogil=True, _nrt=False)  # counting references to its slices is slow
def _sweep(costs: NDArray, total: NDArray, paths: NDArray, rows: NDArray, way: int, last: bool, out: NDArray) -> None:
    """Four paths through `rows`, from the top left or from the bottom right. The `last` sweep of a row decides it."""
    width, cells = costs.shape[1:]
    for y in rows:
        now, above = paths[y % 2], paths[1 - y % 2]
        for column in range(width):
            x = column if way > 0 else width - 1 - column
            own, sums, four = costs[y, x], total[y, x], now[column + 1]
            _extend(now[column, 3], own, four[3])
            for slant in range(3):
                _extend(above[column + slant, slant], own, four[slant])
            for d in range(cells):
                sums[d] += np.uint16(four[0, d + 1] + four[1, d + 1] + four[2, d + 1] + four[3, d + 1])
            if last:
                out[y, x] = _best(sums)


def sgm(views: dict[str, Image], max_disparity: int, unseen: int = UNSEEN) -> Map:
    """Dense disparity. With extra views each candidate costs its least over them, which is our reading of DMS."""
    names = sorted(views, key=lambda name: name != "left")
    own, *others = in_threads(lambda name: census(views[name], POSITIONS[name]), names)
    (height, width), disparity = own.shape, np.empty(own.shape, np.float32)
    steps = tuple(round(POSITIONS[name] * each.shape[1] / width) for name, each in zip(names[1:], others, strict=True))
    costs, total = (np.zeros((height, width, max_disparity), kind) for kind in (np.uint8, np.uint16))
    paths = np.full((2, 2, width + 2, 4, max_disparity + 3), GUARD, np.uint8)
    halves = slice(0, height // 2), slice(height // 2, height)

    # One thread sweeps down and the other up. They swap halves in the middle, so they never share a row.
    def sweep(thread: int, last: bool) -> None:
        half, way = halves[thread != last], -1 if thread else 1
        if not last:
            _fill_costs(costs[half], own[half], tuple(other[half] for other in others), steps, unseen)
        _sweep(costs, total, paths[thread], np.arange(height)[half][::way].copy(), way, last, disparity)

    for last in (False, True):
        list(in_threads(partial(sweep, last=last), range(2)))
    return cv2.medianBlur(disparity, 3)
