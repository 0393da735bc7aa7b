"""Scoring monocular networks."""

from collections.abc import Mapping

import numpy as np

from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import depth_scores, garg_crop
from stereoforge.evaluation.pictures import colour_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.mono.network import MonoDepth
from stereoforge.progress import log

METRICS = ["abs_rel", "sq_rel", "rmse", "rmse_log", "delta_1"]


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
    for method, disparity in disparities.items():
        depth = 1 / disparity if scaled else sample.calibration.depth(disparity)
        trial.score(method, depth_scores(depth[scored], truth[scored], median_scaling=scaled))
    panels = {"left": sample.left}
    for label, disparity in ({"truth": sample.truth} | disparities).items():
        panels |= colour_maps({label: disparity}, disparity)  # each on its own scale, as it is scored
    trial.show(panels)
