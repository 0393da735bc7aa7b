"""Deciding which samples to train on, and how often."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from stereoforge.datasets.audit import FAULTS, WarpCheck
from stereoforge.geometry.resize import resize
from stereoforge.sample import Sample, Samples
from stereoforge.settings.data import Filter

KEPT = ("ok", "unlabelled")
CLEARLY_BETTER = 0.02


def verdict(sample: Sample, settings: Filter) -> tuple[str, float]:
    """The reason to keep (KEPT) or drop a sample, and its agreement in the warp check, NaN if it never got there."""
    if sample.disparity is None:
        return "unlabelled", math.nan
    known = sample.disparity[np.isfinite(sample.disparity)]
    if not known.size:
        return "no_known_pixel", math.nan
    if np.mean(known > settings.max_disparity) > settings.max_share_beyond:
        return "disparity_too_large", math.nan
    check = WarpCheck(sample.left, sample.right)
    score = check.agreement(sample.disparity)
    # A road under an open sky looks much the same mirrored, so a flip can pass the threshold. Ask directly.
    flipped = max(check.agreement(np.flip(sample.disparity, axis)) for axis in (0, 1))
    if flipped > max(score + CLEARLY_BETTER, settings.min_agreement):
        return "truth_is_flipped", score
    return "ok" if score >= settings.min_agreement else "failed_warp_check", score


def repeats(sizes: Mapping[str, int], min_share: float) -> dict[str, int]:
    """How often to repeat each dataset so that none is under `min_share` of the largest."""
    return {name: max(math.ceil(min_share * max(sizes.values()) / size), 1) for name, size in sizes.items()}


def planted_faults(samples: Samples, settings: Filter) -> pd.DataFrame:
    """Spoil each sample in each way of FAULTS; a row per trial says whether it was dropped."""
    rows = []
    for index, sample in enumerate(samples):
        other = samples[(index + len(samples) // 2) % len(samples)]
        if sample.disparity is None or other.disparity is None:
            continue
        other = resize(other, *sample.left.shape[:2])
        trials = {"none": sample} | {fault: plant(sample, other) for fault, plant in FAULTS.items()}
        rows += [(sample.name, fault, verdict(trial, settings)[0] not in KEPT) for fault, trial in trials.items()]
    return pd.DataFrame(rows, columns=["name", "fault", "dropped"])
