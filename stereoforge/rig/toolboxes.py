"""What calibration tools write: OpenCV, ROS and Kalibr. Each reader returns every reading of its files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.rig.fields import Fields
from stereoforge.rig.rig import Lens, Rig, Size, check_side_by_side, from_extrinsics, from_projections

MATRIX = ("k", "m", "cameramatrix", "mtx", "intrinsics", "intrinsic")
DISTORTION = ("d", "distcoeffs", "distortioncoefficients", "distortioncoeffs", "distortion", "dist")
RECTIFICATION, PROJECTION = ("r", "rectificationmatrix"), ("p", "projectionmatrix")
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


def _both_readings(rectified: Calibration, size: Size | None, lenses: list[Lens], turns: list[NDArray]) -> list[Rig]:
    """For raw images and for rectified ones, unless rectifying would change nothing."""
    left, right = (replace(lens, rotation=turn) for lens, turn in zip(lenses, turns, strict=True))
    plain = left.ideal and right.ideal and np.allclose(turns, np.eye(3))
    if plain and np.allclose(left.matrix, rectified.matrix) and np.allclose(right.matrix[1], rectified.matrix[1]):
        return [Rig(rectified, size)]
    return [Rig(replace(rectified, doffs=0.0), size, (left, right)), Rig(rectified, size)]


def opencv(fields: Fields) -> list[Rig]:
    """K, D, R and T as `stereoCalibrate` gives them, and R1, R2, P1 and P2 or Q as `stereoRectify` does."""
    source, size = fields.source, fields.size
    choices: list[list[Lens]] = []
    if fields.find(*_names(MATRIX, 0)):
        matrices = [fields.matrix(3, 3, *_names(MATRIX, side)) for side in (0, 1)]
        distortions = [fields.numbers(COEFFICIENTS, *_names(DISTORTION, side)) for side in (0, 1)]
        model = fields.text("distortionmodel", "leftdistortionmodel")
        either = len(distortions[0]) == 4 and distortions[0].any()  # four coefficients fit both kinds of lens
        for fisheye in [_is_fisheye(model, source)] if model else [False, True] if either else [False]:
            choices.append([_lens(*each, fisheye, source) for each in zip(matrices, distortions, strict=True)])

    if fields.find(*_names(PROJECTION, 0)) and (not choices or fields.find(*_names(RECTIFICATION, 0))):
        rectified = from_projections([fields.matrix(3, 4, *_names(PROJECTION, side)) for side in (0, 1)], source)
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
    return [from_extrinsics(left, right, rotation, translation, size, source) for left, right in choices]


def by_side(cameras: dict[str, Fields]) -> dict[str, Any]:
    """The left camera's `k` as `leftk`, and so on."""
    return {side + name: value for side, fields in cameras.items() for name, value in fields.values.items()}


def ros(files: list[Fields]) -> list[Rig]:
    """camera_info files. The right one is told by the baseline in its projection, and suffices for rectified images."""
    source = " and ".join(each.source for each in files)
    lefts = [each for each in files if not each.matrix(3, 4, *PROJECTION)[:2, 3].any()]
    rights = [each for each in files if each not in lefts]
    if len(rights) != 1 or len(lefts) > 1:
        raise StereoforgeError(
            f"{source} should describe a left and a right camera that were calibrated together. "
            "Give both: --calib left.yaml --calib right.yaml."
        )
    if lefts:
        return opencv(Fields(source, by_side({"left": lefts[0], "right": rights[0]})))
    projection = rights[0].matrix(3, 4, *PROJECTION)
    return [Rig(from_projections([projection * [1, 1, 1, 0], projection], source), rights[0].size)]


def kalibr(fields: Fields) -> list[Rig]:
    cameras, lenses = [Fields.of(fields.source, fields.values.get(name)) for name in ("cam0", "cam1")], []
    for camera in cameras:
        _is_fisheye(camera.text("cameramodel") or "pinhole", fields.source)  # refuses omni, ds and eucm
        fx, fy, cx, cy = camera.numbers(4, "intrinsics")
        fisheye = _is_fisheye(camera.text("distortionmodel"), fields.source)
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        lenses.append(_lens(matrix, camera.numbers(COEFFICIENTS, *DISTORTION), fisheye, fields.source))
    pose = cameras[1].matrix(4, 4, "tcncnm1")
    rotation, translation = pose[:3, :3].copy(), pose[:3, 3].copy()
    return [from_extrinsics(lenses[0], lenses[1], rotation, translation, cameras[0].size, fields.source)]


def is_camera_info(fields: Fields) -> bool:
    return bool(fields.find(*PROJECTION) and fields.find(*MATRIX))


def is_opencv(fields: Fields) -> bool:
    return bool(fields.find(*_names(MATRIX, 0), *_names(PROJECTION, 0), "q"))
