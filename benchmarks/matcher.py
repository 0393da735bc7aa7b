"""The starter matcher beside SGBM, in error and in time from arrays to array: `python benchmarks/matcher.py DATA`."""

import sys
import time

import pandas as pd

from stereoforge.datasets.catalogue import DATASETS, open_dataset
from stereoforge.evaluation.metrics import regions, stereo_scores
from stereoforge.io.models import load_model
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.sgbm import sgbm

HEADLINES = {"middeval3": "noc_bad_2", "eth3d": "noc_bad_1", "kitti2015": "noc_d1", "kitti2012": "noc_bad_3"}

rows = []
for method, match in {"sgbm": sgbm, "starter": load_model(Matcher, STARTER_MATCHER).predict}.items():
    for name, metric in HEADLINES.items():
        for sample in open_dataset(name, sys.argv[1]):
            started = time.perf_counter()
            disparity = match(sample.left, sample.right, DATASETS[name].search_range)
            seconds = time.perf_counter() - started
            rows.append(
                (
                    f"{name} {metric}",
                    method,
                    stereo_scores(disparity, sample.truth, regions(sample)).get(metric),
                    seconds,
                )
            )

table = pd.DataFrame(rows, columns=["score", "method", "error", "seconds"]).groupby(["score", "method"], sort=False)
for summary in (table["error"].mean().unstack(), table["seconds"].median().unstack()):
    print(summary.assign(ratio=summary["starter"] / summary["sgbm"]).round(3).to_string(), end="\n\n")
