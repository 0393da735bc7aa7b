"""Pixels that a sensor did not measure."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from stereoforge.sample import Mask

LARGE = 5  # depth pixels a side


def nearest_known(values: NDArray, known: Mask) -> NDArray:
    """Each hole takes one measured value, since a mean of several could lie between two surfaces."""
    if known.all():
        return values
    return values[tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))]


def large_holes(known: Mask) -> Mask:
    """The unknown pixels that lie in a wholly unknown square. Too little is known there to fill them."""
    return cv2.morphologyEx((~known).astype(np.uint8), cv2.MORPH_OPEN, np.ones((LARGE, LARGE), np.uint8)) > 0
