import json

import numpy as np
import pytest
from skimage.metrics import structural_similarity

from stereoforge.evaluation.metrics import depth_scores, disparity_scores, garg_crop, psnr, regions
from stereoforge.evaluation.papers import Claim
from stereoforge.evaluation.pictures import PANEL_WIDTH, contact_sheet, error_maps
from stereoforge.evaluation.report import write_report
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.verdicts import judge, verdicts
from stereoforge.sample import Sample
from stereoforge.tensors import as_tensor
from stereoforge.training.losses import ssim


def test_d1_and_bad_3_differ():
    scores = disparity_scores(np.array([10.0, 11.5, 14, 104]), np.array([10.0, 10, 10, 100]))
    assert scores == {"epe": 2.375, "bad_0_5": 75, "bad_1": 75, "bad_2": 50, "bad_3": 50, "d1": 25}


@pytest.mark.parametrize("missing", [np.inf, np.nan])
def test_a_missing_estimate_is_wrong(missing):
    assert disparity_scores(np.array([missing, 1]), np.array([1.0, 1]))["d1"] == 50


def test_no_pixels_give_no_score():
    assert disparity_scores(np.array([]), np.array([])) == {}
    assert depth_scores(np.array([5.0]), np.array([90.0]), median_scaling=False) == {}


def test_regions_split_the_labelled_pixels():
    truth = np.array([[1, 1, 1, 1, 1, 1, 4, 4, 1, np.inf]], np.float32)
    where = regions(Sample("a", {"left": np.zeros((1, 10, 3), np.uint8)}, truth))
    assert {name: int(mask.sum()) for name, mask in where.items()} == {"all": 9, "noc": 6, "occ": 2, "oof": 1}


def test_depth_scores():
    estimate, truth = np.array([2.0, 8.0, 3.0]), np.array([1.0, 4.0, 100.0])
    scores = depth_scores(estimate, truth, median_scaling=False)
    assert (scores["abs_rel"], scores["sq_rel"], scores["delta_3"]) == (1, 2.5, 0)
    assert scores["rmse_log"] == pytest.approx(np.log(2))
    assert depth_scores(estimate, truth, median_scaling=True)["abs_rel"] == 0


def test_garg_crop():
    rows, columns = np.nonzero(garg_crop(375, 1242))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (153, 370, 44, 1196)


def test_psnr_does_not_wrap_around():
    assert psnr(np.full(4, 0, np.uint8), np.full(4, 51, np.uint8)) == pytest.approx(13.9794)


def test_ssim_matches_scikit_image(scenes):
    a, b = scenes[0].left, scenes[0].right
    expected = structural_similarity(a, b, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    assert ssim(as_tensor(a), as_tensor(b), 11)[..., 5:-5, 5:-5].mean() == pytest.approx(expected, abs=1e-3)


def test_the_report_says_when_a_method_loses():
    protocol = {"baseline": "base", "contenders": ["new"], "metrics": ["psnr"]}
    tables = {"a": {"base": {"psnr": 20}, "new": {"psnr": 21}}, "b": {"base": {"psnr": 20}, "new": {"psnr": 19}}}
    assert verdicts(protocol, tables) == ["By psnr, new beats base on a; and loses to base on b."]


@pytest.mark.parametrize(
    ("errors", "support"),
    [
        ({"a": 8, "b": 8, "c": 9.9, "rendered": 20}, "yes"),
        ({"a": 8, "b": 8, "c": 12}, "partly"),
        ({"a": 8, "b": 12}, "no"),
        ({"a": 9.9, "rendered": 1}, "no"),
        ({"rendered": 1}, "yes"),
        ({}, "untested"),
    ],
)
def test_real_images_decide_a_claim_and_a_small_gap_does_not(errors, support):
    metrics = {name: {"x8": {"base": {"epe": 10}, "new": {"epe": error}}} for name, error in errors.items()}
    assert judge(Claim("It helps.", r"x\d+", "new", "base", "epe"), metrics).support == support


@pytest.mark.parametrize(
    ("constant", "base", "new", "support"),
    [(5, 10, 8, "no"), (9, 10, 8, "yes"), (9, 8, 10, "no"), (20, 10, 8, "yes")],
)
def test_a_win_counts_only_where_one_of_the_two_beats_a_constant(constant, base, new, support):
    real = {"x8": {"constant": {"epe": constant}, "base": {"epe": base}, "new": {"epe": new}}}
    rendered = {"x8": {"constant": {"epe": 20}, "base": {"epe": 10}, "new": {"epe": 12}}}
    claim = Claim("It helps.", "x8", "new", "base", "epe")
    assert judge(claim, {"real": real, "rendered": rendered}).support == support
    assert judge(claim, {"real": real}).support == ("untested" if constant < min(base, new) else support)


def test_a_gap_within_the_seeds_spread_is_level():
    tables = {"a": {"base": {"epe": 10, "epe_sd": 1.5}, "new": {"epe": 8, "epe_sd": 1.5}}}
    protocol = {"baseline": "base", "contenders": ["new"], "metrics": ["epe"]}
    assert verdicts(protocol, tables) == ["By epe, new is level with base on a."]


def test_an_error_map_has_the_colours_of_its_bar():
    truth = np.array([[3, 3, 3, np.inf]], np.float32)
    panels = error_maps({"a": np.array([[3, 8, np.inf, 3]], np.float32)}, truth, 5)
    bar = contact_sheet(panels)[-12, 56 : PANEL_WIDTH - 56]
    np.testing.assert_allclose(panels["error of a"].image[0], [bar[0], bar[-1], bar[-1], [0, 0, 0]], atol=6)


def test_scores_are_means_over_the_samples_that_have_them_and_names_stay_text(tmp_path, scenes):
    (tmp_path / "dms").mkdir()
    board = Scoreboard(tmp_path / "dms")
    trials = board.trials(Comparison("setting", "from <b>.safetensors", "base", [], ["epe"]), {"rendered": scenes[:3]})
    for trial, scores in zip(trials, [{"epe": 1, "occ_epe": 8}, {"epe": 2}, {}], strict=True):
        trial.score("base", scores)
    board.write()
    write_report(tmp_path, ["dms"], "quick")
    expected = {"dms": {"rendered": {"setting": {"base": {"epe": 1.5, "occ_epe": 8}}}}}
    assert json.loads((tmp_path / "metrics.json").read_text()) == expected
    assert (tmp_path / "tables/dms_setting.csv").read_text() == "dataset,method,epe,occ_epe\nrendered,base,1.5,8.0\n"
    assert "rendered & base & 1.500" in (tmp_path / "tables/dms_setting.tex").read_text()
    assert "from &lt;b&gt;.safetensors" in (tmp_path / "index.html").read_text()


def test_a_paper_with_no_test_set_present_has_no_scores(tmp_path):
    Scoreboard(tmp_path).write()
    assert json.loads((tmp_path / "metrics.json").read_text()) == {}
