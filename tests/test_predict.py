import cv2
import numpy as np
import PIL.Image
import pytest
import rigs
from rigs import BASELINE, FOCAL, command, rendered, save, save_pair, save_video

from stereoforge import Predictor, StereoforgeError, predict, read_rigs
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.evaluation.metrics import regions
from stereoforge.io.images import read_image, read_map
from stereoforge.io.writers import VERTEX, write_map
from stereoforge.stereo import estimate
from stereoforge.stereo.polish import polished

REAL, SCENE = motorcycle(), rendered()
VISIBLE = regions(REAL)["noc"]
CALIB = "cam0=[994.978 0 311.193; 0 994.978 254.877; 0 0 1]\ndoffs=31.086\nbaseline=193.001\nwidth=741\nheight=500\n"


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


def bad(disparity, truth=REAL.truth, where=VISIBLE, threshold=2):
    return np.mean(~(np.abs(disparity[where] - truth[where]) <= threshold))


def test_fast_mode_beats_plain_enlargement(predictor):
    fast = Predictor(fast=True)
    found, halved = fast(REAL.left, REAL.right), estimate.estimate(predictor.network, REAL.left, REAL.right, finest=2)
    assert found.facts["fast"]
    assert bad(found.disparity) < 0.85 * bad(halved.disparity)
    assert 0.5 < found.confidence[VISIBLE].mean() < 1 - bad(found.disparity, threshold=1)
    surest = VISIBLE & (found.confidence >= np.quantile(found.confidence[VISIBLE], 0.2))
    assert bad(found.disparity, where=surest) < bad(found.disparity) / 2
    assert not fast(SCENE.left, SCENE.right).facts["fast"]


@pytest.mark.parametrize("error", [-0.6, 0.6])
def test_polishing_finds_a_planes_disparity(error):
    left, right = REAL.left[:, :-7], REAL.left[:, 7:]
    found = polished(np.full((250, 367), 7 + error, np.float32), left, right)
    assert np.median(np.abs(found[:, 16:] - 7)) < 0.2


def test_the_command_writes_metric_depth_and_points_for_a_real_pair(tmp_path):
    (tmp_path / "calib.txt").write_text(CALIB)
    out = tmp_path / "out"
    done = command("predict", *save_pair(tmp_path, REAL), "-o", out, "--calib", tmp_path / "calib.txt", "--points")
    assert done.returncode == 0, done.stderr
    disparity, depth, confidence = (read_map(out / kind / "frame.pfm") for kind in ("disparity", "depth", "confidence"))
    assert bad(disparity) < 0.04
    np.testing.assert_allclose(depth, 994.978 * 0.193001 / (disparity + 31.086), rtol=1e-5)
    assert bad(disparity, where=VISIBLE & (confidence >= np.quantile(confidence[VISIBLE], 0.2))) < bad(disparity) / 2
    assert read_image(out / "preview/frame.png").shape == REAL.left.shape

    header, body = (out / "points/frame.ply").read_bytes().split(b"end_header\n")
    assert b"element vertex 370500\n" in header
    point, z = np.frombuffer(body, VERTEX)[100 * 741 + 600], depth[100, 600]
    assert point["position"] == pytest.approx([z * (600 - 311.193) / 994.978, z * (100 - 254.877) / 994.978, z])
    assert point["colour"].tolist() == REAL.left[100, 600].tolist()


def test_the_command_fails_plainly_and_still_writes_the_good_pairs(tmp_path):
    for name in "abcd":
        left, right = save_pair(tmp_path, SCENE, f"{name}.png")
    save(tmp_path / "left/b.png", SCENE.right), save(tmp_path / "right/b.png", SCENE.left)
    (tmp_path / "right/c.png").write_bytes(right.read_bytes()[:2000])
    done = command("predict", left.parent, right.parent, "-o", tmp_path / "out")
    assert done.returncode == 1
    assert "swapped" in done.stderr and "Cannot read" in done.stderr and "Traceback" not in done.stderr
    assert sorted(path.stem for path in (tmp_path / "out").rglob("*.*")) == ["a"] * 4 + ["d"] * 4


def moved(image, degrees=0.0, down=0.0):
    warp = cv2.getRotationMatrix2D((370, 250), degrees, 1) + np.outer([0, 1], [0, 0, down])
    return cv2.warpAffine(image, warp, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (REAL.right, REAL.left, "swapped"),
        (REAL.left, moved(REAL.right, down=4), "not rectified"),
        (REAL.left, moved(REAL.right, degrees=2), "not rectified"),
        (REAL.left, REAL.right[::-1], "Nothing matches"),
        (REAL.left * 0, REAL.left * 0 + 1, "Nothing matches"),
        (REAL.left, REAL.left, "same picture"),
        (REAL.left, REAL.right[:, :-9], "differ in size"),
        (REAL.left[:20], REAL.right[:20], "at least 32"),
        (REAL.left / 255, REAL.right / 255, "uint8"),
    ],
)
def test_a_pair_that_would_give_wrong_depth_is_refused(predictor, left, right, message):
    with pytest.raises(StereoforgeError, match=message):
        predictor(left, right)


@pytest.mark.parametrize(
    ("left", "right", "limit"),
    [
        (REAL.left[..., 1], REAL.right[..., 1], 0.04),
        (REAL.left, (255 * 0.5 * (REAL.right / 255) ** 1.3).astype(np.uint8), 0.04),
        (REAL.left, moved(REAL.right, down=1), 0.04),
        (REAL.left, cv2.resize(REAL.right, (370, 250), interpolation=cv2.INTER_AREA), 0.06),
    ],
    ids=["grey", "darker", "a row lower", "half size"],
)
def test_an_imperfect_pair_still_gives_good_depth(predictor, left, right, limit):
    assert bad(predictor(left, right).disparity) < limit


@pytest.mark.parametrize("shift", [260, -20])
def test_the_range_is_found_from_the_pair(predictor, shift):
    """Cropping the views apart adds `shift` to every disparity."""
    width, first = 741 - abs(shift), max(-shift, 0)
    left, right = np.s_[:, first : first + width], np.s_[:, first + shift : first + shift + width]
    truth = REAL.truth[left] + shift
    landing = np.arange(width) - truth
    inside = VISIBLE[left] & (landing > 0) & (landing < width)
    assert bad(predictor(REAL.left[left], REAL.right[right]).disparity, truth, inside) < 0.1


def test_a_thin_near_thing_is_within_the_range_that_is_found(predictor):
    far = rendered(size=(256, 1280), max_disparity=24)
    left, right, patch = far.left.copy(), far.right.copy(), REAL.left[180:220, 380:392]
    left[100:140, 700:712], right[100:140, 530:542] = patch, patch
    assert predictor(left, right).facts["searched"][1] >= 170


def test_a_given_range_is_never_exceeded_and_what_it_cuts_off_is_not_trusted(caplog):
    found = Predictor(max_disparity=40)(REAL.left, REAL.right)
    assert found.disparity.max() == 40
    assert found.confidence[VISIBLE & (REAL.truth > 42)].mean() < 0.05
    assert "cuts some off" in caplog.text


@pytest.mark.parametrize("span", [estimate.MAX_SPAN, 0], ids=["matched", "too wide to match"])
def test_a_large_pair_is_tiled_without_steps_between_the_tiles(predictor, monkeypatch, span):
    monkeypatch.setattr(estimate, "MAX_SPAN", span)
    found = predictor(*(cv2.resize(view, None, fx=2, fy=2) for view in (REAL.left, REAL.right)))
    assert found.facts["method"] == "coarse to fine, in 4 tiles"
    assert bad(found.disparity[::2, ::2] / 2) < (0.04 if span else 0.07)
    for axis, seam in ((0, 499), (1, 740)):
        assert np.median(np.abs(np.diff(found.disparity, axis=axis)).take(seam, axis)) < 0.1


@pytest.mark.parametrize(
    ("write", "fisheye"), [(rigs.opencv, False), (rigs.ros, False), (rigs.kalibr, True), (rigs.opencv, True)]
)
def test_raw_images_are_rectified(tmp_path, write, fisheye):
    cameras = rigs.cameras(fisheye)
    raw = [camera.photograph(view) for camera, view in zip(cameras, (SCENE.left, SCENE.right), strict=True)]
    predictor = Predictor(rigs=read_rigs(write(tmp_path, cameras)))
    found = predictor(*raw)
    # The result's frame differs from the scene's by its camera matrix, and by a roll too small to matter.
    to_result = (found.calibration.matrix @ np.linalg.inv(rigs.IDEAL))[:2]
    truth = cv2.warpAffine(FOCAL * BASELINE / SCENE.truth, to_result, (384, 256), flags=cv2.INTER_NEAREST)
    near = (truth > 0) & (truth < 6) & np.isfinite(found.depth)
    assert found.rectified
    assert np.median(np.abs(found.depth[near] / truth[near] - 1)) < 0.015
    with pytest.raises(StereoforgeError, match="swapped"):
        predictor(*raw[::-1])
    with pytest.raises(StereoforgeError, match="not rectified"):
        Predictor()(*raw)


def test_rectified_images_are_not_rectified_again(tmp_path):
    found = Predictor(rigs=read_rigs(rigs.ros(tmp_path, rigs.cameras())))(SCENE.left, SCENE.right)
    assert not found.rectified
    np.testing.assert_allclose(found.calibration.matrix, rigs.IDEAL)
    with pytest.raises(StereoforgeError, match="calibration does not fit"):
        Predictor(rigs=read_rigs(rigs.opencv(tmp_path, rigs.cameras())))(SCENE.left, SCENE.right)


def test_previews_of_a_video_share_one_colour_range(tmp_path):
    scenes = [SCENE, rendered(max_disparity=80), SCENE]
    video = save_video(tmp_path / "drive.avi", [np.hstack([each.left, each.right]) for each in scenes])
    names = predict(video, output=tmp_path, format="npy")
    assert names == ["drive_000000", "drive_000001", "drive_000002"]
    disparities = [np.load(tmp_path / f"disparity/{name}.npy") for name in names]
    assert bad(disparities[1], scenes[1].truth, scenes[1].visible, 3) < 0.1
    levels = [np.asarray(PIL.Image.open(tmp_path / f"preview/{name}.png")) for name in names]
    at_20 = [np.median(level[np.abs(each - 20) < 0.1]) for level, each in zip(levels, disparities, strict=True)]
    assert np.ptp(at_20) <= 1
    assert levels[1].max() > 1.5 * levels[0].max()


def test_png_holds_kittis_encoding_and_never_wraps(tmp_path):
    predict(*save_pair(tmp_path, SCENE), output=tmp_path, format="png", focal=FOCAL, baseline="12cm")
    near = SCENE.truth > 10
    assert bad(read_map(tmp_path / "disparity/frame.png", 256), SCENE.truth, near) < 0.1
    assert np.median(read_map(tmp_path / "depth/frame.png", 256)[near] * SCENE.truth[near]) == pytest.approx(
        48, rel=0.01
    )
    with pytest.raises(StereoforgeError, match="--format pfm"):
        write_map(tmp_path / "disparity/large.png", np.full((2, 2), 300, np.float32), 256)


@pytest.mark.parametrize("kind", ["preview", "rectified"])
def test_inputs_are_never_overwritten(tmp_path, kind):
    left, right = save(tmp_path / kind / "a.png", SCENE.left), save(tmp_path / "right/a.png", SCENE.right)
    (link := tmp_path / "a.png").symlink_to(left)
    for given in (left, link):
        with pytest.raises(StereoforgeError, match="overwrite the input"):
            predict(given, right, output=tmp_path)
    assert np.array_equal(read_image(left), SCENE.left)


def test_a_dataset_brings_its_own_calibrations(tmp_path):
    for name, sample in {"Motorcycle": REAL, "Street": SCENE}.items():
        save(tmp_path / "set" / name / "im0.png", sample.left), save(tmp_path / "set" / name / "im1.png", sample.right)
    (tmp_path / "set/Motorcycle/calib.txt").write_text(CALIB)
    assert predict(tmp_path / "set", output=tmp_path / "out") == ["Motorcycle", "Street"]
    assert [path.name for path in (tmp_path / "out/depth").iterdir()] == ["Motorcycle.pfm"]
