import cv2
import numpy as np
import pytest
import rigs
from hypothesis import given
from hypothesis import strategies as st
from rigs import BASELINE, FOCAL, HEIGHT, IDEAL, WIDTH

from stereoforge import StereoforgeError, read_rigs
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.rig.alignment import fitting_rigs
from stereoforge.rig.lengths import metres
from stereoforge.rig.survey import survey

FRAME = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
POINTS = np.random.default_rng(0).uniform((-0.3, -0.2, 1), (0.4, 0.2, 4), (30, 3))
PINHOLE = [rigs.opencv, rigs.opencv_xml, rigs.opencv_sample, rigs.numpy_archive, rigs.ros, rigs.kalibr, rigs.kitti_raw]
REAL = motorcycle()


def triangulated_ranges(rig, pair):
    """The distance to each of POINTS, from where the raw cameras see it and what the rig makes of that."""
    found = []
    for side, (lens, camera) in enumerate(zip(rig.lenses, pair, strict=True)):
        raw = camera.project(POINTS - [side * BASELINE, 0, 0])[:, None]
        model = cv2.fisheye if lens.fisheye else cv2
        found.append(model.undistortPoints(raw, lens.matrix, lens.distortion, R=lens.rotation, P=rig.rectified.matrix))
    left, right = (each[:, 0] for each in found)
    np.testing.assert_allclose(left[:, 1], right[:, 1], atol=0.01)
    rays = np.column_stack([left, np.ones(len(left))]) @ np.linalg.inv(rig.rectified.matrix).T
    return np.linalg.norm(rays, axis=1) * rig.rectified.depth(left[:, 0] - right[:, 0])


@pytest.mark.parametrize(
    ("write", "fisheye"), [*((each, False) for each in PINHOLE), (rigs.ros, True), (rigs.kalibr, True)]
)
def test_every_format_triangulates_known_points(tmp_path, write, fisheye):
    pair = rigs.cameras(fisheye)
    rig = fitting_rigs(read_rigs(write(tmp_path, pair)), FRAME)[0]
    np.testing.assert_allclose(triangulated_ranges(rig, pair), np.linalg.norm(POINTS, axis=1), rtol=1e-3)


@pytest.mark.parametrize("write", [rigs.opencv, rigs.opencv_xml, rigs.ros, rigs.kalibr, rigs.kitti_raw])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, write):
    files = write(tmp_path, rigs.cameras())
    clean = read_rigs(files)[0].rectified
    for file in tmp_path.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")
    assert read_rigs(files)[0].rectified == clean


@pytest.mark.parametrize(
    "text",
    [
        "focal:\u00a0400\nbaseline:\t0.12",
        "Focal length = 400\nBaseline = 120 mm\n",
        '{"fx": 4e2, "baseline_mm": 120}',
        "left: {P: [400, 0, 191.5, 0, 0, 400, 127.5, 0, 0, 0, 1, 0]}\n"
        "right: {P: [400, 0, 191.5, -48, 0, 400, 127.5, 0, 0, 0, 1, 0]}",
        "height: 256\nwidth: 384\nK: [1]\nP: [400, 0, 191.5, -48, 0, 400, 127.5, 0, 0, 0, 1, 0]\n---\n",
        "f=400px\nbaseline=12\nunit=cm # measured with a ruler",
        "cam0=[400 0 191.5; 0 400 127.5; 0 0 1]\ncam1=[400 0 191.5; 0 400 127.5; 0 0 1]\ndoffs=0\nbaseline=120\n",
        "P0: 400 0 191.5 0 0 400 127.5 0 0 0 1 0\nP1: 400 0 191.5 -99 0 400 127.5 0 0 0 1 0\n"
        "P2: 400 0 191.5 10 0 400 127.5 0.1 0 0 1 0.002\nP3: 400 0 191.5 -38 0 400 127.5 1 0 0 1 0.003\n",
        "Q: [1, 0, 0, -191.5, 0, 1, 0, -127.5, 0, 0, 0, 400, 0, 0, 8.333333333, 0]",
    ],
)
def test_rectified_calibrations(tmp_path, text):
    (tmp_path / "calib.txt").write_text(text)
    (rig,) = read_rigs([tmp_path / "calib.txt"])
    calibration = rig.calibration((WIDTH, HEIGHT))
    np.testing.assert_allclose(calibration.matrix, IDEAL)
    assert calibration.depth(np.array([24.0])) == pytest.approx(FOCAL * BASELINE / 24)


def test_an_already_rectified_rig_keeps_its_frame_and_doffs(tmp_path):
    shifted = IDEAL + np.outer([1, 0, 0], [0, 0, 30])
    pair = [rigs.RawCamera(matrix, np.zeros(5), np.eye(3)) for matrix in (IDEAL, shifted)]
    (rig,) = read_rigs(rigs.opencv(tmp_path, pair))
    assert rig.lenses is None
    assert rig.rectified.doffs == 30


def test_a_translation_in_millimetres_is_never_taken_for_metres(tmp_path):
    files = rigs.opencv(tmp_path, rigs.cameras(), scale=1000)
    with pytest.raises(StereoforgeError, match="--baseline 120mm"):
        read_rigs(files)
    assert read_rigs(files, baseline="120mm")[0].rectified.baseline == pytest.approx(0.12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no named values"),
        ("hello: world", "not a calibration"),
        ("a: [1, 2", "Cannot read"),
        ("<opencv_storage><K1>", "Cannot read"),
        ("focal: 400", "baseline"),
        ("focal: 400,5\nbaseline: 0.1", "decimal points"),
        ("focal: 400\nbaseline: 0,1", "positive length"),
        ("focal: 4.2\nbaseline: 0.1", "in pixels"),
        ("focal: 400\nbaseline: 120", "no unit"),
        ("focal: 400\nfocal: 500\nbaseline: 0.1", "duplicate"),
        ("K1: [400, 0, 190, 0, 400, 120, 0, 0, 1]\nK2: [400, 0, 190, 0, 400, 120, 0, 0, 1]", "no 'd1'"),
        ("cam0=[400 0 191.5; 0 400 127.5; 0 0 1]\ndoffs=0\nbaseline=0.12", "unit is probably wrong"),
        ("cam0: {camera_model: omni}\ncam1: {camera_model: omni}", "lens model 'omni'"),
    ],
)
def test_a_broken_calibration_is_named(tmp_path, text, message):
    (tmp_path / "calib.yaml").write_text(text)
    with pytest.raises(StereoforgeError, match=message):
        read_rigs([tmp_path / "calib.yaml"])


def test_a_calibration_with_the_right_camera_first_is_swapped(tmp_path):
    with pytest.raises(StereoforgeError, match="swapped"):
        read_rigs(rigs.opencv(tmp_path, rigs.cameras(), scale=-1))


def test_a_folder_of_different_calibrations_is_not_merged(tmp_path):
    for focal in (400, 500):
        (tmp_path / f"{focal}.txt").write_text(f"focal: {focal}\nbaseline: 0.1")
    with pytest.raises(StereoforgeError, match="another 'focal'"):
        read_rigs(tmp_path)


def test_one_camera_info_file_is_not_enough(tmp_path):
    files = rigs.ros(tmp_path, rigs.cameras())
    (tmp_path / "right.yaml").unlink()
    with pytest.raises(StereoforgeError, match="Give both"):
        read_rigs(files)


@pytest.mark.parametrize("write", [rigs.opencv, rigs.opencv_xml])
@pytest.mark.parametrize("zoom", [0.5, 2])
def test_another_image_size_is_refused_even_if_the_file_states_none(tmp_path, write, zoom):
    with pytest.raises(StereoforgeError, match="another image size"):
        fitting_rigs(read_rigs(write(tmp_path, rigs.cameras())), cv2.resize(FRAME, None, fx=zoom, fy=zoom))


@given(st.floats(0.001, 50), st.sampled_from([("m", 1), (" cm", 100), ("MM ", 1000)]))
def test_a_length_with_its_unit(length, unit):
    assert metres(f"{length * unit[1]}{unit[0]}", "it") == pytest.approx(length)


@given(st.floats(-1.2, 1.2), st.floats(-0.15, 0.15))
def test_realigning_undoes_a_small_offset_and_tilt(drop, degrees):
    warp = cv2.getRotationMatrix2D((370, 250), degrees, 1) + np.outer([0, 1], [0, 0, drop])
    right = cv2.warpAffine(REAL.right, warp, (741, 500), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    assert survey(REAL.left, survey(REAL.left, right).realign(right)).vertical_error < 0.75  # 0.4 untouched


def test_a_survey_measures_disparity():
    found = survey(REAL.left, REAL.right)
    columns, rows = found.points.round().astype(int).T
    errors = np.abs(found.disparities - REAL.truth[rows, columns])
    assert np.median(errors[np.isfinite(errors)]) < 0.5
