"""Sparse matches that assume nothing about the rig, and so can tell what is wrong with a pair."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry.resize import resize_image
from stereoforge.sample import Image

PIXELS = 160_000  # the size at which views are compared
CORNERS = 500
FEWEST = 12  # matches below which a survey says nothing
NEIGHBOURS, SUPPORTERS = 6, 2
REFERENCE_WIDTH = 1280  # tolerances in pixels hold up to this width, and grow with it beyond
MAX_VERTICAL_ERROR = 2.0
NEGLIGIBLE = 0.3  # a vertical error that is not worth the blur of resampling


@dataclass(frozen=True)
class Survey:
    """Matched points, in pixels of the full-size views."""

    points: NDArray  # N×2: column and row in the left view
    disparities: NDArray  # signed
    drops: NDArray  # how much lower the right view shows each
    size: tuple[int, int]
    unit: float  # what tolerances are multiplied by

    @property
    def conclusive(self) -> bool:
        return len(self.points) >= FEWEST

    @property
    def vertical_error(self) -> float:
        """What two thirds of the points stay within; inf if there are too few."""
        return float(np.quantile(np.abs(self.drops), 2 / 3)) if self.conclusive else np.inf

    @property
    def rectified(self) -> bool:
        return self.vertical_error <= MAX_VERTICAL_ERROR * self.unit

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest disparity, strays aside."""
        aligned = self.disparities[np.abs(self.drops) <= 2 * MAX_VERTICAL_ERROR * self.unit]
        return tuple(np.quantile(aligned, [0.08, 0.92]).tolist()) if len(aligned) >= FEWEST else (0.0, 0.0)

    @property
    def swapped(self) -> bool:
        lowest, highest = self.span
        return -lowest > max(highest, self.unit)

    def realign(self, right: Image) -> Image:
        """The right view without the small tilt and offset that a rig picks up after its calibration."""
        if len(self.points) < 4 * FEWEST:
            return right
        in_right = np.column_stack([self.points[:, 0] - self.disparities, self.points[:, 1], np.ones(len(self.points))])
        weights = 1 / np.sqrt(np.abs(self.drops - np.median(self.drops)) + 0.1)
        for _ in range(8):  # least absolute deviations
            plane = np.linalg.lstsq(in_right * weights[:, None], self.drops * weights)[0]
            weights = 1 / np.sqrt(np.abs(self.drops - in_right @ plane) + 0.1)
        gain = np.median(np.abs(self.drops)) - np.median(np.abs(self.drops - in_right @ plane))
        if gain < NEGLIGIBLE:
            return right
        flags, warp = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, np.array([[1, 0, 0], plane + np.array([0, 1, 0])])
        return cv2.warpAffine(right, warp, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _texture(image: Image, height: int, width: int) -> NDArray[np.uint8]:
    """Grey and small, with local brightness and contrast taken out, so that unequal cameras look alike."""
    grey = resize_image(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), height, width).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (5, 5), 0.9) - cv2.blur(grey, (13, 13))
    contrast = cv2.blur(np.abs(detail), (25, 25))
    return cv2.convertScaleAbs(detail / (contrast + contrast.mean() + 0.1), alpha=50, beta=128)


def _describe(texture: NDArray) -> tuple[NDArray, NDArray | None]:
    corners = cv2.goodFeaturesToTrack(texture, CORNERS, 0.01, 6)
    upright = [cv2.KeyPoint(x, y, 21, 0) for x, y in ([] if corners is None else corners.reshape(-1, 2).tolist())]
    keypoints, descriptors = cv2.ORB.create(nlevels=1, edgeThreshold=11, patchSize=21).compute(texture, upright)
    return np.array([each.pt for each in keypoints], np.float32), descriptors


def _matches(left: NDArray, right: NDArray) -> tuple[NDArray, NDArray]:
    """Corners that resemble only each other, located to a fraction of a pixel."""
    (here, ours), (there, theirs) = _describe(left), _describe(right)
    none = np.empty((0, 2), np.float32)
    if min(len(here), len(there)) < FEWEST:
        return none, none
    distances, nearest = cv2.batchDistance(ours, theirs, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2)
    clear = distances[:, 0] < 0.8 * distances[:, 1]
    if clear.sum() < FEWEST:
        return none, none
    here, rough = here[clear], there[nearest[clear, 0]]
    exact, found, _ = cv2.calcOpticalFlowPyrLK(
        left, right, here, rough.copy(), winSize=(11, 11), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    exact = exact.reshape(-1, 2)
    kept = found.ravel().astype(bool) & (np.abs(exact - rough).max(1) < 2.5)
    return here[kept], exact[kept]


def survey(left: Image, right: Image, coarseness: float = 1.0) -> Survey:
    """`coarseness` is the factor by which the right view has been enlarged."""
    height, width = left.shape[:2]
    shrink = int(np.ceil(np.sqrt(height * width / PIXELS)))  # a whole factor is several times quicker
    small = height // shrink, width // shrink
    here, there = _matches(
        *(_texture(view[: small[0] * shrink, : small[1] * shrink], *small) for view in (left, right))
    )
    # A chance match has no neighbours that moved as it did.
    offsets, nearest = there - here, np.abs(here[:, None] - here).sum(2).argsort(1)[:, 1 : NEIGHBOURS + 1]
    supported = (np.abs(offsets[nearest] - offsets[:, None]) < (8, 3)).all(2).sum(1) >= SUPPORTERS
    across, down = shrink * offsets[supported].T
    unit = max(1.0, width / REFERENCE_WIDTH, coarseness / 3)
    return Survey(shrink * (here[supported] + 0.5) - 0.5, -across, down, (width, height), unit)
