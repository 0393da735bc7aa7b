import cv2
import numpy as np
import pytest
import rigs
from hypothesis import given
from hypothesis import strategies as st
from rigs import BASELINE, FOCAL, HEIGHT, WIDTH, command, rendered, save

from stereoforge import Predictor, SpeckleMatcher, StereoforgeError, read_rigs, speckle
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_map
from stereoforge.rig.rig import Rig
from stereoforge.settings.structured_light import Projector
from stereoforge.structured_light.sensor import Sensor, read_sensor
from stereoforge.synthesis.speckle import capture, dot_pattern

SCENE, PATTERN = rendered(), dot_pattern(HEIGHT, WIDTH + 40, 0.1, np.random.default_rng(0))
REFERENCE = (200 * PATTERN[:, :WIDTH]).astype(np.uint8)
LIT, DARK = (capture(SCENE, PATTERN, Projector(position=0.5, power=on), np.random.default_rng(0)) for on in (0.7, 0))
PROJECTOR = "projector: 60mm left\nreference_distance: infinity\n"
CALIB = f"focal: {FOCAL}\nbaseline: {BASELINE}\n{PROJECTOR}"
CAMERA = Calibration(fx=1000, fy=1000, cx=99.5, cy=9.5, baseline=0.05)


def written(folder, text=CALIB):
    (folder / "calib.txt").write_text(text)
    return folder / "calib.txt"


def test_the_command_gives_depth_that_guides_predict(tmp_path):
    files, calib = (save(tmp_path / "ir.png", LIT), save(tmp_path / "wall.png", REFERENCE)), written(tmp_path)
    done = command("speckle", *files, "-o", tmp_path / "out", "--calib", calib)
    assert done.returncode == 0, done.stderr
    shift, depth = (read_map(tmp_path / "out" / kind / "ir.pfm") for kind in ("shift", "depth"))
    assert np.median(shift[np.isfinite(shift)]) < 0
    assert np.isfinite(depth).mean() > 0.4
    assert np.median(np.abs(FOCAL * BASELINE / depth - SCENE.truth)[np.isfinite(depth)]) < 0.4
    predictor = Predictor(rigs=read_rigs(calib))
    passive, guided = (predictor(SCENE.left, LIT, hints=hints).disparity - SCENE.truth for hints in (None, depth))
    assert np.mean(np.abs(guided) > 2) < 0.7 * np.mean(np.abs(passive) > 2)


def test_a_camera_of_higher_resolution_gives_the_same_shifts():
    reference, image = (cv2.resize(each, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC) for each in (REFERENCE, LIT))
    own, large = SpeckleMatcher(REFERENCE)(LIT), SpeckleMatcher(reference)(image)[2::4, 2::4] / 4
    known = np.isfinite(own)
    assert np.mean(np.abs(large[known] - own[known]) < 0.5) > 0.85


def test_without_a_colour_camera_depth_stays_in_the_infrared_one(tmp_path):
    matcher = SpeckleMatcher(REFERENCE, written(tmp_path, f"focal: {FOCAL}\n{PROJECTOR}"))
    shift = np.minimum(matcher(LIT), -1)
    np.testing.assert_allclose(matcher.depth(shift), FOCAL * -0.06 / shift, rtol=1e-5)


def test_depth_follows_the_worked_example_and_is_unknown_beyond_infinity():
    depth = Sensor(Rig(CAMERA), -0.063, 0.8).depth(np.array([[-15.75, 0, 80, np.inf]], np.float32))
    assert depth[0].tolist() == pytest.approx([2 / 3, 0.8, np.inf, np.inf])


@given(st.integers(2, 40), st.sampled_from([0, 1]))
def test_a_post_moves_by_its_disparity_and_hides_the_wall(disparity, infrared):
    depth = np.full((20, 200), 50, np.float32)
    depth[:, 100:104] = 50 / disparity
    moved = Sensor(Rig(CAMERA), 0.1, infrared=infrared).in_colour_camera(depth)
    first = 100 + disparity * (1 if infrared else -1)
    assert np.flatnonzero(moved[7] < 50).tolist() == list(range(first, first + 4))


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_tilted_wall_is_carried_between_raw_cameras(tmp_path, side, fisheye):
    cameras, normal = rigs.cameras(fisheye), np.array([0.5, 0.2, 1])
    sensor = read_sensor([*rigs.kalibr(tmp_path, cameras), written(tmp_path, f"{PROJECTOR}infrared: {side}")])
    walls = [
        ((1 - normal[0] * BASELINE * index) / (lens.rays((WIDTH, HEIGHT)) @ camera.R.T @ normal)).astype(np.float32)
        for index, (lens, camera) in enumerate(zip(sensor.rig.lenses, cameras, strict=True))
    ]
    moved = sensor.in_colour_camera(walls[side == "right"])
    assert np.isfinite(moved).mean() > 0.6
    assert np.abs(moved / walls[side == "left"] - 1)[np.isfinite(moved)].max() < 0.003


def test_a_small_lit_object_in_the_dark_is_kept():
    image = np.zeros_like(PATTERN[:, :WIDTH], np.uint8)
    image[100:136, 100:136] = REFERENCE[100:136, 110:146]
    assert SpeckleMatcher(REFERENCE)(image)[118, 118] == pytest.approx(-10, abs=0.2)


def test_with_the_projector_off_nothing_is_made_up(tmp_path, caplog):
    speckle(save(tmp_path / "ir.png", DARK), save(tmp_path / "wall.png", REFERENCE), output=tmp_path / "out")
    assert np.isfinite(read_map(tmp_path / "out/shift/ir.pfm")).mean() == 0
    assert "the projector is off" in caplog.text


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (REFERENCE[::-1], "matches nothing, although the image shows dots"),
        (np.roll(REFERENCE, 5, 0), "matches nothing, although the image shows dots"),
        (0 * REFERENCE, "reference is blank"),
        (REFERENCE[:200], "image is 384×256 and the reference 384×200"),
    ],
)
def test_a_wrong_reference_gets_its_cause_named(reference, message):
    with pytest.raises(StereoforgeError, match=message):
        SpeckleMatcher(reference)(LIT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" left", "", "its side"),
        ("60mm", "60", "with no unit"),
        ("left", "right", "beyond infinity"),
        ("reference_distance: infinity", "", "needs a line such as 'reference_distance"),
        ("infinity", "infinity\ninfrared: top", "left or right"),
        ("infinity", "infinity\nwidth: 1280\nheight: 1024", "another image size"),
        ("infinity", "infinity\nwidth: 1280\nheight: 1024\ninfrared: left", "another image size"),
    ],
)
def test_a_doubtful_calibration_is_refused(tmp_path, old, new, message):
    with pytest.raises(StereoforgeError, match=message):
        matcher = SpeckleMatcher(REFERENCE, written(tmp_path, CALIB.replace(old, new)))
        matcher.depth(matcher(LIT))


def test_the_reference_is_never_overwritten(tmp_path):
    with pytest.raises(StereoforgeError, match="overwrite the input"):
        speckle(save(tmp_path / "ir.png", LIT), save(tmp_path / "preview/ir.png", REFERENCE), output=tmp_path)
