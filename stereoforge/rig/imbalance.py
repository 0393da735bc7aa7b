"""How a pair's right camera falls short of its left one."""

from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry.resize import resize_image
from stereoforge.sample import Image
from stereoforge.structured_light.detection import DOTTED, WINDOW, dottiness

MIDDLE = 384  # the side of the crop that is measured
FINER = 1.4  # for their contrast; on development pairs, other tone curves reach 1.31
NOISY = 10  # grey levels
SOFT, COARSE = 3.0, 5  # a blur in pixels, and the loss of resolution that equals it


class Shortfall(StrEnum):
    DOTS = "dots"
    NOISE = "noise"
    SOFTNESS = "softness"  # such pairs are matched best at half size


def _middle(image: Image) -> NDArray[np.float32]:
    top, left = (max(extent - MIDDLE, 0) // 2 for extent in image.shape[:2])
    return image[top : top + MIDDLE, left : left + MIDDLE, 1].astype(np.float32)


def _noise(grey: NDArray) -> float:
    """Immerkær's estimate of the deviation, from a kernel that ignores slopes and straight edges."""
    second = np.array([1, -2, 1], np.float32)
    return float(np.abs(cv2.sepFilter2D(grey, -1, second, second)).mean()) * np.sqrt(np.pi / 2) / 6


def _sharpness(grey: NDArray) -> float:
    """Finer detail over coarser detail, so that contrast does not count."""
    half = cv2.pyrDown(grey)
    fine, middling, coarse = (cv2.GaussianBlur(half, (0, 0), sigma) for sigma in (0.5, 1.4, 4))
    return float(np.abs(fine - middling).mean() / (np.abs(middling - coarse).mean() + 0.01))


def shortfalls(left: Image, right: Image) -> list[Shortfall]:
    """From the views as they were taken."""
    coarseness = left.shape[1] / right.shape[1]
    own, other = _middle(resize_image(left, *right.shape[:2]) if coarseness > 1 else left), _middle(right)
    own_noise, noise = _noise(own), _noise(other)
    # A darker tone curve skews a scene's glints like dots, but unlike them it adds no fine detail.
    finer = noise * own.std() > FINER * own_noise * other.std()
    if finer and (dots := dottiness(other)) > DOTTED and dottiness(own) < dots / 2:
        found = [Shortfall.DOTS]
    else:
        found = [Shortfall.NOISE] if noise > NOISY and own_noise < 0.6 * noise else []
    blurred = cv2.GaussianBlur(own, (0, 0), SOFT / coarseness)
    coarse = coarseness * (2 if found else 1) >= COARSE  # dots and noise spoil the finest detail
    return found + [Shortfall.SOFTNESS] * (coarse or _sharpness(other) < _sharpness(blurred))


def calmed(right: Image, found: list[Shortfall]) -> Image:
    """Without the dots or the noise, which the left view has no match for."""
    if Shortfall.DOTS in found:
        return cv2.morphologyEx(right, cv2.MORPH_OPEN, np.ones((WINDOW, WINDOW), np.uint8))
    return cv2.GaussianBlur(right, (5, 5), 0.7) if Shortfall.NOISE in found else right
