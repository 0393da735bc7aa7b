"""From a frame's pictures to a rectified pair, or to the reason why they are not one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stereoforge.errors import StereoforgeError
from stereoforge.rig.alignment import Pair, aligned, fitting_rigs
from stereoforge.rig.imbalance import calmed, shortfalls
from stereoforge.rig.rig import Rig
from stereoforge.sample import Image
from stereoforge.stereo.estimate import overview
from stereoforge.stereo.matcher import Matcher

FAINT = 0.4  # the mean confidence of a thumbnail, below which nothing in it matches


class Fault(NamedTuple):
    reason: str
    message: str


EQUAL = Fault("views_are_equal", "Both views are the same picture. Give one from each camera.")
SWAPPED = Fault(
    "views_are_swapped",
    "The views are swapped: things lie farther right in the right view than in the left one. Give the left camera "
    "first. If it is first, the cameras converge, and need a calibration with --calib.",
)
UNRELATED = Fault(
    "views_do_not_match",
    "Nothing matches along the rows of the two views. Check that they show one scene at one moment, and are not "
    "blank; if they are not rectified, give a calibration with --calib.",
)


def _sureness(matcher: Matcher, pair: Pair) -> float:
    return float(overview(matcher, pair.left, pair.right).confidence.mean())


def _misaligned(pair: Pair) -> Fault:
    error = f"matching points are {pair.survey.vertical_error:.1f} rows apart"
    return Fault(
        "views_are_misaligned",
        f"The views are not rectified: {error}. Give the cameras' full calibration with --calib."
        if pair.seen is None
        else f"The calibration does not fit the views: after rectification, {error}. Check that it is this rig's and "
        "that the images are raw, or calibrate again.",
    )


def find_fault(pair: Pair, views: list[Image], rigs: list[Rig], matcher: Matcher) -> Fault | None:
    """`pair` is what `aligned` made of the `views` and `rigs`."""
    if np.array_equal(views[0], views[1]):
        return EQUAL
    found = pair.survey
    if found.rectified:
        return SWAPPED if found.swapped else None
    both = views if pair.seen is not None else [pair.left, pair.right]
    other = aligned(both[::-1], rigs) if both[0].shape == both[1].shape else pair
    if other.survey.rectified and found.conclusive and not other.survey.swapped and other.seen is not None:
        return SWAPPED
    if found.conclusive:
        return _misaligned(pair)
    # With too little texture for corners, only the matcher can tell.
    sureness, other_way = _sureness(matcher, pair), _sureness(matcher, other)
    if other_way > max(2 * sureness, FAINT):
        return SWAPPED
    return UNRELATED if sureness < FAINT else None


def prepare_pair(views: list[Image], rigs: list[Rig], matcher: Matcher, *, check: bool = True) -> Pair:
    (left, right), rigs = views, fitting_rigs(rigs, views[0])
    views = [left, calmed(right, lacking := shortfalls(left, right))]
    pair = aligned(views, rigs)
    if check and (fault := find_fault(pair, views, rigs, matcher)):
        raise StereoforgeError(fault.message)
    return replace(pair, right=pair.survey.realign(pair.right), shortfalls=lacking)
