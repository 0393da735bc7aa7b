"""Deciding whether a sample is sound, and how often to train on it. `check` gives the same verdicts."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from stereoforge.datasets.audit import FAULTS, WarpCheck
from stereoforge.geometry.resize import at_most, resize
from stereoforge.io.models import load_model
from stereoforge.rig.alignment import aligned, fitting_rigs
from stereoforge.rig.pairs import Fault, find_fault
from stereoforge.rig.rig import Rig
from stereoforge.sample import Image, Map, Sample, Samples
from stereoforge.settings.data import Filter
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher

KEPT = ("ok", "unlabelled")
WIDEST = 1280  # larger pairs are checked at this width, at which SGBM's range suffices
BETTER_FLIPPED, BETTER_RESCALED = 0.02, 0.2  # in agreement
FEWEST_MATCHES, CLOSE = 50, 0.15


class Verdict(NamedTuple):
    reason: str  # to keep the sample (KEPT) or to drop it
    agreement: float = math.nan  # in the warp check, if it got there
    detail: str = ""


@cache
def starter_matcher() -> Matcher:
    return load_model(Matcher, STARTER_MATCHER)


def view_fault(views: list[Image], rigs: list[Rig]) -> Fault | None:
    return find_fault(aligned(views, rigs), views, rigs, starter_matcher())


def _corrections(check: WarpCheck, truth: Map, zoom: float) -> Iterator[tuple[Fault, Map, float]]:
    """Ways in which truth gets misread, each with the truth put right, and how much better that must fit."""
    # A road under an open sky looks much the same mirrored, so a flip can pass the threshold. Ask directly.
    for axis, way in enumerate(("upside down", "mirrored")):
        yield Fault("truth_is_flipped", f"The truth fits the pair better {way}."), np.flip(truth, axis), BETTER_FLIPPED
    known = np.isfinite(truth) & (truth != 0)
    given, matched = (each[known & check.rival_matches] for each in (truth, check.rival))
    if len(given) < FEWEST_MATCHES or np.median(np.abs(given - matched)) <= 1:
        return
    ratio, product, offset = (np.median(each) for each in (given / matched, given * matched, given - matched))
    scale = Fault(
        "truth_has_wrong_scale", f"The truth has the wrong scale: it is about {ratio:.3g} times the disparity."
    )
    sign = Fault("truth_has_wrong_sign", f"The truth has the wrong sign: it is about {ratio:.3g} times the disparity.")
    depth = Fault("truth_is_depth", "The truth falls as the disparity rises, so depth and disparity are mixed up.")
    shift = Fault("truth_has_offset", f"The truth is off by about {offset / zoom:+.1f} px throughout, as by a doffs.")
    values = np.where(known, truth, 1)
    for fault, corrected in (
        (sign if ratio < 0 else scale, values / ratio),
        (depth, product / values),
        (shift, values - offset),
    ):
        # Where disparities are small, anything shrunk to their size comes within a pixel of them.
        if np.median(np.abs(corrected[known & check.rival_matches] / matched - 1)) < CLOSE:
            yield fault, np.where(known, corrected, np.inf).astype(np.float32), BETTER_RESCALED


def _judge_truth(sample: Sample, settings: Filter) -> Verdict:
    small = at_most(sample, WIDEST)
    check = WarpCheck(small.left, small.right)
    score = check.agreement(small.truth)
    corrections = _corrections(check, small.truth, small.left.shape[1] / sample.left.shape[1])
    fits = [(fault, check.agreement(corrected), margin) for fault, corrected, margin in corrections]
    if better := [(fault, fit) for fault, fit, margin in fits if fit > max(score + margin, settings.min_agreement)]:
        # In a shallow scene several corrections fit, so the likelier cause, which comes first, wins a near tie.
        best = max(fit for _, fit in better)
        fault = next(fault for fault, fit in better if fit > best - BETTER_FLIPPED)
        return Verdict(fault.reason, score, fault.message)
    beyond = np.mean(sample.truth[np.isfinite(sample.truth)] > settings.max_disparity)
    if beyond > settings.max_share_beyond:
        return Verdict(
            "disparity_too_large", score, f"{beyond:.0%} of the truth is over {settings.max_disparity:g} px."
        )
    if score >= settings.min_agreement:
        return Verdict("ok", score)
    unexplained = f"The truth explains only {score:.0%} of what matches in the pair. It may be another frame's."
    fault = view_fault([sample.left, sample.right], []) or Fault("failed_warp_check", unexplained)
    return Verdict(fault.reason, score, fault.message)


def verdict(sample: Sample, settings: Filter) -> Verdict:
    truth = sample.depth if sample.disparity is None else sample.disparity
    if truth is not None and not np.isfinite(truth).any():
        return Verdict("no_known_pixel", detail="The truth has no valid pixel.")
    if "right" in sample.views:
        fitting_rigs([], sample.left)
        if sample.disparity is not None:
            return _judge_truth(sample, settings)
        if fault := view_fault([sample.left, sample.right], []):
            return Verdict(fault.reason, detail=fault.message)
    return Verdict("unlabelled")


def repeats(sizes: Mapping[str, int], min_share: float) -> dict[str, int]:
    """How often to repeat each dataset so that none is under `min_share` of the largest."""
    return {name: max(math.ceil(min_share * max(sizes.values()) / size), 1) for name, size in sizes.items()}


def planted_faults(samples: Samples, settings: Filter) -> pd.DataFrame:
    """Spoil each sample in each way of FAULTS; a row per trial says whether it was dropped, and why."""
    rows = []
    for index, sample in enumerate(samples):
        other = samples[(index + len(samples) // 2) % len(samples)]
        if any(each.disparity is None or "right" not in each.views for each in (sample, other)):
            continue
        other = resize(other, *sample.left.shape[:2])
        trials = {"none": sample} | {fault: plant(sample, other) for fault, plant in FAULTS.items()}
        reasons = {fault: verdict(trial, settings).reason for fault, trial in trials.items()}
        rows += [(sample.name, fault, reason not in KEPT, reason) for fault, reason in reasons.items()]
    return pd.DataFrame(rows, columns=["name", "fault", "dropped", "reason"])
