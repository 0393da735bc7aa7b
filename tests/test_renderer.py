import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import POSITIONS
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis import textures
from stereoforge.synthesis.layout import Stage
from stereoforge.synthesis.materials import illuminate, paint
from stereoforge.synthesis.raycast import CARD, Camera
from stereoforge.synthesis.renderer import RenderedScenes, Scene
from stereoforge.tensors import as_map, as_tensor

SMALL = Scenes(size=(64, 128), max_disparity=32)


def wall_and_card():
    """A wall at disparity 2 and, at disparity 10, a card over columns 50.25 to 70.25 and every row."""
    stage = Stage(np.random.default_rng(0), Camera(64, 128, 100.0, 60.25, 32.0), 2.0, 10.0)
    surfaces = np.concatenate([stage.plane(0, 0, 2.0), stage.plane(60.25, 32, 10.0)])
    surfaces["kind"][1], surfaces["extent"][1] = CARD, (1, 10, 1e-6)
    paint(stage, surfaces)
    surfaces["colour"], surfaces["mix"] = [[0] * 3, [0.8] * 3], 0
    surfaces["grain"] = surfaces["gloss"] = surfaces["mirror"] = 0
    return Scene(stage.camera, surfaces, illuminate(stage)._replace(ambient=1.0, strength=0.0))


@pytest.mark.parametrize("position", POSITIONS.values())
def test_disparity_is_exact_from_every_position(position):
    _, disparity = wall_and_card().view(position)
    on_card = np.abs(np.arange(128) + 10 * position - 60.25) < 10
    np.testing.assert_allclose(disparity, np.tile(np.where(on_card, 10, 2), (64, 1)), rtol=1e-6)


def test_occlusion_is_exact():
    assert np.flatnonzero(~wall_and_card().visible(1.0)[5]).tolist() == [0, 1, *range(43, 51)]


def test_edges_are_anti_aliased():
    image, _ = wall_and_card().view(0.0)
    assert image[5, 49:52, 0].tolist() == [0, 51, 204]  # the card covers a quarter of column 50


@given(st.integers(0, 10**6), st.sampled_from(["varied", "street"]), st.sampled_from([0, 1]))
def test_disparities_stay_in_range(seed, layout, harsh):
    scene = Scene.random(Scenes(size=(64, 128), max_disparity=48, layout=layout, harsh=harsh), seed)
    assert 0 < scene.view(0.0)[1].min() <= scene.view(0.0)[1].max() <= 48
    assert min(scene.view(position)[1].min() for position in (-1.0, 2.0)) > 1e-4  # every ray met something


def test_scenes_span_near_zero_to_192():
    maps = [each.truth for each in RenderedScenes(Scenes(size=(128, 512), max_disparity=192), 60, views=["left"])]
    assert min(each.min() for each in maps) < 0.5
    assert 170 < max(each.max() for each in maps) <= 192


@pytest.mark.parametrize("view", ["ll", "centre", "right", "rr"])
def test_the_truth_rebuilds_the_left_view_best(view):
    errors = np.zeros(3)
    for seed in range(8):
        scene, offset = Scene.random(SMALL, seed), POSITIONS[view]
        (left, disparity), (other, _), seen = scene.view(0.0), scene.view(offset), scene.visible(offset)
        for index, slip in enumerate((-0.5, 0, 0.5)):
            rebuilt = backward_warp(as_tensor(other), as_tensor(disparity) + slip / offset, offset)
            errors[index] += as_map((rebuilt - as_tensor(left)).abs().mean(1, keepdim=True))[seen].mean() / 8
    assert errors[1] < min(0.8 * errors[0], 0.8 * errors[2], 0.02)


def test_ray_cast_occlusion_agrees_with_the_z_buffer(scenes):
    assert np.mean([each.visible == as_map(masks.visible(as_tensor(each.truth))) for each in scenes]) > 0.97


def test_a_seed_fixes_the_scene_and_streams_differ():
    first, again, test = (RenderedScenes(SMALL, 1, stream=stream)[0] for stream in ("train", "train", "test"))
    assert np.array_equal(first.right, again.right)
    assert not np.array_equal(first.right, test.right)


def test_the_test_pair_is_never_a_texture(monkeypatch):
    monkeypatch.setattr("skimage.data.stereo_motorcycle", lambda: pytest.fail("the test pair was read"))
    assert len(textures.texture_bank.__wrapped__()) == textures.TEXTURE_COUNT
