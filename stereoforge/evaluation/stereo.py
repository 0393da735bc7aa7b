"""Scoring matchers, beside the baselines that every one of them should beat."""

from collections.abc import Mapping

import numpy as np

from stereoforge.backbones.backbone import Backbone
from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import rebuild_errors, regions, stereo_scores
from stereoforge.evaluation.pictures import colour_maps, error_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.sample import Map, Mask
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.sgbm import sgbm

PROTOCOL = (
    "Dense disparity at the images' own size, against all labelled pixels (all) and those that the right view shows "
    "(noc), hides (occ) or leaves out of frame (oof). Scores are means over images; EPE is in pixels, the others in "
    "percent. 'constant' is each image's median true disparity, the best that one number can do."
)

WORST_SHOWN = 5  # px
LABEL_FREE = (
    "These pairs have no truth. The score is the photometric error of the left view as rebuilt from the right one. "
    "Noise and occlusion keep it above zero, and a wrong match can rebuild a view well, so it is only a rough guide. "
    "'constant' is the median of SGBM's disparities."
)


def describe_start(settings: BackboneTraining) -> str:
    budget = f"{settings.training.steps} steps of {settings.training.batch} pairs"
    backbone = settings.backbone
    network = f"{backbone.name} ({backbone.size})" if backbone else "our compact network"
    if settings.start_file is None:
        return f"Each matcher is {network}, trained from random weights for {budget}."
    origin = (
        "the starter matcher, which learnt from labelled rendered scenes"
        if settings.start == "starter"
        else settings.start_file.name
    )
    return f"Each matcher is fine-tuned for {budget} from {origin}; 'start' is that model unchanged."


def best_constant(truth: Map) -> Map:
    known = truth[np.isfinite(truth)]
    return np.full_like(truth, np.median(known) if known.size else 0)


def estimates(trial: Trial, matchers: Mapping[str, Matcher | Backbone]) -> dict[str, Map]:
    sample, search = trial.sample, describe(trial.dataset).search_range
    found = {name: matcher.predict(sample.left, sample.right, search) for name, matcher in matchers.items()}
    if trial.repeat:  # the baselines have no seed
        return found
    classical = sgbm(sample.left, sample.right, search)
    constant = best_constant(classical if sample.disparity is None else sample.disparity)
    return {"constant": constant, "sgbm": classical} | found


def score_without_truth(trial: Trial, disparities: dict[str, Map]) -> None:
    sample = trial.sample
    for method, disparity in disparities.items():
        trial.score(method, {"rebuild_error": float(rebuild_errors(sample, disparity).mean())})
    if trial.pictured:
        shown = {method: each for method, each in disparities.items() if method != "constant"}
        trial.show({"left": sample.left, "right": sample.right, **colour_maps(shown, shown["sgbm"])})


def score_disparities(trial: Trial, disparities: dict[str, Map], extra: dict[str, Mask] | None = None) -> None:
    """Score each method in the usual regions and any `extra` ones, and picture them."""
    sample = trial.sample
    where = regions(sample) | (extra or {})
    for method, disparity in disparities.items():
        trial.score(method, stereo_scores(disparity, sample.truth, where))
    if trial.pictured:
        shown = {method: each for method, each in disparities.items() if method != "constant"}
        results, errors = (
            colour_maps({"truth": sample.truth} | shown, sample.truth),
            error_maps(shown, sample.truth, WORST_SHOWN),
        )
        trial.show({"left": sample.left, "right": sample.right, **results, **errors})
