"""Scoring monocular networks."""

from collections.abc import Mapping

import numpy as np

from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import depth_scores, garg_crop
from stereoforge.evaluation.pictures import colour_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.mono.network import MonoDepth
from stereoforge.progress import log

PROTOCOL = (
    "Depth from the left image alone, against truth from 0.001 to 80 m, as means over images; the Garg crop on KITTI "
    "raw. Each estimate is scaled by the ratio of the medians, because the test cameras need not be the training rig, "
    "so these figures do not compare with published unscaled ones. 'constant' is one depth everywhere."
)


def score_depths(trial: Trial, models: Mapping[str, MonoDepth]) -> None:
    sample = trial.sample
    if sample.calibration is None:
        log.warning("%s of %s has no calibration, so its depth cannot be scored.", sample.name, trial.dataset)
        return
    truth = sample.calibration.depth(sample.truth)
    scored = garg_crop(*truth.shape) if describe(trial.dataset).garg_crop else np.ones(truth.shape, bool)
    disparities = {name: model.predict(sample.left) for name, model in models.items()}
    for method, disparity in ({"constant": np.ones_like(truth)} | disparities).items():
        trial.score(method, depth_scores(1 / disparity[scored], truth[scored], median_scaling=True))
    panels = {"left": sample.left}
    for label, disparity in ({"truth": sample.truth} | disparities).items():
        panels |= colour_maps({label: disparity}, disparity)  # each on its own scale, as it is scored
    trial.show(panels)
