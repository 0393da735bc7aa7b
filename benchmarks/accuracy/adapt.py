"""`adapt` on each half of the KITTI pairs, scored on the other.

`python -m benchmarks.accuracy.adapt DATA [MINUTES [NOISE]]`; NOISE is added to every right view.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import PIL.Image

from stereoforge import Predictor, adapt
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.evaluation.metrics import regions, stereo_scores
from stereoforge.settings.sass import Degradation
from stereoforge.stereo.sgbm import sgbm
from stereoforge.synthesis.degrade import with_degraded_right

HEADLINES = {"kitti2015": "noc_d1", "kitti2012": "noc_bad_3"}

pairs = [(name, sample) for name in HEADLINES for sample in open_dataset(name, sys.argv[1])]
if sys.argv[3:]:
    noise = Degradation(kind="noise", level=float(sys.argv[3]))
    pairs = [(name, with_degraded_right(sample, noise, 0)) for name, sample in pairs]
minutes, starter, rows = float(sys.argv[2]) if sys.argv[2:] else 10, Predictor(), []
for fold in (0, 1):
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for side in ("left", "right"):
            (folder / side).mkdir()
            for name, sample in pairs[fold::2]:
                PIL.Image.fromarray(sample.views[side]).save(folder / side / f"{sample.name}_{name}.png")
        started = time.perf_counter()
        verdict = adapt(folder / "left", folder / "right", output=folder, minutes=minutes).verdict
        print(f"{verdict} It took {time.perf_counter() - started:.0f} s.", flush=True)
        adapted = Predictor(folder)
    for name, sample in pairs[1 - fold :: 2]:
        views, where = (sample.left, sample.right), regions(sample)
        maps = {"sgbm": sgbm(*views, 192), "starter": starter(*views).disparity, "adapted": adapted(*views).disparity}
        scores = {
            method: stereo_scores(each, sample.truth, where).get(HEADLINES[name]) for method, each in maps.items()
        }
        rows.append({"score": f"{name} {HEADLINES[name]}", **scores})

table = pd.DataFrame(rows).groupby("score", sort=False).mean()
print(table.assign(ratio=table["adapted"] / table["sgbm"]).round(2).to_string())
