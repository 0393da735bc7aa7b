"""Telling projected dots from a scene's own texture."""

import cv2
import numpy as np
from numpy.typing import NDArray

WINDOW, PATCH = 7, 32
DOTTED = 0.3  # development photographs reach 0.23, and captures with dots start at 0.38


def dottiness(grey: NDArray) -> float:
    """The skew of the fine detail in a typical patch. Dots are sparse and bright; texture and noise go both ways."""
    detail = grey.astype(np.float32)
    for window in ((WINDOW, 1), (1, WINDOW)):  # one axis at a time, which removes bright lines too
        detail -= cv2.blur(detail, window)
    squares, patches = detail * detail, (max(grey.shape[1] // PATCH, 1), max(grey.shape[0] // PATCH, 1))
    second, third = (cv2.resize(each, patches, interpolation=cv2.INTER_AREA) for each in (squares, squares * detail))
    return float(np.median(third / (second + 1) ** 1.5))
