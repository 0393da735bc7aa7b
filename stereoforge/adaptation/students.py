"""The two kinds of model that `adapt` trains: how each is set up, and how it is judged without labels."""

import math
from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F
from torch import nn

from stereoforge.adaptation.objectives import SelfTaught, TaughtByStereo
from stereoforge.adaptation.teacher import cross_checked
from stereoforge.evaluation.metrics import rebuild_errors
from stereoforge.geometry.resize import resize
from stereoforge.mono.network import MonoDepth
from stereoforge.sample import Map, Sample, Samples, evenly_spaced, mapped
from stereoforge.settings.base import Training
from stereoforge.settings.dms import MonoShape
from stereoforge.stereo.matcher import MULTIPLE, Matcher
from stereoforge.tensors import as_map, as_tensor, best_device

CROP = (192, 512)
ZOOM = 0.4
MONO_PIXELS = 55_000
UNCONFIRMED = 0.25  # what a pixel adds to the score if the right view's disparity contradicts it
CHECKPOINT_EVERY = 50


@dataclass(frozen=True)
class Course:
    objective: nn.Module
    samples: Samples
    training: Training


@dataclass(frozen=True)
class Judgement:
    disparity: Map
    errors: Map  # the label-free score of each pixel, at half size


def judge(model: Matcher | MonoDepth, sample: Sample) -> Judgement:
    """How badly the disparity rebuilds the left view from the right one, and for a matcher, contradicts its mirror."""
    if isinstance(model, Matcher):
        found, agreed = cross_checked(model, sample)[0]
        disparity, penalty = found.disparity, UNCONFIRMED * as_map(F.avg_pool2d(as_tensor(~agreed).float(), 2))
    else:
        disparity, penalty = model.predict(sample.left), np.zeros((), np.float32)
    return Judgement(disparity, rebuild_errors(sample, disparity) + 100 * penalty)


def _widest_share(samples: Samples) -> float:
    """The largest labelled disparity, strays aside, as a share of the image's width."""
    labels = ((each.truth[np.isfinite(each.truth)], each.left.shape[1]) for each in evenly_spaced(samples, 24))
    return max((float(np.quantile(known, 0.999)) / width for known, width in labels if known.size), default=0.1)


def _whole_multiple(extent: float) -> int:
    return max(int(extent) // MULTIPLE, 2) * MULTIPLE


def new_monocular(samples: Samples) -> MonoDepth:
    height, width = samples[0].left.shape[:2]
    zoom = min(math.sqrt(MONO_PIXELS / (height * width)), 1)
    size = _whole_multiple(zoom * height + MULTIPLE / 2), _whole_multiple(zoom * width + MULTIPLE / 2)
    ceiling = min(1.5 * _widest_share(samples) + 0.01, 1)
    return MonoDepth(MonoShape(widths=[16, 32, 64, 96, 128], blocks=1, size=size, max_disparity=ceiling)).eval()


def course_for(model: Matcher | MonoDepth, samples: Samples, steps: int) -> Course:
    """A CPU gains most from many small steps; a GPU takes larger ones in the same time."""
    batch = 1 if best_device().type == "cpu" else 8
    if isinstance(model, MonoDepth):
        size = model.settings.size
        training = Training(
            steps=steps, batch=4 * batch, crop=size, learning_rate=2e-3, zoom=0.25, checkpoint_every=CHECKPOINT_EVERY
        )
        return Course(TaughtByStereo(model), mapped(lambda each: resize(each, *size), samples), training)
    height, width = samples[0].left.shape[:2]
    crop = _whole_multiple(min(height, CROP[0])), _whole_multiple(min(width, CROP[1]))
    training = Training(
        steps=steps, batch=batch, crop=crop, learning_rate=1e-4, zoom=ZOOM, checkpoint_every=CHECKPOINT_EVERY
    )
    model.keeps_statistics = True
    return Course(SelfTaught(model, math.ceil(1.25 * width * _widest_share(samples))), samples, training)
