"""Scoring depth super-resolution, and SSDNet's defect classifier."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import rmse
from stereoforge.evaluation.pictures import colour_maps, colour_range, error_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.sample import Image, Map, Sample
from stereoforge.seeding import seeded
from stereoforge.tensors import as_tensor, inference
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import as_rgbd, trimmed, with_sensor
from stereoforge.upsampling.defects import CLEAN, PATCH, DefectClassifier, imperfect_patches
from stereoforge.upsampling.guided import guided_filter

Methods: TypeAlias = Mapping[str, Callable[[Map, Image], Map]]

BASELINES: Methods = {"bicubic": lambda small, rgb: bicubic(small, *rgb.shape[:2]), "guided_filter": guided_filter}
PROTOCOL = (
    "RMSE is per image, then averaged. Each set states how its input was made, its unscored border and its unit. The "
    "holes of stereo truth are first filled from the background. Nothing is normalised by the truth's range. The error "
    "maps of a picture share one scale, on which red is bicubic's worst."
)


def conditions(dataset: str, *, sensor: bool) -> dict[str, str]:
    facts = describe(dataset)
    own = "the real sensor's, where the files have it" if facts.sensor else "our simulated sensor's, at 3/8 size"
    return {"kernel": own if sensor else "Pillow's bicubic", "border": f"{facts.border} px", "unit": facts.unit}


def _score(trial: Trial, sample: Sample, small: Map | None, methods: Methods) -> None:
    assert sample.depth is not None and small is not None
    truth, border = sample.depth, describe(trial.dataset).border
    depths = {name: method(small, sample.left) for name, method in {**BASELINES, **methods}.items()}
    scored = np.s_[border : truth.shape[0] - border, border : truth.shape[1] - border]
    for method, depth in depths.items():
        trial.score(method, {"rmse": rmse(depth[scored], truth[scored])})
    if trial.pictured:
        errors = error_maps(depths, truth, colour_range(np.abs(depths["bicubic"] - truth))[1])
        trial.show({"guide": sample.left, **colour_maps({"truth": truth} | depths, truth), **errors})


def score_upsampling(trial: Trial, factor: int, methods: Methods) -> None:
    sample = trimmed(as_rgbd(trial.sample), factor)
    assert sample.depth is not None
    _score(trial, sample, shrink(sample.depth, factor), methods)


def score_sensor(trial: Trial, seed: int, methods: Methods) -> None:
    sample = with_sensor(trimmed(as_rgbd(trial.sample), 8), seed)
    _score(trial, sample, sample.coarse, methods)


def score_classifier(trial: Trial, seed: int, classifier: DefectClassifier) -> None:
    """On every whole patch of the sample, each with a random defect or none."""
    sample = as_rgbd(trial.sample)
    assert sample.depth is not None
    depth, rgb = (
        as_tensor(each)[0].unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH).flatten(1, 2).transpose(0, 1)
        for each in (sample.depth, sample.left)
    )
    with seeded(seed, sample.name):
        patches, defects = imperfect_patches(depth, rgb)
    with inference(classifier) as device:
        answers = classifier(patches.to(device)).argmax(1).cpu()
    for method, answer in {"always_clean": CLEAN, "classifier": answers}.items():
        trial.score(method, {"accuracy": 100 * (defects == answer).float().mean().item()})
