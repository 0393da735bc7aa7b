"""The classical baseline: OpenCV's semi-global block matcher, tuned and made dense."""

import cv2
import numpy as np

from stereoforge.geometry.warp import densify
from stereoforge.sample import Image, Map
from stereoforge.tensors import as_map, as_tensor


def sgbm_matches(left: Image, right: Image, max_disparity: int) -> Map:
    """The matches that pass SGBM's own checks; inf elsewhere."""
    search = -(-max_disparity // 16) * 16
    matcher = cv2.StereoSGBM.create(
        numDisparities=search,
        blockSize=5,
        P1=600,
        P2=2400,
        disp12MaxDiff=1,
        preFilterCap=31,
        uniquenessRatio=5,
        speckleWindowSize=200,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    # OpenCV leaves the first `search` columns empty, so give it columns to spare.
    padded = (cv2.copyMakeBorder(image, 0, 0, search, 0, cv2.BORDER_REPLICATE) for image in (left, right))
    disparity = matcher.compute(*padded)[:, search:] / np.float32(16)
    return np.where((disparity >= 0) & (disparity <= np.arange(left.shape[1])), disparity, np.float32(np.inf))


def sgbm(left: Image, right: Image, max_disparity: int) -> Map:
    """Dense disparity: holes take their background neighbour, and a row with no match at all is zero."""
    return as_map(densify(as_tensor(sgbm_matches(left, right, max_disparity))))
