"""What a GPU needs, checked without one. On the meta device, reading a value raises where a GPU would wait."""

import sys
from pathlib import Path

import pytest
import torch

from stereoforge.adaptation.objectives import SelfTaught
from stereoforge.backbones.backbone import Backbone
from stereoforge.generation.dms import DirectionObjective, DirectionPrompted
from stereoforge.generation.genstereo import GenStereo, GenStereoObjective
from stereoforge.io.shards import Shards, write_shards
from stereoforge.mono.network import MonoDepth
from stereoforge.mono.objective import MonoObjective
from stereoforge.sample import POSITIONS
from stereoforge.settings.base import Training
from stereoforge.settings.file import validate
from stereoforge.settings.matcher import BACKBONES, BackboneShape
from stereoforge.settings.profiles import profile_defaults
from stereoforge.settings.ssdnet import SsdNetModel
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.multiview import MultiView
from stereoforge.stereo.supervised import Supervised
from stereoforge.structured_light.recipe import Guided
from stereoforge.training.batches import Batches
from stereoforge.unequal.objectives import Daus, Degraded, Sass
from stereoforge.upsampling.defects import DefectClassifier
from stereoforge.upsampling.objective import SsdNetObjective
from stereoforge.upsampling.ssdnet import SsdNet

PARAMS = validate(profile_defaults("smoke"), Path("smoke"))
DMS, SASS, LIGHT, SSDNET = PARAMS.dms, PARAMS.sass, PARAMS.structured_light, PARAMS.ssdnet


def degraded(matcher, addition):
    return Degraded(matcher, 32, SASS.degradations["noise_020"], SASS.loss, addition)


OBJECTIVES = {
    "adapt": lambda matcher: SelfTaught(matcher, 32),
    "dms": lambda matcher: MultiView(matcher, 32, DMS.stereo_variants["dms"], DMS.loss),
    "daus": lambda matcher: degraded(matcher, Daus(matcher, SASS.variants["daus"], 9)),
    "sass": lambda matcher: degraded(matcher, Sass(matcher, SASS.variants["sass"], SASS.descriptor, 32)),
    "guided": lambda matcher: Guided(matcher, 32, LIGHT.variants["guided"], LIGHT.augmentation),
    "mono": lambda _: MonoObjective(MonoDepth(DMS.mono.shape), DMS.mono_variants["fast"], DMS.mono.loss),
    "genstereo": lambda _: GenStereoObjective(GenStereo(PARAMS.genstereo.generator.model), PARAMS.genstereo.generator),
    "prompted": lambda _: DirectionObjective(DirectionPrompted(DMS.generator.model)),
    "ssdnet": lambda _: SsdNetObjective(
        SsdNet(SsdNetModel(**dict(SSDNET.network.shape), factor=8)),
        DefectClassifier(SSDNET.classifier.shape),
        SSDNET.variants["ssdnet"],
        SSDNET.network.refinement,
    ),
    **{name: lambda _, name=name: Supervised(Backbone(BackboneShape(name=name)), 32) for name in BACKBONES},
}


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_training_step_reads_no_value_from_the_device(monkeypatch, name):
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, **options: autocast("cpu", **options))  # meta has none
    objective = OBJECTIVES[name](Matcher(DMS.matcher.shape)).to("meta").train()
    image = torch.empty(2, 3, 64, 128, device="meta")
    batch = dict.fromkeys(POSITIONS, image) | dict.fromkeys(("disparity", "depth"), image[:, :1])
    sum(objective(batch | {"epochs_left": torch.tensor(0)}).values()).backward()
    assert any(weights.grad is not None and weights.grad.is_meta for weights in objective.parameters())


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a GPU is fed by the same thread as a CPU")
@pytest.mark.filterwarnings("ignore:'pin_memory'")
def test_a_gpus_loading_processes_give_the_same_batches(monkeypatch, tmp_path, scenes):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    write_shards(tmp_path, scenes)
    batches = Batches(Shards(tmp_path), Training(steps=5, batch=2, crop=(64, 64), learning_rate=1), 0)
    here, forked = (list(batches.ahead(range(2, 5), torch.device(kind))) for kind in ("cpu", "cuda"))
    assert len(here) == 3
    torch.testing.assert_close(forked, here)
