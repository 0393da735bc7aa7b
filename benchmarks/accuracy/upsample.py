"""The starter upsampler on clean and flawed input: `python -m benchmarks.accuracy.upsample DATA [MODEL]`."""

import sys
from collections.abc import Callable

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter, minimum_filter

from stereoforge import Upsampler
from stereoforge.datasets.catalogue import describe, open_dataset
from stereoforge.evaluation.metrics import rmse
from stereoforge.evaluation.upsampling import BASELINES
from stereoforge.sample import Map
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import as_rgbd, trimmed
from stereoforge.upsampling.holes import nearest_known

rng, upsampler = np.random.default_rng(0), Upsampler(*sys.argv[2:])


def flying(depth: Map, truth: Map) -> float:
    """Percentage of the pixels near a large jump that lie in its middle half."""
    low, high = minimum_filter(truth, 7), maximum_filter(truth, 7)
    return 100 * (np.abs(depth - (low + high) / 2) < (high - low) / 4)[high - low > 0.1 * np.ptp(truth)].mean()


def noisy(small: Map) -> Map:
    return small + np.float32(0.01 * np.ptp(small)) * rng.standard_normal(small.shape, np.float32)


# Each case trims the truth to a multiple, and then makes the input from it.
CASES: dict[str, tuple[int, Callable[[Map], Map]]] = {
    "×4": (4, lambda truth: shrink(truth, 4)),
    "×8": (8, lambda truth: shrink(truth, 8)),
    "×16": (16, lambda truth: shrink(truth, 16)),
    "×2": (2, lambda truth: shrink(truth, 2)),
    "×5.5": (1, lambda truth: bicubic(truth, round(truth.shape[0] / 5.5), round(truth.shape[1] / 5.5))),
    "×8 by area": (8, lambda truth: cv2.resize(truth, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)),
    "×8 by middle pixel": (8, lambda truth: truth[4::8, 4::8].copy()),
    "×8 by first pixel": (8, lambda truth: truth[::8, ::8].copy()),
    "×8, 1% noise": (8, lambda truth: noisy(shrink(truth, 8))),
    "×8, 1% noise, 2 px off": (8, lambda truth: noisy(shrink(np.pad(truth, ((0, 0), (2, 0)), "edge")[:, :-2], 8))),
    "×8, 10% holes": (8, lambda truth: np.where(rng.random((small := shrink(truth, 8)).shape) < 0.1, np.nan, small)),
}

rows = []
for dataset in ("gdsr_middlebury", "gdsr_nyu", "middeval3"):
    inside = (slice(describe(dataset).border, -describe(dataset).border or None),) * 2
    for whole in map(as_rgbd, open_dataset(dataset, sys.argv[1])):
        assert whole.depth is not None
        rows.append({"dataset": dataset, "case": "×4", "method": "truth", "flying": flying(whole.depth, whole.depth)})
        for case, (multiple, degrade) in CASES.items():
            sample = trimmed(whole, multiple)
            truth = sample.depth
            assert truth is not None
            small = degrade(truth)
            known = np.isfinite(small)
            depths = {name: method(nearest_known(small, known), sample.left) for name, method in BASELINES.items()}
            for method, depth in (depths | {"starter": upsampler.dense(small, sample.left, known)}).items():
                scores = {"rmse": rmse(depth[inside], truth[inside]), "flying": flying(depth, truth)}
                rows.append({"dataset": dataset, "case": case, "method": method} | scores)

print(
    pd.DataFrame(rows).pivot_table(["rmse", "flying"], ["dataset", "case"], "method", sort=False).round(2).to_string()
)
