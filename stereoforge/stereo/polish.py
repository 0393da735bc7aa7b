"""Bringing a half-size disparity to full size, with cheap looks at the full-size pair."""

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.sample import Image, Map

JUMP = 3  # pixels of disparity between neighbouring cells that make a depth edge
WORST, CLEARLY = 20, 1  # grey levels: the most that one pixel's error counts, and by how much another side must win
WINDOW, LONGEST_STEP = (9, 9), 1.5


def _rebuilt(right: NDArray, disparity: Map) -> NDArray:
    offsets = np.negative(disparity), np.zeros_like(disparity)
    return cv2.remap(right, *offsets, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)


def _with_sharp_edges(coarse: Map, left: Image, right: Image) -> Map:
    """Along a depth edge, each pixel takes its own cell's, the nearer or the farther surface: whichever fits."""
    size, around = left.shape[1::-1], np.ones((3, 3), np.uint8)
    surfaces = coarse, cv2.erode(coarse, around), cv2.dilate(coarse, around)
    own, far, near = (cv2.resize(each, size, interpolation=cv2.INTER_NEAREST_EXACT) for each in surfaces)

    def error(disparity: Map) -> Map:
        gaps = cv2.cvtColor(cv2.absdiff(left, _rebuilt(right, disparity)), cv2.COLOR_RGB2GRAY)
        return cv2.boxFilter(cv2.min(gaps, WORST), cv2.CV_32F, (5, 5))

    result, on_edge, to_beat = cv2.resize(coarse, size), near - far > JUMP, error(own) - CLEARLY
    np.copyto(result, own, where=on_edge)
    for surface in (far, near):
        errors = error(surface)
        np.copyto(result, surface, where=on_edge & (errors < to_beat))
        np.minimum(to_beat, errors, out=to_beat)
    return result


def _detail(image: Image) -> Map:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return grey - cv2.blur(grey, (7, 7))


def _step(disparity: Map, left: Image, right: Image) -> Map:
    """One of Lucas and Kanade's, along the row. It is damped where the views disagree or have no texture."""
    own, other = _detail(left), _rebuilt(_detail(right), disparity)
    slope, gap = cv2.Sobel(own + other, -1, 1, 0, ksize=1, scale=1 / 4), other - own
    step = cv2.blur(slope * gap, WINDOW) / (cv2.blur(slope * slope + gap * gap / 4, WINDOW) + 1)
    return step.clip(-LONGEST_STEP, LONGEST_STEP)


def polished(coarse: Map, left: Image, right: Image) -> Map:
    """`coarse` is smaller than the views, but already in their pixels."""
    disparity = _with_sharp_edges(coarse, left, right)
    return cv2.medianBlur(disparity + _step(disparity, left, right), 5)
