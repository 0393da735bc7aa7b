"""Middlebury in all its editions, and ETH3D, which took over its layout."""

from functools import partial
from pathlib import Path

import numpy as np

from stereoforge.datasets.dataset import Dataset, Views, read_disparity
from stereoforge.datasets.layout import Entry, Layout
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_map, read_values
from stereoforge.io.reading import read_text, reading
from stereoforge.rig.benchmarks import middlebury
from stereoforge.rig.fields import Fields
from stereoforge.sample import Mask, Sample

HOMEPAGE = "vision.middlebury.edu/stereo"
NOT_OCCLUDED = 255
FULL_FOCAL, BASELINE = 3740, 0.16  # of the 2005 and 2006 editions
NINE_VIEWS = {"ll": "im0.ppm", "left": "im2.ppm", "centre": "im3.ppm", "right": "im4.ppm", "rr": "im6.ppm"}


def read_calibration(path: Path | str) -> Calibration:
    return middlebury(Fields.read(path)).rectified


def read_visible(path: str) -> Mask:
    return read_values(path) == NOT_OCCLUDED


def _read_scene(entry: Entry, views: Views) -> Sample:
    return Sample(
        entry.name,
        views,
        disparity=entry.read("truth", read_map),
        visible=entry.read("mask", read_visible),
        calibration=entry.read("calibration", read_calibration),
    )


def _read_classic(entry: Entry, views: Views) -> Sample:
    """`dmin.txt` holds what cropping took from the full-size disparities. It enters depth, and never matching."""
    sample = read_disparity(entry, views)
    if "offset" not in entry.files or not sample.arrays():
        return sample
    with reading(path := Path(entry.files["offset"])):
        shrunk, offset = entry.options["divisor"], float(read_text(path))
    (height, width), focal = next(iter(sample.arrays().values())).shape[:2], FULL_FOCAL / shrunk
    centre = {"cx": (width - 1) / 2, "cy": (height - 1) / 2}
    rig = Calibration(fx=focal, fy=focal, baseline=BASELINE, doffs=offset / shrunk, **centre)
    return Sample(entry.name, views, sample.disparity, calibration=rig)


def _in(folder: str, name: str, *, divisor: int = 1, where: dict[str, str] | None = None, **files: str) -> Layout:
    paths: dict = {role: f"{folder}/{file}" for role, file in files.items()}
    return Layout(name, where=where or {}, options={"divisor": divisor}, **paths)


def _two_view(split: str, *apart: str) -> Layout:
    """The truth is a second archive, which may have been unpacked `apart`."""
    return Layout(
        "{scene}",
        sequence=split,
        left=f"{split}/{{scene}}/im0.png",
        right=f"{split}/{{scene}}/im1.png",
        truth=tuple(f"{folder}/{{scene}}/disp0GT.pfm" for folder in (*apart, split)),
        mask=tuple(f"{folder}/{{scene}}/mask0nocc.png" for folder in (*apart, split)),
        calibration=f"{split}/{{scene}}/calib.txt",
    )


def _middeval3(size: str) -> Dataset:
    layouts = [_two_view(f"{split}{size}") for split in ("training", "test")]
    return Dataset(layouts, HOMEPAGE, _read_scene, "middlebury", f"training{size}", 15)


def _third_edition(size: str, divisor: int) -> Layout:
    files = {"left": "view1.png", "right": "view5.png", "truth": "disp1.png", "offset": "dmin.txt"}
    folder = f"{{year}}/{size}Size/{{scene}}"
    return _in(folder, folder, divisor=divisor, where={"year": "200[56]"}, **files)


_first = partial(_in, "2001/{scene}", "2001_{scene}")
CLASSIC = [
    _first(divisor=8, left="im2.ppm", right="im6.ppm", truth="disp2.pgm"),
    _first(divisor=16, left="scene1.row3.col3.ppm", right="scene1.row3.col4.ppm", truth="truedisp.row3.col3.pgm"),
    _in("2003/{scene}", "2003_{scene}", divisor=4, left="im2.png", right="im6.png", truth="disp2.png"),
    *(_third_edition(size, divisor) for size, divisor in (("Third", 3), ("Half", 2), ("Full", 1))),
]
# The truth spans im2 to im6, two of our baselines. Most copies lack the outer views, so the first must be there.
_multiview = _in("2003/{scene}", "{scene}", divisor=8, where=None, truth="disp2.pgm", **NINE_VIEWS)
_2014 = _in(
    "{scene}",
    "{scene}",
    where={"scene": "[^/]+-(?:im)?perfect"},
    left="im0.png",
    right="im1.png",
    truth="disp0.pfm",
    calibration="calib.txt",
)

DATASETS = {
    "middeval3": _middeval3("Q"),
    "middeval3_h": _middeval3("H"),
    "middeval3_f": _middeval3("F"),
    "middlebury2014": Dataset([_2014], HOMEPAGE, _read_scene, "middlebury"),
    "middlebury": Dataset(CLASSIC, HOMEPAGE, _read_classic, "middlebury_classic", development=True),
    "middlebury_multiview": Dataset(
        [lambda tree: (entry for entry in _multiview(tree) if "ll" in entry.files)],
        HOMEPAGE,
        part_of="middlebury",
        search_range=64,
        development=True,
    ),
    "eth3d": Dataset(
        [_two_view("two_view_training", "two_view_training_gt"), _two_view("two_view_test")],
        "eth3d.net",
        _read_scene,
        "eth3d",
        "training",
        27,
        search_range=64,
    ),
}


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
