"""KITTI: the 2012 and 2015 stereo benchmarks, and raw drives with laser scans."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stereoforge.datasets.layout import Loaders, complete, find
from stereoforge.geometry.points import nearest_per_pixel
from stereoforge.io.images import read_image, read_map, reading
from stereoforge.rig.benchmarks import kitti
from stereoforge.rig.fields import Fields
from stereoforge.sample import Map, Sample


def _read_benchmark(left: Path, right: Path, everything: Path, unoccluded: Path) -> Sample:
    disparity = read_map(everything if everything.is_file() else unoccluded, 256)
    visible = np.isfinite(read_map(unoccluded)) if unoccluded.is_file() else None
    return Sample(left.stem, {"left": read_image(left), "right": read_image(right)}, disparity, visible)


def _benchmark(root: Path, cameras: list[tuple[str, str]], suffix: str) -> Loaders:
    """Frames that have either truth; `cameras` lists the left and right folders to try, best first."""
    truths = find(root, f"training/disp_noc{suffix}/*_10.png") + find(root, f"training/disp_occ{suffix}/*_10.png")
    for split, frame in sorted({(truth.parents[1], truth.name) for truth in truths}):
        folders = next((pair for pair in cameras if (split / pair[0]).is_dir()), cameras[0])
        left, right = (split / folder / frame for folder in folders)
        everything, unoccluded = (split / f"disp_{kind}{suffix}" / frame for kind in ("occ", "noc"))
        if complete(split / frame, left, right):
            yield partial(_read_benchmark, left, right, everything, unoccluded)


def kitti2015(root: Path) -> Loaders:
    """`training/{image_2,image_3,disp_occ_0,disp_noc_0}/NNNNNN_10.png`."""
    return _benchmark(root, [("image_2", "image_3")], "_0")


def kitti2012(root: Path) -> Loaders:
    """`training/{colored_0,colored_1,disp_occ,disp_noc}/NNNNNN_10.png`, or the grey `image_0` and `image_1`."""
    return _benchmark(root, [("colored_0", "colored_1"), ("image_0", "image_1")], "")


def project_scan(points: NDArray, projection: NDArray, height: int, width: int) -> Map:
    """Depth from N×3 laser points, with the quirks of the Eigen protocol so that scores compare with published ones.

    Pixel coordinates are rounded and then lessened by one, and the value kept is the scanner's forward distance.
    """
    points = points[points[:, 0] > 0]
    u, v, z = projection @ np.column_stack([points, np.ones(len(points))]).T
    return nearest_per_pixel(np.round(u / z) - 1, np.round(v / z) - 1, np.where(z > 0, points[:, 0], 0), height, width)


def read_scan(scan: Path, cameras: Path, scanner: Path) -> tuple[NDArray, NDArray]:
    """N×3 laser points, and the 3×4 matrix that projects them into the left colour camera."""
    optics, mount = Fields.read(cameras), Fields.read(scanner)
    pose = np.hstack([mount.matrix(3, 3, "r"), mount.matrix(3, 1, "t")])
    to_camera = np.vstack([optics.matrix(3, 3, "rrect00") @ pose, [0, 0, 0, 1]])
    with reading(scan):
        return np.fromfile(scan, np.float32).reshape(-1, 4)[:, :3], optics.matrix(3, 4, "prect02") @ to_camera


def _read_raw(left: Path, right: Path, scan: Path, cameras: Path, scanner: Path) -> Sample:
    calibration = kitti(Fields.read(cameras))[0].rectified
    views = {"left": read_image(left), "right": read_image(right)}
    name = f"{left.parents[2].name}_{left.stem}"
    if not scan.is_file():
        return Sample(name, views, calibration=calibration)
    depth = project_scan(*read_scan(scan, cameras, scanner), *views["left"].shape[:2])
    return Sample(name, views, calibration.disparity(depth), calibration=calibration)


def raw(root: Path) -> Loaders:
    """`<date>/<drive>_sync/{image_02,image_03,velodyne_points}/data/`, with the date's two calibration files."""
    for left in find(root, "*_sync/image_02/data/*.png"):
        drive = left.parents[2]
        right, scan = drive / "image_03/data" / left.name, drive / "velodyne_points/data" / f"{left.stem}.bin"
        calibrations = drive.parent / "calib_cam_to_cam.txt", drive.parent / "calib_velo_to_cam.txt"
        if complete(left, right, *calibrations):
            yield partial(_read_raw, left, right, scan, *calibrations)
