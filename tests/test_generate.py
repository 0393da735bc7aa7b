"""`stereoforge generate`, as users call it."""

import json

import cv2
import numpy as np
import pytest
import torch
from rigs import command, save, save_video
from transformers import DepthAnythingConfig, DepthAnythingForDepthEstimation, Dinov2Config

from stereoforge import StereoforgeError, generate
from stereoforge.generation.relative import load_depth_model, sharpen
from stereoforge.io.images import read_image, read_map, read_values
from stereoforge.io.models import save_model
from stereoforge.io.writers import write_map
from stereoforge.mono.network import MonoDepth
from stereoforge.settings.dms import MonoShape

PHOTO = np.random.default_rng(0).integers(0, 256, (75, 110, 3), np.uint8)
CARD = np.full((75, 110), 4, np.float32)  # a wall, with a card in front of it
CARD[20:50, 40:70] = 12


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "my photo.png", PHOTO)


def stored(folder, values, name="map.pfm"):
    if name.endswith(".png"):
        if values.ndim == 3 and values.dtype == np.uint16:  # which Pillow cannot write
            cv2.imwrite(str(folder / name), values)
            return folder / name
        return save(folder / name, values)
    write_map(folder / name, values)
    return folder / name


def depth_anything(folder, **options):
    backbone = Dinov2Config(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=2,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    sizes = {"reassemble_hidden_size": 16, "neck_hidden_sizes": [8] * 4, "fusion_hidden_size": 8, "head_hidden_size": 8}
    config = DepthAnythingConfig(backbone_config=backbone, initializer_range=0.2, **sizes, **options)
    torch.manual_seed(0)
    network = DepthAnythingForDepthEstimation(config)
    network.head.conv3.weight.data.abs_().mul_(0.01)
    network.save_pretrained(folder)
    return folder


def test_each_view_has_its_disparity_and_mask_where_geometry_puts_them(tmp_path, photo):
    options = "--views", "right, LL,rr,center", "--side-by-side", "--anaglyph", "--seed", "7"
    result = command("generate", photo, "-o", tmp_path / "out", "--disparity", stored(tmp_path, CARD), *options)
    assert result.returncode == 0, result.stderr
    out = tmp_path / "out"
    for view, wall, card in (("right", 4, 12), ("ll", -4, -12), ("rr", 8, 24), ("centre", 2, 6)):
        image, disparity = read_image(out / view / photo.name), read_map(out / f"{view}_disparity/my photo.pfm")
        assert image.shape == PHOTO.shape
        assert np.array_equal(image[:15, 20:90], PHOTO[:15, 20 + wall : 90 + wall])
        assert np.array_equal(image[23:47, 43 - card : 67 - card], PHOTO[23:47, 43:67])
        assert np.flatnonzero(disparity[30] == 12).tolist() == list(range(40 - card, 70 - card))
        invented = read_values(out / f"{view}_mask" / photo.name) == 255
        assert invented.sum() == 75 * abs(wall) + 30 * abs(card - wall)
    right = read_image(out / "right" / photo.name)
    assert np.array_equal(read_image(out / "side_by_side" / photo.name), np.hstack([PHOTO, right]))
    assert np.array_equal(read_image(out / "anaglyph" / photo.name)[..., 1:], right[..., 1:])
    assert json.loads((out / "generated/my photo.json").read_text())["seed"] == 7


@pytest.mark.parametrize(
    ("values", "name", "options"),
    [
        (CARD[None].astype(np.float64), "map.npy", {}),
        ((256 * CARD).astype(np.uint16), "map.png", {}),
        ((4 * CARD).astype(np.uint8), "map.png", {"divisor": 4}),
        (np.dstack([CARD, CARD, CARD, 0 * CARD + 255]).astype(np.uint8), "map.png", {"divisor": 1}),
        (np.dstack([256 * CARD] * 3).astype(np.uint16), "map.png", {}),
        (-CARD, "map.npy", {"divisor": -1}),
        (np.where(np.arange(110) < 5, np.nan, CARD), "map.npy", {}),
    ],
    ids=["batch", "kitti", "middlebury", "rgba", "16-bit rgb", "flow", "nan"],
)
def test_every_way_of_saving_a_disparity_gives_one_view(tmp_path, photo, values, name, options):
    generate(photo, output=tmp_path / "a", disparity=stored(tmp_path, CARD))
    generate(photo, output=tmp_path / "b", disparity=stored(tmp_path, values, name), **options)
    assert np.array_equal(*(read_image(tmp_path / folder / "right" / photo.name) for folder in "ab"))


@pytest.mark.parametrize("shift", [0, 6])
def test_a_constant_disparity_is_a_shift(tmp_path, photo, shift):
    generate(photo, output=tmp_path, disparity=stored(tmp_path, 0 * CARD + shift))
    assert np.array_equal(read_image(tmp_path / "right" / photo.name)[:, :100], PHOTO[:, shift : 100 + shift])


@pytest.mark.parametrize(
    ("values", "name", "options", "message"),
    [
        (CARD[::2, ::2], "map.pfm", {}, "is 55×38, but the image is 110×75"),
        (CARD[::2, ::2], "map.pfm", {"scale": 0.1}, "is 55×38, but the image is 110×75"),
        (CARD * np.inf, "map.pfm", {}, "No pixel of"),
        (CARD * np.nan, "map.pfm", {"scale": 0.1}, "No pixel of"),
        (np.zeros_like(CARD, np.uint16), "map.png", {}, "No pixel of"),
        (0 * CARD + 3, "map.pfm", {"scale": 0.1}, "the same everywhere"),
        (CARD.astype(np.uint8), "map.png", {}, "no known unit"),
        (CARD.astype(str), "map.npy", {}, "not hold real numbers"),
        (CARD / 12, "map.pfm", {}, "looks normalised"),
        (-CARD, "map.pfm", {}, "negative throughout"),
        (256 * CARD, "map.pfm", {}, "more than the image's width"),
        (PHOTO, "map.png", {"scale": 0.1}, "coloured picture"),
        (CARD, "map.pfm", {"views": "left"}, "must list some of"),
        (CARD, "map.pfm", {"scale": 5}, "share of the width"),
        (CARD, "map.pfm", {"steps": 50}, "cannot take 50 steps"),
        (CARD, "map.pfm", {"depth_model": "any"}, "not both"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, photo, values, name, options, message):
    with pytest.raises(StereoforgeError, match=message):
        generate(photo, output=tmp_path / "out", disparity=stored(tmp_path, values, name), **options)
    assert not (tmp_path / "out").exists()


def test_a_relative_map_is_scaled_to_a_share_of_the_width_and_its_zero_is_the_farthest(tmp_path, photo):
    relative = stored(tmp_path, np.where(CARD > 4, 255, 0).astype(np.uint8), "map.png")
    generate(photo, output=tmp_path, disparity=relative, scale=0.1)
    np.testing.assert_allclose(read_map(tmp_path / "disparity/my photo.pfm"), 11 * (CARD > 4), rtol=1e-6)


def test_blurred_depth_edges_become_steps_and_slopes_stay():
    ramp = np.tile(np.clip(5 * (np.arange(40, dtype=np.float32) - 20), 0, 15), (9, 1))
    assert set(sharpen(ramp).flat) == {0, 15}
    slope = np.tile(0.2 * np.arange(40, dtype=np.float32), (9, 1))
    assert np.array_equal(sharpen(slope), slope)


@pytest.mark.parametrize("ours", [True, False])
def test_a_depth_model_gives_a_video_its_disparity(tmp_path, ours):
    if ours:
        network = MonoDepth(MonoShape(widths=[8] * 5, size=(64, 64))).eval()
        save_model(network, tmp_path / "depth/model.safetensors", origin={})
    else:
        depth_anything(tmp_path / "depth")
    video = save_video(tmp_path / "clip.avi", [PHOTO[:74]] * 3)
    names = generate(video, output=tmp_path / "out", depth_model=tmp_path / "depth", scale=0.2)
    assert names == ["clip_000000", "clip_000001", "clip_000002"]
    disparity = read_map(tmp_path / "out/disparity/clip_000002.pfm")
    assert (disparity.shape, disparity.min(), disparity.max()) == ((74, 110), 0, pytest.approx(22))
    assert read_image(tmp_path / "out/right/clip_000002.png").shape == (74, 110, 3)


def test_a_metric_models_depth_is_inverted(tmp_path):
    kinds = {"relative": {}, "metric": {"depth_estimation_type": "metric", "max_depth": 20}}
    maps = [load_depth_model(depth_anything(tmp_path / name, **options))(PHOTO) for name, options in kinds.items()]
    assert np.corrcoef(*(each.ravel() for each in maps))[0, 1] < -0.8


def test_a_depth_model_that_is_not_there_is_an_error_not_a_random_one(tmp_path, photo, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    result = command("generate", photo, "-o", tmp_path / "out")
    assert result.returncode == 1
    assert "Cannot load the pretrained model 'depth-anything/Depth-Anything-V2-Small-hf'" in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_folder_goes_on_past_a_frame_without_a_disparity_and_keeps_its_inputs(tmp_path):
    for number in range(3):
        save(tmp_path / f"left/{number}.png", PHOTO)
    maps = [stored(tmp_path, CARD, f"disparity/{number:03d}.pfm") for number in (0, 2)]
    with pytest.raises(StereoforgeError, match=r"(?s)named 1, but it has 0.*2 good frame"):
        generate(tmp_path / "left", output=tmp_path, disparity=tmp_path / "disparity")
    assert sorted(path.name for path in (tmp_path / "right").iterdir()) == ["0.png", "2.png"]
    assert sorted((tmp_path / "disparity").iterdir()) == maps


@pytest.mark.parametrize("real", ["right/0.png", "disparity/0.pfm"])
def test_real_views_and_measurements_are_never_overwritten(tmp_path, real):
    left, before = (
        save(tmp_path / "left/0.png", PHOTO),
        stored(tmp_path, CARD.astype(np.uint8) if "png" in real else CARD, real).read_bytes(),
    )
    with pytest.raises(StereoforgeError, match="were not generated"):
        generate(left, output=tmp_path, disparity=stored(tmp_path, 2 * CARD))
    assert (tmp_path / real).read_bytes() == before
    for _ in range(2):  # its own results it may replace
        assert generate(left, output=tmp_path / "out", disparity=tmp_path / "map.pfm") == ["0"]
