import json

import numpy as np
import pytest
import rigs
from rigs import BASELINE, FOCAL, rendered, save, save_pair

from stereoforge import Predictor, StereoforgeError, predict, read_rigs
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.geometry.resize import resize
from stereoforge.io.images import read_map
from stereoforge.rig.rig import Rig
from stereoforge.stereo.hints import interpolate_hints

REAL = resize(motorcycle(), 250, 370)
RIG, VIEWS, DEPTH = [Rig(REAL.calibration)], (REAL.left, REAL.right), REAL.calibration.depth(REAL.truth)
HINTED = np.isfinite(REAL.truth) & (np.random.default_rng(0).random(REAL.truth.shape) < 0.1)


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


def sparse(values):
    return np.where(HINTED, values, 0).astype(np.float32)


def bad(disparity):
    return np.mean(np.abs(disparity - REAL.truth)[np.isfinite(REAL.truth) & ~HINTED] > 2)


def test_hints_help_in_whichever_unit_the_pair_bears_out(tmp_path, predictor):
    camera = REAL.calibration
    (tmp_path / "calib.txt").write_text(f"focal: {camera.fx}\nbaseline: {camera.baseline}\ndoffs: {camera.doffs}")
    millimetres = save(tmp_path / "lidar.png", sparse(1000 * DEPTH).astype(np.uint16))
    predict(*save_pair(tmp_path, REAL), output=tmp_path, calib=tmp_path / "calib.txt", hints=millimetres)
    assert json.loads((tmp_path / "info/frame.json").read_text())["hint_unit"] == "mm"
    guided = bad(read_map(tmp_path / "disparity/frame.pfm"))
    assert guided < 0.7 * bad(predictor(*VIEWS).disparity)
    assert guided < bad(interpolate_hints(np.where(HINTED, REAL.truth, np.float32(np.inf))))


def test_a_few_gross_errors_do_not_undo_the_gain(predictor):
    rng = np.random.default_rng(1)
    hints = np.where(rng.random(HINTED.shape) < 0.05, rng.uniform(1, 40, HINTED.shape), REAL.truth)
    assert bad(predictor(*VIEWS, hints=sparse(hints)).disparity) < 0.7 * bad(predictor(*VIEWS).disparity)


def test_hints_are_taken_where_most_of_the_pair_is_blank():
    left, right = (view.copy() for view in VIEWS)
    left[:150] = right[:150] = 128
    found = Predictor(check=False)(left, right, hints=sparse(REAL.truth)).disparity
    assert np.median(np.abs(found - REAL.truth)[:150]) < 1


def test_dense_hints_are_no_worse_than_sparse_ones(predictor):
    assert bad(predictor(*VIEWS, hints=REAL.truth).disparity) < bad(
        predictor(*VIEWS, hints=sparse(REAL.truth)).disparity
    )


@pytest.mark.parametrize(
    ("hints", "rigs", "message"),
    [
        (sparse(100 * DEPTH), RIG, r"depth in the wrong unit, about (9\d|10\d).* to the metre"),
        (sparse(16 * REAL.truth), [], r"disparity in the wrong unit, about 1[56]"),
        (sparse(400 + 10 * DEPTH), [], "look like depth, which needs a calibration"),
        (sparse(1000 * DEPTH), [], "look like depth, which needs a calibration"),
        (sparse(np.random.default_rng(2).uniform(1, 60, HINTED.shape)), [], "line up with the left view"),
        (sparse(REAL.truth)[::2, ::2], [], "are 185×125. They need the left view's size, 370×250"),
    ],
)
def test_wrong_hints_get_their_cause_named(predictor, hints, rigs, message):
    with pytest.raises(StereoforgeError, match=message):
        predictor(*VIEWS, hints=hints, rigs=rigs)


def test_depth_that_lines_up_with_a_raw_image_is_rectified_with_it(tmp_path, predictor):
    scene, cameras = rendered(), rigs.cameras()
    rig, (left, _) = read_rigs(rigs.ros(tmp_path, cameras)), cameras
    pixels = np.dstack(np.meshgrid(np.arange(rigs.WIDTH), np.arange(rigs.HEIGHT), [1])).reshape(-1, 3)
    depth = FOCAL * BASELINE / scene.truth.clip(min=0.5)
    points = (pixels @ np.linalg.inv(rigs.IDEAL).T * depth.reshape(-1, 1))[::7]
    (columns, rows), raw = left.project(points).round().astype(int).T, np.zeros_like(depth)
    inside = (columns >= 0) & (columns < rigs.WIDTH) & (rows >= 0) & (rows < rigs.HEIGHT)
    raw[rows[inside], columns[inside]] = (points @ left.R)[inside, 2]

    moved = rig[0].rectify_depth(np.where(raw > 0, raw, np.float32(np.inf)))
    assert np.median(np.abs(moved / depth - 1)[np.isfinite(moved)]) < 1e-3
    views = [camera.photograph(view) for camera, view in zip(cameras, (scene.left, scene.right), strict=True)]
    passive, guided = (predictor(*views, hints=hints, rigs=rig).disparity for hints in (None, raw))
    seen = np.isfinite(passive)
    assert np.abs(guided - scene.truth)[seen].mean() < 0.7 * np.abs(passive - scene.truth)[seen].mean()
