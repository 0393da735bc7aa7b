"""Middlebury in all its editions, and ETH3D, which took over its layout."""

from functools import partial
from pathlib import Path

import numpy as np

from stereoforge.datasets.layout import Loaders, complete, find
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_image, read_map, read_values
from stereoforge.rig.benchmarks import middlebury
from stereoforge.rig.fields import Fields
from stereoforge.sample import Sample

NOT_OCCLUDED = 255

# Where the left view is, then the names of the right view and the truth, and what the truth's values are over.
CLASSIC_EDITIONS = (
    ("2001/*/im2.ppm", "im6.ppm", "disp2.pgm", 8),
    ("2001/*/scene1.row3.col3.ppm", "scene1.row3.col4.ppm", "truedisp.row3.col3.pgm", 16),
    ("2003/*/im2.png", "im6.png", "disp2.png", 4),
    ("200[56]/ThirdSize/*/view1.png", "view5.png", "disp1.png", 3),
    ("200[56]/HalfSize/*/view1.png", "view5.png", "disp1.png", 2),
    ("200[56]/FullSize/*/view1.png", "view5.png", "disp1.png", 1),
)
NINE_VIEWS = {"ll": "im0.ppm", "left": "im2.ppm", "centre": "im3.ppm", "right": "im4.ppm", "rr": "im6.ppm"}


def read_calibration(path: Path) -> Calibration:
    return middlebury(Fields.read(path)).rectified


def _read_scene(left: Path, right: Path, truth: Path, mask: Path, calibration: Path) -> Sample:
    return Sample(
        left.parent.name,
        {"left": read_image(left), "right": read_image(right)},
        disparity=read_map(truth),
        visible=read_values(mask) == NOT_OCCLUDED,
        calibration=read_calibration(calibration) if calibration.is_file() else None,
    )


def _scenes(root: Path, split: str) -> Loaders:
    for left in find(root, f"{split}/*/im0.png"):
        scene = left.parent
        apart = scene.parent.with_name(f"{split}_gt") / scene.name  # ETH3D's truth is a second archive
        truth = apart if apart.is_dir() else scene
        files = left, scene / "im1.png", truth / "disp0GT.pfm", truth / "mask0nocc.png"
        if complete(*files):
            yield partial(_read_scene, *files, scene / "calib.txt")


def middeval3(root: Path) -> Loaders:
    """`trainingQ/<Scene>/`: the quarter-size training scenes."""
    return _scenes(root, "trainingQ")


def eth3d(root: Path) -> Loaders:
    """`two_view_training/<scene>/`, with the truth there or in `two_view_training_gt/<scene>/`."""
    return _scenes(root, "two_view_training")


def _read_classic(name: str, truth: Path, divisor: int, **views: Path) -> Sample:
    return Sample(name, {view: read_image(path) for view, path in views.items()}, disparity=read_map(truth, divisor))


def classic(root: Path) -> Loaders:
    """The 2001 to 2006 editions, in folders named for their year."""
    for pattern, right, truth, divisor in CLASSIC_EDITIONS:
        for left in find(root, pattern):
            if complete(left, left.with_name(right), left.with_name(truth)):
                name = "_".join(left.parent.parts[-pattern.count("/") :])
                yield partial(
                    _read_classic, name, left.with_name(truth), divisor, left=left, right=left.with_name(right)
                )


def multiview(root: Path) -> Loaders:
    """The 2003 scenes that have all their views. The truth spans im2 to im6, two of our baselines."""
    for first in find(root, "2003/*/im0.ppm"):
        views = {view: first.with_name(name) for view, name in NINE_VIEWS.items()}
        if complete(first, *views.values(), first.with_name("disp2.pgm")):
            yield partial(_read_classic, first.parent.name, first.with_name("disp2.pgm"), 8, **views)


def motorcycle() -> Sample:
    """The quarter-size Middlebury 2014 pair inside scikit-image, with the calibration from its documentation."""
    import skimage.data

    left, right, disparity = skimage.data.stereo_motorcycle()
    return Sample(
        "Motorcycle",
        {"left": left, "right": right},
        disparity=np.where(np.isfinite(disparity), disparity, np.inf).astype(np.float32),
        calibration=Calibration(fx=994.978, fy=994.978, cx=311.193, cy=254.877, baseline=0.193001, doffs=31.086),
    )
