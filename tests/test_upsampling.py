import numpy as np
import pytest
import torch

from stereoforge.datasets.middlebury import motorcycle
from stereoforge.evaluation.metrics import rmse
from stereoforge.settings.base import Training
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.ssdnet import ClassifierShape, Refinement, SsdNetLosses, SsdNetModel
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.tensors import as_tensor
from stereoforge.training.loop import train
from stereoforge.upsampling.bicubic import bicubic, shrink
from stereoforge.upsampling.data import as_rgbd, trimmed
from stereoforge.upsampling.defects import CLEAN, NOISY, DefectClassifier, imperfect_patches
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


def test_a_short_run_on_rendered_scenes_beats_bicubic_on_a_real_image(tmp_path):
    model, judge = network(), DefectClassifier(ClassifierShape(widths=[8]))
    images = [as_rgbd(each) for each in RenderedScenes(Scenes(size=(128, 256), max_disparity=64), 100, views=["left"])]
    objective = SsdNetObjective(model, judge, SsdNetLosses(), Refinement(every=20))
    budget = Training(steps=250, batch=8, crop=(64, 64), learning_rate=3e-3)
    train(objective, images, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    assert rmse(model.predict(SMALL, REAL.left), REAL.depth) < 0.97 * rmse(
        bicubic(SMALL, *REAL.depth.shape), REAL.depth
    )
