"""Reading any calibration. One can have several readings, such as for raw images and for rectified ones."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Frame
from stereoforge.footage.names import EITHER, listing
from stereoforge.geometry.calibration import Calibration
from stereoforge.paths import Paths, as_paths
from stereoforge.progress import log
from stereoforge.rig.benchmarks import kitti, middlebury
from stereoforge.rig.fields import Fields
from stereoforge.rig.lengths import UNITS, metres
from stereoforge.rig.rig import Rig
from stereoforge.rig.toolboxes import by_side, is_camera_info, is_opencv, kalibr, opencv, ros

SUFFIXES = {".yaml", ".yml", ".xml", ".json", ".txt", ".npz"}
FOCAL = ("focal", "focallength", "focalpx", "focallengthpx", "fx", "f")
SHORTEST_FOCAL = 50
BASELINES = (0.001, 10.0)


def _by_hand(fields: Fields, baseline: float) -> Rig:
    known = {*FOCAL, "fy", "cx", "cy", "doffs", "unit", "units", "width", "height", "imagewidth", "imageheight"}
    known |= {"projector", "referencedistance", "infrared"}  # for `speckle`
    if unused := [name for name in fields.values if name not in known and not name.startswith("baseline")]:
        log.warning("These fields of %s do not enter the depth: %s.", fields.source, ", ".join(unused))
    fx = fields.number(*FOCAL)
    cx, cy = (fields.number(name) if fields.find("cx", "cy") else math.nan for name in ("cx", "cy"))
    fy, doffs = fields.number("fy", default=fx), fields.number("doffs", default=0.0)
    return Rig(Calibration(fx=fx, fy=fy, cx=cx, cy=cy, baseline=baseline, doffs=doffs), fields.size)


def calibration_files(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for its files, and one camera_info file brings its sibling."""
    files = [file for path in paths for file in (listing(path, SUFFIXES) if path.is_dir() else [path])]
    if paths and not files:
        raise StereoforgeError(f"There is no calibration file in {paths[0]}. Name the file itself.")
    if len(files) == 1 and is_camera_info(Fields.read(files[0])):
        near = listing(files[0].parent, SUFFIXES)
        twins = [each for each in near if EITHER.sub("", each.name) == EITHER.sub("", files[0].name)]
        return twins if len(twins) == 2 else files
    return files


def read_files(paths: Sequence[Path]) -> list[Fields]:
    return [Fields.read(file) for file in calibration_files(paths)]


def _merged(files: list[Fields]) -> Fields:
    """One calibration that is spread over files, or over `left` and `right` sections."""
    values: dict[str, Any] = {}
    for each in files:
        if clash := next((name for name, value in each.values.items() if values.get(name, value) != value), None):
            raise StereoforgeError(
                f"{each.source} gives another '{clash}' than the files before it. Name one calibration."
            )
        values |= each.values
    source = " and ".join(each.source for each in files)
    sides = {side: Fields.of(source, values[side]) for side in ("left", "right") if isinstance(values.get(side), dict)}
    return Fields(source, values | by_side(sides))


def _interpret(files: list[Fields], baseline: float | None, left: Path) -> list[Rig]:
    """`baseline`, in metres, stands in for one of unknown unit."""
    if cameras := list(filter(is_camera_info, files)):
        return ros(cameras)
    fields = _merged(files)
    if fields.find("cam0"):
        return kalibr(fields) if isinstance(fields.values["cam0"], dict) else [middlebury(fields)]
    if fields.find("prect02", "p0"):
        return kitti(fields, grey=bool({"image_0", "image_00"} & set(left.absolute().parts)))

    unit, about = fields.text("unit", "units"), f"The baseline in {fields.source}"
    if is_opencv(fields):
        rigs = opencv(fields)
        return _with_baseline(rigs, baseline or metres(f"{rigs[0].rectified.baseline}{unit}", about))
    if fields.find(*FOCAL):
        name = fields.find(*(f"baseline{unit}" for unit in UNITS)) or "baseline"
        return [
            _by_hand(fields, baseline or metres(fields.text(name) + (name.removeprefix("baseline") or unit), about))
        ]
    raise StereoforgeError(
        f"{fields.source} is not a calibration that Stereoforge knows. It reads OpenCV (K1, D1, K2, D2, R, T), ROS "
        "camera_info, Kalibr, Middlebury and KITTI files, or the two lines 'focal: 700' and 'baseline: 120mm'."
    )


def _with_baseline(rigs: list[Rig], baseline: float) -> list[Rig]:
    return [replace(rig, rectified=replace(rig.rectified, baseline=baseline)) for rig in rigs]


def read_rigs(
    calib: Paths = (), focal: float | None = None, baseline: str | float | None = None, left: Path = Path()
) -> list[Rig]:
    """Every reading of a calibration; none without one. The `left` images' path tells KITTI's cameras apart."""
    paths = as_paths(calib)
    if paths and focal is not None:
        raise StereoforgeError("Give either --calib or --focal, not both.")
    if not paths and (focal is None) != (baseline is None):
        raise StereoforgeError("Metric depth needs both --focal, in pixels, and --baseline; or a file with --calib.")
    if not paths and focal is None:
        return []
    length = None if baseline is None else metres(baseline, "--baseline")
    files = read_files(paths) if paths else [Fields("--focal", {"focal": focal})]
    rigs = _interpret(files, length, left)
    camera, source = rigs[0].rectified, files[0].source
    if (focal := min(camera.fx, camera.fy)) < SHORTEST_FOCAL:
        raise StereoforgeError(
            f"{source} gives a focal length of {focal:g}. Give it in pixels: millimetres × image width ÷ sensor width."
        )
    if not length and not BASELINES[0] <= camera.baseline <= BASELINES[1]:
        raise StereoforgeError(
            f"By its format, {source} puts the cameras {camera.baseline:g} m apart, so its unit is probably wrong. "
            "Give the true distance, as in --baseline 120mm."
        )
    return _with_baseline(rigs, length) if length else rigs


def frame_rigs(frame: Frame) -> list[Rig]:
    """The calibration that a dataset keeps for one frame."""
    return read_rigs([frame.calibration], left=frame.left) if frame.calibration else []
