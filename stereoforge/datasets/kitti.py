"""KITTI: the 2012 and 2015 stereo benchmarks, and raw drives with laser scans."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stereoforge.datasets.dataset import Dataset, Views
from stereoforge.datasets.layout import Entry, Layout
from stereoforge.geometry.points import nearest_per_pixel
from stereoforge.io.images import read_map
from stereoforge.io.reading import reading
from stereoforge.io.tree import Tree
from stereoforge.rig.benchmarks import kitti
from stereoforge.rig.fields import Fields
from stereoforge.sample import Map, Sample

HOMEPAGE, DIVISOR = "cvlibs.net/datasets/kitti", 256
MOST_SCAN_BYTES = 2**28
FOLDERS = {  # by role, the better one first
    2012: {"left": "colored_0 image_0", "right": "colored_1 image_1", "occ": "disp_occ", "noc": "disp_noc"}
    | {"refl_occ": "disp_refl_occ", "refl_noc": "disp_refl_noc"},
    2015: {"left": "image_2", "right": "image_3", "occ": "disp_occ_0", "noc": "disp_noc_0", "objects": "obj_map"},
}


def _read_benchmark(entry: Entry, views: Views) -> Sample:
    unoccluded, fields = entry.read("noc", read_map), entry.read("calibration", Fields.read)
    return Sample(
        entry.name,
        views,
        entry.read("truth", read_map, DIVISOR),
        visible=None if unoccluded is None else np.isfinite(unoccluded),
        calibration=kitti(fields, grey=entry.options["year"] == 2012)[0].rectified if fields else None,
    )


def _benchmark(year: int, split: str) -> Layout:
    paths: dict = {
        role: tuple(f"{split}/{folder}/{{id}}_10.png" for folder in folders.split())
        for role, folders in FOLDERS[year].items()
    }
    paths["truth"] = paths["occ"] + paths["noc"]
    paths["calibration"] = f"{split}/{'calib' if year == 2012 else 'calib_cam_to_cam'}/{{id}}.txt"
    return Layout("{id}_10", where={"id": r"\d+"}, options={"year": year}, **paths)


def project_scan(points: NDArray, projection: NDArray, height: int, width: int) -> Map:
    """Depth from N×3 laser points, with the quirks of the Eigen protocol so that scores compare with published ones.

    Pixel coordinates are rounded and then lessened by one, and the value kept is the scanner's forward distance.
    """
    points = points[points[:, 0] > 0]
    u, v, z = projection @ np.column_stack([points, np.ones(len(points))]).T
    return nearest_per_pixel(np.round(u / z) - 1, np.round(v / z) - 1, np.where(z > 0, points[:, 0], 0), height, width)


def read_scan(entry: Entry) -> tuple[NDArray, NDArray]:
    """N×3 laser points, and the 3×4 matrix that projects them into the left colour camera."""
    optics, mount = (Fields.read(entry.files[role]) for role in ("calibration", "scanner"))
    pose = np.hstack([mount.matrix(3, 3, "r"), mount.matrix(3, 1, "t")])
    to_camera = np.vstack([optics.matrix(3, 3, "rrect00") @ pose, [0, 0, 0, 1]])
    with reading(scan := Path(entry.files["truth"])):
        if (size := scan.stat().st_size) % 16 or size > MOST_SCAN_BYTES:
            raise ValueError(f"its {size} bytes are not those of a whole scan")
        return np.fromfile(scan, np.float32).reshape(-1, 4)[:, :3], optics.matrix(3, 4, "prect02") @ to_camera


def _read_raw(entry: Entry, views: Views) -> Sample:
    if "calibration" not in entry.files:
        return Sample(entry.name, views)
    rig = kitti(fields := Fields.read(entry.files["calibration"]))[0].rectified
    if "truth" not in entry.files:
        return Sample(entry.name, views, calibration=rig)
    width, height = views["left"].shape[1::-1] if views else map(int, fields.numbers(2, "srect02"))
    return Sample(entry.name, views, rig.disparity(project_scan(*read_scan(entry), height, width)), calibration=rig)


RAW = Layout(
    "{drive}_{id}",
    sequence="{drive}",
    where={"drive": r"[^/]+_sync", "id": r"\d+"},
    left=("{drive}/image_02/data/{id}.png", "{drive}/image_02/data/{id}.jpg"),
    right=("{drive}/image_03/data/{id}.png", "{drive}/image_03/data/{id}.jpg"),
    truth="{drive}/velodyne_points/data/{id}.bin",
    calibration="calib_cam_to_cam.txt",
    scanner="calib_velo_to_cam.txt",
)


def _drives(tree: Tree) -> Iterator[Entry]:
    """A scan is truth only with the date's calibration, which is a download of its own."""
    for entry in RAW(tree):
        if not {"calibration", "scanner"} <= entry.files.keys():
            entry.files.pop("truth", None)
        yield entry


@cache
def eigen_test_frames() -> dict[str, set[int]]:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()[1:]
    return {drive: set(map(int, frames)) for drive, *frames in map(str.split, lines)}


def _eigen(tree: Tree, *, test: bool) -> Iterator[Entry]:
    """Training takes whole drives that hold no test frame."""
    for entry in _drives(tree):
        frames = eigen_test_frames().get(entry.sequence, set())
        if int(entry.name.rpartition("_")[2]) in frames if test else not frames:
            yield entry


_stereo = partial(Dataset, homepage=HOMEPAGE, read=_read_benchmark)
_raw = Dataset([_drives], HOMEPAGE, _read_raw, "eigen", "drives that are not in Eigen's test split", garg_crop=True)
_eigen_part = partial(replace, _raw, part_of="kitti_raw")
DATASETS = {
    "kitti2015": _stereo([_benchmark(2015, "training")], protocol="kitti2015", split="training", count=200),
    "kitti2015_test": _stereo([_benchmark(2015, "testing")], protocol="kitti2015", split="testing"),
    "kitti2012": _stereo(
        [_benchmark(2012, "training")], protocol="kitti2012", split="training", count=194, development=True
    ),
    "kitti2012_test": _stereo([_benchmark(2012, "testing")], protocol="kitti2012", split="testing"),
    "kitti_raw": replace(_raw, split="all frames, not Eigen's test split", development=True),
    "kitti_eigen": _eigen_part(layouts=[partial(_eigen, test=True)], split="Eigen's test", count=697, development=True),
    "kitti_eigen_train": _eigen_part(layouts=[partial(_eigen, test=False)]),
}
