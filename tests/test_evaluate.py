"""`evaluate`, against scores that are worked out by hand."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import command, save

from stereoforge import StereoforgeError, evaluate
from stereoforge.datasets.layout import Entry
from stereoforge.io.images import read_map, read_values
from stereoforge.sample import Sample
from stereoforge.scoring.frame import Frame
from stereoforge.scoring.protocols import PROTOCOLS

SIZE = (8, 20)
PICTURE = np.zeros((*SIZE, 3), np.uint8)


def flat(value, dtype=np.float32, size=SIZE):
    return np.full(size, value, dtype)


def off(value, error, columns):
    """`value`, and more by `error` in the last `columns`."""
    return flat(value) + np.float32(error) * (np.arange(SIZE[1]) >= SIZE[1] - columns)


def scene(root, split, name, truth=10, calibration=""):
    for view in ("im0.png", "im1.png"):
        save(root / split / name / view, PICTURE)
    if truth:
        save(root / split / name / "disp0GT.pfm", flat(truth))
        save(root / split / name / "mask0nocc.png", off(128, 127, 10).astype(np.uint8))
    (root / split / name / "calib.txt").write_text(f"cam0=[99 0 9; 0 99 4; 0 0 1]\ndoffs=0\nbaseline=90\n{calibration}")
    return root


def kitti(root, frame, folders, split="training", **maps):
    for folder in folders.split():
        save(root / split / folder / f"{frame}_10.png", PICTURE)
    for folder, values in maps.items():
        save(
            root / split / folder / f"{frame}_10.png", (values * (1 if folder == "obj_map" else 256)).astype(np.uint16)
        )
    return root


def test_kitti_2015_pools_pixels_and_spares_five_percent(tmp_path):
    kitti(
        tmp_path / "set",
        "000000",
        "image_2 image_3",
        disp_occ_0=flat(100),
        disp_noc_0=off(0, 100, 10),
        obj_map=off(0, 3, 5),
    )
    kitti(
        tmp_path / "set",
        "000001",
        "image_2 image_3",
        disp_occ_0=off(0, 10, 4),
        disp_noc_0=off(0, 10, 4),
        obj_map=flat(0),
    )
    save(tmp_path / "out/disp_0/000000_10.png", (256 * (off(104, 2, 2))).astype(np.uint16))
    save(tmp_path / "out/disp_0/000001_10.png", flat(256 * 14, np.uint16))
    result = evaluate(tmp_path / "out", tmp_path / "set")
    d1 = {mask: scores["d1"] for mask, scores in result.scores.items()}
    expected = {"all": 6 / 24, "noc": 6 / 14, "all_fg": 2 / 5, "noc_fg": 2 / 5, "all_bg": 4 / 19, "noc_bg": 4 / 9}
    assert d1 == pytest.approx({mask: 100 * share for mask, share in expected.items()})
    assert (result.scores["all"]["bad_3"], result.protocol["pooling"]) == (100, "over all pixels")


def test_kitti_2012_averages_images_and_fills_holes_from_the_background(tmp_path):
    kitti(tmp_path / "set", "000000", "image_0 image_1", disp_noc=off(10, 30, 10))
    kitti(tmp_path / "set", "000001", "image_0 image_1", disp_noc=off(0, 10, 1))
    holed = off(10, 30, 10)
    holed[:, 8:12] = holed[0] = np.inf
    save(tmp_path / "out/000000_10.pfm", holed), save(tmp_path / "out/000001_10.pfm", flat(10))
    (scores,) = evaluate(tmp_path / "out", tmp_path / "set").scores.values()
    assert [scores[name] for name in ("bad_3", "epe", "coverage", "bad_3_unfilled")] == pytest.approx([5, 1.5, 85, 15])


def test_middlebury_enlarges_clips_rounds_and_weights(tmp_path):
    scene(tmp_path, "trainingF", "Piano", calibration="ndisp=13\nisint=0")
    scene(tmp_path, "trainingF", "PianoL", calibration="ndisp=64\nisint=1")
    save(tmp_path / "trainingF/Piano/disp0SGM.pfm", flat(50, size=(2, 5)))
    save(tmp_path / "trainingF/PianoL/disp0SGM.pfm", flat(6.2, size=(4, 10)))
    scores = evaluate(tmp_path, tmp_path).scores["noc"]
    assert (scores["bad_2"], scores["epe"]) == pytest.approx((100 / 1.5, (3 + 2 / 2) / 1.5))


def test_truth_never_stands_in_for_a_missing_result(tmp_path):
    scene(tmp_path, "trainingQ", "Piano"), scene(tmp_path, "trainingQ", "Teddy")
    with pytest.raises(StereoforgeError, match=r"No file .* is named for a frame"):
        evaluate(tmp_path, tmp_path)
    save(tmp_path / "trainingQ/Piano/disp0SGM.pfm", flat(10))
    result = evaluate(tmp_path, tmp_path)
    assert (result.scores["noc"]["bad_2"], result.protocol["without_prediction"]) == (50, 1)
    assert result.problems == ["Teddy: It has no prediction. It counts as wholly wrong."]
    part = evaluate(tmp_path, tmp_path, subset=True)
    assert (part.scores["noc"]["bad_2"], part.protocol["count"], part.protocol["count_with_truth"]) == (0, 1, 2)


def test_eth3d_counts_missing_pixels_as_wrong_and_shows_the_official_figure_apart(tmp_path):
    scene(tmp_path / "set", "two_view_training", "yard_1l"), scene(tmp_path / "set", "two_view_training", "yard_1s")
    estimate = off(10, 1.5, 4)
    estimate[:, -2:] = np.nan
    for name in ("yard_1l", "yard_1s"):
        save(tmp_path / f"out/{name}.pfm", estimate), save(tmp_path / f"out/{name}.png", PICTURE)
    result = evaluate(tmp_path / "out", tmp_path / "set")
    assert [result.scores["noc"][name] for name in ("bad_1", "bad_2", "coverage")] == [40, 20, 80]
    assert (result.scores["all"]["bad_1"], result.estimated_only["noc"]["bad_1"]) == (20, 25)


@given(st.sampled_from(["stereo", "middlebury", "sceneflow", "depth", "super_resolution"]), st.integers(0, 999))
def test_dropping_the_worst_pixels_never_improves_a_score(protocol, seed):
    rng, depth = np.random.default_rng(seed), PROTOCOLS[protocol].kind == "depth"
    truth = rng.uniform(1, 70, SIZE).astype(np.float32)
    estimate = np.where(rng.random(SIZE) < 0.3, rng.uniform(0.1, 70, SIZE), truth).astype(np.float32)
    sample, errors = Sample("a", {}, **{"depth" if depth else "disparity": truth}), np.abs(estimate - truth)
    whole, sparse = (
        list(PROTOCOLS[protocol].score(Frame(Entry("a", {}), sample, each, depth)))[-1].scores
        for each in (estimate, np.where(errors > np.quantile(errors, 0.9), np.float32(np.inf), estimate))
    )
    for metric in whole.keys() - {"median_ratio"}:
        sign = -1 if metric.startswith(("delta", "coverage")) else 1
        assert sign * sparse[metric] >= sign * whole[metric] - 1e-6, metric


@pytest.fixture
def drive(tmp_path):
    """Two frames, of which Eigen tests the first, with one point at 10 m inside the Garg crop and one above it."""
    day = tmp_path / "set/2011_09_26"
    for frame in (3, 4):
        for camera in (2, 3):
            save(day / f"2011_09_26_drive_0002_sync/image_0{camera}/data/{frame:010d}.png", PICTURE)
        (scans := day / "2011_09_26_drive_0002_sync/velodyne_points/data").mkdir(parents=True, exist_ok=True)
        np.float32([[10, 0, -0.2, 0], [40, 0, 0.8, 0]]).tofile(scans / f"{frame:010d}.bin")
    (day / "calib_velo_to_cam.txt").write_text("R: 0 -1 0 0 0 -1 1 0 0\nT: 0 0 0")
    lines = [f"P_rect_0{n}: 100 0 10 {x} 0 100 4 0 0 0 1 0" for n, x in ((2, 0), (3, -50))]
    lines += ["R_rect_00: 1 0 0 0 1 0 0 0 1", "S_rect_02: 20 8"]
    (day / "calib_cam_to_cam.txt").write_text("\n".join(lines))
    return tmp_path / "set"


@pytest.mark.parametrize(
    ("name", "values", "options", "abs_rel"),
    [
        ("2011_09_26_drive_0002_sync_0000000003.pfm", flat(12, size=(4, 10)), {}, 0.2),
        ("2011_09_26_drive_0002_sync/3.png", flat(12 * 256, np.uint16), {}, 0.2),
        ("0000000003.pfm", flat(2, size=(4, 10)), {"unit": "px"}, 0.25),
        ("0000000003_disp.pfm", flat(0.3), {"unit": "px", "median_scaling": True}, 0),
        ("0000000003.pfm", flat(500), {"unit": "m"}, 7),
    ],
)
def test_eigen(tmp_path, drive, name, values, options, abs_rel):
    save(tmp_path / "out" / name, values)
    result = evaluate(tmp_path / "out", drive, **options)
    assert result.scores["all"]["abs_rel"] == pytest.approx(abs_rel, abs=1e-5)
    assert [result.protocol[key] for key in ("dataset", "count", "count_in_full")] == ["kitti_eigen", 1, 697]


def test_super_resolution_is_in_centimetres_without_nyus_border(tmp_path):
    save(tmp_path / "set/NYUDepthv2_Test/RGB/1000.jpg", np.zeros((18, 20, 3), np.uint8))
    (tmp_path / "set/NYUDepthv2_Test/Depth").mkdir()
    np.save(tmp_path / "set/NYUDepthv2_Test/Depth/1000.npy", flat(2, size=(18, 20)))
    save(tmp_path / "out/depth/1000.pfm", np.pad(flat(2.03, size=(4, 8)), 6))
    result = evaluate(tmp_path / "out", tmp_path / "set", factor=4)
    assert result.scores["all"]["rmse"] == pytest.approx(3, abs=1e-3)
    assert [result.protocol[key] for key in ("unit", "border", "factor")] == ["cm", 6, 4]


def test_own_truth_in_a_folder_or_one_file(tmp_path):
    for number in (1, 2):
        save(tmp_path / f"gt/{number:03}.png", flat(1000 * number, np.uint16))
        save(tmp_path / f"out/{number}_pred.pfm", flat(10 * number + 1))
    assert evaluate(tmp_path / "out", tmp_path / "gt", truth_unit="px/100").scores["all"]["epe"] == 1
    assert evaluate(tmp_path / "out/1_pred.pfm", tmp_path / "out/2_pred.pfm").scores["all"]["epe"] == 10
    assert evaluate(tmp_path / "out/1_pred.pfm", tmp_path / "gt/002.png", truth_unit="px/100").scores["all"]["epe"] == 9


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"yard.png": flat(2560, np.uint16)}, "no known unit. Name it with --unit"),
        ({"depth/yard.pfm": flat(3)}, "no known unit"),
        ({"yard.pfm": flat(-10)}, "--unit px/-1"),
        ({"yard.pfm": flat(10, size=(4, 10))}, "10×4, but it must have the truth's size, 20×8"),
        ({"yard/disp0A.pfm": flat(10), "yard/disp0B.pfm": flat(10)}, "could each be"),
        ({"garden.pfm": flat(10)}, "as in yard.pfm"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, files, cause):
    for name, values in files.items():
        save(tmp_path / "out" / name, values)
    with pytest.raises(StereoforgeError, match=cause):
        evaluate(tmp_path / "out", scene(tmp_path / "set", "two_view_training", "yard"))


def test_swapped_arguments_two_fitting_datasets_and_millimetres_are_named(tmp_path, drive):
    kitti(tmp_path / "both/2012", "000000", "image_0 image_1", disp_noc=flat(5))
    kitti(tmp_path / "both/2015", "000000", "image_2 image_3", disp_noc_0=flat(7))
    save(tmp_path / "out/000000_10.pfm", flat(5)), save(tmp_path / "mm/3.pfm", flat(10_000))
    for arguments, cause in [(("out", "both"), "--name"), (("both", "out"), "swapped"), (("mm", "set"), "in metres")]:
        with pytest.raises(StereoforgeError, match=cause):
            evaluate(*(tmp_path / each for each in arguments))
    assert evaluate(tmp_path / "out", tmp_path / "both", name="kitti2015").scores["noc"]["epe"] == 2


def written(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def test_kittis_submission_is_of_its_test_frames_and_whole_or_absent(tmp_path):
    root = kitti(tmp_path / "set", "000000", "image_2 image_3", disp_noc_0=flat(5))
    for frame in ("000000", "000001"):
        kitti(root, frame, "image_2 image_3", "testing")
    save(tmp_path / "out/000000_10.pfm", off(0, 2.5, 19))
    for value, cause in ((None, "needs a prediction for 000001_10"), (300, "ends at 256")):
        value and save(tmp_path / "out/000001_10.pfm", flat(value))
        with pytest.raises(StereoforgeError, match=cause):
            evaluate(tmp_path / "out", root, submission=tmp_path / "upload")
    assert not (tmp_path / "upload").exists()
    save(tmp_path / "out/000001_10.pfm", flat(200))
    assert evaluate(tmp_path / "out", root, submission=tmp_path / "upload").scores == {}
    assert written(tmp_path / "upload") == ["disp_0/000000_10.png", "disp_0/000001_10.png"]
    assert read_values(tmp_path / "upload/disp_0/000000_10.png")[0, :2].tolist() == [1, 640]


@pytest.mark.parametrize(
    ("splits", "files", "time"),
    [
        (
            ("trainingH", "testH"),
            "testH/b/disp0X.pfm testH/b/timeX.txt trainingH/a/disp0X.pfm trainingH/a/timeX.txt",
            "0.25",
        ),
        (
            ("two_view_training", "two_view_test"),
            " ".join(f"low_res_two_view/{n}.{s}" for n in "ab" for s in ("pfm", "txt")),
            "runtime 0.25",
        ),
    ],
)
def test_middlebury_and_eth3d_submissions_have_both_splits_and_times(tmp_path, splits, files, time):
    root = scene(scene(tmp_path / "set", splits[0], "a"), splits[1], "b", truth=None)
    save(tmp_path / "out/a.pfm", flat(11)), save(tmp_path / "out/b.pfm", flat(11))
    with pytest.raises(StereoforgeError, match="--seconds"):
        evaluate(tmp_path / "out", root, submission=tmp_path / "upload")
    result = evaluate(tmp_path / "out", root, submission=tmp_path / "upload", method="X", seconds=0.25)
    assert (result.scores["noc"]["epe"], written(tmp_path / "upload")) == (1, files.split())
    disparity, seconds = (tmp_path / "upload" / name for name in files.split()[:2])
    assert (read_map(disparity)[0, 0], seconds.read_text().strip()) == (11, time)


def test_the_command_prints_scores_with_their_protocol_and_fails_if_a_frame_is_missing(tmp_path):
    root = scene(scene(tmp_path / "set", "two_view_training", "a"), "two_view_training", "b")
    save(tmp_path / "out/a.pfm", flat(10))
    result = command("evaluate", tmp_path / "out", root, "--json")
    printed = json.loads(result.stdout)
    assert (result.returncode, printed["scores"]["noc"]["bad_1"], printed["protocol"]["coverage"]) == (1, 50, 50)
    assert "b: It has no prediction" in result.stderr
    assert "ETH3D" in "".join(evaluate(tmp_path / "out", root).lines())
