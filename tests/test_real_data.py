"""Known scores on the benchmark samples, which prove the readers and the metrics together."""

import contextlib

import numpy as np
import pytest
from rigs import save_pair

from stereoforge import Predictor, SpeckleMatcher, StereoforgeError, Upsampler, adapt, check, evaluate, predict
from stereoforge.datasets.catalogue import DATASETS, open_dataset
from stereoforge.datasets.filtering import verdict
from stereoforge.evaluation.metrics import regions, rmse, stereo_scores
from stereoforge.io.images import read_map
from stereoforge.io.models import load_model
from stereoforge.io.writers import write_map
from stereoforge.rig.pairs import prepare_pair
from stereoforge.settings.data import Filter
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.sgbm import sgbm
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import trimmed


@pytest.mark.parametrize(
    ("name", "metric", "expected"),
    [
        ("middeval3", "noc_bad_2", 14.55),
        ("eth3d", "noc_bad_1", 10.56),
        ("kitti2015", "noc_d1", 6.08),
        ("kitti2012", "noc_bad_3", 4.92),
    ],
)
def test_sgbm(data_root, name, metric, expected):
    rows = [
        stereo_scores(sgbm(sample.left, sample.right, DATASETS[name].search_range), sample.truth, regions(sample))
        for sample in open_dataset(name, data_root)
    ]
    assert np.mean([row[metric] for row in rows if metric in row]) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("factor", "expected"), [(4, 2.281), (8, 3.983), (16, 6.374)])
def test_bicubic(data_root, factor, expected):
    truths = [trimmed(sample, factor).depth for sample in open_dataset("gdsr_middlebury", data_root)]
    errors = [rmse(bicubic(shrink(truth, factor), *truth.shape), truth) for truth in truths]
    assert np.mean(errors) == pytest.approx(expected, abs=0.0005)


def test_check_raises_no_false_alarm_and_finds_the_repeated_scenes(data_root, tmp_path):
    found = check(data_root, output=tmp_path)
    assert (len(found.datasets), found.problems) == (12, [])
    assert any("2 of its pictures are in middlebury too" in note for note in found.datasets["middeval3"].notes)
    assert verdict(open_dataset("middlebury_multiview", data_root)[0], Filter()).reason == "ok"


@pytest.mark.parametrize(("name", "metric", "expected"), [("eth3d", "bad_1", 10.56), ("kitti2012", "bad_3", 4.92)])
def test_evaluate_finds_the_benchmark_and_gives_sgbms_score(data_root, tmp_path, name, metric, expected):
    for sample in open_dataset(name, data_root):
        write_map(tmp_path / f"{sample.name}.pfm", sgbm(sample.left, sample.right, DATASETS[name].search_range))
    result = evaluate(tmp_path, data_root)
    assert (result.protocol["dataset"], result.problems) == (name, [])
    assert result.scores["noc"][metric] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("folder", "headline", "most"), [("KITTI_raw", "abs_rel", 0.15), ("Middlebury/2003", "epe", 1)]
)
def test_evaluate_reads_what_predict_writes(data_root, tmp_path, folder, headline, most):
    with contextlib.suppress(StereoforgeError):  # cones has more views than pairs
        predict(data_root / folder, output=tmp_path)
    result = evaluate(tmp_path, data_root / folder)
    assert not result.problems
    assert result.scores["all"][headline] < most


def test_realsense_depth_agrees_with_its_pair(data_root):
    (sample,) = open_dataset("d3roma", data_root)
    ratios = (sgbm(sample.left, sample.right, 96) / sample.hints)[np.isfinite(sample.hints)]
    assert np.median(ratios) == pytest.approx(1, abs=0.05)


def test_real_kinect_speckle_is_matched(data_root):
    (sample,) = open_dataset("kinect", data_root)
    shift = SpeckleMatcher(sample.views["reference"])(sample.left)
    assert np.isfinite(shift).mean() > 0.7
    assert 25 < np.median(shift[np.isfinite(shift)]) < 40


@pytest.mark.parametrize("name", ["middlebury", "kitti2012", "kitti_raw", "sceneflow", "tartanair", "d3roma"])
def test_real_pairs_pass_the_checks_and_fail_them_when_swapped(data_root, name):
    matcher, samples = load_model(Matcher, STARTER_MATCHER), open_dataset(name, data_root)
    assert len(samples)
    for sample in samples:
        prepare_pair([sample.left, sample.right], [], matcher)
        with pytest.raises(StereoforgeError, match="swapped"):
            prepare_pair([sample.right, sample.left], [], matcher)


def test_the_realsense_depth_serves_as_hints_only_with_its_calibration(data_root, tmp_path):
    left, right, depth = (data_root / f"StructuredLight/D3RoMa/0000_{kind}.png" for kind in ("ir_l", "ir_r", "depth"))
    predict(left, right, output=tmp_path, hints=depth, focal=443.9146, baseline="54.78mm")
    sensor, found = read_map(depth, 1000), read_map(tmp_path / "depth/0000_ir_l.pfm")
    assert np.isfinite(found).mean() > 0.999
    assert np.median(np.abs(found / sensor - 1)[np.isfinite(sensor)]) < 0.003
    with pytest.raises(StereoforgeError, match="look like depth"):
        predict(left, right, output=tmp_path, hints=depth)


def test_kitti_raw_depth_agrees_with_the_laser(data_root, tmp_path):
    day = data_root / "KITTI_raw/2011_09_26"
    (name, *_) = predict(*sorted(day.glob("*/image_0[23]/data")), output=tmp_path, calib=day / "calib_cam_to_cam.txt")
    sample = open_dataset("kitti_raw", data_root)[0]
    laser, depth = sample.calibration.depth(sample.truth), read_map(tmp_path / f"depth/{name}.pfm")
    assert np.median(depth[laser < 40] / laser[laser < 40]) == pytest.approx(1, abs=0.04)


def test_adapting_to_kitti_lowers_the_error_on_other_pairs(data_root, tmp_path):
    samples = list(open_dataset("kitti2012", data_root))
    for sample in samples[::2]:
        left, right = save_pair(tmp_path, sample, f"{sample.name}.png")
    adapt(left.parent, right.parent, output=tmp_path, steps=150)
    before, after = (
        np.mean(
            [stereo_scores(run(s.left, s.right).disparity, s.truth, regions(s))["noc_bad_2"] for s in samples[1::2]]
        )
        for run in (Predictor(), Predictor(tmp_path))
    )
    assert after < 0.9 * before


@pytest.mark.parametrize(("factor", "published"), [(4, 1.02), (8, 1.91), (16, 4.02)])
def test_the_starter_upsampler_matches_ssdnets_published_errors(data_root, factor, published):
    upsampler, samples = Upsampler(), [trimmed(each, factor) for each in open_dataset("gdsr_middlebury", data_root)]
    assert np.mean([rmse(upsampler(shrink(each.depth, factor), each.left), each.depth) for each in samples]) < published
