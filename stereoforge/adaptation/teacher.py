"""Labels for unlabelled footage: those of a matcher's answers that survive checking."""

from dataclasses import replace

import cv2
import numpy as np

from stereoforge.geometry import masks
from stereoforge.sample import Mask, Sample
from stereoforge.stereo.estimate import estimate
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.tiling import Estimate
from stereoforge.tensors import as_map, as_tensor

SURE = 0.5
TOLERANCE = 1.5


def _mirrored(sample: Sample) -> Sample:
    """A pair as valid as the first, whose left view is the old right one."""
    return Sample(f"{sample.name} mirrored", {"left": cv2.flip(sample.right, 1), "right": cv2.flip(sample.left, 1)})


def cross_checked(matcher: Matcher, sample: Sample, max_disparity: int | None = None) -> list[tuple[Estimate, Mask]]:
    """For the pair and for its mirror image: the estimate, and where the other one confirms it."""
    both = [estimate(matcher, each.left, each.right, max_disparity) for each in (sample, _mirrored(sample))]
    maps = [as_tensor(each.disparity) for each in both]
    return [(both[own], as_map(masks.consistent(maps[own], maps[1 - own].flip(-1), TOLERANCE))) for own in (0, 1)]


def model_labelled(matcher: Matcher, sample: Sample, max_disparity: int | None) -> list[Sample]:
    """The pair and its mirror image."""
    checked = zip((sample, _mirrored(sample)), cross_checked(matcher, sample, max_disparity), strict=True)
    return [
        replace(each, disparity=np.where(agreed & (found.trust > SURE), found.disparity, np.float32(np.inf)))
        for each, (found, agreed) in checked
    ]
