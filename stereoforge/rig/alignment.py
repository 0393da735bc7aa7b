"""From a frame's pictures and its calibration to two views of one size whose rows should line up."""

from dataclasses import dataclass, field

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.geometry.resize import resize_image
from stereoforge.rig.imbalance import Shortfall
from stereoforge.rig.rig import Rig
from stereoforge.rig.survey import Survey, survey
from stereoforge.sample import Image, Mask

SMALLEST = 32
CLEARLY_BETTER = 0.6  # a later reading of the calibration must leave this share of the vertical error, or less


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


def same_size(left: Image, right: Image) -> list[Image]:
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


def aligned(views: list[Image], rigs: list[Rig]) -> Pair:
    (left, right), rigs = views, fitting_rigs(rigs, views[0])
    native = [rig for rig in rigs if rig.has_own_size(left.shape[1::-1], right.shape[1::-1])]
    return _rectified(views if native else same_size(left, right), native or rigs, left.shape[1] / right.shape[1])
