"""The starter matcher beside SGBM, on non-occluded pixels: `python -m benchmarks.accuracy.matcher DATA [MODEL]`."""

import sys

import numpy as np
import pandas as pd

from stereoforge import Predictor
from stereoforge.datasets.catalogue import DATASETS, open_dataset
from stereoforge.evaluation.metrics import disparity_scores, regions
from stereoforge.stereo.sgbm import sgbm

HEADLINES = {"middeval3": "bad_2", "eth3d": "bad_1", "kitti2015": "d1", "kitti2012": "bad_3"} | {
    "middlebury": "bad_2",
    "sceneflow": "bad_2",
    "tartanair": "bad_2",
}

model, rows = sys.argv[2] if sys.argv[2:] else None, []
predictor, fast = Predictor(model), Predictor(model, fast=True)
for name, metric in HEADLINES.items():
    for sample in open_dataset(name, sys.argv[1]):
        if not (seen := regions(sample).get("noc", np.False_)).any():
            continue
        found, classical = (
            predictor(sample.left, sample.right),
            sgbm(sample.left, sample.right, DATASETS[name].search_range),
        )
        assert found.confidence is not None
        surest = seen & (found.confidence >= np.quantile(found.confidence[seen], 0.2))
        cases = {"sgbm": (classical, seen), "starter": (found.disparity, seen), "surest 80%": (found.disparity, surest)}
        cases["fast"] = fast(sample.left, sample.right).disparity, seen
        scores = {
            key: disparity_scores(each[where], sample.truth[where])[metric] for key, (each, where) in cases.items()
        }
        rows.append({"score": f"{name} {metric}", **scores})

table = pd.DataFrame(rows).groupby("score", sort=False).mean()
ratios = {
    "starter / sgbm": table["starter"] / table["sgbm"],
    "surest / starter": table["surest 80%"] / table["starter"],
}
print(table.assign(**ratios).round(2).to_string())
