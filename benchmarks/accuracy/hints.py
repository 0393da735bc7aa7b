"""`predict --hints` with the starter, on pixels that have no hint: `python -m benchmarks.accuracy.hints DATA`."""

import sys

import numpy as np
import pandas as pd

from stereoforge import Predictor
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.datasets.kitti import read_scan
from stereoforge.evaluation.metrics import disparity_scores
from stereoforge.geometry.calibration import Calibration
from stereoforge.geometry.points import nearest_per_pixel
from stereoforge.rig.rig import Rig
from stereoforge.sample import Map, Sample
from stereoforge.stereo.hints import interpolate_hints

predictor, rng, rows = Predictor(), np.random.default_rng(0), list[dict]()


def score(case: str, sample: Sample, hints: Map, truth: Map, camera: Calibration | None = None) -> None:
    """With a `camera`, the hints are given as depth."""
    views, scored = (sample.left, sample.right), np.isfinite(truth) & np.isinf(hints)
    given, rigs = (camera.depth(hints), [Rig(camera)]) if camera else (hints, [])
    found = {"passive": predictor(*views).disparity, "interpolated": interpolate_hints(hints)}
    found["guided"] = predictor(*views, hints=given, rigs=rigs).disparity
    rows.append(
        {"case": case} | {key: disparity_scores(each[scored], truth[scored])["bad_2"] for key, each in found.items()}
    )


for name in ("middlebury", "middeval3"):
    for sample in open_dataset(name, sys.argv[1]):
        truth, size = sample.truth, sample.truth.shape
        hints = np.where(rng.random(size) < 0.1, truth + rng.normal(0, 0.3, size), np.inf).astype(np.float32)
        score(f"{name}, 10% with 0.3 px of noise", sample, hints, truth)
        wrong = np.isfinite(hints) & (rng.random(size) < 0.05)
        hints[wrong] = rng.uniform(0, truth[np.isfinite(truth)].max(), wrong.sum())
        score(f"{name}, 5% of those grossly wrong", sample, hints, truth)

drive = open_dataset("kitti_raw", sys.argv[1])
for sample, (points, projection) in zip(drive, map(read_scan, drive.entries), strict=True):
    assert sample.calibration
    # The scanner stores one ring after another, each starting straight ahead.
    angle = np.arctan2(points[:, 1], points[:, 0])
    ring = np.cumsum(np.r_[False, (angle[:-1] < 0) & (angle[1:] >= 0) & (points[1:, 0] > 0)])
    u, v, z = projection @ np.column_stack([points, np.ones(len(points))]).T
    some, others = (
        sample.calibration.disparity(nearest_per_pixel(u / z, v / z, z * kept, *sample.left.shape[:2]))
        for kept in (ring % 4 == 0, ring % 4 != 0)
    )
    score("kitti_raw, every fourth laser ring", sample, some, others, sample.calibration)

table = pd.DataFrame(rows).groupby("case", sort=False).mean()
print(table.assign(ratio=table["guided"] / table["passive"]).round(2).to_string())
