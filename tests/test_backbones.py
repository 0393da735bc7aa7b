import numpy as np
import pytest
import torch
from torch import nn

from stereoforge import StereoforgeError
from stereoforge.backbones.backbone import Backbone
from stereoforge.backbones.common import shifted
from stereoforge.backbones.raft import RADIUS, correlation_pyramid, look_up, row_correlation
from stereoforge.io.models import save_model
from stereoforge.settings.dms import MultiViewLoss, Sources
from stereoforge.settings.matcher import BACKBONES, BackboneShape
from stereoforge.stereo.multiview import MultiView
from stereoforge.stereo.start import load_backbone
from stereoforge.stereo.supervised import labelled_terms
from stereoforge.tensors import collate, on_device


class OwnNetwork(nn.Module):
    def __init__(self, start=0.0, stride=1):
        super().__init__()
        self.layer = nn.Conv2d(6, 1, 1, stride)
        nn.init.constant_(self.layer.bias, start)

    def forward(self, left, right, max_disparity):
        return 20 * self.layer(torch.cat([left, right], 1) - 0.5)


OWN = "test_backbones:OwnNetwork"


@pytest.fixture
def batch(scenes):
    return {key: on_device(tensor, "cpu") for key, tensor in collate(scenes[:2]).items()}


def test_the_volume_holds_the_right_view_at_x_minus_d():
    assert shifted(torch.arange(1.0, 5).view(1, 1, 1, 4), 3)[0, 0, :, 0].tolist() == [
        [1, 2, 3, 4],
        [0, 1, 2, 3],
        [0, 0, 1, 2],
    ]


def test_rafts_lookup_peaks_at_the_true_disparity():
    left = torch.randn(1, 128, 2, 32)
    pairs = row_correlation(torch.cat([left, left.roll(-5, -1)]))
    reads = look_up(correlation_pyramid(pairs), torch.full((1, 1, 2, 32), 5.0))
    assert (reads[:, : 2 * RADIUS + 1].argmax(1)[..., 5:] == RADIUS).all()


@pytest.mark.parametrize("name", [*BACKBONES, OWN])
def test_a_small_backbone_learns_predicts_any_size_and_reloads(tmp_path, scenes, batch, name):
    model = Backbone(shape := BackboneShape(name=name))
    optimiser, losses = torch.optim.Adam(model.parameters(), 3e-3), []
    for _ in range(20):
        terms = labelled_terms(model(batch["left"], batch["right"], 32), batch["disparity"], 32)
        optimiser.zero_grad()
        sum(terms.values()).backward()
        optimiser.step()
        losses.append(terms["disparity"].item())
    assert losses[-1] < 0.8 * losses[0]

    terms = MultiView(model, 32, Sources(data="", views=["ll", "centre"]), MultiViewLoss())(batch)
    assert ("attention" in terms) == (name == "pasmnet")
    gradients = torch.autograd.grad(terms["photometric"], list(model.parameters()), allow_unused=True)
    assert all(each is not None and each.isfinite().all() for each in gradients)

    save_model(model.eval(), tmp_path / "model.safetensors", origin={})
    pair = scenes[0].left[:50, :99], scenes[0].right[:50, :99]
    disparity = model.predict(*pair, 32)
    assert disparity.shape == (50, 99)
    np.testing.assert_allclose(load_backbone(tmp_path, shape).cpu().predict(*pair, 32), disparity, atol=1e-3)


@pytest.mark.parametrize(("name", "millions"), [("psmnet", 5.2), ("raft_stereo", 11.1), ("stereonet", 0.62)])
def test_the_paper_sizes_are_near_the_published_ones(name, millions):
    model = Backbone(BackboneShape(name=name, size="paper"))
    assert sum(weight.numel() for weight in model.parameters()) / 1e6 == pytest.approx(millions, rel=0.1)


@pytest.mark.parametrize("name", BACKBONES)
def test_the_paper_sizes_run(scenes, name):
    disparity = Backbone(BackboneShape(name=name, size="paper")).eval().predict(scenes[0].left, scenes[0].right, 32)
    assert disparity.shape == (64, 128)
    assert np.isfinite(disparity).all()


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"name": "nowhere:Net"}, "No module named 'nowhere'"),
        ({"name": "pathlib:Path"}, "not a subclass"),
        ({"name": OWN, "options": {"strat": 1}}, "unexpected keyword argument 'strat'"),
        ({"name": OWN, "options": {"stride": 2}}, r"of \[2, 1, 64, 128\], but gave \[2, 1, 32, 64\]"),
    ],
)
def test_a_wrong_network_is_explained(batch, shape, message):
    with pytest.raises(StereoforgeError, match=message):
        Backbone(BackboneShape(**shape))(batch["left"], batch["right"], 32)


def test_a_model_file_cannot_choose_the_class(tmp_path):
    save_model(Backbone(BackboneShape(name=OWN)), tmp_path / "model.safetensors", origin={})
    with pytest.raises(StereoforgeError, match="does not hold the backbone psmnet"):
        load_backbone(tmp_path, BackboneShape(name="psmnet"))
