"""Labels for unlabelled footage: those of a matcher's answers that survive checking."""

import cv2
import numpy as np

from stereoforge.geometry import masks
from stereoforge.sample import Image, Map, Mask
from stereoforge.stereo.estimate import Estimate, estimate
from stereoforge.stereo.matcher import Matcher
from stereoforge.tensors import as_map, as_tensor

SURE = 0.5
TOLERANCE = 1.5


def cross_checked(matcher: Matcher, left: Image, right: Image, max_disparity: int | None) -> tuple[Estimate, Mask]:
    """The left view's estimate, and where matching from the right view confirms it."""
    found = estimate(matcher, left, right, max_disparity)
    mirrored = estimate(matcher, cv2.flip(right, 1), cv2.flip(left, 1), max_disparity)
    agreed = masks.consistent(as_tensor(found.disparity), as_tensor(mirrored.disparity[:, ::-1]), TOLERANCE)
    return found, as_map(agreed)


def model_labels(matcher: Matcher, left: Image, right: Image, max_disparity: int | None) -> Map:
    found, agreed = cross_checked(matcher, left, right, max_disparity)
    return np.where(agreed & (found.trust > SURE), found.disparity, np.float32(np.inf))
