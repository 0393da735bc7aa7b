"""`speckle` on simulated captures of the real Kinect pattern: `python -m benchmarks.accuracy.speckle DATA`."""

import sys

import numpy as np
import pandas as pd

from stereoforge import SpeckleMatcher
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.geometry.resize import resize
from stereoforge.geometry.warp import project_disparity
from stereoforge.settings.structured_light import Projector
from stereoforge.synthesis.speckle import capture, projector_offset
from stereoforge.tensors import as_map, as_tensor

SPARE = 256  # the pattern's columns that the nearest things move into view
kinect, rng, rows = open_dataset("kinect", sys.argv[1])[0].views["reference"][..., 0], np.random.default_rng(0), []
for name in ("middlebury", "middeval3"):
    for own in open_dataset(name, sys.argv[1]):
        zoom = min(np.divide((1024, 1280 - SPARE), own.truth.shape))
        enlarged = resize(own, *(int(zoom * extent) for extent in own.truth.shape))
        for size, sample in {"own size": own, "filling the pattern": enlarged}.items():
            height, width = sample.truth.shape
            pattern, matcher = (
                kinect[:height].astype(np.float32) / np.float32(255),
                SpeckleMatcher(kinect[:height, :width]),
            )
            on, off = (matcher(capture(sample, pattern, each, rng)) for each in (Projector(), Projector(power=0)))
            truth = projector_offset(Projector()) * as_map(project_disparity(as_tensor(sample.truth)))
            known = np.isfinite(truth)
            errors = np.abs(on[known] - truth[known])
            covered = np.isfinite(errors)
            shares = {"covered": covered, "over 1 px": errors[covered] > 1, "rejected when off": np.isinf(off)}
            rows.append({"case": f"{name}, {size}"} | {key: 100 * each.mean() for key, each in shares.items()})

print(pd.DataFrame(rows).groupby("case", sort=False).mean().round(2).to_string())
