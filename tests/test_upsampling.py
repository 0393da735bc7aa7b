import numpy as np
import pytest
import torch

from stereoforge import Upsampler
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.evaluation.metrics import rmse
from stereoforge.io.models import save_model
from stereoforge.io.shards import write_shards
from stereoforge.sample import Sample
from stereoforge.settings.base import Training
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.ssdnet import ClassifierShape, Refinement, SsdNetLosses, SsdNetModel
from stereoforge.settings.upsampler import UpsamplerShape
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.synthesis.rgbd import recorded
from stereoforge.tensors import as_tensor
from stereoforge.training.loop import train
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import as_rgbd, rgbd_corpus, sensor_corpus, trimmed
from stereoforge.upsampling.defects import CLEAN, NOISY, DefectClassifier, imperfect_patches
from stereoforge.upsampling.fast import FastUpsampler
from stereoforge.upsampling.fast_objective import UpsamplerObjective
from stereoforge.upsampling.guided import guided_filter
from stereoforge.upsampling.objective import SsdNetObjective
from stereoforge.upsampling.sphere import exp_map, spherical_distance
from stereoforge.upsampling.ssdnet import SsdNet

REAL = trimmed(as_rgbd(motorcycle()), 8)
SMALL = shrink(REAL.depth, 8)


def network(local_contrast=True):
    return SsdNet(SsdNetModel(width=32, heads=2, blocks=1, patch=4, local_contrast=local_contrast, factor=8))


def test_the_sphere():
    quarter_turn = torch.tensor([torch.pi / 2, 0]).view(1, 2, 1, 1)
    assert exp_map(quarter_turn).flatten().tolist() == pytest.approx([1, 0, 0], abs=1e-6)
    distances = [spherical_distance(quarter_turn, factor * quarter_turn).item() for factor in (1, 0, -1)]
    assert distances == pytest.approx([0, 1, 2], abs=1e-5)


def test_untrained_it_is_pillows_bicubic():
    np.testing.assert_allclose(network().predict(SMALL, REAL.left), bicubic(SMALL, *REAL.depth.shape), atol=1e-3)


@pytest.mark.parametrize("local_contrast", [False, True])
def test_the_output_follows_the_inputs_unit(local_contrast):
    model, small, rgb = network(local_contrast), as_tensor(SMALL[:8, :8]), as_tensor(REAL.left[:64, :64])
    torch.nn.init.normal_(model.decode_depth[-2].weight, std=0.01)
    torch.testing.assert_close(
        model(1000 * small + 50, rgb).depth, 1000 * model(small, rgb).depth + 50, rtol=1e-3, atol=0
    )


def test_blurring_a_flat_patch_leaves_it_clean():
    _, defects = imperfect_patches(torch.ones(64, 1, 64, 64), torch.ones(64, 3, 64, 64))
    assert set(defects.tolist()) == {CLEAN, NOISY}


def terms(epochs_left=0, **weights):
    judge = DefectClassifier(ClassifierShape(widths=[8]))
    judge.body[-1].bias.data[NOISY] = 100
    batch = {"depth": as_tensor(REAL.depth[:64, :64]), "left": as_tensor(REAL.left[:64, :64])}
    objective = SsdNetObjective(network(), judge, SsdNetLosses(**weights), Refinement(every=10))
    return objective(batch | {"epochs_left": torch.tensor(epochs_left)})


def test_refinement_runs_in_every_mth_epoch():
    assert [left for left in (0, 1, 5, 10, 19) if terms(left)["contrast"] > 0] == [0, 10]
    assert [left for left in (0, 1, 5) if terms(left, every=5)["contrast"] > 0] == [0, 5]


def test_an_ablation_drops_its_term():
    assert set(terms(decomposition=0)) == {"depth", "rgb", "contrast"}
    assert set(terms(contrast=0)) == {"depth", "rgb", "decomposition"}


def test_the_guided_filter_recovers_depth_that_is_linear_in_colour():
    depth = REAL.left @ np.float32([1, -2, 0.5])
    small = shrink(depth, 4)
    assert rmse(guided_filter(small, REAL.left, ridge=1e-7), depth) < 0.05 * rmse(bicubic(small, *depth.shape), depth)


def test_a_real_sensors_depth_is_trained_on_and_else_a_simulated_ones(tmp_path, scenes):
    real = Sample("real", {"left": REAL.left}, depth=REAL.depth, coarse=np.full((9, 12), 7, np.float32))
    write_shards(tmp_path / "mixed", [scenes[0], real])
    write_shards(tmp_path / "rendered", scenes[:1])
    assert [each.name for each in rgbd_corpus(tmp_path / "mixed")] == [scenes[0].name, "real"]
    (sample,) = sensor_corpus(tmp_path / "mixed", 0)
    np.testing.assert_allclose(sample.coarse, np.full(REAL.depth.shape, 7), rtol=1e-5)
    first, again = (sensor_corpus(tmp_path / "rendered", 0)[0] for _ in range(2))
    assert np.array_equal(first.coarse, again.coarse)
    assert 0 < rmse(first.coarse, first.depth) < 0.15 * np.ptp(first.depth)


def test_the_fast_upsampler_learns_from_rendered_scenes(tmp_path):
    model, scenes = (
        FastUpsampler(UpsamplerShape(widths=[32, 32, 48], rounds=1)),
        Scenes(size=(96, 96), max_disparity=48),
    )
    images = [recorded(each, 0) for each in RenderedScenes(scenes, 60, views=["left"])]
    budget = Training(steps=150, batch=4, crop=(64, 64), optimiser="muon", learning_rate=3e-3)
    train(UpsamplerObjective(model), images, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    save_model(model, tmp_path / "model.safetensors", origin={})
    plain = rmse(bicubic(SMALL, *REAL.depth.shape), REAL.depth)
    assert rmse(Upsampler(tmp_path)(SMALL, REAL.left), REAL.depth) < 0.95 * plain


def test_a_short_run_on_rendered_scenes_beats_bicubic_on_a_real_image(tmp_path):
    model, judge = network(), DefectClassifier(ClassifierShape(widths=[8]))
    images = [as_rgbd(each) for each in RenderedScenes(Scenes(size=(128, 256), max_disparity=64), 100, views=["left"])]
    objective = SsdNetObjective(model, judge, SsdNetLosses(), Refinement(every=20))
    budget = Training(steps=150, batch=8, crop=(64, 64), optimiser="muon", learning_rate=3e-3)
    train(objective, images, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    assert rmse(model.predict(SMALL, REAL.left), REAL.depth) < 0.97 * rmse(
        bicubic(SMALL, *REAL.depth.shape), REAL.depth
    )
