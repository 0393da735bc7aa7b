"""The `upsample` command and the shipped upsampler."""

import cv2
import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import command, save

import stereoforge
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.metrics import rmse
from stereoforge.io.images import read_map
from stereoforge.io.writers import write_map
from stereoforge.tensors import as_map, as_tensor
from stereoforge.upsampling import upsampler as upsampler_module
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import as_rgbd, trimmed
from stereoforge.upsampling.grid import Grid

REAL = trimmed(as_rgbd(motorcycle()), 16)
RGB, TRUTH = REAL.left[128:384, 256:576], 50 * REAL.depth[128:384, 256:576]
SMALL = shrink(TRUTH, 8)
MILLIMETRES = SMALL.round().astype(np.uint16)
ROWS, COLUMNS = np.mgrid[:256, :320].astype(np.float32)
INSIDE = np.hypot(COLUMNS - 150, ROWS - 120) < 70
DISC = np.where(INSIDE, 1000, 3000).astype(np.float32)
DISC_RGB = np.where(INSIDE[..., None], [200, 60, 50], [60, 90, 180]).astype(np.uint8)


@pytest.fixture(scope="module")
def upsampler():
    return stereoforge.Upsampler()


def gain(upsampler, small, truth=TRUTH):
    """The error, as a share of bicubic's."""
    return rmse(upsampler(small, RGB), truth) / rmse(bicubic(small, *truth.shape), truth)


@given(st.integers(1, 12), st.integers(1, 12), st.floats(2, 16))
def test_the_grid_resamples_as_pillow_does(rows, columns, factor):
    fine = np.random.default_rng(0).random((round(rows * factor), round(columns * factor)), np.float32)
    grid, coarse = Grid.between((rows, columns), fine.shape), bicubic(fine, rows, columns)
    np.testing.assert_allclose(as_map(grid.shrink(as_tensor(fine))), coarse, atol=1e-5)
    np.testing.assert_allclose(as_map(grid.enlarge(as_tensor(coarse))), bicubic(coarse, *fine.shape), atol=1e-5)


@given(st.integers(1, 9), st.integers(1, 9), st.floats(2, 16), st.booleans())
def test_any_size_gives_finite_depth_of_the_pictures_size(upsampler, rows, columns, factor, steps):
    small = 1 + np.random.default_rng(rows).random((rows, columns))
    rgb = RGB[: round(rows * factor), : round(columns * factor)]
    result = upsampler(small.round() if steps else small, rgb)
    assert result.shape == rgb.shape[:2]
    assert 0 < result.min() <= result.max() < 3


@pytest.mark.parametrize("factor", [2, 2.667, 4, 5.5, 8, 11.3, 16])
def test_it_clearly_beats_bicubic_on_a_real_image(upsampler, factor):
    assert gain(upsampler, bicubic(TRUTH, round(256 / factor), round(320 / factor))) < 0.85


@pytest.mark.parametrize("first", [0, 4, 7])
def test_sliced_depth_is_put_in_its_place(upsampler, first):
    assert np.mean(np.abs(upsampler(DISC[first::8, first::8], DISC_RGB) - DISC) > 200) < 0.003


@pytest.mark.parametrize("shift", [0, 2])
def test_noise_and_misalignment_do_not_undo_the_gain(upsampler, shift):
    noise = np.random.default_rng(0).normal(0, 0.02 * np.ptp(TRUTH), SMALL.shape).astype(np.float32)
    assert gain(upsampler, shrink(np.roll(TRUTH, shift, 1), 8) + noise) < 0.9


@pytest.mark.parametrize("small", [SMALL, TRUTH[4::8, 4::8]], ids=["filtered", "pointwise"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-3, 0), (7.3, 500), (1, -5000), (1e-9, 0)])
def test_the_output_follows_the_inputs_unit(upsampler, small, scale, offset):
    small = np.where(np.random.default_rng(0).random(small.shape) < 0.05, np.nan, small)
    changed = (upsampler(scale * small + offset, RGB) - offset) / scale
    np.testing.assert_allclose(changed, upsampler(small, RGB), atol=1e-3 * np.ptp(TRUTH), rtol=0)


@pytest.mark.parametrize("slope", [0, 3])
def test_a_wall_with_a_poster_stays_flat(upsampler, slope):
    wall = 2000 + slope * (COLUMNS + ROWS / 2)
    assert np.abs(upsampler(shrink(wall, 8), RGB) - wall)[32:-32, 32:-32].max() < 0.5


def test_a_noisy_wall_is_smoothed_and_takes_on_no_poster(upsampler):
    result = upsampler(np.random.default_rng(0).normal(2000, 10, SMALL.shape), RGB)
    detail = [each - cv2.blur(each, (9, 9)) for each in (result, RGB.mean(2))]
    assert result.std() < 5
    assert abs(np.corrcoef(*(each.ravel() for each in detail))[0, 1]) < 0.2


@pytest.mark.parametrize("factor", [4, 8, 16])
def test_edges_grow_no_flying_pixels(upsampler, factor):
    def flying(depth):
        return np.sum(np.abs(depth - 2000) < 800)

    soft = cv2.GaussianBlur(DISC_RGB, (0, 0), 1)
    hard = upsampler(DISC[factor // 2 :: factor, factor // 2 :: factor], soft)
    assert flying(hard) == 0
    assert 950 < hard.min() < hard.max() < 3050
    filtered = shrink(DISC, factor)
    assert flying(upsampler(filtered, DISC_RGB)) < 0.05 * flying(bicubic(filtered, *DISC.shape))


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_small_holes_are_filled_and_large_ones_stay_unknown(upsampler, hole):
    small = DISC[4::8, 4::8].copy()
    small[2, 3] = small[14:17, 17:20] = small[22:30, 30:38] = hole
    result, unknown = upsampler(small, DISC_RGB), np.zeros(DISC.shape, bool)
    unknown[176:240, 240:304] = True
    assert np.array_equal(result == np.inf, unknown)
    assert np.abs(np.abs(result[~unknown] - 2000) - 1000).max() < 110
    assert result[120, 148] == pytest.approx(1000, abs=1)


def test_one_wild_value_spoils_nothing_far_from_it(upsampler):
    wild = MILLIMETRES.copy()
    wild[0, 0] = 65535
    assert rmse(*(upsampler(each, RGB)[128:, 128:] for each in (wild, MILLIMETRES))) < 0.005 * np.ptp(TRUTH)


@pytest.mark.parametrize("factor", [3.3, 16])
def test_tiles_leave_no_seams(upsampler, monkeypatch, factor):
    small = bicubic(REAL.depth, *(round(side / factor) for side in REAL.depth.shape))
    whole = upsampler(small, REAL.left)
    monkeypatch.setattr(upsampler_module, "TILE", 400)
    assert 0 < np.abs(upsampler(small, REAL.left) - whole).max() < 0.005 * np.ptp(whole)


def test_files_of_every_kind_keep_their_unit(tmp_path, upsampler):
    metres, levels = MILLIMETRES / np.float32(1000), (SMALL / 16).round().astype(np.uint8)
    save(tmp_path / "depth" / "depth_1.png", MILLIMETRES)
    np.save(tmp_path / "depth" / "0002.npy", metres.astype(float)[..., None])
    write_map(tmp_path / "depth" / "frame-3.depth.pfm", metres)
    save(tmp_path / "depth" / "4_LR_fill_depth.tif", metres)
    save(tmp_path / "depth" / "RGBD_05_output_depth.png", np.dstack([levels] * 3))
    for name in ("color_001", "2", "frame-3.color", "4_RGB", "RGBD_05_ouput_color"):
        save(tmp_path / "rgb" / f"{name}.png", RGB)
    names = stereoforge.upsample(tmp_path / "depth", tmp_path / "rgb", output=tmp_path / "out")
    given = {"depth_1": MILLIMETRES, "RGBD_05_output_depth": levels}
    assert set(names) == {*given, "0002", "frame-3.depth", "4_LR_fill_depth"}
    for name in names:
        expected = upsampler(given.get(name, metres), RGB)
        np.testing.assert_allclose(read_map(tmp_path / "out/depth" / f"{name}.pfm"), expected, rtol=1e-3)
        assert (tmp_path / "out/preview" / f"{name}.png").exists()


def test_one_folder_may_hold_both_and_a_bad_frame_costs_only_itself(tmp_path):
    for frame, depth in enumerate([MILLIMETRES, 0 * MILLIMETRES]):
        save(tmp_path / "in" / f"{frame}_depth.png", depth)
        save(tmp_path / "in" / f"{frame}_rgb.jpg", RGB)
    save(tmp_path / "in" / "7_rgb.jpg", RGB)
    with pytest.raises(StereoforgeError, match=r"(?s)7_rgb.jpg has no partner.*no valid pixel.*1 good frame"):
        stereoforge.upsample(tmp_path / "in", tmp_path / "in", output=tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/depth").iterdir()] == ["0_depth.pfm"]


COLOUR_MAPPED = matplotlib.colormaps["viridis"](SMALL / SMALL.max(), bytes=True)


@pytest.mark.parametrize(
    ("depth", "rgb", "cause"),
    [
        (MILLIMETRES[:24], RGB, "aspect ratios differ. Crop"),
        (MILLIMETRES.T, RGB, "aspect ratios differ. Rotate"),
        (COLOUR_MAPPED, RGB, "colour-mapped"),
        (COLOUR_MAPPED[..., :3] / 255, RGB, "colour-mapped"),
        (RGB, MILLIMETRES, "swapped"),
        (RGB, SMALL, "swapped"),
        (RGB[..., 0], MILLIMETRES, "swapped"),
        (RGB, COLOUR_MAPPED, "colour-mapped"),
        (0 * MILLIMETRES, RGB, "no valid pixel"),
        (np.nan * SMALL, RGB, "no valid pixel"),
        (TRUTH, RGB, "factor of 1, but"),
        (SMALL[::4, ::4], RGB, "factor of 32, but"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, depth, rgb, cause):
    def store(name, array):
        if array.dtype.kind != "f":
            return save(tmp_path / f"{name}.png", np.ascontiguousarray(array))
        np.save(tmp_path / name, array)
        return tmp_path / f"{name}.npy"

    with pytest.raises(StereoforgeError, match=cause):
        stereoforge.upsample(store("first", depth), store("second", rgb), output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_input_is_never_overwritten_nor_metres_rounded(tmp_path):
    depth, rgb = save(tmp_path / "depth" / "0.tif", SMALL / 1000), save(tmp_path / "0.png", RGB)
    with pytest.raises(StereoforgeError, match="could overwrite"):
        stereoforge.upsample(depth, rgb, output=tmp_path)
    with pytest.raises(StereoforgeError, match="whole numbers"):
        stereoforge.upsample(depth, rgb, output=tmp_path / "out", format="png")


def test_the_command_writes_millimetres(tmp_path):
    depth, rgb = save(tmp_path / "tof.png", MILLIMETRES), save(tmp_path / "photo.jpg", RGB)
    assert command("upsample", depth, rgb, "-o", tmp_path / "out", "--format", "png").returncode == 0
    assert rmse(read_map(tmp_path / "out/depth/tof.png"), TRUTH) < 0.85 * rmse(bicubic(SMALL, *TRUTH.shape), TRUTH)
