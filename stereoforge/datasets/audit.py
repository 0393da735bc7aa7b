"""The warp check: does a sample's truth explain its right view?"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import Image, Map, Sample
from stereoforge.stereo.sgbm import sgbm_matches
from stereoforge.tensors import as_map, as_tensor

WINDOW = (7, 7)
NOISE_VARIANCE = 1.0  # in grey levels², so that flat windows correlate with nothing
MATCHED = 0.8  # the correlation from which a window counts as found
UNMATCHED = 0.6  # and under which it does not. On a repeating pattern, truth and rival can both fit.
MIN_MATCHED = 0.25  # share of the textured pixels; two views of one scene have more, unrelated ones far fewer


def _row_gradient(image: Image) -> NDArray:
    """Only change along a row says anything about disparity: a horizontal edge fits every shift."""
    return cv2.Sobel(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.CV_32F, 1, 0, scale=0.25)


def _correlation(left: NDArray, right: NDArray, disparity: Map) -> NDArray:
    """Zero-mean normalised correlation, per window, of the left view with the right one warped by `disparity`."""
    known = np.isfinite(disparity)  # windows leave the other pixels out
    rebuilt = as_map(backward_warp(as_tensor(right), as_tensor(disparity)))
    weight = known.astype(np.float32)
    count = np.maximum(cv2.blur(weight, WINDOW), 1e-6)
    a, b, aa, bb, ab = (
        cv2.blur(weight * values, WINDOW) / count for values in (left, rebuilt, left**2, rebuilt**2, left * rebuilt)
    )
    spread = np.sqrt((np.maximum(aa - a * a, 0) + NOISE_VARIANCE) * (np.maximum(bb - b * b, 0) + NOISE_VARIANCE))
    return np.where(known, (ab - a * b) / spread, 0)


class WarpCheck:
    """Judges disparity maps for one pair.

    A rival disparity from SGBM shows what the images allow, so plain walls, noise and unequal exposure count neither
    for a map nor against it. Nor do matches at zero disparity: reflections and dust are found there whatever the truth.
    """

    def __init__(self, left: Image, right: Image) -> None:
        self.left, self.right = _row_gradient(left), _row_gradient(right)
        rival = sgbm_matches(left, right, min(left.shape[1] // 2, 256))
        self.rival = np.where(rival >= 1, rival, np.inf)
        self.rival_matches = _correlation(self.left, self.right, self.rival) > MATCHED
        self.textured = cv2.blur(self.left**2, WINDOW) > 10 * NOISE_VARIANCE

    def agreement(self, disparity: Map) -> float:
        """Of the pixels for which a match is found, the share that `disparity` explains."""
        seen = as_map(masks.visible(as_tensor(disparity)))
        fit = _correlation(self.left, self.right, np.where(seen, disparity, np.inf))
        close = np.abs(np.where(seen, disparity, 0) - self.rival) <= np.maximum(1, 0.05 * np.abs(disparity))
        telling = seen & (np.abs(disparity) >= 1)
        confirmed = np.sum(telling & np.where(self.rival_matches, close, fit > MATCHED))
        refuted = np.sum(seen & self.rival_matches & ~close & (fit < UNMATCHED))
        return float(confirmed / max(confirmed + refuted, MIN_MATCHED * np.sum(telling & self.textured), 1))


def _negated(disparity: Map) -> Map:
    return np.negative(disparity, out=disparity.copy(), where=np.isfinite(disparity))


# Each takes a good sample and another one of the same size, and spoils the first.
FAULTS: dict[str, Callable[[Sample, Sample], Sample]] = {
    "scale_half": lambda sample, _: replace(sample, disparity=sample.truth * 0.5),
    "scale_double": lambda sample, _: replace(sample, disparity=sample.truth * 2),
    "sign": lambda sample, _: replace(sample, disparity=_negated(sample.truth)),
    "flip_vertical": lambda sample, _: replace(sample, disparity=sample.truth[::-1]),
    "flip_horizontal": lambda sample, _: replace(sample, disparity=sample.truth[:, ::-1]),
    "swapped_views": lambda sample, _: replace(sample, views={"left": sample.right, "right": sample.left}),
    "other_truth": lambda sample, other: replace(sample, disparity=other.truth),
    "other_right_view": lambda sample, other: replace(sample, views={"left": sample.left, "right": other.right}),
}
