"""One definition of each metric. Error rates are percentages, and a score with no pixel to measure is left out."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import torch.nn.functional as F
from numpy.typing import NDArray

from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import Image, Map, Mask, Sample
from stereoforge.tensors import as_map, as_tensor
from stereoforge.training.losses import photometric_error, ssim

Scores: TypeAlias = dict[str, float]

BAD_THRESHOLDS = (0.5, 1, 2, 3)
DEPTH_RANGE = (1e-3, 80.0)  # metres, as in the Eigen protocol
GARG_ROWS, GARG_COLUMNS = (0.40810811, 0.99189189), (0.03594771, 0.96405229)
DENSE = 0.5  # below this share of known pixels, occlusion cannot be read from the truth


def error_scores(error: NDArray, truth: NDArray, thresholds: Sequence[float] = BAD_THRESHOLDS) -> Scores:
    """EPE, bad-t and KITTI's D1, from absolute errors and the true values that they belong to."""
    wrong = {f"bad_{threshold:g}".replace(".", "_"): error > threshold for threshold in thresholds}
    wrong["d1"] = (error > 3) & (error > 0.05 * truth)
    rates = {name: 100 * (int(np.count_nonzero(bad)) / bad.size) for name, bad in wrong.items()}
    return {"epe": float(error.mean())} | rates


def disparity_scores(estimate: NDArray, truth: NDArray) -> Scores:
    """`error_scores` over paired values. An unknown estimate is wrong, and in EPE it is zero disparity."""
    if not truth.size:
        return {}
    missing = ~np.isfinite(estimate)
    error = np.abs(np.where(missing, 0, estimate).astype(float) - truth)
    return error_scores(np.where(missing, np.inf, error), truth) | {"epe": float(error.mean())}


def regions(sample: Sample) -> dict[str, Mask]:
    """The labelled pixels (all), split into those the right view shows (noc), hides (occ) or leaves out (oof).

    The dataset's own mask decides where there is one. Sparse truth without one has only `all`.
    """
    truth, known = as_tensor(sample.truth), np.isfinite(sample.truth)
    if sample.visible is None and known.mean() < DENSE:
        return {"all": known}
    seen = as_map(masks.visible(truth)) if sample.visible is None else sample.visible & known
    outside = as_map(masks.out_of_frame(truth)) & ~seen
    return {"all": known, "noc": seen, "occ": known & ~seen & ~outside, "oof": outside}


def stereo_scores(estimate: Map, truth: Map, where: dict[str, Mask]) -> Scores:
    """`disparity_scores` in each region, named as in `noc_bad_2`."""
    return {
        f"{region}_{name}": score
        for region, mask in where.items()
        for name, score in disparity_scores(estimate[mask], truth[mask]).items()
    }


def rebuild_errors(sample: Sample, disparity: Map) -> Map:
    """A score that needs no truth: 100 times the photometric error of the left view, as rebuilt from the right one.

    It is taken at half size, where sensor noise no longer hides the difference between a right match and a wrong one.
    """
    rebuilt = backward_warp(as_tensor(sample.right), as_tensor(disparity))
    return 100 * as_map(photometric_error(F.avg_pool2d(as_tensor(sample.left), 2), F.avg_pool2d(rebuilt, 2)))


def garg_crop(height: int, width: int) -> Mask:
    (top, bottom), (left, right) = np.multiply(GARG_ROWS, height), np.multiply(GARG_COLUMNS, width)
    mask = np.zeros((height, width), bool)
    mask[int(top) : int(bottom), int(left) : int(right)] = True
    return mask


def depth_scores(estimate: NDArray, truth: NDArray, *, median_scaling: bool) -> Scores:
    """The Eigen metrics over paired depths in metres, where the truth is within DEPTH_RANGE."""
    scored = (truth > DEPTH_RANGE[0]) & (truth < DEPTH_RANGE[1])
    if not scored.any():
        return {}
    estimate, truth = estimate[scored].astype(float), truth[scored].astype(float)
    if median_scaling:
        estimate = estimate * np.median(truth) / np.median(estimate)
    estimate = estimate.clip(*DEPTH_RANGE)
    ratio = np.maximum(estimate / truth, truth / estimate)
    return {
        "abs_rel": float(np.mean(np.abs(estimate - truth) / truth)),
        "sq_rel": float(np.mean((estimate - truth) ** 2 / truth)),
        "rmse": rmse(estimate, truth),
        "rmse_log": rmse(np.log(estimate), np.log(truth)),
    } | {f"delta_{k}": 100 * float(np.mean(ratio < 1.25**k)) for k in (1, 2, 3)}


def rmse(estimate: NDArray, truth: NDArray) -> float:
    return float(np.sqrt(np.mean((estimate.astype(float) - truth) ** 2)))


def psnr(estimate: NDArray[np.uint8], truth: NDArray[np.uint8]) -> float:
    """In dB. The error is floored at that of rounding to 8 bits, so that equal images score 58.9 and not infinity."""
    return 20 * float(np.log10(255 / max(rmse(estimate, truth), 12**-0.5)))


def _detail(image: Image, where: Mask) -> float:
    """The summed difference between neighbours along the rows, the only direction in which a warp blurs."""
    return float(np.abs(np.diff(image.astype(np.int16), axis=1))[where[:, 1:] & where[:, :-1]].sum())


def view_scores(estimate: Image, truth: Image, holes: Mask) -> Scores:
    """PSNR and SSIM (RGB, 11×11 Gaussian window) of a whole view, and of the pixels that had to be invented."""
    similarity = as_map(ssim(as_tensor(estimate), as_tensor(truth), 11).mean(1, keepdim=True))
    scores = {"psnr": psnr(estimate, truth), "ssim": float(similarity.mean())}
    if detail := _detail(truth, ~holes):
        scores["sharpness"] = _detail(estimate, ~holes) / detail
    if holes.any():
        scores |= {"hole_psnr": psnr(estimate[holes], truth[holes]), "hole_ssim": float(similarity[holes].mean())}
    return scores
