"""Telling projected dots from a scene's own texture."""

import cv2
import numpy as np
from numpy.typing import NDArray

WINDOW, PATCH, WIDEST = 7, 32, 16
DOTTED = 0.3  # development photographs reach 0.23, and captures with dots start at 0.38


def dottiness(grey: NDArray) -> float:
    """The skew of the fine detail in a typical patch. Dots are sparse and bright; texture and noise go both ways."""
    detail = grey.astype(np.float32)
    for window in ((WINDOW, 1), (1, WINDOW)):  # one axis at a time, which removes bright lines too
        detail -= cv2.blur(detail, window)
    squares, patches = detail * detail, (max(grey.shape[1] // PATCH, 1), max(grey.shape[0] // PATCH, 1))
    second, third = (cv2.resize(each, patches, interpolation=cv2.INTER_AREA) for each in (squares, squares * detail))
    return float(np.median(third / (second + 1) ** 1.5))


def dot_width(reference: NDArray) -> float:
    """In pixels, at half height, from how soon the pattern stops resembling itself along a row."""
    rows = reference[:: max(len(reference) // 100, 1)].astype(np.float32)
    rows -= cv2.blur(rows, (4 * WIDEST + 1, 1))
    likeness = np.array([(rows[:, lag:] * rows[:, : rows.shape[1] - lag]).mean() for lag in range(WIDEST)])
    falling = np.minimum.accumulate(likeness) / max(likeness[0], 1e-6)
    return float(np.sqrt(2) * np.interp(-0.5, -falling, range(WIDEST)))
