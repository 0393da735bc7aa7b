from dataclasses import replace

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler
from hypothesis import given
from hypothesis import strategies as st
from rigs import rendered

from stereoforge import ViewGenerator
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.evaluation.metrics import psnr
from stereoforge.evaluation.views import measured_position
from stereoforge.generation.dms import DirectionObjective, DirectionPrompted
from stereoforge.generation.fast import FastGenerator, FastObjective
from stereoforge.generation.fillers import baseline_fillers, filled_views
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.generation.genstereo_pipeline import GenStereoPipeline
from stereoforge.generation.loading import load_painter
from stereoforge.generation.noise import Noised
from stereoforge.generation.views import load_predict, matched_views, prompted_views
from stereoforge.generation.warping import complete, merge_views, warp_view
from stereoforge.geometry.resize import crop, resize
from stereoforge.sample import POSITIONS, Sample
from stereoforge.settings.base import Training
from stereoforge.settings.generation import (
    STARTER_GENERATOR,
    Diffusion,
    FastShape,
    GenStereoShape,
    GenStereoTraining,
    Scratch,
)
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.tensors import as_image, as_map, as_tensor
from stereoforge.training.loop import train

BASELINES = baseline_fillers(None)


def gain(paint, samples):
    """In dB over background fill."""
    made = [(filled_views(BASELINES | {"ours": paint}, each, 0), each.right) for each in samples]
    return np.mean([psnr(views["ours"], true) - psnr(views["background"], true) for views, true in made])


def test_the_warp_is_exact_to_a_fraction_of_a_pixel():
    ramp = torch.arange(16.0).expand(1, 3, 2, 16)
    view = warp_view(ramp, torch.full((1, 1, 2, 16), 2.25))
    assert view.known[0, 0, 0].tolist() == [True] * 14 + [False] * 2
    torch.testing.assert_close(view.filled[..., :13], ramp[..., :13] + 2.25)


def test_unknown_disparity_is_a_hole_not_an_unshifted_pixel():
    view = warp_view(torch.ones(1, 3, 2, 8), torch.full((1, 1, 2, 8), torch.inf))
    assert not view.blank.any()
    assert view.filled.isfinite().all()


@given(st.integers(0, 1000), st.floats(0, 0.98))
def test_completing_a_disparity_keeps_what_is_known_and_makes_up_no_value(seed, missing):
    rng = np.random.default_rng(seed)
    disparity = rng.uniform(1, 9, (6, 7)).astype(np.float32)
    disparity.flat[1:][rng.random(41) < missing] = np.inf
    filled, known = as_map(complete(as_tensor(disparity))), np.isfinite(disparity)
    assert np.array_equal(filled[known], disparity[known])
    assert np.isin(filled, disparity[known]).all()


def test_two_real_views_leave_nothing_of_a_wall_to_invent_between_them():
    wall, disparity = torch.rand(1, 3, 4, 40), torch.full((1, 1, 4, 32), 8.0)
    merged = merge_views(warp_view(wall[..., :32], disparity, 0.5), warp_view(wall[..., 8:], disparity, -0.5))
    assert merged.known.all()
    assert torch.equal(merged.filled, wall[..., 4:36])


def test_untrained_genstereo_is_the_filled_warp_at_any_size(tmp_path, scenes):
    model = GenStereo(GenStereoShape(scratch=Scratch(widths=[16, 16], patch=4, noise_levels=2), steps=2))
    model.pipeline.save_pretrained(tmp_path)
    fillers = BASELINES | {"genstereo": GenStereoPipeline.from_pretrained(tmp_path).paint}
    views = filled_views(fillers, crop(scenes[0], 0, 0, 61, 127), 0)
    assert np.abs(views["genstereo"].astype(int) - views["background"]).max() <= 1


@pytest.mark.parametrize("matcher", [None, STARTER_MATCHER], ids=["sgbm", "starter"])
def test_matched_views_lie_where_the_true_ones_do_and_never_see_the_truth(scenes, matcher):
    paint, predict = load_painter(STARTER_GENERATOR).paint, load_predict(matcher)
    made = [matched_views(paint, predict, replace(each, disparity=0 * each.truth), 0, 32) for each in scenes]
    assert all(np.array_equal(ours.truth, predict(ours.left, ours.right, 32)) for ours in made)
    for view in ("ll", "centre", "rr"):
        places = [measured_position(true, ours.views[view]) for ours, true in zip(made, scenes, strict=True)]
        assert np.median(places) == pytest.approx(POSITIONS[view], abs=0.05)


def test_the_measured_position_of_a_true_view_is_its_cameras(scenes):
    for view, position in POSITIONS.items():
        assert measured_position(scenes[0], scenes[0].views[view]) == pytest.approx(position, abs=0.021)


def test_training_genstereo_improves_on_the_filled_warp(tmp_path, scenes):
    scratch = Scratch(widths=[32, 32, 32], patch=2, noise_levels=2)
    model = GenStereo(GenStereoShape(scratch=scratch, steps=1, guidance=1, reference_unet=False))
    budget = Training(steps=150, batch=4, crop=(64, 128), learning_rate=1e-3)
    objective = GenStereoObjective(model, GenStereoTraining(data="a", model=model.settings, training=budget))
    train(objective, scenes, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    assert gain(model.pipeline.paint, scenes) > 0.1


def test_training_the_fast_generator_improves_on_the_filled_warp(tmp_path, scenes):
    model = FastGenerator(FastShape(widths=[16] * 5))
    budget = Training(steps=120, batch=4, crop=(64, 128), learning_rate=5e-3, checkpoint_every=60)
    watch = lambda: {"gain": float(gain(model.paint, scenes))}  # noqa: E731
    history = train(FastObjective(model), scenes, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt", watch=watch)
    halfway, final = (row["gain"] for row in history if "gain" in row)
    assert final > max(halfway, 0.3)


def test_the_starter_beats_background_fill_on_a_real_pair_and_leaves_the_rest_alone():
    sample, painter = motorcycle(), load_painter(STARTER_GENERATOR)
    assert gain(painter.paint, [sample]) > 0.7
    view = warp_view(as_tensor(sample.left), complete(as_tensor(sample.truth)))
    untouched = ~as_map(view.rimmed_holes)
    assert untouched.mean() > 0.5
    assert np.array_equal(as_image(painter.paint(view, None))[untouched], as_image(view.filled)[untouched])


def test_sampling_runs_the_u_net_once_and_further_steps_add_texture(scenes):
    painter, calls = load_painter(STARTER_GENERATOR), []
    painter.body.register_forward_hook(lambda *_: calls.append(1))
    view = warp_view(as_tensor(scenes[0].left), as_tensor(scenes[0].truth))
    smooth, textured = (painter.paint(view, torch.Generator().manual_seed(0), steps=steps) for steps in (1, 4))
    assert len(calls) == 2
    assert textured.diff(dim=2).abs().sum() > smooth.diff(dim=2).abs().sum()


def test_a_large_view_keeps_its_own_pixels_outside_the_holes():
    sample = resize(rendered(), 1024, 1536)
    ours = ViewGenerator()(sample.left, sample.truth)
    warped = filled_views({"background": BASELINES["background"]}, sample, 0)["background"]
    assert (ours.image == warped).all(2)[~ours.invented].mean() > 0.95
    assert psnr(ours.image, sample.right) > psnr(warped, sample.right)


def test_the_clean_latent_is_recovered_from_the_velocity():
    clean = torch.randn(8, 4, 2, 2)
    noised = Noised.draw(DDIMScheduler(prediction_type="v_prediction", rescale_betas_zero_snr=True), clean)
    torch.testing.assert_close(noised.clean_from(noised.target), clean, atol=1e-4, rtol=0)


def test_dms_learns_which_way_each_prompt_moves_and_enlarging_shortens_the_step(tmp_path):
    walls = torch.nn.functional.interpolate(torch.rand(17, 3, 8, 9), scale_factor=8, mode="bilinear")
    walls = (255 * walls).byte().permute(0, 2, 3, 1).numpy()
    truth = np.full((64, 64), 4, np.float32)
    *pairs, held_out = (
        Sample(str(i), {"left": wall[:, 4:68], "right": wall[:, 8:72]}, truth) for i, wall in enumerate(walls)
    )
    model = DirectionPrompted(Diffusion(scratch=Scratch(widths=[32, 32], patch=2, noise_levels=2), steps=1))
    budget = Training(steps=150, batch=2, crop=(64, 64), learning_rate=3e-3)
    train(DirectionObjective(model), pairs, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    made = prompted_views(model.pipeline, held_out, 0).views
    ll, centre, rr = (measured_position(held_out, made[view]) for view in ("ll", "centre", "rr"))
    assert (ll, rr) == pytest.approx((-1, 2), abs=0.2)
    assert 0.3 < centre < rr - 1
