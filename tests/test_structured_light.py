import numpy as np
import pytest
import torch

from stereoforge import StereoforgeError
from stereoforge.backbones.backbone import Backbone
from stereoforge.backbones.raft import row_correlation
from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import Sample
from stereoforge.settings.matcher import BackboneShape
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.structured_light import Augmentation, BlockMatching, Guidance, Projector
from stereoforge.stereo.hints import interpolate_hints
from stereoforge.structured_light.matching import match_speckle
from stereoforge.structured_light.recipe import Guided, vary
from stereoforge.structured_light.simulated import with_projector
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.synthesis.speckle import capture, dot_pattern
from stereoforge.tensors import as_map, as_tensor, collate, on_device
from stereoforge.training.batches import random_crop

SCENES = RenderedScenes(Scenes(size=(192, 384), max_disparity=64), 6, stream="validation")


@pytest.mark.parametrize("shift", [-7.25, 0, 4.5])
def test_a_shift_of_either_sign_is_found_to_a_fraction_of_a_pixel(shift):
    pattern = dot_pattern(64, 128, 0.1, np.random.default_rng(0))
    live = as_map(backward_warp(as_tensor(pattern), as_tensor(np.full_like(pattern, shift))))
    found = match_speckle(0.3 * live + np.linspace(0, 1, 128), pattern, range(-16, 17), BlockMatching())[:, 20:-20]
    assert np.abs(found - shift).mean() < 0.15


def test_hints_from_the_dots_land_on_the_left_views_truth():
    errors = np.stack(
        [np.abs(with_projector(each, Projector(), BlockMatching(), 64, 0).hints - each.truth) for each in SCENES]
    )
    assert np.isfinite(errors).mean() > 0.5
    assert np.mean(errors[np.isfinite(errors)] < 1) > 0.85


@pytest.mark.parametrize(("projector", "most"), [(Projector(power=0), 0.01), (Projector(sunlight=100), 0.05)])
def test_without_visible_dots_nearly_all_is_rejected(projector, most):
    assert (
        np.mean([np.isfinite(with_projector(each, projector, BlockMatching(), 64, 0).hints) for each in SCENES]) < most
    )


def test_a_near_post_throws_a_shadow_to_its_right():
    truth = np.full((8, 128), 8, np.float32)
    truth[:, 60:80] = 28  # at columns 32 to 51 of the right view, where the left view sees no further than 71
    white = np.full((8, 128, 3), 255, np.uint8)
    projector, floodlight = Projector(position=0.5, ambient=0.1, noise=0), np.ones((8, 160), np.float32)
    image = capture(
        Sample("post", {"left": white, "right": white}, truth), floodlight, projector, np.random.default_rng(0)
    )
    assert np.flatnonzero(image[4, :, 0] < 50).tolist() == list(range(52, 62))


@pytest.mark.parametrize(("name", "options"), [("psmnet", {}), ("raft_stereo", {"cosine": True})])
def test_hints_change_a_backbones_answer_and_no_hints_do_not(scenes, name, options):
    model, (scene, *_) = Backbone(BackboneShape(name=name, options=options)), scenes
    batch = {key: on_device(tensor, "cpu") for key, tensor in collate(scenes[:2]).items()}
    terms = Guided(model, 32, Guidance(hinted=1, speckled=0.5, hint_rate=0.1), Augmentation())(batch)
    assert all(each.isfinite().all() for each in torch.autograd.grad(terms["disparity"], list(model.parameters())))
    passive, empty, guided = (
        model.eval().predict(scene.left, scene.right, 32, hints)
        for hints in (None, np.full_like(scene.truth, np.inf), scene.truth)
    )
    np.testing.assert_array_equal(empty, passive)
    assert not np.array_equal(guided, passive)


def test_rafts_hinted_peak_lies_at_the_right_views_column(monkeypatch):
    seen, image = [], torch.rand(1, 3, 64, 128)
    monkeypatch.setattr("stereoforge.backbones.raft.look_up", lambda pyramid, _: seen.append(pyramid[0]) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Backbone(BackboneShape(name="raft_stereo", options={"cosine": True}))(image, image, 32, image[:, :1] * 0 + 20)
    assert (seen[0][0, :, 5:, 1:-1].argmax(-1) == torch.arange(27)).float().mean() > 0.95


def test_the_cosine_correlation_is_never_negative():
    own = torch.randn(1, 8, 2, 6)
    assert row_correlation(torch.cat([own, -own]), cosine=True).min() == pytest.approx(0, abs=1e-6)


def test_a_backbone_without_hints_says_so():
    image = torch.rand(1, 3, 64, 64)
    with pytest.raises(StereoforgeError, match="takes no `hints`"):
        Backbone(BackboneShape(name="stereonet"))(image, image, 32, image[:, :1])


def test_four_changes_at_even_chances_leave_one_image_in_sixteen_alone():
    images = torch.rand(1, 3, 8, 8).expand(4000, -1, -1, -1)
    untouched = (vary(images, Augmentation()) == images).flatten(1).all(1)
    assert untouched.float().mean() == pytest.approx(1 / 16, abs=0.015)


def test_half_the_crops_are_shrunk_and_their_disparity_with_them():
    wall, rng = np.zeros((200, 200, 3), np.uint8), np.random.default_rng(0)
    sample = Sample("wall", {"left": wall}, np.full((200, 200), 10, np.float32))
    scales = np.array([random_crop(sample, 64, 64, rng, shrink=0.53).truth.mean() / 10 for _ in range(200)])
    assert np.mean(scales == 1) == pytest.approx(0.5, abs=0.1)
    assert 0.52 < scales.min() < 0.58


def test_interpolation_takes_the_nearest_hint():
    hints = np.full((9, 20), np.inf, np.float32)
    hints[4, 2], hints[4, 17] = 3, 8
    assert interpolate_hints(hints)[0].tolist() == [3] * 10 + [8] * 10
