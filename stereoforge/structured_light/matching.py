"""Block matching of a speckled image against the reference, along rows and to a fraction of a pixel."""

from itertools import pairwise

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from stereoforge.parallel import in_threads, usable_cores
from stereoforge.sample import Map
from stereoforge.settings.structured_light import BlockMatching

WORST = np.uint16(2**16 - 1)


def binarise(image: NDArray, settings: BlockMatching) -> NDArray[np.uint8]:
    """Brighter than its surroundings or not, which removes albedo and ambient light."""
    dots = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, np.ones((settings.widest_dot,) * 2, np.uint8))  # not edges
    image = cv2.GaussianBlur(dots.astype(np.float32), (5, 5), settings.blur)
    return (image > cv2.blur(image, (settings.window,) * 2)).view(np.uint8)


@njit(cache=True, nogil=True, inline="always")
def _least(costs: NDArray) -> np.uint16:
    least = WORST
    for index in range(len(costs)):
        least = min(least, costs[index])
    return least


@njit(cache=True, nogil=True)
def _match_band(live: NDArray, known: NDArray, block: int, found: NDArray) -> None:
    """Fills `found`, H×W×5, with each pixel's best candidate, the three costs around it, and the least of the others.

    Both images have a margin of half a block. Candidate k of column x is column x + k of `known`. Running sums down the
    columns and along the row make the work independent of the block's size.
    """
    count = known.shape[1] - live.shape[1] + 1
    columns, costs = np.zeros((live.shape[1] + 1, count), np.uint8), np.zeros(count, np.uint16)
    for y in range(len(live)):
        costs[:] = 0
        for x in range(live.shape[1]):
            column, bit, entering = columns[x], live[y, x], known[y, x:]
            for k in range(count):
                column[k] += bit ^ entering[k]
            if y >= block:
                bit, leaving = live[y - block, x], known[y - block, x:]
                for k in range(count):
                    column[k] -= bit ^ leaving[k]
            passed, ranked = columns[max(x - block, -1)], np.uint32(2**32 - 1)
            for k in range(count):
                costs[k] += np.uint16(column[k]) - np.uint16(passed[k])
                ranked = min(ranked, np.uint32(np.uint32(costs[k]) << np.uint32(16) | np.uint32(k)))
            if min(x, y) >= block - 1:
                best, result = int(ranked & 0xFFFF), found[y - block + 1, x - block + 1]
                around = costs[max(best - 1, 0)], costs[best], costs[min(best + 1, count - 1)]
                result[0], result[1], result[2], result[3] = best, around[0], around[1], around[2]
                result[4] = min(_least(costs[: max(best - 1, 0)]), _least(costs[best + 2 :]))


def match_speckle(live: NDArray, reference: NDArray, shifts: range, settings: BlockMatching) -> Map:
    """Per pixel of the grey image `live`, x_live − x_reference; inf where no shift in `shifts` clearly fits."""
    (height, width), block, margin = live.shape, settings.block, settings.block // 2
    reach = max(abs(shifts[0]), abs(shifts[-1])) + margin
    bits = np.pad(binarise(live, settings), margin, "reflect")
    known = np.pad(np.pad(binarise(reference, settings), ((margin,) * 2, (0, 0)), "reflect"), ((0, 0), (reach,) * 2))
    known = np.ascontiguousarray(known[:, reach - margin - shifts[-1] :][:, : bits.shape[1] + len(shifts) - 1])

    def band(rows: tuple[int, int]) -> Map:
        found, covered = np.empty((rows[1] - rows[0], width, 5), np.uint16), slice(rows[0], rows[1] + 2 * margin)
        _match_band(bits[covered], known[covered], block, found)
        best, before, least, after, other = np.moveaxis(found, -1, 0).astype(np.float32, order="C")
        clear = (least < settings.most_differing * block**2) & (least < settings.uniqueness * other)
        fraction = (before - after) / np.maximum(2 * (np.maximum(before, after) - least), 1)  # the vertex of a V
        return np.where(clear & (best > 0) & (best < len(shifts) - 1), shifts[-1] - best - fraction, np.float32(np.inf))

    edges = np.linspace(0, height, usable_cores() + 1).astype(int).tolist()
    shift = np.vstack(list(in_threads(band, pairwise(edges))))
    regions = np.where(np.isfinite(shift), shift - shifts[0], -1).round().astype(np.int16)
    cv2.filterSpeckles(regions, -1, settings.least_region, 1)
    return np.where(regions >= 0, shift, np.float32(np.inf))
