"""How the stereo benchmarks score one frame."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.metrics import Scores, error_scores, regions
from stereoforge.geometry.warp import densify, fill_from_background
from stereoforge.io.images import read_values
from stereoforge.rig.fields import Fields
from stereoforge.sample import Map, Mask
from stereoforge.scoring.frame import Frame, Row
from stereoforge.tensors import as_map, as_tensor

THRESHOLDS, QUANTILES = (0.5, 1, 2, 3, 4, 5), (50, 90, 95, 99)
HALF_WEIGHT = ("PianoL", "Playroom", "Playtable", "Shelves", "Vintage")
SCENEFLOW_CAP = 192
LEAST_CHARGE = 256
EDGE_JUMP, EDGE_WINDOW = 2, 9
KITTI_MASKS = {"noc": "noc", "all": "occ", "refl_noc": "refl_noc", "refl_all": "refl_occ"}  # and their files' roles


def _disparity(frame: Frame) -> Map:
    if frame.sample.disparity is None:
        raise StereoforgeError("The truth is depth, and there is no calibration to turn it into disparity.")
    if frame.estimate.shape != frame.truth.shape:
        raise frame.wrong_size()
    if not frame.depth:
        return frame.estimate
    if not frame.sample.calibration:
        raise StereoforgeError("The prediction is depth, but there is no calibration to turn it into disparity.")
    return frame.sample.calibration.disparity(frame.estimate)


def _scores(errors: NDArray, truth: NDArray) -> Scores:
    if not truth.size:
        return {}
    ranked = np.sort(errors)
    quantiles = {f"a{percent}": float(ranked[len(ranked) * percent // 100]) for percent in QUANTILES}
    return error_scores(errors, truth, THRESHOLDS) | {"rms": float(np.sqrt(np.square(errors).mean()))} | quantiles


def _rows(estimate: Map, truth: Map, masks: dict[str, Mask], weight: float = 1.0) -> Iterator[Row]:
    """A missing estimate is as wrong as any can count: by the image's width, or more in a narrow one."""
    worst = max(truth.shape[1], LEAST_CHARGE)
    for name, mask in masks.items():
        if (true := truth[mask].astype(float)).size:
            known = np.isfinite(given := estimate[mask])
            errors = np.fmin(np.abs(given - true), worst)
            scores = _scores(errors, true)
            sparse = scores if known.all() else _scores(errors[known], true[known])
            yield Row(name, scores | {"coverage": 100 * float(known.mean())}, weight, sparse)


def _usual_masks(frame: Frame) -> dict[str, Mask]:
    where = regions(frame.sample)
    return {name: where[name] for name in ("noc", "all") if name in where}


def stereo(frame: Frame) -> Iterator[Row]:
    return _rows(_disparity(frame), frame.truth, _usual_masks(frame))


def sceneflow(frame: Frame) -> Iterator[Row]:
    estimate, near = _disparity(frame), frame.truth < SCENEFLOW_CAP
    return _rows(estimate, frame.truth, {name: mask & near for name, mask in _usual_masks(frame).items()})


def middlebury_classic(frame: Frame) -> Iterator[Row]:
    estimate, masks, dense = _disparity(frame), _usual_masks(frame), as_map(densify(as_tensor(frame.truth)))
    jumps = cv2.morphologyEx(dense, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > EDGE_JUMP
    near = cv2.dilate(jumps.astype(np.uint8), np.ones((EDGE_WINDOW, EDGE_WINDOW), np.uint8)) > 0
    return _rows(estimate, frame.truth, masks | {"disc": near & masks.get("noc", masks["all"])})


def _enlarged(frame: Frame) -> Map:
    """From a half or a quarter of the truth's size, give or take a pixel that rounding left over."""
    sizes = np.array([frame.truth.shape, frame.estimate.shape])
    if (zoom := round(sizes[0, 1] / sizes[1, 1])) not in (1, 2, 4) or (
        np.abs(sizes[0] - zoom * sizes[1]) >= zoom
    ).any():
        raise frame.wrong_size(", or a half or a quarter of that")
    rows, columns = (np.minimum(np.arange(many) // zoom, few - 1) for many, few in sizes.T)
    return frame.estimate[np.ix_(rows, columns)] * (1 if frame.depth else zoom)


def middlebury(frame: Frame) -> Iterator[Row]:
    estimate = _disparity(frame._replace(estimate=_enlarged(frame)))
    fields = frame.entry.read("calibration", Fields.read) or Fields("", {})
    clipped = estimate.clip(0, fields.number("ndisp", default=estimate.shape[1]))
    clipped = np.floor(clipped + 0.5) if fields.number("isint", default=0) else clipped
    weight = 0.5 if frame.entry.name in HALF_WEIGHT else 1
    return _rows(np.where(np.isfinite(estimate), clipped, np.inf), frame.truth, _usual_masks(frame), weight)


def _kitti_filled(estimate: Map) -> Map:
    """Along the rows from the background, and then up from the first row with an estimate and down from the last."""
    filled = as_map(fill_from_background(as_tensor(estimate)))
    rows = np.flatnonzero(np.isfinite(filled[:, 0]))
    return filled[np.arange(len(filled)).clip(rows[0], rows[-1])] if rows.size else filled


def _kitti_masks(frame: Frame) -> dict[str, Mask]:
    """A frame counts under a mask only if it has that mask's own file."""
    maps = {name: frame.entry.read(role, read_values) for name, role in (KITTI_MASKS | {"objects": "objects"}).items()}
    if any(each is not None and each.shape != frame.truth.shape for each in maps.values()):
        raise StereoforgeError("Its truth files differ in size.")
    objects, known = maps.pop("objects"), np.isfinite(frame.truth)
    masks = {name: (each > 0) & known for name, each in maps.items() if each is not None} or _usual_masks(frame)
    parts = {} if objects is None else {"bg": objects == 0, "fg": objects > 0}
    return masks | {f"{name}_{part}": mask & where for name, mask in masks.items() for part, where in parts.items()}


def kitti(frame: Frame, *, pooled: bool) -> Iterator[Row]:
    estimate, masks = _disparity(frame), _kitti_masks(frame)
    estimate = np.where(estimate < 0, np.float32(np.inf), estimate)  # as the benchmark marks holes
    filled = _rows(_kitti_filled(estimate), frame.truth, masks)
    for row, strict in zip(filled, _rows(estimate, frame.truth, masks), strict=True):
        scores = {name: score for name, score in row.scores.items() if name.startswith(("epe", "bad", "d1"))}
        scores |= {f"{name}_unfilled": strict.scores[name] for name in ("bad_3", "d1")}
        yield Row(
            row.mask, scores | {"coverage": strict.scores["coverage"]}, int(masks[row.mask].sum()) if pooled else 1
        )
