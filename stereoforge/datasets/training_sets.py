"""Public sets that are made for training, and have no official stereo metric."""

import json
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from stereoforge.datasets.dataset import Dataset, Views, read_disparity
from stereoforge.datasets.layout import Entry, Layout
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import decode, read_map, read_values
from stereoforge.io.reading import read_text, reading
from stereoforge.sample import Map, Sample

TARTANAIR_V1 = Calibration(fx=320, fy=320, cx=319.5, cy=239.5, baseline=0.25)
TARTANAIR = Calibration(fx=320, fy=320, cx=319.5, cy=319.5, baseline=0.25)
IRS = Calibration(fx=480, fy=480, cx=479.5, cy=269.5, baseline=0.1)
VIRTUAL_KITTI = Calibration(fx=725.0087, fy=725.0087, cx=620.5, cy=187, baseline=0.532725)
FALLING_BASELINE = 0.06
SKY = 65535
NUMBERED = {"id": r"\d+"}


def _from_depth(entry: Entry, views: Views, depth: Map | None, rig: Calibration) -> Sample:
    return Sample(entry.name, views, None if depth is None else rig.disparity(depth), calibration=rig)


def _packed_depth(path: str) -> Map:
    """A pixel's blue, green, red and alpha bytes are one little-endian float."""
    with reading(path):
        if (stored := decode(Path(path), cv2.IMREAD_UNCHANGED)).shape[2:] != (4,) or stored.dtype != np.uint8:
            raise ValueError("it does not have four bytes a pixel")
    return stored.view("<f4")[..., 0]


def _read_tartanair(entry: Entry, views: Views) -> Sample:
    return _from_depth(entry, views, entry.read("truth", _packed_depth), TARTANAIR)


def _read_tartanair_v1(entry: Entry, views: Views) -> Sample:
    return _from_depth(entry, views, entry.read("truth", read_map), TARTANAIR_V1)


def _read_virtual_kitti(entry: Entry, views: Views) -> Sample:
    centimetres = entry.read("truth", read_values)
    depth = None if centimetres is None else np.where(centimetres == SKY, np.inf, centimetres / 100)
    return _from_depth(entry, views, depth, VIRTUAL_KITTI)


def _read_falling_things(entry: Entry, views: Views) -> Sample:
    with reading(path := Path(entry.files["calibration"]), TypeError):
        camera = json.loads(read_text(path))["camera_settings"][0]["intrinsic_settings"]
        rig = Calibration(baseline=FALLING_BASELINE, **{key: float(camera[key]) for key in ("fx", "fy", "cx", "cy")})
    return _from_depth(entry, views, entry.read("truth", read_map, 10_000), rig)


def _sintel_disparity(path: str) -> Map:
    return decode(Path(path), cv2.IMREAD_COLOR_RGB) @ np.array([4, 1 / 64, 1 / 16384], np.float32)


def _read_sintel(entry: Entry, views: Views) -> Sample:
    unseen = [entry.read(role, read_values) for role in ("occlusions", "outofframe")]
    visible = None if any(mask is None for mask in unseen) else ~np.any(np.array(unseen), 0)
    return Sample(entry.name, views, entry.read("truth", _sintel_disparity), visible)


def _read_crestereo(entry: Entry, views: Views) -> Sample:
    """It has no code for unknown pixels: zero is the sky."""
    stored = entry.read("truth", read_values)
    return Sample(entry.name, views, None if stored is None else stored / np.float32(32))


def _sintel(rendering: str) -> Dataset:
    folders = {"left": f"{rendering}_left", "right": f"{rendering}_right", "truth": "disparities"}
    folders |= {"occlusions": "occlusions", "outofframe": "outofframe"}
    paths: dict = {role: f"training/{folder}/{{scene}}/frame_{{id}}.png" for role, folder in folders.items()}
    layout = Layout("{scene}_{id}", sequence="{scene}", **paths)
    return Dataset([layout], "sintel.is.tue.mpg.de/stereo", _read_sintel, split=f"training, {rendering} pass")


def _instereo2k(split: str, folder: str) -> Dataset:
    files = {"left": "left.png", "right": "right.png", "truth": "left_disp.png"}
    paths: dict = {role: f"{split}/{{path}}/{file}" for role, file in files.items()}
    layout = Layout("{path}", where={"path": folder}, options={"divisor": 100}, common=True, **paths)
    return Dataset([layout], "github.com/YuhuaXu/StereoDataset", split=split)


def _sequences(path: str, **paths: str) -> Layout:
    """Numbered frames in folders whose `path` matches a pattern."""
    inside: dict = {role: f"{{path}}/{each}" for role, each in paths.items()}
    needed = ("calibration",)
    return Layout(
        "{base}{path}_{id}", sequence="{base}{path}", where={"path": path} | NUMBERED, needed=needed, **inside
    )


DATASETS = {
    "tartanair": Dataset(
        [
            _sequences(
                r"P[^/]+",
                left="image_lcam_front/{id}_lcam_front.png",
                right="image_rcam_front/{id}_rcam_front.png",
                truth="depth_lcam_front/{id}_lcam_front_depth.png",
            )
        ],
        "tartanair.org",
        _read_tartanair,
        development=True,
    ),
    "tartanair_v1": Dataset(
        [
            _sequences(
                r"P\d+",
                left="image_left/{id}_left.png",
                right="image_right/{id}_right.png",
                truth="depth_left/{id}_left_depth.npy",
            )
        ],
        "theairlab.org/tartanair-dataset",
        _read_tartanair_v1,
    ),
    "sintel": _sintel("clean"),
    "sintel_final": _sintel("final"),
    "irs": Dataset(
        [
            _sequences(
                "(?:Home|Office|Restaurant|Store)/[^/]+", left="l_{id}.png", right="r_{id}.png", truth="d_{id}.exr"
            )
        ],
        "github.com/HKBU-HPML/IRS",
        partial(read_disparity, calibration=IRS),
    ),
    "falling_things": Dataset(
        [
            _sequences(
                "(?:single/[^/]+|mixed)/[^/]+",
                left="{id}.left.jpg",
                right="{id}.right.jpg",
                truth="{id}.left.depth.png",
                calibration="_camera_settings.json",
            )
        ],
        "research.nvidia.com",
        _read_falling_things,
    ),
    "crestereo": Dataset(
        [
            Layout(
                "{path}_{id}",
                where={"path": r"(?:hole|reflective|shapenet|tree)(?:/\d+)?"},
                common=True,
                left="{path}/{id}_left.jpg",
                right="{path}/{id}_right.jpg",
                truth="{path}/{id}_left.disp.png",
            )
        ],
        "github.com/megvii-research/CREStereo",
        _read_crestereo,
    ),
    "instereo2k": _instereo2k("train", r"part\d+/[^/]+"),
    "instereo2k_test": _instereo2k("test", "[^/]+"),
    "virtual_kitti2": Dataset(
        [
            _sequences(
                r"Scene\d+/[^/]+",
                left="frames/rgb/Camera_0/rgb_{id}.jpg",
                right="frames/rgb/Camera_1/rgb_{id}.jpg",
                truth="frames/depth/Camera_0/depth_{id}.png",
            )
        ],
        "europe.naverlabs.com",
        _read_virtual_kitti,
    ),
}
