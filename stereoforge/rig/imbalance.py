"""How a pair's right camera falls short of its left one."""

from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.sample import Image
from stereoforge.structured_light.detection import DOTTED, WINDOW, dottiness

MIDDLE = 384  # the side of the crop that is measured
NOISY = 10  # grey levels
SOFT = 0.6  # of the left view's sharpness
COLOURED = 4  # grey levels between the channels


class Shortfall(StrEnum):
    DOTS = "dots"
    NOISE = "noise"
    SOFTNESS = "softness"
    GREY = "grey"


def _middle(image: Image) -> NDArray[np.float32]:
    top, left = (max(extent - MIDDLE, 0) // 2 for extent in image.shape[:2])
    return image[top : top + MIDDLE, left : left + MIDDLE, 1].astype(np.float32)


def _noise(grey: NDArray) -> float:
    """Immerkær's estimate of the deviation, from a kernel that ignores slopes and straight edges."""
    second = np.array([1, -2, 1], np.float32)
    return float(np.abs(cv2.sepFilter2D(grey, -1, second, second)).mean()) * np.sqrt(np.pi / 2) / 6


def _sharpness(grey: NDArray) -> float:
    """Fine detail over coarser detail, so that contrast does not count."""
    fine, middling, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.5, 4))
    return float(np.abs(fine - middling).mean() / (np.abs(middling - coarse).mean() + 0.01))


def _colour(image: Image) -> float:
    return float(np.ptp(image[::8, ::8], axis=2).mean())


def shortfall(left: Image, right: Image) -> Shortfall | None:
    """The gravest one, from the views as they were taken."""
    own, other = _middle(left), _middle(right)
    if (dots := dottiness(other)) > DOTTED and dottiness(own) < dots / 2:
        return Shortfall.DOTS
    if (noise := _noise(other)) > NOISY and _noise(own) < 0.6 * noise:
        return Shortfall.NOISE
    if right.shape[1] < SOFT * left.shape[1] or _sharpness(other) < SOFT * _sharpness(own):
        return Shortfall.SOFTNESS
    return Shortfall.GREY if _colour(right) < 1 and _colour(left) > COLOURED else None


def calmed(right: Image, fault: Shortfall | None) -> Image:
    """Without the dots or the noise, which the left view has no match for."""
    if fault == Shortfall.DOTS:
        return cv2.morphologyEx(right, cv2.MORPH_OPEN, np.ones((WINDOW, WINDOW), np.uint8))
    return cv2.GaussianBlur(right, (5, 5), 0.7) if fault == Shortfall.NOISE else right
