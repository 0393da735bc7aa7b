"""`predict` beside SGBM, from files to files: `python benchmarks/predict.py DATA`.

SGBM reads both PNGs and writes one PFM. `predict` also checks the pair, and writes a confidence and a preview.
"""

import resource
import shutil
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from timing import compare

from stereoforge import Predictor, predict
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.io.images import read_image, read_map
from stereoforge.io.writers import write_map
from stereoforge.stereo.sgbm import sgbm

ZOOM = 8  # makes Motorcycle 24 megapixels


def classical(folder: Path) -> None:
    for left in sorted((folder / "left").iterdir()):
        disparity = sgbm(read_image(left), read_image(folder / "right" / left.name), 192)
        write_map(folder / "sgbm" / f"{left.stem}.pfm", disparity)


with TemporaryDirectory() as temporary:
    samples = list(open_dataset("kitti2015", sys.argv[1]))
    for title, chosen in {"a folder": samples, "one pair": samples[:1]}.items():
        folder = Path(temporary, title)
        for side in ("left", "right"):
            (folder / side).mkdir(parents=True)
            for sample in chosen:
                cv2.imwrite(str(folder / side / f"{sample.name}.png"), sample.views[side][..., ::-1])
        ours = partial(predict, folder / "left", folder / "right", output=folder / "out")
        fixed = partial(ours, max_disparity=192)
        compare(title, len(chosen), {"sgbm": partial(classical, folder), "192": fixed, "found range": ours})
        shutil.rmtree(folder)

    views, loaded = (samples[0].left, samples[0].right), Predictor(max_disparity=192)
    compare("arrays", 1, {"sgbm": partial(sgbm, *views, 192), "192": partial(loaded, *views)})

    pair, folder = motorcycle(), Path(temporary)
    for side, view in pair.views.items():
        cv2.imwrite(str(folder / f"{side}.png"), cv2.resize(view[..., ::-1], None, fx=ZOOM, fy=ZOOM))
    started = time.perf_counter()
    predict(folder / "left.png", folder / "right.png", output=folder, focal=8000, baseline=0.2, points=True)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    errors = np.abs(read_map(folder / "disparity/left.pfm")[ZOOM // 2 :: ZOOM, ZOOM // 2 :: ZOOM] / ZOOM - pair.truth)
    bad = 100 * np.mean(errors[np.isfinite(errors)] > 2)
    print(f"24 megapixels with points: {seconds:.0f} s, {peak:.1f} GB at most, bad-2 {bad:.1f}% at the original scale")
