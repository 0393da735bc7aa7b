"""The calibration formats. A file can have several readings, such as one for raw images and one for rectified ones."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Frame
from stereoforge.footage.names import EITHER, listing
from stereoforge.geometry.calibration import Calibration
from stereoforge.rig.fields import Fields
from stereoforge.rig.lengths import UNITS, metres
from stereoforge.rig.rig import Lens, Rig, Size, check_side_by_side, from_extrinsics, pinhole

SUFFIXES = {".yaml", ".yml", ".xml", ".json", ".txt", ".npz"}
MATRIX = ("k", "m", "cameramatrix", "mtx", "intrinsics", "intrinsic")
DISTORTION = ("d", "distcoeffs", "distortioncoefficients", "distortioncoeffs", "distortion", "dist")
RECTIFICATION, PROJECTION = ("r", "rectificationmatrix"), ("p", "projectionmatrix")
FOCAL = ("focal", "focallength", "focalpx", "focallengthpx", "fx", "f")
LENS_MODELS = {"plumb_bob": False, "rational_polynomial": False, "radtan": False, "pinhole": False, "none": False} | {
    "equidistant": True,
    "equi": True,
    "fisheye": True,
}
COEFFICIENTS = (0, 4, 5, 8, 12, 14)
SIDES = (("1", "l", "left"), ("2", "r", "right"))


def _names(stems: Sequence[str], side: int) -> list[str]:
    """The spellings of one camera's field: K1, cameraMatrixL, LEFT.K and so on."""
    return [stem + suffix for stem in stems for suffix in SIDES[side]] + [SIDES[side][-1] + stem for stem in stems]


def _size(fields: Fields) -> Size | None:
    if name := fields.find("imagesize", "size", "resolution", "imgsize"):
        width, height = fields.numbers(2, name)
        return int(width), int(height)
    widths, heights = ((f"image{side}", side, f"left{side}", f"leftimage{side}") for side in ("width", "height"))
    return (int(fields.number(*widths)), int(fields.number(*heights))) if fields.find(*widths) else None


def _is_fisheye(model: str, source: str) -> bool:
    if model.lower() not in LENS_MODELS:
        known = ", ".join(LENS_MODELS)
        raise StereoforgeError(f"{source} uses the lens model '{model}'. Calibrate with one of: {known}.")
    return LENS_MODELS[model.lower()]


def _lens(matrix: NDArray, distortion: NDArray, fisheye: bool, source: str) -> Lens:
    if (matrix.diagonal() <= 0).any() or matrix[2, :2].any():
        raise StereoforgeError(f"{matrix.tolist()} in {source} is not a camera matrix [fx 0 cx; 0 fy cy; 0 0 1].")
    if fisheye and distortion[4:].any():
        raise StereoforgeError(f"{source} gives a fisheye lens {len(distortion)} coefficients, but that model has 4.")
    return Lens(matrix, distortion[:4] if fisheye else distortion if len(distortion) else np.zeros(4), fisheye)


def _projected(left: NDArray, right: NDArray, source: str) -> Calibration:
    """From two rectified 3×4 projections; the baseline is in their own unit."""
    check_side_by_side((right[:, 3] - left[:, 3]) * [1, 1, 0], source)
    return pinhole(left, float((left[0, 3] - right[0, 3]) / left[0, 0]), float(right[0, 2] - left[0, 2]))


def _both_readings(rectified: Calibration, size: Size | None, lenses: list[Lens], turns: list[NDArray]) -> list[Rig]:
    """For raw images and for rectified ones, unless rectifying would change nothing."""
    left, right = (replace(lens, rotation=turn) for lens, turn in zip(lenses, turns, strict=True))
    plain = not any(lens.fisheye or lens.distortion.any() for lens in lenses) and np.allclose(turns, np.eye(3))
    if plain and np.allclose(left.matrix, rectified.matrix) and np.allclose(right.matrix[1], rectified.matrix[1]):
        return [Rig(rectified, size)]
    return [Rig(replace(rectified, doffs=0.0), size, (left, right)), Rig(rectified, size)]


def _opencv(fields: Fields) -> list[Rig]:
    """K, D, R and T as `stereoCalibrate` gives them, and R1, R2, P1 and P2 or Q as `stereoRectify` does."""
    source, size = fields.source, _size(fields)
    choices: list[list[Lens]] = []
    if fields.find(*_names(MATRIX, 0)):
        matrices = [fields.matrix(3, 3, *_names(MATRIX, side)) for side in (0, 1)]
        distortions = [fields.numbers(COEFFICIENTS, *_names(DISTORTION, side)) for side in (0, 1)]
        model = fields.text("distortionmodel", "leftdistortionmodel")
        either = len(distortions[0]) == 4 and distortions[0].any()  # four coefficients fit both kinds of lens
        for fisheye in [_is_fisheye(model, source)] if model else [False, True] if either else [False]:
            choices.append([_lens(*each, fisheye, source) for each in zip(matrices, distortions, strict=True)])

    if fields.find(*_names(PROJECTION, 0)):
        rectified = _projected(*(fields.matrix(3, 4, *_names(PROJECTION, side)) for side in (0, 1)), source)
        if not choices:
            return [Rig(rectified, size)]
        turns = [fields.matrix(3, 3, *_names(RECTIFICATION, side)) for side in (0, 1)]
        return [rig for lenses in choices for rig in _both_readings(rectified, size, lenses, turns)]
    if not choices:
        (*_, left), (*_, top), (*_, focal), (*_, inverse, shift) = fields.matrix(4, 4, "q").tolist()
        check_side_by_side(np.array([-inverse, 0, 0]), source)
        return [
            Rig(Calibration(fx=focal, fy=focal, cx=-left, cy=-top, baseline=1 / inverse, doffs=shift / inverse), size)
        ]

    rotation = fields.numbers((3, 9), "r", "rotation", "rotationmatrix", "rot")
    rotation = cv2.Rodrigues(rotation)[0] if len(rotation) == 3 else rotation.reshape(3, 3)
    translation = fields.numbers(3, "t", "translation", "translationvector", "trans")
    check_side_by_side(translation, source)
    length = float(np.linalg.norm(translation))
    return [from_extrinsics(left, right, rotation, translation, length, size) for left, right in choices]


def _ros(files: list[Fields]) -> list[Rig]:
    """Two camera_info files. The right one is told by the baseline in its projection."""
    left, right = sorted(files, key=lambda fields: bool(fields.matrix(3, 4, *PROJECTION)[:2, 3].any()))
    source, sides = f"{left.source} and {right.source}", {"left": left, "right": right}
    return _opencv(Fields(source, {side + name: value for side in sides for name, value in sides[side].values.items()}))


def _kalibr(fields: Fields) -> list[Rig]:
    cameras, lenses = [Fields.of(fields.source, fields.values.get(name)) for name in ("cam0", "cam1")], []
    for camera in cameras:
        _is_fisheye(camera.text("cameramodel") or "pinhole", fields.source)  # refuses omni, ds and eucm
        fx, fy, cx, cy = camera.numbers(4, "intrinsics")
        fisheye = _is_fisheye(camera.text("distortionmodel"), fields.source)
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        lenses.append(_lens(matrix, camera.numbers(COEFFICIENTS, *DISTORTION), fisheye, fields.source))
    pose = cameras[1].matrix(4, 4, "tcncnm1")
    rotation, translation = pose[:3, :3].copy(), pose[:3, 3].copy()
    check_side_by_side(translation, fields.source)
    length = float(np.linalg.norm(translation))
    return [from_extrinsics(lenses[0], lenses[1], rotation, translation, length, _size(cameras[0]))]


def middlebury(fields: Fields) -> Rig:
    baseline = fields.number("baseline") * UNITS["mm"]
    return Rig(pinhole(fields.matrix(3, 3, "cam0"), baseline, fields.number("doffs")), _size(fields))


def kitti(fields: Fields, *, grey: bool = False) -> list[Rig]:
    """The rectified reading first. Cameras 0 and 1 are the grey ones, 2 and 3 the colour ones."""
    cameras = (0, 1) if grey else (2, 3)
    rectified = _projected(*(fields.matrix(3, 4, f"prect0{each}", f"p{each}") for each in cameras), fields.source)
    if not fields.find("srect00"):
        return [Rig(rectified)]
    size, raw_size = (tuple(fields.numbers(2, f"{name}0{cameras[0]}").astype(int).tolist()) for name in ("srect", "s"))
    left, right = (
        Lens(fields.matrix(3, 3, f"k0{n}"), fields.numbers(5, f"d0{n}"), False, fields.matrix(3, 3, f"rrect0{n}"))
        for n in cameras
    )
    return [Rig(rectified, size), Rig(rectified, raw_size, (left, right))]


def _by_hand(fields: Fields, baseline: float) -> Rig:
    fx = fields.number(*FOCAL)
    cx, cy = (fields.number(name) if fields.find("cx", "cy") else math.nan for name in ("cx", "cy"))
    fy, doffs = fields.number("fy", default=fx), fields.number("doffs", default=0.0)
    return Rig(Calibration(fx=fx, fy=fy, cx=cx, cy=cy, baseline=baseline, doffs=doffs), _size(fields))


def _is_camera_info(fields: Fields) -> bool:
    return bool(fields.find(*PROJECTION) and fields.find(*MATRIX))


def _read_files(paths: Sequence[Path]) -> list[Fields]:
    """A folder stands for its files, and one camera_info file brings its sibling."""
    files = [file for path in paths for file in (listing(path, SUFFIXES) if path.is_dir() else [path])]
    if not files:
        raise StereoforgeError(f"There is no calibration file in {paths[0]}. Name the file itself.")
    read = [Fields.read(file) for file in files]
    if len(read) == 1 and _is_camera_info(read[0]):
        near = listing(files[0].parent, SUFFIXES)
        twins = [each for each in near if EITHER.sub("", each.name) == EITHER.sub("", files[0].name)]
        return [Fields.read(each) for each in twins] if len(twins) == 2 else read
    return read


def _interpret(files: list[Fields], baseline: float | None, left: Path) -> list[Rig]:
    """`baseline`, in metres, replaces the files' own."""
    merged = {name: value for each in files for name, value in each.values.items()}
    fields, cameras = Fields(" and ".join(each.source for each in files), merged), list(filter(_is_camera_info, files))
    if len(cameras) == 2:
        return _ros(cameras)
    if cameras:
        raise StereoforgeError(
            f"{fields.source} should describe two cameras, but ROS keeps one to a file. "
            "Give both: --calib left.yaml --calib right.yaml."
        )
    if fields.find("cam0"):
        return _kalibr(fields) if isinstance(merged["cam0"], dict) else [middlebury(fields)]
    if fields.find("prect02", "p0"):
        return kitti(fields, grey=bool({"image_0", "image_00"} & set(left.absolute().parts)))

    unit, about = fields.text("unit", "units"), f"The baseline in {fields.source}"
    if fields.find(*_names(MATRIX, 0), *_names(PROJECTION, 0), "q"):
        rigs = _opencv(fields)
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
    paths: Sequence[Path] = (), focal: float | None = None, baseline: str | float | None = None, left: Path = Path()
) -> list[Rig]:
    """Every reading of a calibration; none without one. The `left` images' path tells KITTI's cameras apart."""
    if paths and focal is not None:
        raise StereoforgeError("Give either --calib or --focal, not both.")
    if not paths and (focal is None) != (baseline is None):
        raise StereoforgeError("Metric depth needs both --focal, in pixels, and --baseline; or a file with --calib.")
    if not paths and focal is None:
        return []
    length = None if baseline is None else metres(baseline, "--baseline")
    files = _read_files(paths) if paths else [Fields("--focal", {"focal": focal})]
    rigs = _interpret(files, length, left)
    rigs = _with_baseline(rigs, length) if length else rigs
    camera = rigs[0].rectified
    if min(camera.fx, camera.fy) < 50 or camera.baseline <= 0:
        raise StereoforgeError(
            f"{files[0].source} gives a focal length of {camera.fx:g} and a baseline of {camera.baseline:g} m. The "
            "baseline must be positive, and the focal length in pixels: millimetres × image width ÷ sensor width."
        )
    return rigs


def frame_rigs(frame: Frame) -> list[Rig]:
    """The calibration that a dataset keeps for one frame."""
    return read_rigs([frame.calibration], left=frame.left) if frame.calibration else []
