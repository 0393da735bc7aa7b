"""Census SGM and speckle matching beside OpenCV's matchers: `python benchmarks/classical.py DATA`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from timing import compare

from stereoforge import SpeckleMatcher, speckle
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.stereo.sgbm import sgbm_matches
from stereoforge.stereo.sgm import sgm

CALIBRATION = "focal: 1160\nbaseline: 25mm\ninfrared: left\nprojector: 75mm right\nreference_distance: infinity\n"

cones = next(each for each in open_dataset("middlebury", sys.argv[1]) if "cones" in each.name)
for sample, search in ((cones, 64), (open_dataset("kitti2015", sys.argv[1])[0], 192)):
    ours = partial(sgm, {"left": sample.left, "right": sample.right}, search)
    ours()  # compiles
    theirs = partial(sgbm_matches, sample.left, sample.right, search)
    compare(f"{sample.name} over {search} px", 1, {"OpenCV's 3-way SGBM": theirs, "census SGM": ours})

image, reference = (
    cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in open_dataset("kinect", sys.argv[1])[0].views.values()
)
peer = cv2.StereoBM.create(512, 15)
peer.setMinDisparity(-256)
padded = [np.pad(view, ((0, 0), (256, 256))) for view in (image, reference)]  # or it leaves those columns out
with TemporaryDirectory() as temporary:
    (calibration := Path(temporary, "calib.txt")).write_text(CALIBRATION)
    loaded, files = SpeckleMatcher(reference, calibration), open_dataset("kinect", sys.argv[1]).files
    loaded.depth(loaded(image))
    contenders: dict[str, Callable[[], object]] = {
        "OpenCV's StereoBM": lambda: peer.compute(*padded),
        "a loaded SpeckleMatcher": lambda: loaded(image),
        "with depth": lambda: loaded.depth(loaded(image)),
        "file to file": lambda: speckle(*files, output=temporary),
        "file to file, with depth": lambda: speckle(*files, output=temporary, calib=calibration),
    }
    compare("The Kinect pair, 256 px either way", 1, contenders)
