"""Scoring monocular networks."""

from collections.abc import Mapping

import numpy as np

from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import DEPTH_RANGE, depth_scores, garg_crop
from stereoforge.evaluation.pictures import colour_maps, error_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.mono.network import MonoDepth
from stereoforge.progress import log

METRICS = ["abs_rel", "sq_rel", "rmse", "rmse_log", "delta_1"]
WORST_SHOWN = 0.5  # of the true depth


def protocol(*, scaled: bool) -> str:
    scaling = (
        "Each estimate is scaled by the ratio of the medians, because these cameras need not be the training rig."
        if scaled
        else "No estimate is scaled, as the protocol asks of a network trained on the same rig's pairs."
    )
    return (
        "Depth from the left image alone, by the Eigen protocol: truth from 0.001 to 80 m, means over images, and the "
        f"Garg crop on KITTI raw. {scaling} 'constant' is each image's median true depth."
    )


def score_depths(trial: Trial, models: Mapping[str, MonoDepth], *, scaled: bool) -> None:
    sample = trial.sample
    if sample.calibration is None:
        log.warning("%s of %s has no calibration, so its depth cannot be scored.", sample.name, trial.dataset)
        return
    truth = sample.calibration.depth(sample.truth)
    scored = garg_crop(*truth.shape) if describe(trial.dataset).garg_crop else np.ones(truth.shape, bool)
    disparities = {name: model.predict(sample.left) for name, model in models.items()}
    trial.score("constant", depth_scores(np.ones_like(truth)[scored], truth[scored], median_scaling=True))
    depths = {name: 1 / each if scaled else sample.calibration.depth(each) for name, each in disparities.items()}
    for method, depth in depths.items():
        trial.score(method, depth_scores(depth[scored], truth[scored], median_scaling=scaled))
    if trial.pictured and (known := scored & (truth < DEPTH_RANGE[1])).any():
        if scaled:
            depths = {name: each * (np.median(truth[known]) / np.median(each[known])) for name, each in depths.items()}
        truth = np.where(known, truth, np.float32(np.inf))
        ratios = {f"{name}, relative": each / np.where(known, truth, 1) for name, each in depths.items()}
        errors = error_maps(ratios, np.where(known, np.float32(1), np.float32(np.inf)), WORST_SHOWN)
        trial.show({"left": sample.left, **colour_maps({"true depth": truth} | depths, truth), **errors})
