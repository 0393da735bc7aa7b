"""Reading a sample of a user's own data."""

from functools import lru_cache

import numpy as np

from stereoforge.datasets.dataset import Dataset, Views
from stereoforge.datasets.layout import Entry
from stereoforge.datasets.middlebury import read_visible
from stereoforge.io.digest import listing_digest
from stereoforge.io.images import read_values
from stereoforge.io.units import Unit, ask_for_unit
from stereoforge.rig.alignment import aligned, same_size
from stereoforge.rig.reading import read_rigs
from stereoforge.rig.rig import Rig
from stereoforge.sample import Map, Sample

UNIT_OPTION = "--truth-unit (truth_unit in params.yaml)"


@lru_cache(maxsize=8)  # a rig keeps its rectification maps
def _rigs(files: tuple[str, ...], focal: float | None, baseline: str | None, _version: str) -> list[Rig]:
    return read_rigs(files, focal, baseline)


def entry_rigs(entry: Entry) -> list[Rig]:
    files = tuple(path for role, path in entry.files.items() if role.startswith("calibration"))
    focal, baseline = (entry.options.get(key) for key in ("focal", "baseline"))
    return _rigs(files, focal, baseline, listing_digest(files)) if files or focal else []


def read_truth(entry: Entry) -> tuple[Map, Unit]:
    """Only floats that are not called depth go without a unit: they are disparity in pixels."""
    values, name = read_values(path := entry.files["truth"]), entry.options.get("unit")
    if name is None and (values.dtype.kind != "f" or entry.options["called_depth"]):
        raise ask_for_unit(path, values, UNIT_OPTION)
    truth = (unit := Unit.parse(name or "px")).decode(values)
    # Sparse maps keep their zeros when they are converted to floats, and nothing is so exactly at infinity.
    return np.where(truth == 0, np.float32(np.inf), truth), unit


def _read(entry: Entry, views: Views) -> Sample:
    rigs = entry_rigs(entry)
    rig = rigs[0] if rigs else None
    if "right" in views and rigs:
        pair = aligned([views["left"], views["right"]], rigs)
        views, rig = {"left": pair.left, "right": pair.right}, pair.rig
    elif "right" in views:
        views = dict(zip(views, same_size(views["left"], views["right"]), strict=True))
    truth, unit = read_truth(entry) if "truth" in entry.files else (None, None)
    height, width = views["left"].shape[:2] if truth is None else truth.shape
    calibration = rig.calibration((width, height)) if rig else None
    if truth is None or not unit or not unit.depth:
        return Sample(entry.name, views, truth, entry.read("mask", read_visible), calibration=calibration)
    if rig and calibration and "right" in views:
        return Sample(entry.name, views, calibration.disparity(rig.rectify_depth(truth)), calibration=calibration)
    return Sample(entry.name, views, depth=truth, calibration=calibration)


OWN = Dataset([], "your own data, shrunk to its width setting", _read, unit="m, or px of disparity")
