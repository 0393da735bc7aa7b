"""How depth from one image, and super-resolved depth, are scored on one frame."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.metrics import DEPTH_RANGE, depth_scores, garg_crop, rmse
from stereoforge.scoring.frame import Frame, Row

FACTORS = (1, 2, 4, 8, 16)


def _estimated_depth(frame: Frame) -> NDArray:
    """NaN where unknown. With median scaling, disparity is taken as inverse depth of any scale."""
    rig, (height, width) = frame.sample.calibration, frame.truth.shape
    known = np.where(np.isfinite(frame.estimate), frame.estimate, np.nan).astype(float)
    inverse = cv2.resize(1 / known, (width, height)) if frame.depth else cv2.resize(known, (width, height))
    if not frame.depth and not frame.median_scaling:
        if not rig:
            raise StereoforgeError("The prediction is disparity, but there is no calibration to turn it into depth.")
        inverse = (inverse * width / known.shape[1] + rig.doffs) / (rig.fx * rig.baseline)
    return 1 / np.maximum(inverse, 1e-12)


def eigen(frame: Frame, *, cropped: bool) -> Iterator[Row]:
    rig, truth = frame.sample.calibration, frame.truth
    if frame.sample.depth is None:
        if not rig:
            raise StereoforgeError("The truth is disparity, and there is no calibration to turn it into depth.")
        truth = rig.depth(truth)
    scored = (truth > DEPTH_RANGE[0]) & (truth < DEPTH_RANGE[1]) & (garg_crop(*truth.shape) if cropped else True)
    estimate, truth = _estimated_depth(frame)[scored], truth[scored]
    if not truth.size:
        return
    known = ~np.isnan(estimate)
    ratio = float(np.median(truth[known]) / np.median(estimate[known])) if known.any() else 1.0
    estimate = estimate * ratio if frame.median_scaling else estimate
    # No one depth is the worst by every metric: by ratio it is the nearest, and by difference the farther end.
    ends = (DEPTH_RANGE[0], np.where(truth < sum(DEPTH_RANGE) / 2, *DEPTH_RANGE[::-1]))
    by_ratio, by_gap = (depth_scores(np.where(known, estimate, end), truth, median_scaling=False) for end in ends)
    scores = by_ratio | {name: by_gap[name] for name in ("abs_rel", "sq_rel", "rmse")}
    yield Row("all", scores | {"median_ratio": ratio, "coverage": 100 * float(known.mean())})


def super_resolution(frame: Frame) -> Iterator[Row]:
    (height, width), factors = frame.truth.shape, [frame.factor] if frame.factor else FACTORS
    trimmed = [(height // factor * factor, width // factor * factor) for factor in factors]
    if frame.estimate.shape not in (*trimmed, (height, width)):
        raise frame.wrong_size(", or that trimmed to a multiple of the factor")
    rows, columns = trimmed[0] if frame.factor else frame.estimate.shape
    inside = np.s_[frame.border : rows - frame.border, frame.border : columns - frame.border]
    scored = np.isfinite(frame.truth[inside])
    estimate, truth = frame.estimate[inside][scored], frame.truth[inside][scored]
    if truth.size:
        known = np.isfinite(estimate)
        charged = np.where(known, estimate, truth + np.abs(truth).max())
        yield Row("all", {"rmse": rmse(charged, truth), "coverage": 100 * float(known.mean())})
