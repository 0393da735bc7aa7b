"""Scoring depth super-resolution."""

from collections.abc import Mapping

import numpy as np

from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import rmse
from stereoforge.evaluation.pictures import colour_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import as_rgbd, trimmed
from stereoforge.upsampling.ssdnet import SsdNet

PROTOCOL = (
    "The float32 truth is trimmed to a multiple of the factor and shrunk with Pillow's bicubic. RMSE is per image, "
    "then averaged, in the set's own unit: 8-bit levels on gdsr_middlebury, centimetres on gdsr_nyu (without a 6 px "
    "border), and pixels of disparity on stereo sets, whose holes are first filled from the background. Nothing is "
    "normalised by the truth's range."
)


def score_upsampling(trial: Trial, factor: int, models: Mapping[str, SsdNet]) -> None:
    sample = trimmed(as_rgbd(trial.sample), factor)
    assert sample.depth is not None
    truth, border = sample.depth, describe(trial.dataset).border
    small, (height, width) = shrink(truth, factor), truth.shape
    depths = {"bicubic": bicubic(small, height, width)}
    depths |= {name: model.predict(small, sample.left) for name, model in models.items()}
    scored = np.s_[border : height - border, border : width - border]
    for method, depth in depths.items():
        trial.score(method, {"rmse": rmse(depth[scored], truth[scored])})
    if trial.pictured:
        trial.show({"guide": sample.left} | colour_maps({"truth": truth} | depths, truth))
