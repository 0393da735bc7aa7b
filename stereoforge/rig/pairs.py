"""From a frame's pictures to a rectified pair, or to the reason why they are not one."""

from dataclasses import dataclass, field, replace

import numpy as np

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.geometry.resize import resize_image
from stereoforge.rig.imbalance import Shortfall, calmed, shortfalls
from stereoforge.rig.rig import Rig
from stereoforge.rig.survey import Survey, survey
from stereoforge.sample import Image, Mask
from stereoforge.stereo.estimate import overview
from stereoforge.stereo.matcher import Matcher

SMALLEST = 32
CLEARLY_BETTER = 0.6  # a later reading of the calibration must leave this share of the vertical error, or less
FAINT = 0.4  # the mean confidence of a thumbnail, below which nothing in it matches

SWAPPED = (
    "The views are swapped: things lie farther right in the right view than in the left one. Give the left camera "
    "first. If it is first, the cameras converge, and need a calibration with --calib."
)


@dataclass(frozen=True)
class Pair:
    left: Image
    right: Image
    survey: Survey
    rig: Rig | None = None
    seen: Mask | None = None  # for views that were rectified here: True where the left camera saw the pixel
    shortfalls: list[Shortfall] = field(default_factory=list)

    @property
    def shrink(self) -> int:
        """By how much to shrink the pair for matching."""
        return 2 if Shortfall.SOFTNESS in self.shortfalls else 1

    @property
    def calibration(self) -> Calibration | None:
        return self.rig.calibration(self.survey.size) if self.rig else None


def fitting_rigs(rigs: list[Rig], image: Image) -> list[Rig]:
    """The readings of a calibration that are for images of this size."""
    size = width, height = image.shape[1], image.shape[0]
    if min(size) < SMALLEST:
        raise StereoforgeError(f"The image is {width}×{height}, but each side needs at least {SMALLEST} pixels.")
    fitting = [rig for rig in rigs if not rig.misfit(size)]
    if rigs and not fitting:
        raise StereoforgeError(
            f"The calibration is for another image size: {rigs[0].misfit(size)}, while each view is {width}×{height}. "
            "Use images of the size that was calibrated, or calibrate at this size."
        )
    return fitting


def _same_size(left: Image, right: Image) -> list[Image]:
    """A right view of lower resolution is enlarged. One that is only slightly smaller is more likely cropped."""
    (height, width), (rows, columns) = left.shape[:2], right.shape[:2]
    if (height, width) == (rows, columns):
        return [left, right]
    if columns > 0.8 * width or abs(rows - height * columns / width) > 1.5:
        raise StereoforgeError(
            f"The views differ in size: the left is {width}×{height} and the right {columns}×{rows}. "
            "Give two uncropped views of one size."
        )
    return [left, resize_image(right, height, width)]


def _rectified(views: list[Image], rigs: list[Rig], coarseness: float = 1.0) -> Pair:
    """By the reading of the calibration that lines the rows up, which also tells raw images from rectified ones."""
    if not rigs:
        return Pair(views[0], views[1], survey(views[0], views[1], coarseness))
    readings = []
    for rig in rigs:
        (left, right), seen = rig.rectify(views)
        readings.append(Pair(left, right, survey(left, right, coarseness), rig, seen))
    best = min(readings, key=lambda pair: pair.survey.vertical_error)
    return (
        best if best.survey.vertical_error + 0.1 < CLEARLY_BETTER * readings[0].survey.vertical_error else readings[0]
    )


def _sureness(matcher: Matcher, pair: Pair) -> float:
    return float(overview(matcher, pair.left, pair.right).confidence.mean())


def _fault(pair: Pair, views: list[Image], rigs: list[Rig], matcher: Matcher) -> str:
    if np.array_equal(views[0], views[1]):
        return "Both views are the same picture. Give one from each camera."
    found = pair.survey
    if found.rectified:
        return SWAPPED if found.swapped else ""
    other = _rectified(views[::-1], rigs) if views[0].shape == views[1].shape else pair
    if other.survey.rectified and found.conclusive and not other.survey.swapped and other.seen is not None:
        return SWAPPED
    if found.conclusive:
        error = f"matching points are {found.vertical_error:.1f} rows apart"
        if pair.seen is None:
            return f"The views are not rectified: {error}. Give the cameras' full calibration with --calib."
        return (
            f"The calibration does not fit the views: after rectification, {error}. Check that it is this rig's and "
            "that the images are raw, or calibrate again."
        )
    # With too little texture for corners, only the matcher can tell.
    sureness, other_way = _sureness(matcher, pair), _sureness(matcher, other)
    if other_way > max(2 * sureness, FAINT):
        return SWAPPED
    if sureness < FAINT:
        return (
            "Nothing matches along the rows of the two views. Check that they show one scene at one moment, and are "
            "not blank; if they are not rectified, give a calibration with --calib."
        )
    return ""


def prepare_pair(views: list[Image], rigs: list[Rig], matcher: Matcher, *, check: bool = True) -> Pair:
    (left, right), rigs = views, fitting_rigs(rigs, views[0])
    coarseness, lacking = left.shape[1] / right.shape[1], shortfalls(left, right)
    views = [left, calmed(right, lacking)]
    if native := [rig for rig in rigs if rig.has_own_size(left.shape[1::-1], right.shape[1::-1])]:
        rigs = native
    else:
        views = _same_size(*views)
    pair = _rectified(views, rigs, coarseness)
    if check and (fault := _fault(pair, views, rigs, matcher)):
        raise StereoforgeError(fault)
    return replace(pair, right=pair.survey.realign(pair.right), shortfalls=lacking)
